//! Finds the compiler's code that a failing program runs, and its passing neighbours do not.
//!
//! The neighbours of a reduced program are the reducer's tries on it, and itself under other shardings.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use shardcheck_ir::Module;
use shardcheck_smith::{Config, Unstructured, bytes, mutate};

use crate::check::{Crashes, Options, Outcome, Signature, Stage, Verdict, check_observed};
use crate::drivers::{Blocks, Settings, Spec, Target, Trace};
use crate::files::trail::PARTITIONER;
use crate::reduce::{Effort, QUICK_WORK, ReduceError, Reduced, Reduction, is_same};
use crate::{Error, Result};

const RESHARDINGS: u64 = 24;
/// The reducer's tries on a program that is reduced already.
const SIMPLIFICATIONS: usize = 40;
/// A block that so many passing programs ran is no longer traced.
const INNOCENT: u8 = 12;
const MOST_NAMED: usize = 5;
/// Reducing a real model to the end would take long, and add little.
const TRIES: usize = 600;
/// For its reduction, and as long again for its neighbours.
const PATIENCE: Duration = Duration::from_secs(60);

/// Checks a program on the target.
pub(crate) type Check<'a> = &'a mut dyn FnMut(&mut dyn Target, &Module) -> Result<Outcome>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Suspects {
    pub blocks: Vec<usize>,
    /// Whether no passing neighbour ran them.
    pub are_telling: bool,
    /// All that the reduced program ran.
    pub trace: Trace,
    /// The functions in which a signal ended the compiler, if one did.
    site: Vec<String>,
}

impl Suspects {
    /// How many of them are in `trace`, in percent.
    pub fn share_in(&self, trace: &Trace) -> usize {
        let held = self.blocks.iter().filter(|block| trace.binary_search(block).is_ok());
        100 * held.count() / self.blocks.len().max(1)
    }

    /// Where a signal struck, and then those with the most of them.
    pub fn functions(&self, blocks: &Blocks) -> Vec<String> {
        let mut counts = BTreeMap::<&str, usize>::new();
        self.blocks.iter().for_each(|&it| *counts.entry(blocks.function_of(it)).or_default() += 1);
        let mut ranked = Vec::from_iter(counts);
        ranked.sort_by_key(|&(_, count)| Reverse(count));
        let others = ranked.into_iter().map(|it| it.0.into()).filter(|it| !self.site.contains(it));
        self.site.iter().cloned().chain(others).take(MOST_NAMED).collect()
    }
}

/// What the compiler ran for a failing program, and for programs near it.
struct Spectrum {
    trace: Trace,
    /// For each block, how many passing programs ran it.
    passing: Vec<u8>,
    /// Failing too, but perhaps for another reason.
    failing: Vec<Trace>,
}

impl Spectrum {
    fn suspects(self) -> Suspects {
        let least = self.trace.iter().map(|&block| self.passing[block]).min();
        let mut blocks = self.trace.clone();
        blocks.retain(|&block| Some(self.passing[block]) == least);
        let are_telling = least == Some(0);
        let mut suspects = Suspects { blocks, are_telling, trace: self.trace, site: Vec::new() };
        let first = suspects.clone();
        for other in self.failing.iter().filter(|other| first.share_in(other) >= 50) {
            let is_shared = |block: &usize| other.binary_search(block).is_ok();
            if suspects.blocks.iter().any(is_shared) {
                suspects.blocks.retain(is_shared);
            }
        }
        suspects
    }
}

/// The trace has the blocks that are `wanted`, and perhaps others.
fn traced(
    target: &mut dyn Target,
    program: &Module,
    wanted: &dyn Fn(usize) -> bool,
    check: Check,
) -> Result<(Outcome, Trace)> {
    target.probes().map(|probes| probes.trace_next(wanted)).transpose()?;
    let outcome = check(target, program)?;
    Ok((outcome, target.probes().map(|probes| probes.take_trace()).unwrap_or_default()))
}

pub(crate) struct Locator<'a> {
    pub blocks: &'a Blocks,
    /// The first that is at fault.
    pub pass: Option<&'a str>,
    /// After it, nothing new is tried.
    pub deadline: Option<Instant>,
}

impl Locator<'_> {
    /// `original` is the trace of the program that `small` was reduced from, if there is one.
    pub fn run(
        &self,
        target: &mut dyn Target,
        small: &Reduced,
        original: Option<Trace>,
        check: Check,
    ) -> Result<Suspects, ReduceError<Error>> {
        let (outcome, trace) =
            traced(target, &small.program, &|_| true, check).map_err(ReduceError::Predicate)?;
        if !is_same(&small.outcome, &outcome) {
            return Err(ReduceError::NotInteresting);
        }
        let is_signal = outcome.verdict == Verdict::Crash
            && outcome.signature.as_ref().is_some_and(Signature::is_bare);
        let site = target.probes().filter(|_| is_signal).map(|it| it.take_site());
        let mut passing = vec![INNOCENT; self.blocks.count()];
        // Shardy's code has run before XLA's partitioner, and varies with any change of shardings.
        let is_before = |block: usize| {
            self.pass == Some(PARTITIONER) && self.blocks.function_of(block).contains("::sdy::")
        };
        trace.iter().filter(|&&block| !is_before(block)).for_each(|&block| passing[block] = 0);
        let mut spectrum = Spectrum { trace, passing, failing: Vec::from_iter(original) };
        let mut watch = |program: &Module| {
            let Spectrum { passing, failing, .. } = &mut spectrum;
            let (outcome, trace) = traced(target, program, &|it| passing[it] < INNOCENT, check)?;
            if outcome.verdict == Verdict::Agree {
                trace.into_iter().for_each(|it| passing[it] = INNOCENT.min(passing[it] + 1));
            } else if is_same(&small.outcome, &outcome) {
                failing.push(trace);
            }
            Ok(outcome)
        };
        let mut effort = Effort::default();
        effort.tries = SIMPLIFICATIONS;
        let reduction = Reduction { effort, deadline: self.deadline, admits: &|_| true };
        // A crash that comes and goes still has neighbours.
        if let Err(error @ ReduceError::Predicate(_)) =
            reduction.run(&small.program, &outcome, &mut watch)
        {
            return Err(error);
        }
        let mut config = Config::default();
        config.max_devices = small.program.device_count().max(4);
        for draw in
            (0..RESHARDINGS).filter(|_| self.deadline.is_none_or(|end| Instant::now() < end))
        {
            let neighbour =
                mutate(&small.program, &mut Unstructured::new(&bytes(0, draw)), &config);
            watch(&neighbour).map_err(ReduceError::Predicate)?;
        }
        Ok(Suspects { site: site.unwrap_or_default(), ..spectrum.suspects() })
    }
}

fn reduce_and_locate(
    program: &Module,
    target: &mut dyn Target,
    blocks: &Blocks,
    pass: Option<&str>,
    check: Check,
) -> Result<Suspects, ReduceError<Error>> {
    let (outcome, trace) =
        traced(target, program, &|_| true, check).map_err(ReduceError::Predicate)?;
    if !outcome.verdict.is_finding() {
        return Err(ReduceError::NotInteresting);
    }
    let mut effort = Effort::default();
    effort.tries = TRIES;
    let deadline = || Some(Instant::now() + PATIENCE);
    let reduction = Reduction { effort, deadline: deadline(), admits: &|_| true };
    let small = reduction.run(program, &outcome, &mut |it| check(target, it))?;
    Locator { blocks, pass, deadline: deadline() }.run(target, &small, Some(trace), check)
}

/// Gives a finding its `suspects`, or else a cause that says why it has none.
pub fn locate(
    program: &Module,
    outcome: &mut Outcome,
    target: &Spec,
    settings: &Settings,
    options: &Options,
) -> Result<()> {
    // Smaller programs take other inputs.
    let mut options = options.clone();
    options.inputs = None;
    options.limits.work = options.limits.work.min(QUICK_WORK);
    // Running XLA's executable takes most of the time, so it is left out unless the fault needs it.
    let mut settings = settings.clone();
    settings.execute &=
        outcome.stage != Some(Stage::Partitioner) && outcome.pass.as_deref() != Some(PARTITIONER);
    let target = &mut *target.open(&settings)?;
    let mut check = |target: &mut dyn Target, program: &Module| {
        Ok(check_observed(program, target, &options, 0, Crashes::AsTheyAre, &mut |_| {})?.outcome)
    };
    let pass = outcome.pass.clone();
    let why = match target.probes().map_or(Err("its code cannot be watched".into()), |it| it.set())
    {
        Err(why) => why,
        Ok(_) if outcome.verdict == Verdict::Timeout => {
            "each neighbour of a hang would take as long".into()
        }
        Ok(blocks) => {
            match reduce_and_locate(program, target, &blocks, pass.as_deref(), &mut check) {
                Ok(suspects) => {
                    outcome.suspects = suspects.functions(&blocks);
                    return Ok(());
                }
                Err(ReduceError::Predicate(error)) => return Err(error),
                Err(why) => why.to_string(),
            }
        }
    };
    let message = format!("the fault was not located in the compiler: {why}");
    outcome.causes.push(shardcheck_oracle::Cause::unplaced(message));
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suspects_are_run_by_all_that_fail_and_by_the_fewest_that_pass() {
        let blocks = Blocks::of_sizes(&[("common", 2), ("helper", 1), ("handler", 3), ("idle", 2)]);
        let spectrum = |passing: [u8; 8]| Spectrum {
            trace: vec![0, 1, 2, 3, 4, 5, 6],
            passing: passing.into(),
            // The second has another cause.
            failing: vec![vec![0, 2, 3, 4], vec![0, 1, 2, 7]],
        };
        let suspects = spectrum([9, 9, 0, 0, 0, 0, 0, 0]).suspects();
        assert_eq!((&suspects.blocks[..], suspects.are_telling), (&[2, 3, 4][..], true));
        assert_eq!(suspects.functions(&blocks), ["handler", "helper"]);
        let suspects = spectrum([9, 9, 3, 3, 1, 3, 5, 0]).suspects();
        assert_eq!((&suspects.blocks[..], suspects.are_telling), (&[4][..], false));
    }
}
