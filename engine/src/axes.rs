//! The algebra of axes and sub-axes.
//!
//! A part of an axis covers the multiplicative range from `pre_size` to `pre_size * size`.

use shardcheck_ir::{Axes, AxisRef};

fn end(part: AxisRef) -> u32 {
    part.pre_size * part.size
}

pub(crate) fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Into how many shards these axes split a dimension.
pub(crate) fn count(axes: &[AxisRef]) -> usize {
    axes.iter().map(|part| part.size as usize).product()
}

pub(crate) fn contains(outer: AxisRef, inner: AxisRef) -> bool {
    outer.axis == inner.axis && outer.pre_size <= inner.pre_size && end(inner) <= end(outer)
}

pub(crate) fn overlaps(a: AxisRef, b: AxisRef) -> bool {
    a.axis == b.axis && a.pre_size < end(b) && b.pre_size < end(a)
}

/// Whether one way to cut up the axis gives both parts. On 6 devices, `(1)2` and `(1)3` do not.
pub(crate) fn commensurate(a: AxisRef, b: AxisRef) -> bool {
    let mut cuts = [a.pre_size, end(a), b.pre_size, end(b)];
    cuts.sort_unstable();
    a.axis != b.axis || cuts.windows(2).all(|pair| pair[1].is_multiple_of(pair[0]))
}

/// Whether one tensor cannot use both.
pub(crate) fn clash(a: AxisRef, b: AxisRef) -> bool {
    overlaps(a, b) || !commensurate(a, b)
}

/// Whether `a` is a major part of `b`, or all of it.
pub(crate) fn starts(a: AxisRef, b: AxisRef) -> bool {
    a.axis == b.axis && a.pre_size == b.pre_size && b.size.is_multiple_of(a.size)
}

/// The major part of size `size`, and the rest.
pub(crate) fn split(part: AxisRef, size: usize) -> (AxisRef, AxisRef) {
    let major = AxisRef { size: size as u32, ..part };
    (major, AxisRef { pre_size: end(major), size: part.size / major.size, ..part })
}

/// The largest major part of `part` that a tensor can use beside all of `others`.
pub(crate) fn clear_of(part: AxisRef, others: &[AxisRef]) -> Option<AxisRef> {
    others.iter().try_fold(part, |part, &other| {
        match (commensurate(part, other), overlaps(part, other)) {
            (true, false) => Some(part),
            (true, true) if part.pre_size < other.pre_size => {
                Some(AxisRef { size: other.pre_size / part.pre_size, ..part })
            }
            _ => None,
        }
    })
}

/// The longest prefix of `list` that a tensor can use beside all of `taken`.
pub(crate) fn prefix_clear_of(list: &[AxisRef], taken: &[AxisRef]) -> Axes {
    let whole = list.iter().take_while(|&&part| clear_of(part, taken) == Some(part)).count();
    let cut = list.get(whole).and_then(|&part| clear_of(part, taken));
    list[..whole].iter().copied().chain(cut).collect()
}

/// Appends, joining two parts of an axis that meet.
pub(crate) fn push(axes: &mut Axes, part: AxisRef) {
    match axes.last_mut() {
        Some(last) if last.axis == part.axis && end(*last) == part.pre_size => {
            last.size *= part.size
        }
        _ => axes.push(part),
    }
}

pub(crate) fn joined(parts: impl IntoIterator<Item = AxisRef>) -> Axes {
    let mut axes = Axes::new();
    parts.into_iter().for_each(|part| push(&mut axes, part));
    axes
}

/// In the mesh's order, as replicated and unreduced axes are written.
pub(crate) fn sorted(parts: impl IntoIterator<Item = AxisRef>) -> Axes {
    let mut parts: Axes = parts.into_iter().collect();
    parts.sort_unstable();
    joined(parts)
}

/// The major axes on which two lists agree.
pub(crate) fn common_prefix(a: &[AxisRef], b: &[AxisRef]) -> Axes {
    let same = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let mut prefix = Axes::from_slice(&a[..same]);
    match (a.get(same), b.get(same)) {
        (Some(&a), Some(&b)) if starts(a, b) => prefix.push(a),
        (Some(&a), Some(&b)) if starts(b, a) => prefix.push(b),
        _ => {}
    }
    prefix
}

/// Whether `whole` is `prefix`, or splits each of its shards further.
pub(crate) fn is_prefix(prefix: &[AxisRef], whole: &[AxisRef]) -> bool {
    prefix.split_last().is_none_or(|(&last, major)| {
        whole.starts_with(major) && whole.get(major.len()).is_some_and(|&next| starts(last, next))
    })
}

pub(crate) fn is_strict_prefix(prefix: &[AxisRef], whole: &[AxisRef]) -> bool {
    prefix != whole && is_prefix(prefix, whole)
}

/// The longest of `sources` before two of them diverge, cut back to where any later list diverges.
pub(crate) fn consensus<'a>(
    sources: impl Iterator<Item = &'a Axes>,
    sinks: impl Iterator<Item = &'a Axes>,
) -> Axes {
    let diverge = |a: &[_], b: &[_]| !is_prefix(a, b) && !is_prefix(b, a);
    let mut sources = sources.peekable();
    let mut longest = &[][..];
    while let Some(list) = sources.next_if(|list| !diverge(longest, list)) {
        longest = if is_prefix(longest, list) { list } else { longest };
    }
    sources.chain(sinks).fold(longest.into(), |agreed, list| {
        if diverge(&agreed, list) { common_prefix(&agreed, list) } else { agreed }
    })
}

/// The longest prefix that splits `size` elements evenly, and the axes after it.
pub(crate) fn dividing_prefix(axes: &[AxisRef], mut size: usize) -> (Axes, Axes) {
    let mut prefix = Axes::new();
    for (index, &part) in axes.iter().enumerate() {
        let shared = gcd(size, part.size as usize);
        if shared < part.size as usize {
            let (major, minor) = split(part, shared);
            prefix.extend((shared > 1).then_some(major));
            return (prefix, [minor].iter().chain(&axes[index + 1..]).copied().collect());
        }
        prefix.push(part);
        size /= shared;
    }
    (prefix, Axes::new())
}
