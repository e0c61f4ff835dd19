//! Why two files that should share ids do not.

use std::fmt;

use hashbrown::{HashMap, HashSet};

use super::Ids;
use crate::message::{Result, bail, counted, grouped, quoted};

/// What a program did to an id that it took for a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    /// `9780141036144` became `9.78014E+12`.
    Rounded,
    /// `7` became `7.0`.
    Float,
    /// `007` became `7`.
    LostZeros,
}

impl fmt::Display for Damage {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match self {
            Self::Rounded => "a long id that a spreadsheet or a column of floats has rounded (to scientific notation), so that different ids become one",
            Self::Float => "which is how pandas writes whole numbers in a column with gaps",
            Self::LostZeros => "since a spreadsheet or pandas drops an id's leading zeros",
        })
    }
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

impl Damage {
    pub fn is_rounded(id: &str) -> bool {
        let Some((number, power)) = id.split_once('+') else { return false };
        let Some(number) = number.strip_suffix(['E', 'e']) else { return false };
        let (whole, fraction) = number.split_once(['.', ',']).unwrap_or((number, "0"));
        whole.len() == 1 && [whole, fraction, power].into_iter().all(is_digits)
    }

    /// `7` for `7.0`.
    pub fn without_point(id: &str) -> Option<&str> {
        id.strip_suffix(".0").filter(|whole| is_digits(whole))
    }

    /// What is left of an id once it has been read as a number.
    fn as_number(id: &str) -> Option<&str> {
        Some(Self::without_point(id).unwrap_or(id).trim_start_matches('0'))
            .filter(|id| is_digits(id))
    }
}

impl Ids {
    /// Refuses ids that fail to match these because one side was damaged. That is so when the
    /// damage explains more than one id, or every id that is unknown. `names` are what a message
    /// calls this side and the other.
    pub(crate) fn refuse_damaged(&self, others: &Self, names: [&str; 2]) -> Result<()> {
        let (own, theirs): (HashSet<_>, HashSet<_>) =
            (self.iter().collect(), others.iter().collect());
        let unknown: Vec<_> = others.iter().filter(|id| !own.contains(id)).collect();
        let unmatched = self.iter().filter(|id| !unknown.is_empty() && !theirs.contains(id));
        let by_number: HashMap<_, _> =
            unmatched.filter_map(|id| Some((Damage::as_number(id)?, id))).collect();
        let [own_name, other_name] = names;
        let has_long_numbers = by_number.keys().any(|number| number.len() > 11);
        if let Some(id) = unknown.iter().find(|id| has_long_numbers && Damage::is_rounded(id)) {
            bail!(
                Input,
                "the id {} in {other_name} is {}; export the ids as text",
                quoted(id),
                Damage::Rounded
            );
        }
        let twins: Vec<_> = unknown
            .iter()
            .filter_map(|&id| Some((id, *by_number.get(Damage::as_number(id)?)?)))
            .collect();
        // In a large catalogue a few such twins are chance.
        if let Some(&(theirs, own)) = twins
            .first()
            .filter(|_| 2 * twins.len() > unknown.len() || twins.len() > 1.max(others.len() / 20))
        {
            let damage = if theirs.contains('.') == own.contains('.') {
                Damage::LostZeros
            } else {
                Damage::Float
            };
            bail!(
                Input,
                "the id {} in {other_name} is {} in {own_name}, {damage} ({} in all); export the ids as text, so that both spell them alike",
                quoted(theirs),
                quoted(own),
                counted(twins.len(), "id")
            );
        }
        Ok(())
    }

    /// Refuses ids of which almost none is among these, and names the cause where it can.
    pub(crate) fn refuse_strangers(
        &self,
        others: &Self,
        noun: &str,
        names: [&str; 2],
    ) -> Result<()> {
        let own: HashSet<_> = self.iter().collect();
        let known = others.iter().filter(|id| own.contains(id)).count();
        if self.is_empty() || 20 * known >= others.len().min(self.len()) {
            return Ok(());
        }
        self.refuse_damaged(others, names)?;
        let [own_name, other_name] = names;
        bail!(
            Input,
            "only {} of the {} in {other_name} are in {own_name}; they look like {}, and those of {own_name} like {}",
            grouped(known),
            counted(others.len(), noun),
            quoted(others.get(0)),
            quoted(self.get(0))
        )
    }
}
