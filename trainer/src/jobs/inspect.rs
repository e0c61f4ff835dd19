//! `inspect`

use std::path::PathBuf;

use super::{Host, Outcome};
use crate::message::Result;

#[derive(clap::Args)]
pub struct Options {
    /// The model file.
    model: PathBuf,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let info = host.model(&self.model)?.info()?;
        Ok(Outcome { record: Some(info), ..Outcome::default() })
    }
}
