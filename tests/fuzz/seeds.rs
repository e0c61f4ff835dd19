//! Writes the first inputs for `tests/fuzz/run` into the folder that is its argument.

use pocketrec_harness::generated::{Recipe, Weights};
use pocketrec_harness::repository;
use pocketrec_runtime::{History, Interaction};
use std::{env, error::Error, fs, path::PathBuf};

const LOGS: [&str; 6] = [
    "user,item,rating,time\nann,007,4.5,2024-03-01T10:00:00Z\nbob,\"a,\"\"b\",1,1709287200\n",
    "\u{feff}Customer ID;SKU;Stars;Date\r\nann;tea;4,5;31.12.2023 23:59\r\n",
    "1::10::5::978300760\n2::10::3::978302109\n",
    "1\t10\n1\t11\n2\t10\n",
    "{\"user\":\"ann\",\"item\":7,\"rating\":2}\n{\"user\":\"bob\",\"item\":\"7\"}\n",
    "item,title,genres\n7,Tea,drink|hot\n",
];

fn main() -> Result<(), Box<dyn Error>> {
    let corpus = PathBuf::from(env::args_os().nth(1).ok_or("usage: fuzz_seeds FOLDER")?);
    let write = |target: &str, name: usize, parts: &[&[u8]]| {
        fs::create_dir_all(corpus.join(target))?;
        fs::write(corpus.join(target).join(format!("seed-{name}")), parts.concat())
    };

    let shapes = [
        (3, 8, Weights::Extreme),
        (37, 20, Weights::Natural),
        (66, 33, Weights::Tied),
        (200, 8, Weights::Clustered),
    ];
    let recipes = Recipe::all().flat_map(|recipe| {
        shapes.map(|(items, width, weights)| Recipe {
            items,
            width,
            weights,
            keep_users: items == 3,
            index: items == 200,
            ..recipe
        })
    });
    for (name, recipe) in recipes.enumerate() {
        let choices = [0, 1, name as u8, 5, 4, 1, 0, 0, 0x77, 3, 4, 13, 22, 30, 9, 47];
        write("model", name, &[recipe.generate().file.bytes(), &choices])?;
    }

    let mut history = History::new([0; 400], 8);
    history.add("tea")?;
    history.rate("café", 4.5)?;
    history.record(Interaction::had("milk").times(300).in_same_step())?;
    history.not_interested("jam")?;
    history.add(&"long".repeat(40))?;
    write("history", 0, &[&[8, 100, 3, 0, 9, 2, 3, 0, 64, 6, 1, 0], history.save(&mut [0; 500])?])?;

    for (name, file) in [(1, "v1.owner"), (2, "v1.store")] {
        let stored = fs::read(repository().join("tests/stored/owner").join(file))?;
        write("history", name, &[&[8, 100, 4, 0, 1, 0, 4, 9, 1, 2, 0, 0, 3, 9, 0], &stored])?;
    }

    let stored = fs::read_dir(repository().join("tests/stored/0.1.0"))?;
    let stored = stored.chain(fs::read_dir(repository().join("tests/stored/v2"))?);
    for (name, entry) in stored.enumerate() {
        let path = entry?.path();
        if path.extension().is_some_and(|kind| kind == "checkpoint") {
            write("checkpoint", name, &[&fs::read(path)?])?;
        }
    }

    for (name, log) in LOGS.iter().enumerate() {
        write("log", name, &[log.as_bytes()])?;
    }
    // No run of mutations would come upon a container by itself.
    for (name, entry) in (LOGS.len()..).zip(fs::read_dir(repository().join("tests/fuzz/logs"))?) {
        write("log", name, &[&fs::read(entry?.path())?])?;
    }
    Ok(())
}
