//! Typed values, each as the field that a text file would have. That is why the same rows give the
//! same result in every format.

use csv::ByteRecord;

use crate::input::field::{self, LIST_MARK};

/// Adds typed values to some fields.
pub trait PushValue {
    fn push_text(&mut self, text: impl AsRef<[u8]>);

    #[inline]
    fn push_integer(&mut self, number: impl itoa::Integer) {
        self.push_text(itoa::Buffer::new().format(number));
    }

    /// Its type holds every whole number below `exact`. Above that it is written as a spreadsheet
    /// would write it, and so is refused as an id. NaN is no value.
    #[inline]
    fn push_float(&mut self, number: impl Into<f64> + ToString + Copy, exact: f64) {
        match number.into() {
            wide if wide.is_nan() => self.push_text(""),
            wide if wide.abs() >= exact => self.push_text(format!("{wide:E}").replace('E', "E+")),
            wide if wide as i64 as f64 == wide => self.push_integer(wide as i64),
            _ => self.push_text(number.to_string()),
        }
    }

    /// One of 16 bytes that are not text is a UUID.
    fn push_blob(&mut self, bytes: &[u8]) {
        match uuid::Uuid::from_slice(bytes) {
            Ok(uuid) if !bytes.iter().all(u8::is_ascii_graphic) => self.push_text(uuid.to_string()),
            _ => self.push_text(bytes),
        }
    }

    fn push_list(&mut self, members: &ByteRecord) {
        let marked = members.iter().flat_map(|member| [&[LIST_MARK], member]);
        self.push_text(Vec::from_iter(marked).concat());
    }
}

pub const EXACT_IN_F64: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;
pub const EXACT_IN_F32: f64 = (1u64 << f32::MANTISSA_DIGITS) as f64;

impl PushValue for ByteRecord {
    #[inline]
    fn push_text(&mut self, text: impl AsRef<[u8]>) {
        self.push_field(field::trim(text.as_ref()));
    }
}
