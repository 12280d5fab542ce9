//! Removes what nothing uses.

use shardcheck_ir::Module;
use shardcheck_passes::{remove_dead_ops, remove_unreachable_functions, remove_unused_meshes};

use super::rewrite::{entry, remove_argument};

/// Effects go too: the predicate says whether the finding needed them.
pub(super) fn all(module: &mut Module) {
    for function in &mut module.functions {
        remove_dead_ops(function, |op| !op.results.is_empty());
    }
    if let Some(entry) = entry(module) {
        let uses = entry.use_counts();
        for index in (0..entry.body.arguments.len()).rev() {
            if uses[entry.body.arguments[index].index()] == 0 {
                remove_argument(entry, index);
            }
        }
    }
    remove_unreachable_functions(module);
    remove_unused_meshes(module);
}
