//! Where and how to fix a finding. Nothing here decides whether there is one.

mod fix_site;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

use super::rules::{Category, Rule, glob_matches};
use crate::config::jsonc;
use crate::ir::SourceFile;
pub(super) use fix_site::{Join, fix_site, is_joining_call};

/// By category.
static FIXES: LazyLock<BTreeMap<String, Fixes>> =
    LazyLock::new(|| jsonc::parse(include_str!("fixes.json")).expect("a test reads it"));

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fixes {
    otherwise: String,
    /// For data that is escaped already, but not for the place where it lands.
    escaped: Option<String>,
    #[serde(default)]
    libraries: Vec<LibraryFix>,
}

/// Every key that is given must hold.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LibraryFix {
    #[serde(default)]
    rules: Vec<String>,
    language: Option<String>,
    #[serde(default)]
    imports: Vec<String>,
    fix: String,
}

impl LibraryFix {
    fn fits(&self, rule_id: &str, family: &str, imports: &[&str]) -> bool {
        let is_imported = |package: &String| {
            let mut rests = imports.iter().filter_map(|import| import.strip_prefix(package.as_str()));
            rests.any(|rest| rest.is_empty() || rest.starts_with(['.', '/']))
        };
        (self.rules.is_empty() || self.rules.iter().any(|glob| glob_matches(glob, rule_id)))
            && self.language.as_ref().is_none_or(|language| language == family)
            && (self.imports.is_empty() || self.imports.iter().any(is_imported))
    }
}

/// The rule's own advice, that for its library, or else the category's.
pub(super) fn fix(rule: &Rule, category: &Category, file: &SourceFile, is_escaped: bool) -> Option<String> {
    let imports: Vec<&str> = file.facts.imports.rows().iter().map(|it| &file.facts.names[it.specifier]).collect();
    let built_in = FIXES.get(&category.id).map(|fixes| {
        // The library behind a user's sink is not known.
        let mut libraries = fixes.libraries.iter().filter(|_| rule.is_built_in);
        let for_library = libraries.find(|it| it.fits(&rule.id, file.family, &imports)).map(|it| &it.fix);
        fixes.escaped.as_ref().filter(|_| is_escaped).or(for_library).unwrap_or(&fixes.otherwise)
    });
    rule.sink().and_then(|sink| sink.fix.as_ref()).or(built_in).or(category.description.as_ref()).cloned()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Config;
    use crate::risk::Rules;

    #[test]
    fn every_built_in_sink_has_advice_and_all_advice_has_a_sink() {
        let rules = Rules::load(&Config::default(), &|_| Err(std::io::ErrorKind::NotFound.into())).unwrap();
        let sinks: Vec<_> = rules.list().into_iter().filter(|rule| rule.kind == "sink").collect();
        let mut faults = Vec::new();
        for sink in &sinks {
            let family = sink.languages.last().map_or("", String::as_str);
            let is_covered = |fixes: &Fixes| {
                fixes.libraries.is_empty() || fixes.libraries.iter().any(|it| it.fits(&sink.id, family, &[]))
            };
            faults
                .extend((!FIXES.get(&sink.category).is_some_and(is_covered)).then(|| format!("{} has none", sink.id)));
        }
        for (category, fixes) in &*FIXES {
            for glob in fixes.libraries.iter().flat_map(|it| &it.rules) {
                let is_used = sinks.iter().any(|sink| sink.category == *category && glob_matches(glob, &sink.id));
                faults.extend((!is_used).then(|| format!("`{glob}` is no sink for {category}")));
            }
        }
        assert!(faults.is_empty(), "src/risk/advice/fixes.json: {faults:#?}");
    }
}
