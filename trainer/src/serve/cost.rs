//! What a query costs a device, from the runtime's own counts of its work.

use pocketrec_formats::{Encoder, Features, MAX_TEXT};
use pocketrec_runtime::{
    Entry, Error, History, Model, Query, Resolved, Scored, Source, Work, history_bytes,
};

use super::{Footprint, Owner, Recommender};
use crate::message::Result;

/// The instructions of a Cortex-M4 for each kind of work. A test holds them to the emulator.
fn price(work: Work) -> f64 {
    match work {
        Work::Group => 21.5,
        Work::LoneRow => 50.0,
        Work::AddedRow => 150.0,
        Work::Entry => 12.0,
        Work::Number => 17.5,
        Work::Block => 360.0,
        Work::Node => 740.0,
        Work::Stop => 200.0,
        Work::Item => 38.0,
        Work::Offer => 110.0,
        Work::Link => 56.0,
    }
}

/// The same for what no count covers: an event's fixed parts, each number of its query, each entry
/// of its history, and each block's bound without links and with them.
const EVENT: f64 = 3500.0;
const QUERY_NUMBER: f64 = 50.0;
const ENTRY: f64 = 8.0;
const BOUND: [f64; 2] = [22.0, 140.0];
/// A multiply-add of the ridge solver's floats, in taking an entry in and in solving.
const FLOAT: [f64; 2] = [3.0, 7.2];

/// A file that adds up the price of the work done on it.
struct Metered<'a> {
    file: &'a [u8],
    instructions: f64,
}

impl Source for Metered<'_> {
    const MAX_READ: usize = usize::MAX;

    fn size(&self) -> usize {
        self.file.len()
    }

    fn read(&mut self, offset: u32, len: usize) -> Result<&[u8], Error> {
        self.file.read(offset, len)
    }

    fn count(&mut self, work: Work, amount: usize) {
        self.instructions += price(work) * amount as f64;
    }
}

impl Recommender {
    /// About how many instructions a Cortex-M4 takes from the newest event of one of these histories
    /// to a list of ten. Unlike a time, it is the same on every run.
    pub fn instructions(&self, owners: &[Owner], repeats: bool) -> Result<f64> {
        let metered = Metered { file: self.bytes(), instructions: 0.0 };
        let mut model = Model::reopen(metered, self.model().stamp())?;
        let shape = *model.layout().descriptor();
        let (mut each_event, mut each_entry) = (EVENT + QUERY_NUMBER * shape.width() as f64, ENTRY);
        if shape.is_pruned() && !shape.features.contains(Features::INDEX) {
            let linked = shape.features.contains(Features::LINKS);
            each_event += BOUND[usize::from(linked)] * f64::from(shape.blocks());
        }
        if let Encoder::Ridge { .. } = shape.encoder {
            let passes = f64::from(shape.output.activation.ridge_passes());
            each_event += FLOAT[1] * passes * (shape.width() as f64).powi(3) / 6.0;
            each_entry += FLOAT[0] * Footprint::of(self).multiply_adds_per_history_entry as f64;
        }

        let (mut scratch, mut list) = (vec![0; model.scratch_bytes()], [Scored::EMPTY; 10]);
        let (mut sums, query) = (vec![0; model.sum_words()], Query { repeats, ..Query::default() });
        for Owner { history, .. } in owners {
            let len = history.len().max(1);
            let mut stored = History::new(vec![0; history_bytes(len, MAX_TEXT)], len);
            let mut entries = vec![Entry::EMPTY; len];
            let mut resolved = Resolved::new(&mut entries, &mut sums);
            let mut events = history.iter().map(|had| had.with_id(self.ids().get(had.id as usize)));
            let (newest, so_far) = (events.next_back(), model.source().instructions);
            // As on a device that has shown a list for the history before the event.
            events.try_for_each(|had| stored.record(had))?;
            model.refresh(&mut resolved, &stored)?;
            model.recommend(&mut resolved, &query, &mut scratch, &mut [])?;
            model.source().instructions = so_far + each_event + each_entry * len as f64;
            newest.map(|had| model.record(&mut resolved, &mut stored, had)).transpose()?;
            model.recommend(&mut resolved, &query, &mut scratch, &mut list)?;
        }
        Ok(model.source().instructions / owners.len().max(1) as f64)
    }
}
