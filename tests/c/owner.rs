//! The owner's state and the scratch's macro give in C what they give in Rust.

use pocketrec_harness::generated::{Recipe, Steps};
use pocketrec_harness::programs::{Platform, printed};
use pocketrec_harness::{cli, repository};
use pocketrec_runtime::ShelfKind::*;
use pocketrec_runtime::{Error, Home, Interaction, Model, Owner, OwnerSize, Page, Query, Scored};
use std::{fs, process::Command};

fn page_lines(page: Page<'_>) -> String {
    let lines = page.shelves().map(|shelf| {
        let rows: String = shelf.rows.iter().map(|row| format!(" {row}")).collect();
        let (popular, because) = (u8::from(shelf.popular), shelf.because.unwrap_or(0));
        format!("shelf {} {popular} {because}:{rows}\n", shelf.kind as u8 + 1)
    });
    lines.collect()
}

fn list_lines(list: &[Scored]) -> String {
    list.iter().map(|item| format!("item {}\n", item.row)).collect()
}

/// What `tests/c/owner.c` prints.
fn transcript(model: &mut Model<&[u8]>) -> Result<String, Error> {
    const SIZE: OwnerSize = OwnerSize::new(5, 3);
    let (mut memory, scratch, rows) = ([0; SIZE.bytes()], &mut [0; 4096], &mut [0; 30]);
    let (mut owner, list) = (Owner::new(&mut memory, SIZE)?, &mut [Scored::EMPTY; 3]);
    let mut text = format!("tags {}\n", model.tags(1)?);
    text += &page_lines(owner.home(model, &Home::default(), scratch, rows)?);
    let had = Interaction::had;
    for event in [had("i3"), had("i8").times(2), Interaction::not_interested("i9"), had("i20")] {
        owner.record(model, event)?;
    }
    let query = Query { most_per_group: 1, ..Query::default() };
    for day in 1..5 {
        let home = &Home { shelves: &[Basket, Because, Again, ForYou], per_shelf: 3, query, day };
        text += &page_lines(owner.home(model, home, scratch, rows)?);
        text += &page_lines(owner.next_page(model, home, scratch, rows)?);
    }
    text += &list_lines(owner.recommend(model, &query, scratch, list)?.items);
    let resolved = owner.resolved(model)?;
    text += &format!("because {}\n", model.because(resolved, list[0].row, scratch)?.unwrap().row);
    text += &list_lines(owner.similar(model, 6, &Query::default(), scratch, list)?.items);
    let mut saved = [0; SIZE.saved_bytes()];
    text.extend(owner.save(&mut saved)?.iter().map(|byte| format!("{byte:02x}")));
    Ok(text + "\n")
}

#[test]
fn the_owners_state_answers_as_rust_does_and_cannot_panic() {
    let file = Recipe { items: 70, width: 16, ..Recipe::new(Steps::Sequence) }.generate().file;
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("model"), file.bytes()).unwrap();
    let expected = transcript(&mut Model::open(file.bytes()).unwrap()).unwrap();
    for platform in [Platform::Host, Platform::HardFloat, Platform::SoftFloat] {
        let program = platform.cmake("tests/c", "default").unwrap().join("owner");
        let answers = printed(platform.command(&program).unwrap().current_dir(&folder)).unwrap();
        assert_eq!(answers, expected, "{platform:?}");
        if platform != Platform::Host {
            let symbols = printed(Command::new("arm-none-eabi-nm").arg(&program)).unwrap();
            assert!(symbols.contains("pocketrec_owner_home") && !symbols.contains("panic"));
        }
    }
}

#[test]
fn the_scratch_of_every_kind_of_model_follows_from_what_inspect_prints() {
    let folder = tempfile::tempdir().unwrap();
    let mut source = String::from("#include \"pocketrec.h\"\n");
    for (number, recipe) in Recipe::all().enumerate() {
        let (model, index) = (folder.path().join("model"), number % 4 > 1 || number % 3 == 0);
        fs::write(&model, Recipe { index, ..recipe }.generate().file.bytes()).unwrap();
        let info = printed(cli().arg("inspect").arg(model).args(["--format", "json"])).unwrap();
        let info: serde_json::Value = serde_json::from_str(&info).unwrap();
        let names = info["features"].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        let features: String = names
            .map(|name| format!("| POCKETREC_FEATURE_{}", name.to_uppercase().replace('-', "_")))
            .collect();
        let [width, bytes, sums] =
            ["scratch_width", "scratch_bytes", "sum_words"].map(|key| &info[key]);
        source += &format!(
            "_Static_assert(POCKETREC_SCRATCH_BYTES({width}, 0 {features}) == {bytes} \
             && POCKETREC_SUM_WORDS({width}, true) >= {sums}, \"{recipe:?}\");\n"
        );
    }
    fs::write(folder.path().join("sizes.c"), source).unwrap();
    let mut cc = Command::new("cc");
    cc.args(["-fsyntax-only", "sizes.c", "-I"]).arg(repository().join("runtime/c/include"));
    printed(cc.current_dir(&folder)).unwrap();
}
