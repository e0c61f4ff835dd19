//! Times the library's top 10 on one thread, for the benchmark that sets Python beside it.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use pocketrec::input::read_log;
use pocketrec::{Owner, Recommender};

/// Prints the best round's mean microseconds from ids to a list of ids
#[derive(Parser)]
struct Args {
    model: PathBuf,
    histories: PathBuf,
    #[arg(long, default_value_t = 50)]
    rounds: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let file = Recommender::open(&args.model)?;
    let (log, _) = read_log(&args.histories, &Default::default(), file.purpose())?;
    let owners = file.owners(&log);
    let ids = |owner: &Owner| owner.rows().map(|row| file.ids().get(row as usize)).collect();
    let histories: Vec<Vec<&str>> = owners.iter().map(ids).collect();
    let mut best = f64::INFINITY;
    for _ in 0..args.rounds {
        let start = Instant::now();
        for history in &histories {
            black_box(file.recommend(black_box(history), 10)?);
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{}", best * 1e6 / owners.len() as f64);
    Ok(())
}
