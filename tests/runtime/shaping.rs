//! Novelty, groups, boosts and starters, against their definitions.

use std::collections::HashMap;

use pocketrec::export::{Contents, export};
use pocketrec::input::{CatalogueOptions, read_catalogue_bytes};
use pocketrec::numeric::Random;
use pocketrec::{Owner, Recommender};
use pocketrec_formats::Bits;
use pocketrec_harness::generated::{GROUP_SIZE, Generated, Recipe, Steps, Weights};
use pocketrec_runtime::{Allow, Boost, Boosts, Entry, Error, Query, Scored, Stamp, Tags};
use rand::{RngExt, SeedableRng};

fn list(file: &Recommender, owner: &Owner, query: Query, n: usize) -> Vec<Scored> {
    let query = Query { made_for: Some(file.model().stamp()), ..query };
    file.session().recommend(owner, &query, n).unwrap().items.to_vec()
}

fn rows(list: &[Scored]) -> Vec<u32> {
    list.iter().map(|item| item.row).collect()
}

fn item(file: &Recommender, row: u32) -> usize {
    file.ids().get(row as usize)[1..].parse().unwrap()
}

fn liking(rows: &[u32]) -> Owner<'static> {
    Owner::of_rows(rows.iter().map(|&row| (row, Some(5.0))))
}

#[test]
fn a_shaped_list_is_the_best_of_every_shaped_score_that_keeps_to_the_groups() {
    let mut random = Random::seed_from_u64(1);
    for (seed, steps) in (0..12)
        .zip([Steps::Tied, Steps::Linked, Steps::Sequence, Steps::Matcher].into_iter().cycle())
    {
        // Over 256 groups, so that some share their lowest byte.
        let items = if seed % 3 == 0 { 2500 } else { 300 };
        let weights = if seed % 3 == 1 { Weights::Tied } else { Weights::Natural };
        let model = Recipe { items, seed, weights, width: 20, ..Recipe::new(steps) }.generate();
        let (file, step) = (&model.file, model.file.score_step());
        for _ in 0..8 {
            let owner = liking(&[random.random_range(0..200), random.random_range(0..200)]);
            let mut boosts = Boosts::new([Boost::EMPTY; 24]);
            for _ in 0..random.random_range(0..12) {
                let amount = [Boost::BAN, -1.0, 0.5, 4.0][random.random_range(0..4)];
                boosts.set(random.random_range(0..items as u32), amount).unwrap();
                boosts.ignored(random.random_range(0..30)).unwrap();
            }
            let (novelty, most) =
                ([0.0, 0.5, 2.0][random.random_range(0..3)], random.random_range(0..3));
            let query = Query { novelty, boosts: boosts.as_slice(), ..Query::default() };
            let all = list(file, &owner, Query { full_scan: true, ..query }, items);

            let shaped: HashMap<_, _> = all.iter().map(|item| (item.row, item.score)).collect();
            for Scored { row, score } in list(file, &owner, Query::default(), items) {
                let boost = boosts.as_slice().iter().find(|boost| boost.row == row);
                let boost = boost.map_or(0.0, |own| own.amount - own.times_ignored as f32 / 4.0);
                let popularity = f32::from(file.model().popularity(row).unwrap());
                let expected = score + step * (boost - novelty * popularity.log10());
                let found = shaped.get(&row).copied().unwrap_or(Boost::BAN);
                assert!(
                    found == expected || (found - expected).abs() < 0.1 * step,
                    "{found}, {expected}"
                );
            }

            let mut taken = HashMap::<usize, u32>::new();
            let has_room = |own: &&Scored| {
                let count = taken.entry(item(file, own.row) / GROUP_SIZE).or_default();
                *count += 1;
                most == 0 || *count <= most
            };
            let n = [3, 10, 400][random.random_range(0..3)];
            let expected: Vec<_> = all.iter().filter(has_room).take(n).copied().collect();
            assert_eq!(
                list(file, &owner, Query { most_per_group: most, ..query }, n),
                expected,
                "{steps:?}"
            );
        }
    }
}

/// The model again, with a catalogue of this text.
fn with_catalogue(model: &Generated, text: String, index: bool) -> pocketrec::Result<Recommender> {
    let [group_column, boost_column] = ["series", "boost"].map(|name| name.parse().ok());
    let options = CatalogueOptions { group_column, boost_column, ..CatalogueOptions::default() };
    let catalogue = read_catalogue_bytes("items", text, &options)?;
    let contents =
        Contents { catalogue: Some(&catalogue), index, ..Contents::new("shaped", Bits::Eight) };
    Recommender::from_bytes(export(&model.network, &model.dataset, &contents)?)
}

#[test]
fn with_an_index_a_boost_reaches_any_block_and_groups_leave_no_list_short() {
    for steps in [Steps::Tied, Steps::Linked] {
        let recipe = Recipe { items: 3000, width: 16, index: true, ..Recipe::new(steps) };
        let mut model = Recipe { weights: Weights::Clustered, ..recipe }.generate();
        let (owner, reach) = (liking(&[5, 6]), model.file.index_reach().unwrap());
        let all = list(&model.file, &owner, Query { full_scan: true, ..Query::default() }, 3000);
        let mut boosts = Boosts::new([Boost::EMPTY; 3]);
        for (place, amount) in [(1500, 12.0), (4, 3.0), (0, Boost::BAN)] {
            boosts.set(all[place].row, amount).unwrap();
        }
        let found = rows(&list(
            &model.file,
            &owner,
            Query { boosts: boosts.as_slice(), ..Query::default() },
            3,
        ));
        assert_eq!(found, [1500, 4, 1].map(|place| all[place].row));

        // Only the six worst items lie outside the one great series.
        let worst: Vec<_> =
            all[all.len() - 6..].iter().map(|own| item(&model.file, own.row)).collect();
        let line = |i| format!("i{i},{},\n", if worst.contains(&i) { "" } else { "saga" });
        let text = format!("item,series,boost\n{}", (0..3000).map(line).collect::<String>());
        let liked: Vec<_> = [5, 6].map(|row| model.file.ids().get(row).to_owned()).into();
        let file = with_catalogue(&model, text, true).unwrap();
        model.file =
            Recommender::from_bytes(pocketrec::export::with_reach(file.bytes(), reach).unwrap())
                .unwrap();
        let owner = model.file.owner(liked.iter().map(|id| (id, Some(5.0)))).unwrap();
        assert_eq!(
            list(&model.file, &owner, Query { most_per_group: 2, ..Query::default() }, 10).len(),
            8
        );
    }
}

#[test]
fn the_catalogue_boosts_and_bans_in_every_list_but_not_in_predictions() {
    let model = Recipe::new(Steps::Tied).generate();
    let ids = |file: &Recommender, history: &[&str]| -> Vec<String> {
        file.recommend(history, 150).unwrap().iter().map(|item| item.id.into()).collect()
    };
    for history in [&["i7"][..], &[]] {
        let before = ids(&model.file, history);
        let (first, middle) = (&before[0], &before[60]);
        let text = format!("item,series,boost\n{first},,Ban\n{middle},,5\n");
        let file = with_catalogue(&model, text, false).unwrap();
        let after = ids(&file, history);
        assert_eq!((after.len(), &after[0]), (before.len() - 1, middle));
        assert!(!after.contains(first));
        let banned = Some(file.row(first).unwrap());
        assert!(file.session().predict(&liking(&[3]), &[banned]).unwrap()[0].is_some());
    }
    let refusal = |model, boost| {
        with_catalogue(model, format!("item,series,boost\ni1,,{boost}\n"), false)
            .unwrap_err()
            .to_string()
    };
    assert!(refusal(&model, "lots").contains("items:2"), "{}", refusal(&model, "lots"));
    assert!(refusal(&Recipe::new(Steps::Deep).generate(), "1").contains("ratings"));
}

#[test]
fn a_full_array_of_boosts_forgives_the_ignored_and_keeps_the_rest() {
    let mut boosts = Boosts::new([Boost::EMPTY; 3]);
    boosts.set(9, 1.0).unwrap();
    [5, 5, 5, 7, 2].into_iter().try_for_each(|row| boosts.ignored(row)).unwrap();
    let kept = boosts.as_slice().iter().map(|own| (own.row, own.amount, own.times_ignored));
    assert!(kept.eq([(2, 0.0, 1), (5, 0.0, 1), (9, 1.0, 0)]));
    [2, 5].into_iter().try_for_each(|row| boosts.set(row, -1.0)).unwrap();
    assert!(matches!(boosts.ignored(1), Err(Error::BufferTooSmall { .. })));
}

#[test]
fn rows_and_tag_bits_that_were_not_made_for_the_model_are_refused() {
    let model = Recipe::new(Steps::Tied).generate();
    let (mut runtime, mut entries) = (model.file.model(), [Entry::EMPTY]);
    let (own, mut history) = (runtime.stamp(), runtime.resolve(["i1"], &mut entries).unwrap());
    let mut ask =
        |query| runtime.recommend(&mut history, &query, &mut [0; 1024], &mut []).map(drop);
    for query in [
        Query { allow: Allow::Mask(&[1]), ..Query::default() },
        Query { allow: Allow::Rows(&[1]), ..Query::default() },
        Query { tags: Tags { none: 1, ..Tags::default() }, ..Query::default() },
        Query { boosts: &[Boost::EMPTY], ..Query::default() },
    ] {
        assert_eq!(ask(query), Err(Error::StaleFilter));
        assert_eq!(ask(Query { made_for: Some(Stamp(!own.0)), ..query }), Err(Error::StaleFilter));
        assert_eq!(ask(Query { made_for: Some(own), ..query }), Ok(()));
    }
    for novelty in [-1.0, f32::NAN, f32::INFINITY] {
        assert_eq!(ask(Query { novelty, ..Query::default() }), Err(Error::Amount));
    }
    let boosts = &[Boost { amount: f32::NAN, ..Boost::EMPTY }];
    assert_eq!(ask(Query { boosts, made_for: Some(own), ..Query::default() }), Err(Error::Amount));
}

#[test]
fn starters_are_popular_items_of_every_kind() {
    // Items whose numbers agree modulo 3 have the same row.
    let Generated { file, dataset, .. } =
        Recipe { weights: Weights::Tied, ..Recipe::new(Steps::Matcher) }.generate();
    let numbers = file.rows_of(&dataset.items);
    let (mut model, mut list) = (file.model(), [Scored::EMPTY; 150]);
    let all = rows(model.starters(&Query::default(), &mut [0; 2048], &mut list).unwrap());
    assert_eq!(all.len(), 150);
    let mut kinds: Vec<_> = all[..3]
        .iter()
        .map(|&row| numbers.iter().position(|&own| own == Some(row)).unwrap() % 3)
        .collect();
    kinds.sort_unstable();
    assert_eq!(kinds, [0, 1, 2]);
    let popularity: Vec<_> = all.iter().map(|&row| model.popularity(row).unwrap()).collect();
    assert!(popularity.iter().all(|&own| own <= popularity[0]));

    let but_the_first = Query { allow: Allow::If(&|row| row != all[0]), ..Query::default() };
    assert_eq!(
        rows(model.starters(&but_the_first, &mut [0; 2048], &mut list[..5]).unwrap()),
        all[1..6]
    );
}

#[test]
fn a_strong_link_makes_an_item_similar_whatever_its_row() {
    let mut model = Recipe::new(Steps::Linked).generate();
    let cosines = Recipe::new(Steps::Linked).generate().network.item_rows;
    let unlike =
        (1..150).min_by_key(|&i| (cosines.row(0).dot(&cosines.row(i)).abs() * 1e4) as u32).unwrap();
    if let pocketrec::network::Scorer::Dot { links } = &mut model.network.scorer {
        links.retain(|link| link.source > 0);
        links
            .insert(0, pocketrec::network::Link { source: 0, target: unlike as u32, weight: 20.0 });
    }
    let bytes =
        export(&model.network, &model.dataset, &Contents::new("linked", Bits::Four)).unwrap();
    let file = Recommender::from_bytes(bytes).unwrap();
    let like =
        file.lister(&Default::default()).unwrap().similar(model.dataset.items.get(0)).unwrap();
    assert_eq!(like.items[0].id, model.dataset.items.get(unlike));
    assert!(like.items[0].score < 1.0);
}
