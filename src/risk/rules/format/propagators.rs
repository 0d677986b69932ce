//! Rules that say what a call does with data.

use super::*;

rule! {
    /// All that a call does with tainted data. A rule with no effects says that it passes none on.
    PropagatorRule {
        /// The parts that the values in `to` are computed from.
        from: Many<Place>,
        to: Many<Place>,
        /// What is known of the values in `to`.
        marks: Option<Mark>,
        /// The only categories that the values in `to` can still cause; all, when absent.
        only_for: Many<String>,
        /// Values that arrive unchanged, with their fields and elements kept apart.
        moves: Many<Move>,
        /// Gives the destination every field or element of the origin.
        merges: Many<Move>,
        /// A value that goes into a list ahead of the elements from that position on.
        inserts: Many<Move>,
        /// Elements that are removed; `[]` removes all.
        removes: Many<Place>,
        /// Lists whose elements change places.
        reorders: Many<Place>,
        /// Whether it passes on only what its callback accepts, so that the callback's checks hold of that.
        filters: bool,
        /// The kind of empty collection that the result starts as.
        creates: Option<Collection>,
        /// The format string that the values in `from` are put into.
        template: Option<Place>,
        /// Fields that functions pass data in, as middleware does: what one assigns, the others may read.
        shares: Many<Pattern>,
        /// Methods of classes that have one instance, so that all that one puts in a field the others may read.
        singleton: Option<FunctionSelector>,
        /// Where the call annotates a parameter, gives its default or makes its decorator, that gets what a provider gives.
        injects: Option<Injection>,
        /// The argument that names the table which the result stands for.
        table: Option<Place>,
        /// Whether the call ends the function, by throwing or exiting.
        never_returns: bool,
        /// The argument that must be true for the call to return, so that its checks hold afterwards.
        asserts: Option<Place>,
    }
}

/// How a call names what fills a parameter.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Injection {
    /// The function, class or object that is called; the parameter's declared class, where the call gives none.
    pub provider: Place,
    /// The method that calling a class runs.
    #[serde(default)]
    pub constructor: String,
    /// The method that calling an object runs.
    #[serde(default)]
    pub call_method: String,
}

impl PropagatorRule {
    pub(crate) fn reads_shared_state(&self) -> bool {
        self.moves.iter().any(|moved| matches!(moved.from.root, Root::Events | Root::Stored | Root::State))
    }

    /// Whether the call puts data in its receiver, as adding to a collection does.
    pub(crate) fn fills_receiver(&self) -> bool {
        let moved = self.moves.iter().chain(self.inserts.iter()).map(|moved| &moved.to);
        self.to.iter().chain(moved).any(|place| place.root == Root::Receiver)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mark {
    Text,
    /// A number or a boolean.
    Number,
    /// A path without `..`.
    Normalized,
    /// Any structure that the text described, so no longer text.
    Parsed,
    /// Text with its escapes undone, so that earlier sanitizers and checks for some categories no longer count.
    Decoded,
    /// An error value, which is never null.
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Collection {
    List,
    Map,
    Set,
}
