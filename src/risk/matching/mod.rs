//! Finds every place where a rule matches, before any data is followed.
//!
//! The linker names what comes from outside. Type rules name more, and those names travel between
//! functions as [`Hints`]: a file is matched again when another file has something new for it.

mod bindings;
mod calls;
mod conditions;
mod declared;
mod dialect;
mod export_names;
mod exports;
mod forms;
mod function;
mod handlers;
mod inherited;
mod injection;
mod lookups;
mod messages;
mod mixins;
mod names;
mod requests;
mod routes;
mod runtimes;
mod schemas;
mod selectors;
mod settings;
mod values;

use std::ops::Index;
use std::sync::OnceLock;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::code::{Code, Spot};
use super::marks::Marks;
use super::rules::{Role, Rule, RuleId, Runtime};
use super::state::EntryPoint;
use crate::ir::*;
use crate::link::{Binding, ExternalName, Meaning};
use dialect::Dialect;
use function::FileMatcher;
pub(crate) use messages::link_messages;
use names::{Automaton, States, Word};
pub(super) use requests::RequestCall;
use runtimes::Runtimes;
pub(super) use schemas::{Schema, Validator, bound_parameter, reported_parameter, written_as};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Match {
    pub at: ValueId,
    pub rule: RuleId,
    pub confidence: f32,
    pub span: Span,
    pub part: Matched,
    /// How the call's arguments line up with what the rule speaks of.
    pub binding: Binding,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Matched {
    Instruction,
    /// The value, where this block returns it.
    Returned(BlockId),
    /// The call is handed a sanitizer, a conversion or a sink as this argument.
    Callback(u32),
    /// The function as a whole.
    Function,
    /// The name matches, but one of the rule's conditions fails.
    Unmet,
}

/// In order of instruction.
pub(super) type FileMatches = Table<FunctionId, Vec<Match>>;

pub(super) struct Matches {
    files: Table<FileId, FileMatches>,
    schemas: FxHashMap<FunctionRef, declared::FunctionSchemas>,
    /// The functions whose results a framework puts in parameters.
    providers: FxHashMap<FunctionRef, Vec<(ValueId, FunctionRef)>>,
    pub entry_points: Vec<EntryPoint>,
    pub route_faults: Vec<String>,
    pub requests: Vec<RequestCall>,
    runtimes: Table<FileId, Runtimes>,
    harmless_in_browser: Marks,
    outside: Table<ExternalName, OutsideName>,
}

struct OutsideName {
    states: States,
    /// Unlike the name's number, the same in every run.
    hash: u64,
    /// It is a module or a member of one, not something that was computed.
    is_plain: bool,
}

/// What other code shows about the functions and variables of one file.
#[derive(Clone, Default)]
struct Hints {
    parameters: FxHashMap<(FunctionId, u32), States>,
    variables: FxHashMap<VariableId, States>,
    /// The rules whose `passedTo` holds of a function.
    handed_over: FxHashMap<FunctionId, Vec<Registration>>,
    provided: FxHashSet<(FunctionId, ValueId, FunctionRef)>,
}

enum Hint {
    Parameter(FunctionId, u32, States),
    Variable(VariableId, States),
    HandedOver(FunctionId, Registration),
    /// This parameter gets what that function gives.
    Provided(FunctionId, ValueId, FunctionRef),
}

/// A call that is handed a function, or a decorator of it, as a rule describes.
#[derive(Clone, Copy, PartialEq)]
struct Registration {
    rule: RuleId,
    confidence: f32,
    call: Spot,
}

/// What matching any file needs.
struct Matcher<'a> {
    code: &'a Code<'a>,
    automaton: Automaton<'a>,
    outside: Table<ExternalName, OutsideName>,
    definitions: Table<FileId, Table<DefinitionId, States>>,
    instances: Table<FileId, Table<ClassId, OnceLock<States>>>,
    inheritable: Table<FileId, OnceLock<inherited::Inheritable>>,
    public_api: OnceLock<FxHashSet<DefinitionRef>>,
    callers: OnceLock<settings::Callers>,
    mixins: OnceLock<mixins::Mixins>,
    bound_fields: OnceLock<bindings::BoundFields>,
    /// By language id.
    dialects: FxHashMap<&'static str, Dialect<'a>>,
}

impl Matches {
    pub(super) fn find(code: &Code<'_>) -> Self {
        let matcher = Matcher::new(code);
        let mut files: Table<FileId, _> = vec![Table::default(); code.program.files.len()].into();
        let mut hints: Table<FileId, Hints> = vec![Hints::default(); files.len()].into();
        matcher.settle(files.ids().collect(), &mut files, &mut hints);
        let (entry_points, hinted, route_faults) = matcher.entry_points(&files, &mut hints);
        matcher.settle(hinted, &mut files, &mut hints);
        let runtimes = matcher.runtimes(&files);
        let requests = matcher.request_calls(&files, &runtimes, &entry_points);
        runtimes.iter().for_each(|(file, &runtimes)| matcher.drop_server_matches(runtimes, &mut files[file]));
        let (schemas, harmless_in_browser) = (matcher.declared(&mut files), matcher.harmless_in_browser());
        let mut providers = FxHashMap::<FunctionRef, Vec<_>>::default();
        for (file, hints) in hints.iter() {
            for &(function, at, provider) in &hints.provided {
                providers.entry(file.with(function)).or_default().push((at, provider));
            }
        }
        providers.values_mut().for_each(|it| it.sort_unstable());
        Self {
            providers,
            files,
            schemas,
            entry_points,
            route_faults,
            requests,
            runtimes,
            harmless_in_browser,
            outside: matcher.outside,
        }
    }

    pub(super) fn providers_in(&self, function: FunctionRef) -> &[(ValueId, FunctionRef)] {
        self.providers.get(&function).map_or(&[], Vec::as_slice)
    }

    /// Each function with one of its providers, in no order.
    pub(super) fn provider_calls(&self) -> impl Iterator<Item = (FunctionRef, FunctionRef)> {
        self.providers.iter().flat_map(|(&function, all)| all.iter().map(move |it| (function, it.1)))
    }

    /// Whether the rule needs no match to be of use, or has found an entry point without one.
    pub(super) fn has_found_by(&self, id: RuleId, rule: &Rule) -> bool {
        use super::rules::Convention::{Framework, Router};
        matches!(rule.convention(), Some(Framework(_)))
            || matches!(rule.convention(), Some(Router(router)) if !router.variable.is_empty())
            || self.entry_points.iter().any(|it| it.rule_id == rule.id)
            || self.requests.iter().any(|it| it.rule == id)
    }

    pub(super) fn schemas_in(&self, function: FunctionRef) -> &[(u32, Schema)] {
        self.schemas.get(&function).map_or(&[], Vec::as_slice)
    }

    pub(super) fn schema(&self, function: FunctionRef, index: u32) -> Option<&Schema> {
        self.schemas_in(function).iter().find(|it| it.0 == index).map(|it| &it.1)
    }

    /// The one runtime that a source's data exists in, if it is one, with the categories that are no fault there.
    pub(super) fn confinement(&self, source: &Rule, file: FileId) -> Marks {
        match &source.role {
            Role::Source(rule, _) if rule.runtime == Some(Runtime::Browser) => {
                Marks::FROM_BROWSER | self.harmless_in_browser
            }
            Role::Source(rule, _) if rule.runtime == Some(Runtime::Server) => Marks::FROM_SERVER,
            _ => self.runtimes[file].origin(),
        }
    }

    /// Whether data of this [confinement](Self::confinement) never gets to where the file runs.
    pub(super) fn keeps_out(&self, file: FileId, confinement: Marks) -> bool {
        self.runtimes[file].foreign() & confinement != Marks::NONE
    }

    pub(super) fn at(&self, function: FunctionRef, at: ValueId) -> impl Iterator<Item = (u32, &Match)> + Clone {
        let all = &self[function];
        let start = all.partition_point(|found| found.at < at);
        (start as u32..).zip(&all[start..]).take_while(move |(_, found)| found.at == at)
    }

    pub(super) fn in_file(&self, file: FileId) -> impl Iterator<Item = (FunctionRef, u32, &Match)> {
        let functions = self.files[file].iter();
        functions.flat_map(move |(id, all)| (0..).zip(all).map(move |(index, found)| (file.with(id), index, found)))
    }

    pub(super) fn iter(&self) -> impl Iterator<Item = (FunctionRef, u32, &Match)> {
        self.files.ids().flat_map(|file| self.in_file(file))
    }

    pub(super) fn hash_of(&self, name: ExternalName) -> u64 {
        self.outside[name].hash
    }
}

impl Index<FunctionRef> for Matches {
    type Output = [Match];

    fn index(&self, function: FunctionRef) -> &[Match] {
        &self.files[function.file][function.id]
    }
}

impl Hints {
    /// Returns whether it is news.
    fn add(&mut self, hint: Hint) -> bool {
        match hint {
            Hint::Parameter(function, index, states) => {
                self.parameters.entry((function, index)).or_default().add_all(&states)
            }
            Hint::Variable(variable, states) => self.variables.entry(variable).or_default().add_all(&states),
            Hint::Provided(function, at, provider) => self.provided.insert((function, at, provider)),
            Hint::HandedOver(function, registration) => {
                let known = self.handed_over.entry(function).or_default();
                let is_news = !known.contains(&registration);
                known.extend(is_news.then_some(registration));
                is_news
            }
        }
    }
}

impl<'a> Matcher<'a> {
    fn new(code: &'a Code<'a>) -> Self {
        let dialects = Dialect::all(code.program, code.rules);
        let automaton = Automaton::new(code.rules, |rule| dialects.values().any(|dialect| dialect.applies[rule]));
        let (outside, definitions) = rayon::join(
            || outside_names(code, &automaton),
            || code.file_ids().map(|file| definition_names(code, &automaton, file)).collect::<Vec<_>>(),
        );
        let files = code.program.files.rows().iter();
        let instances = files.map(|file| file.facts.classes.ids().map(|_| OnceLock::new()).collect()).collect();
        let inheritable = code.program.files.ids().map(|_| OnceLock::new()).collect();
        Self {
            code,
            automaton,
            outside,
            definitions: definitions.into(),
            instances,
            inheritable,
            public_api: OnceLock::new(),
            callers: OnceLock::new(),
            mixins: OnceLock::new(),
            bound_fields: OnceLock::new(),
            dialects,
        }
    }

    /// Matches these files, and again each that gets a new hint.
    fn settle(
        &self,
        mut pending: Vec<FileId>,
        files: &mut Table<FileId, FileMatches>,
        hints: &mut Table<FileId, Hints>,
    ) {
        while !pending.is_empty() {
            let match_file = |&file: &FileId| FileMatcher::new(self, file, hints[file].clone()).run();
            let results: Vec<_> = pending.par_iter().map(match_file).collect();
            let mut hinted = Vec::new();
            for (&file, (matches, sent)) in pending.iter().zip(results) {
                files[file] = matches;
                hinted.extend(sent.into_iter().filter_map(|(to, hint)| hints[to].add(hint).then_some(to)));
            }
            hinted.sort_unstable();
            hinted.dedup();
            pending = hinted;
        }
    }

    /// Adds the names that the linker knows a value by.
    fn add_names(&self, meaning: Meaning, states: &mut States) {
        let program = self.code.program;
        let of = |file: FileId, definition: Option<DefinitionId>| definition.map(|id| &self.definitions[file][id]);
        let known = match meaning {
            Meaning::External(name) => Some(&self.outside[name].states),
            Meaning::Function(function) => of(function.file, Some(program[function].definition)),
            Meaning::Class(class) => of(class.file, program[class].definition),
            Meaning::Variable(variable) => of(variable.file, program[variable].definition),
            Meaning::Typed(_) => None,
            Meaning::Instance(class) => {
                Some(self.instances[class.file][class.id].get_or_init(|| self.instance_names(class)))
            }
        };
        known.into_iter().for_each(|known| _ = states.add_all(known));
    }

    fn instance_names(&self, class: ClassRef) -> States {
        let (links, mut states) = (&self.code.links[class], States::default());
        let named = |&class: &ClassRef| Some(&self.definitions[class.file][self.code.program[class].definition?]);
        let classes = links.ancestors.iter().chain([&class]).filter_map(named);
        let bases = links.external_bases.iter().map(|&base| &self.outside[base].states);
        for names in classes.chain(bases).filter(|names| !names.is_empty()) {
            states.add_all(&self.automaton.step(names, Word::Call));
        }
        states
    }
}

fn outside_names(code: &Code<'_>, automaton: &Automaton<'_>) -> Table<ExternalName, OutsideName> {
    let mut names: Table<ExternalName, OutsideName> = Table::default();
    let root = OutsideName { states: States::start(), hash: 0, is_plain: true };
    for (_, parent, segment) in code.links.external.iter() {
        let (parent, word) = (parent.map_or(&root, |parent| &names[parent]), Word::from(segment));
        names.push(OutsideName {
            states: automaton.step(&parent.states, word),
            hash: parent.hash.rotate_left(5).wrapping_mul(31) ^ word.hash(),
            is_plain: parent.is_plain && matches!(word, Word::Member(_)),
        });
    }
    names
}

/// A definition goes by the name that an importer would use, and by its `symbolId`.
fn definition_names(code: &Code<'_>, automaton: &Automaton<'_>, file: FileId) -> Table<DefinitionId, States> {
    let source = &code.program.files[file];
    let mut module = automaton.step_dotted(States::start(), &code.links.files[file].importable_name);
    module.add_all(&automaton.step(&States::start(), Word::Member(&format!("{}#", source.path))));
    let states = |definition: &Definition| {
        let (symbol, name) = (&source.facts.names[definition.symbol], &source.facts.names[definition.name]);
        let mut states = automaton.step_dotted(module.clone(), symbol);
        // A handler that is named by its path is one word, whatever dots the path has.
        if let Some((owner, _)) = symbol.rsplit_once(name).filter(|_| name.contains('/') && name.contains('.')) {
            let owner = owner.strip_suffix('.').map_or(module.clone(), |it| automaton.step_dotted(module.clone(), it));
            states.add_all(&automaton.step(&owner, Word::Member(name)));
        }
        states
    };
    source.facts.definitions.rows().iter().map(states).collect()
}
