//! The sections of an order-aware model: fading as tables, the gated block and the repeat term.

use ndarray::{Array1, Array2, ArrayRef2, s};
use pocketrec_formats::buckets::{self, MAX_AGE};
use pocketrec_formats::dislike::{FULL_LEVEL, WEIGHT_PER_LEVEL};
use pocketrec_formats::packed::GROUP;
use pocketrec_formats::sequence::{Fades, MAX_SUMS, Weighting};
use pocketrec_formats::write::Sections;
use pocketrec_formats::{Encoder, Section};

use super::weights::{fixed_vector, pack_layers};
use crate::message::{Result, ensure};
use crate::network::{Dense, GatedBlock, Repeats, Sequence};
use crate::numeric::largest;

/// The longest vector that the device will hold. It keeps the query beside the sums, so this is at
/// least twice the rows' width.
pub fn widest(sequence: &Sequence) -> usize {
    let width = sequence.bias.len().next_multiple_of(GROUP);
    let block = |block: &GatedBlock| block.switch.bias.len().max(sequence.sums.len() * width);
    sequence.block.as_ref().map_or(0, block).max(2 * width)
}

/// Packs all but the repeat term.
pub fn pack_encoder(
    sequence: &Sequence,
    rows: &ArrayRef2<f32>,
    sections: &mut Sections,
) -> Result<Encoder> {
    let Sequence { strength, sums, bias, block, length, link_decay, .. } = sequence;
    let mut decays = sums.iter().map(|sum| sum.decay).chain([*link_decay]);
    ensure!(
        (1..=MAX_SUMS.into()).contains(&sums.len())
            && decays.all(|decay| (0.0..=1.0).contains(&decay))
            && strength.iter().all(|&strength| strength > 0.0),
        Setting,
        "a file holds 1 to {MAX_SUMS} sums, with decays from 0 to 1 and positive strengths"
    );
    let section = &mut sections[Section::Sequence];
    section.extend(length.unwrap_or(0.0).to_le_bytes());
    let faintest = 255.0 * sequence.faintest_link;
    section.extend(fades(*link_decay).map(|fade| fade * u8::from(f32::from(fade) >= faintest)));

    // At fade 255, a dislike that took away a whole like would have this weight.
    let least_norm = 256.0 * 255.0 / 2.0;
    let by_level = std::array::from_fn(|level| (level as u8).min(FULL_LEVEL) * WEIGHT_PER_LEVEL);
    Weighting { least_norm, strength: &by_level, fades: &fades(1.0) }.write(section);
    section.extend(fixed_vector(&Array1::from_elem(bias.len(), -sequence.query_per_row(rows))));

    // Each sum is divided by its weights' norm, so only their ratios matter.
    let strength = strength.map(|own| (255.0 * own / largest(strength)).round().max(1.0) as u8);
    for sum in sums {
        Weighting { least_norm: 1.0, strength: &strength, fades: &fades(sum.decay) }.write(section);
        section.extend(fixed_vector(&sum.gate));
    }
    sections[Section::EncoderVector] = fixed_vector(bias);
    if let Some(GatedBlock { switch, value, output }) = block {
        let [switch, value] = [switch, value].map(|layer| reading_whole_groups(layer, bias.len()));
        pack_layers(&[switch, value, output.clone()], sections)?;
    }
    Ok(Encoder::Sequence { sums: sums.len() as u8, gated: block.is_some() })
}

/// The mean of decay^age over each fading bucket.
fn fades(decay: f32) -> Fades {
    std::array::from_fn(|bucket| {
        let ages = (0..=MAX_AGE).filter(|&age| buckets::of_fading_age(age) == bucket);
        let total: f32 = ages.clone().map(|age| decay.powi(age.into())).sum();
        (255.0 * total / ages.count().max(1) as f32).round() as u8
    })
}

/// The same layer, for an input whose sums of `width` are each padded to whole groups.
fn reading_whole_groups(layer: &Dense, width: usize) -> Dense {
    let (stride, sums) = (width.next_multiple_of(GROUP), layer.weights.ncols() / width);
    let mut weights = Array2::zeros((layer.bias.len(), sums * stride));
    for sum in 0..sums {
        let own = layer.weights.slice(s![.., sum * width..(sum + 1) * width]);
        weights.slice_mut(s![.., sum * stride..sum * stride + width]).assign(&own);
    }
    Dense { weights, ..layer.clone() }
}

/// The most that the repeat term adds to a score, or takes from it.
pub fn repeat_reach(Repeats { by_count_and_age, by_span, habits, .. }: &Repeats) -> f32 {
    let habit = largest(habits.iter().flatten());
    // Never 0, since the share of the dot product counts in the same unit.
    (largest(by_count_and_age.as_flattened()) + largest(by_span) + habit).max(1.0)
}

/// [`Section::Repeats`], in units of link strength, for items that take the rows in `order`.
pub fn pack_repeats(repeats: &Repeats, order: &[usize], unit: f32) -> Vec<u8> {
    let terms = repeats.by_count_and_age.as_flattened().iter().chain(&repeats.by_span);
    let mut section: Vec<u8> =
        terms.flat_map(|term| ((term / unit).round() as i16).to_le_bytes()).collect();
    let habit_unit = (largest(repeats.habits.iter().flatten()) / unit / 127.0).ceil().max(1.0);
    section.extend((habit_unit as i16).to_le_bytes());
    section.extend(((256.0 * repeats.taste_share).round() as i16).to_le_bytes());
    if let Some(habits) = &repeats.habits {
        let habit = |&item: &usize| (habits[item] / unit / habit_unit).round() as i8 as u8;
        section.extend(order.iter().map(habit));
    }
    section
}
