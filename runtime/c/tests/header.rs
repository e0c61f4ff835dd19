//! The committed header is what the source generates. `UPDATE_HEADER=1 cargo test` rewrites it.

use std::{env, fs};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    if env::var_os("UPDATE_HEADER").is_some() {
        fs::write("include/pocketrec.h", &header).unwrap();
    }
    assert!(
        fs::read("include/pocketrec.h").unwrap() == header,
        "include/pocketrec.h is out of date; run `UPDATE_HEADER=1 cargo test` in runtime/c"
    );
}
