//! Typed values, each as the field that a text file would have. That is why the same rows give the
//! same result in every format.

use std::io::Write;
use std::time::SystemTime;

use jiff::Timestamp;

use super::batch::Fields;
use crate::data::format_time;
use crate::input::field::{self, LIST_MARK};

/// Text, a number, a truth value, a time, a `Vec` of those, or an `Option` of any.
pub trait Value {
    /// Appends its text.
    fn spell(&self, out: &mut Vec<u8>);
}

impl Fields {
    #[inline]
    pub(super) fn push_value(&mut self, value: &(impl Value + ?Sized)) {
        self.push_with(|out| value.spell(out));
    }
}

/// A float, which holds every whole number below `exact`. Above that it is written as a
/// spreadsheet would write it, and so is refused as an id. NaN is no value.
#[inline]
pub(super) fn spell_float(number: f64, exact: f64, out: &mut Vec<u8>) {
    match number {
        _ if number.is_nan() => {}
        _ if number.abs() >= exact => out.extend(format!("{number:E}").replace('E', "E+").bytes()),
        _ if number as i64 as f64 == number => (number as i64).spell(out),
        _ => _ = write!(out, "{number}"),
    }
}

/// A blob. One of 16 bytes that are not text is a UUID.
pub(super) fn spell_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    match uuid::Uuid::from_slice(bytes) {
        Ok(uuid) if !bytes.iter().all(u8::is_ascii_graphic) => _ = write!(out, "{uuid}"),
        _ => out.extend_from_slice(field::trim(bytes)),
    }
}

macro_rules! values {
    ($($($type:ty),+ => |$value:ident, $out:ident| $spell:expr;)*) => {$($(
        impl Value for $type {
            #[inline]
            fn spell(&self, $out: &mut Vec<u8>) {
                let $value = self;
                $spell
            }
        }
    )+)*};
}

values! {
    str, String => |text, out| out.extend_from_slice(field::trim(text.as_bytes()));
    i8, i16, i32, i64, i128, u8, u16, u32, u64, usize =>
        |number, out| out.extend_from_slice(itoa::Buffer::new().format(*number).as_bytes());
    f64 => |number, out| spell_float(*number, 2f64.powi(53), out);
    f32 => |number, out| match number.fract().abs() > 0.0 {
        true => _ = write!(out, "{number}"),
        false => spell_float((*number).into(), 2f64.powi(24), out),
    };
    bool => |truth, out| _ = write!(out, "{truth}");
    SystemTime => |time, out| {
        format_time(Timestamp::try_from(*time).map_or(i64::MAX, Timestamp::as_millisecond)).spell(out)
    };
}

impl<T: Value + ?Sized> Value for &T {
    fn spell(&self, out: &mut Vec<u8>) {
        T::spell(self, out);
    }
}

impl<T: Value> Value for Option<T> {
    fn spell(&self, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.spell(out));
    }
}

impl<T: Value> Value for Vec<T> {
    fn spell(&self, out: &mut Vec<u8>) {
        for member in self {
            out.push(LIST_MARK);
            member.spell(out);
        }
    }
}

/// A tuple or array of [`Value`]s.
pub trait IntoRow {
    /// Visits each value in turn.
    fn each(&self, visit: impl FnMut(&dyn Value));
}

impl<T: Value, const N: usize> IntoRow for [T; N] {
    fn each(&self, mut visit: impl FnMut(&dyn Value)) {
        self.iter().for_each(|value| visit(value));
    }
}

macro_rules! rows_from_tuples {
    ($(($($type:ident $at:tt),*))*) => {$(
        impl<$($type: Value),*> IntoRow for ($($type,)*) {
            fn each(&self, mut visit: impl FnMut(&dyn Value)) {
                $(visit(&self.$at);)*
            }
        }
    )*};
}

rows_from_tuples! {
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
}
