//! Turns each fit's progress into the whole job's.

use super::{Note, Observer, Phase, Progress};
use crate::learn::Watch;
use crate::message::{Result, ensure};

/// Counts a job's work in whole fits.
pub(super) struct Pace<'a> {
    observer: &'a mut dyn Observer,
    done: f64,
    planned: f64,
}

impl<'a> Pace<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Self {
        Self { observer, done: 0.0, planned: 0.0 }
    }

    /// Lets the observer cancel work that has no epochs.
    pub fn check(&mut self) -> Result<()> {
        advance(self.observer, "a counted model", (self.done / self.planned.max(1.0)).min(1.0))
    }

    /// Says how many fits are still to come, at most.
    pub fn expect(&mut self, fits: f64) {
        self.planned = self.done + fits;
    }

    /// Runs one fit that is this share of a whole one.
    pub fn fit<T>(&mut self, share: f64, run: impl FnOnce(Watch) -> T) -> T {
        let Self { observer, done, planned } = self;
        let result = run(&mut |progress| {
            let job_done = (*done + share * progress.done / progress.epochs as f64) / *planned;
            observer.progress(&Progress { job_done: job_done.min(1.0), ..*progress })
        });
        *done += share;
        result
    }
}

impl Observer for Pace<'_> {
    fn note(&mut self, note: &Note) {
        self.observer.note(note);
    }
}

/// Tells an observer what share of a job without epochs is done.
pub(super) fn advance(observer: &mut dyn Observer, model: &'static str, done: f64) -> Result<()> {
    let phase = Phase::Final;
    let progress = Progress { job_done: done, model, phase, done, epochs: 1, validation: None };
    ensure!(observer.progress(&progress).is_continue(), Cancelled, "training was cancelled");
    Ok(())
}
