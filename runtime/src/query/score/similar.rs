//! score = the cosine c between an item's row and a given one, plus a share of 1 − c for a link
//! from the given one.
//!
//! Links take the closest ties out of the rows, so a cosine alone would miss an item's sequel.

use pocketrec_formats::packed::Link;
use pocketrec_formats::{Features, Section};

use super::{NEVER, Ranker};
use crate::error::{Fault, MALFORMED, in_range};
use crate::kernels::fixed::sqrt;
use crate::model::ragged;
use crate::query::scratch::Scratch;
use crate::storage::Records;
use crate::{Error, Model, Source};

const ONE: f32 = (1 << 24) as f32;
/// The greatest share of the way to 1 that a link makes up.
const MOST_PULL: f32 = 0.875;

/// The given item, whose weights are in the narrow scratch.
#[derive(Clone, Copy, Debug)]
pub struct Similar {
    /// The sum of their squares.
    squares: i32,
    /// The share for a link whose root is 1.
    link_pull: f32,
    /// Where its next link lies, how many are left, and the target of the one before.
    next_link: u32,
    links_left: u8,
    passed: u32,
}

impl Similar {
    pub const UNIT: f32 = 1.0 / ONE;

    /// Ranks by likeness to an item, or by popularity if nothing was learned about it.
    #[inline(never)]
    pub fn ranker<S: Source>(
        model: &mut Model<S>,
        row: u32,
        scratch: &mut [u8],
    ) -> Result<Ranker, Error> {
        in_range(row, model.items())?;
        let scratch = Scratch::new(model, scratch)?;
        let weights = scratch.wide.get_mut(..model.shape().width()).ok_or(MALFORMED)?;
        model.unpack_item(row, 1, weights)?;
        let kept = scratch.narrow.as_flattened_mut().iter_mut();
        kept.zip(&*weights).for_each(|(to, &from)| *to = from as i16);
        let squares = weights.iter().map(|weight| weight * weight).sum();
        let mut similar = Self { squares, link_pull: 0.0, next_link: 0, links_left: 0, passed: 0 };
        if model.uses(Features::LINKS) && model.layout.has(Section::LinkPull) {
            let at = model.layout.span(Section::LinkPull).start;
            similar.link_pull = f32::from_le_bytes(*model.source.record(at)?);
            (similar.next_link, similar.links_left) =
                ragged::element(&mut model.source, &model.layout, Section::Links, row)?;
        }
        let is_learned = squares > 0 && model.popularity_of(row)? > 0;
        Ok(if is_learned { Ranker::Similar(similar) } else { Ranker::Popularity })
    }

    /// The share for the link to a row, or 0. Rows come in rising order.
    fn pull<S: Source>(&mut self, model: &mut Model<S>, row: u32) -> Result<f32, Fault> {
        let mut root = 0;
        while self.links_left > 0 {
            let link = Link::from_bytes(model.source.record(self.next_link)?);
            if self.passed + u32::from(link.gap) > row {
                break;
            }
            self.passed += u32::from(link.gap);
            (self.next_link, self.links_left) =
                (self.next_link + Link::BYTES as u32, self.links_left - 1);
            root = if self.passed == row { link.root.max(root) } else { 0 };
        }
        Ok((f32::from(root) * self.link_pull).min(MOST_PULL))
    }

    #[inline(never)]
    pub fn score<S: Source>(
        ranker: &mut Ranker,
        model: &mut Model<S>,
        row: u32,
        scratch: &mut Scratch<'_>,
    ) -> Result<i32, Fault> {
        let Ranker::Similar(own) = ranker else { return model.popularity_of(row).map(Into::into) };
        let weights = scratch.wide.get_mut(..model.shape().width()).ok_or(MALFORMED)?;
        model.unpack_item(row, 1, weights)?;
        let (mut dot, mut squares) = (0, 0);
        for (weight, &given) in weights.iter().zip(scratch.narrow.as_flattened()) {
            dot += weight * i32::from(given);
            squares += weight * weight;
        }
        if squares == 0 || model.popularity_of(row)? == 0 {
            return Ok(NEVER);
        }
        let cosine = dot as f32 / sqrt(squares as f32 * own.squares as f32);
        let score = ((cosine + own.pull(model, row)? * (1.0 - cosine)) * ONE) as i32;
        Ok(score.max(NEVER + 1))
    }
}
