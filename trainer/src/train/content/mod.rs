//! What a catalogue alone says: which items are alike, which sell, and which follows which.
//!
//! An item's score is its likeness to the recent history. Rows hold the broad part of that
//! likeness, and each item links to its nearest items with what the rows leave out.

mod likeness;
mod neighbours;
mod series;
mod words;

use std::sync::OnceLock;

use ndarray::{Array1, Array2};

use self::likeness::Likeness;
use self::neighbours::Neighbours;
pub(super) use self::series::Series;
use super::blend::{Part, Term};
use crate::data::{Catalogue, Link};
use crate::numeric::{Sparse, dot, places, row, scale_to};

/// Until a log says otherwise: the log-odds of a cosine of 1, and beside that, the weights of
/// ln(1 + sales), of a target's being near everything, and of being a later volume.
pub(super) const LIKENESS: f32 = 8.0;
const SALES: f32 = 0.05;
const HUB: f32 = -0.4;
const LATER_VOLUME: f32 = -0.25;

/// A catalogue, in the order of one model's items.
pub(super) struct Content {
    likeness: Likeness,
    neighbours: OnceLock<Neighbours>,
    /// `[items]`: ln(1 + sales), if the catalogue has them.
    sales: Option<Array1<f32>>,
    pub series: Series,
}

impl Content {
    pub fn new<'a>(catalogue: &Catalogue, ids: impl Iterator<Item = &'a str>) -> Self {
        let ids: Vec<&str> = ids.collect();
        let sold: Vec<_> = ids.iter().map(|id| catalogue.get(id)?.popularity).collect();
        let has_sales = sold.iter().flatten().any(|&own| own > 0.0);
        Self {
            likeness: Likeness::new(catalogue, &ids),
            neighbours: OnceLock::new(),
            sales: has_sales.then(|| sold.iter().map(|own| own.unwrap_or(0.0).ln_1p()).collect()),
            series: Series::new(catalogue, &ids),
        }
    }

    /// `[items, terms]`
    pub fn words(&self) -> &Sparse {
        &self.likeness.words.matrix
    }

    /// The same with only the terms that a fit can learn: those that several of some items have.
    pub fn words_shared_by(&self, is_learned: impl Fn(usize) -> bool) -> Sparse {
        let all = self.words();
        let holders = all
            .select_rows((0..all.rows()).filter(|&item| is_learned(item)))
            .count_by_column(|_| true);
        let kept: Vec<u32> = (0..).zip(holders).filter(|own| own.1 >= 3).map(|own| own.0).collect();
        let (numbers, mut shared) =
            (places(&kept, all.columns()), Sparse::with_capacity(kept.len(), 0, true));
        for item in 0..all.rows() {
            let own = all.entries(item).filter_map(|(term, x)| Some((numbers[term as usize]?, x)));
            let scale = scale_to(1.0, own.clone().map(|own| own.1 * own.1).sum::<f32>().sqrt());
            shared.push_row(own.map(|(term, x)| (term, scale * x)));
        }
        shared
    }

    /// Whether any two items have something in common.
    pub fn has_likeness(&self) -> bool {
        !self.likeness.sources().is_empty()
    }

    /// Whether it says anything that could rank items.
    pub fn says_anything(&self) -> bool {
        self.has_likeness() || self.sales.is_some() || !self.series.is_empty()
    }

    pub fn has_sales(&self) -> bool {
        self.sales.is_some()
    }

    pub fn has_vectors(&self) -> bool {
        self.likeness.vectors.is_some()
    }

    pub fn items(&self) -> usize {
        self.likeness.items()
    }

    /// `[items, width]`: rows whose dot products come nearest to the likeness.
    pub fn rows(&self, width: usize) -> Array2<f32> {
        self.likeness.rows(width)
    }

    fn neighbours(&self) -> &Neighbours {
        self.neighbours.get_or_init(|| Neighbours::new(&self.likeness, &self.series))
    }

    /// The terms of a score, other than the rows' own. Up to `links` links make up for what `rows`
    /// leave out, and `trust` scales the weights that they start from.
    pub fn terms(&self, links: usize, rows: Option<&Array2<f32>>, trust: f32) -> Vec<Term> {
        let term = |name: &str, prior: f32, part| Term::new(name, trust * LIKENESS * prior, part);
        let mut terms = Vec::new();
        if let Some(sales) = &self.sales {
            let centred = sales - sales.mean().unwrap_or(0.0);
            terms.push(term("sales", SALES, Part::Bias(centred)).not_below(0.0));
        }
        if !self.series.is_empty() {
            let later = self.series.is_later.iter().map(|&is_later| f32::from(is_later));
            terms.push(term("later volume", LATER_VOLUME, Part::Bias(later.collect())));
        }
        if links == 0 || !self.has_likeness() {
            return terms;
        }

        let (neighbours, likeness) = (self.neighbours(), &self.likeness);
        let pairs = neighbours.nearest(links);
        let each = |weight: &dyn Fn(usize, usize) -> f32| {
            let link = |&(source, target): &(u32, u32)| Link {
                source,
                target,
                weight: weight(source as usize, target as usize),
            };
            Part::Links(pairs.iter().map(link).collect())
        };
        for (source, name) in likeness.sources() {
            let part = each(&|a, b| likeness.of_source(source, a, b));
            terms.push(term(&format!("text: {name}"), 1.0, part).not_below(0.0));
        }
        terms.push(term("hub", HUB, each(&|_, target| neighbours.hubness[target])));
        terms.push(term("text link", 0.0, each(&|_, _| 1.0)));
        if let Some(rows) = rows {
            terms.push(term("in the rows", -0.9, each(&|a, b| dot(row(rows, a), row(rows, b)))));
        }
        terms
    }

    /// Adds the sales to each item's share of a log's greatest popularity. With neither, an item is
    /// as popular as it is typical. Without a log, a series is known by its first volume.
    pub fn add_popularity(&self, from_log: &mut [f32]) {
        let has_log = from_log.iter().any(|&own| own > 0.0);
        let mut shares = Array1::from_vec(from_log.to_vec());
        let as_shares = |all: Array1<f32>| &all / all.fold(1e-6, |most, &own| own.max(most));
        match &self.sales {
            Some(sales) => shares += &as_shares(sales.mapv(f32::exp_m1)),
            None if has_log => {}
            None if self.has_likeness() => shares += &(self.neighbours().times_near() + 1.0).sqrt(),
            None => shares += 1.0,
        }
        for (share, _) in shares.iter_mut().zip(&self.series.is_later).filter(|own| *own.1) {
            *share *= if has_log { 1.0 } else { 0.1 };
        }
        // An item that nobody has had stands just under the least of the others.
        let shares = as_shares(shares);
        let least = shares.iter().copied().filter(|&own| own > 0.0).fold(1.0, f32::min);
        from_log.iter_mut().zip(shares).for_each(|(to, share)| *to = share.max(0.9 * least));
    }
}
