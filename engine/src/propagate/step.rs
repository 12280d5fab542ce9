//! One step of propagation: the new shardings of one op's tensors, given the old.
//!
//! For each factor the tensors first agree on the axes to offer. Then the *basic* strategy drops
//! whatever any one tensor cannot take, and the *aggressive* one lets each take what it can.

use std::cmp::Reverse;

use shardcheck_ir::{Axes, AxisRef, Direction, Mesh, MeshId, Sharding, ShardingRule};
use smallvec::SmallVec;

use crate::axes;
use crate::projection::Projection;

pub(super) struct Step<'a> {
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
    changed: bool,
}

/// The one mesh that some shardings share; an empty mesh goes with any. Import has merged equal meshes.
pub(crate) fn common_mesh<'a>(
    meshes: &[Mesh],
    shardings: impl IntoIterator<Item = &'a Sharding>,
) -> Option<MeshId> {
    let mut ids = shardings
        .into_iter()
        .map(|sharding| sharding.mesh)
        .filter(|id| !meshes[id.0 as usize].is_empty());
    ids.next().filter(|&first| ids.all(|id| id == first))
}

impl Step<'_> {
    /// For operands and then results, the new sharding if there is one.
    pub(super) fn run(&self, shardings: &[Option<&Sharding>]) -> Vec<(usize, Sharding)> {
        let mesh = common_mesh(self.meshes, shardings.iter().copied().flatten());
        let Some(mesh) = mesh.filter(|mesh| !self.meshes[mesh.0 as usize].is_maximal()) else {
            return Vec::new();
        };
        let mappings = || self.rule.operands.iter().chain(&self.rule.results);
        let project = |(&sharding, dims): (_, &Vec<_>)| Tensor {
            sharding,
            factors: Projection::of(sharding, dims, &self.rule.factors),
            changed: false,
        };
        let mut tensors: Vec<_> = shardings.iter().zip(mappings()).map(project).collect();
        if self.aggressive {
            self.aggressively(&mut tensors, mesh)
        } else {
            self.basically(&mut tensors, mesh)
        }

        let updated = |(index, (tensor, dims)): (usize, (&Tensor, &Vec<_>))| {
            let dims = tensor.factors.dims(dims, &self.rule.factors);
            let mut new =
                tensor.sharding.cloned().unwrap_or_else(|| Sharding::new(mesh, Vec::new()));
            let same = tensor.sharding.map_or(dims.iter().all(|dim| dim.axes.is_empty()), |old| {
                old.dims == dims && old.mesh == mesh
            });
            (new.mesh, new.dims) = (mesh, dims);
            (!same).then_some((index, new))
        };
        tensors
            .iter()
            .zip(mappings())
            .enumerate()
            .filter(|(_, (tensor, _))| tensor.changed)
            .filter_map(updated)
            .collect()
    }

    /// The longest list of axes that no tensor contradicts, lengthened only by those upstream.
    fn offer(&self, tensors: &[Tensor], factor: usize) -> Axes {
        let (operands, results) = tensors.split_at(self.rule.operands.len());
        let (upstream, downstream) = match self.directions[factor] {
            Direction::None => return Axes::new(),
            Direction::Backward => (results, operands),
            Direction::Forward | Direction::Both => (operands, results),
        };
        let mut offer = Axes::new();
        let mut contradicted = false;
        for (side, may_lengthen) in
            [(upstream, true), (downstream, self.directions[factor] == Direction::Both)]
        {
            for own in side.iter().filter_map(|tensor| tensor.factors.get(factor)) {
                if axes::is_prefix(&offer, &own.axes) {
                    if may_lengthen && !contradicted {
                        offer.clone_from(&own.axes);
                    }
                } else if !axes::is_prefix(&own.axes, &offer) {
                    (offer, contradicted) = (axes::common_prefix(&offer, &own.axes), true);
                }
            }
        }
        offer
    }

    /// Keeps the axes up to the first of which `allowed` leaves less than all.
    /// It also gets the number of shards before that axis.
    fn cut(
        &self,
        offer: &[AxisRef],
        mesh: MeshId,
        allowed: impl Fn(AxisRef, usize) -> Option<AxisRef>,
    ) -> Axes {
        let is_whole = |part: &AxisRef| {
            part.size as usize == self.meshes[mesh.0 as usize].axes[part.axis as usize].size
        };
        let mut kept = Axes::new();
        for &part in offer {
            let left = allowed(part, axes::count(&kept))
                .filter(|left| !self.conservative || is_whole(left));
            kept.extend(left);
            if left != Some(part) {
                break;
            }
        }
        kept
    }

    /// What a tensor can have of `part` along `factor`, as far as that factor and its own marks go.
    fn fits(
        &self,
        tensor: &Tensor,
        factor: usize,
        mut part: AxisRef,
        shards: usize,
    ) -> Option<AxisRef> {
        let Some(own) = tensor.factors.get(factor) else { return Some(part) };
        if let Some(sharding) = tensor.sharding {
            part =
                axes::clear_of(axes::clear_of(part, &sharding.replicated)?, &sharding.unreduced)?;
        }
        let can_grow = own.open && own.overflow.is_empty();
        if own.axes.iter().any(|&has| axes::contains(has, part)) || can_grow && own.minor_most {
            return Some(part);
        }
        let size = self.rule.factors[factor].size;
        match axes::gcd(size / shards, part.size as usize) {
            shared @ 2.. if can_grow && size.is_multiple_of(shards) => {
                Some(axes::split(part, shared).0)
            }
            _ => own.axes.last().copied().filter(|&last| axes::starts(last, part)),
        }
    }

    fn basically(&self, tensors: &mut [Tensor], mesh: MeshId) {
        for factor in 0..self.rule.factors.len() {
            let axes = self.cut(&self.offer(tensors, factor), mesh, |part, shards| {
                tensors.iter().try_fold(part, |part, tensor| {
                    self.fits(tensor, factor, unused_elsewhere(tensor, factor, part)?, shards)
                })
            });
            tensors
                .iter_mut()
                .for_each(|tensor| tensor.changed |= tensor.factors.extend(factor, &axes));
        }
    }

    fn aggressively(&self, tensors: &mut [Tensor], mesh: MeshId) {
        let offers: SmallVec<[Axes; 8]> =
            (0..self.rule.factors.len()).map(|factor| self.offer(tensors, factor)).collect();
        let mut order: SmallVec<[usize; 8]> =
            (0..offers.len()).filter(|&factor| !offers[factor].is_empty()).collect();
        // An axis that two factors want goes to the one whose source is the largest tensor.
        order.sort_by_cached_key(|&factor| {
            let has_offer = |tensor: &Tensor| {
                tensor
                    .factors
                    .get(factor)
                    .is_some_and(|own| axes::is_prefix(&offers[factor], &own.axes))
            };
            let volume = |tensor: &Tensor| {
                tensor.factors.0.iter().fold(1usize, |volume, own| {
                    volume.saturating_mul(self.rule.factors[own.factor].size)
                })
            };
            let sources = tensors.iter().enumerate().filter(|(_, tensor)| has_offer(tensor));
            let (volume, index) = sources
                .map(|(index, tensor)| (Reverse(Some(volume(tensor))), index))
                .min()
                .unwrap_or((Reverse(None), 0));
            (
                volume,
                Reverse(if self.elementwise { axes::count(&offers[factor]) } else { 0 }),
                index,
            )
        });
        let operands = self.rule.operands.len();
        for index in (operands..tensors.len()).chain(0..operands) {
            for &factor in &order {
                let tensor = &tensors[index];
                let mut new = self.cut(&offers[factor], mesh, |part, shards| {
                    self.fits(tensor, factor, part, shards)
                });
                new = self.cut(&new, mesh, |part, _| unused_elsewhere(tensor, factor, part));
                // An operand gains nothing from an axis that the result will not have.
                if self.elementwise && index < operands {
                    for result in
                        tensors[operands..].iter().filter_map(|result| result.factors.get(factor))
                    {
                        if axes::is_prefix(&result.axes, &new) {
                            new.clone_from(&result.axes);
                        }
                    }
                }
                let tensor = &mut tensors[index];
                tensor.changed |= tensor.factors.extend(factor, &new);
            }
        }
    }
}

/// The major part of `part` that none of the tensor's other factors uses.
fn unused_elsewhere(tensor: &Tensor, factor: usize, part: AxisRef) -> Option<AxisRef> {
    let mut others = tensor.factors.0.iter().filter(|other| other.factor != factor);
    others.try_fold(part, |part, other| {
        axes::clear_of(axes::clear_of(part, &other.overflow)?, &other.axes)
    })
}
