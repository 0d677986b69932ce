//! The form of `conventions.json`.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use serde::Deserialize;

pub(super) static CONVENTIONS: LazyLock<Conventions> = LazyLock::new(|| {
    jsonc_parser::parse_to_serde_value(include_str!("conventions.json"), &jsonc_parser::ParseOptions::default())
        .expect("the built-in conventions are well-formed")
});

macro_rules! objects {
    ($($name:ident { $($(#[$meta:meta])* $key:ident: $type:ty,)* })*) => {$(
        #[derive(Default, Deserialize)]
        #[serde(default, deny_unknown_fields, rename_all = "camelCase")]
        pub(super) struct $name {
            $($(#[$meta])* pub $key: $type,)*
        }
    )*};
}

objects! {
    Conventions {
        calls: Vec<Renderer>,
        name_keywords: Patterns,
        handlers: Handlers,
        decorators: Patterns,
        class_views: ClassViews,
        controllers: Controllers,
        helpers: Vec<Helpers>,
        /// A helper's first parameter is the engine's to fill if it has one of these names.
        engine_parameters: Patterns,
        mappers: Mappers,
        escaping_off: EscapingOff,
        escaping_on: EscapingOn,
        bare_environment: BareEnvironment,
    }

    Renderer {
        family: Option<String>,
        callee: Patterns,
        /// The positions at which the template's name may stand. The context follows it.
        name: Vec<usize>,
        /// The field of the caller's class that names the template.
        name_field: Option<String>,
        /// The calls that give the receiver, and are handed the name.
        loaded_by: Patterns,
        /// The argument that they give, where it is not the receiver.
        loader_argument: Option<usize>,
        /// The context's position in a call without the name; the last, when absent.
        context: Option<usize>,
        /// A field of the receiver, and a type of the caller's parameters, that hold more variables.
        receiver_field: Option<String>,
        parameter_type: Option<String>,
        escaping: Escaping,
        runs_statement: bool,
    }

    Handlers {
        family: String,
        decorators: Patterns,
        except_decorators: Patterns,
        naming_calls: Patterns,
        /// Any function with such a parameter counts as a handler.
        model_types: Patterns,
        /// Other parameters whose entries are variables.
        context_types: Patterns,
        named_types: BTreeMap<String, String>,
        attribute_decorator: String,
        neutral_decorators: Patterns,
    }

    ClassViews {
        family: String,
        name_field: String,
        /// A class method that takes the same field as a keyword.
        configured_by: String,
        context_methods: Patterns,
        context_field: String,
        /// Methods whose result is one variable, and the field that gives it a second name.
        object_methods: BTreeMap<String, String>,
        object_name_field: String,
    }

    Controllers {
        family: String,
        name_fields: Patterns,
        context_field: String,
    }

    Helpers {
        family: String,
        namespace: String,
        /// In a file with one of these words, each function that a map holds under a constant key.
        entries_beside: Vec<String>,
        /// The same for the map in this field.
        entries_of: Option<String>,
        /// Calls that take a name and a function.
        calls: Patterns,
        decorators: Patterns,
    }

    Mappers {
        family: String,
        statement_decorators: Patterns,
        name_decorator: String,
        /// What a statement calls its only parameter, if that is a collection.
        collection_names: Vec<String>,
        /// An only parameter of such a type goes by any name.
        text_types: Patterns,
        textless_types: Patterns,
    }

    EscapingOff {
        family: String,
        calls: Patterns,
        field: String,
    }

    EscapingOn {
        family: String,
        names: Vec<String>,
    }

    BareEnvironment {
        callee: String,
        keyword: String,
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Escaping {
    /// As the dialect and the program's settings say.
    #[default]
    Usual,
    On,
    Off,
    InPages,
}

#[derive(Default, Deserialize)]
pub(super) struct Patterns(Vec<String>);

impl Patterns {
    pub(super) fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| matches(pattern, name))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub(super) fn matches(pattern: &str, name: &str) -> bool {
    match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
        (Some(end), _) => name.ends_with(end),
        (_, Some(start)) => name.starts_with(start),
        _ => name == pattern,
    }
}
