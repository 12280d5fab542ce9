//! What a check can say of a program.

use std::fmt;

use serde::{Deserialize, Serialize};
use shardcheck_oracle::races;

/// The gravest comes first. Nothing else would show a wrong result, while a crash shows itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    WrongResult,
    Race,
    Deadlock,
    Crash,
    Timeout,
    Inconclusive,
    Agree,
}

impl Verdict {
    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Agree | Self::Inconclusive)
    }
}

impl From<races::Outcome> for Verdict {
    fn from(outcome: races::Outcome) -> Self {
        match outcome {
            races::Outcome::Agree => Self::Agree,
            races::Outcome::Race => Self::Race,
            races::Outcome::Deadlock => Self::Deadlock,
            _ => Self::Inconclusive,
        }
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
