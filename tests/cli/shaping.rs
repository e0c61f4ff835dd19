//! `--index`, and the flags that shape a list.

use rand::{RngExt, SeedableRng};

use crate::{Folder, QUICK, figure};

#[test]
fn an_index_is_set_on_held_out_users_and_kept_by_a_checkpoint() {
    // Each user takes eight items from one of 60 shelves of 20.
    let (folder, mut random) = (Folder::new(), pocketrec::numeric::Random::seed_from_u64(1));
    let row =
        |at: usize| format!("u{},i{}\n", at / 8, at / 8 % 60 * 20 + random.random_range(0..20));
    folder.write("shelves.csv", format!("user,item\n{}", (0..20_000).map(row).collect::<String>()));
    folder.ok("split shelves.csv -o parts");
    let trained = folder
        .json(&format!("train parts/train.csv -o indexed {QUICK} --index --checkpoint floats"));
    assert!((1.0..19.0).contains(&figure(&trained["index_blocks"])), "{trained}");

    folder.ok("quantise floats -o again");
    assert_eq!(folder.read("again"), folder.read("indexed"));
    assert!(folder.json("quantise floats -o plain --index=false")["index_blocks"].is_null());
    let resumed = folder.json("train parts/train.csv -o resumed --from floats");
    assert_eq!(resumed["index_blocks"], trained["index_blocks"]);

    let limited = format!("train parts/train.csv -o limited {QUICK} --index --checkpoint held");
    let refusal = folder.run(&format!("{limited} --max-instructions 1")).stderr;
    let refusal = String::from_utf8(refusal).unwrap();
    folder.ok(&format!("{limited} {}", refusal.split_once("it would fit ").unwrap().1));
    folder.ok("quantise held -o limited");
    folder.refuses("quantise held -o limited --index=false", "is over --max-instructions");

    let logs = "--histories parts/history.csv --truth parts/truth.csv";
    let [indexed, plain] = ["indexed", "plain"]
        .map(|name| figure(&folder.json(&format!("evaluate {name} {logs}"))["ndcg@10"]));
    assert!(indexed > 0.97 * plain, "{indexed} against {plain}");
    let exact = folder.column("recommend indexed --history i3,i4 --full-scan", "score");
    assert_eq!(exact, folder.column("recommend plain --history i3,i4", "score"));
}

#[test]
fn lists_are_shaped_by_the_catalogue_and_by_flags() {
    let folder = Folder::new();
    let line = |id: &str| {
        let boost = if id == "mystery-02" { "ban" } else { "" };
        format!("{id},{},{boost}\n", id.split('-').next().unwrap())
    };
    let books = folder.text("books.csv");
    let ids = books.lines().skip(1).map(|line| line.split(',').next().unwrap());
    folder.write("shop.csv", format!("item,genre,push\n{}", ids.map(line).collect::<String>()));
    let catalogue = "--items shop.csv --group-column genre --boost-column push";
    folder.ok(&format!("train log.csv -o model {QUICK} {catalogue} --checkpoint floats"));
    folder.write("pushed.csv", folder.text("shop.csv").replace("poetry,\n", "poetry,50\n"));
    let [plain, pushed] = ["shop", "pushed"].map(|name| {
        let line =
            format!("train log.csv -o judged {QUICK} --items {name}.csv --boost-column push");
        figure(&folder.json(&line)["quantised"])
    });
    assert_eq!(plain, pushed, "a model is judged without its boosts");
    let list = |flags: &str| {
        folder.column(&format!("recommend model --history mystery-01 {flags}"), "item")
    };
    let genres = |ids: Vec<String>| {
        let genres = ids.iter().map(|id| id.split('-').next().unwrap().to_owned());
        genres.collect::<std::collections::BTreeSet<_>>().len()
    };

    assert!(!list("-n 150").contains(&"mystery-02".into()));
    assert_eq!(genres(list("-n 4 --most-per-group 1")), 4);
    assert!(genres(folder.column("recommend model --starters -n 4", "item")) >= 3);
    let first = &list("")[0];
    assert_eq!(list(&format!("--boost poetry-09=9,{first}=ban"))[..2], ["poetry-09", &list("")[1]]);
    assert_ne!(&list(&format!("--ignored {}", [first.as_str(); 6].join(",")))[0], first);
    let numbers = |flags| {
        list(flags).iter().map(|id| id[id.len() - 2..].parse::<u32>().unwrap()).sum::<u32>()
    };
    assert!(numbers("--novelty 2") > numbers(""), "the demo's later numbers are less popular");

    folder.refuses("recommend shelf --history mystery-01 --most-per-group 1", "--group-column");
    folder.refuses("recommend model --history mystery-01 --novelty -1", "--novelty is -1");
    folder.refuses("recommend model --history mystery-01 --boost poetry-09", "ID=STEPS");
    folder
        .refuses("quantise floats -o next --items shop.csv --group-column genre", "--boost-column");
    folder.ok("quantise floats -o next --items shop.csv --group-column none --boost-column none");
}
