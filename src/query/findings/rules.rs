//! The rules in force.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::request::check_category;
use crate::risk::{RuleListing, Rules};
use crate::{Error, ErrorKind, Result, Severity};

/// Every filter that is given must hold.
#[derive(Debug, Default)]
pub(crate) struct RulesRequest {
    /// Part of a rule's id, or of a name that it matches.
    pub text: Option<String>,
    pub kind: Option<String>,
    pub category: Option<String>,
    pub language: Option<String>,
    pub only_custom: bool,
}

/// The rules that the config turns on.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct RulesReport {
    pub categories: Vec<CategoryEntry>,
    /// In order of origin, built-in files first, and then as written.
    pub rules: Vec<RuleEntry>,
}

/// A kind of vulnerability.
#[derive(Debug, Serialize, JsonSchema)]
pub(crate) struct CategoryEntry {
    pub id: String,
    pub cwe: Option<u32>,
    /// That of its sinks, unless they give their own.
    pub severity: Severity,
    pub title: Option<String>,
    pub description: Option<String>,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct RuleEntry {
    pub id: String,
    /// `source`, `sink`, `sanitizer`, `guard`, `view` or `propagator`.
    pub kind: &'static str,
    /// A sink's category, a source's threat model, or what a sanitizer or guard clears, joined by `,`.
    pub category: String,
    /// Only a sink has one.
    pub severity: Option<Severity>,
    pub confidence: f32,
    /// Empty when it applies to all.
    pub languages: Vec<String>,
    /// The names that it matches.
    pub names: Vec<String>,
    /// The file that holds it.
    pub origin: String,
    pub built_in: bool,
}

impl RulesReport {
    pub(crate) fn new(rules: &Rules, request: &RulesRequest) -> Result<Self> {
        request.category.iter().try_for_each(|name| check_category(name, rules.categories()))?;
        let listed = rules.list();
        request.language.iter().try_for_each(|name| check_language(name, &listed))?;
        let categories = rules.categories().iter().cloned().map(|category| CategoryEntry {
            id: category.id,
            cwe: category.cwe,
            severity: category.severity,
            title: category.title,
            description: category.description,
        });
        let entries = listed.into_iter().filter(|rule| request.admits(rule)).map(|rule| RuleEntry {
            id: rule.id,
            kind: rule.kind,
            category: rule.category,
            severity: rule.severity,
            confidence: rule.confidence,
            languages: rule.languages,
            names: rule.names,
            origin: rule.origin,
            built_in: rule.is_built_in,
        });
        Ok(Self { categories: categories.collect(), rules: entries.collect() })
    }
}

fn check_language(name: &String, rules: &[RuleListing]) -> Result<()> {
    let known: BTreeSet<&str> = rules.iter().flat_map(|rule| &rule.languages).map(String::as_str).collect();
    if known.contains(name.as_str()) {
        return Ok(());
    }
    let known = Vec::from_iter(known).join(", ");
    Err(Error::new(ErrorKind::Usage, format!("no rule names the language `{name}`; use one of {known}")))
}

impl RulesRequest {
    fn admits(&self, rule: &RuleListing) -> bool {
        let mentions = |text: &String| {
            let text = text.to_lowercase();
            rule.names.iter().chain([&rule.id]).any(|name| name.to_lowercase().contains(&text))
        };
        let concerns = |category: &String| rule.category.split(',').any(|named| named == category || named == "all");
        self.text.as_ref().is_none_or(mentions)
            && self.kind.as_ref().is_none_or(|kind| kind == rule.kind)
            && self.category.as_ref().is_none_or(concerns)
            && self.language.as_ref().is_none_or(|name| rule.languages.is_empty() || rule.languages.contains(name))
            && !(self.only_custom && rule.is_built_in)
    }
}
