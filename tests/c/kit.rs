//! The C kit builds firmware with no Rust, and picks the library that fits.

use pocketrec_harness::programs::printed;
use pocketrec_harness::{cli, repository, setup};
use std::path::{Path, PathBuf};
use std::{env, fs, process::Command, sync::LazyLock};

const M4: &str = "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16";

/// A kit with three of the libraries, unpacked in a folder with a space in its name.
static KIT: LazyLock<PathBuf> = LazyLock::new(|| {
    ["arm-none-eabi-gcc", "qemu-system-arm", "make"]
        .map(setup)
        .into_iter()
        .for_each(Result::unwrap);
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("c kit");
    if folder.exists() {
        fs::remove_dir_all(&folder).unwrap();
    }
    fs::create_dir_all(&folder).unwrap();
    let linux = format!("linux_{}", env::consts::ARCH);
    let mut make_kit = Command::new(repository().join("runtime/c/make-kit"));
    make_kit.args(["kit.zip", "armv7em_hard", "helium_hard", &linux]);
    printed(make_kit.env("POCKETREC_PROGRAM", cli().get_program()).current_dir(&folder)).unwrap();
    without_rust(&folder, "cmake -E tar xf kit.zip").unwrap();
    folder.join("pocketrec")
});

/// Runs a shell command with no folder on the path that has Cargo or rustc.
fn without_rust(folder: &Path, line: &str) -> anyhow::Result<String> {
    let has_rust =
        |folder: &PathBuf| ["cargo", "rustc"].iter().any(|tool| folder.join(tool).exists());
    let path = env::var_os("PATH").unwrap();
    let path = env::join_paths(env::split_paths(&path).filter(|folder| !has_rust(folder)))?;
    printed(Command::new("/bin/sh").args(["-ec", line]).env("PATH", path).current_dir(folder))
}

fn items(list: &str, separator: char) -> Vec<String> {
    list.lines().map(|line| line.rsplit(separator).nth(1).unwrap().into()).collect()
}

fn recommended() -> Vec<String> {
    let line = "recommend shelf.pocketrec --history mystery-02,cooking-03 --format csv";
    let list = printed(cli().args(line.split(' ')).current_dir(KIT.join("examples"))).unwrap();
    let list = items(&list, ',').split_off(1);
    assert_eq!(list.len(), 10);
    list
}

#[test]
fn the_commands_in_its_readme_run_on_the_cortex_m4() {
    assert!(KIT.join("try.html").exists());
    let readme = fs::read_to_string(KIT.join("README.md")).unwrap();
    let commands: Vec<_> = readme.lines().filter_map(|line| line.strip_prefix("    ")).collect();
    let [prepare @ .., run] = &commands[..] else { panic!("{readme}") };
    let script = format!("{{ {}; }} >&2; {run} </dev/null", prepare.join("; "));
    assert_eq!(items(&without_rust(&KIT, &script).unwrap(), ' '), recommended());
}

#[test]
fn the_e_reader_and_the_kiosk_show_the_same_on_the_cortex_m4_as_on_this_machine() {
    let [e_reader, kiosk] = ["e-reader", "kiosk"].map(|example| {
        let folder = KIT.join("examples").join(example);
        assert!(fs::read_to_string(folder.join("recommend.c")).unwrap().lines().count() <= 40);
        let host = "{ cmake -B host && cmake --build host; } >&2; host/firmware";
        let board = "{ cmake -B build --toolchain ../cortex-m4/toolchain.cmake && cmake --build build; } >&2
                     qemu-system-arm -M mps2-an386 -nographic -semihosting -kernel build/firmware </dev/null";
        let [host, board] = [host, board].map(|script| without_rust(&folder, script).unwrap());
        assert_eq!(host, board);
        host
    });
    let days: Vec<_> = e_reader.split("Day ").collect();
    assert!(
        days[1].starts_with("1\n  Continue the series: Orbit 3, Harbour 2\n  For you: "),
        "{e_reader}"
    );
    assert!(
        days[1].contains("Because you read") && days[1].contains("New in the shop"),
        "{e_reader}"
    );
    assert!(days[1][1..] != days[4][1..] && !e_reader.contains("Orchard 1"), "{e_reader}");
    assert!(
        kiosk.contains("burger\n  Goes with this: fries") && !kiosk.contains("muffin"),
        "{kiosk}"
    );
    assert!(kiosk.ends_with("2 of 12 suggestions were taken\n"), "{kiosk}");
}

#[test]
fn arduino_finds_the_library_of_a_boards_float_flags() {
    let hard = fs::read(KIT.join("lib/armv7em_hard/libpocketrec.a")).unwrap();
    for folder in ["cortex-m7/fpv5-sp-d16-hard", "cortex-m33/fpv4-sp-d16-hard", "imxrt1062"] {
        assert!(fs::read(KIT.join("src").join(folder).join("libpocketrec.a")).unwrap() == hard);
    }
}

#[test]
fn a_compiler_alone_builds_for_linux() {
    let script = "cc -Iinclude examples/linux/main.c lib/linux_*/libpocketrec.a \
                  -Wl,--gc-sections,--fatal-warnings -o ../recommend
                  ../recommend examples/shelf.pocketrec mystery-02 cooking-03";
    assert_eq!(items(&without_rust(&KIT, script).unwrap(), ' '), recommended());
}

#[test]
fn cmake_says_when_no_library_fits() {
    let configure = "cmake -B soft --toolchain toolchain.cmake -DFLOAT_ABI=soft";
    let error = without_rust(&KIT.join("examples/cortex-m4"), configure).unwrap_err().to_string();
    let error = error.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(
        error.contains("-mcpu=cortex-m4 -mfloat-abi=soft`. The kit has: armv7em_hard,"),
        "{error}"
    );
}

#[test]
fn a_checkout_says_that_it_needs_cargo() {
    let (build, example) =
        (tempfile::tempdir().unwrap(), repository().join("runtime/c/examples/linux"));
    let configure = format!("cmake -S '{}'", example.display());
    let error = without_rust(build.path(), &configure).unwrap_err().to_string();
    assert!(error.contains("A checkout of pocketrec builds its library with Cargo"), "{error}");
}

#[test]
fn a_library_defines_only_its_own_names_and_needs_no_others() {
    let symbols = |tool: &str, library: &str, which: &str| {
        without_rust(&KIT, &format!("{tool} {which} --format=just-symbols lib/{library}/*.a"))
            .unwrap()
    };
    for (tool, library) in [("arm-none-eabi-nm", "armv7em_hard"), ("nm", "linux_*")] {
        let defined = symbols(tool, library, "--extern-only --defined-only");
        assert!(defined.contains("pocketrec_status_name\n"), "{defined}");
        assert!(defined.lines().all(|name| name.starts_with("pocketrec_")), "{defined}");
    }
    assert_eq!(symbols("arm-none-eabi-nm", "armv7em_hard", "--undefined-only"), "");
    let private = symbols("arm-none-eabi-nm", "armv7em_hard", "--defined-only");
    assert!(private.contains("pocketrec_runtime") && !private.contains("panic"), "{private}");
}

#[test]
fn each_cpu_gets_the_library_that_it_can_run() {
    setup("arm-none-eabi-gcc").unwrap();
    let choices = [
        ("-mcpu=cortex-m0plus", "armv6m"),
        ("-mcpu=cortex-m3", "armv7m"),
        ("-mcpu=cortex-m4", "armv7em_soft"),
        ("-mcpu=cortex-m4 -mfloat-abi=softfp", "armv7em_softfp"),
        (M4, "armv7em_hard"),
        ("-mcpu=cortex-m7 -mfloat-abi=hard", "armv7em_hard"),
        ("-mcpu=cortex-m23", "armv8m_base"),
        ("-mcpu=cortex-m33 -mfloat-abi=hard", "armv7em_hard"),
        ("-mcpu=cortex-m33+nodsp", "armv7m"),
        ("-mcpu=cortex-m33+nodsp -mfloat-abi=hard", "armv8m_main_hard"),
        ("-mcpu=cortex-m55", "armv7em_soft"),
        ("-mcpu=cortex-m55 -mfloat-abi=softfp", "helium_softfp"),
        ("-mcpu=cortex-m55 -mfloat-abi=hard", "helium_hard"),
        ("-mcpu=cortex-m55+nomve -mfloat-abi=hard", "armv7em_hard"),
        ("-mcpu=cortex-m55+nofp -mfloat-abi=hard", "none"),
        ("-mcpu=cortex-m4 -mbig-endian", "none"),
        ("-mcpu=cortex-r5", "none"),
    ];
    let cmake = repository().join("runtime/c/cmake");
    let libraries = fs::read_to_string(cmake.join("libraries.cmake")).unwrap();
    for (flags, library) in choices {
        let chosen = without_rust(&cmake, &format!("arm-none-eabi-gcc {flags} -E -P choose.c"));
        assert_eq!(chosen.unwrap().trim(), library, "{flags}");
        assert!(library == "none" || libraries.contains(&format!("set(pocketrec_{library} ")));
    }
    if cfg!(target_arch = "x86_64") {
        assert_eq!(without_rust(&cmake, "cc -m32 -E -P choose.c").unwrap().trim(), "linux_i686");
    }
}

#[test]
fn helium_links_only_into_firmware_that_is_built_for_it() {
    let link = |cpu: &str| {
        let line = format!(
            "arm-none-eabi-gcc -mcpu={cpu} -mfloat-abi=hard --specs=rdimon.specs -nostartfiles \
             -T board.ld -I. -I../../include main.c model.c startup.c \
             ../../lib/helium_hard/libpocketrec.a -Wl,--gc-sections,--fatal-warnings -o {cpu}.elf"
        );
        without_rust(&KIT.join("examples/cortex-m4"), &line)
    };
    link("cortex-m55").unwrap();
    let error = link("cortex-m33").unwrap_err().to_string();
    assert!(error.contains("pocketrec_helium_needs_firmware_built_for_helium"), "{error}");
}

#[test]
fn helium_is_refused_for_a_rust_target_that_leaves_the_coprocessor_off() {
    // The build script answers before `core` is needed, so the target need not be installed.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args("check --release --keep-going --features helium".split(' '));
    cargo.args(["--target", "thumbv8m.main-none-eabi", "--target-dir", "../../target/firmware"]);
    let error = printed(cargo.current_dir(repository().join("runtime/c"))).unwrap_err().to_string();
    assert!(error.contains("the feature `helium` needs the coprocessor"), "{error}");
}

#[test]
fn an_exported_model_is_held_once_in_c99_and_in_cpp() {
    let folder = tempfile::tempdir().unwrap();
    let export = |line: &str| {
        let model = repository().join("runtime/examples/shelf.pocketrec");
        printed(cli().arg("export").arg(model).args(line.split(' ')).current_dir(&folder))
    };
    export("--as c -o two.c").unwrap();
    export("--as c -o one.h --name single").unwrap();
    let other = "#include \"two.h\"\nconst void *other(void) { return model_data; }\n";
    let main =
        "#include <string.h>\n#include \"one.h\"\n#include \"two.h\"\nconst void *other(void);
        int main(void) {
            return other() != model_data || memcmp(model_data, single_data, MODEL_BYTES) != 0
                || MODEL_LONGEST_ID_BYTES != sizeof \"mystery-01\" - 1;
        }\n";
    fs::write(folder.path().join("other.c"), other).unwrap();
    fs::write(folder.path().join("main.c"), main).unwrap();
    let script = "warnings='-pedantic -Wall -Wextra -Werror'
        cc -std=c99 $warnings main.c other.c two.c; ./a.out
        arm-none-eabi-gcc -x c++ -std=c++11 $warnings -c two.c other.c
        arm-none-eabi-nm two.o other.o";
    setup("arm-none-eabi-gcc").unwrap();
    let symbols = without_rust(folder.path(), script).unwrap();
    assert!(symbols.contains("R model_data\n") && symbols.contains("U model_data\n"), "{symbols}");

    // The header beside a source file is guarded like the file that was named.
    fs::write(folder.path().join("mine.h"), "int mine;").unwrap();
    assert!(export("--as c -o mine.c").unwrap_err().to_string().contains("mine.h"));
    assert!(!folder.path().join("mine.c").exists());
}
