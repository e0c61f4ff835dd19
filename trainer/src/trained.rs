//! A fitted model as a file, with the evidence for it.

use anyhow::Result;

use crate::dataset::{Dataset, Goal};
use crate::evaluate::{Cases, Evaluation, Figure, Metric, evaluate};
use crate::export::{Contents, export};
use crate::fit::{Fitted, Holdout};
use crate::model_file::ModelFile;
use crate::network::Network;

/// The result of `pocketrec train`.
#[derive(Clone, Debug)]
pub struct Trained {
    /// The floats, their learning curves and the held-out users.
    pub fitted: Fitted,
    /// The model fitted on everyone.
    pub file: ModelFile,
    /// How the model fitted without the held-out users did on them, if the log could spare any.
    pub evidence: Option<Evidence>,
}

/// One model's quality on held-out users.
#[derive(Clone, Debug)]
pub struct Evidence {
    /// The headline metric, before quantising.
    pub float: f64,
    /// Every metric, from the runtime on the quantised model.
    pub evaluation: Evaluation,
}

/// Quantises a network that was fitted without the held-out users, and scores the file on them.
pub fn judge_exported(
    network: &Network,
    holdout: &Holdout,
    contents: &Contents,
) -> Result<(ModelFile, Evaluation)> {
    let file = ModelFile::from_bytes(export(network, &holdout.dataset, contents)?)?;
    let mut evaluation = evaluate(&file, &Cases::from_holdout(&file, holdout), &[10], false)?;
    evaluation.headline =
        if holdout.goal == Goal::Ratings { Metric::Rmse } else { Metric::Ndcg(10) };
    Ok((file, evaluation))
}

impl Trained {
    /// Exports a fitted model.
    ///
    /// ```
    /// use pocketrec::dataset::{Dataset, Limits};
    /// use pocketrec::export::{Bits, Contents};
    /// use pocketrec::fit::{Options, fit};
    /// use pocketrec::input::{Purpose, read_log_bytes};
    /// use pocketrec::models::cdae;
    /// use pocketrec::trained::Trained;
    ///
    /// let text = pocketrec::demo::log_csv();
    /// let (log, _) = read_log_bytes("demo", text, &Default::default(), Purpose::Training)?;
    /// let dataset = Dataset::from_log(&log, None, Limits::default())?;
    /// let options = Options { hidden: Some(16), epochs: Some(10), ..Options::default() };
    /// let fitted = fit(&dataset, cdae::KIND, &options, false)?;
    /// let trained = Trained::new(fitted, &dataset, &Contents::new("cdae", Bits::Eight))?;
    /// assert!(trained.evidence.unwrap().warning().is_none());
    /// # anyhow::Ok(())
    /// ```
    pub fn new(fitted: Fitted, dataset: &Dataset, contents: &Contents) -> Result<Self> {
        let file = ModelFile::from_bytes(export(&fitted.network, dataset, contents)?)?;
        let evidence = fitted.validation.as_ref().map(|validation| {
            let (_, evaluation) =
                judge_exported(&validation.trial.network, &validation.holdout, contents)?;
            anyhow::Ok(Evidence { float: validation.trial.quality.value, evaluation })
        });
        Ok(Self { evidence: evidence.transpose()?, fitted, file })
    }

    /// What the user must know before shipping the model, if anything.
    pub fn warning(&self) -> Option<String> {
        let unmeasured = "The log has too few users to hold any out, so nothing shows that this \
                          model is better than the popular items.";
        self.evidence.as_ref().map_or(Some(unmeasured.into()), Evidence::warning)
    }
}

impl Evidence {
    /// The quantised model's headline metric and its baseline's.
    pub fn headline(&self) -> &Figure {
        self.evaluation.figure(self.evaluation.headline).expect("held-out users have a truth")
    }

    /// Says so when the model is not clearly better than its baseline.
    pub fn warning(&self) -> Option<String> {
        let Figure { metric, model, baseline } = *self.headline();
        let gain = self.evaluation.change_from_baseline().and_then(|change| metric.gain(change));
        gain.is_none_or(|(least, _)| least <= 0.0).then(|| {
            let by_chance = (model.value > baseline.value) != metric.is_error();
            format!(
                "This model is no better than {}{}: {metric} is {:.4} against {:.4} on held-out users.",
                metric.baseline(),
                if by_chance { ", as far as so few users can show" } else { "" },
                model.value,
                baseline.value,
            )
        })
    }
}
