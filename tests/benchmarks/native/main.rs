//! `native MODEL HISTORIES FROM BATCH` prints the least microseconds that each batch of histories
//! takes to its top tens. A history is a line of ids with commas between. `FROM` is `ids`, which
//! ends at ids too, or `rows`, which are unsorted.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use pocketrec_runtime::{Entry, Model, Query, Scored};

const ROUNDS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, histories, from, batch] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: native MODEL HISTORIES ids|rows BATCH".into());
    };
    let (file, text, by_id) = (fs::read(file)?, fs::read_to_string(histories)?, from == "ids");
    let mut model = Model::open(&file[..])?;
    let mut histories = Vec::new();
    for line in text.lines() {
        let ids: Vec<_> = line.split(',').collect();
        let rows = ids.iter().filter_map(|id| model.find(id).transpose());
        histories.push((rows.collect::<Result<Vec<_>, _>>()?, ids));
    }
    let batches = histories.chunks(batch.parse()?);
    let longest = histories.iter().map(|(rows, _)| rows.len()).max();
    let mut entries = vec![Entry::EMPTY; longest.unwrap_or(0)];
    let (mut scratch, mut list) = (vec![0; model.scratch_bytes()], [Scored::EMPTY; 10]);

    let mut least = vec![f64::INFINITY; batches.len()];
    for _ in 0..ROUNDS {
        for (batch, least) in batches.clone().zip(&mut least) {
            let start = Instant::now();
            for (rows, ids) in batch {
                let mut history = match by_id {
                    true => model.resolve(ids.iter().copied(), &mut entries)?,
                    false => {
                        model.resolve_rows(rows.iter().map(|&row| (row, None)), &mut entries)?
                    }
                };
                let query = black_box(Query::default());
                let answer = model.recommend(&mut history, &query, &mut scratch, &mut list)?;
                for item in black_box(answer).items.iter().filter(|_| by_id) {
                    black_box(model.id(item.row)?);
                }
            }
            *least = least.min(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    println!("{least:?}");
    Ok(())
}
