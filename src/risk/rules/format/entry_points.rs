//! Rules that say how a framework is given its handlers.

use super::*;
use crate::vocabulary::EntryKind;

rule! {
    /// A way into the code: a call or decorator that registers a handler, or what a framework finds by itself.
    EntryPointRule {
        /// `http`, when absent.
        kind: Option<EntryKind>,
        /// In place of `call`: fields that are assigned a handler, which counts as `arg0`.
        write: Many<Pattern>,
        /// In place of `call`: functions that are handlers.
        function: Option<FunctionSelector>,
        /// In place of `call`: the bases of classes whose `members` are handlers.
        class: Many<Pattern>,
        /// In place of `call`: files whose `members` are handlers.
        files: Option<RoutedFiles>,
        /// Where the handler is; what the call decorates, when absent.
        handler: Many<Place>,
        /// In place of `handler`: where the name of an OpenAPI file is, whose operations name their handlers.
        operations: Many<Place>,
        /// The methods of a class, or the exports of a file, that are handlers. Each glob has its HTTP method
        /// and a further path, both optional: `"GET /{id}"`.
        members: BTreeMap<String, String>,
        /// Where a text such as `get,post:Save;delete:Drop` is, which takes the place of `members` if it is given.
        members_at: Many<Place>,
        /// The `members` that outside bases supply.
        inherited: Vec<InheritedMembers>,
        /// The router that it is put on: `receiver`, when absent, or `return` if it is its own.
        on: Option<Place>,
        /// A parameter of the handler is middleware if its type has a method of one of these names.
        guard_methods: Many<String>,
        /// Whether its path is unknown until something mounts it.
        needs_mount: bool,
        path: Many<Place>,
        /// The name of a job, an event, a command or a route; the handler's, when absent.
        name: Many<Place>,
        /// The path or name as a text, in which `PATH` stands for the given one, or else for the handler's name, and
        /// `FILE` for its file's.
        written: Option<String>,
        /// Whether a variable is written `<name:type>`, and not `<type:name>`.
        name_first: bool,
        /// Whether the path `/` under a prefix keeps its slash.
        trailing_slash: bool,
        /// Where the HTTP methods are.
        method_at: Many<Place>,
        /// The HTTP method where none is given. When absent, the one that the callee is named after, or any.
        method: Option<String>,
        middleware: Many<Place>,
        /// Globs over the attributes of the handler's class that list middleware, and over the bases that are some.
        class_middleware: Many<String>,
        /// The attribute of the handler's class that holds its prefix.
        class_path: Option<String>,
        /// The attribute of the handler's class that lists the only HTTP methods which it serves.
        class_methods: Option<String>,
        /// A function with this many parameters handles errors, and is neither the handler nor middleware.
        error_arity: Option<u32>,
        /// Whether the handler is a library's, such as one for static files. With `needsMount` it is left out until it
        /// is mounted. It says less about a framework than the repo's own: see `handlerParameters`.
        outside: bool,
    }
}

object! {
    /// What a class serves with no code of its own.
    InheritedMembers {
        from: Many<Pattern>,
        members: Many<String>,
    }
}

object! {
    /// Files whose place is their path.
    RoutedFiles {
        /// From the folder of a package that depends on one of the rule file's `frameworks`, if it lists any.
        folder: Many<String>,
        /// Globs over a file's name without its extension; any, when absent.
        named: Many<String>,
        /// Globs over the paths, from the folder, of files that are no routes.
        except: Many<String>,
        /// Globs over the parts of its path that do not count.
        skips: Many<String>,
        /// Characters that separate parts, besides `/`.
        separators: String,
        /// Characters that are dropped from the end of a part.
        trims: String,
        /// What a variable starts with, where it is not written in square brackets.
        sigil: Option<char>,
    }
}

rule! {
    /// A call that makes a router, or a decorator that says more about a handler or its class.
    RouterRule {
        /// That of the entry points which it speaks of; `http`, when absent.
        kind: Option<EntryKind>,
        /// Where the router is: `return`, when absent; a callback's parameter; or `receiver`, for a call that
        /// changes a router or a route.
        is: Option<Place>,
        /// A callback that fills the router by calls of the outer one, or of none.
        runs: Option<Place>,
        path: Many<Place>,
        /// The path as a text, in which `PATH` stands for the given one.
        written: Option<String>,
        /// Where the HTTP methods are; `return` for the one that the callee is named after.
        method_at: Many<Place>,
        middleware: Many<Place>,
        /// Globs over the ids of entry point rules. It then speaks of all of theirs in the service.
        r#for: Many<String>,
        /// With `for`: the paths that it leaves out.
        except: Many<Place>,
        /// With `for`, in place of `call`: top-level variables whose value counts as `arg0`.
        variable: Many<String>,
    }
}

rule! {
    /// A call that puts routers or middleware on a router.
    MountRule {
        /// That of the entry points which it speaks of; `http`, when absent.
        kind: Option<EntryKind>,
        /// The outer router: `receiver`, when absent, or `return`.
        on: Option<Place>,
        /// In place of `call`: fields that are assigned a router, which counts as `arg0`.
        write: Many<Pattern>,
        /// Where the inner routers are. For a decorator, `return` is what its method returns.
        mounts: Many<Place>,
        /// Whether the calls that wrap an inner router are middleware.
        wrapped: bool,
        /// The variable that is meant where a module, or its name, is mounted.
        module: Option<String>,
        path: Many<Place>,
        /// Whether the inner router sees the whole path, so that the prefix is not added.
        keeps_path: bool,
        /// Whether the inner router is an app by itself, before which the outer one's own `middleware` does not stand.
        apart: bool,
        /// Whether middleware stands before that path alone, unless it ends in `*`.
        exact_path: bool,
        /// Whether a prefix takes the place of the inner router's own.
        replaces_prefix: bool,
        /// It stands before the inner routers or, where there is none, before the outer one's routes. A call that
        /// decorates a function has that as its middleware.
        middleware: Many<Place>,
        /// Which of the outer router's routes it stands before; all, when absent.
        before: Option<RouteOrder>,
        /// A function with this many parameters handles errors, and is no middleware.
        error_arity: Option<u32>,
        /// Whether it takes a copy of the inner router, which has only what has been put on that so far.
        copies: bool,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RouteOrder {
    /// Those that are added after it.
    Later,
    Earlier,
}

/// A web framework. A package that depends on it is expected to have entry points.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct FrameworkRule {
    /// Unique among all rules.
    pub id: String,
    pub title: String,
    /// Globs over the names of dependencies, in any case. A Maven artifact is `group:artifact`.
    pub packages: Many<String>,
    /// The languages that it applies to; all, when absent.
    #[serde(default)]
    pub languages: Many<String>,
    /// Whether a package may have it for something else, such as a client or a page, and no entry point.
    #[serde(default)]
    pub optional: bool,
    /// Names of parameters. Where all entry points are `outside` ones, a function with several parameters of which one
    /// is named so is taken for a handler whose route was not found.
    #[serde(default)]
    pub handler_parameters: Many<String>,
}
