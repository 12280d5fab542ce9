//! What the results of the rounds cannot show: types that keep too little, and operands that no
//! input chose. Both are read from traces in exact arithmetic.

use rustc_hash::FxHashSet;
use shardcheck_ir::{Op, OpKind};

use super::fingerprints::{Fingerprints, Side};
use super::grade::{Grade, Work};
use super::judgement::per_device;
use super::precision::{Loss, losses};
use super::ranges::Ranges;
use super::reference::Origin;
use super::trial::{Exact, Trial};
use super::{Fault, Judgement, divergence};
use crate::inputs::{Probe, Round};
use crate::machine::ways::{FIRST, SECOND};
use crate::machine::{Dependence, Event, Trace, Treatment};
use crate::number::Arithmetic;
use crate::ops::Site;
use crate::stop::Cause;

/// The most mixed inputs on which a loss is sought.
const MIXTURES: usize = 128;

fn address(site: &Site) -> *const Op {
    std::ptr::from_ref(site.op)
}

/// The grade of each result of the ops that can round.
fn grades<'a, 'm>(sites: &'a [Site<'m>]) -> impl Iterator<Item = (Site<'m>, Grade)> + 'a {
    let computes =
        |site: &&Site| !site.op.kind.has_tensor_regions() && site.op.kind.callees().is_empty();
    sites.iter().filter(computes).flat_map(|&site| {
        let rounding =
            (0..site.op.results.len()).filter(move |&it| Work::of(site, it) != Work::Moves);
        rounding.map(move |which| (site, Grade::of_result(site, which)))
    })
}

/// What the traces showed.
#[derive(Default)]
pub(super) struct Findings<'p, 'm> {
    pub(super) losses: Vec<Loss<'p, 'm>>,
    /// Selections with an operand that no input chose, and that the devices do not compute.
    pub(super) untried: Vec<Cause>,
}

impl<'m, 'p> Trial<'_, 'm, 'p> {
    /// Whether any type of the per-device program could keep too little.
    fn may_lose(&self) -> bool {
        let reference = self.reference;
        let arguments =
            reference.signature.arguments.iter().filter(|ty| ty.element.integer_range().is_none());
        let written = grades(&reference.sites)
            .map(|it| it.1)
            .chain(arguments.map(|ty| Grade::of(ty.element)));
        let widest = written.reduce(Grade::most).unwrap_or(Grade::EXACT);
        let truncations =
            |sites: &[Site]| sites.iter().filter(|&&site| super::grade::truncates(site)).count();
        grades(&self.partition.sites).any(|(_, grade)| !grade.keeps(widest))
            || truncations(&self.partition.sites) > truncations(&reference.sites)
    }

    pub(super) fn inspect(&self) -> Findings<'p, 'm> {
        let reference = self.reference;
        let mut one_sided = reference.simulator.decisions();
        one_sided.retain(|(site, ways)| {
            site.op.kind == OpKind::Select && ways.iter().any(|&it| it == FIRST || it == SECOND)
        });
        if reference.options.inputs.is_some() || one_sided.is_empty() || self.field_may_differ() {
            one_sided.clear();
        }
        let may_lose = self.may_lose();
        let mut found = Findings::default();
        if !may_lose && one_sided.is_empty() {
            return found;
        }
        let mut seen = FxHashSet::default();
        for origin in self.ways_in() {
            let inputs = reference.inputs(origin, Arithmetic::Exact);
            let source = reference.traced(&inputs);
            if source.results.is_empty() {
                continue;
            }
            let devices = self.partition.traced(&inputs, self.choices());
            if devices.results.is_empty() || !source.trace.is_whole() || !devices.trace.is_whole() {
                continue;
            }
            let arguments = &reference.signature.arguments;
            let prints = Fingerprints::new([&source.trace, &devices.trace], &inputs.tensors);
            if may_lose {
                let count = self.partition.program.layouts.device_count;
                let mut losses = losses(&source, &devices, &prints, arguments, count);
                self.weigh(&mut losses, origin);
                found.losses.extend(losses);
                found.losses.extend(self.narrowed_constants(&devices.trace));
                seen.extend(devices.trace.makers().map(|event| address(&event.site)));
            }
            for event in source.trace.makers().filter(|event| event.site.op.kind == OpKind::Select)
            {
                let Some(at) =
                    one_sided.iter().position(|it| address(&it.0) == address(&event.site))
                else {
                    continue;
                };
                let (site, ways) = one_sided.swap_remove(at);
                let is_missing = |way: usize| {
                    let numbers = prints.of(Side::Source, &event.operands[2 - way]);
                    ways.contains(&[SECOND, FIRST][way])
                        && !numbers.is_empty()
                        && !numbers.iter().any(|&number| prints.has(Side::Devices, number))
                };
                found.untried.extend((0..2).find(|&way| is_missing(way)).map(|way| {
                    site.cause(format_args!(
                        "had no input that made its predicate {}, and the devices do not compute what it would then choose",
                        way == 1
                    ))
                }));
            }
        }
        // An op that no trace reached is judged by the types of the source as a whole.
        let written: Vec<Grade> = grades(&reference.sites).map(|it| it.1).collect();
        let unseen = grades(&self.partition.sites)
            .filter(|(site, _)| may_lose && !seen.contains(&address(site)));
        let new = unseen.filter(|(site, grade)| {
            site.op.regions.is_empty() && !written.iter().any(|&it| grade.keeps(it))
        });
        found.losses.extend(new.map(|(site, _)| Loss {
            site,
            victim: None,
            is_of_range: false,
            holds_floats: true,
        }));
        found
    }

    /// Conversions of floats that no input changes, to a type narrower than any of the source's.
    /// Such a value may well fit, so only a result that differs counts against it.
    fn narrowed_constants(&self, trace: &Trace<'p>) -> Vec<Loss<'p, 'm>> {
        let is_float = |site: Site, which: usize| {
            let ty = site.function.ty(site.op.results[which]).as_tensor();
            ty.is_some_and(|ty| ty.element.is_float())
        };
        let floats = self.reference.sites.iter().flat_map(|&site| {
            let results = (0..site.op.results.len()).filter(move |&it| is_float(site, it));
            results.map(move |which| Grade::of_result(site, which))
        });
        let written = Vec::from_iter(floats);
        let narrows = |event: &&Event| {
            event.results.first().is_some_and(|it| !it.degree.varies())
                && Work::of(event.site, 0) == Work::Converts
                && is_float(event.site, 0)
                && event.site.operand(0).element.is_float()
                && !written.iter().any(|&it| Grade::of_result(event.site, 0).keeps(it))
        };
        let loss = |site| Loss { site, victim: None, is_of_range: false, holds_floats: false };
        trace.makers().filter(narrows).map(|event| loss(event.site)).collect()
    }

    /// The field clamps where real inputs would not, and then shows only a constant. So a loss that
    /// seems to hold no floats is held to the bounds of its values.
    fn weigh(&self, losses: &mut [Loss], origin: Origin) {
        if losses.iter().all(|loss| loss.holds_floats) {
            return;
        }
        let inputs = self.reference.marked_inputs(origin);
        let trace = self.partition.traced(&inputs, self.choices()).trace;
        let ranges = Ranges::new(&trace, self.partition.simulator.devices());
        for event in trace.makers() {
            let site = event.site;
            let Some(loss) = losses.iter_mut().find(|it| address(&it.site) == address(&site))
            else {
                continue;
            };
            let digits = Grade::of_result(site, 0).digits();
            let fits = |&device: &u32| {
                match Work::of(site, 0) {
                    Work::Converts => ranges.operand(event, 0, device as usize),
                    _ => ranges.of(&event.results[0], site.result(0).element, device as usize),
                }
                .fits(digits)
            };
            loss.holds_floats |= !event.devices.iter().all(fits);
        }
    }

    /// Looks for inputs on which these ops change a result, when they alone round.
    pub(super) fn show(&mut self, losses: &[Loss<'p, 'm>]) -> Result<(), Judgement> {
        let treat = |chosen: &[Loss], rounds: bool| {
            let chosen: FxHashSet<_> = chosen.iter().map(|loss| address(&loss.site)).collect();
            let treatment = |site: Site| {
                if rounds { Treatment::AsWritten } else { self.partition.treatment(site) }
            };
            self.partition
                .simulator
                .treat(|site| chosen.contains(&address(&site)).then(|| treatment(site)));
        };
        let reference = self.reference;
        let partition = self.partition;
        let choices = self.choices();
        let mut trial = Trial::new(reference, partition);
        trial.dependence = self.dependence;
        let is_mistakable = self.exact == Exact::Differed && self.dependence == Dependence::Steered;
        let mut attempt = |origin: Origin| {
            let inputs = reference.inputs(origin, Arithmetic::Wide);
            let Ok(Some(expected)) = trial.expected(&inputs) else { return Ok(()) };
            let mut witness = |chosen: &[Loss]| {
                treat(chosen, true);
                let differences = trial.unexplained(&inputs, &expected, choices);
                treat(chosen, false);
                let mut differences = differences.ok()?;
                // Where the field tells the programs apart, it may have taken one of the source's
                // own roundings for a new one.
                if is_mistakable && !differences.unexplained.is_empty() {
                    let written = reference.inputs(origin, Arithmetic::AsWritten);
                    let rounded = reference.finish(&reference.start(&written, None), &written);
                    rounded.iter().for_each(|it| differences.explain_by_rounding(it));
                }
                differences.witness(reference, &partition.program.layouts, &inputs)
            };
            let Some(together) = witness(losses) else { return Ok(()) };
            // The losses are listed from the results backwards, and the earliest is the cause.
            let alone =
                losses.iter().rev().take(8).find_map(|loss| Some((loss, witness(&[*loss])?)));
            let (loss, mut witness) = alone.unwrap_or((&losses[losses.len() - 1], together));
            witness.fault = Fault::Precision;
            witness.arithmetic = Arithmetic::AsWritten;
            witness.first_divergence = loss
                .victim
                .map(|site| divergence::describe(reference.simulator.module, site, 0, &[]));
            witness.cause = Some(per_device(
                loss.site
                    .cause("keeps fewer digits or less range than the source gives this value"),
            ));
            Err(Judgement::Wrong(witness))
        };
        if let Some(given) = &reference.options.inputs {
            return attempt(Origin::Given(given));
        }
        let prober = self.prober();
        let extremes = [Probe::Scaled(20), Probe::Scaled(-24)];
        let (first, later) =
            extremes.split_at(if losses.iter().all(|loss| loss.is_of_range) { 2 } else { 0 });
        for (draw, &probe) in (0..).zip(first) {
            attempt(Origin::Made(&prober.make(probe, draw), probe))?;
        }
        for round in [prober.ordinary(0), Round::new(reference.options.seed, 0), prober.ordinary(1)]
        {
            attempt(Origin::Drawn(round))?;
        }
        let pieces = &partition.placements.arguments;
        let spikes = prober.spikes(&[1.0], |argument| &pieces[argument].local_shape);
        let probes = [&[Probe::Close, Probe::Equal(0), Probe::Scaled(10)], later, &spikes].concat();
        for (draw, probe) in (0..).zip(probes) {
            attempt(Origin::Made(&prober.make(probe, draw), probe))?;
        }
        self.entrants.iter().try_for_each(|it| attempt(Origin::Made(it, Probe::Aimed(0))))?;
        (0..self.affordable().min(MIXTURES)).try_for_each(|draw| {
            let (tensors, probe) = prober.mixed(&self.entrants, draw as u64);
            attempt(Origin::Made(&tensors, probe))
        })
    }
}
