//! Says whether a per-device program computes what the unsharded program does.
//!
//! The first round runs in the exact arithmetic, and shows how the results depend on the inputs.
//! That decides how many more rounds are worth running, and in which arithmetic. Only a
//! difference in real numbers that rounding does not explain is ever called wrong.
//!
//! It cannot prove anything about a program that compares or indexes by its inputs. There it
//! tests, with inputs chosen to be awkward.

mod bounds;
mod carriers;
mod constants;
mod coverage;
mod decisions;
mod differences;
mod divergence;
mod effects;
mod equalities;
mod fingerprints;
mod grade;
mod inspection;
mod judgement;
mod partition;
mod precision;
mod probing;
mod ranges;
mod reference;
mod rounding;
mod trial;

use rustc_hash::FxHashSet;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};
use shardcheck_ir::{ElementType, Literal, OpKind, PerDevice};

use crate::inputs::{self, Round, Values};
use crate::machine::{Dependence, Executor, is_hashed};
use crate::number::{Arithmetic, PartialWindows};
use crate::ops::Site;
use crate::stop::{Cause, Limits};
use crate::taint;
pub use judgement::{Agreement, Divergence, Evidence, Fault, Judgement, MeshMap, Witness};
use partition::{Partition, UNSETTLED};
use reference::Origin;
pub use reference::Reference;
use trial::{Exact, LONG_RUN, Loops, Trial};

/// Rounds past the standard ones: where one round is a thin sample, and at most.
const EXTRA_ROUNDS: usize = 6;
const MAX_EXTRA_ROUNDS: usize = 24;
const SPOT_ROUNDS: usize = 2;
/// A bound weaker than `2^-PROOF_BITS` is not called a proof.
const PROOF_BITS: f64 = 20.0;

#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    pub seed: u64,
    /// They replace the drawn rounds, and the verdict is then about them alone.
    pub inputs: Option<Vec<Literal>>,
    pub limits: Limits,
    /// Whether programs that are proved equal get only a [spot check](Reference::spot_check).
    pub trusts_proofs: bool,
}

impl Reference<'_> {
    /// Whether `program`, run on every device, computes this program's results.
    pub fn judge(&self, program: &PerDevice) -> Judgement {
        self.judge_by(program, None)
    }

    /// The same, with `executor` running the ops of the per-device entry function.
    pub fn judge_with(&self, program: &PerDevice, executor: &Executor) -> Judgement {
        self.judge_by(program, Some(executor))
    }

    /// Runs the first drawn rounds alone, and gives their number. It may find a fault, but it is
    /// too little for an agreement to rest on.
    pub fn spot_check(&self, program: &PerDevice) -> Result<usize, Judgement> {
        let check = || {
            let partition = Partition::new(self, program, None)?;
            let mut trial = Trial::new(self, &partition);
            let mut rounds = 0;
            while rounds < SPOT_ROUNDS && trial.wants(rounds) {
                trial.round(Round::new(self.options.seed, rounds))?;
                rounds += 1;
            }
            Ok(rounds)
        };
        check().map_err(|it: Judgement| it.traced(self.simulator.module, &program.module))
    }

    fn judge_by(&self, program: &PerDevice, executor: Option<&Executor>) -> Judgement {
        let judge = || {
            let partition = Partition::new(self, program, executor)?;
            Trial::new(self, &partition).conclude()
        };
        judge()
            .map_or_else(|it| it.traced(self.simulator.module, &program.module), Judgement::Agree)
    }
}

fn find<'m>(sites: &[Site<'m>], is_wanted: fn(&OpKind) -> bool) -> Option<Site<'m>> {
    sites.iter().copied().find(|site| is_wanted(&site.op.kind))
}

impl Trial<'_, '_, '_> {
    fn round(&mut self, round: Round) -> Result<(), Judgement> {
        let field_can_tell =
            |trial: &Self| trial.dependence < Dependence::Steered && trial.exact != Exact::Differed;
        let try_exact =
            round.values != Values::Special && (round.number == 0 || field_can_tell(self));
        if try_exact && self.exact(Origin::Drawn(round))? && field_can_tell(self) {
            return Ok(());
        }
        self.wide(Origin::Drawn(round))
    }

    fn takes(&self, kind: impl Fn(ElementType) -> bool) -> bool {
        self.reference.signature.arguments.iter().any(|ty| kind(ty.element) && ty.elements() > 0)
    }

    fn takes_integers(&self) -> bool {
        self.takes(|element| element.integer_range().is_some())
    }

    /// Whether a round could show anything that the earlier ones have not.
    fn wants(&self, number: usize) -> bool {
        let reference = self.reference;
        let unsettled = self.exact == Exact::Differed || !self.coverage.is_full();
        let steered = self.dependence >= Dependence::Indexed
            || (self.dependence == Dependence::Opaque && self.takes_integers());
        match number.checked_sub(Round::STANDARD) {
            _ if number == 0 => true,
            _ if !self.takes(|_| true) => false,
            None if number == Round::SPECIAL => {
                let cancels = |kind: &OpKind| {
                    matches!(
                        kind,
                        OpKind::Binary(BinaryOp::Subtract) | OpKind::Unary(UnaryOp::Negate)
                    )
                };
                unsettled
                    || self.dependence > Dependence::Additive
                    || find(&self.partition.sites, cancels).is_some()
            }
            None => steered || unsettled,
            Some(extra) => {
                let most = match self.work > LONG_RUN {
                    true => EXTRA_ROUNDS / 3,
                    // A boolean in the wrong place is right in every other round.
                    false if self.takes(|element| element == ElementType::Bool) => MAX_EXTRA_ROUNDS,
                    false => EXTRA_ROUNDS,
                };
                let thin = inputs::is_thin(&reference.signature.arguments, &reference.roles)
                    || reference.signature.results.iter().any(|ty| ty.element == ElementType::Bool);
                // The first round's integers are as large as their type allows; this one's are not.
                (extra == 0 && steered && self.takes_integers())
                    || (extra < most
                        && (thin
                            || unsettled
                            || (steered && !reference.simulator.unexplored().is_empty())))
                    || !self.coverage.gaps(reference, true).is_empty()
            }
        }
    }

    /// Gives how many sets of inputs were tried.
    fn run_rounds(&mut self) -> Result<usize, Judgement> {
        let reference = self.reference;
        let dropping = self.partial_windows;
        let mut rounds = 0;
        if let Some(given) = &reference.options.inputs {
            self.wide(Origin::Given(given))?;
            self.exact(Origin::Given(given))?;
            rounds = 1;
        }
        for number in
            (0..Round::STANDARD + MAX_EXTRA_ROUNDS).filter(|_| reference.options.inputs.is_none())
        {
            if !self.wants(number) {
                if number >= Round::STANDARD { break } else { continue }
            }
            let round = Round::new(reference.options.seed, number);
            self.round(round)?;
            rounds += 1;
            if self.loops != Loops::Ran
                && inputs::has_several_counters(&reference.signature.arguments, &reference.roles)
            {
                self.round(round.falling())?;
                rounds += 1;
            }
        }
        if reference.options.inputs.is_none() && self.takes(|_| true) {
            rounds += self.probe()?;
        }
        if self.partial_windows == dropping { Ok(rounds) } else { self.run_rounds() }
    }

    fn evidence(&self) -> Evidence {
        // Schwartz-Zippel, for the difference's numerator and for each denominator.
        let bits = (61.0 - (2.0 * self.degree.max(1.0)).log2()).floor();
        let drawn = self.reference.options.inputs.is_none();
        let provable = drawn
            && self.dependence <= Dependence::Rational
            && !self.takes_integers()
            && !self.read_poison();
        match self.exact {
            Exact::Agreed if provable && bits >= PROOF_BITS => {
                Evidence::Proof { bits: bits as u32 }
            }
            Exact::Agreed => Evidence::Exact,
            Exact::Silent | Exact::Differed => Evidence::Numeric,
        }
    }

    /// Whether the field may tell apart what real numbers cannot: the compiler has rounded a
    /// constant, or has rewritten a function that the field only hashes.
    fn field_may_differ(&self) -> bool {
        let functions = |sites: &[Site]| -> FxHashSet<String> {
            sites
                .iter()
                .filter(|&&site| is_hashed(site))
                .map(|site| site.function.op_name(site.op))
                .collect()
        };
        self.exact == Exact::Differed
            && (functions(&self.reference.sites) != functions(&self.partition.sites)
                || !self.partition.rounded(self.reference).is_empty())
    }

    fn read_poison(&self) -> bool {
        self.marks_on_devices & taint::POISON != 0
    }

    fn notes(&self) -> Vec<Cause> {
        let mut notes: Vec<_> = self.coverage.notes().collect();
        let mut named = Vec::new();
        for call in
            self.reference.simulator.stand_ins().all.iter().filter(|it| !it.is_replaced.get())
        {
            let name = &call.call.call_target_name;
            let of = if call.slices.count() > 0 {
                "each batch slice of its operands"
            } else {
                "its operands"
            };
            if !named.contains(&(name, of)) {
                named.push((name, of));
                notes.push(Cause::new(
                    call.site.op.origin.position,
                    format!("@{name} is taken on trust, as a fixed function of {of}"),
                ));
            }
        }
        if self.read_poison() {
            notes.push(Cause::unplaced("padding flows into the results, and none of the values that it was given changed them"));
        }
        if self.partial_windows == PartialWindows::Dropped {
            notes.push(Cause::unplaced("the partition is right only where a scatter drops a window that is partly out of bounds, as XLA does"));
        }
        notes
    }

    fn conclude(mut self) -> Result<Agreement, Judgement> {
        let reference = self.reference;
        let partition = self.partition;
        let generates = |kind: &OpKind| matches!(kind, OpKind::RngBitGenerator { .. });
        if let (Some(site), None) =
            (find(&reference.sites, generates), find(&partition.sites, generates))
        {
            let cause = site
                .cause("is gone from the per-device program, and its stream is the compiler's own");
            return Err(Judgement::Inconclusive(vec![cause]));
        }
        let rounds = self.run_rounds()?;
        let findings = self.inspect();
        let ran_as_written = !findings.losses.is_empty();
        if ran_as_written {
            self.show(&findings.losses)?;
        }
        let mut untried = findings.untried;
        if reference.options.inputs.is_none() {
            let unshown = findings.losses.iter().find(|loss| loss.holds_floats);
            untried.extend(unshown.map(|loss| {
                judgement::per_device(loss.site.cause("keeps less than the source gives this value, and no input showed that in a result"))
            }));
            let cause = |site: Site| {
                site.cause("has a region that no input entered; give some that do with --inputs")
            };
            untried.extend(reference.simulator.unexplored().into_iter().map(cause));
            if untried.is_empty() {
                untried.append(&mut self.unexercised);
                untried.extend(self.changed_equality());
                let causes = partition.simulator.open_causes(self.marks_on_devices & UNSETTLED);
                untried.extend(causes.into_iter().map(judgement::per_device));
                untried.extend(
                    partition
                        .simulator
                        .unexplored()
                        .into_iter()
                        .map(cause)
                        .map(judgement::per_device),
                );
            }
        }
        let gaps = self.coverage.gaps(reference, self.exact != Exact::Differed);
        match &self.loops {
            Loops::Endless(cause)
                if self.wide_rounds == 0
                    && (self.exact != Exact::Agreed || self.dependence == Dependence::Steered) =>
            {
                return Err(Judgement::Inconclusive(vec![cause.clone()]));
            }
            _ if !gaps.is_empty() => return Err(Judgement::Inconclusive(gaps)),
            _ if !untried.is_empty() => return Err(Judgement::Inconclusive(untried)),
            _ if self.exact == Exact::Differed
                && self.dependence < Dependence::Steered
                && !self.field_may_differ() =>
            {
                let message = "the programs differ in exact arithmetic, and no input showed a difference that rounding does not explain";
                return Err(Judgement::Inconclusive(vec![Cause::unplaced(message)]));
            }
            _ => {}
        }
        let used = [
            (Arithmetic::AsWritten, ran_as_written),
            (Arithmetic::Wide, self.wide_rounds > 0),
            (Arithmetic::Exact, self.exact != Exact::Silent),
        ];
        Ok(Agreement {
            evidence: self.evidence(),
            devices: partition.program.layouts.device_count,
            ops: reference.sites.len(),
            per_device_ops: partition.sites.len(),
            collectives: partition
                .sites
                .iter()
                .filter(|site| matches!(site.op.kind, OpKind::Collective(_)))
                .count(),
            rounds,
            arithmetics: used
                .into_iter()
                .filter_map(|(arithmetic, ran)| ran.then_some(arithmetic))
                .collect(),
            notes: self.notes(),
        })
    }
}
