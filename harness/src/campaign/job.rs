//! What one thread of a campaign does with its programs.

use std::fs;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use shardcheck_ir::{Module, PerDevice, parse};
use shardcheck_oracle::{Cause, Judgement};

use super::known::{Drawn, Steering};
use super::ledger::Ledger;
use super::trigger::{is_bare, is_compound, sharded_ops, signature};
use super::watched::{Watched, collectives};
use super::{Campaign, batch};
use crate::check::{Options, Outcome, Verdict};
use crate::decisions::Tagged;
use crate::reduce::{Effort, ReduceError, Reduced, Reduction, decided};
use crate::target::{Failure, Jaxlib, Target};
use crate::{Error, Result, schedules};

/// A larger batch is more likely to hold a program that ends the compiler.
const MAX_BATCH: usize = 8;

pub(super) struct Job<'a> {
    campaign: &'a Campaign,
    target: Watched,
    /// To compare the engine's propagation with.
    shardy: Option<Jaxlib>,
    /// When reductions are cut short.
    pub deadline: Option<Instant>,
}

pub(super) fn lock<'m, 'a>(ledger: &'m Mutex<Ledger<'a>>) -> MutexGuard<'m, Ledger<'a>> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Job<'a> {
    pub(super) fn new(campaign: &'a Campaign, target: Box<dyn Target + Send>) -> Result<Self> {
        let shardy = campaign
            .compare_propagation
            .then(|| Jaxlib::shardy_beside(&campaign.target, &campaign.settings));
        let target = Watched { target, collectives: Vec::new(), ops: None };
        Ok(Self { campaign, target, shardy: shardy.transpose()?, deadline: None })
    }

    /// A fault of the oracle's own costs one program, and not the night.
    fn check(&mut self, program: &Module) -> Result<Outcome> {
        self.target.collectives.clear();
        self.target.ops = None;
        let options = Options::default();
        let check = || match self.campaign.schedules {
            0 => crate::check::check(program, &mut self.target, &options),
            count => schedules::check(program, &mut self.target, &options, count),
        };
        catch_unwind(AssertUnwindSafe(check)).unwrap_or_else(|_| {
            Ok(Judgement::Inconclusive(vec![Cause::unplaced("shardcheck itself panicked")]).into())
        })
    }

    /// Whether it could be reduced. If not, the outcome says why.
    fn shrink(
        &mut self,
        found: &mut Reduced,
        sizes: bool,
        admits: &dyn Fn(&Module) -> bool,
    ) -> Result<bool> {
        let mut effort = Effort::default();
        effort.sizes = sizes;
        let reduction = Reduction { effort, deadline: self.deadline, admits };
        match reduction.run(&found.program, &found.outcome, &mut |program| self.check(program)) {
            Ok(reduced) => *found = reduced,
            Err(ReduceError::Predicate(error)) => return Err(error),
            Err(why) => {
                found.outcome.causes.push(Cause::unplaced(format!("it is not reduced: {why}")));
                return Ok(false);
            }
        }
        Ok(self.deadline.is_none_or(|end| Instant::now() < end))
    }

    /// Learns how the known findings show on this target.
    pub(super) fn steering(&mut self) -> Result<Steering> {
        let mut steering = Steering::default();
        for known in &self.campaign.known {
            steering.signatures.extend(known.signature.clone());
            let outcome = match known.verdict {
                Verdict::Timeout => Outcome::new(Verdict::Timeout, "", Vec::new()),
                _ => self.check(&known.program)?,
            };
            if outcome.verdict != known.verdict {
                continue;
            }
            let mut found = Reduced { program: known.program.clone(), outcome };
            steering.signatures.insert(signature(&found.program, &found.outcome));
            if known.verdict != Verdict::Timeout && self.campaign.reduce && !known.is_reduced {
                self.shrink(&mut found, false, &|_| true)?;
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

    /// Only agreement is taken from a batch. Any other program is checked again alone.
    pub(super) fn run(
        &mut self,
        mut batch: Vec<Drawn>,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let programs = Vec::from_iter(batch.iter().map(|it| &it.program));
        let mut parts = vec![];
        if programs.len() > 1 {
            match self.target.target.compile(&batch::merged(&programs)) {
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
            let outcome = match part.and_then(|part| self.agreement(&drawn.program, &part)) {
                Some(outcome) => outcome,
                None => self.check(&drawn.program)?,
            };
            self.record(drawn, outcome, steering, ledger)?;
        }
        Ok(())
    }

    fn agreement(&mut self, program: &Module, partition: &PerDevice) -> Option<Outcome> {
        (self.target.collectives, self.target.ops) = (collectives(partition), None);
        let verify = || crate::check::verify(program, partition, &Options::default());
        let outcome = catch_unwind(AssertUnwindSafe(verify)).ok()?.ok()?;
        (outcome.verdict == Verdict::Agree).then_some(outcome)
    }

    fn record(
        &mut self,
        Drawn { index, redraws, program }: Drawn,
        outcome: Outcome,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let ops = self
            .target
            .ops
            .take()
            .unwrap_or_else(|| sharded_ops(decided(&program).as_ref().unwrap_or(&program)));
        {
            let mut ledger = lock(ledger);
            ledger.count(&outcome, &ops, &self.target.collectives);
            ledger.campaign().steered += redraws;
        }
        if let Some(differs) = self.decisions_differ(&program)? {
            lock(ledger).compared(index, differs.then(|| program.to_string()))?;
        }
        match outcome.verdict.is_finding() {
            true => self.report(index, Reduced { program, outcome }, steering, ledger),
            false => Ok(()),
        }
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

    fn report(
        &mut self,
        index: u64,
        mut found: Reduced,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let bare = is_bare(&found.outcome);
        let mut may_reduce = self.campaign.reduce;
        // Its name depends on what is left of it, and until then it has a file of its own.
        let waiting = self.campaign.directory.join(format!("unreduced-{index}.mlir"));
        if bare && may_reduce {
            fs::write(&waiting, found.program.to_string())
                .map_err(|error| Error::about(waiting.display(), error))?;
            may_reduce = self.shrink(&mut found, self.campaign.is_cheap(), &|_| true)?;
            // Sizes cost the most tries, but with them often go an op or a feature.
            if may_reduce
                && !self.campaign.is_cheap()
                && is_compound(&found.program)
                && !steering.signatures.contains(&signature(&found.program, &found.outcome))
            {
                may_reduce = self.shrink(&mut found, true, &|_| true)?;
            }
        }
        let name = signature(&found.program, &found.outcome);
        let stands = {
            let mut ledger = lock(ledger);
            if steering.signatures.contains(&name) {
                *ledger.record.known.entry(name.clone()).or_default() += 1;
                false
            } else {
                let stands = ledger.claim(&name, index);
                ledger.keep(&name, index, &found, false).map(|()| stands)?
            }
        };
        _ = fs::remove_file(waiting);
        if !stands {
            return Ok(());
        }
        let outcome = found.outcome.clone();
        let reduced =
            may_reduce && self.shrink(&mut found, true, &|it| signature(it, &outcome) == name)?;
        // A program that was built in code has no lines for its outcome to name.
        if !self.campaign.reduce
            && let Ok(program) = parse(&found.program.to_string())
        {
            found.outcome = Some(self.check(&program)?)
                .filter(|it| it.verdict == outcome.verdict)
                .unwrap_or(outcome);
        }
        lock(ledger).keep(&name, index, &found, reduced)
    }
}
