//! JSON Schemas, generated from the types that they describe.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::RestrictFormats;
use serde_json::Value;

/// The schema of what the product writes, where a field that is always present is required.
pub(crate) fn output_schema<T: JsonSchema>() -> Value {
    schema_with::<T>(SchemaSettings::draft2020_12().for_serialize())
}

/// The schema of what users write, where a field with a default is optional.
#[cfg(test)]
pub(crate) fn input_schema<T: JsonSchema>() -> Value {
    schema_with::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

/// Formats such as `uint32` are dropped, because strict validators refuse those that they do not know.
fn schema_with<T: JsonSchema>(settings: SchemaSettings) -> Value {
    settings.with_transform(RestrictFormats::default()).into_generator().into_root_schema_for::<T>().to_value()
}
