//! Makes a `chlo.scan` of its loop again, for a compiler that has a way of its own with scans.

use rustc_hash::FxHashSet;

use super::MARK;
use crate::ops::{BinaryOp, Comparison};
use crate::{Definitions, Module, Op, OpKind, Region, Value};

/// A loop that counts from 0 to `length`, and where each turn reads and writes.
struct Turns<'a> {
    definitions: &'a Definitions<'a>,
    counter: Value,
    length: usize,
}

impl<'a> Turns<'a> {
    fn operands(&self, value: Value, is: impl Fn(&OpKind) -> bool) -> Option<&'a [Value]> {
        self.definitions.op(value).filter(|op| is(&op.kind)).map(|op| &op.operands[..])
    }

    fn number(&self, value: Value) -> Option<usize> {
        let OpKind::Constant(literal) = &self.definitions.op(value)?.kind else { return None };
        literal.ty().shape.is_empty().then(|| literal.integer(0)?.try_into().ok())?
    }

    fn of(definitions: &'a Definitions, op: &Op) -> Option<Self> {
        let [condition, body] = &op.regions[..] else { return None };
        let mut turns = Self { definitions, counter: *body.arguments.first()?, length: 0 };
        let is_less =
            |kind: &_| matches!(kind, OpKind::Compare { comparison_direction: Comparison::Lt, .. });
        let test = turns.operands(condition.returns[0], is_less)?;
        let step = turns.operands(body.returns[0], |it| *it == OpKind::Binary(BinaryOp::Add))?;
        turns.length = turns.number(test[1])?;
        let counts = (test[0], step[0]) == (condition.arguments[0], turns.counter)
            && [op.operands[0], step[1]].map(|it| turns.number(it)) == [Some(0), Some(1)];
        counts.then_some(turns)
    }

    /// If `slice` is this turn's `row` of `whole`, at `starts`: the dimension, and whether the rows go backwards.
    fn course(&self, [whole, slice, row]: [Value; 3], starts: &[Value]) -> Option<(usize, bool)> {
        let moving =
            Vec::from_iter((0..starts.len()).filter(|&it| self.number(starts[it]) != Some(0)));
        let &[dim] = &moving[..] else { return None };
        let back = self.operands(starts[dim], |it| *it == OpKind::Binary(BinaryOp::Subtract));
        let is_reverse = back.is_some_and(|it| {
            it[1] == self.counter && self.number(it[0]) == self.length.checked_sub(1)
        });
        let [whole, slice, row] = [whole, slice, row].map(|it| self.definitions.shape(it));
        let rest = |shape: &[usize]| [&shape[..dim], &shape[dim + 1..]].concat();
        let fits = (whole[dim], slice[dim]) == (self.length, 1)
            && rest(whole) == row
            && rest(slice) == row;
        (fits && (is_reverse || starts[dim] == self.counter)).then_some((dim, is_reverse))
    }

    /// The tensor of which `row` is this turn's.
    fn read(&self, row: Value) -> Option<(Value, (usize, bool))> {
        let slice = self.operands(row, |it| *it == OpKind::Reshape)?[0];
        let (&whole, starts) =
            self.operands(slice, |it| *it == OpKind::DynamicSlice)?.split_first()?;
        Some((whole, self.course([whole, slice, row], starts)?))
    }

    /// The row that this turn writes into `whole`, which makes it `next`.
    fn written(&self, whole: Value, next: Value) -> Option<(Value, (usize, bool))> {
        let operands = self.operands(next, |it| *it == OpKind::DynamicUpdateSlice)?;
        let row = self.operands(operands[1], |it| *it == OpKind::Reshape)?[0];
        let course = self.course([whole, operands[1], row], &operands[2..])?;
        (operands[0] == whole).then_some((row, course))
    }
}

/// `None` if the loop was no scan, or has been changed into something else.
fn restored(definitions: &Definitions, uses: &[u32], op: &Op) -> Option<Op> {
    let is_associative = op.attribute(MARK).filter(|_| op.is_scan())?;
    let turns = Turns::of(definitions, op).filter(|_| uses[op.results[0].index()] == 0)?;
    let body = &op.regions[1];
    let state = body.arguments.iter().zip(&body.returns).skip(1);
    let outputs = Vec::from_iter(state.map_while(|(&whole, &next)| turns.written(whole, next)));
    let first_carry = 1 + outputs.len();
    let carries = &body.arguments[first_carry..];
    let returns = Vec::from_iter(
        outputs.iter().map(|it| it.0).chain(body.returns[first_carry..].iter().copied()),
    );

    let captures = op.captures();
    let mut wanted = FxHashSet::from_iter(returns.iter().copied());
    let (mut rows, mut inputs, mut ops) = (Vec::new(), Vec::new(), Vec::new());
    for inner in body.ops.iter().rev() {
        if inner.is_pure() && inner.results.iter().all(|it| !wanted.contains(it)) {
            continue;
        }
        inner.results.iter().for_each(|it| _ = wanted.remove(it));
        let read = inner.results.first().and_then(|&row| turns.read(row));
        if let Some(input) = read.filter(|it| captures.contains(&it.0)) {
            rows.insert(0, inner.results[0]);
            inputs.insert(0, input);
        } else {
            wanted.extend(inner.operands.iter().chain(&inner.captures()));
            ops.push(inner.clone());
        }
    }
    let (dimension, is_reverse) = inputs.first()?.1;
    let is_scan = wanted.iter().all(|it| carries.contains(it))
        && inputs.iter().chain(&outputs).all(|it| it.1 == (dimension, is_reverse));

    let named = |name: &str| OpKind::Unknown { name: name.into(), reason: None };
    ops.reverse();
    ops.push(Op::new(named("stablehlo.return"), &returns, &[]));
    let operands = Vec::from_iter(
        inputs.iter().map(|it| it.0).chain(op.operands[first_carry..].iter().copied()),
    );
    let mut scan = Op::new(named("chlo.scan"), &operands, &op.results[1..]);
    scan.regions.push(Region { arguments: [&rows, carries].concat(), ops, returns: Vec::new() });
    scan.origin = op.origin;
    let segments = |first: usize| format!("array<i32: {first}, {}>", carries.len());
    for (name, value) in [
        ("dimension", format!("{dimension} : i64")),
        ("is_associative", is_associative.into()),
        ("is_reverse", is_reverse.to_string()),
        ("operandSegmentSizes", segments(inputs.len())),
        ("resultSegmentSizes", segments(outputs.len())),
    ] {
        scan.attributes.push((name.into(), value));
    }
    is_scan.then_some(scan)
}

impl Module {
    /// Puts a `chlo.scan` in the place of each loop that stands for one. That is for printing: to
    /// everything else it is an unknown op.
    pub fn restore_scans(&mut self) {
        for function in &mut self.functions {
            let mut has_scans = false;
            function.body.walk(&mut |op| has_scans |= op.is_scan());
            if !has_scans {
                continue;
            }
            let before = function.clone();
            let (definitions, uses) = (Definitions::of(&before), before.use_counts());
            function.body.walk_mut(&mut |op| {
                if let Some(scan) = restored(&definitions, &uses, op) {
                    *op = scan;
                }
            });
        }
    }
}
