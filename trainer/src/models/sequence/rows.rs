//! The item rows:  row_i = own_i + Σ tf-idf(word) × vector(word),  scaled to length 1.
//!
//! The file holds only the result, so a device pays nothing for the words.

use ndarray::{Array2, Axis};
use rand::RngExt;

use super::config::Config;
use crate::learn::{Parameter, Rounding};
use crate::numeric::{
    Random, Sparse, add_scaled, dots, flat, flat_mut, ridge, row, sparse_product, vectorised,
};

/// Everything from which rows are made.
pub(super) struct Rows {
    /// `[items, width]`
    own: Parameter,
    words: Option<Words>,
    /// Once training goes through the quantiser.
    rounding: Option<Rounding>,
}

/// What the catalogue says of the items.
struct Words {
    /// `[items, words]`: tf-idf weights.
    of_items: Sparse,
    /// `[words, width]`
    vectors: Parameter,
    /// `[items]`: the chance that a shard leaves own_i out, so that the words alone must place it.
    alone: Vec<f32>,
}

/// The rows of the items that one shard uses.
pub(super) struct Gathered {
    /// `[slots]`: each item, and whether its row has its own part.
    items: Vec<(u32, bool)>,
    /// `[slots, width]`
    pub values: Array2<f32>,
    /// What each row was multiplied by to bring it to length 1.
    scales: Vec<f32>,
}

impl Rows {
    pub fn new(
        popularity: &[f32],
        words: Option<Sparse>,
        config: &Config,
        random: &mut Random,
    ) -> Self {
        let mut table = |name, rows| {
            let table = Parameter::uniform(name, (rows, config.width), 0.05, random);
            table.penalised(config.l2, config.decay).lazy(config.lazy).of_items()
        };
        let own = table("rows", popularity.len());
        let words = words.map(|of_items| {
            // An item with many events can speak for itself, and so must one with few words.
            let alone = |(item, events): (usize, &f32)| {
                let detail = (of_items.row(item).len() as f32 / 6.0).min(1.0);
                0.7 * detail / (1.0 + events / 40.0)
            };
            let alone = popularity.iter().enumerate().map(alone).collect();
            Words { vectors: table("word vectors", of_items.columns()), of_items, alone }
        });
        Self { own, words, rounding: None }
    }

    pub fn parameters(&mut self) -> impl Iterator<Item = &mut Parameter> {
        [&mut self.own].into_iter().chain(self.words.as_mut().map(|words| &mut words.vectors))
    }

    /// Takes over every row that is not zeros. Word vectors start from what those rows imply.
    pub fn start_from(&mut self, rows: &Array2<f32>) {
        let is_old = |&item: &usize| row(rows, item).iter().any(|&weight| weight != 0.0);
        let old: Vec<usize> = (0..rows.nrows()).filter(is_old).collect();
        let mut own_parts = rows.select(Axis(0), &old);
        if let Some(Words { of_items, vectors, .. }) = &mut self.words {
            let of_old = of_items.select_rows(old.iter().copied());
            vectors.values += &ridge(&of_old, &own_parts, 1.0);
            own_parts -= &sparse_product(&of_old, &vectors.values);
        }
        for (&item, own) in old.iter().zip(own_parts.rows()) {
            self.own.values.row_mut(item).assign(&own);
        }
    }

    pub fn gather(&self, items: &[u32], random: &mut Random) -> Gathered {
        let mut has_own = |item: u32| {
            self.words
                .as_ref()
                .is_none_or(|words| random.random::<f32>() >= words.alone[item as usize])
        };
        self.compose(
            items.iter().map(|&item| (item, has_own(item))).collect(),
            self.rounding.as_ref(),
        )
    }

    /// Every row, unrounded.
    pub fn all(&self) -> Array2<f32> {
        self.compose((0..self.own.values.nrows() as u32).map(|item| (item, true)).collect(), None)
            .values
    }

    fn compose(&self, items: Vec<(u32, bool)>, rounding: Option<&Rounding>) -> Gathered {
        let (values, scales) = compose(self, &items, rounding);
        let shape = (items.len(), self.own.values.ncols());
        Gathered {
            values: Array2::from_shape_vec(shape, values).expect("whole rows"),
            items,
            scales,
        }
    }

    /// Call before each batch to train through the quantiser, with the straight-through gradient.
    pub fn round(&mut self) {
        let mut rounding = self.rounding.take().unwrap_or_else(|| Rounding::new(&self.own));
        rounding.round_if_due(|| self.all());
        self.rounding = Some(rounding);
    }

    /// Adds a gradient that has been through [`Gathered::unscale`] to the parameters.
    pub fn add_gradient(&mut self, gathered: &Gathered, gradient: &Array2<f32>) {
        scatter(self, gathered, gradient);
    }
}

impl Gathered {
    /// Takes the rows' gradient back through their scaling to length 1.
    pub fn unscale(&self, gradient: &mut Array2<f32>) {
        through_length(gradient, &self.values, &self.scales, 1.0);
    }
}

vectorised! {
    /// The rows one after another, and what each was scaled by.
    fn compose(rows: &Rows, items: &[(u32, bool)], rounding: Option<&Rounding>) -> (Vec<f32>, Vec<f32>) {
        let (own, width) = (flat(&rows.own.values), rows.own.values.ncols());
        // Copying is a pass of its own, so that its waits for memory overlap.
        let mut values = vec![0.0; items.len() * width];
        for (&(item, has_own), to) in items.iter().zip(values.chunks_exact_mut(width)) {
            add_scaled(to, f32::from(has_own), &own[item as usize * width..][..width]);
        }
        let mut scales = Vec::with_capacity(items.len());
        for (&(item, _), to) in items.iter().zip(values.chunks_exact_mut(width)) {
            if let Some(Words { of_items, vectors, .. }) = &rows.words {
                for (word, weight) in of_items.entries(item as usize) {
                    add_scaled(to, weight, row(&vectors.values, word as usize));
                }
            }
            scales.push(to_length(to, 1.0));
            if let Some(rounding) = rounding {
                add_scaled(to, -1.0, row(&rounding.remainder, item as usize));
            }
        }
        (values, scales)
    }
}

vectorised! {
    fn scatter(rows: &mut Rows, gathered: &Gathered, gradient: &Array2<f32>) {
        let gradients = flat(gradient).chunks(gradient.ncols());
        for (&(item, has_own), from) in gathered.items.iter().zip(gradients) {
            if has_own {
                add_scaled(rows.own.gradient_row(item), 1.0, from);
            }
            if let Some(Words { of_items, vectors, .. }) = &mut rows.words {
                for (word, weight) in of_items.entries(item as usize) {
                    add_scaled(vectors.gradient_row(word), weight, from);
                }
            }
        }
    }
}

/// Scales a vector to this length, and returns the factor.
#[inline(always)]
pub(super) fn to_length(vector: &mut [f32], length: f32) -> f32 {
    let scale = length / (dots([vector], vector)[0] + 1e-12).sqrt();
    vector.iter_mut().for_each(|x| *x *= scale);
    scale
}

vectorised! {
    /// The backward pass of [`to_length`], for rows that it left as `scaled`.
    pub(super) fn through_length(
        gradient: &mut Array2<f32>,
        scaled: &Array2<f32>,
        scales: &[f32],
        length: f32,
    ) {
        let width = scaled.ncols();
        let rows = flat_mut(gradient).chunks_mut(width).zip(flat(scaled).chunks(width));
        for ((gradient, y), &scale) in rows.zip(scales) {
            let along = dots([gradient], y)[0] / (length * length);
            gradient.iter_mut().zip(y).for_each(|(g, y)| *g = scale * (*g - along * y));
        }
    }
}
