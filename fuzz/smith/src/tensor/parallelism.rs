//! The ways in which models are run on many devices. The passes after a partitioner look for them,
//! and single ops drawn at random hardly ever line up so.
//!
//! Each comes with variations on which such a pass must hold back: a sum that its loop also reads,
//! a counter that runs backwards, a product that is used twice.

use shardcheck_ir::ops::{BinaryOp, Collective, Comparison, Dot, ManualComputation, UnaryOp};
use shardcheck_ir::{
    Axes, AxisRef, Builder, DimSharding, Dims, ElementType, MeshId, OpKind, Sharding, TensorType,
    Value,
};

use super::generator::Generator;
use super::manual::groups;

/// The axis that a dimension is split along.
type Split = Option<AxisRef>;

/// What all patterns draw first.
struct Plan {
    axis: AxisRef,
    /// A second one, if the mesh has it and it is to be used.
    other: Split,
    element: ElementType,
    /// Multiples of the axis. The first is one of the other axis too.
    lengths: [usize; 3],
}

fn sharding(dims: &[Split]) -> Sharding {
    Sharding::new(MeshId(0), dims.iter().map(|&axis| DimSharding::closed(axis)).collect())
}

impl Generator<'_, '_> {
    fn plan(&mut self) -> Option<Plan> {
        use ElementType::*;
        (!self.isolated).then_some(())?;
        let mut axes = self.dice.shuffled(self.free_axes());
        axes.retain(|axis| axis.size > 1);
        let axis = axes.pop()?;
        let other = axes.pop().filter(|other| axis.size * other.size <= 12 && self.dice.chance(50));
        let mut lengths = [(); 3].map(|()| {
            axis.size as usize * self.dice.pick(&[1, 2, 2, 3]).min(12 / axis.size as usize).max(1)
        });
        if let Some(other) = other {
            lengths[0] = (axis.size * other.size) as usize;
        }
        Some(Plan {
            axis,
            other,
            element: self.dice.pick(&[F32, F32, F32, I32, I32, BF16]),
            lengths,
        })
    }

    fn split_argument(&mut self, shape: &[usize], element: ElementType, dims: &[Split]) -> Value {
        let argument =
            self.function.new_value(TensorType::new(shape, element).into(), Some(sharding(dims)));
        self.function.body.arguments.push(argument);
        argument
    }

    fn pinned(&mut self, value: Value, dims: &[Split]) -> Value {
        self.marked(OpKind::ShardingConstraint, value, sharding(dims))
    }

    /// What an earlier step made, or else an argument.
    fn fed(&mut self, x: Value, shape: &[usize], element: ElementType, dims: &[Split]) -> Value {
        if !self.pool.contains(&x) {
            return self.split_argument(shape, element, dims);
        }
        let fitted = self.fitted(x, &TensorType::new(shape, element));
        self.pinned(fitted, dims)
    }

    /// Sums over one dimension of each operand.
    fn product(&mut self, operands: [Value; 2], dims: [usize; 2], element: ElementType) -> Value {
        let mut shape = Dims::new();
        for (operand, dim) in operands.into_iter().zip(dims) {
            let mut own = self.ty(operand).shape;
            own.remove(dim);
            shape.extend(own);
        }
        let dot = Dot {
            lhs_contracting_dimensions: dims[..1].into(),
            rhs_contracting_dimensions: dims[1..].into(),
            ..Dot::default()
        };
        self.op(OpKind::Dot(Box::new(dot)), &operands, TensorType { shape, element })
    }

    fn activated(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        match self.dice.range(0..=4) {
            1 if ty.element.is_float() => self.like(OpKind::Unary(UnaryOp::Tanh), &[value]),
            2 => {
                let zero = self.full(&ty, 0);
                self.binary(BinaryOp::Maximum, value, zero)
            }
            3 => {
                let op = self.dice.pick(&[BinaryOp::Multiply, BinaryOp::Add]);
                let two = self.full(&ty, 2);
                self.binary(op, value, two)
            }
            _ => value,
        }
    }

    /// The start of row `index` in a stack.
    fn row_start(&mut self, stack: Value, index: Value) -> Vec<Value> {
        let zero = self.scalar(ElementType::I32, 0);
        [vec![index], vec![zero; self.ty(stack).rank() - 1]].concat()
    }

    fn row(&mut self, stack: Value, index: Value) -> Value {
        let operands = [vec![stack], self.row_start(stack, index)].concat();
        let row = self.op(OpKind::DynamicSlice, &operands, self.resized(stack, 0, 1));
        self.reshape(row, &self.ty(stack).shape[1..])
    }

    fn with_row(&mut self, stack: Value, index: Value, row: Value) -> Value {
        let row = self.reshape(row, &self.resized(stack, 0, 1).shape);
        let operands = [vec![stack, row], self.row_start(stack, index)].concat();
        self.op(OpKind::DynamicUpdateSlice, &operands, self.ty(stack))
    }

    /// Zeros, as most loops start from, or now and then an argument.
    fn initial(&mut self, shape: &[usize], element: ElementType, dims: &[Split]) -> Value {
        if self.dice.chance(25) {
            return self.split_argument(shape, element, dims);
        }
        let zeros = self.full(&TensorType::new(shape, element), 0);
        self.pinned(zeros, dims)
    }

    /// A loop over the rows below `rows`, mostly all of them and in order. `body` takes the row's
    /// number and what is carried.
    fn over_rows(
        &mut self,
        rows: usize,
        carried: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Vec<Value>,
    ) -> Vec<Value> {
        let [first, stride] =
            [self.dice.sometimes(12, 1..=1, 0), self.dice.sometimes(10, 2..=2, 1)];
        let is_reversed = self.dice.chance(25);
        let operands = [&[self.scalar(ElementType::I32, first as i128)], carried].concat();
        let types = Vec::from_iter(operands.iter().map(|&value| self.ty(value)));
        let condition = self.scope(types.clone(), |b, state| {
            let end = b.scalar(ElementType::I32, rows as i128);
            vec![b.compare(Comparison::Lt, state[0], end)]
        });
        let body = self.scope(types.clone(), |b, state| {
            let mut index = state[0];
            if is_reversed {
                let last = b.scalar(ElementType::I32, rows as i128 - 1);
                index = b.binary(BinaryOp::Subtract, last, index);
            }
            let next = body(b, index, &state[1..]);
            let stride = b.scalar(ElementType::I32, stride as i128);
            [vec![b.binary(BinaryOp::Add, state[0], stride)], next].concat()
        });
        self.op_with(OpKind::While, &operands, vec![condition, body], types)[1..].to_vec()
    }

    /// Now and then, other steps stand in the middle of a pattern.
    fn interrupted(&mut self, value: Value) -> Value {
        if self.steps_left == 0 || !self.dice.chance(20) {
            return value;
        }
        let last = self.steps_from(value);
        self.fitted(last, &self.ty(value))
    }
}

/// Layers whose weights are stacked, and gathered or multiplied in pieces at each turn.
pub(super) fn scan(b: &mut Generator, x: Value) -> Option<Value> {
    let Plan { axis, other, element, lengths: [batch, width, _] } = b.plan()?;
    let axis = Some(axis);
    let layers = b.dice.range(2..=5);
    let gathers = b.dice.chance(55);
    let lying = if gathers { [axis, None] } else { [other, b.dice.pick(&[axis, None])] };
    let stored = b.dice.pick(&[[None, axis, None], [None, axis, None], [None, None, axis]]);
    let weights = b.split_argument(&[layers, width, width], element, &stored);
    let mut carried = vec![b.fed(x, &[batch, width], element, &lying)];
    let keeps_all = b.dice.chance(60);
    if keeps_all {
        carried.push(b.initial(&[layers, batch, width], element, &[None, lying[0], lying[1]]));
    }
    let results = b.over_rows(layers, &carried, |b, layer, carried| {
        let mut weight = b.row(weights, layer);
        if gathers {
            weight = b.pinned(weight, &[None, None]);
        }
        let output = b.product([carried[0], weight], [1, 0], element);
        let output = b.pinned(output, &lying);
        let output = b.activated(output);
        // A pipeliner moves only a result that no later turn needs.
        let next = if keeps_all && b.dice.chance(60) { carried[0] } else { output };
        let next = b.activated(next);
        let mut next = vec![b.interrupted(next)];
        next.extend(carried.get(1).map(|&all| b.with_row(all, layer, output)));
        next
    });
    let last = b.broadcast(
        results[0],
        &b.ty(results[results.len() - 1]).shape,
        &[usize::from(keeps_all), 1 + usize::from(keeps_all)],
    );
    Some(if keeps_all { b.binary(BinaryOp::Add, results[1], last) } else { last })
}

/// Gradients that are summed across devices for each microbatch, and then added up or stacked.
pub(super) fn accumulate(b: &mut Generator, x: Value) -> Option<Value> {
    let Plan { axis, other, element, lengths: [width, batch, features] } = b.plan()?;
    let axis = Some(axis);
    let turns = b.dice.range(2..=5);
    let inputs = b.fed(x, &[turns, batch, width], element, &[None, axis, other]);
    let lying = b.dice.pick(&[[other, None], [other, None], [other, axis], [axis, None]]);
    let total =
        if element == ElementType::BF16 && b.dice.chance(70) { ElementType::F32 } else { element };
    let count = b.dice.sometimes(35, 2..=2, 1);
    let errors = Vec::from_iter(
        (0..count)
            .map(|_| b.split_argument(&[turns, batch, features], element, &[None, axis, None])),
    );
    let stacks = b.dice.chance(35);
    let sums = Vec::from_iter((0..count).map(|_| match stacks {
        true => b.initial(&[turns, width, features], total, &[None, lying[0], lying[1]]),
        false => b.initial(&[width, features], total, &lying),
    }));
    let sums = b.over_rows(turns, &sums, |b, turn, sums| {
        let input = b.row(inputs, turn);
        let add = |(&sum, &errors): (&Value, &Value)| {
            let error = b.row(errors, turn);
            let wide = b.dice.pick(&[total, element]);
            let gradient = b.product([input, error], [0, 0], wide);
            let gradient = b.pinned(gradient, &lying);
            let mut gradient = b.convert(gradient, total);
            if b.dice.chance(30) {
                gradient = b.activated(gradient);
            }
            if stacks {
                if b.dice.chance(30) {
                    let before = b.row(sum, turn);
                    gradient = b.binary(BinaryOp::Add, before, gradient);
                }
                return b.with_row(sum, turn, gradient);
            }
            let sum = if b.dice.chance(15) { b.activated(sum) } else { sum };
            let op = if b.dice.chance(15) {
                b.dice.pick(&[BinaryOp::Subtract, BinaryOp::Maximum])
            } else {
                BinaryOp::Add
            };
            let operands = b.dice.shuffled([sum, gradient]);
            let sum = b.binary(op, operands[0], operands[1]);
            b.interrupted(sum)
        };
        sums.iter().zip(&errors).map(add).collect()
    });
    Some(b.joined(&sums))
}

/// An all-gather before a product, a reduce-scatter after one, or both.
pub(super) fn collective_matmul(b: &mut Generator, x: Value) -> Option<Value> {
    let Plan { axis, other, element, lengths: [batch, rows, width] } = b.plan()?;
    let hidden = axis.size as usize * b.dice.range(1..=2);
    let axis = Some(axis);
    let outer = usize::from(other.is_none() && b.dice.chance(60));
    let batch = if other.is_some() { batch / axis?.size as usize } else { 2 };
    let summed = 2 - outer;
    let [by_rows, by_columns] = [[other, axis, None], [other, None, axis]];
    let [gathers, scatters] = b.dice.pick(&[[true, true], [true, false], [false, true]]);
    let mut value;
    if gathers {
        // An all-to-all comes first where the operand lies the other way.
        let lying = if b.dice.chance(20) { by_columns } else { by_rows };
        let mut input = b.fed(x, &[batch, rows, width][outer..], element, &lying[outer..]);
        if b.dice.chance(30) {
            input = b.pinned(input, &by_rows[outer..]);
        }
        let [stored, lying] = b.dice.pick(&[
            [[other, None, axis], by_columns],
            [[other, None, axis], by_columns],
            [[other, None, axis], by_rows],
            [[other, axis, None], by_rows],
        ]);
        let products = Vec::from_iter((0..b.dice.sometimes(30, 2..=3, 1)).map(|_| {
            let weight = b.split_argument(&[width, hidden], element, &stored[1..]);
            let product = b.product([input, weight], [summed, 0], element);
            b.pinned(product, &lying[outer..])
        }));
        value = b.joined(&products);
        value = b.activated(value);
        value = b.interrupted(value);
    } else {
        value = b.fed(x, &[batch, rows, hidden][outer..], element, &by_columns[outer..]);
    }
    if scatters {
        let side = usize::from(b.dice.chance(25));
        let mut stored = [(hidden, axis), (width, None)];
        stored.rotate_left(side);
        let weight = b.split_argument(&stored.map(|it| it.0), element, &stored.map(|it| it.1));
        value = b.product([value, weight], [summed, side], element);
        let lying = b.dice.pick(&[by_rows, by_rows, by_columns]);
        value = b.pinned(value, &lying[outer..]);
    }
    Some(value)
}

/// A product of which one operand goes round the devices. The compiler may move into that loop the
/// cheap ops that make the other operand, or those that reduce the result.
pub(super) fn windowed_product(b: &mut Generator, _: Value) -> Option<Value> {
    let Plan { axis, other, element, lengths } = b.plan()?;
    let is_vast = b.style.max_elements > 1 << 32;
    let [rows, inner, mut columns] = lengths.map(|it| if is_vast { it << 18 } else { it });
    let is_uneven = b.dice.chance(30);
    columns -= usize::from(is_uneven);
    let axis = Some(axis);
    // Only the shardings inside a program can be uneven.
    let placed = |b: &mut Generator, shape: &[usize], dims: &[Split]| {
        let stated = if is_uneven { &[None; 3][..dims.len()] } else { dims };
        let argument = b.split_argument(shape, element, stated);
        if is_uneven { b.pinned(argument, dims) } else { argument }
    };
    let batch = other.map_or(2, |it| it.size as usize);
    let with = |b: &mut Generator, value: Value| {
        let ty = b.ty(value);
        let dim = b.dice.range(1..=2);
        let cheap = match b.dice.range(0..=3) {
            1 => b.op(OpKind::Iota { iota_dimension: dim }, &[], ty),
            2 => b.full(&ty, 3),
            _ => {
                let vector = b.split_argument(&[ty.shape[dim]], element, &[None]);
                b.broadcast(vector, &ty.shape, &[dim])
            }
        };
        let op = b.dice.pick(&[BinaryOp::Add, BinaryOp::Multiply, BinaryOp::Maximum]);
        b.binary(op, value, cheap)
    };
    let by_rows = [other, axis, None];
    let [lying, circling] = b.dice.pick(&[
        [by_rows, [other, None, axis]],
        [by_rows, [other, None, axis]],
        [by_rows, [other, axis, None]],
        [[other, None, axis], [other, axis, None]],
    ]);
    let mut resting = match b.dice.chance(35) {
        true => {
            let vector = placed(b, &[rows], &lying[1..2]);
            let spread = b.broadcast(vector, &[batch, rows, inner], &[1]);
            with(b, spread)
        }
        false => placed(b, &[batch, rows, inner], &lying),
    };
    if b.dice.chance(30) {
        resting = with(b, resting);
    }
    let circling = placed(b, &[batch, inner, columns], &circling);
    let side = usize::from(b.dice.chance(30));
    let mut sides = [(resting, 2, rows, axis), (circling, 1, columns, None)];
    sides.rotate_left(side);
    let dot = Dot {
        lhs_batching_dimensions: Dims::from_slice(&[0]),
        rhs_batching_dimensions: Dims::from_slice(&[0]),
        lhs_contracting_dimensions: Dims::from_slice(&[sides[0].1]),
        rhs_contracting_dimensions: Dims::from_slice(&[sides[1].1]),
        ..Dot::default()
    };
    let shape = [batch, sides[0].2, sides[1].2];
    let mut value =
        b.op(OpKind::Dot(dot.into()), &sides.map(|it| it.0), TensorType::new(&shape, element));
    b.function.values[value.index()].sharding = Some(sharding(&[other, sides[0].3, sides[1].3]));
    for _ in 0..b.dice.range(0..=2) {
        value = if b.dice.chance(70) { with(b, value) } else { b.activated(value) };
    }
    let dimensions: Dims =
        b.dice.pick(&[&[2 - side][..], &[2 - side], &[1 + side], &[1, 2], &[0]]).into();
    let kept = Vec::from_iter((0..3).filter(|dim| !dimensions.contains(dim)).map(|dim| shape[dim]));
    let sums = Vec::from_iter((0..b.dice.pick(&[1, 1, 2, 0])).map(|_| {
        let op = b.dice.pick(&[BinaryOp::Add, BinaryOp::Maximum]);
        let operands = [b.activated(value), b.identity(op, element)];
        let (kind, body) =
            (OpKind::Reduce { dimensions: dimensions.clone() }, b.reducer(&[op], &[element]));
        b.op_with(kind, &operands, vec![body], [TensorType::new(&kept, element)])[0]
    }));
    Some(if sums.is_empty() { value } else { b.joined(&sums) })
}

/// Stages that each hand their output to the next, in a ring or a chain.
pub(super) fn pipeline(b: &mut Generator, x: Value) -> Option<Value> {
    let Plan { axis, element, .. } = b.plan()?;
    let stages = axis.size as usize;
    let [width, turns] = [b.dice.range(2..=4), b.dice.range(2..=5)];
    let lying = [Some(axis), None];
    let state = b.fed(x, &[stages, width], element, &lying);
    let weights = b.split_argument(&[stages, width], element, &lying);
    let inputs = b.split_argument(&[turns, stages, width], element, &[None, Some(axis), None]);
    let is_ring = b.dice.chance(50);
    let is_manual = b.dice.chance(60);
    let backwards = b.dice.chance(30);
    let shifted = |b: &mut Generator, value: Value| {
        if !is_manual {
            let cut = if backwards { 1 } else { stages - 1 };
            let mut parts = [b.slice(value, 0, cut, stages - cut), b.slice(value, 0, 0, cut)];
            if !is_ring {
                let end = usize::from(backwards);
                parts[end] = b.full(&b.ty(parts[end]), 0);
            }
            let joined = b.concatenate(&parts, 0);
            return b.pinned(joined, &lying);
        }
        let hops = |group: &Vec<usize>| {
            let hop = |at: usize| (group[at], group[(at + 1) % stages]);
            let hops = (0..stages - usize::from(!is_ring)).map(hop);
            Vec::from_iter(hops.map(|(from, to)| if backwards { (to, from) } else { (from, to) }))
        };
        let source_target_pairs = groups(b, axis).iter().flat_map(hops).collect();
        b.like(
            OpKind::Collective(Collective::Permute { source_target_pairs, channel_id: 1 }),
            &[value],
        )
    };
    let run = |b: &mut Generator, operands: &[Value]| {
        let &[state, weights, inputs] = operands else { return Vec::new() };
        let mut results = b.over_rows(turns, &[state, inputs], |b, turn, carried| {
            let shifts_first = b.dice.chance(50);
            let received = if shifts_first { shifted(b, carried[0]) } else { carried[0] };
            let fresh = b.row(carried[1], turn);
            let input = b.binary(BinaryOp::Add, received, fresh);
            let output = b.binary(BinaryOp::Multiply, input, weights);
            let output = b.activated(output);
            let sent = if shifts_first { output } else { shifted(b, output) };
            vec![sent, b.with_row(carried[1], turn, output)]
        });
        results[0] = b.broadcast(results[0], &b.ty(inputs).shape, &[1, 2]);
        vec![b.joined(&results)]
    };
    let operands = [state, weights, inputs];
    if !is_manual {
        return run(b, &operands).pop();
    }
    let pieces = [b.resized(state, 0, 1), b.resized(weights, 0, 1), b.resized(inputs, 1, 1)];
    let body = b.region(pieces, run);
    let stacked = sharding(&[None, Some(axis), None]);
    let manual_axes =
        if b.dice.chance(70) { Axes::from_vec(b.free_axes()) } else { Axes::from_slice(&[axis]) };
    let kind = OpKind::ManualComputation(Box::new(ManualComputation {
        in_shardings: vec![sharding(&lying), sharding(&lying), stacked.clone()],
        manual_axes,
        meshless_axes: Vec::new(),
    }));
    let value = b.op_with(kind, &operands, vec![body], [b.ty(inputs)])[0];
    b.function.values[value.index()].sharding = Some(stacked);
    Some(value)
}

/// Wide weights that are narrowed for their products, whose sums across devices are added up.
pub(super) fn mixed_precision(b: &mut Generator, x: Value) -> Option<Value> {
    use ElementType::*;
    let Plan { axis, other, lengths: [batch, width, features], .. } = b.plan()?;
    let axis = Some(axis);
    let [narrow, wide] = b.dice.pick(&[[BF16, F32], [BF16, F32], [F16, F32], [I8, I32]]);
    let gathers = b.dice.chance(35);
    let input =
        b.fed(x, &[batch, width], narrow, &if gathers { [axis, None] } else { [other, axis] });
    let lying = if gathers { [axis, None] } else { [other, b.dice.pick(&[None, None, axis])] };
    let products = Vec::from_iter((0..b.dice.range(1..=3)).map(|_| {
        let stored = if narrow.is_float() { b.dice.pick(&[wide, narrow]) } else { narrow };
        let weight = b.split_argument(&[width, features], stored, &[axis, None]);
        let mut weight = b.convert(weight, narrow);
        if gathers {
            weight = b.pinned(weight, &[None, None]);
        }
        let mut operands = [input, weight];
        let mut element = if narrow.is_float() { b.dice.pick(&[wide, narrow]) } else { wide };
        if b.dice.chance(25) {
            operands = operands.map(|operand| b.convert(operand, wide));
            element = wide;
        }
        let product = b.product(operands, [1, 0], element);
        let product = b.pinned(product, &lying);
        b.convert(product, wide)
    }));
    let sum = b.joined(&products);
    let sum = b.activated(sum);
    Some(if narrow.is_float() && b.dice.chance(50) { b.convert(sum, narrow) } else { sum })
}
