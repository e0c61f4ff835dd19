//! `evaluate`

use std::path::PathBuf;

use super::{Format, Host, Outcome, Table};
use crate::evaluate::{Evaluation, TestSet, evaluate};
use crate::input::ReadOptions;
use crate::message::Result;
use crate::serve::{Recommender, list_length};

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// The list lengths to measure at.
    #[arg(short = 'n', long, value_name = "N,...", value_delimiter = ',', default_values_t = [10, 20])]
    #[arg(value_parser = list_length)]
    at: Vec<usize>,
    #[command(flatten)]
    truth: Truth,
}

/// The logs that a model is judged on.
#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Judging")]
pub struct Truth {
    /// What each user already has.
    #[arg(long, value_name = "LOG")]
    histories: PathBuf,
    /// What each user went on to have.
    #[arg(long, value_name = "LOG")]
    truth: PathBuf,
    /// Rank only these items, and the truth, for each user.
    #[arg(long, value_name = "LOG")]
    candidates: Option<PathBuf>,
    /// Let lists hold items from the history.
    #[arg(long)]
    repeats: bool,
    /// Predict the truth a step at a time.
    #[arg(long)]
    replay: bool,
    /// Favour less popular items, as `recommend` does.
    #[arg(long, value_name = "X", default_value_t = 0.0)]
    novelty: f32,
    #[command(flatten)]
    read: ReadOptions,
}

impl Truth {
    /// Reads the logs by a model's rules, and lends them to `judge`.
    pub fn judge<T>(
        &self,
        model: &Recommender,
        host: &mut dyn Host,
        judge: impl FnOnce(&TestSet) -> Result<T>,
    ) -> Result<T> {
        let &Self { repeats, replay, novelty, .. } = self;
        let histories = &host.log_for(model, &self.histories, &self.read)?;
        let truth = &host.log_for(model, &self.truth, &self.read)?;
        let candidates = host.candidates(self.candidates.as_deref(), &self.read)?;
        let candidates = candidates.as_ref();
        judge(&TestSet { histories, truth, candidates, repeats, replay, novelty })
    }
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let model = host.model(&self.model)?;
        let found = self.truth.judge(&model, host, |test| evaluate(&model, test, &self.at))?;
        host.say_all(found.counts.notes().into_iter().map(|note| note.and(".")));
        Ok(Outcome { record: Some(found.record()), ..table(&found, host.format()).into() })
    }
}

/// For reading, the bands show only the headline metric.
fn table(found: &Evaluation, format: Format) -> Table {
    let overall = found.figures.iter().map(|figure| ("all".into(), found.counts.users, figure));
    // With words in it, a spreadsheet does not take 3-5 for a date.
    let banded = found.bands.iter().flat_map(|band| {
        let shown = band.figures.iter();
        let shown = shown.filter(|own| format == Format::Csv || own.metric == found.headline);
        shown.map(|figure| (format!("{} items", band.history), band.users, figure))
    });
    let rows: Vec<_> = overall.chain(banded).collect();
    let figures = || rows.iter().map(|row| row.2);
    Table::default()
        .texts("history", rows.iter().map(|row| Some(&row.0)))
        .counts("users", rows.iter().map(|row| row.1))
        .texts("metric", figures().map(|own| Some(own.metric.to_string())))
        .figures("value", figures().map(|own| own.model.value))
        .intervals(["low_95", "high_95"], figures().map(|own| own.model.interval))
        .figures("baseline", figures().map(|own| own.best_baseline().1))
        .texts("baseline_is", figures().map(|own| Some(own.best_baseline().0.to_string())))
}
