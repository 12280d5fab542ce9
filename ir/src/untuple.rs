//! Gives a custom call that returns a tuple one result for each element, as newer programs do.

use rustc_hash::FxHashMap;

use crate::{Function, Op, OpKind, Type, Value, Values};

pub(crate) fn custom_calls(function: &mut Function) {
    let mut elements = FxHashMap::<Value, Values>::default();
    let mut body = std::mem::take(&mut function.body);
    body.walk_mut(&mut |op| {
        if let (OpKind::CustomCall(_), &[tuple]) = (&op.kind, &op.results[..])
            && let Type::Tuple(parts) = function.ty(tuple).clone()
            && function.sharding(tuple).is_none()
            && op.rule.is_none()
        {
            op.results = parts.into_iter().map(|ty| function.new_value(ty, None)).collect();
            elements.insert(tuple, op.results.clone());
        }
    });
    if !elements.is_empty() {
        let mut picked = FxHashMap::default();
        body.walk_regions_mut(&mut |region| {
            region.ops.retain(|op| {
                let (OpKind::GetTupleElement { index }, [tuple], &[result]) =
                    (&op.kind, &op.operands[..], &op.results[..])
                else {
                    return true;
                };
                let element = elements.get(tuple).and_then(|all| all.get(*index));
                let element = element.filter(|&&it| {
                    function.ty(it) == function.ty(result) && function.sharding(result).is_none()
                });
                element.map(|&element| picked.insert(result, element)).is_none()
            });
        });
        // A tuple that is still used whole is put together again.
        let mut whole = FxHashMap::default();
        body.walk_uses_mut(&mut |value| {
            *value = *picked.get(value).unwrap_or(value);
            whole.extend(elements.get(value).map(|all| (all.clone(), *value)));
        });
        body.walk_regions_mut(&mut |region| {
            for op in std::mem::take(&mut region.ops) {
                let tuple = matches!(op.kind, OpKind::CustomCall(_))
                    .then(|| whole.remove(&op.results))
                    .flatten();
                let again = tuple.map(|tuple| Op {
                    origin: op.origin,
                    ..Op::new(OpKind::Tuple, &op.results, &[tuple])
                });
                region.ops.extend([op].into_iter().chain(again));
            }
        });
    }
    function.body = body;
}
