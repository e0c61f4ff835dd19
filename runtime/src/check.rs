//! The check of a whole file, in steps.

use pocketrec_formats::packed::BLOCK;
use pocketrec_formats::{Checksum, FormatError, Head, Section};

use crate::error::MALFORMED;
use crate::model::{read_head, read_layout};
use crate::{Error, Model, Source};

/// The bytes that one step adds to the checksum.
const STEP_BYTES: u32 = 2048;

enum Stage<S> {
    Checksum { source: S, head: Head, sum: Checksum, done: u32 },
    Tables { model: Model<S>, section: usize, entry: u32 },
    Failed(Error),
}

/// [`Model::open`] in slices. A step reads 2 KB of the file, or 32 entries of one of its tables.
///
/// ```
/// # use pocketrec_runtime::Check;
/// # static FILE: &[u8] = include_bytes!("../examples/shelf.pocketrec");
/// # fn feed_watchdog() {}
/// let mut check = Check::start(FILE)?;
/// while !check.step()? {
///     feed_watchdog();
/// }
/// let model = check.finish()?;
/// assert_eq!(model.file_bytes() as usize, FILE.len());
/// # Ok::<(), pocketrec_runtime::Error>(())
/// ```
pub struct Check<S>(Stage<S>);

impl<S: Source> Check<S> {
    /// Reads the file's head.
    pub fn start(mut source: S) -> Result<Self, Error> {
        let head = read_head(&mut source)?;
        let (sum, done) = (Checksum::default(), Head::BYTES as u32);
        Ok(Self(Stage::Checksum { source, head, sum, done }))
    }

    /// Does one step, and says whether the file has passed. An error is final.
    pub fn step(&mut self) -> Result<bool, Error> {
        self.advance().inspect_err(|&error| self.0 = Stage::Failed(error))
    }

    /// Does any steps that are left, and opens the model.
    pub fn finish(mut self) -> Result<Model<S>, Error> {
        while !self.step()? {}
        match self.0 {
            Stage::Tables { model, .. } => Ok(model),
            _ => Err(MALFORMED),
        }
    }

    fn advance(&mut self) -> Result<bool, Error> {
        match &mut self.0 {
            Stage::Checksum { source, head, sum, done } if *done < head.length => {
                let end = head.length.min(*done + STEP_BYTES);
                while *done < end {
                    let len = S::MAX_READ.min((end - *done) as usize);
                    sum.update(source.read(*done, len)?);
                    *done += len as u32;
                }
            }
            Stage::Checksum { source, head, sum, .. } => {
                head.verify(sum.value())?;
                let layout = read_layout(source, head)?;
                let passed = core::mem::replace(&mut self.0, Stage::Failed(MALFORMED));
                if let Stage::Checksum { source, head, .. } = passed {
                    let mut model = Model::new(source, head, layout);
                    model.check_layers()?;
                    self.0 = Stage::Tables { model, section: 0, entry: 0 };
                }
            }
            Stage::Tables { model, section, entry } => {
                let Some(&table) = Section::ALL.get(*section) else { return Ok(true) };
                let end = model.layout.entries(table).min(*entry + BLOCK as u32);
                (*entry..end).try_for_each(|index| model.check_entry(table, index))?;
                (*section, *entry) = if end > *entry { (*section, end) } else { (*section + 1, 0) };
            }
            Stage::Failed(error) => return Err(*error),
        }
        Ok(false)
    }
}

impl<S: Source> Model<S> {
    fn check_entry(&mut self, table: Section, index: u32) -> Result<(), Error> {
        if table == Section::Links {
            return self.entry(table, index).map(drop);
        }
        if table == Section::Ids && self.row_in_id_order(index)? >= self.items() {
            return Err(FormatError::Section(Section::IdOrder).into());
        }
        self.text(table, index).map(drop)
    }
}
