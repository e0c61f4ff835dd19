//! What the library says to people: errors, and text that is safe to show.
//!
//! A [`Message`] keeps the settings that it mentions apart from its words, so that each interface
//! can spell them its own way: `--min-users` on the command line, `min_users` in a program.

pub mod declared;
mod error;
mod setting;
mod text;

use std::fmt;

use serde_json::{Value, json};

pub use self::error::{Error, ErrorKind, Result};
pub(crate) use self::error::{bail, ensure, error};
pub use self::setting::Setting;
use self::setting::{MENTION_EDGE, MENTION_VALUE};
pub(crate) use self::setting::{Mention, mentions};
pub use self::text::{
    counted, for_spreadsheet, for_terminal, from_spreadsheet, grouped, quoted, shown, size, to_json,
};

/// Adds a struct's fields to a result for scripts.
pub(crate) fn add_fields(record: &mut Value, fields: impl serde::Serialize) {
    if let (Value::Object(record), Value::Object(fields)) = (record, json!(fields)) {
        record.extend(fields);
    }
}

/// A sentence for the user, which may mention settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(String);

impl Message {
    /// From text that was formatted with `mentions!`. Text from a user's files must have passed
    /// through [`quoted`] or [`for_terminal`], which leave nothing that looks like one.
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    /// Options with their values, and nothing else.
    pub(crate) fn of_options(options: &[(Setting, String)]) -> Self {
        Self::new(Self::options_text(options))
    }

    /// The same, on its way into a longer message.
    pub(crate) fn options_text(options: &[(Setting, String)]) -> String {
        let each = options.iter().map(|(setting, text)| setting.mention().is(for_terminal(text)));
        each.collect::<Vec<_>>().join(" ")
    }

    /// Puts a place, such as a file's name or a setting, before it.
    pub(crate) fn at(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {}", self.0))
    }

    /// Adds to its end.
    pub(crate) fn and(self, more: impl AsRef<str>) -> Self {
        Self(self.0 + more.as_ref())
    }

    /// The settings that it mentions, each with the value that it suggests or objects to, if any.
    pub fn settings(&self) -> impl Iterator<Item = (Setting, Option<&str>)> {
        self.0.split(MENTION_EDGE).skip(1).step_by(2).filter_map(|mention| {
            let mut parts = mention.splitn(2, MENTION_VALUE);
            Some((parts.next()?.parse().ok()?, parts.next()))
        })
    }

    /// The text, with each setting and its value as `spelling` writes them.
    pub fn spell(&self, spelling: impl Fn(Setting, Option<&str>) -> String) -> String {
        let mut settings = self.settings().map(|(setting, value)| spelling(setting, value));
        let words = self.0.split(MENTION_EDGE).step_by(2);
        words.map(|words| words.to_owned() + &settings.next().unwrap_or_default()).collect()
    }
}

/// Spells settings as `min_users` and `min_users=3`.
impl fmt::Display for Message {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.spell(|setting, value| match value {
            Some(value) => format!("{}={value}", setting.name()),
            None => setting.name().to_owned(),
        }))
    }
}

impl serde::Serialize for Message {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    mentions!(HIDDEN, MIN_USERS);

    #[test]
    fn settings_are_spelled_by_the_interface_and_users_text_is_not() {
        let forged = quoted(HIDDEN.to_string());
        let message = Message::new(format!("hidden {forged}: {HIDDEN} or {}", MIN_USERS.is(3)));
        let mentioned: Vec<_> = message.settings().collect();
        assert_eq!(mentioned, [(Setting::Hidden, None), (MIN_USERS.into(), Some("3"))]);
        assert_eq!(message.to_string(), format!("hidden {forged}: hidden or min_users=3"));
    }
}
