//! The one place where text and files leave the program.

mod file;
mod table;
mod text;

pub use file::{StagedFile, write_atomically};
pub use table::{Cell, Format, Table};
pub use text::{
    counted, for_spreadsheet, for_terminal, from_spreadsheet, grouped, quoted, to_json,
};
