//! Both judges on the same partitions, right and spoiled.

use std::collections::BTreeMap;

use shardcheck::campaign::Programs;
use shardcheck::target::Target;
use shardcheck_ir::{Module, PerDevice};
use shardcheck_oracle::{Judgement, Options, Reference};
use shardcheck_prover::{Conclusion, prove};
use shardcheck_smith::spoil;

/// How many spoiled copies each partition gets.
const SPOILS: u64 = 4;

#[derive(Debug, Default)]
pub struct Tally {
    /// By what the oracle said, and what the prover did.
    pub counts: BTreeMap<(&'static str, &'static str), usize>,
    /// Proofs against a finding, and refutations of what a compiler got right.
    pub conflicts: Vec<String>,
    spoiled: bool,
}

impl Tally {
    fn judge(&mut self, name: &str, program: &Module, partition: &PerDevice) {
        // A spoiled loop may never end.
        let mut options = Options::default();
        options.limits.iterations = 10_000;
        let judgement = Reference::new(program, &options).map(|it| it.judge(partition));
        let tested = match judgement {
            Ok(Judgement::Agree(_)) => "right",
            Ok(Judgement::Inconclusive(_)) | Err(_) => "untested",
            Ok(_) => "wrong",
        };
        let conclusion = prove(program, partition);
        let deduced = match conclusion {
            Conclusion::Proved => "proved",
            Conclusion::Refuted(_) => "refuted",
            Conclusion::Open(_) => "open",
        };
        // A flaw can be real and yet change no result, as before a product with zero.
        if (tested, deduced) == ("wrong", "proved")
            || (!self.spoiled && (tested, deduced) == ("right", "refuted"))
        {
            self.conflicts.push(format!("{name}: {tested}, and {conclusion:?}"));
        }
        *self.counts.entry((tested, deduced)).or_default() += 1;
    }

    /// Of the partitions that the oracle found `tested`.
    pub fn share(&self, tested: &'static str, deduced: &'static str) -> f64 {
        let all = self.counts.iter().filter(|(key, _)| key.0 == tested).map(|(_, count)| count);
        let part = self.counts.get(&(tested, deduced)).copied().unwrap_or(0);
        part as f64 / all.sum::<usize>() as f64
    }

    /// What `target` makes of generated programs. With `spoiled`, copies of that with one flaw each.
    pub fn of(target: &mut dyn Target, seed: u64, count: u64, spoiled: bool) -> Self {
        let mut tally = Self { spoiled, ..Self::default() };
        let mut programs = Programs::default();
        programs.seed = seed;
        for index in 0..count {
            let program = programs.get(index);
            let Ok(right) = target.compile(&program) else { continue };
            if !spoiled {
                tally.judge(&format!("program {index}"), &program, &right);
                continue;
            }
            for spoiled in
                (0..SPOILS).filter_map(|draw| spoil(&right, seed + index * SPOILS + draw))
            {
                let name = format!("program {index}, {}", spoiled.flaw.name());
                tally.judge(&name, &program, &spoiled.partition);
            }
        }
        tally
    }
}
