//! What an op without regions does to memory and to channels.

use std::sync::Arc;

use shardcheck_ir::buffer::{Kind, Op, Touch, Type, Value};

use super::Walker;
use crate::deps::access::{Access, Mode};
use crate::deps::linear::Linear;
use crate::deps::region::Region;
use crate::deps::views::{Facts, Root, StridedView};

/// Dialects whose ops touch nothing but their operands.
const CONTAINED: [&str; 9] =
    ["arith", "math", "index", "complex", "ub", "tensor", "vector", "linalg", "bufferization"];

impl<'a> Walker<'a> {
    /// The op's accesses, or `None` if it only computes values.
    pub(super) fn accesses(&mut self, op: &'a Op) -> Option<Vec<Access>> {
        let facts = &self.facts;
        let program = self.program;
        let regions = &mut self.regions;
        let mut all = Vec::new();
        let mut add = |place: &StridedView, mode| {
            let mode = if place.root == Root::ANY { Mode::Write } else { mode };
            all.extend(place.region().map(|region| {
                // Most programs have few distinct regions, and sharing them keeps the steps small.
                let region = regions.get(&region).cloned().unwrap_or_else(|| {
                    let new = Arc::new(region);
                    regions.insert(new.clone());
                    new
                });
                Access { root: place.root, region, mode }
            }));
        };
        let buffers = |values: &[Value]| -> Vec<_> {
            let buffers =
                values.iter().filter(|&&value| program.type_of(value).as_memref().is_some());
            buffers.map(|&value| facts.view_of(value)).collect()
        };
        let anything = StridedView::within(Root::ANY);
        match &op.kind {
            Kind::Alloc { stack: false, .. } | Kind::WaitAll => return Some(all),
            Kind::Dealloc(buffer) => {
                add(&StridedView::within(facts.view_of(*buffer).root), Mode::Free)
            }
            Kind::Element { buffer, indices, map, stored } => {
                let place = facts.view_of(*buffer);
                let offset = match map {
                    Some(map) => {
                        Facts::address(&place, map.results.iter().map(|r| facts.affine(r, map)))
                    }
                    None => Facts::address(&place, indices.iter().map(|&i| facts.integer(i))),
                };
                let mode = if stored.is_some() { Mode::Write } else { Mode::Read };
                add(&StridedView { root: place.root, offset, axes: Vec::new() }, mode);
            }
            Kind::Copy { source, target } => {
                add(&facts.view_of(*source), Mode::Read);
                add(&facts.view_of(*target), Mode::Write);
            }
            Kind::Compute { name, ins, outs, captures, .. } => {
                let ins = buffers(ins);
                let outs = buffers(outs);
                let captures = buffers(captures);
                if ins.len() + outs.len() + captures.len() == 0 {
                    return None;
                }
                let accumulates =
                    name.starts_with("linalg.") && !matches!(&name[7..], "fill" | "copy");
                let read_outs = outs.iter().filter(|_| accumulates);
                ins.iter().chain(read_outs).for_each(|place| add(place, Mode::Read));
                outs.iter().chain(&captures).for_each(|place| add(place, Mode::Write));
            }
            Kind::Call { callee, .. } if self.uncontained.contains(callee.as_str()) => {
                add(&anything, Mode::Write)
            }
            Kind::Call { arguments, .. } => {
                for place in buffers(arguments) {
                    add(&place, Mode::Read);
                    add(&place, Mode::Write);
                }
            }
            Kind::Dma { target, source } => {
                add(&facts.transfer(source), Mode::Read);
                add(&facts.transfer(target), Mode::Write);
            }
            Kind::Put { channel, indices, source: window, .. }
            | Kind::Get { channel, indices, target: window } => {
                let puts = matches!(op.kind, Kind::Put { .. });
                add(&facts.transfer(window), if puts { Mode::Read } else { Mode::Write });
                all.push(self.queue(channel, puts, indices));
            }
            Kind::Other { touch: Some(Touch { buffer, writes, vector, .. }), .. } => {
                let mut place = StridedView::clone(&facts.view_of(*buffer));
                if let Some((indices, shape)) = vector {
                    place.offset =
                        Facts::address(&place, indices.iter().map(|&i| facts.integer(i)));
                    let mut sizes = shape.iter().rev();
                    place
                        .axes
                        .iter_mut()
                        .rev()
                        .for_each(|axis| axis.1 = Some(*sizes.next().unwrap_or(&1)));
                }
                add(&place, if *writes { Mode::Write } else { Mode::Read });
            }
            Kind::Other { name, operands, .. } if is_contained(name) => {
                if operands.iter().any(|&value| *program.type_of(value) == Type::Unknown)
                    && name.starts_with("vector.")
                {
                    add(&anything, Mode::Write);
                }
                buffers(operands).iter().for_each(|place| add(place, Mode::Write));
                return Some(all).filter(|all| !all.is_empty());
            }
            Kind::Constant { .. }
            | Kind::Integer { .. }
            | Kind::Compare { .. }
            | Kind::Select { .. }
            | Kind::Convert { .. }
            | Kind::AffineMin(_)
            | Kind::AffineMax(_)
            | Kind::Delinearize { .. }
            | Kind::Alloc { .. }
            | Kind::Global(_)
            | Kind::Dim { .. } => return None,
            _ => add(&anything, Mode::Write),
        }
        Some(all)
    }

    /// One end of one queue of a channel array, as if the array were a buffer.
    fn queue(&mut self, name: &'a str, puts: bool, indices: &[Value]) -> Access {
        let facts = &mut self.facts;
        let ends = self.channels.entry(name).or_insert_with(|| [(); 2].map(|()| facts.new_root(0)));
        let root = ends[usize::from(puts)];
        // Queues that this numbering confuses are merely ordered without need.
        let strides = [1, 1 << 10, 1 << 20, 1 << 30].into_iter().cycle();
        // Along a dimension in which a broadcast has one queue, every index names it.
        let spread =
            self.program.channel(name).and_then(|channel| channel.broadcast_shape.as_ref());
        let counts = |axis| spread.and_then(|shape| shape.get(axis)) != Some(&1);
        let strides =
            strides.enumerate().map(|(axis, stride)| if counts(axis) { stride } else { 0 });
        let offset =
            indices.iter().zip(strides).try_fold(Linear::default(), |offset, (&index, stride)| {
                offset.plus(stride, &facts.integer(index)?)
            });
        let region = offset.map_or_else(Region::whole, |offset| Region::new(offset, []));
        Access { root, region: region.into(), mode: Mode::Channel }
    }
}

/// Whether an op that is known only by name touches nothing but its operands.
pub(super) fn is_contained(name: &str) -> bool {
    name.split_once('.').is_some_and(|(dialect, _)| CONTAINED.contains(&dialect))
}
