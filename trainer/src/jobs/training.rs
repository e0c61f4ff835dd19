//! The options that say what to train, and on what. `train` and `audit` share them.

use std::path::PathBuf;
use std::time::Instant;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgMatches, Command, ValueEnum};
use serde_json::{Value, json};

use super::contents::Contents;
use super::{Given, Host};
use crate::data::{Goal, Log, Privacy};
use crate::input::{Purpose, ReadOptions, Summary, read_logs};
use crate::message::{Result, add_fields, bail, ensure, mentions};
use crate::models::ModelKind;
use crate::train::{Auto, Checkpoint, Effort, ModelChoice, Training};

mentions!(DELTA, EFFORT, EPSILON, GOAL, ITEMS, MODEL);

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Training")]
pub struct Options {
    /// The log: one file, several, or a folder; with none, the catalogue alone is learned.
    #[arg(value_name = "LOG", help_heading = None)]
    log: Vec<PathBuf>,
    /// The kind of model (default: auto).
    #[arg(long, value_parser = model_parser())]
    model: Option<Chosen>,
    /// What auto chooses a model for (default: lists).
    #[arg(long)]
    goal: Option<Goal>,
    /// How much auto tries (default: normal).
    #[arg(long)]
    effort: Option<Effort>,
    /// Learn nothing about an item that fewer people have (default: 3).
    #[arg(long, value_name = "N")]
    min_users: Option<u32>,
    /// The share of users whom the audit may recognise (default: 0.1 for auto).
    #[arg(long, value_name = "SHARE")]
    max_exposure: Option<f64>,
    /// Give each user (ε, δ) differential privacy, with this ε.
    #[arg(long, value_name = "X")]
    epsilon: Option<f64>,
    /// The δ that goes with it (default: 1e-5).
    #[arg(long, value_name = "X")]
    delta: Option<f64>,
    /// Keep only this many items, the most popular.
    #[arg(long, value_name = "N")]
    max_items: Option<usize>,
    /// The lowest rating that is a like (default: as 4 of 5).
    #[arg(long, value_name = "RATING", allow_negative_numbers = true)]
    like_from: Option<f32>,
    #[command(flatten)]
    pub contents: Contents,
    #[command(flatten)]
    settings: Settings,
    #[command(flatten)]
    read: ReadOptions,
}

impl Options {
    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.log.iter().chain(self.contents.inputs())
    }

    /// What the options ask for, checked before the log is read.
    pub fn training(&self, start: Option<Checkpoint>) -> Result<Training> {
        ensure!(self.inputs().next().is_some(), Setting, "give a log, or a catalogue with {ITEMS}");
        let resumed = start.as_ref().map(|start| start.settings().kind());
        let mut training = start.map_or_else(|| Ok(Training::default()), Training::resume)?;
        match self.model.map_or(resumed, |Chosen(kind)| kind) {
            None => {
                let auto =
                    Auto::new(self.goal.unwrap_or(Goal::Lists), self.effort.unwrap_or_default());
                training.model = ModelChoice::Auto(auto);
            }
            Some(kind) if self.goal.is_some() || self.effort.is_some() => bail!(
                Setting,
                "{GOAL} and {EFFORT} do not apply to {}; they are for auto",
                MODEL.is(kind)
            ),
            Some(kind) if Some(kind) != resumed => training.model = kind.into(),
            Some(_) => {}
        }
        for (setting, text) in &self.settings.0 {
            training.model.set(*setting, text)?;
        }
        training.budget = self.contents.budget().or(training.budget);
        training.limits.min_users = self.min_users.unwrap_or(training.limits.min_users);
        training.limits.max_items = self.max_items.or(training.limits.max_items);
        training.like_from = self.like_from;
        training.max_exposure = self.max_exposure.or(training.max_exposure);
        ensure!(self.epsilon.is_some() || self.delta.is_none(), Setting, "{DELTA} needs {EPSILON}");
        let with_delta =
            |usual: Privacy| Privacy { delta: self.delta.unwrap_or(usual.delta), ..usual };
        training.privacy = self.epsilon.map(Privacy::new).map(with_delta);
        // A checkpoint whose model held titles still asks for them.
        let had_titles = training.extras.titles;
        training.extras = self.contents.unread()?;
        training.extras.titles |= had_titles;
        training.check()?;
        Ok(training)
    }

    /// Reads the log, and any catalogue into `training`. Also returns the facts of the reading.
    pub fn read(&self, training: &mut Training, host: &mut dyn Host) -> Result<(Log, Value)> {
        let (reading, started) = (training.reading(&self.read), Instant::now());
        let (mut log, mut facts) = (Log::default(), json!({}));
        if !self.log.is_empty() {
            let summary;
            (log, summary) = read_population(&self.log, &reading, host)?;
            facts["seconds"] = json!(started.elapsed().as_secs_f64());
            add_fields(&mut facts, summary);
        }
        training.extras.catalogue = self.contents.catalogue(&reading, &log.items, host)?;
        Ok((log, facts))
    }
}

/// Reads one or more files as a log to train on or to split.
pub fn read_population(
    paths: &[PathBuf],
    options: &ReadOptions,
    host: &mut dyn Host,
) -> Result<(Log, Summary)> {
    let sources = paths.iter().map(|path| host.source(path));
    let (log, summary) = read_logs(sources, options, Purpose::Training)?;
    host.understood(&paths[0], &summary);
    Ok((log, summary))
}

/// A kind of model, or `auto`.
#[derive(Clone, Copy)]
struct Chosen(Option<ModelKind>);

fn model_parser() -> impl TypedValueParser<Value = Chosen> {
    let auto = PossibleValue::new("auto").help("The best within the limits, on held-out users");
    let kinds = ModelKind::ALL.iter().filter_map(ValueEnum::to_possible_value);
    PossibleValuesParser::new([auto].into_iter().chain(kinds)).map(|name| Chosen(name.parse().ok()))
}

/// The models' settings that were given. They stay text until it is known which model takes them.
struct Settings(Given);

impl Settings {
    /// Every family's options. Where several have one, the first describes it.
    fn options() -> Vec<Arg> {
        let mut all: Vec<Arg> = Vec::new();
        for family in ModelKind::ALL.iter().map(|kind| kind.options()) {
            for option in family.get_arguments() {
                if all.iter().all(|own| own.get_id() != option.get_id()) {
                    all.push(option.clone().help_heading("Model settings"));
                }
            }
        }
        all
    }
}

impl clap::Args for Settings {
    fn augment_args(command: Command) -> Command {
        command.args(Self::options())
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl clap::FromArgMatches for Settings {
    fn from_arg_matches(parsed: &ArgMatches) -> Result<Self, clap::Error> {
        let given = |option: &Arg| {
            let text = parsed.get_raw(option.get_id().as_str())?.next()?;
            Some((option.into(), text.to_string_lossy().into()))
        };
        Ok(Self(Self::options().iter().filter_map(given).collect()))
    }

    fn update_from_arg_matches(&mut self, parsed: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(parsed).map(|given| *self = given)
    }
}
