//! Mends the errors that make the parser lose the rest of a file.

/// Ends each string that runs past its line, and closes each block that is never closed. Positions
/// in the text hold.
pub(super) fn close_what_is_open(text: &mut Vec<u8>) {
    let unclosed = scan(text, 0);
    let at_the_end = scan(text, unclosed);
    text.extend(b"\n}".repeat(at_the_end));
}

/// Adds up to `missing` braces where indentation shows that a block is over, and counts the blocks
/// that are still open at the end.
fn scan(text: &mut [u8], mut missing: usize) -> usize {
    // The indentation of the statement that opens each block.
    let mut open: Vec<usize> = Vec::new();
    let (mut at, mut statement, mut last) = (0, 0, b';');
    while let Some(rest) = text.get(at..).filter(|rest| !rest.is_empty()) {
        let (first, mut is_code) = (rest[0], !rest[0].is_ascii_whitespace());
        at += match rest {
            [b'\n', line @ ..] if b";{}".contains(&last) => {
                statement = line.iter().take_while(|byte| b" \t".contains(byte)).count();
                let is_over = |&opener: &usize| match line.get(statement) {
                    Some(b'}') => statement < opener,
                    next => statement <= opener && next.is_some_and(|&it| it.is_ascii_alphabetic() || it == b'@'),
                };
                if missing > 0 && statement > 0 && open.pop_if(|opener| is_over(opener)).is_some() {
                    (text[at + 1], missing) = (b'}', missing - 1);
                }
                1 + statement
            }
            [b'/', b'/', ..] => {
                is_code = false;
                memchr::memchr(b'\n', rest).unwrap_or(rest.len())
            }
            [b'/', b'*', inner @ ..] => {
                is_code = false;
                memchr::memmem::find(inner, b"*/").map_or(rest.len(), |end| end + 4)
            }
            [b'"', b'"', b'"', inner @ ..] => closer(inner, &[b"\"\"\""]) + 6,
            [b'"' | b'\'', ..] => end_literal(&mut text[at..]),
            _ => 1,
        };
        match first {
            b'{' => open.push(statement),
            b'}' => _ = open.pop(),
            _ => {}
        }
        last = if is_code { first } else { last };
    }
    open.len()
}

/// Gives the length of the literal that starts here. One that has no end becomes `0;`.
fn end_literal(rest: &mut [u8]) -> usize {
    let length = 1 + closer(&rest[1..], &[&rest[..1], b"\n"]);
    if rest.get(length) != Some(&rest[0]) {
        rest[..length].fill(b' ');
        rest[..length].iter_mut().zip(b"0;").for_each(|(byte, filler)| *byte = *filler);
    }
    length + 1
}

/// Where the first of the closers stands that is not escaped, or else the end.
fn closer(text: &[u8], closers: &[&[u8]]) -> usize {
    let mut at = 0;
    while at < text.len() && !closers.iter().any(|closer| text[at..].starts_with(closer)) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}
