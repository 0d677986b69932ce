//! Matches a call's arguments to a target's parameters.

use crate::ir::*;

/// How the arguments of a call line up with one target.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Binding {
    /// The first argument is the receiver: `Base.save(self, row)`, `f.call(self, row)`.
    pub receiver_is_first_argument: bool,
    /// The argument after that is a list of the arguments: `f.apply(self, rows)`.
    pub arguments_are_packed: bool,
    /// Leading parameters that were filled in earlier, as by `partial`.
    pub filled_parameters: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Slot {
    Receiver,
    Parameter(u32),
    /// One element of a rest parameter, at this index if it is known.
    InRest(u32, Option<u32>),
    /// One entry of a keyword rest parameter, under a name of the caller's file if it is known.
    InKeywordRest(u32, Option<Name>),
}

/// The part of an argument that goes to a slot.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Passed {
    Whole,
    /// An element of a spread argument, at this index if it is known.
    Element(Option<u32>),
    /// The entry of a keyword spread under a name of the callee's file, or any entry.
    Entry(Option<Name>),
}

impl Binding {
    /// Visits every slot that each argument, given by its index, may reach. The call's own
    /// receiver is no argument: it goes to the callee's unless `receiver_is_first_argument`.
    pub(crate) fn for_each_slot(
        self,
        (arguments, caller_names): (&[Argument], &Names),
        (parameters, callee_names): (&[Parameter], &Names),
        mut visit: impl FnMut(usize, Passed, Slot),
    ) {
        let of_kind =
            |kind| (0u32..).zip(parameters).find(|(_, parameter)| parameter.kind == kind).map(|(index, _)| index);
        let (rest, keyword_rest) = (of_kind(ParameterKind::Rest), of_kind(ParameterKind::KeywordRest));
        let positional =
            parameters.iter().take_while(|parameter| parameter.kind == ParameterKind::Positional).count() as u32;
        let named = || {
            let takes_keyword = |kind| matches!(kind, ParameterKind::Positional | ParameterKind::KeywordOnly);
            (0u32..)
                .zip(parameters)
                .filter_map(move |(index, it)| Some((index, it.name.filter(|_| takes_keyword(it.kind))?)))
        };
        let mut next = u32::from(self.filled_parameters);
        // After a spread of unknown length, an argument may land in any later position.
        let mut is_exact = true;
        for (index, argument) in arguments.iter().enumerate() {
            let kind = match argument.kind {
                ArgumentKind::Positional if index == 0 && self.receiver_is_first_argument => {
                    visit(index, Passed::Whole, Slot::Receiver);
                    continue;
                }
                ArgumentKind::Positional if self.arguments_are_packed => ArgumentKind::Spread,
                kind => kind,
            };
            match kind {
                ArgumentKind::Positional => {
                    let last = if is_exact { positional.min(next + 1) } else { positional };
                    (next..last).for_each(|slot| visit(index, Passed::Whole, Slot::Parameter(slot)));
                    if let Some(rest) = rest.filter(|_| next >= positional || !is_exact) {
                        visit(index, Passed::Whole, Slot::InRest(rest, is_exact.then(|| next - positional)));
                    }
                    next += 1;
                }
                ArgumentKind::Spread => {
                    for slot in next..positional {
                        visit(index, Passed::Element(is_exact.then_some(slot - next)), Slot::Parameter(slot));
                    }
                    match rest {
                        Some(rest) if is_exact && next == positional => {
                            visit(index, Passed::Whole, Slot::Parameter(rest))
                        }
                        Some(rest) => visit(index, Passed::Element(None), Slot::InRest(rest, None)),
                        None => {}
                    }
                    is_exact = false;
                }
                ArgumentKind::Keyword(keyword) => {
                    let exact = named().find(|&(_, name)| callee_names[name] == caller_names[keyword]);
                    let collected = keyword_rest.map(|rest| Slot::InKeywordRest(rest, Some(keyword)));
                    if let Some(slot) = exact.map(|(slot, _)| Slot::Parameter(slot)).or(collected) {
                        visit(index, Passed::Whole, slot);
                    }
                }
                ArgumentKind::KeywordSpread => {
                    for (slot, name) in named().filter(|&(slot, _)| slot >= next.min(positional)) {
                        visit(index, Passed::Entry(Some(name)), Slot::Parameter(slot));
                    }
                    if let Some(rest) = keyword_rest {
                        visit(index, Passed::Whole, Slot::Parameter(rest));
                    }
                }
            }
        }
    }
}
