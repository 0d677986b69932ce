//! Indexes of the product's code. Each is made when it is first needed, since most repos need few.

use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::{Binding, SiteKind, Via};
use crate::risk::code::{Code, Spot, uncopied};

/// The methods by which each language adds to a list or a map.
const ADDERS: [&str; 8] = ["add", "addAll", "append", "extend", "insert", "push", "put", "unshift"];

#[derive(Clone, Copy)]
pub(in crate::risk) struct Caller {
    pub call: Spot,
    pub binding: Binding,
    pub constructs: bool,
}

/// One file's instructions that assign.
#[derive(Default)]
struct Writes {
    by_variable: FxHashMap<VariableId, Vec<Spot>>,
    by_object: FxHashMap<Spot, Vec<Spot>>,
}

pub(in crate::risk) struct Lookups<'a> {
    code: &'a Code<'a>,
    callers: OnceCell<FxHashMap<FunctionRef, Vec<Caller>>>,
    descendants: OnceCell<FxHashMap<ClassRef, Vec<ClassRef>>>,
    extensions: OnceCell<FxHashMap<(&'a str, &'a str), Vec<ClassRef>>>,
    writes: RefCell<FxHashMap<FileId, Rc<Writes>>>,
    field_writes: OnceCell<FxHashMap<&'a str, Vec<Spot>>>,
}

impl<'a> Lookups<'a> {
    pub(in crate::risk) fn new(code: &'a Code<'a>) -> Self {
        let (callers, descendants, extensions, writes, field_writes) = Default::default();
        Self { code, callers, descendants, extensions, writes, field_writes }
    }

    pub(super) fn product_files(&self) -> impl Iterator<Item = FileId> + use<'a> {
        self.code.program.files.iter().filter(|(_, file)| !file.is_test).map(|(id, _)| id)
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = ClassRef> + use<'a> {
        let program = self.code.program;
        self.product_files().flat_map(move |file| program.facts(file).classes.ids().map(move |id| file.with(id)))
    }

    fn grouped<K: Send + Eq + std::hash::Hash, V: Send>(
        &self,
        in_function: impl Fn(&'a Code<'a>, FunctionRef, &mut Vec<(K, V)>) + Sync,
    ) -> FxHashMap<K, Vec<V>> {
        let code = self.code;
        let in_file = |file: FileId| {
            let mut found = Vec::new();
            code.program.facts(file).functions.ids().for_each(|id| in_function(code, file.with(id), &mut found));
            found
        };
        let product = code.file_ids().filter(|&file| !code.program.files[file].is_test);
        let mut groups = FxHashMap::<K, Vec<V>>::default();
        for (key, value) in product.flat_map_iter(in_file).collect::<Vec<_>>() {
            groups.entry(key).or_default().push(value);
        }
        groups
    }

    pub(in crate::risk) fn callers_of(&self, callee: FunctionRef) -> &[Caller] {
        let index = || {
            self.grouped(|code, function, found| {
                for link in code.links[function].calls.iter().filter(|it| matches!(it.kind, SiteKind::Written(_))) {
                    for (callee, target) in code.followed(link) {
                        let (call, constructs) = (Spot { function, value: link.at }, target.via == Via::Constructor);
                        found.push((callee, Caller { call, binding: target.binding, constructs }));
                    }
                }
            })
        };
        self.callers.get_or_init(index).get(&callee).map_or(&[], Vec::as_slice)
    }

    pub(in crate::risk) fn writes_of_field(&self, name: &str) -> &[Spot] {
        let index = || {
            self.grouped(|code, function, found| {
                for (value, instruction) in code.program[function].instructions.iter() {
                    if let Op::WriteField { name, .. } = instruction.op {
                        found.push((&code.names(function.file)[name], Spot { function, value }));
                    }
                }
            })
        };
        self.field_writes.get_or_init(index).get(name).map_or(&[], Vec::as_slice)
    }

    pub(in crate::risk) fn descendants_of(&self, class: ClassRef) -> &[ClassRef] {
        let index = || {
            let mut all = FxHashMap::<ClassRef, Vec<ClassRef>>::default();
            for class in self.classes() {
                self.code.links[class].ancestors.iter().for_each(|&it| all.entry(it).or_default().push(class));
            }
            all
        };
        self.descendants.get_or_init(index).get(&class).map_or(&[], Vec::as_slice)
    }

    /// The blocks of methods that are declared apart from the class, in its folder.
    pub(super) fn extensions_of(&self, class: ClassRef) -> &[ClassRef] {
        let code = self.code;
        let folder = |file: FileId| code.program.files[file].path.rsplit_once('/').map_or("", |it| it.0);
        let index = || {
            let mut all = FxHashMap::<_, Vec<ClassRef>>::default();
            for block in self.classes().filter(|&it| code.program[it].role == ClassRole::Extension) {
                let method = code.program[block].members.iter().find_map(|it| it.kind.function());
                let owner = method.and_then(|it| code.program[code.chunk_of(block.file.with(it))].qualifier);
                owner.into_iter().for_each(|it| {
                    all.entry((folder(block.file), &code.names(block.file)[it])).or_default().push(block)
                });
            }
            all
        };
        let key = (folder(class.file), code.class_name(class).unwrap_or_default());
        self.extensions.get_or_init(index).get(&key).map_or(&[], Vec::as_slice)
    }

    /// The values that it is assigned.
    pub(in crate::risk) fn stores_of(&self, variable: VariableRef) -> Vec<Spot> {
        self.writes_in(variable.file).by_variable.get(&variable.id).cloned().unwrap_or_default()
    }

    /// The instructions that put something in it, in the function that makes it.
    pub(in crate::risk) fn additions_to(&self, object: Spot) -> Vec<Spot> {
        self.writes_in(object.function.file).by_object.get(&object).cloned().unwrap_or_default()
    }

    fn writes_in(&self, file: FileId) -> Rc<Writes> {
        self.writes.borrow_mut().entry(file).or_insert_with(|| Rc::new(Writes::new(self.code, file))).clone()
    }
}

impl Writes {
    fn new(code: &Code<'_>, file: FileId) -> Self {
        let mut writes = Self::default();
        for (id, body) in code.program.facts(file).functions.iter() {
            for (value, instruction) in body.instructions.iter() {
                let at = Spot { function: file.with(id), value };
                let object = match instruction.op {
                    Op::Store { variable, value } => {
                        writes.by_variable.entry(variable).or_default().push(at.with(value));
                        None
                    }
                    Op::WriteField { object, .. }
                    | Op::WriteElement { object, .. }
                    | Op::Append { object, .. }
                    | Op::Merge { object, .. } => Some(object),
                    Op::Call(call) => body.calls[call].receiver.filter(|_| ADDERS.contains(&callee_name(code, at))),
                    _ => None,
                };
                if let Some(object) = object {
                    writes.by_object.entry(at.with(uncopied(body, object))).or_default().push(at);
                }
            }
        }
        writes
    }
}

pub(in crate::risk) fn source_text<'a>(code: &Code<'a>, spot: Spot) -> &'a str {
    code.program[spot.function].span(spot.value).of(&code.program.facts(spot.function.file).text)
}

/// The last word of what is called.
pub(in crate::risk) fn callee_name<'a>(code: &Code<'a>, call: Spot) -> &'a str {
    let (body, Op::Call(id)) = (&code.program[call.function], code.op(call)) else { return "" };
    if let Op::ReadField { name, .. } = body.op(body.calls[id].callee) {
        return &code.names(call.function.file)[name];
    }
    let written = body.calls[id].callee_span.of(&code.program.facts(call.function.file).text);
    let written = written.split(['(', '<']).next().unwrap_or_default();
    written.rsplit(|it: char| !it.is_alphanumeric() && it != '_').next().unwrap_or_default()
}
