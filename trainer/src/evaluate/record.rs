//! An evaluation for scripts.

use serde_json::{Value, json};

use super::{Band, Evaluation, Figure};
use crate::message::add_fields;

impl Evaluation {
    /// Every figure and count, under the keys of `pocketrec evaluate --format json`.
    pub fn record(&self) -> Value {
        let band = |Band { history, users, figures }: &Band| {
            let mut fields = keyed(figures);
            (fields["history"], fields["users"]) = (json!(history), json!(users));
            fields
        };
        let mut record = keyed(&self.figures);
        record["by_history"] = self.bands.iter().map(band).collect();
        add_fields(&mut record, self.counts);
        record
    }
}

/// Each metric's value under its key, then the same keys under `interval`, `baseline` and each of
/// the `baselines`.
fn keyed(figures: &[Figure]) -> Value {
    let mut fields = json!({"interval": {}, "baseline": {}, "baselines": {}});
    for Figure { metric, model, baselines } in figures {
        let key = &metric.to_string();
        fields[key] = json!(model.value);
        fields["interval"][key] = json!(model.interval);
        fields["baseline"][key] = json!(baselines[0].1);
        for (baseline, value) in baselines {
            let name = json!(baseline);
            fields["baselines"][name.as_str().unwrap_or_default()][key] = json!(value);
        }
    }
    fields
}
