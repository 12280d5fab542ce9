//! `chlo.ragged_dot`: a dot in which one dimension of the left operand is cut into groups.

use shardcheck_ir::Dims;
use shardcheck_ir::ops::RaggedDot;

use super::{Kernel, Site, simple};
use crate::number::Element;
use crate::offsets::{along, other_dims, strides};
use crate::taint;
use crate::tensor::Tensor;

/// Which kind of dimension is ragged.
#[derive(Clone, Copy, PartialEq)]
enum Kind {
    /// Each group of rows has its own right operand.
    Free,
    /// Each group of terms has its own result.
    Contracting,
    /// The groups change nothing.
    Batch,
}

pub(super) fn ragged_dot<'m>(site: Site<'m>, op: &RaggedDot) -> Kernel<'m> {
    let RaggedDot { dot, lhs_ragged_dimension: ragged, rhs_group_dimension: group } = op;
    let [lhs_shape, rhs_shape, sizes_shape] = [0, 1, 2].map(|which| &site.operand(which).shape);
    let side = |rank: usize, batching: &Dims, contracting: &Dims, group: &[usize]| {
        [batching.clone(), other_dims(rank, &[batching, contracting, group]), contracting.clone()]
    };
    let lhs =
        side(lhs_shape.len(), &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions, &[]);
    let rhs = side(
        rhs_shape.len(),
        &dot.rhs_batching_dimensions,
        &dot.rhs_contracting_dimensions,
        group.as_slice(),
    );
    let mut kinds = [Kind::Batch, Kind::Free, Kind::Contracting].into_iter().zip(&lhs);
    let (kind, alike) =
        kinds.find(|(_, dims)| dims.contains(ragged)).expect("every dimension has a kind");
    // How far one step along the ragged dimension goes among the dimensions of its kind.
    let step: usize =
        alike.iter().skip_while(|&dim| dim != ragged).skip(1).map(|&dim| lhs_shape[dim]).product();
    let length = lhs_shape[*ragged];
    let groups = sizes_shape[sizes_shape.len() - 1];
    let rhs_group_stride = group.map_or(0, |dim| strides(rhs_shape)[dim]);
    let [batches, rows, terms] = lhs.each_ref().map(|dims| along(lhs_shape, dims));
    let [rhs_batches, columns, rhs_terms] = rhs.each_ref().map(|dims| along(rhs_shape, dims));
    simple(move |context, operands| {
        let domain = context.domain(site.result(0));
        let size_domain = context.domain(site.operand(2));
        let [lhs, rhs] = [0, 1]
            .map(|which| operands[which].convert(&context.domain(site.operand(which)), &domain));
        let sizes: Vec<i128> =
            operands[2].words().iter().map(|&word| size_domain.index(word).into()).collect();
        // `position` counts along the batching dimensions and those of the ragged one's kind.
        let group_of = |position: usize| {
            let first = position / (step * length) * groups % sizes.len().max(1);
            let mut left = (position / step % length) as i128;
            sizes[first..][..groups].iter().position(|size| {
                left -= size;
                left < 0
            })
        };
        let mut result = vec![Element::default(); site.result(0).elements()];
        for row in 0..batches.len() * rows.len() {
            let batch = row / rows.len();
            for (term, (lhs_term, rhs_term)) in terms.iter().zip(&rhs_terms).enumerate() {
                let place = match kind {
                    Kind::Free => group_of(row).map(|group| (group * rhs_group_stride, row)),
                    Kind::Contracting => group_of(batch * terms.len() + term)
                        .map(|group| (0, group * batches.len() * rows.len() + row)),
                    Kind::Batch => Some((0, row)),
                };
                let Some((rhs_group, result_row)) = place else { continue };
                let a = lhs.get((batches[batch] + rows[row % rows.len()] + lhs_term) as usize);
                for (sum, column) in result[result_row * columns.len()..].iter_mut().zip(&columns) {
                    let b = rhs.get(rhs_group + (rhs_batches[batch] + rhs_term + column) as usize);
                    *sum = domain.add(*sum, domain.multiply(a, b));
                }
            }
        }
        // A compiler may multiply every group by a mask, whose zeros carry an infinity to the others.
        let is_finite = || lhs.elements().chain(rhs.elements()).all(|it| domain.is_finite(it));
        if context.mode.watches(taint::UNBOUNDED) && !is_finite() {
            let open = result.iter_mut().filter(|it| !domain.is_nan(**it));
            open.for_each(|it| *it = it.marked(taint::UNBOUNDED));
        }
        let overruns = |sizes: &[i128]| {
            sizes.iter().any(|&size| size < 0) || sizes.iter().sum::<i128>() > length as i128
        };
        let open = if sizes.chunks(groups.max(1)).any(overruns) {
            context.mode.open(taint::GROUP_SIZES)
        } else {
            0
        };
        Tensor::from_elements(domain.is_complex(), &result).marked(open | operands[2].taint())
    })
}
