//! Emits instructions and blocks into the function being lowered.

use super::FileBuilder;
use super::buffers::Buffers;
use crate::ir::*;

/// A place to jump to. It becomes a block when it is entered, which must happen exactly once if
/// anything jumps to it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Label(u32);

pub(super) struct OpenBody {
    pub function: FunctionId,
    /// Until the body is closed, exits and handlers hold label numbers.
    block_of_label: Vec<Option<BlockId>>,
    /// Where the current block starts, or nothing right after an exit.
    block_start: Option<u32>,
    handler: Option<Label>,
}

impl Label {
    fn placeholder(self) -> BlockId {
        BlockId(self.0)
    }
}

impl FileBuilder {
    /// Sends instructions to `function` until the matching [`Self::close_body`].
    pub(crate) fn open_body(&mut self, function: FunctionId) {
        self.spare_buffers.pop().unwrap_or_default().lend_to(&mut self.facts.functions[function]);
        self.open.push(OpenBody { function, block_of_label: Vec::new(), block_start: Some(0), handler: None });
    }

    pub(crate) fn close_body(&mut self) {
        if self.body().block_start.is_some() {
            let end = self.facts.definitions[self.facts.functions[self.current_function()].definition].span.end;
            self.return_value(None, Span::new(end, end));
        }
        let body = self.open.pop().expect("a function is open");
        for block in self.facts.functions[body.function].blocks.rows_mut() {
            for target in block.exit.targets_mut().into_iter().chain([block.handler.as_mut()]).flatten() {
                *target = body.block_of_label[target.index()].expect("a label that is jumped to is entered");
            }
        }
        self.spare_buffers.push(Buffers::take_back_from(&mut self.facts.functions[body.function]));
    }

    pub(crate) fn current_function(&self) -> FunctionId {
        self.open.last().expect("a function is open").function
    }

    fn body(&mut self) -> &mut OpenBody {
        self.open.last_mut().expect("a function is open")
    }

    fn function(&mut self) -> &mut Function {
        let current = self.current_function();
        &mut self.facts.functions[current]
    }

    /// Code after an exit gets a block that nothing reaches: its calls still belong in the graph.
    pub(crate) fn emit(&mut self, op: Op, span: Span) -> ValueId {
        let value = self.function().instructions.push(Instruction { op, span });
        self.body().block_start.get_or_insert(value.0);
        value
    }

    pub(crate) fn constant(&mut self, constant: Constant, span: Span) -> ValueId {
        self.emit(Op::Constant(constant), span)
    }

    pub(crate) fn string(&mut self, text: &str, span: Span) -> ValueId {
        let name = self.name(text);
        self.constant(Constant::String(name), span)
    }

    pub(crate) fn unary(&mut self, operator: Unary, value: ValueId, span: Span) -> ValueId {
        self.emit(Op::Unary { operator, value }, span)
    }

    pub(crate) fn binary(&mut self, operator: Binary, left: ValueId, right: ValueId, span: Span) -> ValueId {
        self.emit(Op::Binary { operator, left, right }, span)
    }

    pub(crate) fn read_field(&mut self, object: ValueId, name: &str, span: Span) -> ValueId {
        let name = self.name(name);
        self.emit(Op::ReadField { object, name }, span)
    }

    pub(crate) fn write_field(&mut self, object: ValueId, name: &str, value: ValueId, span: Span) {
        let name = self.name(name);
        self.emit(Op::WriteField { object, name, value }, span);
    }

    pub(crate) fn load(&mut self, variable: VariableId, span: Span) -> ValueId {
        self.emit(Op::Load { variable, known: None }, span)
    }

    pub(crate) fn store(&mut self, variable: VariableId, value: ValueId, span: Span) {
        // A handler must also see the variable as it was before this store.
        if self.body().handler.is_some() {
            self.split_block();
        }
        self.emit(Op::Store { variable, value }, span);
    }

    /// From here on the variable is known to have a type, as after `isinstance`. This has no effect
    /// on a variable that other functions assign.
    pub(crate) fn narrow(&mut self, variable: VariableId, ty: TypeId, span: Span) {
        let value = self.load(variable, span);
        let value = self.emit(Op::Cast { value, ty }, span);
        // Until SSA conversion, a copy marks a narrowing.
        self.emit(Op::Copy { variable, value }, span);
    }

    /// Stores the operands of an [`Op::Concat`], [`Op::Class`] or [`Op::Unknown`].
    pub(crate) fn operands(&mut self, values: &[ValueId]) -> Run {
        Run::append(&mut self.function().operands, values.iter().copied())
    }

    pub(crate) fn call(&mut self, call: NewCall<'_>) -> ValueId {
        let NewCall { kind, callee, callee_span, receiver, arguments, type_arguments, span } = call;
        let function = self.function();
        let arguments = Run::append(&mut function.arguments, arguments.iter().copied());
        let type_arguments = Run::append(&mut function.type_arguments, type_arguments.iter().copied());
        let call = function.calls.push(Call { kind, callee, callee_span, receiver, arguments, type_arguments });
        self.emit(Op::Call(call), span)
    }

    pub(crate) fn label(&mut self) -> Label {
        let labels = &mut self.body().block_of_label;
        labels.push(None);
        Label(labels.len() as u32 - 1)
    }

    /// Starts the label's block. The current block, if it has no exit yet, falls into it.
    pub(crate) fn enter(&mut self, label: Label) {
        self.goto(label);
        let function = self.function();
        let (block, start) = (function.blocks.next_id(), function.instructions.next_id());
        let body = self.body();
        body.block_of_label[label.0 as usize] = Some(block);
        body.block_start = Some(start.0);
    }

    /// Does nothing right after another exit.
    pub(crate) fn goto(&mut self, label: Label) {
        if self.body().block_start.is_some() {
            self.exit(Exit::Goto(label.placeholder()));
        }
    }

    pub(crate) fn branch(&mut self, condition: ValueId, then: Label, otherwise: Label) {
        self.exit(Exit::Branch { condition, then: then.placeholder(), otherwise: otherwise.placeholder() });
    }

    pub(crate) fn fork(&mut self, first: Label, second: Label) {
        self.exit(Exit::Fork(first.placeholder(), second.placeholder()));
    }

    pub(crate) fn return_value(&mut self, value: Option<ValueId>, span: Span) {
        self.exit(Exit::Return { value, span });
    }

    pub(crate) fn throw(&mut self, value: ValueId, span: Span) {
        self.exit(Exit::Throw { value, span });
    }

    /// Sends exceptions from the code that follows to `handler`, and returns the previous one.
    pub(crate) fn set_handler(&mut self, handler: Option<Label>) -> Option<Label> {
        self.split_block();
        std::mem::replace(&mut self.body().handler, handler)
    }

    fn split_block(&mut self) {
        if self.body().block_start.is_some() {
            let next = self.label();
            self.enter(next);
        }
    }

    fn exit(&mut self, exit: Exit) {
        let end = self.function().instructions.next_id().0;
        let body = self.body();
        let instructions = Run { start: body.block_start.take().unwrap_or(end), end };
        let handler = body.handler.map(Label::placeholder);
        self.function().blocks.push(Block { instructions, predecessors: Run::default(), exit, handler });
    }
}

/// A call before it is stored.
pub(crate) struct NewCall<'a> {
    pub kind: CallKind,
    pub callee: ValueId,
    pub callee_span: Span,
    pub receiver: Option<ValueId>,
    pub arguments: &'a [Argument],
    pub type_arguments: &'a [TypeId],
    pub span: Span,
}
