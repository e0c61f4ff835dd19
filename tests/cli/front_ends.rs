//! What the command adds to the library: pasteable lines, guards, and options that must not be
//! ignored.

use super::{Folder, QUICK};

const TRUTH: &str = "--histories history.csv --truth truth.csv";

/// The demo's books, with a series for each genre and one ban.
fn with_shelves() -> Folder {
    let folder = Folder::new();
    let row = |line: &str| {
        let boost = if line.starts_with("poetry-02") { "ban" } else { "0" };
        format!("{line},{},{boost}\n", line.split('-').next().unwrap())
    };
    let rows: String = folder.text("books.csv").lines().skip(1).map(row).collect();
    folder.write("shelves.csv", format!("item,title,genres,series,boost\n{rows}"));
    folder
}

const SHAPED: &str = "--items shelves.csv --group-column series --boost-column boost";

#[test]
fn a_lost_group_ban_and_tag_are_all_named() {
    let folder = with_shelves();
    folder.ok("split log.csv");
    folder.ok(&format!("train train.csv -o old {QUICK} {SHAPED}"));
    folder.ok(&format!("train train.csv -o new {QUICK}"));
    for lost in ["lacks the groups", "would list \"poetry-02\"", "lacks the tag"] {
        folder.refuses(&format!("compare old new {TRUTH}"), lost);
    }

    // To ban other items is the shop's own choice.
    let others = folder.text("shelves.csv").replace("ban\n", "0\n").replacen(",0\n", ",ban\n", 1);
    folder.write("shelves.csv", others);
    folder.ok(&format!("train train.csv -o new {QUICK} {SHAPED}"));
    let found = folder.json(&format!("compare old new {TRUTH} --tolerance 0.5"));
    assert_eq!(found["bans_lost"], serde_json::json!(["poetry-02"]));
}

#[test]
fn a_catalogue_that_a_list_would_ignore_is_refused() {
    let folder = with_shelves();
    folder.ok(&format!("train log.csv -o m {QUICK} --items books.csv"));
    folder.write("today.csv", folder.text("books.csv").replacen(",mystery\n", ",travel\n", 1));
    for verb in ["recommend m --history poetry-01", "similar m poetry-01"] {
        folder.refuses(&format!("{verb} --items shelves.csv --boost-column boost"), "`quantise`");
        folder.refuses(&format!("{verb} --items shelves.csv --group-column series"), "`quantise`");
        for filter in ["--tag", "--any-tag", "--without-tag"] {
            let line = format!("{verb} --items today.csv {filter}");
            folder.refuses(&format!("{line} travel"), "\"mystery-01\" has the tag \"travel\"");
            folder.ok(&format!("{line} cooking"));
        }
    }
    folder.refuses("train log.csv -o m --group-column series", "--group-column needs --items");
}

#[test]
fn no_output_goes_into_an_input_folder() {
    let folder = Folder::new();
    std::fs::create_dir(folder.0.path().join("months")).unwrap();
    folder.write("months/may.csv", folder.read("log.csv"));
    for line in [
        "train months -o months/may.csv --force",
        "train months -o ./months/../months/model",
        "train months -o m --report months/page.html",
        "split months -o months/cut",
    ] {
        folder.refuses(line, "all of which is read as input");
    }
    assert!(folder.read("months/may.csv") == folder.read("log.csv"));
    folder.ok(&format!("train months -o months/_model {QUICK}"));
}

#[test]
fn a_count_and_a_rating_go_together_in_either_order() {
    let folder = Folder::new();
    folder.write("rated.csv", super::rated_log());
    folder.ok("train rated.csv -o m --model sequence --hidden 8 --epochs 1");
    let list = |history: &str| folder.ok(&format!("recommend m --history travel-01=5,{history}"));
    assert_eq!(list("poetry-01*3=5"), list("poetry-01=5*3"));
    assert_ne!(list("poetry-01*3=5"), list("poetry-01*3=1"));
    folder.refuses("recommend m --history poetry-01*x=5", "the count of \"poetry-01\" is \"x\"");
}

#[test]
fn a_rejected_item_is_not_listed_even_with_repeats() {
    let folder = Folder::new();
    folder.write("rated.csv", super::rated_log());
    let returns = super::rated_log().replace(",5\n", ",bought\n").replace(",4\n", ",bought\n");
    let returns = returns.replace(",2\n", ",returned\n").replace(",1\n", ",returned\n");
    folder.write("events.csv", returns.replace("rating", "event"));
    folder.write("who.csv", "user,item,event\na,poetry-01,bought\na,poetry-02,returned\n");
    for model in ["cdae", "sequence"] {
        let quick = format!("--model {model} --hidden 8 --epochs 1");
        folder.ok(&format!("train rated.csv -o stars {quick}"));
        folder.ok(&format!(
            "train events.csv -o words {quick} --event-column event --dislikes returned"
        ));
        for asked in [
            "stars --history poetry-01=5,poetry-02=1",
            "stars --history poetry-01=5,poetry-02=no",
            "words --histories who.csv",
        ] {
            let items = folder.column(&format!("recommend {asked} --repeats -n 200"), "item");
            let has = |id: &str| items.iter().any(|own| own == id);
            assert!(has("poetry-01") && !has("poetry-02"), "{model}: {asked}");
        }
    }
}

#[test]
fn each_cut_off_is_measured_as_if_it_were_the_only_one() {
    let folder = Folder::new();
    let item = |user: u64, nth: u64| (user % 40 * 50 + (user * 31 + nth * nth * 17) % 97) % 2000;
    let rows = (0..1500)
        .flat_map(|user| (0..12).map(move |nth| format!("u{user},i{}\n", item(user, nth))));
    folder.write("wide.csv", format!("user,item\n{}", rows.collect::<String>()));
    folder.ok("split wide.csv");
    folder.ok(&format!("train train.csv -o m {QUICK} --index"));
    let at = |lengths| folder.json(&format!("evaluate m {TRUTH} --at {lengths}"));
    let (alone, among) = (at("3"), at("3,400"));
    for key in ["ndcg@3", "coverage@3"] {
        assert_eq!(super::figure(&alone[key]), super::figure(&among[key]), "{key}");
    }
}

#[test]
fn baselines_do_not_find_an_answer_in_a_longer_prefix() {
    use rand::{RngExt, SeedableRng};
    let folder = Folder::new();
    let books = folder.column("recommend shelf --history , -n 150", "item");
    let random = &mut pocketrec::numeric::Random::seed_from_u64(0);
    let mut successors = |window: usize, next: &mut dyn FnMut(usize, usize) -> usize| {
        let [mut histories, mut truth] = [(); 2].map(|()| String::from("user,item,time\n"));
        for session in 0..60 {
            let mut items = vec![random.random_range(0..150)];
            (0..8).for_each(|at| items.push(next(items[at], random.random_range(0..150))));
            for cut in 1..items.len() {
                let row = |at: usize| format!("s{session}-{cut},{},{}\n", books[items[at]], at + 1);
                histories.extend((cut.saturating_sub(window)..cut).map(row));
                truth += &row(cut);
            }
        }
        folder.write("history.csv", histories);
        folder.write("truth.csv", truth);
        let found = folder.json(&format!("evaluate shelf {TRUTH} --repeats"));
        super::figure(&found["baselines"]["successors"]["hr@10"])
    };
    for window in [4, 100] {
        // Chance is 10 in 150.
        assert!(successors(window, &mut |_, any| any) < 0.13);
        assert!(successors(window, &mut |last, _| (last + 1) % 150) > 0.8);
    }
}

#[test]
fn a_wild_date_in_the_histories_does_not_hurt_recent_popularity() {
    let folder = Folder::new();
    let day = |user: usize| format!("2024-{:02}-{:02}", 1 + user / 25, 1 + user % 25);
    let genre = |user| if user < 270 { "poetry" } else { "travel" };
    let rows = (0..900)
        .map(|at| format!("u{0},{1}-0{2},{3}\n", at / 3, genre(at / 3), 1 + at % 7, day(at / 3)));
    let clean = format!("user,item,date\n{}", rows.collect::<String>());
    let truth: String = (0..30).map(|user| format!("u{user},travel-0{}\n", 1 + user % 7)).collect();
    folder.write("truth.csv", format!("user,item\n{truth}"));
    for stray in ["", "x,poetry-20,2099-01-01\n", "x,poetry-20,1970-01-02\n"] {
        folder.write("history.csv", format!("{clean}{stray}"));
        let found = folder.json(&format!("evaluate shelf {TRUTH} --at 8"));
        assert_eq!(found["baselines"]["recent_popularity"]["hr@8"], 1.0, "{stray}");
    }
}

/// Runs the line of a message that starts with this, as a shell would.
#[cfg(unix)]
fn paste(folder: &Folder, message: &str, start: &str) -> String {
    let line = message.lines().find_map(|line| line.strip_prefix(start)).expect(message);
    let mut shell = std::process::Command::new("sh");
    shell.arg("-c").arg(format!("pocketrec() {{ \"$0\" \"$@\"; }}; {line}"));
    let output =
        shell.arg(pocketrec_harness::cli().get_program()).current_dir(&folder.0).output().unwrap();
    let [out, notes] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success() && !notes.contains("unknown id"), "{line}: {notes}");
    out
}

#[cfg(unix)]
#[test]
fn training_ends_with_a_line_that_tries_the_model() {
    let folder = Folder::new();
    let awkward = |line: &str| {
        let [user, item, rating] = line.split(',').collect::<Vec<_>>()[..] else { panic!() };
        format!("{user},\"$it's, \"\"{item}\"\"\",{rating}\n")
    };
    let rows: String = super::rated_log().lines().skip(1).map(awkward).collect();
    folder.write("odd.csv", format!("user,item,rating\n{rows}"));
    for model in ["cdae", "autorec-item"] {
        let (_, notes) =
            folder.both(&format!("train odd.csv -o=-m --model {model} --hidden 8 --epochs 1"));
        assert!(paste(&folder, &notes, "Try it: ").contains("for-you"));
    }
}

#[cfg(unix)]
#[test]
fn a_files_questions_end_with_a_line_that_answers_them_all() {
    let folder = Folder::new();
    let row = |(at, line): (usize, &str)| {
        let status = ["purchase", "view", "purchase", "return"][at % 4];
        format!("{line},0{}/0{}/2024,{status},{}\n", 1 + at % 9, 1 + at % 7, at % 3)
    };
    let rows: String = folder.text("log.csv").lines().skip(1).enumerate().map(row).collect();
    folder.write("it's.csv", format!("user,item,date,status,till\n{rows}"));
    let asked = folder.run(&format!("train it's.csv -o m --ignore-column till {QUICK}"));
    let message = String::from_utf8(asked.stderr).unwrap();
    let (questions, line) = message.split_once("With the suggested answers:\n").expect(&message);
    assert!(questions.contains("--date-order") && questions.contains("status"), "{message}");
    assert!(line.contains("--ignore-column till") && line.contains("--hidden 16"), "{line}");
    assert!(paste(&folder, line, "  ").starts_with("Model"));
}

#[test]
fn a_tag_is_found_by_either_of_its_unicode_spellings() {
    let folder = Folder::new();
    folder.write("books.csv", folder.text("books.csv").replace(",poetry\n", ",poe\u{301}sie\n"));
    folder.ok(&format!("train log.csv -o m {QUICK} --items books.csv"));
    for tag in ["poe\u{301}sie", "PO\u{c9}SIE"] {
        let line = format!("recommend m --history travel-01 -n 200 --items books.csv --tag {tag}");
        assert_eq!(folder.column(&line, "item").len(), 25);
    }
}

#[test]
fn a_pair_with_a_gap_keeps_its_row() {
    let folder = Folder::new();
    folder.write(
        "pairs.csv",
        "user,item\nreader-1,poetry-01\n,poetry-01\nreader-1,\nreader-2,poetry-02\n",
    );
    let scores = folder.column("predict shelf --histories log.csv --pairs pairs.csv", "score");
    assert_eq!(
        scores.iter().map(|score| score == "null").collect::<Vec<_>>(),
        [false, true, true, false]
    );
}
