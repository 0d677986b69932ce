//! Chooses between extensions that give one type a method of one name, as `From<A>` and `From<B>` do.

use smallvec::SmallVec;

use super::Evaluator;
use super::extensions::is_implementation;
use crate::ir::*;
use crate::link::environment::Environment;
use crate::link::symbol::Symbol;
use crate::link::value::Value;

impl Evaluator<'_> {
    /// Those of `first` and the implementations that rank with it which the current call can mean.
    pub(super) fn rivals(&mut self, class: ClassRef, first: ClassRef, name: Symbol) -> SmallVec<[ClassRef; 2]> {
        let (world, extensions) = (self.world, &self.world.extensions);
        if first == class || !is_implementation(world, first) {
            return SmallVec::from_slice(&[first]);
        }
        let parts = extensions.parts(class, name).skip_while(|&part| part != first);
        let parts = parts.filter(|part| world.is_within_reach(first.file, part.file));
        let mut fits: SmallVec<[(ClassRef, Option<bool>); 2]> =
            parts.map(|part| (part, self.takes_first_argument(part, name))).collect();
        let has_sure_fit = fits.iter().any(|it| it.1 == Some(true));
        fits.retain(|&mut (part, fit)| {
            let is_for_outside = world[part].role == ClassRole::Extension && extensions.own_interface(part).is_none();
            match fit {
                // The implementations that the repo does not show are far more than those it does.
                None => !(has_sure_fit || (is_for_outside && world.is_prelude(class.file))),
                Some(fit) => fit || !(has_sure_fit || is_for_outside),
            }
        });
        fits.into_iter().map(|(part, _)| part).collect()
    }

    /// Nothing, where the type of the parameter or of the argument is not known.
    fn takes_first_argument(&mut self, part: ClassRef, name: Symbol) -> Option<bool> {
        let world = self.world;
        let next = self.body.instructions.rows().get(self.at.index() + 1)?;
        let Op::Call(call) = next.op else { return None };
        let call = Some(&self.body.calls[call]).filter(|call| call.callee == self.at)?;
        let method = part.file.with(world.member_entry(part, name)?.declared.first()?.0.function()?);
        let parameters = &world[method].signature.parameters;
        // The receiver may be written as an argument.
        let arguments = self.body.arguments(call);
        let argument = arguments.get(arguments.len().checked_sub(parameters.len())?)?;
        let declared = self.values_of_type(part.file.with(parameters.first()?.ty?), Environment::EMPTY);
        let actual = self.concrete(argument.value);
        let ([declared], [actual]) = (&*declared, &*actual) else { return None };
        let is_plain = |class: ClassRef| world[class].role == ClassRole::Closed || world.is_prelude(class.file);
        let actual = match actual.value {
            Value::Object(_, Shape::Object) => return None,
            value => self.as_builtin(value).unwrap_or(value),
        };
        match (declared.value, actual) {
            (Value::Instance { class: wanted, .. }, Value::Instance { class, .. }) => {
                Some(self.self_and_ancestors(class).any(|it| it == wanted)).filter(|&fits| fits || is_plain(wanted))
            }
            (Value::External(wanted), Value::External(given)) => (wanted == given).then_some(true),
            (Value::External(_), Value::Instance { class, .. }) => is_plain(class).then_some(false),
            _ => None,
        }
    }
}
