//! Reductions over windows, and their gradient.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::WindowDim;

use super::movement::read_dilated;
use super::regions::combiners;
use super::{Frame, Machine, Step};
use crate::affine::{Affine, Cut, Int, Ints};
use crate::algebra::Sliced;
use crate::claim::{Claim, Monoid};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// A window that overhangs by more, as that of a cumulative sum does, would take a cut for each step.
const MAX_OVERHANG: usize = 256;

/// The element under place `within` of the window at `start`, both with the device first.
fn read_window(
    operand: &Tensor,
    dims: &[WindowDim],
    start: &[Affine],
    within: &[Affine],
    counts: &[Int],
) -> Result<Option<Claim>, Cut> {
    let mut at = vec![start[0].clone()];
    let mut dilations = vec![1];
    for ((dim, start), within) in dims.iter().zip(&start[1..]).zip(within) {
        let mut coordinate = start.times(dim.stride as Int).offset(-Int::from(dim.padding_low));
        coordinate.add_scaled(within, dim.window_dilation as Int);
        at.push(coordinate);
        dilations.push(dim.base_dilation as Int);
    }
    read_dilated(operand, &at, &dilations, counts)
}

impl<'m> Machine<'m> {
    pub(super) fn reduce_window(
        &mut self,
        step: Step<'m>,
        dims: &[WindowDim],
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let result = self.result_shape(step, 0);
        let overhangs = |(dim, &length): (&WindowDim, &Int)| {
            let overhang = dim.padding_low.max(dim.padding_high).max(0) as usize;
            (overhang / dim.stride).min(length as usize) > MAX_OVERHANG
        };
        if dims.iter().zip(&result[1..]).any(overhangs) {
            return self.opaque(step, frame, operands);
        }
        let operands = self.promoted(step, operands)?;
        let (inputs, inits) = operands.split_at(operands.len() / 2);
        self.has_two_readings |= dims.iter().any(|dim| dim.padding_low.max(dim.padding_high) > 0)
            && inits.iter().any(|it| it.as_constant().is_none());
        let shape: Ints =
            result.iter().copied().chain(dims.iter().map(|dim| dim.size as Int)).collect();
        let read = |input: &Tensor, at: &[Affine], counts: &[Int]| {
            read_window(input, dims, &at[..result.len()], &at[result.len()..], counts)
        };
        self.reduce_by_region(step, frame, [inputs, inits], (&shape, result.len()), &read)
    }

    /// Which place a window selects is some function of the elements under it. Each element of the
    /// result then combines what the windows over it give to its place.
    pub(super) fn select_and_scatter(
        &mut self,
        step: Step<'m>,
        dims: &[WindowDim],
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Tensor, Stop> {
        let element = step.result_element(0);
        let monoid =
            combiners(step, &step.op.regions[1]).and_then(|ops| Monoid::of(ops[0], element));
        let is_plain = dims.iter().all(|dim| dim.base_dilation == 1 && dim.window_dilation == 1);
        let (Some(monoid), Some(identity), true) =
            (monoid, monoid.and_then(Monoid::identity), is_plain)
        else {
            return Ok(self.opaque(step, frame, operands)?.swap_remove(0));
        };
        let source = self.convert(&operands[1], [step.operand_element(1), element])?;
        let init = self.convert(&operands[2], [step.operand_element(2), element])?;
        let sizes: Ints = dims.iter().map(|dim| dim.size as Int).collect();
        let rank = source.shape.len();
        let windows = self.algebra.pack(&source.shape, &sizes, |at, counts| {
            read_window(&operands[0], dims, &at[..rank], &at[rank..], counts)
        })?;
        let text = format!(
            "select {sizes:?} {}",
            self.fingerprint(step.function, &step.op.regions[0], Some(frame))?
        );
        let calls = self.algebra.call_on(&text, &source.shape, &[windows], ElementType::Bool)?;
        let places: Ints = source.shape.iter().chain(&sizes).copied().collect();
        let sliced = Sliced {
            shape: places.clone(),
            element: ElementType::Bool,
            batch_dims: (0..rank).map(Some).collect(),
        };
        let selected = self.algebra.project(&calls, 0, &sliced)?;
        let offered = self.algebra.rearrange(&source, &places, |at| at[..rank].into())?;
        let nothing = self.algebra.fill(&places, &identity)?;
        let is_lone = dims
            .iter()
            .all(|dim| *dim == WindowDim { stride: dim.stride, ..WindowDim::of_size(1) });
        let given =
            if is_lone { offered } else { self.select([&selected, &offered, &nothing], element)? };
        let shape: Ints = operands[0].shape.iter().chain(&sizes).copied().collect();
        let dilations: Ints = [1]
            .into_iter()
            .chain(dims.iter().map(|dim| dim.stride as Int))
            .chain(sizes.iter().map(|_| 1))
            .collect();
        let folded =
            self.algebra.fold(&shape, rank, monoid, Precision::of(element), |_, window| {
                let mut at = window.coordinates(&shape)?;
                for (which, dim) in dims.iter().enumerate() {
                    at[1 + which] =
                        at[1 + which].minus(&at[rank + which]).offset(dim.padding_low.into());
                }
                Ok(read_dilated(&given, &at, &dilations, window.counts)?
                    .unwrap_or_else(|| identity.clone()))
            })?;
        self.combine_with(&folded, &init, monoid, element)
    }
}
