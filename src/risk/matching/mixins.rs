//! A class that is mixed into a framework's class runs as part of that, though it names no such base itself.

use rustc_hash::FxHashMap;

use super::Matcher;
use crate::ir::*;
use crate::link::ExternalName;

#[derive(Default)]
pub(super) struct Mixin {
    /// The outside bases that only its descendants have.
    pub bases: Vec<ExternalName>,
    /// Those descendants.
    pub users: Vec<ClassRef>,
}

pub(super) type Mixins = FxHashMap<ClassRef, Mixin>;

impl Matcher<'_> {
    pub(super) fn mixin(&self, class: ClassRef) -> Option<&Mixin> {
        self.mixins.get_or_init(|| self.all_mixins()).get(&class)
    }

    fn all_mixins(&self) -> Mixins {
        let (code, mut mixins) = (self.code, Mixins::default());
        for (file, links) in code.links.files.iter().filter(|it| !code.program.files[it.0].is_test) {
            for (user, links) in links.classes.iter() {
                for &ancestor in &links.ancestors {
                    let own = &code.links[ancestor].external_bases;
                    let mut added = links.external_bases.iter().filter(|it| !own.contains(it)).peekable();
                    if added.peek().is_none() {
                        continue;
                    }
                    let mixin = mixins.entry(ancestor).or_default();
                    mixin.users.push(file.with(user));
                    added.for_each(|base| mixin.bases.extend((!mixin.bases.contains(base)).then_some(*base)));
                }
            }
        }
        mixins
    }
}
