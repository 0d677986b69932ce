//! Joins what routes and schemas say about each source, each validating call and each read of a model's field.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::bindings::Extractors;
use super::routes::Routes;
use super::schemas::{Schema, Schemas, bound_parameter};
use super::{FileMatches, Match, Matched, Matcher};
use crate::ir::*;
use crate::link::Binding;
use crate::risk::code::Spot;
use crate::risk::rules::{Convention, Role, RuleId};

/// Each with its match's place among those of the function.
pub(super) type FunctionSchemas = Vec<(u32, Schema)>;

struct Declarations<'a> {
    matcher: &'a Matcher<'a>,
    routes: Routes<'a>,
    schemas: Schemas<'a>,
    extractors: Extractors,
}

impl Matcher<'_> {
    /// Also adds a match for each schema rule that acts, and drops the validators that have no schema.
    pub(super) fn declared(&self, files: &mut Table<FileId, FileMatches>) -> FxHashMap<FunctionRef, FunctionSchemas> {
        let declarations = Declarations {
            matcher: self,
            routes: Routes::new(self, files),
            schemas: Schemas::new(self),
            extractors: self.find_extractors(),
        };
        let of_file = |(file, functions): (usize, &mut FileMatches)| {
            let each = functions.ids().filter_map(|id| {
                let function = FileId::from_index(file).with(id);
                Some((function, declarations.in_function(function, &mut functions[id]))).filter(|it| !it.1.is_empty())
            });
            each.collect::<Vec<_>>()
        };
        files.rows_mut().par_iter_mut().enumerate().flat_map_iter(of_file).collect()
    }
}

impl Declarations<'_> {
    fn in_function(&self, function: FunctionRef, matches: &mut Vec<Match>) -> FunctionSchemas {
        let mut all: Vec<(Match, Option<Schema>)> = Vec::with_capacity(matches.len());
        for found in matches.drain(..) {
            let (rule, at) = (&self.matcher.code.rules[found.rule], Spot { function, value: found.at });
            let is_met = found.part == Matched::Instruction;
            let mut noted = |(rule, schema): (RuleId, Schema)| {
                all.push((Match { rule, ..found }, None));
                schema
            };
            let schema = match (&rule.role, rule.convention()) {
                (_, Some(Convention::Validator(validator))) => {
                    let Some(schema) = is_met.then(|| self.schemas.of_validator(validator, at)).flatten() else {
                        continue;
                    };
                    Some(noted(schema))
                }
                (Role::Source(source, _), _) if let Some(extractor) = &source.extractor => {
                    let Some(schema) = self.matcher.extracted(&self.extractors, extractor, at) else { continue };
                    Some(schema)
                }
                (Role::Source(source, _), _) if is_met => {
                    let validated = source.validated_by.iter().filter_map(|schema| self.schemas.of_source(schema, at));
                    self.routes.of_source(&rule.id, at).into_iter().chain(validated.map(noted)).reduce(Schema::and)
                }
                _ => None,
            };
            all.push((found, schema));
        }
        let bound = bound_parameter(self.matcher.code, function, all.iter().map(|it| &it.0));
        let flag_tests = bound.into_iter().flat_map(|(parameter, index)| self.schemas.of_flag_tests(parameter, index));
        for (at, rule, schema) in flag_tests.chain(self.schemas.of_field_reads(function)) {
            let (span, binding) = (self.matcher.code.program[function].span(at), Binding::default());
            all.push((Match { at, rule, confidence: 1.0, span, part: Matched::Instruction, binding }, Some(schema)));
        }
        all.sort_by_key(|(found, _)| found.at);
        matches.extend(all.iter().map(|it| it.0));
        (0..).zip(all).filter_map(|(index, (_, schema))| Some((index, schema?))).collect()
    }
}
