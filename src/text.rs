//! Reads text as people really save it: with a byte order mark, as UTF-16, or in a legacy encoding.

use std::path::Path;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

/// How much of a file is looked at to guess what it is.
const SNIFFED_BYTES: usize = 8192;

/// Reads a file that the user named, such as a config, a baseline or a patch.
pub(crate) fn read(path: &Path) -> std::io::Result<String> {
    fs_err::read(path).map(decode)
}

/// Never fails. Line ends are kept, and a byte order mark is dropped.
pub(crate) fn decode(bytes: Vec<u8>) -> String {
    let decode_as =
        |encoding: &'static Encoding, bytes: &[u8]| encoding.decode_without_bom_handling(bytes).0.into_owned();
    if let Some((encoding, mark)) = Encoding::for_bom(&bytes) {
        return decode_as(encoding, &bytes[mark..]);
    }
    if let Some(encoding) = unmarked_utf16(&bytes) {
        return decode_as(encoding, &bytes);
    }
    // Valid UTF-8 wins over a coding line: editors convert files and leave the line behind.
    String::from_utf8(bytes).unwrap_or_else(|error| {
        let bytes = error.as_bytes();
        decode_as(declared_encoding(bytes).unwrap_or_else(|| likeliest_encoding(bytes)), bytes)
    })
}

/// Whether decoded text is really binary data. One stray NUL in a string literal is not enough,
/// or it would hide a file from the scan.
pub(crate) fn is_binary(text: &str) -> bool {
    let head = &text.as_bytes()[..text.len().min(SNIFFED_BYTES)];
    let controls = head.iter().filter(|&&byte| byte < 9 || (14..27).contains(&byte)).count();
    head.contains(&0) && controls > 1 && controls * 50 > head.len()
}

/// Mostly-ASCII text in UTF-16 has a zero in every other byte.
fn unmarked_utf16(bytes: &[u8]) -> Option<&'static Encoding> {
    if bytes.len() < 4 || !bytes.len().is_multiple_of(2) || !bytes[..2].contains(&0) {
        return None;
    }
    let units = bytes[..bytes.len().min(SNIFFED_BYTES)].chunks_exact(2);
    let is_mostly_ascii = |low: usize| {
        let is_text = |byte: u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
        units.clone().filter(|unit| is_text(unit[low]) && unit[1 - low] == 0).count() * 4 > units.len() * 3
    };
    [(0, UTF_16LE), (1, UTF_16BE)].into_iter().find(|&(low, _)| is_mostly_ascii(low)).map(|(_, encoding)| encoding)
}

/// The encoding that a `# coding: name` comment on one of the first two lines declares.
fn declared_encoding(bytes: &[u8]) -> Option<&'static Encoding> {
    let mut comments = bytes.split(|&byte| byte == b'\n').take(2).filter(|line| line.trim_ascii().starts_with(b"#"));
    comments.find_map(|line| {
        let line = String::from_utf8_lossy(line).to_ascii_lowercase();
        let rest = line.split_once("coding:").or_else(|| line.split_once("coding="))?.1.trim_start();
        let name = rest.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next()?;
        let name = match name {
            "cp932" => "shift_jis",
            "cp936" => "gbk",
            "cp949" => "euc-kr",
            "cp950" => "big5",
            "mac_roman" | "mac-roman" | "macroman" => "macintosh",
            "latin-9" | "latin9" => "iso-8859-15",
            _ => name,
        };
        let spellings = [name.to_owned(), name.replace('_', "-"), name.replace(['_', '-'], "")];
        let encoding = spellings.iter().find_map(|label| Encoding::for_label_no_replacement(label.as_bytes()))?;
        encoding.is_ascii_compatible().then_some(encoding)
    })
}

/// UTF-8 with a few damaged bytes, or else Latin-1.
fn likeliest_encoding(bytes: &[u8]) -> &'static Encoding {
    let (mut whole, mut damaged) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        whole += chunk.valid().chars().filter(|character| !character.is_ascii()).count();
        damaged += usize::from(!chunk.invalid().is_empty());
    }
    if whole > damaged { UTF_8 } else { WINDOWS_1252 }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "café = 'naïve'\r\n";

    #[test]
    fn every_usual_encoding_gives_the_same_text() {
        let utf16 = |mark: &str, to_bytes: fn(u16) -> [u8; 2]| {
            format!("{mark}{TEXT}").encode_utf16().flat_map(to_bytes).collect::<Vec<u8>>()
        };
        let saved = [
            TEXT.as_bytes().to_vec(),
            format!("\u{feff}{TEXT}").into_bytes(),
            TEXT.chars().map(|character| character as u8).collect(),
            utf16("\u{feff}", u16::to_le_bytes),
            utf16("\u{feff}", u16::to_be_bytes),
            utf16("", u16::to_le_bytes),
            utf16("", u16::to_be_bytes),
        ];
        for bytes in saved {
            assert_eq!(decode(bytes), TEXT);
        }
    }

    #[test]
    fn a_coding_line_names_the_encoding() {
        assert_eq!(decode(b"#!/bin/python\n# -*- coding: cp1251 -*-\n\xe4\xe0".to_vec()).lines().last(), Some("да"));
        assert_eq!(decode(b"# vim: fileencoding=euc_jp\n\xc6\xfc".to_vec()).lines().last(), Some("日"));
    }

    #[test]
    fn one_damaged_byte_does_not_garble_the_rest() {
        assert_eq!(decode([b"\xff ", "é é".as_bytes()].concat()), "\u{fffd} é é");
    }

    #[test]
    fn a_stray_nul_is_not_binary_data() {
        assert!(!is_binary("const separator = '\0';"));
        assert!(is_binary(&decode((0..=255).collect())));
    }
}
