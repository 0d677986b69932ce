//! Follows a value back to where it is made, under one chain of callers.

use smallvec::SmallVec;

use crate::ir::*;
use crate::link::{Binding, Passed, SiteKind, Slot, Via};
use crate::risk::code::{Code, Operands, Spot, uncopied};
use crate::risk::entry_points::{Lookups, callee_name};
use crate::risk::limits::{MAX_REQUEST_DEPTH, MAX_REQUEST_OPTIONS, MAX_REQUEST_STEPS};
use crate::risk::rules::{Place, Root, Selector};

/// How the names of parameters end that take a whole path, and not one part of it.
const PATH_NAMES: [&str; 7] = ["url", "uri", "path", "endpoint", "route", "href", "resource"];

/// What is known of one run of a function.
#[derive(Clone, Copy)]
pub(super) struct Frame {
    pub function: FunctionRef,
    pub call: Option<(Spot, Binding)>,
    /// That of its receiver.
    pub class: Option<ClassRef>,
}

/// A later frame of a function hides an earlier one.
pub(super) type Stack = SmallVec<[Frame; 2]>;

/// An empty list of these is a null, or something that is left out.
#[derive(Clone)]
pub(super) enum Value {
    Made(Spot, Stack),
    Text(String),
    Unknown,
    /// A parameter that is named like a path, and that the stack does not give.
    OpenPath,
}

pub(super) struct Reader<'r, 'a> {
    pub code: &'a Code<'a>,
    pub lookups: &'r Lookups<'a>,
    /// The function of the stack's outermost call.
    outermost: FunctionRef,
    /// The class that its receiver is taken to have.
    pub assumed: Option<ClassRef>,
    /// The functions whose callers would say more.
    pub open: Vec<FunctionRef>,
    /// The receiver's class, if its subclasses each have their own value of something that was read.
    pub varying: Option<ClassRef>,
    steps: usize,
    depth: usize,
}

impl<'r, 'a> Reader<'r, 'a> {
    pub(super) fn new(
        code: &'a Code<'a>,
        lookups: &'r Lookups<'a>,
        outermost: FunctionRef,
        assumed: Option<ClassRef>,
    ) -> Self {
        Self { code, lookups, outermost, assumed, open: Vec::new(), varying: None, steps: 0, depth: 0 }
    }

    /// Gives `otherwise` past a bound, which also ends every cycle.
    pub(super) fn bounded<T>(&mut self, otherwise: T, read: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.steps > MAX_REQUEST_STEPS || self.depth >= MAX_REQUEST_DEPTH {
            return otherwise;
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    pub(super) fn at_place(&mut self, place: &Place, call: Spot, stack: &Stack) -> Vec<Value> {
        let operands = Operands::of(&self.code.program[call.function], call.value);
        let mut found = Vec::new();
        for root in operands.select(&place.root, self.code.names(call.function.file)) {
            let given = self.values(call.with(root), stack);
            let is_spread =
                operands.arguments.iter().any(|it| it.value == root && it.kind == ArgumentKind::KeywordSpread);
            found.extend(match &place.root {
                Root::Argument { keyword: Some(name), .. } if is_spread => self.fields(given, name),
                _ => given,
            });
        }
        place.selectors.iter().fold(found, |found, selector| match selector {
            Selector::Field(name) => self.fields(found, name),
            _ => Vec::new(),
        })
    }

    pub(super) fn values(&mut self, spot: Spot, stack: &Stack) -> Vec<Value> {
        let (code, body) = (self.code, &self.code.program[spot.function]);
        let spot = spot.with(uncopied(body, spot.value));
        self.bounded(vec![Value::Unknown], |reader| match code.op(spot) {
            Op::Constant(Constant::Null) => Vec::new(),
            Op::Phi(inputs) => reader.merged(spot, body.operands(inputs), stack),
            Op::Binary { operator: Binary::Either, left, right } => {
                let given = reader.values(spot.with(left), stack);
                if given.is_empty() { reader.values(spot.with(right), stack) } else { given }
            }
            Op::Binary { operator: Binary::Nearer, left, right } => {
                [left, right].into_iter().flat_map(|it| reader.values(spot.with(it), stack)).collect()
            }
            Op::Unary { operator: Unary::Fresh, value } => reader.values(spot.with(value), stack),
            Op::Parameter(index) => reader.parameter(spot.function, index, stack),
            Op::Load { .. } | Op::Global(_) | Op::Import(_) => reader.stored(spot, stack),
            Op::ReadField { object, name } => reader.member(spot, object, &code.names(spot.function.file)[name], stack),
            Op::ReadElement { object, key } => match code.constant_text(spot.with(key)) {
                Some(name) => reader.member(spot, object, name, stack),
                None => vec![Value::Unknown],
            },
            Op::Call(_) => reader.results(spot, stack),
            _ => vec![Value::Made(spot, stack.clone())],
        })
    }

    /// A helper that appends an argument under a condition is taken to do so whenever that is given.
    fn merged(&mut self, phi: Spot, inputs: &[ValueId], stack: &Stack) -> Vec<Value> {
        let (body, mut extended) = (&self.code.program[phi.function], Vec::new());
        for &input in inputs.iter().filter(|_| frame_of(stack, phi.function).is_some()) {
            let Op::Binary { operator: Binary::Add, left, right } = body.op(uncopied(body, input)) else { continue };
            let (right, mut parts) = (uncopied(body, right), vec![right]);
            if matches!(body.op(right), Op::Concat(_) | Op::Binary { operator: Binary::Add, .. }) {
                body.for_each_operand(right, |part| parts.push(part));
            }
            if parts.into_iter().any(|it| is_parameter(body, it) && !self.values(phi.with(it), stack).is_empty()) {
                extended.push(uncopied(body, left));
            }
        }
        let kept = inputs.iter().filter(|&&it| !extended.contains(&uncopied(body, it)));
        kept.flat_map(|&it| if it < phi.value { self.values(phi.with(it), stack) } else { vec![Value::Unknown] })
            .collect()
    }

    pub(super) fn is_outermost(&self, function: FunctionRef) -> bool {
        let around = |it: &FunctionRef| Some(it.file.with(self.code.program[*it].parent?));
        std::iter::successors(Some(self.outermost), around).any(|it| it == function)
    }

    pub(super) fn leave_open(&mut self, function: FunctionRef) {
        self.open.extend((!self.open.contains(&function)).then_some(function));
    }

    fn parameter(&mut self, function: FunctionRef, index: u32, stack: &Stack) -> Vec<Value> {
        let code = self.code;
        match frame_of(stack, function) {
            Some((Frame { call: Some((call, binding)), .. }, outer)) => {
                self.argument(function, index, call, binding, &outer)
            }
            Some((Frame { class: Some(class), .. }, outer)) => {
                self.constructor_argument(function, index, class, &outer)
            }
            None if self.is_outermost(function) => {
                self.leave_open(function);
                let name = code.program[function].signature.parameters[index as usize].name;
                let name = name.map(|it| code.names(function.file)[it].to_lowercase()).unwrap_or_default();
                vec![if PATH_NAMES.iter().any(|it| name.ends_with(it)) { Value::OpenPath } else { Value::Unknown }]
            }
            _ => vec![Value::Unknown],
        }
    }

    pub(super) fn argument(
        &mut self,
        callee: FunctionRef,
        index: u32,
        call: Spot,
        binding: Binding,
        stack: &Stack,
    ) -> Vec<Value> {
        let (code, mut found) = (self.code, Vec::new());
        let arguments = Operands::of(&code.program[call.function], call.value).arguments;
        binding.for_each_slot(
            (&arguments, code.names(call.function.file)),
            (&code.program[callee].signature.parameters, code.names(callee.file)),
            |argument, passed, slot| match (passed, slot) {
                (Passed::Whole, Slot::Parameter(it)) if it == index => {
                    found.extend(self.values(call.with(arguments[argument].value), stack));
                }
                (_, Slot::Parameter(it) | Slot::InRest(it, _) | Slot::InKeywordRest(it, _)) if it == index => {
                    found.push(Value::Unknown);
                }
                _ => {}
            },
        );
        found
    }

    fn stored(&mut self, read: Spot, stack: &Stack) -> Vec<Value> {
        let mut variables: Vec<VariableRef> = self.code.variables(read.function, read.value).collect();
        if let (Op::Load { variable, .. }, true) = (self.code.op(read), variables.is_empty()) {
            variables.push(read.function.file.with(variable));
        }
        let stores: Vec<Spot> = variables.into_iter().flat_map(|it| self.lookups.stores_of(it)).collect();
        let found: Vec<Value> = stores.into_iter().flat_map(|it| self.values(it, stack)).collect();
        if found.is_empty() { vec![Value::Made(read, stack.clone())] } else { found }
    }

    fn member(&mut self, read: Spot, object: ValueId, name: &str, stack: &Stack) -> Vec<Value> {
        if self.code.variables(read.function, read.value).next().is_some() {
            return self.stored(read, stack);
        }
        let objects = self.values(read.with(object), stack);
        let mut found = self.fields(objects, name);
        if found.iter().all(|it| matches!(it, Value::Unknown)) && self.varying.is_none() {
            let by_type = match self.classes(read.with(object))[..] {
                [class] => self.member_of_class(class, name, stack),
                _ => Vec::new(),
            };
            // The read itself is kept, since the name of an outside constant may say what it is.
            found =
                if by_type.is_empty() && !found.is_empty() { vec![Value::Made(read, stack.clone())] } else { by_type };
        }
        found
    }

    fn fields(&mut self, objects: Vec<Value>, name: &str) -> Vec<Value> {
        objects.into_iter().flat_map(|object| self.field(object, name)).collect()
    }

    fn field(&mut self, object: Value, name: &str) -> Vec<Value> {
        let Value::Made(spot, stack) = &object else { return vec![Value::Unknown] };
        let (code, spot) = (self.code, *spot);
        self.bounded(vec![Value::Unknown], |reader| match code.op(spot) {
            Op::Allocate(_) => reader.field_of_literal(spot, name, stack),
            Op::Constant(_) | Op::Concat(_) | Op::Binary { operator: Binary::Add, .. } => Vec::new(),
            Op::Call(_) if callee_name(code, spot) == "URL" => reader.part_of_url(&object, name),
            _ => {
                let classes = reader.classes_for(spot, name, stack);
                let found: Vec<Value> =
                    classes.into_iter().flat_map(|it| reader.member_of_class(it, name, stack)).collect();
                if found.is_empty() { vec![Value::Unknown] } else { found }
            }
        })
    }

    /// What is spread into it counts only where that is known to have the field, or nothing else has.
    fn field_of_literal(&mut self, literal: Spot, name: &str, stack: &Stack) -> Vec<Value> {
        let (code, mut unknown) = (self.code, Vec::new());
        for write in self.lookups.additions_to(literal).into_iter().rev() {
            match code.op(write) {
                Op::WriteField { name: key, value, .. } if code.names(write.function.file)[key] == *name => {
                    return self.values(write.with(value), stack);
                }
                Op::WriteElement { key, value, .. } if code.constant_text(write.with(key)) == Some(name) => {
                    return self.values(write.with(value), stack);
                }
                Op::Merge { from, .. } => {
                    let objects = self.values(write.with(from), stack);
                    let found = self.fields(objects, name);
                    if found.iter().any(|it| !matches!(it, Value::Unknown)) {
                        return found;
                    }
                    unknown.extend(found);
                }
                _ => {}
            }
        }
        unknown
    }

    /// What the repo's functions return to the call. Any other call stands for itself.
    fn results(&mut self, call: Spot, stack: &Stack) -> Vec<Value> {
        let (code, itself) = (self.code, || vec![Value::Made(call, stack.clone())]);
        let links = code.links[call.function].calls_at(call.value);
        let Some(link) = links.first().filter(|it| it.kind == SiteKind::Written(CallKind::Call)) else {
            return itself();
        };
        let frame = |function, binding| Frame { function, call: Some((call, binding)), class: None };
        let targets = code.followed(link).filter(|it| it.1.via != Via::Constructor);
        let mut frames: Vec<Frame> = targets.map(|(function, target)| frame(function, target.binding)).collect();
        if let Some(own) = self.own_callees(call, stack) {
            frames = own.into_iter().map(|it| frame(it, Binding::default())).collect();
        }
        if frames.is_empty() || frames.len() > MAX_REQUEST_OPTIONS {
            return itself();
        }
        let found: Vec<Value> = frames.into_iter().flat_map(|frame| self.returned(frame, stack)).collect();
        if found.is_empty() { itself() } else { found }
    }

    pub(super) fn returned(&mut self, frame: Frame, stack: &Stack) -> Vec<Value> {
        let (function, inside) = (frame.function, stack.iter().copied().chain([frame]).collect());
        let results = self.code.program[function].blocks.rows().iter().filter_map(|block| match block.exit {
            Exit::Return { value, .. } => value,
            _ => None,
        });
        results.flat_map(|value| self.values(Spot { function, value }, &inside)).collect()
    }
}

/// With the stack of its caller.
pub(super) fn frame_of(stack: &Stack, function: FunctionRef) -> Option<(Frame, Stack)> {
    let mut outer = stack.clone();
    let frame = outer.remove(stack.iter().rposition(|it| it.function == function)?);
    Some((frame, outer))
}

pub(super) fn is_parameter(body: &Function, value: ValueId) -> bool {
    match body.op(uncopied(body, value)) {
        Op::Binary { operator: Binary::Either, left, .. } => is_parameter(body, left),
        op => matches!(op, Op::Parameter(_)),
    }
}
