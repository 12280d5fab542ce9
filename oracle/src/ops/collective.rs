//! What one group of devices computes in a collective, for one of its operands.
//!
//! The kernel takes each member's tensor. It gives one result for each member, or one for all.

use shardcheck_ir::ops::Collective;
use smallvec::smallvec;

use super::combiner::Combiner;
use super::elementwise::combine;
use super::{Context, Kernel, Site, kernel, simple};
use crate::number::Element;
use crate::offsets::{strided, strides};
use crate::stop::Stop;
use crate::tensor::Tensor;

/// Cuts tensors of one shape into equal parts along a dimension.
struct Splitter {
    offsets: Vec<u32>,
    step: usize,
}

impl Splitter {
    fn new(shape: &[usize], dimension: usize, length: usize) -> Self {
        let strides = strides(shape);
        let mut part = shape.to_vec();
        part[dimension] = length;
        Self { offsets: strided(&part, |dim| strides[dim]), step: length * strides[dimension] }
    }

    fn part(&self, tensor: &Tensor, index: usize) -> Tensor {
        tensor.take_or(index * self.step, &self.offsets, Element::default())
    }
}

fn reduce(
    context: &Context,
    site: Site,
    which: usize,
    computation: &Combiner,
    members: &[&Tensor],
) -> Result<Tensor, Stop> {
    let from = context.domain(site.operand(which));
    let to = computation.domain(context, 0);
    let mut running = computation.start(context);
    let sum = members[1..].iter().try_fold(members[0].convert(&from, &to), |sum, next| {
        let next = next.convert(&from, &to);
        if let Some(op) = computation.commutative {
            return Ok(combine(to, op, &sum, &next));
        }
        let pairs = sum.elements().zip(next.elements());
        let elements: Result<Vec<_>, Stop> =
            pairs.map(|(a, b)| Ok(running.call(&[a], &[b])?[0])).collect();
        elements.map(|elements| Tensor::from_elements(to.is_complex(), &elements))
    })?;
    Ok(sum.convert(&to, &context.domain(site.result(which))))
}

/// The size that every group must have for the op's types to hold, if they fix one.
pub(crate) fn group_size(site: Site, collective: &Collective, which: usize) -> Option<usize> {
    let operand = &site.operand(which).shape;
    let result = &site.result(which).shape;
    match *collective {
        Collective::AllGather { all_gather_dim: dim, .. } => result[dim].checked_div(operand[dim]),
        Collective::ReduceScatter { scatter_dimension: dim, .. } => {
            operand[dim].checked_div(result[dim])
        }
        Collective::AllToAll { split_count, .. } => Some(split_count),
        _ => None,
    }
}

/// `None` for the collectives that hand a tensor over unchanged.
pub(crate) fn exchange<'m>(
    site: Site<'m>,
    collective: &Collective,
    which: usize,
) -> Option<Kernel<'m>> {
    let operand = &site.operand(which).shape;
    let result = &site.result(which).shape;
    let runs = |dimension: usize| result[..dimension].iter().product();
    Some(match *collective {
        Collective::AllGather { all_gather_dim, .. } => {
            let runs = runs(all_gather_dim);
            simple(move |_, members| Tensor::concatenate(members, runs))
        }
        Collective::AllReduce { .. } | Collective::Reduce { .. } => {
            let computation = Combiner::new(site, 0);
            kernel(move |context, members| {
                Ok(smallvec![reduce(context, site, which, &computation, members)?])
            })
        }
        Collective::ReduceScatter { scatter_dimension, .. } => {
            let computation = Combiner::new(site, 0);
            let splitter = Splitter::new(operand, scatter_dimension, result[scatter_dimension]);
            kernel(move |context, members| {
                let reduced = reduce(context, site, which, &computation, members)?;
                Ok((0..members.len()).map(|receiver| splitter.part(&reduced, receiver)).collect())
            })
        }
        Collective::AllToAll { split_dimension, concat_dimension, split_count, .. } => {
            let splitter =
                Splitter::new(operand, split_dimension, operand[split_dimension] / split_count);
            let runs = runs(concat_dimension);
            kernel(move |_, members| {
                let received = |receiver: usize| {
                    let parts: Vec<_> =
                        members.iter().map(|sent| splitter.part(sent, receiver)).collect();
                    Tensor::concatenate(&parts.iter().collect::<Vec<_>>(), runs)
                };
                Ok((0..members.len()).map(received).collect())
            })
        }
        _ => return None,
    })
}
