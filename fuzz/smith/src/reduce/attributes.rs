//! Passes that make attributes, constants and element types plainer.

use std::collections::HashSet;

use shardcheck_ir::ops::{BinaryOp, UnaryOp, WindowDim};
use shardcheck_ir::{ElementType, Literal, Module, Op, OpKind, TensorType, Type};

use super::Choice;
use super::lengths::{Lengths, retype};
use super::rewrite::rewrite;

/// Locations, and then the attributes that mean nothing to shardcheck.
pub(super) fn strip(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let locations_only = choice.among([false, true])?;
    for function in &mut module.functions {
        function.origin.location = None;
        function.values.iter_mut().for_each(|value| value.location = None);
        function.body.walk_mut(&mut |op| op.origin.location = None);
    }
    module.locations = Default::default();
    if locations_only {
        return Some(());
    }
    module.name = None;
    module.attributes.clear();
    module.partitions = None;
    module.replicas = None;
    module.meshes.iter_mut().for_each(|mesh| mesh.attributes.clear());
    for function in &mut module.functions {
        function.attributes.clear();
        function.argument_attributes.clear();
        function.results.iter_mut().for_each(|result| result.attributes.clear());
        function.body.walk_mut(&mut |op| {
            if !matches!(
                op.kind,
                OpKind::CustomCall { .. } | OpKind::Unknown { .. } | OpKind::Composite { .. }
            ) {
                // An attribute without a dialect is the op's own, and may be required.
                op.attributes.retain(|(name, _)| !name.contains('.'));
                op.rule = None;
            }
            match &mut op.kind {
                OpKind::Dot(dot) => dot.precision_config = Default::default(),
                OpKind::Convolution(conv) => conv.precision_config = Default::default(),
                _ => {}
            }
        });
    }
    Some(())
}

/// A constant in another type, in which an extreme value stays one, so that an identity does.
fn converted(literal: &Literal, ty: &TensorType) -> Literal {
    let old = literal.ty().element;
    if let Some(((least, greatest), new)) = old.integer_range().zip(ty.element.integer_range()) {
        let values = (0..literal.patterns().len()).filter_map(|at| literal.integer(at));
        return Literal::from_integers(
            ty.clone(),
            values.map(|value| match value {
                _ if value == greatest => new.1,
                _ if value == least && least < 0 => new.0,
                _ => value,
            }),
        );
    }
    let reals = literal.patterns().iter().step_by(1 + usize::from(old.is_complex()));
    let decoded = reals.filter_map(|&pattern| Some(old.part().float_format()?.decode(pattern)));
    Literal::from_floats(ty.clone(), decoded)
}

/// Everywhere at once, makes one element type `f32` or `i32`.
pub(super) fn plain_elements(module: &mut Module, choice: &mut Choice) -> Option<()> {
    use ElementType::{Bool, F32, I32};
    let values = module.functions.iter().flat_map(|function| &function.values);
    let mut met = HashSet::from([Bool, F32, I32]);
    let elements = values.filter_map(|value| Some(value.ty.as_tensor()?.element));
    let old = choice.among(elements.filter(|&element| met.insert(element)))?;
    for function in &mut module.functions {
        for value in &mut function.values {
            match &mut value.ty {
                Type::Tensor(ty) if ty.element == old => {
                    ty.element = if old.is_integer() { I32 } else { F32 }
                }
                _ => {}
            }
        }
        retype(function, converted);
        function.body.walk_mut(&mut |op| {
            if let OpKind::Compare { compare_type, .. } = &mut op.kind {
                compare_type.take_if(|_| old.is_unsigned());
            }
        });
    }
    Some(())
}

/// Calls `visit` with each number of an op's geometry and its plainest value, and keeps its answer.
fn each_number(kind: &mut OpKind, visit: &mut dyn FnMut(i64, i64) -> i64) {
    let mut counts = Vec::<(&mut usize, usize)>::new();
    let mut edges = Vec::<&mut i64>::new();
    let mut windows: &mut [WindowDim] = &mut [];
    let has_kernel = matches!(kind, OpKind::Convolution(_));
    match kind {
        OpKind::Pad(pad) => {
            counts.extend(pad.interior_padding.iter_mut().map(|count| (count, 0)));
            edges.extend(pad.edge_padding_low.iter_mut().chain(&mut pad.edge_padding_high));
        }
        OpKind::Slice(slice) => {
            counts.extend(slice.strides.iter_mut().map(|count| (count, 1)));
            counts.extend(slice.start_indices.iter_mut().map(|count| (count, 0)));
        }
        OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => windows = window,
        OpKind::Convolution(conv) => {
            counts.extend([(&mut conv.feature_group_count, 1), (&mut conv.batch_group_count, 1)]);
            windows = &mut conv.window;
        }
        _ => {}
    }
    for window in windows {
        let steps = [&mut window.stride, &mut window.base_dilation, &mut window.window_dilation];
        let size = (!has_kernel).then_some(&mut window.size);
        counts.extend(steps.into_iter().chain(size).map(|count| (count, 1)));
        edges.extend([&mut window.padding_low, &mut window.padding_high]);
    }
    counts
        .into_iter()
        .for_each(|(count, plain)| *count = visit(*count as i64, plain as i64) as usize);
    edges.into_iter().for_each(|edge| *edge = visit(*edge, 0));
}

/// Edits ops, and then fits the shapes to them.
fn refitted(module: &mut Module, mut edit: impl FnMut(&mut Op)) -> Option<()> {
    let lengths = Lengths::of(module);
    module.functions.iter_mut().for_each(|function| function.body.walk_mut(&mut edit));
    lengths.apply(module)
}

/// Gives one attribute its default.
pub(super) fn reset(module: &mut Module, choice: &mut Choice) -> Option<()> {
    refitted(module, |op| {
        each_number(&mut op.kind, &mut |mut number, plain| {
            choice.set(&mut number, plain);
            // Padding that must be there need not be negative.
            if number < 0 {
                choice.set(&mut number, 1);
            }
            number
        });
        match &mut op.kind {
            OpKind::Convolution(conv) => {
                conv.window.iter_mut().for_each(|window| choice.set(&mut window.reversed, false));
            }
            OpKind::Gather(gather) => choice.set(&mut gather.indices_are_sorted, false),
            OpKind::Scatter(scatter) => {
                choice.set(&mut scatter.indices_are_sorted, false);
                choice.set(&mut scatter.unique_indices, false);
            }
            OpKind::Reverse { dimensions } if dimensions.len() > 1 => {
                dimensions.retain(|_| !choice.take())
            }
            OpKind::Concatenate { .. } if op.operands.len() > 2 => {
                op.operands.retain(|_| !choice.take())
            }
            _ => {}
        }
    })
}

/// Moves one number a step towards its default.
pub(super) fn lessen(module: &mut Module, choice: &mut Choice) -> Option<()> {
    refitted(module, |op| {
        each_number(&mut op.kind, &mut |number, plain| {
            let far = number - plain;
            let nearer = [far / 2, far - far.signum()].into_iter().filter(|&step| step != 0);
            choice.among(nearer).map_or(number, |step| plain + step)
        });
    })
}

/// Makes element-wise ops `add` and `negate`, and constants uniform.
pub(super) fn plain_ops(module: &mut Module, choice: &mut Choice) -> Option<()> {
    rewrite(module, &mut |rewriter, op| {
        let counts = rewriter.may_count(op);
        match &mut op.kind {
            OpKind::Binary(binary) if !counts => choice.set(binary, BinaryOp::Add),
            OpKind::Unary(unary) if !counts => choice.set(unary, UnaryOp::Negate),
            OpKind::Constant(literal) if !literal.is_splat() => {
                let uniform = choice.among([0, 1])?;
                *literal = Literal::from_integers(literal.ty().clone(), [uniform]);
            }
            _ => {}
        }
        None
    })
}
