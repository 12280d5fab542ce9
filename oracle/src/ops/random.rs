//! Random number generators. The specification leaves their streams to each implementation.

use shardcheck_ir::ops::{RngAlgorithm, RngDistribution};
use smallvec::smallvec;

use super::{Kernel, Site, kernel, simple};
use crate::number::{Element, Kind};
use crate::random::{Random, mix};
use crate::taint;
use crate::tensor::Tensor;

pub(super) fn rng(site: Site, distribution: RngDistribution) -> Kernel {
    simple(move |context, operands| {
        let domain = context.domain(site.result(0));
        let a = operands[0].get(0);
        let b = operands[1].get(0);
        let mut random = Random::new(site.op.results[0].0.into());
        let values = Tensor::from_fn(domain.is_complex(), site.result(0).elements(), |_| {
            if let Kind::Integer(width) = domain.kind {
                let span = (width.value(b.re) - width.value(a.re)).max(0);
                return domain.integer(width.value(a.re) + i128::from(random.below(span as u64)));
            }
            if distribution == RngDistribution::Normal {
                let radius = (-2.0 * (1.0 - random.fraction()).ln()).sqrt();
                let normal = radius * (std::f64::consts::TAU * random.fraction()).cos();
                return domain.add(a, domain.multiply(b, domain.real(normal)));
            }
            let uniform = domain
                .add(a, domain.multiply(domain.subtract(b, a), domain.real(random.fraction())));
            if domain.same(uniform, b) { a } else { uniform }
        });
        values.marked(context.mode.open(taint::RANDOM))
    })
}

/// A function of the state, as the specification asks, but not the stream of any real compiler.
pub(super) fn rng_bit_generator(site: Site, algorithm: RngAlgorithm) -> Kernel {
    kernel(move |context, operands| {
        let state = operands[0];
        let mut random =
            Random::new(state.words().iter().fold(algorithm as u64, |seed, &word| mix(seed, word)));
        let mut draw = |which: usize| {
            let ty = site.result(which);
            let domain = context.domain(site.result(which));
            let spare = 64 - ty.element.part().bits();
            let bits = |_| Element::new(domain.decode(random.bits() >> spare));
            Tensor::from_fn(domain.is_complex(), ty.elements(), bits).marked(state.taint())
        };
        Ok(smallvec![draw(0), draw(1)])
    })
}
