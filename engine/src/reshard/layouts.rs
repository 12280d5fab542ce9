//! The layouts in which one op runs: those that need no thought, and the search for the others.

use shardcheck_ir::ops::{BinaryOp, Collective, ReplicaGroups, UnaryOp};
use shardcheck_ir::{Axes, Op, OpKind, Reduction, Value};

use super::Inserter;
use super::choose::{Chooser, Tensor};
use crate::grid::Grid;
use crate::layout::Layout;
use crate::rules::{self, Purpose};

impl Inserter<'_> {
    /// `layout` for every tensor but the scalars, where the op works on each element alone.
    pub(super) fn all_like(&self, op: &Op, layout: &Layout) -> Option<Vec<Layout>> {
        let shape = |&value: &Value| self.definitions.shape(value);
        let spreads_scalar =
            matches!(op.kind, OpKind::BroadcastInDim { .. }) && shape(&op.operands[0]).is_empty();
        let like =
            |value| if shape(value).is_empty() { Layout::replicated(0) } else { layout.clone() };
        let applies = layout.unreduced.is_empty() && !shape(&op.results[0]).contains(&0);
        (applies && (spreads_scalar || rules::is_elementwise(op, self.definitions)))
            .then(|| op.operands.iter().chain(&op.results).map(like).collect())
    }

    /// Most ops need no choice: their operands already lie as their result should.
    pub(super) fn as_propagated(&self, op: &Op) -> Option<Vec<Layout>> {
        let layouts = self.all_like(op, &self.propagated(*op.results.first()?))?;
        let is_ready = |(value, layout): (&Value, &Layout)| {
            self.version(*value, layout).is_some() || self.deferred.contains_key(value)
        };
        op.operands.iter().zip(&layouts).all(is_ready).then_some(layouts)
    }

    /// The layouts of an op's operands and results. Without a rule, or with nothing to split, all are replicated.
    pub(super) fn choose(
        &self,
        op: &Op,
        decide: impl FnOnce(&Chooser) -> Vec<Layout>,
    ) -> Vec<Layout> {
        let all = || {
            op.operands
                .iter()
                .chain(&op.results)
                .map(|&value| (value, self.definitions.shape(value)))
        };
        let replicated = || all().map(|(_, shape)| Layout::replicated(shape.len())).collect();
        let rule = all()
            .all(|(_, shape)| !shape.contains(&0))
            .then(|| rules::rule(op, self.definitions, Purpose::Partition));
        let Some(Some(rule)) = rule else { return replicated() };
        let tensor = |(index, (value, shape)): (usize, (Value, _))| {
            let exists = index < op.operands.len() && !self.deferred.contains_key(&value);
            let versions = self.versions[value.index()].iter().filter(|_| exists);
            Tensor {
                shape,
                propagated: self.propagated(value),
                available: versions.map(|&(number, _)| &self.layouts[number as usize]).collect(),
            }
        };
        let tensors: Vec<_> = all().enumerate().map(tensor).collect();
        let layouts = decide(&Chooser {
            op,
            values: self.definitions,
            rule: &rule,
            planner: self.planner,
            tensors: &tensors,
            carried: carried_axes(op, &tensors),
        });
        match &op.kind {
            OpKind::Collective(collective)
                if !self.stays_within_shards(collective, &layouts[0]) =>
            {
                replicated()
            }
            _ => layouts,
        }
    }

    /// Whether a collective that the user wrote joins only devices that hold the same piece.
    fn stays_within_shards(&self, collective: &Collective, layout: &Layout) -> bool {
        let Some(mesh) = layout.mesh else { return true };
        let groups =
            match (collective, collective.participants().map(|all| (all, &all.replica_groups))) {
                (Collective::Permute { source_target_pairs, .. }, _) => {
                    source_target_pairs.iter().map(|&pair| <[_; 2]>::from(pair).into()).collect()
                }
                (
                    Collective::AllGather { .. }
                    | Collective::AllReduce { .. }
                    | Collective::ReduceScatter { .. },
                    Some((all, _)),
                ) if !all.use_global_device_ids => return false,
                (_, Some((_, ReplicaGroups::MeshAxes { mesh, axes }))) => {
                    Grid(self.module.mesh(*mesh)).groups(axes)
                }
                (_, Some((_, ReplicaGroups::Listed(groups)))) if !groups.is_empty() => {
                    groups.clone()
                }
                _ => return false,
            };
        let shards = Grid(self.module.mesh(mesh))
            .shards(&layout.dims.iter().flatten().copied().collect::<Axes>());
        groups.iter().all(|group: &Vec<_>| {
            group.iter().all(|&device| shards.get(device) == shards.get(group[0]))
        })
    }
}

/// A linear op whose result is propagated as unreduced works on its operands' partial sums, if they have them.
fn carried_axes(op: &Op, tensors: &[Tensor]) -> Axes {
    let linear = matches!(
        op.kind,
        OpKind::Binary(BinaryOp::Add | BinaryOp::Subtract)
            | OpKind::Unary(UnaryOp::Negate | UnaryOp::Copy)
            | OpKind::BroadcastInDim { .. }
            | OpKind::Reshape
            | OpKind::Transpose { .. }
            | OpKind::Slice(_)
            | OpKind::Reverse { .. }
            | OpKind::Concatenate { .. }
    );
    let Some((result, operands)) = tensors.split_last().filter(|_| linear) else {
        return Axes::new();
    };
    let propagated = &result.propagated;
    let one_mesh = tensors
        .iter()
        .flat_map(|tensor| tensor.available.iter().copied().chain([&tensor.propagated]))
        .all(|layout| layout.mesh.is_none() || layout.mesh == propagated.mesh);
    let is_partial = |operand: &Tensor, part| {
        operand
            .available
            .iter()
            .any(|layout| layout.reduction == Reduction::Sum && layout.unreduced.contains(part))
    };
    let carried = propagated
        .unreduced
        .iter()
        .filter(|part| operands.iter().all(|operand| is_partial(operand, part)));
    carried.filter(|_| one_mesh && propagated.reduction == Reduction::Sum).copied().collect()
}
