//! The file's self-test: made-up histories, with the answers that this runtime gives.

use pocketrec_formats::Section;
use pocketrec_formats::packed::Probe;
use pocketrec_runtime::{Entry, Model, Query, Scored};

use crate::message::Result;

const QUERIES: usize = 3;
const PROBES: usize = QUERIES * Probe::PER_QUERY;

/// The self-test section for a file that has none yet. Rows are picked by their position alone, so
/// no history here comes from a person.
pub fn self_test(file: &[u8]) -> Result<Vec<u8>> {
    let mut model = Model::open(file)?;
    let mut scratch = vec![0; model.scratch_bytes()];
    let mut section = Vec::new();
    let query = Query { repeats: model.layout().has(Section::Repeats), ..Query::default() };
    for number in 0..QUERIES {
        let mut probes: [Probe; Probe::PER_QUERY] = std::array::from_fn(|place| {
            // Crowded towards the first rows, about which most is known.
            let share = ((place * QUERIES + number) as f64 / PROBES as f64).powi(2);
            // A list leaves a rejected item out even with repeats, and a self-test does not.
            let is_low = place == 2 && !query.repeats;
            let rating =
                model.rating_scale().map(|scale| if is_low { scale.min } else { scale.max });
            let row = (share * f64::from(model.items())) as u32;
            Probe { row, rating: rating.unwrap_or(f32::NAN), answer_row: u32::MAX, answer_score: 0 }
        });
        let (mut entries, mut list) =
            ([Entry::EMPTY; Probe::PER_QUERY], [Scored::EMPTY; Probe::PER_QUERY]);
        let mut history = model.resolve_rows(probes.iter().map(Probe::entry), &mut entries)?;
        let answer = model.recommend(&mut history, &query, &mut scratch, &mut list)?;
        for (probe, item) in probes.iter_mut().zip(answer.items) {
            (probe.answer_row, probe.answer_score) = (item.row, item.score.to_bits());
        }
        probes.iter().for_each(|probe| probe.write(&mut section));
    }
    Ok(section)
}
