//! The JSON form of a rule file. Doc comments become the schema's descriptions.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::{self, DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use super::{Move, Pattern, Place, Root};
use crate::config::{Glob, ThreatModel};
use crate::vocabulary::Severity;

/// Declares an object whose keys are all optional.
macro_rules! object {
    ($(#[$meta:meta])* $name:ident { $($(#[$key_meta:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub(crate) struct $name {
            $($(#[$key_meta])* #[serde(default)] pub $key: $type,)*
        }
    };
}

/// Declares a kind of rule, with the keys that every kind has.
macro_rules! rule {
    ($(#[$meta:meta])* $name:ident { $($(#[$key_meta:meta])* $key:ident: $type:ty,)* }) => {
        $(#[$meta])*
        #[derive(Debug, Deserialize, JsonSchema)]
        #[serde(deny_unknown_fields, rename_all = "camelCase")]
        pub(crate) struct $name {
            /// Unique among all rules.
            pub id: String,
            /// The languages that it applies to; all, when absent.
            #[serde(default)]
            pub languages: Many<String>,
            /// From 0 to 1.
            #[serde(default)]
            #[schemars(range(min = 0, max = 1))]
            pub confidence: Option<f32>,
            /// The names of the callees that it matches.
            #[serde(default)]
            pub call: Many<Pattern>,
            /// What must all hold of the call.
            #[serde(default)]
            pub when: Conditions,
            /// What must each be false of the call.
            #[serde(default)]
            pub unless: Conditions,
            $($(#[$key_meta])* #[serde(default)] pub $key: $type,)*
        }

        impl $name {
            pub(super) fn take_head(&mut self) -> Head {
                use std::mem::take;
                Head {
                    id: take(&mut self.id),
                    languages: take(&mut self.languages).0,
                    confidence: self.confidence,
                    call: take(&mut self.call).0,
                    when: take(&mut self.when),
                    unless: take(&mut self.unless),
                }
            }
        }
    };
}

pub(super) struct Head {
    pub id: String,
    pub languages: Vec<String>,
    pub confidence: Option<f32>,
    pub call: Vec<Pattern>,
    pub when: Conditions,
    pub unless: Conditions,
}

object! {
    /// Rules for the taint analysis of pairofcleats.
    RuleFile {
        /// For editors; pairofcleats does not read it.
        #[serde(rename = "$schema")]
        _schema: Option<String>,
        categories: Vec<Category>,
        /// What a loop over a map gives. Only a language's built-in file has a say in this.
        #[schemars(skip)]
        map_iteration: Option<MapIteration>,
        /// Whether no decoder can set a field whose name does not start with a capital. Likewise.
        #[schemars(skip)]
        lowercase_fields_are_private: bool,
        types: Vec<TypeRule>,
        sources: Vec<SourceRule>,
        sinks: Vec<SinkRule>,
        sanitizers: Vec<SanitizerRule>,
        guards: Vec<GuardRule>,
        views: Vec<ViewRule>,
        propagators: Vec<PropagatorRule>,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum MapIteration {
    Keys,
    /// Pairs of a key and a value.
    Entries,
}

/// A kind of vulnerability.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(crate) struct Category {
    pub id: String,
    /// That of its sinks, unless they give their own.
    pub severity: Severity,
    pub cwe: Option<u32>,
    /// A few words that name it.
    pub title: Option<String>,
    /// What can go wrong, and how to prevent it.
    pub description: Option<String>,
    /// Whether a number or boolean computed from tainted data is still tainted.
    #[serde(default)]
    pub carried_by_numbers: bool,
    /// A pattern that allows all the characters of one of these strings does not clear the category.
    #[serde(default)]
    pub attack_characters: Vec<String>,
}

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
        /// A decorator of the function or of its class. The rule's conditions are about its arguments.
        decorator: Many<Pattern>,
        /// Whether a decorator of the function's class does not count.
        own_decorator: bool,
        /// The callee of a call that is handed the function. The rule's conditions are about that call.
        passed_to: Many<Pattern>,
        /// Globs over the file's path.
        file: Many<Glob>,
        /// Whether the function is part of what its file exports.
        exported: Option<bool>,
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
    }
}

rule! {
    /// Where untrusted data comes from.
    SourceRule {
        /// The names of fields or imported values.
        read: Many<Pattern>,
        parameter: Option<FunctionSelector>,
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
    }
}

rule! {
    /// Where untrusted data does harm.
    SinkRule {
        category: Option<String>,
        severity: Option<Severity>,
        /// The names of fields that are assigned.
        write: Many<Pattern>,
        /// Functions whose result is the sink.
        returns: Option<FunctionSelector>,
        /// The sensitive arguments, from 0 and without the receiver.
        args: Vec<u32>,
        /// The sensitive keyword arguments.
        keywords: Many<String>,
        /// Other sensitive parts of the call. Without `args`, `keywords` or `inputs`, every argument is.
        inputs: Many<Place>,
        accepts: Option<Accepts>,
        /// What `risk explain` adds where no untrusted data reaches the sink.
        note: Option<String>,
        /// Fields, at any depth of a literal, whose data does no harm.
        except_fields: Many<String>,
    }
}

/// Which tainted values a sink is harmed by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Accepts {
    /// The value, or anything inside it.
    Anything,
    /// The value itself, but not what its fields or elements hold.
    Text,
    /// Text whose host the data can choose, because it comes before any fixed path.
    Start,
    /// Anything but data that is known to be text.
    Object,
}

rule! {
    /// A call or field whose value is safe.
    SanitizerRule {
        /// The names of fields.
        read: Many<Pattern>,
        /// What the result is safe for; everything, when absent.
        categories: Many<String>,
    }
}

rule! {
    /// A call whose outcome shows that a value is safe.
    GuardRule {
        /// The argument or receiver that is checked.
        checks: Option<Place>,
        safe_when: Option<Outcome>,
        /// What the value is then safe for; everything, when absent.
        categories: Many<String>,
        /// What the value is compared with, which must not be tainted itself.
        against: Option<Place>,
        /// Whether the check only counts on a path that a propagator has marked as normalized.
        normalized: bool,
        /// Whether the call's callback does the checking, on each element, as in `every`.
        by_callback: bool,
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Outcome {
    Truthy,
    Falsy,
    /// The result is an index, not -1.
    Found,
    NotFound,
    Zero,
    /// The call does not throw.
    Returns,
}

rule! {
    /// A call or field whose value shows another, so that checking the one checks the other.
    ViewRule {
        read: Many<Pattern>,
        /// The argument or receiver that it shows.
        of: Option<Place>,
        /// What such a check can count for; everything, when absent.
        categories: Many<String>,
    }
}

rule! {
    /// All that a call does with tainted data. A rule with no effects says that it passes none on.
    PropagatorRule {
        /// The parts that the values in `to` are computed from.
        from: Many<Place>,
        to: Many<Place>,
        /// What is known of the values in `to`.
        marks: Option<Mark>,
        /// The only categories that the values in `to` can still cause; all, when absent.
        only_for: Many<String>,
        /// Values that arrive unchanged, with their fields and elements kept apart.
        moves: Many<Move>,
        /// Gives the destination every field or element of the origin.
        merges: Many<Move>,
        /// A value that goes into a list ahead of the elements from that position on.
        inserts: Many<Move>,
        /// Elements that are removed; `[]` removes all.
        removes: Many<Place>,
        /// Lists whose elements change places.
        reorders: Many<Place>,
        /// Whether it passes on only what its callback accepts, so that the callback's checks hold of that.
        filters: bool,
        /// The kind of empty collection that the result starts as.
        creates: Option<Collection>,
        /// The format string that the values in `from` are put into.
        template: Option<Place>,
        /// Fields that functions pass data in, as middleware does: what one assigns, the others may read.
        shares: Many<Pattern>,
        /// Methods of classes that have one instance, so that all that one puts in a field the others may read.
        singleton: Option<FunctionSelector>,
        /// The argument that names the table which the result stands for.
        table: Option<Place>,
        /// Whether the call ends the function, by throwing or exiting.
        never_returns: bool,
        /// The argument that must be true for the call to return, so that its checks hold afterwards.
        asserts: Option<Place>,
    }
}

impl PropagatorRule {
    pub(crate) fn reads_shared_state(&self) -> bool {
        self.moves.iter().any(|moved| matches!(moved.from.root, Root::Events | Root::Stored | Root::State))
    }

    /// Whether the call puts data in its receiver, as adding to a collection does.
    pub(crate) fn fills_receiver(&self) -> bool {
        let moved = self.moves.iter().chain(self.inserts.iter()).map(|moved| &moved.to);
        self.to.iter().chain(moved).any(|place| place.root == Root::Receiver)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Mark {
    Text,
    /// A number or a boolean.
    Number,
    /// A path without `..`.
    Normalized,
    /// Any structure that the text described, so no longer text.
    Parsed,
    /// Text with its escapes undone, so that earlier sanitizers and checks for some categories no longer count.
    Decoded,
    /// An error value, which is never null.
    Error,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Collection {
    List,
    Map,
    Set,
}

pub(crate) type Conditions = BTreeMap<Place, Expected>;

/// What a part of a call is, as far as the source text shows.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(untagged, deny_unknown_fields)]
#[serde(expecting = "expected `true`, `false`, a string, a list of strings, or an object with `name`, `pattern`, \
                     `with` or `anyOf`")]
pub(crate) enum Expected {
    /// `true`: given, and not a false constant. `false`: the opposite.
    Truth(bool),
    /// One of these strings, in which `*` is a wildcard. Case is ignored. In a string that is built from
    /// parts, `{}` stands for each that is not constant.
    Text(Many<String>),
    /// A value with one of these qualified names.
    Named { name: Many<Pattern> },
    /// A constant regular expression.
    Regex { pattern: RegexKind },
    /// An object that was made by a call of which these conditions hold or, if a `method` is given,
    /// that had one of these methods called so, or a field of such a name assigned.
    Configured {
        with: Conditions,
        #[serde(default)]
        method: Many<String>,
    },
    /// At least one of these holds.
    AnyOf {
        #[serde(rename = "anyOf")]
        options: Vec<Expected>,
    },
}

impl Expected {
    /// This condition, then those inside it.
    pub(crate) fn flattened(&self) -> Vec<&Self> {
        let inner: Vec<&Self> = match self {
            Self::Configured { with, .. } => with.values().collect(),
            Self::AnyOf { options } => options.iter().collect(),
            _ => Vec::new(),
        };
        [self].into_iter().chain(inner.into_iter().flat_map(Self::flattened)).collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) enum RegexKind {
    /// Lists the characters that it allows, and has no wildcard.
    Strict,
    /// Strict, and anchored at the end.
    StrictToEnd,
    /// Strict, and anchored at both ends.
    Anchored,
    /// Matches any character outside a list: `[^a-z]`.
    Complement,
}

/// One value written as a string, or a list of them.
#[derive(Debug, Clone)]
pub(crate) struct Many<T>(pub Vec<T>);

impl<T> Default for Many<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for Many<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for Many<T> {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        input.deserialize_any(Self::default())
    }
}

impl<'de, T: DeserializeOwned> de::Visitor<'de> for Many<T> {
    type Value = Self;

    fn expecting(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("a string or a list of strings")
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Self, E> {
        T::deserialize(text.into_deserializer()).map(|one| Self(vec![one]))
    }

    fn visit_seq<A: de::SeqAccess<'de>>(self, items: A) -> Result<Self, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(items)).map(Self)
    }
}

impl<T: JsonSchema> JsonSchema for Many<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        format!("Many{}", T::schema_name()).into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let one = generator.subschema_for::<T>();
        schemars::json_schema!({ "anyOf": [one, { "type": "array", "items": one }] })
    }
}
