//! Ops between a device's piece of a tensor and the whole shape.

use shardcheck_ir::ops::{BinaryOp, Collective, Comparison, Pad, Participants, ReplicaGroups};
use shardcheck_ir::{
    Axes, AxisRef, Builder, ElementType, Literal, Mesh, OpKind, Reduction, Sharding, TensorType,
    Type, Value,
};
use shardcheck_oracle::Cause;

use crate::forms::{Writer, grid};

/// What stands where a device holds nothing.
#[derive(Clone, Copy)]
pub(super) enum Blank {
    Identity(BinaryOp),
    /// An index at which a scatter writes nothing.
    OutOfBounds,
}

impl Blank {
    pub const ZERO: Self = Self::Identity(BinaryOp::Add);

    fn literal(self, ty: TensorType) -> Literal {
        use BinaryOp::{And, Maximum, Minimum, Multiply};
        match (self, ty.element.integer_range()) {
            (Self::Identity(Multiply), _) => Literal::from_integers(ty, [1]),
            (Self::Identity(And), _) => Literal::from_integers(ty, [-1]),
            (Self::Identity(Maximum), Some((least, _))) => Literal::from_integers(ty, [least]),
            (Self::Identity(Minimum) | Self::OutOfBounds, Some((_, greatest))) => {
                Literal::from_integers(ty, [greatest])
            }
            (Self::Identity(Maximum), None) => Literal::from_floats(ty, [f64::NEG_INFINITY]),
            (Self::Identity(Minimum), None) => Literal::from_floats(ty, [f64::INFINITY]),
            // Adding it keeps the sign of a zero.
            _ => Literal::from_floats(ty, [-0.0]),
        }
    }
}

pub(super) fn operation(reduction: Reduction) -> BinaryOp {
    match reduction {
        Reduction::Max => BinaryOp::Maximum,
        Reduction::Min => BinaryOp::Minimum,
        _ => BinaryOp::Add,
    }
}

/// What is left of `axes` without `others`, which may take a part out of one.
pub(super) fn reduced(axes: &[AxisRef], others: &[AxisRef]) -> Axes {
    let end = |part: &AxisRef| part.pre_size * part.size;
    let without = |part: AxisRef, other: &AxisRef| {
        if part.axis != other.axis || end(other) <= part.pre_size || end(&part) <= other.pre_size {
            return vec![part];
        }
        let before = AxisRef { size: other.pre_size / part.pre_size, ..part };
        vec![before, AxisRef { pre_size: end(other), size: end(&part) / end(other), ..part }]
    };
    others.iter().fold(axes.into(), |left: Axes, other| {
        left.into_iter().flat_map(|part| without(part, other)).filter(|it| it.size > 1).collect()
    })
}

pub(super) struct Pieces<'a> {
    pub out: Writer,
    pub meshes: &'a [Mesh],
    pub devices: usize,
}

fn splits(sharding: &Sharding) -> bool {
    sharding.dims.iter().any(|dim| grid::size_of(&dim.axes) > 1)
}

impl Pieces<'_> {
    fn mesh(&self, sharding: &Sharding) -> &Mesh {
        &self.meshes[sharding.mesh.0 as usize]
    }

    /// The other methods take only what this admits.
    pub fn admit(&self, ty: &Type, sharding: Option<&Sharding>) -> Result<(), Cause> {
        let Some(sharding) = sharding else { return Ok(()) };
        let mesh = self.mesh(sharding);
        let why = if ty.as_tensor().is_none() {
            splits(sharding).then(|| format!("{ty} is split, and is no static tensor"))
        } else {
            (!mesh.is_empty() && mesh.size() != self.devices).then(|| {
                format!("the mesh @{} does not span all {} devices", mesh.name, self.devices)
            })
        };
        why.map_or(Ok(()), |why| Err(Cause::new(self.out.origin.position, why)))
    }

    /// Whether each device holds the same elements under both.
    pub fn cut_alike(&self, one: Option<&Sharding>, other: Option<&Sharding>) -> bool {
        let tiles = |sharding: Option<&Sharding>| {
            let sharding = sharding.filter(|sharding| splits(sharding))?;
            let dims = sharding.dims.iter();
            Some(Vec::from_iter(dims.map(|dim| grid::indices(self.mesh(sharding), &dim.axes))))
        };
        one == other || tiles(one) == tiles(other)
    }

    /// The device's index along `axes`, times `step`.
    fn offset(&mut self, on: &Sharding, axes: &[AxisRef], step: usize) -> Value {
        if grid::size_of(axes) == 1 {
            return self.out.scalar(ElementType::I64, 0);
        }
        let offsets = grid::indices(self.mesh(on), axes).into_iter().map(|at| (at * step) as i128);
        let table =
            Literal::from_integers(TensorType::new(&[self.devices], ElementType::I64), offsets);
        let table = self.out.constant(table);
        let device = self.out.op(OpKind::PartitionId, &[], TensorType::new(&[], ElementType::U32));
        let entry = TensorType::new(&[1], ElementType::I64);
        let entry = self.out.op(OpKind::DynamicSlice, &[table, device], entry);
        self.out.reshape(entry, &[])
    }

    /// Where the device's piece starts, and the shape that all pieces fill with their padding.
    fn place(&mut self, shape: &[usize], sharding: &Sharding) -> (Vec<Value>, Vec<usize>) {
        let lengths = grid::piece_shape(shape, Some(sharding));
        let along = |(dim, length): (&shardcheck_ir::DimSharding, usize)| {
            (self.offset(sharding, &dim.axes, length), length * grid::size_of(&dim.axes))
        };
        sharding.dims.iter().zip(lengths).map(along).unzip()
    }

    pub fn embed(
        &mut self,
        piece: Value,
        shape: &[usize],
        sharding: Option<&Sharding>,
        blank: Blank,
    ) -> Value {
        let Some(sharding) = sharding.filter(|sharding| splits(sharding)) else { return piece };
        let (starts, padded) = self.place(shape, sharding);
        let ty = TensorType::new(&padded, self.out.ty(piece).element);
        let blank = self.out.constant(blank.literal(ty.clone()));
        let operands = [&[blank, piece][..], &starts].concat();
        let whole = self.out.op(OpKind::DynamicUpdateSlice, &operands, ty);
        (0..shape.len()).fold(whole, |whole, dim| self.out.slice(whole, dim, 0, shape[dim]))
    }

    pub fn cut(&mut self, mut whole: Value, sharding: Option<&Sharding>) -> Value {
        let Some(sharding) = sharding.filter(|sharding| splits(sharding)) else { return whole };
        let TensorType { shape, element } = self.out.ty(whole);
        let (starts, padded) = self.place(&shape, sharding);
        if padded[..] != shape[..] {
            let pad = Pad {
                edge_padding_low: vec![0; shape.len()],
                edge_padding_high: padded.iter().zip(&shape).map(|(a, b)| (a - b) as i64).collect(),
                interior_padding: shape.iter().map(|_| 0).collect(),
            };
            let zero = self.out.scalar(element, 0);
            whole = self.out.op(
                OpKind::Pad(pad.into()),
                &[whole, zero],
                TensorType::new(&padded, element),
            );
        }
        let ty = TensorType::new(&grid::piece_shape(&shape, Some(sharding)), element);
        self.out.op(OpKind::DynamicSlice, &[&[whole][..], &starts].concat(), ty)
    }

    pub fn all_reduce(
        &mut self,
        value: Value,
        on: &Sharding,
        axes: &[AxisRef],
        combiner: BinaryOp,
    ) -> Value {
        if grid::size_of(axes) == 1 {
            return value;
        }
        let participants = Participants {
            replica_groups: ReplicaGroups::Listed(grid::groups(self.mesh(on), axes)),
            channel_id: 1,
            use_global_device_ids: true,
        };
        let ty = self.out.ty(value);
        let reducer = self.out.reducer(&[combiner], &[ty.element]);
        let kind = OpKind::Collective(Collective::AllReduce { participants });
        self.out.op_with(kind, &[value], vec![reducer], [ty])[0]
    }

    /// `value` on the first device along `axes`, and the identity of `combiner` on the others.
    pub fn on_first(
        &mut self,
        value: Value,
        on: &Sharding,
        axes: &[AxisRef],
        combiner: BinaryOp,
    ) -> Value {
        if grid::size_of(axes) == 1 {
            return value;
        }
        let index = self.offset(on, axes, 1);
        let zero = self.out.scalar(ElementType::I64, 0);
        let is_first = self.out.compare(Comparison::Eq, index, zero);
        let identity = self.out.constant(Blank::Identity(combiner).literal(self.out.ty(value)));
        self.out.select(is_first, value, identity)
    }
}
