//! The instructions that mean more under [`NominalTyping`]: reading a method, choosing the owner of
//! a simple name, and operators, whose types choose overloads.

use smallvec::SmallVec;

use super::Evaluator;
use crate::ir::*;
use crate::link::cells::Cell;
use crate::link::environment::Environment;
use crate::link::symbol::{Key, Symbol};
use crate::link::value::{Held, Value, Values};
use crate::link::world::Nominal;
use crate::link::{Binding, Segment};

pub(super) type Methods = SmallVec<[FunctionRef; 4]>;

pub(super) fn is_function(held: &Held) -> bool {
    matches!(held.value, Value::Function { .. })
}

impl<'a> Evaluator<'a> {
    /// Gives nothing for an instruction that means the same in every language.
    pub(super) fn nominal_step(&mut self, nominal: &Nominal, op: Op) -> Option<Values> {
        let boolean = || Some(Value::instance(nominal.boolean).into());
        match op {
            Op::ReadField { object, name } => {
                let name = self.world.key(self.function.file.with(name));
                match (self.call_of(self.at), name.text.strip_prefix(nominal.reference_prefix)) {
                    (Some(call), _) => Some(self.methods(nominal, object, name, Some(call))),
                    (_, Some(referred)) => Some(self.methods(nominal, object, Key::of(referred), None)),
                    (None, None) => None,
                }
            }
            Op::Constant(Constant::Boolean(_)) | Op::Unary { operator: Unary::Not, .. } => boolean(),
            Op::Unary { operator: Unary::Negate | Unary::ToNumber, value } => Some(self.promoted(nominal, &[value])),
            Op::Binary { operator, left, right } => match operator {
                Binary::Nearer => self.nearer(left, right),
                Binary::Add if self.is_string(left) || self.is_string(right) => {
                    Some(self.dialect.string.map(Value::instance).into())
                }
                Binary::Add
                | Binary::Subtract
                | Binary::Multiply
                | Binary::Divide
                | Binary::Remainder
                | Binary::BitOr
                | Binary::Arithmetic => Some(self.promoted(nominal, &[left, right])),
                Binary::Equal
                | Binary::NotEqual
                | Binary::Less
                | Binary::LessOrEqual
                | Binary::Greater
                | Binary::GreaterOrEqual
                | Binary::InstanceOf => boolean(),
                _ => None,
            },
            _ => None,
        }
    }

    /// The call that an instruction fetches the method of.
    fn call_of(&self, read: ValueId) -> Option<&'a Call> {
        let Op::Call(call) = self.body.instructions.rows().get(read.index() + 1)?.op else { return None };
        Some(&self.body.calls[call])
            .filter(|call| call.callee == read && call.kind != CallKind::New && call.kind != CallKind::Decorator)
    }

    fn is_string(&mut self, value: ValueId) -> bool {
        self.static_types(value).iter().any(|&ty| Some(ty) == self.dialect.string.map(Value::instance))
    }

    /// The widest of the operands' primitives, and at least an integer.
    fn promoted(&mut self, nominal: &Nominal, operands: &[ValueId]) -> Values {
        let mut widest = nominal.integer;
        for &operand in operands {
            let Some(&Value::Instance { class, .. }) = self.static_types(operand).first() else {
                return Values::default();
            };
            let Some(primitive) = nominal.primitive_of(class) else { return Values::default() };
            if primitive == nominal.boolean || self.extends(widest, primitive) {
                widest = primitive;
            }
        }
        Value::instance(widest).into()
    }

    pub(super) fn extends(&mut self, class: ClassRef, ancestor: ClassRef) -> bool {
        class == ancestor || self.lineage(class).iter().any(|held| held.value == Value::Class(ancestor))
    }

    /// The first owner that declares the member. Where none does, any may inherit it from outside.
    fn nearer(&mut self, left: ValueId, right: ValueId) -> Option<Values> {
        let is_choice = |at: &ValueId| matches!(self.body.op(*at), Op::Binary { operator: Binary::Nearer, .. });
        let access = (self.at.0..self.body.instructions.next_id().0).map(ValueId).find(|at| !is_choice(at))?;
        let (Op::ReadField { name, .. } | Op::WriteField { name, .. }) = self.body.op(access) else { return None };
        let (name, is_method) = (self.world.key(self.function.file.with(name)).symbol, self.call_of(access).is_some());
        let (world, file) = (self.world, self.function.file);
        let declares = |class| match is_method {
            true => world.overloads(class, name).any(|method| !world[method].is_private || method.file == file),
            false => world.member_entry(class, name).is_some(),
        };
        let chosen = [left, right].into_iter().find(|&owner| {
            self.concrete(owner).iter().any(|held| match held.value {
                Value::Instance { class, .. } | Value::Class(class) => self.self_and_ancestors(class).any(declares),
                _ => false,
            })
        });
        chosen.map(|owner| self.values.copy(owner))
    }

    /// The methods that a call runs or, without one, that a reference may mean.
    fn methods(&mut self, nominal: &Nominal, object: ValueId, name: Key<'_>, call: Option<&Call>) -> Values {
        let owners = self.unfolded(object);
        let is_root = |held: &Held| matches!(held.value, Value::Instance { class, .. } if class == nominal.root);
        // The root class is also what a type parameter is until it has been inferred.
        let is_better_known = owners.iter().any(|held| !held.has_flowed && !is_root(held));
        let is_of_every_object = self.world.overloads(nominal.root, name.symbol).next().is_some();
        let (mut found, mut runs_lambdas) = (Values::default(), false);
        for &owner in owners.iter().filter(|held| !(is_function(held) || is_better_known && is_root(held))) {
            let value = match owner.value {
                Value::Text(_) | Value::Object(_, Shape::List) => self.as_builtin(owner.value).unwrap_or(owner.value),
                Value::External(_) if is_of_every_object && self.world.is_prelude(nominal.root.file) => {
                    found.extend_through(owner, &self.member(owner, name));
                    Value::instance(nominal.root)
                }
                value => value,
            };
            let methods = match value {
                Value::Instance { class, .. } | Value::Class(class) | Value::Super(class) => {
                    self.methods_of_class(nominal, (value, class), name, call)
                }
                _ => self.member(owner, name),
            };
            runs_lambdas |= !owner.has_flowed && methods.iter().any(|held| self.may_be_lambda(held.value));
            found.extend_through(owner, &methods);
        }
        if runs_lambdas && !is_of_every_object {
            found.extend(owners.iter().filter(|held| is_function(held)).map(|held| held.flowed_if(true)));
        }
        if call.is_some() { found } else { self.with_overrides(&owners, name, found) }
    }

    /// Whether a method is, or may be, the only abstract one of an interface.
    fn may_be_lambda(&self, method: Value) -> bool {
        match method {
            Value::Function { function, .. } => self.world.is_call_signature(function),
            value => matches!(value, Value::External(_)),
        }
    }

    fn methods_of_class(
        &mut self,
        nominal: &Nominal,
        (owner, class): (Value, ClassRef),
        name: Key<'_>,
        call: Option<&Call>,
    ) -> Values {
        let is_constructor = self.dialect.rules.constructors.contains(&name.text);
        let is_super = matches!(owner, Value::Super(_));
        let lineage = self.lineage(class).iter().map(|held| held.value);
        let searched = (!is_super).then_some(Value::Class(class)).into_iter().chain(lineage);
        let implied_root = (class != nominal.root).then_some(Value::Class(nominal.root));
        let searched = searched.chain(implied_root).take(if is_constructor { 1 } else { usize::MAX });

        let (mut candidates, mut outside) = (Methods::new(), SmallVec::<[Value; 2]>::new());
        for ancestor in searched {
            let Value::Class(declarer) = ancestor else {
                outside.push(ancestor);
                continue;
            };
            let nearer = candidates.len();
            for method in self.world.overloads(declarer, name.symbol).filter(|&method| self.sees(method, call)) {
                if !candidates[..nearer].iter().any(|&own| self.world.replaces(own, method)) {
                    candidates.push(method);
                }
            }
            // A prelude's class has more members than it declares, and the nearest one names them.
            let is_named = outside.iter().any(|base| matches!(base, Value::Class(_)));
            if self.world.is_prelude(declarer.file) && declarer != nominal.root && !is_named {
                outside.push(ancestor);
            }
        }
        if let Some(call) = call {
            self.keep_best_overloads(nominal, &mut candidates, call, !outside.is_empty());
        }
        // Undecided overloads of the prelude's would give a mixture of their results.
        let is_unknown =
            call.is_some() && candidates.len() > 1 && candidates.iter().all(|it| self.world.is_prelude(it.file));
        if candidates.is_empty() || is_unknown {
            return outside.into_iter().filter_map(|base| self.outside_method(base, owner, name)).collect();
        }
        let is_undecided = call.is_some() && candidates.len() > 1;
        let value = |function: FunctionRef| {
            let (environment, is_on_instance) = match self.world[function].receiver {
                Receiver::Instance(declarer) => (self.environment_in(owner, function.file.with(declarer)), true),
                _ => (Environment::EMPTY, false),
            };
            let receiver_is_first_argument = is_on_instance && call.is_none() && matches!(owner, Value::Class(_));
            let binding = Binding { receiver_is_first_argument, ..Binding::default() };
            Value::Function { function, binding, environment }.firm().flowed_if(is_undecided)
        };
        candidates.into_iter().map(value).collect()
    }

    /// A private method is seen in its own file, and by the calls that reflection implies.
    fn sees(&self, method: FunctionRef, call: Option<&Call>) -> bool {
        !self.world[method].is_private
            || method.file == self.function.file
            || call.is_some_and(|call| call.kind == CallKind::Protocol)
    }

    fn outside_method(&self, base: Value, owner: Value, name: Key<'_>) -> Option<Held> {
        let names = &self.world.external;
        let class = match base {
            Value::Class(class) => self.world.name_of_builtin_class(class)?,
            Value::External(class) => class,
            _ => return None,
        };
        let method = match owner {
            _ if self.dialect.rules.constructors.contains(&name.text) => class,
            Value::Class(_) => names.member(class, name)?,
            _ => names.member(names.child(class, Segment::Call)?, name)?,
        };
        Some(Value::External(method).firm())
    }

    /// The constructors that the current instruction may run.
    pub(super) fn chosen_constructors(&mut self, class: ClassRef) -> Option<Methods> {
        let (nominal, world) = (self.dialect.nominal.as_ref()?, self.world);
        let names = self.dialect.rules.constructors.iter();
        let mut found: Methods = names.flat_map(|name| world.overloads(class, Key::of(name).symbol)).collect();
        if let Op::Call(call) = self.body.op(self.at) {
            self.keep_best_overloads(nominal, &mut found, &self.body.calls[call], false);
        }
        Some(found)
    }

    /// A function that is written where one of the repo's interfaces is expected implements it.
    pub(super) fn note_implementation(&mut self, function: FunctionRef, expected: Held) {
        let (Value::Instance { class, .. }, Some(_), world) = (expected.value, &self.dialect.nominal, self.world)
        else {
            return;
        };
        let interface = self.self_and_ancestors(class).find(|&it| !world[it].call_signatures.is_empty());
        if let Some(interface) = interface.filter(|interface| !world.is_prelude(interface.file)) {
            self.write(Cell::Implementations(interface, Symbol::ALL), [Value::function(function).firm()]);
        }
    }

    /// The repo's instances behind an outside type. Nothing else could show what a call on it runs.
    pub(super) fn hidden_instances(&self, declared: &[Held], actual: &[Held]) -> Values {
        let is_own =
            |held: &Held| matches!(held.value, Value::Instance { class, .. } if !self.world.is_prelude(class.file));
        let is_outside = |held: &Held| matches!(held.value, Value::External(_));
        let hides = match self.dialect.nominal {
            Some(_) => !declared.iter().any(is_own),
            None => self.dialect.rules.is_statically_typed && declared.iter().all(is_outside),
        };
        if !hides {
            return Values::default();
        }
        actual.iter().filter(|held| is_own(held)).map(|held| held.flowed_if(true)).collect()
    }

    /// What outside code can call on an instance that it is handed: the method by which it implements
    /// a built-in function type or, if its class was written for this one use, all of its methods.
    pub(super) fn methods_for_outside(&mut self, instance: Held) -> Values {
        let world = self.world;
        let Value::Instance { class, is_exact, .. } = instance.value else { return Values::default() };
        if self.dialect.nominal.is_none() || world.is_prelude(class.file) {
            return Values::default();
        }
        let methods_of = |class: ClassRef| {
            let members = world[class].members.iter().filter(|member| !member.is_static);
            members
                .filter_map(move |it| Some((world.key(class.file.with(it.name)), class.file.with(it.kind.function()?))))
        };
        let is_written = |function: FunctionRef| Some(world[function].definition) != world[class].definition;
        let is_local = world[class].members.iter().filter_map(|member| member.kind.function()).any(|method| {
            class.file.with(world[class.file.with(method)].parent.unwrap_or(FunctionId::TOP_LEVEL)) == self.function
        });
        if is_exact && is_local && self.function.id != FunctionId::TOP_LEVEL {
            return methods_of(class).filter(|it| is_written(it.1)).map(|it| Value::function(it.1).firm()).collect();
        }
        let lineage = self.self_and_ancestors(class);
        // A task takes nothing. Other interfaces say what an object is, more than what it is handed over for.
        let is_task = |ty: &ClassRef| {
            world.is_prelude(ty.file)
                && Some(*ty) != self.dialect.iterable
                && world[*ty].call_signatures.iter().any(|signature| signature.parameters.is_empty())
        };
        let wanted = lineage.clone().filter(is_task).flat_map(methods_of);
        let own = wanted.filter_map(|(name, declared)| {
            let mut methods = lineage.clone().flat_map(|it| world.overloads(it, name.symbol));
            methods.find(|&method| !world.is_prelude(method.file) && world.replaces(method, declared))
        });
        own.map(|method| instance.with(Value::function(method))).collect()
    }
}
