//! Results for scripts.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use super::{Error, Result, error};

/// Named values, in order. It serialises as one object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record(Vec<(String, Value)>);

impl Serialize for Record {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.fields())
    }
}

fn not_json(cause: serde_json::Error) -> Error {
    error!(Format, "cannot write a result as JSON: {cause}")
}

impl Record {
    /// A struct's fields.
    pub fn of(fields: impl Serialize) -> Result<Self> {
        Self::default().add_fields(fields).map(std::mem::take)
    }

    /// Adds a value.
    pub fn add(&mut self, key: impl ToString, value: impl Serialize) -> Result<&mut Self> {
        self.0.push((key.to_string(), serde_json::to_value(value).map_err(not_json)?));
        Ok(self)
    }

    /// Adds each of a struct's fields.
    pub fn add_fields(&mut self, fields: impl Serialize) -> Result<&mut Self> {
        let fields = serde_json::to_value(fields).and_then(serde_json::from_value::<Map<_, _>>);
        self.0.extend(fields.map_err(not_json)?);
        Ok(self)
    }

    pub(crate) fn fields(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.0.iter().map(|(key, value)| (key, value))
    }
}
