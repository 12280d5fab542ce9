//! Shows without data that a per-device program computes what its source does, or where they part.
//!
//! ```
//! use shardcheck_ir::{Layouts, PerDevice, parse};
//! use shardcheck_prover::{Conclusion, prove};
//!
//! let source = parse(
//!     r#"sdy.mesh @mesh = <["x"=8]>
//!     func.func @main(%a: tensor<8000000000xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
//!         -> tensor<f32> {
//!       %0 = stablehlo.dot %a, %a : (tensor<8000000000xf32>, tensor<8000000000xf32>) -> tensor<f32>
//!       return %0 : tensor<f32>
//!     }"#,
//! )?;
//! // The all-reduce is missing.
//! let per_device = parse(
//!     "func.func @main(%a: tensor<1000000000xf32>) -> tensor<f32> {
//!       %0 = stablehlo.dot %a, %a : (tensor<1000000000xf32>, tensor<1000000000xf32>) -> tensor<f32>
//!       return %0 : tensor<f32>
//!     }",
//! )?;
//! let partition = PerDevice::new(per_device, Layouts::of(&source).unwrap());
//! let Conclusion::Refuted(refutation) = prove(&source, &partition) else { panic!() };
//! assert!(refutation.to_string().contains("devices 0 to 7 hold the sum over 1 of 8 blocks"));
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```
//!
//! # How it works
//!
//! The devices are one more dimension of every value. A value is a few boxes of elements, and each
//! box has a *claim*: an element of some symbol at an affine index, or a sum of lattices of such
//! elements. Ops that move data, collectives among them, only change the indices.
//!
//! The source is walked first. Each op that computes gives a new symbol and a *rule*: this op of
//! these elements is that element of the symbol. The per-device program is walked by the same code,
//! and each of its ops must be an instance of a rule. Sums stay open until something else reads
//! them, so partial sums complete themselves. An index that is data becomes a sum over its values,
//! each under a guard. Loops are unrolled, or followed by induction.
//!
//! # What it cannot prove
//!
//! It knows that sums, products, maxima and the like may be regrouped, and little other algebra: a
//! compiler that distributes a product, or replaces a sort, an FFT or a convolution by other ops or
//! by a library call, is not followed. Nor are `rng`, transfers, dynamic shapes, and collectives or
//! side effects that only some devices reach. It then names the step, and claims nothing.

mod affine;
mod algebra;
mod claim;
mod conclusion;
mod cutout;
mod devices;
mod fold;
mod guard;
mod machine;
mod number;
mod precision;
mod refute;
mod rules;
mod solver;
mod stop;
mod table;
mod tensor;

use shardcheck_ir::{Module, OpKind, PerDevice};

use algebra::Algebra;
pub use conclusion::{Conclusion, Gap, Mention, Refutation};
pub use cutout::{Cutout, Span};
pub use machine::Test;
use machine::{Machine, Plan, Search};
use refute::Shown;
use stop::{Budget, Stop};

/// The longest loop that is unrolled.
const MAX_TURNS: usize = 200;
/// The largest tensor with which a program is tried again element by element.
const MAX_POINTWISE: usize = 1 << 13;
/// The terms that a walk may handle, by the largest tensor. The smaller a program is, the sooner
/// it is left to a test.
const BUDGETS: [(usize, usize); 3] =
    [(MAX_POINTWISE, 100_000), (1 << 22, 800_000), (usize::MAX, 8_000_000)];
/// For single elements, where boxes left a gap and where they gave a suspect.
const POINTWISE_BUDGETS: [usize; 2] = [40_000, 2_000_000];
/// For the walk that confirms a suspect.
const NAMING_BUDGET: usize = 400_000;
const BUDGET_PER_OP: usize = 100;

/// What a walk came to, and whether it ran out of budget.
fn attempt<'m>(mut machine: Machine<'m>, partition: &'m PerDevice) -> (Conclusion, bool) {
    match machine.compare(partition) {
        Ok(doubts) if doubts.is_empty() => (Conclusion::Proved, false),
        Ok(doubts) => (Conclusion::Open(refute::gap(&machine, &doubts).into()), false),
        Err(stop) => {
            let step = refute::mention(&machine, machine.algebra.step);
            (Conclusion::Open(Gap::new(step, stop.to_string()).into()), stop == Stop::Budget)
        }
    }
}

/// The result in which a suspect shows. In a small program that takes inputs on which it differs.
/// In a large one the step's own values suffice, unless the results' last ops are seen to hide it.
fn confirm<'m>(
    mut machine: Machine<'m>,
    partition: &'m PerDevice,
    suspect: &Refutation,
) -> Option<usize> {
    let is_small = machine.plan.is_small;
    machine.algebra.names_misses = true;
    let shown = match machine.compare(partition) {
        // The turn at which a loop goes wrong starts from a state that is not computed.
        Ok(_) if machine.has_unproved_loop => Shown::Unknown,
        Ok(doubts) => refute::results(&machine.algebra, &doubts, !is_small),
        Err(_) => Shown::Unknown,
    };
    match shown {
        _ if machine.has_two_readings => None,
        Shown::Wrong(result) => Some(result),
        Shown::Unknown if !is_small => Some(suspect.result),
        _ => None,
    }
}

/// Whether `partition`, run on all its devices, gives the results of `source` for all inputs.
/// Both modules must pass [`shardcheck_ir::verify`].
pub fn prove(source: &Module, partition: &PerDevice) -> Conclusion {
    conclude(source, partition, None)
}

/// The same, but a step that cannot be followed is taken to be right if it passes the `test`. What
/// is then proved is only as sure as that.
pub fn prove_around(source: &Module, partition: &PerDevice, test: Test) -> Conclusion {
    conclude(source, partition, Some(test))
}

fn conclude(source: &Module, partition: &PerDevice, test: Option<Test>) -> Conclusion {
    let mut ops = 0;
    let mut has_loops = false;
    for module in [source, &partition.module] {
        module.walk(&mut |op| {
            ops += 1;
            has_loops |= op.kind == OpKind::While;
        });
    }
    let values = source.functions.iter().flat_map(|function| &function.values);
    let largest =
        values.filter_map(|value| Some(value.ty.as_tensor()?.elements())).max().unwrap_or(0);
    let is_small = largest <= MAX_POINTWISE;
    let work = BUDGETS.iter().find(|(size, _)| largest <= *size).map_or(0, |(_, work)| *work);
    let machine = |pointwise: bool, max_turns: usize, work: usize| {
        let budget = Budget::new(work + BUDGET_PER_OP * ops);
        let plan = Plan { max_turns, is_small };
        Machine::new(Algebra::new(pointwise, budget), source, partition, plan)
    };
    let walk = |pointwise: bool, max_turns: usize, work: usize| {
        // The search for steps reads every value again.
        let more = if test.is_some() { 2 * (work + BUDGET_PER_OP * ops) } else { 0 };
        let mut machine = machine(pointwise, max_turns, work + more);
        machine.search = test.map(|test| Search::new(source, &partition.layouts, test));
        attempt(machine, partition)
    };
    let mut max_turns = MAX_TURNS;
    let (mut conclusion, is_spent) = walk(false, max_turns, work);
    if is_spent && has_loops {
        max_turns = 0;
        conclusion = walk(false, max_turns, work).0;
    }
    let Conclusion::Open(gap) = &conclusion else { return conclusion };
    if let Some(suspect) = gap.suspect.as_ref().filter(|_| test.is_none())
        && let Some(result) =
            confirm(machine(false, max_turns, work.min(NAMING_BUDGET)), partition, suspect)
    {
        return Conclusion::Refuted(Refutation { result, ..(**suspect).clone() }.into());
    }
    // Boxes can hide an equality, and single elements cannot.
    let work = POINTWISE_BUDGETS[usize::from(gap.suspect.is_some())];
    let is_proved = is_small && walk(true, MAX_TURNS, work).0 == Conclusion::Proved;
    if is_proved { Conclusion::Proved } else { conclusion }
}
