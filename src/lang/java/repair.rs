//! Mends the two errors that make the parser lose the rest of a file.

/// Ends each string that runs past its line, and closes the blocks that are open at the end.
/// Positions in the text hold.
pub(super) fn close_what_is_open(text: &mut Vec<u8>) {
    let (mut at, mut open_blocks) = (0, 0usize);
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        at += match rest {
            [b'/', b'/', ..] => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
            [b'/', b'*', inner @ ..] => memchr::memmem::find(inner, b"*/").map_or(rest.len(), |end| end + 4),
            [b'"', b'"', b'"', inner @ ..] => closer(inner, &[b"\"\"\""]) + 6,
            [quote @ (b'"' | b'\''), inner @ ..] => {
                let end = closer(inner, &[&[*quote], b"\n"]);
                if inner.get(end) != Some(quote) {
                    let unclosed = &mut text[at..=at + end];
                    unclosed.fill(b' ');
                    unclosed.iter_mut().zip(b"0;").for_each(|(byte, filler)| *byte = *filler);
                }
                end + 2
            }
            [b'{', ..] => {
                open_blocks += 1;
                1
            }
            [b'}', ..] => {
                open_blocks = open_blocks.saturating_sub(1);
                1
            }
            _ => 1,
        };
    }
    text.extend(b"\n}".repeat(open_blocks));
}

/// Where the first of the closers stands that is not escaped, or else the end.
fn closer(text: &[u8], closers: &[&[u8]]) -> usize {
    let mut at = 0;
    while at < text.len() && !closers.iter().any(|closer| text[at..].starts_with(closer)) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}
