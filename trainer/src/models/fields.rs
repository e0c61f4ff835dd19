//! The values of settings that clap does not know by their types, and every setting as text.

use std::num::{ParseFloatError, ParseIntError};

use clap::Arg;
use clap::builder::{RangedU64ValueParser, TypedValueParser};
use pocketrec_formats::Activation;
use serde::Serialize;
use serde_json::{Map, Value};

use super::Sampling;
use crate::message::Setting;
use crate::message::declared::one_of;

/// Layers' widths. Under this name, clap takes the list as one value.
pub type Widths = Vec<usize>;
/// The same for shares.
pub type Shares = Vec<f32>;

/// A lone 0 stands for no layers.
pub fn widths(text: &str) -> Result<Widths, ParseIntError> {
    let widths: Widths = text.split(',').map(|own| own.trim().parse()).collect::<Result<_, _>>()?;
    Ok(if widths == [0] { Vec::new() } else { widths })
}

pub fn shares(text: &str) -> Result<Shares, ParseFloatError> {
    text.split(',').map(|own| own.trim().parse()).collect()
}

pub fn activation() -> impl TypedValueParser<Value = Activation> {
    use Activation::{Identity, Sigmoid, Tanh};
    one_of(&[("identity", Identity), ("sigmoid", Sigmoid), ("tanh", Tanh)])
}

/// The two options that fill one field.
pub fn sampling() -> [Arg; 2] {
    let option = |name, sampling: fn(usize) -> Sampling| {
        let parser = RangedU64ValueParser::<usize>::new().map(sampling);
        Arg::new(name).long(name).value_name("N").value_parser(parser)
    };
    [
        option("negatives", Sampling::PerPositive)
            .help("Draw this many negatives for each positive"),
        option("pool", Sampling::Pool)
            .help("Share a pool of this many negatives among many positives")
            .conflicts_with("negatives"),
    ]
}

/// Each field that is not `None`, with the text that would set it, in order of name.
pub fn given(settings: &impl Serialize) -> Vec<(Setting, String)> {
    fn text(value: &Value) -> Option<String> {
        Some(match value {
            Value::Null => return None,
            Value::String(variant) => variant.to_lowercase(),
            Value::Number(number) if number.is_f64() => number.as_f64()?.to_string(),
            Value::Array(list) if list.is_empty() => "0".into(),
            Value::Array(list) => list.iter().filter_map(text).collect::<Vec<_>>().join(","),
            other => other.to_string(),
        })
    }
    // By way of its text, an `f32` keeps just its own digits.
    let fields = serde_json::to_string(settings).and_then(|json| serde_json::from_str(&json));
    let fields: Map<_, _> = fields.expect("settings are named values");
    let given =
        fields.iter().filter_map(|(name, value)| Some((Setting::named(name), text(value)?)));
    let mut given: Vec<_> = given.collect();
    given.sort_by(|a, b| a.0.name().cmp(b.0.name()));
    given
}
