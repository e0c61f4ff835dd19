//! Replays whatever the fuzzers have found, and keeps their checks true of sound files.

#[path = "src/checkpoint.rs"]
mod checkpoint;
#[path = "../slots/chip.rs"]
mod chip;
#[path = "src/history.rs"]
mod history;
#[path = "src/log.rs"]
mod log;
#[path = "src/model.rs"]
mod model;
#[allow(dead_code, reason = "it is a program too")]
mod seeds;

use pocketrec_formats::Section;
use pocketrec_harness::generated::Recipe;
use pocketrec_harness::{flash, plain_history, repository};
use rand::{RngExt, SeedableRng};
use std::fs;

#[test]
fn every_find_passes() {
    let mut replayed = 0;
    for target in fs::read_dir(repository().join("tests/fuzz/finds")).unwrap() {
        let target = target.unwrap();
        for find in fs::read_dir(target.path()).unwrap() {
            let path = find.unwrap().path();
            println!("{}", path.display());
            let input = fs::read(&path).unwrap();
            match target.file_name().to_str().unwrap() {
                "model" => model::exercise(&input),
                "history" => history::exercise(&input),
                "log" => log::exercise(&input),
                "checkpoint" => checkpoint::exercise(&input),
                name => panic!("nothing here replays the finds of the target {name}"),
            }
            replayed += 1;
        }
    }
    assert!(replayed > 0);
}

#[test]
fn the_seeds_pass_and_hold_every_section_of_a_model() {
    let mut missing = Section::ALL.to_vec();
    for seed in seeds::models().unwrap() {
        model::exercise(&seed);
        let model = pocketrec_runtime::Model::open(&seed).unwrap();
        missing.retain(|&section| !model.layout().has(section));
    }
    assert_eq!(missing, []);
}

#[test]
fn random_questions_to_sound_files_pass() {
    let mut random = pocketrec::numeric::Random::seed_from_u64(0);
    for recipe in Recipe::all() {
        let file = Recipe { items: 40, keep_users: true, ..recipe }.generate().file;
        for _ in 0..8 {
            model::exercise(&[file.bytes(), &random.random::<[u8; model::CHOICES]>()].concat());
            history::exercise(&random.random::<[u8; 800]>());
        }
    }
}
