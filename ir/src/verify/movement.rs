//! Ops that move elements, on one device or between devices.

use super::op::OpVerifier;
use super::{Check, distinct_dims, require, sharding};
use crate::limits::MAX_DEVICES;
use crate::ops::{Collective, DynamicOp, Pad, ReplicaGroups, Slice};
use crate::{Dims, TensorType, Type};

/// A dimension's length after interior and edge padding.
pub(super) fn padded(length: usize, low: i64, high: i64, interior: usize) -> i128 {
    let length = length as i128;
    length + (length - 1).max(0) * interior as i128 + i128::from(low) + i128::from(high)
}

impl OpVerifier<'_> {
    pub(super) fn broadcast(&self, operand: &TensorType, dims: &[usize]) -> Check {
        let result = self.result()?;
        require!(dims.len() == operand.rank(), "`dims` needs {} entries", operand.rank());
        distinct_dims("dims", dims, result.rank())?;
        let fits = operand
            .shape
            .iter()
            .zip(dims)
            .all(|(&size, &dim)| size == 1 || size == result.shape[dim]);
        require!(fits, "a {operand} does not broadcast to a {result} along {dims:?}");
        self.gives(&result.shape, operand.element)
    }

    pub(super) fn reshape(&self, operand: &TensorType) -> Check {
        let result = self.result()?;
        require!(
            operand.elements() == result.elements(),
            "{operand} and {result} have different numbers of elements"
        );
        self.gives(&result.shape, operand.element)
    }

    pub(super) fn transpose(&self, permutation: &[usize]) -> Check {
        let [operand] = self.operands()?;
        require!(permutation.len() == operand.rank(), "`dims` needs {} entries", operand.rank());
        distinct_dims("dims", permutation, operand.rank())?;
        self.gives(
            &permutation.iter().map(|&dim| operand.shape[dim]).collect::<Dims>(),
            operand.element,
        )
    }

    pub(super) fn slice(&self, slice: &Slice) -> Check {
        let [operand] = self.operands()?;
        let lists = [&slice.start_indices, &slice.limit_indices, &slice.strides];
        require!(
            lists.iter().all(|list| list.len() == operand.rank()),
            "it needs {} ranges",
            operand.rank()
        );
        let mut shape = Dims::new();
        for (dim, &length) in operand.shape.iter().enumerate() {
            let [start, limit, stride] = lists.map(|list| list[dim]);
            require!(
                start <= limit && limit <= length && stride > 0,
                "{start}:{limit}:{stride} is no range of a dimension of {length}"
            );
            shape.push((limit - start).div_ceil(stride));
        }
        self.gives(&shape, operand.element)
    }

    pub(super) fn pad(&self, pad: &Pad) -> Check {
        let [operand, value] = self.operands()?;
        require!(
            value.rank() == 0 && value.element == operand.element,
            "a {value} cannot pad a {operand}"
        );
        let lengths =
            [pad.edge_padding_low.len(), pad.edge_padding_high.len(), pad.interior_padding.len()];
        require!(lengths == [operand.rank(); 3], "each padding needs {} entries", operand.rank());
        let length = |dim: usize| {
            let length = padded(
                operand.shape[dim],
                pad.edge_padding_low[dim],
                pad.edge_padding_high[dim],
                pad.interior_padding[dim],
            );
            usize::try_from(length)
                .map_err(|_| format!("dimension {dim} would have length {length}"))
        };
        self.gives(&(0..operand.rank()).map(length).collect::<Check<Dims>>()?, operand.element)
    }

    pub(super) fn concatenate(&self, dimension: usize) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        let result = self.result()?;
        require!(!operands.is_empty(), "it needs an operand");
        distinct_dims("dim", [&dimension], result.rank())?;
        let mut shape = result.shape.clone();
        shape[dimension] = 0;
        for operand in operands {
            let fits = operand.rank() == result.rank()
                && operand.element == result.element
                && (0..result.rank())
                    .all(|dim| dim == dimension || operand.shape[dim] == shape[dim]);
            require!(fits, "a {operand} is no part of a {result} along dimension {dimension}");
            shape[dimension] = shape[dimension].saturating_add(operand.shape[dimension]);
        }
        self.gives(&shape, result.element)
    }

    /// `part` fits in the first operand, and the operands from `first_start` on are its position.
    fn placed_part(&self, part: &TensorType, first_start: usize) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        let whole = operands[0];
        let starts = &operands[first_start..];
        let fits = part.rank() == whole.rank()
            && part.element == whole.element
            && part.shape.iter().zip(&whole.shape).all(|(part, whole)| part <= whole);
        require!(fits, "a {part} does not fit in a {whole}");
        let scalars = starts
            .iter()
            .all(|start| start.rank() == 0 && start.element.is_integer() && *start == starts[0]);
        require!(
            starts.len() == whole.rank() && scalars,
            "it needs {} scalar start indices of one integer type",
            whole.rank()
        );
        Ok(())
    }

    pub(super) fn dynamic_slice(&self) -> Check {
        require!(!self.op.operands.is_empty(), "it needs an operand");
        self.placed_part(self.result()?, 1)
    }

    pub(super) fn dynamic_update_slice(&self) -> Check {
        require!(self.op.operands.len() >= 2, "it needs an operand and an update");
        self.placed_part(self.tensor(self.op.operands[1])?, 2)?;
        self.results_are(self.types(&self.op.operands[..1]))
    }

    /// Only what can be known before the operands' values are.
    pub(super) fn dynamic(&self, op: &DynamicOp) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        let result = self.result()?;
        let (data, lists) = match op {
            DynamicOp::Iota { .. } => (0, 1),
            DynamicOp::BroadcastInDim { .. } | DynamicOp::Reshape => (1, 1),
            DynamicOp::Conv(_) | DynamicOp::Gather(_) => (2, 1),
            DynamicOp::Pad => (2, 3),
            DynamicOp::Slice => (1, 3),
        };
        require!(operands.len() == data + lists, "it takes {} operands", data + lists);
        let list_shape: &[usize] = match op {
            DynamicOp::Conv(conv) => &[conv.window.len(), 2],
            DynamicOp::Gather(_) | DynamicOp::Pad | DynamicOp::Slice => &[operands[0].rank()],
            _ => &[result.rank()],
        };
        let fits = |list: &&TensorType| list.element.is_integer() && list.shape[..] == *list_shape;
        require!(
            operands[data..].iter().all(fits),
            "its last {lists} operands must be integers of shape {list_shape:?}"
        );
        match op {
            DynamicOp::Iota { iota_dimension } => {
                distinct_dims("dim", [iota_dimension], result.rank())
            }
            DynamicOp::BroadcastInDim { broadcast_dimensions } => {
                self.broadcast(operands[0], broadcast_dimensions)
            }
            DynamicOp::Reshape => self.reshape(operands[0]),
            DynamicOp::Conv(conv) => self.convolution_operands(conv, operands[0], operands[1]),
            DynamicOp::Gather(gather) => self.dynamic_gather(gather, operands[0], operands[1]),
            DynamicOp::Pad | DynamicOp::Slice => {
                let scalar = operands[1..data]
                    .iter()
                    .all(|value| value.rank() == 0 && value.element == result.element);
                require!(
                    scalar && result.rank() == operands[0].rank(),
                    "a {} cannot become a {result}",
                    operands[0]
                );
                self.gives(&result.shape, operands[0].element)
            }
        }
    }

    /// The size of a group, where the attribute alone settles it.
    fn groups(&self, groups: &ReplicaGroups) -> Check<Option<usize>> {
        match groups {
            ReplicaGroups::MeshAxes { mesh, axes } => {
                sharding::disjoint_axes(sharding::mesh_of(self.module, *mesh)?, axes)?;
                Ok(Some(axes.iter().map(|axis| axis.size as usize).product()))
            }
            ReplicaGroups::Listed(groups) => {
                devices_once(groups.concat())?;
                Ok(groups.first().map(Vec::len))
            }
        }
    }

    fn ragged_all_to_all(&self, group_size: Option<usize>) -> Check {
        let [input, output, lists @ ..] = self.operands::<6>()?;
        require!(
            input.element == output.element
                && input.shape.get(1..).is_some_and(|row| Some(row) == output.shape.get(1..)),
            "the rows of a {input} do not fit a {output}"
        );
        let fits = |list: &&TensorType| {
            list.element.is_integer() && list.shape == lists[0].shape && list.rank() == 1
        };
        require!(
            lists.iter().all(fits) && lists[0].elements().is_multiple_of(group_size.unwrap_or(1)),
            "its offsets and sizes need as many integers for each device of a group"
        );
        self.gives(&output.shape, output.element)
    }

    pub(super) fn collective(&self, collective: &Collective) -> Check {
        let operands = self.tensors(&self.op.operands)?;
        let results = self.tensors(&self.op.results)?;
        if let Collective::RaggedAllToAll { participants } = collective {
            return self.ragged_all_to_all(self.groups(&participants.replica_groups)?);
        }
        let has_root =
            matches!(collective, Collective::Broadcast { .. } | Collective::Reduce { .. })
                && self.op.attribute("has_dynamic_root").is_some_and(|text| text != "false");
        require!(
            operands.len() == results.len() + usize::from(has_root),
            "it needs a result for each operand"
        );
        if let Some(roots) = operands.get(results.len()) {
            let expected = TensorType::new(&[results.len()], crate::ElementType::I32);
            require!(**roots == expected, "its roots must be a {expected}");
        }
        let mut size = None;
        if let Some(participants) = collective.participants() {
            require!(
                participants.channel_id > 0 || !participants.use_global_device_ids,
                "global device ids need a channel handle"
            );
            // Across replicas and partitions, a group of replicas stands for more devices.
            let direct = participants.use_global_device_ids || participants.channel_id <= 0;
            size = self
                .groups(&participants.replica_groups)?
                .filter(|_| direct || matches!(collective, Collective::AllToAll { .. }));
        }
        let reduces = collective.reduces();
        for (operand, result) in operands.into_iter().zip(results) {
            require!(operand.rank() == result.rank(), "{operand} and {result} must have one rank");
            let mut shape = operand.shape.clone();
            let ratio = |dim: &usize, long: &TensorType, short: &TensorType| {
                distinct_dims("its dimension", [dim], long.rank())?;
                Ok::<_, String>(size.unwrap_or(long.shape[*dim] / short.shape[*dim].max(1)).max(1))
            };
            let split = |length: &mut usize, count: usize| {
                require!(
                    count > 0 && length.is_multiple_of(count),
                    "{length} elements cannot be split among {count} devices"
                );
                *length /= count;
                Ok(())
            };
            match collective {
                Collective::AllGather { all_gather_dim: dim, .. } => {
                    let count = ratio(dim, result, operand)?;
                    shape[*dim] = shape[*dim].saturating_mul(count);
                }
                Collective::ReduceScatter { scatter_dimension: dim, .. } => {
                    let count = ratio(dim, operand, result)?;
                    split(&mut shape[*dim], count)?;
                }
                Collective::AllToAll { split_dimension, concat_dimension, split_count, .. } => {
                    [split_dimension, concat_dimension].iter().try_for_each(|&dim| {
                        distinct_dims("its dimension", [dim], operand.rank())
                    })?;
                    require!(
                        size.is_none_or(|size| size == *split_count),
                        "`split_count` differs from the groups' size"
                    );
                    split(&mut shape[*split_dimension], *split_count)?;
                    shape[*concat_dimension] =
                        shape[*concat_dimension].saturating_mul(*split_count);
                }
                Collective::Permute { source_target_pairs, .. } => {
                    let (sources, targets) = source_target_pairs.iter().copied().unzip();
                    devices_once(sources).and(devices_once(targets))?;
                }
                Collective::AllReduce { .. }
                | Collective::RaggedAllToAll { .. }
                | Collective::Broadcast { .. }
                | Collective::Reduce { .. } => {}
            }
            let element = if reduces { self.reducer(0, &[operand])?[0] } else { operand.element };
            let expected = Type::tensor(&shape, element);
            require!(
                expected.as_tensor() == Some(result),
                "the result must be a {expected}, not a {result}"
            );
        }
        Ok(())
    }
}

fn devices_once(mut ids: Vec<usize>) -> Check {
    ids.sort_unstable();
    require!(
        ids.last().is_none_or(|&last| last < MAX_DEVICES),
        "a device is past the limit of {MAX_DEVICES}"
    );
    match ids.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(format!("device {} is named twice", pair[0])),
        None => Ok(()),
    }
}
