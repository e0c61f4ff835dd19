//! `train`

use std::path::{Path, PathBuf};

use serde_json::json;

use super::outputs::Force;
use super::{Format, Given, Host, Made, Outcome, training};
use crate::data::{Access, Catalogue, OutputKind, StagedFile};
use crate::message::{Message, Result, counted, mentions};
use crate::report::{Summary, report};
use crate::train::{Budget, ModelChoice, Trained, Tried, train};

mentions!(FLASH, MAX_EXPOSURE, RAM);

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file to write.
    #[arg(short, long, value_name = "MODEL", required = true)]
    output: Option<PathBuf>,
    /// Write a page on its quality.
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,
    /// Keep the floats, to quantise or train again.
    #[arg(long, value_name = "CHECKPOINT")]
    checkpoint: Option<PathBuf>,
    /// Start from this checkpoint's weights, settings and budget.
    #[arg(long, value_name = "CHECKPOINT", conflicts_with_all = ["goal", "effort"])]
    from: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    #[command(flatten)]
    training: training::Options,
}

/// A finished training.
pub struct Run {
    /// The model, and the evidence for it.
    pub trained: Trained,
    /// The options that give the same model when they join the given ones, in place of the search's
    /// own.
    pub repeat: Given,
    /// Whether a search was made that those options would spare.
    pub was_searched: bool,
    catalogue: Option<Catalogue>,
    said: Vec<String>,
}

impl Run {
    /// The options that steer a search, and that a named model refuses.
    pub const SEARCH_OPTIONS: [&str; 2] = ["goal", "effort"];

    /// The page on the model's quality.
    pub fn report(&self) -> Result<String> {
        report(&self.trained, self.catalogue.as_ref(), &self.said)
    }

    /// Writes that page beside its place.
    pub fn stage_report(&self, path: &Path) -> Result<StagedFile> {
        StagedFile::of(path, Access::Usual, self.report()?.as_bytes())
    }
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        // This month's checkpoint may replace last month's, but nothing else may.
        let kept = self.from.iter().filter(|&from| Some(from) != self.checkpoint.as_ref());
        self.force.guard(
            self.training.inputs().chain(kept),
            &[
                (self.output.as_ref(), OutputKind::Model),
                (self.report.as_ref(), OutputKind::Report),
                (self.checkpoint.as_ref(), OutputKind::Checkpoint),
            ],
        )?;
        let start = self.from.as_ref().map(|path| host.checkpoint(path)).transpose()?;
        let mut training = self.training.training(start)?;
        let (log, reading) = self.training.read(&mut training, host)?;
        let trained = train(log, &training, host)?;

        let (mut summary, warning) = (Summary::of_training(&trained)?, trained.warning());
        summary.record["warning"] = json!(warning.as_ref().map(|warning| host.spell(warning)));
        summary.record["reading"] = reading;
        let was_searched =
            matches!(training.model, ModelChoice::Auto(_)) && training.privacy.is_none();
        if was_searched && host.format() != Format::Csv {
            let each = trained.tried.iter().map(|own| tried(own, host));
            summary.record["tried"] = each.collect();
        }
        let run = Run {
            repeat: repeat(&trained, self.training.contents.budget()),
            was_searched,
            catalogue: training.extras.catalogue,
            said: host.said().to_vec(),
            trained,
        };
        Ok(Outcome {
            files: self.stage(&run, host)?,
            notes: Vec::from_iter(warning),
            made: Some(Made::Run(run.into())),
            ..summary.into()
        })
    }

    fn stage(&self, run: &Run, host: &mut dyn Host) -> Result<Vec<StagedFile>> {
        let Trained { model, checkpoint, .. } = &run.trained;
        if self.checkpoint.is_some() {
            host.say(match checkpoint.users() {
                0 => "The checkpoint holds the model's floats, and no user's id or row.".into(),
                users => format!(
                    "The checkpoint holds the ids and rows of {}; keep it as private as the log.",
                    counted(users, "user")
                ),
            });
        }
        let files = [
            self.output.as_ref().map(|path| model.stage(path)),
            self.report.as_ref().map(|path| run.stage_report(path)),
            self.checkpoint.as_ref().map(|path| checkpoint.stage(path)),
        ];
        files.into_iter().flatten().collect()
    }
}

/// The model's settings, and the limits that were assumed because they were not `given`.
fn repeat(trained: &Trained, given: Budget) -> Given {
    let size = |bytes: usize| match bytes % 1024 {
        0 => format!("{}K", bytes / 1024),
        _ => bytes.to_string(),
    };
    let used = trained.budget;
    let assumed = [
        (FLASH, used.flash.filter(|_| given.flash.is_none()).map(size)),
        (RAM, used.ram.filter(|_| given.ram.is_none()).map(size)),
        (MAX_EXPOSURE, trained.max_exposure.map(|limit| limit.to_string())),
    ];
    let assumed = assumed.into_iter().filter_map(|(limit, text)| Some((limit.into(), text?)));
    trained.settings.as_options().into_iter().chain(assumed).collect()
}

fn tried(tried: &Tried, host: &dyn Host) -> serde_json::Value {
    let flags = host.spell(&Message::of_options(&tried.settings.as_options()));
    json!({
        "flags": flags.split(' ').collect::<Vec<_>>(),
        "file_bytes": tried.file_bytes,
        "quality": tried.quality,
        "work": tried.instructions,
        "exposure": tried.exposure,
    })
}
