//! The methods that a call may mean, if only its name is known.

use rustc_hash::FxHashMap;

use crate::ir::*;
use crate::link::symbol::Symbol;
use crate::link::world::{Component, World};

pub(super) struct Namesakes(FxHashMap<(Component, Symbol), Vec<FunctionRef>>);

impl Namesakes {
    pub(super) fn new(world: &World<'_>) -> Self {
        let mut methods = FxHashMap::<_, Vec<FunctionRef>>::default();
        for file in world.program.files.ids() {
            let facts = world.facts(file);
            for (id, function) in facts.functions.iter() {
                if facts.definitions[function.definition].kind == DefinitionKind::Method {
                    let name = world.name_of(file.with(function.definition)).symbol;
                    methods.entry((world.component(file), name)).or_default().push(file.with(id));
                }
            }
        }
        // A cap cuts those in tests first, and the others whatever their files are called.
        let rank = |method: &FunctionRef| {
            (world.is_test(method.file), world.symbol_of(method.file.with(world[*method].definition)))
        };
        methods.values_mut().for_each(|namesakes| namesakes.sort_by_cached_key(rank));
        Self(methods)
    }

    pub(super) fn of(&self, world: &World<'_>, caller: FileId, name: Symbol) -> &[FunctionRef] {
        self.0.get(&(world.component(caller), name)).map_or(&[], Vec::as_slice)
    }
}
