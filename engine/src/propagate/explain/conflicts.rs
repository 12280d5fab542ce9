//! The axes that a value's neighbours have, and what kept each from arriving.

use shardcheck_ir::{AxisRef, Direction, Sharding, ShardingRule};

use super::{Conflict, Explainer, dim_of, mapping, project};
use crate::axes;
use crate::projection::Projection;
use crate::propagate::graph::{Node, Role, Slot};
use crate::propagate::transfer::common_mesh;

/// One node's tensors at the end, with the one being explained.
struct View<'a> {
    node: &'a Node<'a>,
    rule: &'a ShardingRule,
    own: usize,
    directions: Vec<Direction>,
    shardings: Vec<Option<Sharding>>,
    projections: Vec<Projection>,
}

impl<'a> Explainer<'a> {
    pub(super) fn conflicts(&self, node: &'a Node<'a>, slot: Slot) -> Vec<Conflict> {
        let graph = self.solver.graph;
        let own = node.values.iter().position(|&value| graph.holder[value] == slot);
        let (Some(number), Some(own)) = (node.rule, own) else { return Vec::new() };
        let rule = &graph.rules[number as usize];
        let mut shardings: Vec<_> =
            node.values.iter().map(|&value| self.solver.sharding(value).cloned()).collect();
        if let Some(Some(target)) = shardings.last_mut() {
            *target = self.solver.across(node, target, false).unwrap_or(target.clone());
        }
        let projections: Vec<_> = shardings
            .iter()
            .enumerate()
            .map(|(tensor, sharding)| project(rule, tensor, sharding.as_ref()))
            .collect();
        let view = View {
            node,
            rule,
            own,
            directions: self.solver.directions_of(node, number),
            shardings,
            projections,
        };
        let mut conflicts = Vec::<Conflict>::new();
        for (mine, other) in view.projections[own]
            .0
            .iter()
            .flat_map(|mine| (0..node.values.len()).map(move |other| (mine, other)))
        {
            let (Some(theirs), Some(sharding)) =
                (view.projections[other].get(mine.factor), &view.shardings[other])
            else {
                continue;
            };
            let Some(&part) = theirs
                .axes
                .iter()
                .find(|&&part| !mine.axes.iter().any(|&has| axes::contains(has, part)))
            else {
                continue;
            };
            let axis = self.module.mesh(sharding.mesh).show(&[part]).to_string();
            let dimension = dim_of(rule, own, mine.factor);
            if !conflicts.iter().any(|known| known.axis == axis && known.dimension == dimension) {
                let (op, place) = self.op_place(node);
                let cause = self.cause(&view, mine.factor, other, part);
                conflicts.push(Conflict {
                    axis,
                    dimension,
                    from: self.name(node.values[other]),
                    op,
                    place,
                    cause,
                });
            }
        }
        conflicts
    }

    fn cause(&self, view: &View, factor: usize, other: usize, part: AxisRef) -> String {
        let axes_of =
            |tensor: usize| view.projections[tensor].get(factor).map_or(&[][..], |own| &own.axes);
        let letter = ShardingRule::factor_name(factor);
        let Some(mesh) = common_mesh(&self.module.meshes, view.shardings.iter().flatten()) else {
            return "the op's tensors are on different meshes".into();
        };
        let sharding = view.shardings[view.own].as_ref();
        let clashes = |list: &[AxisRef]| list.iter().any(|&has| axes::clash(has, part));
        let disagrees = |&tensor: &usize| {
            !axes::is_prefix(axes_of(tensor), axes_of(other))
                && !axes::is_prefix(axes_of(other), axes_of(tensor))
        };
        let from_operand = other < view.node.operand_count;
        let allowed = matches!(
            (view.directions[factor], from_operand),
            (Direction::Both, _) | (Direction::Forward, true) | (Direction::Backward, false)
        );
        if view.rule.factors[factor].blocked {
            format!("the op's rule blocks factor {letter}")
        } else if !allowed {
            format!(
                "{} does not let factor {letter} pass that way",
                if matches!(view.node.role, Role::Barrier(_)) {
                    "the barrier"
                } else {
                    "the schedule"
                }
            )
        } else if let Some(tensor) =
            [view.own].into_iter().chain(0..view.projections.len()).find(disagrees)
        {
            format!(
                "{} has {} along factor {letter}",
                self.name(view.node.values[tensor]),
                self.module.mesh(mesh).show(axes_of(tensor))
            )
        } else if let Some(dim) =
            sharding.and_then(|own| own.dims.iter().position(|dim| clashes(&dim.axes)))
        {
            format!("it already splits dimension {dim}")
        } else if sharding.is_some_and(|own| clashes(&own.replicated) || clashes(&own.unreduced)) {
            "the value is marked replicated or unreduced along it".into()
        } else if view.projections[view.own].get(factor).is_some_and(|own| !own.open) {
            "the dimension is closed".into()
        } else if mapping(view.rule, view.own)[dim_of(view.rule, view.own, factor)].len() > 1 {
            format!(
                "factor {letter} is only a part of the dimension, and the shards would not be contiguous"
            )
        } else {
            "another of the op's tensors cannot take it".into()
        }
    }
}
