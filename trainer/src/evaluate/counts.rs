//! What an evaluation could and could not score.

use std::ops::AddAssign;

use serde::Serialize;

use crate::message::{Message, counted, mentions};

mentions!(REPEATS);

/// What was and was not scored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Counts {
    /// Users in the truth.
    pub users: usize,
    /// The lists or sets of predictions that were judged: one for each user, or for each of their
    /// steps. The counts of users below are then counts of these.
    pub questions: usize,
    /// Events in the truth.
    pub truth_events: usize,
    /// Users who got the popular items, having no history that the model can use.
    pub users_served_popular: usize,
    /// Users left out of the list metrics, since their truth has no like.
    pub users_without_likes: usize,
    /// Users left out of the list metrics, since they have no candidates.
    pub users_without_candidates: usize,
    /// Truth events whose item the model lacks. They count against it.
    pub unknown_truth_events: usize,
    /// Truth events whose item is in the history too. They are misses unless lists may repeat.
    pub seen_truth_events: usize,
    /// Candidates that the model lacks, which no list can hold.
    pub unknown_candidates: usize,
    /// History events that were skipped, since the model lacks their item.
    pub unknown_history_events: usize,
}

impl Counts {
    /// Each kind of thing that could not be scored as usual, with how many.
    pub fn notes(&self) -> Vec<Message> {
        self.sentences().into_iter().map(Message::new).collect()
    }

    /// The same, for an error.
    pub(super) fn reasons(&self) -> String {
        self.sentences().join("; ")
    }

    fn sentences(&self) -> Vec<String> {
        let asked = if self.questions > self.users { "step" } else { "user" };
        let mut sentences = Vec::new();
        let mut say = |count: usize, noun: &str, what: &str| {
            sentences.extend((count > 0).then(|| format!("{} {what}", counted(count, noun))));
        };
        let (truth, unless) = ("truth event", format!("which a list leaves out unless {REPEATS}"));
        let fewer_rivals = "unknown to the model, which leaves the truth fewer rivals";
        say(
            self.users_served_popular,
            asked,
            "got the popular items, for want of a usable history",
        );
        say(self.users_without_likes, asked, "left out of the list metrics: no like in the truth");
        say(self.users_without_candidates, asked, "left out of the list metrics: no candidates");
        say(self.unknown_truth_events, truth, "counted against the model: it lacks the item");
        say(self.seen_truth_events, truth, &format!("also in the history, {unless}"));
        say(self.unknown_candidates, "candidate", fewer_rivals);
        say(self.unknown_history_events, "history event", "skipped: the model lacks the item");
        sentences
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.users += other.users;
        self.questions += other.questions;
        self.truth_events += other.truth_events;
        self.users_served_popular += other.users_served_popular;
        self.users_without_likes += other.users_without_likes;
        self.users_without_candidates += other.users_without_candidates;
        self.unknown_truth_events += other.unknown_truth_events;
        self.seen_truth_events += other.seen_truth_events;
        self.unknown_candidates += other.unknown_candidates;
        self.unknown_history_events += other.unknown_history_events;
    }
}
