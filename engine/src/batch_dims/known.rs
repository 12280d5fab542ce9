//! Proves that an integer tensor holds its own coordinate along some dimension.
//!
//! Each value is described as `coordinate + offset`, or by a range. Only ops under which that
//! description provably survives are followed: `select(i < 0, i + n, i)` is `i` because the range
//! of `i` settles the comparison.

use shardcheck_ir::ops::{BinaryOp, Comparison, UnaryOp};
use shardcheck_ir::{Definitions, Literal, Op, OpKind, Value};

/// How many ops one question may look at.
const BUDGET: usize = 200;

/// Only the elements whose coordinate along one dimension (first) has one value (second).
type Pinned = Option<(usize, usize)>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Known {
    least: i128,
    greatest: i128,
    /// The value is `least` plus its coordinate along this dimension.
    along: Option<usize>,
}

impl Known {
    fn between(least: i128, greatest: i128) -> Self {
        Self { least, greatest, along: None }
    }

    fn counting(dim: usize, from: i128, length: usize) -> Self {
        Self { least: from, greatest: from + length as i128 - 1, along: Some(dim) }
    }

    fn constant(self) -> Option<i128> {
        (self.least == self.greatest).then_some(self.least)
    }

    fn shifted(self, by: i128) -> Self {
        Self { least: self.least + by, greatest: self.greatest + by, ..self }
    }

    fn renumbered(self, to: impl FnOnce(usize) -> Option<usize>) -> Self {
        Self { along: self.along.and_then(to), ..self }
    }

    fn either(self, other: Self) -> Self {
        if self == other {
            self
        } else {
            Self::between(self.least.min(other.least), self.greatest.max(other.greatest))
        }
    }

    fn max(self, other: Self) -> Self {
        match () {
            () if self.least >= other.greatest => self,
            () if other.least >= self.greatest => other,
            () => Self::between(self.least.max(other.least), self.greatest.max(other.greatest)),
        }
    }

    fn min(self, other: Self) -> Self {
        match () {
            () if self.greatest <= other.least => self,
            () if other.greatest <= self.least => other,
            () => Self::between(self.least.min(other.least), self.greatest.min(other.greatest)),
        }
    }

    fn compare(self, direction: Comparison, other: Self) -> Self {
        let below = self.least < other.greatest;
        let above = self.greatest > other.least;
        let equal = self.least <= other.greatest && other.least <= self.greatest;
        let (can_hold, can_fail) = match direction {
            Comparison::Lt => (below, equal || above),
            Comparison::Le => (below || equal, above),
            Comparison::Gt => (above, equal || below),
            Comparison::Ge => (above || equal, below),
            Comparison::Eq => (equal, below || above),
            Comparison::Ne => (below || above, equal),
        };
        Self::between((!can_fail).into(), can_hold.into())
    }
}

/// The dimension along which every element of `value` equals its own coordinate.
pub(super) fn coordinate(values: &Definitions, value: Value, pinned: Pinned) -> Option<usize> {
    let known = Analysis { values, budget: BUDGET }.of(value, pinned)?;
    known.along.filter(|_| known.least == 0)
}

struct Analysis<'a> {
    values: &'a Definitions<'a>,
    budget: usize,
}

impl Analysis<'_> {
    /// `None` for anything but integers and booleans.
    fn of(&mut self, value: Value, pinned: Pinned) -> Option<Known> {
        let ty = self.values.tensor(value).filter(|ty| ty.elements() > 0)?;
        let (least, greatest) = ty.element.integer_range()?;
        self.budget = self.budget.saturating_sub(1);
        let known = match self.values.op(value) {
            _ if self.budget == 0 => None,
            Some(op) => self.result(op, value, pinned),
            None => self.passed_in(value).and_then(|outer| self.of(outer, pinned)),
        };
        // Whatever might have wrapped around could be anything.
        let fits = |known: &Known| least <= known.least && known.greatest <= greatest;
        Some(known.filter(fits).unwrap_or(Known::between(least, greatest)))
    }

    /// What a region's argument always is: a loop's operand that the loop passes on unchanged.
    fn passed_in(&self, argument: Value) -> Option<Value> {
        let body = &self.values.function.body;
        let mut found = None;
        if body.arguments.contains(&argument) {
            return None;
        }
        body.walk(&mut |op| {
            let index = op
                .regions
                .iter()
                .find_map(|region| region.arguments.iter().position(|&own| own == argument));
            match (&op.kind, index) {
                (OpKind::While, Some(index)) if self.is_invariant(op, index) => {
                    found = Some(op.operands[index])
                }
                (OpKind::NamedComputation { .. }, Some(index)) => found = Some(op.operands[index]),
                _ => {}
            }
        });
        found
    }

    fn is_invariant(&self, repeat: &Op, index: usize) -> bool {
        let body = &repeat.regions[1];
        let mut returned = body.returns[index];
        while let Some(op) = self
            .values
            .op(returned)
            .filter(|op| matches!(op.kind, OpKind::Reshard | OpKind::ShardingConstraint))
        {
            returned = op.operands[0];
        }
        returned == body.arguments[index]
    }

    fn result(&mut self, op: &Op, value: Value, pinned: Pinned) -> Option<Known> {
        let shape = self.values.shape(value);
        let index = op.results.iter().position(|&result| result == value)?;
        let mut operand = |index: usize| {
            let operand = op.operands[index];
            self.of(operand, pinned.filter(|_| !self.values.shape(operand).is_empty()))
        };
        Some(match &op.kind {
            OpKind::Iota { iota_dimension } => match pinned {
                Some((dim, at)) if dim == *iota_dimension => Known::between(at as i128, at as i128),
                _ => Known::counting(*iota_dimension, 0, shape[*iota_dimension]),
            },
            OpKind::Constant(literal) => of_literal(literal, pinned)?,
            OpKind::Convert
            | OpKind::Reshard
            | OpKind::ShardingConstraint
            | OpKind::PropagationBarrier { .. }
            | OpKind::Unary(UnaryOp::Copy) => operand(0)?,
            OpKind::OptimizationBarrier => operand(index)?,
            OpKind::Compare { comparison_direction, compare_type: _ } => {
                operand(0)?.compare(*comparison_direction, operand(1)?)
            }
            OpKind::Select => match operand(0)?.constant() {
                Some(0) => operand(2)?,
                Some(_) => operand(1)?,
                None => operand(1)?.either(operand(2)?),
            },
            OpKind::Clamp => operand(1)?.max(operand(0)?).min(operand(2)?),
            OpKind::Binary(binary) => arithmetic(*binary, operand(0)?, operand(1)?)?,
            OpKind::While if self.is_invariant(op, index) => self.of(op.operands[index], pinned)?,
            _ => self.moved(op, shape, pinned)?,
        })
    }

    /// Ops that move elements.
    fn moved(&mut self, op: &Op, shape: &[usize], pinned: Pinned) -> Option<Known> {
        let operand = *op.operands.first()?;
        let from = self.values.shape(operand);
        // For each of the operand's dimensions, the result's that has the same coordinates.
        let same: Vec<Option<usize>> = match &op.kind {
            OpKind::BroadcastInDim { broadcast_dimensions } => broadcast_dimensions
                .iter()
                .zip(from)
                .map(|(&dim, &size)| (shape[dim] == size).then_some(dim))
                .collect(),
            OpKind::Transpose { permutation } => {
                (0..from.len()).map(|dim| permutation.iter().position(|&own| own == dim)).collect()
            }
            OpKind::Reshape => {
                let minor =
                    |shape: &[usize], dim: usize| shape[dim + 1..].iter().product::<usize>();
                let twin = |dim| {
                    (0..shape.len())
                        .find(|&to| shape[to] == from[dim] && minor(shape, to) == minor(from, dim))
                };
                (0..from.len()).map(twin).collect()
            }
            OpKind::Slice(slice) => {
                let pinned = pinned
                    .map(|(dim, at)| (dim, slice.start_indices[dim] + at * slice.strides[dim]));
                let known = self.of(operand, pinned)?;
                return Some(match known.along.filter(|&dim| slice.strides[dim] == 1) {
                    Some(dim) => Known::counting(
                        dim,
                        known.least + slice.start_indices[dim] as i128,
                        shape[dim],
                    ),
                    None => known.renumbered(|_| None),
                });
            }
            OpKind::Concatenate { dimension } => return self.concatenated(op, *dimension, pinned),
            _ => return None,
        };
        let pinned =
            pinned.and_then(|(dim, at)| Some((same.iter().position(|&to| to == Some(dim))?, at)));
        Some(self.of(operand, pinned)?.renumbered(|dim| same[dim]))
    }

    fn concatenated(&mut self, op: &Op, dimension: usize, pinned: Pinned) -> Option<Known> {
        let Some((_, mut at)) = pinned.filter(|&(dim, _)| dim == dimension) else {
            let parts: Option<Vec<_>> =
                op.operands.iter().map(|&part| self.of(part, pinned)).collect();
            return Some(
                parts?
                    .into_iter()
                    .reduce(Known::either)?
                    .renumbered(|dim| (dim != dimension).then_some(dim)),
            );
        };
        for &part in &op.operands {
            match at.checked_sub(self.values.shape(part)[dimension]) {
                Some(rest) => at = rest,
                None => return self.of(part, Some((dimension, at))),
            }
        }
        None
    }
}

fn arithmetic(op: BinaryOp, lhs: Known, rhs: Known) -> Option<Known> {
    Some(match (op, lhs.constant(), rhs.constant()) {
        (BinaryOp::Add, _, Some(by)) => lhs.shifted(by),
        (BinaryOp::Add, Some(by), _) => rhs.shifted(by),
        (BinaryOp::Subtract, _, Some(by)) => lhs.shifted(-by),
        (BinaryOp::Multiply, _, Some(1)) => lhs,
        (BinaryOp::Multiply, Some(1), _) => rhs,
        (BinaryOp::Remainder, _, Some(by)) if 0 <= lhs.least && lhs.greatest < by => lhs,
        (BinaryOp::Maximum, ..) => lhs.max(rhs),
        (BinaryOp::Minimum, ..) => lhs.min(rhs),
        _ => return None,
    })
}

fn of_literal(literal: &Literal, pinned: Pinned) -> Option<Known> {
    if literal.is_splat() {
        return literal.integer(0).map(|value| Known::between(value, value));
    }
    let shape = &literal.ty().shape;
    let coordinate =
        |index: usize, dim: usize| index / shape[dim + 1..].iter().product::<usize>() % shape[dim];
    let chosen = (0..literal.ty().elements())
        .filter(|&index| pinned.is_none_or(|(dim, at)| coordinate(index, dim) == at));
    let elements: Vec<_> =
        chosen.map(|index| Some((index, literal.integer(index)?))).collect::<Option<_>>()?;
    let (least, greatest) =
        elements.iter().fold((i128::MAX, i128::MIN), |(least, greatest), &(_, value)| {
            (least.min(value), greatest.max(value))
        });
    let counts = |&dim: &usize| {
        shape[dim] > 1
            && pinned.is_none_or(|(fixed, _)| fixed != dim)
            && elements
                .iter()
                .all(|&(index, value)| value == least + coordinate(index, dim) as i128)
    };
    Some(Known { least, greatest, along: (0..shape.len()).find(counts) })
}
