//! What a catalogue says of each item, as weighted words.

use std::hash::Hasher;

use hashbrown::{HashMap, HashSet};
use rayon::prelude::*;
use twox_hash::XxHash64;
use unicode_segmentation::UnicodeSegmentation;

use crate::data::{Catalogue, Description};
use crate::numeric::Sparse;

/// The most words that are taken from one text.
const MOST_WORDS: usize = 200;
/// In a text of up to this many words, such as a title or a name, each two neighbours count too.
const SHORT_TEXT: usize = 30;
/// What such a pair weighs beside a word.
const PAIR_WEIGHT: f32 = 0.5;
/// Words that start with the same six letters are one, which stands in for stemming in any language.
const STEM: usize = 6;
/// The most terms that are kept, the commonest first.
const VOCABULARY: usize = 1 << 18;

/// A column with one of these in its name holds the names of an item's makers.
const MAKERS: [&str; 8] =
    ["author", "writer", "artist", "composer", "creator", "director", "autor", "auteur"];
/// What a name after the first weighs, since it is often a translator's or an illustrator's.
const LATER_NAME: f32 = 0.35;
/// A column's terms, and then an item's, are divided by their length to this power. At 1, two
/// items that say little would seem alike for one word in common.
const COLUMN_NORM: f32 = 0.5;
const ITEM_NORM: f32 = 0.8;

/// What a column holds.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Title,
    Makers,
    Text,
    /// Tags, or any column with as few values, say the same of very many items.
    Category,
    /// Such as a year.
    Number,
}

impl Kind {
    fn of<'a>(name: &str, values: impl Iterator<Item = &'a String>) -> Self {
        let values: Vec<_> = values.collect();
        let (distinct, name) = (values.iter().collect::<HashSet<_>>(), name.to_lowercase());
        match () {
            _ if distinct.iter().all(|own| !own.contains(char::is_alphabetic)) => Self::Number,
            _ if MAKERS.iter().any(|own| name.contains(own)) => Self::Makers,
            _ if distinct.len().pow(2) <= values.len() => Self::Category,
            _ => Self::Text,
        }
    }

    /// Its weight in a cosine.
    fn share(self) -> f32 {
        match self {
            Self::Makers => 1.5,
            Self::Title => 1.0,
            Self::Text => 0.6,
            Self::Category => 0.12,
            Self::Number => 0.03,
        }
    }
}

/// A word, a pair of words, a name or a tag, in one column.
#[derive(Clone, Copy)]
struct Term {
    hash: u64,
    column: u16,
    weight: f32,
}

/// tf-idf over the columns of a catalogue.
pub(super) struct Words {
    /// `[items, terms]`: rows of length about 1, with only the terms that two items share. An item
    /// that has none, or is not listed, has an empty row.
    pub matrix: Sparse,
    /// `[terms]`: the place of each one's column in [`Self::column_names`].
    pub columns: Vec<u16>,
    /// The title, the tags, and then the other columns of text.
    pub column_names: Vec<String>,
}

fn term(column: usize, parts: &[&str], weight: f32) -> Term {
    let mut hash = XxHash64::with_seed(column as u64);
    for part in parts {
        hash.write(part.as_bytes());
        hash.write_u8(0xff);
    }
    Term { hash: hash.finish(), column: column as u16, weight }
}

/// A text's words in lower case, and its pairs. Where a script has no spaces, Unicode's rules cut
/// it into single characters, so two that touch are a pair in a text of any length.
fn add_words(terms: &mut Vec<Term>, column: usize, text: &str) {
    let text = text.to_lowercase();
    let words: Vec<_> = text.unicode_word_indices().take(MOST_WORDS).collect();
    let stem = |word| -> &str {
        let word: &str = word;
        let end = word.char_indices().nth(STEM).map_or(word.len(), |(end, _)| end);
        if word.contains(char::is_numeric) { word } else { &word[..end] }
    };
    terms.extend(words.iter().map(|&(_, word)| term(column, &[stem(word)], 1.0)));
    for (&(start, first), &(next, second)) in words.iter().zip(words.iter().skip(1)) {
        let touch = start + first.len() == next;
        if touch || words.len() <= SHORT_TEXT {
            let weight = if touch { 1.0 } else { PAIR_WEIGHT };
            terms.push(term(column, &[stem(first), stem(second)], weight));
        }
    }
}

/// Each whole name in a list of them.
fn add_names(terms: &mut Vec<Term>, column: usize, text: &str) {
    for (at, name) in text.to_lowercase().split([',', ';', '&', '|', '/', '、']).enumerate() {
        let words: Vec<_> = name.unicode_words().collect();
        let weight = if at == 0 { 1.0 } else { LATER_NAME };
        terms.extend((!words.is_empty()).then(|| term(column, &words, weight)));
    }
}

/// Each of an item's terms once.
fn terms(Description { title, tags, texts, .. }: &Description, kinds: &[Kind]) -> Vec<Term> {
    let mut terms: Vec<Term> = tags.iter().map(|tag| term(1, &[tag], 1.0)).collect();
    add_words(&mut terms, 0, title);
    for (column, text) in (2..).zip(texts) {
        let add = if kinds[column] == Kind::Makers { add_names } else { add_words };
        add(&mut terms, column, text);
    }
    terms.sort_by_key(|term| term.hash);
    terms.dedup_by_key(|term| term.hash);
    terms.shrink_to_fit();
    terms
}

/// Divides the terms of each item's part by the part's length to a power, such that a part of the
/// mean length ends with length `wanted`.
fn normalise(
    items: &mut [Vec<Term>],
    is_in: impl Fn(&Term) -> bool + Sync,
    power: f32,
    wanted: f32,
) {
    let length = |terms: &Vec<Term>| {
        terms.iter().filter(|own| is_in(own)).map(|own| own.weight.powi(2)).sum::<f32>().sqrt()
    };
    let lengths: Vec<f32> = items.par_iter().map(length).collect();
    let filled = lengths.iter().filter(|&&own| own > 0.0).count();
    let mean = lengths.iter().sum::<f32>() / filled as f32;
    items.par_iter_mut().zip(lengths).filter(|own| own.1 > 0.0).for_each(|(terms, length)| {
        let scale = wanted / mean * (mean / length).powf(power);
        terms.iter_mut().filter(|own| is_in(own)).for_each(|own| own.weight *= scale);
    });
}

impl Words {
    /// The words and tags of these items.
    pub fn new(catalogue: &Catalogue, ids: &[&str]) -> Self {
        let described: Vec<_> = ids.iter().map(|id| catalogue.get(id)).collect();
        let kind = |(at, name): (usize, &String)| {
            Kind::of(name, described.iter().flatten().filter_map(|item| item.texts.get(at)))
        };
        let others = catalogue.text_columns().iter().enumerate().map(kind);
        let kinds: Vec<_> = [Kind::Title, Kind::Category].into_iter().chain(others).collect();
        let mut items: Vec<Vec<Term>> = described
            .par_iter()
            .map(|item| item.map_or(Vec::new(), |own| terms(own, &kinds)))
            .collect();
        let mut counts = HashMap::<u64, (u32, u16)>::new();
        for term in items.iter().flatten() {
            counts.entry(term.hash).or_insert((0, term.column)).0 += 1;
        }

        let all = items.len() as f32;
        let rarity = |term: &Term| (all / counts[&term.hash].0 as f32).ln();
        items
            .par_iter_mut()
            .for_each(|terms| terms.iter_mut().for_each(|own| own.weight *= rarity(own)));
        let column_names: Vec<String> = ["title".into(), "tags".into()]
            .into_iter()
            .chain(catalogue.text_columns().iter().cloned())
            .collect();
        for (column, kind) in kinds.iter().enumerate() {
            let is_in = |term: &Term| usize::from(term.column) == column;
            normalise(&mut items, is_in, COLUMN_NORM, kind.share().sqrt());
        }
        normalise(&mut items, |_| true, ITEM_NORM, 1.0);

        // A term that every item has tells none apart.
        let mut shared = Vec::from_iter(counts);
        shared.retain(|&(_, (count, _))| (2..items.len()).contains(&(count as usize)));
        shared.sort_unstable_by_key(|&(hash, (count, _))| (u32::MAX - count, hash));
        shared.truncate(VOCABULARY);
        let numbers: HashMap<u64, u32> = shared.iter().map(|own| own.0).zip(0..).collect();
        let mut matrix = Sparse::with_capacity(shared.len(), 0, true);
        for terms in items {
            let numbered = |term: &Term| Some((*numbers.get(&term.hash)?, term.weight));
            let mut row: Vec<_> = terms.iter().filter_map(numbered).collect();
            row.sort_unstable_by_key(|&(number, _)| number);
            matrix.push_row(row);
        }
        let columns = shared.into_iter().map(|(_, (_, column))| column).collect();
        Self { matrix, columns, column_names }
    }
}

#[test]
fn texts_share_stems_pairs_and_the_words_of_scripts_without_spaces() {
    let shared = |a: &str, b: &str| {
        let [a, b] = [a, b]
            .map(|text| terms(&Description { title: text.into(), ..Default::default() }, &[]));
        a.iter().filter(|own| b.iter().any(|other| other.hash == own.hash)).count()
    };
    assert_eq!(shared("Dragons of WINTER", "The winter dragon"), 2);
    assert_eq!(shared("Harry Potter", "Harry Potter's Stone"), 3);
    assert_eq!(shared("Part 1234567", "Model 1234568"), 0);
    assert_eq!([shared("哈利波特与魔法石", "魔法"), shared("新しい物語", "語物")], [3, 2]);
}
