//! What training says while it works.

use std::ops::ControlFlow;

use pocketrec_formats::RatingScale;

use super::{Budget, Progress, Tried, whole_kilobytes};
use crate::message::{Message, counted, grouped, mentions, size};
use crate::network::Network;

mentions!(FLASH, ITEMS, LIKE_FROM, MAX_ITEMS, MIN_USERS, RAM);

/// Hears what training does, and can cancel it.
pub trait Observer {
    /// Something that the user should know.
    fn note(&mut self, _note: &Note) {}

    /// Called after every batch. [`ControlFlow::Break`] ends the run with an error of the kind
    /// [`Cancelled`](crate::ErrorKind::Cancelled).
    fn progress(&mut self, _progress: &Progress) -> ControlFlow<()> {
        ControlFlow::Continue(())
    }
}

/// An observer that ignores everything.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Observer for Silent {}

/// Keeps the notes.
impl Observer for Vec<Note> {
    fn note(&mut self, note: &Note) {
        self.push(note.clone());
    }
}

/// Something that training found or decided.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Note {
    /// The scale that the ratings were taken to be on, and whether likes are what is learned.
    Scale { scale: RatingScale, learns_likes: bool },
    /// The items that the limit on their number cut, and their share of the events.
    CutItems { items: usize, share: f64 },
    /// The items that too few people have and that no catalogue lists. Not even their ids are kept.
    UnnamedItems { items: usize, min_users: u32 },
    /// The items in the file that too few people have or, if `by_likes`, like.
    RareItems { items: usize, min_users: u32, by_likes: bool },
    /// A private model's items, whether a catalogue listed them, and how many of them are popular
    /// enough for their pairs to be counted.
    Private { items: usize, paired: usize, is_listed: bool },
    /// The new or rare items that were given rows by their words, and those that could not be.
    Placed { placed: usize, unplaced: usize },
    /// The log's items that the catalogue does not describe.
    NotInCatalogue { items: usize },
    /// The limits that a search assumed, because they were not given.
    Assumed(Budget),
    /// A search has judged one more model.
    Tried(Box<Tried>),
    /// So many items leave no room for a useful model in this flash. `fewer` is a number of items
    /// that would, with the share of the events that they have.
    Crowded { items: usize, flash: usize, fewer: Option<(usize, f64)> },
    /// How the log's items differ from those of the checkpoint that training starts from.
    Resumed { added: usize, retired: usize },
    /// The weakest links were dropped to fit the flash.
    DroppedLinks { dropped: usize, of: usize, flash: usize },
}

impl Note {
    /// The note, if a network that had `before` links lost some to the budget.
    pub(super) fn dropped_links(before: usize, network: &Network, budget: Budget) -> Option<Self> {
        let dropped = before - network.links().len();
        budget.flash.filter(|_| dropped > 0).map(|flash| Self::DroppedLinks {
            dropped,
            of: before,
            flash,
        })
    }

    /// The note as a sentence.
    pub fn message(&self) -> Message {
        Message::new(match *self {
            Self::Scale { scale: RatingScale { min, max, like_from }, learns_likes } => {
                let rule = format!(
                    "; {like_from} and above is a like, and a lower one is not ({LIKE_FROM})"
                );
                format!(
                    "Ratings run from {min} to {max}{}.",
                    if learns_likes && like_from > min { &rule } else { "" }
                )
            }
            Self::CutItems { items, share } => format!(
                "{MAX_ITEMS} leaves out {}, which have {:.1}% of the events.",
                counted(items, "item"),
                100.0 * share
            ),
            Self::UnnamedItems { items, min_users } => format!(
                "The file leaves out {} that fewer than {min_users} people have, since an id could \
                 give them away ({MIN_USERS}). Those that {ITEMS} lists are kept.",
                counted(items, "item")
            ),
            Self::RareItems { items, min_users, by_likes } => format!(
                "Nothing is learned about {} that fewer than {min_users} people {}; they keep their place in the file ({MIN_USERS}).",
                counted(items, "item"),
                if by_likes { "like" } else { "have" }
            ),
            Self::Private { items, paired, is_listed } => format!(
                "The file names {}, and learns what goes with the {} most popular.",
                match is_listed {
                    true => format!("the catalogue's {}", counted(items, "item")),
                    false => format!(
                        "the {} that many people have ({ITEMS} would keep the rest)",
                        counted(items, "item")
                    ),
                },
                grouped(paired)
            ),
            Self::Placed { placed, unplaced } => {
                let sentences = [
                    (placed, "Placed", "by the catalogue's words and tags"),
                    (unplaced, "Could not place", "with no word or tag that a learned item has"),
                ];
                let sentences = sentences.into_iter().filter(|own| own.0 > 0);
                let said = |(items, verb, how)| {
                    format!("{verb} {} {how}.", counted(items, "new or rare item"))
                };
                Vec::from_iter(sentences.map(said)).join(" ")
            }
            Self::NotInCatalogue { items } => {
                format!("The catalogue lacks {} of the log's items.", grouped(items))
            }
            Self::Assumed(Budget { flash, ram, .. }) => {
                let limits = [(FLASH, flash), (RAM, ram)].into_iter();
                let limits =
                    limits.filter_map(|(limit, bytes)| Some(limit.is(whole_kilobytes(bytes?))));
                format!("Assuming {}.", limits.collect::<Vec<_>>().join(" "))
            }
            Self::Tried(ref tried) => format!(
                "Tried {}{} of {}: {} {:.4}{}.",
                if tried.settings.is_counted() { "a counted " } else { "" },
                tried.settings.kind(),
                size(tried.file_bytes),
                tried.metric,
                tried.quality,
                tried
                    .exposure
                    .map_or(String::new(), |found| format!(", {:.0}% exposed", 100.0 * found))
            ),
            Self::Crowded { items, flash, fewer } => format!(
                "In {}, {} items leave no room for a useful model. All are kept, but {}.",
                size(flash),
                grouped(items),
                fewer.map_or(format!("a larger {FLASH} would do better"), fewer_items_advice)
            ),
            Self::Resumed { added, retired } => format!(
                "Starting from the checkpoint, with {} added and {} retired.",
                counted(added, "item"),
                grouped(retired)
            ),
            Self::DroppedLinks { dropped, of, flash } => format!(
                "Dropped {} of {} to fit {}; a larger {FLASH} would keep them.",
                grouped(dropped),
                counted(of, "link"),
                size(flash)
            ),
        })
    }
}

/// From a number of items that would fit, and their share of the events.
pub(super) fn fewer_items_advice((items, share): (usize, f64)) -> String {
    let kept = format!(", and keep {:.0}% of the events", 100.0 * share);
    format!("{} would leave room{}", MAX_ITEMS.is(items), if share > 0.0 { &kept } else { "" })
}
