//! The imports that TypeScript's compiler leaves out of its output.

use rustc_hash::FxHashSet;

use crate::ir::{FileFacts, ImportRole, Op, VariableId};

/// Those whose names are never read as values, nor passed on.
pub(super) fn mark_erased_imports(mut facts: FileFacts) -> FileFacts {
    let instructions = facts.functions.rows().iter().flat_map(|function| function.instructions.rows());
    let read = instructions.filter_map(|instruction| match instruction.op {
        Op::Load { variable, .. } => Some(variable),
        _ => None,
    });
    let kept: FxHashSet<VariableId> = read.chain(facts.exports.iter().map(|export| export.variable)).collect();
    // `const db = require("./db")` binds a variable too, and stays.
    let erased = facts.imports.iter().filter(|(_, import)| {
        import.variable.is_some_and(|it| !kept.contains(&it)) && is_in_declaration(&facts.text, import.span.start)
    });
    let erased: Vec<_> = erased.map(|(import, _)| (import, ImportRole::TypeOnly)).collect();
    facts.import_roles.extend(erased);
    facts
}

/// Whether only names and their punctuation stand between the keyword `import` and this place.
fn is_in_declaration(text: &str, at: u32) -> bool {
    let before = &text[..at as usize];
    let start = before.rfind(['=', ';', '(', '\'', '"']).map_or(0, |end| end + 1);
    let mut words = before[start..].rsplit(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.find(|word| matches!(*word, "import" | "const" | "let" | "var")) == Some("import")
}
