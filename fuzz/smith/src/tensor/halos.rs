//! Enzyme's calls for several shifts of a grid at once, within the limits that XLA states for them.

use shardcheck_ir::ops::{CustomCall, Shifts};
use shardcheck_ir::{Builder, ElementType, OpKind, TensorType, Value};

use super::generator::Generator;
use super::sharding::{closed, shards};

pub(super) fn shifts(b: &mut Generator, x: Value) -> Option<Value> {
    let ty = Some(b.ty(x)).filter(|ty| ty.element != ElementType::Bool)?;
    let sharding = closed(b.sharding(&ty.shape, false));
    let parts = |dim: usize| shards(&sharding.dims[dim].axes);
    let dim =
        b.dice.any((0..ty.rank()).filter(|&dim| (2..=ty.shape[dim]).contains(&parts(dim))))?;
    let (whole, parts) = (ty.shape[dim], parts(dim));
    let shard = whole.div_ceil(parts);
    let before_last = (whole.div_ceil(shard) - 1) * shard;
    let room = (whole - before_last).min(2);
    let [left, right] = [(); 2].map(|()| b.dice.range(0..=room));
    let sides = format!("left_amount={left},right_amount={right}");
    let mut operands = vec![b.marked(OpKind::ShardingConstraint, x, sharding.clone())];
    let (kind, config, count, length) = match b.dice.range(0..=4) {
        0 => ("RotateRight", format!("amount={}", b.dice.range(0..=whole + 1)), 1, whole),
        1 => ("MultiRotate", sides, left + right + 1, whole),
        2 => ("Wrap", sides, 1, whole + left + right),
        3 if (whole + right).div_ceil(parts) == shard => {
            operands.push(b.operand(TensorType::new(&[], ty.element)));
            ("MultiPad", format!("amt={right}"), right + 1, whole + right)
        }
        _ => {
            let limit = b.dice.range(before_last..=whole - right);
            let length = limit.checked_sub(left).filter(|&it| it > 0)?;
            let (mut starts, mut limits) = (vec![0; ty.rank()], ty.shape.to_vec());
            (starts[dim], limits[dim]) = (left, limit);
            let strides = vec![1; ty.rank()];
            let config = format!(
                "amount={right},start_indices={starts:?},limit_indices={limits:?},strides={strides:?}"
            );
            ("MultiSlice", config.replace(' ', ""), right + 1, length)
        }
    };
    let mut call = CustomCall::new(&format!("{}{kind}", Shifts::PREFIX));
    let bufferize = u8::from(b.dice.chance(30));
    call.backend_config = format!("dimension={dim},{config},bufferize={bufferize}").into();
    let types = vec![b.resized(x, dim, length); count];
    // XLA wants a tuple of those that can have several results.
    (count > 1 || !kind.starts_with("Multi")).then_some(())?;
    let results = b.op_with(OpKind::CustomCall(call.into()), &operands, Vec::new(), types);
    for result in &results {
        b.function.values[result.index()].sharding = Some(sharding.clone());
    }
    let joined = b.joined(&results);
    // What uses a result may change its sharding, and XLA then does not reshard the operand.
    let is_held = b.dice.chance(90);
    Some(if is_held { b.marked(OpKind::ShardingConstraint, joined, sharding) } else { joined })
}
