//! Whole tensors as pieces on devices, and manual computations, which go from one to the other.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, ManualComputation};
use shardcheck_ir::{Axes, AxisRef, ElementType, Mesh, Reduction, Sharding};

use super::collective::{Groups, entry};
use super::{Context, Frame, Held, Machine, Step, leaves};
use crate::affine::{Affine, Int, Ints};
use crate::claim::{Claim, Monoid, Symbol};
use crate::devices::{self, Grid};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// How a tensor lies on the devices.
pub struct Placement {
    /// For each element of each piece, its flat index in the whole tensor, or padding.
    pub indices: Tensor,
    /// The devices whose partial values make up one piece.
    pub unreduced: Option<(Groups, Reduction)>,
}

pub type Placements = FxHashMap<(Vec<usize>, Option<(Mesh, Sharding)>), Rc<Placement>>;

pub fn monoid_of(reduction: Reduction, element: ElementType) -> Result<Monoid, Stop> {
    let op = match reduction {
        Reduction::Sum => BinaryOp::Add,
        Reduction::Max => BinaryOp::Maximum,
        Reduction::Min => BinaryOp::Minimum,
    };
    Monoid::of(op, element).ok_or(Stop::Unsupported("has partial values without an order"))
}

fn split_axes(sharding: &Sharding) -> Axes {
    sharding.dims.iter().flat_map(|dim| dim.axes.iter().copied()).collect()
}

impl<'m> Machine<'m> {
    pub(super) fn placement(
        &mut self,
        shape: &[usize],
        sharding: Option<&Sharding>,
        meshes: &[Mesh],
    ) -> Result<Rc<Placement>, Stop> {
        let mesh = |sharding: &Sharding| {
            meshes.get(sharding.mesh.0 as usize).ok_or(Stop::IllFormed("names no mesh"))
        };
        let sharding =
            sharding.map(|sharding| Ok((mesh(sharding)?.clone(), sharding.clone()))).transpose()?;
        let key = (shape.to_vec(), sharding);
        if let Some(known) = self.placements.get(&key) {
            return Ok(known.clone());
        }
        let placement = Rc::new(self.place(shape, key.1.as_ref())?);
        self.placements.insert(key, placement.clone());
        Ok(placement)
    }

    fn place(
        &mut self,
        shape: &[usize],
        sharding: Option<&(Mesh, Sharding)>,
    ) -> Result<Placement, Stop> {
        let whole = self.spread(shape);
        let mut local = whole.clone();
        let mut shards = Vec::new();
        let mut holder = None;
        let mut unreduced = None;
        match sharding {
            Some((mesh, _)) if mesh.is_maximal() => holder = Some(mesh.device_ids[0] as Int),
            Some((mesh, sharding))
                if devices::size(&split_axes(sharding)) * devices::size(&sharding.unreduced)
                    > 1 =>
            {
                let grid = Grid::new(mesh, self.processes.count())?;
                if sharding.dims.len() != shape.len() {
                    return Err(Stop::IllFormed("has a layout of another rank"));
                }
                for (dim, split) in
                    (1..).zip(&sharding.dims).filter(|(_, split)| devices::size(&split.axes) > 1)
                {
                    local[dim] = shape[dim - 1].div_ceil(devices::size(&split.axes)) as Int;
                    shards.push((
                        dim,
                        self.by_device(1, |device, _| grid.rank(device, &split.axes) as Int)?,
                    ));
                }
                if devices::size(&sharding.unreduced) > 1 {
                    unreduced = Some((
                        self.tabulate_groups(&grid.groups(&sharding.unreduced))?,
                        sharding.reduction,
                    ));
                }
            }
            _ => {}
        }
        if holder.is_some_and(|holder| holder >= self.devices()) {
            return Err(Stop::IllFormed("names a device that does not exist"));
        }
        let indices = self.algebra.tabulate(&local, |_, window| {
            let mut at = window.coordinates(&local)?;
            let mut is_held = holder
                .map_or(Ok(true), |holder| at[0].offset(-holder).is_index(1, window.counts))?;
            for (dim, table) in &shards {
                let shard = entry(table, &at[..1], window.counts)?;
                at[*dim].add_scaled(&shard, local[*dim]);
                is_held = is_held && at[*dim].is_index(whole[*dim], window.counts)?;
            }
            Ok(if is_held {
                Claim::affine(Affine::from_digits(&at[1..], &whole[1..]))
            } else {
                Claim::of(Symbol::Padding)
            })
        })?;
        Ok(Placement { indices, unreduced })
    }

    /// Each device's piece of its own copy of `whole`.
    pub(super) fn cut(&mut self, whole: &Tensor, indices: &Tensor) -> Result<Tensor, Stop> {
        let size = whole.shape[1..].iter().product();
        let local = indices.shape[1..].iter().product();
        self.algebra.tabulate_like(indices, |_, window| {
            let index = indices.under(window)?;
            let Some(within) = index.as_affine() else { return Ok(index) };
            let device = window.position.divide(local, window.counts)?.0;
            whole.table.read(&device.times(size).plus(within), window.counts)
        })
    }

    /// Gives each device the combination of the partial values of its piece.
    pub(super) fn complete(
        &mut self,
        pieces: &Tensor,
        placement: &Placement,
        element: ElementType,
    ) -> Result<Tensor, Stop> {
        let Some((groups, reduction)) = &placement.unreduced else { return Ok(pieces.clone()) };
        let shape = [pieces.shape[0], pieces.shape[1..].iter().product(), groups.size];
        let flat = pieces.reshaped(&shape[..2]);
        let whole = self.algebra.fold(
            &shape,
            2,
            monoid_of(*reduction, element)?,
            Precision::of(element),
            |_, window| {
                let at = window.coordinates(&shape)?;
                flat.read(
                    &[groups.member(&at[0], &at[2], window.counts)?, at[1].clone()],
                    window.counts,
                )
            },
        )?;
        Ok(whole.reshaped(&pieces.shape))
    }

    /// A sharding along the manual axes alone.
    fn manual_part(
        &self,
        manual: &ManualComputation,
        sharding: Option<&Sharding>,
    ) -> Option<Sharding> {
        let mut sharding = sharding.filter(|it| !self.module.mesh(it.mesh).is_maximal())?.clone();
        let is_manual =
            |axis: &mut AxisRef| manual.manual_axes.iter().any(|own| own.axis == axis.axis);
        sharding.dims.iter_mut().for_each(|dim| dim.axes.retain(is_manual));
        sharding.unreduced.retain(is_manual);
        Some(sharding)
    }

    /// Of the devices that share a sum, the first gets it all.
    fn enter_manual(&mut self, whole: &Tensor, placement: &Placement) -> Result<Tensor, Stop> {
        let pieces = self.cut(whole, &placement.indices)?;
        let Some((groups, Reduction::Sum)) = &placement.unreduced else { return Ok(pieces) };
        self.algebra.tabulate(&pieces.shape, |_, window| {
            let rank = groups.rank(&window.coordinates(&pieces.shape)?[0], window.counts)?;
            if rank.is_index(1, window.counts)? {
                pieces.under(window)
            } else {
                Ok(Claim::integer(0))
            }
        })
    }

    /// Takes each block from the first device that has it.
    fn assemble(
        &mut self,
        pieces: &Tensor,
        whole: &[Int],
        sharding: &Sharding,
        manual_axes: &[AxisRef],
    ) -> Result<Tensor, Stop> {
        let grid = Grid::new(self.module.mesh(sharding.mesh), self.processes.count())?;
        let axes = split_axes(sharding);
        let owners = self.by_device(devices::size(&axes), |device, block| {
            grid.peer(grid.peer(device, manual_axes, 0), &axes, block) as Int
        })?;
        let blocks: Ints =
            sharding.dims.iter().map(|dim| devices::size(&dim.axes) as Int).collect();
        let dims = blocks.iter().zip(&pieces.shape[1..]);
        if !dims.clone().map(|(count, length)| count * length).eq(whole[1..].iter().copied()) {
            return Err(Stop::Unsupported("has uneven shards"));
        }
        let shape: Ints = [whole[0]]
            .into_iter()
            .chain(dims.flat_map(|(&count, &length)| [count, length]))
            .collect();
        let assembled = self.algebra.tabulate(&shape, |_, window| {
            let at = window.coordinates(&shape)?;
            let block = Affine::from_digits(
                &Vec::from_iter(at.iter().skip(1).step_by(2).cloned()),
                &blocks,
            );
            let mut within = Vec::from_iter(at.iter().step_by(2).cloned());
            within[0] = entry(&owners, &[at[0].clone(), block], window.counts)?;
            pieces.read(&within, window.counts)
        })?;
        Ok(assembled.reshaped(whole))
    }

    pub(super) fn manual_computation(
        &mut self,
        step: Step<'m>,
        manual: &ManualComputation,
        frame: &mut Frame<'m>,
        mut operands: Vec<Held>,
    ) -> Result<Vec<Held>, Stop> {
        let meshes = &self.module.meshes;
        for ((held, &value), sharding) in
            operands.iter_mut().zip(&step.op.operands).zip(&manual.in_shardings)
        {
            if let Held::Tensor(whole) = held {
                let sharding = self.manual_part(manual, Some(sharding));
                let placement =
                    self.placement(step.function.ty(value).shape(), sharding.as_ref(), meshes)?;
                *whole = self.enter_manual(whole, &placement)?;
            }
        }
        let mut results = self.region(
            frame,
            &step.op.regions[0],
            operands,
            Context { is_manual: true, ..self.context },
        )?;
        let shardings = manual
            .in_shardings
            .iter()
            .chain(step.op.results.iter().filter_map(|&it| step.function.sharding(it)));
        let mesh =
            shardings.map(|it| it.mesh).find(|&mesh| !self.module.mesh(mesh).axes.is_empty());
        for (held, &value) in results.iter_mut().zip(&step.op.results) {
            let shape = step.function.ty(value).shape();
            let (Held::Tensor(pieces), Some(mesh)) = (&*held, mesh) else {
                for tensor in leaves(std::slice::from_ref(held)) {
                    self.algebra.is_uniform(&tensor)?.then_some(()).ok_or(REPLICAS_DIFFER)?;
                }
                continue;
            };
            let sharding = self
                .manual_part(manual, step.function.sharding(value))
                .filter(|it| !self.module.mesh(it.mesh).axes.is_empty());
            let sharding = sharding.unwrap_or_else(|| Sharding::replicated(mesh, shape.len()));
            let placement = self.placement(shape, Some(&sharding), meshes)?;
            let pieces = self.complete(pieces, &placement, step.element(value))?;
            self.algebra.sealed(&pieces)?;
            let whole =
                self.assemble(&pieces, &self.spread(shape), &sharding, &manual.manual_axes)?;
            let again = self.cut(&whole, &placement.indices)?;
            self.algebra.are_equal(&pieces, &again)?.then_some(()).ok_or(REPLICAS_DIFFER)?;
            *held = Held::Tensor(whole);
        }
        Ok(results)
    }
}

const REPLICAS_DIFFER: Stop = Stop::Unsupported("declares replicas that are not proved equal");
