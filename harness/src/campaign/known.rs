//! Findings that a campaign need not report again, and should spend little time on.

use std::collections::BTreeSet;
use std::sync::Arc;

use shardcheck_ir::Module;

use super::causes::Causes;
use super::guide::Guide;
use super::programs::{Programs, Sprout};
use crate::check::{Signature, Verdict};
use crate::drivers::{switches, xla_options};
use crate::features::{Sharded, decided, rarities, sharded_ops};

/// One program in this many is never steered, so that another fault behind a known trigger shows.
const UNSTEERED: u64 = 13;
const MAX_REDRAWS: u64 = 32;

/// A program with a finding that has been seen before.
#[derive(Clone, Debug)]
pub struct Known {
    pub program: Module,
    pub verdict: Verdict,
    /// Whether the program is as small as it gets, which saves reducing it at each start.
    pub is_reduced: bool,
    /// Whether the finding shows only in some checks.
    pub is_flaky: bool,
}

/// What a program must have to show a known finding, as far as one example can tell.
struct Trigger {
    /// Each op's name, with its features and kinds of sharding.
    ops: Vec<(String, Vec<&'static str>)>,
    rarities: Vec<&'static str>,
}

/// A campaign's program.
pub(super) struct Drawn {
    pub index: u64,
    /// How many were passed over for it.
    pub redraws: u64,
    pub sprout: Sprout,
}

#[derive(Default)]
pub(super) struct Steering {
    pub signatures: BTreeSet<Signature>,
    /// The options that could be drawn, and that the target's release does not know.
    pub refused: Vec<(&'static str, &'static str)>,
    /// Where the compiler's code is watched.
    pub guide: Option<Arc<Guide>>,
    pub causes: Causes,
    triggers: Vec<Trigger>,
}

impl Steering {
    pub(super) fn avoid(&mut self, program: &Module) {
        let Some(decided) = decided(program) else { return };
        let describe = |op: Sharded| (op.name, [op.features, op.kinds].concat());
        let ops: Vec<_> = sharded_ops(&decided).into_iter().map(describe).collect();
        let rarities = rarities(&decided);
        // Every program reshards, so that alone is nothing to steer around.
        if !ops.is_empty() || !rarities.is_empty() {
            self.triggers.push(Trigger { ops, rarities });
        }
    }

    pub(super) fn draw(&self, programs: &Programs, index: u64) -> Drawn {
        let draw = |attempt| {
            let offspring =
                self.guide.as_ref().and_then(|it| it.offspring(programs, index, attempt));
            offspring.unwrap_or_else(|| programs.draw(index, attempt))
        };
        let mut redraws = 0;
        let mut sprout = draw(0);
        while redraws < MAX_REDRAWS
            && !index.is_multiple_of(UNSTEERED)
            && self.is_triggered_by(&sprout.program)
        {
            redraws += 1;
            sprout = draw(redraws);
        }
        if !self.refused.is_empty() {
            let options =
                switches::avoiding(xla_options::of_program(&sprout.program), &self.refused);
            sprout.program = xla_options::carrying(&sprout.program, &options);
        }
        Drawn { index, redraws, sprout }
    }

    fn is_triggered_by(&self, program: &Module) -> bool {
        let Some(decided) = self.triggers.first().and_then(|_| decided(program)) else {
            return false;
        };
        let ops = sharded_ops(&decided);
        let rarities = rarities(&decided);
        let is_present = |(name, facts): &(String, Vec<&str>)| {
            let mut named = ops.iter().filter(|op| op.name == *name);
            named.any(|op| {
                facts.iter().all(|fact| op.features.contains(fact) || op.kinds.contains(fact))
            })
        };
        self.triggers.iter().any(|trigger| {
            trigger.ops.iter().all(is_present)
                && trigger.rarities.iter().all(|it| rarities.contains(it))
        })
    }
}
