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
        /// In place of the inputs: the words of a command line, of which those count that one of the `programs` runs.
        /// `receiver` stands for those that a builder has been given so far.
        command_line: Many<Place>,
        /// The second of those words is only the name that the program is given, as in `execv`.
        names_itself: bool,
        /// In place of the inputs: values that it escapes, as `encodes` says, and puts in a constant text. Each is judged
        /// by where it lands there.
        formats: Option<Formats>,
        /// It does harm only to a prototype, and what reaches it is the key that finds one.
        looked_up: Option<LookedUp>,
        /// Whether the call's result is as tainted as it would be without this rule.
        passes_on: bool,
        /// For a guess from a method's name: the libraries that show it to be wrong.
        gives_way: Option<GivesWay>,
    }
}

object! {
    /// Turns a sink off in a repo that uses another library with the same names.
    GivesWay {
        /// Globs over the modules of which the repo imports one.
        to: Many<String>,
        /// Globs over those that keep the sink on all the same.
        unless: Many<String>,
    }
}

object! {
    /// What a call puts together. The operator `<format>` needs none of these.
    Formats {
        /// A text with `{}`, `{0}` or `{name}` in it, or a list of the pieces around the values.
        text: Option<Place>,
        /// The positional arguments that are put in. Keyword ones then count too.
        values: Option<Place>,
        /// In place of those: a list or a map that holds them.
        packed: Option<Place>,
    }
}

object! {
    /// An object that an untrusted key has been looked up for.
    LookedUp {
        /// The part of the call that is written to.
        object: Option<Place>,
        /// Globs over callees, as they are written, that test whether a key is an object's own.
        own_key_tests: Many<String>,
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
