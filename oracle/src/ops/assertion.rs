//! The `check.*` assertions of StableHLO's own tests.

use shardcheck_ir::FloatFormat;
use shardcheck_ir::ops::Assertion;

use super::{Kernel, Site, Tensors};
use crate::number::Element;
use crate::number::reals::float;
use crate::offsets::unravel;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// How many values of the format lie between two floats.
fn ulps(format: FloatFormat, a: f64, b: f64) -> u64 {
    if !a.is_finite() || !b.is_finite() {
        return if a == b || (a.is_nan() && b.is_nan()) { 0 } else { u64::MAX };
    }
    let [x, y] = [a, b].map(|value| format.encode(value.abs()));
    if a.is_sign_negative() == b.is_sign_negative() { x.abs_diff(y) } else { x + y }
}

pub(super) fn kernel<'m>(site: Site<'m>, assertion: &'m Assertion) -> Kernel<'m> {
    super::kernel(move |context, operands| {
        if !context.mode.assertions {
            return Ok(Tensors::new());
        }
        let ty = site.operand(0);
        let actual = operands[0];
        let domain = context.domain(ty);
        let expected = match assertion {
            Assertion::Equal { expected: Some(value) }
            | Assertion::AlmostEqual { expected: Some(value), .. } => {
                Tensor::from_literal(value, &domain)
            }
            _ => operands[1].clone(),
        };
        let holds = |a: Element, b: Element| {
            let parts = [(float(a.re), float(b.re)), (float(a.im), float(b.im))];
            match (assertion, ty.element.part().float_format()) {
                (Assertion::AlmostEqual { tolerance, .. }, Some(format)) => parts
                    .iter()
                    .all(|&(a, b)| ulps(format, a, b) == 0 || (a - b).abs() <= *tolerance),
                (&Assertion::Close { min_ulp_difference, max_ulp_difference }, Some(format)) => {
                    let [re, im] = parts.map(|(a, b)| ulps(format, a, b));
                    (min_ulp_difference..=max_ulp_difference).contains(&re.max(im))
                }
                _ => domain.same(a, b),
            }
        };
        let mut failing = (0..actual.len()).filter(|&at| !holds(actual.get(at), expected.get(at)));
        let Some(first) = failing.next() else { return Ok(Tensors::new()) };
        Err(Stop::Assertion(site.cause(format_args!(
            "fails on {} of {} elements: {:?} is {}, expected {}",
            1 + failing.count(),
            actual.len(),
            unravel(first, &ty.shape),
            domain.show(actual.get(first)),
            domain.show(expected.get(first)),
        ))))
    })
}
