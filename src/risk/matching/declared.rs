//! Joins what routes and schemas say about each source and each validating call.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::routes::Routes;
use super::schemas::{Schema, Schemas};
use super::{FileMatches, Match, Matched, Matcher};
use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::rules::{Convention, Role};

impl Matcher<'_> {
    /// Also adds a match for each schema rule that acts, and drops the validators that have no schema.
    pub(super) fn declared(
        &self,
        files: &mut Table<FileId, FileMatches>,
    ) -> FxHashMap<FunctionRef, Vec<(u32, Schema)>> {
        let (routes, schemas) = (Routes::new(self, files), Schemas::new(self));
        let of_function = |function: FunctionRef, matches: &mut Vec<Match>| {
            let (mut kept, mut declared) = (Vec::new(), Vec::new());
            for &found in matches.iter() {
                let (rule, at) = (&self.code.rules[found.rule], Spot { function, value: found.at });
                let schema = match (&rule.role, rule.convention()) {
                    (_, Some(Convention::Validator(validator))) => {
                        let is_met = found.part == Matched::Instruction;
                        let Some((rule, schema)) =
                            is_met.then(|| schemas.of_validator(validator, function, &found)).flatten()
                        else {
                            continue;
                        };
                        kept.push(Match { rule, ..found });
                        Some(schema)
                    }
                    (Role::Source(source, _), _) if found.part == Matched::Instruction => {
                        let validated = source.validated_by.iter().filter_map(|schema| schemas.of_source(schema, at));
                        let validated = validated.map(|(rule, schema)| {
                            kept.push(Match { rule, ..found });
                            schema
                        });
                        routes.of_source(&rule.id, at).into_iter().chain(validated).reduce(Schema::and)
                    }
                    _ => None,
                };
                declared.extend(schema.map(|schema| (kept.len() as u32, schema)));
                kept.push(found);
            }
            *matches = kept;
            (!declared.is_empty()).then_some((function, declared))
        };
        let of_file = |(file, functions): (usize, &mut FileMatches)| {
            let functions = functions.rows_mut().iter_mut().enumerate().filter(|it| !it.1.is_empty());
            let each = functions
                .filter_map(|(id, all)| of_function(FileId::from_index(file).with(FunctionId::from_index(id)), all));
            each.collect::<Vec<_>>()
        };
        files.rows_mut().par_iter_mut().enumerate().flat_map_iter(of_file).collect()
    }
}
