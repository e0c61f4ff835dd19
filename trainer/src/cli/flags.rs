//! The library's settings and choices, as the command line spells them.

pub use crate::message::declared::choice;
use crate::{Message, Setting};

/// A setting's flag, without its dashes.
pub fn long(setting: Setting) -> String {
    setting.name().replace('_', "-")
}

/// A message with its settings as flags.
pub fn spell(message: &Message) -> String {
    message.spell(|setting, value| match value {
        Some(value) => format!("--{} {value}", long(setting)),
        None => format!("--{}", long(setting)),
    })
}
