//! Tests of two floats for equality, where the devices test another number than the source does.
//!
//! Such a test is false on nearly all inputs whichever numbers it is given, so results cannot show
//! that one of them is wrong. The operands are compared instead.

use rustc_hash::FxHashMap;
use shardcheck_ir::OpKind;
use shardcheck_ir::ops::Comparison;

use super::decisions::SAME;
use super::judgement::per_device;
use super::trial::{LONG_RUN, Trial};
use crate::machine::Trace;
use crate::number::Arithmetic;
use crate::number::reals::float;
use crate::ops::Site;
use crate::stop::Cause;

fn tests_equality(site: Site) -> bool {
    use Comparison::{Eq, Ne};
    matches!(site.op.kind, OpKind::Compare { comparison_direction: Eq | Ne, .. })
        && site.operand(0).element.is_float()
        && site.op.operands[0] != site.op.operands[1]
}

/// For the bits of each number that is tested: those that it is tested against in order, and where.
type Rivals<'m> = FxHashMap<u64, Vec<(f64, Site<'m>)>>;

fn rivals<'m>(trace: &Trace<'m>) -> Rivals<'m> {
    let mut rivals = Rivals::default();
    let tests = trace.makers().filter(|it| tests_equality(it.site));
    for event in tests.filter(|event| event.operands.iter().all(|it| it.degree.varies())) {
        for &device in event.devices.iter() {
            let [left, right] = [0, 1].map(|which| event.operands[which].on(device as usize));
            let pairs =
                left.elements().zip(right.elements()).filter(|(a, b)| a.taint | b.taint == 0);
            for (own, other) in pairs.flat_map(|(a, b)| [(a.re, b.re), (b.re, a.re)]) {
                // Zeros and infinities come from anywhere, and so name no element.
                if float(own).is_normal() && !float(other).is_nan() {
                    rivals.entry(own).or_default().push((float(other), event.site));
                }
            }
        }
    }
    rivals.values_mut().for_each(|it| it.sort_by(|a, b| a.0.total_cmp(&b.0)));
    rivals
}

/// Where one of `these` is tested that is none of `those`.
fn stranger<'m>(these: &[(f64, Site<'m>)], those: &[(f64, Site)]) -> Option<Site<'m>> {
    let is_among = |own: f64| {
        let reach = if own.is_finite() { SAME * own.abs() } else { 0.0 };
        let next = those.get(those.partition_point(|it| it.0 < own - reach));
        next.is_some_and(|it| it.0 <= own + reach)
    };
    these.iter().find(|it| !is_among(it.0)).map(|it| it.1)
}

impl Trial<'_, '_, '_> {
    pub(super) fn changed_equality(&self) -> Option<Cause> {
        let reference = self.reference;
        (self.work <= LONG_RUN && reference.sites.iter().copied().any(tests_equality))
            .then_some(())?;
        let site = self.ways_in().find_map(|origin| {
            let inputs = reference.inputs(origin, Arithmetic::Wide);
            let written = rivals(&reference.traced(&inputs).trace);
            let compiled = rivals(&self.partition.traced(&inputs, self.choices()).trace);
            // Padding adds tests and dead code takes some away, but neither does both.
            compiled.iter().find_map(|(number, own)| {
                let written = written.get(number)?;
                stranger(written, own).and(stranger(own, written))
            })
        })?;
        let what = "tests another number for equality than the source does, and no input showed that in a result";
        Some(per_device(site.cause(what)))
    }
}
