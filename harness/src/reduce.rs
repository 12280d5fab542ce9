//! Shrinks a program while it keeps its finding.

use std::time::Instant;

use shardcheck_ir::{Module, OpKind};
use shardcheck_oracle::{Fault, Limits, Reference, Stop};
pub use shardcheck_smith::{Effort, ReduceError};

use crate::check::{Options, Outcome, Signature, Verdict};
use crate::drivers::jaxlib::is_past_partitioner;
use crate::drivers::xla_options;
use crate::features::decided;
pub use crate::features::{op_count, signature};
use crate::{Error, Result};

/// Each try of a program that hangs costs the whole time limit.
const TRIES_OF_A_TIMEOUT: usize = 40;
/// Simulating each try on the way down from a real size would take hours. The prover judges those
/// that need more operations than this.
pub const QUICK_WORK: u64 = 10_000_000;
/// A loop that goes on for longer than this is taken never to end.
const ITERATIONS: u64 = 20_000;

/// A program, as it is read from its own text, and what a check says of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    pub program: Module,
    pub outcome: Outcome,
}

/// In elements.
pub fn largest_tensor(program: &Module) -> usize {
    let values = program.functions.iter().flat_map(|function| &function.values);
    values.filter_map(|value| Some(value.ty.as_tensor()?.elements())).max().unwrap_or(0)
}

/// Whether two findings are of one kind, and in one part of the compiler.
pub(crate) fn has_same_place(one: &Outcome, other: &Outcome) -> bool {
    let fault = |outcome: &Outcome| {
        let fault = outcome.witness.as_ref().map(|witness| witness.fault);
        (
            outcome.verdict,
            fault.map(|fault| if fault == Fault::Padding { Fault::Value } else { fault }),
            outcome.stage,
            outcome.pass.clone(),
            // All that tells one bare signal from another.
            outcome.causes.iter().any(|cause| is_past_partitioner(&cause.message)),
        )
    };
    fault(one) == fault(other)
}

/// Whether two outcomes can be one finding. The op at which a wrong result starts may change: it is
/// named only where a compiler keeps locations, and a fault in a reshard shows at whatever follows.
/// So may the signal, which for stray memory is a matter of chance.
pub(crate) fn is_same(one: &Outcome, other: &Outcome) -> bool {
    let is_signal = |outcome: &Outcome| matches!(outcome.signature, Some(Signature::Signal(_)));
    has_same_place(one, other)
        && (one.verdict == Verdict::WrongResult
            || one.signature == other.signature
            || is_signal(one) && is_signal(other))
}

/// Whether some loop goes on whatever inputs are drawn.
fn is_endless(program: &Module) -> bool {
    let mut loops = false;
    program.walk(&mut |op| loops |= op.kind == OpKind::While);
    let options = Options::default();
    let mut limits = Limits::default();
    limits.iterations = ITERATIONS;
    let goes_on = |inputs: &Vec<_>| {
        matches!(shardcheck_oracle::run(program, inputs, limits), Err(Stop::Limit(_)))
    };
    loops
        && Reference::new(program, &options).is_ok_and(|it| it.finite_inputs().iter().all(goes_on))
}

/// The program with only the result that `outcome` finds wrong, if it has others. A reduction could
/// otherwise drop that one, and go on with a fault in another.
fn focused(program: &Module, outcome: &Outcome) -> Option<Module> {
    let wrong = outcome.witness.as_ref().filter(|it| it.fault != Fault::Replicas)?.result;
    let mut focused = program.clone();
    let entry = &mut focused.functions[program.entry()?.0 as usize];
    let is_flat = entry.results.iter().all(|result| result.ty.as_tensor().is_some());
    (is_flat && entry.results.len() > 1).then_some(())?;
    entry.results = vec![entry.results.get(wrong)?.clone()];
    entry.body.returns = vec![entry.body.returns[wrong]];
    shardcheck_passes::remove_dead_ops(entry, shardcheck_ir::Op::is_pure);
    Some(focused)
}

/// The smallest program found that `check` gives the same finding as `outcome`.
pub fn reduce(
    program: &Module,
    outcome: &Outcome,
    effort: Effort,
    check: &mut dyn FnMut(&Module) -> Result<Outcome>,
) -> Result<Reduced, ReduceError<Error>> {
    Reduction { effort, deadline: None, admits: &|_| true }.run(program, outcome, check)
}

pub(crate) struct Reduction<'a> {
    pub effort: Effort,
    /// After it, nothing new is tried.
    pub deadline: Option<Instant>,
    /// What else must stay true of the program.
    pub admits: &'a dyn Fn(&Module) -> bool,
}

impl Reduction<'_> {
    pub(crate) fn run(
        mut self,
        program: &Module,
        outcome: &Outcome,
        check: &mut dyn FnMut(&Module) -> Result<Outcome>,
    ) -> Result<Reduced, ReduceError<Error>> {
        if outcome.verdict == Verdict::Timeout {
            self.effort.tries = self.effort.tries.min(TRIES_OF_A_TIMEOUT);
        }
        let found = Reduced { program: program.clone(), outcome: outcome.clone() };
        let found = self.without_idle_options(found, check)?;
        let small = self.shrink(&found.program, outcome, check)?;
        // An option may have been needed only by what is gone.
        self.without_idle_options(small, check)
    }

    /// Drops the compile options that the finding does not need.
    pub(crate) fn without_idle_options(
        &self,
        mut found: Reduced,
        check: &mut dyn FnMut(&Module) -> Result<Outcome>,
    ) -> Result<Reduced, ReduceError<Error>> {
        let names = Vec::from_iter(xla_options::of_program(&found.program).into_keys());
        // Most findings need none, and most others one, so long stretches are tried first.
        let mut stretches = vec![&names[..]];
        while let Some(stretch) = stretches.pop().filter(|stretch| !stretch.is_empty()) {
            let mut options = xla_options::of_program(&found.program);
            options.retain(|name, _| !stretch.contains(name));
            let program = xla_options::carrying(&found.program, &options);
            let is_late = self.deadline.is_some_and(|end| end < Instant::now());
            let outcome = (!is_late && (self.admits)(&program)).then(|| check(&program));
            match outcome.transpose().map_err(ReduceError::Predicate)? {
                Some(outcome) if is_same(&found.outcome, &outcome) => {
                    found = Reduced { program, outcome };
                }
                _ if stretch.len() > 1 => {
                    stretches.extend(stretch.chunks(stretch.len().div_ceil(2)))
                }
                _ => {}
            }
        }
        Ok(found)
    }

    fn shrink(
        &self,
        program: &Module,
        outcome: &Outcome,
        check: &mut dyn FnMut(&Module) -> Result<Outcome>,
    ) -> Result<Reduced, ReduceError<Error>> {
        let mut best: Option<Reduced> = None;
        let options = xla_options::of_program(program);
        let ends = !is_endless(program);
        let mut shows = |candidate: &Module| {
            // The reducer drops what it takes for idle attributes.
            let candidate = &xla_options::carrying(candidate, &options);
            if let Some(best) =
                best.as_ref().filter(|_| self.deadline.is_some_and(|end| end < Instant::now()))
            {
                return Ok(best.program == *candidate);
            }
            if !(self.admits)(candidate) || ends && is_endless(candidate) {
                return Ok(false);
            }
            let found = check(candidate)?;
            let same = is_same(outcome, &found);
            if same {
                best = Some(Reduced { program: candidate.clone(), outcome: found });
            }
            Ok(same)
        };
        let focused = focused(program, outcome);
        let program = match &focused {
            Some(focused) if shows(focused).map_err(ReduceError::Predicate)? => focused,
            _ => program,
        };
        let mut from_decided = |program: &Module| {
            let start = decided(program).ok_or(ReduceError::NotInteresting)?;
            shardcheck_smith::reduce(&start, self.effort, &mut shows)
        };
        match from_decided(program) {
            Err(ReduceError::NotInteresting) => {
                shardcheck_smith::reduce(program, self.effort, shows).map(drop)
            }
            // An op may be left only to hand a neighbour the sharding that was taken from it.
            Ok(small) if self.effort.sizes && op_count(&small) > 1 => match from_decided(&small) {
                Err(ReduceError::NotInteresting) => Ok(()),
                again => again.map(drop),
            },
            reduced => reduced.map(drop),
        }?;
        // The reducer's last question is about its result.
        best.ok_or(ReduceError::NotInteresting)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::check::check;
    use crate::drivers::{Settings, Spec};

    #[test]
    fn a_loop_that_ends_is_not_reduced_to_one_that_does_not() {
        let program = shardcheck_ir::parse(
            "func.func @main() -> tensor<i32> {
              %zero = stablehlo.constant dense<0> : tensor<i32>
              %0 = stablehlo.while(%i = %zero) : tensor<i32> cond {
                %end = stablehlo.constant dense<3> : tensor<i32>
                %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
                stablehlo.return %more : tensor<i1>
              } do {
                %one = stablehlo.constant dense<1> : tensor<i32>
                %next = stablehlo.add %i, %one : tensor<i32>
                stablehlo.return %next : tensor<i32>
              }
              return %0 : tensor<i32>
            }",
        )
        .unwrap();
        let hang = Outcome::new(Verdict::Timeout, "", Vec::new()).signed(Signature::Timeout);
        let mut hangs_on_loops = |program: &Module| {
            assert!(!is_endless(program), "{program}");
            let loops = program.to_string().contains("while");
            Ok(if loops { hang.clone() } else { Outcome::inconclusive("") })
        };
        let small = reduce(&program, &hang, Effort::default(), &mut hangs_on_loops).unwrap();
        assert!(small.program.to_string().contains("while"));
        let stuck = program.to_string().replace("dense<1>", "dense<0>");
        assert!(is_endless(&shardcheck_ir::parse(&stuck).unwrap()));
    }

    #[test]
    fn only_the_options_that_a_finding_needs_are_kept() {
        let program = shardcheck_ir::parse(
            "func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
              %0 = stablehlo.sine %a : tensor<4xf32>
              return %0 : tensor<4xf32>
            }",
        )
        .unwrap();
        let options = ["a", "b", "c", "d", "e"].map(|name| (format!("xla_{name}"), "true".into()));
        let program = xla_options::carrying(&program, &options.into());
        let crash = Outcome::new(Verdict::Crash, "no", Vec::new());
        let mut check = |program: &Module| {
            let needed = ["xla_b", "xla_e", "sine"].map(|word| program.to_string().contains(word));
            Ok(if needed == [true; 3] { crash.clone() } else { Outcome::inconclusive("") })
        };
        let small = reduce(&program, &crash, Effort::default(), &mut check).unwrap().program;
        assert_eq!(Vec::from_iter(xla_options::of_program(&small).keys()), ["xla_b", "xla_e"]);
    }

    #[test]
    fn a_reduction_keeps_to_the_result_that_was_reported() {
        for ops in [["sine", "cosine"], ["cosine", "sine"]] {
            let program = shardcheck_ir::parse(&format!(
                "func.func @main(%a: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {{
                  %0 = stablehlo.{} %a : tensor<4xf32>
                  %1 = stablehlo.{} %a : tensor<4xf32>
                  return %0, %1 : tensor<4xf32>, tensor<4xf32>
                }}",
                ops[0], ops[1]
            ))
            .unwrap();
            let faulty: Spec = "cmd:sed -E 's/[.](co)?sine/.tanh/'".parse().unwrap();
            let mut target = faulty.open(&Settings::default()).unwrap();
            let mut check = |program: &Module| check(program, &mut *target, &Options::default());
            let outcome = check(&program).unwrap();
            let reported = ops[outcome.witness.as_ref().unwrap().result];
            let small = reduce(&program, &outcome, Effort::default(), &mut check).unwrap().program;
            assert!(small.to_string().contains(&format!(".{reported} ")), "{small}");
        }
    }
}
