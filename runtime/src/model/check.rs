//! The check of a whole file, in steps.

use pocketrec_formats::index::{self, IndexShape, Reach};
use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::{Checksum, Features, Head, Layout, Section};

use crate::error::{Fault, MALFORMED};
use crate::model::ids::{check_id, row_in_id_order};
use crate::model::layers::check_layers;
use crate::model::ragged;
use crate::model::{read_head, read_layout};
use crate::storage::Records;
use crate::{Error, Model, SUPPORTED, Source, Stamp};

/// The bytes that one step adds to the checksum.
const STEP_BYTES: u32 = 1024;

/// [`Model::open`] in slices. A step reads 1 KB of the file, or 32 elements of one of its arrays.
///
/// ```
/// # use pocketrec_runtime::Check;
/// # static FILE: &[u8] = include_bytes!("../../examples/shelf.pocketrec");
/// # fn feed_watchdog() {}
/// let mut check = Check::start(FILE)?;
/// while !check.step()? {
///     feed_watchdog();
/// }
/// let model = check.finish()?;
/// assert_eq!(model.file_bytes() as usize, FILE.len());
/// # Ok::<(), pocketrec_runtime::Error>(())
/// ```
pub struct Check<S> {
    source: S,
    head: Head,
    sum: Checksum,
    /// The bytes in the checksum so far.
    summed: u32,
    /// Known once the checksum has passed.
    layout: Option<Layout>,
    /// The next section and element to check.
    next: (usize, u32),
    failure: Option<Error>,
}

impl<S: Source> Check<S> {
    /// Reads the file's head.
    pub fn start(mut source: S) -> Result<Self, Error> {
        let (head, sum, summed) =
            (read_head(&mut source)?, Checksum::default(), Head::BYTES as u32);
        Ok(Self { source, head, sum, summed, layout: None, next: (0, 0), failure: None })
    }

    /// Does one step, and says whether the file has passed. An error is final.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.failure
            .map_or_else(|| self.advance(), Err)
            .inspect_err(|&error| self.failure = Some(error))
    }

    /// Does any steps that are left, and opens the model.
    pub fn finish(mut self) -> Result<Model<S>, Error> {
        while !self.step()? {}
        Model::reopen(self.source, Stamp(self.head.checksum))
    }

    #[inline(never)]
    fn advance(&mut self) -> Result<bool, Error> {
        let Self { source, head, sum, summed, next: (section, element), .. } = self;
        let end = head.length.min(*summed + STEP_BYTES);
        if *summed < end {
            while *summed < end {
                let len = S::MAX_READ.min((end - *summed) as usize);
                sum.update(source.bytes(*summed, len)?);
                *summed += len as u32;
            }
            return Ok(false);
        }
        let Some(layout) = &self.layout else {
            head.verify(sum.value())?;
            let layout = self.layout.insert(read_layout(source, head)?);
            check_index(source, layout).map_err(|fault| fault.in_section(Section::Index))?;
            check_layers(source, layout).map_err(|fault| fault.in_section(Section::Layers))?;
            return Ok(false);
        };
        let Some(&array) = Section::ALL.get(*section) else { return Ok(true) };
        let is_per_row =
            matches!(array, Section::IdOrder | Section::PackedIds) && layout.has(array);
        let all = if is_per_row { layout.descriptor().items } else { layout.elements(array) };
        let end = all.min(*element + BLOCK as u32);
        for index in *element..end {
            check_element(source, layout, array, index).map_err(|fault| fault.in_section(array))?;
        }
        (*section, *element) = if end > *element { (*section, end) } else { (*section + 1, 0) };
        Ok(false)
    }
}

/// Checks that the index has the size that it states, and fits the query.
fn check_index(source: &mut impl Source, layout: &Layout) -> Result<(), Fault> {
    let (span, blocks) = (layout.span(Section::Index), layout.descriptor().blocks());
    if !SUPPORTED.contains(Features::INDEX) || span.len == 0 {
        return Ok(());
    }
    let shape = IndexShape::from_bytes(source.record(span.start + Reach::BYTES as u32)?);
    let fits = (1..=layout.descriptor().groups.into()).contains(&shape.groups)
        && shape.level_start(blocks, index::top_level(blocks) + 1) == span.len;
    if fits { Ok(()) } else { Err(MALFORMED) }
}

fn check_element(
    source: &mut impl Source,
    layout: &Layout,
    array: Section,
    index: u32,
) -> Result<(), Fault> {
    match array {
        Section::IdOrder if row_in_id_order(source, layout, index)? < layout.descriptor().items => {
            Ok(())
        }
        Section::IdOrder => Err(MALFORMED),
        Section::PackedIds => check_id(source, layout, index),
        Section::Links => ragged::element(source, layout, array, index).map(drop),
        _ => ragged::as_text(ragged::bytes(source, layout, array, index)?).map(drop),
    }
}
