//! Rules about what a framework or a runtime guarantees, and their checking.

use super::load::{Problem, required};
use super::*;

#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "each is boxed as a whole")]
pub(crate) enum Convention {
    Schema(SchemaRule),
    /// With the id of its schema rule.
    Constraint(String, ConstraintRule),
    Validator(ValidatorRule),
    Framework(FrameworkRule),
    EntryPoint(EntryPointRule),
    Router(RouterRule),
    Mount(MountRule),
    Request(RequestRule),
    Route(RouteRule),
    Converter(ConverterRule),
    UrlPart(UrlPartRule),
    /// With the categories that are no fault there.
    Runtime(RuntimeRule, Marks),
}

/// What a convention uses a pattern for, other than to match an instruction.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sign {
    Model,
    ClosedWith,
    EnabledBy,
    EnabledWith(usize),
    DisabledBy,
    Middleware,
    Call,
    Type,
    Uses,
    Boundary,
    Base,
    Request,
    /// A base that has these of the rule's `inherited` members.
    Supplies(usize),
}

impl Convention {
    pub(in crate::risk) fn signs(&self) -> Vec<(&[Pattern], Sign)> {
        match self {
            Self::Schema(rule) => {
                let lists = [
                    (&rule.model, Sign::Model),
                    (&rule.closed_with, Sign::ClosedWith),
                    (&rule.enabled_by, Sign::EnabledBy),
                    (&rule.disabled_by, Sign::DisabledBy),
                    (&rule.middleware, Sign::Middleware),
                ];
                let together = rule.enabled_with.iter().zip((0..).map(Sign::EnabledWith));
                lists.into_iter().chain(together).map(|(names, sign)| (&names[..], sign)).collect()
            }
            Self::Constraint(_, rule) => vec![(&rule.call, Sign::Call), (&rule.r#type, Sign::Type)],
            Self::EntryPoint(rule) => {
                let supplied = rule.inherited.iter().zip(0..).map(|(it, index)| (&it.from[..], Sign::Supplies(index)));
                supplied.chain([(&rule.class[..], Sign::Base)]).collect()
            }
            Self::Request(rule) => vec![(&rule.call, Sign::Request)],
            Self::Runtime(rule, _) => vec![(&rule.uses, Sign::Uses), (&rule.boundary, Sign::Boundary)],
            _ => Vec::new(),
        }
    }

    pub(super) fn reads(&self) -> &[Pattern] {
        if let Self::UrlPart(rule) = self { &rule.read } else { &[] }
    }

    pub(super) fn writes(&self) -> &[Pattern] {
        match self {
            Self::Converter(rule) => &rule.write,
            Self::UrlPart(rule) => &rule.write,
            Self::EntryPoint(rule) => &rule.write,
            Self::Mount(rule) => &rule.write,
            _ => &[],
        }
    }

    /// Whether it picks something other than calls and fields.
    pub(super) fn needs_no_call(&self) -> bool {
        match self {
            Self::Schema(_) | Self::Framework(_) => true,
            Self::EntryPoint(rule) => !rule.class.is_empty() || rule.files.is_some(),
            Self::Request(rule) => !rule.call.is_empty(),
            Self::Router(rule) => !rule.variable.is_empty(),
            Self::Validator(rule) => rule.flagged_by.is_some(),
            _ => false,
        }
    }

    pub(in crate::risk) fn is_about_entry_points(&self) -> bool {
        matches!(self, Self::EntryPoint(_) | Self::Router(_) | Self::Mount(_))
    }

    pub(super) fn kind(&self) -> &'static str {
        match self {
            Self::Schema(_) | Self::Constraint(..) => "schema",
            Self::Validator(_) => "validator",
            Self::Framework(_) => "framework",
            Self::EntryPoint(_) => "entry-point",
            Self::Router(_) => "router",
            Self::Mount(_) => "mount",
            Self::Request(_) => "request",
            Self::Route(_) => "route",
            Self::Converter(_) => "converter",
            Self::UrlPart(_) => "url-part",
            Self::Runtime(..) => "runtime",
        }
    }

    /// What `risk explain` says of a match.
    pub(in crate::risk) fn meaning(&self) -> &'static str {
        match self {
            Self::Schema(_) | Self::Constraint(..) => "the schema shows what valid data can hold",
            Self::Validator(_) => "this enforces a declared schema",
            Self::Route(_) | Self::Converter(_) => "this says what a route's variables can hold",
            Self::Framework(_) | Self::EntryPoint(_) => "this is an entry point",
            Self::Router(_) | Self::Mount(_) => "this adds to the paths or middleware of entry points",
            Self::Request(_) => "this sends an HTTP request",
            Self::UrlPart(_) => "this keeps a URL's host apart from its other parts",
            Self::Runtime(..) => "this shows where the file runs",
        }
    }
}

impl From<Convention> for Role {
    fn from(convention: Convention) -> Self {
        Self::Convention(Box::new(convention))
    }
}

impl Rules {
    pub(super) fn runtime(&self, rule: RuntimeRule) -> Result<Role, Problem> {
        required("is", rule.is)?;
        let harmless = self.clearing("safeFor", &rule.safe_for)?;
        Ok(Convention::Runtime(rule, harmless).into())
    }

    pub(in crate::risk) fn conventions(&self) -> impl Iterator<Item = (RuleId, &Convention)> {
        self.rules.ids().filter_map(|id| Some((id, self[id].convention()?)))
    }

    /// What `fixed`, `only` and `lacks` say together.
    pub(in crate::risk) fn declared_marks(&self, is_fixed: bool, only: Option<&str>, lacks: &str) -> Marks {
        let confined = only.map(|only| self.made_of(only)).unwrap_or_default();
        self.cleared_by_conversion().only_if(is_fixed) | confined | checks::of_text(lacks, &[])
    }
}

pub(super) fn entry_point(rule: EntryPointRule) -> Result<Role, Problem> {
    if (!rule.class.is_empty() || rule.files.is_some()) && rule.members.is_empty() {
        return Err(("members", "say which methods or exports are the handlers".to_owned()));
    }
    if rule.files.as_ref().is_some_and(|files| files.folder.is_empty()) {
        return Err(("files", "give the `folder` that holds them".to_owned()));
    }
    Ok(Convention::EntryPoint(rule).into())
}

pub(super) fn router(rule: RouterRule) -> Result<Role, Problem> {
    let is_valid = |place: &Place| matches!(place.root, Root::Return | Root::Receiver) || place.callback.is_some();
    if !rule.is.as_ref().is_none_or(is_valid) {
        return Err(("is", "expected `return`, `receiver` or a callback's parameter such as `arg1{0}`".to_owned()));
    }
    if !rule.variable.is_empty() && rule.r#for.is_empty() {
        return Err(("for", "`variable` needs the ids of the entry point rules that it speaks of".to_owned()));
    }
    Ok(Convention::Router(rule).into())
}

pub(super) fn route(rule: RouteRule) -> Result<Role, Problem> {
    match rule.variables.iter().find(|variable| !variable.written.contains("NAME")) {
        Some(variable) => Err(("variables", format!("`{}` must show where the `NAME` goes", variable.written))),
        None => Ok(Convention::Route(rule).into()),
    }
}

pub(super) fn constraint(schema: &str, rule: ConstraintRule) -> Result<Role, Problem> {
    if rule.call.is_empty() && rule.method.is_empty() && rule.r#type.is_empty() && rule.tag.is_empty() {
        return Err(("constraints", "one can match nothing; give it `call`, `method`, `type` or `tag`".to_owned()));
    }
    Ok(Convention::Constraint(schema.to_owned(), rule).into())
}
