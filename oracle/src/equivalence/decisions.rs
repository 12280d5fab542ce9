//! The comparisons, selections and bounds that no input has sent some way that they can go.
//!
//! What a program would then do was not tested. That is no lack where the other program has the
//! same decision, and it too has gone one way only: the source's own logic then rules the other
//! out, or both would take it together.

use rustc_hash::FxHashMap;
use shardcheck_ir::{Op, OpKind};

use super::bounds::Range;
use super::judgement::per_device;
use super::ranges::Ranges;
use super::trial::Trial;
use crate::machine::ways::{Decision, FIRST, SECOND, Ways};
use crate::machine::{Event, Simulator, Trace};
use crate::number::Kind;
use crate::number::reals::float;
use crate::ops::Site;
use crate::stop::Cause;

/// A compiler may round a threshold by this part of it.
const ROUNDING: f64 = 1.0 / 128.0;
/// Two values that differ by less than this part are one, computed with other constants or orders.
pub(super) const SAME: f64 = 1e-5;

/// A decision that has not gone all its ways on every device.
struct Uneven<'m> {
    site: Site<'m>,
    decision: Decision,
    /// On each device, the ways that it can go. Empty if no trace reached it.
    possible: Vec<Ways>,
    /// Its operands that depend on no input.
    thresholds: Vec<Range>,
    /// Whether it is a bound that the source takes of the same values.
    is_shared: bool,
}

impl<'m> Uneven<'m> {
    fn all(simulator: &Simulator<'m>) -> Vec<Self> {
        let uneven = |(site, ways): (Site<'m>, Vec<Ways>)| {
            let decision = Decision::of(site)?;
            let is_uneven = ways.iter().any(|&it| it != 0 && it != decision.all_ways());
            is_uneven.then(|| Self {
                site,
                decision,
                possible: Vec::new(),
                thresholds: Vec::new(),
                is_shared: false,
            })
        };
        simulator.decisions().into_iter().filter_map(uneven).collect()
    }

    fn learn(all: &mut [Self], trace: &Trace, devices: usize) {
        let ranges = Ranges::new(trace, devices);
        let mut by_op: FxHashMap<*const Op, _> =
            all.iter_mut().map(|it| (std::ptr::from_ref(it.site.op), it)).collect();
        for event in
            trace.makers().filter(|event| event.results.iter().any(|it| it.degree.varies()))
        {
            let Some(uneven) = by_op.get_mut(&std::ptr::from_ref(event.site.op)) else { continue };
            uneven.possible.resize(devices, 0);
            let fixed = (0..event.operands.len()).filter(|&it| !event.operands[it].degree.varies());
            let tests_for_zero =
                uneven.decision == Decision::Test && event.site.op.kind == OpKind::Convert;
            for device in event.devices.iter().map(|&it| it as usize) {
                uneven.possible[device] |= ranges.ways(event, uneven.decision, device);
                let zero = tests_for_zero.then(|| Range::only(0, Kind::Float));
                for threshold in
                    fixed.clone().map(|it| ranges.operand(event, it, device)).chain(zero)
                {
                    if !uneven.thresholds.contains(&threshold) {
                        uneven.thresholds.push(threshold);
                    }
                }
            }
        }
    }

    /// A device on which it has missed a way, and that way.
    fn lack(&self, taken: &[Ways]) -> Option<(usize, Ways)> {
        let possible = |device: usize| self.possible.get(device).copied();
        let missed = |(device, &ways): (usize, &Ways)| {
            let missed = possible(device).unwrap_or(self.decision.all_ways()) & !ways;
            (ways != 0 && missed != 0).then(|| (device, 1 << missed.trailing_zeros()))
        };
        taken.iter().enumerate().find_map(missed)
    }

    /// Whether it could be what a compiler made of `written`.
    fn stands_for(&self, written: &Self) -> bool {
        // A clamp and a pair of bounds are one thing, and so are a bound and a test with a selection.
        let family = |it: &Self| match it.decision {
            Decision::Selection | Decision::Narrowing => {
                (Some(it.decision), it.site.result(0).element.is_float())
            }
            _ => (None, it.site.operand(0).element.is_float()),
        };
        let slack = |end: f64| match self.site.operand(0).element.is_float() && end.is_finite() {
            true => ROUNDING * end.abs(),
            false => 0.0,
        };
        let is_written = |own: &Range| {
            let holds = |it: &Range| {
                it.low - slack(it.low) <= own.low && own.high <= it.high + slack(it.high)
            };
            written.thresholds.iter().any(holds)
        };
        family(self) == family(written)
            && match self.decision {
                Decision::Selection => true,
                Decision::Narrowing => {
                    self.site.result(0).element == written.site.result(0).element
                }
                _ => {
                    self.thresholds.is_empty() == written.thresholds.is_empty()
                        && self.thresholds.iter().all(is_written)
                }
            }
    }

    fn cause(&self, way: Ways, place: &str) -> Cause {
        let what = match (self.decision, way) {
            (Decision::Test, FIRST) => "made it false",
            (Decision::Test, _) => "made it true",
            (Decision::Selection, FIRST) => "made its predicate false",
            (Decision::Selection, _) => "made its predicate true",
            (Decision::Bound, FIRST) => "made it choose its left operand",
            (Decision::Bound, _) => "made it choose its right operand",
            (Decision::Clamp, FIRST) => "lay within its bounds",
            (Decision::Clamp, SECOND) => "lay below its bounds",
            (Decision::Clamp, _) => "lay above its bounds",
            (Decision::Narrowing, FIRST) => "fitted its type",
            (Decision::Narrowing, _) => "overflowed its type",
        };
        self.site.cause(format_args!("had no input that {what}{place}; give some with --inputs"))
    }
}

/// The events of a trace that take a maximum or a minimum of floats.
fn float_bounds<'t, 'm>(trace: &'t Trace<'m>) -> impl Iterator<Item = &'t Event<'m>> {
    trace.makers().filter(|event| {
        Decision::of(event.site) == Some(Decision::Bound)
            && matches!(event.site.op.kind, OpKind::Binary(_))
            && event.site.result(0).element.is_float()
            && event.site.result(0).elements() > 0
    })
}

/// Whether the source applies this bound to the same two numbers. It may have gone the other way by
/// rounding alone, as with a variance that is kept from falling below zero.
fn is_written_bound(site: Site, [written, compiled]: [&Trace; 2]) -> bool {
    let pair = |event: &Event, device: u32, at: usize| {
        let [a, b] =
            [0, 1].map(|which| float(event.operands[which].on(device as usize).get(at).re));
        [a.min(b), a.max(b)]
    };
    let is_written = |own: [f64; 2]| {
        let is_near =
            |it: [f64; 2]| (0..2).all(|end| (it[end] - own[end]).abs() <= SAME * own[end].abs());
        let has = |event: &Event| {
            let on = |&device: &u32| {
                (0..event.site.result(0).elements()).any(|at| is_near(pair(event, device, at)))
            };
            event.site.op.kind == site.op.kind && event.devices.iter().any(on)
        };
        own[0] != own[1] && float_bounds(written).any(has)
    };
    let mut own = float_bounds(compiled).filter(|it| std::ptr::eq(it.site.op, site.op)).peekable();
    own.peek().is_some()
        && own.all(|event| event.devices.iter().all(|&device| is_written(pair(event, device, 0))))
}

/// The decisions of the source and of the per-device program that stand in the way of `agree`.
pub(super) struct Unexercised<'m, 'p>(Vec<Uneven<'m>>, Vec<Uneven<'p>>);

impl<'m, 'p> Trial<'_, 'm, 'p> {
    pub(super) fn unexercised(&self) -> Unexercised<'m, 'p> {
        let (reference, partition) = (self.reference, self.partition);
        let mut written = Uneven::all(&reference.simulator);
        let mut compiled = Uneven::all(&partition.simulator);
        if written.is_empty() && compiled.is_empty() {
            return Unexercised(written, compiled);
        }
        for (round, origin) in self.ways_in().enumerate() {
            let inputs = reference.marked_inputs(origin);
            let source = reference.traced(&inputs).trace;
            Uneven::learn(&mut written, &source, reference.simulator.devices());
            let trace = partition.traced(&inputs, self.choices()).trace;
            Uneven::learn(&mut compiled, &trace, partition.simulator.devices());
            if round == 0 {
                for own in &mut compiled {
                    own.is_shared = is_written_bound(own.site, [&source, &trace]);
                }
            }
        }
        let is_kept =
            Vec::from_iter(written.iter().map(|it| compiled.iter().any(|own| own.stands_for(it))));
        compiled.retain(|own| !own.is_shared && !written.iter().any(|it| own.stands_for(it)));
        // What a lost selection would choose is looked for among the devices' values instead.
        let mut is_kept = is_kept.into_iter();
        written.retain(|it| is_kept.next() == Some(false) && it.site.op.kind != OpKind::Select);
        Unexercised(written, compiled)
    }

    /// Those that the runs so far have still not sent each way.
    pub(super) fn causes(&self, Unexercised(written, compiled): &Unexercised) -> Vec<Cause> {
        let lacks = |simulator: &Simulator, all: &[Uneven], name_device: bool| {
            let taken: FxHashMap<*const Op, _> = simulator
                .decisions()
                .into_iter()
                .map(|it| (std::ptr::from_ref(it.0.op), it.1))
                .collect();
            let cause = |it: &Uneven| {
                let (device, way) = it.lack(&taken[&std::ptr::from_ref(it.site.op)])?;
                Some(match name_device {
                    true => per_device(it.cause(way, &format!(" on device {device}"))),
                    false => it.cause(way, ", and the devices have no such op"),
                })
            };
            Vec::from_iter(all.iter().filter_map(cause))
        };
        let source = lacks(&self.reference.simulator, written, false);
        [source, lacks(&self.partition.simulator, compiled, true)].concat()
    }
}
