//! The runtime's answers: close to the floats, and the same however they are reached.

use pocketrec::data::{self, History};
use pocketrec::export::{Bits, Contents, export};
use pocketrec::network::Scorer;
use pocketrec::numeric::Random;
use pocketrec::{Owner, Recommender};
use pocketrec_harness::generated::{Generated, Recipe, SCALE, Steps, TAG_PERIODS, Weights};
use pocketrec_runtime::{Allow, Entry, Interaction, Query, Scored, Tags};
use rand::{RngExt, SeedableRng};

const EVERYTHING: usize = usize::MAX;

fn list(model: &Generated, owner: &Owner, query: Query, n: usize) -> Vec<Scored> {
    let query = Query { made_for: Some(model.file.model().stamp()), ..query };
    model.file.session().recommend(owner, &query, n).unwrap().items.to_vec()
}

/// The root mean square gap between the file's scores and the floats', over the floats' spread.
fn gap_to_floats(model: &Generated, owner: &Owner, user: Option<u32>) -> f32 {
    let rows = model.file.rows_of(&model.dataset.items);
    let item_of = |row| rows.iter().position(|&own| own == Some(row)).unwrap();
    let last = owner.history.len() - 1;
    let entry = |(position, had): (usize, &Interaction<u32>)| data::Entry {
        age: (last - position) as u32,
        ..data::Entry::rated(item_of(had.id) as u32, had.rating, Some(SCALE))
    };
    let floats = model.network.scores(&[History {
        user,
        entries: owner.history.iter().enumerate().map(entry).collect(),
    }]);
    // Without the biases, which would hide a wrong query.
    let spread = (&floats - &model.network.item_bias).std(0.0);
    let all = list(model, owner, Query { repeats: true, ..Query::default() }, EVERYTHING);
    let squares = all.iter().map(|item| (item.score - floats[[0, item_of(item.row)]]).powi(2));
    (squares.sum::<f32>() / all.len() as f32).sqrt() / spread
}

#[test]
fn every_kind_of_file_scores_as_its_floats_do() {
    let mut random = Random::seed_from_u64(1);
    for recipe in Recipe::all() {
        let model = Recipe { keep_users: true, ..recipe }.generate();
        let most = match (recipe.bits, &model.network.scorer) {
            (Bits::Eight, Scorer::Dot { .. }) => 0.05,
            // Three more layers each round their weights.
            (Bits::Eight, Scorer::Towers { .. }) => 0.1,
            (Bits::Four, Scorer::Dot { .. }) => 0.4,
            (Bits::Four, Scorer::Towers { .. }) => 0.6,
        };
        for len in [1, 7, 60] {
            let mut owner = model.owner(len, &mut random);
            owner.history[0].rating = Some(5.0);
            let stranger = gap_to_floats(&model, &owner, None);
            let known = gap_to_floats(&model, &Owner { id: Some("u07"), ..owner }, Some(7));
            assert!(stranger < most && known < most, "{recipe:?}, {len}: {stranger}, {known}");
        }
    }
}

#[test]
fn empty_dimensions_are_not_stored() {
    let mut model = Recipe { width: 64, ..Recipe::new(Steps::Tied) }.generate();
    let rows = &mut model.network.item_rows;
    rows.slice_mut(ndarray::s![.., 5..45]).mapv_inplace(|weight| weight * 1e-3);
    let bytes = export(&model.network, &model.dataset, &Contents::new("narrow", Bits::Eight));
    model.file = Recommender::from_bytes(bytes.unwrap()).unwrap();
    assert!(model.file.model().layout().descriptor().width() <= 32);
    let owner = model.owner(20, &mut Random::seed_from_u64(5));
    assert!(gap_to_floats(&model, &owner, None) < 0.05);
}

#[test]
fn pruning_and_filters_give_exactly_the_filtered_full_scan() {
    let mut random = Random::seed_from_u64(2);
    let dot_products = [Steps::Tied, Steps::Linked, Steps::Deep, Steps::ALL[3], Steps::Sequence];
    for seed in 0..90 {
        let recipe = Recipe {
            steps: dot_products[seed % 5],
            weights: [Weights::Natural, Weights::Tied, Weights::Extreme][seed / 5 % 3],
            bits: [Bits::Eight, Bits::Four][seed / 15 % 2],
            items: random.random_range(1..700),
            width: random.random_range(1..70),
            keep_users: false,
            index: false,
            seed: seed as u64,
        };
        let model = recipe.generate();
        for _ in 0..12 {
            let owner = model.owner(1 << random.random_range(0..9), &mut random);
            let everything = Query { repeats: true, full_scan: true, ..Query::default() };
            let all = list(&model, &owner, everything, EVERYTHING);
            let rejected = owner.history.iter().filter(|had| had.rating < Some(3.0));
            assert_eq!(all.len(), recipe.items - rejected.count());

            let share = [1.0, 0.5, 0.01][random.random_range(0..3)];
            let rows: Vec<u32> =
                (0..recipe.items as u32).filter(|_| random.random_bool(share)).collect();
            let accepts = |row: u32| rows.binary_search(&row).is_ok();
            let mut mask = vec![0; recipe.items.div_ceil(32)];
            rows.iter().for_each(|row| mask[*row as usize / 32] |= 1 << (row % 32));
            let (n, repeats) = (random.random_range(0..25), random.random_bool(0.5));
            let seen = |row| !repeats && owner.history.iter().any(|entry| entry.id == row);
            let passing = all.iter().copied().filter(|item| accepts(item.row) && !seen(item.row));
            let expected: Vec<_> = passing.take(n).collect();
            for allow in [Allow::If(&accepts), Allow::Mask(&mask), Allow::Rows(&rows)] {
                let found = list(&model, &owner, Query { allow, repeats, ..Query::default() }, n);
                assert_eq!(found, expected, "{recipe:?}");
            }
        }
    }
}

#[test]
fn pruning_rules_out_most_rows() {
    let model = Recipe { items: 3000, width: 64, ..Recipe::new(Steps::Tied) }.generate();
    let owner = model.owner(30, &mut Random::seed_from_u64(3));
    let finished = std::cell::Cell::new(0);
    let count = |_| finished.replace(finished.get() + 1) < u32::MAX;
    list(&model, &owner, Query { allow: Allow::If(&count), ..Query::default() }, 10);
    assert!((10..1000).contains(&finished.get()), "{finished:?}");
}

#[test]
fn of_equal_scores_the_lower_row_comes_first() {
    let model = Recipe { weights: Weights::Tied, ..Recipe::new(Steps::Tied) }.generate();
    let owner = Owner { id: None, unknown: 0, history: vec![Interaction::had(0)] };
    let all = list(&model, &owner, Query::default(), EVERYTHING);
    let ties: Vec<_> = all.windows(2).filter(|pair| pair[0].score == pair[1].score).collect();
    assert!(ties.len() > 100 && ties.iter().all(|pair| pair[0].row < pair[1].row));
    assert!(all.is_sorted_by(|a, b| a.score >= b.score));
}

#[test]
fn tags_filter_by_all_any_and_none() {
    let model = Recipe::new(Steps::Linked).generate();
    let bits = TAG_PERIODS
        .map(|period| model.file.model().find_tag(&format!("every-{period}")).unwrap().unwrap());
    let owner = Owner { id: None, unknown: 0, history: vec![Interaction::had(4)] };
    let all = list(&model, &owner, Query::default(), EVERYTHING);
    for choice in 0..512 {
        let set = |part: usize| {
            (0..3).filter(|k| choice >> (3 * part + k) & 1 == 1).map(|k| bits[k]).sum()
        };
        let tags = Tags { all: set(0), any: set(1), none: set(2) };
        let passes = |item: &&Scored| {
            let number: usize = model.file.ids().get(item.row as usize)[1..].parse().unwrap();
            let has: u64 =
                (0..3).filter(|&k| number.is_multiple_of(TAG_PERIODS[k])).map(|k| bits[k]).sum();
            has & tags.all == tags.all
                && (tags.any == 0 || has & tags.any != 0)
                && has & tags.none == 0
        };
        let expected: Vec<_> = all.iter().filter(passes).take(10).copied().collect();
        assert_eq!(
            list(&model, &owner, Query { tags, ..Query::default() }, 10),
            expected,
            "{tags:?}"
        );
    }
}

#[test]
fn slices_odd_addresses_and_dirty_scratch_change_nothing() {
    let mut random = Random::seed_from_u64(4);
    for recipe in Recipe::all() {
        let model = recipe.generate();
        let owner = model.owner(70, &mut random);
        let expected = list(&model, &owner, Query::default(), 10);
        for offset in 0..4 {
            let flash = [&[0; 3][..offset], model.file.bytes()].concat();
            let mut device = pocketrec_runtime::Model::open(&flash[offset..]).unwrap();
            let mut scratch: Vec<u8> =
                (0..offset + device.scratch_bytes()).map(|_| random.random()).collect();
            let (mut entries, mut room) = ([Entry::EMPTY; 70], [Scored::EMPTY; 10]);
            let mut history =
                device.resolve_row_interactions(owner.history.clone(), &mut entries).unwrap();
            let query = Query::default();
            let mut scan =
                device.start(&mut history, &query, &mut scratch[offset..], &mut room).unwrap();
            let slices = (1..).find(|_| scan.run(1).unwrap()).unwrap();
            assert!(slices >= 70 / 32 + recipe.items / 32, "{slices}");
            assert_eq!(scan.finish().unwrap().items, expected, "{recipe:?}");
        }
    }
}

/// Past 65,535 items, row numbers and the gaps between links outgrow 16 bits; and a history of
/// them all, at the greatest weights, is the sum most likely to overflow.
#[test]
fn a_huge_catalogue_and_history_score_as_the_floats_do() {
    for (steps, weights) in [(Steps::Linked, Weights::Natural), (Steps::Deep, Weights::Extreme)] {
        let recipe = Recipe { items: 100_000, width: 16, weights, ..Recipe::new(steps) };
        let Generated { network, dataset, file } = recipe.generate();
        let rows: Vec<u32> = file.rows_of(&dataset.items).into_iter().flatten().collect();
        assert_eq!(rows.len(), recipe.items);
        for len in [5, recipe.items] {
            let entry = |item| data::Entry::like(item);
            let floats = network
                .scores(&[History { user: None, entries: (0..len as u32).map(entry).collect() }]);
            let owner = Owner {
                unknown: 0,
                id: None,
                history: rows[..len].iter().map(|&row| Interaction::rated(row, 5.0)).collect(),
            };
            let mut session = file.session();
            let found = session
                .recommend(&owner, &Query { repeats: true, ..Query::default() }, 200)
                .unwrap();
            assert_eq!(found.items.len(), 200);
            for item in found.items {
                let float = floats[[0, rows.iter().position(|&row| row == item.row).unwrap()]];
                assert!(
                    (item.score - float).abs() < 0.03 * float.abs(),
                    "{steps:?}, {len}: {item:?}, {float}"
                );
            }
        }
    }
}

#[test]
fn similar_items_and_reasons_come_from_the_model() {
    for recipe in [Recipe::new(Steps::Linked), Recipe::new(Steps::Matcher)] {
        let model = Recipe { weights: Weights::Tied, ..recipe }.generate();
        let rows = model.file.rows_of(&model.dataset.items);
        // Items whose numbers agree modulo 3 have the same row.
        let class = |row| rows.iter().position(|&own| own == Some(row)).unwrap() % 3;
        let mut session = model.file.session();
        let like = session.similar(9, &Query::default(), 49).unwrap().items.to_vec();
        assert_eq!(like.len(), 49);
        assert!(
            like.iter()
                .all(|item| item.row != 9 && class(item.row) == class(9) && item.score > 0.999)
        );

        let model = recipe.generate();
        let mut session = model.file.session();
        let alone =
            |row| Owner { id: None, unknown: 0, history: vec![Interaction::rated(row, 5.0)] };
        let score = |row| {
            list(&model, &alone(row), Query { allow: Allow::Rows(&[20]), ..Query::default() }, 1)[0]
                .score
        };
        let mut by_effect: Vec<u32> = (0..12).collect();
        by_effect.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        // The strongest is disliked, so it cannot be a reason.
        let history = by_effect
            .iter()
            .map(|&row| Interaction::rated(row, if row == by_effect[0] { 1.0 } else { 5.0 }));
        let reasons = session
            .because(&Owner { id: None, unknown: 0, history: history.collect() }, &[20])
            .unwrap();
        assert_eq!(reasons[0].map(|reason| reason.row), Some(by_effect[1]));
    }
}
