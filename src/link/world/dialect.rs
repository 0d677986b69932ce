//! A language's semantics, in the linker's own terms.

use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::File;
use crate::ir::*;
use crate::link::external::GrowingNames;
use crate::link::symbol::Symbol;
use crate::link::{ExternalName, Segment};

pub(in crate::link) struct Dialect<'a> {
    pub rules: &'static MemberRules,
    pub modules: &'a dyn ModuleResolver,
    pub prelude: FileId,
    pub string: Option<ClassRef>,
    pub list: Option<ClassRef>,
    pub map: Option<ClassRef>,
    pub set: Option<ClassRef>,
    pub promise: Option<ClassRef>,
    pub iterable: Option<ClassRef>,
    pub object: Option<ClassRef>,
    /// Filled in once imports are resolved, since the repo may hold these classes itself.
    pub nominal: Option<super::Nominal>,
    pub intrinsics: FxHashMap<ExternalName, Intrinsic>,
    /// An instance of each outside type that holds no free text.
    pub textless: FxHashSet<ExternalName>,
    /// What rules call each definition of the prelude, once that has been asked.
    pub(super) builtin_names: Table<DefinitionId, OnceLock<Option<ExternalName>>>,
}

impl<'a> Dialect<'a> {
    pub(super) fn new(language: &'a Semantics<'a>, prelude: FileId, file: &File<'_>, external: &GrowingNames) -> Self {
        let rules = language.members;
        let class = |name: &str| {
            let export = file.exports.get(&Symbol::of(name))?.first()?;
            file.type_meanings(export.variable).iter().find_map(|meaning| match meaning {
                TypeMeaning::Class(class) => Some(prelude.with(*class)),
                _ => None,
            })
        };
        Self {
            rules,
            modules: &*language.modules,
            prelude,
            string: class(rules.builtins.string),
            list: class(rules.builtins.list),
            map: class(rules.builtins.map),
            set: class(rules.builtins.set),
            promise: class(rules.builtins.promise),
            iterable: class(rules.builtins.iterable),
            object: class(rules.builtins.object),
            nominal: None,
            textless: (rules.textless_types.iter().filter(|name| name.contains('.')))
                .filter_map(|name| external.child(external.dotted(name), Segment::Call))
                .collect(),
            builtin_names: file.facts.definitions.ids().map(|_| OnceLock::new()).collect(),
            intrinsics: rules.intrinsics.iter().map(|&(name, intrinsic)| (external.dotted(name), intrinsic)).collect(),
        }
    }

    pub(in crate::link) fn class_of_shape(&self, shape: Shape) -> Option<ClassRef> {
        match shape {
            Shape::Object => self.object,
            Shape::List => self.list,
            Shape::Map => self.map,
            Shape::Set => self.set,
        }
    }

    pub(in crate::link) fn shape_of_class(&self, class: ClassRef) -> Option<Shape> {
        [Shape::List, Shape::Map, Shape::Set].into_iter().find(|&shape| self.class_of_shape(shape) == Some(class))
    }
}
