//! Ops that fold elements through a region.

use shardcheck_ir::ops::WindowDim;
use smallvec::smallvec;

use super::combiner::{Combiner, Elements, Running, across, unzip};
use super::{Context, Kernel, Outcome, Site, Tensors, fast, kernel};
use crate::number::{Domain, Element};
use crate::offsets::{OUTSIDE, Sliding, along, other_dims, strides, windows};
use crate::stop::Stop;
use crate::taint::{self, Taint};
use crate::tensor::Tensor;

pub(super) fn reduce<'m>(site: Site<'m>, dimensions: &[usize]) -> Kernel<'m> {
    let shape = &site.operand(0).shape;
    let mut order = other_dims(shape.len(), &[dimensions]);
    order.extend((0..shape.len()).filter(|dim| dimensions.contains(dim)));
    fold_rows(site, along(shape, &order), dimensions.iter().map(|&dim| shape[dim]).product())
}

/// The windows of the first operand, one for each element of a tensor of shape `positions`.
fn window_offsets(site: Site, window: &[WindowDim], positions: &[usize]) -> (Vec<u32>, usize) {
    let shape = &site.operand(0).shape;
    let strides = strides(shape);
    let sliding = |(dim, &window): (usize, _)| Sliding {
        window,
        operand_size: shape[dim],
        operand_stride: strides[dim],
        positions: positions[dim],
    };
    let dims: Vec<_> = window.iter().enumerate().map(sliding).collect();
    (windows(&dims), window.iter().map(|dim| dim.size).product())
}

pub(super) fn reduce_window<'m>(site: Site<'m>, window: &[WindowDim]) -> Kernel<'m> {
    let (offsets, length) = window_offsets(site, window, &site.result(0).shape);
    fold_rows(site, offsets, length)
}

/// An implementation may use the initial value any number of times, which matters unless
/// combining it with itself changes nothing.
fn initial_value_taint(
    context: &Context,
    body: &Combiner,
    init: &[Element],
) -> Result<Taint, Stop> {
    if !context.mode.watches(taint::INITIAL_VALUE) {
        return Ok(0);
    }
    let twice = body.start(context).call(init, init)?;
    let harmless = (0..init.len()).all(|i| body.domain(context, i).same(twice[i], init[i]));
    Ok(if harmless { 0 } else { taint::INITIAL_VALUE })
}

/// Reduces each run of `length` offsets to one element. Padding reads as the initial value.
fn fold_rows(site: Site, offsets: Vec<u32>, length: usize) -> Kernel {
    let body = Combiner::new(site, 0);
    let count = site.op.results.len();
    kernel(move |context, operands| -> Outcome {
        let promote = |which: usize| {
            let to = body.domain(context, which % count);
            operands[which].convert(&context.domain(site.operand(which)), &to)
        };
        let inputs: Tensors = (0..count).map(promote).collect();
        let inits: Tensors = (count..2 * count).map(promote).collect();
        let init = across(&inits, 0);
        let open = initial_value_taint(context, &body, &init)?;
        let domain = body.domain(context, 0);
        if let Some(op) = body.commutative
            && let Some(result) = fast::fold(&domain, op, [&inputs[0], &inits[0]], &offsets, length)
        {
            return Ok(smallvec![result.marked(open)]);
        }
        let mut running = body.start(context);
        let mut rows = Vec::new();
        let mut row = Vec::with_capacity(length);
        for index in 0..site.result(0).elements() {
            row.clear();
            row.extend(offsets[index * length..][..length].iter().map(|&offset| match offset {
                OUTSIDE => init.clone(),
                _ => across(&inputs, offset as usize),
            }));
            let mut result =
                row.iter().try_fold(init.clone(), |sum, next| running.call(&sum, next))?;
            if context.mode.watches(taint::ORDER) && body.commutative.is_none() {
                let domains: Vec<_> = (0..count).map(|which| body.domain(context, which)).collect();
                mark_order(&mut running, &domains, &init, &row, &mut result)?;
            }
            rows.push(result);
        }
        Ok(unzip(site, &rows).into_iter().map(|result| result.marked(open)).collect())
    })
}

/// Reduces the row again, backwards and as a tree, and marks the results that change.
fn mark_order(
    body: &mut Running,
    domains: &[Domain],
    init: &Elements,
    row: &[Elements],
    result: &mut Elements,
) -> Result<(), Stop> {
    fn tree(body: &mut Running, init: &Elements, row: &[Elements]) -> Result<Elements, Stop> {
        if row.len() < 2 {
            return row.first().map_or(Ok(init.clone()), |only| body.call(init, only));
        }
        let (left, right) = row.split_at(row.len() / 2);
        let left = tree(body, init, left)?;
        let right = tree(body, init, right)?;
        body.call(&left, &right)
    }
    let backwards = row.iter().rev().try_fold(init.clone(), |sum, next| body.call(&sum, next))?;
    for other in [backwards, tree(body, init, row)?] {
        for (which, domain) in domains.iter().enumerate() {
            let sizes = row.iter().map(|elements| domain.size(elements[which]));
            let scale = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
            if !domain.nearly_same(result[which], other[which], scale) {
                result[which].taint |= taint::ORDER;
            }
        }
    }
    Ok(())
}

pub(super) fn select_and_scatter<'m>(site: Site<'m>, window: &[WindowDim]) -> Kernel<'m> {
    let (offsets, length) = window_offsets(site, window, &site.operand(1).shape);
    let select = Combiner::new(site, 0);
    let scatter = Combiner::new(site, 1);
    kernel(move |context, operands| {
        let operand = operands[0];
        let domain = context.domain(site.operand(0));
        let promoted = scatter.domain(context, 0);
        let [source, init] = [1, 2].map(|which| operands[which].convert(&domain, &promoted));
        let init = [init.get(0)];
        let open = initial_value_taint(context, &scatter, &init)?;
        let mut result = vec![init[0]; operand.len()];
        let mut selecting = select.start(context);
        let mut scattering = scatter.start(context);
        for (index, window) in offsets.chunks(length.max(1)).enumerate() {
            let inside =
                || window.iter().filter(|&&offset| offset != OUTSIDE).map(|&at| at as usize);
            let Some(mut selected) = inside().next() else { continue };
            let mut doubt = 0;
            for next in inside().skip(1) {
                let keep = selecting.call(&[operand.get(selected)], &[operand.get(next)])?[0];
                selected = if keep.re != 0 { selected } else { next };
                doubt |= keep.taint;
            }
            // A NaN is not ordered, and an infinity ties with what implementations pad with.
            let unordered = || inside().any(|at| domain.is_nan(operand.get(at)));
            if context.mode.watches(taint::ORDER)
                && (!domain.is_finite(operand.get(selected)) || unordered())
            {
                doubt |= taint::ORDER;
            }
            let seeded = scattering.call(&init, &[source.get(index)])?;
            result[selected] = scattering.call(&seeded, &[result[selected]])?[0];
            inside().for_each(|at| result[at].taint |= doubt);
        }
        Ok(smallvec![Tensor::from_elements(promoted.is_complex(), &result).marked(open)])
    })
}

pub(super) fn map(site: Site) -> Kernel {
    let computation = Combiner::new(site, 0);
    kernel(move |context, inputs| {
        let inputs: Tensors = inputs.iter().map(|&input| input.clone()).collect();
        let mut running = computation.start(context);
        let rows = (0..site.result(0).elements()).map(|at| running.call(&across(&inputs, at), &[]));
        Ok(unzip(site, &rows.collect::<Result<Vec<_>, _>>()?))
    })
}
