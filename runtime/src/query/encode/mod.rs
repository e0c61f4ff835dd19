//! History → query: the first `width` numbers of the wide scratch, in 65,536ths.

mod ridge;
mod sequence;
mod sum;

use pocketrec_formats::{Encoder, Features, Section};

use crate::error::{Fault, MALFORMED};
use crate::history::entry::Totals;
use crate::history::sums::Summer;
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Entry, Model, Source};

/// An encoder part of the way through a history.
#[derive(Clone, Copy, Debug, Default)]
pub struct Encoding {
    /// The finished passes over the history: a sum each, or a solution of a ridge.
    passes: u8,
    /// The entries that a ridge has taken in, in this pass.
    taken: usize,
    summer: Summer,
}

impl Encoding {
    /// Does one step. Once the query is ready, returns where the layers after the encoder's start.
    /// `kept` holds the sums of the last query, unless it is empty.
    pub fn step<S: Source>(
        &mut self,
        model: &mut Model<S>,
        entries: &mut [Entry],
        kept: &mut [i32],
        totals: &Totals,
        scratch: &mut Scratch<'_>,
    ) -> Result<Option<u32>, Fault> {
        let history = (entries, totals);
        let mut layers = model.layout.span(Section::Layers).start;
        let done = match model.shape().encoder {
            Encoder::Sum(shape) => self.sum(model, shape, history, kept, &mut layers, scratch)?,
            Encoder::Ridge { target_unit } if model.uses(Features::RIDGE) => {
                self.ridge(model, target_unit, history, scratch)?
            }
            Encoder::Sequence { sums, gated } if model.uses(Features::SEQUENCE) => {
                self.sequence(model, (sums, gated), history, kept, scratch)?
            }
            Encoder::Ridge { .. } | Encoder::Sequence { .. } => return Err(MALFORMED),
        };
        Ok(done.then_some(layers))
    }
}

impl<S: Source> Model<S> {
    fn add_user_row(&mut self, user: u32, values: &mut [i32]) -> Result<(), Fault> {
        let shift = self.shape().user_shift;
        let at = self.layout.span(Section::UserRows).start + user * 2 * values.len() as u32;
        self.source.zip_records(at, values, |value, bytes| {
            *value = value.saturating_add(i32::from(i16::from_le_bytes(*bytes)) << shift);
        })
    }
}
