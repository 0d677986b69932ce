//! The environment variables that a library reads into the fields of a class, as Pydantic does its settings.

use std::collections::BTreeSet;

use super::uses::{KeyUses, is_key};
use crate::Result;
use crate::graph::{MarkKind, NodeId};
use crate::query::conventions::CONVENTIONS;
use crate::query::network::Network;

/// The string that `text` first sets `option` to.
fn option_in<'a>(text: &'a str, option: &str) -> Option<&'a str> {
    text.split(option).skip(1).find_map(|rest| {
        let value = rest.trim_start_matches(['"', '\'', ' ']).strip_prefix(['=', ':'])?.trim_start();
        value.strip_prefix(['"', '\''])?.split(['"', '\'']).next()
    })
}

impl Network<'_> {
    pub(super) fn add_settings_fields(&self, uses: &mut KeyUses) -> Result<()> {
        let (graph, mut classes) = (&self.graph, BTreeSet::new());
        for mark in graph.marks()?.into_iter().filter(|mark| mark.kind == MarkKind::OutsideBase) {
            let base = graph.text(mark.name)?;
            classes.extend(CONVENTIONS.settings_bases.iter().any(|it| base.ends_with(it)).then_some(mark.node));
        }
        let ancestors = if classes.is_empty() { Vec::new() } else { graph.ancestors()? };
        for class in classes {
            let bases = ancestors.iter().filter(|row| row.class == class).map(|row| row.ancestor);
            let (lineage, mut prefix) = (Vec::from_iter([class].into_iter().chain(bases)), None);
            for &owner in &lineage {
                prefix = prefix.or(self.option_of(owner, &CONVENTIONS.settings_prefixes)?);
            }
            let prefix = prefix.unwrap_or_default();
            for &owner in &lineage {
                for id in self.fields_of(owner)? {
                    let field = graph.node(id)?;
                    let alias = self.option_of(id, &CONVENTIONS.settings_aliases)?.filter(|it| is_key(it));
                    // An option may let the field's own name count beside its alias.
                    for name in alias.into_iter().chain([format!("{prefix}{}", graph.name(field.name)?)]) {
                        uses.add_variable(&name.to_uppercase(), (field.file, field.name_line));
                    }
                }
            }
        }
        Ok(())
    }

    fn option_of(&self, id: NodeId, options: &[String]) -> Result<Option<String>> {
        let node = self.graph.node(id)?;
        let Some(source) = self.sources.get(&self.graph, node.file)? else { return Ok(None) };
        let text = source.lines(node.start_line, node.end_line);
        Ok(options.iter().find_map(|option| option_in(text, option)).map(str::to_owned))
    }
}
