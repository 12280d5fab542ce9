//! A sharding at the border of a manual computation, seen from inside and from outside.

use shardcheck_ir::{Axes, AxisRef, Sharding};

use crate::axes;

fn keeping(sharding: &Sharding, keep: impl Fn(&AxisRef) -> bool) -> Sharding {
    let mut kept = sharding.clone();
    let lists = kept
        .dims
        .iter_mut()
        .map(|dim| &mut dim.axes)
        .chain([&mut kept.replicated, &mut kept.unreduced]);
    lists.for_each(|list| list.retain(|part| keep(part)));
    kept
}

fn is_manual(part: &AxisRef, manual: &[AxisRef]) -> bool {
    manual.iter().any(|whole| whole.axis == part.axis)
}

/// Without the manual axes.
pub(crate) fn inside(outer: &Sharding, manual: &[AxisRef]) -> Sharding {
    keeping(outer, |part| !is_manual(part, manual))
}

/// `inner`, behind the manual axes that `outer` has.
pub(crate) fn outside(inner: &Sharding, outer: &Sharding, manual: &[AxisRef]) -> Sharding {
    let mut whole = keeping(outer, |part| is_manual(part, manual));
    for (dim, free) in whole.dims.iter_mut().zip(&inner.dims) {
        dim.axes.extend_from_slice(&free.axes);
        (dim.open, dim.priority) = (free.open, free.priority);
    }
    let both = |a: &Axes, b: &Axes| axes::sorted(a.iter().chain(b).copied());
    (whole.replicated, whole.unreduced) =
        (both(&whole.replicated, &inner.replicated), both(&whole.unreduced, &inner.unreduced));
    whole.mesh = inner.mesh;
    whole
}

/// A manual axis that a sharding does not name is replicated, and nothing may propagate it in.
pub(super) fn mark_unused_axes(sharding: &mut Sharding, manual: &[AxisRef]) {
    let named = sharding
        .dims
        .iter()
        .flat_map(|dim| &dim.axes)
        .chain(&sharding.replicated)
        .chain(&sharding.unreduced);
    let unused = manual.iter().filter(|whole| named.clone().all(|part| part.axis != whole.axis));
    sharding.replicated = axes::sorted(unused.chain(&sharding.replicated).copied());
}
