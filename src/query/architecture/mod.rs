//! Cycles of imports, and imports that the config's rules deny.

mod baseline;
mod cycles;
mod dependencies;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conventions::Files;
use super::network::Network;
use crate::config::{Glob, LayerRule};
use crate::graph::ImportKind;
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::{Index, Result};
use baseline::Baseline;
use dependencies::Dependency;

/// Asks for the repo's cycles and breaches.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct ArchitectureRequest {
    /// An earlier report in JSON. What it has is not new.
    pub baseline: Option<PathBuf>,
    /// Whether the imports of tests count.
    pub include_tests: bool,
}

/// The repo's cycles and breaches.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct ArchitectureReport {
    /// That of the index which answered.
    pub index_signature: String,
    /// False when a breach is new, or a new static cycle is not allowed.
    pub passed: bool,
    /// How many rules were checked.
    pub rules: usize,
    /// The config's `architecture.allowCycles`.
    pub allow_cycles: bool,
    /// By rule, then file.
    pub breaches: Vec<Breach>,
    /// Static ones first, then by their members.
    pub cycles: Vec<Cycle>,
    /// What else a reader should know.
    pub warnings: Vec<String>,
}

/// All the imports of one module by another, as the first of those that take effect earliest.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ModuleImport {
    /// The importer: a file or, where a language imports folders, a folder with its final `/`.
    pub from: String,
    /// What it imports, written the same way.
    pub to: String,
    /// When the import takes effect.
    pub kind: ImportKind,
    /// The file that has it.
    pub file: String,
    /// The line there.
    pub line: u32,
}

/// An import that a rule denies. Its `from` is always a file.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Breach {
    /// The import.
    #[serde(flatten)]
    pub import: ModuleImport,
    /// The rule's position in `architecture.rules`, from 0.
    pub rule: usize,
    /// The rule's `reason`, or else its globs in words.
    pub reason: String,
    /// False when the baseline has it.
    pub is_new: bool,
}

/// Modules that all lead to one another by imports.
#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Cycle {
    /// `static`, or else the kind of import without which these modules would not all be joined.
    pub kind: ImportKind,
    /// In order.
    pub members: Vec<String>,
    /// A shortest way round, which starts with a new import if there is one.
    pub example: Vec<ModuleImport>,
    /// Every import among the members.
    pub imports: Vec<ModuleImport>,
    /// False when the baseline has each of those on a cycle.
    pub is_new: bool,
}

impl Index {
    /// Finds the cycles of imports, and checks `architecture.rules`.
    pub fn architecture(&self, request: &ArchitectureRequest) -> Result<ArchitectureReport> {
        let baseline = request.baseline.as_deref().map(Baseline::read).transpose()?.unwrap_or_default();
        let (network, settings) = (Network::open(self)?, &self.config().architecture);
        let dependencies = network.dependencies(request.include_tests)?;
        let files = network.build.rows::<FileMetaRow>()?;
        let (mut breaches, mut warnings) = (Vec::new(), Vec::new());
        for (number, rule) in settings.rules.iter().enumerate() {
            breaches.extend(breaches_of(number, rule, &dependencies, &baseline));
            warnings.extend(blind_spots(number, rule, &files));
        }
        if !network.build_truncation(&[], false).is_empty() {
            warnings.push("indexing.graph.caps left edges out of the index, so imports may be missing".to_owned());
        }
        let cycles = cycles::find(&dependencies, &baseline);
        let is_refused = |cycle: &Cycle| !settings.allow_cycles && cycle.is_new && cycle.kind == ImportKind::Static;
        Ok(ArchitectureReport {
            index_signature: self.signature().to_owned(),
            passed: !breaches.iter().any(|breach| breach.is_new) && !cycles.iter().any(is_refused),
            rules: settings.rules.len(),
            allow_cycles: settings.allow_cycles,
            breaches,
            cycles,
            warnings: network.warnings(warnings),
        })
    }
}

fn breaches_of(number: usize, rule: &LayerRule, dependencies: &[Dependency<'_>], baseline: &Baseline) -> Vec<Breach> {
    let [from, deny, allow] = [vec![rule.from.clone()], rule.deny.clone(), rule.allow.clone()].map(Files::from);
    let reason = rule.reason.clone().unwrap_or_else(|| {
        let denied: Vec<&str> = rule.deny.iter().map(Glob::as_str).collect();
        format!("{} must not import {}", rule.from.as_str(), denied.join(", "))
    });
    let is_denied = |it: &&Dependency<'_>| {
        from.has(it.file)
            && deny.has(it.target)
            && !allow.has(it.target)
            && !(rule.allow_types && it.kind == ImportKind::TypeOnly)
    };
    let mut denied: Vec<&Dependency<'_>> = dependencies.iter().filter(is_denied).collect();
    denied.sort_by_key(|it| (it.file, it.to, it.kind, it.line));
    denied.dedup_by_key(|it| (it.file, it.to));
    let breach = |dependency: &Dependency<'_>| {
        let import = ModuleImport { from: dependency.file.to_owned(), ..dependency.import() };
        Breach { is_new: !baseline.has_breach(&import), import, rule: number, reason: reason.clone() }
    };
    denied.into_iter().map(breach).collect()
}

/// A rule that sees nothing would pass for ever.
fn blind_spots(number: usize, rule: &LayerRule, files: &[FileMetaRow]) -> Vec<String> {
    let selected = |glob: &Glob| {
        let wanted = Files::from(vec![glob.clone()]);
        files.iter().filter(move |row| wanted.has(&row.file))
    };
    let globs = [&rule.from].into_iter().chain(&rule.deny).filter(|glob| !glob.as_str().starts_with('!'));
    let idle = globs.filter(|glob| selected(glob).next().is_none()).map(|glob| {
        format!(
            "the pattern `{}` in architecture.rules[{number}] matches no indexed file; correct or remove it",
            glob.as_str()
        )
    });
    let unread = selected(&rule.from).filter(|row| row.status == FileStatus::Skipped && !row.is_test);
    idle.chain(unread.map(|row| format!("{} was skipped, so architecture.rules[{number}] cannot check it", row.file)))
        .collect()
}
