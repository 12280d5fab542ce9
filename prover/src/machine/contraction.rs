//! Dots and convolutions, as sums of products.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{
    BinaryOp, Convolution, Dot, DotAlgorithm, Precision as DotPrecision, RaggedDot,
};

use super::movement::read_dilated;
use super::{Machine, Step};
use crate::affine::{Affine, Cut, Int, Ints};
use crate::algebra::{Algebra, Function, Sliced};
use crate::claim::{Claim, domain};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::table::Window;
use crate::tensor::Tensor;

/// How one op multiplies.
#[derive(Clone, Copy)]
struct Product {
    element: ElementType,
    efforts: [Precision; 2],
    /// An algorithm is a function of its own, equal only to itself.
    algorithm: Option<u32>,
}

impl Product {
    fn of(self, algebra: &mut Algebra, [a, b]: [Claim; 2], window: &Window) -> Result<Claim, Cut> {
        let factors = [a.rounded(self.efforts[0]), b.rounded(self.efforts[1])];
        if let Some(zero) = factors.iter().position(|it| it.number() == Some(0.0))
            && self.element.part().is_float()
            && let Some(product) = algebra.times_zero(factors[1 - zero].clone(), window)?
        {
            return Ok(product);
        }
        let product = match self.algorithm {
            Some(_) if factors.iter().all(|it| it.number() == Some(0.0)) => Claim::integer(0),
            Some(operator) => {
                algebra.apply(operator, factors, window)?.rounded(Precision::of(self.element))
            }
            None => algebra.binary(BinaryOp::Multiply, factors, self.element, window)?,
        };
        algebra.name(product.rounded(Precision::of(self.element)), window)
    }
}

/// Whether all batches have the same groups, and a result's dimension of groups can come first.
pub(super) fn is_plain(ragged: &RaggedDot, operands: &[Tensor]) -> bool {
    let RaggedDot { dot, lhs_ragged_dimension, .. } = ragged;
    operands[2].shape.len() == 2
        && (dot.lhs_batching_dimensions.is_empty()
            || !dot.lhs_contracting_dimensions.contains(lhs_ragged_dimension))
}

impl Machine<'_> {
    /// The operands in a type of the result's kind, and how to multiply them.
    fn factors(
        &mut self,
        step: Step,
        operands: &[Tensor],
        precisions: [DotPrecision; 2],
        algorithm: Option<DotAlgorithm>,
    ) -> Result<([Tensor; 2], Product), Stop> {
        let element = step.result_element(0);
        let mut factor = |which: usize| match step.operand_element(which) {
            own if domain(own) == domain(element) => Ok(operands[which].clone()),
            own => self.convert(&operands[which], [own, element]),
        };
        let factors = [factor(0)?, factor(1)?];
        let is_rounded = element.part().is_float() && algorithm.is_none();
        let efforts =
            precisions.map(|it| if is_rounded { Precision::of_dot(it) } else { Precision::EXACT });
        let algorithm = algorithm.map(|it| {
            self.algebra.operator(
                Function::Opaque(format!("{it:?}").into()),
                domain(element),
                &[domain(element)],
            )
        });
        Ok((factors, Product { element, efforts, algorithm }))
    }

    pub(super) fn dot(
        &mut self,
        step: Step,
        dot: &Dot,
        operands: &[Tensor],
    ) -> Result<Tensor, Stop> {
        let ([lhs, rhs], product) =
            self.factors(step, operands, dot.precision_config, dot.algorithm)?;
        let mut shape = self.result_shape(step, 0);
        let rank = shape.len();
        shape.extend(dot.lhs_contracting_dimensions.iter().map(|&dim| lhs.shape[dim + 1]));
        // For each dimension of an operand, the loop that runs along it.
        let mut free = 1 + dot.lhs_batching_dimensions.len()..;
        let mut loops_of = |operand: &Tensor, batching: &[usize], contracting: &[usize]| {
            let of = |dim: usize| {
                let among = |dims: &[usize], first: usize| {
                    Some(first + dims.iter().position(|&it| it == dim)?)
                };
                among(batching, 1).or(among(contracting, rank)).or_else(|| free.next()).unwrap_or(0)
            };
            Vec::from_iter([0].into_iter().chain((0..operand.shape.len() - 1).map(of)))
        };
        let left = loops_of(&lhs, &dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions);
        let right = loops_of(&rhs, &dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions);
        self.algebra.sum(&shape, rank, product.element, |algebra, window| {
            let at = window.coordinates(&shape)?;
            let read = |operand: &Tensor, loops: &[usize]| {
                operand.read(&Vec::from_iter(loops.iter().map(|&it| at[it].clone())), window.counts)
            };
            product.of(algebra, [read(&lhs, &left)?, read(&rhs, &right)?], window)
        })
    }

    /// A dot in which the left operand is masked for each group. The masks are some function of the
    /// groups' sizes.
    pub(super) fn ragged_dot(
        &mut self,
        step: Step,
        ragged: &RaggedDot,
        operands: &[Tensor],
    ) -> Result<Tensor, Stop> {
        let RaggedDot { dot, lhs_ragged_dimension: along, rhs_group_dimension } = ragged;
        let (lhs, sizes) = (&operands[0], &operands[2]);
        let [devices, groups, length] = [lhs.shape[0], sizes.shape[1], lhs.shape[along + 1]];
        let packed = self
            .algebra
            .pack(&[devices], &[groups], |at, counts| sizes.read(at, counts).map(Some))?;
        let is_batch = dot.lhs_batching_dimensions.contains(along);
        let text = format!("{groups} groups of {length}, joined={is_batch}");
        let calls = self.algebra.call_on(&text, &[devices], &[packed], ElementType::Bool)?;
        let shape = [devices, if is_batch { 1 } else { groups }, length];
        let sliced = Sliced {
            shape: shape[..].into(),
            element: ElementType::Bool,
            batch_dims: vec![Some(0)],
        };
        let masks = self.algebra.project(&calls, 0, &sliced)?;

        let mut dot = dot.clone();
        let mut shape = lhs.shape.clone();
        if !is_batch {
            shape.insert(1, groups);
            let dims =
                dot.lhs_batching_dimensions.iter_mut().chain(&mut dot.lhs_contracting_dimensions);
            dims.for_each(|dim| *dim += 1);
            dot.lhs_contracting_dimensions.extend(rhs_group_dimension.map(|_| 0));
            dot.rhs_contracting_dimensions.extend(*rhs_group_dimension);
        }
        let first = shape.len() + 1 - lhs.shape.len();
        let masks = self.algebra.rearrange(&masks, &shape, |at| {
            let group = if is_batch { Affine::default() } else { at[1].clone() };
            vec![at[0].clone(), group, at[first + along].clone()]
        })?;
        let lhs = self.algebra.rearrange(lhs, &shape, |at| [&at[..1], &at[first..]].concat())?;
        let zeros = self.algebra.fill(&shape, &Claim::integer(0))?;
        let masked = self.select([&masks, &lhs, &zeros], step.operand_element(0))?;
        self.dot(step, &dot, &[masked, operands[1].clone()])
    }

    pub(super) fn convolution(
        &mut self,
        step: Step,
        conv: &Convolution,
        operands: &[Tensor],
    ) -> Result<Tensor, Stop> {
        let ([lhs, rhs], product) = self.factors(step, operands, conv.precision_config, None)?;
        let mut shape = self.result_shape(step, 0);
        let rank = shape.len();
        let features = rhs.shape[conv.kernel_input_feature_dimension + 1];
        let batch = shape[conv.output_batch_dimension + 1];
        let groups = (conv.feature_group_count * conv.batch_group_count) as Int;
        let group_size = (shape[conv.output_feature_dimension + 1] / groups).max(1);
        shape.extend(
            conv.kernel_spatial_dimensions.iter().map(|&dim| rhs.shape[dim + 1]).chain([features]),
        );
        let keeps_zeros = self.plan.is_small;
        let mut dilations = Ints::from_elem(1, rank);
        for (dim, &input) in conv.window.iter().zip(&conv.input_spatial_dimensions) {
            dilations[input + 1] = dim.base_dilation as Int;
        }

        self.algebra.sum(&shape, rank, product.element, |algebra, window| {
            let at = window.coordinates(&shape)?;
            let feature = &at[conv.output_feature_dimension + 1];
            let group = feature.divide(group_size, window.counts)?.0;
            let in_group = |count: usize, size: Int| {
                if count > 1 { group.times(size) } else { Affine::default() }
            };
            let mut input = vec![at[0].clone(); rank];
            let mut kernel = input.clone();
            input[conv.input_batch_dimension + 1] =
                at[conv.output_batch_dimension + 1].plus(&in_group(conv.batch_group_count, batch));
            input[conv.input_feature_dimension + 1] =
                at[shape.len() - 1].plus(&in_group(conv.feature_group_count, features));
            kernel[conv.kernel_input_feature_dimension + 1] = at[shape.len() - 1].clone();
            kernel[conv.kernel_output_feature_dimension + 1] = feature.clone();
            for (which, dim) in conv.window.iter().enumerate() {
                let tap = &at[rank + which];
                let place = if dim.reversed {
                    tap.times(-1).offset(shape[rank + which] - 1)
                } else {
                    tap.clone()
                };
                let start = at[conv.output_spatial_dimensions[which] + 1].times(dim.stride as Int);
                input[conv.input_spatial_dimensions[which] + 1] = start
                    .plus(&place.times(dim.window_dilation as Int))
                    .offset(-Int::from(dim.padding_low));
                kernel[conv.kernel_spatial_dimensions[which] + 1] = tap.clone();
            }

            let value = read_dilated(&lhs, &input, &dilations, window.counts)?
                .unwrap_or_else(|| Claim::integer(0));
            let weight = rhs.read(&kernel, window.counts)?;
            if !keeps_zeros && value.number() == Some(0.0) && weight.is_definite() {
                return Ok(value);
            }
            product.of(algebra, [value, weight], window)
        })
    }
}
