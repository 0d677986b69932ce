//! Rules for data that reaches a function by another way than a call of it.

use super::*;

rule! {
    /// A call that has a handler run: it puts a job on a queue, or publishes an event.
    ProducerRule {
        /// Joins it to the consumers of the same bus.
        bus: String,
        /// The handler, where the call names it: a function, its dotted path or, with `method`, an object.
        runs: Option<Place>,
        /// The methods of that object which run.
        method: Many<String>,
        /// The queue, or its name.
        queue: Many<Place>,
        /// The name of the job or event.
        topic: Many<Place>,
        /// The value whose class chooses the handlers.
        by_type: Option<Place>,
        /// What the handler is called with. `args` and `keywords` as a destination spread the origin.
        passes: Many<Move>,
        /// Whether those fill the handler's last parameters, since the library may put others first.
        fills_last: bool,
        /// Whether the call stands for a later call of its first argument with the others, as `partial` does.
        defers: bool,
    }
}

rule! {
    /// A function that a library runs for each job or event.
    ConsumerRule {
        /// Joins it to the producers of the same bus.
        bus: String,
        /// With `call`: the handler that is registered.
        runs: Option<Place>,
        /// In place of `call`: handlers by their `decorator`, or their `function` name under an outside base.
        handler: Option<FunctionSelector>,
        /// The methods that run, where an object is registered or a class is decorated.
        method: Many<String>,
        /// The queue, or its name.
        queue: Many<Place>,
        /// The same, as a place of a decorator of the handler's class.
        class_queue: Many<Place>,
        /// The names of the jobs or events that it takes; all, when absent.
        topic: Many<Place>,
        /// Whether it takes the messages that have the declared type of its first parameter.
        by_type: bool,
        /// How many leading parameters the library fills itself.
        skips: u8,
    }
}

rule! {
    /// A store that functions pass data in, such as a request's context. What one puts under a key, all may read there.
    StoreRule {
        /// Rules with the same scope describe one store.
        scope: String,
        /// Fields and elements that are entries of the store, each under its name. A queue's elements go by the queue.
        field: Many<Pattern>,
        /// Names that are no such entries.
        except: Many<String>,
        /// With `call`: the value that is stored.
        puts: Option<Place>,
        /// With `call`: whether the result is the entry.
        gets: bool,
        /// Parameters that are given an entry: that which their annotation names, or else that of their own name.
        parameter: Option<FunctionSelector>,
        /// Functions whose result is stored.
        returns: Option<FunctionSelector>,
        /// The operand that is the key: a constant, or an object that goes by where it is made.
        key: Option<Place>,
        /// In place of `key`: the one key.
        name: Option<String>,
        /// In place of `key`: whether entries go by their type.
        by_type: bool,
    }
}
