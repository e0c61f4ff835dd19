//! score = scale × (weights · query) + bias + links, and the bounds that let a scan skip most of it.
//!
//! Nothing overflows for any weights: ‖query‖ ≤ 2^15 / √width keeps the first term, and each bound
//! on it, near 2^30; the bias stays within 2^27 and the links within 2^29.

use pocketrec_formats::packed::{BLOCK, Bound, Record};
use pocketrec_formats::{Features, Section};

use super::Pass;
use super::links::{Links, Window};
use crate::error::MALFORMED;
use crate::fixed::{ceiling_sqrt, magnitude, places, power_of_two, shift_to_fit};
use crate::kernels::{BlockRecords, Group, Kernel, Terms};
use crate::rows::{Table, correction};
use crate::scratch::Scratch;
use crate::source::Records;
use crate::{Entry, Error, Model, SUPPORTED, Source};

/// The most that a bias is shifted up.
const BIAS_BITS: u32 = 12;

/// A query, ready for the kernels in the narrow scratch.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    pub unit: f32,
    table: Table,
    terms: Terms,
    /// The corrections for a row's head and its tail.
    starts: (i32, i32),
    /// Where the blocks' bounds lie, unless this is a full scan.
    bounds: Option<u32>,
    /// The query's first number, and at least the norm of its others.
    lead: (i32, i32),
    links: Links,
}

/// The right shift that brings a query within the limit on its norm.
fn query_shift(query: &[i32]) -> u32 {
    let mut shift = shift_to_fit(query, 10).max(1);
    let mut squares: u32 = query.iter().map(|&q| ((magnitude(q) >> shift) + 1).pow(2)).sum();
    while squares > (1 << 30) / (query.len() as u32).max(1) {
        (squares, shift) = (squares >> 2, shift + 1);
    }
    shift
}

impl Dot {
    /// Cuts the encoder's result down to 16 bits and works out the query's terms.
    pub fn new<S: Source>(
        model: &Model<S>,
        (norm_step, link_unit): (u16, f32),
        liked: u32,
        full_scan: bool,
        scratch: &mut Scratch<'_>,
    ) -> Result<Self, Error> {
        let shape = model.shape();
        let wide = scratch.wide.get(..shape.width()).ok_or(MALFORMED)?;
        let query = scratch.narrow.get_mut(..shape.groups.into()).ok_or(MALFORMED)?;
        let bias_shift = u32::from(shape.bias_shift);
        let shift = query_shift(wide).max(bias_shift.saturating_sub(BIAS_BITS));
        for (to, from) in query.as_flattened_mut().iter_mut().zip(wide) {
            *to = ((from >> (shift - 1)).wrapping_add(1) >> 1) as i16;
        }

        let squares = |part: &[i16]| part.iter().map(|&q| i32::from(q).pow(2) as u32).sum::<u32>();
        let (head, tail) = query.split_at_checked(1).ok_or(MALFORMED)?;
        let (&lead, head_rest) = head.as_flattened().split_first().ok_or(MALFORMED)?;
        let tail_squares = squares(tail.as_flattened());
        let rest_norm = ceiling_sqrt(squares(head_rest) + tail_squares);
        let terms = Terms {
            bias: 1 << bias_shift.saturating_sub(shift),
            tail: (ceiling_sqrt(tail_squares) * u32::from(norm_step)).div_ceil(16) as i32,
        };
        let starts = (correction(model.bits(), head), correction(model.bits(), tail));
        model.kernel.arrange(query);

        let unit = shape.row_unit * power_of_two(shift as i32 - 16);
        let pruned = norm_step > 0 && !full_scan;
        let linked = model.uses(Features::LINKS);
        Ok(Self {
            unit,
            table: model.item_table(),
            terms,
            starts,
            bounds: pruned.then(|| model.layout.span(Section::Bounds).start),
            lead: (lead.into(), rest_norm as i32),
            links: if linked { Links::new(link_unit / unit, liked) } else { Links::NONE },
        })
    }

    /// Takes the scratch apart once, so that no row pays for that.
    pub fn pass<'a, S>(
        &'a mut self,
        model: &Model<S>,
        scratch: &'a mut Scratch<'_>,
    ) -> Result<DotPass<'a>, Error> {
        let query = scratch.narrow.get(..model.shape().groups.into()).ok_or(MALFORMED)?;
        let (head, tail) = query.split_first().ok_or(MALFORMED)?;
        let sums = scratch.wide.first_chunk_mut().ok_or(MALFORMED)?;
        let window = Window::new(scratch.extra).filter(|_| model.uses(Features::LINKS));
        Ok(DotPass { dot: self, head, tail, sums, window })
    }
}

/// A [`Dot`] and its parts of the scratch.
pub struct DotPass<'a> {
    dot: &'a mut Dot,
    head: &'a Group,
    tail: &'a [Group],
    /// The sums over the entered block's heads.
    sums: &'a mut [i32; BLOCK],
    window: Option<Window<'a>>,
}

/// `None` in a build without links, so that the code for them is dropped.
#[inline(always)]
fn linked<T>(window: Option<T>) -> Option<T> {
    window.filter(|_| SUPPORTED.contains(Features::LINKS))
}

impl<S: Source> Pass<S> for DotPass<'_> {
    #[inline(always)]
    fn seek(
        &mut self,
        model: &mut Model<S>,
        first: u32,
        end: u32,
        threshold: i32,
        entries: &mut [Entry],
    ) -> Result<u32, Error> {
        let Dot { bounds, lead: (lead, rest_norm), terms, .. } = *self.dot;
        for block in first..end {
            if let Some(window) = linked(self.window.as_mut()) {
                self.dot.links.enter(model, block, entries, window)?;
            }
            let Some(bounds) = bounds else { return Ok(block) };
            let bound =
                Bound::from_bytes(model.source.record(bounds + block * Bound::BYTES as u32)?);
            let best_lead = if lead < 0 { bound.lead_min } else { bound.lead_max };
            let ceiling = (i32::from(best_lead) * lead)
                .wrapping_add(bound.rest_norm.wrapping_mul(rest_norm))
                .wrapping_add(bound.bias.wrapping_mul(terms.bias));
            let with_links = |window: &Window<'_>| {
                window.rows(block) != 0
                    && ceiling.wrapping_add(self.dot.links.score(window.peak(block))) > threshold
            };
            if ceiling > threshold || linked(self.window.as_ref()).is_some_and(with_links) {
                return Ok(block);
            }
        }
        Ok(end)
    }

    #[inline(always)]
    fn sift(&mut self, model: &mut Model<S>, block: u32, threshold: i32) -> Result<u32, Error> {
        let Self { dot, head, sums, window, .. } = self;
        let head = core::slice::from_ref(*head);
        model.dots(model.bits(), dot.table.heads(block), head, dot.starts.0, *sums)?;
        if dot.bounds.is_none() {
            return Ok(u32::MAX);
        }
        let records = model.source.record(dot.table.records(block))?;
        let rows = model.kernel.sift(records, sums, dot.terms, threshold);
        Ok(match linked(window.as_ref()) {
            Some(window) => dot.sift_linked(rows, block, window, records, sums, threshold),
            None => rows,
        })
    }

    #[inline(always)]
    fn score(&mut self, model: &mut Model<S>, block: u32, place: u32) -> Result<i32, Error> {
        let Self { dot, tail, sums, window, .. } = self;
        let row = block * BLOCK as u32 + place;
        let at = dot.table.records(block) + place * Record::BYTES as u32;
        let record = Record::from_bytes(model.source.record(at)?);
        let head_sum = *sums.get(place as usize).ok_or(MALFORMED)?;
        let sum = model.dot(dot.table.tail(row), tail, head_sum.wrapping_add(dot.starts.1))?;
        let links =
            linked(window.as_ref()).map_or(0, |window| dot.links.score(window.strength(row)));
        Ok(dot.terms.score(record, sum).wrapping_add(links))
    }
}

impl Dot {
    /// Adds to the sifted `rows` those that their links lift past `threshold`.
    #[inline(never)]
    fn sift_linked(
        &self,
        rows: u32,
        block: u32,
        window: &Window<'_>,
        records: &BlockRecords,
        sums: &[i32; BLOCK],
        threshold: i32,
    ) -> u32 {
        let Self { terms, links, .. } = *self;
        places(window.rows(block) & !rows).fold(rows, |rows, place| {
            let at = place as usize % BLOCK;
            let (Some(record), Some(&sum)) = (records.as_chunks().0.get(at), sums.get(at)) else {
                return rows;
            };
            let lift = links.score(window.strength(block * BLOCK as u32 + place));
            let ceiling = terms.ceiling(Record::from_bytes(record), sum).wrapping_add(lift);
            rows | u32::from(ceiling > threshold) << place
        })
    }
}
