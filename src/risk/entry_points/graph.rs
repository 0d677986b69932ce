//! Plain data: what is put on which router.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use crate::ir::*;
use crate::risk::code::Spot;
use crate::risk::rules::{EntryPointRule, MountRule, RouterRule, RuleId};

/// Where a value is made.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Made {
    At(Spot),
    Function(FunctionRef),
    /// The class, and any instance of it.
    Class(ClassRef),
}

impl Made {
    pub(super) fn function(self) -> Option<FunctionRef> {
        if let Self::Function(function) = self { Some(function) } else { None }
    }

    pub(super) fn spot(self) -> Option<Spot> {
        if let Self::At(spot) = self { Some(spot) } else { None }
    }
}

/// Where one instruction stands for several values.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Fork {
    /// Its option is a call.
    CallerOf(FunctionRef),
    /// Its option is the instruction that adds the item.
    ItemOf(Spot),
}

/// The option that is taken at each fork. A later one hides an earlier one.
pub(super) type Context = SmallVec<[(Fork, Spot); 2]>;

pub(super) fn option_at(context: &Context, fork: Fork) -> Option<Spot> {
    context.iter().rev().find(|it| it.0 == fork).map(|it| it.1)
}

pub(super) fn agree(left: &Context, right: &Context) -> bool {
    left.iter().all(|&(fork, _)| option_at(right, fork).is_none_or(|it| Some(it) == option_at(left, fork)))
}

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Value {
    pub made: Made,
    pub context: Context,
}

impl Value {
    /// Whether it is the router that a call hands to its callback, as opposed to that call's result.
    pub(super) fn is_given(&self) -> bool {
        self.context.iter().any(|&(fork, call)| matches!(fork, Fork::CallerOf(_)) && self.made == Made::At(call))
    }
}

impl From<Made> for Value {
    fn from(made: Made) -> Self {
        Self { made, context: Context::new() }
    }
}

/// A path or a name.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Text {
    /// With [`Text::HOLE`] for each part that is not constant.
    pub written: String,
    /// The code of those parts.
    pub unknown: Vec<String>,
}

impl Text {
    pub(super) const HOLE: char = '\u{fffc}';

    pub(super) fn then(&self, next: &Self) -> Self {
        Self { written: format!("{}{}", self.written, next.written), unknown: [&*self.unknown, &next.unknown].concat() }
    }
}

impl From<&str> for Text {
    fn from(written: &str) -> Self {
        Self { written: written.to_owned(), unknown: Vec::new() }
    }
}

/// What one call adds to the entry points under it.
#[derive(Debug, Clone)]
pub(super) struct Part {
    pub rule: RuleId,
    pub call: Spot,
    pub context: Context,
    /// Any one of them.
    pub paths: Vec<Text>,
    pub methods: Vec<String>,
    pub middleware: Vec<String>,
}

impl Part {
    pub(super) fn new(rule: RuleId, call: Spot) -> Self {
        let (context, paths, methods, middleware) = Default::default();
        Self { rule, call, context, paths, methods, middleware }
    }
}

#[derive(Clone)]
pub(super) struct Entry<'a> {
    pub rule: &'a EntryPointRule,
    pub part: Part,
    pub names: Vec<Text>,
    /// A function, or a class whose outside base does the work. Absent where it is outside code.
    pub handler: Option<Made>,
    /// The function whose decorators count: the handler, or the declaration that it implements.
    pub declared: Option<FunctionRef>,
    pub on: Vec<Value>,
    pub place: InFile<Span>,
}

pub(super) struct Router<'a> {
    pub rule: &'a RouterRule,
    pub part: Part,
    pub on: Vec<Value>,
    pub except: Vec<Text>,
}

pub(super) struct Mount<'a> {
    pub rule: &'a MountRule,
    pub part: Part,
    /// That of the router which it is filed under.
    pub context: Context,
    pub on: Vec<Value>,
}

#[derive(Default)]
pub(super) struct Graph<'a> {
    pub entries: Vec<Entry<'a>>,
    /// By the call that makes each.
    pub routers: FxHashMap<Made, Vec<Router<'a>>>,
    /// By the router, route, function or class that each changes.
    pub changes: FxHashMap<Made, Vec<Router<'a>>>,
    pub service_wide: Vec<Router<'a>>,
    /// By the inner router.
    pub mounts: FxHashMap<Made, Vec<Mount<'a>>>,
    /// By the outer router.
    pub middleware: FxHashMap<Made, Vec<Mount<'a>>>,
    /// The calls that mount something, and so register no handler.
    pub mounting: FxHashMap<Spot, Vec<Context>>,
    /// All that anything is put on.
    pub holders: FxHashSet<Made>,
}
