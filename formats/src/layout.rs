//! Where each section lies in one model file.

use crate::prefix::Prefix;
use crate::{Descriptor, Features, FormatError, Head, MAX_FILE_BYTES, Section};

/// A run of a file's bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Its offset from the file's start.
    pub start: u32,
    /// Its length.
    pub len: u32,
}

/// A descriptor whose shapes are possible and whose sections all lie in the file.
#[derive(Clone, Copy, Debug)]
// With an enum at its start, each `Result` of a layout would be copied in two pieces.
#[repr(C)]
pub struct Layout {
    /// Where each section starts, and then where the last one ends.
    edges: [u32; Section::COUNT + 1],
    descriptor: Descriptor,
    version: u8,
}

impl Layout {
    /// The most bytes between the head and the first section.
    pub const MAX_PREFIX: usize = 256;

    /// Decodes the bytes that follow `head`, for a runtime built with the `supported` features.
    pub fn parse(head: &Head, bytes: &[u8], supported: Features) -> Result<Self, FormatError> {
        // The features come first, since a later one may bring fields that this release lacks.
        let mut prefix = Prefix::new(bytes);
        let features = Features(prefix.word());
        features.are_among(supported)?;
        let (descriptor, version) = (prefix.descriptor(features, supported), head.version as u8);
        let mut layout = Self { descriptor, edges: [0; Section::COUNT + 1], version };
        let listed = layout.read_directory(&mut prefix)?;
        prefix.taken += prefix.up_to(4) as usize;
        let body_len = prefix.word();
        let body = (Head::BYTES + prefix.taken) as u32;
        let whole = prefix.is_sound()
            && body.is_multiple_of(4)
            && head.length.checked_sub(body) == Some(body_len)
            && listed == body_len;
        if !whole {
            return Err(FormatError::Malformed);
        }
        let mut end = body;
        for edge in &mut layout.edges {
            end += *edge;
            *edge = end;
        }
        if !layout.descriptor.is_possible(supported, |section| layout.has(section)) {
            return Err(FormatError::Malformed);
        }
        match Section::ALL.iter().find(|&&section| !layout.fits(section, supported)) {
            Some(&section) => Err(FormatError::Section(section)),
            None => Ok(layout),
        }
    }

    /// Puts each known section's length in the place of its end, and returns the total of all.
    fn read_directory(&mut self, prefix: &mut Prefix<'_>) -> Result<u32, FormatError> {
        let count = if self.version == 1 { Section::IN_VERSION_1 } else { prefix.byte() };
        let (mut total, mut least_tag) = (0u32, 0);
        for position in 0..count {
            let (tag, required, len) = if self.version == 1 {
                (position, true, prefix.word().wrapping_sub(total))
            } else {
                (prefix.byte(), prefix.flag(), 4 * prefix.up_to(MAX_FILE_BYTES / 4))
            };
            if !prefix.is_sound() || usize::from(tag) < least_tag || !len.is_multiple_of(4) {
                return Err(FormatError::Malformed);
            }
            least_tag = usize::from(tag) + 1;
            total = total.checked_add(len).ok_or(FormatError::Malformed)?;
            match self.edges.get_mut(least_tag) {
                Some(end) => *end = len,
                None if required => return Err(FormatError::UnknownSection { tag }),
                None => {}
            }
        }
        Ok(total)
    }

    /// The model's shapes and settings.
    #[inline]
    pub const fn descriptor(&self) -> &Descriptor {
        &self.descriptor
    }

    /// The version of the format that the file follows.
    #[inline]
    pub const fn version(&self) -> u32 {
        self.version as u32
    }

    /// Where a section lies.
    #[inline]
    pub fn span(&self, section: Section) -> Span {
        let edge = |index| self.edges.get(index).copied().unwrap_or(0);
        let start = edge(section as usize);
        Span { start, len: edge(section as usize + 1) - start }
    }

    /// Whether a section is there and not empty.
    #[inline]
    pub fn has(&self, section: Section) -> bool {
        self.span(section).len > 0
    }

    /// Whether every firmware that opens the `other` file opens this one too. The error is the one
    /// that the least such firmware would give. Scratch is the caller's to compare.
    pub fn opens_wherever(&self, other: &Self) -> Result<(), FormatError> {
        if self.version > other.version {
            return Err(FormatError::Version { found: self.version() });
        }
        let later_tag = |layout: &Self| {
            let mut later = Section::ALL.into_iter().skip(Section::KNOWN_TO_ALL);
            later.find(|&section| section.is_required() && layout.has(section))
        };
        if let (Some(section), None) = (later_tag(self), later_tag(other)) {
            return Err(FormatError::UnknownSection { tag: section as u8 });
        }
        self.descriptor.features.are_among(other.descriptor.features)
    }
}
