//! What a model says of itself and of its items.

use core::ffi::c_char;

use pocketrec_runtime::{Error, Model};

use crate::caller::Caller;
use crate::open::pocketrec_model;
use crate::status::*;
use crate::storage::Storage;

/// Holds any id, title, tag, name or label, with its zero.
#[allow(dead_code, reason = "only C uses it")]
pub const POCKETREC_TEXT_BYTES: usize = 256;

/// What a model says of itself.
#[repr(C)]
pub struct pocketrec_info {
    /// Names this file. Store it for pocketrec_reopen.
    pub stamp: u32,
    /// The file's length.
    pub file_bytes: u32,
    /// The scratch that any query needs. It may start at any address.
    pub scratch_bytes: u32,
    /// Items are numbered by row, from 0. Rows belong to one file, so store ids, never rows.
    pub items: u32,
    /// 0 unless the model was trained with --keep-users.
    pub users: u32,
    /// How many tags the file has.
    pub tags: u32,
    /// The lowest rating that a history may hold, if `has_rating_scale`.
    pub min_rating: f32,
    /// The highest.
    pub max_rating: f32,
    /// Without a scale, every entry of a history counts as a like.
    pub has_rating_scale: bool,
    /// Whether predictions are ratings on that scale.
    pub predicts_ratings: bool,
    /// Whether a query can have `most_per_group`.
    pub has_groups: bool,
}

impl Caller {
    fn give_found<T>(self, out: *mut T, found: Result<Option<T>, Error>) -> Outcome {
        self.give(out, found?.ok_or(POCKETREC_NOT_FOUND)?)
    }

    fn give_model_text(
        self,
        model: *const pocketrec_model,
        out: *mut c_char,
        size: usize,
        ask: impl FnOnce(&mut Model<Storage>) -> Outcome<&str>,
    ) -> Outcome {
        let mut model = self.model(model);
        self.give_text(out, size, model.as_mut().map_err(|status| *status).and_then(ask))
    }
}

/// Fills in `info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_describe(
    model: *const pocketrec_model,
    info: *mut pocketrec_info,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        let model = c.get(model)?;
        let scale = model.rating_scale();
        let described = pocketrec_info {
            stamp: model.stamp().0,
            file_bytes: model.file_bytes(),
            scratch_bytes: model.scratch_bytes() as u32,
            items: model.items(),
            users: model.users(),
            tags: model.tag_count(),
            min_rating: scale.map_or(0.0, |scale| scale.min),
            max_rating: scale.map_or(0.0, |scale| scale.max),
            has_rating_scale: scale.is_some(),
            predicts_ratings: model.predicts_ratings(),
            has_groups: model.has_groups(),
        };
        c.give(info, described)
    })
}

/// Copies out the kind of model, such as "cdae".
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_name(
    model: *const pocketrec_model,
    out: *mut c_char,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give_model_text(model, out, size, |model| Ok(model.name()?)))
}

/// Copies out the version label given to `pocketrec train --label`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_label(
    model: *const pocketrec_model,
    out: *mut c_char,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give_model_text(model, out, size, |model| Ok(model.label()?)))
}

/// The row of the item with exactly this id, or POCKETREC_NOT_FOUND.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_find(
    model: *const pocketrec_model,
    id: *const c_char,
    row: *mut u32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give_found(row, c.model(model)?.find(c.text(id)?)))
}

/// Copies out a row's id. An id is never cut short: unless this succeeds, `out` is left empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_id(
    model: *const pocketrec_model,
    row: u32,
    out: *mut c_char,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give_model_text(model, out, size, |model| Ok(model.id(row)?)))
}

/// Copies out a row's title, or returns POCKETREC_NOT_FOUND. One that is too long for `out` is cut
/// at the end of a character.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_title(
    model: *const pocketrec_model,
    row: u32,
    out: *mut c_char,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| {
        c.give_model_text(model, out, size, |model| {
            let title = model.title(row)?.ok_or(POCKETREC_NOT_FOUND)?;
            Ok((0..size.min(title.len() + 1)).rev().find_map(|len| title.get(..len)).unwrap_or(""))
        })
    })
}

/// The bit that stands for a tag in a pocketrec_query, or POCKETREC_NOT_FOUND. Letter case does
/// not matter.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_find_tag(
    model: *const pocketrec_model,
    name: *const c_char,
    bit: *mut u64,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give_found(bit, c.model(model)?.find_tag(c.text(name)?)))
}

/// Copies out the name of the tag whose bit is 1 << `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_tag_name(
    model: *const pocketrec_model,
    index: u32,
    out: *mut c_char,
    size: usize,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }
        .serve(|c| c.give_model_text(model, out, size, |model| Ok(model.tag_name(index)?)))
}

/// A row's tags: bit `index` is set if it has the tag that pocketrec_tag_name calls `index`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_tags(
    model: *const pocketrec_model,
    row: u32,
    tags: *mut u64,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(tags, c.model(model)?.tags(row)?))
}

/// A number that rises with how many people had the item; 0 if nothing was learned about it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_popularity(
    model: *const pocketrec_model,
    row: u32,
    popularity: *mut u16,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give(popularity, c.model(model)?.popularity(row)?))
}

/// The item's mean rating in the training log, or POCKETREC_NOT_FOUND unless `predicts_ratings`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn pocketrec_mean_rating(
    model: *const pocketrec_model,
    row: u32,
    rating: *mut f32,
) -> pocketrec_status {
    // SAFETY: the caller keeps the header's rules.
    unsafe { Caller::trusted() }.serve(|c| c.give_found(rating, c.model(model)?.mean_rating(row)))
}
