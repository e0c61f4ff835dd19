//! The trainable models: a folder for each family, with its typed settings.
//!
//! A new family implements `Family` for its settings and `learn::Model` for its
//! weights. Listing it in [`ModelKind`] and [`ModelSettings`] puts it on the command line, in
//! checkpoints, under the finite-difference check and in the behaviour suite.

mod autorec;
mod cdae;
mod ddfl;
mod fields;
mod links;
mod sequence;
mod settings;
mod shared;

pub use self::autorec::AutoRecSettings;
pub use self::cdae::CdaeSettings;
pub(crate) use self::cdae::LINK_GAIN;
pub use self::ddfl::TowerSettings;
pub use self::sequence::SequenceSettings;
use self::settings::Family;
pub use self::settings::{ModelKind, ModelSettings};
pub use crate::learn::CommonSettings;

// The types of the settings' fields.
#[doc(hidden)]
pub use self::{
    autorec::Side,
    cdae::{Loss, Noise, Objective},
    ddfl::Towers,
    shared::Sampling,
};
#[doc(hidden)]
pub use crate::learn::{Optimiser, Preset};
#[doc(hidden)]
pub use pocketrec_formats::{Activation, Bits, Distance};

#[cfg(test)]
mod behaviour;
#[cfg(test)]
pub(crate) mod fixtures;
#[cfg(test)]
mod gradients;
#[cfg(test)]
mod reference;
#[cfg(test)]
mod releases;
