//! Ops whose shards need some of their neighbours' elements.

use shardcheck_ir::ops::WindowDim;
use shardcheck_ir::{Builder, Dims, Op, OpKind, Value};

use super::Lowering;
use super::network::Split;
use crate::halo::{self, Footprint};
use crate::rewrite::{Combiner, combiner};

/// The window as it moves over what a halo exchange gave, which is padded and dilated already.
fn over_halo(window: &mut WindowDim) {
    (window.padding_low, window.padding_high, window.base_dilation) = (0, 0, 1);
}

impl Lowering<'_, '_> {
    fn need(&self, op: &Op, operand: usize, dim: usize, split: Split) -> Option<Footprint> {
        halo::need(op, |value| self.shape(value), operand, dim, split.count())
    }

    /// A slice, pad, reverse, reduce_window or convolution: the same op, on each shard's halo.
    pub(super) fn windowed(&mut self, mut op: Op, mut pieces: Vec<Value>) -> Vec<Value> {
        let inputs = op.results.len();
        let first = op.operands[0];
        if let OpKind::Convolution(conv) = &op.kind {
            self.zero_padding(
                &op,
                &mut pieces,
                [conv.input_feature_dimension, conv.kernel_input_feature_dimension],
            );
        }
        let needs: Vec<_> = self
            .splits(first)
            .into_iter()
            .filter_map(|(dim, split)| Some((dim, split, self.need(&op, 0, dim, split)?)))
            .collect();
        for (dim, split, need) in &needs {
            for input in 0..inputs {
                let fill = match op.kind {
                    OpKind::Pad(_) | OpKind::ReduceWindow { .. } => Some(pieces[inputs + input]),
                    OpKind::Convolution(_) => {
                        Some(self.emit.scalar(self.emit.ty(first).element, 0))
                    }
                    _ => None,
                };
                pieces[input] = self.emit.exchange(
                    pieces[input],
                    *dim,
                    *split,
                    need,
                    self.shape(first)[*dim],
                    fill,
                );
            }
        }
        let shape = self.emit.ty(pieces[0]).shape;
        let result = self.emit.ty(op.results[0]).shape;
        let split_dims: Dims = self.splits(first).iter().map(|&(dim, _)| dim).collect();
        match &mut op.kind {
            OpKind::Slice(slice) => split_dims.iter().for_each(|&dim| {
                (slice.start_indices[dim], slice.limit_indices[dim]) = (0, shape[dim])
            }),
            OpKind::Pad(pad) => {
                split_dims.iter().for_each(|&dim| {
                    (
                        pad.edge_padding_low[dim],
                        pad.edge_padding_high[dim],
                        pad.interior_padding[dim],
                    ) = (0, 0, 0)
                });
            }
            OpKind::ReduceWindow { window } => {
                split_dims.iter().for_each(|&dim| over_halo(&mut window[dim]))
            }
            OpKind::Convolution(conv) => {
                let kernel = self.emit.ty(pieces[1]).shape;
                for (index, window) in conv.window.iter_mut().enumerate().filter(|(index, _)| {
                    split_dims.contains(&conv.input_spatial_dimensions[*index])
                }) {
                    over_halo(window);
                    window.size = kernel[conv.kernel_spatial_dimensions[index]];
                }
                conv.feature_group_count = shape[conv.input_feature_dimension]
                    / kernel[conv.kernel_input_feature_dimension];
                conv.batch_group_count =
                    shape[conv.input_batch_dimension] / result[conv.output_batch_dimension];
            }
            _ => {}
        }
        self.keep(op, &pieces)
    }

    /// Each shard fetches its stretch of every operand, and keeps of each the part that is real.
    pub(super) fn concatenate(&mut self, op: &Op) -> Value {
        let mut result = None;
        for (index, &operand) in op.operands.iter().enumerate() {
            for (dim, split) in self.splits(operand) {
                let Some(need) = self.need(op, index, dim, split) else { continue };
                result = Some(self.emit.exchange(
                    self.piece(operand),
                    dim,
                    split,
                    &need,
                    self.shape(operand)[dim],
                    result,
                ));
            }
        }
        result.expect("the joined dimension is split")
    }

    /// Where rows of different lengths are split, the shards' borders move.
    pub(super) fn reshape(&mut self, op: &Op) -> Value {
        let operand = op.operands[0];
        let mut piece = self.piece(op.operands[0]);
        let from = self.emit.ty(piece).shape;
        let to = self.emit.ty(op.results[0]).shape;
        for (dim, split) in self.splits(operand) {
            let whole_from = self.shape(operand);
            let whole_to = self.shape(op.results[0]);
            let Some(out) = halo::realigned_dim(whole_from, whole_to, dim) else { continue };
            // Only this dimension is whole in what the halo is worked out for.
            let shapes = [
                [&[whole_from[dim]], &from[dim + 1..]].concat(),
                [&[whole_to[out]], &to[out + 1..]].concat(),
            ];
            let Some(need) =
                halo::need(op, |value| &shapes[usize::from(value != operand)], 0, 0, split.count())
            else {
                continue;
            };
            let rows = self.emit.reshape(piece, &[from[..dim].iter().product(), need.held]);
            piece = self.emit.exchange(rows, 1, split, &need, shapes[0].iter().product(), None);
        }
        self.emit.reshape(piece, &to)
    }

    /// A shard works through every window that reaches into it, and keeps its own part of the outcome.
    pub(super) fn select_and_scatter(&mut self, mut op: Op, mut pieces: Vec<Value>) -> Value {
        let result = self.emit.ty(op.results[0]);
        let mut kept = Vec::new();
        let scatter = combiner(&op.regions[1]).map_or(Combiner::SUM, |all| all[0]);
        for (dim, split) in self.splits(op.operands[0]) {
            let (Some(need), Some(sources)) =
                (self.need(&op, 0, dim, split), self.need(&op, 1, dim, split))
            else {
                continue;
            };
            let element = self.emit.ty(pieces[0]).element;
            for (operand, need, fill) in [
                (0, &need, self.emit.filler(element)),
                (1, &sources, self.emit.identity(scatter, element)),
            ] {
                pieces[operand] = self.emit.exchange(
                    pieces[operand],
                    dim,
                    split,
                    need,
                    self.shape(op.operands[operand])[dim],
                    Some(fill),
                );
            }
            let offsets: Vec<_> = split
                .multiples(result.shape[dim])
                .iter()
                .zip(&need.starts)
                .map(|(own, start)| own - start)
                .collect();
            kept.push((dim, split, offsets));
        }
        let wide = shardcheck_ir::Type::tensor(&self.emit.ty(pieces[0]).shape, result.element);
        op.results[0] = self.emit.function.new_value(wide, None);
        let mut outcome = self.keep(op, &pieces)[0];
        for (dim, split, offsets) in kept {
            let untouched = self.emit.convert(pieces[2], result.element);
            outcome = self.emit.shifted(
                outcome,
                dim,
                split,
                &offsets,
                result.shape[dim],
                Some(untouched),
            );
        }
        outcome
    }
}
