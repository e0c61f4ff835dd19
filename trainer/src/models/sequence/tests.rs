use rand::{RngExt, SeedableRng};

use super::*;
use crate::data::{Dataset, Entry, Goal, History, strength};
use crate::learn::Job;
use crate::models::fixtures::{self, DAY, Visit, dataset_of_visits, outings, unwatched};
use crate::models::links::Links;
use crate::models::{ModelKind, ModelSettings};
use crate::network::Encoder;
use crate::numeric::Blur;

fn fitted(dataset: &Dataset, flags: &str) -> Network {
    fixtures::network(dataset, ModelKind::Sequence, flags).unwrap()
}

fn fresh(dataset: &Dataset, flags: &str) -> Sequence {
    let Ok(ModelSettings::Sequence(settings)) = fixtures::settings(ModelKind::Sequence, flags)
    else {
        panic!("{flags}");
    };
    let mut model =
        Sequence::new(&dataset.examples(Goal::Lists), &settings, &mut Random::seed_from_u64(1));
    // The loss is then that of whole steps alone, with their links.
    model.config.link_dropout = 0.0;
    let whole = windows::Cut { split_baskets: 0.0, ..model.config.cut };
    model.windows = Windows::new(dataset.examples(Goal::Lists).liked_timeline(), whole);
    model
}

/// Items from the best down, for a history of (item, count, age).
fn ranking(network: &Network, entries: &[(u32, u32, u32)], repeats: bool) -> Vec<u32> {
    let entry = |&(item, count, age)| Entry { count, age, ..Entry::like(item) };
    let scores =
        network.scores(&[History { user: None, entries: entries.iter().map(entry).collect() }]);
    let is_allowed = |item: &u32| repeats || entries.iter().all(|entry| entry.0 != *item);
    let mut items: Vec<u32> = (0..scores.len() as u32).filter(is_allowed).collect();
    items.sort_by(|&a, &b| scores[[0, b as usize]].total_cmp(&scores[[0, a as usize]]));
    items
}

/// People read four volumes of a series of twenty, in order.
fn series() -> Dataset {
    let reader =
        |user: u32| (0..4).map(move |day| (user, user % 17 + day, 1, i64::from(day) * DAY));
    dataset_of_visits((0..170).flat_map(reader).collect())
}

#[test]
fn training_scores_each_step_as_the_shipped_network_does() {
    for (basket, repeats) in [(1, false), (1, true), (4, true)] {
        let dataset = dataset_of_visits(outings(basket, repeats));
        let mut model =
            fresh(&dataset, "--hidden 8 --gated-units 5 --dropout 0 --links 0 --trend false");
        assert_eq!((model.config.repeats, model.config.taste_share < 1.0), (repeats, basket > 1));
        let random = &mut Random::seed_from_u64(2);
        for parameter in model.parameters() {
            parameter.values.mapv_inplace(|weight| weight + random.random_range(-0.3..0.3));
        }
        let loss = model.step(&Vec::from_iter(0..model.examples() as u32), random);
        let expected = softmax_loss(&model.network(), &dataset, repeats);
        assert!((loss / expected - 1.0).abs() < 1e-4, "{basket} {repeats}: {loss} for {expected}");
    }
}

#[test]
fn training_applies_links_as_the_shipped_network_does_until_they_end() {
    let reader = |user: u32| (0..8).map(move |day| (user, user % 13 + day, 1, day.into()));
    let dataset = dataset_of_visits((0..130).flat_map(reader).collect());
    let mut model = fresh(&dataset, "--hidden 8 --dropout 0 --trend false");
    // Another log's links, since this one's all lead to the very next item.
    let others = dataset_of_visits(outings(1, false)).examples(Goal::Lists).liked_timeline();
    let others = successors::find(&others, &[1.0; 20], 60, 1, Blur(0));
    model.links = FadingLinks::new(Links::new(&others, 20, 0.0, 1.0));
    model.links.links.weights.values.fill(2.0);
    let loss =
        model.step(&Vec::from_iter(0..model.examples() as u32), &mut Random::seed_from_u64(2));
    let mut network = model.network();
    let shipped = softmax_loss(&network, &dataset, false);
    let Encoder::Sequence(encoder) = &mut network.encoder else { panic!("it follows order") };
    encoder.faintest_link = 0.0;
    let expected = softmax_loss(&network, &dataset, false);
    assert!((loss / expected - 1.0).abs() < 1e-4, "{loss} for {expected}");
    assert!((1e-4..2e-3).contains(&(shipped / expected - 1.0).abs()), "{shipped} for {expected}");
}

/// The loss of every step but each user's first, from a network's scores of the whole catalogue.
fn softmax_loss(network: &Network, dataset: &Dataset, repeats: bool) -> f64 {
    let (timeline, mut loss) = (dataset.order().unwrap(), 0.0);
    for user in 0..timeline.users() {
        let mut seen = 0;
        for step in timeline.steps(user) {
            let history = dataset.history_of(&timeline.of(user)[..seen]);
            let scores = network.scores(std::slice::from_ref(&history)).mapv(f64::from);
            let allowed = (0..scores.len())
                .filter(|&item| repeats || history.likes().all(|own| own as usize != item));
            let log_total = allowed.map(|item| scores[[0, item]].exp()).sum::<f64>().ln();
            let size = step.iter().map(|had| strength(had.count)).sum::<f32>().sqrt();
            for had in step.iter().filter(|_| seen > 0) {
                loss += f64::from(strength(had.count) / size)
                    * (log_total - scores[[0, had.item as usize]]);
            }
            seen += step.len();
        }
    }
    loss
}

#[test]
fn a_pool_stands_for_the_whole_catalogue() {
    let popularity: Vec<f32> = (1..=50).map(|rank| 1000.0 / rank as f32).collect();
    let (pool, random) = (Pool::new(&popularity, 20), &mut Random::seed_from_u64(1));
    let mut weights = [0.0; 50];
    for (item, correction) in (0..4000).flat_map(|_| pool.draw(random)) {
        weights[item as usize] += correction.exp() / 4000.0;
    }
    assert!(weights.iter().all(|weight| (weight - 1.0).abs() < 0.1), "{weights:?}");
}

#[test]
fn the_next_volume_follows_the_latest_one() {
    let network = fitted(&series(), "");
    assert_eq!(ranking(&network, &[(3, 1, 1), (12, 1, 0)], false)[0], 13);
    assert_eq!(ranking(&network, &[(3, 1, 0), (12, 1, 1)], false)[0], 4);
    let Scorer::Dot { links } = network.scorer else { panic!("it scores by dot product") };
    let to = |ends| links.iter().find(|link| link.ends() == ends).map_or(0.0, |link| link.weight);
    assert!((0..18).all(|item| to((item, item + 1)) > to((item, item + 2)).max(0.0)), "{links:?}");
}

#[test]
fn a_link_needs_enough_different_people() {
    // One person goes from item 0 to item 1 again and again, and two go from 2 to 3.
    let mut visits: Vec<Visit> = (0..20).map(|day| (0, day as u32 % 2, 1, day)).collect();
    visits.extend([1, 2].into_iter().flat_map(|user| [(user, 2, 1, 0), (user, 3, 1, 1)]));
    visits.extend((0..16).map(|at| (3 + at, at % 4, 1, 0)));
    let timeline = dataset_of_visits(visits).examples(Goal::Lists).liked_timeline();
    let ends = |people| {
        let found = successors::find(&timeline, &[1.0, 1.0, 1.0, 1.0, 100.0], 9, people, Blur(0));
        Vec::from_iter(found.iter().map(Link::ends))
    };
    assert!(ends(2).contains(&(2, 3)) && !ends(2).contains(&(0, 1)) && ends(3).is_empty());
}

#[test]
fn where_tastes_tell_nothing_lists_fall_back_on_popularity() {
    // Everyone draws from the same 600 items, the first ones most often.
    let random = &mut Random::seed_from_u64(1);
    let mut visit =
        |at: u32| (at / 5, (random.random::<f32>().powi(3) * 600.0) as u32, 1, i64::from(at % 5));
    let network = fitted(&dataset_of_visits((0..10_000).map(&mut visit).collect()), "--epochs 8");
    let hits = |item| {
        ranking(&network, &[(item, 1, 0)], false)[..10].iter().filter(|&&own| own < 20).count()
    };
    let popular: usize = (100..150).map(hits).sum();
    let Encoder::Sequence(encoder) = &network.encoder else { panic!("it follows order") };
    // It is trained at a length of 8.
    assert!(popular > 350 && encoder.length.unwrap() < 6.0, "{popular}, {:?}", encoder.length);
}

#[test]
fn one_item_brings_what_shares_its_baskets() {
    // Each basket holds the best seller and one of twelve sets of three, whatever the last one held.
    let (random, mut visits) = (&mut Random::seed_from_u64(1), Vec::new());
    for (user, week) in (0..100).flat_map(|user| (0..5).map(move |week| (user, week))) {
        let set = 1 + 3 * random.random_range(0..12);
        visits.extend([0, set, set + 1, set + 2].map(|item| (user, item, 1, 7 * week * DAY)));
    }
    let network = fitted(&dataset_of_visits(visits), "--hidden 16");
    for set in (1..37).step_by(3) {
        let list = ranking(&network, &[(set, 1, 0)], false);
        assert!(
            list[..3].contains(&(set + 1)) && list[..3].contains(&(set + 2)),
            "{set}: {list:?}"
        );
    }
}

#[test]
fn what_nobody_has_had_for_long_sinks() {
    // Items 0 to 7 were had three years ago, by three times as many people as have 8 to 15 now.
    let random = &mut Random::seed_from_u64(1);
    let mut visits = Vec::new();
    for (user, step) in (0..200).flat_map(|user| (0..3).map(move |step| (user, step))) {
        let (first, day) = if user < 150 { (0, 0) } else { (8, 1100) };
        visits.push((user, first + random.random_range(0..8), 1, (day + step) * DAY));
    }
    let dataset = dataset_of_visits(visits);
    let network = fitted(&dataset, "--hidden 16");
    assert!(ranking(&network, &[(8, 1, 0)], false)[..7].iter().all(|&item| item > 8));
    let least = |values: &[f32]| values.iter().copied().fold(f32::MAX, f32::min);
    for values in [dataset.recent_popularity(0.0), network.item_bias.to_vec()] {
        assert!(values[..8].iter().all(|&old| old < least(&values[8..])), "{values:?}");
    }
}

#[test]
fn what_was_bought_most_often_is_bought_again() {
    // Each week everyone buys their own staple and one other thing.
    let random = &mut Random::seed_from_u64(1);
    let mut visits = Vec::new();
    for (user, week) in (0..100).flat_map(|user| (0..6).map(move |week| (user, week))) {
        let basket = [user % 20, (user + random.random_range(1..20)) % 20];
        visits.extend(basket.map(|item| (user, item, 1, 7 * week * DAY)));
    }
    let network = fitted(&dataset_of_visits(visits), "--hidden 16");
    assert_eq!(ranking(&network, &[(1, 9, 1), (2, 1, 0)], true)[0], 1);
    assert_eq!(ranking(&network, &[(1, 1, 0), (2, 9, 1)], true)[0], 2);
}

#[test]
fn a_thousand_plays_outweigh_one() {
    for favoured in 0..2 {
        let random = &mut Random::seed_from_u64(1);
        let mut visits = Vec::new();
        for user in 0..200 {
            let items = rand::seq::index::sample(random, 20, 6).into_iter().map(|item| item as u32);
            visits.extend(
                items.map(|item| (user, item, if item % 2 == favoured { 1000 } else { 1 }, 0)),
            );
        }
        let network = fitted(&dataset_of_visits(visits), "--hidden 16");
        assert!(
            ranking(&network, &[(4, 1, 0)], false)[..5].iter().all(|item| item % 2 == favoured)
        );
    }
}

#[test]
fn a_warm_start_begins_with_the_same_scores() {
    let dataset = dataset_of_visits(outings(4, true));
    let flags = "--hidden 8 --gated-units 4 --epochs 3";
    let old = fitted(&dataset, flags);
    let recipe =
        &fixtures::settings(ModelKind::Sequence, &format!("{flags} --learning-rate 1e-9 --seed 5"))
            .unwrap();
    let new = Job { recipe, start: Some(&old) }.fit(&dataset, 1.0, &mut unwatched).unwrap().0;
    let histories = [dataset.history(0), dataset.history(7)];
    assert!((old.scores(&histories) - new.scores(&histories)).iter().all(|gap| gap.abs() < 1e-3));
}

#[test]
fn four_bit_rows_are_trained_at_their_rounded_values() {
    let mut model = fresh(&series(), "--hidden 16 --bits 4");
    let items = Vec::from_iter(0..20);
    let rounded = crate::numeric::round_trip(&model.rows.all(), pocketrec_formats::Bits::Four);
    let [early, late] = [0.5, 0.9].map(|done| {
        model.prepare(done);
        (model.rows.gather(&items, &mut Random::seed_from_u64(1)).values - &rounded)
            .iter()
            .all(|gap| gap.abs() < 1e-6)
    });
    assert!(late && !early);
}
