//! A tensor's sharding seen along an op's factors, and the way back.
//!
//! With `([ij])` and `i=2, j=4`, the axis `"x"=4` becomes `"x":(1)2` on `i` and `"x":(2)2` on `j`.

use shardcheck_ir::{Axes, DimFactors, DimSharding, Factor, Sharding};
use smallvec::SmallVec;

use crate::axes;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct FactorAxes {
    pub factor: usize,
    pub axes: Axes,
    /// The dimension's axes that come after `axes` and do not divide this factor.
    pub overflow: Axes,
    pub open: bool,
    /// The last factor of its dimension, which alone may be split unevenly.
    pub minor_most: bool,
}

/// The factors that one tensor has, in the order of its dimensions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Projection(pub SmallVec<[FactorAxes; 4]>);

impl Projection {
    /// A tensor without a sharding is open everywhere.
    pub(crate) fn of(sharding: Option<&Sharding>, dims: &[DimFactors], factors: &[Factor]) -> Self {
        let mut projection = Self::default();
        for (index, dim_factors) in dims.iter().enumerate() {
            let dim = sharding.and_then(|sharding| sharding.dims.get(index));
            let mut open = dim.is_none_or(|dim| dim.open);
            let mut rest = dim.map(|dim| dim.axes.clone()).unwrap_or_default();
            for (place, &factor) in dim_factors.iter().enumerate() {
                let factor = usize::from(factor);
                let minor_most = place + 1 == dim_factors.len();
                let mut entry = FactorAxes { factor, open, minor_most, ..FactorAxes::default() };
                if minor_most {
                    entry.axes = std::mem::take(&mut rest);
                } else {
                    (entry.axes, rest) = axes::dividing_prefix(&rest, factors[factor].size);
                    if axes::count(&entry.axes) < factors[factor].size && !rest.is_empty() {
                        entry.overflow = std::mem::take(&mut rest);
                        open = false;
                    }
                }
                projection.0.push(entry);
            }
        }
        projection
    }

    pub(crate) fn get(&self, factor: usize) -> Option<&FactorAxes> {
        self.0.iter().find(|entry| entry.factor == factor)
    }

    /// Takes `axes` if they split this factor further than it is; says whether it did.
    pub(crate) fn extend(&mut self, factor: usize, new: &Axes) -> bool {
        let entry = self.0.iter_mut().find(|entry| entry.factor == factor);
        entry
            .filter(|entry| axes::is_strict_prefix(&entry.axes, new))
            .map(|entry| entry.axes.clone_from(new))
            .is_some()
    }

    /// A factor's axes count only once every factor before it in the dimension is split to the full.
    pub(crate) fn dims(&self, dims: &[DimFactors], factors: &[Factor]) -> Vec<DimSharding> {
        let mut entries = &self.0[..];
        let mut dim = |dim_factors: &DimFactors| {
            let (mut dim, own);
            (own, entries) = entries.split_at(dim_factors.len());
            dim = DimSharding { open: true, ..DimSharding::default() };
            for entry in own {
                dim.open &= entry.open;
                entry
                    .axes
                    .iter()
                    .chain(&entry.overflow)
                    .for_each(|&part| axes::push(&mut dim.axes, part));
                if !entry.overflow.is_empty()
                    || axes::count(&entry.axes) < factors[entry.factor].size
                {
                    break;
                }
            }
            dim
        };
        dims.iter().map(&mut dim).collect()
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use shardcheck_ir::{AxisRef, FactorKind, MeshId};

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn onto_factors_and_back_is_the_identity(
            sizes in prop::collection::vec(prop::collection::vec(2..13usize, 1..4), 1..4),
            placed in prop::collection::vec((2..13u32, 0..4usize), 0..5),
            open in any::<[bool; 3]>(),
        ) {
            let factor = |&size| Factor { size, kind: FactorKind::PassThrough, blocked: false };
            let factors: Vec<_> = sizes.iter().flatten().map(factor).collect();
            let mut numbers = 0..;
            let dims: Vec<DimFactors> = sizes.iter().map(|dim| numbers.by_ref().take(dim.len()).collect()).collect();
            let mut sharding = Sharding::replicated(MeshId(0), dims.len());
            sharding.dims.iter_mut().zip(open).for_each(|(dim, open)| dim.open = open);
            for (axis, (size, dim)) in placed.into_iter().enumerate() {
                if let Some(dim) = sharding.dims.get_mut(dim) {
                    dim.axes.push(AxisRef { axis: axis as u32, pre_size: 1, size });
                }
            }
            prop_assert_eq!(Projection::of(Some(&sharding), &dims, &factors).dims(&dims, &factors), sharding.dims);
        }
    }
}
