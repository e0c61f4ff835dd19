//! Each board's meter, checked against work of known cost.

use pocketrec_harness::protocol::{Conditions, Cost, KnownWork};
use pocketrec_harness::{Board, firmware};
use std::path::PathBuf;

fn calibration(board: Board) -> PathBuf {
    firmware::build(board, "calibrate", &firmware::all_features()).unwrap()
}

fn measure(board: Board, work: &[KnownWork]) -> Vec<Cost> {
    let input: Vec<u8> = work.iter().flat_map(|work| postcard::to_stdvec(work).unwrap()).collect();
    let mut messages = board.run(&calibration(board), &input).unwrap();
    work.iter().map(|_| messages.take().unwrap()).collect()
}

fn assert_counts_loops(board: Board, rounds: &[u32]) {
    let work: Vec<_> = rounds.iter().map(|&rounds| KnownWork::Spin { rounds }).collect();
    let around_the_loop: Vec<_> = (measure(board, &work).iter().zip(rounds))
        .map(|(cost, &rounds)| cost.instructions.unwrap() as i64 - 2 * i64::from(rounds))
        .collect();
    // Fetching `rounds` and storing the result take the same few instructions every time.
    assert!((0..16).contains(&around_the_loop[0]), "{board}: {around_the_loop:?}");
    assert!(
        around_the_loop.iter().all(|&n| n == around_the_loop[0]),
        "{board}: {around_the_loop:?}"
    );
}

#[test]
fn counters_are_exact_on_loops_of_known_length() {
    for board in Board::ALL.into_iter().filter(|&board| board != Board::Wasm32) {
        assert_counts_loops(board, &[1, 2, 3, 4, 5, 77, 1_000, 54_321, 5_000_000]);
    }
}

#[test]
fn a_count_survives_its_timer_wrapping() {
    assert_counts_loops(Board::CortexM4, &[1, 350_000_000]);
}

#[test]
fn painting_finds_a_kilobyte_of_stack() {
    for board in Board::ALL {
        let costs =
            measure(board, &[KnownWork::FillKilobyteOfStack, KnownWork::Spin { rounds: 1 }]);
        assert!((1000..1100).contains(&costs[0].stack_bytes), "{board}: {costs:?}");
        assert!(costs[1].stack_bytes <= 16, "{board}: {costs:?}");
    }
}

#[test]
fn input_beyond_a_boards_memory_is_refused() {
    let board = Board::CortexM4;
    let error = board.run("unused".as_ref(), &vec![0; board.capacity() + 1]).unwrap_err();
    let expected = format!("cortex-m4 has room for {}", board.capacity());
    assert!(error.to_string().contains(&expected), "{error}");
}

#[test]
fn an_unaligned_load_faults_when_it_is_trapped() {
    let input = postcard::to_stdvec(&[KnownWork::LoadUnaligned; 5]).unwrap();
    for board in [Board::CortexM4, Board::CortexM55] {
        let image = calibration(board);
        board.run(&image, &input).unwrap();
        let trapped = Conditions { trap_unaligned: true, ..Conditions::default() };
        let error = board.run_under(trapped, &image, &input).unwrap_err().to_string();
        assert!(error.contains("hard fault"), "{error}");
    }
}

#[test]
fn interrupts_fall_inside_the_work() {
    let input = postcard::to_stdvec(&KnownWork::Spin { rounds: 10_000 }).unwrap();
    for board in Board::CORTEX_M {
        let image = calibration(board);
        let conditions = Conditions { interrupts: true, ..Conditions::default() };
        let cost: Cost = board.run_under(conditions, &image, &input).unwrap().take().unwrap();
        assert!(cost.instructions.unwrap() > 21_000, "{board}: {cost:?}");
    }
}
