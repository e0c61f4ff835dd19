//! `export`

use std::path::PathBuf;

use super::outputs::Force;
use super::{Host, Outcome};
use crate::data::OutputKind;
use crate::message::Result;
use crate::serve::Language;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// The model file.
    model: PathBuf,
    /// The language to write.
    #[arg(long = "as", value_name = "LANGUAGE")]
    language: Language,
    /// The file to write; a .c gets its .h too.
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// The stem of every name in it.
    #[arg(long, default_value = "model")]
    name: String,
    #[command(flatten)]
    force: Force,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let paths = self.language.paths(&self.output);
        let outputs: Vec<_> = paths.iter().map(|path| (Some(path), OutputKind::Source)).collect();
        self.force.guard([&self.model], &outputs)?;
        let model = host.model(&self.model)?;
        let files = model.stage_source(&self.output, self.language, &self.name)?;
        Ok(Outcome { files, ..Outcome::default() })
    }
}
