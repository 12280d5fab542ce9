//! Edits that cannot change a result, whatever the inputs.

use shardcheck_ir::ops::{BinaryOp, Comparison};
use shardcheck_ir::{Module, Op, OpKind, PerDevice, Region};
use shardcheck_passes::remove_dead_ops;
use shardcheck_smith::Spoiled;

/// Whether the edit only changes what a compiler may assume or do.
pub(super) fn is_promise(spoiled: &Spoiled) -> bool {
    ["sorted promised", "unique promised", "unstable sort", "dot less precise"]
        .contains(&spoiled.flaw.name())
}

fn without_dead_code(module: &Module) -> String {
    let mut module = module.clone();
    for function in &mut module.functions {
        remove_dead_ops(function, |op| op.is_pure() || matches!(op.kind, OpKind::Collective(_)));
    }
    module.to_string()
}

fn commutes(op: &Op) -> bool {
    use BinaryOp::*;
    match (&op.kind, &op.regions[..]) {
        (OpKind::Map, [Region { arguments, ops, returns }]) => {
            matches!(&ops[..], [only] if commutes(only)
                && only.operands[..] == arguments[..] && only.results[..] == returns[..])
        }
        (OpKind::Compare { comparison_direction, .. }, _) => {
            matches!(comparison_direction, Comparison::Eq | Comparison::Ne)
        }
        (kind, _) => {
            matches!(kind, OpKind::Binary(Add | Multiply | Maximum | Minimum | And | Or | Xor))
        }
    }
}

pub(super) fn harmless(right: &PerDevice, spoiled: &Spoiled) -> bool {
    spoiled.flaw.name() == "operands swapped" && commutes(&spoiled.removed)
        || without_dead_code(&right.module) == without_dead_code(&spoiled.partition.module)
}
