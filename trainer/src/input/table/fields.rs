//! Fields of text. A typed value becomes the field that a text file would have, which is why the
//! same rows give the same result in every format.

use std::ops::Range;

use crate::input::field::{self, LIST_MARK};

pub const EXACT_IN_F64: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
pub const EXACT_IN_F32: f64 = (1u64 << f32::MANTISSA_DIGITS) as f64;

/// Fields, without the blanks around them, in one allocation.
#[derive(Default)]
pub struct Fields {
    pub(super) text: Vec<u8>,
    pub(super) spans: Vec<Range<usize>>,
}

impl Fields {
    #[inline]
    pub fn get(&self, at: usize) -> &[u8] {
        &self.text[self.spans[at].clone()]
    }

    #[inline]
    pub fn push_text(&mut self, text: impl AsRef<[u8]>) {
        let text = field::trim(text.as_ref());
        self.push_slices(text, [text]);
    }

    /// Adds slices of one text, which is copied once.
    #[inline]
    pub fn push_slices<'t>(&mut self, text: &'t [u8], slices: impl IntoIterator<Item = &'t [u8]>) {
        for slice in slices {
            let start = self.text.len() + (slice.as_ptr().addr() - text.as_ptr().addr());
            self.spans.push(start..start + slice.len());
        }
        self.text.extend_from_slice(text);
    }

    #[inline]
    pub fn push_integer(&mut self, number: impl itoa::Integer) {
        self.push_text(itoa::Buffer::new().format(number));
    }

    /// Its type holds every whole number below `exact`. Above that it is written as a spreadsheet
    /// would write it, and so is refused as an id. NaN is no value.
    #[inline]
    pub fn push_float(&mut self, number: impl Into<f64> + ToString + Copy, exact: f64) {
        match number.into() {
            wide if wide.is_nan() => self.push_text(""),
            wide if wide.abs() >= exact => self.push_text(format!("{wide:E}").replace('E', "E+")),
            wide if wide as i64 as f64 == wide => self.push_integer(wide as i64),
            _ => self.push_text(number.to_string()),
        }
    }

    /// One of 16 bytes that are not text is a UUID.
    pub fn push_blob(&mut self, bytes: &[u8]) {
        match uuid::Uuid::from_slice(bytes) {
            Ok(uuid) if !bytes.iter().all(u8::is_ascii_graphic) => self.push_text(uuid.to_string()),
            _ => self.push_text(bytes),
        }
    }

    pub fn push_list(&mut self, members: &Self) {
        let marked = (0..members.spans.len()).flat_map(|at| [&[LIST_MARK], members.get(at)]);
        self.push_text(Vec::from_iter(marked).concat());
    }
}
