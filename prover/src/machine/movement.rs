//! Constants, and the ops that move elements by fixed amounts.

use shardcheck_ir::ops::{Pad, Shifts};
use shardcheck_ir::{ElementType, Literal, OpKind};

use super::{Machine, Step};
use crate::affine::{Affine, Cut, Int};
use crate::algebra::{Algebra, Side};
use crate::claim::Claim;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// The claim at coordinates in `operand` with holes between its elements, or `None` at a hole or outside.
pub fn read_dilated(
    operand: &Tensor,
    at: &[Affine],
    dilations: &[Int],
    counts: &[Int],
) -> Result<Option<Claim>, Cut> {
    let mut coordinates = Vec::with_capacity(at.len());
    for (coordinate, &dilation) in at.iter().zip(dilations) {
        let (whole, rest) = coordinate.divide(dilation, counts)?;
        if rest.offset(-1).is_non_negative(counts)? {
            return Ok(None);
        }
        coordinates.push(whole);
    }
    operand.try_read(&coordinates, counts)
}

/// One component of each index vector, without the dimension that they lie along.
pub fn component(
    algebra: &mut Algebra,
    indices: &Tensor,
    dim: usize,
    which: usize,
) -> Result<Tensor, Stop> {
    if dim == indices.shape.len() {
        return Ok(indices.clone());
    }
    let mut shape = indices.shape.clone();
    shape.remove(dim);
    algebra.rearrange(indices, &shape, |mut at| {
        at.insert(dim, Affine::constant(which as Int));
        at
    })
}

impl<'m> Machine<'m> {
    pub(super) fn literal(&mut self, literal: &'m Literal) -> Result<Tensor, Stop> {
        if let Some(known) = self.literals.get(literal) {
            return Ok(known.clone());
        }
        let tensor = self.algebra.literal(literal, &self.device_digits)?;
        self.literals.insert(literal, tensor.clone());
        Ok(tensor)
    }

    /// Refuses an op that means something only where each device has values of its own.
    pub(super) fn require_devices(&self, step: Step) -> Result<(), Stop> {
        if step.side == Side::Source && self.processes.replicas > 1 {
            return Err(Stop::Unsupported("runs on replicas, which have no one unsharded meaning"));
        }
        let has_devices = step.side == Side::Devices || self.context.is_manual;
        has_devices.then_some(()).ok_or(Stop::Unsupported("stands outside a manual computation"))
    }

    /// The ops that give positions and sizes.
    pub(super) fn count(&mut self, step: Step, operands: &[Tensor]) -> Result<Tensor, Stop> {
        let shape = self.result_shape(step, 0);
        let partitions = self.processes.partitions as Int;
        if matches!(step.op.kind, OpKind::PartitionId | OpKind::ReplicaId) {
            self.require_devices(step)?;
        }
        let counted = self.algebra.tabulate(&shape, |_, window| {
            Ok(Claim::affine(match step.op.kind {
                OpKind::Iota { iota_dimension } => {
                    window.coordinates(&shape)?.swap_remove(iota_dimension + 1)
                }
                OpKind::GetDimensionSize { dimension } => {
                    Affine::constant(operands[0].shape[dimension + 1])
                }
                OpKind::ReplicaId => window.position.divide(partitions, window.counts)?.0,
                _ => window.position.divide(partitions, window.counts)?.1,
            }))
        })?;
        self.convert(&counted, [ElementType::I64, step.result_element(0)])
    }

    pub(super) fn movement(&mut self, step: Step, operands: &[Tensor]) -> Result<Tensor, Stop> {
        let shape = self.result_shape(step, 0);
        let operand = &operands[0];
        if (0..operands.len()).any(|at| step.operand_element(at) != step.result_element(0)) {
            return Err(Stop::Unsupported("changes the element type"));
        }
        match &step.op.kind {
            OpKind::BroadcastInDim { broadcast_dimensions: dims } => {
                self.algebra.rearrange(operand, &shape, |at| {
                    let along = |(&dim, &length): (&usize, &Int)| {
                        if length == 1 { Affine::default() } else { at[dim + 1].clone() }
                    };
                    [at[0].clone()]
                        .into_iter()
                        .chain(dims.iter().zip(&operand.shape[1..]).map(along))
                        .collect()
                })
            }
            OpKind::Transpose { permutation } => self.algebra.rearrange(operand, &shape, |at| {
                let mut origin = at.clone();
                permutation
                    .iter()
                    .zip(&at[1..])
                    .for_each(|(&dim, coordinate)| origin[dim + 1] = coordinate.clone());
                origin
            }),
            OpKind::Reverse { dimensions } => self.algebra.rearrange(operand, &shape, |mut at| {
                dimensions.iter().for_each(|&dim| {
                    at[dim + 1] = at[dim + 1].times(-1).offset(shape[dim + 1] - 1)
                });
                at
            }),
            OpKind::Slice(slice) => self.algebra.rearrange(operand, &shape, |mut at| {
                for (dim, coordinate) in at[1..].iter_mut().enumerate() {
                    *coordinate = coordinate
                        .times(slice.strides[dim] as Int)
                        .offset(slice.start_indices[dim] as Int);
                }
                at
            }),
            OpKind::Pad(pad) => self.pad(pad, operand, &operands[1], &shape),
            OpKind::Concatenate { dimension } => self.concatenate(operands, dimension + 1, &shape),
            _ => Ok(operand.reshaped(&shape)),
        }
    }

    fn pad(
        &mut self,
        pad: &Pad,
        operand: &Tensor,
        fill: &Tensor,
        shape: &[Int],
    ) -> Result<Tensor, Stop> {
        let dilations: Vec<_> = [1]
            .into_iter()
            .chain(pad.interior_padding.iter().map(|&holes| holes as Int + 1))
            .collect();
        self.algebra.tabulate(shape, |_, window| {
            let mut at = window.coordinates(shape)?;
            at[1..]
                .iter_mut()
                .zip(&pad.edge_padding_low)
                .for_each(|(at, &low)| at.base -= Int::from(low));
            read_dilated(operand, &at, &dilations, window.counts)?
                .map_or_else(|| fill.read(&at[..1], window.counts), Ok)
        })
    }

    pub(super) fn shifts(
        &mut self,
        step: Step,
        shifts: Shifts,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let (shape, dim) = (self.result_shape(step, 0), shifts.dimension + 1);
        let shifted = |result| {
            self.algebra.tabulate(&shape, |_, window| {
                let mut at = window.coordinates(&shape)?;
                at[dim].base += Int::from(shifts.start(result));
                if shifts.wraps {
                    at[dim] = at[dim].divide(operands[0].shape[dim], window.counts)?.1;
                }
                let moved = operands[0].try_read(&at, window.counts)?;
                moved.map_or_else(|| operands[1].read(&at[..1], window.counts), Ok)
            })
        };
        (0..step.op.results.len()).map(shifted).collect()
    }

    fn concatenate(
        &mut self,
        operands: &[Tensor],
        dim: usize,
        shape: &[Int],
    ) -> Result<Tensor, Stop> {
        let mut ends = vec![0];
        operands.iter().for_each(|operand| ends.push(ends[ends.len() - 1] + operand.shape[dim]));
        self.algebra.tabulate(shape, |_, window| {
            let mut at = window.coordinates(shape)?;
            let which = ends[1..].partition_point(|&end| end <= at[dim].base);
            at[dim].base -= ends[which];
            at[dim].is_index(operands[which].shape[dim], window.counts)?;
            operands[which].read(&at, window.counts)
        })
    }
}
