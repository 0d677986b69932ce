//! Which files run on a server, and which in a browser.
//!
//! A file runs where the names that it uses exist, and wherever a file that uses it runs. One that needs a
//! server's module, however indirectly, runs on a server. Any other that nothing decides runs in both.

use rayon::prelude::*;

use super::names::{States, Use, Word};
use super::{FileMatches, Match, Matched, Matcher};
use crate::config::ThreatModel;
use crate::ir::*;
use crate::link::{ExternalName, Meaning, ReferenceKind};
use crate::risk::marks::Marks;
use crate::risk::rules::{Convention, Role, Runtime, Sign};

#[derive(Clone, Copy)]
pub(super) struct Runtimes {
    /// A server's data can get to it.
    server: bool,
    browser: bool,
    /// It is not behind a boundary that leaves its work to the browser.
    serves: bool,
}

/// What a file's own text shows.
#[derive(Clone, Copy, Default)]
struct Signs {
    server: bool,
    browser: bool,
    is_boundary: bool,
    /// It asks which runtime it is in.
    adapts: bool,
    /// It has what is guessed to be a request.
    may_serve: bool,
    /// It has what is guessed to be a browser's data.
    may_browse: bool,
}

type Edges = Table<FileId, Vec<FileId>>;

impl Runtimes {
    const BOTH: Self = Self { server: true, browser: true, serves: true };

    pub(super) fn may_be_browser(self) -> bool {
        self.browser
    }

    /// The origins of the data that cannot get to the file.
    pub(super) fn foreign(self) -> Marks {
        Marks::FROM_SERVER.only_if(!self.server) | Marks::FROM_BROWSER.only_if(!self.browser)
    }

    /// The origin of a source's data in the file, where the source's rule gives none.
    pub(super) fn origin(self) -> Marks {
        Marks::FROM_SERVER.only_if(!self.browser)
    }
}

impl Signs {
    fn or(self, other: Self) -> Self {
        Self {
            server: self.server || other.server,
            browser: self.browser || other.browser,
            is_boundary: self.is_boundary || other.is_boundary,
            adapts: self.adapts || other.adapts,
            may_serve: self.may_serve || other.may_serve,
            may_browse: self.may_browse || other.may_browse,
        }
    }
}

impl Matcher<'_> {
    pub(super) fn runtimes(&self, matches: &Table<FileId, FileMatches>) -> Table<FileId, Runtimes> {
        let (code, files) = (self.code, &self.code.program.files);
        let rules = code.rules.conventions().filter(|(_, it)| matches!(it, Convention::Runtime(..)));
        let rules: Vec<_> = rules.map(|(id, _)| id).collect();
        let is_divided = |file: FileId| !files[file].is_test && rules.iter().any(|&rule| self.applies(rule, file));
        if !files.ids().any(is_divided) {
            return vec![Runtimes::BOTH; files.len()].into();
        }
        let of_names = self.signs_of_names();
        let read = |file| match is_divided(file) {
            true => (self.signs_in(file, &of_names, &matches[file]), self.files_used_by(file)),
            false => Default::default(),
        };
        let (signs, uses): (Vec<Signs>, Vec<Vec<FileId>>) = code.file_ids().map(read).unzip();
        let (signs, uses): (Table<FileId, Signs>, Edges) = (signs.into(), uses.into());
        let mut users: Edges = vec![Vec::new(); files.len()].into();
        uses.iter().for_each(|(user, used)| used.iter().for_each(|&used| users[used].push(user)));

        let is_server = |file: FileId| signs[file].server || (signs[file].may_serve && users[file].is_empty());
        let needs_server = reached(&users, is_server, |file| signs[file].is_boundary);
        let is_decided = reached(&uses, |file| needs_server[file] || signs[file].browser, |_| false);
        let may_be_server = |file: FileId| needs_server[file] || signs[file].adapts || !is_decided[file];
        let server = reached(&uses, may_be_server, |_| false);
        let serves = reached(&uses, may_be_server, |file| signs[file].is_boundary);
        let browser =
            reached(&uses, |file| signs[file].browser || signs[file].may_browse || !is_decided[file], |_| false);
        let of_file = |file| match is_divided(file) {
            true => Runtimes { server: server[file], browser: browser[file], serves: serves[file] },
            false => Runtimes::BOTH,
        };
        files.ids().map(of_file).collect()
    }

    /// Where no server runs the code, its faults are none, and what is only named like a request is none.
    pub(super) fn drop_server_matches(&self, runtimes: Runtimes, matches: &mut FileMatches) {
        if runtimes.serves {
            return;
        }
        let harmless = self.harmless_in_browser();
        for found in matches.rows_mut().iter_mut().flatten() {
            let is_dropped = match &self.code.rules[found.rule].role {
                Role::Sink(sink) => harmless.contains(Marks::cleared(sink.category)),
                _ => self.is_request(found) && found.confidence < 1.0 && !runtimes.server,
            };
            found.part = if is_dropped { Matched::Unmet } else { found.part };
        }
    }

    pub(super) fn harmless_in_browser(&self) -> Marks {
        self.code.rules.conventions().fold(Marks::NONE, |all, (_, convention)| match convention {
            Convention::Runtime(rule, harmless) if rule.is == Some(Runtime::Browser) => all | *harmless,
            _ => all,
        })
    }

    fn is_request(&self, found: &Match) -> bool {
        matches!(&self.code.rules[found.rule].role, Role::Source(rule, _)
            if rule.threat_model == Some(ThreatModel::Remote) && rule.runtime != Some(Runtime::Browser))
    }

    fn signs_of(&self, names: &States) -> Signs {
        let has = |sign, runtime| {
            self.automaton.hits(names, Use::Sign(sign)).any(|hit| match self.code.rules[hit.rule].convention() {
                Some(Convention::Runtime(rule, _)) => rule.is == Some(runtime),
                _ => false,
            })
        };
        let is_boundary = has(Sign::Boundary, Runtime::Browser);
        Signs {
            server: has(Sign::Uses, Runtime::Server) || has(Sign::Boundary, Runtime::Server),
            browser: has(Sign::Uses, Runtime::Browser) || is_boundary,
            is_boundary,
            ..Signs::default()
        }
    }

    /// A module's sign is also that of its members.
    fn signs_of_names(&self) -> Table<ExternalName, Signs> {
        let mut signs: Table<ExternalName, Signs> = Table::default();
        for (name, parent, _) in self.code.links.external.iter() {
            let (outside, inherited) = (&self.outside[name], parent.map(|parent| signs[parent]).unwrap_or_default());
            signs.push(if outside.is_plain { inherited.or(self.signs_of(&outside.states)) } else { Signs::default() });
        }
        signs
    }

    fn signs_in(&self, file: FileId, of_names: &Table<ExternalName, Signs>, matches: &FileMatches) -> Signs {
        let (facts, mut signs) = (self.code.program.facts(file), Signs::default());
        for (id, function) in facts.functions.iter() {
            for &(_, meaning) in self.code.links[file.with(id)].all_meanings() {
                let Meaning::External(name) = meaning else { continue };
                signs = signs.or(of_names[name]);
            }
            for instruction in function.instructions.rows() {
                if let Op::Unary { operator: Unary::TypeName, value } = instruction.op
                    && let Op::Global(name) = function.op(value)
                {
                    let tested =
                        self.signs_of(&self.automaton.step(&States::start(), Word::Member(&facts.names[name])));
                    signs.adapts |= tested.browser;
                    signs.browser |= tested.browser;
                }
            }
        }
        for found in matches.rows().iter().flatten().filter(|found| found.part != Matched::Unmet) {
            let Role::Source(rule, _) = &self.code.rules[found.rule].role else { continue };
            let is_in_browser = rule.runtime == Some(Runtime::Browser);
            signs.browser |= is_in_browser && found.confidence >= 1.0;
            signs.may_browse |= is_in_browser;
            signs.server |= self.is_request(found) && found.confidence >= 1.0;
            signs.may_serve |= self.is_request(found);
        }
        signs
    }

    /// An import of a type runs nothing, so only the values that the file names count.
    fn files_used_by(&self, file: FileId) -> Vec<FileId> {
        let (links, imports) = (&self.code.links.files[file], &self.code.program.facts(file).imports);
        let meanings = links.functions.rows().iter().flat_map(|function| function.all_meanings());
        let named =
            meanings.filter_map(|it| if let Meaning::Variable(variable) = it.1 { Some(variable.file) } else { None });
        let loaded = links.references.iter().filter_map(|reference| match reference.kind {
            ReferenceKind::Import(id) if imports[id].item == ImportItem::Module => Some(reference.to?.file),
            _ => None,
        });
        let mut used: Vec<FileId> = named.chain(loaded).filter(|&used| used != file).collect();
        used.sort_unstable();
        used.dedup();
        used
    }
}

fn reached(edges: &Edges, starts: impl Fn(FileId) -> bool, stops: impl Fn(FileId) -> bool) -> Table<FileId, bool> {
    let mut is_reached: Table<FileId, bool> = vec![false; edges.len()].into();
    let mut pending: Vec<FileId> = edges.ids().filter(|&file| starts(file)).collect();
    while let Some(file) = pending.pop() {
        if !stops(file) && !std::mem::replace(&mut is_reached[file], true) {
            pending.extend(&edges[file]);
        }
    }
    is_reached
}
