//! A model that is counted rather than fitted: how many people had each item, and each pair.
//!
//! Each person's part in each total has length 1, and noise is added, so it hides people far better
//! than a fit does at the same quality. Its terms include every baseline's, and with no log at all
//! it is the frame for a catalogue's model. [`private`](super::private) training builds one from
//! differentially private totals.

mod counts;
mod factors;

use std::sync::Arc;

use ndarray::{Array1, Array2, s};
use pocketrec_formats::buckets::{self, BUCKETS};
use rand::RngExt;

pub(super) use self::counts::{Counts, LEAST_NOISE};
use self::factors::Factors;
use super::blend::{Part, Term, Terms};
use crate::data::{Dataset, Link};
use crate::network::{
    Activation, Encoder, FadingSum, Input, Network, Output, Repeats, Scorer, Sequence,
};
use crate::numeric::{Sparse, Stream, random};

/// In a log with order, what is left of a pair's weight for each step between its two items.
const PAIR_FADING: f32 = 0.75;
/// Pairs further apart than this many steps are not counted.
const FURTHEST: u32 = 24;
/// Only this many of a person's latest likes are paired.
pub(super) const MOST_OF_A_PERSON: usize = 400;

/// The weight of having had an item before, until held-out users say otherwise.
const REPEATS: f32 = 4.0;

/// The constants that depend on how much noise there is.
pub(super) struct Constants {
    /// An item weighs its popularity to minus this power, so that rare ones rise above the noise.
    rarity: f32,
    /// The ridge's penalty, as a multiple of the noise's reach.
    ridge: f32,
    /// How far the rows are brought to equal lengths, or popular items would be near everything.
    levelling: f32,
    /// The multiple of its noise that a pair must exceed to become a link.
    link_from: f32,
    sweeps: usize,
    /// Beside rows of length 1, the starting weights of a link's excess, of there being a link at
    /// all, and of the root of popularity.
    links: f32,
    any_link: f32,
    popularity: f32,
}

impl Constants {
    /// For the little noise that a limit on exposure takes.
    const USUAL: Self = Self {
        rarity: 0.2,
        ridge: 0.7,
        levelling: 0.4,
        link_from: 2.3,
        sweeps: 30,
        links: 14.0,
        any_link: 0.3,
        popularity: 0.9,
    };
    /// For differential privacy, which takes several times as much and has no held-out users.
    pub const PRIVATE: Self = Self {
        rarity: 0.3,
        ridge: 2.0,
        levelling: 0.0,
        link_from: 2.0,
        sweeps: 80,
        links: 9.0,
        any_link: 0.0,
        popularity: 0.7,
    };

    /// What an item weighs in a pair.
    pub fn item_weight(&self, popularity: f32) -> f32 {
        popularity.powf(-self.rarity)
    }
}

/// The fadings of a link that held-out users choose among.
pub(super) const LINK_FADINGS: [f32; 3] = [0.35, 0.6, 0.8];

/// How often each two items went together.
#[derive(Debug)]
pub(super) struct Pairs {
    /// The items that have pairs, rising. The matrices number them by their places here.
    pub items: Vec<u32>,
    /// From the earlier item to the later, in a log with order.
    in_order: Option<Sparse>,
    /// The mean of both ways, without the diagonal.
    both_ways: Sparse,
}

/// All that is known of a log.
pub(super) struct Statistics {
    /// Whether many people have items again.
    pub repeats: bool,
    /// `[items]`: the bounded totals of likes, at least [`Self::floor`]; 0 for an item that
    /// nothing is known of.
    pub popularity: Vec<f32>,
    /// The same for recent likes, from the longest memory to the shortest.
    pub recent: Vec<Vec<f32>>,
    /// A total that is this low says nothing.
    pub floor: f32,
    /// The items that people have only rejected.
    pub rejected: Vec<u32>,
    pub pairs: Arc<Pairs>,
    /// The deviation of the noise in a pair, and whether the pairs hold it already.
    pub noise: f32,
    pub is_drawn: bool,
    pub seed: u64,
}

/// What a counted model's settings decide.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    /// Whether it has the order-aware encoder.
    pub is_sequence: bool,
    /// The rows' length, and how much of their end is left for the catalogue.
    pub width: usize,
    pub text_width: usize,
    pub links: usize,
    /// How far the log's favourites are taken to be everyone's, from 0 to 1.
    pub trust: f32,
}

/// A pair's weight for one person, who had the items this many steps ago.
pub(super) fn pair_weight(in_order: bool, first_age: u32, second_age: u32) -> Option<f32> {
    let gap = if in_order { first_age.checked_sub(second_age)? } else { 0 };
    (gap <= FURTHEST).then(|| PAIR_FADING.powi(gap as i32))
}

impl Pairs {
    /// `counts` is `[items, items]`.
    pub fn new(items: Vec<u32>, counts: Sparse, in_order: bool) -> Self {
        let transposed = counts.transposed();
        let mut both_ways = Sparse::with_capacity(items.len(), counts.len(), true);
        for source in 0..items.len() {
            let mut row: Vec<_> =
                counts.entries(source).chain(transposed.entries(source)).collect();
            row.retain(|own| own.0 as usize != source);
            row.sort_by_key(|own| own.0);
            let mean = |same: &[(u32, f32)]| (same[0].0, same.iter().map(|own| own.1 / 2.0).sum());
            both_ways.push_row(row.chunk_by(|a, b| a.0 == b.0).map(mean));
        }
        Self { items, in_order: in_order.then_some(counts), both_ways }
    }

    pub fn has_order(&self) -> bool {
        self.in_order.is_some()
    }
}

impl Statistics {
    fn constants(&self) -> &'static Constants {
        if self.is_drawn { &Constants::PRIVATE } else { &Constants::USUAL }
    }

    fn undrawn_noise(&self) -> f32 {
        if self.is_drawn { 0.0 } else { self.noise }
    }

    /// `[items]`: each one's share of the greatest popularity of late, for an empty history.
    pub fn shares(&self) -> Vec<f32> {
        // All time only breaks the ties among items that stand out in no shorter memory.
        let mut sum = shares_of(&self.popularity) * self.floor;
        for recent in &self.recent {
            sum.iter_mut().zip(recent).for_each(|(sum, own)| *sum += (own - self.floor).max(0.0));
        }
        shares_of(&sum.to_vec()).to_vec()
    }

    /// The model's terms. The rows' last [`Layout::text_width`] numbers are zeros.
    pub fn terms(&self, layout: Layout) -> Terms {
        let width = layout.width - layout.text_width;
        let mut frame = self.frame(layout);
        let mut terms = Vec::new();
        if self.popularity.iter().all(|&own| own == 0.0) {
            return Terms { frame, terms };
        }
        let (term, constants) = (Term::new, self.constants());
        let totals: Array1<f32> = self.popularity.iter().map(|own| own.max(self.floor)).collect();
        let roots = shares_of(&totals.to_vec()).sqrt();
        let least = roots.fold(1.0, |least: f32, &own| own.min(least));
        // An item that nothing is known of stands just under the least of the others.
        let known: Array1<f32> = self.popularity.iter().map(|&own| f32::from(own > 0.0)).collect();
        let above =
            |totals: &[f32]| totals.iter().map(|own| (own / self.floor).max(1.0).ln()).collect();
        frame
            .item_bias
            .zip_mut_with(&known, |bias, known| *bias += 0.01 * known * f32::from(*bias == 0.0));
        terms.extend([
            term("popularity", constants.popularity, Part::Bias(roots - least)),
            term("ln popularity", 0.0, Part::Bias(above(&self.popularity))),
        ]);
        for (at, recent) in self.recent.iter().enumerate() {
            terms.push(term(&format!("recent {at}"), 0.1, Part::Bias(above(recent))));
        }
        terms.iter_mut().for_each(|term| term.trust = layout.trust);
        if frame.repeats().is_some() {
            let table = |value: fn(f32, f32) -> f32| Part::Repeats(repeats(value).into());
            terms.extend([
                term("repeats", REPEATS, table(|count, age| (count / (1.0 + age).sqrt()).ln_1p())),
                term("repeat", 0.0, table(|_, _| 1.0)),
                term("repeat count", 0.0, table(|count, _| count.ln())),
                term("repeat age", 0.0, table(|_, age| age.ln_1p())),
            ]);
        }
        if self.pairs.items.is_empty() || width == 0 {
            return Terms { frame, terms };
        }

        // With a factor for every few items, each pair would be explained by one of its own.
        let numbers = &self.pairs.items;
        let used = width.min(numbers.len().div_ceil(4));
        let factors = Factors::new(self, used);
        for (&item, own) in numbers.iter().zip(factors.rows().rows()) {
            frame.item_rows.slice_mut(s![item as usize, ..used]).assign(&own);
        }
        terms.extend(row_terms("rows", 1.0, 0..width, &frame));
        let renumbered = |Link { source, target, weight }| Link {
            source: numbers[source as usize],
            target: numbers[target as usize],
            weight,
        };
        let links: Vec<_> = factors.links(layout.links).into_iter().map(renumbered).collect();
        let shaped = |weight: &dyn Fn(&Link) -> f32| {
            Part::Links(links.iter().map(|link| Link { weight: weight(link), ..*link }).collect())
        };
        // Against a usual total, so that a weight from half of a log holds for all of it.
        let usual = totals.pow2().sum() / totals.sum();
        let over = |item: u32| (usual / totals[item as usize]).sqrt();
        let forms = [
            term("links", constants.links, shaped(&|link| link.weight)),
            term("any link", constants.any_link, shaped(&|link| over(link.source).min(2.0))),
            term("links by source", 0.0, shaped(&|link| link.weight.sqrt() * over(link.source))),
            term(
                "links by both",
                0.0,
                shaped(&|link| link.weight * over(link.source) * over(link.target)),
            ),
        ];
        terms.extend(forms.map(|term| term.not_below(0.0)));
        Terms { frame, terms }
    }

    /// A network as large as any that this dataset's counts could give, without links.
    pub fn largest_frame(dataset: &Dataset, layout: Layout) -> Network {
        let nobody = Counts::new(&dataset.shortened(|_| 0), dataset);
        let mut frame = nobody.with_noise(0.0, 0, false).frame(layout);
        let random = &mut random(0, Stream::Training);
        frame.item_rows.mapv_inplace(|_| random.random_range(-1.0..1.0));
        frame
    }

    /// A network of zeros. Its encoder is linear, and costs nothing of anyone's privacy.
    fn frame(&self, Layout { is_sequence, width, trust, .. }: Layout) -> Network {
        let (items, bias) = (self.popularity.len(), Array1::zeros(width));
        let has_log = self.popularity.iter().any(|&own| own > 0.0);
        let decays: &[f32] = match (has_log, self.pairs.has_order()) {
            // Mostly a catalogue's model, whatever kind of log has begun.
            _ if trust < 0.5 => &[0.7],
            (_, true) => &[0.5, 0.9],
            (false, false) => &[0.7],
            (true, false) => &[1.0],
        };
        let encoder = if is_sequence {
            let sum = |&decay| FadingSum { decay, gate: Array1::ones(width) };
            Encoder::Sequence(Box::new(Sequence {
                strength: std::array::from_fn(|bucket| {
                    1.0 + 0.5 * least(buckets::of_count, bucket).max(1.0).ln()
                }),
                sums: decays.iter().map(sum).collect(),
                bias,
                block: None,
                length: None,
                link_decay: decays[0],
                faintest_link: 0.0,
                repeats: self.repeats.then(|| repeats(|_, _| 0.0)),
            }))
        } else {
            let (input, activation, layers) = (Input::Likes, Activation::Identity, Vec::new());
            Encoder::Sum { rows: None, input, unit_length: true, bias, activation, layers }
        };
        let mut item_bias = Array1::zeros(items);
        self.rejected.iter().for_each(|&item| item_bias[item as usize] = Network::REJECTED);
        Network {
            item_rows: Array2::zeros((items, width)),
            item_bias,
            encoder,
            scorer: Scorer::Dot { links: Vec::new() },
            user_rows: None,
            output: Output::for_lists(Activation::Identity),
            basis: None,
        }
    }
}

/// The terms for some of a frame's dimensions, one for each sum. The first sum starts with most.
pub(super) fn row_terms(
    name: &str,
    prior: f32,
    dimensions: std::ops::Range<usize>,
    frame: &Network,
) -> Vec<Term> {
    let has_two = matches!(&frame.encoder, Encoder::Sequence(own) if own.sums.len() == 2);
    let shares: &[f32] = if has_two { &[0.7, 0.3] } else { &[1.0] };
    let term = |(sum, share): (usize, &f32)| {
        let part = Part::Rows { dimensions: dimensions.clone(), sum };
        Term::new(&format!("{name} {sum}"), prior * share, part)
    };
    shares.iter().enumerate().map(term).collect()
}

fn shares_of(totals: &[f32]) -> Array1<f32> {
    let greatest = totals.iter().copied().fold(1e-9, f32::max);
    totals.iter().map(|total| total / greatest).collect()
}

/// The least value in a bucket.
fn least(bucket_of: fn(u32) -> usize, bucket: usize) -> f32 {
    (0..u16::MAX.into()).find(|&value| bucket_of(value) >= bucket).unwrap_or(0) as f32
}

/// A repeat term from a function of an item's count and age.
fn repeats(value: fn(f32, f32) -> f32) -> Repeats {
    let of =
        |count, age| value(least(buckets::of_count, count).max(1.0), least(buckets::of_age, age));
    Repeats {
        by_count_and_age: std::array::from_fn(|count| std::array::from_fn(|age| of(count, age))),
        by_span: [0.0; BUCKETS],
        taste_share: 0.25,
        habits: None,
    }
}
