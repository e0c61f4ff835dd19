//! What two releases give away together, and logs on which features meet.

use ndarray::Array1;
use rand::{RngExt, SeedableRng};

use super::ModelKind;
use super::fixtures::{self, DAY, Visit, dataset_of, dataset_of_visits, settings, tastes};
use crate::data::{Dataset, Entry, History};
use crate::export::{Bits, Contents, Profile, export};
use crate::learn::Job;
use crate::network::Network;
use crate::numeric::Random;

const ITEMS: u32 = 120;

/// 300 people with a dozen items each, on as many days if `dated`.
fn crowd(dated: bool) -> Vec<Visit> {
    let (random, mut visits) = (&mut Random::seed_from_u64(1), Vec::new());
    for user in 0..300 {
        let start = random.random_range(0..100);
        for (day, item) in (start..).zip(rand::seq::index::sample(random, ITEMS as usize, 12)) {
            visits.push((user, item as u32, 1, if dated { day * DAY } else { 0 }));
        }
    }
    visits
}

fn is_theirs(item: u32) -> bool {
    item.is_multiple_of(12)
}

/// For each number that a release holds for every item: how many of the ten that rose most are theirs.
fn found(kind: ModelKind, before: Vec<Visit>, after: Vec<Visit>) -> Vec<usize> {
    let [before, after] = [before, after].map(|visits| {
        let dataset = dataset_of_visits(visits);
        let network = fixtures::network(&dataset, kind, "--hidden 16 --epochs 4").unwrap();
        let popularity = Profile::new(&network, &dataset, 0.0).popularity;
        let popularity = Array1::from_iter(popularity.into_iter().map(|own| f32::from(own).ln()));
        let rows = network.item_rows;
        [&popularity - 2.0 * &network.item_bias, popularity, network.item_bias]
            .map(|numbers| numbers.insert_axis(ndarray::Axis(1)))
            .into_iter()
            .chain([rows])
    });
    let hits = |(before, after): (ndarray::Array2<f32>, ndarray::Array2<f32>)| {
        let change = after - before;
        let rise = |item: u32| match change.row(item as usize) {
            row if row.len() == 1 => row[0],
            row => row.dot(&row),
        };
        let mut items = Vec::from_iter(0..ITEMS);
        items.sort_by(|&a, &b| rise(b).total_cmp(&rise(a)));
        items[..10].iter().filter(|&&item| is_theirs(item)).count()
    };
    before.zip(after).map(hits).collect()
}

#[test]
fn neither_a_newcomer_nor_more_plays_can_be_found_by_subtraction() {
    for (kind, dated) in
        [(ModelKind::Sequence, false), (ModelKind::Sequence, true), (ModelKind::Cdae, false)]
    {
        let with = |count: u32| {
            let time = |item: u32| if dated { 108 * DAY + i64::from(item) } else { 0 };
            let theirs = (0..ITEMS).filter(|&item| is_theirs(item));
            let theirs = theirs.map(|item| (300, item, count, time(item)));
            crowd(dated).into_iter().chain(theirs).collect()
        };
        // Exact counts would give all ten, and chance one.
        for hits in [found(kind, crowd(dated), with(1)), found(kind, with(1), with(3))] {
            assert!(hits.iter().all(|&hits| hits <= 5), "{kind} {dated}: {hits:?}");
        }
    }
}

#[test]
fn the_links_that_a_release_gains_are_mostly_not_the_newcomers() {
    // Two people have each of the newcomer's ten pairs, and three have each of 200 others.
    let pair = |user, pair: u32| [(user, 2 * pair, 1, 0), (user, 2 * pair + 1, 1, DAY)];
    let mut visits: Vec<Visit> = (0..600).flat_map(|user| pair(user, 10 + user / 3)).collect();
    visits.extend((600..620).flat_map(|user| pair(user, user % 10)));
    visits.extend((620..680).map(|user| (user, user % 20, 1, 0)));
    let newcomer = (0..20).map(|item| (680, item, 1, i64::from(item) * DAY));
    let [before, after] =
        [visits.clone(), visits.into_iter().chain(newcomer).collect()].map(|all| {
            let network =
                fixtures::network(&dataset_of_visits(all), ModelKind::Sequence, "--epochs 1");
            Vec::from_iter(network.unwrap().links().iter().map(|link| link.source))
        });
    let gained = after.iter().filter(|source| !before.contains(source));
    let (theirs, others): (Vec<u32>, Vec<u32>) = gained.partition(|&&source| source < 20);
    assert!(others.len() > theirs.len(), "{theirs:?} {others:?}");
}

#[test]
fn user_noise_narrows_the_lead_of_members_over_strangers() {
    // The items are random, so all that a model can know of a person is that it met them.
    let everyone = dataset_of_visits(crowd(true));
    let members = everyone.shortened(|user| if user < 150 { usize::MAX } else { 0 });
    for kind in [ModelKind::Sequence, ModelKind::Cdae, ModelKind::Mefl] {
        let lead = |noise: f32| {
            let flags = format!("--hidden 32 --epochs 30 --user-noise {noise}");
            let network = fixtures::network(&members, kind, &flags).unwrap();
            let rank = |user: usize| {
                let own = everyone.order().unwrap().of(user);
                let scores = network.scores(&[everyone.history_of(&own[..11])]);
                scores.iter().filter(|&&score| score > scores[[0, own[11].item as usize]]).count()
                    as f32
            };
            ((150..300).map(rank).sum::<f32>() - (0..150).map(rank).sum::<f32>()) / 150.0
        };
        let (plain, noisy) = (lead(0.0), lead(2.0));
        assert!(plain > 10.0 && noisy < plain / 2.0, "{kind}: {plain} and {noisy}");
    }
}

#[test]
fn the_digest_follows_counts_times_and_ratings() {
    let changed = |change: fn(&mut Visit)| {
        let mut visits = crowd(true);
        change(&mut visits[11]);
        dataset_of_visits(visits).digest()
    };
    let same = changed(|_| {});
    assert!(same != changed(|visit| visit.2 += 1) && same != changed(|visit| visit.3 += 1));
    let mut rows = tastes(30, 12);
    let before = dataset_of(rows.clone()).digest();
    rows[0].2 -= 0.5;
    assert_ne!(before, dataset_of(rows).digest());
}

#[test]
fn a_few_wrong_dates_move_neither_the_present_nor_the_fashion() {
    // Items 0 to 5 are had in the first two days, by more people than have 6 to 11 in the last.
    let hour = DAY / 24;
    let log = |stray: Option<i64>| {
        let visit = |at: u32| {
            let item = at % 6 + if at < 130 { 0 } else { 6 };
            (at / 2, item, 1, 20_000 * DAY + i64::from(at) * hour / 3)
        };
        let strays =
            stray.into_iter().flat_map(|time| (0..3).map(move |at| (100 + at, 0, 1, time)));
        dataset_of_visits((0..200).map(visit).chain(strays).collect())
    };
    let now = |dataset: &Dataset| dataset.timeline.as_ref().unwrap().known_times().max().unwrap();
    for stray in [0, 19_900 * DAY, 20_030 * DAY, 47_000 * DAY, i64::MAX] {
        let dataset = log(Some(stray));
        assert!(now(&dataset).abs_diff(now(&log(None))) <= 2 * hour as u64, "{stray}");
        let popularity = dataset.recent_popularity(0.0);
        let [old, new] = [1..6, 6..11].map(|items| popularity[items].iter().sum::<f32>());
        assert!(new > old, "{stray}: {popularity:?}");
    }
}

#[test]
fn a_user_with_no_learned_like_leaves_an_untrained_model_finite() {
    let mut rows = tastes(60, 30);
    let ratings = [("lone", 5.0), ("u0001", 1.0), ("u0002", 3.0)];
    rows.extend(ratings.map(|(user, rating)| (user.into(), "divisive".into(), rating)));
    let dataset = dataset_of(rows);
    let recipe = settings(ModelKind::Sequence, "--query-length 12").unwrap();
    let network = Job::new(&recipe).untrained(&dataset).unwrap().network;
    assert!(network.scores(&[dataset.history(0)]).iter().all(|score| score.is_finite()));
    export(&network, &dataset, &Contents::new("sequence", Bits::Eight)).unwrap();
}

#[test]
fn what_everyone_rejected_ranks_under_what_nobody_has_had() {
    let mut rows = tastes(60, 30);
    rows.extend((0..12).map(|user| (format!("u{user:04}"), "a dud".into(), 1.0)));
    rows.push(("u0001".into(), "a novelty".into(), 1.0));
    let dataset = dataset_of(rows);
    for kind in [ModelKind::Sequence, ModelKind::Cdae, ModelKind::Ddfl] {
        let network: Network = fixtures::network(&dataset, kind, "--hidden 16 --epochs 2").unwrap();
        let scores = network.scores(&[History { user: None, entries: vec![Entry::like(5)] }]);
        assert!(scores.iter().skip(1).all(|&score| score > scores[[0, 0]]), "{kind}");
        assert!(network.is_rejected(0) && !network.is_rejected(1), "{kind}");
    }
}
