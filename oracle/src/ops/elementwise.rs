//! The ops that compute each element from the operands' elements at the same index.

use shardcheck_ir::ops::BinaryOp;

use super::formula::{Bound, Formula, Function};
use super::{Kernel, Site, fast, simple};
use crate::number::{Domain, Element};
use crate::tensor::Tensor;

impl Bound {
    pub(crate) fn map(&self, length: usize, operands: &[&Tensor]) -> Tensor {
        fast::elementwise(self, length, operands).unwrap_or_else(|| self.plain(length, operands))
    }
}

/// `op` on two tensors of one type.
pub(crate) fn combine(domain: Domain, op: BinaryOp, lhs: &Tensor, rhs: &Tensor) -> Tensor {
    Bound { function: Function::Binary(op), from: domain, to: domain }.map(lhs.len(), &[lhs, rhs])
}

pub(super) fn kernel(site: Site) -> Kernel {
    let formula = Formula::of(site).expect("the op is element-wise");
    let length = site.result(0).elements();
    simple(move |context, operands| formula.bind(context.mode).map(length, operands))
}

/// Between types of different widths. The lowest bits come first, as on every XLA back end.
pub(super) fn bitcast_convert(site: Site) -> Kernel {
    simple(move |context, operands| {
        let from = context.domain(site.operand(0));
        let to = context.domain(site.result(0));
        if from.element == to.element {
            return operands[0].clone();
        }
        let [from_bits, to_bits] = [from, to].map(|domain| domain.element.part().bits() as usize);
        let from_parts = 1 + usize::from(from.is_complex());
        let part = |index: usize| {
            let mut part = Element::default();
            for bit in (index * to_bits..(index + 1) * to_bits).step_by(from_bits.min(to_bits)) {
                let word = bit / from_bits;
                let pattern = from.encode(operands[0].words()[word]);
                part.re |= pattern.re >> (bit % from_bits) << (bit % to_bits);
                part.taint |= pattern.taint | operands[0].get(word / from_parts).taint;
            }
            Element { re: to.decode(part.re & (u64::MAX >> (64 - to_bits))), ..part }
        };
        Tensor::from_fn(to.is_complex(), site.result(0).elements(), |index| {
            if !to.is_complex() {
                return part(index);
            }
            let re = part(2 * index);
            let im = part(2 * index + 1);
            Element::pair((re.re, im.re)).marked(re.taint | im.taint)
        })
    })
}
