//! Ops that only move elements.

use shardcheck_ir::ops::{Pad, Shifts, Slice};

use super::{Context, Kernel, Site, kernel, simple};
use crate::number::Element;
use crate::offsets::{along, separable, strided, strides, unpadded};
use crate::taint::Taint;
use crate::tensor::Tensor;

fn take<'m>(offsets: Vec<u32>) -> Kernel<'m> {
    simple(move |_, operands| operands[0].take(&offsets))
}

pub(super) fn broadcast_in_dim<'m>(site: Site<'m>, broadcast_dimensions: &[usize]) -> Kernel<'m> {
    let operand = site.operand(0);
    let result = site.result(0);
    if operand.elements() == 1 {
        let complex = result.element.is_complex();
        let length = result.elements();
        return simple(move |_, operands| Tensor::splat(complex, length, operands[0].get(0)));
    }
    let strides = strides(&operand.shape);
    take(strided(&result.shape, |dim| {
        let source = broadcast_dimensions.iter().position(|&target| target == dim);
        source.filter(|&d| operand.shape[d] != 1).map_or(0, |d| strides[d])
    }))
}

pub(super) fn transpose<'m>(site: Site<'m>, permutation: &[usize]) -> Kernel<'m> {
    take(along(&site.operand(0).shape, permutation))
}

pub(super) fn reverse<'m>(site: Site<'m>, dimensions: &[usize]) -> Kernel<'m> {
    let shape = &site.operand(0).shape;
    let strides = strides(shape);
    take(separable(shape, |dim, index| {
        Some(strides[dim] * if dimensions.contains(&dim) { shape[dim] - 1 - index } else { index })
    }))
}

pub(super) fn slice<'m>(site: Site<'m>, slice: &Slice) -> Kernel<'m> {
    let strides = strides(&site.operand(0).shape);
    take(separable(&site.result(0).shape, |dim, index| {
        Some((slice.start_indices[dim] + index * slice.strides[dim]) * strides[dim])
    }))
}

pub(super) fn pad<'m>(site: Site<'m>, pad: &Pad) -> Kernel<'m> {
    let shape = &site.operand(0).shape;
    let strides = strides(shape);
    let offsets = separable(&site.result(0).shape, |dim, index| {
        let low = pad.edge_padding_low[dim];
        let dilation = pad.interior_padding[dim] + 1;
        Some(unpadded(index, low, dilation, shape[dim])? * strides[dim])
    });
    simple(move |_, operands| operands[0].take_or(0, &offsets, operands[1].get(0)))
}

pub(super) fn shifts(site: Site, shifts: Shifts) -> Kernel {
    let shape = &site.operand(0).shape;
    let (strides, whole) = (strides(shape), shape[shifts.dimension] as i64);
    let of_result = |result| {
        separable(&site.result(result).shape, |dim, index| {
            let moved = index as i64 + shifts.start(result);
            let source = match (dim == shifts.dimension, shifts.wraps) {
                (false, _) => index,
                (true, true) => moved.rem_euclid(whole) as usize,
                (true, false) => (0..whole).contains(&moved).then_some(moved as usize)?,
            };
            Some(source * strides[dim])
        })
    };
    let offsets = Vec::from_iter((0..site.op.results.len()).map(of_result));
    kernel(move |_, operands| {
        let fill = operands.get(1).map_or_else(Element::default, |fill| fill.get(0));
        Ok(offsets.iter().map(|offsets| operands[0].take_or(0, offsets, fill)).collect())
    })
}

pub(super) fn concatenate(site: Site, dimension: usize) -> Kernel {
    let runs = site.result(0).shape[..dimension].iter().product();
    simple(move |_, inputs| Tensor::concatenate(inputs, runs))
}

/// The offset of a window of `sizes` whose start indices are the last operands,
/// each clamped so that the window fits; and the marks on those indices.
fn clamped_start(
    context: &Context,
    site: Site,
    sizes: &[usize],
    operands: &[&Tensor],
) -> (usize, Taint) {
    let shape = &site.operand(0).shape;
    let first = operands.len() - shape.len();
    (0..shape.len()).fold((0, 0), |(offset, taint), dim| {
        let start = operands[first + dim].get(0);
        let index = context.domain(site.operand(first + dim)).index(start.re);
        let adjusted = index.clamp(0, (shape[dim] - sizes[dim]) as i64) as usize;
        (offset * shape[dim] + adjusted, taint | start.taint)
    })
}

pub(super) fn dynamic_slice(site: Site) -> Kernel {
    let strides = strides(&site.operand(0).shape);
    let slice_sizes = &site.result(0).shape;
    let offsets = strided(slice_sizes, |dim| strides[dim]);
    simple(move |context, operands| {
        let (start, taint) = clamped_start(context, site, slice_sizes, operands);
        operands[0].take_or(start, &offsets, Element::default()).marked(taint)
    })
}

pub(super) fn dynamic_update_slice(site: Site) -> Kernel {
    let strides = strides(&site.operand(0).shape);
    let update_sizes = &site.operand(1).shape;
    let offsets = strided(update_sizes, |dim| strides[dim]);
    simple(move |context, operands| {
        let (start, taint) = clamped_start(context, site, update_sizes, operands);
        operands[0].put(start, &offsets, operands[1]).marked(taint)
    })
}
