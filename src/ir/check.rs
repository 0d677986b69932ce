//! The laws that every front end's output obeys.

use rustc_hash::FxHashSet;

use super::*;

impl FileFacts {
    /// Describes each broken law.
    pub(crate) fn broken_laws(&self) -> Vec<String> {
        let mut broken = Vec::new();
        self.check_definitions(&mut broken);
        for (id, function) in self.functions.iter() {
            let symbol = &self.names[self.definitions[function.definition].symbol];
            self.check_function(id, function, |law| broken.push(format!("{symbol}: {law}")));
        }
        for decoration in self.decorations.iter().filter(|it| !matches!(it.subject, Decorated::Field(..))) {
            let function = &self.functions[decoration.function];
            if !matches!(function.op(decoration.call), Op::Call(call) if function.calls[call].kind == CallKind::Decorator)
            {
                broken.push("a decoration is not a decorator call".to_owned());
            }
        }
        broken
    }

    fn is_in_text(&self, span: Span) -> bool {
        self.text.get(span.start as usize..span.end as usize).is_some()
    }

    fn check_definitions(&self, broken: &mut Vec<String>) {
        let mut symbols = FxHashSet::default();
        let mut end_of_last_child: Table<DefinitionId, u32> = vec![0; self.definitions.len()].into();
        for &id in &self.definitions_in_order {
            let definition = &self.definitions[id];
            let mut report = |law| broken.push(format!("{}: {law}", &self.names[definition.symbol]));
            if !symbols.insert(definition.symbol) {
                report("its symbol is not unique");
            }
            if !self.is_in_text(definition.span) || !definition.span.contains(definition.name_span) {
                report("its span is outside the text, or its name outside its span");
            }
            if let Some(parent) = definition.parent
                && std::mem::replace(&mut end_of_last_child[parent], definition.span.end) > definition.span.start
            {
                report("it overlaps the definition before it");
            }
        }
        for field in self.fields.iter().filter(|field| !self.is_in_text(field.span) || !symbols.insert(field.symbol)) {
            broken.push(format!("{}: its span is outside the text, or its symbol is taken", &self.names[field.symbol]));
        }
    }

    fn check_function(&self, id: FunctionId, function: &Function, mut report: impl FnMut(String)) {
        for (block_id, block) in function.blocks.iter() {
            for value in block.values() {
                if let Some(law) = self.law_broken_by(id, block_id, value) {
                    report(format!("%{} {law}", value.0));
                }
            }
            if block.exit.operand().is_some_and(|operand| operand.0 >= block.instructions.end) {
                report(format!("the exit of block {} uses a later value", block_id.0));
            }
        }
    }

    fn law_broken_by(&self, id: FunctionId, block: BlockId, value: ValueId) -> Option<&'static str> {
        let function = &self.functions[id];
        let mut latest_operand = None;
        function.for_each_operand(value, |operand| latest_operand = latest_operand.max(Some(operand)));
        match function.op(value) {
            _ if !self.is_in_text(function.span(value)) => Some("has a span outside the text"),
            Op::Phi(inputs) => (function.operands(inputs).len() != function.predecessors(block).len())
                .then_some("does not have one input for each predecessor"),
            _ if latest_operand >= Some(value) => Some("uses a later value"),
            Op::Parameter(index) if index as usize >= function.signature.parameters.len() => {
                Some("is not in the signature")
            }
            Op::Receiver if function.receiver == Receiver::None => Some("reads a receiver that the function lacks"),
            Op::Load { variable, .. } | Op::Store { variable, .. }
                if !self.encloses(self.variables[variable].owner, id) =>
            {
                Some("reaches a variable of a function that does not enclose it")
            }
            Op::Closure(inner) if self.functions[inner].parent != Some(id) => Some("makes another function's closure"),
            Op::Call(call) if !self.is_in_text(function.calls[call].callee_span) => {
                Some("has a callee outside the text")
            }
            _ => None,
        }
    }

    fn encloses(&self, outer: FunctionId, inner: FunctionId) -> bool {
        std::iter::successors(Some(inner), |&function| self.functions[function].parent)
            .any(|function| function == outer)
    }
}
