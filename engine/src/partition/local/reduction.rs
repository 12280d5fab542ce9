//! Ops that combine elements across shards.

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{Axes, AxisRef, Builder, Op, OpKind, Region, Value};

use super::Lowering;
use super::network::Split;
use crate::axes;
use crate::rewrite::{Combiner, combiner};

impl Lowering<'_, '_> {
    /// Zeroes the padding along a summed dimension of two factors. Both need it: 0 times NaN is NaN.
    pub(super) fn zero_padding(&mut self, op: &Op, pieces: &mut [Value], dims: [usize; 2]) {
        for (side, dim) in dims.into_iter().enumerate() {
            let operand = op.operands[side];
            let element = self.emit.ty(pieces[side]).element;
            if let Some(split) = self.split(operand, dim) {
                pieces[side] = self.emit.mask_padding(
                    pieces[side],
                    dim,
                    split,
                    self.shape(operand)[dim],
                    |emit| emit.scalar(element, 0),
                );
            }
        }
    }

    pub(super) fn dot(&mut self, op: Op, mut pieces: Vec<Value>) -> Vec<Value> {
        let dot = match &op.kind {
            OpKind::Dot(dot) => Some(&**dot),
            OpKind::RaggedDot(ragged) => Some(&ragged.dot),
            _ => None,
        };
        if let Some(dot) = dot {
            for (&lhs, &rhs) in
                dot.lhs_contracting_dimensions.iter().zip(&dot.rhs_contracting_dimensions)
            {
                self.zero_padding(&op, &mut pieces, [lhs, rhs]);
            }
        }
        self.keep(op, &pieces)
    }

    /// The axes of `input` along which `result` is partial: all that split none of its own dimensions.
    pub(super) fn partial_axes(&self, input: Value, result: Value) -> Axes {
        let own: Axes =
            self.splits(result).iter().flat_map(|(_, split)| split.axes.iter().copied()).collect();
        let is_partial = |part: &AxisRef| !own.iter().any(|&own| axes::overlaps(own, *part));
        self.splits(input)
            .iter()
            .flat_map(|(_, split)| split.axes.iter().copied())
            .filter(is_partial)
            .collect()
    }

    /// A value that every shard would start from must count only once, unless repeating it changes nothing.
    pub(super) fn count_once(&mut self, start: Value, split: Split, combiner: Combiner) -> Value {
        if matches!(
            combiner.0,
            BinaryOp::Maximum | BinaryOp::Minimum | BinaryOp::And | BinaryOp::Or
        ) {
            return start;
        }
        let nothing = self.emit.identity(combiner, self.emit.ty(start).element);
        self.emit.only_on_first(split, start, nothing)
    }

    /// Combines partial results, unless their sharding says that they stay unreduced.
    pub(super) fn finish(
        &mut self,
        partials: Vec<Value>,
        split: Split,
        combiners: &[Combiner],
    ) -> Vec<Value> {
        if !self.unreduced(partials[0]).is_empty() {
            return partials;
        }
        partials
            .iter()
            .zip(combiners)
            .map(|(&partial, &combiner)| self.emit.all_reduce(partial, Some(split), combiner))
            .collect()
    }

    pub(super) fn reduce(&mut self, mut op: Op, mut pieces: Vec<Value>) -> Vec<Value> {
        let count = op.results.len();
        let input = op.operands[0];
        let partial = self.partial_axes(input, op.results[0]);
        let (Some(sharding), OpKind::Reduce { dimensions }, false) =
            (self.sharding(input), &op.kind, partial.is_empty())
        else {
            return self.keep(op, &pieces);
        };
        let split = Split { mesh: sharding.mesh, axes: &partial };
        let exists = |(combiner, &result): (&Combiner, _)| {
            combiner.identity(self.emit.ty(result).element).is_some()
        };
        let combiners =
            combiner(&op.regions[0]).filter(|all| all.iter().zip(&op.results).all(exists));
        for index in 0..count {
            let init = pieces[count + index];
            let element = self.emit.ty(pieces[index]).element;
            let combiner = combiners.as_ref().map(|all| all[index]);
            for (dim, split) in
                self.splits(input).into_iter().filter(|(dim, _)| dimensions.contains(dim))
            {
                let fill = |emit: &mut super::Emitter| {
                    combiner.map_or(init, |combiner| emit.identity(combiner, element))
                };
                pieces[index] =
                    self.emit.mask_padding(pieces[index], dim, split, self.shape(input)[dim], fill);
            }
            if let Some(combiner) =
                combiner.filter(|&combiner| !self.is_neutral(op.operands[count + index], combiner))
            {
                pieces[count + index] = self.count_once(init, split, combiner);
            }
        }
        if let Some(combiners) = combiners {
            let partials = self.keep(op, &pieces);
            return self.finish(partials, split, &combiners);
        }
        // Any other reducer runs again, over all shards' outcomes in their order.
        let mut again = Op::new(OpKind::Reduce { dimensions: [0][..].into() }, &[], &op.results);
        (again.regions, again.origin) = (vec![self.copy_of(&op.regions[0])], op.origin);
        op.results.iter_mut().for_each(|result| {
            *result = self.emit.function.new_value(self.emit.ty(*result).into(), None)
        });
        for (index, partial) in self.keep(op, &pieces).into_iter().enumerate() {
            let ty = self.emit.ty(partial);
            let row = self.emit.reshape(partial, &[&[1], &ty.shape[..]].concat());
            pieces[index] = self.emit.all_gather(row, 0, split);
            pieces[count + index] = self.emit.convert(pieces[count + index], ty.element);
        }
        self.keep(again, &pieces)
    }

    /// Whether `value` is a constant that `combiner` can take any number of times.
    fn is_neutral(&self, value: Value, combiner: Combiner) -> bool {
        let number = |literal: &shardcheck_ir::Literal| {
            literal.float(0).or(literal.integer(0).map(|value| value as f64))
        };
        self.scalars.get(&value).is_some_and(|literal| {
            number(literal).is_some()
                && number(literal)
                    == combiner.identity(literal.ty().element).as_ref().and_then(number)
        })
    }

    /// The same region with values of its own.
    fn copy_of(&mut self, region: &Region) -> Region {
        let function = &mut self.emit.function;
        shardcheck_passes::copy_region(region, |old| {
            function.new_value(function.ty(old).clone(), None)
        })
    }
}
