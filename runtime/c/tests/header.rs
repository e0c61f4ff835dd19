//! The committed header is what the source generates. `POCKETREC_UPDATE=header cargo test` rewrites it.

use std::{env, fs};

#[test]
fn the_header_is_current() {
    let config = cbindgen::Config::from_file("cbindgen.toml").unwrap();
    let bindings = cbindgen::Builder::new().with_config(config).with_src("src/lib.rs").generate();
    let mut header = Vec::new();
    bindings.unwrap().write(&mut header);
    if env::var_os("POCKETREC_UPDATE").is_some_and(|what| what == "header") {
        fs::write("include/pocketrec.h", &header).unwrap();
    }
    assert!(
        fs::read("include/pocketrec.h").unwrap() == header,
        "include/pocketrec.h is out of date; run `POCKETREC_UPDATE=header cargo test` in runtime/c"
    );
}
