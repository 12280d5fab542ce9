//! What Shardy does to a program before it propagates.

mod calls;
mod constants;
mod constraints;
mod groups;

pub(super) use groups::Group;
use rustc_hash::FxHashSet;
use shardcheck_ir::{FunctionId, Module, OpKind, Position, Sharding, Type};

use super::manual::mark_unused_axes;
use super::transfer::common_mesh;
use crate::layout::first_equal;
use crate::{Unsupported, axes};

pub(super) struct Imported {
    /// Every function but the entry has one call, and every constant one use.
    pub module: Module,
    pub entry: FunctionId,
    /// For each function, the one of the source that it is a copy of.
    pub copy_of: Vec<FunctionId>,
    pub groups: Vec<Group>,
    /// The ops that no longer run as often as in the source.
    pub recounted: FxHashSet<Position>,
}

pub(super) fn import(mut module: Module) -> Result<Imported, Unsupported> {
    let no_entry = || {
        Unsupported::at(
            Position { line: 1, column: 1 },
            "the program needs a function @main, or exactly one public function",
        )
    };
    module.entry().ok_or_else(no_entry)?;
    shardcheck_passes::remove_unreachable_functions(&mut module);
    let entry = module.entry().ok_or_else(no_entry)?;
    let meshes = module.meshes.clone();
    module.walk_shardings_mut(&mut |sharding| {
        sharding.mesh = first_equal(&meshes, sharding.mesh);
        let lists = sharding
            .dims
            .iter_mut()
            .map(|dim| &mut dim.axes)
            .chain([&mut sharding.replicated, &mut sharding.unreduced]);
        lists.for_each(|list| {
            *list = axes::joined(list.iter().copied().filter(|part| part.size > 1))
        });
    });
    calls::inherit_result_shardings(&mut module);
    let recounted = constants::split(&mut module);
    close_manual_borders(&mut module);
    let copy_of = calls::copy_for_each_call(&mut module, entry)?;
    module.functions.iter_mut().for_each(constraints::apply);
    let groups = groups::unify(&mut module);
    Ok(Imported { module, entry, copy_of, groups, recounted })
}

/// Gives a manual computation's shardings one mesh, and its body's arguments their own.
fn close_manual_borders(module: &mut Module) {
    for function in &mut module.functions {
        let values = &mut function.values;
        function.body.walk_mut(&mut |op| {
            let OpKind::ManualComputation(manual) = &mut op.kind else { return };
            let outputs =
                op.results.iter().filter_map(|result| values[result.index()].sharding.as_ref());
            let mesh = common_mesh(&module.meshes, manual.in_shardings.iter().chain(outputs));
            let axes: Vec<_> =
                manual.manual_axes.iter().copied().filter(|axis| axis.size > 1).collect();
            let close = |sharding: &mut Sharding, ty: &Type| {
                sharding.mesh = mesh.unwrap_or(sharding.mesh);
                mark_unused_axes(sharding, if *ty == Type::Token { &[] } else { &axes });
            };
            for (sharding, argument) in manual.in_shardings.iter_mut().zip(&op.regions[0].arguments)
            {
                close(sharding, &values[argument.index()].ty);
                values[argument.index()].sharding = Some(super::manual::inside(sharding, &axes));
            }
            for result in &op.results {
                let info = &mut values[result.index()];
                info.sharding.iter_mut().for_each(|sharding| close(sharding, &info.ty));
            }
        });
    }
}

/// Whether it leaves propagation free to put any axis anywhere.
fn says_nothing(sharding: &Sharding) -> bool {
    sharding.replicated.is_empty()
        && sharding.dims.iter().all(|dim| dim.open && dim.axes.is_empty())
}
