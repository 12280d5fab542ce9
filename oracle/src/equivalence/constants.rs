//! The constants that a compiler has worked out and rounded, and what they were before.

use std::cell::LazyCell;

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{FloatFormat, OpKind};

use crate::machine::Trace;
use crate::number::reals::{epsilon, float, wide};
use crate::ops::Site;
use crate::random::mix;

/// Sums and products of two constants are tried where the source has no more than this many.
const PAIRED: usize = 256;
/// The ways of putting constants back that are tried, of each kind.
const SETS: u64 = 8;

/// Each distinct finite float in a program's constants, with its format.
fn literals(sites: &[Site]) -> Vec<(FloatFormat, f64)> {
    let mut seen = FxHashSet::default();
    let mut found = Vec::new();
    for site in sites {
        let OpKind::Constant(literal) = &site.op.kind else { continue };
        let Some(format) = literal.ty().element.part().float_format() else { continue };
        let values = literal.patterns().iter().map(|&pattern| format.decode(pattern));
        let is_new = |value: &f64| {
            value.is_finite()
                && *value != 0.0
                && seen.insert((format.mantissa_bits(), value.to_bits()))
        };
        found.extend(values.filter(is_new).map(|value| (format, value)));
    }
    found
}

/// The floats that a run computed from no input.
pub(super) fn computed<'a>(trace: &'a Trace) -> impl Iterator<Item = f64> + 'a {
    let constant = trace.makers().flat_map(|event| {
        let is_float = |which: usize| {
            let ty = event.site.function.ty(event.site.op.results[which]).as_tensor();
            ty.is_some_and(|ty| ty.element.integer_range().is_none())
        };
        let results = event.results.iter().enumerate();
        results.filter(move |(which, it)| !it.degree.varies() && is_float(*which))
    });
    constant.flat_map(|(_, it)| it.tensors()).flat_map(|it| it.words()).map(|&word| float(word))
}

fn sorted(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let distinct: FxHashSet<u64> = values.filter(|it| it.is_finite()).map(f64::to_bits).collect();
    let mut values: Vec<_> = distinct.into_iter().map(float).collect();
    values.sort_unstable_by(f64::total_cmp);
    values
}

/// What a batch norm works out within itself, if its variance is one of the `values`.
fn normalisers<'a>(source: &[Site], values: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
    let epsilons = source.iter().filter_map(|site| match site.op.kind {
        OpKind::BatchNorm { epsilon, .. } => Some(f64::from(epsilon)),
        _ => None,
    });
    let sums =
        sorted(epsilons).into_iter().flat_map(|it| values.iter().map(move |value| value + it));
    sums.flat_map(|sum| [sum, sum.recip(), sum.sqrt(), sum.sqrt().recip()])
}

/// The nearest of the sorted `values` that is not `value` itself, if it is within `reach`.
fn nearest(values: &[f64], value: f64, reach: f64) -> Option<f64> {
    let at = values.partition_point(|&other| other < value);
    let around = values[at.saturating_sub(1)..values.len().min(at + 2)].iter().copied();
    let close = around.filter(|&other| other != value && (other - value).abs() <= reach);
    close.min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs()))
}

/// Each such constant of the per-device program, in order of its bits, and what it stands for.
pub(super) struct Rounded(Vec<(f64, f64)>);

impl Rounded {
    /// The last are what the source [`computed`] in wide arithmetic, and as written.
    pub(super) fn new(
        source: &[Site],
        per_device: &[Site],
        [exact, as_written]: [&[f64]; 2],
    ) -> Self {
        let written: FxHashSet<u64> = literals(source).iter().map(|it| it.1.to_bits()).collect();
        let values = sorted(exact.iter().copied().chain(written.iter().copied().map(float)));
        let values = sorted(normalisers(source, &values).chain(values.iter().copied()));
        let divides = source.iter().any(|site| site.op.kind == OpKind::Binary(BinaryOp::Divide));
        // A batch norm divides by the size of its batch, which no constant of the source holds.
        let batches = source.iter().filter_map(|site| match site.op.kind {
            OpKind::BatchNorm { feature_index, .. } => Some(
                site.operand(0).elements() as f64 / site.operand(0).shape[feature_index] as f64,
            ),
            _ => None,
        });
        let divisors = values.iter().copied().filter(|_| divides).chain(batches);
        let inverses = sorted(divisors.map(f64::recip));
        let pairs = LazyCell::new(|| {
            let few = if values.len() <= PAIRED { &values[..] } else { &[] };
            let both = |a: f64| few.iter().flat_map(move |b| [a * b, a / b, a + b, a - b]);
            sorted(few.iter().copied().flat_map(both))
        });
        // A fold that rounds at each step may end several places from the true value.
        let drifted: FxHashMap<u64, f64> = as_written
            .iter()
            .copied()
            .zip(exact.iter().copied())
            .filter(|(rounded, exact)| {
                rounded != exact && (rounded - exact).abs() < exact.abs() / 8.0
            })
            .map(|(rounded, exact)| (rounded.to_bits(), exact))
            .collect();
        // A division by such a value becomes a product with the inverse of what it had drifted to.
        let inverted = |value: f64, reach: f64| {
            let all = drifted
                .iter()
                .filter(|&(&rounded, _)| (float(rounded).recip() - value).abs() <= reach);
            all.map(|(_, exact)| exact.recip()).reduce(f64::min).filter(|_| divides)
        };
        let origin = |(format, value): (FloatFormat, f64)| {
            let binade = float(value.to_bits() & 0x7FF << 52).max(format.min_normal());
            let ulp = binade * epsilon(format);
            let is_new = !written.contains(&value.to_bits());
            let is_literal = |other: &f64| written.contains(&other.to_bits());
            let is_long = format.encode(value) & ((1 << (format.mantissa_bits() / 2)) - 1) != 0;
            // A literal of the source may only be rounded; what is computed may be a place off.
            let direct = nearest(&values, value, ulp)
                .filter(|other| !is_literal(other) || format.round(*other) == value);
            let origin = (drifted.get(&value.to_bits()).copied())
                .or(direct)
                .or_else(|| nearest(&inverses, value, ulp / 2.0))
                .or_else(|| is_new.then(|| inverted(value, ulp / 2.0)).flatten())
                .or_else(|| is_new.then(|| nearest(&pairs, value, ulp)).flatten());
            // In a type with many digits, a longer derivation cannot hide a fault that matters.
            let is_derived =
                is_new && is_long && value.fract() != 0.0 && format.mantissa_bits() > 20;
            Some((value, origin.or(is_derived.then_some(value + 4.0 * ulp))?))
        };
        let mut found: Vec<_> = literals(per_device).into_iter().filter_map(origin).collect();
        found.sort_by_key(|pair| pair.0.to_bits());
        found.dedup_by_key(|pair| pair.0.to_bits());
        Self(found)
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What to put back, and a key for the ops to do it in: all of it everywhere, then some of it,
    /// then all of it in some ops. The changes of several may cancel, and one value may be both
    /// written and worked out. An origin may be a guess, so at last each moves as far the other way.
    pub(super) fn replacements(&self) -> impl Iterator<Item = (Vec<(u64, u64)>, u64)> {
        let words = |set: u64, way: f64| {
            let chosen =
                self.0.iter().filter(|pair| set == 0 || mix(set, pair.0.to_bits()) & 1 == 0);
            chosen
                .map(|&(rounded, origin)| (wide(rounded), wide(rounded + way * (origin - rounded))))
                .collect()
        };
        let sets = if self.0.len() > 1 { SETS } else { self.0.len() as u64 };
        let by_op = if self.is_empty() { 0 } else { SETS };
        let by_value = move |way| (0..sets).map(move |set| (words(set, way), 0));
        by_value(1.0).chain((1..by_op).map(move |key| (words(0, 1.0), key))).chain(by_value(-1.0))
    }
}
