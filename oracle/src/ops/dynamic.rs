//! Ops that take their attributes as operands. Each runs as its static twin, once the operands
//! are known to give the result's declared shape.

use shardcheck_ir::Dims;
use shardcheck_ir::ops::{Convolution, DynamicOp, Gather, Pad, Slice};

use super::{Context, Kernel, Site, contraction, indexing, movement, simple, source};
use crate::offsets::other_dims;
use crate::stop::Stop;
use crate::tensor::Tensor;

pub(super) fn kernel<'m>(site: Site<'m>, op: &'m DynamicOp) -> Kernel<'m> {
    super::kernel(move |context, operands| {
        let twin = static_twin(context, site, op, operands).ok_or_else(|| {
            Stop::Invalid(site.cause("has operands that do not give its result's shape"))
        })?;
        twin(context, operands)
    })
}

fn static_twin<'m>(
    context: &Context,
    site: Site<'m>,
    op: &DynamicOp,
    operands: &[&Tensor],
) -> Option<Kernel<'m>> {
    let signed = |which: usize, length: usize| {
        let words = operands.get(which)?.words();
        let domain = context.domain(site.operand(which));
        let values: Vec<i64> = words.iter().map(|&word| domain.index(word)).collect();
        let sane = values.iter().all(|value| value.abs() < 1 << 30);
        (domain.is_integer() && sane && values.len() == length).then_some(values)
    };
    let sizes = |which: usize, length: usize| -> Option<Dims> {
        signed(which, length)?.into_iter().map(|value| usize::try_from(value).ok()).collect()
    };
    let result = &site.result(0).shape;
    let operand = &site.operand(0).shape;
    let rank = result.len();
    match op {
        DynamicOp::Iota { iota_dimension } => {
            (sizes(0, rank)? == *result).then(|| source::iota(site, *iota_dimension))
        }
        DynamicOp::Reshape => {
            let fits = sizes(1, rank)? == *result && operands[0].len() == site.result(0).elements();
            fits.then(|| simple(|_, operands| operands[0].clone()))
        }
        DynamicOp::BroadcastInDim { broadcast_dimensions } => (sizes(1, rank)? == *result)
            .then(|| movement::broadcast_in_dim(site, broadcast_dimensions)),
        DynamicOp::Slice => {
            let start_indices = sizes(1, rank)?;
            let limit_indices = sizes(2, rank)?;
            let strides = sizes(3, rank)?;
            let fits = |d: usize| {
                let span =
                    limit_indices[d].checked_sub(start_indices[d]).filter(|_| strides[d] > 0);
                limit_indices[d] <= operand[d]
                    && span.map(|s| s.div_ceil(strides[d])) == Some(result[d])
            };
            (operand.len() == rank && (0..rank).all(fits))
                .then(|| movement::slice(site, &Slice { start_indices, limit_indices, strides }))
        }
        DynamicOp::Pad => {
            let pad = Pad {
                edge_padding_low: signed(2, rank)?,
                edge_padding_high: signed(3, rank)?,
                interior_padding: sizes(4, rank)?,
            };
            let fits = |d: usize| {
                let spread = operand[d] + operand[d].saturating_sub(1) * pad.interior_padding[d];
                spread as i64 + pad.edge_padding_low[d] + pad.edge_padding_high[d]
                    == result[d] as i64
            };
            (operand.len() == rank && (0..rank).all(fits)).then(|| movement::pad(site, &pad))
        }
        DynamicOp::Gather(gather) => {
            let gather = Gather { slice_sizes: sizes(2, operand.len())?, ..(**gather).clone() };
            let dropped = [&gather.collapsed_slice_dims[..], &gather.operand_batching_dims];
            let kept =
                other_dims(operand.len(), &dropped).into_iter().map(|d| gather.slice_sizes[d]);
            let fits = gather.slice_sizes.iter().zip(operand).all(|(size, limit)| size <= limit)
                && kept.eq(gather.offset_dims.iter().map(|&d| result[d]));
            fits.then(|| indexing::gather(site, &gather))
        }
        DynamicOp::Conv(convolution) => {
            let mut convolution: Convolution = (**convolution).clone();
            let padding = signed(2, 2 * convolution.window.len())?;
            for (d, window) in convolution.window.iter_mut().enumerate() {
                (window.padding_low, window.padding_high) = (padding[2 * d], padding[2 * d + 1]);
                let span = |size: usize, dilation: usize| {
                    (size * dilation).saturating_sub(dilation - 1) as i64
                };
                let room =
                    span(operand[convolution.input_spatial_dimensions[d]], window.base_dilation)
                        + window.padding_low
                        + window.padding_high
                        - span(window.size, window.window_dilation);
                let positions = usize::try_from(room).map_or(0, |room| room / window.stride + 1);
                if positions != result[convolution.output_spatial_dimensions[d]] {
                    return None;
                }
            }
            Some(contraction::convolution(site, &convolution))
        }
    }
}
