//! The flags that say what to train, and on what. `train` and `audit` share them.

use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::settings::SettingFlags;
use crate::cli::contents::{BudgetFlags, ExtraFlags};
use crate::cli::flags::choice;
use crate::cli::reading::ReadFlags;
use crate::cli::terminal::Terminal;
use crate::data::{Log, Privacy};
use crate::input::{Purpose, read_logs};
use crate::message::Record;
use crate::models::ModelKind;
use crate::train::{Checkpoint, Effort, Goal, Training};

/// A value of `--model`: a kind, or `auto`.
#[derive(Clone, Copy)]
struct Chosen(Option<ModelKind>);

fn model_parser() -> impl TypedValueParser<Value = Chosen> {
    let auto = PossibleValue::new("auto")
        .help("The best that fits --flash and --ram, chosen on held-out users");
    let kinds = choice::<ModelKind>().possible_values().into_iter().flatten().collect::<Vec<_>>();
    PossibleValuesParser::new([auto].into_iter().chain(kinds)).map(|name| Chosen(name.parse().ok()))
}

#[derive(clap::Args)]
#[group(skip)]
pub struct TrainingFlags {
    /// The log: one file, several, or a folder; without one, the model is made from --items alone
    #[arg(required_unless_present = "path", value_name = "LOG")]
    logs: Vec<PathBuf>,
    /// The kind of model [default: auto]
    #[arg(long, value_parser = model_parser())]
    model: Option<Chosen>,
    #[command(flatten)]
    budget: BudgetFlags,
    /// What auto chooses a model for [default: lists]
    #[arg(long, value_parser = choice::<Goal>())]
    goal: Option<Goal>,
    /// How much auto tries [default: normal]
    #[arg(long, value_parser = choice::<Effort>())]
    effort: Option<Effort>,
    /// Learn nothing about an item that fewer people have, and leave its id out unless --items lists it [default: 3]
    #[arg(long, value_name = "N")]
    min_users: Option<u32>,
    /// The greatest share of the log's users whom the audit may recognise; 1 sets no limit [default: 0.1 for auto]
    #[arg(long, value_name = "SHARE")]
    max_exposure: Option<f64>,
    /// Give each user (ε, δ) differential privacy, with this ε; no two runs give the same file
    #[arg(long, value_name = "E")]
    epsilon: Option<f64>,
    /// The δ that goes with --epsilon [default: 1e-5]
    #[arg(long, value_name = "D")]
    delta: Option<f64>,
    /// Keep only this many items, the most popular
    #[arg(long, value_name = "N")]
    max_items: Option<usize>,
    /// The lowest rating that is a like [default: the upper part of the scale, such as 4 of 5]
    #[arg(long, value_name = "RATING", allow_negative_numbers = true)]
    like_from: Option<f32>,
    #[command(flatten)]
    extras: ExtraFlags,
    #[command(flatten)]
    settings: SettingFlags,
    #[command(flatten)]
    read: ReadFlags,
}

impl TrainingFlags {
    /// The files that are read.
    pub fn inputs(&self) -> impl Iterator<Item = &PathBuf> {
        self.logs.iter().chain(&self.extras.items.path)
    }

    /// What the flags ask for, checked before the log is read.
    pub fn training(&self, start: Option<Checkpoint>) -> Result<Training> {
        let model = self.model.map(|Chosen(kind)| kind);
        let mut training = Training::new(start, model, self.goal, self.effort)?;
        self.settings
            .0
            .iter()
            .try_for_each(|(setting, text)| training.model.set(*setting, text))?;
        training.budget = self.budget.budget().or(training.budget);
        training.limits.min_users = self.min_users.unwrap_or(training.limits.min_users);
        training.limits.max_items = self.max_items.or(training.limits.max_items);
        training.like_from = self.like_from;
        training.max_exposure = self.max_exposure.or(training.max_exposure);
        training.privacy = Privacy::given(self.epsilon, self.delta)?;
        training.add_extras(self.extras.unread());
        training.check()?;
        Ok(training)
    }

    /// Reads the log, and any catalogue into `training`. Also returns the facts of the reading.
    pub fn read(&self, training: &mut Training, terminal: &mut Terminal) -> Result<(Log, Record)> {
        let (reading, started) = (training.reading(&self.read.options()), Instant::now());
        let (mut log, mut facts) = (Log::default(), Record::default());
        if !self.logs.is_empty() {
            let read;
            (log, read) = read_logs(&self.logs, &reading, Purpose::Training)?;
            facts.add("seconds", started.elapsed().as_secs_f64())?.add_fields(&read)?;
            terminal.say(read);
        }
        training.extras.catalogue = self.extras.read(&reading, &log.items, terminal)?.catalogue;
        Ok((log, facts))
    }
}
