//! Markdown lists and tables that say what they had no room for.

/// Seven lists of this size, the commands and a graph stay under 60,000 bytes, which a pull-request comment holds.
const MAX_BYTES: usize = 5000;

/// The first rows that fit, and a line that counts the rest.
pub(super) fn bounded(rows: impl IntoIterator<Item = String>, max_rows: usize) -> String {
    bounded_to(rows, max_rows, MAX_BYTES)
}

pub(super) fn bounded_to(rows: impl IntoIterator<Item = String>, max_rows: usize, max_bytes: usize) -> String {
    let (mut text, mut omitted) = (String::new(), 0);
    for (position, row) in rows.into_iter().enumerate() {
        if omitted == 0 && position < max_rows && text.len() + row.len() < max_bytes {
            text += &(row + "\n");
        } else {
            omitted += 1;
        }
    }
    if omitted > 0 {
        text += &format!("\nAnd {omitted} more, which `--json` lists.");
    }
    text.trim_end().to_owned()
}

pub(super) fn table_head(columns: &[&str]) -> String {
    format!("| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()))
}

pub(super) fn table_row(cells: &[String]) -> String {
    format!("| {} |", cells.join(" | "))
}

/// Joins the blocks that are not empty.
pub(super) fn document(blocks: impl IntoIterator<Item = String>) -> String {
    blocks.into_iter().filter(|block| !block.is_empty()).collect::<Vec<_>>().join("\n\n") + "\n"
}

/// Our own sentences, in which any text from the repo is escaped.
pub(super) fn remarks(sentences: &[String]) -> String {
    sentences.iter().map(|sentence| format!("- {sentence}")).collect::<Vec<_>>().join("\n")
}
