//! How alike two items are: the cosine of their words, and of any vectors that the user made.

use std::cmp::Ordering;

use ndarray::{Array2, Axis, s};
use rand::RngExt;
use rand_distr::StandardNormal;

use super::words::Words;
use crate::data::Catalogue;
use crate::numeric::{
    Stream, dot, falling_eigenpairs, product, random, row, sparse_product, to_array, to_matrix,
};

/// The steps of the subspace iteration that finds the rows, and how many spare columns it keeps.
const STEPS: usize = 6;
const SPARE: usize = 16;

/// The vectors' share where there are words too. Their cosines run higher.
const VECTOR_SHARE: f32 = 0.2;

/// Likeness is a weighted mean of the two cosines, or the one that there is.
pub(super) struct Likeness {
    pub words: Words,
    word_share: f32,
    /// `[items, length]`: centred, and as long as the root of their share.
    pub vectors: Option<Array2<f32>>,
}

/// One part of the likeness.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Column(u16),
    Vectors,
}

impl Likeness {
    pub fn new(catalogue: &Catalogue, ids: &[&str]) -> Self {
        let words = Words::new(catalogue, ids);
        let has_both = catalogue.vectors.is_some() && !words.matrix.is_empty();
        let (word_share, share) =
            if has_both { (1.0 - VECTOR_SHARE, VECTOR_SHARE) } else { (1.0, 1.0) };
        let vectors = catalogue.vectors.as_ref().map(|all| {
            let given = |id: &&str| {
                let own = all.row(catalogue.ids.find(id.as_bytes())? as usize);
                own.iter().any(|&x| x != 0.0).then_some(own)
            };
            // An encoder's vectors all lean one way, which would make everything alike.
            let (mut vectors, mut count) = (Array2::zeros((ids.len(), all.ncols())), 0f32);
            for (mut vector, own) in vectors.rows_mut().into_iter().zip(ids.iter().map(given)) {
                own.inspect(|own| vector.assign(own)).inspect(|_| count += 1.0);
            }
            let largest = vectors.fold(f32::MIN_POSITIVE, |most, x: &f32| x.abs().max(most));
            vectors /= largest;
            let mean = vectors.sum_axis(Axis(0)) / count.max(1.0);
            for (mut vector, _) in
                vectors.rows_mut().into_iter().zip(ids).filter(|own| given(own.1).is_some())
            {
                vector -= &mean;
                vector *= (share / vector.dot(&vector).max(1e-20)).sqrt();
            }
            vectors
        });
        let vectors = vectors.filter(|all| all.iter().any(|&x| x != 0.0));
        Self { words, word_share, vectors }
    }

    pub fn items(&self) -> usize {
        self.words.matrix.rows()
    }

    /// The parts in which any two items are alike, with their names.
    pub fn sources(&self) -> Vec<(Source, &str)> {
        let Words { columns, column_names, .. } = &self.words;
        let used = (0..).zip(column_names).filter(|(column, _)| columns.contains(column));
        let used = used.map(|(column, name)| (Source::Column(column), name.as_str()));
        used.chain(self.vectors.iter().map(|_| (Source::Vectors, "vectors"))).collect()
    }

    pub fn of_source(&self, source: Source, a: usize, b: usize) -> f32 {
        match source {
            Source::Column(column) => {
                self.of_words(a, b, |term| self.words.columns[term as usize] == column)
            }
            Source::Vectors => {
                self.vectors.as_ref().map_or(0.0, |all| dot(row(all, a), row(all, b)))
            }
        }
    }

    /// The sum over all sources.
    pub fn between(&self, a: usize, b: usize) -> f32 {
        self.of_words(a, b, |_| true) + self.of_source(Source::Vectors, a, b)
    }

    fn of_words(&self, a: usize, b: usize, counts: impl Fn(u32) -> bool) -> f32 {
        let [mut a, mut b] = [a, b].map(|item| self.words.matrix.entries(item).peekable());
        let mut sum = 0.0;
        while let (Some(&(left, x)), Some(&(right, y))) = (a.peek(), b.peek()) {
            match left.cmp(&right) {
                Ordering::Less => _ = a.next(),
                Ordering::Greater => _ = b.next(),
                Ordering::Equal => {
                    sum += if counts(left) { x * y } else { 0.0 };
                    (_, _) = (a.next(), b.next());
                }
            }
        }
        self.word_share * sum
    }

    /// `[items, width]`: the leading eigenvectors of the likeness, each times the root of its value.
    pub fn rows(&self, width: usize) -> Array2<f32> {
        let transposed = self.words.matrix.transposed();
        let times = |block: &Array2<f32>| {
            let by_words = sparse_product(&self.words.matrix, &sparse_product(&transposed, block));
            let mut image = by_words * self.word_share;
            if let Some(vectors) = &self.vectors {
                image += &product(vectors, &product(&vectors.t(), block));
            }
            image
        };
        let random = &mut random(0, Stream::Training);
        let start = || random.sample(StandardNormal);
        let mut block = Array2::from_shape_simple_fn((self.items(), width + SPARE), start);
        for _ in 0..STEPS {
            block = orthonormal(&times(&block));
        }
        let image = times(&block);
        let (values, axes) = falling_eigenpairs(to_matrix(&product(&block.t(), &image)));
        // From the image, so that an item with nothing in common with any other gets zeros.
        let scales = values.map(|own| if own > 1e-5 * values[0] { own.powf(-0.5) } else { 0.0 });
        let turn = to_array(&(axes * nalgebra::DMatrix::from_diagonal(&scales)));
        product(&image, &turn.slice(s![.., ..width]))
    }
}

/// Columns of length 1 at right angles that span the same space, and zeros for any that are left.
fn orthonormal(block: &Array2<f32>) -> Array2<f32> {
    let (values, axes) = falling_eigenpairs(to_matrix(&product(&block.t(), block)));
    let scales = values.map(|own| if own > 1e-6 * values[0] { own.powf(-0.5) } else { 0.0 });
    product(block, &to_array(&(axes * nalgebra::DMatrix::from_diagonal(&scales))))
}
