//! The custom calls whose factors are known by name, or written on them.

use shardcheck_ir::FactorKind::{NeedReplication, PassThrough};
use shardcheck_ir::ops::{Routine, Shifts};

use super::RuleBuilder;

/// Calls that only mark or move their operand.
const MARKERS: [&str; 6] = [
    "annotate_device_placement",
    "InspectSharding",
    "LayoutConstraint",
    "mhlo.erf",
    "MoveToDevice",
    "MoveToHost",
];
/// Others that Shardy takes for element-wise.
const POINTWISE_TO_SHARDY: [&str; 8] = [
    "Cholesky",
    "CompactWyHelper",
    "InvertDiagBlocksLowerTriangular",
    "InvertDiagBlocksUpperTriangular",
    "X64Combine",
    "X64SplitHigh",
    "X64SplitLow",
    "xla.megascale.provide_metadata",
];

impl RuleBuilder<'_> {
    pub(super) fn custom_call(&mut self, name: &str) -> Option<()> {
        let operands = self.op.operands.len();
        let results = self.op.results.len();
        if operands == 0 || results == 0 {
            return None;
        }
        let operand = self.operand(0);
        let result = self.result();
        let shape = |&value: &_| self.values.shape(value);
        let mut shapes = self.op.operands.iter().chain(&self.op.results).map(shape);
        let pointwise = shapes.all(|shape| shape == result || shape.is_empty());
        let batch = operand.len().checked_sub(2).filter(|_| operand.len() == result.len());
        match (name, operands, results) {
            _ if pointwise && MARKERS.contains(&name) => self.factors.pointwise(result),
            _ if self.partitioning() => match self.values.function.routine(self.op)? {
                Routine::Batched { rank } if self.op.rule.is_none() => {
                    let mut all = self.op.operands.iter().chain(&self.op.results).map(shape);
                    all.all(|shape| shape.starts_with(&operand[..rank]))
                        .then(|| self.factors.pointwise(&operand[..rank]))?
                }
                _ => return self.written_batch_factors(),
            },
            _ if pointwise
                && (POINTWISE_TO_SHARDY.contains(&name) || name.starts_with(Shifts::PREFIX)) =>
            {
                self.factors.pointwise(result)
            }
            ("mhlo.topk", 1, 2) if operand.len() == result.len() => {
                self.each_dim(operand, |dim| {
                    if operand[dim] == result[dim] {
                        (PassThrough, false)
                    } else {
                        (NeedReplication, true)
                    }
                });
            }
            ("Eigh", 1, 2) => {
                let batch = batch.filter(|batch| shape(&self.op.results[1]).len() == batch + 1)?;
                self.factors.pointwise(&operand[..batch]);
                self.factors.add(operand[batch], PassThrough, [(0, batch), (1, batch)]);
                self.factors.add(
                    operand[batch + 1],
                    PassThrough,
                    [(0, batch + 1), (1, batch + 1), (2, batch)],
                );
            }
            ("Qr" | "QrDecompositionBlock", 1, 2)
            | ("ProductOfElementaryHouseholderReflectors", 2, 1) => {
                let (matrix, vector) = if operands == 1 { (1, 2) } else { (2, 1) };
                let reflectors =
                    shape(self.op.operands.get(1).unwrap_or(&self.op.results[results - 1]));
                let batch = batch.filter(|batch| reflectors.len() == batch + 1)?;
                self.factors.pointwise(&operand[..batch]);
                for dim in [batch, batch + 1] {
                    self.factors.add(operand[dim], NeedReplication, [(0, dim), (matrix, dim)]);
                }
                self.factors.add(reflectors[batch], NeedReplication, [(vector, batch)]);
            }
            _ => return None,
        }
        Some(())
    }

    /// Of a written rule, the partitioner trusts the factors that every tensor passes through.
    /// JAX leaves a LAPACK call's matrix dimensions unmarked, each in one tensor only.
    fn written_batch_factors(&mut self) -> Option<()> {
        let rule = self.op.rule.as_deref()?;
        let values = self.op.operands.iter().chain(&self.op.results);
        let tensors = rule.operands.iter().chain(&rule.results).zip(values).enumerate();
        for (index, factor) in
            rule.factors.iter().enumerate().filter(|(_, factor)| factor.kind == PassThrough)
        {
            let place =
                |(tensor, (dims, &value)): (usize, (&Vec<shardcheck_ir::DimFactors>, _))| {
                    let dim = dims.iter().position(|dim| dim[..] == [index as u16])?;
                    (self.values.shape(value)[dim] == factor.size).then_some((tensor, dim))
                };
            let ranked = tensors
                .clone()
                .filter(|(tensor, (dims, _))| *tensor >= rule.operands.len() || !dims.is_empty());
            let places = ranked.map(place).collect::<Option<Vec<_>>>();
            if let Some(places) = places.filter(|all| all[0].0 < rule.operands.len()) {
                self.factors.add(factor.size, PassThrough, places);
            }
        }
        Some(())
    }
}
