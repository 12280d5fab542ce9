//! Small analyses and rewrites that several stages share.

mod combiner;

pub(crate) use combiner::{Combiner, combiner};
use shardcheck_ir::{Function, Op};
use shardcheck_passes::TooLarge;

use crate::Unsupported;

/// The reader holds a text to the same limit, but a program may be built in code.
pub(crate) fn too_many_values(entry: &Function) -> Unsupported {
    Unsupported::at(entry.origin.position, TooLarge.to_string())
}

/// Puts `op`, which takes one value and gives one, right after that value's definition,
/// and makes it that value's only user.
pub(crate) fn interpose(function: &mut Function, op: Op) {
    let input = op.operands[0];
    let output = op.results[0];
    function.body.walk_uses_mut(&mut |value| {
        if *value == input {
            *value = output;
        }
    });
    let mut op = Some(op);
    function.body.walk_regions_mut(&mut |region| {
        let after =
            region.ops.iter().position(|op| op.results.contains(&input)).map(|index| index + 1);
        if let Some(index) = after.or(region.arguments.contains(&input).then_some(0)) {
            region.ops.splice(index..index, op.take());
        }
    });
}
