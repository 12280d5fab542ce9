//! What the scalar regions of reducers and comparators compute.

use std::cmp::Ordering;
use std::fmt::Write;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, CompareType, Comparison, UnaryOp};
use shardcheck_ir::{ElementType, Function, Op, OpKind, Region, Type, Value};

use super::{Frame, Held, MAX_DEPTH, Machine, Step};
use crate::claim::{Claim, Monoid};
use crate::number;
use crate::precision::Precision;
use crate::stop::Stop;

/// The value that `value` is a copy of, through types that keep all of `precision`.
fn origin(function: &Function, region: &Region, mut value: Value, precision: Precision) -> Value {
    let keeps = |value: Value| {
        function
            .ty(value)
            .as_tensor()
            .is_some_and(|ty| ty.element.is_float() && Precision::of(ty.element).covers(precision))
    };
    while let Some(op) = region.ops.iter().find(|op| op.results.contains(&value)) {
        match op.kind {
            OpKind::Unary(UnaryOp::Copy) => value = op.operands[0],
            OpKind::Convert if keeps(value) && keeps(op.operands[0]) => value = op.operands[0],
            _ => break,
        }
    }
    value
}

/// For each result, the op that combines its own two arguments, if that is all the region does.
pub fn combiners(step: Step, region: &Region) -> Option<Vec<BinaryOp>> {
    let count = region.returns.len();
    let combiner = |(which, &returned): (usize, &Value)| {
        let element = step.element(returned);
        let origin = |value| origin(step.function, region, value, Precision::of(element));
        let op = region.ops.iter().find(|op| op.results.contains(&origin(returned)))?;
        let OpKind::Binary(binary) = op.kind else { return None };
        let operands = [origin(op.operands[0]), origin(op.operands[1])];
        let [a, b] = [*region.arguments.get(which)?, *region.arguments.get(count + which)?];
        let is_plain = op.unmodelled_attribute().is_none() && Monoid::of(binary, element).is_some();
        (is_plain && (operands == [a, b] || operands == [b, a])).then_some(binary)
    };
    let is_pure = region.ops.iter().all(|op| op.is_pure());
    region.returns.iter().enumerate().map(combiner).collect::<Option<_>>().filter(|_| is_pure)
}

/// The maximum or minimum, if a region's first result is that of its own two arguments, NaN
/// included, as in an arg-max.
pub fn extremum(step: Step, region: &Region) -> Option<BinaryOp> {
    let made = |value: &Value| region.ops.iter().find(|op| op.results.contains(value));
    let [a, b] = [*region.arguments.first()?, *region.arguments.get(region.returns.len())?];
    let comparison = |value: &Value, operands: [Value; 2]| match made(value)
        .filter(|op| op.operands[..] == operands)?
        .kind
    {
        OpKind::Compare { comparison_direction, compare_type: None | Some(CompareType::Float) } => {
            Some(comparison_direction)
        }
        _ => None,
    };
    let select = made(&region.returns[0])
        .filter(|op| op.kind == OpKind::Select && op.operands[1..] == [a, b])?;
    let either = made(&select.operands[0]).filter(|op| op.kind == OpKind::Binary(BinaryOp::Or))?;
    match [comparison(&either.operands[0], [a, b])?, comparison(&either.operands[1], [a, a])?] {
        _ if !step.element(a).is_float() => None,
        [Comparison::Gt, Comparison::Ne] => Some(BinaryOp::Maximum),
        [Comparison::Lt, Comparison::Ne] => Some(BinaryOp::Minimum),
        _ => None,
    }
}

/// Whether a scatter's region gives the update, whatever was there.
pub fn overwrites(region: &Region) -> bool {
    region.ops.is_empty() && region.returns == region.arguments[region.returns.len()..]
}

/// The attributes of an op that may change what it gives.
fn meaningful_attributes(op: &Op) -> String {
    match op.unmodelled_attribute() {
        None => String::new(),
        Some(first) => {
            let own = op.attributes.iter().filter(|(name, _)| {
                name == first || !name.contains('.') || name.starts_with("mhlo.")
            });
            format!("{:?}", Vec::from_iter(own))
        }
    }
}

impl<'m> Machine<'m> {
    fn intern(&mut self, text: String) -> usize {
        let next = self.fingerprints.len();
        *self.fingerprints.entry(text).or_insert(next)
    }

    fn constant(&mut self, value: &Claim, ty: &Type) -> usize {
        self.intern(format!("{value:?} {ty}"))
    }

    /// The number of an op that is a constant or one of its operands.
    fn simplified(&mut self, function: &Function, op: &Op, operands: &[usize]) -> Option<usize> {
        let ty = function.ty(*op.results.first()?);
        let element = |value: Value| function.ty(value).as_tensor().map(|ty| ty.element);
        let is_truth = element(op.results[0]) == Some(ElementType::Bool);
        match (&op.kind, operands) {
            (
                OpKind::Unary(UnaryOp::Copy) | OpKind::ShardingConstraint | OpKind::Reshard,
                &[same],
            ) => Some(same),
            (OpKind::Constant(literal), _) if literal.is_splat() => {
                let value = literal
                    .integer(0)
                    .map(Claim::integer)
                    .or(literal.float(0).map(Claim::float))?;
                Some(self.constant(&value, ty))
            }
            (&OpKind::Compare { comparison_direction, .. }, [a, b]) if a == b => {
                element(op.operands[0])?.integer_range()?;
                let holds = number::holds(comparison_direction, Some(Ordering::Equal));
                Some(self.constant(&Claim::integer(holds.into()), ty))
            }
            (&OpKind::Binary(op @ (BinaryOp::And | BinaryOp::Or)), &[a, b]) if is_truth => {
                let identity = self.constant(&Claim::integer((op == BinaryOp::And).into()), ty);
                (a == identity).then_some(b).or((b == identity).then_some(a))
            }
            _ => None,
        }
    }

    /// Numbers for a region's results, equal only for equal expressions of its arguments.
    fn expressions(
        &mut self,
        function: &'m Function,
        region: &'m Region,
        known: &mut FxHashMap<Value, usize>,
        depth: usize,
    ) -> Result<Vec<usize>, Stop> {
        const UNCLEAR: Stop =
            Stop::Unsupported("has a region that is more than a formula of its arguments");
        let numbers = |known: &FxHashMap<Value, usize>, values: &[Value]| {
            values
                .iter()
                .map(|value| known.get(value).copied().ok_or(UNCLEAR))
                .collect::<Result<Vec<_>, _>>()
        };
        for op in &region.ops {
            self.algebra.budget.spend(1)?;
            let mut operands = numbers(known, &op.operands)?;
            let types: Vec<_> = op.results.iter().map(|&value| function.ty(value)).collect();
            if let Some(same) = self.simplified(function, op, &operands) {
                known.insert(op.results[0], same);
                continue;
            }
            let kind = match &op.kind {
                OpKind::Call { callee } if depth < MAX_DEPTH => {
                    let callee = self.module.function(*callee);
                    let mut inner = callee.body.arguments.iter().copied().zip(operands).collect();
                    let results = self.expressions(callee, &callee.body, &mut inner, depth + 1)?;
                    known.extend(op.results.iter().copied().zip(results));
                    continue;
                }

                OpKind::PartitionId | OpKind::ReplicaId | OpKind::CustomCall(_) => {
                    return Err(UNCLEAR);
                }
                kind if !kind.is_pure() || !op.regions.is_empty() => return Err(UNCLEAR),
                OpKind::Compare { comparison_direction, compare_type } => {
                    let element = function.ty(op.operands[0]).as_tensor().map(|ty| ty.element);
                    let unusual = compare_type.filter(|it| match it {
                        CompareType::Float => false,
                        CompareType::TotalOrder => true,
                        CompareType::Signed => element.is_some_and(|it| it.is_unsigned()),
                        CompareType::Unsigned => element.is_some_and(|it| it.is_signed()),
                    });
                    format!("{comparison_direction:?} {unusual:?}")
                }
                kind => {
                    if matches!(
                        kind,
                        OpKind::Binary(
                            BinaryOp::And | BinaryOp::Or | BinaryOp::Add | BinaryOp::Multiply
                        )
                    ) {
                        operands.sort_unstable();
                    }
                    format!("{kind:?}")
                }
            };
            for (which, &result) in op.results.iter().enumerate() {
                let text = format!(
                    "{kind} {} {operands:?} {which} {}",
                    meaningful_attributes(op),
                    types[which]
                );
                known.insert(result, self.intern(text));
            }
        }
        numbers(known, &region.returns)
    }

    /// A text that is equal only for regions that compute the same.
    pub(super) fn fingerprint(
        &mut self,
        function: &'m Function,
        region: &'m Region,
        frame: Option<&Frame<'m>>,
    ) -> Result<String, Stop> {
        let mut known = FxHashMap::default();
        let mut used = Vec::new();
        region.walk_uses(&mut |value| used.push(value));
        for value in used {
            if let Some(Some(Held::Tensor(tensor))) =
                frame.map(|frame| &frame.values[value.index()])
                && let Some(constant) = tensor.as_constant()
            {
                known.insert(value, self.constant(constant, function.ty(value)));
            }
        }
        for (which, &argument) in region.arguments.iter().enumerate() {
            known.insert(
                argument,
                self.intern(format!("argument {which} {}", function.ty(argument))),
            );
        }
        Ok(format!("{:?}", self.expressions(function, region, &mut known, 0)?))
    }

    pub(super) fn fingerprints_of(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
    ) -> Result<String, Stop> {
        let mut text = meaningful_attributes(step.op);
        for region in &step.op.regions {
            _ = write!(text, " {}", self.fingerprint(step.function, region, Some(frame))?);
        }
        Ok(text)
    }

    /// All that an op's results depend on, but for its operands and types.
    pub(super) fn describe(&mut self, step: Step<'m>, frame: &Frame<'m>) -> Result<String, Stop> {
        Ok(format!("{:?} {}", step.op.kind, self.fingerprints_of(step, frame)?))
    }
}
