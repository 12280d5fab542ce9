//! Shrinks a program while it keeps its finding.

use std::time::Instant;

use shardcheck_ir::Module;
use shardcheck_oracle::Fault;
pub use shardcheck_smith::{Effort, ReduceError};

use crate::check::{Outcome, Verdict};
use crate::drivers::xla_options;
use crate::features::decided;
pub use crate::features::{op_count, signature};
use crate::{Error, Result};

/// Each try of a program that hangs costs the whole time limit.
const TRIES_OF_A_TIMEOUT: usize = 40;

/// A program, as it is read from its own text, and what a check says of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    pub program: Module,
    pub outcome: Outcome,
}

/// Whether two outcomes can be one finding. The op at which a wrong result starts may change, since
/// a compiler that keeps no locations names none.
fn is_same(one: &Outcome, other: &Outcome) -> bool {
    let fault = |outcome: &Outcome| {
        let fault = outcome.witness.as_ref().map(|witness| witness.fault);
        (
            fault.map(|fault| if fault == Fault::Padding { Fault::Value } else { fault }),
            outcome.stage,
        )
    };
    one.verdict == other.verdict
        && fault(one) == fault(other)
        && (one.verdict == Verdict::WrongResult || one.signature == other.signature)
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
        let mut best: Option<Reduced> = None;
        let options = xla_options::of_program(program);
        let mut shows = |candidate: &Module| {
            // The reducer drops what it takes for idle attributes.
            let candidate = &xla_options::carrying(candidate, &options);
            if let Some(best) =
                best.as_ref().filter(|_| self.deadline.is_some_and(|end| end < Instant::now()))
            {
                return Ok(best.program == *candidate);
            }
            if !(self.admits)(candidate) {
                return Ok(false);
            }
            let found = check(candidate)?;
            let same = is_same(outcome, &found);
            if same {
                best = Some(Reduced { program: candidate.clone(), outcome: found });
            }
            Ok(same)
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
