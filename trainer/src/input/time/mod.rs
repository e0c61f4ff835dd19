//! Dates and times, as milliseconds since 1970 UTC.

mod column;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use jiff::civil::{Date, DateTime, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;

pub(super) use self::column::TimeColumn;
use super::field::{self, Numbers};
use super::options::DateOrder;
use crate::message::{Result, error, quoted};

const DAY: i64 = 86_400_000;
/// March 1973. A smaller number is a position or a count, and no count of seconds since 1970.
const FIRST_EPOCH: i64 = 100_000_000_000;
/// The years 1 to 9998.
pub const RANGE: RangeInclusive<i64> = -62_135_596_800_000..=253_370_764_799_999;

const EXPECTED: &str = "a time such as 2024-01-31, 2024-01-31T12:00:00Z, 31 Jan 2024 or 1706702400";

/// What a field can mean.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Reading {
    /// A bare number.
    Epoch(i64),
    Plain(i64),
    /// A date that exists in only this order, like 31/01/2024.
    Only(DateOrder, i64),
    Either {
        day_first: i64,
        month_first: i64,
    },
}

/// The text, with plain spaces for the narrow and no-break ones that date formatters write.
fn spaced(field: &[u8]) -> Option<Cow<'_, str>> {
    let text = str::from_utf8(field).ok()?;
    Some(if text.is_ascii() { text.into() } else { text.replace(char::is_whitespace, " ").into() })
}

/// `2024-01-31T14:30:00`, perhaps with a space or a final `Z`. Most large logs have this form, and
/// reading it here is several times faster than through a parser of every ISO form.
#[inline]
fn usual_iso(field: &[u8]) -> Option<i64> {
    let text: &[u8; 19] = field.strip_suffix(b"Z").unwrap_or(field).try_into().ok()?;
    let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _] = text
    else {
        return None;
    };
    let pair = |at: usize| {
        let [tens, ones] = [text[at], text[at + 1]].map(|byte| byte.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| i64::from(tens * 10 + ones))
    };
    let (hour, minute, second) = (pair(11)?, pair(14)?, pair(17)?);
    let midnight = date(pair(0)? * 100 + pair(2)?, pair(5)?, pair(8)?)?;
    (hour < 24 && minute < 60 && second < 60)
        .then_some(midnight + ((hour * 60 + minute) * 60 + second) * 1000)
}

fn read(field: &[u8]) -> Option<Reading> {
    if let Some(time) = usual_iso(field).filter(|time| RANGE.contains(time)) {
        return Some(Reading::Plain(time));
    }
    let text = &*spaced(field)?;
    let reading = epoch(text)
        .or_else(|| iso(text))
        .or_else(|| numeric_date(text))
        .or_else(|| named_date(text));
    let reading = reading.or_else(|| fractional_epoch(field))?;
    let (Reading::Epoch(time)
    | Reading::Plain(time)
    | Reading::Only(_, time)
    | Reading::Either { day_first: time, .. }) = reading;
    RANGE.contains(&time).then_some(reading)
}

/// Seconds, milliseconds, microseconds or nanoseconds: the unit that gives a date before 5138.
fn epoch(text: &str) -> Option<Reading> {
    let number: i64 = text.strip_suffix(".0").unwrap_or(text).parse().ok()?;
    Some(match number.unsigned_abs() {
        ..100_000_000_000 => Reading::Epoch(number * 1000),
        // As milliseconds or microseconds these would fall in 1976, or beyond the year 2500.
        190_001_010_000..=210_001_010_000
        | 19_000_101_000_000..=21_000_101_000_000
        | 19_000_101_000_000_000..=21_000_101_000_000_000 => Reading::Plain(compact(number)?),
        100_000_000_000..100_000_000_000_000 => Reading::Epoch(number),
        100_000_000_000_000..100_000_000_000_000_000 => Reading::Epoch(number.div_euclid(1000)),
        _ => Reading::Epoch(number.div_euclid(1_000_000)),
    })
}

fn fractional_epoch(field: &[u8]) -> Option<Reading> {
    // Two marks or more can only be a spreadsheet's grouping of thousands.
    let ungrouped = || field::ungrouped(str::from_utf8(field).ok()?, &[',', '.'])?.parse().ok();
    let number = field::number(field, Numbers::Either).or_else(ungrouped)?;
    if number.abs() < 1e11 {
        Some(Reading::Epoch((number * 1000.0).round() as i64))
    } else {
        epoch(&format!("{number:.0}"))
    }
}

fn iso(text: &str) -> Option<Reading> {
    // jiff's errors are costly to build, so it sees only what starts like an ISO date.
    if !matches!(
        text.as_bytes(),
        [b'0'..=b'9', _, _, b'0'..=b'9', b'-', ..] | [_, _, _, _, _, _, _, _, b'T', ..]
    ) {
        return None;
    }
    let pieces = Pieces::parse(text).ok()?;
    let offset = pieces.to_numeric_offset().map_or(0, |offset| i64::from(offset.seconds()) * 1000);
    Some(Reading::Plain(midnight(pieces.date()) + pieces.time().map_or(0, since_midnight) - offset))
}

fn midnight(date: Date) -> i64 {
    date.duration_since(Date::constant(1970, 1, 1)).as_secs() * 1000
}

fn since_midnight(clock: Time) -> i64 {
    clock.duration_since(Time::midnight()).as_millis() as i64
}

fn date(year: i64, month: i64, day: i64) -> Option<i64> {
    let is_possible = (1..=12).contains(&month) && (1..=31).contains(&day);
    is_possible
        .then(|| Date::new(year.try_into().ok()?, month as i8, day as i8).ok().map(midnight))?
}

/// The digits of YYYYMMDD, and as many of hhmmss and its thousandths as there are.
fn compact(number: i64) -> Option<i64> {
    let digits = format!("{number:0<17}");
    let (seconds, thousandths) = digits.split_at(14);
    let time = DateTime::strptime("%Y%m%d%H%M%S", seconds).ok()?;
    let is_usual = number >= 19_000_101 && (1900..2100).contains(&time.year());
    is_usual.then_some(
        midnight(time.date()) + since_midnight(time.time()) + thousandths.parse::<i64>().ok()?,
    )
}

/// Takes up to four digits, and says how many there were.
fn digits(text: &mut &str) -> Option<(i64, usize)> {
    let length = text.bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = text.split_at(length);
    *text = rest;
    Some((number.parse().ok().filter(|_| length <= 4)?, length))
}

/// Years of two digits fall in 1969 to 2068, as in POSIX.
fn full_year((year, length): (i64, usize)) -> Option<i64> {
    match length {
        2 => Some(year + if year < 69 { 2000 } else { 1900 }),
        4 => Some(year),
        _ => None,
    }
}

/// Three numbers, with the year first or last.
fn numeric_date(mut text: &str) -> Option<Reading> {
    let mut parts = [digits(&mut text)?; 3];
    for part in &mut parts[1..] {
        text = text.strip_prefix(['/', '-', '.', ',', ' '])?.trim_start();
        *part = digits(&mut text)?;
    }
    let [(first, first_length), (second, _), last] = parts;
    let clock = clock_and_zone(text)?;
    if first_length == 4 {
        return Some(Reading::Plain(date(first, second, last.0)? + clock));
    }
    let year = full_year(last)?;
    Some(
        match [date(year, second, first), date(year, first, second)]
            .map(|date| date.map(|date| date + clock))
        {
            [Some(day_first), Some(month_first)] if day_first == month_first => {
                Reading::Plain(day_first)
            }
            [Some(day_first), Some(month_first)] => Reading::Either { day_first, month_first },
            [Some(time), None] => Reading::Only(DateOrder::DayFirst, time),
            [None, time] => Reading::Only(DateOrder::MonthFirst, time?),
        },
    )
}

/// A date with its month in English, and perhaps a weekday before it. Its three words are put in
/// one order for jiff, whatever parted them.
fn named_date(mut text: &str) -> Option<Reading> {
    let mut word = || {
        let length = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
        let (word, rest) = text.split_at(length);
        text = rest.trim_start_matches([' ', '-', '/', ',', '.']);
        word
    };
    let is_weekday =
        |word| ["%a", "%A"].iter().any(|format| BrokenDownTime::parse(format, word).is_ok());
    let mut first = word();
    let starts_with_letter = |word: &str| word.starts_with(|c: char| c.is_ascii_alphabetic());
    if starts_with_letter(first) && is_weekday(first) {
        first = word();
    }
    let (month, day) = if starts_with_letter(first) { (first, word()) } else { (word(), first) };
    let day = day.trim_end_matches(['s', 't', 'n', 'd', 'r', 'h']);
    let month = Some(if month.eq_ignore_ascii_case("sept") { "sep" } else { month })
        .filter(|month| starts_with_letter(month))?;
    // C's asctime puts the clock before the year.
    let (mut year, clock) = text
        .rsplit_once(' ')
        .filter(|_| text.as_bytes().get(2) == Some(&b':'))
        .map_or((text, None), |(clock, year)| (year, Some(clock)));
    let format = if month.len() == 3 { "%Y %b %d" } else { "%Y %B %d" };
    let date =
        Date::strptime(format, format!("{} {month} {day}", full_year(digits(&mut year)?)?)).ok()?;
    Some(Reading::Plain(midnight(date) + clock_and_zone(clock.unwrap_or(year))?))
}

/// What follows a date, as the time since that date's midnight in UTC.
fn clock_and_zone(text: &str) -> Option<i64> {
    let text = text.trim_start_matches([' ', 'T', ',', ':']).trim_start_matches("at ");
    if text.is_empty() {
        return Some(0);
    }
    let is_twelve_hour = ["AM", "PM", "am", "pm"].iter().any(|half| text.contains(half));
    let has_seconds = text.split(':').nth(1).is_some_and(|minutes| minutes.len() == 2)
        && text.matches(':').count() > 1;
    let format = [["%H:%M", "%H:%M:%S%.f"], ["%I:%M %p", "%I:%M:%S%.f %p"]]
        [usize::from(is_twelve_hour)][usize::from(has_seconds)];
    let (clock, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let zone = text.get(length..)?.trim();
    let offset =
        match ["UTC", "GMT", "Z"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone) {
            "" => 0,
            offset => ["%:z", "%z", "%:::z"]
                .iter()
                .find_map(|format| BrokenDownTime::parse(format, offset).ok())?
                .offset()?
                .seconds(),
        };
    Some(since_midnight(clock.to_time().ok()?) - i64::from(offset) * 1000)
}

/// Whether this is a time that no rating or count would be taken for.
pub(super) fn is_time(field: &[u8]) -> bool {
    match read(field) {
        Some(Reading::Epoch(time)) => time >= FIRST_EPOCH || compact(time / 1000).is_some(),
        other => other.is_some(),
    }
}

/// Whether this is a date that no id would be taken for.
pub(super) fn is_written_date(field: &[u8]) -> bool {
    field.len() >= 10
        && !field.iter().all(u8::is_ascii_digit)
        && !matches!(read(field), None | Some(Reading::Epoch(_)))
}

/// Whether this is a time of day alone.
pub(super) fn is_clock(field: &[u8]) -> bool {
    field.contains(&b':') && spaced(field).and_then(|text| clock_and_zone(&text)).is_some()
}

/// Reads one date or time, such as an option's, as milliseconds since 1970 UTC.
///
/// ```
/// assert_eq!(pocketrec::input::parse_time("2 Jan 1970", None)?, 86_400_000);
/// assert!(pocketrec::input::parse_time("01/02/2024", None).is_err());
/// # Ok::<(), pocketrec::Error>(())
/// ```
pub fn parse_time(text: &str, order: Option<DateOrder>) -> Result<i64> {
    let (mut column, found) =
        (TimeColumn::new(order), || error!(Setting, "found {}; expected {EXPECTED}", quoted(text)));
    column.push(text.trim().as_bytes(), String::new).map_err(|_| found())?;
    match column.finish()? {
        (Some(times), _) => Ok(times[0]),
        _ => Err(found()),
    }
}
