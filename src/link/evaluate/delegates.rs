//! Finds a stored member along prototypes, merged objects and objects that reads are forwarded to.
//!
//! Delegates lead back to each other by many ways. So the first search for a name takes over those
//! that any lookup within it meets, and looks at each once.

use super::Evaluator;
use crate::link::cells::{Cell, Holder};
use crate::link::symbol::Key;
use crate::link::value::{Held, Value, Values};

impl Evaluator<'_> {
    /// What was written to a holder under a name, or else to the nearest delegates that have it.
    pub(super) fn stored_member(&mut self, owner: Value, name: Key<'_>) -> Values {
        let (mut found, delegates) = self.own_member(owner, name);
        match &mut self.further_delegates {
            _ if delegates.is_empty() => {}
            Some((searched, further)) if *searched == name.symbol => further.merge(&delegates, false),
            _ => {
                let mut pending = Values::from(owner);
                pending.merge(&delegates, false);
                self.search_delegates(pending, 1, name, &mut found);
            }
        }
        found
    }

    /// The members of many owners, with one search of all their delegates.
    pub(super) fn members_together(&mut self, owners: &[Held], name: Key<'_>) -> Values {
        let (mut found, mut pending) = (Values::default(), Values::default());
        for &owner in owners {
            let (members, delegates) = self.member_and_delegates(owner, name);
            found.absorb(members, owner.has_flowed);
            pending.absorb(delegates, owner.has_flowed);
        }
        self.search_delegates(pending, 0, name, &mut found);
        found
    }

    /// Those before `next` have been searched.
    fn search_delegates(&mut self, mut pending: Values, mut next: usize, name: Key<'_>, found: &mut Values) {
        while let Some(&held) = pending.get(next) {
            next += 1;
            let (members, further) = match held.value {
                Value::Object(..) | Value::Constructed(_) => self.own_member(held.value, name),
                Value::Folded(..) => (Values::default(), self.unfold(Values::copy_of(&[held]))),
                _ => self.nested(|this| this.member_and_delegates(held, name)),
            };
            found.absorb(members, held.has_flowed);
            pending.absorb(further, held.has_flowed);
        }
    }

    /// What the holder itself has, and the delegates that may have more.
    fn own_member(&mut self, owner: Value, name: Key<'_>) -> (Values, Values) {
        let Some(holder) = Holder::of(owner) else { return Default::default() };
        let own = self.read(Cell::Field(holder, name.symbol));
        // What is merged into a literal may replace its fields, while a prototype only fills gaps.
        let is_open = own.is_empty() || matches!(holder, Holder::Object(_));
        let delegates = if is_open { self.read(Cell::Delegates(holder)) } else { &[] };
        (Values::copy_of(own), Values::copy_of(delegates))
    }

    /// A lookup that leaves the delegates which it meets to its caller.
    fn member_and_delegates(&mut self, owner: Held, name: Key<'_>) -> (Values, Values) {
        let outer = self.further_delegates.replace((name.symbol, Values::default()));
        let members = self.member(owner, name);
        let search = std::mem::replace(&mut self.further_delegates, outer);
        (members, search.map(|(_, further)| further).unwrap_or_default())
    }
}
