//! A catalogue's tags. They can be a safety filter, so no way of writing one may hide it.

use hashbrown::{HashMap, HashSet};
use pocketrec_formats::{MAX_TAGS, MAX_TEXT};

use crate::data::{Catalogue, Description, normalised, tag_key};
use crate::input::field::{self, Numbers};
use crate::input::summary::Role;
use crate::input::table::{Row, Table};
use crate::message::{Result, ensure, error, quoted};

crate::message::mentions!(FILTER_TAGS);

pub struct TagColumn {
    column: usize,
    /// The one tag that a column of 0 and 1 stands for.
    flag: Option<String>,
    /// RecBole's `token_seq` columns part their tags with spaces.
    is_spaced: bool,
}

impl TagColumn {
    pub fn new(table: &Table, column: usize) -> Self {
        let name = normalised(&table.label(column));
        let is_switch = |value| matches!(field::rating(value, table.numbers()), Some(0.0 | 1.0));
        let is_flag = !table.is_empty(column)
            && table.sampled(column).all(is_switch)
            && !Role::Tags.fits(&name);
        Self { column, is_spaced: name.ends_with(":token_seq"), flag: is_flag.then_some(name) }
    }

    /// Appends a row's tags.
    pub fn append(&self, row: Row, tags: &mut Vec<String>) -> Result<()> {
        let value = row.get(self.column);
        if let Some(flag) = self.flag.as_ref().filter(|_| !field::is_missing(value)) {
            let switch = field::rating(value, Numbers::Either)
                .filter(|&switch| switch == 0.0 || switch == 1.0);
            let switch = switch
                .ok_or_else(|| row.bad(self.column, Role::Tags, "0 or 1, as in the rows above"))?;
            tags.extend((switch == 1.0).then(|| flag.clone()));
            return Ok(());
        }
        let parts = |byte: &u8| b"|;,\t\n".contains(byte) || self.is_spaced && *byte == b' ';
        let members = names_of_objects(value).or_else(|| field::list(value));
        for tag in
            members.unwrap_or_else(|| value.split(parts).collect()).into_iter().map(field::trim)
        {
            match str::from_utf8(tag) {
                Ok(text) if field::is_missing(tag) || text == "(no genres listed)" => {}
                Ok(text) => tags.push(normalised(text)),
                Err(_) => _ = row.text(self.column, Role::Tags)?,
            }
        }
        Ok(())
    }
}

/// The names in a list of objects that was saved as text, in JSON or as Python prints it:
/// `[{'id': 1, 'name': 'crime'}]`. An object with no `name` gives its first value that is text.
fn names_of_objects(value: &[u8]) -> Option<Vec<&[u8]>> {
    let mut rest = value.strip_prefix(b"[")?.trim_ascii_start().strip_prefix(b"{")?;
    let (mut names, mut name, mut key) = (Vec::new(), None, None);
    while let [first, after @ ..] = rest {
        rest = after;
        match first {
            b'\'' | b'"' => {
                let closes = |at: &usize| after[*at] == *first && !after[..*at].ends_with(b"\\");
                let (text, closed) = after.split_at((0..after.len()).find(closes)?);
                rest = &closed[1..];
                if rest.trim_ascii_start().starts_with(b":") {
                    key = Some(text);
                } else if name.is_none() || key.is_some_and(|key| key.eq_ignore_ascii_case(b"name"))
                {
                    name = Some(text);
                }
            }
            b'}' => names.extend(name.take()),
            _ => {}
        }
    }
    Some(names)
}

/// Gives each tag one spelling, whatever its letter case: the commonest, or in a tie the one in
/// lower case. Then finds those that were `chosen` to filter on. Returns how many tags there are.
pub fn unify(catalogue: &mut Catalogue, chosen: &[String]) -> Result<usize> {
    let descriptions = &mut catalogue.descriptions;
    let mut uses = HashMap::<&str, usize>::new();
    for tag in descriptions.iter().flat_map(|item| &item.tags) {
        *uses.entry(tag).or_default() += 1;
    }
    let mut uses: Vec<_> = uses.into_iter().map(|(tag, uses)| (uses, tag)).collect();
    uses.sort_unstable();
    let spellings: HashMap<_, _> =
        uses.iter().map(|&(_, tag)| (tag_key(tag), tag.to_owned())).collect();
    let has_variants = spellings.len() < uses.len();
    for Description { tags, .. } in descriptions {
        for tag in tags.iter_mut().filter(|_| has_variants) {
            tag.clone_from(&spellings[&tag_key(tag)]);
        }
        tags.sort_unstable();
        tags.dedup();
    }
    let spelled = |tag: &String| {
        let found = spellings.get(&tag_key(tag)).filter(|tag| tag.len() <= MAX_TEXT);
        found.cloned().ok_or_else(|| {
            error!(Setting, "{FILTER_TAGS} gives {}, which no item has", quoted(tag))
        })
    };
    let chosen: HashSet<_> = chosen.iter().map(spelled).collect::<Result<_>>()?;
    let count = chosen.len();
    ensure!(
        count <= MAX_TAGS,
        Setting,
        "{FILTER_TAGS} gives {count} tags, and a file holds at most {MAX_TAGS}"
    );
    catalogue.chosen_tags = (!chosen.is_empty()).then(|| chosen.into_iter().collect());
    Ok(spellings.len())
}
