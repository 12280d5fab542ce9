//! Checks, reduces and names a campaign's programs, on one thread's target.

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use shardcheck_ir::{Module, parse};
use shardcheck_oracle::{Cause, Reference};

use super::Campaign;
use super::guide::Guide;
use super::known::Steering;
use crate::check::{
    Checked, Crashes, Options, Outcome, Signature, Stage, Verdict, audit, check_observed,
};
use crate::drivers::jaxlib::is_past_partitioner;
use crate::drivers::{Target, xla_options};
use crate::features::{Sharded, collectives, is_compound, sharded_ops, signature};
use crate::reduce::{Effort, QUICK_WORK, ReduceError, Reduced, Reduction};
use crate::{Error, Result};

/// The work of one run that is allowed to any neighbour of a generated finding. One of a vast
/// product passes through sizes at which a whole test would take minutes.
const NEIGHBOURS_WORK: u64 = 300_000;

pub(super) struct Checker<'a> {
    pub campaign: &'a Campaign,
    pub target: Box<dyn Target + Send>,
    /// When reductions are cut short.
    pub deadline: Option<Instant>,
    pub guide: Option<Arc<Guide>>,
    finishes: bool,
    /// The most in one run of a neighbour of the finding at hand, if that was generated.
    work: u64,
}

/// An outcome, and what its check covered.
pub(super) struct Examined {
    pub outcome: Outcome,
    /// `None` if the target does not show its decisions.
    pub ops: Option<Vec<Sharded>>,
    pub collectives: BTreeSet<&'static str>,
    pub passes: BTreeSet<String>,
}

pub(super) struct Named {
    pub signature: Signature,
    pub found: Reduced,
    pub is_reduced: bool,
}

impl Campaign {
    fn examine(
        &self,
        target: &mut dyn Target,
        program: &Module,
        crashes: Crashes,
        work: u64,
    ) -> Result<Examined> {
        let mut options = Options::default();
        options.trusts_proofs = self.spoils == 0;
        // A generated program that is longer is a vast one, and testing its steps would take minutes.
        if self.programs.from.is_empty() {
            options.limits.work = work;
        }
        let mut ops = None;
        let check = || {
            let mut observe = |decided: &Module| ops = Some(sharded_ops(decided));
            check_observed(program, target, &options, self.schedules, crashes, &mut observe)
        };
        // A fault of the oracle's own costs one program, and not the night.
        let Checked { mut outcome, partition, passes } = catch_unwind(AssertUnwindSafe(check))
            .unwrap_or_else(|_| {
                Ok(Checked {
                    outcome: Outcome::inconclusive("shardcheck itself panicked"),
                    partition: None,
                    passes: BTreeSet::new(),
                })
            })?;
        if let Some(partition) = partition.as_ref().filter(|_| !outcome.verdict.is_finding()) {
            // A refutation that no input confirms has made the verdict inconclusive.
            let is_open = outcome.verdict == Verdict::Inconclusive;
            outcome = is_open
                .then(|| audit::Opinions::of(program, partition).conflict())
                .flatten()
                .or_else(|| audit::conflict(program, partition, self.spoils))
                .unwrap_or(outcome);
        }
        let collectives =
            partition.map(|partition| collectives(&partition.module)).unwrap_or_default();
        Ok(Examined { outcome, ops, collectives, passes })
    }
}

impl<'a> Checker<'a> {
    pub(super) fn new(campaign: &'a Campaign, target: Box<dyn Target + Send>) -> Self {
        Self { campaign, target, deadline: None, guide: None, finishes: false, work: QUICK_WORK }
    }

    /// Whether the CPU's pipeline goes on to its last module.
    pub(super) fn set_finishing(&mut self, finishing: bool) {
        self.finishes = finishing;
        self.target.pipeline().into_iter().for_each(|pipeline| pipeline.set_finishing(finishing));
    }

    /// The program without the options that hold for the whole campaign, which are no part of a
    /// finding's name, and which no reduction can drop.
    pub(super) fn own(&self, program: &Module) -> Module {
        let fixed = self.target.xla_options(&Module::default());
        let mut options = xla_options::of_program(program);
        options.retain(|name, _| !fixed.contains_key(name));
        xla_options::carrying(program, &options)
    }

    /// Gives a finding's program all the options in force, so that its file alone shows it.
    pub(super) fn completed(&self, mut named: Named) -> Named {
        let program = &mut named.found.program;
        *program = xla_options::carrying(program, &self.target.xla_options(program));
        named
    }

    /// Does `work` without the back end, if the fault shows earlier.
    pub(super) fn in_stage_of<T>(
        &mut self,
        outcome: &Outcome,
        work: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let is_late = |cause: &Cause| is_past_partitioner(&cause.message);
        let is_early = outcome.stage == Some(Stage::Partitioner)
            || outcome.verdict == Verdict::Crash
                && outcome.stage.is_none()
                && !outcome.causes.iter().any(is_late);
        let usual = self.finishes;
        self.set_finishing(usual && !is_early);
        let done = work(self);
        self.set_finishing(usual);
        done
    }

    /// Sets its breakpoints, if the campaign is guided.
    pub(super) fn watch(&mut self, steering: &Steering) -> Result<()> {
        self.guide.clone_from(&steering.guide);
        let probes = steering.guide.as_ref().and(self.target.probes());
        probes.map(|it| it.set()).transpose().map(drop).map_err(|cause| Error::Setup { cause })
    }

    pub(super) fn has_time(&self) -> bool {
        self.deadline.is_none_or(|end| Instant::now() < end)
    }

    pub(super) fn examine(&mut self, program: &Module) -> Result<Examined> {
        self.campaign.examine(&mut *self.target, program, Crashes::AsTheyAre, QUICK_WORK)
    }

    /// Checks a finding's neighbours. The guide gets them too, since their breakpoints go.
    pub(super) fn checking(
        &self,
    ) -> impl FnMut(&mut dyn Target, &Module) -> Result<Outcome> + use<'a> {
        let (campaign, guide, work) = (self.campaign, self.guide.clone(), self.work);
        move |target, program| {
            let outcome = campaign.examine(target, program, Crashes::AsTheyAre, work)?.outcome;
            guide.as_ref().map(|guide| guide.keep(target, program)).transpose()?;
            Ok(outcome)
        }
    }

    /// Whether it could be reduced. If not, the outcome says why.
    pub(super) fn shrink(
        &mut self,
        found: &mut Reduced,
        sizes: bool,
        admits: &dyn Fn(&Module) -> bool,
    ) -> Result<bool> {
        let mut effort = Effort::default();
        effort.sizes = sizes;
        let reduction = Reduction { effort, deadline: self.deadline, admits };
        let mut check = self.checking();
        match reduction.run(&found.program, &found.outcome, &mut |it| check(&mut *self.target, it))
        {
            Ok(reduced) => *found = reduced,
            Err(ReduceError::Predicate(error)) => return Err(error),
            Err(why) => {
                found.outcome.causes.push(Cause::unplaced(format!("it is not reduced: {why}")));
                return Ok(false);
            }
        }
        Ok(self.has_time())
    }

    /// Reduces a finding as far as it takes to name it, and in full if that name is not known and
    /// `is_wanted`.
    pub(super) fn name(
        &mut self,
        found: Reduced,
        steering: &Steering,
        is_wanted: impl Fn(&Signature) -> bool,
    ) -> Result<Named> {
        let known = &steering.signatures;
        // Each neighbour of a hang would cost the whole time limit.
        let has_neighbours = self.campaign.reduce && found.outcome.verdict != Verdict::Timeout;
        let own = Reference::new(&found.program, &Options::default()).map(|it| it.work()).ok();
        let own = own.filter(|&work| work <= QUICK_WORK).unwrap_or(0);
        // Loops and many devices make a run longer than it is reckoned.
        self.work = (64 * own).clamp(NEIGHBOURS_WORK, QUICK_WORK);
        self.in_stage_of(&found.outcome.clone(), |this| {
            if let Some(guide) = steering.guide.as_ref().filter(|_| has_neighbours) {
                return this.name_by_cause(found, &steering.causes, &guide.blocks);
            }
            let mut named = this.reduce_and_name(found, known, &is_wanted)?;
            if !known.contains(&named.signature) && is_wanted(&named.signature) {
                this.trace_crash(&mut named.found)?;
            }
            Ok(named)
        })
    }

    /// Adds to a crash the pass in which it happens.
    pub(super) fn trace_crash(&mut self, Reduced { program, outcome }: &mut Reduced) -> Result<()> {
        if outcome.verdict == Verdict::Crash && self.target.pipeline().is_some() {
            let mut traced = self
                .campaign
                .examine(&mut *self.target, program, Crashes::Traced, self.work)?
                .outcome;
            if traced.signature == outcome.signature {
                let own = outcome.causes.iter().skip(1).filter(|it| !traced.causes.contains(it));
                traced.causes.extend(Vec::from_iter(own.cloned()));
                *outcome = traced;
            }
        }
        Ok(())
    }

    fn reduce_and_name(
        &mut self,
        mut found: Reduced,
        known: &BTreeSet<Signature>,
        is_wanted: impl Fn(&Signature) -> bool,
    ) -> Result<Named> {
        let name = |found: &Reduced| signature(&found.program, &found.outcome);
        let named = |found, is_reduced| Ok(Named { signature: name(&found), found, is_reduced });
        let is_kept = |found: &Reduced| !known.contains(&name(found)) && is_wanted(&name(found));
        if !self.campaign.reduce {
            // A program that was built in code has no lines for its outcome to name.
            if let Some(program) =
                parse(&found.program.to_string()).ok().filter(|_| is_kept(&found))
            {
                let outcome = self.examine(&program)?.outcome;
                if signature(&program, &outcome) == name(&found) {
                    found.outcome = outcome;
                }
            }
            return named(found, false);
        }
        if found.outcome.signature.as_ref().is_some_and(Signature::is_bare) {
            // Sizes cost the most tries, but with them often go an op or a feature.
            if !self.campaign.is_cheap() && !self.shrink(&mut found, false, &|_| true)? {
                return named(found, false);
            }
            if self.campaign.is_cheap()
                || is_compound(&found.program) && !known.contains(&name(&found))
            {
                let is_reduced = self.shrink(&mut found, true, &|_| true)?;
                return named(found, is_reduced);
            }
        }
        let settled = name(&found);
        let outcome = found.outcome.clone();
        let keeps_name = |program: &Module| signature(program, &outcome) == settled;
        let is_reduced = is_kept(&found) && self.shrink(&mut found, true, &keeps_name)?;
        Ok(Named { signature: settled, found, is_reduced })
    }
}
