//! A list of items, such as those in stock.

use encoding_rs::Encoding;
use hashbrown::HashSet;

use super::choose_ids;
use crate::data::Ids;
use crate::input::log::ids::Numbering;
use crate::input::questions::Questions;
use crate::input::roles::Chooser;
use crate::input::summary::Role;
use crate::input::table::{Hints, Holds, Row, Source, for_each_table};
use crate::input::{field, names};
use crate::message::{Message, Result, counted, error, quoted};

crate::message::mentions!(ONLY_IN);

/// Phrases, as names or as values, in letters alone.
const SOLD_OUT: &str = "outofstock soldout unavailable notavailable notinstock nostock discontinued oos backorder backordered onbackorder";
const ON_SALE: &str =
    "instock available lowstock limited limitedstock limitedavailability preorder onsale active";

/// The items that a file lists.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct IdList {
    /// Their ids, each once.
    pub ids: Ids,
    /// How many rows were left out because none is in stock.
    pub out_of_stock: usize,
}

impl IdList {
    /// Says how many rows were left out, if any were.
    pub fn note(&self) -> Option<Message> {
        let rows = counted(self.out_of_stock, "row");
        (self.out_of_stock > 0)
            .then(|| Message::new(format!("{ONLY_IN}: left out {rows} with none in stock.")))
    }
}

/// Reads one id on each line, or the ids of any catalogue or stock list. Where a column says what is
/// in stock, by a quantity, a flag or words, a row with none is left out. `items` are the model's.
pub fn read_id_list<'a>(
    source: impl Into<Source<'a>>,
    encoding: Option<&'static Encoding>,
    items: &Ids,
) -> Result<IdList> {
    let source = source.into();
    let (name, hints) =
        (source.name.clone(), Hints { encoding, holds: Holds::Ids, ..Hints::default() });
    let (mut ids, mut out_of_stock) = (Numbering::new(Role::Id, false, false), 0);
    let known: HashSet<_> = items.iter().map(str::as_bytes).collect();
    Questions::during(|questions| {
        for_each_table(vec![source], &hints, questions, |mut table| {
            let mut chooser = Chooser::new(&table, questions);
            let is_one_line = table.header.is_none()
                && table.sample().len() == 1
                && table.sample().flat_map(Row::filled).skip(1).any(|id| known.contains(id));
            let columns = match table.width {
                width if width == 1 || is_one_line => 0..width,
                _ => choose_ids(&mut chooser, Some(items)).map(|column| column..column + 1)?,
            };
            let stock = stock_columns(&chooser, columns.len() == table.width);
            while let Some(batch) = table.next()? {
                'rows: for row in batch.rows() {
                    for &(column, kind) in &stock {
                        if is_sold_out(row, column, kind, table.numbers())? {
                            out_of_stock += 1;
                            continue 'rows;
                        }
                    }
                    columns
                        .clone()
                        .try_for_each(|column| ids.read(row, column, questions).map(drop))?;
                }
            }
            Ok(())
        })
    })?;
    items.refuse_damaged(&ids.interner.ids, ["the model", &name])?;
    Ok(IdList { ids: ids.interner.ids, out_of_stock })
}

/// What a column says of the stock.
#[derive(Clone, Copy, PartialEq)]
enum Stock {
    /// A quantity, or a flag or words for having some.
    Level,
    /// A flag for having none.
    Lack,
    /// Any words, of which some mean that there is none.
    Status,
}

fn stock_columns(chooser: &Chooser, are_all_ids: bool) -> Vec<(usize, Stock)> {
    let level = |column: &usize| {
        names::is_stock(chooser.name(*column))
            && !is_phrase(SOLD_OUT, chooser.name(*column).as_bytes())
    };
    let free =
        chooser.free(|column| !are_all_ids && Role::Title.rank(chooser.name(column)) != Some(0));
    let first_level = free.iter().copied().find(level);
    let kind = |column| match chooser.name(column) {
        name if is_phrase(SOLD_OUT, name.as_bytes()) => Stock::Lack,
        _ if Some(column) == first_level => Stock::Level,
        _ => Stock::Status,
    };
    free.into_iter().map(|column| (column, kind(column))).collect()
}

fn is_sold_out(row: Row, column: usize, kind: Stock, numbers: field::Numbers) -> Result<bool> {
    let value = row.get(column);
    let number = field::rating(value, numbers).or_else(|| field::count(value, numbers));
    Ok(match (kind, number) {
        (Stock::Level, Some(units)) => units <= 0.0,
        (Stock::Lack, Some(flag)) => flag > 0.0,
        _ if is_phrase(SOLD_OUT, value)
            || kind == Stock::Lack && value.eq_ignore_ascii_case(b"x") =>
        {
            true
        }
        _ if kind == Stock::Status || field::is_missing(value) || is_phrase(ON_SALE, value) => {
            false
        }
        // As in "10+" and "> 5".
        (Stock::Level, _) if value.iter().any(|byte| matches!(byte, b'1'..=b'9')) => false,
        _ => {
            return Err(error!(
                Input,
                "{}: column {} (stock) is {}; expected a quantity, yes, no, \"in stock\" or \"sold out\"",
                row.place(),
                column + 1,
                quoted(value)
            ));
        }
    })
}

/// Whether a text is one of these phrases, perhaps after `is`, `temporarily` or schema.org's address.
fn is_phrase(phrases: &str, text: &[u8]) -> bool {
    let last =
        text.rsplit(|&byte| byte == b'/').next().filter(|last| last.len() < 40).unwrap_or_default();
    let letters: String = last
        .iter()
        .filter(|byte| byte.is_ascii_alphabetic())
        .map(|&byte| char::from(byte).to_ascii_lowercase())
        .collect();
    let bare = ["is", "temporarily", "currently"]
        .iter()
        .find_map(|word| letters.strip_prefix(word))
        .unwrap_or(&letters);
    phrases.split(' ').any(|phrase| phrase == bare)
}
