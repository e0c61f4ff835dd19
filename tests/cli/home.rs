//! `home`, and the sections of a model that it rests on.

use crate::Folder;
use pocketrec_runtime::{Home, Interaction, Model, Owner, OwnerSize};

const LIBRARY: &[u8] = include_bytes!("../../runtime/examples/e-reader.pocketrec");

#[test]
fn it_prints_the_pages_that_a_device_shows() {
    let folder = Folder::new();
    folder.write("library", LIBRARY);
    const SIZE: OwnerSize = OwnerSize::new(50, 16);
    let (mut memory, scratch, rows) = ([0; SIZE.bytes()], &mut [0; 4096], &mut [0; 30]);
    let (mut model, mut owner) =
        (Model::open(LIBRARY).unwrap(), Owner::new(&mut memory, SIZE).unwrap());
    for had in [Interaction::had("orbit-1").times(2), Interaction::had("harbour-1")] {
        owner.record(&mut model, had).unwrap();
    }
    for (flags, is_first) in [("", true), ("--visit 2", true), ("--visit 2 --page 2", false)] {
        let page = match is_first {
            true => owner.home(&mut model, &Home::default(), scratch, rows),
            false => owner.next_page(&mut model, &Home::default(), scratch, rows),
        };
        let mut expected = String::from("shelf,rank,item,because\n");
        for shelf in page.unwrap().shelves() {
            let because = shelf.because.map_or(String::new(), |row| model.id(row).unwrap().into());
            for (&row, rank) in shelf.rows.iter().zip(1..) {
                expected +=
                    &format!("{},{rank},{},{because}\n", shelf.kind.name(), model.id(row).unwrap());
            }
        }
        assert!(expected.lines().count() > 7);
        assert_eq!(
            folder.ok(&format!("home library --history orbit-1*2,harbour-1 {flags} --format csv")),
            expected
        );
    }

    folder.write("saved", owner.save(&mut [0; SIZE.saved_bytes()]).unwrap());
    let (list, notes) =
        folder.both("home library --state saved --history orbit-2 --shelves series --format csv");
    assert!(
        list.contains("series,1,orbit-3,") && notes.contains("`series` has shown 4 items"),
        "{list}{notes}"
    );
    folder.refuses("home library --state log.csv", "log.csv: not a pocketrec owner's state");
    folder.refuses("home library --shelves new,new", "each kind of shelf only once");
}

#[test]
fn a_catalogue_gives_the_order_of_each_series_and_what_is_new() {
    let folder = Folder::new();
    // Volumes are out of order and sort wrongly as text, one has two editions, and two are unread.
    let books = "item,series,volume\nten,saga,10\none,saga,1\ntwo,saga,2\ndeluxe,saga,2\nalone,,1\nfresh,,\n";
    folder.write("items.csv", books);
    let reader =
        |user| ["one", "two", "ten", "alone"].map(|item| format!("{user},{item}\n")).concat();
    folder
        .write("read.csv", String::from("user,item\n") + &(0..20).map(reader).collect::<String>());
    let columns = "--group-column series --order-column volume";
    folder.ok(&format!("train read.csv -o m --items items.csv {columns} {}", crate::QUICK));
    let shelf = |name: &str, history: &str| {
        folder.column(&format!("home m --shelves {name} --history {history}"), "item")
    };
    assert_eq!(shelf("series", "one"), ["two"]);
    assert_eq!(shelf("series", "deluxe"), ["ten"]);
    assert_eq!(shelf("series", "ten,alone"), [""; 0]);
    let mut new = shelf("new", "one");
    new.sort();
    assert_eq!(new, ["deluxe", "fresh"]);
}
