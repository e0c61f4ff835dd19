//! The example programs build, run, and print the lists that `pocketrec recommend` does.

use pocketrec_harness::generated::{Recipe, Steps};
use pocketrec_harness::programs::{Platform, printed};
use pocketrec_harness::{cli, repository};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};

/// The history that is written into the bare-metal examples.
const HISTORY: [&str; 2] = ["mystery-02", "cooking-03"];

type List = Vec<(String, f32)>;

fn shelf() -> PathBuf {
    repository().join("runtime/examples/shelf.pocketrec")
}

/// The last two fields of each line.
fn parse<'a>(lines: impl Iterator<Item = &'a str>, separator: char) -> List {
    let item = |line: &str| {
        let fields: Vec<_> = line.rsplit(separator).collect();
        (fields[1].into(), fields[0].parse().unwrap())
    };
    let list: List = lines.map(item).collect();
    assert_eq!(list.len(), 10);
    list
}

fn recommended(model: &Path, history: &[&str]) -> List {
    let mut command = cli();
    command.arg("recommend").arg(model).args(["--format", "csv", "--history", &history.join(",")]);
    parse(printed(&mut command).unwrap().lines().skip(1), ',')
}

fn list_from(command: &mut Command) -> List {
    parse(printed(command).unwrap().lines(), ' ')
}

#[test]
fn c_on_linux_serves_every_kind_of_model() {
    let build = Platform::Host.cmake("runtime/c/examples/linux", "default").unwrap();
    let agrees = |model: &Path, history: &[&str]| {
        let list = list_from(Command::new(build.join("recommend")).arg(model).args(history));
        assert_eq!(list, recommended(model, history), "{history:?}");
    };
    agrees(&shelf(), &HISTORY);
    agrees(&shelf(), &["no such book"]);
    let file = tempfile::NamedTempFile::new().unwrap();
    for recipe in Recipe::all() {
        fs::write(&file, recipe.generate().file.bytes()).unwrap();
        agrees(file.path(), &["i3=5", "i90=1.5", "gone", "i7", "i41=4"]);
    }
}

#[test]
fn c_on_a_cortex_m4_with_and_without_its_fpu() {
    // The second is also the smallest build of the library.
    for (platform, features) in [(Platform::HardFloat, "default"), (Platform::SoftFloat, "")] {
        let build = platform.cmake("runtime/c/examples/cortex-m4", features).unwrap();
        let list = list_from(&mut platform.command(&build.join("firmware")).unwrap());
        assert_eq!(list, recommended(&shelf(), &HISTORY), "{platform:?}");
    }
}

fn build_two_slots() -> PathBuf {
    let (built, target) = (repository().join("target/firmware"), Platform::HardFloat.target());
    let (factory, target) = (built.join("factory.rs"), target.unwrap());
    fs::create_dir_all(&built).unwrap();
    let export = ["--as", "rust", "--name", "factory", "-o"];
    printed(cli().arg("export").arg(shelf()).args(export).arg(&factory)).unwrap();

    let mut cargo = Command::new(repository().join("tests/cross"));
    cargo.current_dir(repository().join("runtime/examples/two-slots"));
    cargo.args([target, "build", "--quiet", "--release", "--locked", "--target-dir"]).arg(&built);
    printed(cargo.env("FACTORY_MODEL", factory)).unwrap();
    built.join(target).join("release/two-slots")
}

#[test]
fn the_rust_firmware_survives_a_cut_at_every_write_and_rolls_back() {
    let (image, folder) = (build_two_slots(), tempfile::tempdir().unwrap());
    let path = |name: &str| folder.path().join(name);
    let mut board = Platform::HardFloat.command(&image).unwrap();
    board.current_dir(&folder);
    let mut expected = recommended(&shelf(), &HISTORY);
    assert_eq!(list_from(&mut board), expected);

    // Models with other items, so each answers with its own popular ones.
    let [first, second] = [1, 2].map(|seed| {
        let recipe = Recipe { items: 40, width: 16, seed, ..Recipe::new(Steps::Tied) };
        let bytes = recipe.generate().file.bytes().to_vec();
        fs::write(path("model"), &bytes).unwrap();
        (bytes, recommended(&path("model"), &HISTORY))
    });
    let orders = [
        ("update", &first.0, &first.1),
        ("update", &second.0, &second.1),
        ("roll-back", &vec![], &first.1),
        ("roll-back", &vec![], &expected.clone()),
    ];
    for (order, bytes, after) in orders {
        assert_ne!(&expected, after);
        let flash = fs::read(path("flash")).unwrap();
        for operations in 0.. {
            fs::write(path("flash"), &flash).unwrap();
            fs::write(path(order), bytes).unwrap();
            fs::write(path("cut"), vec![0; operations]).unwrap();
            let exit = board.output().unwrap().status.code();
            fs::remove_file(path(order)).unwrap();
            let booted = list_from(&mut board);
            if exit == Some(0) {
                assert!(operations > bytes.len() / 256 && booted == *after, "{order}");
                break;
            }
            assert!(exit == Some(3) && (booted == expected || booted == *after), "{operations}");
        }
        expected.clone_from(after);
    }
}
