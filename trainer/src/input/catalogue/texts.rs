//! Which of a catalogue's other columns say something about its items in words.

use std::collections::BTreeMap;

use hashbrown::HashSet;

use crate::data::{Catalogue, normalised};
use crate::input::field::{self, Numbers};
use crate::input::summary::listed;
use crate::input::{names, time};
use crate::message::quoted;

/// How many of a column's values are looked at. They are spread over the whole catalogue.
const SAMPLE: usize = 1000;

/// A field as text, with bars between a list's members. Nothing requires it to be valid.
pub fn plain(value: &[u8]) -> String {
    match value {
        _ if field::is_missing(value) => String::new(),
        [field::LIST_MARK, ..] => plain(&field::list(value).unwrap_or_default().join(&b'|')),
        _ => normalised(&String::from_utf8_lossy(value)),
    }
}

/// Drops the columns of ids, addresses and noise, and says which they were.
pub fn keep_words(catalogue: &mut Catalogue) -> Vec<String> {
    let mut unused = BTreeMap::<_, Vec<_>>::new();
    for column in (0..catalogue.text_columns.len()).rev() {
        let texts = catalogue.descriptions.iter().map(|item| &*item.texts[column]);
        let values: Vec<_> = texts.filter(|text| !text.is_empty()).collect();
        let sample: Vec<_> = values.iter().copied().step_by(values.len() / SAMPLE + 1).collect();
        let is_full = catalogue.descriptions.len() == values.len();
        let Some(kind) = noise(&catalogue.text_columns[column], &sample, is_full) else { continue };
        unused.entry(kind).or_default().insert(0, quoted(catalogue.text_columns.remove(column)));
        catalogue.descriptions.iter_mut().for_each(|item| _ = item.texts.remove(column));
    }
    unused.iter().map(|(kind, names)| format!("not used, as {kind}: {}", listed(names))).collect()
}

/// What a column holds, if it is not words about each item. `is_full` says that no item lacks a value.
fn noise(name: &str, values: &[&str], is_full: bool) -> Option<&'static str> {
    let mostly = |passes: &dyn Fn(&str) -> bool| {
        2 * values.iter().filter(|value| passes(value)).count() > values.len()
    };
    let kinds = values.iter().collect::<HashSet<_>>().len();
    let is_token = |value: &str| value.is_ascii() && !value.contains([' ', '|', ',', ';']);
    let is_address = |value: &str| {
        let is_file = value.rsplit_once('.').is_some_and(|(_, ending)| {
            (2..=4).contains(&ending.len()) && ending.starts_with(char::is_lowercase)
        });
        value.split(' ').next().is_some_and(|first| first.contains("://"))
            || is_token(value) && (is_file || value.starts_with('/'))
    };
    let is_year = |value: &str| {
        names::has_word(name, "year")
            && value.parse().is_ok_and(|year: f32| (1000.0..2200.0).contains(&year))
    };
    let has_word = |value: &str| {
        let is_word = |word: &str| {
            word.contains(char::is_alphabetic)
                && !(word.is_ascii() && word.contains(|c: char| c.is_ascii_digit()))
        };
        value.split([' ', '|', ',', ';']).any(is_word)
    };
    let is_code = |value: &str| is_token(value) && !value.chars().all(char::is_alphabetic);
    let is_time =
        |value: &str| time::is_written_date(value.as_bytes()) || time::is_clock(value.as_bytes());
    let is_number = |value: &str| field::rating(value.as_bytes(), Numbers::Either).is_some();
    let is_of_sale = names::is_stock(name) || names::has_word(name, "price currency status");
    Some(match () {
        _ if mostly(&is_year) => return None,
        _ if mostly(&is_address) => "addresses",
        _ if names::ends_with_key(name) => "ids",
        _ if mostly(&is_time) => "dates",
        _ if mostly(&is_number) => "numbers or flags",
        _ if !mostly(&has_word) || mostly(&is_code) && kinds == values.len().max(10) => "ids",
        _ if is_of_sale => "facts of sale",
        _ if kinds == 1 && is_full && values.len() > 2 => "the same for all",
        _ => return None,
    })
}
