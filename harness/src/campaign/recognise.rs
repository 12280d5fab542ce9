//! Tells findings apart by the compiler's code that they run, where that can be watched.

use std::sync::Arc;

use shardcheck_ir::Literal;

use super::causes::{Cause, Causes, is_signal, message};
use super::checker::{Checker, Named};
use super::footprint::Footprint;
use super::lock::lock;
use crate::Result;
use crate::check::{Signature, Verdict};
use crate::drivers::{Blocks, Trace, xla_options};
use crate::features::{has_features_of, kinds_of_op, oddities, sharded_ops, signature};
use crate::locate::{Locator, Suspects};
use crate::reduce::{Effort, ReduceError, Reduced, Reduction, has_same_place};

/// How alike the traces of two reduced programs with one cause are, with the same ops and features
/// and with others. Both lie between what the corpus's wrong results on XLA give for one cause and for two.
const ALIKE: [f64; 2] = [0.5, 0.6];
/// The same where either has a message: two messages are two places, which one cause seldom has.
const ALIKE_WITH_MESSAGES: f64 = 0.9;
/// How much of a cause's trace a program runs that has it among other ops.
const NEARLY_ALL: f64 = 0.9;
/// How many of their suspects, in percent, two findings with one cause share.
const SHARED_SUSPECTS: usize = 50;
/// The least weight of a trace that tells more than its program's ops do.
const DISTINCT: f64 = 2.0;

#[derive(Clone, Copy, PartialEq)]
enum Form {
    AsDrawn,
    Reduced,
}

/// Whether it took a NaN or an infinity to show the fault. Finite inputs are tried first.
fn is_special(found: &Reduced) -> bool {
    let has_one = |input: &Literal| {
        (0..input.ty().elements()).any(|at| input.float(at).is_some_and(|it| !it.is_finite()))
    };
    found.outcome.witness.iter().flat_map(|witness| &witness.inputs).any(has_one)
}

impl Checker<'_> {
    /// Empty if the finding does not show again.
    fn locate(
        &mut self,
        small: &Reduced,
        first: Option<Trace>,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Result<Suspects> {
        let pass = small.outcome.pass.as_deref();
        let (locator, mut check) =
            (Locator { blocks, pass, deadline: self.deadline }, self.checking());
        let mut suspects = match locator.run(&mut *self.target, small, first, &mut check) {
            Err(ReduceError::Predicate(error)) => return Err(error),
            located => located.unwrap_or_default(),
        };
        // A small program's neighbours leave much common code untried.
        self.take_census(causes)?;
        let unseen = lock(&causes.census).unseen(&suspects.blocks);
        suspects.blocks = unseen.filter(|it| !it.is_empty()).unwrap_or(suspects.blocks);
        Ok(suspects)
    }

    fn has_cause(
        &mut self,
        found: &Reduced,
        own: &Footprint,
        form: Form,
        cause: &Cause,
        causes: &Causes,
    ) -> Result<bool> {
        let known = &cause.found;
        let has_its_ops = has_features_of(&found.program, &known.program);
        // Stray memory ends the compiler in any place, and in any way.
        let is_crash = found.outcome.verdict == Verdict::Crash;
        let has_feature = || sharded_ops(&known.program).iter().any(|op| !op.features.is_empty());
        let strays = cause.is_flaky && is_crash && has_its_ops && has_feature();
        if strays && (is_signal(found) || form == Form::Reduced) {
            return Ok(true);
        }
        if is_signal(found) && is_signal(known) && !own.site.is_empty() {
            let site = &self.footprint_of(cause)?.site;
            if !site.is_empty() {
                return Ok(*site == own.site);
            }
        }
        let has_message = message(found).or(message(known)).is_some();
        let [ops, its_ops] = [found, known].map(|it| kinds_of_op(&it.program));
        let is_candidate = match form {
            Form::AsDrawn => {
                has_its_ops && !has_message && (is_special(found) || !is_special(known))
            }
            Form::Reduced => {
                oddities(&found.program) == oddities(&known.program)
                    && is_special(found) == is_special(known)
                    && (!has_message || ops == its_ops)
            }
        };
        if !is_candidate {
            return Ok(false);
        }
        self.take_census(causes)?;
        let trace = &self.footprint_of(cause)?.trace;
        let Some(overlap) = lock(&causes.census).overlap(&own.trace, trace) else {
            return Ok(false);
        };
        let is_same_kind = has_its_ops && has_features_of(&known.program, &found.program);
        let is_distinct = overlap.both >= DISTINCT;
        Ok(match form {
            Form::AsDrawn => {
                is_distinct && overlap.both >= NEARLY_ALL * (overlap.both + overlap.only_second)
            }
            Form::Reduced if has_message => overlap.likeness() >= ALIKE_WITH_MESSAGES,
            // A few rare blocks are much of a trace that has little else.
            Form::Reduced if is_same_kind && !is_distinct => {
                overlap.only_first.max(overlap.only_second) < DISTINCT / 2.0
            }
            Form::Reduced => is_distinct && overlap.likeness() >= ALIKE[usize::from(!is_same_kind)],
        })
    }

    fn recognise(
        &mut self,
        found: &Reduced,
        own: &Footprint,
        form: Form,
        causes: &Causes,
    ) -> Result<Option<Arc<Cause>>> {
        for cause in candidates(found, causes) {
            if self.has_cause(found, own, form, &cause, causes)? {
                return Ok(Some(cause));
            }
        }
        Ok(None)
    }

    /// The cause that has the suspects of a reduced finding.
    fn recognise_by_suspects(
        &mut self,
        found: &Reduced,
        own: &Suspects,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Result<Option<Arc<Cause>>> {
        let weight = lock(&causes.census).overlap(&own.blocks, &own.blocks).map(|it| it.both);
        // A fault of omission runs no code of its own, and its suspects are chance.
        if !own.are_telling || weight.is_none_or(|weight| weight == 0.0) {
            return Ok(None);
        }
        for cause in candidates(found, causes) {
            // Each neighbour of a crash costs a new process.
            if message(&cause.found).is_some()
                || own.share_in(&self.footprint_of(&cause)?.trace) < 100
            {
                continue;
            }
            let its = match cause.suspects.get() {
                Some(its) => its,
                None => {
                    let its = self.locate(&cause.found, None, causes, blocks)?;
                    cause.suspects.get_or_init(|| its)
                }
            };
            let shared = own.share_in(&its.blocks).min(its.share_in(&own.blocks));
            if its.are_telling && its.share_in(&own.trace) == 100 && shared >= SHARED_SUSPECTS {
                return Ok(Some(cause.clone()));
            }
        }
        Ok(None)
    }

    /// The earlier cause of a reduced finding. If it has none, it gets its suspects.
    fn settle(
        &mut self,
        found: &mut Reduced,
        first: Option<Trace>,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Result<Option<Signature>> {
        let own = self.footprint(found)?;
        if let Some(cause) = self.recognise(found, &own, Form::Reduced, causes)? {
            return Ok(Some(cause.signature.clone()));
        }
        let suspects = self.locate(found, first, causes, blocks)?;
        if let Some(cause) = self.recognise_by_suspects(found, &suspects, causes, blocks)? {
            return Ok(Some(cause.signature.clone()));
        }
        found.outcome.suspects = suspects.functions(blocks);
        Ok(None)
    }

    /// An earlier campaign's finding keeps its name, unless its cause has one by now.
    pub(super) fn rename_by_cause(
        &mut self,
        named: &mut Named,
        causes: &Causes,
        blocks: &Blocks,
    ) -> Result<()> {
        let found = &mut named.found;
        self.set_finishing(true);
        self.in_stage_of(&found.outcome.clone(), |this| {
            match this.settle(found, None, causes, blocks)?.or(causes.by_message(found)) {
                Some(name) => named.signature = name,
                None => causes.add(&named.signature, found, false),
            }
            Ok(())
        })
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
        if let Some(name) = causes.by_message(&found) {
            return old(name, found);
        }
        let reduction = Reduction { effort: Effort::default(), deadline: None, admits: &|_| true };
        let mut check = self.checking();
        match reduction.without_idle_options(found.clone(), &mut |it| check(&mut *self.target, it))
        {
            Err(ReduceError::Predicate(error)) => return Err(error),
            plainer => found = plainer.unwrap_or(found),
        }
        let first = self.footprint(&found)?;
        let guess = self.recognise(&found, &first, Form::AsDrawn, causes)?;
        if let Some(cause) = guess.filter(|cause| cause.is_believed()) {
            return old(cause.signature.clone(), found);
        }
        // Sizes cost the most tries, and a known cause mostly shows without them.
        self.shrink(&mut found, false, &|_| true)?;
        let shorter = self.footprint(&found)?;
        if let Some(cause) = self.recognise(&found, &shorter, Form::Reduced, causes)? {
            return old(cause.signature.clone(), found);
        }
        let is_reduced = self.shrink(&mut found, true, &|_| true)?;
        let name = self.settle(&mut found, Some(first.trace), causes, blocks)?;
        if let Some(name) = name {
            return old(name, found);
        }
        let suspects = found.outcome.suspects.clone();
        let own = signature(&found.program, &found.outcome);
        // Without suspects, its signature is all that tells it from others.
        let name = if suspects.is_empty() { own } else { causes.unused_name(own, &suspects) };
        causes.add(&name, &found, false);
        self.trace_crash(&mut found)?;
        found.outcome.suspects = suspects;
        Ok(Named { signature: name, found, is_reduced })
    }
}

/// What needs an option is mostly a fault of the code that the option turns on.
fn candidates(found: &Reduced, causes: &Causes) -> Vec<Arc<Cause>> {
    let options = xla_options::of_program(&found.program);
    let mut all = causes.all();
    all.retain(|cause| {
        let known = xla_options::of_program(&cause.found.program);
        // A crash with a message has no pass, and stray memory gives a message only now and then.
        let strays = cause.is_flaky
            && [&cause.found, found].iter().all(|it| it.outcome.verdict == Verdict::Crash);
        (strays || has_same_place(&cause.found.outcome, &found.outcome))
            && options.keys().all(|name| known.contains_key(name))
    });
    all
}
