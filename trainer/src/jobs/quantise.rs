//! `quantise`

use std::path::PathBuf;

use pocketrec_formats::Bits;

use super::contents::Contents;
use super::outputs::Force;
use super::{Host, Made, Outcome};
use crate::data::OutputKind;
use crate::message::Result;
use crate::message::declared::Switch;
use crate::models::CommonSettings;
use crate::report::Summary;
use crate::train::Quantising;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// A checkpoint that `train` wrote.
    checkpoint: PathBuf,
    /// The model file to write.
    #[arg(short, long, value_name = "MODEL", required = true)]
    output: Option<PathBuf>,
    #[command(flatten)]
    force: Force,
    /// Bits for each weight (default: as it was trained).
    #[arg(long, value_parser = CommonSettings::bits_parser())]
    bits: Option<Bits>,
    /// Add an index or, if false, leave it out.
    #[arg(long, switch())]
    index: Option<bool>,
    /// If false, leave out the users whom the checkpoint holds.
    #[arg(long, switch())]
    keep_users: Option<bool>,
    #[command(flatten)]
    contents: Contents,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let Self { output, bits, index, keep_users, contents, .. } = self;
        let inputs = [&self.checkpoint].into_iter().chain(contents.inputs());
        self.force.guard(inputs, &[(output.as_ref(), OutputKind::Model)])?;
        let (mut extras, checkpoint) = (contents.unread()?, host.checkpoint(&self.checkpoint)?);
        extras.catalogue = contents.catalogue(&Default::default(), &checkpoint.items(), host)?;
        let how = Quantising { bits, index, keep_users, budget: contents.budget(), extras };
        let model = checkpoint.quantise(&how, host)?;
        let files = output.iter().map(|path| model.stage(path)).collect::<Result<_>>()?;
        let summary = Summary::of_file(&model)?;
        Ok(Outcome { files, made: Some(Made::Model(model.into())), ..summary.into() })
    }
}
