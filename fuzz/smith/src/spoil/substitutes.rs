//! One op in place of another, or none.

use shardcheck_ir::ops::{BinaryOp, Comparison, UnaryOp};
use shardcheck_ir::{Builder, Op, OpKind, Values};

use super::editor::{Editor, combiner, only};

fn compare_by(b: &mut Editor, op: &Op, swaps: &[[Comparison; 2]]) -> Option<Values> {
    b.changed(op, |b, op| {
        let OpKind::Compare { comparison_direction, .. } = &mut op.kind else { return None };
        *comparison_direction = b.dice.any(partners(swaps, *comparison_direction))?;
        Some(())
    })
}

fn partners<T: Copy + PartialEq>(pairs: &[[T; 2]], own: T) -> impl Iterator<Item = T> {
    let holding = pairs.iter().filter(move |pair| pair.contains(&own));
    holding.flatten().copied().filter(move |&other| other != own)
}

pub(super) fn change_strictness(b: &mut Editor, op: &Op) -> Option<Values> {
    use Comparison::*;
    compare_by(b, op, &[[Lt, Le], [Gt, Ge]])
}

pub(super) fn change_direction(b: &mut Editor, op: &Op) -> Option<Values> {
    use Comparison::*;
    compare_by(b, op, &[[Lt, Gt], [Le, Ge], [Eq, Ne], [Eq, Le], [Eq, Ge], [Lt, Ne]])
}

pub(super) fn swap_operands(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let alike = |&at: &usize| b.tensor(op.operands[at - 1]) == b.tensor(op.operands[at]);
        let places = Vec::from_iter((1..op.operands.len()).filter(alike));
        let at = b.dice.any(places)?;
        op.operands.swap(at - 1, at);
        Some(())
    })
}

pub(super) fn swap_branches(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        match op.kind {
            OpKind::Select => op.operands.swap(1, 2),
            OpKind::If | OpKind::Case => {
                let at = b.dice.any(1..op.regions.len())?;
                op.regions.swap(at - 1, at);
            }
            _ => return None,
        }
        Some(())
    })
}

pub(super) fn lose_op(b: &mut Editor, op: &Op) -> Option<Values> {
    let ty = b.result(op)?;
    let alike = op.operands.iter().copied().filter(|&it| b.tensor(it).as_ref() == Some(&ty));
    let alike = Vec::from_iter(alike);
    only(b.dice.any(alike)?)
}

pub(super) fn lose_mask(_: &mut Editor, op: &Op) -> Option<Values> {
    (op.kind == OpKind::Select).then(|| only(op.operands[1]))?
}

/// Both bounds, or one.
pub(super) fn lose_clamp(b: &mut Editor, op: &Op) -> Option<Values> {
    let [least, value, greatest] = op.operands[..] else { return None };
    (op.kind == OpKind::Clamp).then_some(())?;
    only(match b.dice.range(0..=2) {
        0 => value,
        1 => b.binary(BinaryOp::Maximum, value, least),
        _ => b.binary(BinaryOp::Minimum, value, greatest),
    })
}

const UNARY_SIBLINGS: &[[UnaryOp; 2]] = {
    use UnaryOp::*;
    &[
        [Abs, Negate],
        [Sign, Tanh],
        [Tanh, Erf],
        [Tanh, Logistic],
        [Sine, Cosine],
        [Sqrt, Rsqrt],
        [Floor, Ceil],
        [Floor, RoundNearestEven],
        [RoundNearestAfz, RoundNearestEven],
        [Exponential, ExponentialMinusOne],
        [Log, LogPlusOne],
        [Real, Imag],
        [Not, Negate],
        [Popcnt, CountLeadingZeros],
    ]
};

const BINARY_SIBLINGS: &[[BinaryOp; 2]] = {
    use BinaryOp::*;
    &[
        [Add, Subtract],
        [Add, Or],
        [Multiply, Divide],
        [Divide, Remainder],
        [Maximum, Minimum],
        [And, Or],
        [Or, Xor],
        [ShiftRightArithmetic, ShiftRightLogical],
        [ShiftLeft, ShiftRightLogical],
    ]
};

pub(super) fn sibling(b: &mut Editor, op: &Op) -> Option<Values> {
    let element = b.tensor(*op.operands.first()?)?.element;
    b.changed(op, |b, op| {
        match &mut op.kind {
            OpKind::Unary(own) => {
                let all = partners(UNARY_SIBLINGS, *own);
                *own = b.dice.any(all.filter(|it| it.result_type(element).is_some()))?;
            }
            OpKind::Binary(own) => {
                let all = partners(BINARY_SIBLINGS, *own);
                *own = b.dice.any(all.filter(|it| it.result_type(element).is_some()))?;
            }
            _ => return None,
        }
        (!b.is_in_scalar_region(op)).then_some(())
    })
}

/// To another under which the order does not matter, so that the result stays defined.
pub(super) fn change_reducer(b: &mut Editor, op: &Op) -> Option<Values> {
    use BinaryOp::*;
    let (own, element) = (combiner(op)?, b.result(op)?.element);
    let all = [Add, Maximum, Minimum, Multiply, And, Or, Xor].into_iter();
    let other = b.dice.any(all.filter(|&it| it != own && it.result_type(element).is_some()))?;
    b.changed(op, |_, op| {
        op.regions.last_mut()?.ops[0].kind = OpKind::Binary(other);
        Some(())
    })
}
