//! Along which dimensions an unknown custom call is said to work on each slice by itself.

use crate::ops::Routine;
use crate::text::parse::embedded;
use crate::{Dims, FactorKind, Function, Op, ShardingRule};

/// It is a claim that nothing can check, so a verdict that rests on it says so.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BatchSlices {
    /// For each operand and then each result, its dimension along each batch dimension. An operand
    /// that lacks one is shared by the slices.
    pub dims: Vec<Vec<Option<usize>>>,
}

impl BatchSlices {
    /// From the call's kind, else its sharding rule, else JAX's `num_batch_dims`.
    pub fn of(function: &Function, op: &Op) -> Self {
        let leading = |count: usize| {
            let ranks =
                op.operands.iter().chain(&op.results).map(|&it| function.ty(it).shape().len());
            Self {
                dims: ranks
                    .map(|rank| (0..count).map(|dim| (rank > 0).then_some(dim)).collect())
                    .collect(),
            }
        };
        let stated = || {
            let frontend = embedded::dictionary(op.attribute("mhlo.frontend_attributes")?)?;
            let (_, count) = frontend.iter().find(|(name, _)| name == "num_batch_dims")?;
            count.trim_matches('"').parse().ok().filter(|&count| count <= crate::limits::MAX_RANK)
        };
        let claimed = match (function.routine(op), &op.rule) {
            (Some(Routine::Batched { rank }), _) => leading(rank),
            (_, Some(rule)) => Self::of_rule(rule),
            _ => leading(stated().unwrap_or(0)),
        };
        if claimed.fit(function, op) { claimed } else { leading(0) }
    }

    /// The factors that pass from some operand to every result, each a whole dimension.
    fn of_rule(rule: &ShardingRule) -> Self {
        let tensors = || rule.operands.iter().chain(&rule.results);
        let mut dims = vec![Vec::new(); tensors().count()];
        for (index, _) in
            (0..).zip(&rule.factors).filter(|(_, it)| it.kind == FactorKind::PassThrough)
        {
            let places: Vec<_> =
                tensors().map(|dims| dims.iter().position(|dim| dim.contains(&index))).collect();
            let (operands, results) = places.split_at(rule.operands.len());
            let alone = tensors().flatten().all(|dim| dim.len() == 1 || !dim.contains(&index));
            if alone && operands.iter().any(Option::is_some) && results.iter().all(Option::is_some)
            {
                dims.iter_mut().zip(places).for_each(|(dims, place)| dims.push(place));
            }
        }
        Self { dims }
    }

    pub fn count(&self) -> usize {
        self.dims.first().map_or(0, Vec::len)
    }

    /// The lengths that the tensors have along one batch dimension; `None` where they lack it.
    fn along<'a>(
        &'a self,
        function: &'a Function,
        op: &'a Op,
        batch: usize,
    ) -> impl Iterator<Item = Option<usize>> + 'a {
        let tensors = op.operands.iter().chain(&op.results).zip(&self.dims);
        tensors.filter_map(move |(&value, dims)| {
            Some(function.ty(value).shape().get(dims[batch]?).copied())
        })
    }

    /// Whether every result has every batch dimension, and the tensors agree on their lengths.
    pub fn fit(&self, function: &Function, op: &Op) -> bool {
        let agree = |batch| {
            let mut lengths = self.along(function, op, batch);
            lengths
                .next()
                .flatten()
                .is_some_and(|first| lengths.all(|length| length == Some(first)))
        };
        self.dims.len() == op.operands.len() + op.results.len()
            && self.dims[op.operands.len()..].iter().flatten().all(Option::is_some)
            && (0..self.count()).all(agree)
    }

    pub fn lengths(&self, function: &Function, op: &Op) -> Dims {
        (0..self.count()).filter_map(|batch| self.along(function, op, batch).next()?).collect()
    }
}
