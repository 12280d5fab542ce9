//! Finds races, uses after free and deadlocks in a buffer program, by running it.
//!
//! The check has two passes. The first follows the control flow with concrete integers and
//! addresses, and records each op that runs as an event with those it waits for. The second runs
//! the events, matching puts with gets, and keeps for each address its last write and the reads
//! since. Two accesses race if one writes and no path of waits leads from one to the other, so one
//! run speaks for every schedule that matches transfers in the same way.
//!
//! What it cannot prove: unknown integers take a few small values only, and where tokens leave the
//! order of a channel's transfers open, two orders are tried. The report says when either applies.
//!
//! ```
//! use shardcheck_oracle::races::{self, Outcome};
//!
//! let program = shardcheck_ir::buffer::parse(
//!     "func.func @main(%a: memref<4xf32>, %b: memref<4xf32>) {
//!        %0 = air.execute { memref.copy %a, %b : memref<4xf32> to memref<4xf32> }
//!        %1 = air.execute { memref.copy %b, %a : memref<4xf32> to memref<4xf32> }
//!        return
//!      }",
//! )?;
//! assert_eq!(races::check(&program, races::DEFAULT_BUDGET).verdict, Outcome::Race);
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```

mod channels;
mod control;
mod integers;
mod memory;
mod order;
mod report;
mod run;
mod schedule;
mod shadow;
mod trace;
mod unfold;
mod views;
mod wiring;

use shardcheck_ir::buffer::{Function, Program};

pub use report::{Cause, Fault, Finding, Outcome, Party, Report, ViewStep};
use run::Preference;
pub use schedule::Scheduler;
use trace::Budget;

/// The steps that one run of one function may take: some seconds, and under a gigabyte.
///
/// An op that only computes costs one step, an op that waits or touches memory 16, and each
/// contiguous run of addresses that is looked up one more.
pub const DEFAULT_BUDGET: u64 = 60_000_000;

/// Checks every public function that has a body, or every function if none is public.
pub fn check(program: &Program, budget: u64) -> Report {
    let defined = || program.functions.iter().filter(|function| function.defined);
    let any_public = defined().any(|function| function.public);
    let mut report = Report::default();
    for function in defined().filter(|function| function.public || !any_public) {
        report.functions.push(function.name.clone());
        check_function(program, function, budget.min(u32::MAX.into()), &mut report);
    }
    if report.functions.is_empty() {
        let line = program.functions.first().map_or(0, |function| function.line);
        report.causes.push(Cause { line, message: "no function has a body".into() });
    }
    report.settle();
    report
}

/// The values that unknown integers take: the `k`th of a run takes entry `k % 3`. The three that
/// are always tried come first.
fn guesses() -> impl Iterator<Item = [i64; 3]> {
    let all = (0..27).map(|number| [number % 3, number / 3 % 3, number / 9]);
    let uniform = |guess: &[i64; 3]| guess.iter().all(|&value| value == guess[0]);
    all.clone().filter(uniform).chain(all.filter(move |guess| !uniform(guess)))
}

fn check_function(program: &Program, function: &Function, budget: u64, report: &mut Report) {
    let mut tried = Vec::new();
    let mut refusal = None;
    let mut spent = 0;
    let mut unknowns = 1;
    for (number, guess) in guesses().enumerate() {
        let shown = |unknowns: usize| format!("{:?}", &guess[..unknowns.min(3)]);
        if number >= 3 && (spent > budget / 4 || tried.contains(&shown(unknowns))) {
            continue;
        }
        let mut steps = Budget::new(budget);
        let trace = unfold::unfold(program, function, guess, &mut steps);
        unknowns = unknowns.max(trace.unknowns);
        if let Some(cause) = trace.unfit {
            refusal = Some(cause);
            continue;
        }
        let mut run = run::run(&trace, Preference::Earliest, &mut steps);
        if run.finding.is_none() && run.cause.is_none() && !run.unordered.is_empty() {
            let unordered = run.unordered;
            run = run::run(&trace, Preference::Latest, &mut Budget::new(budget));
            run.unordered = unordered;
        }
        spent += steps.spent();
        report.notes.extend(run.notes().into_iter().chain(trace.notes));
        let stopped = run.cause.is_some() || !trace.complete;
        report.causes.extend(trace.causes.into_iter().chain(run.cause));
        if let Some(finding) = run.finding {
            let unknowns = trace.steered.then(|| guess[..unknowns.min(3)].to_vec());
            let is_race = finding.fault != Fault::Deadlock;
            if is_race || report.findings.last().is_none_or(|last| last.function != function.name) {
                report.findings.push(Finding {
                    function: function.name.clone(),
                    unknowns,
                    ..finding
                });
            }
            if is_race {
                return;
            }
        }
        if stopped || !trace.steered {
            return;
        }
        tried.push(shown(unknowns));
    }
    match refusal {
        Some(cause) if tried.is_empty() => report.causes.push(cause),
        _ => report.notes.push(format!(
            "the unknown integers of @{} took, in turn, only the values {}",
            function.name,
            tried.join(", ")
        )),
    }
}
