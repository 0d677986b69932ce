//! Tables for languages with [`NominalTyping`].

use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{File, Module, Origin, Origins, World};
use crate::ir::*;
use crate::link::ExternalName;
use crate::link::limits::MAX_ANCESTORS;
use crate::link::symbol::{Key, Symbol};

/// [`NominalTyping`], in the linker's own terms.
pub(in crate::link) struct Nominal {
    pub root: ClassRef,
    pub integer: ClassRef,
    pub boolean: ClassRef,
    /// Each primitive, with its box.
    pub boxes: Vec<(ClassRef, ClassRef)>,
    pub is_class_name: fn(&str) -> bool,
    pub reference_prefix: &'static str,
}

#[derive(Default)]
pub(in crate::link) struct NominalFile {
    /// Methods are kept apart from the other members, since a field may have the same name.
    methods: FxHashMap<(ClassId, Symbol), SmallVec<[FunctionId; 2]>>,
    /// What each name that the file does not declare means in it.
    pub(super) globals: FxHashMap<Symbol, Origins>,
}

impl Nominal {
    pub(in crate::link) fn box_of(&self, primitive: ClassRef) -> Option<ClassRef> {
        self.boxes.iter().find(|pair| pair.0 == primitive).map(|pair| pair.1)
    }

    /// A primitive is its own.
    pub(in crate::link) fn primitive_of(&self, class: ClassRef) -> Option<ClassRef> {
        self.boxes.iter().find(|pair| pair.0 == class || pair.1 == class).map(|pair| pair.0)
    }
}

impl World<'_> {
    /// Comes after imports are resolved.
    pub(super) fn index_nominal_types(&mut self) {
        let is_nominal = |file: &FileId| self.dialect(*file).rules.nominal.is_some();
        let files: Vec<FileId> = self.files.ids().filter(is_nominal).collect();
        for dialect in 0..self.dialects.len() {
            self.index_dialect(dialect, files.iter().copied().find(|&file| self.files[file].dialect == dialect));
        }
        files.iter().for_each(|&file| separate_methods(&mut self.files[file]));
        // A supertype may itself be named by inheritance, so the second step is taken twice.
        for step in [Self::globals, Self::inherited_types, Self::inherited_types] {
            let found: Vec<Vec<(Symbol, Origins)>> = files.par_iter().map(|&file| step(self, file)).collect();
            files.iter().zip(found).for_each(|(&file, names)| self.files[file].nominal.globals.extend(names));
        }
    }

    fn index_dialect(&mut self, index: usize, viewer: Option<FileId>) -> Option<()> {
        let (viewer, rules, prelude) = (viewer?, self.dialects[index].rules, self.dialects[index].prelude);
        for export in &self.facts(prelude).exports {
            let name = self.external.dotted(&self.facts(prelude).names[export.name]);
            self.declared_outside.insert((index, name), prelude.with(export.variable));
        }
        let class = |name: &str| self.class_of(self.library_class(viewer, name)?);
        let typing = rules.nominal?;
        let nominal = Nominal {
            root: class(typing.root)?,
            integer: class(typing.integer)?,
            boolean: class(typing.boolean)?,
            boxes: typing.boxes.iter().filter_map(|&(plain, boxed)| class(plain).zip(class(boxed))).collect(),
            is_class_name: typing.is_class_name,
            reference_prefix: typing.reference_prefix,
        };
        (self.dialects[index].string, self.dialects[index].nominal) = (class(rules.builtins.string), Some(nominal));
        Some(())
    }

    /// The prelude's class of a qualified name, unless the repo is that library itself.
    fn library_class(&self, viewer: FileId, qualified: &str) -> Option<VariableRef> {
        let in_repo = qualified.rsplit_once('.').and_then(|(package, name)| {
            let located = self.dialect(viewer).modules.resolve(viewer, package);
            match self.origin_of(self.files[viewer].dialect, located) {
                Origin::Module(module @ Module::Package(_)) => {
                    variable_in(&self.member_origins(viewer, module, Key::of(name)))
                }
                _ => None,
            }
        });
        in_repo.or_else(|| self.declaration_of(viewer, self.external.dotted(qualified)))
    }

    /// The prelude's declaration of an outside name.
    pub(in crate::link) fn declaration_of(&self, viewer: FileId, name: ExternalName) -> Option<VariableRef> {
        self.declared_outside.get(&(self.files[viewer].dialect, name)).copied()
    }

    fn globals(&self, file: FileId) -> Vec<(Symbol, Origins)> {
        let origins_of = |name: Key<'_>| {
            let origins = self.global_origins(file, name);
            // Of the packages that are imported whole, the one that is known to have the name is meant.
            let declared = origins.iter().find_map(|origin| match *origin {
                Origin::External(outside) if self.is_prelude(file) => self.declaration_of(file, outside),
                Origin::External(outside) => self.library_class(file, &self.external.path(outside)),
                _ => None,
            });
            let origins = declared.map_or(origins, |variable| [Origin::Variable(variable)].into());
            (name.symbol, origins)
        };
        self.files[file].globals.keys().map(|&name| origins_of(self.key(file.with(name)))).collect()
    }

    /// The types that are nested in the ancestors of the file's classes, where the file names them.
    fn inherited_types(&self, file: FileId) -> Vec<(Symbol, Origins)> {
        let mut found = Vec::new();
        for class in self.facts(file).classes.ids() {
            let mut ancestors: SmallVec<[VariableRef; 8]> = self.supertypes(file.with(class)).collect();
            let mut next = 0;
            while let Some(&ancestor) = ancestors.get(next).filter(|_| next < MAX_ANCESTORS) {
                next += 1;
                let is_named = |(name, _): &(Symbol, _)| self.files[file].nominal.globals.contains_key(name);
                let nested = self.nested_types(ancestor).filter(is_named);
                found.extend(nested.map(|(name, variable)| (name, Origins::from([Origin::Variable(variable)]))));
                for above in self.class_of(ancestor).into_iter().flat_map(|class| self.supertypes(class)) {
                    if !ancestors.contains(&above) {
                        ancestors.push(above);
                    }
                }
            }
        }
        // The nearest comes last, and so is the one that is kept.
        found.reverse();
        found
    }

    fn supertypes(&self, class: ClassRef) -> impl Iterator<Item = VariableRef> {
        self[class].supertypes.iter().filter_map(move |&ty| self.variable_named(class.file.with(ty)))
    }

    /// The class or type parameter that a type names, by declarations alone.
    fn variable_named(&self, ty: InFile<TypeId>) -> Option<VariableRef> {
        let (Type::Named { path, .. }, file) = (&self[ty], ty.file) else { return None };
        let origins = match path.root {
            TypeRoot::Variable(variable) => self.variable_origins(file.with(variable)),
            TypeRoot::Global(name) => self.global_origins(file, self.key(file.with(name))),
            TypeRoot::Import(import) => self.files[file].origins[import].clone(),
        };
        let root = match *origins.first()? {
            Origin::External(name) => self.declaration_of(file, name),
            _ => variable_in(&origins),
        };
        path.members.iter().try_fold(root?, |outer, &name| {
            let wanted = self.key(file.with(name)).symbol;
            self.nested_types(outer).find(|nested| nested.0 == wanted).map(|nested| nested.1)
        })
    }

    fn nested_types(&self, outer: VariableRef) -> impl Iterator<Item = (Symbol, VariableRef)> {
        let tables = &self.files[outer.file];
        tables.type_meanings(outer.id).iter().filter_map(move |meaning| match meaning {
            TypeMeaning::NamespaceMember { name, member } => Some((tables.symbols[*name], outer.file.with(*member))),
            _ => None,
        })
    }

    fn class_of(&self, variable: VariableRef) -> Option<ClassRef> {
        self.files[variable.file].type_meanings(variable.id).iter().find_map(|meaning| match meaning {
            TypeMeaning::Class(class) => Some(variable.file.with(*class)),
            _ => None,
        })
    }

    /// The methods of one name that the class itself declares.
    pub(in crate::link) fn overloads(
        &self,
        class: ClassRef,
        name: Symbol,
    ) -> impl Iterator<Item = FunctionRef> + Clone {
        let declared = self.files[class.file].nominal.methods.get(&(class.id, name));
        declared.into_iter().flatten().map(move |&function| class.file.with(function))
    }

    /// Whether a method is the one that a function implements its interface by.
    pub(in crate::link) fn is_call_signature(&self, method: FunctionRef) -> bool {
        matches!(self[method].receiver, Receiver::Instance(class)
            if self[method.file.with(class)].call_signatures.first() == Some(&self[method].signature))
    }

    /// Whether a method takes the place of an ancestor's of the same name.
    pub(in crate::link) fn replaces(&self, method: FunctionRef, inherited: FunctionRef) -> bool {
        let (own, other) = (&self[method].signature, &self[inherited].signature);
        let is_same = |(a, b): (&Parameter, &Parameter)| match (a.ty, b.ty) {
            (Some(mut written), Some(mut declared)) => {
                // `T...` is `T[]`.
                for (ty, file, kinds) in
                    [(&mut written, method.file, (a.kind, b.kind)), (&mut declared, inherited.file, (b.kind, a.kind))]
                {
                    if kinds == (ParameterKind::Positional, ParameterKind::Rest) {
                        *ty = self[file.with(*ty)].parts().pop().unwrap_or(*ty);
                    }
                }
                self.has_same_erasure(method.file.with(written), inherited.file.with(declared), other)
            }
            _ => true,
        };
        own.parameters.len() == other.parameters.len() && own.parameters.iter().zip(&other.parameters).all(is_same)
    }

    /// Compares last names. A type parameter of the ancestor stands for any class.
    fn has_same_erasure(&self, own: InFile<TypeId>, inherited: InFile<TypeId>, signature: &Signature) -> bool {
        let (Type::Named { arguments: owns, .. }, Type::Named { path, arguments: others }) =
            (&self[own], &self[inherited])
        else {
            return true;
        };
        let (dialect, own_name) = (self.dialect(own.file), self.last_name(own));
        let is_open = |ty: InFile<TypeId>| self.variable_named(ty).is_some_and(|named| self.class_of(named).is_none());
        if let TypeRoot::Variable(root) = path.root
            && is_open(inherited)
        {
            let boxes = dialect.rules.nominal.map_or(&[][..], |typing| typing.boxes);
            let is_primitive = boxes.iter().any(|pair| own_name == Some(pair.0));
            return if signature.type_parameters.contains(&root) { is_open(own) } else { !is_primitive };
        }
        own_name == self.last_name(inherited)
            && match (&owns[..], &others[..]) {
                (&[a], &[b]) if own_name == Some(dialect.rules.builtins.list) => {
                    self.has_same_erasure(own.file.with(a), inherited.file.with(b), signature)
                }
                _ => true,
            }
    }

    fn last_name(&self, ty: InFile<TypeId>) -> Option<&str> {
        let (Type::Named { path, .. }, facts) = (&self[ty], self.facts(ty.file)) else { return None };
        let root = match path.root {
            TypeRoot::Variable(variable) => facts.variables[variable].name,
            TypeRoot::Global(name) => Some(name),
            TypeRoot::Import(import) if let ImportItem::Named(name) = facts.imports[import].item => Some(name),
            TypeRoot::Import(_) => None,
        };
        facts.names[path.members.last().copied().or(root)?].rsplit('.').next()
    }
}

fn variable_in(origins: &[Origin]) -> Option<VariableRef> {
    origins.iter().find_map(|origin| if let Origin::Variable(variable) = origin { Some(*variable) } else { None })
}

fn separate_methods(file: &mut File<'_>) {
    let methods = &mut file.nominal.methods;
    file.members.retain(|&key, entry| {
        entry.declared.retain(|(kind, _)| {
            kind.function().map(|function| methods.entry(key).or_default().push(function)).is_none()
        });
        // An assignment declares nothing, but it is how a nested class becomes a member.
        !entry.declared.is_empty() || entry.is_assigned_on_class
    });
}
