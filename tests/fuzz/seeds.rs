//! Writes the first inputs for `tests/fuzz/run` into the folder that is its argument.

use pocketrec_harness::generated::{Recipe, Weights};
use pocketrec_harness::repository;
use pocketrec_runtime::{History, Interaction};
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs};

type Seeds = Result<Vec<Vec<u8>>, Box<dyn Error>>;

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
    let all = [("model", models()?), ("history", histories()?)].into_iter();
    for (target, seeds) in all.chain([("checkpoint", stored("checkpoint")?), ("log", logs()?)]) {
        fs::create_dir_all(corpus.join(target))?;
        for (number, seed) in seeds.iter().enumerate() {
            fs::write(corpus.join(target).join(format!("seed-{number}")), seed)?;
        }
    }
    Ok(())
}

/// The files in these folders of `tests` that are `wanted`.
fn files(folders: &[&str], wanted: impl Fn(&Path) -> bool) -> Seeds {
    let mut found = Vec::new();
    for folder in folders {
        for entry in fs::read_dir(repository().join("tests").join(folder))? {
            found.push(entry?.path());
        }
    }
    found.sort();
    Ok(found.iter().filter(|path| wanted(path)).map(fs::read).collect::<Result<_, _>>()?)
}

fn stored(extension: &str) -> Seeds {
    let folders = ["stored/0.1.0", "stored/v1", "stored/v2"];
    files(&folders, |path| path.extension().is_some_and(|own| own == extension))
}

/// Files of every shape, each with the choices that follow it in an input.
pub fn models() -> Seeds {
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
    let generated = recipes.map(|recipe| recipe.generate().file.bytes().to_vec());
    let choices = |k: u8| [0, 1, k, 5, 4, 1, 0, 0, 0x77, 3, 4, 13, 22, 30, 9, 47];
    let all = generated.chain(stored("pocketrec")?).zip(0..);
    Ok(all.map(|(file, k)| [&file[..], &choices(k)].concat()).collect())
}

fn histories() -> Seeds {
    let mut history = History::new([0; 400], 8);
    history.add("tea")?;
    history.rate("café", 4.5)?;
    history.record(Interaction::had("milk").times(300).in_same_step())?;
    history.not_interested("jam")?;
    history.add(&"long".repeat(40))?;
    let mut seeds =
        vec![[&[8, 100, 3, 0, 9, 2, 3, 0, 64, 6, 1, 0], history.save(&mut [0; 500])?].concat()];
    for file in ["v1.owner", "v1.store"] {
        let stored = fs::read(repository().join("tests/stored/owner").join(file))?;
        seeds.push([&[8, 100, 4, 0, 1, 0, 4, 9, 1, 2, 0, 0, 3, 9, 0], &stored[..]].concat());
    }
    Ok(seeds)
}

/// No run of mutations would come upon a container by itself, so there is a file of each.
pub fn logs() -> Seeds {
    Ok(LOGS.map(Vec::from).into_iter().chain(files(&["fuzz/logs"], |_| true)?).collect())
}
