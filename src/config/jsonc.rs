//! Reads JSON with comments into any `serde` type, with errors that name the key, its line and the
//! nearest valid spelling.

use std::fmt;

use jsonc_parser::ast::{ObjectProp, Value};
use jsonc_parser::common::Ranged;
use jsonc_parser::{CollectOptions, ParseOptions};
use serde::de::{self, DeserializeOwned, DeserializeSeed, IntoDeserializer, Visitor};

pub(crate) fn parse<T: DeserializeOwned>(text: &str) -> Result<T, Fault> {
    parse_at(text, &[])
}

/// Reads only the value under `keys`. A value that is absent reads as `{}`.
pub(crate) fn parse_at<T: DeserializeOwned>(text: &str, keys: &[&str]) -> Result<T, Fault> {
    let options = ParseOptions { allow_missing_commas: false, ..ParseOptions::default() };
    let parsed = jsonc_parser::parse_to_ast(text, &CollectOptions::default(), &options).map_err(|error| Fault {
        line: Some(error.line_display()),
        ..de::Error::custom(format_args!("not valid JSON: {}", error.kind()))
    })?;
    let found = keys.iter().fold(parsed.value.as_ref(), |value, key| Some(&value?.as_object()?.get(key)?.value));
    let Some(value) = found else {
        return T::deserialize(serde_json::json!({})).map_err(de::Error::custom);
    };
    T::deserialize(Node { text, value })
        .map_err(|fault| keys.iter().rfold(fault.at(text, value.start()), |fault, key| fault.under(key)))
}

/// The closest of `known` to `written`, and whether it is close enough to be a slip.
pub(crate) fn nearest<'a>(written: &str, known: impl IntoIterator<Item = &'a str>) -> Option<(&'a str, bool)> {
    let written = written.to_lowercase();
    let scored = known.into_iter().map(|name| (name, strsim::jaro_winkler(&written, &name.to_lowercase())));
    scored.min_by(|a, b| b.1.total_cmp(&a.1)).map(|(name, score)| (name, score > 0.75))
}

#[derive(Debug, thiserror::Error)]
pub(crate) struct Fault {
    line: Option<usize>,
    key: String,
    problem: String,
}

impl Fault {
    /// The innermost place is the most exact, so the first one given stays.
    fn at(mut self, text: &str, offset: usize) -> Self {
        self.line.get_or_insert_with(|| text[..offset].matches('\n').count() + 1);
        self
    }

    fn under(mut self, key: &str) -> Self {
        let dot = if self.key.is_empty() || self.key.starts_with('[') { "" } else { "." };
        self.key = format!("{key}{dot}{}", self.key);
        self
    }

    fn misspelt(problem: &str, written: &str, known: &[&str]) -> Self {
        let all = known.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        de::Error::custom(match nearest(written, known.iter().copied()) {
            Some((name, true)) => format!("{problem}; did you mean `{name}`?"),
            Some(_) => format!("{problem}; use one of {all}"),
            None => format!("{problem}; remove it"),
        })
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(out, "line {line}: ")?;
        }
        if !self.key.is_empty() {
            write!(out, "`{}`: ", self.key)?;
        }
        out.write_str(&self.problem)
    }
}

impl de::Error for Fault {
    fn custom<T: fmt::Display>(problem: T) -> Self {
        Self { line: None, key: String::new(), problem: problem.to_string() }
    }

    fn unknown_field(field: &str, known: &'static [&'static str]) -> Self {
        Self::misspelt("unknown key", field, known)
    }

    fn unknown_variant(variant: &str, known: &'static [&'static str]) -> Self {
        Self::misspelt(&format!("unknown value `{variant}`"), variant, known)
    }

    fn duplicate_field(_: &'static str) -> Self {
        Self::custom("this key is given twice; remove one")
    }

    fn invalid_type(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        let expected = expected.to_string();
        let expected = match expected.as_str() {
            "u32" | "u64" | "usize" => "a whole number, 0 or more",
            "f32" | "f64" => "a number",
            "a boolean" => "`true` or `false`",
            "a sequence" => "a list in `[]`",
            rust if rust.starts_with("a nonzero") => "a whole number, 1 or more",
            rust if rust.starts_with("struct ") || rust == "a map" => "an object in `{}`",
            plain => plain,
        };
        let found = match found {
            de::Unexpected::Seq => "a list".to_owned(),
            de::Unexpected::Map => "an object".to_owned(),
            de::Unexpected::Unit => "`null`".to_owned(),
            other => other.to_string(),
        };
        Self::custom(format_args!("expected {expected}, found {found}"))
    }

    fn invalid_value(found: de::Unexpected<'_>, expected: &dyn de::Expected) -> Self {
        Self::invalid_type(found, expected)
    }
}

#[derive(Clone, Copy)]
struct Node<'a> {
    text: &'a str,
    value: &'a Value<'a>,
}

impl<'a> Node<'a> {
    fn entries(self, properties: &'a [ObjectProp<'a>]) -> Entries<'a> {
        Entries { text: self.text, rest: properties.iter(), current: None }
    }
}

impl<'de> de::Deserializer<'de> for Node<'_> {
    type Error = Fault;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::NullKeyword(_) => visitor.visit_unit(),
            Value::BooleanLit(literal) => visitor.visit_bool(literal.value),
            Value::StringLit(literal) => visitor.visit_str(&literal.value),
            Value::NumberLit(literal) => match (literal.value.parse(), literal.value.parse(), literal.value.parse()) {
                (Ok(unsigned), ..) => visitor.visit_u64(unsigned),
                (_, Ok(signed), _) => visitor.visit_i64(signed),
                // To JSON Schema, `5.0` and `4e6` are whole numbers too.
                (.., Ok::<f64, _>(float)) if float == f64::from(float as u32) => visitor.visit_u32(float as u32),
                (.., Ok(float)) => visitor.visit_f64(float),
                _ => Err(de::Error::custom(format_args!("`{}` is not a decimal number", literal.value))),
            },
            Value::Array(array) => {
                visitor.visit_seq(Items { text: self.text, rest: array.elements.iter().enumerate() })
            }
            Value::Object(object) => {
                let mut entries = self.entries(&object.properties);
                visitor.visit_map(&mut entries).map_err(|fault: Fault| match entries.current {
                    Some(entry) => fault.at(self.text, entry.start()).under(entry.name.as_str()),
                    None => fault,
                })
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if matches!(self.value, Value::NullKeyword(_)) { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    /// `serde` would otherwise fill a struct from a list, by position.
    fn deserialize_struct<V: Visitor<'de>>(self, _: &str, _: &[&str], visitor: V) -> Result<V::Value, Fault> {
        match self.value {
            Value::Array(_) => Err(de::Error::invalid_type(de::Unexpected::Seq, &visitor)),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.value {
            Value::StringLit(literal) => visitor.visit_enum(literal.value.as_ref().into_deserializer()),
            Value::Object(object) if object.properties.len() == 1 => {
                visitor.visit_enum(de::value::MapAccessDeserializer::new(self.entries(&object.properties)))
            }
            _ => Err(Fault::misspelt("expected a name in quotes", "", variants)),
        }
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit unit_struct
        seq tuple tuple_struct map identifier ignored_any
    }
}

struct Items<'a> {
    text: &'a str,
    rest: std::iter::Enumerate<std::slice::Iter<'a, Value<'a>>>,
}

impl<'de> de::SeqAccess<'de> for Items<'_> {
    type Error = Fault;

    fn next_element_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        let Some((index, value)) = self.rest.next() else { return Ok(None) };
        let item = seed.deserialize(Node { text: self.text, value });
        item.map(Some).map_err(|fault| fault.at(self.text, value.start()).under(&format!("[{index}]")))
    }
}

struct Entries<'a> {
    text: &'a str,
    rest: std::slice::Iter<'a, ObjectProp<'a>>,
    current: Option<&'a ObjectProp<'a>>,
}

impl<'de> de::MapAccess<'de> for Entries<'_> {
    type Error = Fault;

    fn next_key_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<Option<S::Value>, Fault> {
        self.current = self.rest.next();
        self.current.map(|entry| seed.deserialize(entry.name.as_str().into_deserializer())).transpose()
    }

    fn next_value_seed<S: DeserializeSeed<'de>>(&mut self, seed: S) -> Result<S::Value, Fault> {
        let entry = self.current.expect("serde asks for a key before its value");
        seed.deserialize(Node { text: self.text, value: &entry.value })
    }
}
