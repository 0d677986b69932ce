//! Gives a parameter what its providers return.

use super::super::Builder;
use super::super::arguments::Actuals;
use super::super::invoke::Invocation;
use crate::risk::graph::Key;
use crate::risk::heap::Value;

impl<'a> Builder<'a, '_> {
    /// The framework takes the one thing that a generator yields.
    pub(in crate::risk::build) fn with_provided(&mut self, mut value: Value<'a>) -> Value<'a> {
        let (library, at) = (self.library, self.at);
        for &(_, provider) in library.matches.providers_in(self.own.function).iter().filter(|it| it.0 == at) {
            let actuals = Actuals::positional(Value::default(), Value::default(), []);
            let mut given = self.invoke(&self.unlinked(Some(provider)), &actuals, Invocation::Callback);
            if self.code.program[provider].is_generator {
                given = self.heap.read(&given, Key::ANY);
            }
            value.include(&given);
        }
        value
    }
}
