//! The way that an axis took, from an annotation to a value.

use shardcheck_ir::{AxisRef, Op, OpKind, ShardingRule};

use super::{Explainer, Link, dim_of, mapping, project};
use crate::axes;
use crate::propagate::graph::Slot;
use crate::propagate::solver::Event;

fn touches(list: &[AxisRef], part: AxisRef) -> bool {
    list.iter().any(|&own| axes::overlaps(own, part))
}

impl<'a> Explainer<'a> {
    /// The constraint that import copied onto a value, if that is how it got `part`.
    pub(super) fn constraint_on(&self, slot: Slot, part: AxisRef) -> Option<&'a Op> {
        let graph = self.solver.graph;
        let (function, value) = graph.value(slot)?;
        let function = self.module.function(function);
        let written = function
            .sharding(value)
            .filter(|sharding| sharding.dims.iter().any(|dim| touches(&dim.axes, part)))?;
        let mut users = graph.users[slot].iter().filter_map(|&node| graph.nodes[node as usize].op);
        users.find(|op| {
            op.kind == OpKind::ShardingConstraint
                && function.sharding(op.results[0]) == Some(written)
        })
    }

    /// Follows an axis back through ever earlier events, to the slot that had it from the start.
    pub(super) fn chain(&self, mut slot: Slot, mut dim: usize, part: AxisRef) -> (Slot, Vec<Link>) {
        let graph = self.solver.graph;
        let mut chain = Vec::new();
        let mut before = usize::MAX;
        while let Some((time, event, factor, source)) = self.arrival(slot, dim, part, before) {
            let node = &graph.nodes[event.node];
            let (op, place) = self.op_place(node);
            let direction = match (source < node.operand_count, event.tensor < node.operand_count) {
                (true, false) => "forward",
                (false, true) => "backward",
                _ => "sideways",
            };
            let grouped = if graph.holder[node.values[event.tensor]] == slot {
                ""
            } else {
                ", in a sharding group"
            };
            let value = self.name(slot) + grouped;
            let stage = self.solver.schedule.stage_name(event.stage).into();
            chain.push(Link {
                op,
                place,
                factor: ShardingRule::factor_name(factor),
                direction,
                stage,
                priority: event.priority,
                value,
            });
            let rule = node.rule.map(|rule| &graph.rules[rule as usize]);
            slot = graph.holder[node.values[source]];
            dim = rule.map_or(0, |rule| dim_of(rule, source, factor));
            before = time;
        }
        chain.reverse();
        (slot, chain)
    }

    /// The event in which a slot got `part`, with its time, the factor and the tensor that had it.
    fn arrival(
        &self,
        slot: Slot,
        dim: usize,
        part: AxisRef,
        before: usize,
    ) -> Option<(usize, &'a Event, usize, usize)> {
        let has = |id| {
            self.solver
                .by_id(id)
                .and_then(|sharding| sharding.dims.get(dim))
                .is_some_and(|dim| touches(&dim.axes, part))
        };
        let gained = |event: &Event| has(event.after) && !has(event.before[event.tensor]);
        let &(time, event) = self
            .history
            .get(&slot)?
            .iter()
            .find(|(time, event)| *time < before && gained(event))?;
        let rule = &self.solver.graph.rules[self.solver.graph.nodes[event.node].rule? as usize];
        let mut factors =
            mapping(rule, event.tensor)[dim].iter().map(|&factor| usize::from(factor));
        factors.find_map(|factor| {
            let had = |(tensor, &id): (usize, &_)| {
                project(rule, tensor, self.solver.by_id(id))
                    .get(factor)
                    .is_some_and(|own| touches(&own.axes, part))
            };
            Some((time, event, factor, event.before.iter().enumerate().position(had)?))
        })
    }
}
