//! `json!({ "key": value })`, as a map whose keys stay apart.

use super::Lowerer;
use crate::ir::*;
use crate::lang::rust::tree::Node;

impl<'a> Lowerer<'a> {
    /// `pieces` are the keys and values at every depth, in order. What is nested counts as its outermost key's value.
    pub(super) fn json_object(&mut self, call: Node<'a>, pieces: &[Node<'a>]) -> Option<ValueId> {
        let (span, text) = (call.span(), self.text);
        let between = |start: u32, end: u32| text.get(start as usize..end as usize).unwrap_or_default();
        let mut entries: Vec<(Node<'a>, Vec<(Node<'a>, i32)>)> = Vec::new();
        let (mut depth, mut end) = (0, span.start);
        for &piece in pieces {
            depth += depth_change(between(end, piece.span().start));
            end = piece.span().end;
            // The macro's own brackets are the first level.
            if depth == 2 && between(end, span.end).trim_start().starts_with(':') {
                entries.push((piece, Vec::new()));
            } else {
                entries.last_mut()?.1.push((piece, depth));
            }
        }
        entries.first()?;
        let object = self.builder.emit(Op::Allocate(Shape::Map), span);
        for (written_key, parts) in entries {
            let key = self.expression(written_key);
            let values: Vec<ValueId> = parts.iter().map(|part| self.expression(part.0)).collect();
            let value = match parts[..] {
                [(_, 2)] => values[0],
                _ => {
                    let span = written_key.span();
                    // Each is taken whole, since its own keys are now at an unknown depth.
                    let mut whole = self.null(span);
                    for value in values {
                        let operands = self.builder.operands(&[value]);
                        let part = self.builder.emit(Op::Concat(operands), span);
                        whole = self.builder.binary(Binary::Either, whole, part, span);
                    }
                    whole
                }
            };
            self.builder.emit(Op::WriteElement { object, key, value }, written_key.span());
        }
        Some(object)
    }
}

fn depth_change(punctuation: &str) -> i32 {
    let code = punctuation.lines().filter_map(|line| line.split("//").next());
    code.flat_map(str::chars).map(|it| i32::from("([{".contains(it)) - i32::from(")]}".contains(it))).sum()
}
