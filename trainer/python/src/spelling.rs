//! Options as a Python call spells them.

use std::collections::HashMap;
use std::sync::LazyLock;

use clap::{Arg, Command, Subcommand};
use pocketrec::jobs::{Given, Kind, Verb, keyword};
use pocketrec::{Message, Setting};
use serde_json::{Map, Value};

/// Every verb, with its options.
pub fn verbs() -> Command {
    Verb::augment_subcommands(Command::new("pocketrec").no_binary_name(true))
}

/// A setting's keyword, and the sort of value that it takes.
fn declared(setting: Setting) -> (String, Kind) {
    static ALL: LazyLock<HashMap<Setting, (String, Kind)>> = LazyLock::new(|| {
        let entry = |option: &Arg| (option.into(), (keyword(option), Kind::of(option)));
        verbs().get_subcommands().flat_map(Command::get_arguments).map(entry).collect()
    });
    ALL.get(&setting).cloned().unwrap_or((setting.name().into(), Kind::Text))
}

/// The value whose text this is.
fn value(kind: &Kind, text: &str) -> Value {
    let number = text.parse().ok().filter(|number: &serde_json::Number| match kind {
        Kind::Whole | Kind::Number => true,
        _ => number.to_string() == text,
    });
    match kind {
        Kind::Switch | Kind::Truth => matches!(text, "true" | "yes").into(),
        _ => number.map_or(text.into(), Value::Number),
    }
}

/// A value as it would stand in a call.
fn literal(value: &Value) -> String {
    match value {
        Value::Bool(truth) => if *truth { "True" } else { "False" }.into(),
        other => other.to_string(),
    }
}

/// A message with its settings as keywords.
pub fn spell(message: &Message) -> String {
    message.spell(|setting, text| {
        let (keyword, kind) = declared(setting);
        match text {
            None if kind == Kind::Switch => format!("{keyword}=True"),
            None => format!("{keyword}="),
            Some(text) if text.starts_with(['"', '\'']) => format!("{keyword}={text}"),
            Some(text) => format!("{keyword}={}", literal(&value(&kind, text))),
        }
    })
}

/// The keywords that a message mentions.
pub fn mentioned(message: &Message) -> Vec<String> {
    message.settings().map(|(setting, _)| declared(setting).0).collect()
}

/// Options as a dict of keywords. One that comes several times has a list.
pub fn as_keywords(given: &Given) -> Map<String, Value> {
    let entry = |&(setting, _): &(Setting, String)| {
        let (keyword, kind) = declared(setting);
        let own = given.iter().filter(|own| own.0 == setting);
        let mut values: Vec<_> = own.map(|own| value(&kind, &own.1)).collect();
        (keyword, if values.len() == 1 { values.remove(0) } else { values.into() })
    };
    given.iter().map(entry).collect()
}

/// The same as they would stand in a call.
pub fn as_arguments(keywords: &Map<String, Value>) -> String {
    let each = keywords.iter().map(|(keyword, value)| format!("{keyword}={}", literal(value)));
    each.collect::<Vec<_>>().join(", ")
}
