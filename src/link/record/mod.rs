//! Writes down what the settled cells say about each file.

mod calls;
mod computed;
mod meanings;
mod namesakes;
mod references;
mod textless;
mod type_names;
mod typed;
mod variants;

use rayon::prelude::*;

use super::cells::{Cell, Cells};
use super::dispatch::Dispatch;
use super::evaluate::{Evaluation, Evaluator};
use super::limits::MAX_ANCESTORS;
use super::solver::Solution;
use super::unfolding::Unfolding;
use super::value::Value;
use super::world::World;
use super::{ClassLinks, Cuts, FileLinks, FunctionLinks};
use crate::ir::*;
use calls::CallRecorder;
use namesakes::Namesakes;
use references::References;
use variants::Variants;

/// Files differ too much in size for long runs of them to share out evenly.
const FILES_PER_TASK: usize = 8;

/// What is looked up across the whole program.
struct Tables<'a> {
    dispatch: Dispatch<'a>,
    namesakes: Namesakes,
    variants: Variants,
    unfolding: Unfolding<'a>,
}

pub(super) fn record(world: &World<'_>, solution: Solution, max_candidates: usize) -> (Table<FileId, FileLinks>, Cuts) {
    let Solution { ref cells, evaluations, hierarchy, tangled } = solution;
    let (dispatch, (namesakes, variants)) =
        rayon::join(|| Dispatch::new(world, cells, hierarchy), || (Namesakes::new(world), Variants::new(world)));
    let tables = Tables { dispatch, namesakes, variants, unfolding: Unfolding::new(world, cells, usize::MAX) };
    let record_file =
        |(file, evaluations)| record_file(world, cells, &tables, FileId::from_index(file), evaluations, max_candidates);
    let files = evaluations.into_rows().into_par_iter().take(world.program.files.len()).enumerate();
    let (files, cuts): (Vec<_>, Vec<_>) = files.with_max_len(FILES_PER_TASK).map(record_file).unzip();
    (
        files.into(),
        cuts.into_iter()
            .fold(Cuts { cut_name_sets: cells.count_cut(), tangled_functions: tangled, ..Cuts::default() }, Cuts::plus),
    )
}

fn record_file<'a>(
    world: &'a World<'a>,
    cells: &'a Cells,
    tables: &'a Tables<'a>,
    file: FileId,
    evaluations: Table<FunctionId, Option<Evaluation>>,
    max_candidates: usize,
) -> (FileLinks, Cuts) {
    let (facts, dispatch) = (world.facts(file), &tables.dispatch);
    let mut references = References::new(world, file);
    let mut type_names = Vec::new();
    let mut recorder = CallRecorder::new(tables, max_candidates);
    let mut functions: Table<FunctionId, FunctionLinks> = Vec::with_capacity(facts.functions.len()).into();
    for (function, evaluation) in facts.functions.ids().zip(evaluations.into_rows()) {
        let mut evaluator = match evaluation {
            Some(evaluation) if !evaluation.has_met_fold => {
                Evaluator::resume(world, cells, file.with(function), evaluation).unfolding(&tables.unfolding)
            }
            _ => Evaluator::run_unfolded(&tables.unfolding, file.with(function)),
        };
        let calls = recorder.calls_of(&mut evaluator);
        let meanings = meanings::of_function(&mut evaluator);
        references.add_usages(&evaluator, &calls, &meanings);
        if function == FunctionId::TOP_LEVEL {
            references.add_type_usages(&evaluator);
            type_names = type_names::of_file(&evaluator);
        }
        let links = FunctionLinks { calls, meanings, ..FunctionLinks::default() };
        // In Java a field may have a method's name, and a reference to a method is a call.
        if world.dialect(file).nominal.is_none() {
            references.add_method_values(evaluator.body, dispatch, &links);
        }
        functions.push(links);
    }
    for (id, class) in facts.classes.iter() {
        for member in &class.members {
            if let Some(function) = member.kind.function() {
                let (class, name) = (file.with(id), world.key(file.with(member.name)));
                functions[function].overrides = match world.dialect(file).nominal {
                    Some(_) => dispatch.replaced_by(class, name, file.with(function)),
                    None => dispatch.overridden(class, name.symbol),
                };
                if functions[function].overrides.is_empty() {
                    references.add_outside_implementation(class, function);
                }
            }
        }
    }
    let links = FileLinks {
        importable_name: world.dialect(file).modules.importable_name(file),
        exposure: world.dialect(file).modules.exposure(file),
        functions,
        classes: facts.classes.ids().map(|class| class_links(world, cells, file.with(class))).collect(),
        references: references.finish(),
        type_names,
    };
    let is_full = |&class: &ClassId| cells.get(Cell::Lineage(file.with(class))).len() >= MAX_ANCESTORS;
    (links, Cuts { full_lineages: facts.classes.ids().filter(is_full).count() as u64, ..recorder.cuts })
}

fn class_links(world: &World<'_>, cells: &Cells, class: ClassRef) -> ClassLinks {
    let (rules, names) = (world.dialect(class.file).rules, &world.facts(class.file).names);
    let has_constructor = (!rules.is_statically_typed && rules.nominal.is_none())
        .then(|| world[class].members.iter().any(|member| rules.constructors.contains(&&names[member.name])));
    let mut links = ClassLinks { has_constructor, ..ClassLinks::default() };
    for ancestor in cells.get(Cell::Lineage(class)) {
        match ancestor.value {
            Value::Class(base) if world.is_prelude(base.file) => {
                links.external_bases.extend(world.name_of_builtin_class(base))
            }
            Value::Class(base) => links.ancestors.push(base),
            Value::External(name) => links.external_bases.push(name),
            _ => {}
        }
    }
    links
}

impl Cuts {
    fn plus(self, other: Self) -> Self {
        Self {
            calls_over_max_candidates: self.calls_over_max_candidates + other.calls_over_max_candidates,
            omitted_candidates: self.omitted_candidates + other.omitted_candidates,
            most_candidates: self.most_candidates.max(other.most_candidates),
            full_lineages: self.full_lineages + other.full_lineages,
            ..self
        }
    }
}
