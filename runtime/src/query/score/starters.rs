//! score = an item's place among the file's starters, or else its popularity.

use pocketrec_formats::Section;
use pocketrec_formats::shaping::MAX_STARTERS;

use super::Ranker;
use crate::error::Fault;
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Model, Source};

/// The gap between one starter's score and the next's, which no popularity reaches.
const PLACE: i32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
pub struct Starters {
    /// No starter is less popular, which spares most rows a search.
    least_popularity: u16,
}

/// How many starters there are.
fn count<S>(model: &Model<S>) -> u32 {
    (model.layout.span(Section::Starters).len / 4).min(MAX_STARTERS as u32)
}

fn starter<S: Source>(model: &mut Model<S>, place: u32) -> Result<u32, Fault> {
    let at = model.layout.span(Section::Starters).start + 4 * place;
    Ok(u32::from_le_bytes(*model.source.record(at)?).min(model.items() - 1))
}

impl Starters {
    pub fn new<S: Source>(model: &mut Model<S>) -> Result<Self, Fault> {
        let mut least_popularity = u16::MAX;
        for place in 0..count(model) {
            let row = starter(model, place)?;
            least_popularity = least_popularity.min(model.popularity_of(row)?);
        }
        Ok(Self { least_popularity })
    }

    pub fn score<S: Source>(
        ranker: &mut Ranker,
        model: &mut Model<S>,
        row: u32,
        _: &mut Scratch<'_>,
    ) -> Result<i32, Fault> {
        let popularity = model.popularity_of(row)?;
        if matches!(ranker, Ranker::Starters(own) if popularity >= own.least_popularity) {
            for place in 0..count(model) {
                if starter(model, place)? == row {
                    return Ok((count(model) - place) as i32 * PLACE);
                }
            }
        }
        Ok(popularity.into())
    }
}
