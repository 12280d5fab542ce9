//! Why a target gave no per-device program, and the verdict for that.

use shardcheck_ir::Position;
use shardcheck_oracle::Cause;
use shardcheck_reports::{Outcome, Signature, Verdict};

use crate::{Error, Result};

pub(super) const RUNAWAY_MEMORY: &str = "runaway memory";

#[derive(Debug)]
#[non_exhaustive]
pub enum Failure {
    /// It died, refused a valid program, or emitted an invalid one.
    /// The signature is the message without the numbers that vary.
    Crash {
        signature: String,
        message: String,
    },
    /// A signal ended it, and it named no cause.
    Killed {
        signal: String,
        message: String,
    },
    Timeout {
        seconds: u64,
    },
    /// It says plainly that it does not support something: each cause, with its line where known.
    Unsupported(Vec<(Option<u32>, String)>),
    /// It could not be started. That is the user's to mend, and never a finding.
    Unavailable(Error),
}

impl Failure {
    pub(super) fn unsupported(message: impl Into<String>) -> Self {
        Self::Unsupported(vec![(None, message.into())])
    }

    /// Whether the compiler failed by itself, and at no limit of time or memory.
    pub(crate) fn is_crash(&self) -> bool {
        matches!(self, Self::Killed { .. })
            || matches!(self, Self::Crash { signature, .. } if signature != RUNAWAY_MEMORY)
    }

    /// An error for a target that could not be started.
    pub fn outcome(self) -> Result<Outcome> {
        let found = |verdict, message| Outcome::new(verdict, "", vec![Cause::unplaced(message)]);
        Ok(match self {
            Self::Crash { signature, message } => {
                found(Verdict::Crash, message).signed(Signature::Message(Verdict::Crash, signature))
            }
            Self::Killed { signal, message } => {
                found(Verdict::Crash, message).signed(Signature::Signal(signal))
            }
            Self::Timeout { seconds } => {
                let message = format!("the target gave no answer in {seconds} s");
                found(Verdict::Timeout, message).signed(Signature::Timeout)
            }
            Self::Unsupported(causes) => {
                let cause = |(line, message): (Option<u32>, String)| {
                    Cause::new(Position { line: line.unwrap_or(0), column: 0 }, message)
                };
                Outcome::new(Verdict::Inconclusive, "", causes.into_iter().map(cause).collect())
            }
            Self::Unavailable(error) => return Err(error),
        })
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Unavailable(error)
    }
}
