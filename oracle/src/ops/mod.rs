//! What each op computes on one device, after the StableHLO specification and in its names.
//!
//! An op is turned once into a [`Kernel`], which then runs for every device and input round.

mod assertion;
mod batch_norm;
pub(crate) mod collective;
pub(crate) mod combiner;
pub(crate) mod contraction;
mod dynamic;
pub(crate) mod elementwise;
mod fast;
mod fft;
mod formula;
mod indexing;
mod linear_algebra;
mod movement;
mod ragged;
mod random;
mod reduction;
mod sort;
mod source;
mod stand_in;

use std::cmp::Ordering;

use shardcheck_ir::ops::Routine;
use shardcheck_ir::{ElementType, Function, Module, Op, OpKind, TensorType, Type, Value};
use smallvec::{SmallVec, smallvec};

use crate::number::{Domain, Mode};
use crate::stop::{Cause, Stop};
use crate::tensor::Tensor;
pub(crate) use stand_in::{StandIn, StandIns};

pub(crate) type Tensors = SmallVec<[Tensor; 1]>;
pub(crate) type Outcome = Result<Tensors, Stop>;
pub(crate) type Kernel<'m> = Box<dyn Fn(&Context, &[&Tensor]) -> Outcome + 'm>;

pub(crate) type Maker<'m> = fn(Site<'m>) -> Kernel<'m>;

/// What a kernel may know of the run.
pub(crate) struct Context<'a> {
    pub(crate) mode: Mode,
    /// The values that the op's regions use from around it.
    pub(crate) captured: &'a [&'a Tensor],
    /// Interprets one of the op's regions.
    pub(crate) interpret: &'a dyn Fn(usize, &[Tensor]) -> Outcome,
    /// Words that constants hold, in order, each with the one that stands for it in this run.
    pub(crate) replaced_constants: &'a [(u64, u64)],
    pub(crate) stand_ins: &'a StandIns<'a>,
}

impl Context<'_> {
    fn domain(&self, ty: &TensorType) -> Domain {
        self.mode.domain(ty.element)
    }
}

/// An op in its function.
#[derive(Clone, Copy)]
pub(crate) struct Site<'m> {
    pub(crate) function: &'m Function,
    pub(crate) op: &'m Op,
}

impl<'m> Site<'m> {
    pub(crate) fn ty(self, value: Value) -> &'m TensorType {
        self.function.ty(value).as_tensor().expect("the verifier allows only a tensor here")
    }

    pub(crate) fn operand(self, index: usize) -> &'m TensorType {
        self.ty(self.op.operands[index])
    }

    pub(crate) fn result(self, index: usize) -> &'m TensorType {
        self.ty(self.op.results[index])
    }

    pub(crate) fn routine(self) -> Option<Routine> {
        self.function.routine(self.op)
    }

    pub(crate) fn cause(self, message: impl std::fmt::Display) -> Cause {
        Cause::new(self.op.origin.position, format!("{} {message}", self.function.op_name(self.op)))
    }

    /// The element types of the op's tensor operands and results.
    pub(crate) fn elements(self) -> impl Iterator<Item = ElementType> + 'm {
        let values = self.op.operands.iter().chain(&self.op.results);
        values.filter_map(move |&value| Some(self.function.ty(value).as_tensor()?.element))
    }
}

fn kernel<'m>(run: impl Fn(&Context, &[&Tensor]) -> Outcome + 'm) -> Kernel<'m> {
    Box::new(run)
}

/// A kernel with one result that cannot fail.
fn simple<'m>(run: impl Fn(&Context, &[&Tensor]) -> Tensor + 'm) -> Kernel<'m> {
    Box::new(move |context, operands| Ok(smallvec![run(context, operands)]))
}

/// Whether the op is a custom call that runs as a [`StandIn`].
pub(crate) fn is_unknown_call(module: &Module, site: Site) -> bool {
    match site.routine() {
        Some(Routine::SortedPrefix { .. }) => sort::prefix_direction(module, site).is_none(),
        routine => matches!(routine, Some(Routine::Batched { .. } | Routine::Unknown)),
    }
}

fn custom_call<'m>(module: &Module, site: Site<'m>) -> Option<Maker<'m>> {
    let mut types = site.op.operands.iter().chain(&site.op.results).map(|&it| site.function.ty(it));
    types.all(|ty| matches!(ty, Type::Tensor(_) | Type::Token)).then_some(())?;
    Some(match sort::prefix_direction(module, site) {
        Some(Ordering::Greater) => |site| sort::prefix(site, Ordering::Greater),
        Some(_) => |site| sort::prefix(site, Ordering::Less),
        None => |site| match site.routine() {
            Some(Routine::Uninitialised) => source::uninitialised(site),
            Some(Routine::TopK { k, largest, is_stable }) => {
                sort::top_k(site, k, largest, is_stable)
            }
            Some(Routine::Potrf { lower }) => linear_algebra::potrf(site, lower),
            Some(Routine::Shifts(shifts)) => movement::shifts(site, shifts),
            Some(Routine::Trsm(solve)) => linear_algebra::triangular_solve(site, solve),
            _ => kernel(move |context, operands| {
                let stand_in =
                    context.stand_ins.of(site.op).expect("the plan has every unknown call");
                Ok(stand_in.run(context.mode, operands).into())
            }),
        },
    })
}

/// What makes the op's kernel, or `None` if it has none. Making one can be costly.
pub(crate) fn maker<'m>(module: &Module, site: Site<'m>) -> Option<Maker<'m>> {
    // Each arm matches again inside a plain function, so that planning allocates nothing.
    macro_rules! table {
        ($site:ident; $($pattern:pat => $make:expr,)*) => {
            match &site.op.kind {
                $(#[allow(unused_variables)] $pattern => Some(|$site: Site<'m>| match &$site.op.kind {
                    $pattern => $make,
                    _ => unreachable!("the op was matched before"),
                }),)*
                _ => None,
            }
        };
    }
    if formula::Formula::of(site).is_some() {
        return Some(elementwise::kernel);
    }
    if site.routine().is_some() {
        return custom_call(module, site);
    }
    table! { site;
        OpKind::BitcastConvert => elementwise::bitcast_convert(site),
        OpKind::Constant(value) => source::constant(value),
        OpKind::Iota { iota_dimension } => source::iota(site, *iota_dimension),
        OpKind::GetDimensionSize { dimension } => source::dimension_size(site, *dimension),
        OpKind::BroadcastInDim { broadcast_dimensions } =>
            movement::broadcast_in_dim(site, broadcast_dimensions),
        OpKind::Transpose { permutation } => movement::transpose(site, permutation),
        OpKind::Reverse { dimensions } => movement::reverse(site, dimensions),
        OpKind::Slice(slice) => movement::slice(site, slice),
        OpKind::Pad(pad) => movement::pad(site, pad),
        OpKind::Concatenate { dimension } => movement::concatenate(site, *dimension),
        OpKind::DynamicSlice => movement::dynamic_slice(site),
        OpKind::DynamicUpdateSlice => movement::dynamic_update_slice(site),
        OpKind::Gather(gather) => indexing::gather(site, gather),
        OpKind::Scatter(scatter) => indexing::scatter(site, scatter),
        OpKind::Dynamic(op) => dynamic::kernel(site, op),
        OpKind::Dot(dot) => contraction::dot_general(site, dot),
        OpKind::RaggedDot(dot) => ragged::ragged_dot(site, dot),
        OpKind::Convolution(convolution) => contraction::convolution(site, convolution),
        OpKind::Reduce { dimensions } => reduction::reduce(site, dimensions),
        OpKind::ReduceWindow { window } => reduction::reduce_window(site, window),
        OpKind::SelectAndScatter { window } => reduction::select_and_scatter(site, window),
        OpKind::Map => reduction::map(site),
        OpKind::Sort { dimension, is_stable } => sort::sort(site, *dimension, *is_stable),
        OpKind::TopK { k, largest, is_stable } => sort::top_k(site, *k, *largest, *is_stable),
        OpKind::Cholesky { lower } => linear_algebra::cholesky(site, *lower),
        OpKind::TriangularSolve(solve) => linear_algebra::triangular_solve(site, *solve),
        OpKind::Fft { fft_type, fft_length } => fft::fft(site, *fft_type, fft_length),
        OpKind::BatchNorm { op, epsilon, feature_index } =>
            batch_norm::kernel(site, *op, *epsilon, *feature_index),
        OpKind::Rng { rng_distribution } => random::rng(site, *rng_distribution),
        OpKind::RngBitGenerator { rng_algorithm } =>
            random::rng_bit_generator(site, *rng_algorithm),
        OpKind::Assert(assertion) => assertion::kernel(site, assertion),
    }
}
