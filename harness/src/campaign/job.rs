//! What one thread of a campaign does with its programs.

use std::fs;
use std::sync::Mutex;

use shardcheck_ir::Module;

use super::checker::{Checker, Examined};
use super::known::{Drawn, Steering};
use super::ledger::{Ledger, lock};
use super::{Campaign, batch};
use crate::check::{Outcome, Signature, Verdict};
use crate::decisions::Tagged;
use crate::drivers::jaxlib::Jaxlib;
use crate::drivers::xla_options::carrying;
use crate::drivers::{Compiler, Failure, Target};
use crate::features::{decided, sharded_ops, signature};
use crate::reduce::Reduced;
use crate::{Result, files};

/// A larger batch is more likely to hold a program that ends the compiler.
const MAX_BATCH: usize = 8;

pub(super) struct Job<'a> {
    campaign: &'a Campaign,
    pub checker: Checker<'a>,
    /// To compare the engine's propagation with.
    shardy: Option<Jaxlib>,
}

impl<'a> Job<'a> {
    pub(super) fn new(campaign: &'a Campaign, target: Box<dyn Target + Send>) -> Result<Self> {
        let release = campaign.target.release().cloned();
        let start = || Jaxlib::start(Compiler::Shardy, release, &campaign.settings);
        let shardy = campaign.compare_propagation.then(start).transpose()?;
        Ok(Self { campaign, checker: Checker { campaign, target, deadline: None }, shardy })
    }

    /// Learns how the known findings show on this target.
    pub(super) fn steering(&mut self) -> Result<Steering> {
        let mut steering = Steering::default();
        for known in &self.campaign.known {
            let outcome = match known.verdict {
                Verdict::Timeout => {
                    Outcome::new(Verdict::Timeout, "", Vec::new()).signed(Signature::Timeout)
                }
                _ => self.checker.examine(&known.program, None)?.outcome,
            };
            if outcome.verdict != known.verdict {
                continue;
            }
            let mut found = Reduced { program: known.program.clone(), outcome };
            steering.signatures.insert(signature(&found.program, &found.outcome));
            if known.verdict != Verdict::Timeout && self.campaign.reduce && !known.is_reduced {
                self.checker.shrink(&mut found, false, &|_| true)?;
                steering.signatures.insert(signature(&found.program, &found.outcome));
            }
            steering.avoid(&found.program);
        }
        Ok(steering)
    }

    /// The programs at these indices, in groups that can be compiled as one.
    pub(super) fn batches(
        &self,
        indices: impl Iterator<Item = u64>,
        steering: &Steering,
    ) -> Vec<Vec<Drawn>> {
        let mut batches: Vec<Vec<Drawn>> = Vec::new();
        for index in indices {
            let drawn = steering.draw(&self.campaign.programs, index);
            let devices = drawn.program.device_count();
            let has_room = |batch: &&mut Vec<Drawn>| {
                batch.len() < MAX_BATCH && batch[0].program.device_count() == devices
            };
            match batches.iter_mut().find(has_room) {
                Some(batch) => batch.push(drawn),
                None => batches.push(vec![drawn]),
            }
        }
        batches
    }

    pub(super) fn run(
        &mut self,
        mut batch: Vec<Drawn>,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let programs = Vec::from_iter(batch.iter().map(|it| &it.program));
        let mut parts = vec![];
        if programs.len() > 1 {
            match self.checker.target.compile(&batch::merged(&programs)) {
                Ok(partition) => parts = batch::parts(&partition, &programs),
                Err(Failure::Unavailable(error)) => return Err(error),
                Err(_) if batch.len() > MAX_BATCH / 2 => {
                    let second_half = batch.split_off(batch.len() / 2);
                    self.run(batch, steering, ledger)?;
                    return self.run(second_half, steering, ledger);
                }
                Err(_) => {}
            }
        }
        parts.resize(batch.len(), None);
        for (drawn, part) in batch.into_iter().zip(parts) {
            let examined = self.checker.examine(&drawn.program, part)?;
            self.record(drawn, examined, steering, ledger)?;
        }
        Ok(())
    }

    fn record(
        &mut self,
        Drawn { index, redraws, program }: Drawn,
        Examined { outcome, ops, collectives }: Examined,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let ops =
            ops.unwrap_or_else(|| sharded_ops(decided(&program).as_ref().unwrap_or(&program)));
        {
            let mut ledger = lock(ledger);
            ledger.record.count(&outcome);
            ledger.campaign().steered += redraws;
            if outcome.verdict != Verdict::Inconclusive {
                ledger.cover(&ops, collectives);
            }
        }
        if let Some(differs) = self.decisions_differ(&program)? {
            lock(ledger).compared(index, differs.then(|| program.to_string()))?;
        }
        if !outcome.verdict.is_finding() {
            return Ok(());
        }
        let program = carrying(&program, &self.checker.target.xla_options(&program));
        // Until the record has it, it has a file of its own.
        let waiting = self.campaign.directory.join(format!("unreduced-{index}.mlir"));
        files::write(&waiting, program.to_string())?;
        let is_wanted = |name: &Signature| lock(ledger).is_earliest(name, index);
        let named =
            self.checker.name(Reduced { program, outcome }, &steering.signatures, is_wanted)?;
        if steering.signatures.contains(&named.signature) {
            *lock(ledger).record.known.entry(named.signature).or_default() += 1;
        } else {
            lock(ledger).add(named.signature, index, named.found, named.is_reduced)?;
        }
        _ = fs::remove_file(waiting);
        Ok(())
    }

    /// `None` where either propagation gives no answer.
    fn decisions_differ(&mut self, program: &Module) -> Result<Option<bool>> {
        let Some(shardy) = &mut self.shardy else { return Ok(None) };
        let tagged = Tagged::new(program.clone());
        let theirs = match shardy.propagate(&tagged.program) {
            Err(Failure::Unavailable(error)) => return Err(error),
            theirs => theirs.ok(),
        };
        let both = decided(&tagged.program).zip(theirs);
        Ok(both.map(|(ours, theirs)| !tagged.compare([&ours, &theirs]).0.is_empty()))
    }
}
