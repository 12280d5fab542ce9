//! What a check does with a compiler that shows its passes: it judges the last module, names the
//! pass behind a finding, and sees whether sharding has any part in it.

use shardcheck_ir::{Layouts, Literal, Module, OpKind, PerDevice, hlo};
use shardcheck_oracle::{Cause, Fault, Judgement};

use super::blame::{self, Inquiry};
use super::proved::Long;
use super::{Options, Outcome, Signature, Stage, Verdict, asked, issued, judge, noted, reference};
use crate::drivers::{Failure, Last, Pipeline, Target};
use crate::files::trail::{PARTITIONER, START, Station, Trail};
use crate::forms::unsharded;
use crate::{Result, Source};

/// One program's way through a pipeline.
#[derive(Clone, Copy)]
pub(super) struct Passage<'a> {
    pub program: &'a Module,
    pub options: &'a Options,
    pub crashes: Crashes,
}

/// What is done about a crash whose message names it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Crashes {
    /// Its pass is sought, which takes further compiles and often a new process.
    Traced,
    AsTheyAre,
}

/// Where in a compile a finding was made.
pub(super) enum Seen {
    Failure,
    Partition,
    Last(Source),
}

/// Both judges and the race checker, on a per-device module in HLO.
fn judge_text(
    long: Long,
    program: &Module,
    layouts: &Layouts,
    source: &Source,
    buffers: Option<&Source>,
    options: &Options,
) -> Result<Outcome> {
    let module = match source.tensors(hlo::parse_per_device) {
        Ok(compiled) => compiled.module,
        Err(error) => return Ok(Outcome::inconclusive(format!("shardcheck cannot read {error}"))),
    };
    let partition = PerDevice::new(module, layouts.clone());
    let judged = judge(reference(program, options)?.as_ref(), program, &partition, options, long);
    Ok(issued::joined(judged.into(), issued::check(source, &partition.module, buffers)))
}

/// Whether its numbers are neither huge nor tiny.
fn is_ordinary(input: &Literal) -> bool {
    let size = |at| input.float(at).or(input.integer(at).map(|it| it as f64)).map(f64::abs);
    (0..input.ty().elements())
        .filter_map(size)
        .all(|size| size == 0.0 || (1e-6..1e5).contains(&size))
}

/// Whether neither rounding nor another stream of random numbers can explain a difference.
pub(super) fn is_exact(program: &Module) -> bool {
    let values = program.functions.iter().flat_map(|function| &function.values);
    values.filter_map(|it| it.ty.as_tensor()).all(|ty| ty.element.integer_range().is_some())
        && !has_random_numbers(program)
}

fn has_random_numbers(program: &Module) -> bool {
    let mut found = false;
    program.walk(&mut |op| {
        found |= matches!(op.kind, OpKind::Rng { .. } | OpKind::RngBitGenerator { .. })
    });
    found
}

impl Passage<'_> {
    /// Takes what was said of the `partition` that the compiler gave, if it gave one, and adds its
    /// last module. What keeps that one from being judged is left in `doubts`.
    pub(super) fn judge_last(
        self,
        pipeline: &dyn Pipeline,
        partition: Option<&PerDevice>,
        outcome: Outcome,
        doubts: &mut Vec<Cause>,
    ) -> Result<(Outcome, Seen)> {
        let seen = if partition.is_some() { Seen::Partition } else { Seen::Failure };
        let is_settled = outcome.verdict.is_finding() && !pipeline.gives_last();
        let (false, Some(layouts), Some(Last { module, buffers })) =
            (is_settled, pipeline.layouts(), pipeline.last()?)
        else {
            return Ok((outcome, seen));
        };
        if pipeline.gives_last() {
            let Some(partition) = partition else { return Ok((outcome, seen)) };
            let outcome = issued::joined(
                outcome,
                issued::check(&module, &partition.module, buffers.as_ref()),
            );
            // What a later pass hides from the judges may be plain in the partitioner's output.
            if outcome.verdict == Verdict::Inconclusive
                && let trail = pipeline.trail()
                && let Some(at) = trail.partitioned()
                && let source = Source::read(&trail.stations[at].path)?
                && let earlier =
                    judge_text(Long::Simulated, self.program, layouts, &source, None, self.options)?
                && earlier.verdict.is_finding()
            {
                return Ok((earlier, Seen::Partition));
            }
            return Ok((outcome, Seen::Last(module)));
        }
        // The CPU's passes write out a stream of their own, and the run has nothing to compare with either.
        if has_random_numbers(self.program) {
            let note = "with random numbers, XLA's output is judged only after the partitioner";
            return Ok((noted(outcome, note), seen));
        }
        let mut last = judge_text(
            Long::LeftOpen,
            self.program,
            layouts,
            &module,
            buffers.as_ref(),
            self.options,
        )?;
        if last.verdict.is_finding() {
            last.stage = Some(Stage::BackEnd);
            return Ok((last, Seen::Last(module)));
        }
        let placed = |it: Cause| Cause::unplaced(format!("XLA's last module was not judged: {it}"));
        doubts.extend(last.causes.into_iter().map(placed));
        Ok(match last.checked {
            Some(checked) => {
                (noted(outcome, format!("XLA's last module agrees; {}", checked.evidence)), seen)
            }
            None => (outcome, seen),
        })
    }

    /// Names the pass behind a finding, and tries the program without its shardings unless that is
    /// the partitioner.
    pub(super) fn explain(
        self,
        target: &mut dyn Target,
        seen: &Seen,
        outcome: &mut Outcome,
    ) -> Result<()> {
        let is_named = matches!(outcome.signature, Some(Signature::Message(Verdict::Crash, _)));
        let is_wanted =
            blame::is_the_compilers(outcome) && (self.crashes == Crashes::Traced || !is_named);
        let Some(pipeline) = target.pipeline().filter(|_| is_wanted) else {
            return Ok(());
        };
        let options = match (seen, pipeline.layouts().cloned()) {
            (Seen::Failure, _) => {
                name_failed_pass(pipeline, outcome)?;
                self.options.clone()
            }
            // No module computes anything wrong where it was given other layouts than were asked for.
            (_, Some(layouts)) if asked::misfit(self.program, &layouts, None).is_none() => {
                self.name_wrong_pass(pipeline, &layouts, seen, outcome)?
            }
            _ => return Ok(()),
        };
        if outcome.pass.as_deref() != Some(PARTITIONER) && outcome.verdict != Verdict::Timeout {
            outcome.without_sharding = self.shows_unsharded(target, outcome, &options)?;
            if outcome.without_sharding == Some(true) && !self.shows_as_written(target, outcome)? {
                let pass = outcome.pass.as_deref().unwrap_or("some pass");
                *outcome = Outcome::inconclusive(format!(
                    "from {pass} on, also without sharding, a result differs only on extreme inputs or in wider types"
                ));
            }
        }
        Ok(())
    }

    /// Gives the options under which the finding shows soonest.
    fn name_wrong_pass(
        self,
        pipeline: &mut dyn Pipeline,
        layouts: &Layouts,
        seen: &Seen,
        outcome: &mut Outcome,
    ) -> Result<Options> {
        let judge_source = |source: &Source, options: &Options| {
            judge_text(Long::Simulated, self.program, layouts, source, None, options)
        };
        let mut trail = pipeline.trail();
        let known = |trail: &Trail| match seen {
            Seen::Last(_) => Some(trail.stations.len()),
            _ => trail.partitioned(),
        };
        let wrong = match (seen, known(&trail)) {
            (Seen::Last(source), _) => source.clone(),
            (_, Some(at)) => Source::read(&trail.stations[at].path)?,
            (_, None) => return Ok(self.options.clone()),
        };
        let inquiry = Inquiry::new(self.program, outcome, &wrong, self.options, &judge_source);
        let mut turn = known(&trail).map(|wrong| inquiry.bisect(&trail, wrong));
        if !turn.as_ref().is_some_and(|turn| turn.is_settled(&trail)) {
            trail = pipeline.trace()?;
            turn = known(&trail).map(|wrong| inquiry.bisect(&trail, wrong));
        }
        turn.inspect(|turn| turn.explain(&trail, outcome));
        Ok(inquiry.options)
    }

    /// Whether a wrong value is wrong too on ordinary inputs, when the last module of the program
    /// without sharding runs in its own types. A back end may use their bits, which wider arithmetic
    /// cannot follow, and may choose a formula that cancels or overflows sooner.
    fn shows_as_written(self, target: &mut dyn Target, outcome: &Outcome) -> Result<bool> {
        let witness =
            outcome.witness.as_ref().filter(|it| it.fault == Fault::Value && !it.step_alone);
        let (Some(witness), Some(pipeline), Some(plain)) =
            (witness, target.pipeline(), unsharded(self.program))
        else {
            return Ok(true);
        };
        let last = pipeline.last()?.and_then(|last| hlo::parse_per_device(&last.module.text).ok());
        let (Some(last), Some(layouts), Ok(reference)) =
            (last, pipeline.layouts(), reference(&plain, self.options)?)
        else {
            return Ok(true);
        };
        let agrees = |inputs: &Vec<_>| {
            let run = shardcheck_oracle::run(&last.module, inputs, self.options.limits);
            run.is_ok_and(|results| {
                !matches!(reference.judge_results(inputs, layouts, &[results]), Judgement::Wrong(_))
            })
        };
        let mut tried = reference.finite_inputs();
        tried.push(witness.inputs.clone());
        tried.retain(|inputs| inputs.iter().all(is_ordinary));
        Ok(is_exact(self.program) || !tried.iter().all(agrees))
    }

    /// `None` if that cannot be told.
    fn shows_unsharded(
        self,
        target: &mut dyn Target,
        outcome: &Outcome,
        options: &Options,
    ) -> Result<Option<bool>> {
        let Some(plain) = unsharded(self.program) else { return Ok(None) };
        let failed = match target.compile(&plain) {
            Err(failure) if failure.is_crash() => Some(failure.outcome()?),
            Err(Failure::Unavailable(error)) => return Err(error),
            _ => None,
        };
        if let Some(failed) = failed {
            // Another crash may come before the same one.
            let named =
                |it: &Outcome| it.signature.as_ref().map(ToString::to_string).unwrap_or_default();
            return Ok(named(outcome).starts_with(&named(&failed)).then_some(true));
        }
        let Some(pipeline) = target.pipeline() else { return Ok(None) };
        let (Some(layouts), Some(last)) = (pipeline.layouts(), pipeline.last()?) else {
            return Ok(None);
        };
        if outcome.verdict == Verdict::Crash {
            return Ok(Some(false));
        }
        let verdict = judge_text(
            Long::Simulated,
            &plain,
            layouts,
            &last.module,
            last.buffers.as_ref(),
            options,
        )?
        .verdict;
        Ok((verdict == outcome.verdict || verdict == Verdict::Agree)
            .then_some(verdict == outcome.verdict))
    }
}

/// The first station from the partitioner on whose module is not valid, if the last one's is not.
fn first_invalid(trail: &Trail) -> Option<usize> {
    let is_valid = |&at: &usize| {
        let source = Source::read(&trail.stations[at].path);
        source.is_ok_and(|source| hlo::parse_per_device(&source.text).is_ok())
    };
    let stations = Vec::from_iter(trail.partitioned().unwrap_or(0)..trail.stations.len());
    stations.last().filter(|last| !is_valid(last))?;
    stations.get(stations.partition_point(is_valid)).copied()
}

/// XLA's verifier names the pass whose output it refuses, unless it only sees that when the next
/// pipeline starts. Any other failure is in the pass that began and did not end.
fn name_failed_pass(pipeline: &mut dyn Pipeline, outcome: &mut Outcome) -> Result<()> {
    let said = outcome.causes.first().map_or("", |cause| &cause.message);
    let refused = said.lines().find_map(|line| Some(line.strip_prefix("Failed after ")?.trim()));
    let has_ended = pipeline.last()?.is_some();
    let find = |trail: &Trail| {
        let output = match refused {
            Some(START) => first_invalid(trail).filter(|&at| trail.is_seamless_at(at))?,
            Some(pass) => trail.after(pass)?,
            None => return trail.running().map(|(at, pass)| (pass.to_owned(), [Some(at), None])),
        };
        Some((trail.stations[output].pass()?.to_owned(), [output.checked_sub(1), Some(output)]))
    };
    let mut trail = pipeline.trail();
    let mut found = find(&trail);
    // Seeing a hang again costs the whole time limit.
    if found.is_none() && !has_ended && outcome.verdict != Verdict::Timeout {
        trail = pipeline.trace()?;
        found = find(&trail);
    }
    match found {
        _ if has_ended => outcome
            .causes
            .push(Cause::unplaced("all passes had ended, and code was being generated")),
        Some((pass, around)) => blame::name(outcome, &pass, &trail, around),
        None if refused.is_none() && trail.has_idle_passes => {
            let after = |last: &Station| {
                format!("it fails outside any pass, after the pipeline {}", last.pipeline)
            };
            outcome.causes.extend(trail.stations.last().map(after).map(Cause::unplaced));
        }
        None => {}
    }
    Ok(())
}
