//! Gives a compiler's output on global types the meaning of a per-device program.
//!
//! Each device holds the piece of each value that its sharding says. To run an op, a device puts
//! its pieces of the operands into blanks of the whole shapes, runs the op on those, and keeps its
//! piece of the result. That takes no sharding rule, and cannot make up for a missing collective:
//! a product along a split dimension comes out as a partial sum, and a halo as zeros. Only Shardy's
//! collectives, reshards and constraints, and a manual computation's own ops, reach other devices.
//! The one exception is a `reduce` whose partial results none of Shardy's collectives can combine,
//! such as an argmax: Shardy leaves it to communicate by itself.

mod pieces;

use std::mem::{replace, take};

use shardcheck_ir::ops::{BinaryOp, SdyCollective};
use shardcheck_ir::{
    Axes, Builder, Function, Layouts, Module, Op, OpKind, PerDevice, Region, Sharding, Type, Value,
};
use shardcheck_oracle::Cause;

use super::{Writer, grid};
use crate::Error;
use pieces::{Blank, Pieces, operation, reduced};

pub(super) fn lower(global: &Module) -> Result<PerDevice, Cause> {
    let layouts = Layouts::of(global).ok_or(Cause::unplaced(Error::NoEntry.to_string()))?;
    let mut module = global.clone();
    for (function, slot) in global.functions.iter().zip(&mut module.functions) {
        let mut lowering = Lowering {
            module: global,
            source: function,
            pieces: Pieces {
                out: Writer::new(function.clone()),
                meshes: &global.meshes,
                devices: layouts.device_count,
            },
            held: vec![None; function.values.len()],
        };
        let arguments = lowering.shardings(&function.body.arguments);
        let results = Vec::from_iter(function.results.iter().map(|it| it.sharding.clone()));
        let body = lowering.region(&function.body, &arguments, &results)?;
        *slot = lowering.pieces.out.function;
        slot.body = body;
        slot.values.iter_mut().for_each(|value| value.sharding = None);
        for result in &mut slot.results {
            result.ty = piece_type(&result.ty, result.sharding.take().as_ref());
        }
    }
    module.partitions = Some(layouts.device_count);
    module.replicas = Some(1);
    Ok(PerDevice::new(module, layouts))
}

fn piece_type(ty: &Type, sharding: Option<&Sharding>) -> Type {
    let piece = |whole: &shardcheck_ir::TensorType| {
        Type::tensor(&grid::piece_shape(&whole.shape, sharding), whole.element)
    };
    ty.as_tensor().map_or(ty.clone(), piece)
}

fn dim_axes(sharding: Option<&Sharding>) -> Axes {
    sharding.iter().flat_map(|it| &it.dims).flat_map(|dim| dim.axes.iter().copied()).collect()
}

/// What an op's one region does, if that is the same binary op for each result.
fn combiner(op: &Op) -> Option<BinaryOp> {
    let [region] = &op.regions[..] else { return None };
    let first = &region.ops.first().filter(|_| region.ops.len() == op.results.len())?.kind;
    let OpKind::Binary(combiner) = first else { return None };
    region.ops.iter().all(|other| other.kind == *first).then_some(*combiner)
}

/// A sharding as a manual computation's body sees it.
fn inside(sharding: &Sharding, manual: &Axes) -> Option<Sharding> {
    let mut free = sharding.clone();
    for axes in free.dims.iter_mut().map(|dim| &mut dim.axes).chain([&mut free.unreduced]) {
        axes.retain(|part| manual.iter().all(|whole| whole.axis != part.axis));
    }
    Some(free)
}

struct Lowering<'a> {
    module: &'a Module,
    source: &'a Function,
    pieces: Pieces<'a>,
    /// By value of the source: the device's piece, and how it lies.
    held: Vec<Option<(Value, Option<Sharding>)>>,
}

type Shardings = Vec<Option<Sharding>>;

impl Lowering<'_> {
    fn shardings(&self, values: &[Value]) -> Shardings {
        values.iter().map(|&value| self.source.sharding(value).cloned()).collect()
    }

    fn held(&self, value: Value) -> (Value, Option<Sharding>) {
        self.held[value.index()].clone().expect("a value is defined before its use")
    }

    fn hold(
        &mut self,
        values: &[Value],
        pieces: &[Value],
        shardings: &[Option<Sharding>],
    ) -> Result<(), Cause> {
        for ((&value, &piece), sharding) in values.iter().zip(pieces).zip(shardings) {
            self.pieces.admit(self.source.ty(value), sharding.as_ref())?;
            self.held[value.index()] = Some((piece, sharding.clone()));
        }
        Ok(())
    }

    /// New pieces for `values`.
    fn define(
        &mut self,
        values: &[Value],
        shardings: &[Option<Sharding>],
    ) -> Result<Vec<Value>, Cause> {
        let types = values.iter().zip(shardings);
        let types = types.map(|(&value, it)| piece_type(self.source.ty(value), it.as_ref()));
        let pieces = self.pieces.out.values(types).to_vec();
        self.hold(values, &pieces, shardings).map(|()| pieces)
    }

    /// As much of the whole value as the device holds.
    fn whole(&mut self, value: Value, blank: Blank) -> Value {
        let (piece, sharding) = self.held(value);
        self.pieces.embed(piece, self.source.ty(value).shape(), sharding.as_ref(), blank)
    }

    /// The pieces of `values` under other shardings, as far as the device holds them.
    fn taken_as(
        &mut self,
        values: &[Value],
        shardings: &[Option<Sharding>],
    ) -> Result<Vec<Value>, Cause> {
        let piece = |(&value, wanted): (&Value, &Option<Sharding>)| {
            let (piece, sharding) = self.held(value);
            self.pieces.admit(self.source.ty(value), wanted.as_ref())?;
            if self.pieces.cut_alike(sharding.as_ref(), wanted.as_ref()) {
                return Ok(piece);
            }
            let whole = self.whole(value, Blank::ZERO);
            Ok(self.pieces.cut(whole, wanted.as_ref()))
        };
        values.iter().zip(shardings).map(piece).collect()
    }

    fn inline(
        &mut self,
        region: &Region,
        results: &[Option<Sharding>],
    ) -> Result<Vec<Value>, Cause> {
        for op in &region.ops {
            self.pieces.out.origin = op.origin;
            self.op(op)?;
        }
        self.taken_as(&region.returns, results)
    }

    fn region(
        &mut self,
        region: &Region,
        arguments: &[Option<Sharding>],
        results: &[Option<Sharding>],
    ) -> Result<Region, Cause> {
        let outer = take(&mut self.pieces.out.ops);
        let arguments = self.define(&region.arguments, arguments)?;
        let returns = self.inline(region, results)?;
        Ok(Region { arguments, ops: replace(&mut self.pieces.out.ops, outer), returns })
    }

    /// Writes `op` on other values. Its regions, unless they are given, run on scalars.
    fn write(
        &mut self,
        op: &Op,
        operands: &[Value],
        results: &[Value],
        regions: Option<Vec<Region>>,
    ) {
        let mut new = Op::new(op.kind.clone(), operands, results);
        new.attributes = op.attributes.clone();
        new.rule = op.rule.clone();
        new.origin = op.origin;
        new.regions = regions.unwrap_or_else(|| {
            let captures = op.captures();
            let mut regions = op.regions.clone();
            for region in &mut regions {
                region.walk_uses_mut(&mut |value| {
                    if captures.contains(value) {
                        *value = self.whole(*value, Blank::ZERO);
                    }
                });
            }
            regions
        });
        self.pieces.out.ops.push(new);
    }

    fn op(&mut self, op: &Op) -> Result<(), Cause> {
        use BinaryOp::{Add, Maximum, Minimum};
        use OpKind::*;
        let results = self.shardings(&op.results);
        match &op.kind {
            ShardingGroup { .. } => Ok(()),
            SdyCollective(_) | Reshard | ShardingConstraint => self.communicate(op, &results),
            ManualComputation(manual) => {
                let axes = &manual.manual_axes;
                let outer = Vec::from_iter(manual.in_shardings.iter().cloned().map(Some));
                let inner = Vec::from_iter(manual.in_shardings.iter().map(|it| inside(it, axes)));
                let operands = self.taken_as(&op.operands, &outer)?;
                self.hold(&op.regions[0].arguments, &operands, &inner)?;
                let returns = results.iter().map(|it| inside(it.as_ref()?, axes));
                let returned = self.inline(&op.regions[0], &Vec::from_iter(returns))?;
                self.hold(&op.results, &returned, &results)
            }
            NamedComputation { .. } => {
                let inner = self.shardings(&op.regions[0].arguments);
                let operands = self.taken_as(&op.operands, &inner)?;
                self.hold(&op.regions[0].arguments, &operands, &inner)?;
                let returned = self.inline(&op.regions[0], &results)?;
                self.hold(&op.results, &returned, &results)
            }
            Call { callee } | Composite { decomposition: callee, .. } => {
                let callee = self.module.function(*callee);
                let inner = callee.body.arguments.iter().map(|&it| callee.sharding(it).cloned());
                let operands = self.taken_as(&op.operands, &Vec::from_iter(inner))?;
                let given = Vec::from_iter(callee.results.iter().map(|it| it.sharding.clone()));
                let pieces = self.define(&op.results, &given)?;
                self.write(op, &operands, &pieces, None);
                let pieces = self.taken_as(&op.results, &results)?;
                self.hold(&op.results, &pieces, &results)
            }
            While | If | Case | OptimizationBarrier => {
                let carries = matches!(op.kind, While | OptimizationBarrier);
                let operands =
                    self.taken_as(&op.operands, if carries { &results } else { &[None] })?;
                let mut regions = Vec::new();
                for (index, region) in op.regions.iter().enumerate() {
                    let returns = if carries && index == 0 { &[None][..] } else { &results };
                    regions.push(self.region(region, &results, returns)?);
                }
                let pieces = self.define(&op.results, &results)?;
                self.write(op, &operands, &pieces, Some(regions));
                Ok(())
            }
            kind if kind.is_elementwise() => {
                let like_result = |&value: &Value| {
                    results[0].clone().filter(|_| !self.source.ty(value).shape().is_empty())
                };
                let wanted = Vec::from_iter(op.operands.iter().map(like_result));
                let operands = self.taken_as(&op.operands, &wanted)?;
                if matches!(kind, PropagationBarrier { .. }) {
                    return self.hold(&op.results, &operands, &results);
                }
                let pieces = self.define(&op.results, &results)?;
                self.write(op, &operands, &pieces, None);
                Ok(())
            }
            Reduce { dimensions } if !matches!(combiner(op), Some(Add | Maximum | Minimum)) => {
                self.reduce_across(op, dimensions, &results)
            }
            _ => self.on_blanks(op, &results),
        }
    }

    /// The axes that split one of `operands` and not the result, along which that is partial.
    fn partial(&self, operands: &[Value], result: Option<&Sharding>) -> Option<Sharding> {
        let kept = dim_axes(result);
        let mut held = operands.iter().filter_map(|&operand| self.held(operand).1);
        held.find_map(|mut sharding| {
            sharding.unreduced = reduced(&dim_axes(Some(&sharding)), &kept);
            (!sharding.unreduced.is_empty()).then_some(sharding)
        })
    }

    /// Reduces the whole of `dimensions`, from whichever devices hold them.
    fn reduce_across(
        &mut self,
        op: &Op,
        dimensions: &[usize],
        results: &[Option<Sharding>],
    ) -> Result<(), Cause> {
        let mut operands = Vec::new();
        for &operand in &op.operands {
            let mut whole = self.whole(operand, Blank::ZERO);
            if let Some(sharding) = self.held(operand).1 {
                let dims = dimensions.iter().filter_map(|&dim| sharding.dims.get(dim));
                let axes = Axes::from_iter(dims.flat_map(|dim| dim.axes.iter().copied()));
                whole = self.pieces.all_reduce(whole, &sharding, &axes, BinaryOp::Add);
            }
            operands.push(whole);
        }
        let pieces = self.write_whole(op, &operands, results)?;
        self.hold(&op.results, &pieces, results)
    }

    /// Writes `op` on whole operands, and gives the pieces of its results.
    fn write_whole(
        &mut self,
        op: &Op,
        operands: &[Value],
        results: &[Option<Sharding>],
    ) -> Result<Vec<Value>, Cause> {
        let wholes = self.define(&op.results, &vec![None; results.len()])?;
        self.write(op, operands, &wholes, None);
        self.taken_as(&op.results, results)
    }

    fn on_blanks(&mut self, op: &Op, results: &[Option<Sharding>]) -> Result<(), Cause> {
        let combiner = combiner(op).unwrap_or(BinaryOp::Add);
        let count = op.results.len();
        let mut operands = Vec::new();
        for (index, &operand) in op.operands.iter().enumerate() {
            let blank = match op.kind {
                OpKind::Scatter(_) if index == count => Blank::OutOfBounds,
                OpKind::Reduce { .. } | OpKind::Scatter(_) => Blank::Identity(combiner),
                _ => Blank::ZERO,
            };
            if op.kind == OpKind::Tuple && !dim_axes(self.held(operand).1.as_ref()).is_empty() {
                return Err(Cause::new(
                    op.origin.position,
                    "a tuple cannot say how this value lies",
                ));
            }
            operands.push(self.whole(operand, blank));
        }
        // What every partial result starts from must count only once.
        let (terms, starts) = match op.kind {
            OpKind::Reduce { .. } => (&op.operands[..count], count..2 * count),
            OpKind::Scatter(_) => (&op.operands[count..], 0..count),
            _ => (&[][..], 0..0),
        };
        if let Some(partial) = self.partial(terms, results.first().and_then(Option::as_ref)) {
            for start in &mut operands[starts] {
                *start = self.pieces.on_first(*start, &partial, &partial.unreduced, combiner);
            }
        }
        let mut promising_less = op.clone();
        match &mut promising_less.kind {
            OpKind::Gather(gather) => gather.indices_are_sorted = false,
            OpKind::Scatter(it) => {
                it.indices_are_sorted = false;
                it.unique_indices = false;
            }
            _ => {}
        }
        let mut pieces = self.write_whole(&promising_less, &operands, results)?;
        if let (true, [Some(to)]) = (op.operands.is_empty(), results) {
            pieces[0] = self.pieces.on_first(pieces[0], to, &to.unreduced, operation(to.reduction));
        }
        self.hold(&op.results, &pieces, results)
    }

    /// The verifier has seen to it that a collective's result sharding follows from its operand's.
    fn communicate(&mut self, op: &Op, results: &[Option<Sharding>]) -> Result<(), Cause> {
        let (mut piece, from) = self.held(op.operands[0]);
        let ty = self.source.ty(op.operands[0]);
        let (Some(to), Some(_)) = (&results[0], ty.as_tensor()) else {
            return self.hold(&op.results, &[piece], results);
        };
        self.pieces.admit(ty, Some(to))?;
        let partial = from.as_ref().map(|from| from.unreduced.clone()).unwrap_or_default();
        piece = match (&op.kind, &from) {
            (OpKind::SdyCollective(SdyCollective::AllReduce(reduction, axes)), _) => {
                self.pieces.all_reduce(piece, to, axes, operation(*reduction))
            }
            (OpKind::SdyCollective(SdyCollective::ReduceScatter(reduction, dims)), _) => {
                let axes = Axes::from_iter(dims.iter().flatten().copied());
                self.pieces.all_reduce(piece, to, &axes, operation(*reduction))
            }
            (OpKind::Reshard | OpKind::ShardingConstraint, Some(from)) => {
                let axes = reduced(&partial, &to.unreduced);
                self.pieces.all_reduce(piece, from, &axes, operation(from.reduction))
            }
            _ => piece,
        };
        if !self.pieces.cut_alike(from.as_ref(), Some(to)) {
            piece = self.pieces.embed(piece, ty.shape(), from.as_ref(), Blank::ZERO);
            if let Some(from) = &from {
                piece = self.pieces.all_reduce(piece, from, &dim_axes(Some(from)), BinaryOp::Add);
            }
            piece = self.pieces.cut(piece, Some(to));
        }
        let added = reduced(&to.unreduced, &partial);
        piece = self.pieces.on_first(piece, to, &added, operation(to.reduction));
        self.hold(&op.results, &[piece], results)
    }
}
