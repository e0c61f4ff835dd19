//! A synthetic bookshop: made-up readers of made-up books.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};

use crate::numeric::Random;

/// Each genre, with the patterns of its titles.
const GENRES: [(&str, [&str; 5]); 6] = [
    (
        "mystery",
        [
            "Murder at the _",
            "The _ Alibi",
            "A Body in the _",
            "The _ Witness",
            "Last Seen at the _",
        ],
    ),
    ("poetry", ["Odes to the _", "_ Sonnets", "Lines from the _", "An Elegy for the _", "_ Haiku"]),
    (
        "cooking",
        ["The _ Kitchen", "Suppers from the _", "_ Bread", "A Year of _ Soups", "The _ Larder"],
    ),
    (
        "travel",
        [
            "On Foot to the _",
            "The _ Road",
            "Slow Trains to the _",
            "A Map of the _",
            "Beyond the _",
        ],
    ),
    (
        "science",
        [
            "The Physics of the _",
            "Life in the _",
            "Measuring the _",
            "_ Chemistry",
            "How the _ Works",
        ],
    ),
    (
        "fantasy",
        ["The _ Dragon", "Queen of the _", "The _ Spell", "A Sword for the _", "Wizards of the _"],
    ),
];
const PLACES: [&str; 5] = ["Harbour", "Orchard", "Glacier", "Lighthouse", "Desert"];
const BOOKS_IN_GENRE: usize = 25;
const READERS: usize = 1500;

/// The histories that the demo shows, oldest first: the same books, in two orders.
pub(crate) const HISTORIES: [[&str; 3]; 2] =
    [["cooking-03", "mystery-01", "mystery-02"], ["mystery-01", "mystery-02", "cooking-03"]];

/// `item,title,genres`, with ids such as `mystery-07`.
#[doc(hidden)]
pub fn catalogue_csv() -> String {
    let mut text = String::from("item,title,genres\n");
    for (genre, patterns) in GENRES {
        for book in 0..BOOKS_IN_GENRE {
            let title = patterns[book % 5].replace('_', PLACES[(book + book / 5) % 5]);
            text += &format!("{genre}-{:02},{title},{genre}\n", book + 1);
        }
    }
    text
}

/// `user,item`. Each reader favours two genres, and within a genre the lower numbers.
pub fn log_csv() -> String {
    let random = &mut Random::seed_from_u64(0);
    let mut text = String::from("user,item\n");
    let any_genre = |random: &mut Random| GENRES.choose(random).expect("there are genres").0;
    for reader in 1..=READERS {
        let (first, second) = (any_genre(random), any_genre(random));
        for _ in 0..random.random_range(3..20) {
            let genre = match random.random_range(0..20) {
                0 => any_genre(random),
                1..7 => second,
                _ => first,
            };
            let book = (random.random::<f64>().powi(2) * BOOKS_IN_GENRE as f64) as usize;
            text += &format!("reader-{reader},{genre}-{:02}\n", book + 1);
        }
    }
    text
}

/// `user,item,time`, with each book's place in that reader's reading as its time. These are the
/// books of [`log_csv`], read a genre at a time and in the order of their numbers, as a series is.
#[doc(hidden)]
pub fn ordered_log_csv() -> String {
    let (pairs, mut text) = (log_csv(), String::from("user,item,time\n"));
    let rows: Vec<_> = pairs.lines().skip(1).filter_map(|line| line.split_once(',')).collect();
    for own in rows.chunk_by(|a, b| a.0 == b.0) {
        let first_of_genre = |book: &str| {
            own.iter().position(|row| row.1.split('-').next() == book.split('-').next())
        };
        let mut books: Vec<_> = own.iter().map(|row| (first_of_genre(row.1), row.1)).collect();
        books.sort_unstable();
        books.dedup();
        for ((_, book), place) in books.into_iter().zip(1..) {
            text += &format!("{},{book},{place}\n", own[0].0);
        }
    }
    text
}
