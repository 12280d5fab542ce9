//! Decides by other means than the judges' whether a spoiled partition is still right.
//!
//! An argument shows that it is: the kind of the edit, or the equality of every element. Inputs
//! that the oracle did not choose may show that it is not.

mod devices;
mod inputs;
mod kinds;
mod symbolic;

use std::io;

use shardcheck::check::{Options, Verdict, verify};
use shardcheck_ir::{Literal, Module, OpKind, PerDevice};
use shardcheck_oracle::Signature;
use shardcheck_smith::Spoiled;

use devices::Devices;
use inputs::Inputs;
use symbolic::{Decision, Reading, Suspects, decide};

/// A program that computes more elements than this gets fewer rounds, down to a fifth.
const SMALL: usize = 30_000;
/// How many differences the oracle is asked about.
const APPEALS: usize = 24;
/// How often the inputs that the solver leaves free are drawn.
const COMPLETIONS: usize = 12;

pub enum Argument {
    /// The edit is dead code, or swaps operands that commute.
    Kind,
    /// Each element of each device's results is the same expression as before.
    Identical,
    /// The solver finds no inputs on which they differ, by the specification's scatter or by XLA's.
    Solved,
    /// The expressions are the same where nothing overflows and no input is infinite or NaN.
    Real,
    /// Why there is none.
    None(&'static str),
}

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

pub struct Survivor<'a> {
    program: &'a Module,
    right: &'a PerDevice,
    spoiled: &'a Spoiled,
    signature: Signature,
    devices: [Devices; 2],
    suspects: Option<Suspects>,
}

impl<'a> Survivor<'a> {
    pub fn new(program: &'a Module, right: &'a PerDevice, spoiled: &'a Spoiled) -> Self {
        let signature = Signature::of(program).expect("the program has been judged");
        let devices = [right, &spoiled.partition].map(|it| Devices::new(it, &signature));
        Self { program, right, spoiled, signature, devices, suspects: None }
    }

    /// Why it gives the right partition's results.
    pub fn argue(&mut self) -> io::Result<Argument> {
        if kinds::harmless(self.right, self.spoiled) {
            return Ok(Argument::Kind);
        }
        let decide = |reading| decide(self.right, self.spoiled, &self.devices[0], reading);
        let (why, suspects) = match decide(Reading::Specified)? {
            Decision::Identical => return Ok(Argument::Identical),
            Decision::Equal => return Ok(Argument::Solved),
            Decision::Doubtful(suspects) => {
                ("the solver finds inputs on which they may differ", Some(suspects))
            }
            Decision::Undecided(why) => (why, None),
        };
        if matches!(self.spoiled.removed.kind, OpKind::Scatter(_))
            && matches!(decide(Reading::WholeWindows)?, Decision::Identical | Decision::Equal)
        {
            return Ok(Argument::Solved);
        }
        // An edit that is aimed at what is not finite cannot be excused by leaving that out.
        let is_about_specials = ["lost NaN", "flag flipped", "float constant", "initial value"];
        let is_real = !is_about_specials.contains(&self.spoiled.flaw.name())
            && matches!(decide(Reading::Real)?, Decision::Identical);
        self.suspects = suspects;
        Ok(if is_real { Argument::Real } else { Argument::None(why) })
    }

    /// Runs both partitions bit for bit, on the solver's inputs and then on drawn ones.
    pub fn compare(&self, rounds: usize) -> Comparison {
        let mut source = Inputs::new(&self.spoiled.partition.module);
        let mut options = Options::default();
        options.limits.iterations = 2_000;
        let mut comparison = Comparison::Same;
        let mut appeals = 0;
        let completions = if self.suspects.is_some() { COMPLETIONS } else { 0 };
        let rounds = (rounds * SMALL / elements(self.right).max(1)).clamp(rounds / 5, rounds);
        for round in 0..rounds + completions {
            let mut inputs = source.draw(&self.signature.arguments);
            self.suspects
                .iter()
                .filter(|_| round < completions)
                .for_each(|it| it.put_into(&mut inputs));
            let [expected, got] = self.devices.each_ref().map(|it| it.run(&inputs, options.limits));
            // A broken promise changes no result here, and an unknown call gives none.
            if expected == got && got.is_some() && !kinds::is_promise(self.spoiled) {
                continue;
            }
            options.inputs = Some(inputs.clone());
            let verdict = |it| verify(self.program, it, &options).map(|it| it.verdict).ok();
            if verdict(&self.spoiled.partition).is_some_and(Verdict::is_finding)
                && verdict(self.right) == Some(Verdict::Agree)
            {
                return Comparison::Wrong(inputs);
            }
            if expected != got {
                comparison = Comparison::Excused(inputs);
            }
            appeals += 1;
            if appeals == APPEALS + completions {
                break;
            }
        }
        comparison
    }
}
