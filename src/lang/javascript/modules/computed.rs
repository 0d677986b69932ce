//! The files that `require("./jobs/" + name)` may load. The path is read as a glob, with `*` for each unknown part.

use globset::GlobBuilder;

use super::paths::{join, without_extension};
use super::{FAMILY, split_path};
use crate::ir::*;

/// The values that are looked at to read one path.
const MAX_STEPS: usize = 64;

/// Methods that give some of a list's items, and those that hand each to a callback.
const SELECTING: [&str; 4] = ["filter", "sort", "slice", "reverse"];
const VISITING: [&str; 3] = ["forEach", "map", "flatMap"];

/// What libraries call the function that lists the files of a glob.
const GLOBBING: [&str; 5] = ["sync", "glob", "globSync", "globby", "globbySync"];

/// Gives nothing unless the path starts in the file's own folder: any other may name a package.
pub(super) fn files_named_by(program: &Program, function: FunctionRef, path: ValueId) -> Vec<FileId> {
    let mut reader = Reader { facts: program.facts(function.file), steps: 0, glob: String::new() };
    reader.path((function.id, path));
    matching(program, function.file, &reader.glob).unwrap_or_default()
}

fn matching(program: &Program, importer: FileId, glob: &str) -> Option<Vec<FileId>> {
    let own = &program.files[importer];
    let (fixed, rest) = glob.split_at(glob[..glob.find('*').unwrap_or(glob.len())].rfind('/')?);
    let folder = matches!(fixed.split('/').next()?, "." | "..").then(|| join(split_path(&own.path).0, fixed))??;
    let rest = join("", without_extension(rest))?;
    let matcher = GlobBuilder::new(&rest).literal_separator(true).build().ok()?.compile_matcher();
    let may_be_folder = !glob.ends_with(".js") && !glob.ends_with(".ts");
    let fits = |path: &str| {
        let inside = if folder.is_empty() { Some(path) } else { path.strip_prefix(&folder)?.strip_prefix('/') }?;
        let stem = without_extension(inside);
        let names = [Some(inside), Some(stem), stem.strip_suffix("/index").filter(|_| may_be_folder)];
        names.into_iter().flatten().any(|name| matcher.is_match(name)).then_some(())
    };
    let is_loadable = |file: &SourceFile| file.family == FAMILY && (own.is_test || !file.is_test);
    let files = program.files.iter().filter(|&(id, file)| id != importer && is_loadable(file));
    Some(files.filter(|(_, file)| fits(&file.path).is_some()).map(|(id, _)| id).collect())
}

type Place = (FunctionId, ValueId);

/// A call, with the last word of its callee.
struct Called<'a> {
    name: &'a str,
    receiver: Option<Place>,
    arguments: Vec<Place>,
}

struct Reader<'a> {
    facts: &'a FileFacts,
    steps: usize,
    glob: String,
}

impl<'a> Reader<'a> {
    fn path(&mut self, place: Place) {
        let Some(place @ (function, value)) = self.origin(place) else { return self.unknown() };
        let (body, names) = (&self.facts.functions[function], &self.facts.names);
        match body.op(value) {
            Op::Constant(Constant::String(text)) => self.glob.push_str(&names[text]),
            Op::Global(name) if names[name] == *"__dirname" => self.glob.push('.'),
            Op::Binary { operator: Binary::Add, left, right } => {
                self.path((function, left));
                self.path((function, right));
            }
            Op::Concat(parts) => body.operands(parts).iter().for_each(|&part| self.path((function, part))),
            Op::Unary { operator: Unary::Element, value } => self.item((function, value)),
            Op::Parameter(0) if let Some(list) = self.visited_by(function) => self.item(list),
            _ => match self.called(place) {
                // A list's `join` has one argument.
                Some(Called { name: "join" | "resolve", arguments, .. }) if arguments.len() > 1 => {
                    for (position, part) in arguments.into_iter().enumerate() {
                        self.glob.extend((position > 0).then_some('/'));
                        self.path(part);
                    }
                }
                _ => self.unknown(),
            },
        }
    }

    /// Only a list that starts the path holds whole paths.
    fn item(&mut self, list: Place) {
        match self.origin(list).and_then(|list| self.called(list)).filter(|_| self.glob.is_empty()) {
            Some(Called { name, receiver: Some(whole), .. }) if SELECTING.contains(&name) => self.item(whole),
            Some(Called { name, arguments, .. }) if GLOBBING.contains(&name) && !arguments.is_empty() => {
                self.path(arguments[0]);
            }
            _ => self.unknown(),
        }
    }

    fn unknown(&mut self) {
        if !self.glob.ends_with('*') {
            self.glob.push('*');
        }
    }

    /// Looks through variables that are assigned once.
    fn origin(&mut self, (mut function, mut at): Place) -> Option<Place> {
        while self.steps < MAX_STEPS {
            self.steps += 1;
            (function, at) = match self.facts.functions[function].op(at) {
                Op::Copy { value, .. }
                | Op::Cast { value, .. }
                | Op::Store { value, .. }
                | Op::Unary { operator: Unary::Await, value }
                | Op::Load { known: Some(value), .. } => (function, value),
                Op::Load { variable, .. } => self.only_value(variable)?,
                _ => return Some((function, at)),
            };
        }
        None
    }

    fn only_value(&self, wanted: VariableId) -> Option<Place> {
        let owner = self.facts.variables[wanted].owner;
        let mut stored = self.facts.functions[owner].instructions.rows().iter().filter_map(|it| match it.op {
            Op::Store { variable, value } if variable == wanted => Some((owner, value)),
            _ => None,
        });
        stored.next().filter(|_| stored.next().is_none())
    }

    fn called(&self, (function, at): Place) -> Option<Called<'a>> {
        let body = &self.facts.functions[function];
        let Op::Call(call) = body.op(at) else { return None };
        let call = &body.calls[call];
        let name = match body.op(call.callee) {
            Op::ReadField { name, .. } => name,
            Op::Load { variable, .. } => self.facts.variables[variable].name?,
            _ => return None,
        };
        let arguments = body.arguments(call).iter().map(|argument| (function, argument.value)).collect();
        Some(Called { name: &self.facts.names[name], receiver: call.receiver.map(|it| (function, it)), arguments })
    }

    /// The list whose items a callback is handed.
    fn visited_by(&self, callback: FunctionId) -> Option<Place> {
        let parent = self.facts.functions[callback].parent?;
        let body = &self.facts.functions[parent];
        let takes_it = |call: &&Call| body.arguments(call).iter().any(|it| body.op(it.value) == Op::Closure(callback));
        let call = body.calls.rows().iter().find(takes_it)?;
        let Op::ReadField { object, name } = body.op(call.callee) else { return None };
        VISITING.contains(&&self.facts.names[name]).then_some((parent, object))
    }
}
