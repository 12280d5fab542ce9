//! The factors of a rule, added one at a time.

use shardcheck_ir::{DimFactors, Factor, FactorKind, ShardingRule};

pub(super) struct Factors {
    rule: ShardingRule,
}

/// A tensor, counting operands and then results, and one of its dimensions.
pub(super) type TensorDim = (usize, usize);

impl Factors {
    pub(super) fn new(
        operand_ranks: impl Iterator<Item = usize>,
        result_ranks: impl Iterator<Item = usize>,
    ) -> Self {
        let mut rule = ShardingRule::default();
        rule.operands = operand_ranks.map(|rank| vec![DimFactors::new(); rank]).collect();
        rule.results = result_ranks.map(|rank| vec![DimFactors::new(); rank]).collect();
        Self { rule }
    }

    fn tensors(&mut self) -> impl Iterator<Item = &mut Vec<DimFactors>> {
        self.rule.operands.iter_mut().chain(&mut self.rule.results)
    }

    /// A new factor, minor to those that these dimensions already have.
    pub(super) fn add(
        &mut self,
        size: usize,
        kind: FactorKind,
        dims: impl IntoIterator<Item = TensorDim>,
    ) -> &mut Factor {
        let index = self.rule.factors.len();
        let operands = self.rule.operands.len();
        for (tensor, dim) in dims {
            let dim = match tensor.checked_sub(operands) {
                Some(result) => &mut self.rule.results[result][dim],
                None => &mut self.rule.operands[tensor][dim],
            };
            if size != 1 || dim.is_empty() {
                dim.push(index as u16);
            }
        }
        self.rule.factors.push(Factor { size, kind, blocked: false });
        &mut self.rule.factors[index]
    }

    /// A factor for dimension `dim` of every tensor that has one.
    pub(super) fn along(&mut self, dim: usize, size: usize, kind: FactorKind) -> &mut Factor {
        let index = self.rule.factors.len() as u16;
        self.tensors().filter_map(|tensor| tensor.get_mut(dim)).for_each(|dim| dim.push(index));
        self.add(size, kind, [])
    }

    /// The leading dimensions of every tensor pass through.
    pub(super) fn pointwise(&mut self, shape: &[usize]) {
        for (dim, &size) in shape.iter().enumerate() {
            self.along(dim, size, FactorKind::PassThrough);
        }
    }

    /// Each dimension that is still without a factor gets one of its own, of size 1.
    pub(super) fn finish(mut self, kind: FactorKind) -> ShardingRule {
        let mut count = self.rule.factors.len();
        for dim in self.tensors().flatten().filter(|dim| dim.is_empty()) {
            dim.push(count as u16);
            count += 1;
        }
        self.rule.factors.resize(count, Factor { size: 1, kind, blocked: false });
        self.rule
    }
}
