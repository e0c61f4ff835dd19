//! The name of an option, and how a message mentions it.

use std::fmt;
use std::str::FromStr;

use super::{Error, error, quoted};

/// In formatted text, these control characters surround a mention and come before its value.
pub(super) const MENTION_EDGE: char = '\u{1e}';
pub(super) const MENTION_VALUE: char = '\u{1f}';

const LONGEST_NAME: usize = 24;

/// Something that a user can set, known by its name: the flag, with `_` in place of `-`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Setting([u8; LONGEST_NAME]);

#[allow(non_upper_case_globals)]
impl Setting {
    /// `date_order`
    pub const DateOrder: Self = Self::named("date_order");
    /// `epochs`
    pub const Epochs: Self = Self::named("epochs");
    /// `hidden`
    pub const Hidden: Self = Self::named("hidden");

    /// The setting with this name, such as `min_users`. Panics if the name has over 24 bytes.
    pub const fn named(name: &str) -> Self {
        let mut padded = [0; LONGEST_NAME];
        let mut at = 0;
        while at < name.len() {
            padded[at] = match name.as_bytes()[at] {
                b'-' => b'_',
                byte => byte.to_ascii_lowercase(),
            };
            at += 1;
        }
        Self(padded)
    }

    /// Its name in snake case.
    pub fn name(&self) -> &str {
        str::from_utf8(&self.0).expect("it was made from text").trim_end_matches('\0')
    }

    pub(crate) const fn mention(self) -> Mention {
        Mention(self)
    }
}

impl FromStr for Setting {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let is_name = (1..=LONGEST_NAME).contains(&name.len())
            && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        is_name
            .then(|| Self::named(name))
            .ok_or_else(|| error!(Setting, "{} is no setting", quoted(name)))
    }
}

impl fmt::Debug for Setting {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(self.name())
    }
}

/// Names the options that a file's messages mention: after `mentions!(MIN_USERS);`, the text
/// `format!("try a lower {MIN_USERS}")` is spelled by each front end in its own way.
macro_rules! mentions {
    ($($name:ident),+ $(,)?) => {
        $(const $name: $crate::message::Mention = $crate::Setting::named(stringify!($name)).mention();)+
    };
}
pub(crate) use mentions;

/// A setting, on its way into the text of a [`Message`](super::Message).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Mention(Setting);

impl From<Mention> for Setting {
    fn from(mention: Mention) -> Self {
        mention.0
    }
}

impl Mention {
    /// The setting together with a value, as a user would give it.
    pub fn is(self, value: impl fmt::Display) -> String {
        format!("{MENTION_EDGE}{}{MENTION_VALUE}{value}{MENTION_EDGE}", self.0.name())
    }
}

impl fmt::Display for Mention {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{MENTION_EDGE}{}{MENTION_EDGE}", self.0.name())
    }
}
