//! Gathers and scatters, with indices that are data, iotas, or nearly iotas.

use shardcheck_ir::ops::{BinaryOp, Comparison, Gather, Scatter};
use shardcheck_ir::{Builder, Dims, ElementType, Literal, OpKind, TensorType, Value};

use super::generator::Generator;

/// Where one component of the indices comes from.
#[derive(Clone, Copy, PartialEq)]
enum Component {
    Data,
    /// The index's own coordinate along one dimension of the positions, or a near miss.
    Counting {
        along: usize,
        exact: bool,
    },
}

/// Dimension numbers, as a gather has them.
struct Access {
    numbers: Gather,
    /// The shape of the indices without the index vector.
    positions: Dims,
    components: Vec<Component>,
    slices: Dims,
    /// Whether the indices have a dimension for the index vector.
    has_vector: bool,
}

impl Access {
    fn draw(b: &mut Generator, operand: &[usize]) -> Option<Self> {
        let mut numbers = Gather::default();
        // Each position dimension, with the operand's dimension that it follows if any.
        let mut positions: Vec<(usize, Option<usize>)> =
            (0..b.dice.pick(&[1, 1, 0, 2])).map(|_| (b.length(), None)).collect();
        for (dim, &size) in operand.iter().enumerate() {
            let role = b.dice.range(0..=9);
            let width = match role {
                0..=4 | 9 => 1,
                5..=7 => size,
                _ => b.dice.range(1..=size),
            };
            numbers.slice_sizes.push(width);
            if role == 9 {
                numbers.operand_batching_dims.push(dim);
            } else if role <= 4 || b.dice.chance(if width == size { 15 } else { 80 }) {
                numbers.start_index_map.push(dim);
            }
            numbers
                .collapsed_slice_dims
                .extend((width == 1 && role != 9 && b.dice.chance(75)).then_some(dim));
            match role {
                3 | 4 => positions.push((b.dice.sometimes(10, 1..=size + 1, size), Some(dim))),
                9 => positions.push((size, Some(dim))),
                _ => {}
            }
        }
        let positions = b.dice.shuffled(positions);
        numbers.start_index_map =
            Some(b.dice.shuffled(numbers.start_index_map)).filter(|map| !map.is_empty())?.into();
        let follows = |dim: &usize| positions.iter().position(|(_, own)| *own == Some(*dim));
        let component = |dim| {
            follows(dim).map_or(Component::Data, |along| Component::Counting {
                along,
                exact: !b.dice.chance(25),
            })
        };
        let components: Vec<_> = numbers.start_index_map.iter().map(component).collect();
        let has_vector = components.len() > 1 || !b.dice.chance(25);
        numbers.index_vector_dim = if has_vector {
            b.dice.sometimes(25, 0..=positions.len(), positions.len())
        } else {
            positions.len()
        };
        let in_indices = |along| along + usize::from(along >= numbers.index_vector_dim);
        numbers.start_indices_batching_dims =
            numbers.operand_batching_dims.iter().filter_map(follows).map(in_indices).collect();

        let is_kept = |dim: &usize| {
            !numbers.collapsed_slice_dims.contains(dim)
                && !numbers.operand_batching_dims.contains(dim)
        };
        let window: Dims =
            (0..operand.len()).filter(is_kept).map(|dim| numbers.slice_sizes[dim]).collect();
        let rank = positions.len() + window.len();
        numbers.offset_dims = if b.dice.chance(40) {
            b.dice.shuffled(0..rank)[..window.len()].into()
        } else {
            (positions.len()..rank).collect()
        };
        numbers.offset_dims.sort_unstable();
        let positions: Dims = positions.iter().map(|&(size, _)| size).collect();
        let mut outside = positions.iter();
        let mut inside = window.iter();
        let slices: Dims = (0..rank)
            .filter_map(|dim| {
                if numbers.offset_dims.contains(&dim) { inside.next() } else { outside.next() }
            })
            .copied()
            .collect();
        b.fits(&slices)?;
        Some(Self { numbers, positions, components, slices, has_vector })
    }

    /// `limits` has, for each component that must stay in bounds, its greatest value.
    fn indices(&self, b: &mut Generator, limits: &[Option<usize>]) -> Value {
        let element = if self.positions.iter().all(|&size| size < 60) {
            b.index_type()
        } else {
            ElementType::I32
        };
        let shape = |components| {
            let mut shape = self.positions.clone();
            shape.insert_many(self.numbers.index_vector_dim, self.has_vector.then_some(components));
            TensorType { shape, element }
        };
        if self
            .components
            .iter()
            .zip(limits)
            .all(|(component, limit)| *component == Component::Data && limit.is_none())
        {
            return b.input(shape(limits.len()));
        }
        let part = |(component, limit): (&Component, &Option<usize>)| {
            let value = match *component {
                Component::Data => b.input(shape(1)),
                Component::Counting { along, exact } => counting(
                    b,
                    shape(1),
                    along + usize::from(self.has_vector && along >= self.numbers.index_vector_dim),
                    exact,
                ),
            };
            limit.map_or(value, |limit| b.clamp(value, 0, limit.min(127) as i128))
        };
        let parts: Vec<_> = self.components.iter().zip(limits).map(part).collect();
        let indices = if let [only] = parts[..] {
            only
        } else {
            b.concatenate(&parts, self.numbers.index_vector_dim)
        };
        b.annotated(indices, 40)
    }
}

/// Each element's coordinate along `dim`, in one of the ways that programs write it; or one of
/// the things that look like it.
fn counting(b: &mut Generator, ty: TensorType, dim: usize, exact: bool) -> Value {
    let length = ty.shape[dim];
    let (own, along) = if b.dice.chance(40) {
        (ty.clone(), dim)
    } else {
        (TensorType::new(&[length], ty.element), 0)
    };
    let mut value = match own.rank() == 1 && b.dice.chance(20) {
        true => b.constant(Literal::from_integers(own.clone(), 0..length as i128)),
        false => b.op(OpKind::Iota { iota_dimension: along }, &[], own.clone()),
    };
    value = match (exact, b.dice.range(0..=3)) {
        (true, 1) => {
            let zero = b.full(&own, 0);
            let size = b.full(&own, length as i128);
            let negative = b.compare(Comparison::Lt, value, zero);
            let wrapped = b.binary(BinaryOp::Add, value, size);
            b.like(OpKind::Select, &[negative, wrapped, value])
        }
        (true, 2) => b.clamp(value, 0, length as i128 - 1),
        (true, _) => value,
        (false, 0) => b.like(OpKind::Reverse { dimensions: Dims::from_slice(&[along]) }, &[value]),
        (false, 1) => b.clamp(value, 0, (length as i128 - 2).max(0)),
        (false, way) => {
            let (op, by) = if way == 2 { (BinaryOp::Add, 1) } else { (BinaryOp::Multiply, 2) };
            let by = b.full(&own, by);
            b.binary(op, value, by)
        }
    };
    match () {
        () if own == ty => value,
        () if own.elements() == ty.elements() && b.dice.chance(50) => {
            b.op(OpKind::Reshape, &[value], ty)
        }
        () => b.op(
            OpKind::BroadcastInDim { broadcast_dimensions: Dims::from_slice(&[dim]) },
            &[value],
            ty,
        ),
    }
}

pub(super) fn gather(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = b.ty(x);
    let access = Access::draw(b, &ty.shape)?;
    let indices = access.indices(b, &vec![None; access.components.len()]);
    Some(b.op(
        OpKind::Gather(Box::new(access.numbers)),
        &[x, indices],
        TensorType { shape: access.slices, ..ty },
    ))
}

/// No window lies partly outside, and an update overwrites only where no two indices are the same.
pub(super) fn scatter(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = b.ty(x);
    let access = Access::draw(b, &ty.shape)?;
    let numbers = &access.numbers;
    let limit = |&dim: &usize| {
        (numbers.slice_sizes[dim] > 1).then(|| ty.shape[dim] - numbers.slice_sizes[dim])
    };
    let indices = access.indices(b, &numbers.start_index_map.iter().map(limit).collect::<Vec<_>>());
    let distinct = access
        .components
        .iter()
        .filter(|component| matches!(component, Component::Counting { exact: true, .. }))
        .count();
    let unique = distinct + numbers.operand_batching_dims.len() == access.positions.len();

    let inputs = if b.dice.chance(10) { vec![x, b.operand(ty.clone())] } else { vec![x] };
    let updates = inputs.iter().map(|_| b.operand(TensorType::new(&access.slices, ty.element)));
    let operands: Vec<_> = inputs.iter().copied().chain([indices]).chain(updates).collect();
    let elements = vec![ty.element; inputs.len()];
    let body = if unique && b.dice.chance(50) {
        b.scalar_region(&elements.repeat(2), |_, scalars| scalars[inputs.len()..].to_vec())
    } else {
        let ops: Vec<_> = inputs.iter().map(|_| b.combiner(ty.element)).collect();
        b.reducer(&ops, &elements)
    };
    let scatter = Scatter {
        update_window_dims: numbers.offset_dims.clone(),
        inserted_window_dims: numbers.collapsed_slice_dims.clone(),
        input_batching_dims: numbers.operand_batching_dims.clone(),
        scatter_indices_batching_dims: numbers.start_indices_batching_dims.clone(),
        scatter_dims_to_operand_dims: numbers.start_index_map.clone(),
        index_vector_dim: numbers.index_vector_dim,
        indices_are_sorted: false,
        unique_indices: unique && b.dice.chance(50),
    };
    let results = b.op_with(
        OpKind::Scatter(Box::new(scatter)),
        &operands,
        vec![body],
        vec![ty; inputs.len()],
    );
    Some(b.joined(&results))
}
