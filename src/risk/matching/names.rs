//! One automaton over qualified names for the patterns of all rules.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use crate::link::Segment;
use crate::risk::rules::*;

/// What a rule uses a pattern for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    Call,
    Read,
    Write,
    /// A type rule's `name`.
    Alias,
    /// A type rule's `field`.
    Field,
    Function,
    Decorator,
    PassedTo,
    Annotation,
    ExceptAnnotation,
    AlsoDecorator,
    Beside,
    Result,
    FieldAnnotation,
    ExceptIn,
    ExceptBeside,
    Sign(Sign),
    /// The rule's condition of this number, counting `when` and then `unless`, nested ones included.
    Condition(usize),
}

/// One way in which a value's name matches the start of some pattern.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct State {
    node: u32,
    pub confidence: f32,
    /// A type rule gave the name, so the linker does not carry it along.
    pub is_assumed: bool,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct States(SmallVec<[State; 1]>);

#[derive(Clone, Copy)]
pub(super) enum Word<'a> {
    Member(&'a str),
    Call,
    Element,
    CallbackParameter(u8),
}

/// A rule whose pattern is a value's whole name.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub rule: RuleId,
    pub confidence: f32,
    /// The pattern starts with `*`.
    pub is_loose: bool,
}

#[derive(Default)]
struct Node {
    globs: Vec<(Box<str>, u32)>,
    /// The child for a lone `*`, which also leads to itself.
    any_members: Option<u32>,
    is_loose: bool,
    ends_in_callback: bool,
    /// Whether a pattern goes on into a call's result, or starts there.
    is_past_call: bool,
    accepts: Vec<(RuleId, Use)>,
}

pub(super) struct Automaton<'a> {
    rules: &'a Rules,
    nodes: Vec<Node>,
    children: FxHashMap<(u32, u64), u32>,
    /// For each type rule, the states of the name that it gives.
    given: FxHashMap<RuleId, States>,
}

const START: u32 = 0;
/// Where patterns that start with `*` begin. Every name is in this state.
const ANYWHERE: u32 = 1;
/// Type rules may build on each other this many times.
const ALIAS_ROUNDS: usize = 3;

impl Word<'_> {
    pub(super) fn hash(self) -> u64 {
        match self {
            Self::Member(name) => xxh3_64(name.as_bytes()),
            Self::Call => 0,
            Self::Element => 1,
            Self::CallbackParameter(index) => 2 + u64::from(index),
        }
    }
}

impl<'a> From<&'a Segment> for Word<'a> {
    fn from(segment: &'a Segment) -> Self {
        match segment {
            Segment::Member(name) => Self::Member(name),
            Segment::Call => Self::Call,
            Segment::Element => Self::Element,
            Segment::CallbackParameter(index) => Self::CallbackParameter(*index),
        }
    }
}

impl States {
    /// The empty name.
    pub(super) fn start() -> Self {
        Self(SmallVec::from_buf([State { node: START, confidence: 1.0, is_assumed: false }]))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether the state is new, or surer than it was.
    fn add(&mut self, state: State) -> bool {
        match self.0.iter_mut().find(|known| known.node == state.node) {
            Some(known) if known.confidence >= state.confidence => return false,
            Some(known) => *known = state,
            None => self.0.push(state),
        }
        true
    }

    /// Returns whether anything changed.
    #[inline]
    pub(super) fn add_all(&mut self, other: &Self) -> bool {
        other.0.iter().fold(false, |has_changed, &state| self.add(state) | has_changed)
    }

    pub(super) fn assumed(&self) -> Self {
        Self(self.0.iter().copied().filter(|state| state.is_assumed).collect())
    }

    pub(super) fn is_guess(&self) -> bool {
        self.0.iter().all(|state| state.confidence < 1.0)
    }
}

impl<'a> Automaton<'a> {
    pub(super) fn new(rules: &'a Rules, is_needed: impl Fn(RuleId) -> bool) -> Self {
        let nodes = vec![Node::default(), Node { is_loose: true, ..Node::default() }];
        let mut automaton = Self { rules, nodes, children: FxHashMap::default(), given: FxHashMap::default() };
        let needed = || rules.rules.iter().filter(|&(id, _)| is_needed(id));
        needed().for_each(|(id, rule)| automaton.add_rule(id, rule));
        for _ in 0..ALIAS_ROUNDS {
            for (id, rule) in needed() {
                if let Role::Type(given) = &rule.role
                    && let Some(name) = &given.is
                {
                    let states = automaton.states_of(name);
                    automaton.given.insert(id, states);
                }
            }
        }
        automaton
    }

    fn add_rule(&mut self, id: RuleId, rule: &Rule) {
        let mut add = |patterns: &[Pattern], usage| patterns.iter().for_each(|it| self.add(&it.parts, (id, usage)));
        add(&rule.calls, Use::Call);
        add(rule.reads(), Use::Read);
        add(rule.writes(), Use::Write);
        if let Role::Source(source, _) = &rule.role {
            add(&source.annotated_field, Use::FieldAnnotation);
            add(&source.except_in, Use::ExceptIn);
            add(&source.except_beside, Use::ExceptBeside);
        }
        rule.convention().into_iter().flat_map(Convention::signs).for_each(|(names, sign)| add(names, Use::Sign(sign)));
        for (number, expected) in
            rule.when.values().chain(rule.unless.values()).flat_map(Expected::flattened).enumerate()
        {
            if let Expected::Named { name } = expected {
                add(name, Use::Condition(number));
            }
        }
        if let Some(selector) = rule.selector() {
            add(&selector.function, Use::Function);
            add(&selector.passed_to, Use::PassedTo);
            add(&selector.beside, Use::Beside);
            add(&selector.result, Use::Result);
            add(&selector.also_decorator, Use::AlsoDecorator);
            for (patterns, usage) in [
                (&selector.decorator, Use::Decorator),
                (&selector.annotation, Use::Annotation),
                (&selector.except_annotation, Use::ExceptAnnotation),
            ] {
                // `route` also stands for `route()`, and a class for its instances.
                for pattern in patterns.iter() {
                    self.add(&pattern.parts, (id, usage));
                    self.add(&[&pattern.parts[..], &[Part::Call]].concat(), (id, usage));
                }
            }
        }
        if let Role::Type(rule) = &rule.role {
            rule.name.iter().for_each(|pattern| self.add(&pattern.parts, (id, Use::Alias)));
            let fields = Part::Member(rule.field.iter().map(|field| field.as_str().into()).collect());
            self.add(&[Part::AnyMembers, fields], (id, Use::Field));
        }
    }

    fn add(&mut self, parts: &[Part], accept: (RuleId, Use)) {
        let (start, parts) = parts.strip_prefix(&[Part::AnyMembers]).map_or((START, parts), |rest| (ANYWHERE, rest));
        let mut ends: SmallVec<[u32; 8]> = SmallVec::from_slice(&[start]);
        for part in parts {
            ends = ends.into_iter().flat_map(|node| self.extend(node, part)).collect();
        }
        ends.into_iter().for_each(|node| self.nodes[node as usize].accepts.push(accept));
    }

    fn extend(&mut self, node: u32, part: &Part) -> SmallVec<[u32; 2]> {
        let word = match part {
            Part::Member(names) => return names.iter().map(|name| self.member_child(node, name)).collect(),
            Part::AnyMembers => {
                let child = self.nodes[node as usize].any_members.unwrap_or_else(|| self.new_node(node));
                self.nodes[node as usize].any_members = Some(child);
                self.nodes[child as usize].any_members = Some(child);
                return SmallVec::from_slice(&[child]);
            }
            Part::Call => Word::Call,
            Part::Element => Word::Element,
            Part::CallbackParameter(index) => Word::CallbackParameter(*index),
        };
        let child = self.child(node, word);
        self.nodes[child as usize].is_past_call = true;
        self.nodes[child as usize].ends_in_callback = matches!(word, Word::CallbackParameter(_));
        SmallVec::from_slice(&[child])
    }

    fn member_child(&mut self, node: u32, name: &str) -> u32 {
        if !name.contains('*') {
            return self.child(node, Word::Member(name));
        }
        let known = self.nodes[node as usize].globs.iter().find(|glob| *glob.0 == *name).map(|glob| glob.1);
        known.unwrap_or_else(|| {
            let child = self.new_node(node);
            self.nodes[node as usize].globs.push((name.into(), child));
            child
        })
    }

    fn child(&mut self, node: u32, word: Word<'_>) -> u32 {
        let key = (node, word.hash());
        let child = self.children.get(&key).copied().unwrap_or_else(|| self.new_node(node));
        self.children.insert(key, child);
        child
    }

    fn new_node(&mut self, parent: u32) -> u32 {
        let Node { is_loose, is_past_call, .. } = self.nodes[parent as usize];
        self.nodes.push(Node { is_loose, is_past_call, ..Node::default() });
        self.nodes.len() as u32 - 1
    }

    fn states_of(&self, exact: &Pattern) -> States {
        exact.parts.iter().fold(States::start(), |states, part| match part {
            Part::Member(names) => self.step(&states, Word::Member(&names[0])),
            Part::Call => self.step(&states, Word::Call),
            Part::Element => self.step(&states, Word::Element),
            Part::CallbackParameter(index) => self.step(&states, Word::CallbackParameter(*index)),
            Part::AnyMembers => states,
        })
    }

    /// The states of a name that is one word longer.
    pub(super) fn step(&self, states: &States, word: Word<'_>) -> States {
        let (hash, mut next) = (word.hash(), States::default());
        for &state in states.0.iter().chain([&State { node: ANYWHERE, confidence: 1.0, is_assumed: false }]) {
            let mut reach = |node| self.arrive(State { node, ..state }, &mut next);
            self.children.get(&(state.node, hash)).into_iter().for_each(|&child| reach(child));
            if let Word::Member(name) = word {
                let node = &self.nodes[state.node as usize];
                node.globs.iter().filter(|glob| glob_matches(&glob.0, name)).for_each(|glob| reach(glob.1));
                node.any_members.into_iter().for_each(reach);
            }
        }
        next
    }

    pub(super) fn step_dotted(&self, states: States, name: &str) -> States {
        name.split('.').fold(states, |states, part| self.step(&states, Word::Member(part)))
    }

    fn arrive(&self, state: State, states: &mut States) {
        states.add(state);
        let node = &self.nodes[state.node as usize];
        for &(rule, _) in node.accepts.iter().filter(|accept| accept.1 == Use::Alias) {
            // A loose pattern also matches values that the linker has no name for.
            self.give(rule, state.confidence, state.is_assumed || node.is_loose, states);
        }
    }

    /// Adds the name that a type rule gives.
    pub(super) fn give(&self, rule: RuleId, confidence: f32, is_assumed: bool, states: &mut States) {
        for given in self.given.get(&rule).into_iter().flat_map(|given| &given.0) {
            let confidence = confidence.min(self.rules[rule].confidence).min(given.confidence);
            states.add(State { node: given.node, confidence, is_assumed });
        }
    }

    pub(super) fn hits(&self, states: &States, usage: Use) -> impl Iterator<Item = Hit> {
        let anywhere = &State { node: ANYWHERE, confidence: 1.0, is_assumed: false };
        states.0.iter().chain([anywhere]).flat_map(move |state| {
            let node = &self.nodes[state.node as usize];
            let accepted = node.accepts.iter().filter(move |accept| accept.1 == usage);
            accepted.map(|&(rule, _)| Hit { rule, confidence: state.confidence, is_loose: node.is_loose })
        })
    }

    pub(super) fn uses(&self, states: &States) -> impl Iterator<Item = (RuleId, Use)> {
        states.0.iter().flat_map(|state| self.nodes[state.node as usize].accepts.iter().copied())
    }

    /// The confidence with which the states match one rule's patterns.
    pub(super) fn hit(&self, states: &States, rule: RuleId, usage: Use) -> Option<f32> {
        self.hits(states, usage).filter(|hit| hit.rule == rule).map(|hit| hit.confidence).reduce(f32::max)
    }

    /// Whether some rule names this very object, as opposed to anything with a name like its.
    pub(super) fn is_known_object(&self, states: &States) -> bool {
        let is_known = |node: &Node| node.is_past_call && !node.is_loose;
        states.0.iter().any(|state| state.confidence >= 1.0 && is_known(&self.nodes[state.node as usize]))
    }

    pub(super) fn of_callback_parameter(&self, states: &States) -> States {
        States(states.0.iter().copied().filter(|state| self.nodes[state.node as usize].ends_in_callback).collect())
    }
}
