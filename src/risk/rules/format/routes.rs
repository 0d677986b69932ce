//! Rules about routes, the parts of URLs, and where code runs.

use super::*;

rule! {
    /// A call or decorator that gives a handler its path.
    RouteRule {
        /// Where the path is; `arg0`, when absent.
        path: Many<Place>,
        /// The ids of the sources that it speaks of. One that is a parameter is the variable of that name.
        sources: Many<String>,
        /// Those of their functions whose last argument names a variable.
        getters: Many<String>,
        /// Those of their functions and fields that hold all variables by name.
        maps: Many<String>,
        /// Those that give the request's path.
        paths: Many<String>,
        /// Whether a variable is percent-decoded after it has been matched.
        decodes: bool,
        /// A field that turns such decoding on, if the service assigns it.
        decodes_with: Option<String>,
        /// The first that fits counts.
        variables: Vec<RouteVariable>,
    }
}

object! {
    /// One way to write a variable in a path.
    RouteVariable {
        /// Text with `NAME` and at most one of `PATTERN` and `CONVERTER`, such as `<CONVERTER:NAME>`.
        written: String,
        /// The converters that are meant; the repo's own, when absent.
        converter: Many<String>,
        /// It holds no free text.
        fixed: bool,
        /// All that it can hold besides letters and digits.
        only: Option<String>,
        /// Characters that it cannot hold.
        lacks: String,
    }
}

rule! {
    /// Registers the class in `arg0` as the converter named `arg1`. Assigning an element counts as such a call.
    ConverterRule {
        write: Many<Pattern>,
        /// The class's attribute that a variable must match.
        pattern: String,
        /// The method whose result the handler gets.
        cleaner: String,
    }
}

rule! {
    /// Sets parts of a URL object: by assigning a field, whose value is `arg0`, or in the copy that a call returns.
    UrlPartRule {
        write: Many<Pattern>,
        /// What is made the host, in place of the earlier one.
        host: Many<Place>,
        /// What is made the path, the query or the fragment.
        rest: Many<Place>,
        /// Fields that give back values of the query, which may again be whole URLs. So does a call that sets nothing.
        read: Many<Pattern>,
    }
}

object! {
    /// The signs that a file runs on a server or in a browser.
    RuntimeRule {
        is: Option<Runtime>,
        /// The languages that it applies to; all, when absent.
        languages: Many<String>,
        /// Modules and globals that only this runtime has.
        uses: Many<Pattern>,
        /// Names that keep a file's work in this runtime, whoever imports it.
        boundary: Many<Pattern>,
        /// The categories that are no fault there.
        safe_for: Many<String>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Runtime {
    Server,
    Browser,
}
