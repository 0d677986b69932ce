//! Puts together the SQL that a call is given, as far as the source text shows it.

use crate::ir::*;
use crate::link::SiteKind;
use crate::risk::code::{Code, Operands, Spot};
use crate::risk::limits::{MAX_CHAIN_LENGTH, MAX_LITERAL_LENGTH, MAX_STATEMENT_LENGTH};
use crate::risk::matching::{Matched, Matches};
use crate::risk::rules::{PropagatorRule, Root};
use crate::risk::sql::{Statement, UNKNOWN_PART};

pub(super) fn models_at<'a>(
    code: &Code<'a>,
    matches: &'a Matches,
    call: Spot,
) -> impl Iterator<Item = &'a PropagatorRule> + use<'a> {
    let (rules, met) =
        (code.rules, matches.at(call.function, call.value).filter(|it| it.1.part == Matched::Instruction));
    met.filter_map(move |(_, found)| rules[found.rule].propagator())
}

/// What holds the SQL of a method without a body: its annotation, or a call in the mapping file that stands for it.
pub(in crate::risk) fn declared_statement(code: &Code<'_>, matches: &Matches, call: Spot) -> Option<Spot> {
    let method = code.declared_callee(call).filter(|&method| !code.has_body(method))?;
    let decorations = code.program.facts(method.file).decorations.iter();
    let annotations = decorations
        .filter(|it| it.subject == Decorated::Function(method.id))
        .map(|it| Spot { function: method.file.with(it.function), value: it.call });
    let links = code.links[call.function].calls_at(call.value).iter().filter(|link| link.kind == SiteKind::Template);
    let mapped = links
        .flat_map(|link| code.followed(link))
        .flat_map(|(function, _)| matches[function].iter().map(move |found| Spot { function, value: found.at }));
    annotations.chain(mapped).find(|&it| models_at(code, matches, it).any(|model| !model.statement.is_empty()))
}

pub(super) fn statement_at<'a>(code: &Code<'a>, matches: &'a Matches, call: Spot) -> Option<Statement> {
    let mut writer = Writer { code, matches, text: String::new(), steps: 0 };
    writer.statement_of(call, 0)?;
    Statement::parse(&writer.text)
}

struct Writer<'a, 'c> {
    code: &'c Code<'a>,
    matches: &'a Matches,
    text: String,
    steps: usize,
}

impl Writer<'_, '_> {
    fn statement_of(&mut self, call: Spot, depth: usize) -> Option<()> {
        let code = self.code;
        let model = models_at(code, self.matches, call).find(|model| !model.statement.is_empty())?;
        let argument = model.statement.iter().find_map(|place| code.spots(place, call).first().copied())?;
        if code.op(code.origin(argument)) != Op::Allocate(Shape::List) {
            self.write(argument, depth + 1);
            return Some(());
        }
        // The pieces of a tagged template have values between them, and an annotation's lines have none.
        for (index, piece) in code.items(argument, None).into_iter().enumerate() {
            self.text.push_str(if index > 0 && model.binds.is_some() { " ? " } else { " " });
            self.write(piece, depth + 1);
        }
        Some(())
    }

    fn write(&mut self, spot: Spot, depth: usize) {
        self.steps += 1;
        if self.steps > MAX_LITERAL_LENGTH || depth > MAX_CHAIN_LENGTH || self.text.len() > MAX_STATEMENT_LENGTH {
            return;
        }
        let (code, spot) = (self.code, self.code.origin_through_helpers(spot));
        let body = &code.program[spot.function];
        match code.op(spot) {
            _ if let Some(text) = code.text_of(spot) => self.text.push_str(text),
            Op::Concat(parts) => body.operands(parts).iter().for_each(|&part| self.write(spot.with(part), depth + 1)),
            Op::Binary { operator: Binary::Add, left, right } => {
                [left, right].into_iter().for_each(|part| self.write(spot.with(part), depth + 1));
            }
            Op::Binary { operator: Binary::Remainder, left, .. } => self.format(spot.with(left), &[], depth),
            // What branches add is mostly conditions.
            Op::Phi(inputs) if let Some(&first) = body.operands(inputs).iter().find(|&&it| it < spot.value) => {
                self.write(spot.with(first), depth + 1);
            }
            Op::Call(_) if self.statement_of(spot, depth).is_some() => {}
            Op::Call(_) => self.write_result(spot, depth),
            _ => self.text.push_str(UNKNOWN_PART),
        }
    }

    fn write_result(&mut self, call: Spot, depth: usize) {
        let (code, operands) = (self.code, Operands::of(&self.code.program[call.function], call.value));
        let arguments: Vec<Spot> = operands.arguments.iter().map(|argument| call.with(argument.value)).collect();
        if let Some(place) = models_at(code, self.matches, call).find_map(|model| model.template.as_ref())
            && let Some(&template) = code.spots(place, call).first()
        {
            return self.format(template, &arguments[usize::from(place.root != Root::Receiver)..], depth);
        }
        // A call around the whole statement trims it, or gives it another type or other placeholders.
        let start = self.text.len();
        for operand in operands.receiver.map(|it| call.with(it)).into_iter().chain(arguments.first().copied()) {
            if self.text.trim().is_empty() {
                self.write(operand, depth + 1);
                self.text.truncate(if self.text[start..].contains(char::is_whitespace) {
                    self.text.len()
                } else {
                    start
                });
            }
        }
        self.text.push_str(if self.text.len() == start { UNKNOWN_PART } else { "" });
    }

    fn format(&mut self, template: Spot, values: &[Spot], depth: usize) {
        let start = self.text.len();
        self.write(template, depth + 1);
        let (template, mut values) = (self.text.split_off(start), values.iter());
        let uses_braces = template.contains("{}");
        let marks: &[&str] = if uses_braces { &["{}"] } else { &["%s", "%v", "%d"] };
        let mut rest = &template[..];
        while let Some(at) = marks.iter().filter_map(|mark| rest.find(mark)).min() {
            self.text.push_str(&rest[..at]);
            match values.next() {
                Some(&value) => self.write(value, depth + 1),
                None => self.text.push_str(UNKNOWN_PART),
            }
            rest = &rest[at + 2..];
        }
        self.text.push_str(rest);
    }
}
