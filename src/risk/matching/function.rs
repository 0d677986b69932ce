//! Names each value of a function, and notes the rules that match.

use std::cell::OnceCell;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::dialect::Dialect;
use super::names::{Hit, States, Use, Word};
use super::{Hint, Hints, Match, Matched, Matcher};
use crate::ir::*;
use crate::link::{Binding, Meaning};
use crate::risk::code::{Operands, Spot, uncopied};
use crate::risk::rules::{FunctionSelector, Role, RuleId};

/// What a file's matches tell other files.
type SentHints = Vec<(FileId, Hint)>;

pub(super) struct FileMatcher<'a> {
    pub matcher: &'a Matcher<'a>,
    pub source: &'a SourceFile,
    pub function: FunctionRef,
    pub hints: Hints,
    pub selectors: Vec<(RuleId, &'a FunctionSelector)>,
    pub exported: OnceCell<FxHashSet<DefinitionId>>,
    pub decorators: FxHashMap<Subject, Vec<Decorator>>,
    pub states: Table<ValueId, States>,
    pub dialect: &'a Dialect<'a>,
    pub decorations: FxHashMap<(FunctionId, ValueId), Subject>,
    pub matches: Vec<Match>,
    pub sent: SentHints,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Definition(DefinitionId),
    Parameter(FunctionId, u32),
}

pub(super) struct Decorator {
    pub names: States,
    /// What follows the `@`.
    pub written: Spot,
}

pub(super) type Meanings<'a> = &'a [(ValueId, Meaning)];

impl<'a> FileMatcher<'a> {
    pub(super) fn new(matcher: &'a Matcher<'a>, file: FileId, hints: Hints) -> Self {
        let source = &matcher.code.program.files[file];
        let dialect = &matcher.dialects[source.language_id];
        let subject = |decorated| match decorated {
            Decorated::Function(function) => Some(Subject::Definition(source.facts.functions[function].definition)),
            Decorated::Class(class) => source.facts.classes[class].definition.map(Subject::Definition),
            Decorated::Parameter(function, index) => Some(Subject::Parameter(function, index)),
            Decorated::Field(..) => None,
        };
        let decorations =
            source.facts.decorations.iter().filter_map(|it| Some(((it.function, it.call), subject(it.subject)?)));
        Self {
            matcher,
            source,
            function: file.with(FunctionId::TOP_LEVEL),
            hints,
            selectors: dialect.selectors_for(&source.path),
            exported: OnceCell::new(),
            decorators: FxHashMap::default(),
            states: Table::default(),
            dialect,
            decorations: decorations.collect(),
            matches: Vec::new(),
            sent: Vec::new(),
        }
    }

    /// Outer functions come first, so most of what they show reaches the inner ones in this run.
    pub(super) fn run(mut self) -> (Table<FunctionId, Vec<Match>>, SentHints) {
        let selectors = self.dialect.export_selectors_for(&self.source.path);
        let (plain, decorated): (Vec<_>, Vec<_>) = selectors.into_iter().partition(|it| it.1.decorator.is_empty());
        plain.into_iter().for_each(|(rule, selector)| self.announce_exports(rule, selector));
        let matches = self.source.facts.functions.ids().map(|id| self.match_function(id)).collect();
        // Few files have the decorator, and only those pay for a search behind their exports.
        for (rule, selector) in decorated {
            let mut decorators = self.decorators.values().flatten();
            if decorators.any(|it| self.matcher.automaton.hit(&it.names, rule, Use::Decorator).is_some()) {
                self.announce_exports(rule, selector);
            }
        }
        (matches, self.sent)
    }

    pub(super) fn body(&self) -> &'a Function {
        &self.source.facts.functions[self.function.id]
    }

    pub(super) fn spot(&self, value: ValueId) -> Spot {
        Spot { function: self.function, value }
    }

    fn match_function(&mut self, id: FunctionId) -> Vec<Match> {
        self.function.id = id;
        if self.matcher.code.links[self.function].is_unused {
            return Vec::new();
        }
        if self.source.facts.is_page_script(FunctionId::TOP_LEVEL) {
            let language = if self.source.facts.is_page_script(id) { SCRIPT_FAMILY } else { self.source.language_id };
            self.dialect = &self.matcher.dialects[language];
            self.selectors = self.dialect.selectors_for(&self.source.path);
        }
        let mut states = std::mem::take(&mut self.states).into_rows();
        states.clear();
        self.states = states.into();
        self.inherit_decorators();
        let chosen = self.chosen_selectors();
        let mut later = self.matcher.code.links[self.function].all_meanings();
        for (at, instruction) in self.body().instructions.iter() {
            let meanings;
            (meanings, later) = later.split_at(later.iter().take_while(|meaning| meaning.0 == at).count());
            let mut states = States::default();
            meanings.iter().for_each(|&(_, meaning)| self.matcher.add_names(meaning, &mut states));
            if let Op::Parameter(index) = instruction.op {
                self.parameter(at, index, meanings, &chosen, &mut states);
            }
            if instruction.op == Op::Receiver {
                self.name_receiver(meanings, &chosen, &mut states);
            }
            self.instruction(at, instruction.op, meanings, &mut states);
            self.states.push(states);
        }
        self.match_returns(&chosen);
        self.match_whole_function(&chosen);
        self.matches.sort_by_key(|found| found.at);
        std::mem::take(&mut self.matches)
    }

    fn step(&self, object: ValueId, word: Word<'_>) -> States {
        self.matcher.automaton.step(&self.states[object], word)
    }

    fn element(&self, object: ValueId, key: ValueId) -> States {
        let mut states = self.step(object, Word::Element);
        if let Op::Constant(Constant::String(name)) = self.body().op(key) {
            states.add_all(&self.step(object, Word::Member(&self.source.facts.names[name])));
        }
        states
    }

    fn instruction(&mut self, at: ValueId, op: Op, meanings: Meanings<'_>, states: &mut States) {
        let (names, body) = (&self.source.facts.names, self.body());
        match op {
            Op::Phi(inputs) => {
                body.operands(inputs).iter().filter(|&&it| it < at).for_each(|&it| _ = states.add_all(&self.states[it]))
            }
            Op::Binary { operator: Binary::Either | Binary::Decorated | Binary::Overwrite, left: value, .. }
            | Op::Cast { value, .. }
            | Op::Unary {
                operator: Unary::Await | Unary::Slice | Unary::Rest(_) | Unary::Fresh | Unary::Result(0),
                value,
            } => _ = states.add_all(&self.states[value]),
            Op::Copy { variable, value } | Op::Store { variable, value } => {
                states.add_all(&self.states[value]);
                if !matches!(body.op(value), Op::Allocate(_) | Op::Constant(_)) {
                    self.name_variable(self.source.facts.variables[variable].name, meanings, states);
                }
                if matches!(op, Op::Store { .. }) && !states.assumed().is_empty() {
                    self.hints.add(Hint::Variable(variable, states.assumed()));
                }
            }
            Op::Load { known: Some(value), .. } => {
                let mut read = States::default();
                self.add_variable_names(meanings, &mut read);
                self.record_all(at, &read, Use::Read);
                states.add_all(&self.states[value]);
            }
            Op::Load { .. } | Op::Global(_) | Op::Import(_) => self.named_value(at, op, meanings, states),
            Op::ReadField { object, name } => {
                let mut read = self.step(object, Word::Member(&names[name]));
                self.add_variable_names(meanings, &mut read);
                self.record_all(at, &read, Use::Read);
                self.match_bound_field(at, object, &names[name]);
                states.add_all(&read);
                for hit in self.hits(&read, Use::Field) {
                    self.assume(hit.rule, 1.0, meanings, states);
                }
            }
            Op::ReadElement { object, key } => {
                let read = self.element(object, key);
                self.record_all(at, &read, Use::Read);
                states.add_all(&read);
            }
            Op::Unary { operator: Unary::Element, value } => {
                let read = self.step(value, Word::Element);
                self.record_all(at, &read, Use::Read);
                states.add_all(&read);
            }
            Op::WriteField { object, name, .. } => {
                let field = self.step(object, Word::Member(&names[name]));
                self.record_all(at, &field, Use::Write);
                self.hand_over(at, &[], &field);
            }
            Op::Append { object, .. } => self.record_all(at, &self.step(object, Word::Element), Use::Write),
            Op::WriteElement { object, key, .. } => {
                self.record_all(at, &self.element(object, key), Use::Write);
                if !matches!(body.op(key), Op::Constant(_)) {
                    self.match_operator(at, "<write>");
                }
            }
            Op::Binary { operator: Binary::In, .. } => self.operator(at, "<in>"),
            Op::Concat(_) => self.operator(at, "<join>"),
            Op::Binary { operator: Binary::Remainder, left, .. } if !self.states[left].is_empty() => {
                for hit in self.hits(&self.step(left, Word::Member("<format>")), Use::Call) {
                    if matches!(self.matcher.code.rules[hit.rule].role, Role::Sanitizer(_) | Role::Sink(_)) {
                        self.record_checked(at, hit, body.span(at));
                    }
                }
            }
            Op::Class { class, .. } => self.match_saving_class(at, class),
            Op::Binary { .. } if Operands::of_type_test(body, at).is_some() => self.operator(at, "<typeof>"),
            Op::Call(call) => {
                self.call(at, &body.calls[call], states);
                if self.matcher.code.links[self.function].rendering_at(at).is_some_and(|it| it.splices_sql) {
                    self.operator(at, "<spliced>");
                }
            }
            _ => {}
        }
    }

    fn add_variable_names(&self, meanings: Meanings<'_>, states: &mut States) {
        for &(_, meaning) in meanings.iter().filter(|(_, meaning)| matches!(meaning, Meaning::Variable(_))) {
            self.matcher.add_names(meaning, states);
        }
    }

    /// A variable that merely holds a source is not one itself: its value has already matched.
    fn named_value(&mut self, at: ValueId, op: Op, meanings: Meanings<'_>, states: &mut States) {
        let mut read = States::default();
        self.add_variable_names(meanings, &mut read);
        let is_variable = meanings.iter().any(|(_, meaning)| matches!(meaning, Meaning::Variable(_)));
        self.record_all(at, if is_variable { &read } else { states }, Use::Read);
        match op {
            Op::Load { variable, .. } => {
                self.hints.variables.get(&variable).into_iter().for_each(|hinted| _ = states.add_all(hinted));
                if !self.matcher.code.is_imported(self.function.file.with(variable))
                    || meanings.is_empty()
                    || is_variable
                {
                    self.name_variable(self.source.facts.variables[variable].name, meanings, states);
                }
            }
            Op::Global(name) => self.name_variable(Some(name), meanings, states),
            _ => {}
        }
    }

    pub(super) fn name_variable(&self, name: Option<Name>, meanings: Meanings<'_>, states: &mut States) {
        let rules = name.and_then(|name| self.dialect.variable_rules.get(&self.source.facts.names[name]));
        rules.into_iter().flatten().for_each(|&rule| self.assume(rule, 1.0, meanings, states));
    }

    /// Gives a value the name in a type rule, unless that is a guess and the value's type is known.
    pub(super) fn assume(&self, rule: RuleId, confidence: f32, meanings: Meanings<'_>, states: &mut States) {
        let (code, automaton) = (self.matcher.code, &self.matcher.automaton);
        // A stand-in that a test passes says nothing about what the code is really given.
        let is_repo_type = |&(_, meaning): &(ValueId, Meaning)| match meaning {
            Meaning::Instance(InFile { file, .. })
            | Meaning::Class(InFile { file, .. })
            | Meaning::Function(InFile { file, .. }) => self.source.is_test || !code.program.files[file].is_test,
            Meaning::External(_) | Meaning::Variable(_) | Meaning::Typed(_) => false,
        };
        if code.rules[rule].confidence >= 1.0
            || !(meanings.iter().any(is_repo_type) || automaton.is_known_object(states))
        {
            automaton.give(rule, confidence, true, states);
        }
    }

    fn operator(&mut self, at: ValueId, name: &str) {
        self.record_all(at, &self.matcher.automaton.step(&States::start(), Word::Member(name)), Use::Call);
    }

    /// The best hit of each rule that applies to this file.
    pub(super) fn hits(&self, states: &States, usage: Use) -> SmallVec<[Hit; 4]> {
        let mut hits = SmallVec::<[Hit; 4]>::new();
        self.matcher
            .automaton
            .hits(states, usage)
            .filter(|hit| self.dialect.applies[hit.rule])
            .for_each(|hit| hits.push(hit));
        if hits.len() < 2 {
            return hits;
        }
        hits.sort_by(|a, b| {
            (a.rule, a.is_loose).cmp(&(b.rule, b.is_loose)).then(b.confidence.total_cmp(&a.confidence))
        });
        hits.dedup_by_key(|hit| hit.rule);
        hits
    }

    pub(super) fn record_all(&mut self, at: ValueId, states: &States, usage: Use) {
        if !states.is_empty() {
            self.hits(states, usage).into_iter().for_each(|hit| self.record_checked(at, hit, self.body().span(at)));
        }
    }

    /// A library's class keeps data in its own fields. That data comes in, or does harm, where the class is used.
    fn is_librarys_own_field(&self, at: ValueId, rule: RuleId) -> bool {
        let (code, body, rule) = (self.matcher.code, self.body(), &self.matcher.code.rules[rule]);
        let object = match body.op(at) {
            Op::ReadField { object, .. } | Op::WriteField { object, .. } => object,
            Op::WriteElement { object, .. } => match body.op(object) {
                Op::ReadField { object: owner, .. } => owner,
                _ => object,
            },
            Op::Call(call) => body.calls[call].receiver.unwrap_or(at),
            _ => return false,
        };
        let is_own = matches!(body.op(uncopied(body, object)), Op::Receiver);
        is_own
            && matches!(rule.role, Role::Source(..) | Role::Sink(_))
            && code.is_in_library_of(rule, self.function.file)
    }

    pub(super) fn record_checked(&mut self, at: ValueId, hit: Hit, span: Span) {
        if self.is_librarys_own_field(at, hit.rule) {
            return;
        }
        let part = if !self.is_no_source_here(hit.rule) && self.conditions_hold(hit.rule, self.spot(at)) {
            Matched::Instruction
        } else {
            Matched::Unmet
        };
        self.record(at, hit, span, part);
    }

    pub(super) fn record(&mut self, at: ValueId, hit: Hit, span: Span, part: Matched) {
        let confidence = hit.confidence * self.matcher.code.rules[hit.rule].confidence;
        self.matches.push(Match { at, rule: hit.rule, confidence, span, part, binding: Binding::default() });
    }
}
