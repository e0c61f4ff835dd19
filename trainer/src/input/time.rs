//! Dates and times, as milliseconds since 1970 UTC.

use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

use jiff::civil::{Date, Time};
use jiff::fmt::strtime::BrokenDownTime;
use jiff::fmt::temporal::Pieces;
use jiff::tz::Offset;

use super::field::{self, Numbers};
use super::options::{DateOrder, ReadOptions};
use super::questions::{Questions, ask};
use crate::data::{Log, Timing};
use crate::message::{Result, error, quoted};

crate::message::mentions!(DATE, DATE_ORDER, TIME_COLUMN, TIME_FORMAT);

const DAY: i64 = 86_400_000;
/// March 1973. A smaller number is a position or a count, and no count of seconds since 1970.
const FIRST_EPOCH: i64 = 100_000_000_000;
/// The years 1 to 9998.
const RANGE: RangeInclusive<i64> = -62_135_596_800_000..=253_370_764_799_999;
/// A spreadsheet's count of days from 1970 to 2100.
const SPREADSHEET_DAYS: Range<f64> = 25_569.0..73_050.0;

const EXPECTED: &str = "a time such as 2024-01-31, 2024-01-31T12:00:00Z, 31 Jan 2024 or 1706702400";

/// What a field can mean.
#[derive(Clone, Copy)]
enum Reading {
    /// A bare number, as a count of seconds or of a finer unit.
    Number(i64),
    /// With the day first, and with the month first. Most dates read alike, and 31/01/2024 only one way.
    Date([Option<i64>; 2]),
}

fn read(field: &[u8], format: Option<&str>) -> Option<Reading> {
    let text = || str::from_utf8(field).ok();
    let reading = match (format, usual_iso(field)) {
        (Some(format), _) => Reading::Date([in_format(format, text()?); 2]),
        (None, Some(time)) => Reading::Date([Some(time); 2]),
        (None, None) => in_any_format(&with_plain_spaces(text()?))?,
    };
    let (Reading::Number(time) | Reading::Date([Some(time), _] | [_, Some(time)])) = reading else {
        return None;
    };
    RANGE.contains(&time).then_some(reading)
}

/// Date formatters write narrow and no-break spaces.
fn with_plain_spaces(text: &str) -> Cow<'_, str> {
    if text.is_ascii() { text.into() } else { text.replace(char::is_whitespace, " ").into() }
}

#[inline]
fn milliseconds(date: Date, clock: Time, offset: Option<Offset>) -> Option<i64> {
    let moment = offset.unwrap_or(Offset::UTC).to_timestamp(date.to_datetime(clock));
    Some(moment.ok()?.as_millisecond())
}

fn in_format(format: &str, text: &str) -> Option<i64> {
    let parts = BrokenDownTime::parse(format, text).ok()?;
    let clock = parts.to_time().unwrap_or_default();
    let civil = || milliseconds(parts.to_date().ok()?, clock, parts.offset());
    parts.timestamp().map(|moment| moment.as_millisecond()).or_else(civil)
}

#[inline]
fn in_any_format(text: &str) -> Option<Reading> {
    let iso = iso(text).map(|time| Reading::Date([Some(time); 2]));
    iso.or_else(|| number(text)).or_else(|| written(text))
}

/// `2024-01-31T14:30:00`, perhaps with a space or a final `Z`. Most large logs have this form, and
/// reading it here is several times faster than through a parser of every ISO form.
#[inline]
fn usual_iso(field: &[u8]) -> Option<i64> {
    let text = field.strip_suffix(b"Z").unwrap_or(field);
    let [_, _, _, _, b'-', _, _, b'-', _, _, b'T' | b' ', _, _, b':', _, _, b':', _, _] = text
    else {
        return None;
    };
    let pair = |at: usize| {
        let [tens, ones] = [text[at], text[at + 1]].map(|byte| byte.wrapping_sub(b'0'));
        (tens < 10 && ones < 10).then(|| (10 * tens + ones) as i8)
    };
    let date =
        Date::new(100 * i16::from(pair(0)?) + i16::from(pair(2)?), pair(5)?, pair(8)?).ok()?;
    milliseconds(date, Time::new(pair(11)?, pair(14)?, pair(17)?, 0).ok()?, None)
}

fn iso(text: &str) -> Option<i64> {
    // jiff's errors are costly to build, so it sees only what starts like an ISO date.
    let is_like = matches!(
        text.as_bytes(),
        [b'0'..=b'9', _, _, b'0'..=b'9', b'-', ..] | [_, _, _, _, _, _, _, _, b'T', ..]
    );
    let pieces = is_like.then(|| Pieces::parse(text).ok())??;
    milliseconds(pieces.date(), pieces.time().unwrap_or_default(), pieces.to_numeric_offset())
}

/// Seconds, milliseconds, microseconds or nanoseconds: the unit that gives a date before 5138.
fn number(text: &str) -> Option<Reading> {
    let number = match text.parse::<i64>() {
        Ok(whole) => whole,
        Err(_) if text.contains(['/', ':']) => return None,
        Err(_) => {
            // Two marks or more can only be a spreadsheet's grouping of thousands.
            let ungrouped = || field::ungrouped(text, &[',', '.'])?.parse().ok();
            match field::number(text.as_bytes(), Numbers::Either).or_else(ungrouped)? {
                seconds if seconds.abs() < 1e11 => {
                    return Some(Reading::Number((seconds * 1000.0).round() as i64));
                }
                large if large.abs() < 9e18 => large as i64,
                _ => return None,
            }
        }
    };
    Some(match number.unsigned_abs() {
        ..100_000_000_000 => Reading::Number(number * 1000),
        // As milliseconds or microseconds these would fall in 1976, or beyond the year 2500.
        190_001_010_000..=210_001_010_000
        | 19_000_101_000_000..=21_000_101_000_000
        | 19_000_101_000_000_000..=21_000_101_000_000_000 => Reading::Date([compact(number); 2]),
        100_000_000_000..100_000_000_000_000 => Reading::Number(number),
        100_000_000_000_000..100_000_000_000_000_000 => Reading::Number(number.div_euclid(1000)),
        _ => Reading::Number(number.div_euclid(1_000_000)),
    })
}

/// The digits of YYYYMMDD, and as many of hhmmss and its thousandths as there are.
fn compact(number: i64) -> Option<i64> {
    let digits = format!("{number:0<17}");
    let is_usual = number >= 19_000_101 && matches!(&digits[..2], "19" | "20");
    is_usual.then(|| {
        Some(in_format("%Y%m%d%H%M%S", &digits[..14])? + digits[14..].parse::<i64>().ok()?)
    })?
}

fn parse_any(formats: &[&str], text: &str) -> Option<BrokenDownTime> {
    formats.iter().find_map(|format| BrokenDownTime::parse(format, text).ok())
}

/// Takes a run of digits or of letters, and the marks after it.
fn part<'a>(text: &mut &'a str) -> &'a str {
    let is_number = text.starts_with(|c: char| c.is_ascii_digit());
    let is_alike = |c: char| c.is_ascii_alphanumeric() && c.is_ascii_digit() == is_number;
    let (part, rest) = text.split_at(text.find(|c| !is_alike(c)).unwrap_or(text.len()));
    let endings = ["st", "nd", "rd", "th"];
    let rest = endings.iter().find_map(|ending| rest.strip_prefix(ending)).unwrap_or(rest);
    *text = rest.trim_start_matches([' ', '-', '/', ',', '.']);
    part
}

/// A date's three parts, with the month perhaps in English and perhaps a weekday before them. A
/// time of day may follow.
fn written(mut text: &str) -> Option<Reading> {
    let is_word = |part: &str| part.starts_with(|c: char| c.is_ascii_alphabetic());
    let first = Some(part(&mut text))
        .filter(|&first| !is_word(first) || parse_any(&["%a", "%A"], first).is_none());
    let (first, second) = (first.unwrap_or_else(|| part(&mut text)), part(&mut text));
    // C's asctime puts the clock before the year.
    let (clock_text, third) = match is_word(first) && text.as_bytes().get(2) == Some(&b':') {
        true => text.rsplit_once(' ')?,
        false => Some(part(&mut text)).map(|third| (text, third))?,
    };
    let clock = clock(clock_text)?;
    let date = |year: &str, month: &str, day: &str| {
        let word = if month.eq_ignore_ascii_case("sept") { "sep" } else { month };
        let month =
            if is_word(word) { parse_any(&["%b", "%B"], word)?.month() } else { word.parse().ok() };
        // Years of two digits fall in 1969 to 2068, as in POSIX.
        let year = match (year.len(), year.parse::<i16>().ok()?) {
            (2, year) => year + if year < 69 { 2000 } else { 1900 },
            (4, year) => year,
            _ => return None,
        };
        let date = Date::new(year, month.filter(|&month| month <= 12)?, day.parse().ok()?).ok()?;
        Some(milliseconds(date, Time::midnight(), None)? + clock)
    };
    Some(Reading::Date(match () {
        _ if is_word(first) => [date(third, first, second); 2],
        _ if first.len() == 4 => [date(first, second, third); 2],
        _ if is_word(second) => [date(third, second, first); 2],
        _ => [date(third, second, first), date(third, first, second)],
    }))
}

/// What follows a date, as the time since that date's midnight in UTC.
fn clock(text: &str) -> Option<i64> {
    let text = text.trim_start_matches([' ', 'T', ',', ':']).trim_start_matches("at ");
    if text.is_empty() {
        return Some(0);
    }
    let is_twelve_hour = ["AM", "PM", "am", "pm"].iter().any(|half| text.contains(half));
    let has_seconds = text.find(':').is_some_and(|at| text.as_bytes().get(at + 3) == Some(&b':'));
    let formats = [["%H:%M", "%H:%M:%S%.f"], ["%I:%M %p", "%I:%M:%S%.f %p"]];
    let format = formats[usize::from(is_twelve_hour)][usize::from(has_seconds)];
    let (clock, length) = BrokenDownTime::parse_prefix(format, text).ok()?;
    let zone = text.get(length..)?.trim();
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|utc| zone.strip_prefix(utc)).unwrap_or(zone);
    let offset = parse_any(&["", "%:z", "%z", "%:::z"], zone)?.offset();
    milliseconds(Date::constant(1970, 1, 1), clock.to_time().ok()?, offset)
}

/// Whether this is a time that no rating or count would be taken for.
pub fn is_time(field: &[u8]) -> bool {
    match read(field, None) {
        Some(Reading::Number(time)) => time >= FIRST_EPOCH || compact(time / 1000).is_some(),
        other => other.is_some(),
    }
}

/// Whether this is a date that no id would be taken for.
pub fn is_written_date(field: &[u8]) -> bool {
    field.len() >= 10
        && !field.iter().all(u8::is_ascii_digit)
        && matches!(read(field, None), Some(Reading::Date(_)))
}

/// Whether this is a time of day alone.
pub fn is_clock(field: &[u8]) -> bool {
    time_of_day(field).is_some()
}

pub fn time_of_day(field: &[u8]) -> Option<i64> {
    let text = str::from_utf8(field).ok().filter(|text| text.contains(':'))?;
    clock(&with_plain_spaces(text))
}

/// A column of times. Some questions only the whole column can answer.
#[derive(Default)]
pub struct Times {
    times: Vec<i64>,
    format: Option<String>,
    /// Whether each row must be read without regard to the others.
    is_private: bool,
    order: Option<DateOrder>,
    /// The place of the date that showed the order, unless an option gave it.
    shown_by: Option<String>,
    /// Rows that were read day first for now, and how many days later they are if month first.
    doubtful: Vec<(u32, i16)>,
    /// The place and the text of the first of them.
    first_doubt: Option<(String, String)>,
    has_dates: bool,
    /// The times if these are a spreadsheet's day numbers, for as long as all of them could be.
    days: Vec<i64>,
}

impl Times {
    pub fn new(options: &ReadOptions) -> Self {
        Self {
            order: options.date_order,
            format: options.time_format.clone(),
            is_private: options.private,
            ..Self::default()
        }
    }

    /// Appends a time that needs no reading, unless it is one to refuse.
    #[inline]
    pub fn push_moment(&mut self, time: i64) -> bool {
        self.has_dates = true;
        RANGE.contains(&time).then(|| self.times.push(time)).is_some()
    }

    /// Appends a time, or says what was expected. `clock` is added to a date that has no time of day.
    #[inline]
    pub fn push(
        &mut self,
        field: &[u8],
        clock: i64,
        place: impl Fn() -> String,
    ) -> Result<(), String> {
        let time = match read(field, self.format.as_deref()) {
            None if field::is_missing(field) => Log::NO_TIME,
            None => return Err(self.expected()),
            // As so many days, a position, a day number and YYYYMMDD all keep their order and their ties.
            Some(Reading::Number(..FIRST_EPOCH)) if self.is_private => {
                (field::number(field, Numbers::Either).unwrap_or(0.0) * DAY as f64).round() as i64
            }
            Some(Reading::Number(time)) => time,
            Some(Reading::Date(dates)) => self.choose(dates, field, place)?,
        };
        if self.days.len() == self.times.len() && !self.is_private {
            let days = field::number(field, Numbers::Either)
                .filter(|days| SPREADSHEET_DAYS.contains(days));
            let moment = days.map(|days| {
                ((days - SPREADSHEET_DAYS.start) * 86_400.0).round() as i64 * 1000 + clock
            });
            self.days.extend(moment.or((time == Log::NO_TIME).then_some(time)));
        }
        self.times.push(if time % DAY == 0 && self.has_dates { time + clock } else { time });
        Ok(())
    }

    fn expected(&self) -> String {
        match &self.format {
            Some(format) => format!("a time that fits {}", TIME_FORMAT.is(quoted(format))),
            None => format!("{EXPECTED}, or its {TIME_FORMAT}, or {}", TIME_COLUMN.is("none")),
        }
    }

    fn choose(
        &mut self,
        dates: [Option<i64>; 2],
        field: &[u8],
        place: impl Fn() -> String,
    ) -> Result<i64, String> {
        self.has_dates = true;
        match (dates, self.order) {
            ([Some(day_first), Some(month_first)], None) if day_first != month_first => {
                self.first_doubt.get_or_insert_with(|| (place(), quoted(field)));
                self.doubtful
                    .push((self.times.len() as u32, ((month_first - day_first) / DAY) as i16));
            }
            ([_, None], None) => {
                (self.order, self.shown_by) = (Some(DateOrder::DayFirst), Some(place()))
            }
            ([None, _], None) => {
                (self.order, self.shown_by) = (Some(DateOrder::MonthFirst), Some(place()))
            }
            _ => {}
        }
        let first = usize::from(self.order == Some(DateOrder::MonthFirst));
        dates[first].ok_or_else(|| match (["day", "month"][first], &self.shown_by) {
            (first, Some(place)) => format!("the {first} first, as at {place}"),
            (first, None) => format!("the {first} first, as {DATE_ORDER} says"),
        })
    }

    pub fn is_ambiguous(&self) -> bool {
        self.order.is_none() && self.first_doubt.is_some()
    }

    /// The times, unless every one is missing, and what they are.
    pub fn finish(mut self, questions: &Questions) -> (Option<Vec<i64>>, Timing) {
        if let (None, Some((place, date))) = (self.order, &self.first_doubt) {
            // The likelier order is that in which the dates lie closer together.
            let span = |shift: i64| {
                let times = self
                    .doubtful
                    .iter()
                    .map(|&(row, days)| self.times[row as usize] + shift * i64::from(days));
                times.clone().max().zip(times.min()).map(|(last, first)| last - first)
            };
            let [day, month] = ["day-first", "month-first"];
            ask!(questions, [DATE_ORDER => if span(DAY) < span(0) { month } else { day }],
                "{place}: the date {date} is ambiguous, since either the day or the month could come first; pass {} or {}",
                DATE_ORDER.is(day), DATE_ORDER.is(month));
        }
        if self.order == Some(DateOrder::MonthFirst) {
            self.doubtful
                .iter()
                .for_each(|&(row, days)| self.times[row as usize] += i64::from(days) * DAY);
        }
        let mut times = if self.days.len() == self.times.len() { self.days } else { self.times };
        let all = |times: &[i64], pass: &dyn Fn(i64) -> bool| {
            times.iter().all(|&time| time == Log::NO_TIME || pass(time))
        };
        if self.is_private {
            return (Some(times), if self.has_dates { Timing::Clock } else { Timing::Positions });
        } else if all(&times, &|_| false) {
            return (None, Timing::Absent);
        }
        // Taken as seconds, YYYYMMDD would fall in 1970 and YYYYMMDDhh in 2034.
        let as_digits = |time: i64| (time % 1000 == 0).then(|| compact(time / 1000))?;
        if !self.has_dates && all(&times, &|time| as_digits(time).is_some()) {
            times.iter_mut().for_each(|time| *time = as_digits(*time).unwrap_or(*time));
        }
        // A program that takes positions for seconds writes them as the first moments of 1970.
        let is_position =
            |time| if self.has_dates { (0..31 * DAY).contains(&time) } else { time < FIRST_EPOCH };
        let timing = if all(&times, &is_position) { Timing::Positions } else { Timing::Clock };
        (Some(times), timing)
    }
}

/// Reads one date or time, such as an option's, as milliseconds since 1970 UTC.
///
/// ```
/// assert_eq!(pocketrec::input::parse_time("2 Jan 1970", None)?, 86_400_000);
/// assert!(pocketrec::input::parse_time("01/02/2024", None).is_err());
/// # Ok::<(), pocketrec::Error>(())
/// ```
pub fn parse_time(text: &str, order: Option<DateOrder>) -> Result<i64> {
    let mut times = Times { order, ..Times::default() };
    _ = times.push(text.trim().as_bytes(), 0, || DATE.to_string());
    let (times, _) = Questions::during(|questions| Ok(times.finish(questions)))?;
    times
        .map(|times| times[0])
        .ok_or_else(|| error!(Setting, "found {}; expected {EXPECTED}", quoted(text)))
}
