//! A model as source code, for firmware that links it in.
//!
//! No text from a log or a catalogue reaches the source except as numbers in the array.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use super::{Footprint, Recommender};
use crate::data::StagedFile;
use crate::message::{Result, ensure, mentions, quoted};

mentions!(NAME);

/// The language to write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Language {
    /// A module with a static and its constants
    Rust,
    /// An array and its macros
    C,
}

impl Language {
    /// The files that an export to `path` writes. A `.c` file has its header beside it.
    pub fn paths(self, path: &Path) -> Vec<PathBuf> {
        let in_two = self == Self::C && path.extension() == Some("c".as_ref());
        [path.to_owned()].into_iter().chain(in_two.then(|| path.with_extension("h"))).collect()
    }
}

impl Recommender {
    /// Source for a word-aligned array called `name`, with its sizes as constants, in each of the
    /// language's [`paths`](Language::paths).
    pub(crate) fn stage_source(
        &self,
        path: &Path,
        language: Language,
        name: &str,
    ) -> Result<Vec<StagedFile>> {
        let (code, paths) = (Code::new(self, name)?, language.paths(path));
        let texts = match (language, paths.len()) {
            (Language::Rust, _) => vec![code.rust()],
            (Language::C, 1) => vec![code.c_header(&code.c_array("static "))],
            (Language::C, _) => {
                let (notice, declaration, array) =
                    (code.notice(), code.c_declaration(), code.c_array(""));
                let source = format!("{notice}#include <stdint.h>\n\n{declaration}\n{array}");
                vec![source, code.c_header(&declaration)]
            }
        };
        let stage =
            |(path, text): (&PathBuf, String)| StagedFile::of(path, self.access(), text.as_bytes());
        paths.iter().zip(texts).map(stage).collect()
    }
}

/// Aligns the next definition. C99 has no word for that.
const C_ALIGNMENT: &str = "\
#if defined __GNUC__ || defined __CC_ARM
__attribute__((aligned(4)))
#elif defined __cplusplus
alignas(4)
#else
_Alignas(4)
#endif
";

struct Code<'a> {
    model: &'a Recommender,
    upper: String,
    lower: String,
}

impl<'a> Code<'a> {
    fn new(model: &'a Recommender, name: &str) -> Result<Self> {
        let is_word = name.starts_with(|c: char| c.is_ascii_alphabetic())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        ensure!(
            is_word,
            Setting,
            "{NAME} is {}; expected letters, digits and _, starting with a letter",
            quoted(name)
        );
        Ok(Self { model, upper: name.to_ascii_uppercase(), lower: name.to_ascii_lowercase() })
    }

    fn notice(&self) -> String {
        let features = Footprint::of(self.model).features;
        let features = if features.is_empty() { "none".into() } else { features.join(", ") };
        format!(
            "// Written by `pocketrec export`; do not edit.\n// Runtime features needed: {features}.\n"
        )
    }

    /// Each constant's name after the stem, Rust type, value and meaning.
    fn constants(&self) -> [(&'static str, &'static str, usize, &'static str); 5] {
        let model = self.model.model();
        let (longest_id, stamp) = (self.model.longest_id_bytes(), model.stamp().0 as usize);
        [
            ("BYTES", "usize", self.model.bytes().len(), "The model's length."),
            ("SCRATCH_BYTES", "usize", model.scratch_bytes(), "The scratch that a query needs."),
            ("ITEMS", "u32", model.items() as usize, "The items in the catalogue."),
            ("LONGEST_ID_BYTES", "usize", longest_id, "The longest id, without a closing zero."),
            ("STAMP", "u32", stamp, "Reopens the model without checking it again."),
        ]
    }

    /// The bytes, `width` to a line, each as two hexadecimal digits between the marks of `byte`.
    fn lines(&self, width: usize, line: [&str; 2], byte: [&str; 2]) -> String {
        let mut out = String::new();
        for values in self.model.bytes().chunks(width) {
            out += line[0];
            for value in values {
                write!(out, "{}{value:02x}{}", byte[0], byte[1]).expect("a String takes any text");
            }
            out += line[1];
        }
        out
    }

    fn rust(&self) -> String {
        let (notice, name) = (self.notice(), &self.upper);
        let constants = self.constants().map(|(suffix, kind, value, about)| {
            format!(
                "\n/// {about}\n#[allow(dead_code)]\npub const {name}_{suffix}: {kind} = {value};\n"
            )
        });
        let (constants, bytes) =
            (constants.concat(), self.lines(22, ["        ", "\\\n"], ["\\x", ""]));
        format!(
            r#"{notice}{constants}
/// The model, on a word boundary.
#[rustfmt::skip]
pub static {name}: &[u8] = {{
    #[repr(C, align(4))]
    struct Aligned([u8; {name}_BYTES]);
    &Aligned(*b"\
{bytes}    ").0
}};
"#
        )
    }

    /// A header that ends with `array`.
    fn c_header(&self, array: &str) -> String {
        let (notice, name) = (self.notice(), &self.upper);
        let define =
            |(suffix, _, value, about)| format!("// {about}\n#define {name}_{suffix} {value}u\n\n");
        let macros = self.constants().map(define).concat();
        let start =
            format!("#ifndef {name}_DATA_H\n#define {name}_DATA_H\n\n#include <stdint.h>\n");
        format!("{notice}{start}\n{macros}{array}\n#endif\n")
    }

    fn c_variable(&self) -> String {
        format!("const uint8_t {}_data[{}]", self.lower, self.model.bytes().len())
    }

    fn c_declaration(&self) -> String {
        let variable = self.c_variable();
        format!("#ifdef __cplusplus\nextern \"C\" {variable};\n#else\nextern {variable};\n#endif\n")
    }

    fn c_array(&self, storage_class: &str) -> String {
        let (variable, bytes) = (self.c_variable(), self.lines(16, ["   ", "\n"], [" 0x", ","]));
        format!("{C_ALIGNMENT}{storage_class}{variable} = {{\n{bytes}}};\n")
    }
}
