//! The terms of a differentially private model.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::message::{Result, ensure, mentions};

mentions!(DELTA, EPSILON);

/// (ε, δ) differential privacy for each user: with or without all of one person's events, any
/// outcome is at most e^ε times as likely, plus δ.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Privacy {
    /// From 0.01 to 100. Less is more private.
    pub epsilon: f64,
    /// From 10⁻¹² to 10⁻³.
    pub delta: f64,
}

impl Privacy {
    /// This ε, with δ = 10⁻⁵.
    pub fn new(epsilon: f64) -> Self {
        Self { epsilon, delta: 1e-5 }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self { epsilon, delta } = self;
        ensure!(
            (0.01..=100.0).contains(epsilon),
            Setting,
            "{EPSILON} is {epsilon}; expected 0.01 to 100"
        );
        ensure!(
            (1e-12..=1e-3).contains(delta),
            Setting,
            "{DELTA} is {delta}; expected 1e-12 to 1e-3"
        );
        Ok(())
    }

    pub(crate) fn to_section(self) -> Vec<u8> {
        [self.epsilon, self.delta].map(f64::to_le_bytes).concat()
    }

    pub(crate) fn from_section(section: &[u8]) -> Option<Self> {
        let [epsilon, delta] = section.as_chunks().0.first_chunk()?.map(f64::from_le_bytes);
        Some(Self { epsilon, delta })
    }
}

impl fmt::Display for Privacy {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "ε = {}, δ = {:e}", self.epsilon, self.delta)
    }
}
