//! Checks the rules for producers, consumers and stores.

use super::load::Problem;
use super::{ConsumerRule, ProducerRule, Role, Root, StoreRule};

pub(super) fn producer(rule: ProducerRule) -> Result<Role, Problem> {
    if rule.bus.is_empty() && rule.runs.is_none() && !rule.defers {
        return Err(("bus", "nothing says which handlers run; give `bus` or `runs`".to_owned()));
    }
    let is_input = |root: &Root| {
        matches!(root, Root::Receiver | Root::Arguments | Root::Keywords | Root::Argument { position: Some(_), .. })
    };
    if !rule.passes.iter().all(|passed| is_input(&passed.to.root)) {
        return Err(("passes", "a destination is the handler's `arg0`, `args`, `keywords` or `receiver`".to_owned()));
    }
    Ok(Role::Producer(Box::new(rule)))
}

pub(super) fn consumer(rule: ConsumerRule) -> Result<Role, Problem> {
    match &rule.handler {
        _ if rule.bus.is_empty() => Err(("bus", "this key is required".to_owned())),
        None if rule.runs.is_none() => Err(("runs", "nothing names the handler; give `runs` or `handler`".to_owned())),
        Some(handler) if handler.decorator.is_empty() && handler.function.is_empty() => {
            Err(("handler", "give it `decorator` or `function`".to_owned()))
        }
        _ => Ok(Role::Consumer(Box::new(rule))),
    }
}

pub(super) fn store(rule: StoreRule) -> Result<Role, Problem> {
    let has_key = rule.key.is_some() || rule.name.is_some() || rule.by_type;
    if rule.scope.is_empty() {
        Err(("scope", "this key is required".to_owned()))
    } else if !has_key && (rule.puts.is_some() || rule.gets || rule.returns.is_some()) {
        Err(("key", "nothing says which entry is meant; give `key`, `name` or `byType`".to_owned()))
    } else if rule.parameter.is_some() && rule.returns.is_some() {
        Err(("returns", "a rule has either `parameter` or `returns`".to_owned()))
    } else {
        Ok(Role::Store(Box::new(rule)))
    }
}
