//! Which probes a pair of programs gets, after the drawn rounds.

use shardcheck_ir::ops::{BinaryOp, UnaryOp};
use shardcheck_ir::{ElementType, OpKind};

use super::Judgement;
use super::grade::Work;
use super::partition::promise;
use super::reference::Origin;
use super::trial::{Exact, Trial};
use crate::inputs::{Aims, Probe, Prober, longest_index};
use crate::machine::{Dependence, terms};
use crate::number::Arithmetic;
use crate::ops::Site;
use crate::ops::combiner::commutative_op;
use crate::tensor::Tensor;

/// Drawn rounds show each element of a maximum over fewer terms than this.
const LONG_CHOICE: f64 = 6.0;
/// Bounds on one search, in runs and in operations on elements.
const RUNS: (f64, f64) = (8.0, 600.0);
const WORK: f64 = 2e8;
/// Draws for a selection that some device has made one way only.
const MORE_DRAWS: u64 = 12;
/// Mixtures for any program that needs some, for one that hides most of its values, and for a
/// partition that takes risks of its own.
const MIXTURES: f64 = 12.0;
const HIDING_MIXTURES: f64 = 64.0;
const WARY_MIXTURES: f64 = 256.0;
/// What all of them may cost. Two are run in any case.
const MIXTURE_WORK: f64 = 1e7;

fn takes_floats(site: Site) -> bool {
    site.elements().next().is_some_and(|element| element.integer_range().is_none())
}

/// Whether each result is one of many elements.
fn picks_among_many(site: Site) -> bool {
    takes_floats(site)
        && match site.op.kind {
            OpKind::Reduce { .. } | OpKind::ReduceWindow { .. } => {
                Work::of(site, 0) == Work::Moves && terms(site) >= LONG_CHOICE
            }
            OpKind::Sort { .. } | OpKind::TopK { .. } => true,
            _ => false,
        }
}

/// Whether a value that is not finite can give a result that is.
fn looks_at_class(site: Site) -> bool {
    use UnaryOp::{IsFinite, IsInf, IsNegInf, IsPosInf};
    let tests = matches!(site.op.kind, OpKind::Unary(IsFinite | IsInf | IsNegInf | IsPosInf));
    tests || matches!(site.op.kind, OpKind::Compare { .. }) && takes_floats(site)
}

/// Whether the op's results, on ordinary inputs, show few of its operands' elements.
fn hides(site: Site) -> bool {
    matches!(site.op.kind, OpKind::Clamp | OpKind::Select) || saturates(site)
}

/// Whether the op reduces integers in such a way that a few of them settle its result.
fn saturates(site: Site) -> bool {
    use BinaryOp::{And, Multiply, Or};
    matches!(site.op.kind, OpKind::Reduce { .. } | OpKind::ReduceWindow { .. })
        && site.operand(0).element.integer_range().is_some()
        && matches!(commutative_op(&site.op.regions[0]), Some(And | Or | Multiply))
}

/// What an op does that is harmless on most inputs, and that partitioning has little need of.
#[derive(PartialEq)]
enum Risk {
    Narrows(ElementType),
    Promises,
    Bounds,
    TestsFloats,
    TestsEquality,
    Number(f64),
}

fn risk(site: Site) -> Option<Risk> {
    use shardcheck_ir::ops::Comparison::{Eq, Ne};
    match &site.op.kind {
        OpKind::Convert => {
            let [from, to] = [site.operand(0).element, site.result(0).element];
            let narrows = to.bits() < from.bits() || from.is_integer() && to.is_float();
            narrows.then_some(Risk::Narrows(to))
        }
        kind if promise(kind) != 0 => Some(Risk::Promises),
        OpKind::Binary(BinaryOp::Maximum | BinaryOp::Minimum) if site.result(0).rank() > 0 => {
            Some(Risk::Bounds)
        }
        OpKind::Compare { .. } if takes_floats(site) => Some(Risk::TestsFloats),
        OpKind::Compare { comparison_direction: Eq | Ne, .. } if site.result(0).rank() > 0 => {
            Some(Risk::TestsEquality)
        }
        OpKind::Constant(literal) => {
            literal.float(0).filter(|it| it.is_normal() && it.abs() != 1.0).map(Risk::Number)
        }
        _ => None,
    }
}

impl<'a> Trial<'a, '_, '_> {
    pub(super) fn prober(&self) -> Prober<'a> {
        let reference = self.reference;
        Prober::new(&reference.signature.arguments, &reference.roles, reference.options.seed)
    }

    /// Gives how many were run.
    pub(super) fn probe(&mut self) -> Result<usize, Judgement> {
        let mut prober = self.prober();
        let sites = || self.reference.sites.iter().chain(&self.partition.sites).copied();
        let mut probes = Vec::new();
        // Where the field agrees and steers nothing, the size of a float cannot matter.
        if self.dependence == Dependence::Steered || self.exact == Exact::Differed {
            if prober.groups().next().is_some() {
                probes.extend([
                    Probe::Scaled(4),
                    Probe::Scaled(10),
                    Probe::Shifted,
                    Probe::Scaled(-24),
                ]);
            }
            probes.extend(prober.groups().map(Probe::ZeroRows));
            if sites().any(looks_at_class) {
                let values = [f64::NAN, f64::INFINITY];
                probes.extend(
                    prober.groups().flat_map(|group| values.map(|it| Probe::Lone(group, it))),
                );
            }
            if sites().any(picks_among_many) {
                let pieces = &self.partition.placements.arguments;
                let spikes = prober.spikes(&[1.0, -1.0], |argument| &pieces[argument].local_shape);
                probes.extend(spikes.into_iter().take(self.affordable()));
            }
        }
        let steered = self.dependence >= Dependence::Indexed;
        if self.dependence == Dependence::Opaque && self.takes_integers() {
            probes.push(Probe::Equal(0));
        }
        if self.takes_integers() && sites().any(saturates) {
            let sparse = |usual| [1, 3, 12].map(|few| Probe::Sparse(usual, few));
            probes.extend([0, 1, -1].into_iter().flat_map(sparse));
        }
        let longest = sites().map(longest_index).max().unwrap_or(0);
        probes.extend(prober.long_loops(longest).flat_map(|probe| [probe; 2]));
        let mut count = self.run_probes(&prober, probes, 0)?;
        if !steered {
            return Ok(count + self.run_mixtures(&prober)?);
        }
        let mut aims = Aims::new(self.reference.signature.arguments.len());
        let ordinary = self.reference.inputs(Origin::Drawn(prober.ordinary(0)), Arithmetic::Wide);
        self.learn(&mut aims, &ordinary.tensors);
        let mut known = Aims::new(self.reference.signature.arguments.len());
        let mut read = 0;
        let most = self.affordable();
        for crossing in 0..most {
            // A region names its aims only once a run has entered it.
            self.entrants[read..].iter().for_each(|tensors| self.learn(&mut aims, tensors));
            read = self.entrants.len();
            if aims != known {
                known = aims.clone();
                let probes = prober.aim(&aims);
                count += self.run_probes(&prober, probes, count)?;
            }
            let source = &self.reference.simulator;
            let is_explored =
                source.unexplored().is_empty() && self.partition.simulator.unexplored().is_empty();
            let wanted = if source.has_steered_regions() { 3 * self.entrants.len() } else { 0 };
            if self.entrants.is_empty() || is_explored && crossing >= wanted {
                break;
            }
            // The latest first, since they reach deepest.
            let parent = &self.entrants[self.entrants.len() - 1 - crossing % self.entrants.len()];
            count += 1;
            self.wide(Origin::Made(&prober.crossed(parent, count as u64), Probe::Aimed(0)))?;
        }
        let equal = (0..if self.takes_integers() { 2 } else { 1 }).map(Probe::Equal);
        count += self.run_probes(&prober, equal, count)?;
        for draw in 0..MORE_DRAWS {
            let uneven = |(_, ways): &(Site, Vec<[bool; 2]>)| ways.iter().any(|it| *it != ways[0]);
            if !self.partition.simulator.selections().iter().any(uneven) {
                break;
            }
            self.wide(Origin::Drawn(prober.ordinary(draw)))?;
            count += 1;
        }
        Ok(count + self.run_mixtures(&prober)?)
    }

    /// Whether the per-device program takes a risk that the source does not, or takes it more often.
    fn is_rash(&self) -> bool {
        let mut written = Vec::from_iter(self.reference.sites.iter().copied().filter_map(risk));
        self.partition.sites.iter().copied().filter_map(risk).any(|risk| {
            let Some(at) = written.iter().position(|it| *it == risk) else { return true };
            // A constant is copied to where it is used.
            if !matches!(risk, Risk::Number(_)) {
                written.swap_remove(at);
            }
            false
        })
    }

    fn run_mixtures(&mut self, prober: &Prober) -> Result<usize, Judgement> {
        let sizes_matter = self.dependence == Dependence::Steered || self.exact == Exact::Differed;
        if !sizes_matter && (self.dependence < Dependence::Opaque || !self.takes_integers()) {
            return Ok(0);
        }
        let most = if self.is_rash() {
            WARY_MIXTURES
        } else if self.reference.sites.iter().copied().any(hides) {
            HIDING_MIXTURES
        } else {
            MIXTURES
        };
        let count = (MIXTURE_WORK / self.work.max(1.0)).clamp(2.0, most) as usize;
        for draw in 0..count {
            let (tensors, probe) = prober.mixed(&self.entrants, sizes_matter, draw as u64);
            self.wide(Origin::Made(&tensors, probe))?;
        }
        Ok(count)
    }

    pub(super) fn affordable(&self) -> usize {
        (WORK / self.work.max(1.0)).clamp(RUNS.0, RUNS.1) as usize
    }

    fn learn(&self, aims: &mut Aims, tensors: &[Tensor]) {
        let inputs =
            self.reference.inputs(Origin::Made(tensors, Probe::Aimed(0)), Arithmetic::Wide);
        let source = self.reference.traced(&inputs);
        aims.learn(&source.trace);
        if !source.results.is_empty() {
            drop(source);
            aims.learn(&self.partition.traced(&inputs, self.choices()).trace);
        }
    }

    fn run_probes(
        &mut self,
        prober: &Prober,
        probes: impl IntoIterator<Item = Probe>,
        before: usize,
    ) -> Result<usize, Judgement> {
        let mut count = 0;
        for probe in probes {
            count += 1;
            self.wide(Origin::Made(&prober.make(probe, (before + count) as u64), probe))?;
        }
        Ok(count)
    }
}
