//! What the library says to people: errors, and text that is safe to show.
//!
//! A [`Message`] keeps the settings that it mentions apart from its words, so that each interface
//! can spell them its own way: `--min-users` on the command line, `min_users` in a program.

pub mod declared;
mod error;
mod record;
mod setting;
mod text;

use std::fmt;

pub use self::error::{Error, ErrorKind, Result};
pub(crate) use self::error::{bail, ensure, error};
pub use self::record::Record;
pub use self::setting::Setting;
use self::setting::{MENTION_EDGE, MENTION_VALUE};
pub(crate) use self::setting::{Mention, mentions};
pub use self::text::{
    counted, for_spreadsheet, for_terminal, from_spreadsheet, grouped, quoted, shown, size, to_json,
};

/// A sentence for the user, which may mention settings.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message(Vec<Part>);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Words(String),
    Setting(Setting, Option<String>),
}

impl Message {
    /// From text that was formatted with `mentions!`. Text from a user's files must have passed
    /// through [`quoted`] or [`for_terminal`], which leave nothing that looks like one.
    pub(crate) fn new(text: impl AsRef<str>) -> Self {
        let part = |(index, piece): (usize, &str)| {
            let (name, value) = match piece.split_once(MENTION_VALUE) {
                Some((name, value)) => (name, Some(value.to_owned())),
                None => (piece, None),
            };
            match (index % 2 == 1).then(|| name.parse()) {
                Some(Ok(setting)) => Part::Setting(setting, value),
                _ => Part::Words(piece.to_owned()),
            }
        };
        Self(text.as_ref().split(MENTION_EDGE).enumerate().map(part).collect())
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
    pub(crate) fn at(mut self, place: impl fmt::Display) -> Self {
        self.0.splice(..0, Self::new(format!("{place}: ")).0);
        self
    }

    /// Adds to its end.
    pub(crate) fn and(mut self, more: impl AsRef<str>) -> Self {
        self.0.extend(Self::new(more).0);
        self
    }

    /// The settings that it mentions, each with the value that it suggests or objects to, if any.
    pub fn settings(&self) -> impl Iterator<Item = (Setting, Option<&str>)> {
        self.0.iter().filter_map(|part| match part {
            Part::Setting(setting, value) => Some((*setting, value.as_deref())),
            Part::Words(_) => None,
        })
    }

    /// The text, with each setting and its value as `spelling` writes them.
    pub fn spell(&self, spelling: impl Fn(Setting, Option<&str>) -> String) -> String {
        let spelled = |part: &Part| match part {
            Part::Words(words) => words.clone(),
            Part::Setting(setting, value) => spelling(*setting, value.as_deref()),
        };
        self.0.iter().map(spelled).collect()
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
