//! Options as the command line spells them.

use std::sync::LazyLock;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command, CommandFactory};

use super::Cli;
use crate::jobs::{Given, amended, option};
use crate::message::{Message, Setting, for_terminal};

/// A message with its settings as flags.
pub fn spell(message: &Message) -> String {
    static COMMAND: LazyLock<Command> = LazyLock::new(Cli::command);
    message.spell(|setting, value| {
        let declared = || COMMAND.get_subcommands().find_map(|verb| option(verb, setting));
        let flag = format!("--{}", setting.name().replace('_', "-"));
        match value.map(|value| (declared(), value)) {
            Some((Some(declared), value)) => words(declared, flag, value).join(" "),
            Some((None, value)) => format!("{flag} {value}"),
            None => flag,
        }
    })
}

/// The words that give an option one value.
fn words(option: &Arg, flag: String, value: &str) -> Vec<String> {
    let needs_value = option.get_action().takes_values() && !option.is_require_equals_set();
    let looks_like_flag = value.starts_with('-') && value != "-";
    match (needs_value, value) {
        _ if option.is_positional() && looks_like_flag => vec![format!("./{value}")],
        _ if option.is_positional() => vec![value.into()],
        (false, "true") => vec![flag],
        (true, _) if !looks_like_flag => vec![flag, value.into()],
        _ => vec![format!("{flag}={value}")],
    }
}

/// The verb and the options that were typed.
pub struct Typed<'a> {
    verb: &'a Command,
    given: Given,
}

impl<'a> Typed<'a> {
    pub fn new(command: &'a Command, parsed: &ArgMatches) -> Self {
        let (name, parsed) = parsed.subcommand().expect("a verb is required");
        let verb = command.find_subcommand(name).expect("it was parsed");
        let id = |option: &'a Arg| option.get_id().as_str();
        let is_typed =
            |&option: &_| parsed.value_source(id(option)) == Some(ValueSource::CommandLine);
        let mut typed: Vec<_> = verb.get_arguments().filter(is_typed).collect();
        typed.sort_by_key(|option| (!option.is_positional(), parsed.index_of(id(option))));
        let values = |option: &'a Arg| {
            let values = parsed.get_raw(id(option)).into_iter().flatten();
            values.map(move |value| (option.into(), value.to_string_lossy().into()))
        };
        Self { verb, given: typed.into_iter().flat_map(values).collect() }
    }

    /// The whole command, ready to be pasted, with some options dropped and others changed.
    pub fn line(&self, dropped: &[&str], changes: &[(Setting, String)]) -> String {
        let mut line = vec!["pocketrec".to_owned(), self.verb.get_name().to_owned()];
        for (setting, value) in amended(self.verb, &self.given, changes) {
            let kept = option(self.verb, setting).filter(|_| !dropped.contains(&setting.name()));
            let Some(option) = kept else { continue };
            let flag = match option.get_short() {
                Some(short) => format!("-{short}"),
                None => format!("--{}", option.get_long().unwrap_or_default()),
            };
            line.extend(words(option, flag, &value));
        }
        pasteable(line.iter().map(String::as_str))
    }

    /// What was typed for an option.
    pub fn value(&self, name: &str) -> Option<&str> {
        self.given.iter().find(|own| own.0.name() == name).map(|own| own.1.as_str())
    }
}

/// Words as a shell takes them, and safe to show.
pub fn pasteable<'a>(words: impl IntoIterator<Item = &'a str>) -> String {
    let line = shlex::Quoter::new().allow_nul(true).join(words);
    for_terminal(&line.expect("only a NUL is ever refused")).into_owned()
}
