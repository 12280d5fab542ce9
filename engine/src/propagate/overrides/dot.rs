//! A product that looks like a reduce-scatter, and is not one.
//!
//! In `[{"x"}, {"y"}] . [{"y"}, {}] -> [{"y"}, {}]` the rows of the result want the contracted axis,
//! but `"x"` splits them already. The product is computed as `[{"x"}, {}]`, where no operand moves.

use shardcheck_ir::ops::Dot;
use shardcheck_ir::{Axes, Function, Mesh, Op, Sharding, Value};

use crate::axes;
use crate::propagate::transfer::common_mesh;

pub(super) fn sharding(
    op: &Op,
    dot: &Dot,
    function: &Function,
    meshes: &[Mesh],
) -> Option<Sharding> {
    let [lhs, rhs, result] = [op.operands[0], op.operands[1], op.results[0]];
    common_mesh(meshes, [lhs, rhs, result].iter().filter_map(|&value| function.sharding(value)))?;
    let elements = |value| function.ty(value).shape().iter().product::<usize>();
    let axes_of = |value, dim: usize| {
        let dim = function.sharding(value).and_then(|sharding| sharding.dims.get(dim));
        dim.map_or(&[][..], |dim| &dim.axes)
    };
    let agreed = |left: &[usize], right: &[usize]| -> Option<Vec<_>> {
        let pairs = left.iter().zip(right).map(|(&l, &r)| (axes_of(lhs, l), axes_of(rhs, r)));
        pairs.map(|(left, right)| (left == right).then_some(left)).collect()
    };
    let free = |value: Value, batching: &[usize], contracting: &[usize]| -> Vec<_> {
        let dims = 0..function.ty(value).shape().len();
        let dims = dims.filter(|dim| !batching.contains(dim) && !contracting.contains(dim));
        dims.map(|dim| axes_of(value, dim)).collect()
    };
    let batch = agreed(&dot.lhs_batching_dimensions, &dot.rhs_batching_dimensions)?;
    let summed = agreed(&dot.lhs_contracting_dimensions, &dot.rhs_contracting_dimensions)?.concat();
    let rows = free(lhs, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
    let columns = free(rhs, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
    let crosses = |row| columns.concat().iter().any(|&column| axes::overlaps(row, column));
    if summed.is_empty() || rows.concat().into_iter().any(crosses) {
        return None;
    }

    // The result's dimensions as the operands give them, each with the size of the larger giver.
    let larger = elements(lhs).max(elements(rhs));
    let given = [(batch, larger), (rows, elements(lhs)), (columns, elements(rhs))];
    let given = given.iter().flat_map(|(dims, giver)| dims.iter().map(move |&axes| (axes, *giver)));
    let differing: Vec<_> =
        given.enumerate().filter(|&(dim, (axes, _))| axes != axes_of(result, dim)).collect();
    let [(dim, (given, giver))] = differing[..] else { return None };
    if given.is_empty() || axes_of(result, dim) != summed || elements(result) > giver {
        return None;
    }
    let mut sharding = function.sharding(result)?.clone();
    sharding.dims[dim].axes = Axes::from_slice(given);
    Some(sharding)
}
