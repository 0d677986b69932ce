//! Changed code that no test is known to reach, and the tests that may reach it all the same.

use std::collections::BTreeSet;

use super::fallback::Fallback;
use super::files::{Role, role};
use super::spread::Spread;
use super::suite::Suite;
use crate::graph::{ChunkKind, NodeId};
use crate::query::projects::Ecosystem;
use crate::query::seeds::Start;
use crate::store::rows::FileStatus;
use crate::{EntryKind, Result};

impl Suite<'_> {
    pub(super) fn untested<'o>(&self, starts: &[&'o Start], spread: &Spread) -> Result<Vec<&'o Start>> {
        let network = self.network;
        let mut untested = Vec::new();
        for &start in starts.iter().filter(|start| network.removed(start.nodes[0]).is_none()) {
            let is_product = !network.graph.file(network.graph.node(start.nodes[0])?.file)?.is_test
                && role(&start.seed.place.file_rel_path) != Role::Inert;
            untested.extend((is_product && !start.nodes.iter().any(|&node| spread.is_tested(node))).then_some(start));
        }
        Ok(untested)
    }

    /// Under `is_forced`, untested code selects its package's tests whatever it is, or all if the package has none.
    pub(super) fn fall_back_for_code<'s>(
        &'s self,
        fallback: &mut Fallback<'s>,
        starts: &[&Start],
        untested: &[&Start],
        is_forced: bool,
    ) -> Result<()> {
        let mut done = BTreeSet::new();
        for start in untested {
            let (home, label) = (self.home(start)?, start.seed.place.label());
            let reason = match self.hider(start)? {
                _ if done.contains(&home) => continue,
                Some(hider) => format!("no test is known to reach {label}, and {hider} may hide the link"),
                None if is_forced => format!("no test is known to reach {label}"),
                None => continue,
            };
            done.insert(home);
            let mut tests = self.tests_of(home.0, home.1)?;
            if tests.is_empty() && is_forced {
                tests.extend(self.paths().map(|(path, _)| path));
            }
            fallback.add(tests, &reason);
        }
        for start in starts.iter().filter(|start| self.network.removed(start.nodes[0]).is_none()) {
            if self.listens_to_anything(start.nodes[0])? {
                let (folder, ecosystem) = self.home(start)?;
                let reason = format!("{} listens for events that any test may send", start.seed.place.label());
                fallback.add(self.tests_of(folder, ecosystem)?, &reason);
            }
        }
        let is_product = |start: &&&Start| {
            let file = self.network.graph.find_file(&start.seed.place.file_rel_path).ok().flatten();
            file.is_none_or(|file| !self.files.contains(&file))
        };
        let homes = starts.iter().filter(is_product).map(|start| self.home(start)).collect::<Result<BTreeSet<_>>>()?;
        for row in self.unread() {
            let ecosystem = Ecosystem::of_language(&row.language_id);
            if homes.contains(&(self.network.projects.package_of(&row.file, ecosystem), ecosystem)) {
                fallback.add(vec![&row.file], "it could not be read, and its package changed");
            }
        }
        Ok(())
    }

    /// The folder and the ecosystem of a seed's package.
    fn home<'s>(&self, start: &'s Start) -> Result<(&'s str, Option<Ecosystem>)> {
        let path = &start.seed.place.file_rel_path;
        let file = self.network.graph.find_file(path)?;
        let ecosystem = file.map(|file| self.network.ecosystem(file)).transpose()?.flatten();
        Ok((self.network.projects.package_of(path, ecosystem), ecosystem))
    }

    /// What may run an untested seed without the graph showing it.
    fn hider(&self, start: &Start) -> Result<Option<&'static str>> {
        let (network, (folder, ecosystem)) = (self.network, self.home(start)?);
        let is_at_home = |path: &str| network.projects.package_of(path, ecosystem) == folder;
        let is_its_kind = |language_id: &str| Ecosystem::of_language(language_id) == ecosystem;
        // Neither runs.
        if start.seed.place.chunk_kind == ChunkKind::Type || start.seed.place.symbol() == "__all__" {
            return Ok(None);
        }
        if ecosystem.is_none() {
            return Ok(Some("a template engine"));
        }
        let is_served = |entry: &&crate::EntryPoint| entry.kind != EntryKind::Command;
        let same_language = |path: &str| {
            let file = network.graph.find_file(path).ok().flatten();
            file.is_some_and(|file| network.ecosystem(file).is_ok_and(|it| it == ecosystem))
        };
        if self.entries.iter().filter(is_served).any(|entry| is_at_home(&entry.file) && same_language(&entry.file)) {
            return Ok(Some("a framework"));
        }
        if start.nodes.iter().any(|&node| self.is_decorated(node).unwrap_or_default()) {
            return Ok(Some("a decorator"));
        }
        let mut unread = self.rows.iter().filter(|row| row.status != FileStatus::Ok && !row.is_test);
        let is_source = |path: &str| !crate::vocabulary::is_named_minified(path);
        Ok(unread
            .any(|row| is_its_kind(&row.language_id) && is_source(&row.file) && is_at_home(&row.file))
            .then_some("an unread file"))
    }

    fn is_decorated(&self, id: NodeId) -> Result<bool> {
        let node = self.network.graph.node(id)?;
        let is_top_level = self.network.graph.node(node.parent)?.kind == ChunkKind::Module;
        Ok(is_top_level
            && node.start_line < node.name_line
            && self.network.ecosystem(node.file)? != Some(Ecosystem::Cargo))
    }
}
