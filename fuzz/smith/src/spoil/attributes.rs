//! An op with other attributes, and the same types.

use shardcheck_ir::ops::CompareType;
use shardcheck_ir::{Op, OpKind, Values};

use super::editor::Editor;

pub(super) fn shift_slice(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let OpKind::Slice(slice) = &mut op.kind else { return None };
        let shape = b.tensor(op.operands[0])?.shape;
        let dims = || 0..shape.len();
        let back = dims().filter(|&dim| slice.start_indices[dim] > 0).map(|dim| (dim, -1));
        let on = dims().filter(|&dim| slice.limit_indices[dim] < shape[dim]).map(|dim| (dim, 1));
        let (dim, step) = b.dice.any(back.chain(on))?;
        for index in [&mut slice.start_indices[dim], &mut slice.limit_indices[dim]] {
            *index = index.checked_add_signed(step)?;
        }
        Some(())
    })
}

pub(super) fn shift_padding(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let OpKind::Pad(pad) = &mut op.kind else { return None };
        let dim = b.dice.any(0..pad.edge_padding_low.len())?;
        let step = b.dice.pick(&[1, -1]);
        pad.edge_padding_low[dim] += step;
        pad.edge_padding_high[dim] -= step;
        Some(())
    })
}

/// It moves by one, or loses an element at one end.
pub(super) fn shift_window(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let (window, has_kernel) = match &mut op.kind {
            OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => {
                (window, false)
            }
            OpKind::Convolution(convolution) => (&mut convolution.window, true),
            _ => return None,
        };
        let dim = b.dice.any(0..window.len())?;
        let dim = &mut window[dim];
        if !has_kernel && dim.size > 1 && b.dice.chance(50) {
            dim.size -= 1;
            dim.padding_high -= dim.window_dilation as i64;
        } else {
            let step = b.dice.pick(&[1, -1]);
            dim.padding_low += step;
            dim.padding_high -= step;
        }
        Some(())
    })
}

pub(super) fn change_dimension(b: &mut Editor, op: &Op) -> Option<Values> {
    let shape = b.tensor(op.results[0])?.shape;
    b.changed(op, |b, op| {
        let dims = match &mut op.kind {
            OpKind::Iota { iota_dimension: dim } | OpKind::Sort { dimension: dim, .. } => {
                *dim = b.dice.any((0..shape.len()).filter(|other| other != dim))?;
                return Some(());
            }
            OpKind::Reverse { dimensions } => {
                let dim = b.dice.any(0..shape.len())?;
                match dimensions.iter().position(|&other| other == dim) {
                    Some(at) => _ = dimensions.remove(at),
                    None => dimensions.push(dim),
                }
                return Some(());
            }
            OpKind::Transpose { permutation } => permutation,
            OpKind::BroadcastInDim { broadcast_dimensions } => broadcast_dimensions,
            OpKind::Reduce { dimensions } => dimensions,
            OpKind::Gather(gather) => &mut gather.start_index_map,
            OpKind::Scatter(scatter) => &mut scatter.scatter_dims_to_operand_dims,
            OpKind::Dot(dot) => &mut dot.lhs_contracting_dimensions,
            _ => return None,
        };
        // The verifier drops the choices under which the types no longer fit.
        let at = b.dice.any(0..dims.len())?;
        let rank = shape.len().max(b.tensor(op.operands[0])?.rank());
        let other = b.dice.any((0..rank).filter(|&other| other != dims[at]))?;
        match dims.iter().position(|&dim| dim == other) {
            Some(taken) => dims.swap(at, taken),
            None => dims[at] = other,
        }
        Some(())
    })
}

pub(super) fn flip_flag(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        match &mut op.kind {
            OpKind::Cholesky { lower: flag } | OpKind::TopK { largest: flag, .. } => *flag ^= true,
            OpKind::TriangularSolve(solve) if b.dice.chance(50) => solve.lower ^= true,
            OpKind::TriangularSolve(solve) => solve.unit_diagonal ^= true,
            OpKind::Convolution(convolution) => convolution.window.last_mut()?.reversed ^= true,
            OpKind::Compare { compare_type, .. } => {
                b.tensor(op.operands[0]).filter(|ty| ty.element.is_float())?;
                let is_total = *compare_type == Some(CompareType::TotalOrder);
                *compare_type =
                    Some(if is_total { CompareType::Float } else { CompareType::TotalOrder });
            }
            _ => return None,
        }
        Some(())
    })
}

pub(super) fn promise_sorted(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |_, op| {
        match &mut op.kind {
            OpKind::Gather(gather) => gather.indices_are_sorted = true,
            OpKind::Scatter(scatter) => scatter.indices_are_sorted = true,
            _ => return None,
        }
        Some(())
    })
}

pub(super) fn promise_unique(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |_, op| {
        let OpKind::Scatter(scatter) = &mut op.kind else { return None };
        scatter.unique_indices = true;
        Some(())
    })
}

pub(super) fn lose_stability(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |_, op| {
        let (OpKind::Sort { is_stable, .. } | OpKind::TopK { is_stable, .. }) = &mut op.kind else {
            return None;
        };
        *is_stable = false;
        Some(())
    })
}
