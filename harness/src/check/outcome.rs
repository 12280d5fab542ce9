//! The result of one check, as data.

use std::fmt;

use serde::{Deserialize, Serialize};
use shardcheck_ir::Position;
use shardcheck_oracle::{Agreement, Cause, Judgement, Witness};

use crate::Result;
use crate::target::Failure;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Verdict {
    Agree,
    WrongResult,
    Crash,
    Timeout,
    Race,
    Deadlock,
    Inconclusive,
}

impl Verdict {
    pub fn is_finding(self) -> bool {
        !matches!(self, Self::Agree | Self::Inconclusive)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// `Display` gives the text that `check` prints.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    pub verdict: Verdict,
    /// The same for findings of one kind. It holds no line, shape or value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
    /// With `agree`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub checked: Option<Agreement>,
    /// With `wrong-result`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub witness: Option<Box<Witness>>,
    #[serde(default)]
    pub causes: Vec<Cause>,
    /// Where the fault lies, if the compiler has a back end that ran the program.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stage: Option<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// The per-device program is wrong.
    Partitioner,
    /// The per-device program is right, and what was made of it is not.
    BackEnd,
}

/// A message with each number, or list of numbers, as one `#`.
pub(crate) fn without_numbers(message: &str) -> String {
    let mut plain = String::new();
    for character in message.chars() {
        let in_number = plain.ends_with('#') && matches!(character, '0'..='9' | ',' | 'x');
        match character {
            _ if in_number => {}
            '0'..='9' if plain.ends_with("# ") => _ = plain.pop(),
            '0'..='9' => plain.push('#'),
            other => plain.push(other),
        }
    }
    plain
}

impl Outcome {
    /// `kind` tells one finding with this verdict from another.
    pub fn new(verdict: Verdict, kind: &str, causes: Vec<Cause>) -> Self {
        let signature = verdict.is_finding().then(|| format!("{verdict}: {kind}"));
        Self { verdict, signature, checked: None, witness: None, causes, stage: None }
    }

    /// An error for a target that could not be started.
    pub fn of_failure(failure: Failure) -> Result<Self> {
        Ok(match failure {
            Failure::Crash { signature, message } => {
                Self::new(Verdict::Crash, &signature, vec![Cause::unplaced(message)])
            }
            Failure::Timeout { seconds } => {
                let cause = Cause::unplaced(format!("the target gave no answer in {seconds} s"));
                Self::new(Verdict::Timeout, "compiling", vec![cause])
            }
            Failure::Unsupported(causes) => {
                let cause = |(line, message): (Option<u32>, String)| {
                    Cause::new(Position { line: line.unwrap_or(0), column: 0 }, message)
                };
                Self::new(Verdict::Inconclusive, "", causes.into_iter().map(cause).collect())
            }
            Failure::Unavailable(error) => return Err(error),
        })
    }
}

impl From<Judgement> for Outcome {
    fn from(judgement: Judgement) -> Self {
        match judgement {
            Judgement::Agree(agreement) => {
                Self { checked: Some(agreement), ..Self::new(Verdict::Agree, "", Vec::new()) }
            }
            Judgement::Wrong(witness) => {
                let op = witness.first_divergence.as_ref().map(|first| format!(" in {}", first.op));
                let kind = format!("{}{}", witness.fault.name(), op.unwrap_or_default());
                Self {
                    witness: Some(witness),
                    ..Self::new(Verdict::WrongResult, &kind, Vec::new())
                }
            }
            Judgement::Deadlock(cause) => {
                Self::new(Verdict::Deadlock, &without_numbers(&cause.message), vec![cause])
            }
            Judgement::Invalid(cause) => {
                Self::new(Verdict::Crash, &without_numbers(&cause.message), vec![cause])
            }
            Judgement::Inconclusive(causes) => Self::new(Verdict::Inconclusive, "", causes),
            other => {
                Self::new(Verdict::Inconclusive, "", vec![Cause::unplaced(format!("{other:?}"))])
            }
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_signature_holds_no_numbers() {
        let plain = super::without_numbers;
        assert_eq!(
            plain("devices [0, 12] wait for 3 of tensor<2x8xi1>"),
            "devices [#] wait for # of tensor<#i#>"
        );
        assert_eq!(plain("devices [4] wait"), "devices [#] wait");
    }
}
