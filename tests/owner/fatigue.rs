//! What is shown and not taken gives way, and returns; and the counts of both.

use crate::*;
use pocketrec_runtime::ShelfKind::*;
use pocketrec_runtime::{Allow, Counts, Query};
use std::collections::{HashMap, HashSet};

/// Sixty days of an owner who takes nothing, with a restart each night. Returns the most days running
/// on which any item was on a first page, and whether any item came back.
fn sixty_days(
    model: &mut File,
    home: Home<'_>,
    visits: u32,
    pages: u32,
    clock: bool,
) -> (u32, bool) {
    let mut owner = owner_of(SIZE);
    have(&mut owner, model, [0, 5, 9, 9, 22, 41, 41]);
    let (mut runs, mut ever) = (HashMap::<u32, u32>::new(), HashSet::new());
    let (mut longest, mut came_back) = (0, false);
    for day in 1..=60 {
        let (home, mut today) = (Home { day: if clock { day } else { 0 }, ..home }, HashSet::new());
        for page in (0..visits).flat_map(|_| 0..pages) {
            let screen = Screen::ask(&mut owner, model, &home, page == 0);
            if page == 0 {
                assert!(!screen.shelf(ForYou).is_empty(), "day {day}");
                today.extend(screen.items());
            }
        }
        came_back |= today.iter().any(|item| !runs.contains_key(item) && !ever.insert(*item));
        runs = today.iter().map(|item| (*item, runs.get(item).unwrap_or(&0) + 1)).collect();
        longest = runs.values().fold(longest, |longest, run| longest.max(*run));
        let bytes = saved(&owner);
        owner.erase();
        owner.restore(&bytes).unwrap();
    }
    (longest, came_back)
}

#[test]
fn nothing_stays_on_the_first_page_for_over_a_week_and_items_return() {
    for mut model in ["sequence", "deep"].map(library) {
        for home in [Home::default(), only(&[Series, ForYou, Because]), only(&[ForYou])] {
            for (visits, pages, clock) in
                [(1, 1, false), (1, 4, false), (2, 1, false), (8, 2, true)]
            {
                let (longest, came_back) = sixty_days(&mut model, home, visits, pages, clock);
                assert!((2..=7).contains(&longest) && came_back, "{longest}: {visits}, {pages}");
            }
        }
    }
}

#[test]
fn a_narrow_filter_still_gives_a_page_that_changes() {
    let mut model = library("sequence");
    let query = Query { allow: Allow::If(&|row| row < 12), ..Query::default() };
    let (longest, came_back) =
        sixty_days(&mut model, Home { query, ..only(&[ForYou]) }, 1, 1, false);
    assert!(longest <= 7 && came_back, "{longest}");
}

#[test]
fn with_a_clock_the_screen_holds_still_for_the_day() {
    let (mut model, mut owner) = (library("sequence"), owner_of(SIZE));
    have(&mut owner, &mut model, [0, 5, 9]);
    for day in 1..10 {
        let home = Home { day, ..Home::default() };
        let morning = Screen::first(&mut owner, &mut model, &home);
        let shown = owner.counts(ForYou).shown;
        assert!((0..5).all(|_| Screen::first(&mut owner, &mut model, &home) == morning), "{day}");
        assert_eq!((owner.counts(ForYou).shown, shown), (6 * day, 6 * day));
    }
}

#[test]
fn an_item_is_taken_from_the_shelf_that_showed_it_lately() {
    let (mut model, mut owner) = (library("sequence"), owner_of(SIZE));
    have(&mut owner, &mut model, [0]);
    let screen = Screen::first(&mut owner, &mut model, &only(&[Series, ForYou]));
    let &[twice, unwanted, late, ..] = screen.shelf(ForYou) else { panic!("{screen:?}") };
    have(&mut owner, &mut model, [1, twice, twice]);
    owner.record(&mut model, Interaction::not_interested(&format!("i{unwanted}"))).unwrap();
    (0..2).for_each(|_| _ = Screen::first(&mut owner, &mut model, &only(&[])));
    have(&mut owner, &mut model, [late]);

    owner.clear_history();
    assert!(owner.history().is_empty());
    let counts = [Series, ForYou, New].map(|kind| owner.counts(kind));
    assert_eq!(counts, [(1, 1), (6, 1), (0, 0)].map(|(shown, taken)| Counts { shown, taken }));
    owner.erase();
    assert_eq!(saved(&owner), saved(&owner_of(SIZE)));
}

#[test]
fn what_is_resting_keeps_resting_under_a_model_with_other_rows() {
    let (mut old, mut new, mut owner) = (library("sequence"), library("deep"), owner_of(SIZE));
    assert_ne!(old.find("i7"), new.find("i7"));
    have(&mut owner, &mut old, [0, 8]);
    let home = only(&[Series]);
    assert_eq!(Screen::first(&mut owner, &mut old, &home).items(), [9, 1]);
    (0..3).for_each(|_| _ = Screen::first(&mut owner, &mut old, &home));
    have(&mut owner, &mut new, [4]);
    assert_eq!(Screen::first(&mut owner, &mut new, &home).items(), [5]);
}

#[test]
fn a_volume_that_rests_from_another_shelf_is_offered_once_it_is_next() {
    let (mut model, mut owner) = (library("sequence"), owner_of(SIZE));
    let last = model.items() / VOLUMES * VOLUMES - 1;
    let row = model.find(&format!("i{last}")).unwrap().unwrap();
    let query = Query { allow: Allow::If(&|own| own == row), ..Query::default() };
    let home = Home { query, ..only(&[Series, New]) };
    let screens = [(); 5].map(|()| Screen::first(&mut owner, &mut model, &home).items());
    assert!(screens[0] == [last] && screens[4].is_empty());
    have(&mut owner, &mut model, [last - 1]);
    assert_eq!(Screen::first(&mut owner, &mut model, &home).shelf(Series), [last]);
}
