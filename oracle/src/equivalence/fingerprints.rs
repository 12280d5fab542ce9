//! Which values two programs both compute. In exact arithmetic an element names the real number
//! that it stands for, however that was reached and wherever it is held.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::distributed::Distributed;
use crate::machine::{Event, Maker, Trace};
use crate::number::field;
use crate::tensor::Tensor;

/// How many elements of each piece stand for it.
const SAMPLES: usize = 4;

/// One traced run in exact arithmetic.
pub(super) struct Traced<'m> {
    pub(super) trace: Trace<'m>,
    pub(super) results: Vec<Distributed>,
}

/// Whether chance or a small integer could not have given this word.
fn is_telling(word: u64) -> bool {
    field::is_finite(word) && field::small_integer(word).is_none()
}

/// The results of an event that are floats and depend on the inputs.
fn floats<'a>(event: &'a Event) -> impl Iterator<Item = &'a Distributed> {
    let typed = event.results.iter().zip(&event.site.op.results);
    let is_float = |&value| {
        let ty = event.site.function.ty(value).as_tensor();
        ty.is_some_and(|ty| ty.element.integer_range().is_none())
    };
    typed.filter(move |(result, value)| result.degree.varies() && is_float(value)).map(|it| it.0)
}

/// Sampled elements of both programs, numbered.
pub(super) struct Fingerprints {
    numbers: FxHashMap<u64, u32>,
    /// For the source and then the per-device program: those in each result of its trace.
    held: [Vec<SmallVec<[u32; 4]>>; 2],
    arguments: Vec<SmallVec<[u32; 4]>>,
    /// For each number, whether the source has it, and whether the per-device program does.
    known: Vec<[bool; 2]>,
}

#[derive(Clone, Copy)]
pub(super) enum Side {
    Source,
    Devices,
}

impl Fingerprints {
    pub(super) fn new(traces: [&Trace; 2], arguments: &[Tensor]) -> Self {
        let mut numbers = FxHashMap::default();
        let values = |side: usize| traces[side].makers().flat_map(floats);
        for tensor in values(0).chain(values(1)).flat_map(Distributed::tensors) {
            let words = tensor.words();
            // Each stretch gives its first that tells, since most may be masked.
            let stretches = words.chunks(words.len().div_ceil(SAMPLES).max(1));
            for &word in stretches.filter_map(|it| it.iter().find(|&&word| is_telling(word))) {
                let next = numbers.len() as u32;
                numbers.entry(word).or_insert(next);
            }
        }
        let known = vec![[false; 2]; numbers.len()];
        let mut found = Self { numbers, held: Default::default(), arguments: Vec::new(), known };
        found.arguments = arguments.iter().map(|it| found.among(it.words().iter())).collect();
        for number in found.arguments.iter().flatten() {
            found.known[*number as usize] = [true; 2];
        }
        for (side, trace) in traces.iter().enumerate() {
            let mut held = vec![SmallVec::new(); trace.made];
            for value in values(side) {
                let Maker::Result(at) = value.maker else { continue };
                held[at as usize] = found.among(value.tensors().iter().flat_map(|it| it.words()));
                held[at as usize]
                    .iter()
                    .for_each(|&number| found.known[number as usize][side] = true);
            }
            found.held[side] = held;
        }
        found
    }

    pub(super) fn len(&self) -> usize {
        self.known.len()
    }

    fn among<'a>(&self, words: impl Iterator<Item = &'a u64>) -> SmallVec<[u32; 4]> {
        let mut numbers: SmallVec<_> =
            words.filter_map(|word| self.numbers.get(word).copied()).collect();
        numbers.sort_unstable();
        numbers.dedup();
        numbers
    }

    pub(super) fn of_argument(&self, at: usize) -> &[u32] {
        &self.arguments[at]
    }

    /// The numbers in one value, in order.
    pub(super) fn of(&self, side: Side, value: &Distributed) -> &[u32] {
        match value.maker {
            Maker::Result(at) => &self.held[side as usize][at as usize],
            Maker::Argument(at) => self.of_argument(at as usize),
            Maker::Unknown => &[],
        }
    }

    /// Whether this program computes that number too.
    pub(super) fn has(&self, side: Side, number: u32) -> bool {
        self.known[number as usize][side as usize]
    }
}
