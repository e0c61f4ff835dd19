//! Giving rows to the items that too few people have had, from what the catalogue says of them.
//!
//! A regression from words to rows is fitted on the items that were learned, and applied to the
//! others. It needs only the network and the catalogue, so `quantise` can place new titles.

use std::collections::BTreeSet;

use hashbrown::HashSet;
use ndarray::Axis;

use crate::data::{Catalogue, History};
use crate::export::{Profile, by_popularity};
use crate::network::Network;
use crate::numeric::{Sparse, keep_top, norm, product, ridge, row, scale_to, sparse_product};

/// The regression's penalty, for words whose weights have length 1.
const PENALTY: f32 = 1.0;
/// How many histories of each kind the placed items' bias is tried on, and their lists' length.
const PROBES: usize = 256;
const LIST: usize = 10;
/// Placed items take at most this share of those lists' places.
const MOST_PLACES: f32 = 0.05;
/// And at least this much of their share of the catalogue.
const LEAST_PLACES: f32 = 0.05;

/// Places the items that nothing was learned about, from `words`, which is `[items, terms]`.
/// Returns how many it placed, and how many share no term with a learned item.
pub(super) fn place(network: &mut Network, profile: &Profile, words: &Sparse) -> (usize, usize) {
    let items = (0..profile.items.len()).filter(|&item| !network.is_rejected(item));
    let (learned, unknown): (Vec<_>, Vec<_>) =
        items.partition(|&item| profile.popularity[item] > 0);
    if unknown.is_empty() || !network.can_place_items() {
        return (0, 0);
    }
    let placed = give_rows(network, words, &learned, &unknown);
    if !placed.is_empty() {
        set_fair_bias(network, profile, &learned, &placed);
    }
    (placed.len(), unknown.len() - placed.len())
}

impl Profile {
    /// The ids that nothing was learned about, and that a catalogue lacks.
    pub(super) fn unlearned_outside(
        &self,
        catalogue: Option<&Catalogue>,
    ) -> impl Iterator<Item = &String> {
        let unlearned = self.items.iter().zip(&self.popularity).filter(|own| *own.1 == 0);
        unlearned
            .map(|own| own.0)
            .filter(move |id| catalogue.is_none_or(|all| all.get(id).is_none()))
    }
}

/// Takes out the items that only an earlier catalogue had, unless no other would be left.
pub(super) fn drop_withdrawn_items(
    network: &mut Network,
    profile: &mut Profile,
    catalogue: &Catalogue,
    unlisted: &[String],
) {
    let mut withdrawn: HashSet<_> = profile.unlearned_outside(Some(catalogue)).cloned().collect();
    unlisted.iter().for_each(|id| _ = withdrawn.remove(id));
    if !(1..profile.items.len()).contains(&withdrawn.len()) || !network.can_place_items() {
        return;
    }
    let kept = (0..profile.items.len()).filter(|&item| !withdrawn.contains(&profile.items[item]));
    let kept: Vec<_> = kept.collect();
    let items: Vec<_> = kept.iter().map(|&item| Some(item as u32)).collect();
    let users: Vec<_> = (0..profile.users.len() as u32).map(Some).collect();
    *network = network.clone().renumbered(&items, &users, 0.0);
    (profile.items, profile.popularity) =
        kept.iter().map(|&item| (profile.items[item].clone(), profile.popularity[item])).unzip();
}

/// Adds the catalogue's other items to a network, with nothing learned about them, until it has
/// `most` items. In a counted model they start level with the others that nobody has had.
pub(super) fn add_new_items(
    network: &mut Network,
    profile: &mut Profile,
    catalogue: &Catalogue,
    most: usize,
    is_counted: bool,
) {
    let known: HashSet<String> = profile.items.iter().cloned().collect();
    let new = catalogue.iter().map(|(id, _)| id).filter(|id| !known.contains(*id));
    let mut new: Vec<String> = new.map(String::from).collect();
    new.sort_unstable();
    new.truncate(most.saturating_sub(known.len()));
    if new.is_empty() || !network.can_place_items() {
        return;
    }
    let numbers = |count: usize| (0..count as u32).map(Some);
    let items: Vec<_> = numbers(known.len()).chain(new.iter().map(|_| None)).collect();
    let users: Vec<_> = numbers(profile.users.len()).collect();
    // Below any score that the users' usual queries give, in case they cannot be placed.
    let scores = product(&profile.queries, &network.item_rows.t()) + &network.item_bias;
    let kept = scores.into_iter().filter(|&score| score > Network::REJECTED);
    let lowest = if is_counted { 0.0 } else { kept.fold(0.0, f32::min) };
    *network = network.clone().renumbered(&items, &users, lowest);
    profile.items.extend(new);
    profile.popularity.resize(items.len(), 0);
}

/// Gives rows to those of the `unknown` items that share a word with a learned one.
fn give_rows(
    network: &mut Network,
    words: &Sparse,
    learned: &[usize],
    unknown: &[usize],
) -> Vec<usize> {
    let known_words = words.select_rows(learned.iter().copied());
    let uses = known_words.count_by_column(|_| true);
    let can_place = |&item: &usize| words.row(item).iter().any(|&word| uses[word as usize] > 0);
    let placed: Vec<usize> = unknown.iter().copied().filter(can_place).collect();
    if placed.is_empty() {
        return placed;
    }
    let new_words = words.select_rows(placed.iter().copied());
    for rows in network.item_tables() {
        let known = rows.select(Axis(0), learned);
        let mean = known.mean_axis(Axis(0)).expect("a word is shared with a learned item");
        let usual_length = median((0..learned.len()).map(|at| norm(row(&known, at))));
        let guesses =
            sparse_product(&new_words, &ridge(&known_words, &(known - &mean), PENALTY)) + &mean;
        // A regression shrinks its guesses, and a short row would never reach a list.
        for (at, &item) in placed.iter().enumerate() {
            let scale = scale_to(usual_length, norm(row(&guesses, at)));
            rows.row_mut(item).assign(&(&guesses.row(at) * scale));
        }
    }
    placed
}

fn median(values: impl Iterator<Item = f32>) -> f32 {
    let mut values: Vec<f32> = values.collect();
    let middle = values.len() / 2;
    *values.select_nth_unstable_by(middle, f32::total_cmp).1
}

/// The greatest of some values, falling.
fn greatest(values: impl Iterator<Item = f32>, count: usize) -> Vec<f32> {
    let mut values: Vec<f32> = values.collect();
    keep_top(&mut values, count, |a, b| b.total_cmp(a));
    values.sort_unstable_by(|a, b| b.total_cmp(a));
    values
}

/// Gives the placed items the bias of a middling learned one, unless they would then vanish from
/// the lists or crowd the others out.
fn set_fair_bias(network: &mut Network, profile: &Profile, learned: &[usize], placed: &[usize]) {
    placed.iter().for_each(|&item| network.item_bias[item] = 0.0);
    // For each place in each list: the bias from which a placed item would take it.
    let needed = |scores: &[f32], history: &History| {
        let best = |items: &[usize]| {
            let unseen =
                items.iter().filter(|&&item| history.likes().all(|own| own as usize != item));
            greatest(unseen.map(|&item| scores[item]), LIST)
        };
        Vec::from_iter(best(learned).iter().rev().zip(best(placed)).map(|(known, new)| known - new))
    };
    // An owner who has taken the best of the first list.
    let longer = |scores: &[f32], history: &History| {
        let bar = greatest(learned.iter().map(|&item| scores[item]), LIST).pop().unwrap_or(0.0);
        let taken = learned.iter().filter(|&&item| scores[item] > bar).map(|&item| item as u32);
        History::of_likes(BTreeSet::from_iter(taken.chain(history.likes())))
    };
    let mut found = Vec::new();
    for probes in by_popularity(&profile.popularity, PROBES).chunks(16) {
        let mut histories =
            Vec::from_iter(probes.iter().map(|&item| History::of_likes([item as u32])));
        for _ in 0..2 {
            let scores = network.scores(&histories);
            for (at, history) in histories.iter_mut().enumerate() {
                found.extend(needed(row(&scores, at), history));
                *history = longer(row(&scores, at), history);
            }
        }
    }
    found.sort_unstable_by(f32::total_cmp);
    let for_share = |share: f32| found.get((share * (2 * PROBES * LIST) as f32) as usize).copied();
    let of_catalogue = placed.len() as f32 / profile.items.len() as f32;
    let middling = median(learned.iter().map(|&item| network.item_bias[item]));
    let least = for_share(LEAST_PLACES * of_catalogue).filter(|_| placed.len() >= PROBES);
    let bias =
        middling.max(least.unwrap_or(f32::MIN)).min(for_share(MOST_PLACES).unwrap_or(f32::MAX));
    placed.iter().for_each(|&item| network.item_bias[item] = bias);
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::data::Description;
    use crate::models::ModelKind;
    use crate::models::fixtures::{self, dataset_of, tastes};
    use crate::train::content::Content;

    /// The items of `tastes`, tagged by taste, with `new` more. The last has only a tag of its own.
    fn catalogue(new: usize) -> Catalogue {
        let mut catalogue = Catalogue::default();
        for item in 0..60 + new {
            let tag =
                if item + 1 < 60 + new { format!("taste {}", item % 3) } else { "odd".into() };
            catalogue.ids.add(&format!("i{item:04}"));
            catalogue.descriptions.push(Description { tags: vec![tag], ..Description::default() });
        }
        catalogue
    }

    #[test]
    fn new_items_join_their_kind_without_crowding_it_out() {
        let dataset = dataset_of(tastes(150, 60));
        for (kind, flags) in [(ModelKind::Sequence, ""), (ModelKind::Cdae, "--tied false")] {
            let fitted =
                fixtures::network(&dataset, kind, &format!("--hidden 16 {flags}")).unwrap();
            for new in [4, 601] {
                let (mut network, catalogue) = (fitted.clone(), catalogue(new));
                let mut profile = Profile::new(&network, &dataset, 0.0);
                add_new_items(&mut network, &mut profile, &catalogue, usize::MAX, false);
                let content = Content::new(&catalogue, profile.items.iter().map(String::as_str));
                assert_eq!(place(&mut network, &profile, content.words()), (new - 1, 1));
                let popularity = profile.popularity_with_placed(&network);
                assert!(popularity[60] > 0 && popularity[59 + new] == 0);

                let histories: Vec<_> = (0..63).map(|item| History::of_likes([item])).collect();
                let scores = network.scores(&histories);
                let mut places = 0;
                for (own, scores) in scores.rows().into_iter().enumerate() {
                    // As a history too, a new item leads to those of its taste.
                    let of_taste = |taste| (0..60).filter(move |item| item % 3 == taste % 3);
                    let mean = |taste| of_taste(taste).map(|item| scores[item]).sum::<f32>();
                    assert!(own < 60 || mean(own) > mean(own + 1), "{kind}");
                    assert!(scores[60 + own % 3] > scores[60 + (own + 1) % 3], "{kind}");
                    assert!((0..60).all(|item| scores[59 + new] < scores[item]), "{kind}");
                    // The list after this item, and then after the best known ones of that list.
                    let bar = greatest((0..60).map(|item| scores[item]), LIST)[LIST - 1];
                    let taken = (0..60).filter(|&item| item == own || scores[item] > bar);
                    let longer = History::of_likes(taken.map(|item| item as u32));
                    for history in [histories[own].clone(), longer] {
                        let scores = network.scores(std::slice::from_ref(&history));
                        let is_new =
                            |&item: &usize| history.likes().all(|had| had as usize != item);
                        let others = (0..60 + new).filter(is_new).map(|item| scores[[0, item]]);
                        let tenth = greatest(others, LIST)[LIST - 1];
                        let known =
                            (0..60).filter(is_new).filter(|&item| scores[[0, item]] >= tenth);
                        places += LIST.saturating_sub(known.count());
                    }
                }
                assert!((1..190).contains(&places), "{kind} with {new}: {places} of 1,260 places");
            }
        }
    }
}
