//! Works out what declared validation shows about the data of a source, or of a call that enforces it.
//!
//! Whatever is not understood shows nothing, so the data there flows as if it had not been validated.

mod classes;
mod errors;
mod expressions;
mod flags;
mod hooks;
mod instances;
mod parameters;
mod views;

pub(in crate::risk) use flags::bound_parameter;
pub(super) use parameters::default_of;
pub(in crate::risk) use parameters::reported_parameter;

use std::cell::Cell;
use std::sync::OnceLock;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Matcher;
use super::names::{States, Use};
use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Code, Spot, uncopied};
use crate::risk::graph::ServiceId;
use crate::risk::limits::{MAX_SCHEMA_DEPTH, MAX_SCHEMA_STEPS};
use crate::risk::marks::Marks;
use crate::risk::rules::{ConstraintRule, Convention, RuleId, SchemaRule, Selector, Sign, ValidatorRule};

/// What is known of a valid value. The default says nothing.
#[derive(Debug, Clone, Default)]
pub(in crate::risk) struct Schema {
    pub marks: Marks,
    pub fields: Vec<(Box<str>, Schema)>,
    /// It holds nothing but these fields.
    pub is_closed: bool,
    /// Its fields are keys.
    pub is_map: bool,
    pub elements: Option<Box<Schema>>,
    /// They run after all else.
    pub validators: Vec<Validator>,
}

/// A function of the repo's that the library runs.
#[derive(Debug, Clone)]
pub(in crate::risk) enum Validator {
    /// Its result replaces the value. It is handed that, or finds it under these fields of its receiver.
    Cleaner(FunctionRef, Vec<Box<str>>),
    /// It is handed the value as these parameters, and this part of its result replaces the value.
    Extractor {
        method: FunctionRef,
        takes: Vec<u32>,
        gives: Vec<Selector>,
    },
    Returns(FunctionRef),
    Accepts(FunctionRef),
}

impl Schema {
    pub(in crate::risk) fn says_nothing(&self) -> bool {
        self.marks == Marks::NONE
            && self.validators.is_empty()
            && self.fields.iter().all(|field| field.1.says_nothing())
            && self.elements.as_ref().is_none_or(|elements| elements.says_nothing())
    }

    /// A later field replaces an earlier one of its name.
    pub(super) fn and(mut self, later: Self) -> Self {
        if !later.fields.is_empty() {
            self.is_closed = later.is_closed && (self.is_closed || self.fields.is_empty());
        }
        later.fields.into_iter().for_each(|(name, field)| self.set(&name, field));
        self.validators.extend(later.validators);
        Self { marks: self.marks | later.marks, elements: later.elements.or(self.elements), ..self }
    }

    /// Keeps only what is said of the text.
    pub(super) fn or(self, other: Self) -> Self {
        let marks = |it: &Self| if it.validators.is_empty() { it.marks } else { Marks::NONE };
        marks(&self).meet(marks(&other)).into()
    }

    pub(super) fn set(&mut self, name: &str, field: Self) {
        match self.fields.iter_mut().find(|earlier| *earlier.0 == *name) {
            Some(earlier) => earlier.1 = field,
            None => self.fields.push((name.into(), field)),
        }
    }

    fn list_of(element: Self) -> Self {
        if element.fields.is_empty() && element.elements.is_none() && element.validators.is_empty() {
            return element;
        }
        Self { elements: Some(Box::new(element)), ..Self::default() }
    }
}

impl From<Marks> for Schema {
    fn from(marks: Marks) -> Self {
        Self { marks, ..Self::default() }
    }
}

/// The schema rules in force, with what has been worked out for them so far.
pub(super) struct Schemas<'a> {
    matcher: &'a Matcher<'a>,
    libraries: FxHashMap<&'a str, Library<'a>>,
    always_valid: Vec<&'a str>,
    flagging: Vec<(RuleId, &'a ValidatorRule)>,
    subclassed: OnceLock<FxHashSet<ClassRef>>,
}

type FileModels = Table<ClassId, OnceLock<Option<Schema>>>;

struct Library<'a> {
    id: RuleId,
    rule: &'a SchemaRule,
    constraints: Vec<(RuleId, &'a ConstraintRule)>,
    models: Table<FileId, OnceLock<FileModels>>,
    enabled_services: OnceLock<FxHashSet<ServiceId>>,
    reconfigured: OnceLock<FxHashSet<ClassRef>>,
}

/// Reads one schema of one library.
struct Reader<'a> {
    schemas: &'a Schemas<'a>,
    matcher: &'a Matcher<'a>,
    code: &'a Code<'a>,
    library: &'a Library<'a>,
    steps_left: Cell<u32>,
    depth: Cell<u32>,
}

impl<'a> Schemas<'a> {
    pub(super) fn new(matcher: &'a Matcher<'a>) -> Self {
        let mut libraries = FxHashMap::<&str, Library<'a>>::default();
        let (mut always_valid, mut flagging) = (Vec::new(), Vec::new());
        for (id, convention) in matcher.code.rules.conventions() {
            match convention {
                Convention::Schema(rule) => {
                    let (constraints, enabled_services, reconfigured) = Default::default();
                    let models = matcher.code.program.files.ids().map(|_| OnceLock::new()).collect();
                    always_valid.extend(rule.always_valid.then_some(rule.id.as_str()));
                    libraries
                        .insert(&rule.id, Library { id, rule, constraints, models, enabled_services, reconfigured });
                }
                Convention::Constraint(schema, rule) => {
                    libraries.get_mut(&**schema).into_iter().for_each(|library| library.constraints.push((id, rule)));
                }
                Convention::Validator(rule) if rule.flagged_by.is_some() => flagging.push((id, rule)),
                _ => {}
            }
        }
        Self { matcher, libraries, always_valid, flagging, subclassed: OnceLock::new() }
    }

    fn is_subclassed(&self, class: ClassRef) -> bool {
        let code = self.matcher.code;
        let find_all = || {
            let classes = code.links.files.rows().iter().flat_map(|file| file.classes.rows());
            let ancestors = classes.flat_map(|class| &class.ancestors).copied();
            ancestors.filter(|&it| code.program[it].role == ClassRole::Open).collect()
        };
        self.subclassed.get_or_init(find_all).contains(&class)
    }

    fn reader(&'a self, schema: &str, file: FileId) -> Option<Reader<'a>> {
        let library = self.libraries.get(schema).filter(|library| self.matcher.applies(library.id, file))?;
        let (matcher, steps_left) = (self.matcher, Cell::new(MAX_SCHEMA_STEPS));
        Some(Reader { schemas: self, matcher, code: matcher.code, library, steps_left, depth: Cell::new(0) })
    }

    /// For a parameter, a model's field, or what a middleware has validated. Also gives the schema's rule.
    pub(super) fn of_source(&'a self, schema: &str, source: Spot) -> Option<(RuleId, Schema)> {
        let reader = self.reader(schema, source.function.file)?;
        let found = match reader.code.op(source) {
            Op::Parameter(_) | Op::Call(_) if reader.library.rule.cleaner.is_some() => {
                reader.of_hook(source.function)?
            }
            Op::Parameter(index) if !reader.is_disabled(source.function) => reader.of_parameter(source, index)?,
            Op::ReadField { object, .. } => match reader.of_model_at(source.with(object)) {
                Some(model) => Schema { is_map: true, ..model },
                None => reader.of_builder(source.with(object))?,
            },
            Op::Call(_) => reader.of_middleware(source)?,
            _ => return None,
        };
        (!found.says_nothing()).then_some((reader.library.id, found))
    }

    pub(super) fn of_validator(&'a self, rule: &ValidatorRule, call: Spot) -> Option<(RuleId, Schema)> {
        let reader = self.reader(&rule.schema, call.function.file)?;
        if rule.is_report {
            let (parameter, index) =
                reported_parameter(reader.code, *reader.code.spots(rule.checks.as_ref()?, call).first()?)?;
            return reader
                .of_parameter(parameter, index)
                .filter(|it| !it.says_nothing())
                .map(|it| (reader.library.id, it));
        }
        let written = match (rule.of.as_ref().or(rule.checks.as_ref()), reader.code.op(call)) {
            (Some(place), _) => *reader.code.spots(place, call).first()?,
            (None, Op::Call(id)) => call.with(reader.code.program[call.function].calls[id].callee),
            _ => return None,
        };
        let mut schema = reader.of_model_at(written).or_else(|| reader.of_expression(written))?;
        if let Some(field) = &rule.result_field {
            schema = Schema { fields: vec![(field.as_str().into(), schema)], ..Schema::default() };
        }
        (!schema.says_nothing()).then_some((reader.library.id, schema))
    }
}

impl<'a> Reader<'a> {
    /// Gives nothing once the schema has grown too large.
    fn step(&self) -> Option<()> {
        self.steps_left.get().checked_sub(1).map(|left| self.steps_left.set(left))
    }

    /// Reads the fields of an object, unless that lies too deep.
    fn nested(&self, read: impl FnOnce() -> Option<Schema>) -> Option<Schema> {
        let depth = Some(self.depth.get()).filter(|&depth| depth < MAX_SCHEMA_DEPTH)?;
        self.depth.set(depth + 1);
        let schema = read();
        self.depth.set(depth);
        schema
    }

    fn has_sign(&self, names: &States, sign: Sign) -> bool {
        self.matcher.automaton.hit(names, self.library.id, Use::Sign(sign)).is_some()
    }

    fn constraints_named(&self, names: &States, sign: Sign) -> Vec<(RuleId, &'a ConstraintRule)> {
        let hits: Vec<RuleId> = self.matcher.automaton.hits(names, Use::Sign(sign)).map(|hit| hit.rule).collect();
        self.library.constraints.iter().copied().filter(|(id, _)| hits.contains(id)).collect()
    }

    fn marks_of(&self, rule: &ConstraintRule) -> Marks {
        self.code.rules.declared_marks(rule.fixed, rule.only.as_deref(), &rule.lacks)
    }

    /// Each is read afresh, so that what has been read before plays no part in how far it gets.
    fn of_model(&self, class: ClassRef) -> Option<&'a Schema> {
        let reader = Reader { steps_left: Cell::new(MAX_SCHEMA_STEPS), depth: Cell::new(0), ..*self };
        let known = self.library.models[class.file]
            .get_or_init(|| self.code.program.facts(class.file).classes.ids().map(|_| OnceLock::new()).collect());
        known[class.id].get_or_init(|| reader.of_class(class)).as_ref()
    }

    /// The model that a value is, or is an instance of. Its own methods see its fields before their cleaners do.
    fn of_model_at(&self, value: Spot) -> Option<Schema> {
        let meanings = self.code.links[value.function].meanings(value.value);
        let mut classes = meanings.filter_map(|meaning| match meaning {
            Meaning::Class(class) | Meaning::Instance(class) => Some(class),
            _ => None,
        });
        let first = classes.next().or_else(|| self.class_from_view(value));
        let class = first.filter(|&first| classes.all(|other| other == first))?;
        let mut schema = self.of_model(class)?.clone();
        if self.code.op(self.code.origin(value)) == Op::Receiver {
            schema.fields.iter_mut().for_each(|field| field.1.validators.clear());
        }
        Some(schema)
    }
}

/// What follows the `@`: a decorator's arguments are in the call that makes it, and an annotation's in its own.
pub(in crate::risk) fn written_as(code: &Code<'_>, file: FileId, decoration: &Decoration) -> Spot {
    let (function, call) = (file.with(decoration.function), decoration.call);
    let body = &code.program[function];
    let made = match body.op(call) {
        Op::Call(id) if body.calls[id].kind == CallKind::Decorator => Some(uncopied(body, body.calls[id].callee)),
        _ => None,
    };
    Spot { function, value: made.filter(|&made| matches!(body.op(made), Op::Call(_))).unwrap_or(call) }
}

fn decorations<'a>(code: &'a Code<'a>, file: FileId, subject: Decorated) -> impl Iterator<Item = Spot> + 'a {
    let all = code.program.facts(file).decorations.iter();
    all.filter(move |it| it.subject == subject).map(move |it| written_as(code, file, it))
}
