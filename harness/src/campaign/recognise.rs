//! Tells findings apart by the compiler's code that is at fault, where that can be watched.

use std::sync::Arc;

use shardcheck_ir::Module;

use super::causes::{Cause, Causes, message};
use super::checker::{Checker, Named};
use crate::Result;
use crate::check::{Signature, Verdict};
use crate::drivers::{Blocks, Trace, xla_options};
use crate::features::{kinds_of_op, signature};
use crate::locate::{Locator, Suspects, traced};
use crate::reduce::{Effort, ReduceError, Reduced, Reduction, has_same_place};

/// How many of a cause's blocks, in percent, a program runs that has this cause.
const ENOUGH: usize = 70;
/// How many of the campaign's own programs are asked whether they run a cause's blocks too.
const BYSTANDERS: u64 = 80;

impl Checker<'_> {
    /// `None` if the finding does not show again.
    fn locate(
        &mut self,
        small: &Reduced,
        original: Option<Trace>,
        blocks: &Blocks,
    ) -> Option<Suspects> {
        let (locator, campaign) = (Locator { blocks, deadline: self.deadline }, self.campaign);
        locator.run(&mut *self.target, small, original, &mut |to, it| campaign.outcome(to, it)).ok()
    }

    /// Those of the suspects that no unrelated program runs and passes. A small program's
    /// neighbours leave much common code untried, such as that for priorities or for an all-reduce.
    fn rare(&mut self, suspects: &Suspects) -> Suspects {
        let (campaign, mut rare) = (self.campaign, suspects.clone());
        for index in 0..BYSTANDERS {
            if rare.blocks.is_empty() || !self.has_time() {
                return Suspects::default();
            }
            let program = self.own(&campaign.programs.get(index));
            let is_wanted = |block| rare.blocks.binary_search(&block).is_ok();
            match traced(&mut *self.target, &program, &is_wanted, &mut |to, it| {
                campaign.outcome(to, it)
            }) {
                Ok((outcome, trace)) if outcome.verdict == Verdict::Agree => {
                    rare.blocks.retain(|block| trace.binary_search(block).is_err())
                }
                _ => {}
            }
        }
        rare
    }

    /// The name of a cause that `found` has, going by its `trace`. Once it is reduced, it has
    /// suspects of its `own`.
    fn recognise(
        &mut self,
        found: &Reduced,
        trace: &Trace,
        own: Option<&Suspects>,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Option<Signature> {
        let ops = kinds_of_op(&found.program);
        let options = xla_options::of_program(&found.program);
        let mut candidates = causes.all();
        candidates.retain(|cause| {
            // What needs an option is mostly a fault of the code that the option turns on.
            let known = xla_options::of_program(&cause.found.program);
            has_same_place(&cause.found.outcome, &found.outcome)
                && options.keys().all(|name| known.contains_key(name))
                && (cause.suspects.get().is_some() || cause.ops.is_subset(&ops))
        });
        candidates.sort_by_key(|cause| cause.suspects.get().is_none());
        let is_its = |cause: &Arc<Cause>| {
            let locate = || self.locate(&cause.found, None, blocks).unwrap_or_default();
            let suspects = cause.suspects.get_or_init(locate);
            // Two messages are two places in the code, which one cause seldom has.
            let has_message = message(found).or(message(&cause.found)).is_some();
            let enough = if has_message { 100 } else { ENOUGH };
            let runs = |suspects: &Suspects, trace| suspects.share_in(trace) >= enough;
            let runs_its = runs(suspects, trace);
            let is_run_by_it = own.is_some_and(|own| runs(own, &suspects.trace));
            if let Some(own) = own.filter(|_| cause.ops == ops) {
                // A fault of omission runs no code of its own, and its suspects are chance.
                return runs_its
                    || is_run_by_it
                    || !has_message
                        && cause.rare.get_or_init(|| self.rare(suspects)).blocks.is_empty()
                        && self.rare(own).blocks.is_empty()
                        // Past the deadline, none are found because none are looked for.
                        && self.has_time();
            }
            // Any program may have an elementwise op.
            let has_its_ops =
                cause.ops.is_subset(&ops) && cause.ops.iter().any(|it| it != "elementwise");
            runs_its
                && suspects.are_telling
                && (has_its_ops && !has_message
                    || is_run_by_it
                    || runs(cause.rare.get_or_init(|| self.rare(suspects)), trace))
        };
        candidates.into_iter().find(is_its).map(|cause| cause.signature.clone())
    }

    /// An earlier campaign's finding keeps its name, unless its cause has one by now.
    pub(super) fn rename_by_cause(&mut self, named: &mut Named, causes: &Causes, blocks: &Blocks) {
        let found = &mut named.found;
        self.set_finishing(true);
        self.in_stage_of(&found.outcome.clone(), |this| {
            let said = causes.by_message(found);
            let own = this.locate(found, None, blocks);
            let recognise =
                |own: &Suspects| this.recognise(found, &own.trace, Some(own), causes, blocks);
            let name = said.or_else(|| own.as_ref().and_then(recognise));
            found.outcome.suspects = own.iter().flat_map(|it| it.functions(blocks)).collect();
            match name {
                Some(name) => named.signature = name,
                None => causes.add(&named.signature, found, own),
            }
        });
    }

    /// Reduces a finding only if its cause is new.
    pub(super) fn name_by_cause(
        &mut self,
        mut found: Reduced,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Result<Named> {
        let old = |signature, found: Reduced| {
            causes.note_message(&found, &signature);
            Ok(Named { signature, found, is_reduced: false })
        };
        let said = causes.by_message(&found);
        if let Some(name) = said {
            return old(name, found);
        }
        let campaign = self.campaign;
        let reduction = Reduction { effort: Effort::default(), deadline: None, admits: &|_| true };
        let mut check = |program: &Module| campaign.outcome(&mut *self.target, program);
        match reduction.without_idle_options(found.clone(), &mut check) {
            Err(ReduceError::Predicate(error)) => return Err(error),
            plainer => found = plainer.unwrap_or(found),
        }
        let (_, trace) = traced(&mut *self.target, &found.program, &|_| true, &mut |to, it| {
            campaign.outcome(to, it)
        })?;
        if let Some(name) = self.recognise(&found, &trace, None, causes, blocks) {
            return old(name, found);
        }
        let is_reduced = self.shrink(&mut found, true, &|_| true)?;
        let suspects = self.locate(&found, Some(trace), blocks).unwrap_or_default();
        if let Some(name) = self.recognise(&found, &suspects.trace, Some(&suspects), causes, blocks)
        {
            return old(name, found);
        }
        let functions = suspects.functions(blocks);
        let own = signature(&found.program, &found.outcome);
        // Without suspects, its signature is all that tells it from others.
        let name = if functions.is_empty() { own } else { causes.unused_name(own, &functions) };
        causes.add(&name, &found, Some(suspects));
        self.trace_crash(&mut found)?;
        found.outcome.suspects = functions;
        Ok(Named { signature: name, found, is_reduced })
    }
}
