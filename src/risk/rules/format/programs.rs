//! Rules that say which of its arguments a program runs.

use super::*;

object! {
    /// A shell, an interpreter, or a program that starts another.
    ProgramRule {
        /// Globs over its file's name, in lower case and without `.exe`.
        name: Many<String>,
        /// What the text that it runs is: `shell`, when absent, or `code`.
        syntax: Option<Syntax>,
        /// Globs over the options that such a text follows.
        flags: Many<String>,
        /// Globs over the other options that take a value.
        options: Many<String>,
        /// Globs over the options and variables whose value names code that it loads.
        loads: Many<String>,
        /// How many operands come before the one that it runs, as the host does for `ssh`.
        skips: u32,
        /// What that operand is. Without this, only a flag makes it run anything.
        operand: Option<ProgramOperand>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum ProgramOperand {
    /// The name of a file to run. The later words are its arguments.
    Script,
    /// Another program, likewise.
    Program,
    /// The text to run.
    Text,
    /// The start of that text, to which all later words are joined.
    Joined,
}
