//! Splits a long text between replies.

use crate::{Error, ErrorKind, Result};

/// For a reply's own JSON, and the line that names the next page.
const FRAME_BYTES: usize = 200;

/// One page, counted from 1, of whole lines that fit `max_bytes` as a reply.
pub(super) fn page(text: &str, number: usize, max_bytes: usize) -> Result<String> {
    let (mut pages, mut used) = (Vec::<Vec<&str>>::new(), 0);
    for line in text.lines() {
        // Its quotes take as much as the line end will.
        let size = serde_json::to_string(line).map_or(line.len(), |json| json.len());
        match pages.last_mut() {
            Some(page) if used + size + FRAME_BYTES <= max_bytes => page.push(line),
            _ => {
                pages.push(vec![line]);
                used = 0;
            }
        }
        used += size;
    }
    let count = pages.len().max(1);
    if !(1..=count).contains(&number) {
        return Err(Error::new(ErrorKind::Usage, format!("`page` is {number}; give one from 1 to {count}")));
    }
    let shown = pages.get(number - 1).map(|lines| lines.join("\n")).unwrap_or_default();
    Ok(match count {
        1 => shown,
        _ if number == count => format!("{shown}\n\nPage {number} of {count}."),
        _ => format!("{shown}\n\nPage {number} of {count}. Repeat the call with page {} for more.", number + 1),
    })
}
