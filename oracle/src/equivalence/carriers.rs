//! The ops that change only how a value is held. Wide and exact
//! arithmetic pass over them as over a conversion, and their loss is judged from types.

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ops::UnaryOp;
use shardcheck_ir::{ElementType, Function, Op, OpKind, Value};

use crate::ops::Site;

/// Whether the op only moves the elements of this operand into its results.
fn moves(op: &Op, which: usize) -> bool {
    match &op.kind {
        OpKind::Collective(collective) => !collective.reduces() && which < op.results.len(),
        OpKind::DynamicSlice => which == 0,
        OpKind::DynamicUpdateSlice => which < 2,
        OpKind::Unary(UnaryOp::Copy) | OpKind::OptimizationBarrier => op.results.len() == 1,
        OpKind::Reshape | OpKind::Transpose { .. } | OpKind::Slice(_) => true,
        OpKind::Concatenate { .. } | OpKind::BroadcastInDim { .. } | OpKind::Reverse { .. } => true,
        _ => false,
    }
}

/// The bitcasts of floats to integers that are only moved and cast back, and those casts back.
fn transports(function: &Function) -> Vec<*const Op> {
    let element = |value: Value| function.ty(value).as_tensor().map(|ty| ty.element);
    let is_cast = |op: &Op| {
        let [from, to] = [op.operands.first(), op.results.first()].map(|it| element(*it?));
        op.kind == OpKind::BitcastConvert
            && from.map(ElementType::bits) == to.map(ElementType::bits)
    };
    let mut ops = Vec::new();
    function.body.walk(&mut |op| ops.push(op));
    // The float type that each integer value carries. It is taken back wherever that fails.
    let mut carried: FxHashMap<Value, ElementType> = FxHashMap::default();
    for op in &ops {
        let float = match op.operands.first() {
            Some(&first) if is_cast(op) => element(first).filter(|it| it.is_float()),
            Some(first) if moves(op, 0) => carried.get(first).copied(),
            _ => None,
        };
        let integers =
            op.results.iter().filter(|&&it| element(it).is_some_and(ElementType::is_integer));
        carried.extend(integers.filter_map(|&result| Some((result, float?))));
    }
    let mut returned: FxHashSet<Value> = function.body.returns.iter().copied().collect();
    returned.extend(ops.iter().flat_map(|op| &op.regions).flat_map(|region| &region.returns));
    carried.retain(|value, _| !returned.contains(value));
    loop {
        let before = carried.len();
        for op in &ops {
            let moved = (0..op.operands.len())
                .filter(|&which| moves(op, which))
                .map(|which| op.operands[which]);
            let linked: Vec<Value> =
                moved.chain(op.results.iter().copied().filter(|_| moves(op, 0))).collect();
            if linked.iter().any(|value| carried.get(value) != carried.get(&linked[0])) {
                linked.iter().for_each(|value| _ = carried.remove(value));
            }
            for (which, operand) in op.operands.iter().enumerate() {
                let casts_back =
                    is_cast(op) && carried.get(operand).copied() == element(op.results[0]);
                if !moves(op, which) && !casts_back {
                    carried.remove(operand);
                }
            }
        }
        if carried.len() == before {
            break;
        }
    }
    let carries =
        |op: &Op| op.operands.iter().chain(&op.results).any(|it| carried.contains_key(it));
    ops.into_iter().filter(|op| is_cast(op) && carries(op)).map(std::ptr::from_ref).collect()
}

/// `source` is the program whose own `reduce_precision` is a function like any other, which must
/// not be lost. It is `sites` again for the source itself.
pub(super) fn carriers(source: &[Site], sites: &[Site]) -> FxHashSet<*const Op> {
    let mut found = FxHashSet::default();
    let mut searched = FxHashSet::default();
    for site in sites {
        match &site.op.kind {
            kind @ OpKind::ReducePrecision { .. }
                if source.iter().all(|it| it.op.kind != *kind) =>
            {
                found.insert(std::ptr::from_ref(site.op));
            }
            OpKind::BitcastConvert if searched.insert(std::ptr::from_ref(site.function)) => {
                found.extend(transports(site.function));
            }
            _ => {}
        }
    }
    found
}
