//! A matrix of weights, with its gradient and how it is to be trained.

use ndarray::{Array2, ArrayRef2};
use rand::RngExt;
use rayon::prelude::*;

use crate::numeric::{Random, add_rows, add_scaled, dot, flat, flat_mut, row, vectorised};

/// Weights in one thread's piece of a step.
pub(super) const PIECE: usize = 1 << 14;
/// The entries for each row of a gradient at which sorting them by row pays.
const WORTH_GATHERING: usize = 4;

/// Weights that training moves. A vector is one row, or one column if it is to be lazy.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its symbol in the model's formulas, by which the tests' reference knows it.
    #[cfg_attr(not(test), allow(dead_code))]
    pub name: &'static str,
    /// The weights.
    pub values: Array2<f32>,
    /// ∂loss/∂values. Models add to it; the optimiser clears it.
    pub gradient: Array2<f32>,
    /// λ of the term λ/2 ‖values‖² in a whole epoch's summed loss.
    pub l2: f32,
    /// Decoupled decay: each step takes learning rate × this of every weight.
    pub decay: f32,
    /// Multiplies the stage's learning rate. 0 freezes the weights.
    pub rate: f32,
    /// Whether each row is about an item or two, and so gets user noise.
    pub(super) is_of_items: bool,
    pub(super) touched: Option<Touched>,
}

/// The rows that have a gradient, as flags and as a list.
#[derive(Clone, Debug)]
pub(super) struct Touched {
    pub flags: Vec<bool>,
    pub rows: Vec<u32>,
    /// Epochs gone by, and how many of them each row has paid its L2 term for.
    clock: f64,
    paid: Vec<f64>,
}

impl Parameter {
    /// Starts from these weights, with no penalty.
    pub fn new(name: &'static str, values: Array2<f32>) -> Self {
        let values = values.as_standard_layout().into_owned();
        let gradient = Array2::zeros(values.dim());
        Self {
            name,
            values,
            gradient,
            l2: 0.0,
            decay: 0.0,
            rate: 1.0,
            is_of_items: false,
            touched: None,
        }
    }

    /// Starts from zeros.
    pub fn zeros(name: &'static str, shape: (usize, usize)) -> Self {
        Self::new(name, Array2::zeros(shape))
    }

    /// Starts from weights drawn evenly between ±`bound`.
    pub fn uniform(
        name: &'static str,
        shape: (usize, usize),
        bound: f32,
        random: &mut Random,
    ) -> Self {
        Self::new(name, Array2::from_shape_simple_fn(shape, || random.random_range(-bound..=bound)))
    }

    /// Sets both penalties.
    pub fn penalised(self, l2: f32, decay: f32) -> Self {
        Self { l2, decay, ..self }
    }

    /// Sets its share of the learning rate.
    pub fn at_rate(self, rate: f32) -> Self {
        Self { rate, ..self }
    }

    /// Marks it for user noise.
    pub fn of_items(self) -> Self {
        Self { is_of_items: true, ..self }
    }

    /// When `lazy`, a step costs only the rows that were touched: no other row is moved or
    /// decayed, and a row's L2 term waits until it is next touched.
    pub fn lazy(self, lazy: bool) -> Self {
        let count = self.values.nrows();
        let touched = || Touched {
            flags: vec![false; count],
            rows: Vec::new(),
            clock: 0.0,
            paid: vec![0.0; count],
        };
        Self { touched: lazy.then(touched), ..self }
    }

    /// Marks rows whose gradient was written directly. Only a lazy parameter needs it.
    pub fn touch(&mut self, rows: impl IntoIterator<Item = u32>) {
        let Some(touched) = &mut self.touched else { return };
        for row in rows {
            if !std::mem::replace(&mut touched.flags[row as usize], true) {
                touched.rows.push(row);
            }
        }
    }

    /// One row's gradient, marked as touched.
    pub fn gradient_row(&mut self, row: u32) -> &mut [f32] {
        self.touch([row]);
        let width = self.values.ncols();
        &mut flat_mut(&mut self.gradient)[row as usize * width..][..width]
    }

    /// The backward pass of [`add_rows`](crate::numeric::add_rows) for a batch: for each (index,
    /// weight) of example e, gradient\[index\] += weight × from\[e\]. Indices must not fall.
    pub fn scatter(&mut self, entries: &[&[(u32, f32)]], from: &ArrayRef2<f32>) {
        self.touch(entries.iter().flat_map(|entries| entries.iter().map(|entry| entry.0)));
        let (rows, width) = self.gradient.dim();
        // A row adds its terms in the examples' order however the rows are shared out.
        let band = rows.div_ceil(2 * rayon::current_num_threads()).max(256);
        let count: usize = entries.iter().map(|entries| entries.len()).sum();
        let add = if count >= WORTH_GATHERING * rows { gather_band } else { scatter_band };
        (flat_mut(&mut self.gradient).par_chunks_mut(band * width).enumerate())
            .for_each(|(index, gradient)| add(gradient, index * band, entries, from));
    }

    /// Adds `share` of the L2 term's gradient, and returns that share of the term.
    pub(crate) fn add_l2(&mut self, share: f32) -> f64 {
        if self.l2 == 0.0 {
            return 0.0;
        }
        let (l2, width) = (self.l2, self.values.ncols());
        let (values, gradient) = (flat(&self.values), flat_mut(&mut self.gradient));
        let add = |gradient: &mut [f32], values: &[f32], share: f32| {
            f64::from(l2 * share / 2.0) * f64::from(pull(gradient, l2 * share, values))
        };
        let Some(Touched { rows, clock, paid, .. }) = &mut self.touched else {
            let pieces = gradient.par_chunks_mut(PIECE).zip(values.par_chunks(PIECE));
            let terms: Vec<f64> =
                pieces.map(|(gradient, values)| add(gradient, values, share)).collect();
            return terms.iter().sum();
        };
        *clock += f64::from(share);
        let catch_up = |&row: &u32| {
            let owed = *clock - std::mem::replace(&mut paid[row as usize], *clock);
            let at = row as usize * width;
            add(&mut gradient[at..][..width], &values[at..][..width], owed as f32)
        };
        rows.iter().map(catch_up).sum()
    }

    /// Forgets which rows were touched.
    pub(super) fn untouch(&mut self) {
        if let Some(Touched { flags, rows, .. }) = &mut self.touched {
            rows.drain(..).for_each(|row| flags[row as usize] = false);
        }
    }

    /// Forgets the gradient.
    pub(crate) fn clear(&mut self) {
        self.gradient.fill(0.0);
        self.untouch();
    }

    /// Whether the next step would move this row.
    #[cfg(test)]
    pub(crate) fn moves(&self, row: usize) -> bool {
        self.touched.as_ref().is_none_or(|touched| touched.flags[row])
    }
}

vectorised! {
    /// gradient += strength × values. Returns ‖values‖².
    fn pull(gradient: &mut [f32], strength: f32, values: &[f32]) -> f32 {
        add_scaled(gradient, strength, values);
        dot(values, values)
    }
}

/// Those of an example's entries that fall in a band of `rows` rows, numbered from its `first`.
#[inline(always)]
fn in_band(
    entries: &[(u32, f32)],
    first: usize,
    rows: usize,
) -> impl Iterator<Item = (usize, f32)> {
    let start = entries.partition_point(|entry| (entry.0 as usize) < first);
    let own = entries[start..].iter().map(move |&(index, weight)| (index as usize - first, weight));
    own.take_while(move |entry| entry.0 < rows)
}

vectorised! {
    fn scatter_band(band: &mut [f32], first: usize, entries: &[&[(u32, f32)]], from: &ArrayRef2<f32>) {
        let (width, rows) = (from.ncols(), band.len() / from.ncols());
        for (example, entries) in entries.iter().enumerate() {
            let from = row(from, example);
            for (at, weight) in in_band(entries, first, rows) {
                add_scaled(&mut band[at * width..][..width], weight, from);
            }
        }
    }
}

/// The same sums with the entries sorted by row, so that each row is written once.
fn gather_band(band: &mut [f32], first: usize, entries: &[&[(u32, f32)]], from: &ArrayRef2<f32>) {
    let rows = band.len() / from.ncols();
    let mut next = vec![0; rows + 1];
    entries
        .iter()
        .flat_map(|entries| in_band(entries, first, rows))
        .for_each(|(at, _)| next[at + 1] += 1);
    (1..=rows).for_each(|at| next[at] += next[at - 1]);
    let (starts, mut by_row) = (next.clone(), vec![(0, 0.0); next[rows]]);
    for (entries, example) in entries.iter().zip(0u32..) {
        for (at, weight) in in_band(entries, first, rows) {
            by_row[next[at]] = (example, weight);
            next[at] += 1;
        }
    }
    for (sum, span) in band.chunks_mut(from.ncols()).zip(starts.windows(2)) {
        add_rows(sum, from, &by_row[span[0]..span[1]]);
    }
}

#[test]
fn gathering_gives_the_bits_of_scattering() {
    let mut random = <Random as rand::SeedableRng>::seed_from_u64(1);
    let [from, start] = [9, 20].map(|rows| Parameter::uniform("", (rows, 85), 1.0, &mut random));
    let mut example = || (0..40).map(|row| (row, random.random())).filter(|e| e.1 < 0.5).collect();
    let entries: [Vec<(u32, f32)>; 9] = std::array::from_fn(|_| example());
    let [scattered, gathered] = [scatter_band, gather_band].map(|add| {
        let mut band = start.values.clone();
        add(flat_mut(&mut band), 10, &entries.each_ref().map(Vec::as_slice), &from.values);
        band
    });
    assert!(scattered == gathered && gathered != start.values);
}
