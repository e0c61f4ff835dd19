//! What an option's declaration needs beside clap's derive.

use std::num::{ParseFloatError, ParseIntError};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, Command};

use super::{Error, Setting, error, for_terminal, quoted};

/// For `#[arg(long, switch())]` on an `Option<bool>`.
pub trait Switch {
    /// The flag alone turns it on, and `=false` off.
    fn switch(self) -> Self;
}

impl Switch for Arg {
    fn switch(self) -> Self {
        let optional = self.num_args(0..=1).require_equals(true).default_missing_value("true");
        optional.value_name("BOOL").hide_possible_values(true)
    }
}

/// The parser for a few values, each with its name.
pub fn one_of<T>(choices: &'static [(&str, T)]) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync,
{
    let value = |name: String| choices.iter().find(|own| own.0 == name).expect("a choice").1;
    PossibleValuesParser::new(choices.iter().map(|own| own.0)).map(value)
}

impl From<&Arg> for Setting {
    fn from(option: &Arg) -> Self {
        Self::named(option.get_long().unwrap_or(option.get_id().as_str()))
    }
}

/// Why clap refused the values of a command's options, in words that suit any front end.
pub fn refusal(command: &Command, refused: &clap::Error) -> Error {
    let mention = |kind| {
        let shown = refused.get(kind)?.to_string();
        let option = command.get_arguments().find(|own| shown.starts_with(&own.to_string()))?;
        Some(Setting::from(option).mention())
    };
    let expected = match (refused.get(ContextKind::ValidValue), std::error::Error::source(refused))
    {
        (Some(ContextValue::Strings(names)), _) => format!("expected {}", names.join(" or ")),
        (_, Some(cause)) if cause.is::<ParseIntError>() => "expected a whole number".into(),
        (_, Some(cause)) if cause.is::<ParseFloatError>() => "expected a number".into(),
        (_, cause) => cause.map_or(refused.kind().to_string(), ToString::to_string),
    };
    let (value, other) = (refused.get(ContextKind::InvalidValue), mention(ContextKind::PriorArg));
    match (mention(ContextKind::InvalidArg), value, other) {
        (Some(option), Some(value), _) => {
            let (value, expected) = (quoted(value.to_string()), for_terminal(&expected));
            error!(Setting, "{option} is {value}; {expected}")
        }
        (Some(option), _, Some(other)) => error!(Setting, "{option} cannot go with {other}"),
        (Some(option), ..) => error!(Setting, "{option}: {expected}"),
        _ => error!(Setting, "{expected}"),
    }
}
