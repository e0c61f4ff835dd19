//! Training with differential privacy.
//!
//! The [`curator`] alone reads the log, and answers a few questions with noise. Those
//! [`statistics`] become a [counted](super::counted) model, in an ordinary file.

mod curator;
mod statistics;

use pocketrec_formats::{Bits, RatingScale};

use self::curator::Curator;
pub use self::curator::Release;
use super::content::Content;
use super::counted::{Layout, Statistics};
use super::fit::{Blend, Fit};
use super::pace::advance;
use super::{Checkpoint, Note, Observer, Trained, Training};
use crate::data::{FeedbackRules, Limits, Log, Privacy, Reaction};
use crate::message::{ErrorKind, Result, bail, ensure, mentions};
use crate::models::{ModelKind, ModelSettings};

mentions!(EPSILON, FROM, GOAL, KEEP_USERS, LIKE_FROM, MIN_USERS, MODEL, RATING_COLUMN, USER_NOISE);

/// The usual number of links for each item whose pairs were counted.
const LINKS_AN_ITEM: usize = 12;
/// The usual number for each item that a catalogue describes.
const TEXT_LINKS_AN_ITEM: usize = 8;

/// Refuses whatever would break the guarantee, or would be ignored under it.
pub(super) fn check(training: &Training, privacy: Privacy) -> Result<()> {
    privacy.check()?;
    ensure!(
        training.start.is_none(),
        Setting,
        "{FROM} would bring in weights that {EPSILON} does not cover; train afresh"
    );
    ensure!(
        training.limits.min_users == Limits::default().min_users,
        Setting,
        "{MIN_USERS} needs exact counts, which {EPSILON} hides; leave it out"
    );
    for settings in training.model.candidates() {
        ensure!(
            !settings.keeps_users(),
            Setting,
            "{KEEP_USERS} puts the users in the file, so it cannot go with {EPSILON}"
        );
        ensure!(
            settings.kind().has_links(),
            Setting,
            "{EPSILON} makes lists with {} or {}; leave {MODEL} and {GOAL} out",
            MODEL.is("cdae"),
            MODEL.is("sequence")
        );
        if let Some(other) = settings
            .only_for_fits()
            .or_else(|| settings.common().user_noise.map(|_| USER_NOISE.into()))
        {
            let other = other.mention();
            bail!(Setting, "{other} does not apply with {EPSILON}, which fits no model to the log");
        }
    }
    Ok(())
}

/// What a log's columns say about its feedback, which is not secret.
enum Feedback {
    None,
    /// Event words or lengths of play, whose scale owes nothing to the rows.
    Fixed(RatingScale),
    Ratings,
}

impl Feedback {
    fn of(log: &Log) -> Result<Self> {
        if let Some(play) = &log.rules.play {
            return Ok(Self::Fixed(play.scale()));
        }
        let Some(reactions) = &log.reactions else {
            return Ok(if log.ratings.is_some() { Self::Ratings } else { Self::None });
        };
        // Words are placed on the scale of everyone's ratings, which one person could move.
        let is_rating =
            |(at, word): (usize, &Option<_>)| word.is_none() && log.rating(at).is_some();
        ensure!(
            !reactions.iter().enumerate().any(is_rating),
            Setting,
            "{EPSILON} cannot use both ratings and event words; pass {}",
            RATING_COLUMN.is("none")
        );
        Ok(Self::Fixed(Reaction::SCALE))
    }

    fn scale(self, curator: &mut Curator, like_from: Option<f32>) -> Result<Option<RatingScale>> {
        let scale = match self {
            Self::None => None,
            Self::Fixed(scale) => Some(scale),
            Self::Ratings => Some(statistics::scale(curator)?),
        };
        let Some(like_from) = like_from else { return Ok(scale) };
        let scale = scale.filter(|scale| like_from <= scale.max);
        ensure!(scale.is_some(), Setting, "{LIKE_FROM} needs ratings that reach {like_from}");
        Ok(scale.map(|scale| RatingScale { like_from: like_from.max(scale.min), ..scale }))
    }
}

pub(super) fn train(
    log: &Log,
    training: &Training,
    privacy: Privacy,
    observer: &mut dyn Observer,
) -> Result<Trained> {
    training.extras.check_coverage(log.items.iter(), &mut super::Silent)?;
    let (curator, feedback) = (Curator::new(log, privacy)?, Feedback::of(log)?);
    from_answers(curator, feedback, &log.rules, training, observer)
}

/// The rest of the job, which has no way to the log but the curator.
fn from_answers(
    mut curator: Curator,
    feedback: Feedback,
    rules: &FeedbackRules,
    training: &Training,
    observer: &mut dyn Observer,
) -> Result<Trained> {
    let Training { extras, limits, .. } = training;
    let is_rated = matches!(feedback, Feedback::Ratings);
    let scale = feedback.scale(&mut curator, training.like_from)?;
    if let Some(scale) = scale.filter(|_| is_rated) {
        observer.note(&Note::Scale { scale, learns_likes: true });
    }
    let mut items = match &extras.catalogue {
        Some(catalogue) => catalogue.iter().map(|(id, _)| id.to_owned()).collect(),
        None => statistics::ids(&mut curator, scale)?,
    };
    items.sort_unstable();
    advance(observer, "a private model", 0.1)?;

    let candidates = training.model.candidates();
    let order = (candidates.len() == 1).then(|| candidates[0].kind() == ModelKind::Sequence);
    let (all, users) = statistics::ask(&mut curator, &mut items, scale, order, limits.max_items)?;
    let (is_listed, paired) = (extras.catalogue.is_some(), all.pairs.items.len());
    observer.note(&Note::Private { items: items.len(), paired, is_listed });
    advance(observer, "a private model", 0.8)?;

    let in_order = all.pairs.has_order();
    let is_fitting = |own: &&ModelSettings| (own.kind() == ModelKind::Sequence) == in_order;
    let given = candidates.iter().find(is_fitting).expect("the order follows the candidates");
    let ids = || items.iter().map(String::as_str);
    let content = extras.catalogue.as_ref().map(|all| Content::new(all, ids()));
    let has_text = content.as_ref().is_some_and(Content::has_likeness);
    let all = Statistics { seed: given.common().seed(), ..all };
    let attempt = |&(width, bits): &(usize, Bits), observer: &mut dyn Observer| {
        let mut settings = given.clone();
        let common = settings.common_mut();
        common.hidden.get_or_insert(width + if has_text && width > 16 { 16 } else { 0 });
        common.bits.get_or_insert(bits);
        let text_links = if has_text { TEXT_LINKS_AN_ITEM * items.len() } else { 0 };
        settings.set_counted(LINKS_AN_ITEM * paired, text_links);
        let blend = Blend::new(&settings, content.as_ref(), paired);
        let fit = Fit::counted(
            &all,
            Layout::of(&settings, blend.text_width, paired),
            items.clone(),
            scale,
        );
        let checkpoint = Checkpoint::new(fit, settings, blend, rules, training);
        let trained = Trained::new(checkpoint, content.as_ref(), extras, observer)?;
        Ok(Trained { releases: curator.releases.clone(), ..trained })
    };
    // Wider rows would only hold more of the noise, until there are many users.
    let shapes = [(64, Bits::Eight), (64, Bits::Four), (32, Bits::Eight), (32, Bits::Four)];
    let has_many_users = users / all.noise > 30_000.0;
    for shape in shapes.iter().filter(|shape| has_many_users || shape.0 < 64) {
        let mut notes = Vec::new();
        match attempt(shape, &mut notes) {
            Err::<_, crate::Error>(error) if error.kind() == ErrorKind::Budget => continue,
            outcome => {
                return outcome.inspect(|_| notes.iter().for_each(|note| observer.note(note)));
            }
        }
    }
    attempt(&(16, Bits::Four), observer)
}
