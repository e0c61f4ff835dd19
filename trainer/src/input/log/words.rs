//! Event words, such as `purchase` and `skip`.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::data::{EventWords, Interner, Reaction};
use crate::input::options::Purpose;
use crate::input::questions::{Answer, Questions, answer};
use crate::input::summary::{EventWord, Role, listed};
use crate::input::table::Row;
use crate::input::{Reading, field, names};
use crate::message::{Result, ensure, grouped, quoted};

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
        questions: &Questions,
        reactions: &mut Vec<Option<Reaction>>,
    ) -> Result<()> {
        for row in rows {
            let number = match self.words.find(row.get(column)) {
                Some(known) => known,
                None => self.words.number(&row.text(column, Role::Event, questions)?),
            } as usize;
            if number == MOST_WORDS {
                return Err(row.bad(
                    column,
                    Role::Event,
                    format!("no more than the limit of {MOST_WORDS} different event words"),
                ));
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
        let mut words: Vec<_> = counts
            .into_iter()
            .map(|((word, reaction), rows)| EventWord { word, rows, reaction })
            .collect();
        words.sort_by_key(|word| Reverse(word.rows));
        let counted: Vec<_> = words.iter().map(|word| (word.word.clone(), word.rows)).collect();
        let found = with_counts(&counted);
        let Some(rule) = rule else {
            let question = format!(
                "{file}: the event words are {found}; say which are likes with {LIKES}, and which are dislikes with {DISLIKES}"
            );
            reading.questions.add(question, likeliest_meaning(name, &counted));
            return Ok(words);
        };
        // A misspelt word would leave no likes, or make a like of every rejection.
        let (needed, setting) = if rule.likes.is_empty() {
            (Reaction::Dislike, DISLIKES)
        } else {
            (Reaction::Like, LIKES)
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
pub fn likeliest_meaning(name: &str, words: &[(String, usize)]) -> Answer {
    let all = |passes: &dyn Fn(&str) -> bool| {
        let words = words
            .iter()
            .map(|(word, _)| &**word)
            .filter(|word| !word.is_empty() && !word.contains(','));
        Some(words.filter(|word| passes(word)).collect::<Vec<_>>())
            .filter(|words| !words.is_empty())
    };
    let says_yes = |word: &str| {
        word == "x" || field::rating(word.as_bytes(), field::Numbers::Either) == Some(1.0)
    };
    match (all(&names::is_rejection), all(&says_yes)) {
        (Some(rejections), _) => answer![DISLIKES => rejections.join(",")],
        (_, Some(yes)) if names::is_rejection(name) => answer![DISLIKES => yes.join(",")],
        (_, Some(yes)) => answer![LIKES => yes.join(",")],
        _ => {
            answer![LIKES => all(&names::is_verb).or_else(|| all(&|_| true).map(|all| all[..1].to_vec())).unwrap_or_default().join(",")]
        }
    }
}

/// Values with their numbers of rows, as a question shows them.
pub fn with_counts(values: &[(String, usize)]) -> String {
    listed(values.iter().map(|(value, rows)| format!("{} ({})", quoted(value), grouped(*rows))))
}
