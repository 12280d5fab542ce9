//! Choices drawn from a fuzzer's bytes. Once those run out, every choice is the simplest.

use std::ops::RangeInclusive;

use arbitrary::Unstructured;

/// Enough for a program of some thirty steps.
pub(crate) const BYTES: usize = 2048;

/// SplitMix64's finaliser.
pub(crate) fn mix(mut z: u64) -> u64 {
    z = (z ^ z >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    z = (z ^ z >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    z ^ z >> 31
}

/// The bytes for program `index` of a campaign. They depend on nothing else.
pub fn bytes(seed: u64, index: u64) -> Vec<u8> {
    let start = mix(mix(seed) ^ mix(!index));
    let word =
        |step: u64| mix(start.wrapping_add(step.wrapping_mul(0x9E37_79B9_7F4A_7C15))).to_le_bytes();
    (0..BYTES as u64 / 8).map(word).collect::<Vec<_>>().into_flattened()
}

pub(crate) struct Dice<'a, 'b>(pub &'a mut Unstructured<'b>);

impl Dice<'_, '_> {
    pub(crate) fn range(&mut self, range: RangeInclusive<usize>) -> usize {
        let least = *range.start();
        self.0.int_in_range(least..=least.max(*range.end())).unwrap_or(least)
    }

    pub(crate) fn signed(&mut self, least: i64, greatest: i64) -> i64 {
        least + self.range(0..=(greatest - least).max(0) as usize) as i64
    }

    /// True this many times in a hundred.
    pub(crate) fn chance(&mut self, percent: usize) -> bool {
        self.range(0..=255) + percent * 256 / 100 >= 256
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.range(0..=items.len() - 1)].clone()
    }

    /// `None` if there are no items.
    pub(crate) fn any<T: Clone>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<_> = items.into_iter().collect();
        (!items.is_empty()).then(|| self.pick(&items))
    }

    /// `usual`, or this many times in a hundred something in `range`.
    pub(crate) fn sometimes(
        &mut self,
        percent: usize,
        range: RangeInclusive<usize>,
        usual: usize,
    ) -> usize {
        if self.chance(percent) { self.range(range) } else { usual }
    }

    pub(crate) fn shuffled<T>(&mut self, items: impl IntoIterator<Item = T>) -> Vec<T> {
        let mut items: Vec<_> = items.into_iter().collect();
        for index in 1..items.len() {
            items.swap(index, index - self.range(0..=index));
        }
        items
    }

    pub(crate) fn subset<T, C: FromIterator<T>>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        percent: usize,
    ) -> C {
        items.into_iter().filter(|_| self.chance(percent)).collect()
    }
}
