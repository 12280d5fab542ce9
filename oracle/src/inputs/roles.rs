//! What each argument is used as, so that it can be drawn to meet the preconditions of the ops
//! that it reaches and to probe their bounds. A wrong guess costs only a weaker round.

use std::cell::LazyCell;

use shardcheck_ir::ops::{BinaryOp, DynamicOp, Routine};
use shardcheck_ir::{Dims, Module, OpKind, Region, Value};

use super::flow::Flow;
use crate::offsets::other_dims;
use crate::ops::Site;
use crate::signature::leaves;

/// One use of an argument as indices.
#[derive(Clone, Debug, Default)]
pub(super) struct Indexing {
    /// For each component of an index vector: the dimension's size, and the window's.
    pub(super) extents: Vec<(usize, usize)>,
    /// The shape of the op's indices, with the op's dimension numbers for it.
    pub(super) shape: Dims,
    pub(super) index_vector_dim: usize,
    pub(super) batching_dims: Dims,
    pub(super) sorted: bool,
    /// Promised, or needed for a defined result.
    pub(super) unique: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Matrix {
    Triangular,
    PositiveDefinite,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Role {
    pub(super) indexings: Vec<Indexing>,
    /// The longest dimension of a comparison that it reaches, as a label meets an iota.
    pub(super) compared_over: Option<usize>,
    pub(super) identity_of: Option<BinaryOp>,
    pub(super) matrix: Option<Matrix>,
    pub(super) steers_a_loop: bool,
}

fn integers(site: Site, which: usize) -> bool {
    site.operand(which).element.integer_range().is_some()
}

/// Whether an operand's integers go into the result as values, and not as a choice.
fn integer_data(site: Site, which: usize) -> bool {
    site.operand(which).element.is_integer()
        && match site.op.kind {
            OpKind::Compare { .. } => false,
            OpKind::DynamicSlice | OpKind::Gather(_) => which == 0,
            OpKind::DynamicUpdateSlice => which < 2,
            OpKind::Scatter(_) => which != site.op.results.len(),
            _ => true,
        }
}

fn unchanged(site: Site, _: usize) -> bool {
    matches!(site.op.kind, OpKind::Convert | OpKind::BroadcastInDim { .. })
}

fn same_matrix(site: Site, which: usize) -> bool {
    let keeps = matches!(
        site.op.kind,
        OpKind::Binary(_) | OpKind::Unary(_) | OpKind::Select | OpKind::Transpose { .. }
    );
    unchanged(site, which) || keeps
}

/// The op that makes a region's result, or for an arg-max its likeliest stand-in.
fn combining_op(site: Site, region: &Region, which: usize) -> BinaryOp {
    let result = region.returns[which];
    match region.ops.iter().find(|op| op.results.contains(&result)).map(|op| &op.kind) {
        Some(OpKind::Binary(op)) => *op,
        _ if site.ty(result).element.is_float() => BinaryOp::Maximum,
        _ => BinaryOp::Add,
    }
}

/// Whether a reducer combines each value with its counterpart, by an op that ignores their order.
fn commutes(region: &Region) -> bool {
    use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
    let (lhs, rhs) = region.arguments.split_at(region.returns.len());
    region.returns.iter().zip(lhs.iter().zip(rhs)).all(|(result, (&lhs, &rhs))| {
        region.ops.iter().any(|op| {
            matches!(op.kind, OpKind::Binary(Add | Multiply | Maximum | Minimum | And | Or | Xor))
                && op.results.contains(result)
                && (op.operands[..] == [lhs, rhs] || op.operands[..] == [rhs, lhs])
        })
    })
}

fn one_index(size: usize, window: usize) -> Indexing {
    Indexing { extents: vec![(size, window)], ..Indexing::default() }
}

/// Each operand of an op that is an index, with its use.
pub(super) fn indexings(site: Site) -> Vec<(usize, Indexing)> {
    let shape = |which: usize| &site.operand(which).shape;
    let starts = |first: usize, sizes: &[usize]| {
        (0..sizes.len()).map(|dim| (first + dim, one_index(shape(0)[dim], sizes[dim]))).collect()
    };
    match &site.op.kind {
        OpKind::DynamicSlice => starts(1, &site.result(0).shape),
        OpKind::DynamicUpdateSlice => starts(2, shape(1)),
        OpKind::Case => vec![(0, one_index(site.op.regions.len(), 1))],
        OpKind::Gather(gather) | OpKind::Dynamic(DynamicOp::Gather(gather)) => {
            let window = |dim: usize| gather.slice_sizes.get(dim).copied().unwrap_or(1);
            let indexing = Indexing {
                extents: gather
                    .start_index_map
                    .iter()
                    .map(|&dim| (shape(0)[dim], window(dim)))
                    .collect(),
                shape: shape(1).clone(),
                index_vector_dim: gather.index_vector_dim,
                batching_dims: gather.start_indices_batching_dims.clone(),
                sorted: gather.indices_are_sorted,
                unique: false,
            };
            vec![(1, indexing)]
        }
        OpKind::Scatter(scatter) => {
            let count = site.op.results.len();
            let window_dims = other_dims(
                shape(0).len(),
                &[&scatter.inserted_window_dims, &scatter.input_batching_dims],
            );
            let window = |dim: usize| {
                let position = window_dims.iter().position(|&other| other == dim);
                position
                    .map_or(1, |position| shape(count + 1)[scatter.update_window_dims[position]])
            };
            let indexing = Indexing {
                extents: scatter
                    .scatter_dims_to_operand_dims
                    .iter()
                    .map(|&dim| (shape(0)[dim], window(dim)))
                    .collect(),
                shape: shape(count).clone(),
                index_vector_dim: scatter.index_vector_dim,
                batching_dims: scatter.scatter_indices_batching_dims.clone(),
                sorted: scatter.indices_are_sorted,
                unique: scatter.unique_indices || !commutes(&site.op.regions[0]),
            };
            vec![(count, indexing)]
        }
        // A group's size is drawn as an index into its equal share.
        OpKind::RaggedDot(dot) => {
            let groups = shape(2).last().map_or(1, |&groups| groups.max(1));
            vec![(2, one_index(shape(0)[dot.lhs_ragged_dimension] / groups + 1, 1))]
        }
        _ => Vec::new(),
    }
}

/// The size of the longest dimension that the op indexes.
pub(crate) fn longest_index(site: Site) -> usize {
    indexings(site).iter().flat_map(|(_, it)| &it.extents).map(|extent| extent.0).max().unwrap_or(0)
}

/// A role for each tensor that the entry function takes.
pub(crate) fn roles(module: &Module, entry: &shardcheck_ir::Function, sites: &[Site]) -> Vec<Role> {
    let flow = LazyCell::new(|| Flow::new(module));
    let arguments = &entry.body.arguments;
    let mut roles = vec![Role::default(); arguments.len()];
    let takes_integers = arguments
        .iter()
        .any(|&value| entry.ty(value).as_tensor().is_some_and(|ty| ty.element.is_integer()));
    let takes_scalars = arguments
        .iter()
        .any(|&value| entry.ty(value).as_tensor().is_some_and(|ty| ty.elements() == 1));
    for &site in sites {
        let op = site.op;
        let count = site.op.results.len();
        let mut mark =
            |value: Value, passes: fn(Site, usize) -> bool, change: &dyn Fn(&mut Role)| {
                flow.arguments(site.function, value, passes)
                    .into_iter()
                    .for_each(|argument| change(&mut roles[argument]));
            };
        if takes_integers {
            for (which, indexing) in
                indexings(site).iter().filter(|(_, indexing)| !indexing.extents.is_empty())
            {
                mark(op.operands[*which], integer_data, &|role| {
                    role.indexings.push(indexing.clone())
                });
            }
        }
        let matrix = match (&op.kind, site.routine()) {
            (OpKind::Cholesky { .. }, _) | (_, Some(Routine::Potrf { .. })) => {
                Some(Matrix::PositiveDefinite)
            }
            (OpKind::TriangularSolve(_), _) | (_, Some(Routine::Trsm(_))) => {
                Some(Matrix::Triangular)
            }
            _ => None,
        };
        match op.kind {
            _ if matrix.is_some() => {
                mark(op.operands[0], same_matrix, &|role| role.matrix = role.matrix.max(matrix))
            }
            OpKind::While if takes_integers => {
                mark(op.regions[0].returns[0], integers, &|role| role.steers_a_loop = true)
            }
            OpKind::Compare { .. } if takes_integers && site.operand(0).element.is_integer() => {
                let longest = site.operand(0).shape.iter().copied().max();
                for &operand in &op.operands {
                    mark(operand, integer_data, &|role| {
                        role.compared_over = role.compared_over.max(longest)
                    });
                }
            }
            OpKind::Reduce { .. }
            | OpKind::ReduceWindow { .. }
            | OpKind::SelectAndScatter { .. }
                if takes_scalars =>
            {
                for which in 0..count {
                    let combining = combining_op(site, &op.regions[op.regions.len() - 1], which);
                    let init = op.operands[op.operands.len() - count + which];
                    mark(init, unchanged, &|role| role.identity_of = Some(combining));
                }
            }
            _ => {}
        }
    }
    let repeat =
        |(role, &value): (Role, &Value)| std::iter::repeat_n(role, leaves(entry.ty(value)).len());
    roles.into_iter().zip(arguments).flat_map(repeat).collect()
}
