//! Compares the two programs on one set of inputs after another, and keeps what was learnt.

use std::mem::take;

use shardcheck_ir::{Definitions, OpKind, Value};

use super::coverage::Coverage;
use super::differences::{Differences, NOISY_RUNS, describe};
use super::effects::{Lapse, first_lapse};
use super::judgement::mesh_map;
use super::judgement::per_device;
use super::partition::{Choices, POISONS, Partition};
use super::reference::{Inputs, Origin, Reference};
use super::{Fault, Judgement, Witness, divergence};
use crate::distributed::Distributed;
use crate::inputs::{Probe, Values, simplified};
use crate::machine::{Dependence, Effect, Mismatch};
use crate::number::{Arithmetic, Mode, PartialWindows};
use crate::offsets::unravel;
use crate::ops::Site;
use crate::stop::{Cause, Stop};
use crate::taint::{self, Taint};
use crate::tensor::Tensor;

/// In wide arithmetic, a difference of this part of a value needs no noisy run to explain it.
const NEGLIGIBLE: f64 = 1.0 / (1u64 << 44) as f64;
/// A smooth program has no near tie for noise to flip.
const SMOOTH_NOISY_RUNS: u64 = 3;
/// How many arguments of a witness are simplified one by one.
const SIMPLIFIED_SINGLY: usize = 6;

/// The specification pads with the initial value. XLA skips the padding, and relies on that where
/// it makes a window of a scan.
fn pads_with_a_variable(site: &Site) -> bool {
    let OpKind::ReduceWindow { window } = &site.op.kind else { return false };
    let is_variable = |&initial: &Value| {
        let definition = Definitions::of(site.function).op(initial);
        !definition.is_some_and(|op| matches!(op.kind, OpKind::Constant(_)))
    };
    window.iter().any(|dim| dim.padding_low.max(dim.padding_high) > 0)
        && site.op.operands[site.op.results.len()..].iter().any(is_variable)
}

/// A sort by the bits of floats rounds them, and so has ties that wide arithmetic does not.
fn compares_bits(site: &Site) -> bool {
    let mut found = false;
    if matches!(site.op.kind, OpKind::Sort { .. }) {
        site.op.regions[0].walk(&mut |op| found |= op.kind == OpKind::BitcastConvert);
    }
    found
}
/// A run of this much work is long enough to economise on.
pub(super) const LONG_RUN: f64 = 2e6;

pub(super) struct Trial<'a, 'm, 'p> {
    pub(super) reference: &'a Reference<'m>,
    pub(super) partition: &'a Partition<'p>,
    pub(super) coverage: Coverage,
    pub(super) dependence: Dependence,
    /// The sum of the highest degrees of both programs' results.
    pub(super) degree: f64,
    pub(super) work: f64,
    pub(super) exact: Exact,
    pub(super) wide_rounds: usize,
    pub(super) loops: Loops,
    /// Inputs, in wide arithmetic, that entered a region which no earlier ones had.
    pub(super) entrants: Vec<Vec<Tensor>>,
    /// The decisions that the probes could not send each way.
    pub(super) unexercised: Vec<Cause>,
    /// Those of the last unsharded run, and how the last run on the devices fell short of them.
    effects: Vec<Effect<'m>>,
    lapse: Option<Lapse<'m>>,
    /// On the devices' elements that were compared.
    pub(super) marks_on_devices: Taint,
    /// The reading under which the rounds so far agreed.
    pub(super) partial_windows: PartialWindows,
}

/// What the exact arithmetic has said so far. A later case overrules an earlier one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Exact {
    Silent,
    Agreed,
    Differed,
}

/// How the inputs have served the loops that they steer.
#[derive(PartialEq)]
pub(super) enum Loops {
    Ran,
    /// The last inputs kept one from making any iteration.
    Skipped,
    /// Some inputs kept one going, so that their round gave no results.
    Endless(Cause),
}

impl<'a, 'm, 'p> Trial<'a, 'm, 'p> {
    pub(super) fn new(reference: &'a Reference<'m>, partition: &'a Partition<'p>) -> Self {
        Self {
            reference,
            partition,
            coverage: Coverage::new(reference),
            dependence: Dependence::default(),
            degree: 0.0,
            work: 0.0,
            exact: Exact::Silent,
            wide_rounds: 0,
            loops: Loops::Ran,
            entrants: Vec::new(),
            unexercised: Vec::new(),
            effects: Vec::new(),
            lapse: None,
            marks_on_devices: 0,
            partial_windows: PartialWindows::default(),
        }
    }

    pub(super) fn choices(&self) -> Choices {
        Choices { poison: 0, partial_windows: self.partial_windows }
    }

    /// `None` where these inputs keep a loop going, and others may not.
    pub(super) fn expected(
        &mut self,
        inputs: &Inputs,
    ) -> Result<Option<Vec<Distributed>>, Judgement> {
        let mut run = self.reference.start(inputs, None);
        run.is_compared = inputs.mode.arithmetic == Arithmetic::Wide;
        let results = self.reference.finish(&run, inputs);
        self.dependence = self.dependence.max(run.dependence.get());
        self.work = self.work.max(run.work.get());
        if !matches!(self.loops, Loops::Endless(_)) {
            self.loops = if run.skipped_a_loop.get() { Loops::Skipped } else { Loops::Ran };
        }
        let results = match results {
            Err(Stop::Limit(cause)) if run.steered_iterations.get() == 0 => {
                self.loops = Loops::Endless(cause);
                return Ok(None);
            }
            Err(Stop::Limit(_)) if matches!(inputs.origin, Origin::Made(..)) => return Ok(None),
            results => results?,
        };
        self.effects = run.effects.take();
        let replicas_differ = results.iter().any(|result| result.taint() & taint::REPLICAS != 0);
        match run.mismatch.take().filter(|_| replicas_differ) {
            Some(_) if inputs.mode.arithmetic == Arithmetic::Exact => Ok(None),
            Some(mismatch) => Err(Judgement::Wrong(Box::new(self.own_fault(mismatch, inputs)))),
            None => Ok(Some(results)),
        }
    }

    fn own_fault(&self, mismatch: Mismatch, inputs: &Inputs) -> Witness {
        let Mismatch { site, result, offset, device, values, differing, mut devices } = mismatch;
        let ty = site.result(result);
        let [expected, actual] = values.map(|value| inputs.mode.domain(ty.element).show(value));
        devices.sort_unstable();
        Witness {
            index: unravel(offset, &ty.shape),
            expected,
            actual,
            differing,
            elements: ty.elements(),
            wrong_devices: devices,
            ..self.witness_at(Fault::Replicas, site, result, device, inputs)
        }
    }

    fn lapsed(&self, Lapse { site, device, expected, actual }: Lapse, inputs: &Inputs) -> Witness {
        Witness {
            expected: expected.into(),
            actual: actual.into(),
            ..self.witness_at(Fault::Effect, site, 0, device, inputs)
        }
    }

    /// A witness of a fault at an op of the source, as yet without an element.
    fn witness_at(
        &self,
        fault: Fault,
        site: Site,
        result: usize,
        device: usize,
        inputs: &Inputs,
    ) -> Witness {
        let reference = self.reference;
        Witness {
            fault,
            result,
            name: None,
            device,
            index: Vec::new(),
            expected: String::new(),
            actual: String::new(),
            differing: 0,
            elements: 0,
            step: None,
            step_alone: false,
            contradicts_proof: false,
            is_outlier: false,
            wrong_devices: vec![device],
            mesh: mesh_map(&self.partition.program.layouts, usize::MAX),
            arithmetic: inputs.mode.arithmetic,
            round: describe(reference, inputs),
            first_divergence: Some(divergence::describe(
                reference.simulator.module,
                site,
                result,
                &[],
            )),
            cause: None,
            inputs: reference.literals(inputs),
        }
    }

    fn differences(
        &mut self,
        inputs: &Inputs,
        expected: &[Distributed],
        choices: Choices,
    ) -> Result<Differences, Stop> {
        let mut run = self.partition.start(inputs, choices, None);
        run.is_compared = inputs.mode.arithmetic == Arithmetic::Wide;
        let actual = self.partition.finish(&run, inputs, choices);
        self.dependence = self.dependence.max(run.dependence.get());
        let actual = actual?;
        let calls = &self.reference.simulator.stand_ins().all;
        let known = |key: u64| Some(calls.iter().find(|call| call.key == key)?.site);
        let devices = self.partition.program.layouts.device_count;
        self.lapse = first_lapse(inputs.mode, &self.effects, &run.effects.take(), devices, known);
        let highest = |results: &[Distributed]| {
            results.iter().map(|result| result.degree.total()).fold(0.0, f64::max)
        };
        self.degree = self.degree.max(highest(expected) + highest(&actual));
        let placements = &self.partition.placements.results;
        let types = &self.reference.signature.results;
        let differences = Differences::new(expected, &actual, placements, types, inputs.mode);
        // The field steers where no real input does, so the padding that it reads means nothing.
        let ignored = if inputs.mode.arithmetic == Arithmetic::Exact { taint::POISON } else { 0 };
        self.marks_on_devices |= differences.taint & !ignored;
        Ok(differences)
    }

    /// Gives whether the exact arithmetic left no doubt about these inputs.
    pub(super) fn exact(&mut self, origin: Origin) -> Result<bool, Judgement> {
        let inputs = self.reference.inputs(origin, Arithmetic::Exact);
        // The field may steer either program where no real input does, so a stop here means nothing.
        let Ok(Some(expected)) = self.expected(&inputs) else { return Ok(false) };
        let differences = self
            .differences(&inputs, &expected, self.choices())
            .ok()
            .filter(|found| found.unexplained.is_empty());
        let Some(differences) = differences.filter(|_| self.lapse.is_none()) else {
            self.exact = Exact::Differed;
            return Ok(false);
        };
        // For given inputs, the field speaks only of programs that it cannot steer.
        let given = matches!(origin, Origin::Given(_));
        let evidence = match given {
            true => Coverage::new(self.reference).record(&expected, &differences),
            false => self.coverage.record(&expected, &differences),
        };
        if evidence {
            self.exact = self.exact.max(Exact::Agreed);
        }
        // The field does not watch promises.
        let is_plain = differences.taint & taint::POISON == 0 && self.partition.promises == 0;
        Ok(evidence && !given && is_plain)
    }

    pub(super) fn wide(&mut self, origin: Origin) -> Result<(), Judgement> {
        let inputs = self.reference.inputs(origin, Arithmetic::Wide);
        let regions = |trial: &Self| {
            trial.reference.simulator.entered() + trial.partition.simulator.entered()
        };
        let before = regions(self);
        let Some(expected) = self.expected(&inputs)? else { return Ok(()) };
        self.wide_rounds += 1;
        let first = if let Origin::Drawn(round) = origin { round.number } else { 0 };
        for poison in first..first + POISONS {
            let mut choices = Choices { poison, partial_windows: self.partial_windows };
            let mut differences = self.unexplained(&inputs, &expected, choices)?;
            let scatters = || {
                self.partition.sites.iter().any(|site| matches!(site.op.kind, OpKind::Scatter(_)))
            };
            if !differences.unexplained.is_empty()
                && choices.partial_windows == PartialWindows::Clipped
                && scatters()
            {
                let dropping = Choices { partial_windows: PartialWindows::Dropped, ..choices };
                let other = self.unexplained(&inputs, &expected, dropping)?;
                if other.unexplained.is_empty() {
                    // Earlier rounds were judged by the other reading, and count no longer.
                    *self = Self {
                        effects: take(&mut self.effects),
                        lapse: self.lapse.take(),
                        entrants: take(&mut self.entrants),
                        partial_windows: PartialWindows::Dropped,
                        wide_rounds: 1,
                        ..Self::new(self.reference, self.partition)
                    };
                    (differences, choices) = (other, dropping);
                }
            }
            if let Some(witness) = self.witness(&differences, &inputs) {
                let (mut witness, inputs) = self.simplest(witness, inputs, choices);
                witness.first_divergence =
                    divergence::first(self.reference, self.partition, &inputs, choices);
                return Err(Judgement::Wrong(witness));
            }
            differences.unexplained = take(&mut differences.promised);
            if let Some(mut witness) = self.witness(&differences, &inputs) {
                let marks =
                    differences.unexplained[0].actual.taint & (taint::PROMISE | taint::TIES);
                witness.fault = Fault::Promise;
                witness.cause =
                    self.partition.simulator.open_causes(marks).into_iter().next().map(per_device);
                return Err(Judgement::Wrong(witness));
            }
            if let Some(lapse) = self.lapse.take() {
                return Err(Judgement::Wrong(Box::new(self.lapsed(lapse, &inputs))));
            }
            self.coverage.record(&expected, &differences);
            if differences.taint & taint::POISON == 0 {
                break;
            }
        }
        if regions(self) > before && self.dependence >= Dependence::Indexed {
            self.entrants.push(inputs.tensors);
        }
        Ok(())
    }

    fn witness(&self, differences: &Differences, inputs: &Inputs) -> Option<Box<Witness>> {
        differences.witness(self.reference, &self.partition.program.layouts, inputs)
    }

    /// Puts small whole numbers in all arguments, or else in each that still shows the fault.
    fn simplest<'i>(
        &mut self,
        mut witness: Box<Witness>,
        mut inputs: Inputs<'i>,
        choices: Choices,
    ) -> (Box<Witness>, Inputs<'i>) {
        let types = &self.reference.signature.arguments;
        if matches!(inputs.origin, Origin::Given(_)) {
            return (witness, inputs);
        }
        let singly = (0..types.len().min(SIMPLIFIED_SINGLY))
            .map(|at| at..at + 1)
            .filter(|_| types.len() > 1);
        for chosen in std::iter::once(0..types.len()).chain(singly) {
            let mut simpler = Inputs { tensors: inputs.tensors.clone(), ..inputs };
            chosen
                .clone()
                .for_each(|at| simpler.tensors[at] = simplified(&types[at], &inputs.tensors[at]));
            let Ok(Some(expected)) = self.expected(&simpler) else { continue };
            let differences = self.unexplained(&simpler, &expected, choices).ok();
            if let Some(found) = differences.and_then(|it| self.witness(&it, &simpler))
                && found.fault == witness.fault
            {
                (witness, inputs) = (found, simpler);
                if chosen.len() == types.len() {
                    break;
                }
            }
        }
        (witness, inputs)
    }

    fn noisy_runs(&self, inputs: &Inputs) -> u64 {
        let few_ties = match inputs.origin {
            Origin::Drawn(round) => round.values != Values::Ties,
            Origin::Made(_, probe) => !matches!(probe, Probe::Equal(_) | Probe::ZeroRows(_)),
            Origin::Given(_) => false,
        };
        match self.dependence {
            Dependence::Steered if few_ties && self.work > LONG_RUN => NOISY_RUNS / 3,
            Dependence::Steered => NOISY_RUNS,
            _ => SMOOTH_NOISY_RUNS,
        }
    }

    /// Compares in wide arithmetic, and lets noisy runs of both programs explain what they can.
    pub(super) fn unexplained(
        &mut self,
        inputs: &Inputs,
        expected: &[Distributed],
        choices: Choices,
    ) -> Result<Differences, Judgement> {
        let mut differences =
            self.differences(inputs, expected, choices).map_err(Judgement::of_per_device)?;
        let reference = self.reference;
        let partition = self.partition;
        differences.explain(|domain, found| {
            domain.is_finite(found.expected)
                && found.gap <= NEGLIGIBLE * domain.size(found.expected)
        });
        if !differences.unexplained.is_empty()
            && let Some(marked) = reference.unbounded(inputs)
        {
            differences.explain(|domain, found| {
                let is_marked = marked[found.result].on(found.device).get(found.whole).taint != 0;
                // No factoring turns one infinity into the other.
                let is_infinite = |it| !domain.is_finite(it) && !domain.is_nan(it);
                is_marked
                    && found.actual.taint & taint::POISON == 0
                    && !(is_infinite(found.expected) && is_infinite(found.actual))
            });
        }
        if !differences.unexplained.is_empty() {
            for replaced in partition.rounded(reference).replacements() {
                let mut run = partition.start(inputs, choices, None);
                (run.replaced_constants, run.replacing) = replaced;
                if let Ok(restored) = partition.finish(&run, inputs, choices) {
                    differences.explain_by_constants(&restored);
                }
                if differences.unexplained.is_empty() {
                    break;
                }
            }
        }
        if !differences.unexplained.is_empty() && partition.sites.iter().any(pads_with_a_variable) {
            differences.explain(|_, found| found.actual.taint & taint::INITIAL_VALUE != 0);
        }
        let sites = || reference.sites.iter().chain(&partition.sites);
        if !differences.unexplained.is_empty() && sites().any(compares_bits) {
            let mode = Mode::new(Arithmetic::AsWritten, reference.options.seed);
            let written = Inputs { mode, tensors: inputs.tensors.clone(), ..*inputs };
            let rounded = reference.finish(&reference.start(&written, None), &written);
            rounded.iter().for_each(|it| differences.explain_by_rounding(it));
            let rounded =
                partition.finish(&partition.start(&written, choices, None), &written, choices);
            rounded.iter().for_each(|it| differences.explain_by_actual_rounding(it));
        }
        for key in 0..self.noisy_runs(inputs) {
            if !differences.unexplained.is_empty()
                && let Ok(noisy) = reference.finish(&reference.start(inputs, Some(key)), inputs)
            {
                differences.explain_by_expected(&noisy);
            }
            if differences.unexplained.is_empty() {
                break;
            }
            if let Ok(noisy) =
                partition.finish(&partition.start(inputs, choices, Some(key)), inputs, choices)
            {
                differences.explain_by_actual(&noisy);
            }
        }
        Ok(differences)
    }
}
