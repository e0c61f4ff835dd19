//! The terminal as a job's host: notes and progress on standard error, and rows on standard output.

use std::ops::ControlFlow;

use indicatif::{ProgressBar, ProgressStyle};

use super::print::note;
use super::{Format, Printer, spell};
use crate::jobs::{Host, Table};
use crate::message::{Message, Result, grouped, size};
use crate::train::{Note, Observer, Phase, Progress};

/// The bar's length.
const STEPS: u64 = 1000;

/// Prints each note, and draws a bar if standard error is a terminal.
pub struct Terminal {
    printer: Printer,
    said: Vec<String>,
    /// It clears itself when dropped.
    bar: Option<ProgressBar>,
    has_heading: bool,
}

impl Terminal {
    pub fn new(format: Format) -> Self {
        Self { printer: Printer::new(format), said: Vec::new(), bar: None, has_heading: false }
    }

    /// Takes the bar away, and leaves the printer for the rest of the table.
    pub fn finish(self) -> Printer {
        self.printer
    }

    fn print(&self, text: &str) {
        match &self.bar {
            Some(bar) => bar.suspend(|| note(text)),
            None => note(text),
        }
    }
}

impl Host for Terminal {
    fn format(&self) -> Format {
        self.printer.format
    }

    fn spell(&self, message: &Message) -> String {
        spell(message)
    }

    fn say(&mut self, text: String) {
        self.print(&text);
        self.said.push(text);
    }

    fn said(&self) -> &[String] {
        &self.said
    }

    fn rows(&mut self, rows: Table) -> Result<ControlFlow<()>> {
        Ok(self.printer.print(&rows, false)?)
    }
}

impl Observer for Terminal {
    fn note(&mut self, note: &Note) {
        let Note::Tried(tried) = note else { return self.say(spell(&note.message())) };
        if !std::mem::replace(&mut self.has_heading, true) {
            let metric = tried.metric.to_string();
            self.print(&format!(
                "{metric:>9}       size  M4 instr.  exposed  tried on held-out users"
            ));
        }
        self.print(&format!(
            "{:>9.4}  {:>9}  {:>9}  {:>7}  {}",
            tried.quality,
            size(tried.file_bytes),
            grouped(tried.instructions as usize),
            tried.exposure.map_or(String::new(), |share| format!("{:.1}%", 100.0 * share)),
            spell(&Message::of_options(&tried.settings.as_options()))
        ));
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{bar:30} {eta} left  {msg}");
            ProgressBar::new(STEPS).with_style(style.expect("a valid template"))
        });
        let position = (progress.job_done * STEPS as f64) as u64;
        if position > bar.position() && !bar.is_hidden() {
            let verb = if progress.phase == Phase::Trial { "trying" } else { "fitting" };
            let (epoch, epochs) =
                (progress.done.ceil().min(progress.epochs as f64), progress.epochs);
            let figure =
                progress.validation.map(|(metric, value)| format!(", {metric} {value:.4}"));
            bar.set_message(format!(
                "{verb} {}, epoch {epoch}/{epochs}{}",
                progress.model,
                figure.unwrap_or_default()
            ));
            bar.set_position(position);
        }
        ControlFlow::Continue(())
    }
}
