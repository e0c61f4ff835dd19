//! A trial's figures.

use crate::protocol::{Answered, Cost};
use crate::{Board, Trial};
use anyhow::Result;
use pocketrec::cli::{Format, Printer};
use pocketrec::jobs::Table;
use std::io::{Write, stdout};
use std::iter::once;

/// Named figures, in the order that they are printed. `cargo harness run --help` defines each.
#[derive(Clone, Debug)]
pub struct Report {
    board: Board,
    figures: Vec<(&'static str, u64)>,
}

impl Report {
    /// Sums up a trial. Instruction counts are left out on a board that has no counter.
    pub fn new(board: Board, trial: &Trial, code_bytes: u64) -> Self {
        let Trial { event_costs, costs, opened, traffic, event_traffic, .. } = trial;
        let queries = costs.len() as u64;
        let mean = |total: u64| (total + queries / 2).checked_div(queries);
        let counts =
            |of: fn(&Answered) -> Cost| costs.iter().map(move |cost| of(cost).instructions);
        let mean_count = |of| counts(of).sum::<Option<u64>>().and_then(mean);
        let events = event_costs
            .iter()
            .map(|cost| Some(cost.resolve.instructions? + cost.query.instructions?));
        let stacks = costs
            .iter()
            .chain(event_costs)
            .map(|cost| cost.query.stack_bytes.max(cost.resolve.stack_bytes));
        let stack_bytes = u64::from(stacks.max().unwrap_or(0));
        let ram_bytes = trial.lent_bytes as u64 + stack_bytes + u64::from(opened.buffer_bytes);

        let figures = [
            ("queries", Some(queries)),
            ("mismatches", Some(trial.mismatches().len() as u64)),
            ("event_instructions_mean", events.clone().sum::<Option<u64>>().and_then(mean)),
            ("event_instructions_max", events.max().flatten()),
            (
                "event_cycles_estimate",
                trial.event_cycles.as_ref().and_then(|all| mean(all.iter().sum())),
            ),
            ("instructions_mean", mean_count(|cost| cost.query)),
            ("instructions_max", counts(|cost| cost.query).max().flatten()),
            ("ram_bytes", Some(ram_bytes)),
            ("code_bytes", Some(code_bytes)),
            ("stack_bytes", Some(stack_bytes)),
            ("handle_bytes", Some(opened.handle_bytes.into())),
            ("history_bytes_per_entry", Some(opened.entry_bytes.into())),
            ("kept_sums_bytes", Some(trial.sums_bytes as u64)),
            ("event_flash_bytes_mean", mean(event_traffic.bytes)),
            ("event_flash_reads_mean", mean(event_traffic.reads)),
            ("flash_bytes_mean", mean(traffic.bytes)),
            ("flash_reads_mean", mean(traffic.reads)),
            ("resolve_instructions_mean", mean_count(|cost| cost.resolve)),
            (
                "record_instructions_mean",
                event_costs
                    .iter()
                    .map(|cost| cost.resolve.instructions)
                    .sum::<Option<u64>>()
                    .and_then(mean),
            ),
            ("check_instructions", opened.check.instructions),
            ("check_stack_bytes", Some(opened.check.stack_bytes.into())),
            ("reopen_instructions", opened.reopen.instructions),
        ];
        let present = figures.into_iter().filter_map(|(name, value)| Some((name, value?)));
        Self { board, figures: present.collect() }
    }

    /// The figure with this name, if the board has it.
    pub fn get(&self, name: &str) -> Option<u64> {
        self.figures.iter().find(|figure| figure.0 == name).map(|figure| figure.1)
    }

    /// Prints a figure a line, one row of CSV, or one JSON object.
    pub fn print(&self, format: Format) -> Result<()> {
        let board = self.board.to_string();
        let figures = || self.figures.iter().map(|&(name, value)| (name, value as usize));
        match format {
            Format::Table => {
                let names = Table::default().texts("figure", figures().map(|own| Some(own.0)));
                Printer::new(format).finish(&names.counts(&board, figures().map(|own| own.1)))?;
            }
            Format::Csv => {
                let row = Table::default().texts("board", once(Some(&board)));
                let row = figures().fold(row, |row, (name, value)| row.counts(name, once(value)));
                Printer::new(format).finish(&row)?;
            }
            _ => {
                let mut object: serde_json::Value = self.figures.iter().copied().collect();
                object["board"] = board.into();
                writeln!(stdout(), "{object:#}")?;
            }
        }
        Ok(())
    }
}
