//! What a front end can tell of an option from its declaration.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction, Command};

use crate::data::Ids;
use crate::input::Column;
use crate::message::Setting;
use crate::serve::Boosts;

/// Options, each with one value as text. A switch's is `true`, and an option may come several times.
pub type Given = Vec<(Setting, String)>;

/// The sort of value that an option takes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Off unless it is given.
    Switch,
    /// True or false.
    Truth,
    /// One of these words.
    Choice(Vec<String>),
    /// A whole number.
    Whole,
    /// Any number.
    Number,
    /// Numbers with commas between them.
    Numbers,
    /// Bytes, or text such as `256K`.
    Size,
    /// A file, or something that a [`Host`](super::Host) lends in its place.
    File,
    /// A column's name or position.
    Column,
    /// Items' ids.
    Ids,
    /// Ids, each with its steps.
    Boosts,
    /// Anything else.
    Text,
}

impl Kind {
    /// By the type of the option's field.
    pub fn of(option: &Arg) -> Self {
        let is =
            |types: &[TypeId]| types.iter().any(|own| option.get_value_parser().type_id() == *own);
        let choices: Vec<String> =
            option.get_possible_values().iter().map(|value| value.get_name().into()).collect();
        match option.get_value_names().map(|names| names[0].as_str()) {
            _ if matches!(option.get_action(), ArgAction::SetTrue) => Self::Switch,
            _ if is(&[TypeId::of::<bool>()]) => Self::Truth,
            _ if !choices.is_empty() => Self::Choice(choices),
            _ if is(&[TypeId::of::<f32>(), TypeId::of::<f64>()]) => Self::Number,
            _ if is(&[TypeId::of::<Vec<usize>>(), TypeId::of::<Vec<f32>>()]) => Self::Numbers,
            _ if is(&[TypeId::of::<PathBuf>()]) => Self::File,
            _ if is(&[TypeId::of::<Column>()]) => Self::Column,
            _ if is(&[TypeId::of::<Ids>()]) => Self::Ids,
            _ if is(&[TypeId::of::<Boosts>()]) => Self::Boosts,
            Some("SIZE") => Self::Size,
            Some("N" | "N,...") => Self::Whole,
            _ => Self::Text,
        }
    }
}

/// An option's name in Python, which keeps two of them for itself.
pub fn keyword(option: &Arg) -> String {
    match Setting::from(option).name() {
        "as" => option.get_id().to_string(),
        "from" => "from_".into(),
        name => name.into(),
    }
}

/// The verb's option for a setting, if it has one.
pub fn option(verb: &Command, setting: Setting) -> Option<&Arg> {
    verb.get_arguments().find(|&own| Setting::from(own) == setting)
}

/// The given options, and then the changes. A change replaces what was given, unless the option
/// takes several values; one that the verb lacks is left out.
pub fn amended(verb: &Command, given: &Given, changes: &[(Setting, String)]) -> Given {
    let takes_several = |setting| {
        option(verb, setting).map(|option| matches!(option.get_action(), ArgAction::Append))
    };
    let mut all = given.clone();
    for change in changes {
        let Some(takes_several) = takes_several(change.0) else { continue };
        all.retain(|own| own != change && (takes_several || own.0 != change.0));
        all.push(change.clone());
    }
    all
}
