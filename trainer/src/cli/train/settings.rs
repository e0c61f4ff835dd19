//! The flags for a model's settings. The library knows their types, and which model takes which.

use clap::{ArgMatches, Command, FromArgMatches};

use crate::Setting;
use crate::cli::flags::long;
use crate::models::{ModelKind, ModelSettings};

/// The settings that were given, each with its text.
pub struct SettingFlags(pub Vec<(Setting, String)>);

/// The words of a command line that gives one setting.
pub fn words_for(setting: Setting, text: &str) -> Vec<String> {
    let flag = format!("--{}", long(setting));
    match (
        options().iter().any(|own| own.is_require_equals_set() && Setting::from(own) == setting),
        text,
    ) {
        (true, "true") => vec![flag],
        (true, _) => vec![format!("{flag}={text}")],
        (false, _) => vec![flag, text.into()],
    }
}

/// Every family's options. Where several have one, the first describes it.
fn options() -> Vec<clap::Arg> {
    let mut all: Vec<clap::Arg> = Vec::new();
    for family in ModelKind::ALL.iter().map(|kind| kind.options()) {
        let is_new = |option: &&clap::Arg| all.iter().all(|own| own.get_id() != option.get_id());
        all.extend(family.get_arguments().filter(is_new).cloned().collect::<Vec<_>>());
    }
    all
}

/// The words of a command line that names this model.
pub fn words(settings: &ModelSettings) -> Vec<String> {
    let model = (Setting::Model, settings.kind().to_string());
    [model]
        .into_iter()
        .chain(settings.given())
        .flat_map(|(setting, text)| words_for(setting, &text))
        .collect()
}

impl clap::Args for SettingFlags {
    fn augment_args(command: Command) -> Command {
        command.next_help_heading("Training").args(options())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for SettingFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &clap::Arg| {
            let text = matches.get_raw(option.get_id().as_str())?.next()?;
            Some((option.into(), text.to_string_lossy().into()))
        };
        Ok(Self(options().iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|given| *self = given)
    }
}
