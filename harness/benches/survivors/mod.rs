//! Decides by other means than the judges' whether a spoiled partition is still right.
//!
//! It shares the interpreter with the oracle, but neither its inputs nor its tolerance.

mod devices;
mod inputs;
mod kinds;

use shardcheck::check::{Options, Verdict, verify};
use shardcheck_ir::{Literal, Module, PerDevice};
use shardcheck_oracle::Signature;
use shardcheck_smith::Spoiled;

use devices::Devices;
use inputs::Inputs;
pub use kinds::harmless;

/// A program that computes more elements than this gets fewer rounds, down to a fifth.
const SMALL: usize = 30_000;
/// How many differences the oracle is asked about.
const APPEALS: usize = 24;

pub enum Comparison {
    Same,
    /// The results differ on these inputs, and the oracle puts that down to rounding or to the
    /// program leaving them open.
    Excused(Vec<Literal>),
    /// Given these inputs, the oracle itself passes the right partition and not the spoiled one.
    Wrong(Vec<Literal>),
}

fn elements(partition: &PerDevice) -> usize {
    let values = partition.module.functions.iter().flat_map(|function| &function.values);
    let each = values.filter_map(|value| value.ty.as_tensor()).map(|ty| ty.elements() + 20);
    each.sum::<usize>() * partition.layouts.device_count
}

pub fn compare(
    program: &Module,
    right: &PerDevice,
    spoiled: &Spoiled,
    rounds: usize,
) -> Comparison {
    let signature = Signature::of(program).expect("the program has been judged");
    let devices = [right, &spoiled.partition].map(|it| Devices::new(it, &signature));
    let mut source = Inputs::new(&spoiled.partition.module);
    let mut options = Options::default();
    options.limits.iterations = 2_000;
    let mut comparison = Comparison::Same;
    let mut appeals = 0;
    for _ in 0..(rounds * SMALL / elements(right).max(1)).clamp(rounds / 5, rounds) {
        let inputs = source.draw(&signature.arguments);
        let [expected, got] = devices.each_ref().map(|it| it.run(&inputs, options.limits));
        // A broken promise changes no result here, and an unknown call gives none.
        if expected == got && got.is_some() && !kinds::is_promise(spoiled) {
            continue;
        }
        options.inputs = Some(inputs.clone());
        let verdict = |it| verify(program, it, &options).map(|outcome| outcome.verdict).ok();
        if verdict(&spoiled.partition).is_some_and(Verdict::is_finding)
            && verdict(right) == Some(Verdict::Agree)
        {
            return Comparison::Wrong(inputs);
        }
        if expected != got {
            comparison = Comparison::Excused(inputs);
        }
        appeals += 1;
        if appeals == APPEALS {
            break;
        }
    }
    comparison
}
