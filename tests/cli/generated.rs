//! The manual's table of options and Python's typed keywords, which the options' declarations give.

use std::fmt::Write;
use std::path::Path;
use std::{env, fs};

use clap::{Arg, ArgAction, Args, Command, CommandFactory};
use pocketrec::input::ReadOptions;
use pocketrec::jobs::{Choosing, Kind, Listed, Threads, keyword};
use pocketrec::{Request, Setting};

const REGENERATE: &str = "POCKETREC_REGENERATE=1 cargo test --workspace --test cli generated";

/// Python's signatures name these themselves, as they do each option that is required.
const PARAMETERS: [&str; 8] =
    ["history", "histories", "starters", "user", "n", "because", "from_", "log"];

fn verbs() -> Vec<Command> {
    let all = pocketrec::cli::Cli::command();
    all.get_subcommands().filter(|verb| verb.get_name() != "completions").cloned().collect()
}

/// Options that stand under one heading in more than one verb, with the names of those verbs.
struct Shared {
    heading: String,
    options: Vec<Arg>,
    verbs: Vec<String>,
}

fn shared(verbs: &[Command]) -> Vec<Shared> {
    let mut all: Vec<Shared> = Vec::new();
    for verb in verbs {
        for heading in verb.get_arguments().filter_map(Arg::get_help_heading) {
            if all.iter().all(|own| own.heading != heading) {
                let options =
                    verb.get_arguments().filter(|own| own.get_help_heading() == Some(heading));
                let options: Vec<_> = options.cloned().collect();
                let takers = verbs.iter().filter(|verb| options.iter().all(|own| has(verb, own)));
                let verbs = takers.map(|verb| verb.get_name().into()).collect();
                all.push(Shared { heading: heading.into(), options, verbs });
            }
        }
    }
    all.retain(|own| own.verbs.len() > 1);
    all
}

fn has(verb: &Command, option: &Arg) -> bool {
    verb.get_arguments().any(|own| own == option && own.get_help() == option.get_help())
}

/// The groups that a verb takes whole, and its other options.
fn divided<'a>(verb: &'a Command, shared: &'a [Shared]) -> (Vec<&'a Shared>, Vec<&'a Arg>) {
    let groups: Vec<_> =
        shared.iter().filter(|own| own.options.iter().all(|own| has(verb, own))).collect();
    let is_own = |option: &&Arg| groups.iter().all(|group| !group.options.contains(option));
    let own = verb.get_arguments().filter(is_own).filter(|own| !own.is_positional()).collect();
    (groups, own)
}

fn rows<'a>(page: &mut String, heading: &str, options: impl IntoIterator<Item = &'a Arg>) {
    writeln!(page, "\n## {heading}\n\n|Option|Meaning|\n|-|-|").unwrap();
    for option in options {
        let flag = option.get_long().map_or("-n".into(), |long| format!("--{long}"));
        let mut help = option.get_help().unwrap().to_string().replace('|', "\\|");
        if let Kind::Choice(names) = Kind::of(option) {
            help += &format!(": `{}`", names.join("\\|"));
        }
        let defaults = option.get_default_values().join(",".as_ref());
        if !defaults.is_empty() && defaults != "0" {
            help += &format!(" (default: {})", defaults.display());
        }
        writeln!(page, "|`{flag}`|{help}|").unwrap();
    }
}

fn manual() -> String {
    let mut page = String::from(
        "# Options\n\nGenerated from the options' declarations. `--help` adds each value's form. \
         In Python, write `_` for `-`.\n",
    );
    let verbs = verbs();
    let shared = shared(&verbs);
    rows(&mut page, "Every command", pocketrec::cli::Cli::command().get_arguments());
    for verb in &verbs {
        let (_, own) = divided(verb, &shared);
        if !own.is_empty() {
            rows(&mut page, verb.get_name(), own);
        }
    }
    for Shared { heading, options, verbs } in &shared {
        rows(&mut page, &format!("{heading} ({})", verbs.join(", ")), options);
    }
    page
}

fn python_type(option: &Arg) -> String {
    let takes_several = matches!(option.get_action(), ArgAction::Append);
    let one = match Kind::of(option) {
        Kind::Switch => return "bool".into(),
        Kind::Truth => "bool".into(),
        Kind::Choice(names) => {
            let literal =
                |name: &String| name.parse::<u8>().map_or(format!("{name:?}"), |_| name.clone());
            format!("Literal[{}]", names.iter().map(literal).collect::<Vec<_>>().join(", "))
        }
        Kind::Whole => "int".into(),
        Kind::Number => "float".into(),
        Kind::Numbers => "float | Iterable[float] | str".into(),
        Kind::Size | Kind::Column => "str | int".into(),
        Kind::File if ["output", "report", "checkpoint"].contains(&&*keyword(option)) => {
            "Path".into()
        }
        Kind::File if keyword(option) == "item_vectors" => "Any".into(),
        Kind::File => "Data".into(),
        Kind::Ids => "Id | Iterable[Id]".into(),
        Kind::Boosts => "Mapping[Any, float | Literal[\"ban\"]]".into(),
        Kind::Text if takes_several => "str | float".into(),
        Kind::Text if keyword(option) == "date" => "object".into(),
        Kind::Text => "str".into(),
    };
    if takes_several { format!("{one} | Iterable[{one}] | None") } else { format!("{one} | None") }
}

fn class_name(words: &str) -> String {
    words.split(' ').map(|word| word[..1].to_uppercase() + &word[1..]).collect()
}

fn class<'a>(
    code: &mut String,
    name: &str,
    bases: &[String],
    options: impl IntoIterator<Item = &'a Arg>,
) {
    let bases = if bases.is_empty() { "TypedDict".into() } else { bases.join(", ") };
    writeln!(code, "\n\nclass {name}({bases}, total=False):").unwrap();
    let is_parameter = |option: &Arg| {
        (option.is_required_set() && option.get_id() != "output")
            || PARAMETERS.contains(&&*keyword(option))
    };
    let keywords = options.into_iter().filter(|own| !is_parameter(own));
    let lines: String =
        keywords.map(|own| format!("    {}: {}\n", keyword(own), python_type(own))).collect();
    code.push_str(if lines.is_empty() { "    pass\n" } else { &lines });
}

fn keywords() -> String {
    let mut code = String::from(
        "\"\"\"Each call's keywords, for editors and type checkers. `docs/options.md` says what they mean.

Generated from the options' declarations by tests/cli/generated.rs.
\"\"\"

# fmt: off

from collections.abc import Iterable, Mapping
from typing import Any, Literal, SupportsIndex, TypeAlias, TypedDict

from ._frames import Data, Path

Id: TypeAlias = str | SupportsIndex
",
    );
    // These are methods that take no keywords, or no calls at all.
    let is_call =
        |verb: &Command| !["demo", "inspect", "export", "similar"].contains(&verb.get_name());
    let single = [
        Request::augment_args(Command::new("owner")),
        Choosing::augment_args(Command::new("list")),
    ];
    let verbs = verbs().into_iter().filter(is_call).map(Threads::augment_args);
    let calls: Vec<_> = single
        .map(Listed::augment_args)
        .map(ReadOptions::augment_args)
        .into_iter()
        .chain(verbs)
        .collect();
    let shared = shared(&calls);
    let base = |group: &Shared| format!("_{}", class_name(&group.heading));
    shared.iter().for_each(|group| class(&mut code, &base(group), &[], &group.options));
    for call in &calls {
        let (groups, own) = divided(call, &shared);
        let bases: Vec<_> = groups.into_iter().map(base).collect();
        class(&mut code, &format!("{}Keywords", class_name(call.get_name())), &bases, own);
    }
    code
}

#[test]
fn the_generated_files_are_current() {
    let files =
        [("docs/options.md", manual()), ("trainer/python/pocketrec/_keywords.py", keywords())];
    for (name, text) in files {
        let path = pocketrec_harness::repository().join(name);
        if env::var_os("POCKETREC_REGENERATE").is_some() {
            fs::write(&path, &text).unwrap();
        }
        assert!(
            fs::read_to_string(path).is_ok_and(|kept| kept == text),
            "{name} is stale: {REGENERATE}"
        );
    }
}

#[test]
fn every_option_that_the_code_names_is_declared() {
    fn named(path: &Path, found: &mut Vec<String>) {
        if path.is_dir() {
            return fs::read_dir(path).unwrap().for_each(|own| named(&own.unwrap().path(), found));
        }
        let text = fs::read_to_string(path).unwrap();
        let lists = ["\nmentions!(", "Setting::named(\""]
            .into_iter()
            .flat_map(|start| text.split(start).skip(1));
        let names = lists.flat_map(|rest| rest.split([')', '"']).next().unwrap().split(','));
        found.extend(names.map(|name| name.trim().to_owned()).filter(|name| !name.is_empty()));
    }
    let mut names = Vec::new();
    named(&pocketrec_harness::repository().join("trainer/src"), &mut names);
    assert!(names.len() > 40, "{names:?}");
    let declared: Vec<_> =
        verbs().iter().flat_map(Command::get_arguments).map(Setting::from).collect();
    names.retain(|name| !declared.contains(&Setting::named(name)));
    assert_eq!(names, [""; 0]);
}
