//! Finds the ops of a per-device program whose types keep less than the source's do.
//!
//! A value that both programs compute may be held as narrowly as the source holds it, and so may
//! the partial results that lead to it. An operand may be as narrow as the source's op gets it.
//! Where the devices leave out a value of the source, its type counts for what follows.

use rustc_hash::FxHashSet;
use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{Op, OpKind, TensorType};
use smallvec::{SmallVec, smallvec};

use super::fingerprints::{Fingerprints, Side, Traced};
use super::grade::{Grade, Work, accumulates, rounds_operands, truncates};
use crate::distributed::Distributed;
use crate::machine::{Event, Maker, Trace};
use crate::ops::Site;

/// An op that keeps too little, and the op of the source whose value suffers by it.
#[derive(Clone, Copy)]
pub(super) struct Loss<'p, 'm> {
    pub(super) site: Site<'p>,
    pub(super) victim: Option<Site<'m>>,
    /// Whether it has digits enough, and lacks only range.
    pub(super) is_of_range: bool,
    /// Whether it may hold any float, and not only whole numbers, which can all fit.
    pub(super) holds_floats: bool,
}

/// What the way to some value must keep.
#[derive(Clone, Copy)]
struct Demand<'m> {
    /// Of a value that the source has too.
    shared: Grade,
    /// Of one that it has not, such as a partial sum.
    partial: Grade,
    /// Of a running sum.
    running: Grade,
    victim: Option<Site<'m>>,
}

impl Demand<'_> {
    const NONE: Self =
        Self { shared: Grade::ANY, partial: Grade::ANY, running: Grade::ANY, victim: None };
    const ALL: Self =
        Self { shared: Grade::EXACT, partial: Grade::EXACT, running: Grade::EXACT, victim: None };

    fn held(grade: Grade) -> Self {
        Self { shared: grade, partial: grade, ..Self::ALL }
    }

    fn with(self, other: Self, choose: fn(Grade, Grade) -> Grade) -> Self {
        Self {
            shared: choose(self.shared, other.shared),
            partial: choose(self.partial, other.partial),
            running: choose(self.running, other.running),
            victim: self.victim.or(other.victim),
        }
    }
}

/// What a value of the source has been through.
#[derive(Clone, Copy)]
struct Past<'m> {
    /// Its own types since it was computed.
    held: Grade,
    /// The types of the values before it that the devices do not compute.
    skipped: Grade,
    maker: Option<Site<'m>>,
}

/// The operands from which one result of an event is made.
fn feeding<'a>(event: &'a Event, which: usize) -> &'a [Distributed] {
    match event.site.op.kind {
        OpKind::Collective(_) if event.operands.len() == event.results.len() => {
            &event.operands[which..=which]
        }
        _ => &event.operands,
    }
}

/// Whether an event was given this number, as when it adds zero.
fn hands_on(prints: &Fingerprints, side: Side, event: &Event, number: u32) -> bool {
    event.operands.iter().any(|operand| prints.of(side, operand).binary_search(&number).is_ok())
}

/// What the source asks of the values that it has.
struct Source<'a, 'm> {
    prints: &'a Fingerprints,
    arguments: &'a [TensorType],
    /// For each result of the trace.
    pasts: Vec<Past<'m>>,
    /// For each fingerprint, and the events that compute it.
    demands: Vec<Demand<'m>>,
    makers: Vec<SmallVec<[&'a Event<'m>; 1]>>,
}

impl<'a, 'm> Source<'a, 'm> {
    fn new(source: &'a Traced<'m>, prints: &'a Fingerprints, arguments: &'a [TensorType]) -> Self {
        let mut all = Self {
            prints,
            arguments,
            pasts: Vec::with_capacity(source.trace.made),
            demands: vec![Demand::ALL; prints.len()],
            makers: vec![SmallVec::new(); prints.len()],
        };
        for (at, ty) in arguments.iter().enumerate() {
            all.allow(prints.of_argument(at), Demand::held(Grade::of(ty.element)));
        }
        for event in source.trace.makers() {
            for which in 0..event.results.len() {
                let past = all.add(event, which);
                all.pasts.push(past);
            }
        }
        all
    }

    fn allow(&mut self, numbers: &[u32], demand: Demand<'m>) {
        for &number in numbers {
            let known = &mut self.demands[number as usize];
            *known = known.with(demand, Grade::least);
        }
    }

    fn past(&self, value: &Distributed) -> Past<'m> {
        let held = match value.maker {
            _ if !value.degree.varies() => Grade::EXACT,
            Maker::Argument(at) => Grade::of(self.arguments[at as usize].element),
            Maker::Result(at) => return self.pasts[at as usize],
            Maker::Unknown => Grade::ANY,
        };
        Past { held, skipped: Grade::EXACT, maker: None }
    }

    fn add(&mut self, event: &'a Event<'m>, which: usize) -> Past<'m> {
        let before = feeding(event, which).iter().map(|it| self.past(it));
        let (operands, skipped) = before.fold((Grade::EXACT, Grade::EXACT), |all, it| {
            (all.0.least(it.held), all.1.least(it.skipped))
        });
        let own = Grade::of_result(event.site, which);
        let prints = self.prints;
        let numbers = prints.of(Side::Source, &event.results[which]);
        let maker = Some(event.site);
        if Work::of(event.site, which) != Work::Computes {
            self.allow(numbers, Demand::held(own));
            return Past { held: own.least(operands), skipped, maker };
        }
        let partial = own.least(skipped);
        let shared = partial.least(operands);
        self.allow(numbers, Demand { shared, partial, running: partial, victim: maker });
        for number in numbers.iter().filter(|&&it| !hands_on(prints, Side::Source, event, it)) {
            self.makers[*number as usize].push(event);
        }
        let is_shared =
            !numbers.is_empty() && numbers.iter().all(|&it| prints.has(Side::Devices, it));
        // A compiler drops the addition of zero, and the value is then as narrow as it was.
        let is_copy = numbers.iter().any(|&it| hands_on(prints, Side::Source, event, it));
        // A regrouping may round what it makes to the type of the operands that it skips.
        Past {
            held: if is_copy { own.least(operands) } else { own }.of_storage(),
            // The devices have a copy's numbers whether or not they compute its other operands.
            skipped: if is_shared && !is_copy { Grade::EXACT } else { shared },
            maker,
        }
    }

    fn of_result(&self, result: &Distributed) -> Demand<'m> {
        let Past { held, skipped, maker } = self.past(result);
        let least = held.least(skipped);
        Demand { shared: least, partial: least, running: least, victim: maker }
    }

    /// Whether an op of the devices could give or add up partial results of `user`.
    fn may_be_part(&self, site: Site, user: u32) -> bool {
        let adds = matches!(site.op.kind, OpKind::Binary(BinaryOp::Add) | OpKind::Collective(_));
        adds || self.makers[user as usize]
            .iter()
            .any(|it| it.site.op.kind.name() == site.op.kind.name())
    }

    /// How the ops that compute `user` get the value with these `numbers`, if they take it.
    fn as_operand(&self, user: u32, numbers: &[u32]) -> Option<Grade> {
        let of_event = |event: &&'a Event<'m>| {
            let is_it = |operand: &&Distributed| {
                self.prints
                    .of(Side::Source, operand)
                    .iter()
                    .any(|it| numbers.binary_search(it).is_ok())
            };
            let held = event
                .operands
                .iter()
                .filter(is_it)
                .map(|it| self.past(it).held)
                .reduce(Grade::least)?;
            let has_algorithm =
                matches!(&event.site.op.kind, OpKind::Dot(dot) if dot.algorithm.is_some());
            Some(if has_algorithm { held.least(Grade::of_result(event.site, 0)) } else { held })
        };
        self.makers[user as usize].iter().filter_map(of_event).reduce(Grade::least)
    }
}

/// What the later ops ask of a value of the per-device program.
#[derive(Clone)]
struct Wanted<'m> {
    demand: Demand<'m>,
    /// A fingerprint of each of the first few values that are computed from it.
    users: SmallVec<[u32; USERS]>,
}

const USERS: usize = 6;

impl<'m> Wanted<'m> {
    fn add(&mut self, other: &Self) {
        self.demand = other.demand.with(self.demand, Grade::most);
        for user in &other.users {
            if self.users.len() < USERS && !self.users.contains(user) {
                self.users.push(*user);
            }
        }
    }
}

/// The conversions of floats to integers, each with whether its floats come from integers alone.
fn truncations<'a, 'm>(trace: &'a Trace<'m>) -> Vec<(&'a Event<'m>, bool)> {
    let mut is_whole: Vec<bool> = Vec::with_capacity(trace.made);
    let mut found = Vec::new();
    for event in trace.makers() {
        let is_integer = |which: usize| {
            let ty = event.site.function.ty(event.site.op.operands[which]).as_tensor();
            ty.is_none_or(|ty| ty.element.integer_range().is_some())
        };
        let all = event.operands.iter().enumerate().all(|(which, operand)| {
            !operand.degree.varies()
                || is_integer(which)
                || matches!(operand.maker, Maker::Result(at) if is_whole[at as usize])
        });
        is_whole.extend(event.results.iter().map(|_| all));
        found.extend(truncates(event.site).then_some((event, all)));
    }
    found
}

/// The devices' conversions to integers that stand for none of the source's.
fn new_truncations(source: &Trace, per_device: &Trace) -> FxHashSet<*const Op> {
    let from = |event: &Event| event.site.operand(0).element;
    let written = FxHashSet::from_iter(truncations(source).iter().map(|it| (from(it.0), it.1)));
    let is_written = |&(event, is_whole): &(&Event, bool)| {
        written.contains(&(from(event), true)) || written.contains(&(from(event), is_whole))
    };
    let new = truncations(per_device).into_iter().filter(|it| !is_written(it));
    new.map(|it| std::ptr::from_ref(it.0.site.op)).collect()
}

/// The losses, from the results backwards.
pub(super) fn losses<'p, 'm>(
    source: &Traced<'m>,
    per_device: &Traced<'p>,
    prints: &Fingerprints,
    arguments: &[TensorType],
    devices: usize,
) -> Vec<Loss<'p, 'm>> {
    let new_truncations = new_truncations(&source.trace, &per_device.trace);
    let results = &source.results;
    // After a clamp, as before each cast to f8, the field holds only its bounds, which name no value.
    // Only padding may be left, which the source does not have.
    let is_named = |side, value: &Distributed| {
        prints.of(side, value).iter().any(|&it| prints.has(Side::Source, it))
    };
    let is_blind = |side, event: &Event| {
        Work::of(event.site, 0) == Work::Converts && !is_named(side, &event.results[0])
    };
    let blind_casts =
        source.trace.makers().filter(|it| !it.results.is_empty() && is_blind(Side::Source, it));
    let blind_casts = blind_casts.filter(|it| it.results[0].degree.varies());
    let blind_casts = Vec::from_iter(blind_casts.map(|it| Grade::of_result(it.site, 0)));
    // A mask that the field makes false throughout leaves zeros, which name no value either.
    let is_blank = |side, event: &Event, which: usize| {
        let result = &event.results[which];
        let ty = event.site.function.ty(event.site.op.results[which]).as_tensor();
        ty.is_some_and(|ty| ty.element.is_float())
            && Work::of(event.site, which) == Work::Computes
            && result.degree.varies()
            && prints.of(side, result).is_empty()
    };
    let blanks =
        source.trace.makers().filter(|it| !it.results.is_empty() && is_blank(Side::Source, it, 0));
    let blank = blanks.map(|it| Grade::of_result(it.site, 0).of_storage()).reduce(Grade::least);
    let source = Source::new(source, prints, arguments);
    let asking = |demand| Wanted { demand, users: SmallVec::new() };
    let mut wanted = vec![asking(Demand::NONE); per_device.trace.made];
    let ask = |wanted: &mut [Wanted<'m>], value: &Distributed, asked: &Wanted<'m>| {
        if let Maker::Result(at) = value.maker {
            wanted[at as usize].add(asked);
        }
    };
    for (actual, expected) in per_device.results.iter().zip(results) {
        ask(&mut wanted, actual, &asking(source.of_result(expected)));
    }
    let mut losses: Vec<Loss> = Vec::new();
    for event in per_device.trace.makers().rev() {
        let site = event.site;
        for (which, result) in event.results.iter().enumerate().filter(|(_, it)| it.degree.varies())
        {
            let Maker::Result(at) = result.maker else { continue };
            let mut onward = wanted[at as usize].clone();
            let used = onward.demand;
            if used.partial == Grade::ANY {
                continue;
            }
            let numbers = prints.of(Side::Devices, result);
            let shared = || numbers.iter().copied().filter(|&it| prints.has(Side::Source, it));
            let own = shared()
                .map(|it| source.demands[it as usize])
                .reduce(|a, b| a.with(b, Grade::least));
            let work = Work::of(site, which);
            // A product with 1 gives its other operand, whose demand is not the 1's to meet.
            let mut of_others = None;
            let mut needed = match (own, work) {
                (None, Work::Computes) => {
                    onward.users.retain(|user| source.may_be_part(site, *user));
                    used.partial
                }
                (None, _) => used.partial,
                (Some(own), Work::Computes) => {
                    let made = shared().find(|&it| !hands_on(prints, Side::Devices, event, it));
                    of_others = made.is_none().then(|| onward.clone());
                    onward.demand = own;
                    onward.users = made.map_or(onward.users, |user| smallvec![user]);
                    own.partial.most(used.shared.of_storage().least(own.running))
                }
                (Some(own), _) => {
                    let uses =
                        onward.users.iter().filter_map(|&user| source.as_operand(user, numbers));
                    uses.reduce(Grade::most).unwrap_or(own.partial).most(used.shared)
                }
            };
            if (accumulates(site, devices) || rounds_operands(site))
                && onward.demand.running != Grade::EXACT
            {
                needed = needed.most(onward.demand.running);
            }
            let kept = Grade::of_result(site, which);
            if is_blind(Side::Devices, event) && blind_casts.contains(&kept) {
                needed = kept;
                onward.demand = onward.demand.with(Demand::held(kept), Grade::least);
            }
            if let Some(blank) = blank.filter(|_| is_blank(Side::Devices, event, which)) {
                needed = needed.least(blank);
                onward.demand = onward.demand.with(Demand::held(blank), Grade::least);
                onward.users.clear();
            }
            // What such a cast gave may be sent as a sum with zeros. Its operand answers for itself.
            let is_sent = || {
                matches!(site.op.kind, OpKind::Collective(_))
                    && work == Work::Computes
                    && event.operands.len() == event.results.len()
                    && Grade::of(site.operand(which).element) == kept
            };
            if blind_casts.contains(&kept) && is_sent() && !is_named(Side::Devices, result) {
                needed = kept;
            }
            let is_listed = || losses.iter().any(|loss| std::ptr::eq(loss.site.op, site.op));
            if work != Work::Moves && !kept.keeps(needed) && !is_listed() {
                losses.push(Loss {
                    site,
                    victim: onward.demand.victim,
                    is_of_range: kept.keeps(needed.of_digits()),
                    holds_floats: !numbers.is_empty(),
                });
            }
            // A compiler joins unrelated values to send them at once, so each answers for itself.
            if matches!(site.op.kind, OpKind::Concatenate { .. }) && own.is_some() {
                onward.demand.shared = Grade::ANY;
            }
            // A whole number that the source never holds in this float must come back whole.
            if new_truncations.contains(&std::ptr::from_ref(site.op)) {
                onward.demand = Demand { shared: Grade::ANY, victim: used.victim, ..Demand::ALL };
            }
            for operand in feeding(event, which) {
                let is_other = || prints.of(Side::Devices, operand).is_empty();
                ask(
                    &mut wanted,
                    operand,
                    of_others.as_ref().filter(|_| is_other()).unwrap_or(&onward),
                );
            }
        }
    }
    losses
}
