//! Rules for libraries that validate input against what the code declares.

use super::*;

object! {
    /// How one library's schemas are written.
    SchemaRule {
        /// Unique among all rules. Sources and validators name it.
        id: String,
        /// The languages that it applies to; all, when absent.
        languages: Many<String>,
        /// The outside base classes of its models. With none, any class is one.
        model: Many<Pattern>,
        /// The outside base classes that bring no fields. A model with another one may hold more than it declares.
        closed_with: Many<Pattern>,
        /// Members by which a model may likewise hold more.
        opened_by: Many<String>,
        /// Methods of a model that are handed the errors last, and return those that count. Unless one always returns
        /// what it is handed, the model shows nothing.
        error_filters: Many<String>,
        /// Methods of a model that take the place of the library's refusal, so that it shows nothing.
        error_handlers: Many<String>,
        /// Where a declared class is validated too, with no constraint that says so.
        descends: Many<Descent>,
        /// The key of the struct tags that hold its constraints.
        tag: Option<String>,
        /// The method whose result replaces a field, with `{}` for the field's name: `clean_{}`.
        cleaner: Option<String>,
        /// Where a cleaner without parameters finds the fields on its receiver.
        cleaner_reads: Option<String>,
        /// It checks a parameter only if that, its function or its class has such a decorator, or one with such an argument.
        enabled_by: Many<Pattern>,
        /// Or if one file of the service uses a name from each of these lists.
        enabled_with: Vec<Many<Pattern>>,
        /// What must then hold of the call that makes what `enabledBy` names.
        enabled_when: Conditions,
        /// A function that has a parameter of such a type also runs with input that is not valid.
        disabled_by: Many<Pattern>,
        /// Calls that make a middleware from the name of a part of the request and a schema.
        middleware: Many<Pattern>,
        /// The method by which a handler beside such a middleware gets that part.
        middleware_getter: Option<String>,
        /// Methods that give a schema to the handler at the end of their chain: `procedure.input(schema).query(handler)`.
        builder_methods: Many<String>,
        /// Whether no instance of a model can be made without being validated.
        always_valid: bool,
        /// Keywords by which a call that makes an instance sets fields unchecked.
        unchecked_keywords: Many<String>,
        /// How a view names the model that the framework makes its instances of.
        view: Option<ViewModel>,
        constraints: Vec<ConstraintRule>,
    }
}

object! {
    /// The members by which a view's class gets an instance of its model.
    ViewModel {
        /// The attribute of the class that holds the model.
        attribute: String,
        /// The method that makes an instance.
        made_by: String,
        /// The methods that are handed one first.
        handed_to: Many<String>,
        /// The methods by which a view may choose another model.
        chosen_by: Many<String>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Descent {
    Parameter,
    Field,
}

object! {
    /// One piece of a schema, and what it shows about a valid value.
    ConstraintRule {
        /// Calls, decorators and values with these names.
        call: Many<Pattern>,
        /// Whether a call of the repo's own subclass counts too.
        inherited: bool,
        /// These methods of another schema. They add to it, unless a place names the receiver.
        method: Many<String>,
        /// These declared types, and the classes that inherit from them.
        r#type: Many<Pattern>,
        /// These words of a struct tag.
        tag: Many<String>,
        when: Conditions,
        unless: Conditions,
        /// The value holds no free text: it is a number, a date or one of a few choices.
        fixed: bool,
        /// All that it can hold besides letters and digits.
        only: Option<String>,
        /// Characters that it cannot hold.
        lacks: String,
        /// The one attribute of the value that `fixed`, `only` and `lacks` speak of; the value itself, when absent.
        attribute: Option<String>,
        /// A regular expression that it matches.
        pattern: Many<Place>,
        /// Whether that must match all of it, with or without anchors.
        whole: bool,
        /// Schemas that it also conforms to.
        all_of: Many<Place>,
        /// Schemas of which it conforms to one.
        any_of: Many<Place>,
        /// An object literal with a schema for each field, or the schema of an object.
        fields: Option<Place>,
        /// Whether fields that are not declared are kept.
        opens: bool,
        /// The schema of its elements.
        elements: Option<Place>,
        /// Whether the type's one argument is that of its elements.
        collection: bool,
        /// Functions that accept it by returning.
        returns: Option<Place>,
        /// Functions that accept it by a truthy result.
        accepts: Option<Place>,
        /// A function whose result replaces it.
        cleaner: Option<Place>,
        /// The names of the fields that the decorated method is a cleaner of.
        cleans: Option<Place>,
        /// Whether its declared class is validated too.
        descends: bool,
        /// Whether the field's other constraints may be skipped.
        voids: bool,
    }
}

rule! {
    /// A call that enforces a schema.
    ValidatorRule {
        /// The id of the schema rule.
        schema: String,
        /// The schema or model; when absent, the class that is called, or that of the value which is checked.
        of: Option<Place>,
        /// The field of the result that holds the valid data; the result itself, when absent.
        result_field: Option<String>,
        /// In place of a result: the argument that is valid where the call gives no error.
        checks: Option<Place>,
        /// Whether that is only a report on the parameter before it, which is then the one that is valid.
        is_report: bool,
        /// In place of `call`: a model's hook that may flag its errors, so that a test of the flag is such a report.
        flagged_by: Option<ErrorHook>,
    }
}

object! {
    /// A method of a model that the library runs with what was wrong with the input.
    ErrorHook {
        /// Its name.
        method: String,
        /// The position of the parameter that gets the errors.
        errors: u32,
    }
}
