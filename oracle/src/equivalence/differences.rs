//! The elements on which two runs differ, and whether rounding explains them.

use std::rc::Rc;

use shardcheck_ir::{Layouts, TensorType};

use super::judgement::mesh_map;
use super::reference::{Inputs, Origin, Reference};
use super::{Fault, Witness};
use crate::distributed::{Classes, Distributed};
use crate::layout::Placement;
use crate::number::{Domain, Element, Mode};
use crate::offsets::{OUTSIDE, unravel};
use crate::taint::{self, Taint};

/// A difference is explained once noise moves its element by this part of it.
const MARGIN: f64 = 8.0;
/// The same for a rounding that is known and not guessed at.
const ROUNDING_MARGIN: f64 = 1.5;
/// Not every constant is traced to its origin, and those that are may cancel in some element. So a gap
/// that is some times less than f32 resolves may be as many times their effect, up to this many.
const FAINT: f64 = 64.0;
/// Noise flips a near tie about every other run, so this many leave none unseen.
pub(super) const NOISY_RUNS: u64 = 24;

/// One element of a result, on a class of devices that all hold the same piece.
#[derive(Clone, Copy)]
pub(super) struct Difference {
    pub(super) result: usize,
    pub(super) device: usize,
    /// Its offset in the device's piece, and in the whole result.
    local: usize,
    pub(super) whole: usize,
    pub(super) expected: Element,
    pub(super) actual: Element,
    pub(super) gap: f64,
}

pub(super) struct Differences {
    pub(super) domains: Vec<Domain>,
    classes: Vec<Option<Rc<Classes>>>,
    pub(super) unexplained: Vec<Difference>,
    pub(super) explained: Vec<Difference>,
    /// The elements that rest on a promise which the devices break.
    pub(super) promised: Vec<Difference>,
    /// The marks on the devices' elements that were compared.
    pub(super) taint: Taint,
}

impl Differences {
    /// Compares every device's piece of each result, leaving out padding and what is open.
    pub(super) fn new(
        expected: &[Distributed],
        actual: &[Distributed],
        placements: &[Placement],
        types: &[TensorType],
        mode: Mode,
    ) -> Self {
        let domains = types.iter().map(|ty| mode.domain(ty.element)).collect();
        let mut found = Self {
            domains,
            classes: Vec::new(),
            unexplained: Vec::new(),
            explained: Vec::new(),
            promised: Vec::new(),
            taint: 0,
        };
        for (result, ((expected, actual), placement)) in
            expected.iter().zip(actual).zip(placements).enumerate()
        {
            let classes =
                Classes::common([expected.classes(), actual.classes(), placement.classes.as_ref()]);
            match &classes {
                Some(classes) => classes
                    .firsts()
                    .for_each(|device| found.add(result, device, expected, actual, placement)),
                None => found.add(result, 0, expected, actual, placement),
            }
            found.classes.push(classes);
        }
        found
    }

    fn add(
        &mut self,
        result: usize,
        device: usize,
        expected: &Distributed,
        actual: &Distributed,
        placement: &Placement,
    ) {
        let expected = expected.on(device);
        let actual = actual.on(device);
        let domain = &self.domains[result];
        for (local, &whole) in
            placement.offsets(device).iter().enumerate().filter(|(_, whole)| **whole != OUTSIDE)
        {
            let expected = expected.get(whole as usize);
            let actual = actual.get(local);
            let whole = whole as usize;
            if expected.taint != 0 {
                continue;
            }
            self.taint |= actual.taint;
            let found = || Difference {
                result,
                device,
                local,
                whole,
                expected,
                actual,
                gap: domain.gap(expected, actual),
            };
            if !domain.same(expected, actual) {
                self.unexplained.push(found());
            }
            if actual.taint & (taint::PROMISE | taint::TIES) != 0 {
                self.promised.push(found());
            }
        }
    }

    pub(super) fn explain(&mut self, explains: impl Fn(&Domain, &Difference) -> bool) {
        let domains = &self.domains;
        self.explained.extend(
            self.unexplained.extract_if(.., |found| explains(&domains[found.result], found)),
        );
    }

    /// `noisy` are the unsharded program's results in a noisy run.
    pub(super) fn explain_by_expected(&mut self, noisy: &[Distributed]) {
        self.explain_by_source(noisy, MARGIN);
    }

    /// `rounded` are its results in its own types.
    pub(super) fn explain_by_rounding(&mut self, rounded: &[Distributed]) {
        self.explain_by_source(rounded, ROUNDING_MARGIN);
    }

    fn explain_by_source(&mut self, moved: &[Distributed], margin: f64) {
        self.explain(|domain, found| {
            let moved = moved[found.result].on(found.device).get(found.whole);
            found.gap <= margin * domain.gap(found.expected, moved)
        });
    }

    /// `noisy` are the per-device program's.
    pub(super) fn explain_by_actual(&mut self, noisy: &[Distributed]) {
        self.explain_by_moved(noisy, |_, _| MARGIN);
    }

    /// `rounded` are its results in its own types.
    pub(super) fn explain_by_actual_rounding(&mut self, rounded: &[Distributed]) {
        self.explain_by_moved(rounded, |_, _| ROUNDING_MARGIN);
    }

    /// `restored` are its results with some constants as they were before they were rounded.
    pub(super) fn explain_by_constants(&mut self, restored: &[Distributed]) {
        self.explain_by_moved(restored, |domain, found| {
            let resolved = f64::from(f32::EPSILON) * domain.size(found.actual);
            if found.gap * FAINT <= resolved {
                FAINT
            } else {
                ROUNDING_MARGIN.max(resolved / found.gap)
            }
        });
    }

    fn explain_by_moved(&mut self, moved: &[Distributed], margin: fn(&Domain, &Difference) -> f64) {
        self.explain(|domain, found| {
            found.gap
                <= margin(domain, found)
                    * domain
                        .gap(found.actual, moved[found.result].on(found.device).get(found.local))
        });
    }

    /// The first unexplained difference, with the others of its result counted.
    pub(super) fn witness(
        &self,
        reference: &Reference,
        layouts: &Layouts,
        inputs: &Inputs,
    ) -> Option<Box<Witness>> {
        let first = self.unexplained.first()?;
        let result = first.result;
        let domain = &self.domains[first.result];
        let all = || self.unexplained.iter().filter(|found| found.result == result);
        let mut elements: Vec<usize> = all().map(|found| found.whole).collect();
        elements.sort_unstable();
        elements.dedup();
        let class = |device: usize| {
            self.classes[result].as_ref().map_or(0, |classes| classes.class_of[device])
        };
        let mut wrong = vec![false; layouts.device_count];
        all().for_each(|found| wrong[class(found.device) as usize] = true);
        let ty = &reference.signature.results[result];
        Some(Box::new(Witness {
            fault: if first.actual.taint & taint::POISON != 0 {
                Fault::Padding
            } else {
                Fault::Value
            },
            result,
            name: reference.result_name(result),
            device: first.device,
            index: unravel(first.whole, &ty.shape),
            expected: domain.show(first.expected),
            actual: domain.show(first.actual),
            differing: elements.len(),
            elements: ty.elements(),
            wrong_devices: (0..layouts.device_count)
                .filter(|&device| wrong[class(device) as usize])
                .collect(),
            mesh: mesh_map(layouts, result),
            arithmetic: inputs.mode.arithmetic,
            round: describe(reference, inputs),
            first_divergence: None,
            cause: None,
            step: None,
            step_alone: false,
            contradicts_proof: false,
            is_outlier: false,
            inputs: reference.literals(inputs),
        }))
    }
}

pub(super) fn describe(reference: &Reference, inputs: &Inputs) -> String {
    match inputs.origin {
        Origin::Drawn(round) => round.describe(&reference.roles),
        Origin::Made(_, probe) => probe.to_string(),
        Origin::Given(_) => "given".into(),
    }
}
