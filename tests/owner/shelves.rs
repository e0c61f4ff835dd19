//! What each shelf holds, and the rules across shelves and pages.

use crate::*;
use pocketrec_runtime::ShelfKind::*;
use pocketrec_runtime::{Allow, Boost, Error, Query, Scored, Tags};
use rand::{RngExt, SeedableRng, rngs::SmallRng};
use std::collections::{HashMap, HashSet};

fn listed(model: &mut File, list: &[Scored]) -> Vec<u32> {
    list.iter().map(|item| number(model.id(item.row).unwrap())).collect()
}

#[test]
fn for_you_is_the_plain_list_and_for_a_new_owner_the_popular_one() {
    for mut model in libraries() {
        let (mut owner, scratch, list) = (owner_of(SIZE), &mut [0; 8192], &mut [Scored::EMPTY; 6]);
        let mut rows = [0; 30];
        let page = owner.home(&mut model, &Home::default(), scratch, &mut rows).unwrap();
        let shelves = page.shelves().map(|shelf| (shelf.kind, shelf.popular, shelf.rows.len()));
        assert_eq!(Vec::from_iter(shelves), [(ForYou, true, 6), (New, false, 6)]);

        have(&mut owner, &mut model, [3, 17, 40]);
        let plain = owner.recommend(&mut model, &Query::default(), scratch, list).unwrap().items;
        let screen = Screen::first(&mut owner, &mut model, &only(&[ForYou]));
        assert_eq!(screen.shelf(ForYou), listed(&mut model, plain));
    }
}

#[test]
fn a_series_goes_on_from_the_last_volume_read_until_it_is_disliked() {
    let (mut model, mut owner) = (library("deep"), owner_of(OwnerSize::new(9, 8)));
    // 5 is evicted, and must still count as read.
    have(&mut owner, &mut model, [5, 0, 11, 13, 12, 4, 16, 20]);
    owner.record(&mut model, Interaction::not_interested("i17")).unwrap();
    owner.record(&mut model, Interaction::rated("i20", 1.0)).unwrap();
    have(&mut owner, &mut model, [24]);
    assert!(owner.history().seen().contains("i5"));
    let screen = Screen::first(&mut owner, &mut model, &only(&[Series]));
    assert_eq!(screen.shelf(Series), [25, 6, 14, 1]);
}

#[test]
fn because_names_a_recent_like_and_lists_what_is_similar_to_it() {
    let (mut model, mut owner) = (library("two-levels"), owner_of(SIZE));
    have(&mut owner, &mut model, [1, 2, 3, 4, 5, 6]);
    owner.record(&mut model, Interaction::rated("i7", 1.0)).unwrap();
    owner.record(&mut model, Interaction::had("unknown")).unwrap();
    let mut sources = HashSet::new();
    for _ in 0..12 {
        let screen = Screen::first(&mut owner, &mut model, &only(&[Because]));
        let Some(source) = screen.because else { continue };
        let source_row = model.find(&format!("i{source}")).unwrap().unwrap();
        let mut list = vec![Scored::EMPTY; model.items() as usize];
        let all = model.similar(source_row, &Query::default(), &mut [0; 8192], &mut list).unwrap();
        let alike = all.items.partition_point(|item| item.score >= 0.2);
        let alike = listed(&mut model, &all.items[..alike]);
        assert!(screen.items().iter().all(|item| alike.contains(item) && !(1..=7).contains(item)));
        sources.insert(source);
    }
    assert!(sources.len() > 1 && sources.iter().all(|own| (3..=6).contains(own)), "{sources:?}");
}

#[test]
fn again_holds_what_was_repeated_and_nothing_rejected() {
    for (name, knows_repeats) in [("deep", false), ("sequence", true)] {
        let (mut model, mut owner) = (library(name), owner_of(OwnerSize::new(100, 8)));
        have(&mut owner, &mut model, (20..100).chain([1, 2, 2, 2, 2, 3, 3, 4, 4, 5, 5]));
        owner.record(&mut model, Interaction::not_interested("i4")).unwrap();
        owner.record(&mut model, Interaction::rated("i5", 1.0)).unwrap();
        let screen = Screen::first(&mut owner, &mut model, &only(&[Again]));
        if knows_repeats {
            let rows = (20..100).chain(1..=3).map(|own| model.find(&format!("i{own}")));
            let mut rows: Vec<u32> = rows.map(|row| row.unwrap().unwrap()).collect();
            rows.sort();
            let (allow, made_for) = (Allow::Rows(&rows), Some(model.stamp()));
            let query = Query { allow, made_for, repeats: true, ..Query::default() };
            let (scratch, list) = (&mut [0; 8192], &mut [Scored::EMPTY; 6]);
            let best = owner.recommend(&mut model, &query, scratch, list).unwrap().items;
            assert_eq!(screen.shelf(Again), listed(&mut model, best));
        } else {
            assert_eq!(screen.shelf(Again), [2, 3]);
        }
    }
}

#[test]
fn a_basket_alone_decides_what_goes_with_it() {
    for mut model in libraries() {
        let rating = model.rating_scale().map(|scale| scale.max);
        let basket = ["i8", "i30"].map(|id| Interaction { rating, ..Interaction::had(id) });
        let (mut kiosk, query) = (owner_of(SIZE), Query { repeats: true, ..Query::default() });
        let home = Home { query, ..only(&[Basket]) };
        assert_eq!(Screen::first(&mut kiosk, &mut model, &home), Screen::default());
        let mut loyal = owner_of(SIZE);
        have(&mut loyal, &mut model, [8, 50, 51]);
        for owner in [&mut kiosk, &mut loyal] {
            owner.record(&mut model, basket[0]).unwrap();
            owner.record(&mut model, basket[1].in_same_step()).unwrap();
        }
        let (scratch, list) = (&mut [0; 8192], &mut [Scored::EMPTY; 6]);
        let plain = kiosk.recommend(&mut model, &Query::default(), scratch, list).unwrap().items;
        let screen = Screen::first(&mut kiosk, &mut model, &home);
        assert_eq!(screen.shelf(Basket), listed(&mut model, plain));
        let all = Home { shelves: &[Basket, Again, ForYou], ..home };
        let items = Screen::first(&mut loyal, &mut model, &all).items();
        assert!(items.len() >= 12 && !items.contains(&8) && !items.contains(&30));
    }
}

#[test]
fn similar_leaves_out_what_the_owner_has_had() {
    let (mut model, mut owner) = (library("deep"), owner_of(OwnerSize::new(2, 8)));
    let (query, scratch, list) = (Query::default(), &mut [0; 8192], &mut [Scored::EMPTY; 8]);
    let all = model.similar(0, &query, scratch, list).unwrap().items;
    let all = listed(&mut model, all);
    have(&mut owner, &mut model, all[..3].to_vec());
    let rest = owner.similar(&mut model, 0, &query, scratch, list).unwrap().items;
    assert_eq!(listed(&mut model, rest)[..5], all[3..]);
}

#[test]
fn an_items_tags_are_those_that_a_filter_sees() {
    let mut model = library("deep");
    let bits = [2, 3, 5].map(|n| (n, model.find_tag(&format!("every-{n}")).unwrap().unwrap()));
    for row in 0..model.items() {
        let own = number(model.id(row).unwrap());
        let expected = bits.iter().filter(|(n, _)| own.is_multiple_of(*n)).map(|tag| tag.1).sum();
        assert_eq!(model.tags(row), Ok(expected));
    }
    assert!(matches!(model.tags(model.items()), Err(Error::OutOfRange { .. })));
}

#[test]
fn no_page_repeats_an_item_or_breaks_a_filter_or_a_limit_on_groups() {
    let mut kinds = HashSet::new();
    for (seed, mut model) in (0..40).zip(libraries().into_iter().cycle()) {
        let random = &mut SmallRng::seed_from_u64(seed);
        let mut owner = owner_of(OwnerSize { shown: 120, ..OwnerSize::new(20, 8) });
        let had: Vec<u32> =
            (0..random.random_range(0..30)).map(|_| random.random_range(0..60)).collect();
        have(&mut owner, &mut model, had.clone());
        owner.record(&mut model, Interaction::not_interested("i61")).unwrap();

        let in_stock = |row: u32| !(row + seed as u32).is_multiple_of(5);
        let rows: Vec<u32> = (0..model.items()).filter(|&row| in_stock(row)).collect();
        let mut mask = vec![0; model.items().div_ceil(32) as usize];
        rows.iter().for_each(|row| mask[*row as usize / 32] |= 1 << (row % 32));
        let banned = (0..model.items()).step_by(7);
        let bans: Vec<_> =
            banned.map(|row| Boost { row, amount: Boost::BAN, ..Boost::EMPTY }).collect();
        let query = Query {
            allow: [Allow::If(&in_stock), Allow::Rows(&rows), Allow::Mask(&mask)]
                [seed as usize % 3],
            tags: Tags { none: model.find_tag("every-5").unwrap().unwrap(), ..Tags::default() },
            made_for: Some(model.stamp()),
            most_per_group: random.random_range(0..3),
            novelty: random.random_range(0..2) as f32,
            repeats: random.random(),
            boosts: &bans,
            ..Query::default()
        };
        let shelves = &ShelfKind::ALL[..random.random_range(5..=6)];
        let home = Home { shelves, per_shelf: 4, query, day: 0 };
        for _visit in 0..4 {
            let mut shown = HashSet::new();
            for page in 0..3 {
                let screen = Screen::ask(&mut owner, &mut model, &home, page == 0);
                assert!(page > 0 || screen.shelf(ForYou).len() == 4, "{seed}: {screen:?}");
                let mut groups = HashMap::<u32, u32>::new();
                for (kind, items) in &screen.shelves {
                    kinds.insert(*kind as u8);
                    for &item in items {
                        let row = model.find(&format!("i{item}")).unwrap().unwrap();
                        assert!(shown.insert(item) && item != 61, "{seed}: {screen:?}");
                        assert!(in_stock(row) && row % 7 != 0 && item % 5 != 0, "{seed}: {kind:?}");
                        let may_repeat = *kind == Again || *kind == Basket && query.repeats;
                        assert!(may_repeat || !had.contains(&item), "{seed}: {kind:?}");
                        assert!(*kind != New || item >= model.items() - NEW);
                        *groups.entry(item / VOLUMES).or_default() += 1;
                    }
                }
                assert!(screen.because.is_none_or(|source| source % 5 != 0), "{seed}");
                let most = groups.into_values().max().unwrap_or(0);
                assert!(query.most_per_group == 0 || most <= query.most_per_group, "{seed}");
            }
        }
    }
    assert_eq!(kinds.len(), ShelfKind::ALL.len());
}

#[test]
fn pages_end_when_the_state_can_remember_no_more() {
    let (mut model, mut owner) = (library("sequence"), owner_of(OwnerSize { shown: 16, ..SIZE }));
    let lengths = [0, 1, 2, 3]
        .map(|page| Screen::ask(&mut owner, &mut model, &only(&[ForYou]), page == 0).items().len());
    assert_eq!(lengths, [6, 6, 4, 0]);
}

#[test]
fn a_wrong_request_is_refused_before_anything_counts_as_shown() {
    let (mut model, mut owner) = (library("deep"), owner_of(SIZE));
    let before = saved(&owner);
    let mut refusal = |home: Home<'_>, scratch: usize, rows: usize| {
        owner.home(&mut model, &home, &mut vec![0; scratch], &mut vec![0; rows]).unwrap_err()
    };
    assert_eq!(refusal(only(&[New, ForYou, New]), 8192, 30), Error::RepeatedShelf);
    let long = Home { per_shelf: 7, ..Home::default() };
    assert_eq!(refusal(long, 8192, 35), Error::PageTooLong { items: 35, most: 30 });
    assert!(matches!(refusal(Home::default(), 8192, 29), Error::BufferTooSmall { .. }));
    assert!(matches!(refusal(Home::default(), 9, 30), Error::ScratchTooSmall { .. }));
    let query = Query { allow: Allow::Mask(&[1]), ..Query::default() };
    assert_eq!(refusal(Home { query, ..Home::default() }, 8192, 30), Error::StaleFilter);
    assert_eq!(saved(&owner), before);
}

#[test]
fn shelves_that_share_the_historys_query_are_those_that_do_not() {
    let (mut model, mut owner) = (library("sequence"), owner_of(SIZE));
    have(&mut owner, &mut model, (0..12).chain(0..12));
    let bytes = saved(&owner);
    let together = Screen::first(&mut owner, &mut model, &only(&[ForYou, Again, New]));
    owner.restore(&bytes).unwrap();
    for kind in [ForYou, Again, New] {
        let alone = Screen::ask(&mut owner, &mut model, &only(&[kind]), kind == ForYou);
        assert!(alone.items().len() == 6 && alone.items() == together.shelf(kind), "{kind:?}");
    }
}
