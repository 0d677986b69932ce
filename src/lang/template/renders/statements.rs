//! The calls of a MyBatis mapper's methods, each of which runs the statement of its name.

use rustc_hash::FxHashMap;

use super::conventions::CONVENTIONS;
use super::values::{Piece, Value};
use super::{Finder, new_rendering};
use crate::ir::*;
use crate::lang::template::jvm::mybatis;
use crate::lang::template::steps::{Expr, Kind, Step};

/// A variable's name, then the fields that lead into it. An absent one is any element.
type Path = Vec<Option<String>>;

/// What a method's annotations say.
#[derive(Default)]
struct Annotations<'a> {
    /// What its own statement splices into the SQL.
    spliced: Vec<Path>,
    parameter_names: Vec<(u32, &'a str)>,
}

impl<'a> Finder<'a> {
    pub(super) fn statement_calls(&self) -> Vec<(FunctionRef, Rendering)> {
        let (code, program) = (&self.code, self.code.program);
        let is_java = |file: FileId| program.files[file].family == CONVENTIONS.mappers.family;
        let annotated =
            code.in_files(|file| if is_java(file) { self.annotations_in(file) } else { FxHashMap::default() });
        let annotated: FxHashMap<FunctionRef, Annotations<'a>> = annotated.into_iter().collect();
        if annotated.is_empty() && program.files.rows().iter().all(|file| file.language_id != super::MAPPER) {
            return Vec::new();
        }
        code.in_files(|file| {
            let mut found = Vec::new();
            for function in code.functions_in(file).filter(|_| is_java(file)) {
                for (at, method) in code.linked.calls(function, &|method| program[method].blocks.is_empty()) {
                    found.extend(
                        self.statement_call((function, at), method, annotated.get(&method)).map(|it| (function, it)),
                    );
                }
            }
            found
        })
    }

    fn annotations_in(&self, file: FileId) -> FxHashMap<FunctionRef, Annotations<'a>> {
        let (code, rules) = (&self.code, &CONVENTIONS.mappers);
        let mut found: FxHashMap<FunctionRef, Annotations<'a>> = FxHashMap::default();
        for decorator in code.decorators(file) {
            let is_value =
                |it: &&Argument| matches!(it.kind, ArgumentKind::Keyword(name) if code.name(file, name) == "value");
            let Some(value) =
                decorator.call.and_then(|call| Some((call.0, code.arguments(call).iter().find(is_value)?.value)))
            else {
                continue;
            };
            match decorator.subject {
                Decorated::Parameter(method, index) if decorator.name == rules.name_decorator => {
                    found
                        .entry(file.with(method))
                        .or_default()
                        .parameter_names
                        .extend(code.constant(value).map(|it| (index, it)));
                }
                Decorated::Function(method) if rules.statement_decorators.matches(decorator.name) => {
                    let text = |piece: &Piece<'a>| if let Piece::Text(text) = *piece { text } else { "_" };
                    let lines: Vec<String> =
                        code.spellings(value).iter().map(|line| line.iter().map(text).collect()).collect();
                    found.entry(file.with(method)).or_default().spliced =
                        spliced_paths(&mybatis::inline_steps(&lines.join(" ")));
                }
                _ => {}
            }
        }
        found
    }

    fn statement_call(
        &self,
        call: Value,
        method: FunctionRef,
        annotations: Option<&Annotations<'a>>,
    ) -> Option<Rendering> {
        let mut rendering = new_rendering(call.1, Moment::AfterCall, self.code.program[call.0].span(call.1));
        let names = annotations.map_or(&[][..], |it| &it.parameter_names);
        if let Some(Annotations { spliced, .. }) = annotations.filter(|it| !it.spliced.is_empty()) {
            let read: Vec<&str> = spliced.iter().flatten().flatten().map(String::as_str).collect();
            let given = self.given(call, method, names, &read);
            rendering.context =
                spliced.iter().flat_map(|path| given.iter().filter_map(|part| at_path(part, path))).collect();
            return Some(Rendering { splices_sql: true, ..rendering });
        }
        rendering.templates = self.statements_of(call, method);
        rendering.splices_sql = rendering.templates.iter().any(|&statement| {
            let facts = self.code.program.facts(statement.file);
            let text = facts.definitions[self.code.program[statement].definition].span.of(&facts.text);
            text.contains("${") || text.contains("<include")
        });
        if rendering.splices_sql {
            let read: Vec<&str> = rendering.templates.iter().flat_map(|it| self.fields_read_in(it.file)).collect();
            rendering.context = self.given(call, method, names, &read);
        }
        (!rendering.templates.is_empty()).then_some(rendering)
    }

    /// A statement's namespace is the mapper that is called, or the one that declares the method.
    fn statements_of(&self, call @ (caller, _): Value, method: FunctionRef) -> Vec<FunctionRef> {
        let (code, program) = (&self.code, self.code.program);
        let Receiver::Instance(declarer) = program[method].receiver else { return Vec::new() };
        let receiver = code.call_at(call).and_then(|call| call.receiver);
        let classes = receiver.into_iter().flat_map(|receiver| code.linked.classes(caller, receiver));
        let name = code.name(method.file, program[method.file.with(program[method].definition)].name);
        let statements = |class: ClassRef| {
            let symbol = code.name(class.file, program[class.file.with(program[class].definition?)].symbol);
            let package = program.facts(class.file).package.map_or("", |package| code.name(class.file, package));
            let found =
                self.templates.find_parts(class.file, format!("{package}.{symbol}.{name}").trim_start_matches('.'));
            (!found.is_empty()).then_some(found)
        };
        classes.chain([method.file.with(declarer)]).find_map(statements).unwrap_or_default()
    }

    fn fields_read_in(&self, file: FileId) -> impl Iterator<Item = &'a str> + use<'a> {
        let facts = self.code.program.facts(file);
        let instructions = facts.functions.rows().iter().flat_map(|function| function.instructions.rows());
        instructions
            .filter_map(|it| if let Op::ReadField { name, .. } = it.op { Some(&facts.names[name]) } else { None })
    }

    /// The arguments, under every name that a statement may use for them. `read` has the names that it does use.
    fn given(&self, call: Value, method: FunctionRef, names: &[(u32, &str)], read: &[&str]) -> Vec<ContextPart> {
        let (code, rules) = (&self.code, &CONVENTIONS.mappers);
        let (parameters, mut parts) = (&code.program[method].signature.parameters, Vec::new());
        for ((index, parameter), argument) in (0..).zip(parameters).zip(code.arguments(call)) {
            if self.is_textless(method.file, parameter.ty) {
                continue;
            }
            let classes = code.linked.classes(call.0, argument.value);
            let only_fields = classes.first().and_then(|&class| self.fields_with_text(class, read));
            let mut add = |given_as| {
                parts.push(ContextPart {
                    given_as,
                    only_fields: only_fields.clone(),
                    ..ContextPart::variables(argument.value)
                })
            };
            let given = names.iter().find(|name| name.0 == index).map(|name| name.1);
            if given.is_none() && parameters.len() == 1 {
                let is_text = rules.text_types.matches(code.type_name(method.file, parameter.ty));
                add(if is_text { GivenAs::EveryVariable } else { GivenAs::Variables });
                rules
                    .collection_names
                    .iter()
                    .map(String::as_str)
                    .chain(["_parameter"])
                    .for_each(|it| add(GivenAs::Variable(it.to_owned())));
            }
            let name = given.or(parameter.name.map(|name| code.name(method.file, name))).unwrap_or_default();
            [name.to_owned(), format!("param{}", index + 1), format!("arg{index}")]
                .map(GivenAs::Variable)
                .into_iter()
                .for_each(add);
        }
        parts
    }

    fn is_textless(&self, file: FileId, ty: Option<TypeId>) -> bool {
        let (code, program) = (&self.code, self.code.program);
        let is_enum = |variable: VariableRef| {
            let definition = program[variable].definition.map(|id| &program[variable.file.with(id)]);
            let head =
                |it: &Definition| Span::new(it.span.start, it.name_span.start).of(&program.facts(variable.file).text);
            definition.is_some_and(|it| head(it).trim_end().ends_with("enum"))
        };
        CONVENTIONS.mappers.textless_types.matches(code.type_name(file, ty))
            || ty.and_then(|ty| code.linked.type_variable(file.with(ty))).is_some_and(is_enum)
    }

    /// Absent unless one of the fields that are `read` holds no free text.
    fn fields_with_text(&self, class: ClassRef, read: &[&str]) -> Option<Vec<String>> {
        let (code, mut textless, mut others) = (&self.code, Vec::new(), read.to_vec());
        for class in code.linked.ancestors(class).iter().copied().chain([class]) {
            for member in &code.program[class].members {
                let MemberKind::Field(ty) = member.kind else { continue };
                let list = if self.is_textless(class.file, Some(ty)) { &mut textless } else { &mut others };
                list.push(code.name(class.file, member.name));
            }
        }
        others.retain(|field| !textless.contains(field));
        others.sort_unstable();
        others.dedup();
        read.iter().any(|field| textless.contains(field)).then(|| others.into_iter().map(str::to_owned).collect())
    }
}

/// What a path names in one of the values that a statement is given.
fn at_path(part: &ContextPart, path: &Path) -> Option<ContextPart> {
    let (variable, inner) = path.split_first()?;
    let path = match &part.given_as {
        GivenAs::Variables => &path[..],
        GivenAs::Variable(name) if variable.as_ref() != Some(name) => return None,
        _ => inner,
    };
    let field = path.first().and_then(Option::as_ref);
    let is_textless = field.zip(part.only_fields.as_ref()).is_some_and(|(field, only)| !only.contains(field));
    (!is_textless).then(|| ContextPart { path: path.to_vec(), ..ContextPart::variables(part.value) })
}

/// An annotation's statement has no function in the facts, so its steps are followed here.
fn spliced_paths(steps: &[Step]) -> Vec<Path> {
    let (mut variables, mut spliced) = (FxHashMap::default(), Vec::new());
    for step in steps {
        match step {
            Step::Assign(name, value) | Step::Bind(name, value) => {
                _ = variables.insert(name.as_str(), paths(value, &variables))
            }
            Step::Return(value) => spliced.extend(paths(value, &variables)),
            _ => {}
        }
    }
    spliced
}

fn paths(value: &Expr, variables: &FxHashMap<&str, Vec<Path>>) -> Vec<Path> {
    let under = |object, field: Option<&String>| {
        paths(object, variables).into_iter().map(|path| [path, vec![field.cloned()]].concat()).collect()
    };
    let mut found: Vec<Path> = match &value.kind {
        Kind::Name(name) => variables.get(name.as_str()).cloned().unwrap_or_else(|| vec![vec![Some(name.clone())]]),
        Kind::Field(object, name) => under(object, Some(name)),
        Kind::Index(object, _) | Kind::Element(object) | Kind::Key(object) => under(object, None),
        Kind::Either(parts) | Kind::Joined(parts) => parts.iter().flat_map(|part| paths(part, variables)).collect(),
        Kind::Call(method, _) if let Kind::Field(object, _) = &method.kind => paths(object, variables),
        _ => Vec::new(),
    };
    found.sort_unstable();
    found.dedup();
    found
}
