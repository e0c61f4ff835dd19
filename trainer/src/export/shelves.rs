//! The sections for a device's home screen: the order of each series, and what is new.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};
use pocketrec_formats::Section;
use pocketrec_formats::ids::row_number_bytes;
use pocketrec_formats::shelves::MAX_NEW_ITEMS;
use pocketrec_formats::write::Sections;

use crate::data::Catalogue;

/// Fills in the sections for `ids`, which are in row order.
///
/// `popularity` is each row's, and 0 for an item that the log says too little about. `arrivals` are
/// the ids that are known to be new, such as those that the model before this one lacked.
pub fn pack(
    ids: &[&str],
    popularity: &[u16],
    catalogue: Option<&Catalogue>,
    arrivals: &[String],
    sections: &mut Sections,
) {
    if let Some(next) = catalogue.and_then(|all| next_in_series(ids, popularity, all)) {
        let size = row_number_bytes(ids.len() as u32) as usize;
        sections[Section::NextInSeries] = next
            .iter()
            .flat_map(|&row| (row as u32).to_le_bytes().into_iter().take(size))
            .collect();
    }
    let new = new_items(ids, popularity, catalogue, arrivals);
    sections[Section::NewItems] = new.iter().flat_map(|&row| (row as u32).to_le_bytes()).collect();
}

/// The row that follows each row in its series, or else the row itself. Of several editions of one
/// volume, the most popular is the one that follows.
fn next_in_series(ids: &[&str], popularity: &[u16], catalogue: &Catalogue) -> Option<Vec<usize>> {
    let mut volumes: Vec<(&str, f32, usize)> = (ids.iter().enumerate())
        .filter_map(|(row, id)| {
            let item = catalogue.get(id).filter(|item| !item.group.is_empty())?;
            Some((item.group.as_str(), item.order?, row))
        })
        .collect();
    let preferred = |row: usize| (Reverse(popularity[row]), ids[row]);
    volumes.sort_by(|a, b| {
        (a.0.cmp(b.0).then(a.1.total_cmp(&b.1))).then_with(|| preferred(a.2).cmp(&preferred(b.2)))
    });
    let mut next: Vec<usize> = (0..ids.len()).collect();
    for series in volumes.chunk_by(|a, b| a.0 == b.0) {
        let editions = || series.chunk_by(|a, b| a.1 == b.1);
        for (volume, following) in editions().zip(editions().skip(1)) {
            volume.iter().for_each(|&(.., row)| next[row] = following[0].2);
        }
    }
    next.iter().enumerate().any(|(row, &next)| next != row).then_some(next)
}

/// The rows of the arrivals. Without any, those of the items that only the catalogue knows, unless
/// they are most of it, which shows only that the log is small. Nothing here depends on a count that
/// the file does not hold already.
///
/// Catalogues grow at their end, so later items come first.
fn new_items(
    ids: &[&str],
    popularity: &[u16],
    catalogue: Option<&Catalogue>,
    arrivals: &[String],
) -> Vec<usize> {
    let arrivals: HashSet<&str> = arrivals.iter().map(String::as_str).collect();
    let mut rows: Vec<usize> = (0..ids.len()).filter(|&row| arrivals.contains(ids[row])).collect();
    if rows.is_empty() {
        let is_listed = |row: usize| catalogue.is_some_and(|all| all.get(ids[row]).is_some());
        rows.extend((0..ids.len()).filter(|&row| popularity[row] == 0 && is_listed(row)));
        if 2 * rows.len() > ids.len() {
            return Vec::new();
        }
    }
    let listed = catalogue.into_iter().flat_map(Catalogue::iter);
    let places: HashMap<&str, usize> = listed.map(|(id, _)| id).zip(1..).collect();
    rows.sort_by_key(|&row| (Reverse(places.get(ids[row]).copied()), ids[row]));
    rows.truncate(MAX_NEW_ITEMS);
    rows
}
