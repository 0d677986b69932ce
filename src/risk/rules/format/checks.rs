//! Rules that say what is known of a value: sanitizers, guards, views and edits.

use super::*;

rule! {
    /// A call or field whose value is safe.
    SanitizerRule {
        /// The names of fields.
        read: Many<Pattern>,
        /// What the result is safe for, wherever it lands; everything, when nothing else is said of it.
        categories: Many<String>,
        /// Characters that it cannot hold, but for escaped ones.
        lacks: String,
        /// All that it can hold besides letters and digits.
        only: Option<String>,
        /// What else is known of its text.
        is: Many<TextFact>,
        /// The regular expression that the result is a match of.
        matches: Option<Place>,
    }
}

rule! {
    /// A call whose outcome shows that a value is safe.
    GuardRule {
        /// The argument or receiver that is checked.
        checks: Option<Place>,
        safe_when: Option<Outcome>,
        /// What the value is then safe for, wherever it lands; everything, when nothing else is said of it.
        categories: Many<String>,
        /// Characters that it then cannot hold, but for escaped ones.
        lacks: String,
        /// All that it can then hold besides letters and digits.
        only: Option<String>,
        /// What else is then known of its text.
        is: Many<TextFact>,
        /// How the call tests the value with the constant at `against`. Each outcome shows what follows from it.
        tests: Option<TextTest>,
        /// What the value is compared with, which must not be tainted itself.
        against: Option<Place>,
        /// Whether the check only counts on a path that a propagator has marked as normalized.
        normalized: bool,
        /// Whether the call's callback does the checking, on each element, as in `every`.
        by_callback: bool,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Outcome {
    Truthy,
    Falsy,
    /// The result is an index, not -1.
    Found,
    NotFound,
    Zero,
    NonZero,
    /// The call does not throw.
    Returns,
}

rule! {
    /// A call or field whose value shows another, so that checking the one checks the other.
    ViewRule {
        read: Many<Pattern>,
        /// The argument or receiver that it shows.
        of: Option<Place>,
        /// What such a check can count for; everything, when nothing else is said.
        categories: Many<String>,
        /// What is known of the other value once this one is a constant.
        is: Many<TextFact>,
        /// In place of both: it shows how a path starts, which counts only if that is normalized.
        normalized: bool,
    }
}

rule! {
    /// What a call does to the text of one of its operands.
    EditRule {
        /// The argument or receiver that is edited.
        of: Option<Place>,
        does: Option<Editing>,
        /// The constant that it looks for.
        what: Option<Place>,
        /// The replacement; nothing, when absent.
        with: Option<Place>,
        /// The most replacements that it makes. With a positive number, some may be left.
        count: Option<Place>,
        /// What is also known of the operand afterwards.
        is: Many<TextFact>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Editing {
    /// Replaces a text, or a pattern literal, wherever it is.
    Replace,
    /// The same, but only once unless it is a pattern literal with the flag `g`.
    ReplaceFirst,
    /// Replaces every match of a regular expression.
    ReplacePattern,
    /// Takes any of these characters from the start.
    TrimStart,
    /// Gives a part that may start anywhere.
    Cut,
    /// Puts it after something else, which an absolute path does not replace.
    Append,
    /// Puts it after a base folder, unless it is an absolute path.
    Resolve,
    /// Adds it to the text that the receiver has been given so far.
    Write,
    /// Puts each argument in its place in the format string at `what`.
    Format,
    /// Replaces the characters that a table has as keys, or that a call is given in pairs with their replacements.
    Translate,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TextTest {
    Contains,
    /// It holds one of the constant's characters.
    ContainsAny,
    /// The result is the index of the constant, or -1.
    IndexOf,
    /// The same for any of its characters.
    IndexOfAny,
    StartsWith,
    EndsWith,
    /// The result is its character at the constant index.
    CharacterAt,
    /// A regular expression matches all of it.
    Matches,
    MatchesStart,
    /// A regular expression matches anywhere that its anchors allow.
    Finds,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum TextFact {
    /// One word of a shell, in quotes of its own.
    ShellWord,
    /// A value or a name in SQL, likewise.
    SqlLiteral,
    /// A string or JSON in code, likewise.
    CodeLiteral,
    /// It holds no `..`.
    NoParent,
    /// It does not start with a slash.
    Relative,
    StartsWithSlash,
    /// As a URL it has a scheme that runs no script.
    FixedScheme,
    /// As a URL it has a host that the sender cannot choose.
    FixedHost,
    /// Its sender may name any file, but not leave a folder that it is put under. Nor does it spoil a comparison.
    ChosenPath,
    /// It follows a folder of this machine, so it is no address of another.
    UnderFolder,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Syntax {
    Html,
    Sql,
    Shell,
    Code,
    Url,
    Path,
    Xpath,
    Regex,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum SinkUse {
    /// A URL whose host matters.
    Address,
    /// A URL whose scheme matters.
    Link,
    /// Such a URL, or a path on this machine.
    AddressOrPath,
    /// A host's name, so that no escaping helps.
    Host,
    /// A folder that is emptied, so that `..` does harm by itself.
    Folder,
    /// SQL in which a backslash escapes a quote.
    Mysql,
}
