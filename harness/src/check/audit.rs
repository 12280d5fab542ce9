//! Checks each judge by the other, on right partitions and on spoiled ones.

use shardcheck_ir::{Module, PerDevice};
use shardcheck_oracle::{Cause, Judgement, Reference};
use shardcheck_prover::{Conclusion, prove};
use shardcheck_smith::spoil;

use super::proved::insisting;
use super::{Options, Outcome, Verdict};

/// A spoiled loop may never end.
const ITERATIONS: u64 = 10_000;

/// What each judge says of one partition.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opinions {
    pub deduced: Conclusion,
    /// `None` where the prover claims nothing.
    pub tested: Option<Judgement>,
}

impl Opinions {
    pub fn of(program: &Module, partition: &PerDevice) -> Self {
        let deduced = prove(program, partition);
        let mut options = Options::default();
        options.limits.iterations = ITERATIONS;
        let test = || {
            Reference::new(program, &options).map_or_else(Judgement::from, |it| it.judge(partition))
        };
        let tested = match deduced {
            Conclusion::Proved => Some(test()),
            Conclusion::Refuted(_) => Some(insisting(test(), program, partition, &options)),
            Conclusion::Open(_) => None,
        };
        Self { tested, deduced }
    }

    /// A finding against shardcheck itself.
    pub fn conflict(&self) -> Option<Outcome> {
        let (kind, detail) = match (&self.deduced, self.tested.as_ref()?) {
            (Conclusion::Refuted(refutation), Judgement::Agree(_)) => {
                ("a refutation that no input confirms", refutation.to_string())
            }
            (_, Judgement::Agree(_) | Judgement::Inconclusive(_)) => return None,
            (Conclusion::Proved, tested) => {
                ("a proof against a witness", Outcome::from(tested.clone()).to_string())
            }
            _ => return None,
        };
        let kind = format!("a fault of shardcheck's own, {kind}");
        Some(Outcome::new(
            Verdict::Crash,
            &kind,
            vec![Cause::unplaced(format!("{kind}: {detail}"))],
        ))
    }
}

/// The first conflict on `spoils` copies of `partition` that have one flaw each. Its last cause is
/// that copy's text.
pub(crate) fn conflict(program: &Module, partition: &PerDevice, spoils: u64) -> Option<Outcome> {
    // Each program gets other flaws, and the same ones each time.
    let first = partition.module.functions.iter().map(|it| it.values.len() as u64).sum::<u64>();
    (0..spoils).filter_map(|draw| spoil(partition, first * spoils + draw)).find_map(|spoiled| {
        let mut outcome = Opinions::of(program, &spoiled.partition).conflict()?;
        let text = format!("with the flaw \"{}\":\n{}", spoiled.flaw, spoiled.partition.module);
        outcome.causes.push(Cause::unplaced(text));
        Some(outcome)
    })
}
