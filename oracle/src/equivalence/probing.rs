//! Which probes a pair of programs gets, after the drawn rounds.

use shardcheck_ir::OpKind;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::Judgement;
use super::grade::Work;
use super::reference::Origin;
use super::trial::{Exact, LONG_RUN, Trial};
use crate::inputs::{Aims, Probe, Prober, Round, longest_index};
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
/// The fewest and the most mixtures, and what all of them may cost, with the devices' runs and the
/// noisy ones.
const MIXTURES: (usize, usize) = (2, 400);
const MIXTURE_WORK: f64 = 5e7;
/// The most for a program that nothing steers, and that agrees in exact arithmetic.
const SMOOTH_MIXTURES: usize = 24;

fn takes_floats(site: Site) -> bool {
    site.elements().next().is_some_and(|element| element.integer_range().is_none())
}

/// Whether the op may give its initial value, or one of its elements.
fn picks(site: Site) -> bool {
    matches!(site.op.kind, OpKind::Reduce { .. } | OpKind::ReduceWindow { .. })
        && takes_floats(site)
        && Work::of(site, 0) == Work::Moves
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
    tests
        || matches!(site.op.kind, OpKind::Compare { .. } | OpKind::TopK { .. })
            && takes_floats(site)
}

/// Whether the op reduces integers in such a way that a few of them settle its result.
fn saturates(site: Site) -> bool {
    use BinaryOp::{And, Multiply, Or};
    matches!(site.op.kind, OpKind::Reduce { .. } | OpKind::ReduceWindow { .. })
        && site.operand(0).element.integer_range().is_some()
        && matches!(commutative_op(&site.op.regions[0]), Some(And | Or | Multiply))
}

fn divisions(sites: &[Site]) -> usize {
    sites.iter().filter(|site| site.op.kind == OpKind::Binary(BinaryOp::Divide)).count()
}

impl<'a> Trial<'a, '_, '_> {
    pub(super) fn prober(&self) -> Prober<'a> {
        let reference = self.reference;
        Prober::new(&reference.signature.arguments, &reference.roles, reference.options.seed)
    }

    /// Ordinary inputs, and then those that entered a region which no others had.
    pub(super) fn ways_in(&self) -> impl Iterator<Item = Origin<'_>> {
        let entrants = self.entrants.iter().map(|tensors| Origin::Made(tensors, Probe::Aimed(0)));
        [Origin::Drawn(self.prober().ordinary(0))].into_iter().chain(entrants)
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
            if sites().any(picks) {
                probes
                    .extend([-1024.0, -1e30, f64::NEG_INFINITY, f64::INFINITY].map(Probe::Beyond));
            }
            if sites().any(picks_among_many) {
                let pieces = &self.partition.placements.arguments;
                let spikes = prober.spikes(&[1.0, -1.0], |argument| &pieces[argument].local_shape);
                probes.extend(spikes.into_iter().take(self.affordable()));
            }
        } else if divisions(&self.partition.sites) > divisions(&self.reference.sites) {
            // A divisor that cancels in the field may still be zero.
            probes.extend(prober.groups().map(Probe::ZeroRows));
        }
        if self.dependence >= Dependence::Opaque {
            let values = [f64::NAN, f64::INFINITY];
            let count = if self.work > LONG_RUN && !sites().any(looks_at_class) { 0 } else { 2 };
            let lone = |group| values.into_iter().take(count).map(move |it| Probe::Lone(group, it));
            probes.extend(prober.groups().flat_map(lone));
        } else if self.work <= LONG_RUN && self.wants(Round::SPECIAL) {
            // What cancels in the field still hands on a NaN, and many at once fill every result.
            probes.extend(prober.groups().flat_map(|group| [Probe::Lone(group, f64::NAN); 4]));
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
        let mut count = self.run_probes(&prober, probes.iter().copied(), 0)?;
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
        if self.reference.simulator.has_steered_regions() {
            // The first probes took whichever branches their scalars were drawn for.
            let entrants = self.entrants.clone();
            let pairs = entrants.iter().rev().flat_map(|it| probes.iter().map(move |&p| (it, p)));
            for (entrant, probe) in pairs.take(most) {
                count += 1;
                self.wide(Origin::Made(&prober.behind(entrant, probe, count as u64), probe))?;
            }
        }
        let equal = (0..if self.takes_integers() { 2 } else { 1 }).map(Probe::Equal);
        count += self.run_probes(&prober, equal, count)?;
        Ok(count + self.run_mixtures(&prober)?)
    }

    /// As many as are cheap, and then more while some decision has not gone each way.
    fn run_mixtures(&mut self, prober: &Prober) -> Result<usize, Judgement> {
        if self.dependence < Dependence::Opaque && self.exact != Exact::Differed {
            return Ok(0);
        }
        let run = |trial: &mut Self, draw: usize| {
            let (tensors, probe) = prober.mixed(&trial.entrants, draw as u64);
            trial.wide(Origin::Made(&tensors, probe))
        };
        let is_smooth = self.dependence == Dependence::Opaque && self.exact == Exact::Agreed;
        let most = if is_smooth { SMOOTH_MIXTURES } else { MIXTURES.1 };
        let spent = |trial: &Self| {
            trial.reference.simulator.spent.get() + trial.partition.simulator.spent.get()
        };
        let (before, mut cheap) = (spent(self), 0);
        while cheap < MIXTURES.0 || cheap < most && spent(self) - before < MIXTURE_WORK {
            run(self, cheap)?;
            cheap += 1;
        }
        let unexercised = self.unexercised();
        let mut count = cheap;
        loop {
            self.unexercised = self.causes(&unexercised);
            let is_spent =
                count >= cheap + RUNS.0 as usize && spent(self) - before > 10.0 * MIXTURE_WORK;
            if self.unexercised.is_empty() || is_spent || count == cheap + 4 * self.affordable() {
                return Ok(count);
            }
            run(self, count)?;
            count += 1;
        }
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
