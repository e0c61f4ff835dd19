//! How a query divides the caller's scratch.

use pocketrec_formats::Features;
use pocketrec_formats::packed::GROUP;

use super::index::Keys;
use crate::error::{Fault, MALFORMED};
use crate::kernels::Group;
use crate::{Error, Model, SUPPORTED};

/// The scratch for any model that uses at most these `features` and whose widest vector has
/// `width` numbers. The catalogue's size plays no part.
///
/// ```
/// use pocketrec_runtime::{Features, scratch_bytes};
///
/// let scratch = [0u8; scratch_bytes(64, Features::LINKS)];
/// assert!(scratch.len() < 1024);
/// ```
pub const fn scratch_bytes(width: usize, features: Features) -> usize {
    features.scratch_bytes(width)
}

pub(crate) struct Scratch<'a> {
    /// `[widest]`: a vector in 65,536ths, or a kernel's sums. With an index, it ends in [`Keys`].
    pub wide: &'a mut [i32],
    /// `[widest / 16]`: a vector cut down to 16 bits for the kernels.
    pub narrow: &'a mut [Group],
    /// For the links, the ridge solver or the towers, whichever the model has.
    pub extra: &'a mut [i32],
}

impl<'a> Scratch<'a> {
    pub fn new<S>(model: &Model<S>, bytes: &'a mut [u8]) -> Result<Self, Error> {
        let needed = model.scratch_bytes();
        let too_small = Error::ScratchTooSmall { needed: needed as u32, given: bytes.len() as u32 };
        let widest = model.shape().widest();
        let wide = Features(model.features().0 & SUPPORTED.0).wide_words(widest);
        Self::divide(bytes.get_mut(..needed).ok_or(too_small)?, wide, widest).ok_or(too_small)
    }

    /// All of it, for a shorter time.
    pub(super) fn lend(&mut self) -> Scratch<'_> {
        Scratch { wide: self.wide, narrow: self.narrow, extra: self.extra }
    }

    /// Sets the index's part aside, once the query is ready.
    pub(super) fn split_keys(&mut self) -> Result<(Scratch<'_>, &mut Keys), Fault> {
        let (wide, keys) = self.wide.split_last_chunk_mut().ok_or(MALFORMED)?;
        Ok((Scratch { wide, narrow: self.narrow, extra: self.extra }, keys))
    }

    fn divide(bytes: &'a mut [u8], wide: usize, widest: usize) -> Option<Self> {
        let (_, words, _) = bytemuck::pod_align_to_mut::<u8, i32>(bytes);
        let (wide, rest) = words.split_at_mut_checked(wide)?;
        let (narrow, extra) = rest.split_at_mut_checked(widest / 2)?;
        let narrow = bytemuck::try_cast_slice_mut::<i32, i16>(narrow).ok()?;
        Some(Self { wide, narrow: narrow.as_chunks_mut::<GROUP>().0, extra })
    }
}
