//! What a rule asks of the call that it matches.

use super::*;

pub(crate) type Conditions = BTreeMap<Place, Expected>;

/// What a part of a call is, as far as the source text shows.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected `true`, `false`, a string, a list of strings, or an object with `name`, `pattern`, \
                     `is`, `program`, `with`, `usedOnlyWith`, `not` or `anyOf`")]
pub(crate) enum Expected {
    /// `true`: given, and not a false constant. `false`: the opposite.
    Truth(bool),
    /// One of these strings, in which `*` is a wildcard. Case is ignored. In a string that is built from
    /// parts, `{}` stands for each that is not constant.
    Text(Many<String>),
    /// A value with one of these qualified names.
    Named { name: Many<Pattern> },
    /// A constant regular expression.
    Regex { pattern: RegexKind },
    /// A value of this kind.
    Kind { is: ValueKind },
    /// A list of words, or text that is split into one, whose first word is constant and one of these.
    Program { program: Many<String> },
    /// The opposite of this.
    Not { not: Box<Expected> },
    /// An object that was made by a call of which these conditions hold or, if a `method` is given,
    /// that had one of these methods called so, or a field of such a name assigned. `[]` stands for its elements.
    Configured {
        with: Conditions,
        #[serde(default)]
        method: Many<String>,
    },
    /// A result that its function uses for nothing but calls of its methods, of each of which these conditions hold.
    Confined {
        #[serde(rename = "usedOnlyWith")]
        with: Conditions,
    },
    /// At least one of these holds.
    AnyOf {
        #[serde(rename = "anyOf")]
        options: Vec<Expected>,
    },
}

impl Expected {
    /// This condition, then those inside it.
    pub(crate) fn flattened(&self) -> Vec<&Self> {
        let inner: Vec<&Self> = match self {
            Self::Configured { with, .. } | Self::Confined { with } => with.values().collect(),
            Self::AnyOf { options } => options.iter().collect(),
            Self::Not { not } => vec![not],
            _ => Vec::new(),
        };
        [self].into_iter().chain(inner.into_iter().flat_map(Self::flattened)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RegexKind {
    /// Lists the characters that it allows, and has no wildcard.
    Strict,
    /// Strict, and anchored at the end.
    StrictToEnd,
    /// Strict, and anchored at both ends.
    Anchored,
    /// Matches any character outside a list: `[^a-z]`.
    Complement,
    /// A backtracking engine can take more than linear time over it.
    Slow,
    /// The same, in a call that matches it with all of the text.
    SlowOnWhole,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ValueKind {
    /// A function of the repo, a bound one, or a parameter that is declared to be one.
    Function,
    /// A literal in square brackets.
    List,
    /// A content type or disposition under which a browser runs nothing in a reply.
    NotHtml,
    /// A result that nothing uses, of a call that is only made to see whether it throws.
    Trial,
}
