//! What the repo's classes are like.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Code, Spot, uncopied};
use crate::ir::*;
use crate::risk::sql::table_stem;

/// What can make an instance of a class. Each allows more than the one before.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::risk) enum Maker {
    /// Only the repo's code: all its fields are private or, where types are not declared, it has a constructor.
    Repo,
    /// A decoder or a framework too, from its declared fields.
    Decoder,
    /// It may even be a string: it has an outside base, or is another name for a type.
    Any,
}

pub(super) struct ClassIndex {
    makers: FxHashMap<ClassRef, Maker>,
    extended: FxHashSet<ClassRef>,
    /// The names of the classes that nothing extends, as [`plain_name`] gives them.
    leaf_names: FxHashSet<String>,
    /// The classes with a base from outside, by the table of their name. A table that several may stand for has none.
    by_table: FxHashMap<String, Option<ClassRef>>,
}

/// In lower case and without underscores, so that `user_config` is `UserConfig`.
pub(in crate::risk) fn plain_name(name: &str) -> String {
    name.to_lowercase().replace('_', "")
}

impl<'a> Code<'a> {
    fn classes(&self) -> &ClassIndex {
        self.classes.get_or_init(|| {
            let product = || self.links.files.iter().filter(|&(file, _)| !self.program.files[file].is_test);
            let all = || product().flat_map(|(file, links)| links.classes.ids().map(move |id| file.with(id)));
            let extended: FxHashSet<ClassRef> = all().flat_map(|it| self.links[it].ancestors.iter().copied()).collect();
            let leaves = all().filter(|class| !extended.contains(class));
            let leaf_names = leaves.filter_map(|class| self.class_name(class)).map(plain_name).collect();
            let mut makers = FxHashMap::default();
            for (class, maker) in all().map(|class| (class, self.own_maker(class))) {
                for &class in self.links[class].ancestors.iter().chain([&class]) {
                    makers.entry(class).and_modify(|known| *known = maker.max(*known)).or_insert(maker);
                }
            }
            let mut by_table = FxHashMap::default();
            for class in all().filter(|&class| !self.links[class].external_bases.is_empty()) {
                let Some(name) = self.class_name(class) else { continue };
                by_table.entry(table_stem(name)).and_modify(|only| *only = None).or_insert(Some(class));
            }
            ClassIndex { makers, extended, leaf_names, by_table }
        })
    }

    pub(in crate::risk) fn class_name(&self, class: ClassRef) -> Option<&'a str> {
        Some(self.name_of(class.file.with(self.program[class].definition?)))
    }

    pub(in crate::risk) fn class_of_table(&self, table: &str) -> Option<ClassRef> {
        *self.classes().by_table.get(&table_stem(table))?
    }

    pub(in crate::risk) fn is_extended(&self, class: ClassRef) -> bool {
        self.classes().extended.contains(&class)
    }

    pub(in crate::risk) fn names_leaf_class(&self, name: &str) -> bool {
        self.classes().leaf_names.contains(&plain_name(name))
    }

    /// A method also runs on the instances of its class's descendants.
    pub(in crate::risk) fn maker_of(&self, class: ClassRef) -> Maker {
        self.classes().makers.get(&class).copied().unwrap_or(Maker::Any)
    }

    fn own_maker(&self, class: ClassRef) -> Maker {
        let (file, lineage) = (&self.program.files[class.file], || self.links[class].ancestors.iter().chain([&class]));
        let members = || lineage().flat_map(|&it| self.program[it].members.iter().map(move |member| (it.file, member)));
        let mut fields =
            members().filter(|(_, it)| !it.is_static && matches!(it.kind, MemberKind::Field(_))).peekable();
        let has_fields = fields.peek().is_some();
        let is_decorated = || file.facts.decorations.iter().any(|it| it.subject == Decorated::Class(class.id));
        if !self.links[class].external_bases.is_empty() {
            Maker::Any
        } else if self.links[class].has_constructor.is_some() {
            let has_constructor = lineage().any(|&it| self.links[it].has_constructor == Some(true));
            if has_constructor && !is_decorated() { Maker::Repo } else { Maker::Decoder }
        } else if !has_fields {
            Maker::Any
        } else if fields.all(|(file, it)| self.field_key(file, &self.names(file)[it.name]).is_private()) {
            Maker::Repo
        } else {
            Maker::Decoder
        }
    }

    /// The text in `this.name`, where the class assigns that field once and no subclass can assign another.
    pub(in crate::risk) fn fixed_field_text(&self, spot: Spot) -> Option<&'a str> {
        let body = &self.program[spot.function];
        let (Receiver::Instance(class), Op::ReadField { object, .. }) =
            (body.receiver, body.op(uncopied(body, spot.value)))
        else {
            return None;
        };
        let origin = (body.op(uncopied(body, object)) == Op::Receiver).then(|| self.origin(spot))?;
        self.text_of(origin).filter(|text| !text.is_empty() && !self.is_extended(spot.function.file.with(class)))
    }
}
