//! The trainer's folders use only those before them, and only `cli` knows the command line.

use std::fs;
use std::path::{Path, PathBuf};

const LAYERS: [&str; 14] = [
    "message", "numeric", "data", "input", "network", "export", "serve", "evaluate", "learn",
    "models", "train", "report", "jobs", "cli",
];

/// Every source file in a folder, without its tests and comments.
fn sources(folder: &Path) -> Vec<(PathBuf, String)> {
    let read = |path: PathBuf| {
        if path.is_dir() {
            return sources(&path);
        }
        let text = fs::read_to_string(&path).unwrap();
        let code = text.lines().take_while(|line| !["#[cfg(test)]", "#[test]"].contains(line));
        let code: Vec<_> = code.filter(|line| !line.trim_start().starts_with("//")).collect();
        let is_test = ["tests", "fixtures", "behaviour", "gradients", "reference", "releases"]
            .iter()
            .any(|name| path.file_stem().unwrap() == *name);
        let is_source = path.extension().is_some_and(|ending| ending == "rs") && !is_test;
        Vec::from_iter(is_source.then(|| (path, code.join("\n"))))
    };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(entry.unwrap().path())).collect()
}

fn layer(name: &str) -> Vec<(PathBuf, String)> {
    let files = sources(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src").join(name));
    assert!(!files.is_empty(), "{name}");
    files
}

#[test]
fn no_folder_uses_a_later_one() {
    for (place, name) in LAYERS.iter().enumerate() {
        for (path, code) in layer(name) {
            let later =
                LAYERS[place + 1..].iter().find(|later| code.contains(&format!("crate::{later}")));
            assert_eq!(later, None, "{}", path.display());
        }
    }
}

#[test]
fn only_the_command_line_knows_flags_or_a_terminal() {
    for (path, code) in LAYERS.iter().filter(|&&name| name != "cli").flat_map(|name| layer(name)) {
        let is_flag = |(at, _)| code[at + 3..].starts_with(|c: char| c.is_ascii_lowercase());
        assert!(
            !code.match_indices(" --").chain(code.match_indices("\"--")).any(is_flag),
            "{}",
            path.display()
        );
        let used = ["indicatif", "println!"].into_iter().find(|word| code.contains(word));
        assert_eq!(used, None, "{}", path.display());
    }
}

#[test]
fn the_command_line_uses_none_of_the_hidden_folders() {
    for (path, code) in layer("cli").into_iter().chain(layer("jobs")) {
        let hidden = ["numeric", "network", "export", "learn"]
            .into_iter()
            .find(|name| code.contains(&format!("crate::{name}")));
        assert_eq!(hidden, None, "{}", path.display());
    }
}
