//! `audit`

use super::{Host, Outcome, Table, training};
use crate::message::{Message, Result};
use crate::train::audit;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Train on outsiders, so that nothing should be found.
    #[arg(long)]
    control: bool,
    #[command(flatten)]
    training: training::Options,
}

impl Options {
    pub fn run(self, host: &mut dyn Host) -> Result<Outcome> {
        let mut training = self.training.training(None)?;
        let (log, _) = self.training.read(&mut training, host)?;
        let exposure = audit(&log, &training, self.control, host)?;

        let settings = Message::of_options(&exposure.settings.as_options());
        host.say(format!("Audited {}.", host.spell(&settings)));
        exposure.sentences().into_iter().for_each(|sentence| host.say(sentence));
        let attacks = || exposure.attacks.iter().chain([&exposure.likelihood_ratio]);
        let table = Table::default()
            .texts("attack", attacks().map(|own| Some(<&str>::from(own.attack))))
            .figures("auc", attacks().map(|own| own.auc))
            .intervals(["auc_low", "auc_high"], attacks().map(|own| Some(own.auc_interval)))
            .figures("found", attacks().map(|own| own.found))
            .intervals(["found_low", "found_high"], attacks().map(|own| Some(own.found_interval)));
        Ok(Outcome { record: Some(serde_json::json!(exposure)), ..table.into() })
    }
}
