//! What the earlier steps of a block did to one buffer, as far as later steps can still meet it.

use std::mem;
use std::sync::Arc;

use smallvec::{SmallVec, smallvec};

use super::index::RegionIndex;
use super::region::Region;

/// A write at an unknown offset hides no earlier access. One that meets more than this many is
/// taken to write everything, which keeps a long run of them linear.
const MAX_UNCERTAIN: usize = 64;

type Steps = SmallVec<[usize; 2]>;

/// The reads of one region.
struct Reads {
    readers: Steps,
    /// The writes that those readers waited for.
    sources: Steps,
    /// The writes to part of the region since. They come after `readers`, and so after `sources`:
    /// a new reader need wait for nothing else.
    overwriters: Steps,
}

#[derive(Default)]
pub(super) struct History {
    reads: RegionIndex<Reads>,
    writes: RegionIndex<usize>,
}

impl History {
    /// Records a read, and gives the steps whose writes it must wait for.
    pub fn read(&mut self, step: usize, region: &Arc<Region>) -> Steps {
        if let Some(slot) = self.reads.find(region) {
            let (_, reads) = self.reads.slot(slot);
            if !reads.overwriters.is_empty() {
                reads.sources = mem::take(&mut reads.overwriters);
                reads.readers.clear();
            }
            reads.readers.push(step);
            return reads.sources.clone();
        }
        let written = self.writes.meeting(region).into_iter();
        let sources: Steps = written.map(|slot| self.writes.slot(slot).1).collect();
        let reads =
            Reads { readers: smallvec![step], sources: sources.clone(), overwriters: Steps::new() };
        self.reads.insert(region.clone(), reads);
        sources
    }

    /// Records a write, and tells `wait` each step that it must follow and whether that one wrote.
    pub fn write(&mut self, step: usize, region: &Arc<Region>, wait: &mut impl FnMut(usize, bool)) {
        let written = self.writes.meeting(region);
        let read = self.reads.meeting(region);
        let mut uncertain = 0;
        for slot in written {
            let (earlier, writer) = self.writes.slot(slot);
            wait(*writer, true);
            uncertain += usize::from(earlier.terms != region.terms);
            if region.covers(earlier) {
                self.writes.remove(slot);
            }
        }
        for slot in read {
            let (earlier, reads) = self.reads.slot(slot);
            reads.readers.iter().for_each(|&reader| wait(reader, false));
            reads.overwriters.push(step);
            uncertain += usize::from(earlier.terms != region.terms);
            if region.covers(earlier) {
                self.reads.remove(slot);
            }
        }
        self.writes.insert(region.clone(), step);
        if uncertain > MAX_UNCERTAIN {
            self.write(step, &Region::whole().into(), wait);
        }
    }

    /// Each access that no later one hides: its region, its step and whether it wrote.
    pub fn live(&self) -> impl Iterator<Item = (&Region, usize, bool)> {
        let reads = self.reads.iter().flat_map(|(region, reads)| {
            reads.readers.iter().map(move |&step| (&**region, step, false))
        });
        reads.chain(self.writes.iter().map(|(region, step)| (&**region, *step, true)))
    }
}
