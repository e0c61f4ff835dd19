//! Every board gives the host's bits, for every kind of model and every way of asking.

use pocketrec::data::Log;
use pocketrec::export::Bits;
use pocketrec_harness::generated::{Recipe, Steps, Weights};
use pocketrec_harness::{Board, Options, Trial};
use std::{fs, process::Command};

/// A user for each length, `u00` first. Each also has an item that no model knows.
fn histories(items: usize, lengths: &[usize]) -> Log {
    let ids = (0..items).map(|item| format!("i{item}")).chain(["unknown".to_owned()]);
    let mut log = Log {
        users: (0..lengths.len()).map(|user| format!("u{user:02}")).collect(),
        items: ids.collect(),
        starts: vec![0],
        ..Log::default()
    };
    for (user, &length) in lengths.iter().enumerate() {
        let known = (0..length).map(|step| ((user * 31 + step * 101) % items) as u32);
        log.event_items.extend(known.chain([items as u32]));
        log.starts.push(log.event_items.len());
    }
    log.ratings = Some((0..log.event_items.len()).map(|event| (5 - event % 5) as f32).collect());
    log
}

/// All features, so that every test shares a few firmware images.
fn run(board: Board, recipe: Recipe, lengths: &[usize], arguments: &str) -> Trial {
    let arguments = ["", "--all-features"].into_iter().chain(arguments.split_whitespace());
    let options: Options = clap::Parser::parse_from(arguments);
    let model = recipe.generate();
    let log = histories(recipe.items, lengths);
    let trial = Trial::run(board, model.file.bytes(), &log, &options).unwrap();
    assert_eq!(trial.on_board, trial.on_host, "{board}, {recipe:?}, {options:?}");
    assert!(trial.on_board.iter().all(|list| list.unknown == 1));
    assert!(trial.on_board.iter().any(|list| !list.popular && !list.places.is_empty()));
    trial
}

const LENGTHS: &[usize] = &[1, 2, 9, 40, 100, 0];

#[test]
fn every_kind_of_model_gives_the_same_bits_on_every_board() {
    for board in Board::ALL {
        for (seed, recipe) in Recipe::all().enumerate() {
            run(board, Recipe { keep_users: seed % 3 == 0, ..recipe }, LENGTHS, "");
        }
    }
}

#[test]
fn an_index_and_shaping_give_the_same_bits_on_every_board() {
    let shaping = "--novelty 0.5 --most-per-group 1 --boosts";
    for (steps, bits, items) in [
        (Steps::Tied, Bits::Eight, 5000),
        (Steps::Sequence, Bits::Four, 1500),
        (Steps::Metric, Bits::Eight, 600),
    ] {
        let recipe =
            Recipe { items, bits, index: true, weights: Weights::Clustered, ..Recipe::new(steps) };
        let (model, log) = (recipe.generate(), histories(items, LENGTHS));
        for board in Board::ALL {
            let external =
                if board == Board::CortexM4 { "--external-flash" } else { "--misalign 1" };
            for flags in ["--repeats", shaping, &format!("--slices --allow-one-in 2 {external}")] {
                let options = clap::Parser::parse_from(
                    ["", "--all-features"].into_iter().chain(flags.split(' ')),
                );
                let trial = Trial::run(board, model.file.bytes(), &log, &options).unwrap();
                assert_eq!(trial.on_board, trial.on_host, "{board}, {steps:?}, {flags}");
            }
        }
    }
}

#[test]
fn the_trainer_estimates_an_event_to_within_fifteen_percent() {
    let mut misses = Vec::new();
    for steps in
        [Steps::Tied, Steps::Linked, Steps::Sequence, Steps::Deep, Steps::ALL[3], Steps::Matcher]
    {
        for (index, bits) in [(false, Bits::Eight), (true, Bits::Four)] {
            let weights = if index { Weights::Clustered } else { Weights::Natural };
            let recipe =
                Recipe { items: 1200, width: 48, index, bits, weights, ..Recipe::new(steps) };
            let (file, log) = (recipe.generate().file, histories(recipe.items, &[3, 12, 40, 80]));
            let options = Options { all_features: true, repeats: index, ..Options::default() };
            let trial = Trial::run(Board::CortexM4, file.bytes(), &log, &options).unwrap();
            let parts = trial.event_costs.iter().flat_map(|cost| [cost.resolve, cost.query]);
            let counted: u64 = parts.map(|part| part.instructions.unwrap()).sum();
            let ratio =
                file.instructions(&file.owners(&log), index).unwrap() * 4.0 / counted as f64;
            println!("{steps:?}, index {index}: {ratio:.2} of {}", counted / 4);
            misses.extend((!(0.85..=1.15).contains(&ratio)).then_some((steps, index, ratio)));
        }
    }
    assert!(misses.is_empty(), "the prices in trainer/src/serve/cost.rs are out: {misses:?}");
}

#[test]
fn a_fast_interrupt_and_the_alignment_trap_change_no_list() {
    for board in Board::CORTEX_M {
        for (number, recipe) in Recipe::all().enumerate() {
            let options = format!("--interrupts --trap-unaligned --misalign {}", number / 2 % 4);
            run(board, recipe, &[2, 40], &options);
        }
    }
}

#[test]
fn ties_extremes_and_odd_addresses_change_nothing() {
    for board in Board::ALL {
        for (misalign, weights) in
            [(1, Weights::Tied), (2, Weights::Extreme), (3, Weights::Natural)]
        {
            for bits in [Bits::Eight, Bits::Four] {
                let recipe = Recipe { weights, bits, ..Recipe::new(Steps::Linked) };
                let aligned = run(board, recipe, LENGTHS, "-n 25");
                let moved = run(board, recipe, LENGTHS, &format!("-n 25 --misalign {misalign}"));
                assert_eq!(aligned.on_board, moved.on_board);
            }
        }
    }
}

#[test]
fn filters_reach_the_board() {
    let recipe = Recipe::new(Steps::Linked);
    for board in Board::ALL {
        for form in ["mask", "rows", "function"] {
            let filter =
                format!("--allow-one-in 3 --allow-as {form} --without-tag every-5 --repeats");
            let trial = run(board, recipe, LENGTHS, &filter);
            assert!(
                trial.on_board.iter().flat_map(|list| &list.places).all(|(row, _)| row % 3 == 0)
            );
        }
    }
}

#[test]
fn external_flash_gives_the_same_bits_and_its_buffer_is_counted() {
    for board in [Board::CortexM0, Board::CortexM4] {
        let wide = Recipe { width: 300, ..Recipe::new(Steps::Tied) };
        for (index, recipe) in Recipe::all().chain([wide]).enumerate() {
            let trial =
                run(board, recipe, LENGTHS, &format!("--external-flash --misalign {}", index % 4));
            assert!(trial.opened.buffer_bytes >= 512);
            assert!(trial.traffic.reads > 0 && trial.traffic.bytes.is_multiple_of(4));
        }
    }
}

#[test]
fn a_model_of_megabytes_and_a_long_history_fit_every_board() {
    let recipe = Recipe { items: 66_000, width: 16, ..Recipe::new(Steps::Tied) };
    let (model, log) = (recipe.generate(), histories(recipe.items, &[5, 3000]));
    assert!(model.file.bytes().len() > 2 << 20);
    let options = Options { all_features: true, ..Options::default() };
    for board in Board::ALL {
        let trial = Trial::run(board, model.file.bytes(), &log, &options).unwrap();
        assert_eq!(trial.on_board, trial.on_host, "{board}");
    }
}

#[test]
fn a_step_costs_no_more_in_a_larger_catalogue() {
    let [small, large] = [300, 3000].map(|items| {
        let trial =
            run(Board::CortexM4, Recipe { items, ..Recipe::new(Steps::Tied) }, LENGTHS, "--slices");
        let query = trial.costs.iter().map(|cost| cost.query.instructions.unwrap()).max().unwrap();
        [query, trial.opened.check.instructions.unwrap()]
    });
    assert!((0..2).all(|work| large[work] < small[work] * 5 / 4), "{small:?}, {large:?}");
}

#[test]
fn a_step_does_not_catch_up_on_the_links_of_every_block_that_a_filter_skipped() {
    let [small, large] = [600, 12_000].map(|items| {
        let flags = format!("--slices --allow-one-in {} --allow-as rows", items - 1);
        let trial =
            run(Board::CortexM4, Recipe { items, ..Recipe::new(Steps::Linked) }, &[60], &flags);
        trial.costs[0].query.instructions.unwrap()
    });
    assert!(large < small * 3 / 2, "{small}, {large}");
}

#[test]
fn pruning_that_finds_nothing_costs_under_fifteen_percent() {
    let recipe =
        Recipe { items: 2000, width: 64, weights: Weights::Extreme, ..Recipe::new(Steps::Tied) };
    for board in [Board::CortexM0, Board::CortexM4, Board::CortexM55, Board::Riscv32] {
        let [pruned, full] = ["", "--full-scan"]
            .map(|scan| run(board, recipe, &[40], scan).costs[0].query.instructions.unwrap());
        println!("{board}: {pruned} against {full}");
        assert!(full < pruned && pruned * 100 <= full * 115, "{board}: {pruned} against {full}");
    }
}

#[test]
fn one_wrong_bit_or_place_is_a_mismatch() {
    let mut trial = run(Board::CortexM4, Recipe::new(Steps::Tied), LENGTHS, "");
    assert!(trial.mismatches().is_empty());
    trial.on_board[1].places[9].1 ^= 1;
    trial.on_board[3].places.swap(0, 1);
    trial.on_board[5].popular ^= true;
    assert_eq!(trial.mismatches(), [1, 3, 5]);
}

#[test]
fn the_command_reports_the_promised_figures() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model"), Recipe::new(Steps::Tied).generate().file.bytes())
        .unwrap();
    fs::write(folder.path().join("log.csv"), "user,item\na,i1\na,i2\nb,i3\nc,i4\n").unwrap();
    let harness = |arguments: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_harness"));
        command.current_dir(&folder).args(arguments.split(' ')).output().unwrap()
    };

    let output = harness("run model --board cortex-m4 --histories log.csv --users 2 --format json");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let report: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
    let figure = |name: &str| report[name].as_u64().expect(name);
    assert_eq!((figure("queries"), figure("mismatches")), (2, 0));
    assert!((1..=figure("instructions_max")).contains(&figure("instructions_mean")));
    assert!((figure("stack_bytes") + 80..=2048).contains(&figure("ram_bytes")));
    assert!(figure("code_bytes") > 4096);

    let output = harness("run log.csv --board cortex-m4 --histories log.csv");
    assert!(!output.status.success() && output.stdout.is_empty());
    assert!(String::from_utf8_lossy(&output.stderr).contains("log.csv: not a pocketrec model"));
}
