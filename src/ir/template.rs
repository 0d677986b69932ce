//! What ties templates to the code that runs them.

use rkyv::{Archive, Deserialize, Serialize};

use super::*;

/// The language of a page's scripts.
pub(crate) const SCRIPT_FAMILY: &str = "javascript";

/// Each of a template's own functions takes its context as the only parameter.
#[derive(Debug, Clone, PartialEq, Archive, Serialize, Deserialize)]
pub(crate) struct TemplateFacts {
    /// If the page has scripts, the top level and all other functions before this one are theirs.
    pub after_scripts: Option<FunctionId>,
    /// What runs the whole file with escaping, and without. A static page has neither.
    pub renderers: Option<[FunctionId; 2]>,
    pub escapes_by_default: bool,
    /// The pieces that can be run by a name of their own.
    pub parts: Vec<(Name, FunctionId)>,
}

impl FileFacts {
    /// Whether the function is in a page's script, and so in [`SCRIPT_FAMILY`].
    pub(crate) fn is_page_script(&self, function: FunctionId) -> bool {
        self.template.as_ref().and_then(|template| template.after_scripts).is_some_and(|end| function < end)
    }
}

/// What linking has found, for a front end that adds links of its own.
pub(crate) trait Linked: Sync {
    /// The calls that are written in a function, each with every target that is wanted.
    fn calls(&self, caller: FunctionRef, is_wanted: &dyn Fn(FunctionRef) -> bool) -> Vec<(ValueId, FunctionRef)>;

    fn callees(&self, caller: FunctionRef, call: ValueId) -> Vec<FunctionRef>;

    /// The index of the argument that a call gives for a parameter of one of its targets.
    fn argument_for(&self, caller: FunctionRef, call: ValueId, callee: FunctionRef, parameter: u32) -> Option<usize>;

    /// The shared variables that an instruction reads.
    fn variables(&self, function: FunctionRef, value: ValueId) -> Vec<VariableRef>;

    fn functions(&self, function: FunctionRef, value: ValueId) -> Vec<FunctionRef>;

    /// The classes that a value is, or is an instance of.
    fn classes(&self, function: FunctionRef, value: ValueId) -> Vec<ClassRef>;

    fn ancestors(&self, class: ClassRef) -> &[ClassRef];

    /// The variable of the repo's that a type names.
    fn type_variable(&self, ty: InFile<TypeId>) -> Option<VariableRef>;
}

#[derive(Default)]
pub(crate) struct TemplateLinks {
    /// At most one for each instruction, in order.
    pub renderings: Vec<(FunctionRef, Rendering)>,
    pub helper_calls: Vec<HelperCall>,
    /// The renderers for a way of escaping that nothing asks of their template.
    pub unused: Vec<FunctionRef>,
}

/// A template calls a function that code of another language has registered under a name.
pub(crate) struct HelperCall {
    pub caller: FunctionRef,
    pub call: ValueId,
    /// Each with the number of leading parameters that the engine fills.
    pub helpers: Vec<(FunctionRef, u8)>,
}

/// A place where code runs a template.
///
/// A *wrapper* renders the template that one of its parameters names. Which that is, only its callers know. So
/// it hands the context back to them through that parameter, and the caller that spells the name runs the template.
#[derive(Debug, Clone)]
pub(crate) struct Rendering {
    pub at: ValueId,
    pub moment: Moment,
    pub span: Span,
    pub templates: Vec<FunctionRef>,
    pub context: Vec<ContextPart>,
    /// In a call of a wrapper, the arguments through which the context comes back.
    pub naming_arguments: Vec<usize>,
    /// In a wrapper, the parameters through which it goes back.
    pub naming_parameters: Vec<u32>,
    /// The call runs what the templates give as SQL. Without templates, the context's parts go into the SQL.
    pub splices_sql: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Moment {
    /// When the call at the instruction has run.
    AfterCall,
    /// When the function returns the instruction's value.
    Returning,
    /// Whenever the function returns.
    Leaving,
}

/// Something that a template is given.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct ContextPart {
    pub value: ValueId,
    /// The fields that lead from the value to it. An absent one is any element.
    pub path: Vec<Option<String>>,
    /// The only fields of it that count, where others are known to hold no free text.
    pub only_fields: Option<Vec<String>>,
    pub given_as: GivenAs,
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) enum GivenAs {
    /// Each of its fields is a variable.
    Variables,
    Variable(String),
    EveryVariable,
}

impl ContextPart {
    pub(crate) fn variables(value: ValueId) -> Self {
        Self { value, path: Vec::new(), only_fields: None, given_as: GivenAs::Variables }
    }

    pub(crate) fn variable(name: &str, value: ValueId) -> Self {
        Self { given_as: GivenAs::Variable(name.to_owned()), ..Self::variables(value) }
    }

    pub(crate) fn variables_in(value: ValueId, field: &str) -> Self {
        Self { path: vec![Some(field.to_owned())], ..Self::variables(value) }
    }
}
