//! The command that trains a search's winner without the search.

use anyhow::Result;
use clap::parser::ValueSource;
use clap::{ArgMatches, Command};

use super::settings::{words, words_for};
use crate::Setting;
use crate::message::for_terminal;
use crate::train::{Budget, Trained, whole_kilobytes};

/// What was typed, with the winner's settings in place of the search's, and any assumed limits.
pub fn command(
    train: &Command,
    typed: &ArgMatches,
    given: Budget,
    trained: &Trained,
) -> Result<String> {
    let chosen = trained.settings.given().into_iter().map(|(setting, _)| setting);
    let replaced: Vec<_> = chosen.chain([Setting::Model, Setting::Goal, Setting::Effort]).collect();
    let mut kept: Vec<_> = (train.get_arguments())
        .filter(|arg| typed.value_source(arg.get_id().as_str()) == Some(ValueSource::CommandLine))
        .filter(|arg| !replaced.contains(&Setting::from(*arg)))
        .collect();
    kept.sort_by_key(|arg| (!arg.is_positional(), typed.index_of(arg.get_id().as_str())));

    let mut line = vec!["pocketrec".to_owned(), train.get_name().to_owned()];
    for arg in kept {
        let values = typed
            .get_raw(arg.get_id().as_str())
            .into_iter()
            .flatten()
            .map(|value| value.to_string_lossy());
        let flag = arg
            .get_short()
            .map(|short| format!("-{short}"))
            .or(arg.get_long().map(|long| format!("--{long}")));
        match flag {
            None => line.extend(values.map(String::from)),
            Some(flag) if !arg.get_action().takes_values() => line.push(flag),
            Some(flag) => values.for_each(|value| match value.starts_with('-') {
                true => line.push(format!("{flag}={value}")),
                false => line.extend([flag.clone(), value.into()]),
            }),
        }
    }
    line.extend(words(&trained.settings));
    for (setting, given, used) in [
        (Setting::Flash, given.flash, trained.budget.flash),
        (Setting::Ram, given.ram, trained.budget.ram),
    ] {
        if let (None, Some(bytes)) = (given, used) {
            line.extend(words_for(setting, &whole_kilobytes(bytes)));
        }
    }
    Ok(for_terminal(&shlex::try_join(line.iter().map(String::as_str))?).into_owned())
}
