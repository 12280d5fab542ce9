//! Steps of several ops that a partitioner matches as a whole, and has code of its own for.

use shardcheck_ir::ops::{BinaryOp, Comparison, Pad, UnaryOp};
use shardcheck_ir::{Builder, Dims, ElementType, OpKind, Scan, Sharding, TensorType, Type, Value};

use super::generator::Generator;

/// `chlo.scan`, which JAX makes of a cumulative sum for GPUs.
pub(super) fn cumulative(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.rank() > 0 && ty.element != ElementType::Bool)?;
    let dimension = b.dice.any((0..ty.rank()).filter(|&dim| ty.shape[dim] <= 16))?;
    let mut row = ty.clone();
    row.shape.remove(dimension);
    let mut inputs = vec![if b.dice.chance(50) { b.split_along(x, dimension) } else { x }];
    inputs.extend(b.dice.chance(25).then(|| b.operand(ty.clone())));
    let ops = Vec::from_iter(inputs.iter().map(|_| b.combiner(ty.element)));
    let initial = Vec::from_iter(ops.iter().map(|&op| match b.dice.chance(40) {
        true => b.operand(row.clone()),
        false => {
            let identity = b.identity(op, ty.element);
            b.broadcast(identity, &row.shape, &[])
        }
    }));
    let (is_reverse, is_associative) = (b.dice.chance(35), !b.dice.chance(30));
    let carries = inputs.len();
    let types = [vec![Type::from(ty.clone()); carries], vec![row.clone().into(); carries]].concat();
    let scan = Scan { dimension, carries, is_reverse, is_associative };
    let results = scan.write(b, &[inputs, initial].concat(), &types, |b, values| {
        let (rows, before) = values.split_at(carries);
        let mut next =
            Vec::from_iter((0..carries).map(|at| b.binary(ops[at], rows[at], before[at])));
        if is_associative {
            return next.repeat(2).into();
        }
        let other = match b.dice.range(0..=3) {
            1 => b.full(&row, 2),
            2 if row.rank() > 0 => {
                b.like(OpKind::Reverse { dimensions: Dims::from_slice(&[0]) }, &[rows[0]])
            }
            _ => rows[carries - 1],
        };
        let outputs = if b.dice.chance(50) { before.to_vec() } else { next.clone() };
        next[0] = b.binary(BinaryOp::Subtract, other, next[0]);
        [outputs, next].concat().into()
    })?;
    let output = b.joined(&results[..carries]);
    if !b.dice.chance(35) {
        return Some(output);
    }
    let last = b.joined(&results[carries..]);
    let last = b.annotated(last, 40);
    let rest = Vec::from_iter((0..ty.rank()).filter(|&dim| dim != dimension));
    let last = b.broadcast(last, &ty.shape, &rest);
    Some(b.joined(&[output, last]))
}

/// A grid, and what is written into a part of it.
struct Grid {
    sources: [Value; 2],
    sharding: Sharding,
    /// That a piece lies as the grid does.
    pinned: usize,
}

impl Grid {
    fn piece(&self, b: &mut Generator, ty: &TensorType, depth: usize) -> Value {
        let dim = b.dice.range(0..=ty.rank() - 1);
        let length = ty.shape[dim];
        let cut = b.dice.range(1..=length - 1);
        let part = |b: &mut Generator, length: usize| {
            let mut ty = ty.clone();
            ty.shape[dim] = length;
            self.piece(b, &ty, depth + 1)
        };
        let piece = match if depth < 2 { b.dice.range(0..=9) } else { 0 } {
            2 => {
                let scalar = b.operand(TensorType::new(&[], ty.element));
                b.broadcast(scalar, &ty.shape, &[])
            }
            3 => {
                let inner = part(b, length);
                b.like(OpKind::Reverse { dimensions: Dims::from_slice(&[dim]) }, &[inner])
            }
            4 | 5 if length > 1 => {
                let parts = [part(b, cut), part(b, length - cut)];
                b.concatenate(&parts, dim)
            }
            6 if length > 1 => {
                let mut pad = Pad {
                    edge_padding_low: vec![0; ty.rank()],
                    edge_padding_high: vec![0; ty.rank()],
                    interior_padding: Dims::from_elem(0, ty.rank()),
                };
                let low = b.dice.range(0..=length - cut);
                pad.edge_padding_low[dim] = low as i64;
                pad.edge_padding_high[dim] = (length - cut - low) as i64;
                let operands = [part(b, cut), b.operand(TensorType::new(&[], ty.element))];
                b.op(OpKind::Pad(pad.into()), &operands, ty.clone())
            }
            7 => {
                let parts = [part(b, length), part(b, cut)];
                b.written_into(parts[0], parts[1])
            }
            8 | 9 => {
                let (op, parts) = (b.combiner(ty.element), [part(b, length), part(b, length)]);
                let both = b.binary(op, parts[0], parts[1]);
                let negates = ty.element.is_float() && b.dice.chance(30);
                if negates { b.like(OpKind::Unary(UnaryOp::Negate), &[both]) } else { both }
            }
            _ => {
                let source = b.dice.pick(&self.sources);
                let starts = b.starts_within(source, &ty.shape);
                b.sliced(source, starts.iter().zip(&ty.shape).map(|(&at, size)| (at, at + size, 1)))
            }
        };
        match b.dice.chance(self.pinned) {
            true => b.marked(OpKind::ShardingConstraint, piece, self.sharding.clone()),
            false => piece,
        }
    }
}

impl Generator<'_, '_> {
    /// Often at an edge.
    fn starts_within(&mut self, whole: Value, shape: &[usize]) -> Vec<usize> {
        let room = self.ty(whole).shape.into_iter().zip(shape).map(|(all, own)| all - own);
        Vec::from_iter(room.map(|room| self.dice.sometimes(70, 0..=room, room)))
    }

    fn written_into(&mut self, whole: Value, part: Value) -> Value {
        let starts = self.starts_within(whole, &self.ty(part).shape);
        let starts = starts.into_iter().map(|at| self.scalar(ElementType::I32, at as i128));
        let operands = Vec::from_iter([whole, part].into_iter().chain(starts));
        self.op(OpKind::DynamicUpdateSlice, &operands, self.ty(whole))
    }
}

/// As a simulation fills a grid's halo: with shifted, mirrored and combined slices of the grid.
pub(super) fn stencil(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.elements() > 3 && ty.element != ElementType::Bool)?;
    let sharding = b.sharding(&ty.shape, false);
    let other = if b.dice.chance(40) { b.operand(ty.clone()) } else { x };
    let pin = |b: &mut Generator, it| b.marked(OpKind::ShardingConstraint, it, sharding.clone());
    let grid = pin(b, x);
    let sources = [grid, if other == x { grid } else { pin(b, other) }];
    let shape = ty.shape.iter().map(|&size| b.dice.sometimes(70, 1..=size, size)).collect();
    let pinned = b.dice.pick(&[0, 0, 30, 100]);
    let update = Grid { sources, sharding: sharding.clone(), pinned }.piece(
        b,
        &TensorType { shape, ..ty },
        0,
    );
    let filled = b.written_into(grid, update);
    Some(pin(b, filled))
}

/// The first few of a sort by the floats' bits, as TensorFlow writes a top-k.
pub(super) fn sorted_top_k(b: &mut Generator, x: Value) -> Option<Value> {
    use ElementType::{BF16, F32, I32, U32};
    let shape = Some(b.ty(x).shape).filter(|shape| !shape.is_empty())?;
    let dimension = (0..shape.len()).max_by_key(|&dim| shape[dim])?;
    let element = b.dice.pick(&[F32, F32, BF16]);
    let x = b.converted(x, element);
    let x = if b.dice.chance(80) { b.split_along(x, dimension) } else { b.annotated(x, 100) };
    let places =
        b.op(OpKind::Iota { iota_dimension: dimension }, &[], TensorType::new(&shape, I32));
    let body = b.scalar_region(&[element, element, I32, I32], |b, scalars| {
        let cast = |b: &mut Generator, it, to| {
            b.op(OpKind::BitcastConvert, &[it], TensorType::new(&[], to))
        };
        let [first, second] = [scalars[0], scalars[1]].map(|float| {
            let float = b.convert(float, F32);
            let [signed, unsigned] = [I32, U32].map(|to| cast(b, float, to));
            let (zero, most) = (b.scalar(I32, 0), b.scalar(U32, i32::MAX.into()));
            let is_negative = b.compare(Comparison::Lt, signed, zero);
            let flipped = b.binary(BinaryOp::Subtract, most, unsigned);
            let flipped = cast(b, flipped, I32);
            b.like(OpKind::Select, &[is_negative, flipped, signed])
        });
        vec![b.compare(Comparison::Gt, first, second)]
    });
    let types = [x, places].map(|it| b.ty(it));
    let kind = OpKind::Sort { dimension, is_stable: true };
    let results = b.op_with(kind, &[x, places], vec![body], types);
    let k = b.dice.sometimes(50, 1..=shape[dimension].div_ceil(3), 1);
    let firsts = Vec::from_iter(results.iter().map(|&it| b.along(it, dimension, 0..k)));
    Some(b.joined(&firsts))
}
