//! A quick estimate of what a reshard costs, for choosing among many.

use shardcheck_ir::AxisRef;

use crate::axes::{self, count};
use crate::layout::{Layout, nests};

/// Roughly the elements that a device receives; exactly 0 where slicing is enough.
pub(super) fn estimate(shape: &[usize], from: &Layout, to: &Layout) -> usize {
    if from == to || from.mesh.is_none() {
        return 0;
    }
    let (held, wanted) = (from.volume(shape), to.volume(shape));
    if to.mesh.is_some() && to.mesh != from.mesh {
        return wanted + if wanted > held { held } else { 0 };
    }
    let touches =
        |list: &[AxisRef], part: &AxisRef| list.iter().any(|&own| axes::clash(own, *part));
    let is_wanted = |part: &AxisRef| to.dims.iter().any(|dim| touches(dim, part));
    let (mut refines, mut coarsens, mut padded, mut early) = (true, true, 0, 1);
    for ((own, goal), &size) in from.dims.iter().zip(&to.dims).zip(shape) {
        let (finer, coarser) = (axes::is_prefix(own, goal), axes::is_prefix(goal, own));
        refines &= finer;
        coarsens &= coarser
            || finer
                && !goal[own.len().saturating_sub(1)..]
                    .iter()
                    .any(|part| from.dims.iter().any(|dim| dim != own && touches(dim, part)));
        early *= if finer { count(goal) / count(own) } else { 1 };
        if finer && !nests(size, own, goal) || coarser && !nests(size, goal, own) {
            padded += held.min(wanted) * count(own);
        }
    }
    let mut pending = from
        .unreduced
        .iter()
        .filter(|part| from.reduction != to.reduction || !touches(&to.unreduced, part));
    let reducing = match pending.clone().next() {
        None => 0,
        Some(_) if refines => {
            return wanted
                + padded
                + if pending.clone().any(is_wanted) && !pending.all(is_wanted) {
                    wanted
                } else {
                    0
                };
        }
        Some(_) => held.div_ceil(early),
    };
    let moving = match () {
        () if refines => 0,
        () if coarsens || wanted <= held => wanted,
        () => wanted + held,
    };
    reducing + moving + padded
}
