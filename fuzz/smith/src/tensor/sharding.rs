//! Meshes, shardings, and the steps that are about them.

use shardcheck_ir::ops::{BinaryOp, Dot};
use shardcheck_ir::{
    Axes, AxisRef, Builder, Dims, ElementType, Mesh, MeshId, Op, OpKind, Sharding, TensorType,
    Value,
};

use super::generator::Generator;
use crate::dice::Dice;
pub(super) use crate::legality::shards;

const NAMES: [&str; 4] = ["a", "b", "c", "d"];
const OTHER_NAMES: [&str; 4] = ["p", "q", "r", "s"];

/// One mesh, and sometimes a second: of the same devices in another order, or along other axes.
pub(crate) fn meshes(dice: &mut Dice, max_devices: usize) -> Vec<Mesh> {
    let usual: [&[usize]; 10] =
        [&[2], &[2, 2], &[2, 3], &[4], &[2, 2, 2], &[2, 2], &[3], &[2, 4], &[3, 2], &[6]];
    let long: [&[usize]; 6] = [&[8], &[2, 8], &[12], &[16], &[7], &[8, 3]];
    let mut sizes = match dice.range(0..=19) {
        15..19 => (0..dice.range(1..=4)).map(|_| dice.pick(&[2, 1, 2, 3, 4, 5, 6])).collect(),
        19 => dice.pick(&long).to_vec(),
        _ => dice.pick(&usual).to_vec(),
    };
    while sizes.len() > 1 && sizes.iter().product::<usize>() > max_devices {
        sizes.pop();
    }
    sizes[0] =
        if sizes.iter().all(|&size| size == 1) { 2 } else { sizes[0] }.min(max_devices.max(1));
    let count = dice.sometimes(8, 2..=2, 1);
    let mesh = |index: usize| {
        let mut mesh =
            Mesh::new(["mesh", "other"][index], NAMES.into_iter().zip(sizes.iter().copied()));
        if index == 1 && dice.chance(30) {
            let others = if sizes.len() > 1 && dice.chance(50) {
                dice.shuffled(sizes.clone())
            } else {
                vec![mesh.size()]
            };
            mesh = Mesh::new("other", OTHER_NAMES.into_iter().zip(others));
        } else if index == 1 || dice.chance(20) {
            mesh.device_ids = Some(dice.shuffled(0..mesh.size()))
                .filter(|order| !order.is_sorted())
                .unwrap_or_default();
        }
        mesh
    };
    (0..count).map(mesh).collect()
}

/// Shardy wants two parts of an axis that meet written as one.
fn push(axes: &mut Axes, part: AxisRef) {
    match axes.last_mut() {
        Some(last) if last.axis == part.axis && last.pre_size * last.size == part.pre_size => {
            last.size *= part.size
        }
        _ => axes.push(part),
    }
}

impl Generator<'_, '_> {
    /// The axes that are not manual.
    pub(super) fn free_axes(&self) -> Vec<AxisRef> {
        let mesh = &self.module.meshes[0];
        (0..mesh.axes.len())
            .map(|axis| mesh.axis(axis))
            .filter(|axis| !self.manual_axes.contains(axis))
            .collect()
    }

    /// In a signature, JAX has only even shardings along whole axes.
    pub(super) fn sharding(&mut self, shape: &[usize], in_signature: bool) -> Sharding {
        let grids = self.module.meshes.iter().take_while(|mesh| !mesh.axes.is_empty()).count();
        let mesh = if self.manual_axes.is_empty() { self.dice.range(0..=grids - 1) } else { 0 };
        self.sharding_on(mesh, shape, in_signature)
    }

    fn sharding_on(&mut self, mesh: usize, shape: &[usize], in_signature: bool) -> Sharding {
        let mut axes = self.module.meshes[mesh].all_axes();
        axes.retain(|axis| !self.manual_axes.contains(axis));
        let mut parts = Vec::new();
        for whole in axes {
            match whole.size {
                4 | 6 | 8 | 12 | 16 if !in_signature && self.dice.chance(self.style.sub_axes) => {
                    let major = self.dice.pick(&[2, whole.size / 2]);
                    parts.extend([
                        AxisRef { size: major, ..whole },
                        AxisRef { pre_size: major, size: whole.size / major, ..whole },
                    ]);
                }
                _ => parts.push(whole),
            }
        }
        let even = in_signature || !self.dice.chance(self.style.uneven);
        let mut sharding = Sharding::replicated(MeshId(mesh as u32), shape.len());
        let mut unused = Vec::new();
        for part in self.dice.shuffled(parts) {
            let has_room = |&dim: &usize| {
                !even
                    || shape[dim]
                        .is_multiple_of(shards(&sharding.dims[dim].axes) * part.size as usize)
            };
            match self
                .dice
                .any((0..shape.len()).filter(has_room))
                .filter(|_| self.dice.chance(self.style.density))
            {
                Some(dim) => push(&mut sharding.dims[dim].axes, part),
                None => unused.push(part),
            }
        }
        for dim in &mut sharding.dims {
            dim.open = self.dice.chance(self.style.open);
            if (dim.open || !dim.axes.is_empty()) && self.dice.chance(self.style.prioritised) {
                dim.priority = Some(self.dice.range(0..=2) as u32);
            }
        }
        unused.sort_unstable();
        let marked: Vec<_> = self.dice.subset(unused, self.style.open / 3);
        marked.into_iter().for_each(|part| push(&mut sharding.replicated, part));
        sharding
    }

    /// A constraint or a reshard.
    pub(super) fn marked(&mut self, kind: OpKind, value: Value, sharding: Sharding) -> Value {
        let result = self.like(kind, &[value]);
        self.function.values[result.index()].sharding = Some(sharding);
        result
    }

    pub(super) fn constrained(&mut self, value: Value) -> Value {
        let sharding = self.sharding(&self.ty(value).shape, false);
        self.marked(OpKind::ShardingConstraint, value, sharding)
    }

    /// `value`, which this many times in a hundred gets a constraint, or a sharding on its own op.
    pub(super) fn annotated(&mut self, value: Value, percent: usize) -> Value {
        if self.ty(value).rank() == 0
            || self.function.sharding(value).is_some()
            || !self.dice.chance(percent)
        {
            return value;
        }
        let is_own = |op: &Op| op.results[..] == [value] && op.kind.name().starts_with("stablehlo");
        if !self.ops.last().is_some_and(is_own) || !self.dice.chance(25) {
            return self.constrained(value);
        }
        self.function.values[value.index()].sharding =
            Some(self.sharding(&self.ty(value).shape, false));
        value
    }

    /// `value`, with all free axes on one dimension.
    pub(super) fn split_along(&mut self, value: Value, dim: usize) -> Value {
        let mut sharding = Sharding::replicated(MeshId(0), self.ty(value).rank());
        sharding.dims[dim].axes = self.dice.shuffled(self.free_axes()).into();
        self.marked(OpKind::ShardingConstraint, value, sharding)
    }

    /// A mesh without axes: of one device, or else a placeholder for any mesh.
    fn bare_mesh(&mut self, device: Option<usize>) -> MeshId {
        let name = device.map_or("empty".into(), |device| format!("only_{device}"));
        let mut mesh = Mesh::new::<&str>(&name, []);
        mesh.device_ids.extend(device);
        let meshes = &mut self.module.meshes;
        let place = meshes.iter().position(|it| *it == mesh).unwrap_or(meshes.len());
        meshes.extend((place == meshes.len()).then_some(mesh));
        MeshId(place as u32)
    }
}

pub(super) fn closed(mut sharding: Sharding) -> Sharding {
    sharding.replicated.clear();
    sharding.dims.iter_mut().for_each(|dim| (dim.open, dim.priority) = (false, None));
    sharding
}

pub(super) fn reshard(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = b.ty(x).shape;
    let from = if b.dice.chance(60) { b.constrained(x) } else { x };
    let kind = b.dice.pick(&[OpKind::ShardingConstraint, OpKind::Reshard]);
    let sharding = closed(b.sharding(&shape, false));
    Some(b.marked(kind, from, sharding))
}

/// An op on one device, or a constraint on a mesh that is left to be chosen.
pub(super) fn single_device(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|_| b.manual_axes.is_empty())?;
    if b.dice.chance(40) {
        let mut sharding = Sharding::replicated(b.bare_mesh(None), ty.rank());
        sharding.dims.iter_mut().for_each(|dim| dim.open = b.dice.chance(70));
        return Some(b.marked(OpKind::ShardingConstraint, x, sharding));
    }
    let result = if b.dice.chance(30) {
        super::calls::ruled(b, x)?
    } else {
        let (op, other) = (b.combiner(ty.element), b.operand(ty));
        b.binary(op, x, other)
    };
    let device = b.dice.range(0..=b.module.meshes[0].size() - 1);
    b.function.values[result.index()].sharding =
        Some(Sharding::new(b.bare_mesh(Some(device)), Vec::new()));
    Some(result)
}

pub(super) fn group(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.rank() > 0)?;
    let other = b.operand(ty);
    b.groups += 1;
    [x, other].iter().for_each(|&member| {
        b.ops.push(Op::new(OpKind::ShardingGroup { group_id: b.groups }, &[member], &[]))
    });
    let op = b.combiner(b.ty(x).element);
    Some(b.binary(op, x, other))
}

/// As JAX's explicit mode writes it: a sum over a split dimension that stays partial for a while.
pub(super) fn unreduced(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.element != ElementType::Bool)?;
    let split = closed(b.sharding(&ty.shape, true));
    let dim = b.dice.any((0..ty.rank()).filter(|&dim| shards(&split.dims[dim].axes) > 1))?;
    let mut partial = split.clone();
    let mut shape = ty.shape.clone();
    shape.remove(dim);
    partial.unreduced = partial.dims.remove(dim).axes;
    partial.unreduced.sort_unstable();
    let result = TensorType { shape, ..ty.clone() };
    let mut value = match b.dice.range(0..=2) {
        2 if !b.isolated => b.argument(result),
        1 => {
            let operands = [
                b.marked(OpKind::ShardingConstraint, x, split),
                b.identity(BinaryOp::Add, ty.element),
            ];
            let body = b.reducer(&[BinaryOp::Add], &[ty.element]);
            b.op_with(
                OpKind::Reduce { dimensions: Dims::from_slice(&[dim]) },
                &operands,
                vec![body],
                [result],
            )[0]
        }
        _ => {
            let vector = b.input(TensorType::new(&[ty.shape[dim]], ty.element));
            let along = Sharding::new(split.mesh, vec![split.dims[dim].clone()]);
            let operands = [
                b.marked(OpKind::ShardingConstraint, x, split),
                b.marked(OpKind::ShardingConstraint, vector, along),
            ];
            let dot = Dot {
                lhs_contracting_dimensions: Dims::from_slice(&[dim]),
                rhs_contracting_dimensions: Dims::from_slice(&[0]),
                ..Dot::default()
            };
            b.op(OpKind::Dot(Box::new(dot)), &operands, result)
        }
    };
    b.function.values[value.index()].sharding = Some(partial.clone());
    if b.dice.chance(30) {
        value = b.binary(BinaryOp::Add, value, value);
        b.function.values[value.index()].sharding = Some(partial.clone());
    }
    if !b.isolated && b.steps_left == 0 && b.pool.is_empty() && b.dice.chance(50) {
        return Some(value);
    }
    let reduced = closed(b.sharding_on(partial.mesh.0 as usize, &b.ty(value).shape, false));
    Some(b.marked(OpKind::Reshard, value, reduced))
}
