//! A history as it is typed: words of the form `[+]ID[*TIMES][=RATING|=no]`.

use super::Host;
use crate::message::{Result, error, mentions, quoted};
use crate::serve::{Interaction, Owner, Recommender, id_list};

mentions!(HISTORY);

/// Reads a history, and says what the model cannot use of it.
pub fn owner<'a>(
    model: &Recommender,
    text: &str,
    user: Option<&'a str>,
    host: &mut dyn Host,
) -> Result<Owner<'a>> {
    let mut read = || {
        if let Some(lent) = host.history(text) {
            return model.owner_of_interactions(lent);
        }
        let words = id_list(text)?;
        let history = words.iter().map(|word| interaction(model, word));
        model.owner_of_interactions(history.collect::<Result<Vec<_>>>()?)
    };
    let owner = Owner { id: user, ..read().map_err(|error| error.at(HISTORY))? };
    host.say_all(model.note_on_history(&owner).into_iter().chain(model.note_on_user(&owner)?));
    Ok(owner)
}

/// Reads one word. Ids are opaque, so a sign counts only where the model has the id without it, and
/// not the id with it. Any other word is an id that the model lacks.
fn interaction<'a>(model: &Recommender, word: &'a str) -> Result<Interaction<&'a str>> {
    let joined = word.strip_prefix('+').map(|rest| (rest.trim_start(), 0));
    let mut refusal = None;
    for (text, steps) in [(word, 1)].into_iter().chain(joined) {
        // Each is the signs in the order that they are taken from the word's end.
        for signs in ["", "*", "=", "=*", "*="] {
            let (mut id, mut times, mut opinion) = (Some(text), None, None);
            for sign in signs.chars() {
                let parts = id.and_then(|id| id.rsplit_once(sign));
                id = parts.map(|(id, _)| id.trim_end());
                let value = if sign == '*' { &mut times } else { &mut opinion };
                *value = parts.map(|(_, value)| value.trim());
            }
            let Some(id) = id.filter(|id| model.row(id).is_ok()) else { continue };
            match with_signs(Interaction { steps, ..Interaction::had(id) }, times, opinion) {
                Ok(had) => return Ok(had),
                Err(error) => refusal = Some(error),
            }
        }
    }
    refusal
        .map_or(Ok(Interaction { steps: joined.is_none().into(), ..Interaction::had(word) }), Err)
}

fn with_signs<'a>(
    mut had: Interaction<&'a str>,
    times: Option<&str>,
    opinion: Option<&str>,
) -> Result<Interaction<&'a str>> {
    let refusal = |what, text: &str, expected| {
        error!(Input, "the {what} of {} is {}; expected {expected}", quoted(had.id), quoted(text))
    };
    if let Some(text) = times {
        let count = text.parse().ok().filter(|&count: &u64| count > 0);
        let count = count.ok_or_else(|| refusal("count", text, "a whole number such as 3"))?;
        had.count = count.try_into().unwrap_or(u16::MAX);
    }
    match opinion {
        None => Ok(had),
        Some(text) if text.eq_ignore_ascii_case("no") => Ok(Interaction::not_interested(had.id)),
        Some(text) => match text.parse().ok().filter(|rating: &f32| rating.is_finite()) {
            None => Err(refusal("rating", text, "a finite number such as 4.5")),
            rating => Ok(Interaction { rating, ..had }),
        },
    }
}
