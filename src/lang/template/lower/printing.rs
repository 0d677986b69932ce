//! Where a printed value goes: into the page as it is, into a place that escaping does not protect, or into a script.

use super::Lowerer;
use crate::ir::*;
use crate::lang::template::steps::*;

/// Filters and functions whose work a script undoes when it reads the string that they made.
const SCRIPT_ENCODERS: [&str; 12] = [
    "tojson",
    "json",
    "json_encode",
    "dump",
    "stringify",
    "escapejs",
    "js",
    "js_string",
    "json_string",
    "e",
    "escape",
    "html",
];

/// The value that a script gets when it reads what is printed.
fn as_script_reads(printed: &Expr) -> &Expr {
    let is_encoder = |callee: &Expr| matches!(&callee.kind, Kind::Filter(name) | Kind::Name(name) | Kind::Field(_, name) if SCRIPT_ENCODERS.contains(&&**name));
    match &printed.kind {
        Kind::Raw(value) => as_script_reads(value),
        Kind::Call(callee, arguments) if is_encoder(callee) && !arguments.is_empty() => {
            as_script_reads(&arguments[0].1)
        }
        _ => printed,
    }
}

impl Lowerer<'_> {
    pub(super) fn print_raw(&mut self, source: &Expr, span: Span) -> ValueId {
        let (value, page) = (self.expression(source), self.global("page", span));
        self.builder.write_field(page, "unescaped", value, span);
        self.builder.constant(Constant::Null, span)
    }

    pub(super) fn print_escaped(&mut self, source: &Expr) {
        let (span, value) = (source.span, self.expression(source));
        let places = &self.parsed.places;
        let place = places.get(places.partition_point(|place| place.0.end <= span.start));
        let Some(&(_, markup)) = place.filter(|place| place.0.contains(span)) else { return };
        let (filters, page) = (self.global("filters", span), self.global("page", span));
        let escape = self.builder.read_field(filters, "e", span);
        let escaped =
            self.emit_call((escape, span), None, &[Argument { kind: ArgumentKind::Positional, value, span }], span);
        let markup = Constant::String(self.builder.name(markup));
        let parts = [self.builder.constant(markup, span), escaped];
        let parts = self.builder.operands(&parts);
        let text = self.builder.emit(Op::Concat(parts), span);
        self.builder.write_field(page, "escaped", text, span);
    }

    /// Hands a value that is printed inside a script to that script.
    pub(super) fn fill_holes(&mut self, printed: &Expr) {
        let (holes, span) = (self.holes, printed.span);
        let later = &holes[holes.partition_point(|hole| hole.span.end <= span.start)..];
        for hole in later.iter().take_while(|hole| hole.span.contains(span)) {
            let mut value = self.expression(as_script_reads(printed));
            value = self.call_page("script", &[value], span);
            if let Some(before) = &hole.before {
                let parts = [self.builder.string(before, span), value];
                let parts = self.builder.operands(&parts);
                value = self.builder.emit(Op::Concat(parts), span);
            }
            // One string may have several holes.
            let earlier = self.builder.load(hole.variable, span);
            value = self.builder.binary(Binary::Either, value, earlier, span);
            self.builder.store(hole.variable, value, span);
        }
    }
}
