//! Rules that name values, and say where untrusted data comes from.

use super::*;

object! {
    /// Gives a value a second name, so that rules written for that name match it.
    TypeRule {
        /// The name that the value gets.
        is: Option<Pattern>,
        /// Values with one of these qualified names.
        name: Many<Pattern>,
        parameter: Option<FunctionSelector>,
        /// Variables with one of these plain names.
        variable: Many<String>,
        /// Fields with one of these plain names, of any object.
        field: Many<String>,
        languages: Many<String>,
        /// Below 1 the rule is a guess, which gives way when the value's type is known.
        #[schemars(range(min = 0, max = 1))]
        confidence: Option<f32>,
    }
}

object! {
    /// Picks functions, and parameters of them. Every key that is given must hold.
    FunctionSelector {
        /// The function's qualified name. A method also has its name under each outside base class.
        function: Many<Pattern>,
        /// Leaves out the functions in a class that has one of these plain names, or inherits from one.
        except_class: Many<String>,
        /// A decorator of the function or of its class. The rule's conditions are about its arguments.
        decorator: Many<Pattern>,
        /// Whether a decorator of the function's class does not count.
        own_decorator: bool,
        /// A second decorator that the function or its class must have.
        also_decorator: Many<Pattern>,
        /// The outside type that the function is declared to return.
        result: Many<Pattern>,
        /// The callee of a call that is handed the function. The rule's conditions are about that call.
        passed_to: Many<Pattern>,
        /// Where that call may give the name of a method instead, if it is in the body of the method's class or of a base.
        named_at: Option<Place>,
        /// Globs over the name that a file exports it under, wrapped or not. `actions.*` picks the fields of an export.
        exported_as: Many<String>,
        /// The ids of entry point rules that have found the function to be a handler.
        handler_of: Many<String>,
        /// Globs over the file's path. With `exportedAs`, the file is the one that exports it.
        file: Many<Glob>,
        /// Whether the function is part of what its file exports.
        exported: Option<bool>,
        /// Whether other packages can call the function.
        public: Option<bool>,
        /// In a type rule, picks `this` and no parameter.
        receiver: bool,
        /// The parameter's name.
        name: Many<String>,
        /// The parameter's position, from 0 and without the receiver.
        index: Vec<u32>,
        /// The parameter's declared type, its decorator, or the callee that gives its default.
        annotation: Many<Pattern>,
        except_name: Many<String>,
        except_annotation: Many<Pattern>,
        /// Leaves out a parameter that the route converts: text such as `<int:{}>`, with `{}` for its
        /// name, in the first argument of the decorator or of the call that is handed the function.
        except_in_route: Many<String>,
        /// A glob such as `*/<{}>*`, with `{}` for the parameter's name, over the texts that such a call is given.
        in_route: Many<String>,
        /// Whether such a call is given a binder for the parameter's type, as in `Post("/", bind(Form{}), handler)`.
        model_in_route: bool,
        /// The outside type of some parameter of the function.
        beside: Many<Pattern>,
        /// Globs over the path of a file that declares a method which the function implements.
        declared_in: Many<String>,
    }
}

object! {
    /// A method by which a type of the repo's makes itself of a request.
    Extractor {
        /// Its plain name.
        method: Many<String>,
        /// The positions of the parameters that are given the request.
        takes: Vec<u32>,
        /// The part of its result that the handler gets; all of it, when absent.
        gives: Option<Place>,
    }
}

rule! {
    /// Where untrusted data comes from.
    SourceRule {
        /// The names of fields or imported values.
        read: Many<Pattern>,
        parameter: Option<FunctionSelector>,
        /// Makes the parameter a source only if its type has this method, which the data then passes through.
        extractor: Option<Extractor>,
        /// Fields with one of these annotations, wherever they are read.
        annotated_field: Many<Pattern>,
        /// The parts of the call that the data is put in, where it is not the result.
        fills: Many<Place>,
        /// The threat model that turns it on. Without one it is always on.
        threat_model: Option<ThreatModel>,
        /// Categories that this data cannot cause.
        safe_for: Many<String>,
        /// Whether it is a request's path, and so no source in a function whose decorators give only fixed routes.
        fixed_by_route: bool,
        /// Whether the data is always text, never an object of the sender's making.
        text: bool,
        /// Whether it is a URL or a path that has passed its host, so that what is joined after it cannot choose one.
        located: bool,
        /// Categories that only some of its fields can cause.
        only_in: Option<OnlyIn>,
        /// The one runtime that the data exists in; that of its file, when absent.
        runtime: Option<Runtime>,
        /// The ids of the schema rules that the framework enforces on it.
        validated_by: Many<String>,
        /// Functions in which it is no source.
        except_in: Many<Pattern>,
        /// It is no source in a function that uses one of these names.
        except_beside: Many<Pattern>,
        /// Characters that the data cannot hold.
        lacks: String,
        /// What else is known of its text.
        is: Many<TextFact>,
    }
}

object! {
    /// Parts of a source's value that can do more harm than the rest.
    OnlyIn {
        /// Fields of the value, or of the objects in it where it is a list or a map.
        fields: Many<String>,
        /// Further such fields, unless a library of `filledBy` is in use.
        also_fields: Many<String>,
        /// Globs over the modules that fill those themselves.
        filled_by: Many<String>,
        /// What all else in it is safe for.
        categories: Many<String>,
    }
}
