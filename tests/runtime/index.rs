//! The index: nearly the exact list from a few blocks, and never a short one.

use std::cell::Cell;
use std::collections::HashSet;

use pocketrec::Owner;
use pocketrec::export::with_reach;
use pocketrec::numeric::Random;
use pocketrec_formats::index::{Reach, top_level};
use pocketrec_formats::{Bits, FormatError, Section};
use pocketrec_harness::flash::Flash;
use pocketrec_harness::generated::{Generated, Recipe, Steps, Weights};
use pocketrec_runtime::{Allow, Boost, Boosts, Entry, External, Model, Nor, Query, Scored, Source};
use rand::{RngExt, SeedableRng};

fn indexed(steps: Steps, items: usize) -> Generated {
    Recipe { items, width: 32, index: true, weights: Weights::Clustered, ..Recipe::new(steps) }
        .generate()
}

fn list(model: &Generated, owner: &Owner, query: Query, n: usize) -> Vec<Scored> {
    let query = Query { made_for: Some(model.file.model().stamp()), ..query };
    model.file.session().recommend(owner, &query, n).unwrap().items.to_vec()
}

/// The share of the exact lists' items that the index finds for some owners. Every item that it
/// lists must have its exact score.
fn found_share(model: &Generated, query: Query, n: usize) -> f32 {
    let (mut random, mut found, mut wanted) = (Random::seed_from_u64(1), 0, 0);
    for len in (1..=(480 / n).max(24)).map(|owner| 1 + owner % 8) {
        let owner = model.owner(len, &mut random);
        let all = list(model, &owner, Query { full_scan: true, ..query }, 20 * n);
        let (exact, listed) = (&all[..n.min(all.len())], list(model, &owner, query, n));
        assert_eq!(listed.len(), exact.len());
        assert!(listed.is_sorted_by(|a, b| a.score >= b.score));
        assert!(
            listed.iter().all(|item| all.contains(item) || item.score <= all[all.len() - 1].score)
        );
        found += listed.iter().filter(|item| exact.contains(item)).count();
        wanted += exact.len();
    }
    found as f32 / wanted as f32
}

#[test]
fn every_kind_of_model_finds_nearly_its_exact_list_in_a_part_of_the_catalogue() {
    for (steps, items) in
        [(Steps::Tied, 4500), (Steps::Linked, 2000), (Steps::Sequence, 2000), (Steps::Metric, 1000)]
    {
        let model = indexed(steps, items);
        assert_eq!(top_level(items.div_ceil(32) as u32), u32::from(items > 4096));
        for repeats in [false, true] {
            let share = found_share(&model, Query { repeats, ..Query::default() }, 10);
            assert!(share > 0.93, "{steps:?} of {items}, repeats {repeats}: {share}");
        }
        let reach = model.file.index_reach().unwrap();
        assert!(usize::from(reach.items) < items * 2 / 3, "{steps:?} of {items}: {reach:?}");
    }
}

#[test]
fn no_filter_history_or_length_makes_a_list_short_or_worse() {
    let model = indexed(Steps::Linked, 6000);
    let plain = found_share(&model, Query::default(), 10);
    for (one_in, n) in [(1, 1), (1, 100), (2, 10), (5, 10), (100, 10), (2000, 10)] {
        let scattered = |row: u32| row.is_multiple_of(one_in);
        let together = |row: u32| row >= 6000 - 6000 / one_in;
        for accepts in [&scattered as &dyn Fn(u32) -> bool, &together] {
            let mut mask = [0; 6000 / 32 + 1];
            (0..6000)
                .filter(|&row| accepts(row))
                .for_each(|row| mask[row as usize / 32] |= 1 << (row % 32));
            for allow in [Allow::If(accepts), Allow::Mask(&mask)] {
                let share = found_share(&model, Query { allow, ..Query::default() }, n);
                assert!(share >= plain - 0.02, "one in {one_in}, {n}: {share} against {plain}");
            }
        }
    }
    let nearly_all = Owner::of_rows((7..6000).map(|row| (row, Some(5.0))));
    assert_eq!(list(&model, &nearly_all, Query::default(), 10).len(), 7);
}

#[test]
fn candidates_are_all_scored() {
    let (model, mut random) = (indexed(Steps::Tied, 3000), Random::seed_from_u64(2));
    let rows: Vec<u32> = (0..3000).filter(|_| random.random_bool(0.9)).collect();
    assert_eq!(
        found_share(&model, Query { allow: Allow::Rows(&rows), ..Query::default() }, 10),
        1.0
    );
}

#[test]
fn a_query_looks_at_few_rows_and_its_scratch_ignores_the_catalogue() {
    let sizes = [600, 9000].map(|items| {
        let (model, asked) = (indexed(Steps::Tied, items), Cell::new(0));
        let count = |_| asked.replace(asked.get() + 1) < u32::MAX;
        let owner = Owner::of_rows([0, 100, 500].map(|row| (row, Some(5.0))));
        list(&model, &owner, Query { allow: Allow::If(&count), ..Query::default() }, 10);
        assert!(asked.get() < 4500, "{items}: {asked:?}, {:?}", model.file.index_reach());
        model.file.model().scratch_bytes()
    });
    assert_eq!(sizes[0], sizes[1]);
}

/// The list, worked out `steps` at a time in a dirty scratch.
fn in_slices(model: &mut Model<impl Source>, owner: &Owner, steps: u32) -> Vec<Scored> {
    let (mut entries, mut list) = ([Entry::EMPTY; 20], [Scored::EMPTY; 10]);
    let (mut scratch, query) = (vec![0xA5; model.scratch_bytes()], Query::default());
    let mut history =
        model.resolve_row_interactions(owner.history.iter().copied(), &mut entries).unwrap();
    let mut scan = model.start(&mut history, &query, &mut scratch, &mut list).unwrap();
    while !scan.run(steps).unwrap() {}
    scan.finish().unwrap().items.to_vec()
}

#[test]
fn slices_and_external_flash_give_the_same_list_and_a_block_is_one_read() {
    for (steps, bits) in
        [(Steps::Tied, Bits::Eight), (Steps::Linked, Bits::Four), (Steps::Metric, Bits::Eight)]
    {
        let recipe = Recipe { items: 5000, width: 32, bits, index: true, ..Recipe::new(steps) };
        let model = Recipe { weights: Weights::Clustered, ..recipe }.generate();
        let owner = model.owner(4, &mut Random::seed_from_u64(4));
        let expected = list(&model, &owner, Query::default(), 10);
        assert_eq!(in_slices(&mut model.file.model(), &owner, 1), expected);

        let (chip, stamp) = (|| Nor(Flash::new(model.file.bytes())), model.file.model().stamp());
        let mut small = Model::reopen(External::new(chip(), 0), stamp).unwrap();
        let mut large =
            Model::reopen(External::<_, { 128 + 32 * 32 }>::with_buffer(chip(), 0), stamp).unwrap();
        assert_eq!(in_slices(&mut small, &owner, 3), expected);
        assert_eq!(in_slices(&mut large, &owner, 1), expected);
        if steps == Steps::Tied {
            let reach = model.file.index_reach().unwrap();
            let blocks_and_nodes = u64::from(reach.items / 32 + 2 + u16::from(reach.nodes));
            let reads = large.source().device().0.traffic.reads;
            // The rest open the file and encode the history.
            assert!(reads < blocks_and_nodes + 50, "{reads} reads for {reach:?}");
        }
    }
}

#[test]
fn a_one_item_history_keeps_its_first_choice_and_novelty_most_of_the_list() {
    for steps in [Steps::Tied, Steps::Linked, Steps::Sequence] {
        let (model, mut firsts_lost, mut novel_lost) = (indexed(steps, 2000), 0, 0);
        assert!(model.file.index_reach().unwrap().items < 1200, "{steps:?}");
        // Rows that the trainer's own sample of every other row leaves out.
        for row in (1..2000).step_by(4) {
            let owner = Owner::of_rows([(row, Some(5.0))]);
            let lost = |novelty, places| {
                let [found, exact] = [false, true].map(|full_scan| {
                    list(&model, &owner, Query { novelty, full_scan, ..Query::default() }, 10)
                });
                exact.iter().take(places).filter(|item| !found.contains(item)).count()
            };
            firsts_lost += lost(0.0, 1);
            novel_lost += lost(1.0, 10);
        }
        assert!(firsts_lost <= 15 && novel_lost <= 750, "{steps:?}: {firsts_lost}, {novel_lost}");
    }
}

#[test]
fn banning_a_page_gives_the_next_with_no_repeat() {
    let model = indexed(Steps::Linked, 2000);
    let owner = model.owner(3, &mut Random::seed_from_u64(5));
    let (mut boosts, mut shown) = (Boosts::new([Boost::EMPTY; 30]), HashSet::new());
    for _page in 0..3 {
        let query = Query { boosts: boosts.as_slice(), novelty: 0.5, ..Query::default() };
        for item in list(&model, &owner, query, 10) {
            boosts.set(item.row, Boost::BAN).unwrap();
            shown.insert(item.row);
        }
    }
    assert_eq!(shown.len(), 30);
}

#[test]
fn firmware_for_a_file_without_margins_may_refuse_one_with_them() {
    let file = indexed(Steps::Tied, 600).file;
    let without = Reach { margins: None, ..file.index_reach().unwrap() };
    let earlier = with_reach(file.bytes(), without).unwrap();
    let (earlier, later) = (*Model::open(&*earlier).unwrap().layout(), *file.model().layout());
    let tag = Section::Margins as u8;
    assert_eq!(later.opens_wherever(&earlier), Err(FormatError::UnknownSection { tag }));
    assert_eq!(earlier.opens_wherever(&later), Ok(()));
}
