//! The inputs of a merge base: the tree's own where git vouches for them, and else its blobs.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use crate::Result;
use crate::changes::{Base, BaseFile};
use crate::config::Indexing;
use crate::discover::Committed;
use crate::pipeline::Checkout;
use crate::pipeline::inputs::{FrontEnds, Input};

#[derive(Default)]
pub(super) struct Sides {
    /// Sorted by path.
    pub base: Vec<Input>,
    /// The tree's source files at paths that the base lacks.
    pub added: Vec<Input>,
    /// The base's paths that the tree lacks, and those where it has other content.
    pub deleted: FxHashSet<String>,
    pub edited: FxHashSet<String>,
}

impl Checkout {
    /// `self` has the base's settings, and `tree` was found with `tree_settings`.
    pub(super) fn inputs_of(&self, base: &Base, tree_settings: &Indexing, tree: Vec<Input>) -> Result<Sides> {
        let extended = tree.iter().filter(|input| input.is_manifest).map(|input| input.path.clone()).collect();
        let (settings, front_ends) = (&self.config.indexing, FrontEnds { languages: self.languages(), extended });
        let [own, other] = [settings, tree_settings].map(|it| (&it.include, &it.exclude, it.max_file_bytes));
        let mut tree: BTreeMap<String, Input> = tree.into_iter().map(|input| (input.path.clone(), input)).collect();
        let committed = Committed::new(settings, base.files.iter().map(|file| file.path.as_str()), &front_ends);
        let (mut sides, mut wanted) = (Sides::default(), Vec::<&BaseFile>::new());
        for file in &base.files {
            if file.is_unchanged && own == other {
                sides.base.extend(tree.remove(&file.path));
            } else if !file.is_link && committed.may_count(&file.path) {
                wanted.push(file);
            }
        }
        for (&file, content) in wanted.iter().zip(base.read(&wanted)?) {
            let (path, now) = (file.path.clone(), tree.remove(&file.path));
            let Some(content) = content else {
                sides.base.push(now.filter(|_| file.is_unchanged).ok_or_else(|| Base::lacks(file))?);
                continue;
            };
            let Some(found) = committed.classify(&path, &content) else { continue };
            let input = Input::held(path.clone(), found, content);
            match now {
                None => _ = sides.deleted.insert(path),
                Some(now) => sides.edited.extend((now.hash != input.hash).then_some(path)),
            }
            sides.base.push(input);
        }
        sides.base.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        sides.added = tree.into_values().filter(|input| input.front_end.is_some()).collect();
        Ok(sides)
    }
}
