//! Numbers that are a little off.

use shardcheck_ir::{Builder, Literal, Op, OpKind, Values};

use super::editor::Editor;

/// Changes one element of a constant, or the one that stands for all.
fn repattern(
    b: &mut Editor,
    op: &Op,
    change: impl FnOnce(&mut Editor, &Literal, usize) -> Option<u64>,
) -> Option<Values> {
    b.changed(op, |b, op| {
        let OpKind::Constant(literal) = &mut op.kind else { return None };
        let mut patterns = literal.patterns().to_vec();
        let at = b.dice.range(0..=patterns.len() - 1);
        patterns[at] = change(b, literal, at)?;
        *literal = Literal::from_patterns(literal.ty().clone(), patterns);
        Some(())
    })
}

pub(super) fn nudge_integer(b: &mut Editor, op: &Op) -> Option<Values> {
    repattern(b, op, |b, literal, at| Some((literal.integer(at)? + b.dice.pick(&[1, -1])) as u64))
}

/// Only one use of a value is off, as an offset or a bound would be.
pub(super) fn nudge_operand(b: &mut Editor, op: &Op) -> Option<Values> {
    use OpKind::{Clamp, Compare, DynamicSlice, DynamicUpdateSlice, Gather, Scatter};
    let candidates = match op.kind {
        Compare { .. } | Clamp => 0..op.operands.len(),
        DynamicSlice | Gather(_) => 1..op.operands.len(),
        DynamicUpdateSlice => 2..op.operands.len(),
        Scatter(_) => op.results.len()..op.results.len() + 1,
        _ => return None,
    };
    b.changed(op, |b, op| {
        let operand = &mut op.operands[b.dice.any(candidates)?];
        b.tensor(*operand).filter(|ty| ty.element.is_integer())?;
        *operand = b.one_off(*operand);
        Some(())
    })
}

/// By far more than rounding it would.
pub(super) fn nudge_float(b: &mut Editor, op: &Op) -> Option<Values> {
    repattern(b, op, |b, literal, at| {
        let format = literal.ty().element.float_format()?;
        let slight = 1.0 + 0.5f64.powi(format.mantissa_bits() as i32 / 2);
        Some(format.encode(match literal.float(at)? {
            0.0 => b.dice.pick(&[1.0, 1e-3, 1e-6]),
            value if value.is_infinite() => b.dice.pick(&[1e4, 1e9, format.max()]).copysign(value),
            value => value * b.dice.pick(&[2.0, slight, -1.0]),
        }))
    })
}

pub(super) fn lose_float(b: &mut Editor, op: &Op) -> Option<Values> {
    repattern(b, op, |_, literal, at| literal.float(at).map(|_| 0))
}

/// What a reduction starts from, or what a pad fills with.
pub(super) fn change_initial_value(b: &mut Editor, op: &Op) -> Option<Values> {
    use OpKind::{Pad, Reduce, ReduceWindow, SelectAndScatter};
    matches!(op.kind, Reduce { .. } | ReduceWindow { .. } | SelectAndScatter { .. } | Pad(_))
        .then_some(())?;
    b.changed(op, |b, op| {
        let at = op.operands.len() - b.dice.range(1..=op.results.len());
        let value = b.dice.pick(&[0, 1, -1, 100, -100]);
        op.operands[at] = b.scalar(b.tensor(op.operands[at])?.element, value);
        Some(())
    })
}

pub(super) fn change_loop_bound(b: &mut Editor, op: &Op) -> Option<Values> {
    (op.kind == OpKind::While).then_some(())?;
    b.changed(op, |b, op| {
        let condition = &mut op.regions[0].ops;
        let at = condition.iter().rposition(|it| matches!(it.kind, OpKind::Compare { .. }))?;
        let bound = condition[at].operands[1];
        condition[at].operands[1] = b.one_off(bound);
        condition.splice(at..at, b.ops().drain(..));
        Some(())
    })
}
