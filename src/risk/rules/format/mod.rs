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
            /// The ids that it had in earlier releases, by which a config may still disable it.
            #[serde(default)]
            #[schemars(skip)]
            pub formerly: Many<String>,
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
            pub(in crate::risk::rules) fn take_head(&mut self) -> Head {
                use std::mem::take;
                Head {
                    id: take(&mut self.id),
                    formerly: take(&mut self.formerly).0,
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

// The macros above are only seen by modules that are declared after them.
mod checks;
mod conditions;
mod entry_points;
mod messages;
mod programs;
mod propagators;
mod requests;
mod routes;
mod schemas;
mod sinks;
mod sources;

pub(crate) use checks::*;
pub(crate) use conditions::*;
pub(crate) use entry_points::*;
pub(crate) use messages::*;
pub(crate) use programs::*;
pub(crate) use propagators::*;
pub(crate) use requests::*;
pub(crate) use routes::*;
pub(crate) use schemas::*;
pub(crate) use sinks::*;
pub(crate) use sources::*;

#[derive(Default)]
pub(super) struct Head {
    pub id: String,
    pub formerly: Vec<String>,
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
        /// The language's classes of errors that have no other name, with all their bases. Likewise.
        #[schemars(skip)]
        built_in_errors: Vec<String>,
        /// The fields that give the error which another was caused by. Likewise.
        #[schemars(skip)]
        cause_fields: Vec<String>,
        /// Whether decoded data has keys, and no attributes. Likewise.
        #[schemars(skip)]
        keys_are_no_attributes: bool,
        types: Vec<TypeRule>,
        sources: Vec<SourceRule>,
        sinks: Vec<SinkRule>,
        sanitizers: Vec<SanitizerRule>,
        guards: Vec<GuardRule>,
        views: Vec<ViewRule>,
        edits: Vec<EditRule>,
        propagators: Vec<PropagatorRule>,
        producers: Vec<ProducerRule>,
        consumers: Vec<ConsumerRule>,
        stores: Vec<StoreRule>,
        schemas: Vec<SchemaRule>,
        validators: Vec<ValidatorRule>,
        frameworks: Vec<FrameworkRule>,
        entry_points: Vec<EntryPointRule>,
        routers: Vec<RouterRule>,
        mounts: Vec<MountRule>,
        requests: Vec<RequestRule>,
        routes: Vec<RouteRule>,
        converters: Vec<ConverterRule>,
        url_parts: Vec<UrlPartRule>,
        runtimes: Vec<RuntimeRule>,
        programs: Vec<ProgramRule>,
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
    /// Data is safe if it lacks some character of each of these strings.
    #[serde(default)]
    pub attack_characters: Vec<String>,
    /// Data is also safe once a test has refused one of these words.
    #[serde(default)]
    pub attack_words: Vec<String>,
    /// What its sinks read their text as, so that data is judged by where it lands in that text.
    pub syntax: Option<Syntax>,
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
