//! A program without its shardings, for a compiler to run on one device.
//!
//! A manual computation's body is written out once for each device, and its collectives become
//! plain ops between those copies.

use std::collections::HashMap;
use std::mem::{replace, take};

use shardcheck_ir::ops::{Collective, ManualComputation, ReplicaGroups};
use shardcheck_ir::{
    Axes, Builder, ElementType, Mesh, Module, Op, OpKind, Region, Sharding, Value,
};

use super::{Writer, grid};

/// A manual computation is not written out to more values than this.
const MAX_NEW_VALUES: usize = 100_000;

/// The same program for one device, with its entry named `main`. `None` if it has a manual
/// computation that is too long to write out, or that communicates in an unusual way.
///
/// ```
/// let program = shardcheck_ir::parse(
///     r#"sdy.mesh @mesh = <["x"=2]>
///     func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
///       %0 = sdy.reshard %a <@mesh, [{"x"}]> : tensor<4xf32>
///       return %0 : tensor<4xf32>
///     }"#,
/// )?;
/// let unsharded = shardcheck::target::unsharded(&program).unwrap();
/// assert!(!unsharded.to_string().contains("sdy"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unsharded(program: &Module) -> Option<Module> {
    let mut plain = super::with_main(program, program.entry()?);
    let mut has_devices = false;
    plain.walk(&mut |op| has_devices |= matches!(op.kind, OpKind::ManualComputation(_)));
    if has_devices {
        let entry = plain.entry()?;
        shardcheck_passes::inline_calls(&mut plain, entry, |_| true).ok()?;
        shardcheck_passes::remove_unreachable_functions(&mut plain);
    }
    let meshes = take(&mut plain.meshes);
    plain.partitions = None;
    for slot in &mut plain.functions {
        let body = take(&mut slot.body);
        let mut copies = Copies {
            meshes: &meshes,
            devices: program.device_count(),
            most_values: 2 * slot.values.len() + MAX_NEW_VALUES,
            out: Writer::new(slot.clone()),
            of: body.arguments.iter().map(|&argument| (argument, vec![argument])).collect(),
        };
        let returns = copies.inline(&body, 1)?.concat();
        *slot = copies.out.function;
        slot.body = Region { ops: copies.out.ops, returns, ..body };
        slot.values.iter_mut().for_each(|value| value.sharding = None);
        slot.results.iter_mut().for_each(|result| result.sharding = None);
    }
    Some(plain)
}

struct Copies<'a> {
    meshes: &'a [Mesh],
    devices: usize,
    most_values: usize,
    out: Writer,
    /// Each value's copies: one, or in a manual computation one for each device.
    of: HashMap<Value, Vec<Value>>,
}

fn involves_devices(op: &Op) -> bool {
    op.kind.communicates()
        || matches!(op.kind, OpKind::PartitionId | OpKind::ManualComputation(_))
        || op.regions.iter().flat_map(|region| &region.ops).any(involves_devices)
}

impl Copies<'_> {
    fn copy(&self, value: Value, device: usize) -> Value {
        let copies = &self.of[&value];
        copies[device % copies.len()]
    }

    fn all(&self, values: &[Value], count: usize) -> Vec<Vec<Value>> {
        let copies = |&value| (0..count).map(|device| self.copy(value, device)).collect();
        values.iter().map(copies).collect()
    }

    /// Gives each of `values` `count` new copies, and lists them.
    fn define(&mut self, values: &[Value], count: usize) -> Vec<Value> {
        for &value in values {
            let ty = self.out.function.ty(value).clone();
            self.of.insert(value, self.out.values(vec![ty; count]).to_vec());
        }
        self.all(values, count).concat()
    }

    /// Writes the region's ops `count` times, and gives the copies of what it returns.
    fn inline(&mut self, region: &Region, count: usize) -> Option<Vec<Vec<Value>>> {
        for op in &region.ops {
            self.out.origin = op.origin;
            let results = self.op(op, count)?;
            self.of.extend(op.results.iter().copied().zip(results));
            (self.out.function.values.len() < self.most_values).then_some(())?;
        }
        Some(self.all(&region.returns, count))
    }

    fn op(&mut self, op: &Op, count: usize) -> Option<Vec<Vec<Value>>> {
        use OpKind::*;
        let operands = self.all(&op.operands, count);
        match &op.kind {
            ShardingGroup { .. } => Some(Vec::new()),
            ShardingConstraint | Reshard | SdyCollective(_) | PropagationBarrier { .. } => {
                Some(operands)
            }
            NamedComputation { .. } => {
                self.of.extend(op.regions[0].arguments.iter().copied().zip(operands));
                self.inline(&op.regions[0], count)
            }
            ManualComputation(manual) => self.manual(op, manual, count),
            PartitionId if count > 1 => {
                let id = |device| self.out.scalar(ElementType::U32, device as i128);
                Some(vec![(0..count).map(id).collect()])
            }
            Collective(collective) if count > 1 => {
                operands.iter().map(|copies| self.collective(op, collective, copies)).collect()
            }
            While | If | Case if count == 1 || involves_devices(op) => {
                self.in_step(op, &operands, count)
            }
            _ if involves_devices(op) && op.kind != PartitionId => None,
            _ => {
                self.define(&op.results, count);
                (0..count).for_each(|device| self.write_for(op, device));
                Some(self.all(&op.results, count))
            }
        }
    }

    /// One device's copy of an op that needs no other device.
    fn write_for(&mut self, op: &Op, device: usize) {
        use OpKind::*;
        let captures = op.captures();
        let mut new = op.clone();
        new.placement = None;
        new.rule = None;
        new.operands.iter_mut().chain(&mut new.results).for_each(|it| *it = self.copy(*it, device));
        for region in &mut new.regions {
            let function = &mut self.out.function;
            *region = shardcheck_passes::copy_region(region, |old| {
                function.new_value(function.ty(old).clone(), None)
            });
            region.walk_uses_mut(&mut |value| {
                if captures.contains(value) {
                    *value = self.copy(*value, device);
                }
            });
            region.walk_regions_mut(&mut |inner| {
                inner.ops.retain(|op| !matches!(op.kind, ShardingGroup { .. }))
            });
            region.walk_mut(&mut |op| {
                op.placement = None;
                op.rule = None;
                // A reshape to the same shape hands its operand on, as they do.
                if let ShardingConstraint | Reshard | SdyCollective(_) | PropagationBarrier { .. } =
                    op.kind
                {
                    op.kind = Reshape;
                }
            });
        }
        self.out.ops.push(new);
    }

    /// One loop or branch for all devices. Those that communicate in it go the first one's way.
    fn in_step(
        &mut self,
        op: &Op,
        operands: &[Vec<Value>],
        count: usize,
    ) -> Option<Vec<Vec<Value>>> {
        let is_loop = op.kind == OpKind::While;
        let operands = if is_loop { operands.concat() } else { vec![operands[0][0]] };
        let mut new = Op::new(op.kind.clone(), &operands, &self.define(&op.results, count));
        new.origin = op.origin;
        for (index, region) in op.regions.iter().enumerate() {
            let outer = take(&mut self.out.ops);
            let arguments = self.define(&region.arguments, count);
            let mut returns = self.inline(region, count)?.concat();
            if is_loop && index == 0 {
                returns.truncate(1);
            }
            new.regions.push(Region { arguments, ops: replace(&mut self.out.ops, outer), returns });
        }
        self.out.ops.push(new);
        Some(self.all(&op.results, count))
    }

    /// The manual axes of each dimension. `None` for partial values, or a mesh of other devices.
    fn split(&self, sharding: &Sharding, manual: &ManualComputation) -> Option<Vec<Axes>> {
        let of_manual = |axes: &Axes| -> Axes {
            let is_manual = |axis| manual.manual_axes.iter().any(|whole| whole.axis == axis);
            axes.iter().copied().filter(|part| is_manual(part.axis)).collect()
        };
        let spans = self.meshes[sharding.mesh.0 as usize].size() == self.devices;
        (spans && of_manual(&sharding.unreduced).is_empty())
            .then(|| sharding.dims.iter().map(|dim| of_manual(&dim.axes)).collect())
    }

    fn manual(
        &mut self,
        op: &Op,
        manual: &ManualComputation,
        count: usize,
    ) -> Option<Vec<Vec<Value>>> {
        let body = &op.regions[0];
        for ((&operand, sharding), &argument) in
            op.operands.iter().zip(&manual.in_shardings).zip(&body.arguments)
        {
            let mut pieces = self.all(&[operand], self.devices).concat();
            let mesh = &self.meshes[sharding.mesh.0 as usize];
            for (dim, axes) in self.split(sharding, manual)?.iter().enumerate() {
                let length = self.out.function.ty(argument).shape()[dim];
                for (piece, index) in pieces.iter_mut().zip(grid::indices(mesh, axes)) {
                    *piece = self.out.slice(*piece, dim, index * length, length);
                }
            }
            self.of.insert(argument, pieces);
        }
        let mut results = self.inline(body, self.devices)?;
        for (copies, &result) in results.iter_mut().zip(&op.results) {
            let sharding = self.out.function.sharding(result)?.clone();
            let mesh = &self.meshes[sharding.mesh.0 as usize];
            for (dim, axes) in self.split(&sharding, manual)?.iter().enumerate() {
                for group in grid::groups(mesh, axes) {
                    let parts = Vec::from_iter(group.iter().map(|&device| copies[device]));
                    let whole = self.out.concatenate(&parts, dim);
                    group.iter().for_each(|&device| copies[device] = whole);
                }
            }
            copies.truncate(count);
        }
        Some(results)
    }

    /// `None` unless they name each partition once.
    fn groups(&self, collective: &Collective) -> Option<Vec<Vec<usize>>> {
        let participants = collective.participants().filter(|all| all.channel_id > 0)?;
        let groups = match &participants.replica_groups {
            ReplicaGroups::Listed(groups) => groups.clone(),
            ReplicaGroups::MeshAxes { mesh, axes } => {
                grid::groups(&self.meshes[mesh.0 as usize], axes)
            }
        };
        let mut named = groups.concat();
        named.sort_unstable();
        let is_even = groups.iter().all(|group| group.len() == groups[0].len());
        (is_even && named.into_iter().eq(0..self.devices)).then_some(groups)
    }

    fn combined(&mut self, op: &Op, parts: &[Value]) -> Option<Value> {
        let reducer = op.regions.first()?;
        let [Op { kind: OpKind::Binary(combiner), operands, results, .. }] = &reducer.ops[..]
        else {
            return None;
        };
        (operands[..] == reducer.arguments && results[..] == reducer.returns).then_some(())?;
        let element = self.out.ty(results[0]).element;
        let parts = Vec::from_iter(parts.iter().map(|&part| self.out.convert(part, element)));
        parts.into_iter().reduce(|sum, next| self.out.binary(*combiner, sum, next))
    }

    /// The part of `value` along `dim` that falls to one member of a group.
    fn share(&mut self, value: Value, dim: usize, member: usize, members: usize) -> Value {
        let length = self.out.ty(value).shape[dim] / members;
        self.out.slice(value, dim, member * length, length)
    }

    fn collective(
        &mut self,
        op: &Op,
        collective: &Collective,
        copies: &[Value],
    ) -> Option<Vec<Value>> {
        let ty = self.out.function.ty(copies[0]).as_tensor()?.clone();
        let mut results = copies.to_vec();
        if let Collective::Permute { source_target_pairs, channel_id: 1.. } = collective {
            results.fill(self.out.constant(shardcheck_ir::Literal::from_integers(ty, [0])));
            for &(source, target) in source_target_pairs {
                *results.get_mut(target)? = *copies.get(source)?;
            }
            return Some(results);
        }
        for group in self.groups(collective)? {
            let parts = Vec::from_iter(group.iter().map(|&device| copies[device]));
            let common = match *collective {
                Collective::AllGather { all_gather_dim, .. } => {
                    self.out.concatenate(&parts, all_gather_dim)
                }
                Collective::AllReduce { .. } | Collective::ReduceScatter { .. } => {
                    self.combined(op, &parts)?
                }
                Collective::Broadcast { .. } | Collective::AllToAll { .. } => parts[0],
                _ => return None,
            };
            for (member, &device) in group.iter().enumerate() {
                results[device] = match *collective {
                    Collective::ReduceScatter { scatter_dimension, .. } => {
                        self.share(common, scatter_dimension, member, group.len())
                    }
                    Collective::AllToAll { split_dimension, concat_dimension, .. } => {
                        let share = |&part| self.share(part, split_dimension, member, group.len());
                        let shares = Vec::from_iter(parts.iter().map(share));
                        self.out.concatenate(&shares, concat_dimension)
                    }
                    _ => common,
                };
            }
        }
        Some(results)
    }
}

#[cfg(test)]
mod tests {
    use shardcheck_ir::{Layouts, PerDevice};
    use shardcheck_oracle::{Judgement, Options, Reference};

    use crate::campaign::Programs;

    #[test]
    fn manual_computations_written_out_compute_the_same() {
        let all = (0..600).map(|index| Programs::default().get(index));
        let manual = all.filter(|program| program.to_string().contains("sdy.manual_computation"));
        let mut agreed = 0;
        for program in manual.take(40) {
            let Some(plain) = super::unsharded(&program) else { continue };
            let plain = shardcheck_ir::parse(&plain.to_string()).unwrap();
            let mut whole = Layouts::of(&plain).unwrap();
            whole.device_count = program.device_count();
            let options = Options::default();
            let reference = Reference::new(&program, &options).unwrap();
            match reference.judge(&PerDevice::new(plain, whole)) {
                Judgement::Agree(_) => agreed += 1,
                Judgement::Inconclusive(_) => {}
                other => panic!("{other:?} on {program}"),
            }
        }
        assert!(agreed >= 20, "{agreed}");
    }
}
