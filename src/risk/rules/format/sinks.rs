//! Rules that say where untrusted data does harm.

use super::*;

rule! {
    /// Where untrusted data does harm.
    SinkRule {
        category: Option<String>,
        severity: Option<Severity>,
        /// The names of fields that are assigned.
        write: Many<Pattern>,
        /// Functions whose result is the sink.
        returns: Option<FunctionSelector>,
        /// The sensitive arguments, from 0 and without the receiver.
        args: Vec<u32>,
        /// The sensitive keyword arguments.
        keywords: Many<String>,
        /// Other sensitive parts of the call. Without `args`, `keywords` or `inputs`, every argument is.
        inputs: Many<Place>,
        accepts: Option<Accepts>,
        /// What the value is used as, where that is not text of the category's syntax.
        uses_as: Option<SinkUse>,
        /// Characters that the call escapes itself.
        encodes: String,
        /// What `risk explain` adds where no untrusted data reaches the sink.
        note: Option<String>,
        /// How to fix a finding at this sink; the advice for its category, when absent.
        fix: Option<String>,
        /// Fields, at any depth of a literal, whose data does no harm.
        except_fields: Many<String>,
    }
}

/// Which tainted values a sink is harmed by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Accepts {
    /// The value, or anything inside it.
    Anything,
    /// The value itself, but not what its fields or elements hold.
    Text,
    /// The same, but not what is only inferred to be tainted, since that may be a function or any other object.
    String,
    /// Text whose host the data can choose, because it comes before any fixed path.
    Start,
    /// Anything but data that is known to be text.
    Object,
}
