//! Packs sections and assembles them into a model file.

mod ids;

use alloc::vec::Vec;

pub use self::ids::ids;
use crate::packed::{self, BLOCK, GROUP, Link, Record};
use crate::{Bits, Descriptor, FileKind, FormatError, Head, Layout, Listing, Section};

/// The contents of a model's sections.
#[derive(Clone, Debug)]
pub struct Sections([Vec<u8>; Section::COUNT]);

impl Default for Sections {
    fn default() -> Self {
        Self([const { Vec::new() }; Section::COUNT])
    }
}

impl Sections {
    /// Those of a file with this layout.
    pub fn of(layout: &Layout, file: &[u8]) -> Self {
        Self(Section::ALL.map(|section| {
            let span = layout.span(section);
            file[span.start as usize..][..span.len as usize].to_vec()
        }))
    }
}

impl core::ops::Index<Section> for Sections {
    type Output = Vec<u8>;

    fn index(&self, section: Section) -> &Vec<u8> {
        &self.0[section as usize]
    }
}

impl core::ops::IndexMut<Section> for Sections {
    fn index_mut(&mut self, section: Section) -> &mut Vec<u8> {
        &mut self.0[section as usize]
    }
}

/// A whole file. The descriptor's features and scratch are filled in here.
///
/// Fails only when the file would be longer than [`crate::MAX_FILE_BYTES`].
pub fn model(mut descriptor: Descriptor, sections: &Sections) -> Result<Vec<u8>, FormatError> {
    let has = |section| !sections[section].is_empty();
    descriptor.features = descriptor.needed_features(has);
    descriptor.scratch_bytes = descriptor.features.scratch_bytes(descriptor.widest()) as u32;
    let (mut directory, mut body) = (Vec::new(), Vec::new());
    for section in Section::ALL.into_iter().filter(|&section| has(section)) {
        let words = sections[section].len().div_ceil(4) as u32;
        directory.push(Listing { tag: section as u8, required: section.is_required(), words });
        body.extend_from_slice(&sections[section]);
        body.resize(body.len().next_multiple_of(4), 0);
    }
    assemble(&descriptor, &directory, &body)
}

/// A file of exactly these parts.
pub fn assemble(
    descriptor: &Descriptor,
    directory: &[Listing],
    body: &[u8],
) -> Result<Vec<u8>, FormatError> {
    let prefix = |padding: usize| {
        let fields = ([0u8; Head::BYTES], descriptor, directory, &[0u8; 3][..padding], body.len());
        postcard::to_allocvec(&fields).map_err(|_| FormatError::Malformed)
    };
    let unpadded = prefix(0)?.len();
    let mut file = prefix(unpadded.next_multiple_of(4) - unpadded)?;
    file.extend_from_slice(body);
    Head::seal(FileKind::Model, &mut file)?;
    Ok(file)
}

/// Appends weights, padded with zeros to whole groups.
pub fn weights(bits: Bits, values: &[i8], section: &mut Vec<u8>) {
    for group in values.chunks(GROUP) {
        let stored = |k: usize| (i32::from(*group.get(k).unwrap_or(&0)) + bits.zero()) as u8;
        match bits {
            Bits::Eight => section.extend((0..GROUP).map(stored)),
            Bits::Four => section.extend((0..GROUP / 2).map(|k| stored(k) | stored(k + 8) << 4)),
        }
    }
}

/// A row table, from each row's record and its weights in whole groups.
pub fn row_table<'a>(bits: Bits, rows: impl IntoIterator<Item = (Record, &'a [i8])>) -> Vec<u8> {
    let rows: Vec<_> = rows.into_iter().collect();
    let mut section = Vec::new();
    for block in rows.chunks(BLOCK) {
        let filler = core::iter::repeat((Record::default(), &[0; GROUP][..]));
        let whole = block.iter().copied().chain(filler).take(BLOCK);
        whole.clone().for_each(|(record, _)| record.write(&mut section));
        whole.for_each(|(_, row)| weights(bits, &row[..GROUP], &mut section));
        block.iter().for_each(|(_, row)| weights(bits, &row[GROUP..], &mut section));
    }
    section
}

/// The ragged array `section`, unless an element has more than 255 units.
pub fn ragged<E: AsRef<[u8]>>(
    section: Section,
    elements: impl IntoIterator<Item = E>,
) -> Result<Vec<u8>, FormatError> {
    let unit = section.unit_bytes() as usize;
    let (mut index, mut units) = (Vec::new(), Vec::new());
    for (position, element) in elements.into_iter().enumerate() {
        if position.is_multiple_of(BLOCK) {
            index.extend(((units.len() / unit) as u32).to_le_bytes());
        }
        let len = u8::try_from(element.as_ref().len() / unit);
        index.push(len.map_err(|_| FormatError::Section(section))?);
        units.extend_from_slice(element.as_ref());
    }
    index.resize(index.len().next_multiple_of(packed::RAGGED_BLOCK_BYTES), 0);
    index.append(&mut units);
    Ok(index)
}

/// One source's element in [`Section::Links`], from its (target row, root) pairs in row order.
pub fn links(targets: impl IntoIterator<Item = (u32, i8)>) -> Vec<u8> {
    let (mut element, mut previous) = (Vec::new(), 0);
    for (target, root) in targets {
        while target - previous > u16::MAX.into() {
            Link { gap: u16::MAX, root: 0 }.write(&mut element);
            previous += u32::from(u16::MAX);
        }
        Link { gap: (target - previous) as u16, root }.write(&mut element);
        previous = target;
    }
    element
}
