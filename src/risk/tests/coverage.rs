//! Holds every built-in rule to the cases: each must be seen to act, and each source and sink also to stay quiet.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::*;
use crate::risk::matching::Matched;
use crate::risk::rules::{Convention, Role, RuleId};

#[derive(Default)]
struct Seen {
    acting: BTreeSet<String>,
    quiet: BTreeSet<String>,
}

impl Case<'_> {
    /// A source or sink acts where a flow ends in its match, and is quiet where none does. A sanitizer,
    /// guard or view acts where the flows differ without it, a rule about routes where the entry points do, and a propagator
    /// where it matches.
    fn observe(&mut self, seen: &mut Seen) {
        let state = self.analyze();
        let matches = Matches::find(&Code::new(&self.fixture.program, &self.fixture.links, &self.rules));
        let mut barriers = BTreeSet::new();
        let announces_entry_points = !self.fixture.expectations("entry").is_empty();
        if !self.fixture.expectations("request").is_empty() {
            seen.acting.extend(state.requests.iter().map(|it| it.rule_id.clone()));
        }
        if announces_entry_points {
            seen.acting.extend(state.entry_points.iter().map(|it| it.rule_id.clone()));
            let by_variable = |id: &RuleId| matches!(self.rules[*id].convention(), Some(Convention::Router(it)) if !it.variable.is_empty());
            barriers.extend(
                self.rules.rules.ids().filter(by_variable).filter(|&id| !seen.acting.contains(&self.rules[id].id)),
            );
        }
        for (function, _, found) in matches.iter() {
            let (rule, is_met) = (&self.rules[found.rule], found.part != Matched::Unmet);
            let is_here = |end: &Endpoint| (end.chunk.file, end.span) == (function.file, found.span);
            let acts = match rule.role {
                Role::Source(..) => state.flows.iter().any(|flow| is_here(&flow.source)),
                Role::Sink(_) => {
                    let category = self.rules.category_label(rule);
                    state.findings.iter().any(|finding| finding.category == category && is_here(&finding.sink))
                }
                Role::Propagator(_) | Role::Producer(_) | Role::Consumer(_) | Role::Store(_) => true,
                _ => {
                    barriers.extend((is_met && !seen.acting.contains(&rule.id)).then_some(found.rule));
                    continue;
                }
            };
            if acts && is_met { &mut seen.acting } else { &mut seen.quiet }.insert(rule.id.clone());
        }
        for rule in barriers {
            let is_about_entry_points = self.rules[rule].convention().is_some_and(Convention::is_about_entry_points);
            if is_about_entry_points && !announces_entry_points {
                continue;
            }
            let without = self.analyze_without(rule);
            if flows(&without) != flows(&state) || (is_about_entry_points && without.entry_points != state.entry_points)
            {
                seen.acting.insert(self.rules[rule].id.clone());
            }
        }
    }

    fn analyze_without(&mut self, rule: RuleId) -> RiskInterproceduralState {
        let languages = std::mem::replace(self.languages_of(rule), vec!["none".to_owned()]);
        let state = self.analyze();
        *self.languages_of(rule) = languages;
        state
    }

    /// In rules that no other case shares.
    fn languages_of(&mut self, rule: RuleId) -> &mut Vec<String> {
        if Arc::strong_count(&self.rules) > 1 {
            self.rules = Arc::new(self.fixture.load_rules(&self.config));
        }
        &mut Arc::get_mut(&mut self.rules).unwrap().rules[rule].languages
    }
}

fn flows(state: &RiskInterproceduralState) -> Vec<(&Endpoint, &Endpoint)> {
    state.flows.iter().map(|flow| (&flow.source, &flow.sink)).collect()
}

#[test]
fn every_built_in_rule_acts_in_some_case_and_stays_quiet_in_another() {
    let seen = RefCell::new(Seen::default());
    check_cases("risk", |fixture| {
        Case::new(fixture).observe(&mut seen.borrow_mut());
        Vec::new()
    });
    let every_model = r#"{"indexing": {"riskRules": {"threatModels": ["remote", "local", "library"]}}}"#;
    let (fixture, seen) = (Fixture::new(&format!("# --- {FILE_NAME}\n{every_model}")), seen.into_inner());
    let mut failures = Vec::new();
    for RuleListing { id, kind, origin, .. } in Case::new(&fixture).rules.list() {
        if kind != "framework" && !seen.acting.contains(&id) {
            failures.push(format!("{origin}: the {kind} {id} acts in no case"));
        }
        if matches!(kind, "source" | "sink") && !seen.quiet.contains(&id) {
            failures.push(format!("{origin}: the {kind} {id} stays quiet in no case"));
        }
    }
    assert!(failures.is_empty() || std::env::var_os("CASE").is_some(), "{}", failures.join("\n"));
}
