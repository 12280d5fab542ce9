//! Finds, among many regions of one buffer, the few that may meet a given one.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::linear::{Terms, span};
use super::region::Region;

/// Up to this many regions are simply scanned.
const FEW: usize = 12;

/// A map from regions to `T`.
pub(super) struct RegionIndex<T> {
    slots: Vec<Option<(Region, T)>>,
    free: Vec<usize>,
    /// Made when `slots` outgrows [`FEW`].
    search: Option<Box<Search>>,
}

#[derive(Default)]
struct Search {
    exact: FxHashMap<Region, usize>,
    /// By symbolic offset, outermost stride and the span's order of magnitude.
    groups: FxHashMap<(Terms, i128, u32), Group>,
}

/// Regions of a like shape. Rows are told apart by where they start; columns, whose extents all
/// overlap, by their phase: the start modulo the outermost stride.
#[derive(Default)]
struct Group {
    by_start: BTreeSet<(i128, usize)>,
    by_phase: BTreeSet<(i128, usize)>,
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
    pub fn iter(&self) -> impl Iterator<Item = &(Region, T)> {
        self.slots.iter().flatten()
    }

    pub fn slot(&mut self, slot: usize) -> &mut (Region, T) {
        self.slots[slot].as_mut().expect("a slot that was found is filled")
    }

    pub fn find(&self, region: &Region) -> Option<usize> {
        match &self.search {
            Some(search) => search.exact.get(region).copied(),
            None => {
                self.slots.iter().position(|slot| slot.as_ref().is_some_and(|s| s.0 == *region))
            }
        }
    }

    /// Adds a region that is not yet here.
    pub fn insert(&mut self, region: Region, value: T) {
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
    fn insert(&mut self, region: &Region, slot: usize) {
        self.exact.insert(region.clone(), slot);
        let (key, start) = (key(region), region.lattice.start);
        let period = key.1;
        let group = self.groups.entry(key).or_default();
        group.by_start.insert((start, slot));
        if period > 1 {
            group.by_phase.insert((start.rem_euclid(period), slot));
        }
        group.max_span = group.max_span.max(region.lattice.span());
        group.max_width = group.max_width.max(width(region, period));
    }

    fn remove(&mut self, region: &Region, slot: usize) {
        self.exact.remove(region);
        let (key, start) = (key(region), region.lattice.start);
        let Some(group) = self.groups.get_mut(&key) else { return };
        group.by_start.remove(&(start, slot));
        group.by_phase.remove(&(start.rem_euclid(key.1), slot));
        if group.by_start.is_empty() {
            self.groups.remove(&key);
        }
    }

    fn candidates(&self, region: &Region) -> Vec<usize> {
        let (start, span) = (region.lattice.start, region.lattice.span());
        let mut found = Vec::new();
        for ((terms, period, _), group) in &self.groups {
            let mut gather = |set: &BTreeSet<(i128, usize)>, from, to| {
                found.extend(set.range((from, 0)..=(to, usize::MAX)).map(|entry| entry.1));
            };
            let starts = [group.by_start.first(), group.by_start.last()];
            let [first, last] = starts.map(|entry| entry.map_or(0, |entry| entry.0));
            let arc = group.max_width + width(region, *period) + 1;
            let share_by_start = (group.max_span + span + 1) as f64 / (last - first + 1) as f64;
            if *terms != region.terms {
                gather(&group.by_start, first, last);
            } else if arc < *period && (arc as f64 / *period as f64) < share_by_start {
                let from = (start - group.max_width).rem_euclid(*period);
                gather(&group.by_phase, from, from + arc - 1);
                gather(&group.by_phase, from - period, from - period + arc - 1);
            } else {
                gather(&group.by_start, start - group.max_span, start + span);
            }
        }
        found
    }
}
