//! What a log's event words and markers mean.

use pocketrec_formats::RatingScale;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::message::{Result, error};

/// What an event word says about an item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, strum::IntoStaticStr)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Reaction {
    /// The user rejected it.
    Dislike,
    /// The user met it, and showed no more than that.
    Seen,
    /// The user wanted it.
    Like,
}

impl Reaction {
    /// The ratings that stand for reactions: −1 for a dislike, 0 for seen and 1 for a like.
    pub const SCALE: RatingScale = RatingScale { min: -1.0, max: 1.0, like_from: 1.0 };
}

/// Which event words are likes and which are dislikes. Letter case does not matter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct EventWords {
    /// The name of their column, which is empty if it has none.
    pub column: String,
    /// With none given, every word that is not a dislike is a like.
    pub likes: Vec<String>,
    /// A word in neither list means that the item was only seen.
    pub dislikes: Vec<String>,
}

impl EventWords {
    /// The words in the files that a split writes, which are understood without being explained.
    pub fn standard() -> Self {
        let word = |reaction| vec![<&str>::from(reaction).to_owned()];
        Self {
            column: "reaction".into(),
            likes: word(Reaction::Like),
            dislikes: word(Reaction::Dislike),
        }
    }

    /// A word as it is compared: in lower case and Unicode's compatibility form, without a full
    /// stop, and with `1` for `1.0`.
    pub(crate) fn plain(word: &str) -> String {
        let word = word.nfkc().collect::<String>().to_lowercase();
        word.strip_suffix(".0")
            .unwrap_or(&word)
            .trim_end_matches(['.', '!'])
            .replace(char::is_whitespace, " ")
    }

    /// What a word means.
    pub fn reaction(&self, word: &str) -> Reaction {
        let word = Self::plain(word);
        let among = |words: &[String]| words.iter().any(|known| Self::plain(known) == word);
        match () {
            _ if among(&self.dislikes) => Reaction::Dislike,
            _ if self.likes.is_empty() || among(&self.likes) => Reaction::Like,
            _ => Reaction::Seen,
        }
    }
}

/// Ratings that are lengths of play. A longer play than a like needs counts as just that long.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Play {
    /// The name of their column, which is empty if it has none.
    pub column: String,
    /// The shortest play that is a like, in the column's unit.
    pub like_from: f32,
}

impl Play {
    /// A length as a rating on [`Self::scale`]. NaN stays NaN.
    pub(crate) fn capped(&self, length: f32) -> f32 {
        if length > self.like_from {
            self.like_from
        } else if length < 0.0 {
            0.0
        } else {
            length
        }
    }

    /// The scale of those ratings, which owes nothing to the log.
    pub fn scale(&self) -> RatingScale {
        RatingScale { min: 0.0, max: self.like_from, like_from: self.like_from }
    }
}

/// The answers that were given about a log's feedback and ids.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FeedbackRules {
    /// Whether a rating of 0 means that there is no rating.
    pub zero_is_unrated: bool,
    /// Other values that mean so, such as `-1` or `99`.
    pub unrated: Vec<String>,
    /// What its event words mean, if it has any.
    pub words: Option<EventWords>,
    /// Whether every id is taken as it is written.
    pub exact_ids: bool,
    /// What makes a like, if its ratings are lengths of play.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub play: Option<Play>,
}

/// A model's section of rules: the markers; the event words' column, likes and dislikes; and
/// whether ids are exact. A [`Play`] may follow.
type Stored = (Vec<String>, Option<(String, Vec<String>, Vec<String>)>, bool);

impl FeedbackRules {
    /// The section that a model file holds, which is empty if there is nothing to say. The rule for
    /// 0 is in the file's descriptor, since a device follows it too.
    pub(crate) fn to_section(&self) -> Vec<u8> {
        if self.unrated.is_empty() && self.words.is_none() && !self.exact_ids && self.play.is_none()
        {
            return Vec::new();
        }
        let words = self.words.clone().map(|words| (words.column, words.likes, words.dislikes));
        let stored: Stored = (self.unrated.clone(), words, self.exact_ids);
        let section = match &self.play {
            Some(play) => postcard::to_stdvec(&(stored, play)),
            None => postcard::to_stdvec(&stored),
        };
        section.expect("text and numbers always serialise")
    }

    pub(crate) fn from_section(section: &[u8], zero_is_unrated: bool) -> Result<Self> {
        let damaged = |_| error!(Format, "the model's feedback rules are damaged");
        let ((unrated, words, exact_ids), rest): (Stored, &[u8]) = match section {
            [] => Default::default(),
            _ => postcard::take_from_bytes(section).map_err(damaged)?,
        };
        // A section is padded with zeros, and a play's length is above zero.
        let has_play = rest.iter().any(|&byte| byte != 0);
        let play = has_play.then(|| postcard::from_bytes(rest)).transpose().map_err(damaged)?;
        let words = words.map(|(column, likes, dislikes)| EventWords { column, likes, dislikes });
        Ok(Self { zero_is_unrated, unrated, words, exact_ids, play })
    }
}
