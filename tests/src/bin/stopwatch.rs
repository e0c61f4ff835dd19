//! Times top-10 queries on this machine, on one thread, for the benchmark against ONNX Runtime.

use std::hint::black_box;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::Result;
use clap::Parser;
use pocketrec::input::read_log;
use pocketrec::model_file::ModelFile;
use pocketrec_runtime::Query;

/// Prints the mean microseconds of a query, from unsorted rows to sorted list, in the best round
#[derive(Parser)]
struct Args {
    model: PathBuf,
    histories: PathBuf,
    #[arg(long, default_value_t = 100)]
    users: usize,
    #[arg(long, default_value_t = 50)]
    rounds: usize,
}

fn main() -> Result<()> {
    let args = Args::parse();
    let file = ModelFile::open(&args.model)?;
    let (log, _) = read_log(&args.histories, &Default::default(), file.purpose())?;
    let (mut owners, mut session, mut best) = (file.owners(&log), file.session(), f64::INFINITY);
    owners.truncate(args.users);
    for _ in 0..args.rounds {
        let start = Instant::now();
        for owner in &owners {
            black_box(session.recommend(black_box(owner), &Query::default(), 10)?);
        }
        best = best.min(start.elapsed().as_secs_f64());
    }
    println!("{}", best * 1e6 / owners.len() as f64);
    Ok(())
}
