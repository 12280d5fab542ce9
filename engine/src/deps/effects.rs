//! What an op without regions does to memory and to channels.

use std::sync::Arc;

use shardcheck_ir::buffer::{Kind, Op, Touch, Type, Value};

use super::linear::Linear;
use super::places::{Place, Places, Root};
use super::region::Region;
use super::steps::Walker;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Mode {
    Read,
    Write,
    Free,
    /// A put or a get, which keeps its order among its like.
    Channel,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Access {
    pub root: Root,
    pub region: Arc<Region>,
    pub mode: Mode,
}

impl Access {
    pub fn whole(root: Root, mode: Mode) -> Self {
        Self { root, region: Region::whole().into(), mode }
    }
}

/// Dialects whose ops touch nothing but their operands.
const CONTAINED: [&str; 9] =
    ["arith", "math", "index", "complex", "ub", "tensor", "vector", "linalg", "bufferization"];

impl<'a> Walker<'a> {
    /// The op's accesses, or `None` if it only computes values.
    pub(super) fn accesses(&mut self, op: &'a Op) -> Option<Vec<Access>> {
        let places = &self.places;
        let program = self.program;
        let regions = &mut self.regions;
        let mut all = Vec::new();
        let mut add = |place: &Place, mode| {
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
            buffers.map(|&value| places.place(value)).collect()
        };
        let anything = Place::within(Root::ANY);
        match &op.kind {
            Kind::Alloc { stack: false, .. } | Kind::WaitAll => return Some(all),
            Kind::Dealloc(buffer) => add(&Place::within(places.place(*buffer).root), Mode::Free),
            Kind::Element { buffer, indices, map, stored } => {
                let place = places.place(*buffer);
                let offset = match map {
                    Some(map) => {
                        Places::address(&place, map.results.iter().map(|r| places.affine(r, map)))
                    }
                    None => Places::address(&place, indices.iter().map(|&i| places.integer(i))),
                };
                let mode = if stored.is_some() { Mode::Write } else { Mode::Read };
                add(&Place { root: place.root, offset, axes: Vec::new() }, mode);
            }
            Kind::Copy { source, target } => {
                add(&places.place(*source), Mode::Read);
                add(&places.place(*target), Mode::Write);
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
                add(&places.transfer(source), Mode::Read);
                add(&places.transfer(target), Mode::Write);
            }
            Kind::Put { channel, indices, source: window, .. }
            | Kind::Get { channel, indices, target: window } => {
                let puts = matches!(op.kind, Kind::Put { .. });
                add(&places.transfer(window), if puts { Mode::Read } else { Mode::Write });
                all.push(self.queue(channel, puts, indices));
            }
            Kind::Other { touch: Some(Touch { buffer, writes, vector, .. }), .. } => {
                let mut place = Place::clone(&places.place(*buffer));
                if let Some((indices, shape)) = vector {
                    place.offset =
                        Places::address(&place, indices.iter().map(|&i| places.integer(i)));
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
        let places = &mut self.places;
        let ends =
            self.channels.entry(name).or_insert_with(|| [(); 2].map(|()| places.new_root(0)));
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
                offset.plus(stride, &places.integer(index)?)
            });
        let region = offset.map_or_else(Region::whole, |offset| Region::new(offset, []));
        Access { root, region: region.into(), mode: Mode::Channel }
    }
}

/// Whether an op that is known only by name touches nothing but its operands.
pub(super) fn is_contained(name: &str) -> bool {
    name.split_once('.').is_some_and(|(dialect, _)| CONTAINED.contains(&dialect))
}
