//! What an op costs to simulate, known before it runs.

use shardcheck_ir::ops::DynamicOp;
use shardcheck_ir::{OpKind, Type};

use crate::ops::Site;

/// The words that a value takes on one device.
pub(super) fn words(ty: &Type) -> f64 {
    match ty {
        Type::Tensor(tensor) => {
            tensor.elements() as f64 * if tensor.element.is_complex() { 2.0 } else { 1.0 }
        }
        Type::Tuple(parts) => parts.iter().map(words).sum(),
        Type::Future(value) => words(value),
        Type::Token | Type::Opaque(_) => 0.0,
    }
}

/// How many terms go into each element of a result.
pub(crate) fn terms(site: Site) -> f64 {
    let product =
        |dims: &[usize]| dims.iter().map(|&dim| site.operand(0).shape[dim] as f64).product();
    match &site.op.kind {
        OpKind::Dot(dot) => product(&dot.lhs_contracting_dimensions),
        OpKind::Convolution(conv) | OpKind::Dynamic(DynamicOp::Conv(conv)) => {
            let kernel = site.operand(1);
            (kernel.elements() / kernel.shape[conv.kernel_output_feature_dimension].max(1)) as f64
        }
        OpKind::Reduce { dimensions } => product(dimensions),
        OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => {
            window.iter().map(|dim| dim.size as f64).product()
        }
        // Each comparison runs a region of several ops.
        OpKind::Sort { .. } => 8.0 * (site.operand(0).elements().max(2) as f64).log2(),
        OpKind::Fft { fft_length, .. } => fft_length.iter().sum::<usize>() as f64,
        OpKind::Cholesky { .. } | OpKind::TriangularSolve(_) | OpKind::CustomCall(_) => {
            let first = site.op.operands.first().map(|&it| site.function.ty(it).shape());
            first.and_then(<[_]>::last).map_or(1.0, |&order| order as f64)
        }
        OpKind::RaggedDot(ragged) => product(&ragged.dot.lhs_contracting_dimensions),
        _ => 1.0,
    }
}

/// The words of the tables and copies that an op needs while it runs, beyond its result's size.
pub(super) fn scratch(site: Site) -> f64 {
    let elements = || site.result(0).elements() as f64;
    match &site.op.kind {
        OpKind::Convolution(conv) | OpKind::Dynamic(DynamicOp::Conv(conv)) => {
            let outputs = site.result(0).shape[conv.output_feature_dimension].max(1);
            let columns =
                outputs as f64 / (conv.feature_group_count * conv.batch_group_count) as f64;
            2.0 * elements() * terms(site) / columns
        }
        OpKind::Reduce { .. } | OpKind::ReduceWindow { .. } => elements() * terms(site),
        OpKind::SelectAndScatter { .. } => site.operand(1).elements() as f64 * terms(site),
        OpKind::Scatter(_) => 8.0 * elements(),
        _ => 0.0,
    }
}
