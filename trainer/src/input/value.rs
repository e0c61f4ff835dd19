//! Typed values, from Parquet or from a program. Each becomes the field that a text file would
//! have, which is why the same rows give the same result in every format.

use std::borrow::Cow;
use std::io::Write;
use std::time::SystemTime;

use jiff::fmt::temporal::DateTimePrinter;
use jiff::{SignedDuration, Timestamp, civil};

use super::field::LIST_MARK;
use super::records::{Known, Need, Row};
use super::time::RANGE;
use crate::data::format_time;

/// One value of one row.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value<'a> {
    /// No value.
    Missing,
    /// Text.
    Text(Cow<'a, str>),
    /// Text that has not been checked to be UTF-8.
    Bytes(&'a [u8]),
    /// True or false.
    Bool(bool),
    /// A whole number.
    Integer(i128),
    /// A number. NaN is no value, and a whole number is the same id as the integer.
    Float(f32),
    /// The same, in double precision.
    Double(f64),
    /// `digits` ÷ 10^`scale`.
    Decimal {
        /// The number without its decimal point.
        digits: i128,
        /// How many digits follow the point.
        scale: u8,
    },
    /// A UUID, which is the same id as its lower-case text with hyphens.
    Uuid([u8; 16]),
    /// A date or a moment, in milliseconds since 1970 UTC.
    Time(i64),
    /// A time of day, in milliseconds since midnight.
    TimeOfDay(i64),
    /// Several values, such as a basket's items or an item's tags.
    List(Vec<Value<'a>>),
}

impl Value<'_> {
    /// Appends the value's text.
    pub(super) fn spell(&self, out: &mut Vec<u8>) {
        // Writing to memory cannot fail.
        match *self {
            Self::Missing => {}
            Self::Text(ref text) => out.extend(text.as_bytes()),
            Self::Bytes(bytes) => out.extend(bytes),
            Self::Bool(truth) => _ = write!(out, "{truth}"),
            Self::Integer(number) => spell_integer(number, out),
            Self::Float(number) if number.is_nan() => {}
            // Above 2^24 the shortest spelling of a whole number is no longer all of its digits.
            Self::Float(number) if number.abs() < 1.6e7 && spell_half(number.into(), out) => {}
            Self::Float(number) => _ = write!(out, "{number}"),
            Self::Double(number) if number.is_nan() || spell_half(number, out) => {}
            Self::Double(number) => _ = write!(out, "{number}"),
            Self::Decimal { digits, scale } => {
                let sign = if digits < 0 { "-" } else { "" };
                let all = format!("{:01$}", digits.unsigned_abs(), usize::from(scale) + 1);
                let (whole, fraction) = all.split_at(all.len() - usize::from(scale));
                let fraction = fraction.trim_end_matches('0');
                let point = if fraction.is_empty() { "" } else { "." };
                _ = write!(out, "{sign}{whole}{point}{fraction}");
            }
            Self::Uuid(bytes) => {
                let mut text = [0; uuid::fmt::Hyphenated::LENGTH];
                out.extend(
                    uuid::Uuid::from_bytes(bytes).hyphenated().encode_lower(&mut text).bytes(),
                );
            }
            Self::Time(time) => match Timestamp::from_millisecond(time) {
                Ok(time) => _ = DateTimePrinter::new().print_timestamp(&time, out),
                Err(_) => out.extend(format_time(time).bytes()),
            },
            Self::TimeOfDay(time) => {
                let clock = civil::Time::midnight().wrapping_add(SignedDuration::from_millis(time));
                _ = DateTimePrinter::new().print_time(&clock, out);
            }
            Self::List(ref members) => members.iter().for_each(|member| {
                out.push(LIST_MARK);
                member.spell(out);
            }),
        }
    }
}

/// A copy of fixed length needs no call, and no branch on a length that changes from row to row.
#[inline]
fn append_first<const N: usize>(bytes: [u8; N], length: usize, out: &mut Vec<u8>) {
    let end = out.len() + length;
    out.extend_from_slice(&bytes);
    out.truncate(end);
}

/// A number below 10^8 with a digit in each byte, the first in the lowest. Each step halves all of
/// the groups at once, and divides by multiplying: 10486 / 2^20 ≈ 1/100, and 103 / 2^10 ≈ 1/10.
#[inline]
fn eight_digits(number: u64) -> u64 {
    let fours = (number / 10_000) | ((number % 10_000) << 32);
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007f_0000_007f;
    let twos = hundreds | ((fours - 100 * hundreds) << 16);
    let tens = ((twos * 103) >> 10) & 0x000f_000f_000f_000f;
    tens | ((twos - 10 * tens) << 8)
}

#[inline]
fn spell_integer(number: i128, out: &mut Vec<u8>) {
    match i64::try_from(number) {
        Ok(digit @ 0..=9) => out.push(b'0' + digit as u8),
        Ok(short @ 10..100_000_000) => {
            let digits = eight_digits(short as u64);
            let zeros = digits.trailing_zeros() / 8;
            let text = (digits | u64::from_le_bytes([b'0'; 8])) >> (8 * zeros);
            append_first(text.to_le_bytes(), 8 - zeros as usize, out);
        }
        Ok(number) => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
        Err(_) => _ = write!(out, "{number}"),
    }
}

/// Spells a number if it is whole or a half, as ids and most ratings are. The general
/// formatter is many times slower.
#[inline]
fn spell_half(number: f64, out: &mut Vec<u8>) -> bool {
    let halves = (2.0 * number) as i64;
    let is_half = number.abs() < 1e15 && halves as f64 == 2.0 * number;
    if is_half {
        if halves < 0 {
            out.push(b'-');
        }
        spell_integer((halves.abs() / 2).into(), out);
        append_first(*b".5", 2 * (halves & 1) as usize, out);
    }
    is_half
}

macro_rules! values_from {
    ($($type:ty => $value:expr),* $(,)?) => {$(
        impl<'a> From<$type> for Value<'a> {
            #[inline]
            fn from(value: $type) -> Self {
                $value(value)
            }
        }
    )*};
}

fn text<'a>(text: impl Into<Cow<'a, str>>) -> Value<'a> {
    Value::Text(text.into())
}

fn integer<'a>(number: impl Into<i128>) -> Value<'a> {
    Value::Integer(number.into())
}

fn moment<'a>(time: SystemTime) -> Value<'a> {
    Value::Time(Timestamp::try_from(time).map_or(i64::MAX, Timestamp::as_millisecond))
}

values_from! {
    &'a str => text, &'a String => text, String => text,
    i8 => integer, i16 => integer, i32 => integer, i64 => integer,
    u8 => integer, u16 => integer, u32 => integer, u64 => integer,
    usize => |number| integer(number as u64),
    f32 => Value::Float, f64 => Value::Double, bool => Value::Bool, SystemTime => moment,
}

impl<'a, T: Into<Value<'a>>> From<Option<T>> for Value<'a> {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Missing, Into::into)
    }
}

impl<'a, T: Into<Value<'a>>> From<Vec<T>> for Value<'a> {
    fn from(members: Vec<T>) -> Self {
        Self::List(members.into_iter().map(Into::into).collect())
    }
}

/// A row that is being filled in.
pub struct Fields<'row> {
    pub(super) row: &'row mut Row,
    /// `[columns]`
    pub(super) needs: &'row [Need],
}

impl Fields<'_> {
    /// Gives the next column its value.
    pub fn push<'a>(&mut self, value: impl Into<Value<'a>>) {
        self.push_with(|| value.into());
    }

    /// The same, but `value` is not called for a column that has turned out to be of no use.
    #[inline]
    pub fn push_with<'a>(&mut self, value: impl FnOnce() -> Value<'a>) {
        let need = self.needs.get(self.row.width()).copied().unwrap_or(Need::Text);
        let value = if need == Need::Nothing { Value::Missing } else { value() };
        // Inlined into a caller that knows the kind of value, these matches cost nothing.
        match value {
            Value::Double(number) => self.row.foretell(Known::Number(number)),
            Value::Time(time) => self.row.foretell(Known::Time(time)),
            _ => {}
        }
        self.row.push_with(|out| match value {
            Value::Bytes(bytes) => out.extend_from_slice(bytes),
            Value::Integer(number) => spell_integer(number, out),
            Value::Time(time) if need == Need::Time && RANGE.contains(&time) => {}
            other => other.spell(out),
        });
    }
}

/// A tuple or array of things that are [`Value`]s.
pub trait IntoRow {
    /// Pushes each value in turn.
    fn fill(self, fields: &mut Fields);
}

impl<'a, T: Into<Value<'a>>, const N: usize> IntoRow for [T; N] {
    fn fill(self, fields: &mut Fields) {
        self.into_iter().for_each(|value| fields.push(value));
    }
}

macro_rules! rows_from_tuples {
    ($(($($type:ident $at:tt),*))*) => {$(
        impl<'a, $($type: Into<Value<'a>>),*> IntoRow for ($($type,)*) {
            fn fill(self, fields: &mut Fields) {
                $(fields.push(self.$at);)*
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

#[test]
fn numbers_are_spelled_as_the_general_formatter_spells_them() {
    let spelled = |value: Value| {
        let mut text = Vec::new();
        value.spell(&mut text);
        String::from_utf8(text).unwrap()
    };
    // Every group of four digits, in each place and in both.
    for number in (0..=10_000).flat_map(|four: i64| [four, four * 10_000, four * 10_001, -four]) {
        assert_eq!(spelled(number.into()), number.to_string());
    }
    for number in [0.0, 7.0, 4.5, -0.5, -12.5, 0.1, 3.25, 16_777_216.0, 3e9, 1e15, 1e300] {
        assert_eq!(spelled(Value::Double(number)), number.to_string());
        assert_eq!(spelled(Value::Float(number as f32)), (number as f32).to_string());
    }
}
