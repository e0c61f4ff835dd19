//! A list of items, such as those in stock.

use std::mem::replace;

use encoding_rs::Encoding;
use hashbrown::HashSet;

use super::choose_ids;
use crate::data::Ids;
use crate::input::log::ids::Numbering;
use crate::input::roles::Chooser;
use crate::input::summary::Role;
use crate::input::table::{Hints, Holds, Row, Source, read_tables};
use crate::input::{field, names};
use crate::message::{Message, Result, counted};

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
    read_tables(source, &hints, |mut table| {
        let mut chooser = Chooser::new(&table);
        let is_one_line = table.header.is_none()
            && table.sample().len() == 1
            && table.sample().flat_map(Row::filled).skip(1).any(|id| known.contains(id));
        let (columns, stock) = match table.width {
            width if width == 1 || is_one_line => (0..width, Vec::new()),
            _ => {
                let column = choose_ids(&mut chooser, Some(items))?;
                (column..column + 1, stock_columns(&chooser))
            }
        };
        while let Some(batch) = table.next()? {
            'rows: for row in batch.rows() {
                for &(column, kind) in &stock {
                    if is_sold_out(row, column, kind)? {
                        out_of_stock += 1;
                        continue 'rows;
                    }
                }
                columns.clone().try_for_each(|column| ids.read(row, column).map(drop))?;
            }
        }
        Ok(())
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

fn stock_columns(chooser: &Chooser) -> Vec<(usize, Stock)> {
    let mut has_level = false;
    let kind = |column| match chooser.name(column) {
        name if is_phrase(SOLD_OUT, name.as_bytes()) => (column, Stock::Lack),
        name if names::is_stock(name) && !replace(&mut has_level, true) => (column, Stock::Level),
        _ => (column, Stock::Status),
    };
    let untitled = chooser.free(|column| Role::Title.rank(chooser.name(column)) != Some(0));
    untitled.into_iter().map(kind).collect()
}

fn is_sold_out(row: Row, column: usize, kind: Stock) -> Result<bool> {
    let (value, numbers) = (row.get(column), row.numbers());
    let number = field::rating(value, numbers).or_else(|| field::count(value, numbers));
    Ok(match (kind, number) {
        (Stock::Level, Some(units)) => units <= 0.0,
        (Stock::Lack, Some(flag)) => flag > 0.0,
        (Stock::Lack, _) if value.eq_ignore_ascii_case(b"x") => true,
        _ if is_phrase(SOLD_OUT, value) => true,
        (Stock::Status, _) => false,
        _ if field::is_missing(value) || is_phrase(ON_SALE, value) => false,
        // As in "10+" and "> 5".
        (Stock::Level, _) if value.iter().any(|byte| matches!(byte, b'1'..=b'9')) => false,
        _ => {
            let expected = r#"a quantity, yes, no, "in stock" or "sold out""#;
            return Err(row.bad(column, "stock", expected));
        }
    })
}

/// Whether a text is one of these phrases, perhaps after `is`, `temporarily` or schema.org's address.
fn is_phrase(phrases: &str, text: &[u8]) -> bool {
    let last =
        text.rsplit(|&byte| byte == b'/').next().filter(|last| last.len() < 40).unwrap_or_default();
    let letters = String::from_utf8_lossy(last)
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphabetic(), "");
    let bare =
        ["is", "temporarily", "currently"].iter().find_map(|word| letters.strip_prefix(word));
    names::among(phrases, bare.unwrap_or(&letters))
}
