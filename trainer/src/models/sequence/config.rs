//! The settings with every default filled in from the log's own statistics.

use pocketrec_formats::Bits;
use pocketrec_formats::buckets::{self, BUCKETS};

use super::SequenceSettings;
use super::repeats::repeaters;
use super::sums::EachSum;
use super::windows::{Cut, WINDOW};
use crate::data::Timeline;
use crate::learn::{Optimiser, Stage};
use crate::numeric::tidy;

/// From this many items, a step moves only the rows that its batch met.
const LAZY_FROM: usize = 100_000;

#[derive(Clone, Debug)]
pub(super) struct Config {
    pub width: usize,
    /// λ of each sum.
    pub fading: Vec<f32>,
    pub units: usize,
    pub query_length: f32,
    /// An entry's weight in the sums, by the bucket of its count.
    pub strength: [f32; BUCKETS],
    /// The share of the logarithm of an item's popularity that is its bias. The rows learn the rest,
    /// unless noise or a short query keeps them from it.
    pub bias_share: f32,
    /// The extra weight of a user's last step, which is most like what an owner does next.
    pub late_weight: f32,
    pub links: usize,
    /// The share of examples that go without links, so that the rows do not lean on them.
    pub link_dropout: f64,
    /// The L2 weight of the directed links. Two baskets make many pairs by chance.
    pub link_l2: f32,
    /// Whether the log has enough repeats to learn from. If not, a history's items are not scored.
    pub repeats: bool,
    /// Whether anything was had several times in one step.
    pub has_counts: bool,
    /// The share of its dot product that an item of the history keeps.
    pub taste_share: f32,
    pub pool: usize,
    pub dropout: f32,
    pub cut: Cut,
    /// The most examples in a shard.
    pub shard: usize,
    pub lazy: bool,
    /// Whether the file will hold 4-bit rows.
    pub four_bits: bool,
    pub user_noise: f32,
    /// Whether the terms are [scaled for strangers](super::calibration). A dense log needs none of it,
    /// and nor does one of baskets, whose query is short.
    pub calibrates: bool,
    pub l2: f32,
    pub decay: f32,
    pub stage: Stage,
    /// See [`Model::epoch_cost`](crate::learn::Model::epoch_cost).
    pub epoch_cost: f64,
}

/// What the defaults depend on.
struct Statistics {
    items: f32,
    occurrences: f32,
    /// Examples and predictions in an epoch.
    examples: f32,
    predictions: f32,
    /// The mean number of items in a step.
    step_size: f32,
    has_baskets: bool,
    has_order: bool,
}

impl Statistics {
    fn of(timeline: &Timeline) -> Self {
        let (mut examples, mut predictions) = (0, 0);
        for user in 0..timeline.users() {
            let own = timeline.steps(user).count();
            let predicted =
                if own == 1 { usize::from(timeline.of(user).len() > 1) } else { own - 1 };
            examples += predicted.div_ceil(WINDOW);
            predictions += predicted;
        }
        Self {
            items: timeline.items() as f32,
            occurrences: timeline.occurrences() as f32,
            examples: examples.max(1) as f32,
            predictions: predictions.max(1) as f32,
            step_size: timeline.step_size(),
            has_baskets: timeline.has_baskets(),
            has_order: timeline.has_order(),
        }
    }

    /// Whether there are many predictions in all, and many for each item.
    fn is_dense(&self) -> bool {
        self.predictions >= 50_000.0 && self.predictions >= 40.0 * self.items
    }

    /// A gated block would learn a small log by heart.
    fn gated_units(&self) -> usize {
        match self.has_order && self.predictions >= 40.0 * self.items {
            true if self.is_dense() => 64,
            true if self.predictions >= 5000.0 => 32,
            _ => 0,
        }
    }

    /// How much there is to learn each row from: the logarithm of an item's mean number of events.
    fn evidence(&self) -> f32 {
        (self.occurrences / self.items).ln()
    }

    /// Finding one item among n takes scores that span about ln n, and more where the rows are sure.
    /// A basket's many items are each less certain.
    fn query_length(&self) -> f32 {
        let span = self.items.max(20.0).ln();
        match self.has_order {
            true if self.has_baskets => (0.95 * span / self.step_size.powf(0.37)).clamp(4.0, 12.0),
            true => span * (0.4 + 0.22 * self.evidence()).clamp(0.9, 1.7),
            false => 0.9 * span,
        }
    }

    /// The fewer events a row has, the sooner it learns them by heart.
    fn dropout(&self) -> f32 {
        (0.6 - 0.085 * self.evidence()).clamp(0.1, 0.4)
    }

    /// Enough to converge, within about a minute for a log of a million events. Noise leaves less to
    /// be learned.
    fn epochs(&self, user_noise: f32) -> usize {
        let (wanted, most_predictions) = match (self.has_order, self.is_dense()) {
            (false, _) => (40.0, 1.5e6),
            (true, false) => (12.0, 6e6),
            (true, true) if user_noise > 0.0 => (8.0, 8e6),
            (true, true) => (16.0, 1.6e7),
        };
        // A small log needs more passes to make enough steps.
        let wanted = f32::max(wanted, (20_000.0 / self.predictions).min(60.0));
        wanted.min(most_predictions / self.predictions).round().max(2.0) as usize
    }
}

/// The least count in a bucket.
pub(super) fn least_count(bucket: usize) -> f32 {
    (1..).find(|&count| buckets::of_count(count) == bucket).unwrap_or(1) as f32
}

impl Config {
    pub fn new(timeline: &Timeline, min_users: u32, settings: &SequenceSettings) -> Self {
        let (log, common) = (Statistics::of(timeline), &settings.common);
        let user_noise = common.user_noise.unwrap_or(0.0);
        let units = settings.gated_units.unwrap_or(log.gated_units());
        let repeaters: u32 = repeaters(timeline).iter().sum();
        let repeats = repeaters >= min_users && repeaters as f32 >= 0.002 * log.occurrences;

        // A fit makes at least some 500 steps. A larger catalogue makes each step dearer.
        let epochs = common.epochs.unwrap_or(log.epochs(user_noise));
        let largest_batch = (log.items / 10.0).clamp(2048.0, 4096.0);
        let batch = (log.predictions * epochs as f32 / 500.0).clamp(16.0, largest_batch);
        let in_examples = |predictions: f32| (predictions * log.examples / log.predictions).ceil();
        let stage = Stage {
            name: "sequence",
            epochs,
            batch: in_examples(batch) as usize,
            optimiser: Optimiser::Adam,
            learning_rate: 0.015,
        }
        .overridden_by(common);
        let shard = (stage.batch as f32 / 4.0).clamp(in_examples(32.0), in_examples(512.0));

        // Only a dense log without noise makes use of a fourth sum.
        let usual_fading = match log.has_order {
            true if log.is_dense() && user_noise == 0.0 => vec![0.0, 0.5, 0.85, 0.97],
            true => vec![0.0, 0.7, 0.95],
            false => vec![1.0],
        };
        let usual_pool = if log.items > 5000.0 || log.has_baskets { 1024 } else { 512 };
        let query_length = settings.query_length.unwrap_or(tidy(log.query_length()));
        let calibrates = log.has_order && !log.is_dense() && !log.has_baskets;
        let pool = settings.pool.unwrap_or(usual_pool);
        Self {
            width: common.hidden.unwrap_or(64),
            fading: settings.fading.clone().unwrap_or(usual_fading),
            units,
            query_length,
            strength: std::array::from_fn(|bucket| 1.0 + 0.5 * least_count(bucket).ln()),
            links: settings.links.unwrap_or(3 * timeline.items()),
            bias_share: 1.0
                - 0.5 * (query_length / tidy(log.query_length())).min(1.0)
                    / (1.0 + 10.0 * user_noise),
            late_weight: if log.is_dense() && user_noise == 0.0 { 3.0 } else { 0.0 },
            link_dropout: if calibrates { 0.5 } else { 0.0 },
            link_l2: if log.has_baskets { 12.0 } else { 1.0 },
            repeats,
            has_counts: timeline.all().any(|had| had.count > 1),
            // In a basket, taste says what is tried, and hardly what is bought again.
            taste_share: if repeats && log.has_baskets { 0.125 } else { 1.0 },
            pool,
            epoch_cost: f64::from(
                log.predictions * (log.items.min(pool as f32) + 6.0 * units as f32)
                    + 100.0 * log.occurrences,
            ),
            dropout: settings.dropout.unwrap_or(tidy(log.dropout())),
            cut: Cut {
                // Any entry may be had again, but only the newer ones weigh in a sum.
                context: if repeats || log.has_baskets { 1024 } else { 128 },
                hidden_share: settings.corruption.unwrap_or(0.3),
                // Only a short query leaves a first list to the best sellers. Elsewhere this costs.
                split_baskets: if log.has_baskets && log.query_length() < 4.5 { 0.12 } else { 0.0 },
            },
            shard: shard.ceil() as usize,
            lazy: timeline.items() >= LAZY_FROM,
            four_bits: common.bits() == Bits::Four,
            calibrates,
            user_noise,
            l2: common.l2.unwrap_or(0.0),
            decay: common.decay.unwrap_or(0.1),
            stage,
        }
    }

    /// The age from which an entry is too faint in every sum for training to need it.
    pub fn memory(&self) -> u32 {
        const FAINT: f32 = 0.04;
        let slowest = self.fading.iter().copied().fold(0.0, f32::max);
        if slowest < 1.0 { (FAINT.ln() / slowest.ln()) as u32 + 2 } else { u32::MAX }
    }

    /// λ^age of each sum.
    #[inline]
    pub fn faded(&self, age: u32) -> EachSum {
        let faded = |&share: &f32| if age == 1 { share } else { share.powi(age.min(255) as i32) };
        std::array::from_fn(|sum| self.fading.get(sum).map_or(0.0, faded))
    }
}
