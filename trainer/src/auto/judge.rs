//! Which of two trials is better, counting both quality and speed.

use std::cell::Cell;
use std::ops::Range;

use anyhow::Result;
use pocketrec_formats::{Bits, Section};
use pocketrec_runtime::{Entry, Error, Model, Query, Scored, Source};

use super::Tried;
use crate::evaluate::{Cases, Evaluation, Figure};
use crate::export::Contents;
use crate::fit::{Holdout, Question};
use crate::footprint::Footprint;
use crate::model_file::ModelFile;
use crate::network::Network;
use crate::trained::judge_exported;

/// The share of a model's lead over its baseline that halving its work is worth.
const PRICE_OF_DOUBLING: f64 = 0.015;
/// How many queries are metered.
const METERED: usize = 200;
/// A read costs a device about as much as this many multiply-adds.
const READ_WORK: usize = 16;

pub struct Judge<'a> {
    holdout: &'a Holdout,
    /// Every fifth of each held-out user is the truth in turn, which halves the noise.
    questions: Vec<Question>,
}

pub struct Verdict {
    evaluation: Evaluation,
    file_bytes: usize,
    work: f64,
}

impl<'a> Judge<'a> {
    pub fn new(holdout: &'a Holdout) -> Self {
        Self { holdout, questions: holdout.rotated() }
    }

    pub fn verdict(&self, network: &Network, contents: &Contents) -> Result<Verdict> {
        let questions =
            || self.questions.iter().map(|(history, truth)| (history, truth.as_slice()));
        let (file, evaluation) = judge_exported(network, self.holdout, questions(), contents)?;
        let cases =
            Cases::from_questions(&file, &self.holdout.dataset.items, questions().take(METERED));
        Ok(Verdict { evaluation, file_bytes: file.bytes().len(), work: work(&file, &cases)? })
    }
}

impl Verdict {
    pub fn tried(&self, flags: Vec<String>) -> Tried {
        Tried {
            flags,
            file_bytes: self.file_bytes,
            quality: self.evaluation.headline_figure().model.value,
            work: self.work,
        }
    }

    /// A clearly faster model wins if it is as good, given its speed. Any other must also lead by
    /// half a standard error.
    pub fn beats(&self, leader: &Self) -> bool {
        let Figure { metric, model, baseline } = *leader.evaluation.headline_figure();
        let change = self.evaluation.change_from(&leader.evaluation, metric);
        let Some((least, most)) = change.and_then(|change| metric.gain(change)) else {
            return false;
        };
        let (gain, standard_error) = ((least + most) / 2.0, (most - least) / 4.0);
        let slowdown = (self.work / leader.work).log2();
        let margin = if slowdown < -0.15 { 0.0 } else { standard_error / 2.0 };
        gain - PRICE_OF_DOUBLING * slowdown * (model.value - baseline.value).abs() > margin
    }
}

/// Counts the weights that a query reads, each of which it multiplies once.
struct Metered<'a> {
    file: &'a [u8],
    /// The row tables, whose bytes may hold two weights.
    packed: Range<u32>,
    work: &'a Cell<usize>,
}

impl Source for Metered<'_> {
    const MAX_READ: usize = usize::MAX;

    fn size(&self) -> usize {
        self.file.len()
    }

    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        let weights = if self.packed.contains(&offset) { 2 * len } else { len };
        self.work.set(self.work.get() + READ_WORK + weights);
        self.file.read(offset, len)
    }
}

/// The mean work of a top-10 query. Unlike a time, it is the same on every run.
fn work(file: &ModelFile, cases: &Cases) -> Result<f64> {
    let (layout, count) = (*file.model().layout(), Cell::new(0));
    let shape = layout.descriptor();
    let packed = match shape.bits {
        Bits::Four => {
            layout.span(Section::ItemRows).start..layout.span(Section::EncoderVector).start
        }
        Bits::Eight => 0..0,
    };
    let source = Metered { file: file.bytes(), packed, work: &count };
    let mut model = Model::reopen(source, file.model().stamp())?;
    let (mut scratch, mut list) = (vec![0; model.scratch_bytes()], [Scored::EMPTY; 10]);
    // A ridge uses each row of the history many times over.
    let unmetered =
        Footprint::of(file).multiply_adds_per_history_entry as usize - shape.encoder_width();
    for case in &cases.cases {
        let mut entries = vec![Entry::EMPTY; case.owner.history.len()];
        let mut history = model.resolve_rows(case.owner.history.iter().copied(), &mut entries)?;
        model.recommend(&mut history, &Query::default(), &mut scratch, &mut list)?;
        count.set(count.get() + unmetered * case.owner.history.len());
    }
    Ok(count.get() as f64 / cases.cases.len() as f64)
}
