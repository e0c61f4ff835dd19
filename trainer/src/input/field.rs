//! The spellings of numbers, ids and missing values.

/// Starts a field that holds a list, and parts its members. UTF-8 never has this byte.
pub const LIST_MARK: u8 = 0xff;

/// Which mark a file's numbers have before their decimals.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    DecimalPoint,
    /// Usually a comma, so that a point before three digits groups thousands.
    DecimalComma,
    Either,
}

/// Without the blanks around it, no-break spaces and byte-order marks included.
#[inline(always)]
pub fn trim(field: &[u8]) -> &[u8] {
    match field {
        [] | [b'!'..=b'~'] | [b'!'..=b'~', .., b'!'..=b'~'] => field,
        _ => trim_any(field.trim_ascii()),
    }
}

fn trim_any(field: &[u8]) -> &[u8] {
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}';
    str::from_utf8(field).map_or(field, |text| text.trim_matches(is_blank).as_bytes())
}

/// Whether this is how some program writes "no value".
pub fn is_missing(field: &[u8]) -> bool {
    field.len() <= 4
        && ["", "NA", "N/A", "#N/A", "<NA>", "NaT", "null", "none", "\\N"]
            .iter()
            .any(|word| field.eq_ignore_ascii_case(word.as_bytes()))
}

/// A finite number.
#[inline]
pub fn number(field: &[u8], numbers: Numbers) -> Option<f64> {
    if let [digit @ b'0'..=b'9'] = field {
        return Some(f64::from(digit - b'0'));
    }
    let text = str::from_utf8(field).ok()?;
    let respelled = || {
        let comma = if numbers == Numbers::DecimalPoint { "," } else { "." };
        text.replace(',', comma).replace('\u{2212}', "-").parse().ok()
    };
    text.parse().ok().or_else(respelled).filter(|number: &f64| number.is_finite())
}

/// Whether this is a finite number, with either decimal mark.
pub fn is_number(field: &[u8]) -> bool {
    number(field, Numbers::Either).is_some()
}

/// A rating: a number, a percentage, or a thumb up or down.
#[inline]
pub fn rating(field: &[u8], numbers: Numbers) -> Option<f32> {
    match field {
        [digit @ b'0'..=b'9'] => Some((digit - b'0').into()),
        _ => any_rating(field, numbers),
    }
}

fn any_rating(field: &[u8], numbers: Numbers) -> Option<f32> {
    let thumb = || {
        ["false", "true", "no", "yes", "n", "y", "f", "t"]
            .iter()
            .position(|word| field.eq_ignore_ascii_case(word.as_bytes()))
    };
    let number = number(field.strip_suffix(b"%").map_or(field, trim), numbers);
    number.or_else(|| thumb().map(|at| (at % 2) as f64)).and_then(as_rating)
}

#[inline]
pub fn as_rating(number: f64) -> Option<f32> {
    // Adding zero turns −0 into 0.
    Some(number as f32 + 0.0).filter(|rating| rating.is_finite())
}

/// A whole number without the blanks or `marks` that group its thousands, if it has any.
pub fn ungrouped(text: &str, marks: &[char]) -> Option<String> {
    let mark = text
        .chars()
        .find(|c| marks.contains(c) || [' ', '\u{a0}', '\u{202f}', '\''].contains(c))?;
    let mut groups = text.trim_start_matches(['-', '+']).split(mark);
    let is_digits = |group: &str| group.bytes().all(|byte| byte.is_ascii_digit());
    let leads =
        |first: &str| (1..=3).contains(&first.len()) && !first.starts_with('0') && is_digits(first);
    (groups.next().is_some_and(leads) && groups.all(|group| group.len() == 3 && is_digits(group)))
        .then(|| text.replace(mark, ""))
}

/// A count, which may have its thousands grouped, and a return in an accountant's brackets.
#[inline]
pub fn count(field: &[u8], numbers: Numbers) -> Option<f32> {
    let count = match field {
        _ if field.iter().all(u8::is_ascii_digit) => number(field, numbers),
        [b'(', amount @ .., b')'] | [amount @ .., b'-']
            if amount.last().is_some_and(u8::is_ascii_digit) =>
        {
            count(amount, numbers).map(|amount| -f64::from(amount))
        }
        _ => {
            let text = str::from_utf8(field).ok()?;
            let (thousands, decimals) =
                if numbers == Numbers::DecimalComma { ('.', ',') } else { (',', '.') };
            let (whole, fraction) = text.split_at(text.find(decimals).unwrap_or(text.len()));
            let plain = ungrouped(whole, &[thousands]).map(|whole| whole + fraction);
            number(plain.as_deref().unwrap_or(text).as_bytes(), numbers)
        }
    };
    count.map(|count| count as f32).filter(|count| count.is_finite())
}

/// Whether this is meant as a number, be it a usable one or not.
pub fn is_numeric(field: &[u8], numbers: Numbers) -> bool {
    count(field, numbers).is_some()
        || str::from_utf8(field).is_ok_and(|text| text.parse::<f64>().is_ok())
}

pub fn is_list(field: &[u8]) -> bool {
    matches!(field, [LIST_MARK, ..] | [b'[', .., b']'])
}

/// The members of a list that a data frame or a database wrote as text, such as `['a', 'b']` or
/// `{a,b}`, or that was a list in its own format.
pub fn list(field: &[u8]) -> Option<Vec<&[u8]>> {
    let mut rest = match field {
        [LIST_MARK, members @ ..] => {
            return Some(members.split(|&byte| byte == LIST_MARK).map(trim).collect());
        }
        [b'[', members @ .., b']'] | [b'{', members @ .., b'}'] => trim(members),
        _ => return None,
    };
    let mut members = Vec::new();
    while let [first, after @ ..] = rest {
        let is_quoted = matches!(first, b'\'' | b'"');
        let closing = after.iter().position(|byte| is_quoted && byte == first);
        // NumPy parts an array's numbers with spaces alone.
        let ends = |byte: &u8| {
            *byte == b','
                || byte.is_ascii_whitespace()
                    && rest
                        .iter()
                        .take(24)
                        .all(|byte| byte.is_ascii_digit() || byte.is_ascii_whitespace())
        };
        let end =
            closing.map_or_else(|| rest.iter().position(ends).unwrap_or(rest.len()), |at| at + 2);
        members.push(closing.map_or(trim(&rest[..end]), |at| trim(&after[..at])));
        rest = rest[end..].trim_ascii_start();
        rest = rest.strip_prefix(b",").unwrap_or(rest).trim_ascii_start();
    }
    Some(members)
}

/// Whether a field is one of the values that were given as meaning "no rating".
pub fn is_among(field: &[u8], numbers: Numbers, values: &[String]) -> bool {
    values.iter().map(|value| value.as_bytes()).any(|value| {
        let as_number = number(value, Numbers::Either);
        field.eq_ignore_ascii_case(value)
            || as_number.is_some() && as_number == number(field, numbers)
    })
}

/// A length of time such as `1:02:38` or `02:38.5`, in seconds.
pub fn duration(field: &[u8]) -> Option<f32> {
    let parts = field.split(|&byte| byte == b':').map(|part| number(part, Numbers::Either));
    let parts: Vec<_> =
        parts.map(|part| part.filter(|&part| part >= 0.0)).collect::<Option<_>>()?;
    (2..=3)
        .contains(&parts.len())
        .then(|| as_rating(parts.iter().fold(0.0, |sum, part| 60.0 * sum + part)))?
}

#[cfg(test)]
mod tests {
    use super::Numbers::*;
    use super::*;

    #[test]
    fn counts_may_be_grouped_or_bracketed() {
        let cases = [
            ("1,200", DecimalPoint, 1200.0),
            ("1.200", DecimalPoint, 1.2),
            ("1.200", DecimalComma, 1200.0),
            ("-1.200,5", DecimalComma, -1200.5),
            ("0.250", DecimalComma, 0.25),
            ("1\u{a0}200", Either, 1200.0),
            ("2,5", Either, 2.5),
            ("(3)", DecimalPoint, -3.0),
            ("3-", DecimalComma, -3.0),
            ("\u{2212}3", DecimalPoint, -3.0),
        ];
        for (text, numbers, expected) in cases {
            assert_eq!(count(text.as_bytes(), numbers), Some(expected), "{text}");
        }
    }

    #[test]
    fn ratings_are_finite() {
        for text in ["NaN", "inf", "-Infinity", "1e39", "4,5", "five", ""] {
            assert_eq!(rating(text.as_bytes(), DecimalPoint), None, "{text}");
        }
    }
}
