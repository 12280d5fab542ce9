//! What one thread of a campaign does with its programs.

use std::sync::Mutex;
use std::time::Instant;

use shardcheck_ir::Module;

use super::Campaign;
use super::checker::{Checker, Examined};
use super::known::{Drawn, Steering};
use super::ledger::{Ledger, Provenance};
use super::lock::lock;
use crate::Result;
use crate::check::{Outcome, Signature, Verdict, attempts};
use crate::decisions::Tagged;
use crate::drivers::jaxlib::Jaxlib;
use crate::drivers::xla_options::carrying;
use crate::drivers::{Compiler, Failure, Target, switches};
use crate::features::{decided, sharded_ops, signature};
use crate::reduce::Reduced;

/// One program in this many goes on to the CPU's last module, which takes several times as long.
/// It is prime, so that each shard has its share.
const FINISHED: u64 = 41;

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
        Ok(Self { campaign, checker: Checker::new(campaign, target), shardy })
    }

    /// Learns how the known findings show on this target.
    pub(super) fn steering(&mut self) -> Result<Steering> {
        let mut steering = Steering::default();
        if let Some((compiler, pipeline)) =
            self.campaign.programs.options_of.zip(self.checker.target.pipeline())
        {
            let all = switches::all(compiler);
            let refused =
                all.iter().zip(pipeline.refuses(&all)?).filter(|(_, is_refused)| *is_refused);
            steering.refused = refused.map(|(&option, _)| option).collect();
        }
        for known in &self.campaign.known {
            let program = self.checker.own(&known.program);
            // A hang is taken on trust, since seeing it costs the whole time limit.
            let mut outcome =
                Outcome::new(Verdict::Timeout, "", Vec::new()).signed(Signature::Timeout);
            let attempts = if known.is_flaky { attempts(known.verdict) } else { 1 };
            // The last look is for a fault after the CPU's partitioner.
            let has_back_end = self.checker.target.pipeline().is_some_and(|it| !it.gives_last());
            for attempt in 0..attempts + usize::from(has_back_end) {
                if outcome.verdict != known.verdict {
                    self.checker.set_finishing(attempt == attempts);
                    outcome = self.checker.examine(&program)?.outcome;
                }
            }
            if outcome.verdict != known.verdict {
                continue;
            }
            let mut found = Reduced { program, outcome };
            steering.signatures.insert(signature(&found.program, &found.outcome));
            if known.verdict != Verdict::Timeout && self.campaign.reduce && !known.is_reduced {
                self.checker.shrink(&mut found, false, &|_| true)?;
                steering.signatures.insert(signature(&found.program, &found.outcome));
            }
            steering.avoid(&found.program);
            if known.verdict != Verdict::Timeout {
                steering.causes.add(
                    &signature(&found.program, &found.outcome),
                    &found,
                    known.is_flaky,
                );
            }
        }
        Ok(steering)
    }

    /// A program enters the record at one stroke, so that a campaign can resume from any save.
    pub(super) fn run(
        &mut self,
        index: u64,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        let start = Instant::now();
        let Drawn { index, redraws, sprout } = steering.draw(&self.campaign.programs, index);
        let program = self.checker.own(&sprout.program);
        self.checker.set_finishing(index % FINISHED == 1);
        let Examined { outcome, ops, collectives, passes } = self.checker.examine(&program)?;
        // What fails is no parent, since its kin would fail alike.
        if let Some(guide) = &steering.guide
            && guide.keep(&mut *self.checker.target, &sprout.program)?
            && outcome.verdict == Verdict::Agree
        {
            guide.breed_from(sprout);
        }
        let ops =
            ops.unwrap_or_else(|| sharded_ops(decided(&program).as_ref().unwrap_or(&program)));
        let is_covered = outcome.verdict != Verdict::Inconclusive;
        let differing = self.decisions_differ(&program)?.map(|it| it.then(|| program.to_string()));
        let from = Provenance { seed: None, index };
        let mut finding = None;
        if outcome.verdict.is_finding() {
            let carried = carrying(&program, &self.checker.target.xla_options(&program));
            let held = lock(ledger).hold(index, &carried.to_string())?;
            let found = Reduced { program, outcome: outcome.clone() };
            let is_wanted = |name: &Signature| lock(ledger).is_earliest(name, from);
            let named = self.checker.name(found, steering, is_wanted)?;
            finding = Some((named, held));
        }

        let mut ledger = lock(ledger);
        ledger.record.count(&outcome);
        ledger.campaign().steered += redraws;
        ledger.campaign().mark_checked(index);
        if is_covered {
            passes
                .into_iter()
                .for_each(|pass| *ledger.campaign().passes.entry(pass).or_default() += 1);
            ledger.cover(&ops, collectives);
        }
        differing.map_or(Ok(()), |differing| ledger.compared(index, differing))?;
        if let Some((named, held)) = finding {
            if steering.signatures.contains(&named.signature) {
                ledger.campaign().milliseconds_on_known += start.elapsed().as_millis() as u64;
            }
            ledger.add(self.checker.completed(named), from, None)?;
            ledger.remove(&held);
        }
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
