//! `pocketrec train`

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use pocketrec::dataset::{Dataset, Goal, LeftOut, Limits};
use pocketrec::export::{Bits, Contents};
use pocketrec::fit::{Options, fit};
use pocketrec::footprint::{Footprint, size};
use pocketrec::input::{Catalogue, Purpose, ReadOptions, ScaleOptions, read_log};
use pocketrec::models::ModelKind;
use pocketrec::output::{Format, StagedFile, counted, grouped, write_atomically};
use pocketrec::report::Report;
use pocketrec::trained::Trained;

use super::inputs::{Items, guard_outputs};
use super::print::{self, Record};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// The log
    log: PathBuf,
    /// The model file to write
    #[arg(short, long, value_name = "MODEL")]
    output: PathBuf,
    /// The kind of model
    #[arg(long, default_value = "cdae")]
    model: ModelKind,
    /// Write a self-contained page on the model's quality
    #[arg(long, value_name = "PAGE.html")]
    report: Option<PathBuf>,
    /// Your own version label, stored in the file
    #[arg(long, value_name = "TEXT", default_value = "", hide_default_value = true)]
    label: String,
    /// Store the catalogue's titles in the file too
    #[arg(long, requires = "path")]
    titles: bool,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    scale: ScaleOptions,
    #[command(flatten)]
    items: Items,
    #[command(flatten, next_help_heading = "Training")]
    options: Options,
    #[command(flatten)]
    read: ReadOptions,
}

/// What `train` has read.
struct Input {
    dataset: Dataset,
    catalogue: Option<Catalogue>,
    zero_is_unrated: bool,
    /// What was said about it.
    notes: Vec<String>,
}

impl Args {
    pub fn run(self, format: Format) -> Result<()> {
        self.options.check(self.model)?;
        guard_outputs(
            [&self.log].into_iter().chain(&self.items.path),
            [&self.output].into_iter().chain(&self.report),
        )?;
        let Input { dataset, catalogue, zero_is_unrated, notes } = self.read()?;
        let bits = if self.options.bits == Some(4) { Bits::Four } else { Bits::Eight };
        let (catalogue, label) = (catalogue.as_ref(), self.label.as_str());
        let contents = Contents {
            name: self.model.name,
            bits,
            label,
            zero_is_unrated,
            catalogue,
            titles: self.titles,
        };
        contents.check(&dataset.items)?;

        let trained =
            Trained::new(fit(&dataset, self.model, &self.options, true)?, &dataset, &contents)?;

        // Staged first, so that a report that cannot be written leaves the old model too.
        let report = Report { trained: &trained, dataset: &dataset, reading: &notes, catalogue };
        let stage = |path: &PathBuf| {
            StagedFile::write(path, |out| Ok(out.write_all(report.html()?.as_bytes())?))
        };
        let page = self.report.as_ref().map(stage).transpose()?;
        write_atomically(&self.output, trained.file.bytes())?;
        page.map(StagedFile::commit).transpose()?;
        print_summary(&trained, format)
    }

    fn read(&self) -> Result<Input> {
        let mut notes = Vec::new();
        let mut say = |note: String| {
            eprintln!("{note}");
            notes.push(note);
        };
        let catalogue = self.items.read(&self.read)?;
        let (log, summary) = read_log(&self.log, &self.read, Purpose::Training)?;
        say(summary.to_string());
        let dataset = Dataset::from_log(&log, self.scale.scale(&log)?, self.limits)?;
        if let Some(scale) = dataset.scale {
            let rule = match self.model.goal {
                Goal::Lists if scale.like_from > scale.min => {
                    format!(
                        "; {} and above is a like, and a lower one is only seen (--like-from)",
                        scale.like_from
                    )
                }
                _ => String::new(),
            };
            say(format!("Ratings run from {} to {}{rule}.", scale.min, scale.max));
        }
        let LeftOut { rare_items, rare_events, cut_items, .. } = dataset.left_out;
        if cut_items > 0 {
            let percent = 100.0 * dataset.left_out.cut_share();
            say(format!(
                "--max-items leaves out {}, which have {percent:.1}% of the events.",
                counted(cut_items, "item")
            ));
        }
        if rare_items > 0 {
            say(format!(
                "Nothing is learned about {} ({}) that fewer than {} people have; they stay in the catalogue (--min-users).",
                counted(rare_items, "item"),
                counted(rare_events, "event"),
                self.limits.min_users
            ));
        }
        if let Some(catalogue) = &catalogue {
            say(catalogue.to_string());
            let missing = dataset.items.iter().filter(|id| catalogue.get(id).is_none()).count();
            ensure!(
                missing < dataset.items.len(),
                "the catalogue has none of the log's items; name its column of ids with --id-column"
            );
            if missing > 0 {
                say(format!("The catalogue lacks {} of the log's items.", grouped(missing)));
            }
        }
        Ok(Input { dataset, catalogue, zero_is_unrated: summary.zero_is_unrated, notes })
    }
}

/// The closing summary, for reading.
pub fn closing_lines(trained: &Trained) -> Result<Vec<String>> {
    let (mut model, footprint) = (trained.file.model(), Footprint::of(&trained.file));
    let shape = *model.layout().descriptor();
    let users = match shape.users {
        0 => "no users".into(),
        users => format!("the ids and rows of {}", counted(users as usize, "user")),
    };
    let mut lines = vec![format!(
        "Model    {}, {} wide at {} bits, with {} and {users}",
        model.name()?,
        shape.width(),
        shape.bits.count(),
        counted(shape.items as usize, "item"),
    )];
    if let Some(evidence) = &trained.evidence {
        let figure = evidence.headline();
        lines.push(format!(
            "Quality  {} {:.4} quantised, {:.4} float, {:.4} for {}, on {}",
            figure.metric,
            figure.model.value,
            evidence.float,
            figure.baseline.value,
            figure.metric.baseline(),
            counted(evidence.evaluation.counts.users, "held-out user"),
        ));
    }
    lines.push(format!("File     {}", size(footprint.file_bytes)));
    lines.push(format!(
        "RAM      {} at most ({} of scratch, a list of ten and the stack), and {} bytes a history entry",
        size(footprint.ram_bytes),
        size(footprint.scratch_bytes),
        footprint.history_entry_bytes
    ));
    Ok(lines)
}

fn print_summary(trained: &Trained, format: Format) -> Result<()> {
    if format == Format::Table {
        print::text(&closing_lines(trained)?.join("\n"))?;
    } else {
        let (mut record, mut model) = (Record::default(), trained.file.model());
        record
            .add("model", model.name()?)?
            .add("items", model.items())?
            .add("users", model.users())?;
        if let Some(evidence) = &trained.evidence {
            let figure = evidence.headline();
            record
                .add("metric", figure.metric)?
                .add("quantised", figure.model.value)?
                .add("float", evidence.float)?;
            record
                .add("baseline", figure.baseline.value)?
                .add("held_out_users", evidence.evaluation.counts.users)?;
        }
        let seconds: Vec<f64> = trained.fitted.curve.iter().map(|epoch| epoch.seconds).collect();
        record.add_fields(Footprint::of(&trained.file))?.add("epoch_seconds", seconds)?;
        record.add("warning", trained.warning())?.print(format)?;
    }
    trained.warning().iter().for_each(|warning| eprintln!("{warning}"));
    Ok(())
}
