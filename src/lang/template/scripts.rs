//! The `<script>` elements of a page, and the *holes* in them where the template prints a value.
//!
//! Each hole is filled with underscores, which make a name in code and do no harm in a string. When the scripts
//! have been lowered, that name or string becomes a variable, to which the template assigns what it prints.

use super::steps::{Gives, TemplateTag, span_of};
use crate::ir::*;
use crate::lang::html;

/// People write no line with so many functions.
const FUNCTIONS_ON_MINIFIED_LINE: usize = 50;

fn is_minified(line: &str) -> bool {
    line.matches("function").count() + line.matches("=>").count() >= FUNCTIONS_ON_MINIFIED_LINE
}

pub(super) struct Hole {
    pub span: Span,
    pub variable: VariableId,
    /// In a string, the text that comes before it.
    pub before: Option<String>,
}

/// The page with all but its scripts blanked out, byte for byte so that positions hold. A pasted bundle is
/// blanked out too, and sets `has_bundle`.
pub(super) fn code(text: &str, tags: &[TemplateTag], has_bundle: &mut bool) -> Option<String> {
    if !text.contains("<script") && !text.contains("<SCRIPT") {
        return None;
    }
    let blank = |byte: u8| if matches!(byte, b'\n' | b'\r') { byte } else { b' ' };
    let mut page = text.as_bytes().to_vec();
    for &TemplateTag { span, gives } in tags {
        let tag = &mut page[span.start as usize..span.end as usize];
        tag.iter_mut().for_each(|byte| *byte = if gives == Gives::Nothing { blank(*byte) } else { b'_' });
    }
    let page = String::from_utf8(page).ok()?;
    let (mut code, mut start) = (None, None);
    for tag in html::tags(&page).filter(|tag| tag.name == "script") {
        let span = span_of(tag.source, &page);
        if !tag.is_end {
            let ty = tag.attribute("type").unwrap_or_default().to_ascii_lowercase();
            let is_code = matches!(&*ty, "" | "module" | "text/babel") || ty.ends_with("javascript");
            start = (is_code && tag.attribute("src").is_none()).then_some(span.end as usize);
        } else if let Some(body) = start.take().map(|start| start..span.start as usize) {
            let has_hole = tags.iter().any(|tag| body.contains(&(tag.span.start as usize)));
            if !has_hole && page[body.clone()].lines().any(is_minified) {
                *has_bundle = true;
                continue;
            }
            let code: &mut Vec<u8> = code.get_or_insert_with(|| text.bytes().map(blank).collect());
            // A script's first statement must not continue the last one of the script before, nor its last comment.
            code[body.start - 2..body.start].copy_from_slice(b"\n;");
            code[body.clone()].copy_from_slice(page[body].as_bytes());
        }
    }
    String::from_utf8(code?).ok()
}

/// Makes a variable of each name and string of the scripts that a printing tag stands in. Gives the holes in order.
pub(super) fn open_holes(builder: &mut FileBuilder, code: &str, tags: &[TemplateTag]) -> Vec<Hole> {
    let printed: Vec<Span> = tags.iter().filter(|tag| tag.gives == Gives::Value).map(|tag| tag.span).collect();
    let FileFacts { functions, variables, .. } = &mut builder.facts;
    let mut holes = Vec::new();
    for instruction in functions.rows_mut().iter_mut().flat_map(|function| function.instructions.rows_mut()) {
        let (whole, is_string) = match instruction.op {
            Op::Global(_) => (instruction.span, false),
            Op::Constant(Constant::String(_)) => (instruction.span, true),
            _ => continue,
        };
        let later = &printed[printed.partition_point(|span| span.start < whole.start)..];
        let inside = &later[..later.partition_point(|span| span.end <= whole.end)];
        if inside.is_empty() {
            continue;
        }
        let owner = FunctionId::TOP_LEVEL;
        let variable = variables.push(Variable { name: None, owner, ty: None, definition: None, is_shared: true });
        instruction.op = Op::Load { variable, known: None };
        holes.extend(inside.iter().map(|&span| {
            let before = Span::new(whole.start, span.start).of(code);
            let before = before.strip_prefix(['"', '\'', '`']).unwrap_or(before);
            Hole { span, variable, before: is_string.then(|| before.to_owned()) }
        }));
    }
    holes.sort_by_key(|hole| hole.span.start);
    holes
}
