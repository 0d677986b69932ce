//! The caps that every use of the graph shares, and the record that a cap leaves.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Limits on a graph or on a walk over one. A cap that is absent takes the default of its user.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
#[non_exhaustive]
pub struct Caps {
    /// Hops from a seed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_depth: Option<u32>,
    /// Edges followed from one node.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_fanout_per_node: Option<u32>,
    /// Nodes, seeds included.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "at_least_one")]
    #[schemars(range(min = 1))]
    pub max_nodes: Option<u32>,
    /// Edges.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_edges: Option<u32>,
    /// Witness paths.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_paths: Option<u32>,
    /// Candidates kept for one ambiguous reference.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_candidates: Option<u32>,
    /// Edges examined: a budget that does not depend on the machine.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "at_least_one")]
    #[schemars(range(min = 1))]
    pub max_work_units: Option<u32>,
    /// A last resort, since where it cuts depends on the machine.
    #[serde(skip_serializing_if = "Option::is_none", deserialize_with = "at_least_one")]
    #[schemars(range(min = 1))]
    pub max_wall_clock_ms: Option<u32>,
}

fn at_least_one<'de, D: serde::Deserializer<'de>>(input: D) -> Result<Option<u32>, D::Error> {
    Ok(Option::<std::num::NonZero<u32>>::deserialize(input)?.map(u32::from))
}

impl Caps {
    /// Takes each absent cap from `defaults`.
    pub(crate) fn or(self, defaults: Self) -> Self {
        Self {
            max_depth: self.max_depth.or(defaults.max_depth),
            max_fanout_per_node: self.max_fanout_per_node.or(defaults.max_fanout_per_node),
            max_nodes: self.max_nodes.or(defaults.max_nodes),
            max_edges: self.max_edges.or(defaults.max_edges),
            max_paths: self.max_paths.or(defaults.max_paths),
            max_candidates: self.max_candidates.or(defaults.max_candidates),
            max_work_units: self.max_work_units.or(defaults.max_work_units),
            max_wall_clock_ms: self.max_wall_clock_ms.or(defaults.max_wall_clock_ms),
        }
    }
}

/// Says that a cap left something out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Truncation {
    /// What was cut: `graph`, `impact`, `ranking` and so on.
    pub scope: String,
    /// The cap's name, as the config spells it.
    pub cap: String,
    /// The cap's value.
    pub limit: u64,
    /// How much there was, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub observed: Option<u64>,
    /// How much was left out, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub omitted: Option<u64>,
}

impl Truncation {
    pub(crate) fn new(scope: &str, cap: &str, limit: impl Into<u64>) -> Self {
        Self { scope: scope.to_owned(), cap: cap.to_owned(), limit: limit.into(), observed: None, omitted: None }
    }

    pub(crate) fn observed(self, count: usize) -> Self {
        Self { observed: Some(count as u64), ..self }
    }

    pub(crate) fn omitted(self, count: usize) -> Self {
        Self { omitted: Some(count as u64), ..self }
    }

    /// Keeps the first `limit` of a list.
    pub(crate) fn cut<T>(scope: &str, cap: &str, limit: Option<u32>, list: &mut Vec<T>) -> Option<Self> {
        let record = Self::of_list(scope, cap, limit?, list.len());
        list.truncate(limit? as usize);
        record
    }

    /// Leaves one record for each cap, however many walks it cut.
    pub(crate) fn merge_into(&self, records: &mut Vec<Self>) {
        match records.iter_mut().find(|record| (&record.scope, &record.cap) == (&self.scope, &self.cap)) {
            Some(record) => {
                record.observed = record.observed.max(self.observed);
                record.omitted = record.omitted.zip(self.omitted).map(|(one, other)| one + other);
            }
            None => records.push(self.clone()),
        }
    }

    /// The record for keeping only `limit` of `observed` things, if that leaves any out.
    pub(crate) fn of_list(scope: &str, cap: &str, limit: u32, observed: usize) -> Option<Self> {
        let omitted = observed.checked_sub(limit as usize).filter(|&omitted| omitted > 0)?;
        Some(Self::new(scope, cap, limit).observed(observed).omitted(omitted))
    }
}
