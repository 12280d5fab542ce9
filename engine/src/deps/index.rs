//! Finds, among many regions of one buffer, the few that may meet a given one.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::linear::{Terms, span};
use super::region::Region;

/// Up to this many regions are simply scanned.
const FEW: usize = 12;

/// A map from regions to `T`.
pub(super) struct RegionIndex<T> {
    slots: Vec<Option<(Arc<Region>, T)>>,
    free: Vec<usize>,
    /// Made when `slots` outgrows [`FEW`].
    search: Option<Box<Search>>,
}

#[derive(Default)]
struct Search {
    exact: FxHashMap<Arc<Region>, usize>,
    /// By symbolic offset, outermost stride and the span's order of magnitude.
    groups: FxHashMap<(Terms, i128, u32), Group>,
}

/// From a start and a slot to the phase, or from a phase and a slot to the start.
type Sorted = BTreeMap<(i128, usize), i128>;

/// Regions of a like shape. Rows are told apart by where they start; columns, whose extents all
/// overlap, by their phase: the start modulo the outermost stride.
#[derive(Default)]
struct Group {
    by_start: Sorted,
    by_phase: Sorted,
    max_span: i128,
    max_width: i128,
}

fn key(region: &Region) -> (Terms, i128, u32) {
    let period = region.lattice.axes.last().map_or(1, |axis| axis.0);
    (region.terms.clone(), period, region.lattice.span().leading_zeros())
}

/// How far the region's phases reach past that of its start.
fn width(region: &Region, period: i128) -> i128 {
    span(region.lattice.axes.iter().filter(|axis| axis.0 % period != 0))
}

impl<T> Default for RegionIndex<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), free: Vec::new(), search: None }
    }
}

impl<T> RegionIndex<T> {
    pub fn iter(&self) -> impl Iterator<Item = &(Arc<Region>, T)> {
        self.slots.iter().flatten()
    }

    pub fn slot(&mut self, slot: usize) -> &mut (Arc<Region>, T) {
        self.slots[slot].as_mut().expect("a slot that was found is filled")
    }

    pub fn find(&self, region: &Region) -> Option<usize> {
        match &self.search {
            Some(search) => search.exact.get(region).copied(),
            None => {
                self.slots.iter().position(|slot| slot.as_ref().is_some_and(|s| *s.0 == *region))
            }
        }
    }

    /// Adds a region that is not yet here.
    pub fn insert(&mut self, region: Arc<Region>, value: T) {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.reserve_exact(usize::from(self.slots.is_empty()));
            self.slots.push(None);
            self.slots.len() - 1
        });
        if self.search.is_none() && slot == FEW {
            let search = self.search.insert(Box::default());
            let earlier = self.slots.iter().flatten().enumerate();
            earlier.for_each(|(slot, (region, _))| search.insert(region, slot));
        }
        if let Some(search) = &mut self.search {
            search.insert(&region, slot);
        }
        self.slots[slot] = Some((region, value));
    }

    pub fn remove(&mut self, slot: usize) {
        if let (Some((region, _)), Some(search)) = (self.slots[slot].take(), &mut self.search) {
            search.remove(&region, slot);
        }
        self.free.push(slot);
    }

    /// The slots of the regions that meet `region`.
    pub fn meeting(&self, region: &Region) -> Vec<usize> {
        let mut slots = match &self.search {
            Some(search) => search.candidates(region),
            None => (0..self.slots.len()).collect(),
        };
        slots.retain(|&slot| self.slots[slot].as_ref().is_some_and(|held| held.0.meets(region)));
        slots
    }
}

impl Search {
    fn insert(&mut self, region: &Arc<Region>, slot: usize) {
        self.exact.insert(region.clone(), slot);
        let key = key(region);
        let start = region.lattice.start;
        let period = key.1;
        let group = self.groups.entry(key).or_default();
        group.by_start.insert((start, slot), start.rem_euclid(period));
        if period > 1 {
            group.by_phase.insert((start.rem_euclid(period), slot), start);
        }
        group.max_span = group.max_span.max(region.lattice.span());
        group.max_width = group.max_width.max(width(region, period));
    }

    fn remove(&mut self, region: &Region, slot: usize) {
        self.exact.remove(region);
        let key = key(region);
        let start = region.lattice.start;
        let Some(group) = self.groups.get_mut(&key) else { return };
        group.by_start.remove(&(start, slot));
        group.by_phase.remove(&(start.rem_euclid(key.1), slot));
        if group.by_start.is_empty() {
            self.groups.remove(&key);
        }
    }

    fn candidates(&self, region: &Region) -> Vec<usize> {
        let start = region.lattice.start;
        let span = region.lattice.span();
        let mut found = Vec::new();
        for (&(ref terms, period, _), group) in &self.groups {
            if *terms != region.terms {
                found.extend(group.by_start.keys().map(|key| key.1));
                continue;
            }
            // A region that meets this one has its start, and its phase, in these ranges.
            let starts = start - group.max_span..=start + span;
            let arc = group.max_width + width(region, period);
            let from = (start - group.max_width).rem_euclid(period);
            let phases = [from..=from + arc, from - period..=from - period + arc];
            let ends = [group.by_start.first_key_value(), group.by_start.last_key_value()];
            let [first, last] = ends.map(|entry| entry.map_or(0, |(key, _)| key.0));
            let share_by_start = (group.max_span + span + 1) as f64 / (last - first + 1) as f64;
            if arc + 1 < period && ((arc + 1) as f64 / period as f64) < share_by_start {
                let near = phases.iter().flat_map(|range| within(&group.by_phase, range));
                found.extend(near.filter(|(_, start)| starts.contains(start)).map(|entry| entry.0));
            } else {
                let in_phase = |phase: &i128| phases.iter().any(|range| range.contains(phase));
                let near = within(&group.by_start, &starts).filter(|(_, phase)| in_phase(phase));
                found.extend(near.map(|entry| entry.0));
            }
        }
        found
    }
}

/// The slots whose first coordinate is in `range`, each with its second.
fn within(sorted: &Sorted, range: &RangeInclusive<i128>) -> impl Iterator<Item = (usize, i128)> {
    sorted
        .range((*range.start(), 0)..=(*range.end(), usize::MAX))
        .map(|(key, other)| (key.1, *other))
}
