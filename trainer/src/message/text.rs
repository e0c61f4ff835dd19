//! Keeps users' text from being taken for instructions by whatever shows it.

use std::borrow::Cow;
use std::path::Path;

use serde::Serialize;
use thousands::Separable;

/// How many characters of a field a message shows.
const QUOTED_CHARS: usize = 60;

/// Whether a terminal would act on this character, or reorder the text around it.
fn is_active(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn replace_chars(
    text: &str,
    replace: impl Fn(char) -> bool,
    with: impl Fn(char) -> String,
) -> Cow<'_, str> {
    if !text.contains(&replace) {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.chars().map(|c| if replace(c) { with(c) } else { c.into() }).collect())
}

/// Spells out control and bidirectional characters, so that a terminal only shows them.
pub fn for_terminal(text: &str) -> Cow<'_, str> {
    replace_chars(text, is_active, |c| c.escape_default().collect())
}

/// A path as a message shows it.
pub fn shown(path: &Path) -> String {
    for_terminal(&path.to_string_lossy()).into_owned()
}

/// A field as a message shows it: in quotes, safe for a terminal, and cut if it is long.
pub fn quoted(field: impl AsRef<[u8]>) -> String {
    let text = String::from_utf8_lossy(field.as_ref());
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("\"{}…\"", for_terminal(&text[..end])),
        None => format!("\"{}\"", for_terminal(&text)),
    }
}

/// JSON on one line that is also safe for a terminal. It decodes to the same text.
pub fn to_json(value: &(impl Serialize + ?Sized)) -> serde_json::Result<String> {
    let json = serde_json::to_string(value)?;
    Ok(replace_chars(&json, is_active, |c| format!("\\u{:04x}", u32::from(c))).into_owned())
}

/// Whether a spreadsheet would evaluate this. Leading apostrophes are looked past, so that text
/// which already has one gains another and the guard can always be undone.
fn is_formula(text: &[u8]) -> bool {
    let is_number = |digits: &[u8]| {
        let mut parts = digits.splitn(2, |&byte| byte == b'.');
        parts.all(|part| !part.is_empty() && part.iter().all(u8::is_ascii_digit))
    };
    let apostrophes = text.iter().take_while(|&&byte| byte == b'\'').count();
    match text[apostrophes..].trim_ascii_start() {
        [b'-', rest @ ..] => !is_number(rest),
        [b'=' | b'+' | b'@', ..] => true,
        _ => false,
    }
}

/// Puts an apostrophe before text that a spreadsheet would run as a formula.
pub fn for_spreadsheet(text: &str) -> Cow<'_, str> {
    if is_formula(text.as_bytes()) { Cow::Owned(format!("'{text}")) } else { Cow::Borrowed(text) }
}

/// Undoes [`for_spreadsheet`].
#[inline]
pub fn from_spreadsheet(field: &[u8]) -> &[u8] {
    match field {
        [b'\'', rest @ ..] if is_formula(rest) => rest,
        _ => field,
    }
}

/// A number with commas between its thousands.
pub fn grouped(number: usize) -> String {
    number.separate_with_commas()
}

/// A number of things: "1 row", "1,200 rows".
pub fn counted(number: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// A size as people write it, such as `251.3 KB`. A KB is 1,024 bytes.
pub fn size(bytes: usize) -> String {
    match bytes {
        ..1024 => format!("{bytes} bytes"),
        1024..1_048_576 => format!("{:.1} KB", bytes as f64 / 1024.0),
        _ => format!("{:.2} MB", bytes as f64 / 1_048_576.0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_are_guarded_and_restored() {
        for text in ["=1+1", "+44", "-2+3", "-", "@SUM(A1)", "'=x", "''-a", "\t=1"] {
            let guarded = for_spreadsheet(text);
            assert_eq!(guarded, format!("'{text}"));
            assert_eq!(from_spreadsheet(guarded.as_bytes()), text.as_bytes());
        }
        for text in ["-5", "-0.25", "'tis", "'-5", "a=b", ""] {
            assert_eq!(for_spreadsheet(text), text);
            assert_eq!(from_spreadsheet(text.as_bytes()), text.as_bytes());
        }
    }

    #[test]
    fn json_spells_out_what_a_terminal_would_obey() {
        let text = "a\u{9b}\u{202e}\x1b\"é";
        let json = to_json(text).unwrap();
        assert_eq!(json, r#""a\u009b\u202e\u001b\"é""#);
        assert_eq!(serde_json::from_str::<String>(&json).unwrap(), text);
    }

    #[test]
    fn quoted_fields_are_cut_and_inert() {
        assert_eq!(quoted("\u{202e}a\r"), r#""\u{202e}a\r""#);
        assert_eq!(quoted("é".repeat(99)), format!("\"{}…\"", "é".repeat(60)));
    }
}
