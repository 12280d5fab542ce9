//! Recognises the regions that combine values in any order and have an identity.

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{ElementType, Literal, OpKind, Reduction, Region, TensorType};

/// A commutative, associative op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Combiner(pub BinaryOp);

/// One combiner for each of the region's results, where result i is `op(a[i], b[i])`.
pub(crate) fn combiner(region: &Region) -> Option<Vec<Combiner>> {
    use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
    let (lhs, rhs) = region.arguments.split_at(region.returns.len());
    let one = |index: usize| {
        let op = region.ops.iter().find(|op| op.results[..] == [region.returns[index]])?;
        let a = lhs[index];
        let b = rhs[index];
        match op.kind {
            _ if op.operands[..] != [a, b] && op.operands[..] != [b, a] => None,
            OpKind::Binary(op @ (Add | And | Maximum | Minimum | Multiply | Or | Xor)) => {
                Some(Combiner(op))
            }
            _ => None,
        }
    };
    (0..region.returns.len()).map(one).collect()
}

impl Combiner {
    pub(crate) const SUM: Self = Self(BinaryOp::Add);

    /// `None` where the type has no such value, as f8E8M0FNU has no zero.
    pub(crate) fn identity(self, element: ElementType) -> Option<Literal> {
        let scalar = TensorType::new(&[], element);
        if let Some((least, greatest)) = element.integer_range() {
            let value = match self.0 {
                BinaryOp::Multiply => 1,
                BinaryOp::And => -1,
                BinaryOp::Maximum => least,
                BinaryOp::Minimum => greatest,
                _ => 0,
            };
            return Some(Literal::from_integers(scalar, [value]));
        }
        let format = element.part().float_format()?;
        let largest = if format.has_infinity() { f64::INFINITY } else { format.max() };
        // Only -0 leaves the sign of every zero as it is.
        let parts = match self.0 {
            BinaryOp::Add => [-0.0; 2],
            BinaryOp::Multiply => [1.0, 0.0],
            BinaryOp::Maximum => [-largest; 2],
            _ => [largest; 2],
        };
        let parts = &parts[..1 + usize::from(element.is_complex())];
        let exists = parts.iter().all(|&part| format.round(part) == part);
        exists.then(|| {
            Literal::from_patterns(scalar, parts.iter().map(|&part| format.encode(part)).collect())
        })
    }

    /// The same, as a sharding's unreduced axes can say it.
    pub(crate) fn reduction(self, element: ElementType) -> Option<Reduction> {
        match self.0 {
            BinaryOp::Add => Some(Reduction::Sum),
            BinaryOp::Maximum => Some(Reduction::Max),
            BinaryOp::Minimum => Some(Reduction::Min),
            BinaryOp::Or if element == ElementType::Bool => Some(Reduction::Max),
            BinaryOp::And if element == ElementType::Bool => Some(Reduction::Min),
            _ => None,
        }
    }
}

impl From<Reduction> for Combiner {
    fn from(reduction: Reduction) -> Self {
        Self(match reduction {
            Reduction::Max => BinaryOp::Maximum,
            Reduction::Min => BinaryOp::Minimum,
            _ => BinaryOp::Add,
        })
    }
}
