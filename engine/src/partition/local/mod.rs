//! Turns a program in which every op can run on pieces into the program that each device runs.
//!
//! Most ops only get smaller types. A piece's padding holds anything at all, so an op that would
//! let it reach a real element masks it first.

mod communicate;
mod emit;
mod indexing;
mod network;
mod reduction;
mod relayout;
mod window;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::{BinaryOp, Collective, ReplicaGroups};
use shardcheck_ir::{
    Axes, AxisRef, Builder, ElementType, Function, FunctionId, Literal, MeshId, Module, Op, OpKind,
    Origin, Piece, Region, Sharding, TensorType, Type, Value, ValueInfo,
};

use crate::axes;
use emit::{Block, Emitter};
use network::{Network, Split};

/// A collective of the per-device program.
pub(super) struct Written {
    pub function: usize,
    pub name: &'static str,
    pub axes: Option<(MeshId, Axes)>,
    pub bytes: usize,
    /// The name, the first result and the origin of the op that it was written for.
    pub cause: (String, Option<Value>, Origin),
    pub in_loop: bool,
}

/// What else to find out on the way.
#[derive(Default)]
pub(super) struct Record {
    pub pieces: Option<Vec<Piece>>,
    pub collectives: Option<Vec<Written>>,
    /// Each function's values as they were, kept if collectives are noted.
    pub global_values: Vec<Vec<ValueInfo>>,
}

pub(super) fn lower(module: &mut Module, device_count: usize, record: &mut Record) {
    let mut last_channel = 0;
    let mut longest = 0;
    for function in &module.functions {
        longest = function
            .values
            .iter()
            .flat_map(|value| value.ty.shape())
            .fold(longest, |longest, &size| size.max(longest));
        function.body.walk(&mut |op| match &op.kind {
            OpKind::Collective(Collective::Permute { channel_id, .. }) => {
                last_channel = last_channel.max(*channel_id)
            }
            OpKind::Collective(other) => {
                last_channel =
                    last_channel.max(other.participants().map_or(0, |all| all.channel_id))
            }
            _ => {}
        });
    }
    let mut network = Network {
        meshes: &module.meshes,
        device_count,
        last_channel,
        groups: FxHashMap::default(),
        written: Vec::new(),
    };
    // A halo's places reach a few times as far as a dimension does.
    let index = if longest < 1 << 28 { ElementType::I32 } else { ElementType::I64 };
    for (number, slot) in module.functions.iter_mut().enumerate() {
        let mut function = std::mem::replace(slot, Function::new("", false));
        let global = std::mem::take(&mut function.values);
        let body = std::mem::take(&mut function.body);
        function.values = global
            .iter()
            .map(|value| ValueInfo::new(piece_type(&value.ty, value.sharding.as_ref()), None))
            .collect();
        function
            .results
            .iter_mut()
            .for_each(|result| result.ty = piece_type(&result.ty, result.sharding.take().as_ref()));
        let emitter = Emitter {
            origin: function.origin,
            function,
            block: Block::default(),
            index,
            network: &mut network,
        };
        let renamed = (0..global.len() as u32).map(Value).collect();
        let mut lowering = Lowering {
            emit: emitter,
            global: &global,
            renamed,
            scalars: FxHashMap::default(),
            number,
            record,
            in_loop: false,
            in_manual: false,
        };
        let body = lowering.region(body);
        *slot = lowering.emit.function;
        slot.body = body;
        record.global_values.extend(record.collectives.is_some().then_some(global));
    }
    if !network.names_axes() {
        module.meshes.clear();
    }
    module.partitions = Some(device_count);
    module.replicas = Some(1);
}

fn piece_type(ty: &Type, sharding: Option<&Sharding>) -> Type {
    let mut ty = ty.clone();
    if let (Type::Tensor(tensor), Some(sharding)) = (&mut ty, sharding) {
        tensor
            .shape
            .iter_mut()
            .zip(&sharding.dims)
            .for_each(|(size, dim)| *size = size.div_ceil(axes::count(&dim.axes)));
    }
    ty
}

struct Lowering<'a, 'm> {
    emit: Emitter<'a, 'm>,
    /// The values with their whole types and their shardings. Their pieces have the same numbers.
    global: &'a [ValueInfo],
    /// Where a piece is some other value.
    renamed: Vec<Value>,
    /// The scalar constants so far.
    scalars: FxHashMap<Value, Literal>,
    number: usize,
    record: &'a mut Record,
    in_loop: bool,
    /// Whether values are whole only along the free axes.
    in_manual: bool,
}

impl<'a> Lowering<'a, '_> {
    fn shape(&self, value: Value) -> &'a [usize] {
        self.global[value.index()].ty.shape()
    }

    fn sharding(&self, value: Value) -> Option<&'a Sharding> {
        self.global[value.index()].sharding.as_ref()
    }

    fn split(&self, value: Value, dim: usize) -> Option<Split<'a>> {
        let sharding = self.sharding(value)?;
        Some(Split { mesh: sharding.mesh, axes: &sharding.dims.get(dim)?.axes })
            .filter(|split| !split.axes.is_empty())
    }

    /// Each dimension of a value that has axes.
    fn splits(&self, value: Value) -> Vec<(usize, Split<'a>)> {
        (0..self.shape(value).len())
            .filter_map(|dim| Some((dim, self.split(value, dim)?)))
            .collect()
    }

    fn unreduced(&self, value: Value) -> &'a [AxisRef] {
        self.sharding(value).map_or(&[], |sharding| &sharding.unreduced)
    }

    fn piece(&self, value: Value) -> Value {
        self.renamed[value.index()]
    }

    fn inline(&mut self, region: Region) -> Vec<Value> {
        region.ops.into_iter().for_each(|op| self.op(op));
        region.returns.iter().map(|&value| self.piece(value)).collect()
    }

    fn region(&mut self, mut region: Region) -> Region {
        let outer = std::mem::take(&mut self.emit.block);
        let arguments = std::mem::take(&mut region.arguments);
        // Room for the collectives' helpers too, since growing copies every op.
        self.emit.block.ops.reserve(region.ops.len() * 3 / 2);
        let returns = self.inline(region);
        Region { arguments, ops: std::mem::replace(&mut self.emit.block, outer).ops, returns }
    }

    fn op(&mut self, mut op: Op) {
        if let OpKind::ManualComputation(_) | OpKind::NamedComputation { .. } = op.kind {
            return self.computation(op);
        }
        let outer = self.in_loop;
        self.in_loop |= op.kind == OpKind::While;
        op.regions =
            std::mem::take(&mut op.regions).into_iter().map(|region| self.region(region)).collect();
        self.in_loop = outer;
        (self.emit.origin, op.rule, op.placement) = (op.origin, None, None);
        let cause = self
            .record
            .collectives
            .is_some()
            .then(|| (op.kind.name().to_string(), op.results.first().copied(), op.origin));
        let results = op.results.clone();
        let first_new = self.emit.function.values.len();
        let is_source_op = !matches!(op.kind, OpKind::Reshard | OpKind::SdyCollective(_));
        let pieces = self.compute(op);
        results.iter().zip(pieces).for_each(|(result, piece)| self.renamed[result.index()] = piece);
        if is_source_op {
            self.tie(&results, first_new);
        }
        for (result, name, axes) in self.emit.network.written.drain(..) {
            let bytes = self.emit.function.ty(result).as_tensor().map_or(0, TensorType::bytes);
            let written = cause.clone().map(|cause| Written {
                function: self.number,
                name,
                axes,
                bytes,
                cause,
                in_loop: self.in_loop,
            });
            self.record
                .collectives
                .iter_mut()
                .zip(written)
                .for_each(|(all, written)| all.push(written));
        }
    }

    /// Notes the pieces that were computed for the op just lowered, as opposed to passed on.
    fn tie(&mut self, results: &[Value], first_new: usize) {
        let source = self.emit.origin.position;
        if self.in_manual || source.line == 0 || self.record.pieces.is_none() {
            return;
        }
        for (index, &result) in results.iter().enumerate() {
            let value = self.piece(result);
            if (value == result || value.index() >= first_new)
                && self.global[result.index()].ty.as_tensor().is_some()
            {
                let function = FunctionId(self.number as u32);
                let sharding = self.sharding(result).cloned();
                self.record.pieces.get_or_insert_default().push(Piece {
                    function,
                    value,
                    source,
                    result: index,
                    sharding,
                });
            }
        }
    }

    /// Its body already works on pieces.
    fn computation(&mut self, mut op: Op) {
        let body = op.regions.remove(0);
        body.arguments
            .iter()
            .zip(&op.operands)
            .for_each(|(argument, &operand)| self.renamed[argument.index()] = self.piece(operand));
        let outer = self.in_manual;
        self.in_manual |= matches!(op.kind, OpKind::ManualComputation(_));
        let returned = self.inline(body);
        self.in_manual = outer;
        op.results
            .iter()
            .zip(returned)
            .for_each(|(result, piece)| self.renamed[result.index()] = piece);
    }

    /// Writes the op itself, on `operands`.
    fn keep(&mut self, mut op: Op, operands: &[Value]) -> Vec<Value> {
        let results = op.results.to_vec();
        op.operands = operands.into();
        self.emit.block.ops.push(op);
        results
    }

    /// The pieces of the op's results. `op` still names the whole operands.
    fn compute(&mut self, mut op: Op) -> Vec<Value> {
        let pieces: Vec<_> = op.operands.iter().map(|&operand| self.piece(operand)).collect();
        let is_split = |&value: &Value| {
            self.sharding(value)
                .is_some_and(|sharding| sharding.dims.iter().any(|dim| !dim.axes.is_empty()))
        };
        let any_split = op.operands.iter().chain(&op.results).any(is_split);
        match &mut op.kind {
            OpKind::Reshard => vec![self.rename(op.operands[0], op.results[0])],
            OpKind::SdyCollective(collective) => {
                vec![self.relayout(collective, op.operands[0], op.results[0])]
            }
            OpKind::Collective(collective) => {
                self.list_groups(collective);
                let name = collective.name();
                self.emit
                    .network
                    .written
                    .extend(op.results.iter().map(|&result| (result, name, None)));
                self.keep(op, &pieces)
            }
            OpKind::Constant(literal) if literal.ty().rank() == 0 => {
                self.scalars.insert(op.results[0], literal.clone());
                self.keep(op, &pieces)
            }
            _ if !any_split => self.keep(op, &pieces),
            OpKind::Constant(literal) => vec![self.emit.constant(Literal::from_patterns(
                self.emit.ty(op.results[0]),
                literal.patterns().into(),
            ))],
            &mut OpKind::Iota { iota_dimension }
                if self.split(op.results[0], iota_dimension).is_some() =>
            {
                vec![self.iota(op.results[0], iota_dimension)]
            }
            OpKind::Reshape => vec![self.reshape(&op)],
            OpKind::Concatenate { dimension }
                if self.split(op.results[0], *dimension).is_some() =>
            {
                vec![self.concatenate(&op)]
            }
            OpKind::Slice(_)
            | OpKind::Pad(_)
            | OpKind::Reverse { .. }
            | OpKind::ReduceWindow { .. }
            | OpKind::Convolution(_) => self.windowed(op, pieces),
            OpKind::SelectAndScatter { .. } => vec![self.select_and_scatter(op, pieces)],
            OpKind::Dot(_) | OpKind::RaggedDot(_) => self.dot(op, pieces),
            OpKind::Reduce { .. } => self.reduce(op, pieces),
            OpKind::DynamicSlice | OpKind::DynamicUpdateSlice => {
                vec![self.dynamic_slice(op, pieces)]
            }
            OpKind::Gather(_) | OpKind::Scatter(_) => self.gather_or_scatter(op, pieces),
            _ => self.keep(op, &pieces),
        }
    }

    /// A per-device program may have no meshes for its groups to name.
    fn list_groups(&mut self, collective: &mut Collective) {
        let Some(participants) = collective.participants_mut() else { return };
        if let ReplicaGroups::MeshAxes { mesh, axes } = &participants.replica_groups {
            participants.replica_groups = ReplicaGroups::Listed(
                self.emit.network.groups(Split { mesh: *mesh, axes }).clone(),
            );
        }
    }

    fn iota(&mut self, result: Value, iota_dimension: usize) -> Value {
        let ty = self.emit.ty(result);
        let mut places = self.emit.op(
            OpKind::Iota { iota_dimension },
            &[],
            TensorType::new(&ty.shape, self.emit.index),
        );
        if let Some(split) = self.split(result, iota_dimension) {
            let first = self.emit.look_up(split, split.multiples(ty.shape[iota_dimension]));
            places = self.emit.binary(BinaryOp::Add, places, first);
        }
        self.emit.convert(places, ty.element)
    }
}
