//! Finds all that keeps a program from being partitioned.

use shardcheck_ir::{Function, Module, OpKind, Position, Sharding};

use crate::Unsupported;

/// Takes a propagated module.
pub(super) fn check(module: &Module, device_count: usize) -> Result<(), Unsupported> {
    let mut causes = Vec::new();
    for function in &module.functions {
        let mut note = |position: Position, cause: Option<String>| {
            causes.extend(cause.map(|cause| (position, cause)))
        };
        note(
            function.origin.position,
            values(module, function, &function.body.arguments, device_count),
        );
        let mut results = function.results.iter().filter_map(|result| result.sharding.as_ref());
        note(
            function.origin.position,
            results.find_map(|sharding| mesh(module, sharding, device_count)),
        );
        function.body.walk(&mut |op| {
            let cause = match &op.kind {
                OpKind::Unknown { reason: Some(reason), .. } => {
                    Some(format!("{} {reason}", function.op_name(op)))
                }
                OpKind::Unknown { .. }
                | OpKind::RunParallel { .. }
                | OpKind::AsyncStart
                | OpKind::AsyncDone => Some(format!("the op {} is not known", op.kind.name())),
                _ => values(module, function, &op.results, device_count),
            };
            note(op.origin.position, cause);
        });
    }
    causes.sort();
    causes.dedup();
    if causes.is_empty() { Ok(()) } else { Err(Unsupported { causes }) }
}

fn values(
    module: &Module,
    function: &Function,
    values: &[shardcheck_ir::Value],
    device_count: usize,
) -> Option<String> {
    values.iter().find_map(|&value| match function.ty(value) {
        ty if ty.is_opaque() => Some(format!("{ty} is not a static, unquantised type")),
        _ => mesh(module, function.sharding(value)?, device_count),
    })
}

fn mesh(module: &Module, sharding: &Sharding, device_count: usize) -> Option<String> {
    let mesh = module.mesh(sharding.mesh);
    let splits =
        !sharding.unreduced.is_empty() || sharding.dims.iter().any(|dim| !dim.axes.is_empty());
    (splits && mesh.size() != device_count).then(|| {
        format!(
            "the mesh @{} has {} devices, and the program {device_count}",
            mesh.name,
            mesh.size()
        )
    })
}
