//! What the source text shows a value to be, for the conditions `is` and `program`.

use crate::ir::*;
use crate::link::Meaning;
use crate::risk::code::{Code, Operands, Spot, UNKNOWN_PART, uncopied};

pub(super) fn is_function(code: &Code<'_>, spot: Spot) -> bool {
    let origin = code.origin(spot);
    let (facts, body) = (code.program.facts(origin.function.file), &code.program[origin.function]);
    let is_callable = |ty: TypeId| matches!(facts.types[ty], Type::Callable(_));
    match code.op(origin) {
        Op::Closure(_) => true,
        Op::Parameter(index) => body.signature.parameters[index as usize].ty.is_some_and(|ty| match &facts.types[ty] {
            Type::AnyOf(options) => matches!(options[..], [only] if is_callable(only)),
            _ => is_callable(ty),
        }),
        Op::Call(_) => method_name(code, origin) == Some("bind"),
        // A method, as opposed to a field that may also be given text.
        Op::ReadField { .. } => code.is_method(code.links[origin.function].meanings(origin.value)),
        _ => false,
    }
}

/// A tuple has the same shape, so only the text tells them apart.
pub(super) fn is_list(code: &Code<'_>, spot: Spot) -> bool {
    let origin = code.origin(spot);
    let written = code.program[origin.function].span(origin.value).of(&code.program.facts(origin.function.file).text);
    code.op(origin) == Op::Allocate(Shape::List) && written.starts_with('[') && written.ends_with(']')
}

pub(super) fn is_trial(code: &Code<'_>, call: Spot) -> bool {
    let (body, mut is_used) = (&code.program[call.function], false);
    let block = body.blocks.rows().iter().find(|block| block.values().any(|it| it == call.value));
    let Some(block) = block.filter(|block| block.handler.is_some()) else { return false };
    body.instructions.ids().for_each(|at| body.for_each_operand(at, |operand| is_used |= operand == call.value));
    let returns_it =
        |block: &Block| matches!(block.exit, Exit::Return { value: Some(value), .. } if value == call.value);
    !is_used && !returns_it(block) && !block.successors().any(|next| returns_it(&body.blocks[next]))
}

/// The calls of a value's methods, if it has some and no other use.
pub(super) fn only_calls_on(code: &Code<'_>, object: Spot) -> Option<Vec<Spot>> {
    let (body, mut calls, mut members) = (&code.program[object.function], Vec::new(), 0);
    let is_object = |value| uncopied(body, value) == object.value;
    for (at, instruction) in body.instructions.iter() {
        let mut is_used = false;
        body.for_each_operand(at, |operand| is_used |= is_object(operand));
        match instruction.op {
            _ if !is_used => {}
            Op::Copy { .. } | Op::Cast { .. } => {}
            Op::ReadField { .. } => members += 1,
            Op::Call(call) if !body.arguments(&body.calls[call]).iter().any(|it| is_object(it.value)) => {
                calls.push(object.with(at));
            }
            _ => return None,
        }
    }
    let returns_it = |block: &Block| matches!(block.exit, Exit::Return { value: Some(it), .. } if is_object(it));
    (!body.blocks.rows().iter().any(returns_it) && members > 0 && members == calls.len()).then_some(calls)
}

fn method_name<'a>(code: &Code<'a>, call: Spot) -> Option<&'a str> {
    let (body, Op::Call(id)) = (&code.program[call.function], code.op(call)) else { return None };
    let Op::ReadField { name, .. } = body.op(body.calls[id].callee) else { return None };
    Some(&code.names(call.function.file)[name])
}

/// Whether a browser runs nothing in a reply with this value in `Content-Type` or `Content-Disposition`.
pub(super) fn is_not_html(value: &str) -> bool {
    // Frameworks take these for the types of such files.
    const EXTENSIONS: [&str; 7] = ["text", "txt", "json", "csv", "pdf", "png", "zip"];
    const TOP_LEVEL_TYPES: [&str; 6] = ["text", "application", "image", "audio", "video", "font"];
    let essence = value.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let Some((top, subtype)) = essence.split_once('/') else {
        return essence == "attachment" || EXTENSIONS.contains(&essence.as_str());
    };
    // Any XML may hold XHTML, and a browser guesses what an unknown type is.
    let is_active = matches!(subtype, "html" | "xml" | "xsl" | "unknown" | "*" | "")
        || ["+xml", "script"].iter().any(|ending| subtype.ends_with(ending));
    TOP_LEVEL_TYPES.contains(&top) && !is_active && !subtype.contains(UNKNOWN_PART)
}

/// The template of `"a; b=%s" % value`, `"a; b={}".format(value)` or `Sprintf("a; b=%s", value)`, up to its first `;`.
pub(super) fn start_of_format<'a>(code: &Code<'a>, text: Spot) -> Option<&'a str> {
    let template = match code.op(text) {
        Op::Binary { operator: Binary::Remainder, left, .. } => code.constant_text(text.with(left)),
        Op::Call(_) if matches!(method_name(code, text), Some("format" | "formatted" | "Sprintf")) => {
            let operands = Operands::of(&code.program[text.function], text.value);
            let mut candidates = operands.receiver.into_iter().chain(operands.arguments.first().map(|it| it.value));
            candidates.find_map(|value| code.constant_text(text.with(value)))
        }
        _ => None,
    };
    Some(template?.split_once(';')?.0).filter(|start| !start.contains(['%', '{']))
}

/// Where a list's first item comes from.
pub(super) enum ListStart {
    Item(Spot),
    /// That of another list.
    List(Spot),
    /// The first word of this text.
    Words(Spot),
}

pub(super) fn start_of_list(code: &Code<'_>, list: Spot) -> Option<ListStart> {
    let origin = code.origin_through_helpers(list);
    if [list, origin].into_iter().any(|list| may_get_new_start(code, list)) {
        return None;
    }
    let body = &code.program[origin.function];
    let Operands { receiver, arguments } = Operands::of(body, origin.value);
    let first = arguments.first().map(|argument| origin.with(argument.value));
    match (code.op(origin), method_name(code, origin)) {
        (Op::Allocate(_), _) => match code.items(origin, Some(0))[..] {
            [item, ..] if body.span(origin.value).contains(body.span(item.value)) => Some(ListStart::Item(item)),
            _ => None,
        },
        (Op::Binary { operator: Binary::Add, left, .. }, _) => Some(ListStart::List(origin.with(left))),
        (Op::Call(_), Some("split")) => {
            // `shlex.split(text)`, as opposed to `text.split(" ")`.
            let receiver = origin.with(receiver?);
            let is_module = code.links[origin.function]
                .meanings(receiver.value)
                .any(|it| matches!(it, Meaning::External(_)))
                && matches!(code.op(receiver), Op::Load { variable, .. } if code.is_imported(origin.function.file.with(variable)));
            match first {
                Some(text) if is_module => Some(ListStart::Words(text)),
                Some(separator) if code.constant_text(separator) != Some(" ") => None,
                _ => Some(ListStart::Words(receiver)),
            }
        }
        _ => None,
    }
}

/// Whether the function does more to the list than read it or add to its end.
fn may_get_new_start(code: &Code<'_>, list: Spot) -> bool {
    let body = &code.program[list.function];
    let (made, is_it) = (uncopied(body, list.value), |value| uncopied(body, value) == uncopied(body, list.value));
    body.instructions.iter().any(|(at, instruction)| match instruction.op {
        Op::WriteElement { object, .. } => is_it(object) && !body.span(made).contains(instruction.span),
        Op::Call(call) if body.calls[call].receiver.is_some_and(is_it) => {
            !matches!(method_name(code, list.with(at)), Some("append" | "extend" | "push"))
        }
        _ => false,
    })
}
