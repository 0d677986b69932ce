//! Schemas that are written as classes and types.

use super::super::names::Word;
use super::*;
use crate::risk::rules::Descent;

/// What rules call a type that lists its values.
const LITERAL: &str = "<literal>";

/// All that is written about a field or a parameter.
#[derive(Default)]
pub(super) struct Declaration<'a> {
    pub ty: Option<InFile<TypeId>>,
    /// Its decorators, and the value that it is given.
    pub expressions: Vec<Spot>,
    pub tag: &'a str,
}

impl<'a> Reader<'a> {
    pub(super) fn of_declaration(&self, declaration: &Declaration<'_>, descent: Descent) -> Schema {
        let constraints = declaration.expressions.iter().flat_map(|&it| self.constraints_at(self.code.origin(it)));
        let constraints: Vec<&ConstraintRule> = constraints.collect();
        if constraints.iter().any(|rule| rule.voids) {
            return Schema::default();
        }
        let descends = self.library.rule.descends.contains(&descent) || constraints.iter().any(|rule| rule.descends);
        let typed = declaration.ty.and_then(|ty| self.of_type(ty, descends)).unwrap_or_default();
        let written = declaration.expressions.iter().filter_map(|&it| self.of_expression(it));
        written.fold(typed, Schema::and).and(self.of_tag(declaration.tag).into())
    }

    /// `binding:"required,oneof=a b"` or `binding:"Required;In(a,b)"`. Each of a word's alternatives may be the one that holds.
    fn of_tag(&self, tags: &str) -> Marks {
        let start = self.library.rule.tag.as_ref().and_then(|key| {
            let start = format!("{key}:\"");
            let mut found = tags.match_indices(&start).map(|(at, _)| at);
            found.find(|&at| !tags[..at].ends_with(char::is_alphanumeric)).map(|at| at + start.len())
        });
        let Some((words, _)) = start.and_then(|start| tags[start..].split_once('"')) else { return Marks::NONE };
        let of_word = |word: &str| {
            let name = word.split(['=', '(']).next().unwrap_or(word);
            let rule = self.library.constraints.iter().find(|(_, rule)| rule.tag.iter().any(|it| it == name));
            rule.map_or(Marks::NONE, |(_, rule)| self.marks_of(rule))
        };
        // What comes after `keys` speaks of only a map's keys.
        let words = words.split([',', ';']).take_while(|&word| word != "keys");
        words.filter_map(|word| word.split('|').map(of_word).reduce(Marks::meet)).fold(Marks::NONE, |all, it| all | it)
    }

    fn of_type(&self, ty: InFile<TypeId>, descends: bool) -> Option<Schema> {
        self.step()?;
        let (program, inner) = (self.code.program, |part: TypeId| self.of_type(ty.file.with(part), descends));
        if program.facts(ty.file).literal_types.contains(&ty.id) {
            return self.of_named_type(&self.matcher.automaton.step(&States::start(), Word::Member(LITERAL)));
        }
        match (&program[ty], self.code.links.files[ty.file].type_named(ty.id)) {
            (Type::AnyOf(options), _) => {
                let options = options.iter().filter(|&&option| program[ty.file.with(option)] != Type::Nothing);
                options.map(|&option| inner(option).unwrap_or_default()).reduce(Schema::or)
            }
            (Type::Named { arguments, .. }, Some(Meaning::External(name))) => {
                let names = &self.matcher.outside[name].states;
                match arguments[..] {
                    [element] if self.constraints_named(names, Sign::Type).iter().any(|it| it.1.collection) => {
                        inner(element).map(Schema::list_of)
                    }
                    _ => self.of_named_type(names),
                }
            }
            (_, Some(Meaning::Variable(variable))) => self.of_type_variable(variable, descends),
            _ => None,
        }
    }

    fn of_named_type(&self, names: &States) -> Option<Schema> {
        let each = self.constraints_named(names, Sign::Type).into_iter().map(|(_, rule)| self.marks_of(rule));
        each.reduce(|all, marks| all | marks).filter(|&marks| marks != Marks::NONE).map(Schema::from)
    }

    /// An alias has the constraints that are written in it: `Slug = Annotated[str, Field(pattern=...)]`.
    fn of_type_variable(&self, variable: VariableRef, descends: bool) -> Option<Schema> {
        let (code, file) = (self.code, variable.file);
        let declaration = code.program.facts(file).type_declarations.iter().find(|it| it.variable == variable.id);
        match declaration.map(|declaration| &declaration.meaning) {
            Some(&TypeMeaning::Class(class)) => self
                .of_named_type(&self.base_names(file.with(class)))
                .or_else(|| descends.then(|| self.of_class(file.with(class)))?),
            Some(&TypeMeaning::Alias { ty, .. }) => {
                let extras = self.matcher.extras_of(variable).into_iter().filter_map(|it| self.of_expression(it));
                Some(extras.fold(self.of_type(file.with(ty), descends).unwrap_or_default(), Schema::and))
            }
            Some(_) => None,
            None => self.of_expression(code.only_value(variable)?),
        }
    }

    pub(super) fn base_names(&self, class: ClassRef) -> States {
        let mut names = States::default();
        self.code.links[class]
            .external_bases
            .iter()
            .for_each(|&base| _ = names.add_all(&self.matcher.outside[base].states));
        names
    }

    pub(super) fn of_class(&self, class: ClassRef) -> Option<Schema> {
        let (rule, links) = (self.library.rule, &self.code.links[class]);
        if !rule.model.is_empty() && !self.has_sign(&self.base_names(class), Sign::Model) {
            return None;
        }
        let lineage: Vec<ClassRef> = links.ancestors.iter().rev().copied().chain([class]).collect();
        if lineage.iter().any(|&owner| self.may_forgive_errors(owner)) {
            return None;
        }
        self.nested(|| {
            let mut schema = Schema { is_closed: self.is_closed(class, &lineage), ..Schema::default() };
            for (name, declaration) in lineage.iter().flat_map(|&owner| self.fields_of(owner)) {
                let mut constraints = declaration.expressions.iter().flat_map(|&it| self.constraints_at(it));
                schema.is_closed &= !constraints.any(|rule| rule.opens);
                schema.set(name, self.of_declaration(&declaration, Descent::Field));
            }
            self.add_cleaners(&lineage, &mut schema);
            Some(schema).filter(|schema| !schema.says_nothing())
        })
    }

    /// Where any class is a model, a decoder may also make one of its subclasses.
    fn is_closed(&self, class: ClassRef, lineage: &[ClassRef]) -> bool {
        let (code, rule) = (self.code, self.library.rule);
        let is_plain = |&base: &_| self.has_sign(&self.matcher.outside[base].states, Sign::ClosedWith);
        let is_written = |owner: ClassRef, method: FunctionId| {
            Some(code.program[owner.file.with(method)].definition) != code.program[owner].definition
        };
        let is_opened = |&owner: &ClassRef| {
            code.program[owner].members.iter().any(|member| {
                rule.opened_by.iter().any(|name| *name == code.names(owner.file)[member.name])
                    && member.kind.function().is_some_and(|method| is_written(owner, method))
            })
        };
        code.links[class].external_bases.iter().all(is_plain)
            && !lineage.iter().any(|&owner| is_opened(&owner) || self.has_computed_base(owner))
            && !(rule.model.is_empty() && self.schemas.is_subclassed(class))
    }

    /// Such as `extends PartialType(Draft)`.
    fn has_computed_base(&self, class: ClassRef) -> bool {
        self.matcher.class_value(class).is_some_and(|value| {
            let Op::Class { bases, .. } = self.code.op(value) else { return false };
            let is_call = |&base: &ValueId| matches!(self.code.op(self.code.origin(value.with(base))), Op::Call(_));
            self.code.program[value.function].operands(bases).iter().any(is_call)
        })
    }

    fn fields_of(&self, class: ClassRef) -> Vec<(&'a str, Declaration<'a>)> {
        let (code, file, declared) = (self.code, class.file, &self.code.program[class]);
        let (names, mut fields) = (code.names(file), Vec::<(&'a str, Declaration<'a>)>::new());
        let mut add = |name: Name, change: &dyn Fn(&mut Declaration<'a>)| {
            let index = fields.iter().position(|field| *field.0 == names[name]).unwrap_or(fields.len());
            fields.extend((index == fields.len()).then(|| (&names[name], Declaration::default())));
            change(&mut fields[index].1);
        };
        for member in declared.members.iter().filter(|member| !member.is_static) {
            let MemberKind::Field(ty) = member.kind else { continue };
            add(member.name, &|field| field.ty = Some(file.with(ty)));
        }
        declared.tags.iter().for_each(|&(name, tag)| add(name, &|field| field.tag = &names[tag]));
        for decoration in &code.program.facts(file).decorations {
            if let Decorated::Field(owner, name) = decoration.subject
                && owner == class.id
            {
                add(name, &|field| field.expressions.push(written_as(code, file, decoration)));
            }
        }
        for (name, value) in self.matcher.attributes(class).into_iter().filter(|_| !self.library.rule.model.is_empty())
        {
            add(name, &|field| field.expressions.push(value));
        }
        let initializer = declared.definition.and_then(|definition| code.initializer_of(file.with(definition)));
        for instruction in initializer.into_iter().flat_map(|function| code.program[function].instructions.rows()) {
            let Op::WriteField { name, .. } = instruction.op else { continue };
            add(name, &|_| ());
        }
        fields
    }

    fn add_cleaners(&self, lineage: &[ClassRef], schema: &mut Schema) {
        let (code, rule) = (self.code, self.library.rule);
        let mut methods: Vec<(&str, FunctionRef)> = Vec::new();
        for (owner, member) in
            lineage.iter().flat_map(|&owner| code.program[owner].members.iter().map(move |it| (owner, it)))
        {
            let (name, MemberKind::Method(method)) = (&code.names(owner.file)[member.name], member.kind) else {
                continue;
            };
            methods.retain(|overridden| overridden.0 != name);
            methods.push((name, owner.file.with(method)));
        }
        for (name, method) in methods {
            let mut cleaned: Vec<&str> = Vec::new();
            let affixes = rule.cleaner.as_ref().and_then(|cleaner| cleaner.split_once("{}"));
            cleaned.extend(affixes.and_then(|(before, after)| name.strip_prefix(before)?.strip_suffix(after)));
            for decorator in decorations(code, method.file, Decorated::Function(method.id)) {
                let places = self.constraints_at(decorator).into_iter().filter_map(|rule| rule.cleans.as_ref());
                cleaned.extend(
                    places.flat_map(|place| code.spots(place, decorator)).filter_map(|it| code.constant_text(it)),
                );
            }
            for (name, field) in schema.fields.iter_mut().filter(|field| cleaned.contains(&&*field.0)) {
                let path = rule.cleaner_reads.iter().flat_map(|holder| [holder.as_str().into(), name.clone()]);
                field.validators.push(Validator::Cleaner(method, path.collect()));
            }
        }
    }
}
