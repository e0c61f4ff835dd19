//! Proof that this build, on this chip, gives the answers that the trainer stored in a file.

use pocketrec_formats::Section;
use pocketrec_formats::packed::Probe;

use crate::query::scan::Progress;
use crate::storage::Records;
use crate::{Entry, Error, Model, Query, Scan, Scored, Source};

const PROBES: usize = Probe::PER_QUERY;

/// [`Model::self_test`] in slices, each of which costs no more than a step of a [`Scan`].
pub struct SelfTest<'a, S> {
    model: &'a mut Model<S>,
    scratch: &'a mut [u8],
    query: u32,
    probes: [Probe; PROBES],
    entries: [Entry; PROBES],
    list: [Scored; PROBES],
    /// The running query's history length and progress.
    running: Option<(usize, Progress)>,
}

impl<S: Source> Model<S> {
    /// Runs the made-up queries stored in the file, and compares the answers with the trainer's.
    ///
    /// ```
    /// # use pocketrec_runtime::Model;
    /// # static FILE: &[u8] = include_bytes!("../../examples/shelf.pocketrec");
    /// Model::open(FILE)?.self_test(&mut [0; 1024])?;
    /// # Ok::<(), pocketrec_runtime::Error>(())
    /// ```
    pub fn self_test(&mut self, scratch: &mut [u8]) -> Result<(), Error> {
        let mut test = SelfTest::start(self, scratch);
        while !test.step()? {}
        Ok(())
    }
}

impl<'a, S: Source> SelfTest<'a, S> {
    /// Does no work yet.
    pub fn start(model: &'a mut Model<S>, scratch: &'a mut [u8]) -> Self {
        let (probes, entries, list) = Default::default();
        Self { model, scratch, query: 0, probes, entries, list, running: None }
    }

    /// Does one step, and says whether every query has passed. After an error, the next step
    /// starts the same query again.
    pub fn step(&mut self) -> Result<bool, Error> {
        let Some((len, progress)) = self.running.take() else { return self.next_query() };
        let entries = self.entries.get_mut(..len).unwrap_or_default();
        let query = Query { repeats: self.model.layout.has(Section::Repeats), ..Query::default() };
        let mut scan = Scan::new(
            self.model,
            (entries, &mut []),
            &query,
            self.scratch,
            &mut self.list,
            progress,
        )?;
        if !scan.run(1)? {
            self.running = Some((len, scan.progress));
            return Ok(false);
        }
        let mut items = scan.finish()?.items.iter();
        let agrees = self.probes.iter().all(|probe| match items.next() {
            Some(item) => {
                (item.row, item.score.to_bits()) == (probe.answer_row, probe.answer_score)
            }
            None => probe.answer_row == u32::MAX,
        });
        if !agrees {
            return Err(Error::SelfTest { query: self.query });
        }
        self.query += 1;
        Ok(false)
    }

    fn next_query(&mut self) -> Result<bool, Error> {
        let (span, bytes) = (self.model.layout.span(Section::SelfTest), PROBES * Probe::BYTES);
        if self.query >= span.len / bytes as u32 {
            return Ok(true);
        }
        let at = span.start + self.query * bytes as u32;
        let copy = |probe: &mut Probe, bytes: &_| *probe = Probe::from_bytes(bytes);
        self.model.source.zip_records(at, &mut self.probes, copy)?;
        let history = self.probes.iter().map(Probe::entry);
        let resolved = self.model.resolve_rows(history, &mut self.entries)?;
        self.running =
            Some((resolved.known(), Progress::self_testing(resolved.totals, &self.list)));
        Ok(false)
    }
}
