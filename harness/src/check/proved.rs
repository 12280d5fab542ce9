//! Puts a partition before both judges, and makes one judgement of what they say.

use std::cell::LazyCell;

use shardcheck_ir::{Module, OpKind, PerDevice};
use shardcheck_oracle::{
    Agreement, Cause, Divergence, Evidence, Fault, Judgement, Reference, Stop, Witness,
};
use shardcheck_prover::{Conclusion, Gap, Refutation, prove};

use super::Options;
use super::steps::Steps;

/// After a proof, the oracle runs its whole test if one run takes no more operations on elements
/// than the first of these, and a spot check up to the second.
pub(super) const TESTED_WORK: u64 = 30_000;
const SPOT_CHECKED_WORK: u64 = 30_000_000;
/// Past this, the steps that are not proved are tested alone before the program is run whole.
const WHOLE_WORK: u64 = 200_000_000;
const MORE_SEEDS: u64 = 16;

/// What becomes of a long program that is not proved, and of which no step looks wrong.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Long {
    Simulated,
    /// Its executable is run, which tests it far sooner.
    LeftOpen,
}

/// `reference` is the oracle's, or why it cannot run `program`.
pub(super) fn judge(
    reference: Result<&Reference, &Stop>,
    program: &Module,
    partition: &PerDevice,
    options: &Options,
    long: Long,
) -> Judgement {
    let simulate = |reference: Result<&Reference, &Stop>| {
        reference.map_or_else(|stop| stop.clone().into(), |it| it.judge(partition))
    };
    // With given inputs, the verdict is about them alone.
    if options.inputs.is_some() {
        return simulate(reference);
    }
    match prove(program, partition) {
        Conclusion::Proved => {
            let seen =
                reference.ok().and_then(|it| second_opinion(it, program, partition, options));
            seen.and_then(with_proof)
                .unwrap_or_else(|| Judgement::Agree(deduced(program, partition)))
        }
        Conclusion::Refuted(refutation) => match simulate(reference) {
            Judgement::Inconclusive(_) if reference.is_err() => {
                Judgement::Wrong(witness(&refutation, partition).into())
            }
            simulated => {
                with_refutation(insisting(simulated, program, partition, options), &refutation)
            }
        },
        Conclusion::Open(gap) if reference.is_ok() && gap.suspect.is_some() => {
            with_gap(simulate(reference), &gap)
        }
        Conclusion::Open(gap)
            if long == Long::LeftOpen && reference.is_ok_and(is_long) && !gap.eludes_tests =>
        {
            let cause = format!("it takes long to simulate, and is not proved: {gap}");
            Judgement::Inconclusive(vec![Cause::unplaced(cause)])
        }
        Conclusion::Open(gap) => {
            let is_small = reference.is_ok_and(|it| !is_long(it));
            let steps = LazyCell::new(|| Steps::test(program, partition, options, &gap, !is_small));
            let by_steps = || steps.judgement(deduced(program, partition));
            // A program that can be run is wrong only on inputs that show it.
            let stands = |it: &Judgement| reference.is_err() || matches!(it, Judgement::Agree(_));
            let by_steps = (!is_small).then(by_steps).flatten().filter(stands);
            let judgement = by_steps.unwrap_or_else(|| with_gap(simulate(reference), &gap));
            let is_tested = matches!(&judgement, Judgement::Agree(it) if !is_proof(it));
            let doubt = is_tested.then(|| steps.doubt()).flatten();
            doubt.map_or(judgement, |cause| Judgement::Inconclusive(vec![cause]))
        }
    }
}

pub(super) fn is_long(reference: &Reference) -> bool {
    reference.work() > WHOLE_WORK
}

/// After a refutation some input shows the fault, so an agreement is tried on other seeds.
pub(super) fn insisting(
    simulated: Judgement,
    program: &Module,
    partition: &PerDevice,
    options: &Options,
) -> Judgement {
    let on_seed = |more: u64| {
        let mut options = options.clone();
        options.seed = options.seed.wrapping_add(more);
        Some(Reference::new(program, &options).ok()?.judge(partition))
    };
    let is_cheap = || Reference::new(program, options).is_ok_and(|it| it.work() <= TESTED_WORK);
    let is_wrong = |it: &Judgement| matches!(it, Judgement::Wrong(_));
    match simulated {
        Judgement::Agree(_) if is_cheap() => {
            (1..=MORE_SEEDS).filter_map(on_seed).find(is_wrong).unwrap_or(simulated)
        }
        _ => simulated,
    }
}

pub(super) fn within(options: &Options, work: u64) -> Options {
    let mut options = options.clone();
    options.limits.work = options.limits.work.min(work);
    options
}

/// What the oracle can soon say of programs that are proved equal.
fn second_opinion(
    reference: &Reference,
    program: &Module,
    partition: &PerDevice,
    options: &Options,
) -> Option<Judgement> {
    let work = Some(reference.work()).filter(|&work| work <= SPOT_CHECKED_WORK)?;
    // Loops and many devices make a run longer than that.
    let bounded = within(options, 8 * SPOT_CHECKED_WORK);
    let reference = Reference::new(program, &bounded).ok()?;
    match options.trusts_proofs || work > TESTED_WORK {
        true => reference.spot_check(partition).err(),
        false => Some(reference.judge(partition)),
    }
}

fn is_proof(agreement: &Agreement) -> bool {
    matches!(agreement.evidence, Evidence::Proof { .. })
}

fn count_ops(module: &Module, counts: fn(&OpKind) -> bool) -> usize {
    let mut count = 0;
    module.walk(&mut |op| count += usize::from(counts(&op.kind)));
    count
}

fn deduced(program: &Module, partition: &PerDevice) -> Agreement {
    let mut agreement = Agreement::deduced(partition.layouts.device_count);
    agreement.ops = count_ops(program, |_| true);
    agreement.per_device_ops = count_ops(&partition.module, |_| true);
    agreement.collectives =
        count_ops(&partition.module, |kind| matches!(kind, OpKind::Collective(_)));
    agreement
}

/// What the oracle has seen wins over a proof, and is then a fault of the prover's too.
/// `None` if it has seen nothing.
fn with_proof(simulated: Judgement) -> Option<Judgement> {
    let contradicted = |mut cause: Cause| {
        cause.message = format!("{}; {}", cause.message, Witness::CONTRADICTION);
        cause
    };
    Some(match simulated {
        Judgement::Agree(mut agreement) => {
            agreement.evidence = Evidence::DEDUCED;
            Judgement::Agree(agreement)
        }
        Judgement::Wrong(mut witness) => {
            witness.contradicts_proof = true;
            Judgement::Wrong(witness)
        }
        Judgement::Deadlock(cause) => Judgement::Deadlock(contradicted(cause)),
        Judgement::Invalid(cause) => Judgement::Invalid(contradicted(cause)),
        _ => return None,
    })
}

/// A program that can be run is wrong only on inputs that show it, but it no longer agrees.
fn with_refutation(simulated: Judgement, refutation: &Refutation) -> Judgement {
    let doubt = || Cause::unplaced(format!("no input showed it in a result, but {refutation}"));
    match simulated {
        Judgement::Wrong(mut witness) => {
            witness.step = Some(refutation.to_string());
            Judgement::Wrong(witness)
        }
        Judgement::Agree(_) => Judgement::Inconclusive(vec![doubt()]),
        Judgement::Inconclusive(causes) => {
            Judgement::Inconclusive([causes, vec![doubt()]].concat())
        }
        other => other,
    }
}

fn with_gap(mut simulated: Judgement, gap: &Gap) -> Judgement {
    if let Some(suspect) = &gap.suspect {
        return with_refutation(simulated, suspect);
    }
    let cause = Cause::unplaced(format!("not proved: {gap}"));
    match &mut simulated {
        Judgement::Agree(_) if gap.eludes_tests => return Judgement::Inconclusive(vec![cause]),
        Judgement::Agree(agreement) if is_proof(agreement) => {}
        Judgement::Agree(agreement) => agreement.notes.push(cause),
        Judgement::Inconclusive(causes) => causes.push(cause),
        _ => {}
    }
    simulated
}

fn witness(refutation: &Refutation, partition: &PerDevice) -> Witness {
    let fault = if refutation.reads_padding { Fault::Padding } else { Fault::Value };
    let mut witness =
        Witness::of_step(fault, refutation.to_string(), &partition.layouts, refutation.result);
    witness.device = refutation.devices.first().copied().unwrap_or(0);
    witness.index.clone_from(&refutation.index);
    witness.expected = refutation.expected.to_string();
    witness.actual = refutation.actual.to_string();
    witness.wrong_devices.clone_from(&refutation.devices);
    witness.round.clone_from(&refutation.operands);
    witness.first_divergence =
        refutation.source.clone().map(|op| Divergence::new(op.name, op.position, op.traced_from));
    witness
}
