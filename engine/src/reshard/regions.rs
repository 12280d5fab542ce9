//! Loops, branches and manual computations, at whose borders each value has a fixed layout.

use shardcheck_ir::{Axes, Op, OpKind, Origin, Region, Sharding};

use super::Inserter;
use crate::layout::{Layout, first_equal};
use crate::propagate::manual;

impl<'a> Inserter<'a> {
    /// Without an owner, a reshard of a returned value stands at that value's own op.
    pub(super) fn finish_region(
        &mut self,
        region: &'a Region,
        returns: &[Layout],
        owner: Option<Origin>,
    ) -> Region {
        region.ops.iter().for_each(|op| self.op(op));
        let mut returned = Vec::new();
        for (&value, layout) in region.returns.iter().zip(returns) {
            let origin = owner
                .or(self.definitions.op(value).map(|op| op.origin))
                .unwrap_or(self.source.origin);
            returned.push(self.get(value, layout, origin));
        }
        Region {
            arguments: region.arguments.clone(),
            ops: std::mem::take(&mut self.ops),
            returns: returned,
        }
    }

    fn region(
        &mut self,
        region: &'a Region,
        arguments: &[Layout],
        returns: &[Layout],
        owner: Origin,
    ) -> Region {
        let outer_ops = std::mem::take(&mut self.ops);
        let outer_made = self.made.len();
        region
            .arguments
            .iter()
            .zip(arguments)
            .for_each(|(&argument, layout)| self.define(argument, argument, layout.clone()));
        let new = self.finish_region(region, returns, Some(owner));
        self.ops = outer_ops;
        for value in self.made.drain(outer_made..) {
            self.versions[value.index()].pop();
        }
        new
    }

    /// An op that values flow through, each in the layout that propagation gave it.
    pub(super) fn data_flow(&mut self, op: &'a Op) {
        let results = self.all_propagated(&op.results);
        let operands = match op.kind {
            OpKind::NamedComputation { .. } => self.all_propagated(&op.regions[0].arguments),
            OpKind::If | OpKind::Case => vec![Layout::replicated(0)],
            _ => results.clone(),
        };
        self.around(op, operands.clone(), results.clone(), |this, index| {
            let is_condition = op.kind == OpKind::While && index == 0;
            let returns = if is_condition { &[Layout::replicated(0)][..] } else { &results };
            this.region(&op.regions[index], &operands, returns, op.origin)
        });
    }

    /// An op whose operands and results must have given layouts.
    fn around(
        &mut self,
        op: &Op,
        operands: Vec<Layout>,
        results: Vec<Layout>,
        mut region: impl FnMut(&mut Self, usize) -> Region,
    ) {
        let operands: Vec<_> = self.get_each(&op.operands, &operands, op.origin);
        let mut new = Op::new(op.kind.clone(), &operands, &op.results);
        new.regions = (0..op.regions.len()).map(|index| region(self, index)).collect();
        (new.attributes, new.origin) = (op.attributes.clone(), op.origin);
        self.ops.push(new);
        op.results
            .iter()
            .zip(results)
            .for_each(|(&result, layout)| self.define(result, result, layout));
    }

    pub(super) fn manual_computation(&mut self, op: &'a Op, inputs: &'a [Sharding], axes: &Axes) {
        let outputs: Vec<_> =
            op.results.iter().filter_map(|&result| self.source.sharding(result)).collect();
        let meshes = &self.module.meshes;
        let outside = |sharding: &Sharding| Layout::of(Some(sharding), sharding.dims.len(), meshes);
        let inside = |sharding: &Sharding| outside(&manual::inside(sharding, axes));
        let arguments: Vec<_> = inputs.iter().map(inside).collect();
        let returns: Vec<_> = outputs.iter().copied().map(inside).collect();
        let mesh = inputs
            .iter()
            .chain(outputs.iter().copied())
            .next()
            .filter(|_| !axes.is_empty())
            .map(|sharding| first_equal(meshes, sharding.mesh));
        self.around(
            op,
            inputs.iter().map(outside).collect(),
            outputs.iter().copied().map(outside).collect(),
            |this, _| {
                let outer = this.manual_mesh;
                this.manual_mesh = mesh.or(outer);
                let body = this.region(&op.regions[0], &arguments, &returns, op.origin);
                this.manual_mesh = outer;
                body
            },
        );
        op.results.iter().zip(outputs).for_each(|(result, sharding)| {
            self.values[result.index()].sharding = Some(sharding.clone())
        });
    }
}
