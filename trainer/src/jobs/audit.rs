//! `audit`

use super::{Host, Outcome, Table, training};
use crate::message::{Message, Record, Result, counted};
use crate::train::audit;

#[derive(clap::Args)]
#[group(skip)]
pub struct Options {
    /// Train on other people than the supposed members, so that nothing should be found.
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
        host.say(format!(
            "Of {} and {}, the best attack finds {:.1}% of the members when it accuses 1% of the outsiders.",
            counted(exposure.members, "member"),
            counted(exposure.outsiders, "outsider"),
            100.0 * exposure.worst.found
        ));
        let attacks = || exposure.attacks.iter();
        let table = Table::default()
            .texts("attack", attacks().map(|own| Some(<&str>::from(own.attack))))
            .figures("auc", attacks().map(|own| own.auc))
            .intervals(["auc_low", "auc_high"], attacks().map(|own| Some(own.auc_interval)))
            .figures("found", attacks().map(|own| own.found))
            .intervals(["found_low", "found_high"], attacks().map(|own| Some(own.found_interval)));
        Ok(Outcome { record: Some(Record::of(&exposure)?), ..table.into() })
    }
}
