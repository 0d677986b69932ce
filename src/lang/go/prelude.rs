//! The predeclared types. Most have no name that Go could declare, so they are built by hand.

use crate::ir::*;

// No identifier is spelled like these, so no package can hide them.
pub(super) const SLICE: &str = "<slice>";
pub(super) const MAP: &str = "map";
pub(super) const CHANNEL: &str = "chan";
/// What the first variable of a `range` gets.
pub(super) const ITERABLE: &str = "range";
/// Stands beside an `atomic.Pointer`, to say what loading from it gives.
pub(super) const ATOMIC_POINTER: &str = "<atomic>";

/// The numbers that text is made of are left out.
pub(super) const NUMBERS: [&str; 13] = [
    "int",
    "int8",
    "int16",
    "int64",
    "uint",
    "uint16",
    "uint32",
    "uint64",
    "uintptr",
    "float32",
    "float64",
    "complex64",
    "complex128",
];
pub(super) const CHARACTERS: [&str; 4] = ["byte", "uint8", "rune", "int32"];

pub(super) fn is_type(name: &str) -> bool {
    matches!(name, "string" | "bool" | "error" | "any") || NUMBERS.contains(&name) || CHARACTERS.contains(&name)
}

struct Prelude(FileBuilder);

pub(super) fn facts() -> FileFacts {
    let mut prelude = Prelude(FileBuilder::new(""));
    for name in NUMBERS.into_iter().chain(["uint8", "int32", "string", "bool", "error"]) {
        prelude.class(name, []);
    }
    for (name, meaning) in [("byte", "uint8"), ("rune", "int32")] {
        let ty = prelude.global(meaning, Vec::new());
        prelude.export(name, TypeMeaning::Alias { definition: None, parameters: Vec::new(), ty });
    }
    prelude.class(ITERABLE, ["T"]);
    for name in [SLICE, CHANNEL] {
        let (class, [item]) = prelude.class(name, ["T"]);
        prelude.make_collection(class, item, item);
    }
    let (map, [key, value]) = prelude.class(MAP, ["K", "V"]);
    prelude.make_collection(map, key, value);
    let (pointer, [pointee]) = prelude.class(ATOMIC_POINTER, ["T"]);
    let loader =
        prelude.0.facts.types.push(Type::Callable(Signature { result: Some(pointee), ..Signature::default() }));
    for name in ["Load", "Swap"].map(|name| prelude.0.name(name)) {
        prelude.0.facts.classes[pointer].members.push(Member {
            name,
            kind: MemberKind::Field(loader),
            is_static: false,
        });
    }
    prelude.0.finish()
}

impl Prelude {
    /// Returns the class, and a type for each of its parameters.
    fn class<const COUNT: usize>(&mut self, name: &str, parameters: [&str; COUNT]) -> (ClassId, [TypeId; COUNT]) {
        let definition = Some(self.0.define(name, DefinitionKind::Class, Span::default(), Span::default()));
        let variables = parameters.map(|name| self.declare(name, TypeMeaning::Parameter { bound: None }));
        let class = Class { definition, type_parameters: variables.to_vec(), ..Class::default() };
        let class = self.0.facts.classes.push(class);
        self.export(name, TypeMeaning::Class(class));
        (class, variables.map(|variable| self.named(TypeRoot::Variable(variable), Vec::new())))
    }

    fn make_collection(&mut self, class: ClassId, iterated: TypeId, indexed: TypeId) {
        let iterable = self.global(ITERABLE, vec![iterated]);
        let class = &mut self.0.facts.classes[class];
        (class.supertypes, class.element_type) = (vec![iterable], Some(indexed));
    }

    fn declare(&mut self, name: &str, meaning: TypeMeaning) -> VariableId {
        let variable = self.0.variable(name, FunctionId::TOP_LEVEL);
        self.0.facts.type_declarations.push(TypeDeclaration { variable, meaning });
        variable
    }

    fn export(&mut self, name: &str, meaning: TypeMeaning) {
        let (variable, name) = (self.declare(name, meaning), self.0.name(name));
        self.0.facts.exports.push(Export { name, variable, visibility: Visibility::Public, span: Span::default() });
    }

    fn global(&mut self, name: &str, arguments: Vec<TypeId>) -> TypeId {
        let root = TypeRoot::Global(self.0.name(name));
        self.named(root, arguments)
    }

    fn named(&mut self, root: TypeRoot, arguments: Vec<TypeId>) -> TypeId {
        let path = TypePath { root, members: Vec::new(), span: Span::default() };
        self.0.facts.types.push(Type::Named { path, arguments })
    }
}
