//! Which volume follows which.

use hashbrown::HashMap;

use crate::data::{Catalogue, Description, History, Link};
use crate::network::{Network, Scorer};
use crate::numeric::{dot, largest, row};

/// Each volume also leads to the one after the next, in case the next is missing from the device.
const REACH: [f32; 2] = [1.0, 0.5];
/// The most editions of one volume that a link goes to.
const EDITIONS: usize = 2;

pub(crate) struct Series {
    /// `[items]`: the number of each one's series.
    numbers: Vec<Option<u32>>,
    /// `[items]`: whether an earlier volume is listed.
    pub is_later: Vec<bool>,
    /// From each volume to the next ones, by source, with weights from [`REACH`].
    steps: Vec<Link>,
}

/// A series and a place in it, from the catalogue's columns or else from a title that ends as
/// `(Earthsea, #2)` does. A range such as `#1-3` is a boxed set, whose place is infinite.
fn place(item: &Description) -> Option<(&str, f32)> {
    if let Some(order) = item.order {
        return (!item.group.is_empty()).then_some((item.group.as_str(), order));
    }
    let (_, within) = item.title.strip_suffix(')')?.rsplit_once('(')?;
    let (name, number) = within.split(';').next()?.rsplit_once('#')?;
    let (name, number) = (name.trim_end_matches([',', ' ']), number.trim());
    let order = number.parse().ok().or(number.contains('-').then_some(f32::INFINITY))?;
    (!name.is_empty()).then_some((name, order))
}

impl Series {
    pub fn new(catalogue: &Catalogue, ids: &[&str]) -> Self {
        let placed = |(item, id): (u32, &&str)| {
            let (name, order) = place(catalogue.get(id)?)?;
            Some((name, order, item))
        };
        let mut volumes: Vec<_> = (0..).zip(ids).filter_map(placed).collect();
        volumes.sort_by(|a, b| a.0.cmp(b.0).then(a.1.total_cmp(&b.1)));
        let (numbers, is_later) = (vec![None; ids.len()], vec![false; ids.len()]);
        let mut all = Self { numbers, is_later, steps: Vec::new() };
        for (number, series) in (0..).zip(volumes.chunk_by(|a, b| a.0 == b.0)) {
            let places: Vec<_> = series.chunk_by(|a, b| a.1 == b.1).collect();
            // A story numbered 0.5 does not make volume 1 a later one.
            let start = places.iter().position(|own| own[0].1 >= 1.0).unwrap_or(0);
            for (at, editions) in places.iter().enumerate() {
                for &(_, _, source) in *editions {
                    all.numbers[source as usize] = Some(number);
                    all.is_later[source as usize] = at != start;
                    let later = places[at + 1..].iter().filter(|own| own[0].1.is_finite());
                    for (next, weight) in later.zip(REACH) {
                        let link = |own: &(_, _, u32)| Link { source, target: own.2, weight };
                        all.steps.extend(next.iter().take(EDITIONS).map(link));
                    }
                }
            }
        }
        all.steps.sort_by_key(Link::ends);
        all
    }

    pub fn is_empty(&self) -> bool {
        self.steps.is_empty()
    }

    /// How many links [`Self::link`] adds at most.
    pub fn links(&self) -> usize {
        self.steps.len()
    }

    /// Keeps only the first `most` of each series' items in a list, its opening volume first.
    pub fn thin(&self, list: &mut Vec<(u32, f32)>, most: usize) {
        let mut taken = HashMap::<u32, usize>::new();
        list.retain(|&(item, _)| {
            let later = self.numbers[item as usize].filter(|_| self.is_later[item as usize]);
            later.is_none_or(|series| {
                let count = taken.entry(series).or_insert(1);
                *count += 1;
                *count <= most
            })
        });
    }

    /// Adds links so strong that a volume's successor outscores everything else that it leads to.
    pub fn link(&self, network: &mut Network) {
        if self.is_empty() || !network.can_place_items() {
            return;
        }
        let (rows, bias) = (&network.item_rows, &network.item_bias);
        let longest = largest(&rows.pow2().sum_axis(ndarray::Axis(1))).sqrt();
        let highest = bias.fold(f32::MIN, |most, &own| own.max(most));
        let mut added = Vec::new();
        for steps in self.steps.chunk_by(|a, b| a.source == b.source) {
            let source = steps[0].source;
            let query = network.queries(&[History::of_likes([source])]);
            let query = row(&query, 0);
            let strongest = network.links_from(source).map(|own| own.weight).fold(0.0, f32::max);
            let ceiling = dot(query, query).sqrt() * longest + highest + strongest + 1.0;
            let steps = steps.iter().filter(|step| !network.is_rejected(step.target as usize));
            added.extend(steps.map(|step| {
                let target = step.target as usize;
                let linked = network.links_from(source).filter(|own| own.target == step.target);
                let score = dot(query, row(rows, target))
                    + bias[target]
                    + linked.map(|own| own.weight).sum::<f32>();
                Link { weight: step.weight * (ceiling - score), ..*step }
            }));
        }
        if let Scorer::Dot { links } = &mut network.scorer {
            links.extend(added);
            crate::train::blend::merge(links);
        }
    }
}

#[test]
fn a_title_can_name_its_series() {
    let of = |title: &str| {
        let item = Description { title: title.into(), ..Description::default() };
        place(&item).map(|(name, order)| (name.to_owned(), order))
    };
    assert_eq!(of("Tehanu (Earthsea, #4)"), Some(("Earthsea".into(), 4.0)));
    assert_eq!(of("Mort (Discworld #4; Death, #1)"), Some(("Discworld".into(), 4.0)));
    assert_eq!(of("Boxed (Earthsea, #1-4)"), Some(("Earthsea".into(), f32::INFINITY)));
    assert_eq!([of("Heat (1995)"), of("Red (#2)")], [None, None]);
}
