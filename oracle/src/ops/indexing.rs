//! Gather and scatter. They address the operand in the same way: a window at each index vector.

use rustc_hash::FxHashMap;
use shardcheck_ir::Dims;
use shardcheck_ir::ops::{Gather, Scatter};
use smallvec::SmallVec;

use super::combiner::{Combiner, Elements, across, unzip};
use super::{Context, Kernel, Site, Tensors, kernel, simple};
use crate::number::Domain;
use crate::number::PartialWindows;
use crate::offsets::{OUTSIDE, along, other_dims, separable, strided, strides};
use crate::taint::{self, Taint};
use crate::tensor::Tensor;

/// The dimension numbers of either op, in the names of `gather`.
struct Numbers<'a> {
    offset_dims: &'a [usize],
    collapsed_dims: &'a [usize],
    operand_batching_dims: &'a [usize],
    indices_batching_dims: &'a [usize],
    start_index_map: &'a [usize],
    index_vector_dim: usize,
}

/// The "outer" tensor is a gather's result or a scatter's updates.
struct Windows {
    shape: Dims,
    strides: Dims,
    /// The window's size along each operand dimension.
    sizes: Dims,
    start_index_map: Dims,
    component_stride: usize,
    /// For each index vector: its offset in the indices, in the outer tensor, and along the
    /// operand's batching dimensions.
    in_indices: Vec<u32>,
    in_outer: Vec<u32>,
    in_operand: Vec<u32>,
    /// For each element of a window: its offset from the window's start.
    window_in_outer: Vec<u32>,
    window_in_operand: Vec<u32>,
}

/// An index vector, by operand dimension.
type Start = SmallVec<[i64; 4]>;

impl Windows {
    fn new(numbers: &Numbers, operand: &[usize], indices: &[usize], outer: &[usize]) -> Self {
        let operand_strides = strides(operand);
        let batch_dims = other_dims(indices.len(), &[&[numbers.index_vector_dim]]);
        let batch_shape: Dims = batch_dims.iter().map(|&dim| indices[dim]).collect();
        let window_dims =
            other_dims(operand.len(), &[numbers.collapsed_dims, numbers.operand_batching_dims]);
        let mut sizes = Dims::from_elem(1, operand.len());
        window_dims.iter().zip(numbers.offset_dims).for_each(|(&dim, &at)| sizes[dim] = outer[at]);
        Self {
            component_stride: strides(indices).get(numbers.index_vector_dim).copied().unwrap_or(0),
            in_indices: along(indices, &batch_dims),
            in_outer: along(outer, &other_dims(outer.len(), &[numbers.offset_dims])),
            in_operand: strided(&batch_shape, |dim| {
                let pair = numbers.indices_batching_dims.iter().position(|&d| d == batch_dims[dim]);
                pair.map_or(0, |pair| operand_strides[numbers.operand_batching_dims[pair]])
            }),
            window_in_outer: along(outer, numbers.offset_dims),
            window_in_operand: strided(&sizes, |dim| operand_strides[dim]),
            start_index_map: numbers.start_index_map.into(),
            shape: operand.into(),
            strides: operand_strides,
            sizes,
        }
    }

    fn start(&self, domain: &Domain, indices: &Tensor, vector: usize) -> (Start, Taint) {
        let mut start = Start::from_elem(0, self.shape.len());
        let mut taint = 0;
        for (component, &dim) in self.start_index_map.iter().enumerate() {
            let index =
                indices.get(self.in_indices[vector] as usize + component * self.component_stride);
            start[dim] = domain.index(index.re);
            taint |= index.taint;
        }
        (start, taint)
    }

    /// The largest start at which the window fits.
    fn last_start(&self, dim: usize) -> i64 {
        self.shape[dim] as i64 - self.sizes[dim] as i64
    }

    fn clamped_offset(&self, start: &[i64], vector: usize) -> u32 {
        let along =
            |dim: usize| start[dim].min(self.last_start(dim)).max(0) as usize * self.strides[dim];
        self.in_operand[vector]
            + self.start_index_map.iter().map(|&dim| along(dim)).sum::<usize>() as u32
    }

    /// Records the operand offset, from `base`, of each outer element in one vector's window.
    fn place(&self, offsets: &mut [u32], vector: usize, base: u32, window: &[u32]) {
        let outer = &mut offsets[self.in_outer[vector] as usize..];
        for (&at, offset) in self.window_in_outer.iter().zip(window) {
            outer[at as usize] = offset.saturating_add(base);
        }
    }

    /// The mark for indices that are promised to be sorted and, within some batch, are not.
    fn unsorted(
        &self,
        context: &Context,
        domain: &Domain,
        indices: &Tensor,
        promised: bool,
    ) -> Taint {
        let mut last: FxHashMap<u32, Start> = FxHashMap::default();
        let descends = |vector: usize| {
            let (start, _) = self.start(domain, indices, vector);
            last.insert(self.in_operand[vector], start.clone()).is_some_and(|last| last > start)
        };
        let broken = promised
            && context.mode.watches(taint::PROMISE)
            && (0..self.in_indices.len()).any(descends);
        if broken { taint::PROMISE } else { 0 }
    }
}

pub(super) fn gather<'m>(site: Site<'m>, gather: &Gather) -> Kernel<'m> {
    let numbers = Numbers {
        offset_dims: &gather.offset_dims,
        collapsed_dims: &gather.collapsed_slice_dims,
        operand_batching_dims: &gather.operand_batching_dims,
        indices_batching_dims: &gather.start_indices_batching_dims,
        start_index_map: &gather.start_index_map,
        index_vector_dim: gather.index_vector_dim,
    };
    let result = site.result(0);
    let sorted = gather.indices_are_sorted;
    let windows =
        Windows::new(&numbers, &site.operand(0).shape, &site.operand(1).shape, &result.shape);
    simple(move |context, operands| {
        let domain = context.domain(site.operand(1));
        let indices = operands[1];
        let mut offsets = vec![OUTSIDE; result.elements()];
        let mut taints = vec![0; if indices.is_plain() { 0 } else { offsets.len() }];
        let any = operands[0].len() > 0 && !offsets.is_empty();
        for vector in (0..windows.in_indices.len()).filter(|_| any) {
            let (start, taint) = windows.start(&domain, indices, vector);
            let base = windows.clamped_offset(&start, vector);
            windows.place(&mut offsets, vector, base, &windows.window_in_operand);
            if taint != 0 {
                let outer = windows.in_outer[vector];
                windows.window_in_outer.iter().for_each(|at| taints[(outer + at) as usize] = taint);
            }
        }
        let result =
            operands[0].take(&offsets).marked(windows.unsorted(context, &domain, indices, sorted));
        if taints.is_empty() { result } else { result.marked_by(|at| taints[at]) }
    })
}

/// Where each update goes, and the marks that this puts on each element of the results.
fn targets(
    context: &Context,
    site: Site,
    windows: &Windows,
    indices: &Tensor,
) -> (Vec<u32>, Vec<Taint>) {
    let count = site.op.results.len();
    let domain = context.domain(site.operand(count));
    let mut targets = vec![OUTSIDE; site.operand(count + 1).elements()];
    let mut taints = vec![0; site.result(0).elements()];
    let any = !targets.is_empty() && !taints.is_empty();
    for vector in (0..windows.in_indices.len()).filter(|_| any) {
        let (start, _) = windows.start(&domain, indices, vector);
        let dims = || windows.start_index_map.iter().copied();
        let touches = |dim: usize| {
            (1 - windows.sizes[dim] as i64..windows.shape[dim] as i64).contains(&start[dim])
        };
        if dims().all(|dim| (0..=windows.last_start(dim)).contains(&start[dim])) {
            let base = windows.clamped_offset(&start, vector);
            windows.place(&mut targets, vector, base, &windows.window_in_operand);
        } else if dims().all(touches) && context.mode.partial_windows == PartialWindows::Clipped {
            let inside = separable(&windows.sizes, |dim, within| {
                let index = usize::try_from(start[dim] + within as i64).ok()?;
                (index < windows.shape[dim]).then(|| index * windows.strides[dim])
            });
            let base = windows.in_operand[vector];
            windows.place(&mut targets, vector, base, &inside);
            for offset in inside.into_iter().filter(|&offset| offset != OUTSIDE) {
                taints[(base + offset) as usize] |= context.mode.open(taint::PARTIAL_WINDOW);
            }
        }
    }
    (targets, taints)
}

pub(super) fn scatter<'m>(site: Site<'m>, scatter: &'m Scatter) -> Kernel<'m> {
    let numbers = Numbers {
        offset_dims: &scatter.update_window_dims,
        collapsed_dims: &scatter.inserted_window_dims,
        operand_batching_dims: &scatter.input_batching_dims,
        indices_batching_dims: &scatter.scatter_indices_batching_dims,
        start_index_map: &scatter.scatter_dims_to_operand_dims,
        index_vector_dim: scatter.index_vector_dim,
    };
    let count = site.op.results.len();
    let shape = |which: usize| &site.operand(which).shape;
    let windows = Windows::new(&numbers, shape(0), shape(count), shape(count + 1));
    let update_computation = Combiner::new(site, 0);
    kernel(move |context, operands| {
        let domains: SmallVec<[Domain; 1]> =
            (0..count).map(|i| update_computation.domain(context, i)).collect();
        let promote = |first: usize| -> Tensors {
            let from = |i: usize| context.domain(site.operand(first + i));
            (0..count).map(|i| operands[first + i].convert(&from(i), &domains[i])).collect()
        };
        let inputs = promote(0);
        let indices = operands[count];
        let updates = promote(count + 1);
        let (targets, mut taints) = targets(context, site, &windows, indices);
        let index_domain = context.domain(site.operand(count));
        let mut everywhere = indices.taint()
            | windows.unsorted(context, &index_domain, indices, scatter.indices_are_sorted);

        let mut results: Vec<Elements> =
            (0..inputs[0].len()).map(|at| across(&inputs, at)).collect();
        if scatter.unique_indices && context.mode.watches(taint::PROMISE) {
            let mut seen = vec![false; results.len()];
            let mut inside = targets.iter().filter(|&&target| target != OUTSIDE);
            if inside.any(|&target| std::mem::replace(&mut seen[target as usize], true)) {
                everywhere |= taint::PROMISE;
            }
        }
        let watch = context.mode.watches(taint::ORDER) && update_computation.commutative.is_none();
        // For each element that was updated: its value before the last update, and that update.
        let mut history: FxHashMap<u32, (Elements, Elements)> = FxHashMap::default();
        let mut running = update_computation.start(context);
        for (index, &target) in targets.iter().enumerate().filter(|(_, target)| **target != OUTSIDE)
        {
            let update = across(&updates, index);
            let current = &mut results[target as usize];
            let updated = running.call(current, &update)?;
            if watch
                && let Some((before, last)) =
                    history.insert(target, (current.clone(), update.clone()))
            {
                let swapped = running.call(&before, &update)?;
                let swapped = running.call(&swapped, &last)?;
                let same = |i: usize| {
                    domains[i].nearly_same(updated[i], swapped[i], domains[i].size(update[i]))
                };
                let overwritten = last.iter().fold(0, |all, element| all | element.taint);
                taints[target as usize] |=
                    overwritten | if (0..count).all(same) { 0 } else { taint::ORDER };
            }
            *current = updated;
        }
        let mark = |result: Tensor| result.marked_by(|at| taints[at] | everywhere);
        Ok(unzip(site, &results).into_iter().map(mark).collect())
    })
}
