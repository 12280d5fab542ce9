//! Runs a program on its compiler's own devices, after the oracle has judged its partition.

use shardcheck_ir::{Literal, Module};
use shardcheck_oracle::{Judgement, Reference, Witness};

use super::passes::is_exact;
use super::proved::is_long;
use super::{Options, Outcome, Signature, Stage, Verdict, noted};
use crate::Result;
use crate::drivers::{Executable, Failure};

/// How many sets of inputs a program gets that takes long to simulate.
const LONG_RUNS: usize = 2;

pub(super) struct Trial<'a, 'm> {
    pub program: &'a Module,
    pub options: &'a Options,
    pub reference: &'a Reference<'m>,
    pub executable: &'a mut dyn Executable,
    /// Becomes true if the devices' results were compared, and agree.
    pub has_run: &'a mut bool,
}

impl Trial<'_, '_> {
    fn judge(&mut self, inputs: &[Literal]) -> Result<Judgement, Failure> {
        let results = self.executable.run(inputs)?;
        Ok(self.reference.judge_results(inputs, self.executable.layouts(), &results))
    }

    pub fn conclude(mut self, mut simulated: Outcome) -> Result<Outcome> {
        match (&simulated.witness, simulated.verdict) {
            (Some(witness), _) if witness.fault == shardcheck_oracle::Fault::Replicas => {
                Ok(simulated)
            }
            (Some(witness), _) => {
                let stage = simulated.stage.unwrap_or(Stage::Partitioner);
                let note = self.confirm(witness, stage);
                simulated.stage = Some(stage);
                Ok(noted(simulated, note))
            }
            (_, Verdict::Agree | Verdict::Inconclusive) => self.search(simulated),
            _ => Ok(simulated),
        }
    }

    fn confirm(&mut self, witness: &Witness, stage: Stage) -> String {
        let place = match stage {
            Stage::Partitioner => "the fault is in the partitioner",
            _ => "the fault is in the back end",
        };
        match self.judge(&witness.inputs) {
            Ok(Judgement::Wrong(_)) => {
                format!("{place}; on XLA's CPU devices these inputs give a wrong result too")
            }
            Ok(_) => {
                "the per-device program is wrong as simulated, but XLA's CPU devices do not show it on these inputs: the back end may hide the fault, or the program may have changed on its way out of XLA".into()
            }
            Err(_) => {
                format!("{place}; XLA's CPU devices failed to run these inputs")
            }
        }
    }

    fn search(&mut self, simulated: Outcome) -> Result<Outcome> {
        let mut agreed = Vec::new();
        let mut outlier = None;
        let most = if is_long(self.reference) { LONG_RUNS } else { usize::MAX };
        for inputs in self.reference.finite_inputs().into_iter().take(most) {
            let found = match self.judge(&inputs) {
                Ok(Judgement::Agree(agreement)) => {
                    agreed.push(agreement);
                    continue;
                }
                Ok(Judgement::Wrong(witness)) if witness.is_outlier => {
                    outlier = Some(witness);
                    continue;
                }
                Ok(found @ (Judgement::Wrong(_) | Judgement::Invalid(_))) => found.into(),
                Ok(_) => continue,
                Err(failure) => failure.outcome()?,
            };
            return self.blame(simulated, found, &inputs);
        }
        if let Some(Witness { result, index, actual, expected, .. }) = outlier.as_deref() {
            let mut open = Outcome::inconclusive(format!(
                "on XLA's CPU devices, result {result} at {index:?} alone is {actual} and not {expected}, which rounding may explain"
            ));
            open.causes.extend(simulated.causes);
            return Ok(open);
        }
        let note = format!("XLA's CPU devices agree on {} set(s) of inputs", agreed.len());
        let rounds = agreed.len();
        *self.has_run = rounds > 0;
        Ok(match agreed.pop() {
            None => noted(simulated, "no run on XLA's CPU devices could be compared"),
            Some(_) if simulated.verdict == Verdict::Agree => noted(simulated, note),
            // Running is enough where there is no per-device program to simulate, but it does not
            // settle a doubt about one that there is.
            Some(mut agreement) if !self.executable.gave_partition() => {
                agreement.rounds = rounds;
                agreement.notes = simulated.causes;
                noted(Judgement::Agree(agreement).into(), note)
            }
            Some(_) => noted(simulated, note),
        })
    }

    /// Decides whether sharding is to blame for what a run found.
    fn blame(
        &mut self,
        simulated: Outcome,
        mut found: Outcome,
        inputs: &[Literal],
    ) -> Result<Outcome> {
        let ends = || shardcheck_oracle::run(self.program, inputs, self.options.limits).is_ok();
        if !found.verdict.is_finding() || (found.verdict == Verdict::Timeout && !ends()) {
            let why = found.causes.first().map_or("", |cause| &cause.message);
            return Ok(noted(simulated, format!("XLA's CPU devices could not run it: {why}")));
        }
        if found.verdict == Verdict::WrongResult {
            let control = self.executable.unshard().and_then(|()| self.judge(inputs));
            let why = match control {
                Ok(Judgement::Agree(_)) => None,
                Ok(Judgement::Wrong(_)) if is_exact(self.program) => {
                    found.without_sharding = Some(true);
                    None
                }
                Ok(Judgement::Wrong(_)) => {
                    let note = "XLA's CPU back end strays from the oracle also without sharding, so its results were not judged";
                    return Ok(noted(simulated, note));
                }
                Ok(other) => Some(Outcome::from(other).causes),
                Err(failure) => Some(failure.outcome()?.causes),
            };
            if let Some(causes) = why {
                let mut open = Outcome::inconclusive(
                    "XLA's CPU devices differ from the oracle, and no run without sharding shows whether sharding is to blame",
                );
                open.causes.extend(causes);
                return Ok(open);
            }
        }
        if simulated.verdict != Verdict::Agree {
            found.causes.extend(simulated.causes);
            return Ok(noted(found, "this was found by running on XLA's CPU devices alone"));
        }
        found.signature = found.signature.map(|signature| Signature::BackEnd(signature.into()));
        found.stage = Some(Stage::BackEnd);
        Ok(noted(found, "the fault is in the back end: the per-device program is right"))
    }
}
