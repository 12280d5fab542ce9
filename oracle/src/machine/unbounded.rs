//! Marks the values whose class depends on how a program is factored.

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{OpKind, Value};

use super::{Results, Run};
use crate::distributed::Distributed;
use crate::number::{Domain, Element};
use crate::ops::Site;
use crate::taint;
use crate::tensor::Tensor;

impl Run<'_, '_> {
    /// Marks the infinities that an op gives, any NaN that it did not just hand on, and if asked
    /// what its type could not hold.
    pub(super) fn mark_unbounded(
        &self,
        site: Site,
        operands: &[&Distributed],
        results: &mut Results,
    ) {
        let domain =
            |value: Value| Some(self.mode.domain(site.function.ty(value).as_tensor()?.element));
        let has = |test: fn(&Domain, Element) -> bool| {
            site.op.operands.iter().zip(operands).any(|(&value, operand)| {
                let mut elements = operand.tensors().iter().flat_map(Tensor::elements);
                domain(value).is_some_and(|domain| elements.any(|it| test(&domain, it)))
            })
        };
        let hands_on =
            has(Domain::is_nan) && !has(|domain, it| !domain.is_finite(it) && !domain.is_nan(it));
        // XLA turns a product with a mask into a selection, so that zero times NaN is zero.
        let is_mask = |operand: &&Distributed| {
            let mut words = operand.tensors().iter().flat_map(Tensor::words);
            words.all(|&word| word == 0 || word == 1f64.to_bits())
        };
        let takes_a_mask = matches!(site.op.kind, OpKind::Dot(_)) && operands.iter().any(is_mask);
        let is_masked = |device: usize, at: usize| {
            takes_a_mask
                || site.op.kind == OpKind::Binary(BinaryOp::Multiply)
                    && operands.iter().any(|it| it.on(device).get(at).re == 0)
        };
        for (&value, result) in site.op.results.iter().zip(results) {
            let Some(domain) = domain(value) else { continue };
            let range =
                domain.element.part().float_format().filter(|_| self.mode.watches(taint::RANGE));
            let is_beyond = |size: f64| {
                range.is_some_and(|it| size > it.max() || size != 0.0 && size < it.min_normal())
            };
            let piece = |device: usize| {
                let tensor = result.on(device);
                let is_marked = |at: usize| match tensor.get(at) {
                    it if domain.is_nan(it) => !hands_on || is_masked(device, at),
                    it => !domain.is_finite(it) || is_beyond(domain.size(it)),
                };
                tensor.clone().marked_by(|at| if is_marked(at) { taint::UNBOUNDED } else { 0 })
            };
            *result = Distributed::from_fn(result.classes().cloned(), piece).like(result);
        }
    }
}
