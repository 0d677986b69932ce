//! Results go to standard output and everything else to standard error. Colour is stripped unless
//! the stream is a terminal that wants it.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstyle::{AnsiColor, Style};
use serde::Serialize;

use crate::render::escape;
use crate::{Error, ErrorKind, Result};

const ERROR: Style = AnsiColor::Red.on_default().bold();
const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Prints text that may hold colours, and ends its last line.
pub(super) fn print(text: &str) -> Result<()> {
    let end = if text.is_empty() || text.ends_with('\n') { "" } else { "\n" };
    let mut out = anstream::stdout().lock();
    finish(write!(out, "{text}{end}").and_then(|()| out.flush()))
}

pub(super) fn print_json(value: &impl Serialize) -> Result<()> {
    // Only a string can hold it, and there the escape means the same.
    stream(|out| {
        writeln!(out, "{}", serde_json::to_string_pretty(value)?.replace(escape::OLD_COMMAND_START, r"##\u005b"))
    })
}

/// For output that is large, or must pass byte for byte.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    finish(write(&mut out).and_then(|()| out.flush()))
}

/// A reader that has gone away is no failure, and must not change a gate's exit code.
fn finish(written: io::Result<()>) -> Result<()> {
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::new(ErrorKind::Io, format!("cannot write the result: {error}")))
        }
        _ => Ok(()),
    }
}

pub(super) fn print_warning(message: impl Display) {
    writeln!(anstream::stderr(), "{WARNING}warning:{WARNING:#} {}", escape::terminal(&message.to_string())).ok();
}

pub(super) fn print_error(error: &Error) {
    writeln!(anstream::stderr(), "{ERROR}error:{ERROR:#} {}", inert(error)).ok();
}

/// Messages quote the repo's file names, which may hold anything.
fn inert(message: impl Display) -> String {
    escape::terminal_lines(&message.to_string()).collect::<Vec<_>>().join("\n")
}

pub(super) fn print_failure(error: &Error) {
    print_json(&serde_json::json!({ "ok": false, "code": error.kind().code(), "message": error.to_string() })).ok();
}
