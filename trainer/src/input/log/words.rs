//! Event words, such as `purchase` and `skip`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::data::{EventWords, Interner, Reaction};
use crate::input::field::{self, Numbers};
use crate::input::options::Purpose;
use crate::input::questions::{Answer, answer};
use crate::input::summary::{EventWord, Role, with_counts};
use crate::input::table::Row;
use crate::input::{Reading, names};
use crate::message::{Result, ensure};

crate::message::mentions!(DISLIKES, LIKES);

/// A column with more different values than this holds something else.
const MOST_WORDS: usize = 1000;

/// Counts a log's event words.
#[derive(Default)]
pub struct Words {
    words: Interner,
    /// `[words]`
    counts: Vec<(Reaction, usize)>,
}

impl Words {
    /// Appends what each row's word means.
    pub fn add(
        &mut self,
        rows: &[Row],
        column: usize,
        rule: Option<&EventWords>,
        reactions: &mut Vec<Option<Reaction>>,
    ) -> Result<()> {
        for row in rows {
            let number = match self.words.find(row.get(column)) {
                Some(known) => known,
                None => self.words.number(&row.text(column, Role::Event)?),
            } as usize;
            if number == MOST_WORDS {
                let expected =
                    format!("no more than the limit of {MOST_WORDS} different event words");
                return Err(row.bad(column, Role::Event, expected));
            } else if number == self.counts.len() {
                let word = self.words.ids.get(number);
                self.counts.push((rule.map_or(Reaction::Like, |rule| rule.reaction(word)), 0));
            }
            self.counts[number].1 += 1;
            reactions.push(Some(self.counts[number].0));
        }
        Ok(())
    }

    /// The words, commonest first. Asks what they mean unless a rule says so and fits them.
    pub fn finish(
        &self,
        file: &str,
        name: &str,
        rule: Option<&EventWords>,
        reading: &Reading,
    ) -> Result<Vec<EventWord>> {
        let mut counts = BTreeMap::<_, usize>::new();
        for (word, &(reaction, rows)) in self.words.ids.iter().zip(&self.counts) {
            *counts.entry((EventWords::plain(word), reaction)).or_default() += rows;
        }
        let word = |((word, reaction), rows)| EventWord { word, rows, reaction };
        let mut words: Vec<_> = counts.into_iter().map(word).collect();
        words.sort_by_key(|word| Reverse(word.rows));
        let found = with_counts(words.iter().map(|own| (&own.word, own.rows)));
        let Some(rule) = rule else {
            let question = format!(
                "{file}: the event words are {found}; say which are likes with {LIKES}, and which are dislikes with {DISLIKES}"
            );
            reading
                .questions
                .add(question, likeliest_meaning(name, words.iter().map(|own| &*own.word)));
            return Ok(words);
        };
        // A misspelt word would leave no likes, or make a like of every rejection.
        let (needed, setting) = match rule.likes[..] {
            [] => (Reaction::Dislike, DISLIKES),
            _ => (Reaction::Like, LIKES),
        };
        ensure!(
            reading.purpose != Purpose::Training
                || *rule == EventWords::standard()
                || words.iter().any(|word| word.reaction == needed),
            Setting,
            "{file}: no row has a word that {setting} gives; the event words are {found}"
        );
        Ok(words)
    }
}

/// Which of a column's words, given commonest first, are likes or dislikes, going by them and by its name.
pub fn likeliest_meaning<'a>(name: &str, words: impl Iterator<Item = &'a str>) -> Answer {
    let words: Vec<_> = words.filter(|word| !word.is_empty() && !word.contains(',')).collect();
    let all = |passes: fn(&str) -> bool| {
        let passed: Vec<_> = words.iter().copied().filter(|word| passes(word)).collect();
        (!passed.is_empty()).then(|| passed.join(","))
    };
    let says_yes =
        |word: &str| word == "x" || field::rating(word.as_bytes(), Numbers::Either) == Some(1.0);
    match (all(names::is_rejection), all(says_yes), all(names::is_verb)) {
        (Some(rejections), ..) => answer![DISLIKES => rejections],
        (_, Some(yes), _) if names::is_rejection(name) => answer![DISLIKES => yes],
        (_, Some(likes), _) | (.., Some(likes)) => answer![LIKES => likes],
        _ => answer![LIKES => words.first().unwrap_or(&"")],
    }
}
