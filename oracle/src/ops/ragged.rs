//! `chlo.ragged_dot`: a dot in which one dimension of the left operand is cut into groups.

use shardcheck_ir::{Dims, OpKind};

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

pub(crate) struct RaggedDot {
    /// The batching, free and contracting dimensions of each operand.
    lhs: [Dims; 3],
    rhs: [Dims; 3],
    kind: Kind,
    /// The ragged dimension's length, and the number of groups.
    pub(crate) length: usize,
    pub(crate) groups: usize,
    /// How far one step along the ragged dimension goes among the dimensions of its kind.
    step: usize,
    rhs_group_stride: usize,
}

impl RaggedDot {
    /// `None` for any other op, and for one whose types do not fit its dimension numbers.
    pub(crate) fn of(site: Site) -> Option<Self> {
        let OpKind::Unknown { name } = &site.op.kind else { return None };
        let tensors = site.op.operands.len() == 3
            && site.op.results.len() == 1
            && site.elements().count() == 4;
        if !matches!(&name[..], "chlo.ragged_dot" | "mhlo.ragged_dot") || !tensors {
            return None;
        }
        let text = site.op.attribute("ragged_dot_dimension_numbers")?;
        let list = |field: &str| -> Option<Dims> {
            let Some((_, rest)) = text.split_once(&format!("{field}_dimensions")) else {
                return Some(Dims::new());
            };
            let items = rest.split_once('[')?.1.split_once(']')?.0.split(',').map(str::trim);
            items.filter(|item| !item.is_empty()).map(|item| item.parse().ok()).collect()
        };
        let [lhs_shape, rhs_shape, group_sizes] = [0, 1, 2].map(|which| &site.operand(which).shape);
        let ragged = *list("lhs_ragged")?.first()?;
        let group = list("rhs_group")?;
        let side = |name: &str, rank: usize, group: &[usize]| {
            let batching = list(&format!("{name}_batching"))?;
            let contracting = list(&format!("{name}_contracting"))?;
            let free = other_dims(rank, &[&batching, &contracting, group]);
            (batching.len() + contracting.len() + group.len() + free.len() == rank).then_some([
                batching,
                free,
                contracting,
            ])
        };
        let lhs = side("lhs", lhs_shape.len(), &[])?;
        let rhs = side("rhs", rhs_shape.len(), &group)?;
        let sizes =
            |shape: &[usize], dims: &Dims| dims.iter().map(|&dim| shape[dim]).collect::<Dims>();
        let [batch, rows, depth] = lhs.each_ref().map(|dims| sizes(lhs_shape, dims));
        let [rhs_batch, columns, rhs_depth] = rhs.each_ref().map(|dims| sizes(rhs_shape, dims));
        let which = lhs.iter().position(|dims| dims.contains(&ragged))?;
        let (kind, of_kind) =
            [(Kind::Batch, &batch), (Kind::Free, &rows), (Kind::Contracting, &depth)][which];
        let at = lhs[which].iter().position(|&dim| dim == ragged)?;
        let (&groups, outer) = group_sizes.split_last()?;
        let leading: &[usize] = if kind == Kind::Contracting { &[groups] } else { &[] };
        let fits = (&batch, &depth) == (&rhs_batch, &rhs_depth)
            && site.operand(2).element.is_integer()
            && sizes(rhs_shape, &group)[..] == [groups][..usize::from(kind == Kind::Free)]
            && (outer.is_empty()
                || kind == Kind::Batch
                || outer == [&batch, &of_kind[..at]].concat())
            && site.result(0).shape[..] == [leading, &batch, &rows, &columns].concat();
        let rhs_group_stride = group.first().map_or(0, |&dim| strides(rhs_shape)[dim]);
        fits.then(|| Self {
            kind,
            length: of_kind[at],
            groups,
            step: strides(of_kind)[at],
            rhs_group_stride,
            lhs,
            rhs,
        })
    }
}

pub(super) fn kernel(site: Site) -> Kernel {
    let dot = RaggedDot::of(site).expect("the op is a ragged dot");
    let [batches, rows, terms] = dot.lhs.each_ref().map(|dims| along(&site.operand(0).shape, dims));
    let [rhs_batches, columns, rhs_terms] =
        dot.rhs.each_ref().map(|dims| along(&site.operand(1).shape, dims));
    simple(move |context, operands| {
        let domain = context.domain(site.result(0));
        let size_domain = context.domain(site.operand(2));
        let [lhs, rhs] = [0, 1]
            .map(|which| operands[which].convert(&context.domain(site.operand(which)), &domain));
        let sizes: Vec<i128> =
            operands[2].words().iter().map(|&word| size_domain.index(word).into()).collect();
        // `position` counts along the batching dimensions and those of the ragged one's kind.
        let group_of = |position: usize| {
            let first = position / (dot.step * dot.length) * dot.groups % sizes.len().max(1);
            let mut left = (position / dot.step % dot.length) as i128;
            sizes[first..][..dot.groups].iter().position(|size| {
                left -= size;
                left < 0
            })
        };
        let mut result = vec![Element::default(); site.result(0).elements()];
        for row in 0..batches.len() * rows.len() {
            let batch = row / rows.len();
            for (term, (lhs_term, rhs_term)) in terms.iter().zip(&rhs_terms).enumerate() {
                let place = match dot.kind {
                    Kind::Free => group_of(row).map(|group| (group * dot.rhs_group_stride, row)),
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
        let overruns = |sizes: &[i128]| {
            sizes.iter().any(|&size| size < 0) || sizes.iter().sum::<i128>() > dot.length as i128
        };
        let open = if sizes.chunks(dot.groups.max(1)).any(overruns) {
            context.mode.open(taint::GROUP_SIZES)
        } else {
            0
        };
        Tensor::from_elements(domain.is_complex(), &result).marked(open | operands[2].taint())
    })
}
