//! Promises that indices are sorted or unique.
//!
//! The per-device program may promise only what the source does: of some of the same index vectors,
//! in the same order, and all moved by the same offset.

use shardcheck_ir::ElementType;

use super::Machine;
use super::movement::component;
use crate::affine::Affine;
use crate::algebra::{Function, Side};
use crate::claim::{Claim, Monoid};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    Sorted,
    Unique,
}

impl Machine<'_> {
    /// One component of each device's index vectors, less an offset that all of them share.
    fn counted_from(&mut self, values: &Tensor, promise: Promise) -> Result<Tensor, Stop> {
        let values = values.reshaped(&[values.shape[0], values.shape[1..].iter().product()]);
        let mut part = |which: usize| {
            self.zip([&values], |algebra, [index], window| {
                Ok(algebra.without_offset(index, promise == Promise::Unique, window)?[which]
                    .clone())
            })
        };
        let [bare, offsets] = [part(0)?, part(1)?];
        let first = self
            .algebra
            .rearrange(&offsets, &values.shape, |at| vec![at[0].clone(), Affine::default()])?;
        Ok(if self.algebra.are_equal(&offsets, &first)? { bare } else { values })
    }

    /// The index vectors lie along `dim`. They are sorted by the operand's dimensions, of which `map`
    /// gives each component's, and `batching` those that they leave out.
    pub(super) fn promise(
        &mut self,
        promise: Promise,
        indices: &Tensor,
        dim: usize,
        [map, batching]: [&[usize]; 2],
    ) -> Result<(), Stop> {
        let mut components = Vec::new();
        for which in 0..indices.shape.get(dim).copied().unwrap_or(1) {
            let values = component(&mut self.algebra, indices, dim, which as usize)?;
            components.push(self.counted_from(&values, promise)?);
        }
        let Some(shape) = components.first().map(|it| &it.shape).filter(|shape| shape[1] > 1)
        else {
            return Ok(());
        };
        // Vectors that count upwards keep either promise, whoever makes it.
        let deciding = match promise {
            Promise::Sorted => &components[..usize::from(map.is_sorted() && batching.is_empty())],
            Promise::Unique => &components[..],
        };
        for values in deciding {
            let rises = self.algebra.tabulate(&[shape[0], shape[1] - 1], |_, window| {
                let at = window.coordinates(&[shape[0], shape[1] - 1])?;
                let [this, next] = [0, 1]
                    .map(|ahead| values.read(&[at[0].clone(), at[1].offset(ahead)], window.counts));
                let gap = next?
                    .as_affine()
                    .zip(this?.as_affine())
                    .and_then(|(next, this)| next.minus(this).as_constant());
                Ok(Claim::integer(gap.is_some_and(|gap| gap > 0).into()))
            })?;
            if self.algebra.side == Side::Devices
                && rises.all(|claim| claim.whole_number() == Some(1))
            {
                return Ok(());
            }
        }
        let steps = match self.algebra.side {
            Side::Source => vec![self.algebra.step],
            Side::Devices => {
                self.promises.iter().filter(|made| made.0 == promise).map(|made| made.1).collect()
            }
        };
        for step in steps {
            let function =
                Function::Opaque(format!("{promise:?} {step} {map:?} {batching:?}").into());
            let operator = self.algebra.operator(function, ElementType::Bool, &[ElementType::Bool]);
            let monoid = Monoid::Reducer { operator, result: 0 };
            let in_order =
                self.algebra.fold(shape, 1, monoid, Precision::EXACT, |algebra, window| {
                    let vector =
                        components.iter().map(|it| it.under(window)).collect::<Result<_, _>>()?;
                    algebra.in_sequence(operator, vector, None, window)
                })?;
            if in_order.all(Claim::is_definite) {
                self.promises
                    .extend((self.algebra.side == Side::Source).then_some((promise, step)));
                return Ok(());
            }
        }
        let broken =
            "promises sorted or unique indices, which the source does not promise of these";
        (self.algebra.side == Side::Source).then_some(()).ok_or(Stop::Unsupported(broken))
    }
}
