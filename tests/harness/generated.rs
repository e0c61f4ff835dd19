//! Seeded random models of every shape that a file can hold, for tests that need no training.

use ndarray::{Array1, Array2};
use pocketrec::data::Catalogue;
use pocketrec::data::Log;
use pocketrec::data::{Dataset, Entry, History, Limits};
use pocketrec::export::{Bits, Contents, export};
use pocketrec::input::{CatalogueOptions, read_catalogue_bytes};
use pocketrec::network::{
    Activation, Dense, Distance, Encoder, FadingSum, GatedBlock, Input, Link, Network, Output,
    Repeats, Scorer, Sequence,
};
use pocketrec::numeric::Random;
use pocketrec::tune_index_alone;
use pocketrec::{Owner, Recommender};
use pocketrec_formats::RatingScale;
use pocketrec_runtime::Interaction;
use rand::seq::index;
use rand::{RngExt, SeedableRng};

/// The ratings in a generated log.
pub const SCALE: RatingScale = RatingScale { min: 1.0, max: 5.0, like_from: 3.0 };
/// Item i has tag k when i is a multiple of `TAG_PERIODS[k]`; its name is `every-` and that number.
pub const TAG_PERIODS: [usize; 3] = [2, 3, 5];

/// Item i is in group i / `GROUP_SIZE`.
pub const GROUP_SIZE: usize = 4;

const USERS: usize = 40;

/// A choice of device steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Steps {
    /// A tied sum and a dot product, as in CDAE.
    Tied,
    /// The same with neighbour links.
    Linked,
    /// An untied sum of ratings with dense layers, as in deep user-based AutoRec.
    Deep,
    /// A ridge solve, as in item-based AutoRec, with this output activation.
    Ridge(Activation),
    /// Both towers, as in DDFL.
    Towers(Distance),
    /// The metric tower alone.
    Metric,
    /// The matching tower alone.
    Matcher,
    /// Fading sums with a gated block, fading links and a repeat term.
    Sequence,
    /// Fading sums alone, with a query of fixed length.
    BareSequence,
}

impl Steps {
    /// Every choice.
    pub const ALL: [Self; 11] = [
        Self::Tied,
        Self::Linked,
        Self::Deep,
        Self::Ridge(Activation::Identity),
        Self::Ridge(Activation::Sigmoid),
        Self::Towers(Distance::Vector),
        Self::Towers(Distance::Scalar),
        Self::Metric,
        Self::Matcher,
        Self::Sequence,
        Self::BareSequence,
    ];
}

/// How the items' weights are drawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Weights {
    /// Falling off across the dimensions and with popularity, as trained weights do.
    Natural,
    /// Gathered around a few dozen centres, as an index expects.
    Clustered,
    /// Few distinct rows and biases, so that scores tie.
    Tied,
    /// All of the greatest size, and alike enough that nothing can be pruned.
    Extreme,
}

/// What to generate.
#[derive(Clone, Copy, Debug)]
pub struct Recipe {
    /// The device steps.
    pub steps: Steps,
    /// The catalogue's size. Ids are `i0`, `i1` and so on.
    pub items: usize,
    /// A row's length.
    pub width: usize,
    /// The size of a weight.
    pub bits: Bits,
    /// How weights are drawn.
    pub weights: Weights,
    /// Whether the file has rows for users `u00` to `u39`. An order-aware one never has.
    pub keep_users: bool,
    /// Whether the file has an index.
    pub index: bool,
    /// Decides everything else.
    pub seed: u64,
}

/// A generated model.
pub struct Generated {
    /// Its floats, with items numbered as in `dataset`.
    pub network: Network,
    /// The made-up log that gives it ids and popularity.
    pub dataset: Dataset,
    /// The exported file, with tags and titles.
    pub file: Recommender,
}

impl Recipe {
    /// A small 8-bit model with natural weights.
    pub fn new(steps: Steps) -> Self {
        let (bits, weights) = (Bits::Eight, Weights::Natural);
        Self {
            steps,
            items: 150,
            width: 40,
            bits,
            weights,
            keep_users: false,
            index: false,
            seed: 0,
        }
    }

    /// Every choice of steps at 8 and 4 bits.
    pub fn all() -> impl Iterator<Item = Self> {
        let both = |steps| [Bits::Eight, Bits::Four].map(|bits| Self { bits, ..Self::new(steps) });
        Steps::ALL.into_iter().flat_map(both)
    }

    /// Makes the model.
    pub fn generate(&self) -> Generated {
        let mut draw = Draw(Random::seed_from_u64(self.seed));
        let limits = Limits { min_users: 1, max_items: None };
        let log = draw.log(self.items);
        let dataset =
            Dataset::listing(&log, Some(SCALE), limits, log.items.iter()).expect("a sound log");
        let network = self.network(&mut draw);
        let catalogue = catalogue(self.items);
        let contents = Contents {
            catalogue: Some(&catalogue),
            titles: true,
            index: self.index,
            ..Contents::new("generated", self.bits)
        };
        let bytes = export(&network, &dataset, &contents).expect("a network that a file can hold");
        let mut file = Recommender::from_bytes(bytes).expect("a sound file");
        if self.index {
            file = tune_index_alone(file).expect("a sound index");
        }
        Generated { network, dataset, file }
    }

    fn network(&self, draw: &mut Draw) -> Network {
        let Self { items, width, steps, .. } = *self;
        let (item_rows, item_bias) = draw.items(items, width, self.weights);
        let sum = |draw: &mut Draw, rows, input, activation, layers: Vec<Dense>| Encoder::Sum {
            bias: draw.vector(layers.first().map_or(width, |layer| layer.weights.ncols()), 0.2),
            rows,
            input,
            unit_length: true,
            activation,
            layers,
        };
        let encoder = match steps {
            Steps::Tied | Steps::Linked => {
                sum(draw, None, Input::Likes, Activation::Tanh, Vec::new())
            }
            Steps::Deep => {
                let rows = Some(draw.matrix(items, width + 7, 1.0));
                let layers = draw.layers(&[width + 7, 20, width], Activation::Sigmoid);
                sum(
                    draw,
                    rows,
                    Input::Ratings { gain: 0.5, offset: -1.25 },
                    Activation::Sigmoid,
                    layers,
                )
            }
            Steps::Sequence => Encoder::Sequence(Box::new(draw.full_sequence(items, width))),
            Steps::BareSequence => Encoder::Sequence(Box::new(draw.bare_sequence(width))),
            Steps::Ridge(_) => Encoder::Ridge { penalty: draw.vector(width, 0.5) + 1.0 },
            Steps::Towers(_) | Steps::Metric | Steps::Matcher => {
                let rows = Some(draw.matrix(items, width, 0.5));
                sum(draw, rows, Input::Likes, Activation::Identity, Vec::new())
            }
        };
        let scorer = match steps {
            Steps::Towers(distance) => draw.towers(width, width / 2, distance),
            Steps::Metric => draw.towers(width, width, Distance::Vector),
            Steps::Matcher => draw.towers(width, 0, Distance::Vector),
            Steps::Linked | Steps::Sequence => Scorer::Dot { links: draw.links(items) },
            _ => Scorer::Dot { links: Vec::new() },
        };
        let output = match steps {
            Steps::Ridge(Activation::Sigmoid) => {
                Output { activation: Activation::Sigmoid, gain: 4.0, offset: 1.0, is_rating: true }
            }
            Steps::Ridge(_) | Steps::Deep => {
                Output { activation: Activation::Identity, gain: 0.5, offset: 3.5, is_rating: true }
            }
            _ => {
                Output { activation: Activation::Sigmoid, gain: 1.0, offset: 0.0, is_rating: false }
            }
        };
        let user_width = if let Encoder::Sum { bias, .. } = &encoder { bias.len() } else { width };
        let user_rows = (self.keep_users && !matches!(encoder, Encoder::Sequence(_)))
            .then(|| draw.matrix(USERS, user_width, 0.5));
        Network { item_rows, item_bias, encoder, scorer, user_rows, output, basis: None }
    }
}

impl Generated {
    /// A stranger with `len` distinct items, or all of them, each with a rating.
    pub fn owner(&self, len: usize, random: &mut Random) -> Owner<'static> {
        let items = self.dataset.items.len();
        let rows = index::sample(random, items, len.min(items)).into_iter();
        let history =
            rows.map(|row| Interaction::rated(row as u32, random.random_range(1..=5) as f32));
        Owner { id: None, unknown: 0, history: history.collect() }
    }
}

/// Anything that an owner may do with an item, with ratings on [`SCALE`].
pub fn any_interaction<Id>(id: Id, random: &mut Random) -> Interaction<Id> {
    let interaction = match random.random_range(0..10) {
        0 => Interaction::not_interested(id),
        1..=3 => Interaction::rated(id, random.random_range(1..=5) as f32),
        4 => Interaction::had(id).times(1 << random.random_range(0..16)),
        _ => Interaction::had(id),
    };
    match random.random_range(0..40) {
        0 => Interaction { steps: random.random(), ..interaction },
        1..10 => interaction.in_same_step(),
        _ => interaction,
    }
}

/// What the float network sees of some interactions, whose ids are its items.
pub fn float_history(interactions: &[Interaction<u32>]) -> History {
    let (mut entries, mut age) = (Vec::<Entry>::new(), 0);
    for had in interactions.iter().rev() {
        let count = had.count.into();
        match entries.iter_mut().find(|entry| entry.item == had.id) {
            Some(later) => later.count += count,
            None if had.not_interested => {
                entries.push(Entry { count, age, ..Entry::not_interested(had.id, Some(SCALE)) });
            }
            None => {
                entries.push(Entry { count, age, ..Entry::rated(had.id, had.rating, Some(SCALE)) })
            }
        }
        age += u32::from(had.steps);
    }
    History { user: None, entries }
}

fn catalogue(items: usize) -> Catalogue {
    let mut text = String::from("item,title,tags,series\n");
    for item in 0..items {
        let periods = TAG_PERIODS.iter().filter(|&&period| item.is_multiple_of(period));
        let tags: Vec<_> = periods.map(|period| format!("every-{period}")).collect();
        text += &format!("i{item},Títle {item},{},s{}\n", tags.join("|"), item / GROUP_SIZE);
    }
    let options = CatalogueOptions { group_column: "series".parse().ok(), ..Default::default() };
    read_catalogue_bytes("catalogue", text, &options).expect("a sound catalogue")
}

struct Draw(Random);

impl Draw {
    fn vector(&mut self, len: usize, size: f32) -> Array1<f32> {
        Array1::from_shape_simple_fn(len, || self.0.random_range(-size..size))
    }

    fn matrix(&mut self, rows: usize, columns: usize, size: f32) -> Array2<f32> {
        Array2::from_shape_simple_fn((rows, columns), || self.0.random_range(-size..size))
    }

    /// Every item has one like at least, so that all are learned.
    fn log(&mut self, items: usize) -> Log {
        let mut log = Log {
            users: (0..USERS).map(|user| format!("u{user:02}")).collect(),
            items: (0..items).map(|item| format!("i{item}")).collect(),
            starts: vec![0],
            ..Log::default()
        };
        let mut ratings = Vec::new();
        for user in 0..USERS {
            for item in 0..items {
                let own = item % USERS == user || item == user % items;
                if own || self.0.random_bool((5.0 / (item + 10) as f64).min(0.3)) {
                    log.event_items.push(item as u32);
                    ratings.push(if own { 5.0 } else { self.0.random_range(1..=5) as f32 });
                }
            }
            log.starts.push(log.event_items.len());
        }
        Log { ratings: Some(ratings), ..log }
    }

    fn items(
        &mut self,
        items: usize,
        width: usize,
        weights: Weights,
    ) -> (Array2<f32>, Array1<f32>) {
        let (rows, bias) = (self.matrix(items, width, 1.0), self.vector(items, 2.0));
        let shape = rows.dim();
        match weights {
            Weights::Natural => {
                let size = |(item, k): (usize, usize)| (bias[item] + 3.0) / (k + 3) as f32;
                (Array2::from_shape_fn(shape, |at| rows[at] * size(at)), bias)
            }
            Weights::Clustered => {
                let centres = self.matrix(items.isqrt(), width, 1.0);
                let weight = |(item, k)| {
                    (centres[[item % centres.nrows(), k]] + rows[[item, k]] / 3.0) / 2.0
                };
                (Array2::from_shape_fn(shape, weight), bias / 8.0)
            }
            Weights::Tied => {
                (Array2::from_shape_fn(shape, |(item, k)| rows[[item % 3, k]]), bias.round())
            }
            Weights::Extreme => (rows.signum() * 4.0, bias.signum() * 1e-3),
        }
    }

    fn layers(&mut self, sizes: &[usize], activation: Activation) -> Vec<Dense> {
        let mut layer = |inputs: usize, outputs| {
            let weights = self.matrix(outputs, inputs, 2.5 / (inputs as f32).sqrt());
            Dense { weights, bias: self.vector(outputs, 0.2), activation }
        };
        sizes.windows(2).map(|pair| layer(pair[0], pair[1])).collect()
    }

    fn towers(&mut self, width: usize, metric_width: usize, distance: Distance) -> Scorer {
        let mut tower = |inputs: usize, outputs: usize| match inputs {
            0 => (Vec::new(), 0),
            _ => (self.layers(&[inputs, outputs], Activation::Relu), outputs),
        };
        let distances =
            if distance == Distance::Scalar { metric_width.min(1) } else { metric_width };
        let ((metric, left), (matcher, right)) =
            (tower(distances, 11), tower(width - metric_width, 18));
        let mut head = self.layers(&[left + right, 9], Activation::Relu);
        head.extend(self.layers(&[9, 1], Activation::Identity));
        Scorer::Towers { metric_width, distance, metric, matcher, head }
    }

    fn bare_sequence(&mut self, width: usize) -> Sequence {
        let sum = |decay| FadingSum { decay, gate: self.vector(width, 0.5) + 1.0 };
        Sequence {
            sums: [0.0, 0.7, 1.0].map(sum).into(),
            strength: std::array::from_fn(|bucket| 1.0 + 0.4 * bucket as f32),
            bias: self.vector(width, 0.1),
            block: None,
            length: Some(3.0),
            link_decay: 0.6,
            faintest_link: 0.1,
            repeats: None,
        }
    }

    fn full_sequence(&mut self, items: usize, width: usize) -> Sequence {
        const UNITS: usize = 21;
        let mut layer = |sizes, activation| self.layers(sizes, activation).remove(0);
        let (reading, writing) = ([3 * width, UNITS], [UNITS, width]);
        let block = GatedBlock {
            switch: layer(&reading, Activation::Relu),
            value: layer(&reading, Activation::Identity),
            output: layer(&writing, Activation::Identity),
        };
        let repeats = Repeats {
            by_count_and_age: self.0.random(),
            by_span: self.0.random(),
            taste_share: 0.3,
            habits: Some(self.vector(items, 1.0)),
        };
        Sequence {
            block: Some(block),
            length: None,
            repeats: Some(repeats),
            ..self.bare_sequence(width)
        }
    }

    fn links(&mut self, items: usize) -> Vec<Link> {
        let mut links = Vec::new();
        for source in 0..items as u32 {
            let count = self.0.random_range(0..=items.min(12));
            let mut targets = index::sample(&mut self.0, items, count).into_vec();
            targets.sort_unstable();
            for target in targets {
                links.push(Link {
                    source,
                    target: target as u32,
                    weight: self.0.random_range(-1.0..3.0),
                });
            }
        }
        links
    }
}
