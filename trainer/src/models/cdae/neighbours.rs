//! Choosing links by EASE (Steck, 2019): regress each item on all others, with a ridge penalty.
//!
//!   P = (XᵀX + λI)⁻¹,   weight of s → t = −P_st / P_tt
//!
//! A small catalogue is solved whole. A large one is solved a neighbourhood at a time, so memory
//! never grows with the square of the catalogue.

use std::cmp::Reverse;

use ndarray::{Array2, Axis, s};
use rand::RngExt;
use rayon::prelude::*;

use crate::data::{Examples, Link};
use crate::numeric::{Blur, Sparse, Total, places};
use crate::numeric::{add_product, flat_mut, product, to_array, to_matrix};

/// The largest catalogue that is solved whole.
const WHOLE: usize = 4096;
/// The items in one neighbourhood of a larger catalogue.
const NEIGHBOURHOOD: usize = 768;
/// λ
const PENALTY: f32 = 150.0;
/// The file counts a source's links in one byte.
const MOST_FROM_A_SOURCE: usize = 255;

/// Links are always ranked this deep for each item, so that fits with any usual number share one
/// ranking.
const RANKED_AN_ITEM: usize = 12;

/// The `count` most useful links that `min_users` people support, sorted by source and target.
pub(in crate::models) fn find(examples: &Examples, count: usize) -> Vec<Link> {
    let (likes, usual) = (&examples.matrix, RANKED_AN_ITEM * examples.items.len());
    let size = if likes.columns() <= WHOLE { WHOLE } else { NEIGHBOURHOOD };
    let rank = |count| Search::new(likes, examples.min_users, examples.blur).links(count, size);
    let mut links = match count <= usual {
        true => examples.ranked_links.get_or_init(|| rank(usual)).clone(),
        false => rank(count),
    };
    links.truncate(count);
    links.sort_by_key(Link::ends);
    links
}

struct Search<'a> {
    likes: &'a Sparse,
    /// Items × users.
    fans: Sparse,
    /// `[users]`: length^−½ scaled to a mean of 1, so that long histories do not drown the rest.
    /// Each has noise of its own, which blurs every count of XᵀX and keeps it positive definite.
    weights: Vec<f32>,
    min_users: u32,
    blur: Blur,
}

impl<'a> Search<'a> {
    fn new(likes: &'a Sparse, min_users: u32, blur: Blur) -> Self {
        let noise = |user| blur.random(Total::User(user)).random_range(0.6..1.4);
        let weight = |user| noise(user) / (likes.row(user).len() as f64).sqrt();
        let mean = (0..likes.rows()).map(weight).sum::<f64>() / likes.rows() as f64;
        let weights = (0..likes.rows()).map(|user| (weight(user) / mean) as f32).collect();
        Self { likes, fans: likes.transposed(), weights, min_users, blur }
    }

    fn popularity(&self, item: u32) -> usize {
        self.fans.row(item as usize).len()
    }

    /// The most useful first.
    fn links(&self, count: usize, size: usize) -> Vec<Link> {
        let items = self.likes.columns();
        let mut seeds: Vec<u32> = (0..items as u32).collect();
        seeds.sort_by_key(|&item| Reverse(self.popularity(item)));
        let mut is_solved = vec![false; items];
        let mut links = Vec::new();
        // Popular items go first, and enough neighbourhoods to cover the catalogue several times.
        let mut turns = 0..8 * items.div_ceil(size);
        for &seed in &seeds {
            if is_solved[seed as usize] {
                continue;
            }
            if turns.next().is_none() {
                break;
            }
            // Items at a neighbourhood's rim lack their own neighbours, and wait for another.
            let (mut members, core) = match items <= size {
                true => (seeds.clone(), items),
                false => (self.around(seed, size), size / 2),
            };
            let mut targets = members[..core.min(members.len())].to_vec();
            targets.retain(|&item| !std::mem::replace(&mut is_solved[item as usize], true));
            members.sort_unstable();
            links.extend(self.solve(&members, &targets));
            if links.len() > 4 * count {
                self.keep_best(&mut links, count);
            }
        }
        self.keep_best(&mut links, count);
        links
    }

    /// The seed, then the items nearest to it: two steps of a walk by way of shared users.
    fn around(&self, seed: u32, size: usize) -> Vec<u32> {
        /// How many of the first step's items take the second.
        const HUBS: usize = 32;
        /// A sample of this many fans tells an item's neighbours well enough.
        const FANS: usize = 2048;
        let mut nearness = vec![0.0f32; self.likes.columns()];
        let mut nearest = vec![seed];
        for most in [HUBS, size] {
            for &hub in &nearest {
                let fans = self.fans.row(hub as usize);
                let fans = fans.iter().step_by(fans.len().div_ceil(FANS));
                let share = if hub == seed { 1.0 } else { 0.25 } / fans.len() as f32;
                for &user in fans {
                    let likes = self.likes.row(user as usize);
                    likes.iter().for_each(|&item| {
                        nearness[item as usize] += share * self.weights[user as usize]
                    });
                }
            }
            let mut reached: Vec<(f32, u32)> = ((0..).zip(&nearness))
                .filter(|&(item, &near)| near > 0.0 && item != seed)
                .map(|(item, near)| (near / (self.popularity(item) as f32).sqrt(), item))
                .collect();
            reached.sort_by(|a, b| b.0.total_cmp(&a.0));
            nearest =
                [seed].into_iter().chain(reached.iter().map(|near| near.1)).take(most).collect();
        }
        nearest
    }

    /// The strongest positive links to each of `targets` from among `members`, which rise.
    fn solve(&self, members: &[u32], targets: &[u32]) -> Vec<Link> {
        let (size, place) = (members.len(), places(members, self.likes.columns()));
        let mut users: Vec<u32> = Vec::new();
        let mut is_listed = vec![false; self.likes.rows()];
        for &member in members {
            let fans = self.fans.row(member as usize).iter();
            users.extend(
                fans.filter(|&&user| !std::mem::replace(&mut is_listed[user as usize], true)),
            );
        }
        let mut local = Sparse::with_capacity(size, 0, false);
        for &user in &users {
            let likes = self.likes.row(user as usize).iter();
            local.push_row(likes.filter_map(|&item| Some((place[item as usize]?, 1.0))));
        }
        let local_fans = local.transposed();

        let mut gram = Array2::zeros((size, size));
        let fill = |(member, sums): (usize, &mut [f32])| {
            let mut people = vec![0; size];
            for fan in local_fans.row(member).iter().map(|&fan| fan as usize) {
                let weight = self.weights[users[fan] as usize];
                for &other in local.row(fan) {
                    sums[other as usize] += weight;
                    people[other as usize] += 1;
                }
            }
            sums[member] += PENALTY;
            let target = members[member];
            let is_supported = |(&source, people): (&u32, u32)| {
                let pair = Total::Pair(source.min(target), source.max(target));
                // The noise decides nothing this far above the limit.
                people > 4 * self.min_users + 8
                    || self.blur.support(pair, people, self.min_users).is_some()
            };
            members.iter().zip(people).map(is_supported).collect()
        };
        let is_supported: Vec<Vec<bool>> =
            flat_mut(&mut gram).par_chunks_mut(size).enumerate().map(fill).collect();
        // An item that shares enough people with no other can have no link, and is left out of the
        // regression. In a sparse log that is most of them.
        let has_partner =
            |&at: &usize| (0..size).any(|other| other != at && is_supported[at][other]);
        let kept: Vec<usize> = (0..size).filter(has_partner).collect();
        if kept.len() < size {
            gram =
                Array2::from_shape_fn((kept.len(), kept.len()), |(i, j)| gram[[kept[i], kept[j]]]);
        }
        let inverse = invert(gram);

        let links_to = |&target: &u32| {
            let member = place[target as usize].expect("targets are members") as usize;
            let Ok(at) = kept.binary_search(&member) else { return Vec::new() };
            let (column, is_supported) = (inverse.row(at), &is_supported[member]);
            let mut links = (kept.iter().zip(column))
                .filter(|&(&from, &weight)| is_supported[from] && weight < 0.0)
                .map(|(&from, weight)| Link {
                    source: members[from],
                    target,
                    weight: -weight / column[at],
                })
                .collect();
            self.keep_best(&mut links, MOST_FROM_A_SOURCE);
            links
        };
        targets.par_iter().flat_map_iter(links_to).collect()
    }

    /// A link from a popular source is used more often, and so is worth more.
    fn keep_best(&self, links: &mut Vec<Link>, count: usize) {
        let worth = |link: &Link| link.weight * (self.popularity(link.source) as f32).sqrt().sqrt();
        // Positive floats are ordered as their bits are.
        links.sort_by_cached_key(|link| Reverse(worth(link).to_bits()));
        let mut taken = std::collections::HashMap::new();
        links.retain(|link| {
            *taken.entry(link.source).and_modify(|n| *n += 1).or_insert(1) <= MOST_FROM_A_SOURCE
        });
        links.truncate(count);
    }
}

/// Inverts a positive definite matrix in place, by the sweep operator on panels of columns. A swept
/// matrix stays symmetric, so only its lower half is worked on; sweeping all of A gives −A⁻¹.
fn invert(mut matrix: Array2<f32>) -> Array2<f32> {
    const PANEL: usize = 128;
    let size = matrix.nrows();
    for start in (0..size).step_by(PANEL) {
        let span = start..size.min(start + PANEL);
        let column = Array2::from_shape_fn((size, span.len()), |(i, j)| {
            matrix[[i.max(start + j), i.min(start + j)]]
        });
        let corner = to_matrix(&column.slice(s![span.clone(), ..])).try_inverse();
        let corner = to_array(&corner.expect("the penalty keeps the matrix positive definite"));
        let factors = product(&column, &-&corner);
        let panels = matrix.axis_chunks_iter_mut(Axis(0), PANEL).into_par_iter().enumerate();
        panels.with_max_len(1).for_each(|(index, mut panel)| {
            let rows = index * PANEL..index * PANEL + panel.nrows();
            let own = factors.slice(s![rows.clone(), ..]);
            add_product(
                &mut panel.slice_mut(s![.., ..rows.end]),
                &own,
                &column.slice(s![..rows.end, ..]).t(),
            );
        });
        matrix.slice_mut(s![span.end.., span.clone()]).assign(&-&factors.slice(s![span.end.., ..]));
        matrix.slice_mut(s![span.clone(), ..start]).assign(&-&factors.slice(s![..start, ..]).t());
        matrix.slice_mut(s![span.clone(), span]).assign(&-corner);
    }
    for (i, j) in (0..size).flat_map(|i| (0..=i).map(move |j| (i, j))) {
        matrix[[i, j]] = -matrix[[i, j]];
        matrix[[j, i]] = matrix[[i, j]];
    }
    matrix
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Items 2k and 2k + 1 share `people(k)` users and nothing else.
    fn pairs(count: u32, people: impl Fn(u32) -> u32) -> Sparse {
        let mut likes = Sparse::with_capacity(2 * count as usize, 0, false);
        for pair in 0..count {
            (0..people(pair)).for_each(|_| likes.push_row([(2 * pair, 1.0), (2 * pair + 1, 1.0)]));
        }
        likes
    }

    #[test]
    fn the_inverse_is_one() {
        let matrix = Array2::from_shape_fn((300, 300), |(i, j)| {
            0.5f32.powi(i.abs_diff(j) as i32 % 20) + f32::from(i == j) * 40.0
        });
        let error = product(&invert(matrix.clone()), &matrix) - Array2::<f32>::eye(300);
        assert!(error.iter().all(|error| error.abs() < 1e-5));
    }

    #[test]
    fn a_link_needs_enough_people_who_share_both_items() {
        let links = Search::new(&pairs(2, |pair| 2 + 18 * pair), 3, Blur(0)).links(100, WHOLE);
        assert!(links.len() == 2 && links.iter().all(|link| link.source + link.target == 5));
        // The regression of one item on another that the same twenty people have.
        assert!((links[0].weight - 20.0 / (20.0 + PENALTY)).abs() < 0.005);
    }

    #[test]
    fn neighbourhoods_find_what_the_whole_does() {
        let likes = pairs(12, |pair| 3 + pair * pair);
        let [whole, parts] = [24, 4].map(|size| {
            let mut links = Search::new(&likes, 3, Blur(0)).links(10, size);
            links.sort_by_key(|link| link.source);
            links
        });
        assert_eq!(whole.len(), 10);
        assert!(whole.iter().all(|link| link.source >= 14));
        assert_eq!(whole, parts);
    }

    #[test]
    fn no_source_has_more_links_than_the_file_can_count() {
        let mut likes = Sparse::with_capacity(301, 0, false);
        (0..1800).for_each(|user| likes.push_row([(0, 1.0), (1 + user / 6, 1.0)]));
        let links = Search::new(&likes, 3, Blur(0)).links(1000, WHOLE);
        assert_eq!(links.iter().filter(|link| link.source == 0).count(), 255);
    }
}
