//! Instruction counts and code size are deterministic, so a change that raises them fails here.
//!
//! The models are stored, since exporting one may round differently on another processor. After a
//! change that is meant, run this test with `POCKETREC_UPDATE=counts` to record the new figures, or
//! with `POCKETREC_UPDATE=models` if the file format changed.

use pocketrec::data::Log;
use pocketrec::export::Bits;
use pocketrec::input::{Purpose, read_log_bytes};
use pocketrec_harness::generated::{Recipe, Steps, Weights};
use pocketrec_harness::{Board, Options, Report, Trial, firmware, repository};
use std::{collections::BTreeMap, env, fs};

type Figures = BTreeMap<String, u64>;

const ITEMS: usize = 400;

fn histories() -> Log {
    let events = (1..=8).flat_map(|user| (0..6 * user).map(move |step| (user, step)));
    let lines = events.map(|(user, step)| format!("u{user},i{}\n", (user + step * 7) % ITEMS));
    let text = format!("user,item\n{}", lines.collect::<String>());
    read_log_bytes("log", text, &Default::default(), Purpose::Candidates).unwrap().0
}

fn measure(renew_models: bool) -> Figures {
    let log = histories();
    let options = Options { all_features: true, ..Options::default() };

    let mut figures = Figures::new();
    let plain = |steps| Recipe { items: ITEMS, width: 64, ..Recipe::new(steps) };
    let indexed =
        |steps| Recipe { items: 1000, index: true, weights: Weights::Clustered, ..plain(steps) };
    for (name, recipe) in [
        ("tied-8", plain(Steps::Tied)),
        ("linked-4", Recipe { bits: Bits::Four, ..plain(Steps::Linked) }),
        ("indexed-8", indexed(Steps::Tied)),
        ("indexed-sequence-4", Recipe { bits: Bits::Four, ..indexed(Steps::Sequence) }),
    ] {
        let path = repository().join(format!("tests/boards/budget/{name}.pocketrec"));
        if renew_models {
            fs::write(&path, recipe.generate().file.bytes()).unwrap();
        }
        for board in Board::ALL.into_iter().filter(|&board| board != Board::Wasm32) {
            let trial = Trial::run(board, &fs::read(&path).unwrap(), &log, &options).unwrap();
            assert_eq!(trial.on_board, trial.on_host, "{name} on {board}");
            let report = Report::new(board, &trial, 0);
            for figure in ["instructions", "event_instructions", "resolve_instructions"] {
                let mean = report.get(&format!("{figure}_mean")).unwrap();
                figures.insert(format!("{board} {figure}, {name}"), mean);
            }
        }
    }
    for (name, features) in [("no features", vec![]), ("all features", firmware::all_features())] {
        let bytes = firmware::code_bytes(Board::CortexM4, &features).unwrap();
        figures.insert(format!("cortex-m4 code bytes, {name}"), bytes);
    }
    figures
}

#[test]
fn nothing_costs_over_three_percent_more_than_was_recorded() {
    let path = repository().join("tests/boards/budget/recorded.json");
    let update = env::var("POCKETREC_UPDATE").ok();
    let figures = measure(update.as_deref() == Some("models"));
    if update.is_some() {
        fs::write(&path, serde_json::to_string_pretty(&figures).unwrap() + "\n").unwrap();
    }
    let recorded: Figures = serde_json::from_slice(&fs::read(&path).unwrap()).unwrap();
    assert!(figures.keys().eq(recorded.keys()), "measured {figures:#?}, recorded {recorded:#?}");
    assert!(figures.values().all(|&figure| figure > 0), "{figures:#?}");
    let risen = figures.iter().filter(|&(name, now)| now * 100 > recorded[name] * 103);
    let risen: Vec<_> =
        risen.map(|(name, now)| format!("{name}: {} -> {now}", recorded[name])).collect();
    assert!(
        risen.is_empty(),
        "{risen:#?}\nIf that is meant, run again with POCKETREC_UPDATE=counts"
    );
}

#[test]
fn the_tuned_kernels_win_in_estimated_cycles_too() {
    let file =
        fs::read(repository().join("tests/boards/budget/indexed-sequence-4.pocketrec")).unwrap();
    for board in [Board::CortexM0, Board::CortexM4] {
        let [tuned, portable] = [false, true].map(|portable| {
            let users = 1.try_into().unwrap();
            let options =
                Options { all_features: true, cycles: true, portable, users, ..Options::default() };
            let report =
                Report::new(board, &Trial::run(board, &file, &histories(), &options).unwrap(), 0);
            let [instructions, cycles] = ["event_instructions_mean", "event_cycles_estimate"]
                .map(|key| report.get(key).unwrap());
            assert!(instructions < cycles && cycles < 2 * instructions, "{board}: {report:?}");
            cycles
        });
        assert!(tuned * 5 < portable * 4, "{board}: {tuned} cycles against {portable}");
    }
}

#[test]
fn no_panic_is_linked_into_checking_resolving_and_querying() {
    let links_a_panic = |program, name: &[u8]| {
        let image = firmware::build(Board::CortexM4, program, &firmware::all_features());
        fs::read(image.unwrap()).unwrap().windows(name.len()).any(|window| window == name)
    };
    assert!(links_a_panic("queries", b"panic_fmt"), "symbols are not where this test looks");
    assert!(!links_a_panic("footprint", b"panic_fmt"));
    assert!(!links_a_panic("footprint", b"a_panic_is_reachable"));
}
