//! The ids in artifacts and reports. Each can be recomputed from the rows that carry it.

use std::fmt::Write;

use sha2::{Digest, Sha256};

use crate::ir::Position;

const SHORT_ID_BYTES: usize = 12;
const MAX_RAW_TEXT_BYTES: usize = 256;
/// An id cannot be trimmed, so it is bounded here, and the rows that carry it always fit.
const MAX_SYMBOL_BYTES: usize = 1024;

fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits: Vec<[u8; 2]> = bytes.iter().copied().map(hex_digits).collect();
    String::from_utf8(digits.into_flattened()).expect("digits are text")
}

/// Hashes each field after its length, so that no two lists of fields give the same bytes.
pub(crate) fn digest<'a>(fields: impl IntoIterator<Item = &'a str>) -> [u8; 32] {
    let mut hash = Sha256::new();
    for field in fields {
        hash.update((field.len() as u64).to_le_bytes());
        hash.update(field);
    }
    hash.finalize().into()
}

/// The form of `flowId`, `pathId` and `fingerprint`.
pub(crate) fn long_id<'a>(fields: impl IntoIterator<Item = &'a str>) -> String {
    format!("sha256:{}", hex(&digest(fields)))
}

/// Whether discovery has already percent-encoded bytes of this path, since they were not UTF-8.
fn has_invalid_bytes(file: &str) -> bool {
    let (mut bytes, mut rest) = (Vec::new(), file.as_bytes());
    while let Some(&first) = rest.first() {
        let (byte, length) = escaped_high_byte(rest).map_or((first, 1), |byte| (byte, "%XX".len()));
        bytes.push(byte);
        rest = &rest[length..];
    }
    str::from_utf8(&bytes).is_err()
}

fn escaped_high_byte(text: &[u8]) -> Option<u8> {
    let digits = str::from_utf8(text.strip_prefix(b"%")?.get(..2)?).ok()?;
    u8::from_str_radix(digits, 16).ok().filter(|byte| !byte.is_ascii())
}

pub(crate) fn symbol_id(file: &str, symbol: &str) -> String {
    let mut id = String::with_capacity(file.len() + 1 + symbol.len());
    let has_invalid_bytes = file.contains('%') && has_invalid_bytes(file);
    let plain = memchr::memchr2(b'%', b'#', file.as_bytes()).unwrap_or(file.len());
    id.push_str(&file[..plain]);
    for (at, character) in file[plain..].char_indices() {
        match character {
            '%' if has_invalid_bytes && escaped_high_byte(&file.as_bytes()[plain + at..]).is_some() => id.push('%'),
            '%' | '#' => write!(id, "%{:02X}", character as u8).expect("a string takes any text"),
            _ => id.push(character),
        }
    }
    id.push('#');
    id.push_str(&symbol[..symbol.floor_char_boundary(MAX_SYMBOL_BYTES)]);
    if symbol.len() > MAX_SYMBOL_BYTES {
        id.push('~');
        id.push_str(&hex(&digest([symbol])[..SHORT_ID_BYTES]));
    }
    id
}

/// One end of a flow: its `symbolId`, its `ruleId`, and its place among that rule's matches in the chunk.
pub(crate) type FlowEnd<'a> = (&'a str, &'a str, u32);

/// `hops` are the `symbolId`s of the path's chunks; a local flow has one.
pub(crate) fn flow_id(category: &str, hops: &[&str], source: FlowEnd<'_>, sink: FlowEnd<'_>) -> String {
    let ordinals = [source.2.to_string(), sink.2.to_string()];
    let ends = [source.0, source.1, &ordinals[0], sink.0, sink.1, &ordinals[1]];
    long_id([category].into_iter().chain(hops.iter().copied()).chain(ends))
}

/// `text_hash` is the [`long_id`] of the sink's normalized text.
pub(crate) fn fingerprint(symbol_id: &str, category: &str, text_hash: &str, ordinal: u32) -> String {
    long_id([symbol_id, category, text_hash, &ordinal.to_string()])
}

/// What sinks have in common that differ only in their order: in one function, or in functions of one name.
pub(crate) fn sink_key(symbol_id: &str, category: &str, text_hash: &str) -> String {
    format!("sink:{}", hex(&digest([&*without_namesakes(symbol_id), category, text_hash])[..SHORT_ID_BYTES]))
}

/// `source` is its `symbolId`, `ruleId` and the [`long_id`] of its text. All are empty for shared state.
pub(crate) fn origin([source, rule_id, text_hash]: [&str; 3], outermost: &str, ordinal: u32) -> String {
    let [source, outermost] = [source, outermost].map(without_namesakes);
    format!(
        "origin:{}",
        hex(&digest([&source, rule_id, text_hash, &outermost, &ordinal.to_string()])[..SHORT_ID_BYTES])
    )
}

/// A `symbolId` without what tells it from others of its name, `~2` or `(String,int)`, since adding one changes that.
pub(crate) fn without_namesakes(symbol_id: &str) -> String {
    let (file, mut rest) = symbol_id.split_at(symbol_id.find('#').unwrap_or(0));
    let mut kept = file.to_owned();
    while let Some(at) = rest.find(['~', '(']) {
        kept.push_str(&rest[..at]);
        rest = match rest[at..].split_at(1) {
            ("~", after) => after.trim_start_matches(|letter: char| letter.is_ascii_digit()),
            (_, after) => after.split_once(')').map_or(after, |(_, after)| after),
        };
    }
    kept + rest
}

/// `text_hash` is in hex, as the rows have it.
pub(crate) fn chunk_uid(symbol_id: &str, text_hash: &str) -> String {
    format!("ck:{}", hex(&digest([symbol_id, text_hash])[..SHORT_ID_BYTES]))
}

/// The bytes that [`chunk_uid`] writes in hex.
pub(crate) fn chunk_digest(symbol_id: &str, text_hash: &[u8; 32]) -> [u8; SHORT_ID_BYTES] {
    let whole = digest([symbol_id, &hex(text_hash)]);
    std::array::from_fn(|index| whole[index])
}

/// `prefix` is `callsite`, `import`, `export` or `usage`, and `raw` comes from [`raw_text`].
pub(crate) fn evidence_id(prefix: &str, file: &str, start: Position, end: Position, kind: &str, raw: &str) -> String {
    let span = format!("{}:{}-{}:{}", start.line, start.column, end.line, end.column);
    format!("{prefix}:{}", hex(&digest([file, &span, kind, raw])[..SHORT_ID_BYTES]))
}

/// Source text as rows quote it: whitespace collapsed, and cut short.
pub(crate) fn raw_text(source: &str) -> String {
    if source.len() <= MAX_RAW_TEXT_BYTES && source.bytes().all(|byte| byte.is_ascii_graphic()) {
        return source.to_owned();
    }
    let mut raw = String::new();
    for word in source.split_whitespace() {
        if !raw.is_empty() {
            raw.push(' ');
        }
        raw.push_str(&word[..word.floor_char_boundary(MAX_RAW_TEXT_BYTES - raw.len())]);
        if raw.len() + char::MAX.len_utf8() > MAX_RAW_TEXT_BYTES {
            break;
        }
    }
    raw
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_symbol_id_has_one_hash_sign_before_its_symbol() {
        assert_eq!(symbol_id("c#/100%.py", "Store.save"), "c%23/100%25.py#Store.save");
        assert_eq!(symbol_id("caf%E9 100%.py", "f"), "caf%E9 100%25.py#f");
        assert_eq!(symbol_id("caf%C3%A9.py", "f"), "caf%25C3%25A9.py#f");
    }

    #[test]
    fn very_long_symbols_get_short_ids_that_still_differ() {
        let [first, second] = ["a", "b"].map(|last| symbol_id("a.py", &("x".repeat(50_000) + last)));
        assert!(first.len() < 2 * MAX_SYMBOL_BYTES);
        assert_ne!(first, second);
    }

    #[test]
    fn an_origin_does_not_know_which_of_its_namesakes_a_function_is() {
        assert_eq!(without_namesakes("a(1)~2.js#<use>~12.<then>~2"), "a(1)~2.js#<use>.<then>");
        assert_eq!(without_namesakes("A.java#A.run(java.lang.String,int).<lambda>"), "A.java#A.run.<lambda>");
    }

    #[test]
    fn moving_text_between_fields_changes_a_digest() {
        assert_ne!(digest(["ab", "c"]), digest(["a", "bc"]));
    }

    #[test]
    fn raw_text_is_collapsed_and_cut_between_characters() {
        assert_eq!(raw_text("rows\n    .map"), "rows .map");
        assert_eq!(raw_text(&"é".repeat(200)), "é".repeat(128));
    }
}
