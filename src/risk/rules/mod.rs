//! The rules in force: the built-in files and the user's, checked and put in one table.

mod checks;
mod conventions;
mod format;
mod load;
mod messages;
mod pattern;
mod place;
#[cfg(test)]
mod tests;

pub(crate) use checks::{Guard, Sanitizer, TextEdit, View};
pub(crate) use conventions::{Convention, Sign};
pub(crate) use format::*;
pub(crate) use pattern::{Part, Pattern, glob_matches};
pub(crate) use place::{CallbackPart, Move, Place, Root, Selector};

use super::marks::Marks;
use crate::config::ThreatModel;
use crate::ir::{SourceFile, Table, define_ids};
use crate::vocabulary::Severity;

define_ids! { RuleId, CategoryId }

#[derive(Debug, Default)]
pub(crate) struct Rules {
    pub(super) rules: Table<RuleId, Rule>,
    pub(super) categories: Table<CategoryId, Category>,
    pub(super) programs: Vec<ProgramRule>,
    /// The families in which a loop over a map gives its keys.
    key_iterators: Vec<&'static str>,
    /// Those in which a field is private unless its name starts with a capital.
    with_private_fields: Vec<&'static str>,
    /// Those in which a key of decoded data is no attribute of it.
    with_keys_apart: Vec<&'static str>,
    /// By family.
    built_in_errors: Vec<(&'static str, Vec<String>)>,
    /// Each with its family.
    cause_fields: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub(crate) struct Rule {
    /// Empty for a type, a constraint and a runtime.
    pub id: String,
    /// The file that it came from.
    pub origin: String,
    pub is_built_in: bool,
    pub languages: Vec<String>,
    pub confidence: f32,
    pub calls: Vec<Pattern>,
    pub when: Conditions,
    pub unless: Conditions,
    pub role: Role,
}

#[derive(Debug)]
pub(crate) enum Role {
    Type(Box<TypeRule>),
    /// With the marks that its data starts with.
    Source(Box<SourceRule>, Marks),
    Sink(Box<Sink>),
    Sanitizer(Sanitizer),
    Guard(Guard),
    View(View),
    Edit(TextEdit),
    Propagator(Box<PropagatorRule>),
    Producer(Box<ProducerRule>),
    Consumer(Box<ConsumerRule>),
    Store(Box<StoreRule>),
    Convention(Box<Convention>),
}

#[derive(Debug)]
pub(crate) struct Sink {
    pub category: CategoryId,
    pub severity: Severity,
    pub accepts: Accepts,
    pub except_fields: Vec<String>,
    pub uses_as: Option<SinkUse>,
    pub encodes: String,
    pub note: Option<String>,
    pub fix: Option<String>,
    pub inputs: Vec<Place>,
    pub command_line: Vec<Place>,
    pub formats: Option<Formats>,
    pub looked_up: Option<LookedUp>,
    pub passes_on: bool,
    pub names_itself: bool,
    pub gives_way: Option<GivesWay>,
    pub writes: Vec<Pattern>,
    pub returns: Option<FunctionSelector>,
}

/// One rule, as `risk rules` shows it.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct RuleListing {
    pub id: String,
    /// `source`, `sink`, `sanitizer`, `guard`, `view`, `edit`, `propagator`, or the kind of a [`Convention`].
    pub kind: &'static str,
    /// As in [`Signal::category`](super::Signal::category); empty for a propagator.
    pub category: String,
    pub severity: Option<Severity>,
    pub confidence: f32,
    /// Empty when it applies to all.
    pub languages: Vec<String>,
    /// The names that it matches.
    pub names: Vec<String>,
    /// `builtin/python/flask.json`, or the user's file as the config names it.
    pub origin: String,
    pub is_built_in: bool,
}

impl Rules {
    pub(crate) fn categories(&self) -> &[Category] {
        self.categories.rows()
    }

    pub(crate) fn list(&self) -> Vec<RuleListing> {
        let named = self.rules.rows().iter().filter(|rule| !rule.id.is_empty());
        named
            .map(|rule| RuleListing {
                id: rule.id.clone(),
                kind: rule.role.kind(),
                category: self.category_label(rule),
                severity: rule.severity(),
                confidence: rule.confidence,
                languages: rule.languages.clone(),
                names: rule.names(),
                origin: rule.origin.clone(),
                is_built_in: rule.is_built_in,
            })
            .collect()
    }

    /// The user's rules that can stop a flow: all but sources and sinks. A type rule goes by its file.
    pub(crate) fn own_barriers(&self) -> Vec<String> {
        let own = self.rules.rows().iter().filter(|rule| !rule.is_built_in);
        let labels = own.filter_map(|rule| match rule.role {
            Role::Source(..) | Role::Sink(_) | Role::Consumer(_) | Role::Store(_) => None,
            _ if rule.convention().is_some_and(|it| {
                it.is_about_entry_points() || matches!(it, Convention::Framework(_) | Convention::Request(_))
            }) =>
            {
                None
            }
            Role::Type(_) => Some(format!("types in {}", rule.origin)),
            Role::Convention(_) if rule.id.is_empty() => Some(format!("{}s in {}", rule.role.kind(), rule.origin)),
            _ => Some(format!("{} {}", rule.role.kind(), rule.id)),
        });
        let mut labels: Vec<String> = labels.collect();
        labels.dedup();
        labels
    }

    pub(super) fn category_label(&self, rule: &Rule) -> String {
        match &rule.role {
            Role::Source(source, _) => match source.threat_model {
                Some(ThreatModel::Remote) => "remote".to_owned(),
                Some(ThreatModel::Local) => "local".to_owned(),
                Some(ThreatModel::Library) => "library".to_owned(),
                None => "any".to_owned(),
            },
            Role::Sink(sink) => self.categories[sink.category].id.clone(),
            Role::Sanitizer(Sanitizer { clears: marks, .. })
            | Role::Guard(Guard { clears: marks, .. })
            | Role::View(View { counts_for: marks, .. }) => self.cleared_names(*marks),
            _ => String::new(),
        }
    }

    /// What turning a value into a number or a boolean makes it safe for.
    pub(super) fn cleared_by_conversion(&self) -> Marks {
        let carried = self.categories.iter().filter(|(_, category)| category.carried_by_numbers);
        carried.fold(Marks::ALL_CLEARED, |marks, (id, _)| marks.without(Marks::cleared(id)))
    }

    /// The marks of data that can cause only these categories.
    pub(super) fn cleared_but_for(&self, kept: &[String]) -> Marks {
        let kept = self.categories.iter().filter(|(_, category)| kept.contains(&category.id));
        kept.fold(Marks::ALL_CLEARED, |marks, (id, _)| marks.without(Marks::cleared(id)))
    }

    /// Whether a loop over a map gives its keys, as opposed to its entries.
    pub(super) fn loops_over_keys(&self, family: &str) -> bool {
        self.key_iterators.contains(&family)
    }

    pub(super) fn built_in_errors(&self, family: &str) -> &[String] {
        self.built_in_errors.iter().find(|it| it.0 == family).map_or(&[], |it| it.1.as_slice())
    }

    pub(super) fn is_cause_field(&self, family: &str, name: &str) -> bool {
        self.cause_fields.iter().any(|it| it.1 == name && it.0 == family)
    }

    pub(super) fn keeps_keys_apart(&self, family: &str) -> bool {
        self.with_keys_apart.contains(&family)
    }

    pub(super) fn has_private_fields(&self, family: &str) -> bool {
        self.with_private_fields.contains(&family)
    }
}

impl std::ops::Index<RuleId> for Rules {
    type Output = Rule;

    fn index(&self, rule: RuleId) -> &Rule {
        &self.rules[rule]
    }
}

impl Rule {
    pub(super) fn applies_to(&self, file: &SourceFile) -> bool {
        self.languages.is_empty() || self.languages.iter().any(|it| it == file.family || it == file.language_id)
    }

    pub(super) fn propagator(&self) -> Option<&PropagatorRule> {
        if let Role::Propagator(rule) = &self.role { Some(rule) } else { None }
    }

    pub(super) fn convention(&self) -> Option<&Convention> {
        if let Role::Convention(convention) = &self.role { Some(convention) } else { None }
    }

    pub(super) fn severity(&self) -> Option<Severity> {
        self.sink().map(|sink| sink.severity)
    }

    pub(super) fn sink(&self) -> Option<&Sink> {
        if let Role::Sink(sink) = &self.role { Some(sink) } else { None }
    }

    pub(super) fn reads(&self) -> &[Pattern] {
        match &self.role {
            Role::Source(source, _) => &source.read,
            Role::Convention(convention) => convention.reads(),
            Role::Propagator(rule) => &rule.shares,
            Role::Store(rule) => &rule.field,
            Role::Sanitizer(Sanitizer { reads, .. }) | Role::View(View { reads, .. }) => reads,
            _ => &[],
        }
    }

    pub(super) fn writes(&self) -> &[Pattern] {
        match &self.role {
            Role::Sink(sink) => &sink.writes,
            Role::Convention(convention) => convention.writes(),
            Role::Store(rule) => &rule.field,
            Role::Propagator(rule) => &rule.shares,
            _ => &[],
        }
    }

    pub(super) fn selector(&self) -> Option<&FunctionSelector> {
        match &self.role {
            Role::Type(rule) => rule.parameter.as_ref(),
            Role::Source(source, _) => source.parameter.as_ref(),
            Role::Sink(sink) => sink.returns.as_ref(),
            Role::Consumer(rule) => rule.handler.as_ref(),
            Role::Store(rule) => rule.parameter.as_ref().or(rule.returns.as_ref()),
            Role::Propagator(rule) => rule.singleton.as_ref(),
            Role::Convention(convention) if let Convention::EntryPoint(rule) = &**convention => rule.function.as_ref(),
            _ => None,
        }
    }

    /// Whether it is about what the functions that it picks return.
    pub(super) fn takes_results(&self) -> bool {
        self.sink().is_some() || matches!(&self.role, Role::Store(rule) if rule.returns.is_some())
    }

    fn names(&self) -> Vec<String> {
        let selector = self.selector().into_iter();
        let selected = selector.flat_map(|it| [&it.function, &it.decorator, &it.passed_to, &it.annotation]);
        let direct = self.calls.iter().chain(self.reads()).chain(self.sink().into_iter().flat_map(|sink| &sink.writes));
        let direct = direct.chain(match self.convention() {
            Some(Convention::Request(rule)) => &rule.call[..],
            _ => &[],
        });
        direct.chain(selected.flat_map(|names| names.iter())).map(|pattern| pattern.text.clone()).collect()
    }
}

impl Role {
    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Type(_) => "type",
            Self::Source(..) => "source",
            Self::Sink(_) => "sink",
            Self::Sanitizer(_) => "sanitizer",
            Self::Guard(_) => "guard",
            Self::View(_) => "view",
            Self::Edit(_) => "edit",
            Self::Propagator(_) => "propagator",
            Self::Producer(_) => "producer",
            Self::Consumer(_) => "consumer",
            Self::Store(_) => "store",
            Self::Convention(convention) => convention.kind(),
        }
    }
}
