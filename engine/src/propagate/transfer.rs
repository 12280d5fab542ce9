//! The transfer function of propagation: the new shardings of one op's tensors, given the old.
//!
//! Each factor has one *candidate*, a list of axes. Each tensor sets *limits*, and a limit can only
//! shorten a list. The two strategies differ in whose limits bind a tensor: everyone's in the basic
//! one, its own in the aggressive one.
//!
//! In `add(a: [{"x", "y"}, {?}], b: [{?}, {"y"}])` the first factor's candidate is `"x", "y"`, and
//! `b` limits it to `"x"`. So the result gets `"x"` from the basic strategy, and both axes from the
//! aggressive one.

use std::cmp::Reverse;

use shardcheck_ir::{Axes, AxisRef, Direction, Mesh, MeshId, Sharding, ShardingRule};
use smallvec::SmallVec;

use crate::axes;
use crate::projection::Projection;

pub(super) struct TransferFunction<'a> {
    pub rule: &'a ShardingRule,
    /// By factor.
    pub directions: &'a [Direction],
    pub elementwise: bool,
    pub aggressive: bool,
    /// Whether sub-axes must not spread.
    pub conservative: bool,
    pub meshes: &'a [Mesh],
}

struct Tensor<'a> {
    sharding: Option<&'a Sharding>,
    factors: Projection,
    grown: bool,
}

/// Why a tensor may take less than a whole candidate.
enum Limit<'a> {
    /// It has another use for these axes.
    Avoid(&'a [AxisRef]),
    /// The factor has minor ones in its dimension, so its shards must be even to be contiguous.
    Divide(usize),
    /// The factor has these axes, and can have no more.
    Keep(&'a [AxisRef]),
}

impl Limit<'_> {
    fn shorten(&self, list: &[AxisRef]) -> Axes {
        match *self {
            Self::Avoid(taken) => axes::prefix_clear_of(list, taken),
            Self::Divide(size) => axes::dividing_prefix(list, size).0,
            Self::Keep(held) => axes::common_prefix(list, held),
        }
    }
}

impl Tensor<'_> {
    fn along(&self, factor: usize) -> Option<&Axes> {
        self.factors.get(factor).map(|own| &own.axes)
    }

    fn limits(&self, factor: usize, size: usize) -> SmallVec<[Limit<'_>; 12]> {
        let mut limits = SmallVec::new();
        if let Some(own) = self.factors.get(factor) {
            if let Some(sharding) = self.sharding {
                limits.extend([&sharding.replicated[..], &sharding.unreduced].map(Limit::Avoid));
            }
            if !own.open || !own.overflow.is_empty() {
                limits.push(Limit::Keep(&own.axes));
            } else if !own.minor_most {
                limits.push(Limit::Divide(size));
            }
        }
        for other in self.factors.0.iter().filter(|other| other.factor != factor) {
            limits.extend([&other.overflow[..], &other.axes].map(Limit::Avoid));
        }
        limits
    }
}

/// The one mesh that some shardings share; an empty mesh goes with any. Import has merged equal meshes.
pub(super) fn common_mesh<'a>(
    meshes: &[Mesh],
    shardings: impl IntoIterator<Item = &'a Sharding>,
) -> Option<MeshId> {
    let mut ids = shardings
        .into_iter()
        .map(|sharding| sharding.mesh)
        .filter(|id| !meshes[id.0 as usize].is_empty());
    ids.next().filter(|&first| ids.all(|id| id == first))
}

impl TransferFunction<'_> {
    /// The tensors that change, counting operands and then results, with their new shardings.
    pub(super) fn apply(&self, shardings: &[Option<&Sharding>]) -> Vec<(usize, Sharding)> {
        let mesh = common_mesh(self.meshes, shardings.iter().copied().flatten());
        let Some(mesh) = mesh.filter(|mesh| !self.meshes[mesh.0 as usize].is_maximal()) else {
            return Vec::new();
        };
        let factors = &self.rule.factors;
        let mappings = self.rule.operands.iter().chain(&self.rule.results);
        let mut tensors = Vec::with_capacity(shardings.len());
        for (&sharding, dims) in shardings.iter().zip(mappings.clone()) {
            let factors = Projection::of(sharding, dims, factors);
            tensors.push(Tensor { sharding, factors, grown: false });
        }
        for (factor, candidate) in self.candidates(&tensors) {
            self.distribute(factor, &candidate, &mut tensors, &self.meshes[mesh.0 as usize]);
        }
        let mut changes = Vec::new();
        for (index, (tensor, dims)) in tensors.iter().zip(mappings).enumerate() {
            let Some(dims) = tensor.grown.then(|| tensor.factors.dims(dims, factors)) else {
                continue;
            };
            // Axes on a minor factor do not show until the major ones are full.
            let shows = match tensor.sharding {
                Some(old) => old.dims != dims || old.mesh != mesh,
                None => dims.iter().any(|dim| !dim.axes.is_empty()),
            };
            if shows {
                let mut new = tensor.sharding.cloned().unwrap_or(Sharding::new(mesh, Vec::new()));
                new.mesh = mesh;
                new.dims = dims;
                changes.push((index, new));
            }
        }
        changes
    }

    /// Each factor that has something to spread. Of two that want one axis, the earlier gets it.
    fn candidates(&self, tensors: &[Tensor]) -> SmallVec<[(usize, Axes); 4]> {
        let (operands, results) = tensors.split_at(self.rule.operands.len());
        let mut candidates = SmallVec::<[_; 4]>::new();
        for (factor, direction) in self.directions.iter().enumerate() {
            let (sources, sinks) = match direction {
                Direction::None => continue,
                Direction::Forward => (operands, results),
                Direction::Backward => (results, operands),
                Direction::Both => (tensors, &[][..]),
            };
            let [sources, sinks] = [sources, sinks]
                .map(|side| side.iter().filter_map(move |tensor| tensor.along(factor)));
            let candidate = axes::consensus(sources, sinks);
            candidates.extend((!candidate.is_empty()).then_some((factor, candidate)));
        }
        if self.aggressive && candidates.len() > 1 {
            let elements = |tensor: &Tensor| {
                let sizes = tensor.factors.0.iter().map(|own| self.rule.factors[own.factor].size);
                sizes.fold(1, usize::saturating_mul)
            };
            // The largest tensors keep their layout, since they cost most to reshard.
            candidates.sort_by_cached_key(|(factor, candidate)| {
                let shards = if self.elementwise { axes::count(candidate) } else { 0 };
                let holds = |tensor: &Tensor| {
                    tensor.along(*factor).is_some_and(|own| axes::is_prefix(candidate, own))
                };
                let holders = tensors.iter().zip(0..).filter(|(tensor, _)| holds(tensor));
                Reverse(holders.map(|(tensor, at)| (elements(tensor), shards, Reverse(at))).max())
            });
        }
        candidates
    }

    /// Gives each tensor as much of the candidate as the limits that bind it leave.
    fn distribute(&self, factor: usize, candidate: &Axes, tensors: &mut [Tensor], mesh: &Mesh) {
        let size = self.rule.factors[factor].size;
        let operands = self.rule.operands.len();
        // A group takes the same axes. Results come first, since they may hold back the operands.
        let group_size = if self.aggressive { 1 } else { tensors.len() };
        for first in (0..tensors.len()).step_by(group_size).rev() {
            let group = first..first + group_size;
            let limits = tensors[group.clone()].iter().flat_map(|each| each.limits(factor, size));
            let mut share = limits.fold(candidate.clone(), |list, limit| limit.shorten(&list));
            if self.conservative {
                let is_whole = |part: &AxisRef| *part == mesh.axis(part.axis as usize);
                share = share.into_iter().take_while(is_whole).collect();
            }
            // An element-wise op would only have to gather an axis that its result lacks.
            if self.aggressive && self.elementwise && first < operands {
                let results = tensors[operands..].iter().filter_map(|result| result.along(factor));
                share = results
                    .fold(&share, |list, own| if axes::is_prefix(own, list) { own } else { list })
                    .clone();
            }
            for tensor in &mut tensors[group] {
                tensor.grown |= tensor.factors.extend(factor, &share);
            }
        }
    }
}
