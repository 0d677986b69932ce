//! Cycles of imports, and imports that the config's rules deny.

mod baseline;
mod cycles;
mod dependencies;
mod packages;

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::conventions::Files;
use super::network::Network;
use crate::config::{Glob, LayerRule};
use crate::graph::ImportKind;
use crate::store::rows::{FileMetaRow, FileStatus};
use crate::vocabulary::MINIFIED;
use crate::{Index, Result};
use baseline::Baseline;
use dependencies::Dependency;
use packages::PackageImport;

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
    /// False when a breach is new, a new static cycle is not allowed, or the check is `incomplete`.
    pub passed: bool,
    /// Why some imports under a rule could not be checked.
    pub incomplete: Vec<String>,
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
    /// What it imports, written the same way, or the name of an outside package.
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
        let outside =
            if settings.rules.is_empty() { Vec::new() } else { network.package_imports(request.include_tests)? };
        let mut incomplete = unread_importers(&settings.rules, &files, request.include_tests);
        let (mut breaches, mut warnings) = (Vec::new(), Vec::new());
        for (number, rule) in settings.rules.iter().enumerate() {
            breaches.extend(breaches_of(number, rule, &dependencies, &outside, &baseline));
            warnings.extend(idle_patterns(number, rule, &files, &outside));
        }
        if !network.build_truncation(&[], false).is_empty() {
            let is_gate = !settings.rules.is_empty() || !settings.allow_cycles;
            (if is_gate { &mut incomplete } else { &mut warnings })
                .push("indexing.graph.caps left edges out of the index, so imports may be missing".to_owned());
        }
        let cycles = cycles::find(&dependencies, &baseline);
        let mut report = ArchitectureReport {
            index_signature: self.signature().to_owned(),
            passed: false,
            incomplete,
            rules: settings.rules.len(),
            allow_cycles: settings.allow_cycles,
            breaches,
            cycles,
            warnings: network.warnings(warnings),
        };
        report.passed = !report.is_refused() && report.incomplete.is_empty();
        Ok(report)
    }
}

impl ArchitectureReport {
    /// By what was found, whatever was not checked.
    pub(crate) fn is_refused(&self) -> bool {
        let is_forbidden = |cycle: &Cycle| !self.allow_cycles && cycle.is_new && cycle.kind == ImportKind::Static;
        self.breaches.iter().any(|breach| breach.is_new) || self.cycles.iter().any(is_forbidden)
    }
}

fn breaches_of(
    number: usize,
    rule: &LayerRule,
    dependencies: &[Dependency<'_>],
    outside: &[PackageImport<'_>],
    baseline: &Baseline,
) -> Vec<Breach> {
    let [from, deny, allow] = [vec![rule.from.clone()], rule.deny.clone(), rule.allow.clone()].map(Files::from);
    let reason = rule.reason.clone().unwrap_or_else(|| {
        let denied: Vec<&str> = rule.deny.iter().map(Glob::as_str).collect();
        format!("{} must not import {}", rule.from.as_str(), denied.join(", "))
    });
    let [deny_packages, allow_packages] = [&rule.deny, &rule.allow].map(|globs| packages::selected_by(globs));
    let of_packages = outside.iter().filter(|it| deny_packages.has(&it.name) && !allow_packages.has(&it.name));
    let of_files = dependencies.iter().filter(|it| deny.has(it.target) && !allow.has(it.target));
    let mut denied: Vec<&Dependency<'_>> = of_files.chain(of_packages.map(|it| &it.dependency)).collect();
    denied.retain(|it| from.has(it.file) && !(rule.allow_types && it.kind == ImportKind::TypeOnly));
    denied.sort_by_key(|it| (it.file, it.to, it.kind, it.line));
    denied.dedup_by_key(|it| (it.file, it.to));
    let breach = |dependency: &Dependency<'_>| {
        let import = ModuleImport { from: dependency.file.to_owned(), ..dependency.import() };
        Breach { is_new: !baseline.has_breach(&import), import, rule: number, reason: reason.clone() }
    };
    denied.into_iter().map(breach).collect()
}

/// A pattern that sees nothing would pass for ever. One that names a package as such is meant to.
fn idle_patterns(number: usize, rule: &LayerRule, files: &[FileMetaRow], outside: &[PackageImport<'_>]) -> Vec<String> {
    let names_file = |glob: &Glob| {
        let wanted = Files::from(vec![glob.clone()]);
        glob.as_str().starts_with('!') || files.iter().any(|row| wanted.has(&row.file))
    };
    let names_package = |glob: &&Glob| {
        let wanted = packages::selected_by(std::slice::from_ref(*glob));
        glob.as_str().starts_with(packages::PREFIX) || outside.iter().any(|it| wanted.has(&it.name))
    };
    let globs = [&rule.from].into_iter().chain(rule.deny.iter().filter(|glob| !names_package(glob)));
    let warning = |glob: &Glob| {
        let remedy = "correct or remove it, or start it with `package:` if it names a package";
        format!("the pattern `{}` in architecture.rules[{number}] matches no indexed file; {remedy}", glob.as_str())
    };
    globs.filter(|glob| !names_file(glob)).map(warning).collect()
}

/// The importers under a rule whose imports are not all known. Minified files are nobody's own code.
fn unread_importers(rules: &[LayerRule], files: &[FileMetaRow], include_tests: bool) -> Vec<String> {
    let importers = Vec::from_iter(rules.iter().map(|rule| Files::from(vec![rule.from.clone()])));
    let unread = files.iter().filter(|row| row.status != FileStatus::Ok && (include_tests || !row.is_test));
    let gaps = unread.filter_map(|row| {
        let reason = Some(row.reason.as_deref().unwrap_or_default()).filter(|it| !it.starts_with(MINIFIED))?;
        let number = importers.iter().position(|it| it.has(&row.file))?;
        let how = if row.status == FileStatus::Skipped { "skipped" } else { "only partly read" };
        Some(format!("{} was {how} ({reason}), so architecture.rules[{number}] cannot check it", row.file))
    });
    gaps.collect()
}
