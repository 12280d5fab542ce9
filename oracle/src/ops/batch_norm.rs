//! The three batch normalisation ops, by the specification's decompositions.

use shardcheck_ir::ops::{BatchNorm, UnaryOp};
use smallvec::smallvec;

use super::{Kernel, Site};
use crate::number::Element;
use crate::offsets::strides;
use crate::tensor::Tensor;

pub(super) fn kernel(site: Site, op: BatchNorm, epsilon: f32, feature_index: usize) -> Kernel {
    let ty = site.operand(0);
    let features = ty.shape[feature_index];
    let stride = strides(&ty.shape)[feature_index];
    super::kernel(move |context, operands| {
        let d = context.domain(ty);
        let operand = operands[0];
        let scale = operands[1];
        let feature = |at: usize| at / stride % features;
        let count = d.integer((ty.elements() / features.max(1)) as i128);
        let sum = |term: &dyn Fn(usize) -> Element| {
            let mut sums = vec![Element::default(); features];
            (0..ty.elements())
                .for_each(|at| sums[feature(at)] = d.add(sums[feature(at)], term(at)));
            Tensor::from_elements(false, &sums)
        };
        let average =
            |sums: Tensor| Tensor::from_fn(false, features, |f| d.divide(sums.get(f), count));
        let centered =
            |mean: &Tensor, at: usize| d.subtract(operand.get(at), mean.get(feature(at)));
        let (mean, variance) = match op {
            BatchNorm::Inference => (operands[3].clone(), operands[4].clone()),
            BatchNorm::Grad => (operands[2].clone(), operands[3].clone()),
            BatchNorm::Training => {
                let mean = average(sum(&|at| operand.get(at)));
                let variance = average(sum(&|at| d.unary(UnaryOp::Square, centered(&mean, at))));
                (mean, variance)
            }
        };
        let spread = |f: usize| d.add(variance.get(f), d.real(epsilon.into()));
        let stddev = |f: usize| d.unary(UnaryOp::Sqrt, spread(f));
        let normalized = |at: usize| d.divide(centered(&mean, at), stddev(feature(at)));
        if op == BatchNorm::Grad {
            let grad_output = operands[4];
            let grad_offset = sum(&|at| grad_output.get(at));
            let moment = sum(&|at| d.multiply(grad_output.get(at), centered(&mean, at)));
            let grad_operand = Tensor::from_fn(false, ty.elements(), |at| {
                let f = feature(at);
                let about_mean =
                    d.subtract(d.multiply(grad_output.get(at), count), grad_offset.get(f));
                let along_operand =
                    d.divide(d.multiply(moment.get(f), centered(&mean, at)), spread(f));
                let gain = d.divide(d.divide(scale.get(f), stddev(f)), count);
                d.multiply(gain, d.subtract(about_mean, along_operand))
            });
            let grad_scale = sum(&|at| d.multiply(grad_output.get(at), normalized(at)));
            return Ok(smallvec![grad_operand, grad_scale, grad_offset]);
        }
        let output = Tensor::from_fn(false, ty.elements(), |at| {
            d.add(d.multiply(scale.get(feature(at)), normalized(at)), operands[2].get(feature(at)))
        });
        Ok(if op == BatchNorm::Training {
            smallvec![output, mean, variance]
        } else {
            smallvec![output]
        })
    })
}
