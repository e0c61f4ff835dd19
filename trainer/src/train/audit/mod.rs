//! How often a model's file gives away that somebody was in its log, and what else they had.
//!
//! Two models are trained alike, each on two fifths of the users, and the rest are outsiders. An
//! attacker who has one model and can train the other asks which of them knows a person better.

mod attack;
mod detection;
mod likelihood;
mod revealed;

use std::ops::ControlFlow;

use hashbrown::HashSet;
use rayon::prelude::*;
use serde::Serialize;
use twox_hash::XxHash64;

pub use self::attack::Attack;
pub(super) use self::attack::Attacker;
pub use self::detection::Detection;
use self::likelihood::{LikelihoodRatio, Person};
pub use self::revealed::Revealed;
use super::job::Run;
use super::pace::Pace;
use super::{ModelChoice, Note, Observer, Progress, Trained, Training, train};
use crate::data::{Dataset, Limits, Log};
use crate::learn::Job;
use crate::message::{Result, counted, ensure, grouped, mentions};
use crate::models::ModelSettings;
use crate::serve::Recommender;

mentions!(FROM);

/// A false alarm rate of 1% takes a hundred outsiders to measure, and they are a fifth of the users.
pub(super) const FEWEST_OUTSIDERS: usize = 100;
/// The most people of one group who are attacked.
const MOST_ATTACKED: usize = 4000;
/// How many models are trained. All but the first two serve only as references.
const MODELS: usize = 6;

/// What an audit found.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Exposure {
    /// What the models were trained with.
    #[serde(skip)]
    pub settings: ModelSettings,
    /// How many people of the two models' logs were attacked.
    pub members: usize,
    /// How many people of neither log were.
    pub outsiders: usize,
    /// The attack that finds the most members, of those that a search measures too.
    pub worst: Detection,
    /// How well each of those tells the two apart.
    pub attacks: Vec<Detection>,
    /// The same for the attack that no search sees.
    pub likelihood_ratio: Detection,
    /// What a model gives away of the rest of a history, to someone who knows half of it.
    pub revealed: Option<Revealed>,
}

impl Exposure {
    /// The findings, for reading.
    pub fn sentences(&self) -> Vec<String> {
        let found = format!(
            "Of {} and {}, the best attack finds {:.1}% of the members when it accuses 1% of the \
             outsiders. With {} reference models, a likelihood ratio finds {:.1}%.",
            counted(self.members, "member"),
            counted(self.outsiders, "outsider"),
            100.0 * self.worst.found,
            MODELS - 1,
            100.0 * self.likelihood_ratio.found
        );
        let revealed = self.revealed.map(|own| {
            format!(
                "Given half of a member's history, the file names {:.1}% of the rest. A file that \
                 lacks that person names {:.1}%.",
                100.0 * own.members,
                100.0 * own.outsiders
            )
        });
        [found].into_iter().chain(revealed).collect()
    }
}

/// Trains on parts of a log as `training` says, and tries to tell who was in them.
///
/// As a `control`, the models are trained on other people than the supposed members, so that
/// nothing should be found.
pub fn audit(
    log: &Log,
    training: &Training,
    control: bool,
    observer: &mut dyn Observer,
) -> Result<Exposure> {
    training.check()?;
    ensure!(training.start.is_none(), Setting, "an audit trains afresh; leave {FROM} out");
    let usable = log.distinct_items().filter(|&items| items > 1).count();
    ensure!(
        usable >= 5 * FEWEST_OUTSIDERS,
        Input,
        "an audit needs {} users with two items or more, and the log has {}",
        5 * FEWEST_OUTSIDERS,
        grouped(usable)
    );
    let everything = Limits { min_users: 1, max_items: None };
    let dataset = Dataset::from_log(log, log.scale(training.like_from)?, everything)?;
    let seed = training.model.candidates()[0].common().seed();
    let fifths = |draw: usize, from: usize, to: usize| {
        let mut users: Vec<u32> = (0..dataset.users.len() as u32).collect();
        let draw = seed.wrapping_add((draw as u64) << 32);
        users.sort_by_cached_key(|&user| {
            XxHash64::oneshot(draw, dataset.users.bytes(user as usize))
        });
        users[from * users.len() / 5..to * users.len() / 5].to_vec()
    };
    let (members, size) = if control {
        ([fifths(0, 1, 2), fifths(0, 3, 4)], 1)
    } else {
        ([fifths(0, 0, 2), fifths(0, 2, 4)], 2)
    };
    let ids_of = |model: usize| -> HashSet<&str> {
        let users =
            if model < 2 { fifths(0, 2 * model, 2 * model + size) } else { fifths(model, 0, size) };
        users.into_iter().map(|user| dataset.users.get(user as usize)).collect()
    };
    let trained_on: Vec<_> = (0..MODELS).map(ids_of).collect();

    let part = |model: usize| log.select(|user, _| trained_on[model].contains(log.users.get(user)));
    let first = train(part(0), training, &mut Share { observer, model: 0 })?;
    let mut models = vec![first.model.clone()];
    for model in 1..MODELS {
        models.push(trained_alike(&first, &part(model), training, &mut Share { observer, model })?);
    }

    let attacker = Attacker::new(&dataset);
    let subjects = attacker.subjects(&models)?;
    let users = [&members[0], &members[1], &fifths(0, 4, 5)]
        .map(|all| attacker.some_of(all, MOST_ATTACKED));
    let person = |user: u32, scores| {
        let is_in = trained_on.iter().map(|all| all.contains(dataset.users.get(user as usize)));
        Person { scores, is_in: is_in.collect() }
    };
    let people = users
        .iter()
        .map(|own| attacker.each(&subjects, own, person))
        .collect::<Result<Vec<_>>>()?;
    let groups = [0, 1, 2].map(|group| {
        Vec::from_iter(people[group].iter().map(|own| attacker.evidence(&own.scores)))
    });
    let detection = |&attack: &Attack| Detection::new(attack, Detection::sides(attack, &groups));
    let attacks: Vec<_> = attacker.attacks(&first.model).par_iter().map(detection).collect();
    let everyone: Vec<_> = people.iter().flatten().collect();
    let side = |target: usize| {
        let attack = LikelihoodRatio::new(target, &everyone, &attacker.people);
        [target, 2].map(|group| people[group].par_iter().map(|own| attack.statistic(own)).collect())
    };
    Ok(Exposure {
        settings: first.settings.clone(),
        members: users[0].len() + users[1].len(),
        outsiders: users[2].len(),
        worst: *attacks
            .iter()
            .max_by(|a, b| a.found.total_cmp(&b.found))
            .expect("there is an attack"),
        attacks,
        likelihood_ratio: Detection::new(Attack::LikelihoodRatio, [0, 1].map(side)),
        revealed: Revealed::new(&attacker, &subjects, [&users[0], &users[1]])?,
    })
}

/// A model of another log with all that was chosen for the first, which an attacker can read from
/// its file.
fn trained_alike(
    first: &Trained,
    log: &Log,
    given: &Training,
    observer: &mut dyn Observer,
) -> Result<Recommender> {
    let Trained { settings, budget, checkpoint, .. } = first;
    let training =
        Training { model: ModelChoice::Named(settings.clone()), budget: *budget, ..given.clone() };
    if training.privacy.is_some() {
        return Ok(train(log, &training, observer)?.model);
    }
    let (run, pace) = (Run::new(log, &training, observer)?, &mut Pace::new(observer));
    pace.expect(1.0);
    let mut same = settings.clone();
    let epochs =
        first.curve.last().map(|last| last.epoch as f64).zip(checkpoint.settings().common().epochs);
    same.common_mut().index = None;
    let share = epochs.map_or(1.0, |(made, planned)| made / planned as f64);
    let (checkpoint, _) =
        run.fit_everyone(Job::new(&same), &same, checkpoint.blend.clone(), share, pace)?;
    checkpoint.model(run.content.as_ref(), &training.extras, pace)
}

/// Passes on one of the trainings' progress, and the first one's search.
struct Share<'a> {
    observer: &'a mut dyn Observer,
    model: usize,
}

impl Observer for Share<'_> {
    fn note(&mut self, note: &Note) {
        if self.model == 0 && matches!(note, Note::Assumed(_) | Note::Tried(_)) {
            self.observer.note(note);
        }
    }

    fn progress(&mut self, progress: &Progress) -> ControlFlow<()> {
        let job_done = (self.model as f64 + progress.job_done) / MODELS as f64;
        self.observer.progress(&Progress { job_done, ..*progress })
    }
}
