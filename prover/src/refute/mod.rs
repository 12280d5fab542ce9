//! Says why results are in doubt: which step is not followed, and whether one looks wrong.
//!
//! A step that matches nothing is no fault by itself, since a compiler may compute the same in
//! another way. It counts as one only if it applies one of the source's ops to that op's own
//! operands at other indices, and if from there to a result every op is the source's too.

mod confirm;
mod inputs;
mod sample;
mod witness;
mod words;

use std::collections::BTreeSet;

use crate::affine::Int;
use crate::algebra::{Algebra, Miss};
use crate::claim::{Claim, Symbol};
use crate::conclusion::{Gap, Mention, Refutation};
use crate::machine::{Doubt, Machine, Step};
use confirm::{Confirmed, Difference, confirm};
pub use witness::{Shown, results};

/// So many boxes are put to concrete values.
const MAX_TRIED: usize = 48;

pub fn mention(machine: &Machine, step: u32) -> Option<Mention> {
    machine.steps.get(step as usize).map(Step::mention)
}

/// The devices that a box lies on.
fn devices(miss: &Miss) -> impl Iterator<Item = usize> {
    let mut starts = vec![miss.position.base];
    let mut reach = 0;
    for (&step, &count) in miss.position.steps().iter().zip(&miss.counts) {
        if step >= miss.size {
            starts = starts
                .iter()
                .flat_map(|start| (0..count).map(move |at| start + at * step))
                .collect();
        } else {
            reach += step * (count - 1);
        }
    }
    starts
        .into_iter()
        .flat_map(move |start: Int| start / miss.size..=(start + reach) / miss.size)
        .map(|it| it as usize)
}

/// Whether what comes before the step lets its wrong operand be another number than the right one.
fn is_reachable(algebra: &Algebra, confirmed: &Confirmed) -> bool {
    let Difference::Operand { held, wanted } = &confirmed.difference else { return true };
    let claims = [held, wanted].map(|term| Claim::element(term.symbol, term.index().clone()));
    claims[0] == claims[1] || witness::can_differ(algebra, claims.each_ref())
}

fn refutation(machine: &Machine, doubts: &[Doubt]) -> Option<Refutation> {
    let algebra = &machine.algebra;
    let explained = |doubt: &Doubt| match doubt.held {
        Symbol::Lost { miss, skeleton: Some(_) } => Some((miss as usize, doubt.result)),
        _ => None,
    };
    let suspects = BTreeSet::from_iter(doubts.iter().filter_map(explained));
    // A small program's results are computed from its inputs, which says more.
    let is_possible = |it: &Confirmed| machine.plan.is_small || is_reachable(algebra, it);
    let mut tried = suspects.iter().take(MAX_TRIED);
    let (miss, result, confirmed) = tried.find_map(|&(miss, result)| {
        let miss = algebra.misses.get(miss)?;
        Some((miss, result, confirm(algebra, miss).filter(is_possible)?))
    })?;
    let holding = words::holding(machine, &confirmed);
    let mut holders = BTreeSet::from_iter(devices(miss));
    for other in algebra.misses.iter().filter(|other| other.step == miss.step).take(MAX_TRIED) {
        if confirm(algebra, other).is_some_and(|it| words::is_alike(machine, &confirmed, &it)) {
            holders.extend(devices(other));
        }
    }
    Some(Refutation {
        result,
        step: mention(machine, miss.step),
        source: mention(machine, algebra.values[confirmed.value as usize].step),
        devices: holders.into_iter().collect(),
        holding,
        reads_padding: matches!(confirmed.difference, Difference::Padding),
        index: words::coordinates(machine, confirmed.value, confirmed.index),
        operands: words::operands(machine, &confirmed),
        expected: confirmed.expected,
        actual: confirmed.actual,
    })
}

/// `doubts` is not empty.
pub fn gap(machine: &Machine, doubts: &[Doubt]) -> Gap {
    let lost = |doubt: &Doubt| match doubt.held {
        Symbol::Lost { miss, .. } => Some(miss as usize),
        _ => None,
    };
    let Some(miss) =
        doubts.iter().filter_map(lost).min().and_then(|miss| machine.algebra.misses.get(miss))
    else {
        let doubt = doubts[0];
        let from = if doubt.held == Symbol::Padding {
            "padding"
        } else {
            "padding, or from values that the prover cannot name"
        };
        let reason = format!("may compute result {} from {from}", doubt.result);
        return Gap { result: Some(doubt.result), ..Gap::new(None, reason) };
    };
    let loses_precision = machine.algebra.is_coarser(miss);
    let decides_alone = machine.algebra.decides_alone(miss);
    // A test hides most differences from the results, so this is no suspect.
    let tests_another = machine.steps.get(miss.step as usize).is_some_and(Step::is_test)
        && confirm(&machine.algebra, miss).is_some();
    let reason = match &miss.expected {
        _ if loses_precision => {
            "has a value that passed through less precision than the source gives it"
        }
        _ if decides_alone => "depends on a test of an integer that the source does not test",
        _ if tests_another => "tests another number than the source does",
        Some(_) => "gives something that is not proved to be the source's result",
        None => "reads or computes something that the source is not known to compute",
    };
    let reason = format!("{reason}, on device {}", devices(miss).next().unwrap_or(0));
    Gap {
        step: mention(machine, miss.step),
        reason,
        result: Some(doubts[0].result),
        eludes_tests: loses_precision || decides_alone || tests_another,
        suspect: refutation(machine, doubts).map(Box::new),
    }
}
