//! Steps that a partitioner knows by a name or by a rule, and not by an op of StableHLO's own.

use shardcheck_ir::ops::{
    BinaryOp, CompareType, Comparison, CustomCall, Dot, RaggedDot, RngAlgorithm,
};
use shardcheck_ir::{
    Builder, DimFactors, Dims, ElementType, Factor, FactorKind, Function, FunctionId,
    FunctionResult, Literal, OpKind, ShardingRule, TensorType, Value,
};

use super::generator::Generator;

fn custom_call(name: &str) -> OpKind {
    OpKind::CustomCall(Box::new(CustomCall::new(name)))
}

/// A function of each slice along some dimensions, as its sharding rule says.
pub(super) fn ruled(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.rank() > 0)?;
    let mut rule = ShardingRule::default();
    rule.custom = true;
    for &size in &ty.shape {
        let kind =
            if b.dice.chance(30) { FactorKind::NeedReplication } else { FactorKind::PassThrough };
        rule.factors.push(Factor { size, kind, blocked: b.dice.chance(10) });
    }
    let factors =
        |dims: &[usize]| Vec::from_iter(dims.iter().map(|&it| DimFactors::from_elem(it as u16, 1)));
    let arranged = |dims: &[usize]| TensorType {
        shape: dims.iter().map(|&dim| ty.shape[dim]).collect(),
        element: ty.element,
    };
    let own = Vec::from_iter(0..ty.rank());
    let [other, result] = [(); 2]
        .map(|()| if b.dice.chance(40) { b.dice.shuffled(own.clone()) } else { own.clone() });
    let mut operands = vec![x];
    rule.operands.push(factors(&own));
    if b.dice.chance(50) {
        operands.push(b.operand(arranged(&other)));
        rule.operands.push(factors(&other));
    }
    rule.results.push(factors(&result));
    // Calls of one name would have to be one function, whatever their rules say.
    b.groups += 1;
    let value = b.op(custom_call(&format!("kernel_{}", b.groups)), &operands, arranged(&result));
    b.ops.last_mut()?.rule = Some(rule.into());
    Some(value)
}

/// The comparator of a top-k, of two values and their indices. The GPU's passes make a sort of it.
fn greater(b: &mut Generator) -> FunctionId {
    use ElementType::{Bool, F32, I32};
    let id = FunctionId(b.module.functions.len() as u32);
    let caller = std::mem::replace(&mut b.function, Function::new(&format!("f{}", id.0), false));
    let truth = TensorType::new(&[], Bool);
    b.function.body = b.scalar_region(&[F32, F32, I32, I32], |b, scalars| {
        let compare_type = Some(CompareType::TotalOrder);
        let kind = OpKind::Compare { comparison_direction: Comparison::Gt, compare_type };
        vec![b.op(kind, &scalars[..2], truth.clone())]
    });
    b.function.results.push(FunctionResult::new(truth.into(), None));
    b.module.functions.push(std::mem::replace(&mut b.function, caller));
    id
}

/// XLA's own call, which it makes of a sort whose first few are taken.
pub(super) fn top_k(b: &mut Generator, x: Value) -> Option<Value> {
    let shape = Some(b.ty(x).shape).filter(|shape| !shape.is_empty())?;
    let (&length, rows) = shape.split_last()?;
    let rows = rows.iter().product::<usize>();
    let mut x = b.converted(x, ElementType::F32);
    x = b.reshape(x, &[rows, length]);
    x = if b.dice.chance(50) { b.split_along(x, 1) } else { b.annotated(x, 70) };
    let shape = [rows, b.dice.sometimes(50, 1..=length.div_ceil(2), 1)];
    let types = [ElementType::F32, ElementType::I32].map(|it| TensorType::new(&shape, it));
    let mut call = CustomCall::new("TopK");
    call.called_computations.push(greater(b));
    let results = b.op_with(OpKind::CustomCall(call.into()), &[x], Vec::new(), types);
    Some(if b.dice.chance(30) { results[0] } else { b.joined(&results) })
}

/// Bits from a state that is an argument. Their stream is the compiler's, but no sharding may change it.
pub(super) fn random_bits(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.rank() > 0 && !b.isolated)?;
    let rng_algorithm = b.dice.pick(RngAlgorithm::ALL);
    let state = TensorType::new(&[2], ElementType::U64);
    let operands = [b.argument(state.clone())];
    let types = [state, TensorType::new(&ty.shape, ElementType::U32)];
    let bits =
        b.op_with(OpKind::RngBitGenerator { rng_algorithm }, &operands, Vec::new(), types)[1];
    let bits = b.annotated(bits, 70);
    let x = b.converted(x, ElementType::U32);
    Some(b.binary(BinaryOp::Xor, x, bits))
}

/// The groups cut the rows, the contracted dimension or the batch, and cover all of it.
pub(super) fn ragged_dot(b: &mut Generator, x: Value) -> Option<Value> {
    let ty =
        Some(b.ty(x)).filter(|ty| matches!(ty.element, ElementType::F32 | ElementType::I32))?;
    let (groups, columns) = (b.dice.range(1..=4), b.length());
    let mut ragged = RaggedDot::default();
    let (other, shape, contracted): (Dims, Dims, _) = match (&ty.shape[..], b.dice.chance(60)) {
        (&[rows, inner], true) => {
            ragged.rhs_group_dimension = Some(0);
            ([groups, inner, columns][..].into(), [rows, columns][..].into(), [1, 1])
        }
        (&[rows, inner], false) => {
            ragged.lhs_ragged_dimension = 1;
            ([inner, columns][..].into(), [groups, rows, columns][..].into(), [1, 0])
        }
        (&[batch, rows, inner], _) => {
            ragged.dot.lhs_batching_dimensions.push(0);
            ragged.dot.rhs_batching_dimensions.push(0);
            ([batch, inner, columns][..].into(), [batch, rows, columns][..].into(), [2, 1])
        }
        _ => return None,
    };
    b.fits(&other).and(b.fits(&shape))?;
    ragged.dot = Dot {
        lhs_contracting_dimensions: contracted[..1].into(),
        rhs_contracting_dimensions: contracted[1..].into(),
        ..ragged.dot
    };
    let length = ty.shape[ragged.lhs_ragged_dimension];
    let mut ends = Vec::from_iter((1..groups).map(|_| b.dice.range(0..=length)).chain([0, length]));
    ends.sort_unstable();
    let sizes = ends.windows(2).map(|pair| (pair[1] - pair[0]) as i128);
    let sizes =
        b.constant(Literal::from_integers(TensorType::new(&[groups], ElementType::I32), sizes));
    let operands = [x, b.operand(TensorType::new(&other, ty.element)), b.annotated(sizes, 20)];
    Some(b.op(OpKind::RaggedDot(ragged.into()), &operands, TensorType { shape, ..ty }))
}
