//! Reading and splitting logs, on small files made here.

mod catalogues;
mod containers;
mod errors;
mod feedback;
mod formats;
mod ids;
mod layouts;
mod meanings;
mod mutations;
mod parquet;
mod private;
mod questions;
mod sources;
mod splits;
mod times;
mod vectors;

use clap::Parser;
use pocketrec::data::{FeedbackRules, Log, Merged};
use pocketrec::input::{Purpose, ReadOptions, Source, Summary, read_logs};

static NO_RULES: FeedbackRules = FeedbackRules {
    zero_is_unrated: false,
    unrated: Vec::new(),
    words: None,
    exact_ids: false,
    play: None,
};
/// Histories for a model that knows nothing of ratings.
static HISTORIES: Purpose = Purpose::Scoring { scale: None, rules: &NO_RULES };

/// A file of 30 users with 5 of 12 items each. `row` is given the user and the item.
fn log_of(header: &str, row: impl Fn(usize, usize) -> String) -> String {
    let pairs =
        (1..=30).flat_map(|user| (0..5).map(move |nth| (user, 101 + (user * 7 + nth * 5) % 12)));
    let rows = pairs.map(|(user, item)| row(user, item));
    (!header.is_empty())
        .then(|| header.to_owned())
        .into_iter()
        .chain(rows)
        .map(|row| row + "\n")
        .collect()
}

/// One of these values, chosen by both the user and the item.
fn mixed<T: Copy>(values: &[T], user: usize, item: usize) -> T {
    values[(user * user / 3 + item + user * item / 5) % values.len()]
}

#[track_caller]
fn assert_has(message: &str, parts: &[&str]) {
    for part in parts {
        assert!(message.contains(part), "{message}\nshould contain\n{part}");
    }
}

/// Options as a command line gives them.
fn parsed<Options: clap::Args>(flags: &str) -> Options {
    #[derive(Parser)]
    #[command(args_override_self = true)]
    struct Command<Options: clap::Args> {
        #[command(flatten)]
        options: Options,
    }
    Command::parse_from(["pocketrec"].into_iter().chain(flags.split_whitespace())).options
}

/// The same, with the two that training passes on to the reader.
fn options(flags: &str) -> ReadOptions {
    #[derive(clap::Args)]
    struct Training {
        #[command(flatten)]
        options: ReadOptions,
        #[arg(long)]
        like_from: Option<f32>,
        #[arg(long)]
        private: bool,
    }
    let Training { options, like_from, private } = parsed(flags);
    ReadOptions { like_from, private, ..options }
}

/// The flags that a file's questions suggest, and the log that is read with them at the first try.
#[track_caller]
fn answered(file: impl AsRef<[u8]>, flags: &str) -> (String, Log) {
    let error =
        read_logs([Source::bytes("log", file.as_ref())], &options(flags), Purpose::Training)
            .unwrap_err();
    assert_eq!(error.kind(), pocketrec::ErrorKind::Question, "{error}");
    let flag = |(setting, value): &(pocketrec::Setting, String)| {
        format!("--{} {value}", setting.name().replace('_', "-"))
    };
    let answers = error.answers().iter().map(flag).collect::<Vec<_>>().join(" ");
    let log = read(file, &format!("{flags} {answers}")).0;
    (answers, log)
}

fn spell(message: &pocketrec::Message) -> String {
    message.spell(|setting, value| {
        let flag = format!("--{}", setting.name().replace('_', "-"));
        value.map_or(flag.clone(), |value| format!("{flag} {value}"))
    })
}

fn read_for(
    purpose: Purpose,
    file: impl AsRef<[u8]>,
    flags: &str,
) -> Result<(Log, Summary), String> {
    read_all(purpose, [Source::bytes("log", file.as_ref())], flags)
}

/// An error is its message, as the command line spells it.
fn read_all<'a>(
    purpose: Purpose,
    sources: impl IntoIterator<Item = Source<'a>>,
    flags: &str,
) -> Result<(Log, Summary), String> {
    let read = read_logs(sources, &options(flags), purpose);
    let (log, summary) = read.map_err(|error| spell(error.message()))?;
    let left_out = summary.without_user
        + summary.without_item
        + summary.returns
        + summary.returned
        + summary.zero_counts;
    assert_eq!(
        summary.rows,
        summary.events + summary.merged + left_out,
        "every row is accounted for"
    );
    Ok((log, summary))
}

#[track_caller]
fn read(file: impl AsRef<[u8]>, flags: &str) -> (Log, Summary) {
    read_for(Purpose::Training, file, flags).unwrap()
}

#[track_caller]
fn refusal(file: impl AsRef<[u8]>, flags: &str) -> String {
    read_for(Purpose::Training, file, flags).unwrap_err()
}

/// Each user's merged events as `user/item[=rating][@milliseconds]`, in the log's order.
fn events(log: &Log) -> Vec<String> {
    let spell = |user: usize, entry: Merged| {
        let rating = entry.rating.map(|rating| format!("={rating}")).unwrap_or_default();
        let time = if entry.time == Log::NO_TIME { "".into() } else { format!("@{}", entry.time) };
        format!("{}/{}{rating}{time}", log.users.get(user), log.items.get(entry.item as usize))
    };
    (0..log.users.len())
        .flat_map(|user| log.merged(user).into_iter().map(move |entry| spell(user, entry)))
        .collect()
}

fn sorted_events(log: &Log) -> Vec<String> {
    let mut events = events(log);
    events.sort();
    events
}

#[track_caller]
fn events_of(file: impl AsRef<[u8]>, flags: &str) -> Vec<String> {
    events(&read(file, flags).0)
}
