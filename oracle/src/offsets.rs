//! Where each element of one tensor lies in another. Every op that moves data is such a table,
//! made once and used for every device, input round and loop iteration.

use shardcheck_ir::Dims;
use shardcheck_ir::ops::WindowDim;

/// The offset of padding. No tensor is long enough to have it.
pub(crate) const OUTSIDE: u32 = u32::MAX;

pub(crate) fn strides(shape: &[usize]) -> Dims {
    let mut strides = Dims::from_elem(1, shape.len());
    for dim in (1..shape.len()).rev() {
        strides[dim - 1] = strides[dim] * shape[dim];
    }
    strides
}

pub(crate) fn unravel(offset: usize, shape: &[usize]) -> Vec<usize> {
    strides(shape).iter().zip(shape).map(|(stride, size)| offset / stride % size).collect()
}

/// The dimensions below `rank` that are in none of the lists.
pub(crate) fn other_dims(rank: usize, lists: &[&[usize]]) -> Dims {
    (0..rank).filter(|dim| !lists.iter().any(|list| list.contains(dim))).collect()
}

/// For each index into `shape`, the sum over its dimensions of `offset(dim, position)`.
pub(crate) fn separable(
    shape: &[usize],
    offset: impl Fn(usize, usize) -> Option<usize>,
) -> Vec<u32> {
    let mut table = vec![0; shape.iter().product()];
    let mut filled = table.len().min(1);
    for (dim, &size) in shape.iter().enumerate().rev().filter(|_| !shape.contains(&0)) {
        // The first block is the pattern for the others, so it changes last.
        let (first, rest) = table.split_at_mut(filled);
        let step = |position| offset(dim, position).map_or(OUTSIDE, |offset| offset as u32);
        for (block, position) in rest.chunks_mut(filled).zip(1..size) {
            let step = step(position);
            block
                .iter_mut()
                .zip(&*first)
                .for_each(|(to, from): (_, &u32)| *to = from.saturating_add(step));
        }
        let step = step(0);
        first.iter_mut().for_each(|offset| *offset = offset.saturating_add(step));
        filled *= size;
    }
    table
}

pub(crate) fn strided(shape: &[usize], stride: impl Fn(usize) -> usize) -> Vec<u32> {
    separable(shape, |dim, position| Some(position * stride(dim)))
}

/// The offsets that a walk along `dims` alone meets, in that order.
pub(crate) fn along(shape: &[usize], dims: &[usize]) -> Vec<u32> {
    let strides = strides(shape);
    let sizes: Dims = dims.iter().map(|&dim| shape[dim]).collect();
    strided(&sizes, |dim| strides[dims[dim]])
}

/// The index that lands on `position` when `size` elements are spread `dilation` apart after `low`.
pub(crate) fn unpadded(position: usize, low: i64, dilation: usize, size: usize) -> Option<usize> {
    let spread = usize::try_from(position as i128 - i128::from(low)).ok()?;
    (spread % dilation == 0 && spread / dilation < size).then(|| spread / dilation)
}

/// One dimension of an operand under a sliding window.
pub(crate) struct Sliding {
    pub(crate) window: WindowDim,
    pub(crate) operand_size: usize,
    pub(crate) operand_stride: usize,
    pub(crate) positions: usize,
}

/// For each position of the window, the offset of each element in it.
pub(crate) fn windows(dims: &[Sliding]) -> Vec<u32> {
    let mut table = vec![0u32];
    let mut length = 1;
    for &Sliding { window, operand_size, operand_stride, positions } in dims {
        let mut next = Vec::with_capacity(table.len() * positions * window.size);
        let mut steps = Vec::with_capacity(positions * window.size);
        for position in 0..positions {
            steps.extend((0..window.size).map(|element| {
                let element = if window.reversed { window.size - 1 - element } else { element };
                let padded = position * window.stride + element * window.window_dilation;
                unpadded(padded, window.padding_low, window.base_dilation, operand_size)
                    .map_or(OUTSIDE, |index| (index * operand_stride) as u32)
            }));
        }
        for outer in table.chunks(length.max(1)) {
            for steps in steps.chunks(window.size.max(1)) {
                for offset in outer {
                    next.extend(steps.iter().map(|&step| offset.saturating_add(step)));
                }
            }
        }
        (table, length) = (next, length * window.size);
    }
    table
}
