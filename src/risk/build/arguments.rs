//! What a call is given, and how that is lined up with a callee's inputs.

use std::borrow::Cow;

use smallvec::SmallVec;

use crate::ir::*;
use crate::link::{Binding, Passed, Slot};
use crate::risk::code::Code;
use crate::risk::graph::*;
use crate::risk::heap::{Heap, Value, Write};

#[derive(Clone, Default)]
pub(super) struct Actuals<'a> {
    pub callee: Value<'a>,
    pub receiver: Value<'a>,
    pub arguments: Cow<'a, [Argument]>,
    /// One for each argument.
    pub values: SmallVec<[Value<'a>; 4]>,
    /// The call as it is written, if it is one.
    pub written: Option<&'a Call>,
    /// Whether a parameter without an argument is left to its default, as opposed to filled by outside code.
    pub is_complete: bool,
    /// What is certain of a message, for its handler's context.
    pub context: Context<'a>,
}

/// A function that a call may run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct CallTarget {
    pub function: FunctionRef,
    pub binding: Binding,
}

/// What one of a callee's inputs gets.
#[derive(Clone)]
pub(super) struct Given<'a> {
    pub input: Input,
    pub value: Value<'a>,
    /// The part of the call that it is, if it is just one. Arguments count as parameters.
    pub actual: Option<Input>,
}

pub(super) type Inputs<'a> = SmallVec<[Given<'a>; 4]>;

impl<'a> Actuals<'a> {
    pub(super) fn positional(
        callee: Value<'a>,
        receiver: Value<'a>,
        values: impl IntoIterator<Item = Value<'a>>,
    ) -> Self {
        let values: SmallVec<[Value<'a>; 4]> = values.into_iter().collect();
        let arguments = vec![unwritten(ArgumentKind::Positional); values.len()].into();
        Self { callee, receiver, arguments, values, ..Self::default() }
    }

    /// In `f.call(...)` the function is the receiver.
    pub(super) fn function_value(&self, binding: Binding) -> (&Value<'a>, Input) {
        if binding.receiver_is_first_argument && !self.receiver.is_empty() {
            (&self.receiver, Input::Receiver)
        } else {
            (&self.callee, Input::Closure)
        }
    }

    /// The inputs of a dispatch, which are the parts of the call as they are.
    pub(super) fn as_inputs(&self) -> Inputs<'a> {
        let arguments = (0..).map(Input::Parameter).zip(&self.values);
        let parts = [(Input::Receiver, &self.receiver)].into_iter().chain(arguments);
        parts.map(|(input, value)| Given { input, value: value.clone(), actual: Some(input) }).collect()
    }

    /// The receiver and the parameters. `names` are those that keywords are written in.
    pub(super) fn bind(&self, heap: &mut Heap<'a>, code: &Code<'a>, names: &Names, target: CallTarget) -> Inputs<'a> {
        let (body, own_names) = (&code.program[target.function], code.names(target.function.file));
        let parameters = &body.signature.parameters;
        let mut slots: SmallVec<[(Option<Value<'a>>, Option<Input>); 4]> =
            SmallVec::from_elem((None, None), parameters.len());
        let mut receiver =
            Given { input: Input::Receiver, value: self.receiver.clone(), actual: Some(Input::Receiver) };
        let mut collections = SmallVec::<[(u32, Value<'a>); 2]>::new();
        target.binding.for_each_slot((&self.arguments, names), (parameters, own_names), |index, passed, slot| {
            let (whole, actual) =
                (&self.values[index], (passed == Passed::Whole).then_some(Input::Parameter(index as u32)));
            let value = match passed {
                Passed::Whole => whole.clone(),
                Passed::Element(index) => heap.read(whole, index.map_or(Key::ELEMENT, Key::index)),
                Passed::Entry(name) => heap.read(whole, name.map_or(Key::ANY, |name| Key::name(&own_names[name]))),
            };
            let mut collection = |slot: u32, kind: Kind| {
                if collections.iter().all(|it| it.0 != slot) {
                    collections.push((slot, heap.allocate(kind, None).into()));
                }
                collections.iter().find(|it| it.0 == slot).map(|it| it.1.clone()).unwrap_or_default()
            };
            match slot {
                Slot::Receiver => (receiver.value, receiver.actual) = (value, actual),
                Slot::Parameter(slot) => {
                    let (given, given_actual) = &mut slots[slot as usize];
                    *given_actual = actual.filter(|_| given.is_none());
                    value.join_into(given);
                }
                Slot::InRest(slot, at) => {
                    let list = collection(slot, Kind::List);
                    if at.is_some() {
                        heap.push(&list, &value)
                    } else {
                        heap.push_any_number(&list, &value, Key::ELEMENT)
                    }
                }
                Slot::InKeywordRest(slot, name) => {
                    let map = collection(slot, Kind::Map);
                    heap.write(&map, name.map_or(Key::ANY, |name| Key::name(&names[name])), &value, Write::Add);
                }
            }
        });
        for (slot, collection) in collections {
            slots[slot as usize].1 = None;
            collection.join_into(&mut slots[slot as usize].0);
        }
        let mut inputs = Inputs::from_iter((body.receiver != Receiver::None).then_some(receiver));
        for (index, ((value, actual), parameter)) in (0..).zip(slots.into_iter().zip(parameters)) {
            let value = value.unwrap_or_else(|| match parameter.kind {
                _ if index < u32::from(target.binding.filled_parameters) => heap.derived(&self.callee, Extent::Own),
                ParameterKind::Positional | ParameterKind::KeywordOnly if self.is_complete => Known::Absent.into(),
                _ => Value::default(),
            });
            inputs.push(Given { input: Input::Parameter(index), value, actual });
        }
        inputs
    }
}

/// An argument that stands nowhere in the text.
pub(super) fn unwritten(kind: ArgumentKind) -> Argument {
    Argument { kind, value: ValueId(0), span: Span::default() }
}

/// What a callee's access path is in its caller.
pub(super) fn resolve<'a>(heap: &mut Heap<'a>, given: &[Given<'a>], path: &AccessPath) -> Value<'a> {
    let base = match path.base {
        Base::Input(input) => given.iter().find(|given| given.input == input).map(|given| given.value.clone()),
        Base::Shared(cell) => Some(heap.shared(cell).into()),
    };
    heap.read_path(&base.unwrap_or_default(), &path.keys)
}
