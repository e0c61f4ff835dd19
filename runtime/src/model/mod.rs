//! A checked model and what it says of itself.

mod catalogue;
pub(crate) mod check;
mod ids;
mod layers;
pub(crate) mod ragged;
pub(crate) mod rows;

use pocketrec_formats::{Bits, Descriptor, Features, FileKind, Head, Layout, RatingScale};

use crate::kernels::{Kernel, Native};
use crate::storage::Records;
use crate::{Check, Error, Source};

/// The optional parts that this build has, chosen by its Cargo features.
pub const SUPPORTED: Features = Features::NONE
    .with(Features::FOUR_BIT, cfg!(feature = "four-bit"))
    .with(Features::LINKS, cfg!(feature = "links"))
    .with(Features::RIDGE, cfg!(feature = "ridge"))
    .with(Features::TOWERS, cfg!(feature = "towers"))
    .with(Features::SEQUENCE, cfg!(feature = "sequence"))
    .with(Features::INDEX, cfg!(feature = "index"))
    .with(Features::BOOSTS, cfg!(feature = "boosts"))
    .with(Features::GROUPS, cfg!(feature = "groups"))
    .with(Features::NOVELTY, cfg!(feature = "novelty"));

/// Names a file that passed its check: its checksum. Store it to [`Model::reopen`] the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
pub struct Stamp(pub u32);

/// A checked model. It holds the file's shapes; the weights stay where they are.
///
/// Items are numbered by *row*, from 0. Rows belong to one file, so store ids, never rows.
#[derive(Clone, Debug)]
// The source and the shapes come first, where short instructions reach them.
#[repr(C)]
pub struct Model<S> {
    pub(crate) source: S,
    pub(crate) layout: Layout,
    pub(crate) kernel: Native,
    head: Head,
    id_buffer: ids::IdBuffer,
}

pub(crate) fn read_head(source: &mut impl Source) -> Result<Head, Error> {
    let size = source.size();
    Ok(Head::parse(FileKind::Model, source.read(0, size.min(Head::BYTES))?, size)?)
}

pub(crate) fn read_layout(source: &mut impl Source, head: &Head) -> Result<Layout, Error> {
    let len = (head.length as usize - Head::BYTES).min(Layout::MAX_PREFIX);
    Ok(Layout::parse(head, source.bytes(Head::BYTES as u32, len)?, SUPPORTED)?)
}

impl<S: Source> Model<S> {
    /// Checks every byte of a file and opens it. [`Check`] does the same in slices.
    pub fn open(source: S) -> Result<Self, Error> {
        Check::start(source)?.finish()
    }

    /// Opens a file that was checked earlier, reading only its first few hundred bytes.
    ///
    /// Damage since the check goes unnoticed: it may give a wrong list, but never a panic.
    ///
    /// ```
    /// # use pocketrec_runtime::Model;
    /// # static FILE: &[u8] = include_bytes!("../../examples/shelf.pocketrec");
    /// let stamp = Model::open(FILE)?.stamp(); // once, when the file arrives
    /// let model = Model::reopen(FILE, stamp)?; // at every start
    /// assert!(model.items() > 0);
    /// # Ok::<(), pocketrec_runtime::Error>(())
    /// ```
    #[inline(never)]
    pub fn reopen(mut source: S, stamp: Stamp) -> Result<Self, Error> {
        let head = read_head(&mut source)?;
        if head.checksum != stamp.0 {
            return Err(Error::StaleStamp);
        }
        let layout = read_layout(&mut source, &head)?;
        Ok(Self { source, layout, kernel: Native::detect(), head, id_buffer: [0; _] })
    }
}

impl<S> Model<S> {
    /// Names this file.
    pub fn stamp(&self) -> Stamp {
        Stamp(self.head.checksum)
    }

    /// The version of the model format that the file follows.
    pub fn format_version(&self) -> u32 {
        self.head.version
    }

    /// The file's length.
    pub fn file_bytes(&self) -> u32 {
        self.head.length
    }

    /// The items in the catalogue.
    pub fn items(&self) -> u32 {
        self.shape().items
    }

    /// The users whom the file knows: 0 unless it was trained with `--keep-users`.
    pub fn users(&self) -> u32 {
        self.shape().users
    }

    /// The scratch that any query needs. The buffer may start at any address.
    pub fn scratch_bytes(&self) -> usize {
        self.shape().scratch_bytes as usize
    }

    /// The optional parts of the runtime that this model uses.
    pub fn features(&self) -> Features {
        self.shape().features
    }

    /// The ratings that a history may hold. Without a scale, every entry counts as a like.
    pub fn rating_scale(&self) -> Option<RatingScale> {
        self.shape().ratings
    }

    /// Whether predictions are ratings on that scale.
    pub fn predicts_ratings(&self) -> bool {
        self.shape().output.is_rating
    }

    /// The file's shapes and sections, for tools.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// The source, for instance to ask [`External`](crate::External) for its driver's error.
    pub fn source(&mut self) -> &mut S {
        &mut self.source
    }

    /// Gives the source back.
    pub fn into_source(self) -> S {
        self.source
    }

    #[inline(always)]
    pub(crate) fn shape(&self) -> &Descriptor {
        self.layout.descriptor()
    }

    /// Constant in a build without the feature, so that the code behind it is dropped.
    #[inline(always)]
    pub(crate) fn uses(&self, feature: Features) -> bool {
        SUPPORTED.contains(feature) && self.features().contains(feature)
    }

    #[inline(always)]
    pub(crate) fn bits(&self) -> Bits {
        if self.uses(Features::FOUR_BIT) { Bits::Four } else { Bits::Eight }
    }
}
