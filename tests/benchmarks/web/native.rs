//! `native MODEL HISTORIES BATCH` prints the least microseconds that each batch of histories takes
//! from ids to the ids of its top tens.

use std::error::Error;
use std::hint::black_box;
use std::time::Instant;
use std::{env, fs};

use pocketrec_runtime::{Entry, Model, Query, Scored};

const ROUNDS: usize = 10;

fn main() -> Result<(), Box<dyn Error>> {
    let [_, file, histories, batch] = &env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: native MODEL HISTORIES BATCH".into());
    };
    let (file, text) = (fs::read(file)?, fs::read_to_string(histories)?);
    let histories: Vec<Vec<_>> = text.lines().map(|line| line.split(',').collect()).collect();
    let batches = histories.chunks(batch.parse()?);
    let mut model = Model::open(&file[..])?;
    let mut entries = vec![Entry::EMPTY; histories.iter().map(Vec::len).max().unwrap_or(0)];
    let (mut scratch, mut list) = (vec![0; model.scratch_bytes()], [Scored::EMPTY; 10]);

    let mut least = vec![f64::INFINITY; batches.len()];
    for _ in 0..ROUNDS {
        for (batch, least) in batches.clone().zip(&mut least) {
            let start = Instant::now();
            for ids in batch {
                let mut history = model.resolve(ids.iter().copied(), &mut entries)?;
                let answer = model.recommend(
                    &mut history,
                    black_box(&Query::default()),
                    &mut scratch,
                    &mut list,
                )?;
                for item in answer.items {
                    black_box(model.id(item.row)?);
                }
            }
            *least = least.min(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    println!("{least:?}");
    Ok(())
}
