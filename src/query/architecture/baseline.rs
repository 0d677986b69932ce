//! The breaches and cycles of an earlier report.

use std::path::Path;

use serde::Deserialize;

use super::ModuleImport;
use crate::graph::ImportKind;
use crate::{Error, ErrorKind, Result, text};

#[derive(Default, Deserialize)]
pub(super) struct Baseline {
    breaches: Vec<ModuleImport>,
    cycles: Vec<KnownCycle>,
}

#[derive(Deserialize)]
struct KnownCycle {
    kind: ImportKind,
    imports: Vec<ModuleImport>,
}

fn ends(import: &ModuleImport) -> (&str, &str) {
    (&import.from, &import.to)
}

impl Baseline {
    pub(super) fn read(path: &Path) -> Result<Self> {
        let text = text::read(path).map_err(|error| error.to_string());
        let read = text.and_then(|text| serde_json::from_str::<Self>(&text).map_err(|error| error.to_string()));
        let mut baseline = read.map_err(|problem| {
            let remedy = "Write one with `pairofcleats architecture --json`";
            Error::new(ErrorKind::Usage, format!("cannot use the baseline {}: {problem}. {remedy}", path.display()))
        })?;
        let lists = baseline.cycles.iter_mut().map(|cycle| &mut cycle.imports).chain([&mut baseline.breaches]);
        lists.for_each(|imports| imports.sort_by(|one, other| ends(one).cmp(&ends(other))));
        Ok(baseline)
    }

    /// An accepted import of types does not stand for one of values.
    pub(super) fn has_breach(&self, import: &ModuleImport) -> bool {
        let is_for_types = |import: &ModuleImport| import.kind == ImportKind::TypeOnly;
        among(&self.breaches, import).is_some_and(|known| !is_for_types(known) || is_for_types(import))
    }

    /// Whether the import was on a cycle that took effect at least as early.
    pub(super) fn has_on_cycle(&self, import: &ModuleImport, kind: ImportKind) -> bool {
        self.cycles.iter().any(|cycle| cycle.kind <= kind && among(&cycle.imports, import).is_some())
    }
}

fn among<'a>(known: &'a [ModuleImport], import: &ModuleImport) -> Option<&'a ModuleImport> {
    known.binary_search_by(|known| ends(known).cmp(&ends(import))).ok().map(|at| &known[at])
}
