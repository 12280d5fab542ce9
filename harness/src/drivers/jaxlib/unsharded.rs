//! A program without its shardings, for a compiler to run on one device.

use shardcheck_ir::{Module, OpKind, Region};

/// The same program for one device. `None` if it has a manual or named computation or a collective,
/// which no compiler takes without a mesh.
///
/// ```
/// let program = shardcheck_ir::parse(
///     r#"sdy.mesh @mesh = <["x"=2]>
///     func.func @main(%a: tensor<4xf32>) -> tensor<4xf32> {
///       %0 = sdy.reshard %a <@mesh, [{"x"}]> : tensor<4xf32>
///       return %0 : tensor<4xf32>
///     }"#,
/// )?;
/// let unsharded = shardcheck::target::unsharded(&program).unwrap();
/// assert!(!unsharded.to_string().contains("sdy"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn unsharded(program: &Module) -> Option<Module> {
    let mut program = program.clone();
    program.meshes.clear();
    program.partitions = None;
    for function in &mut program.functions {
        function.values.iter_mut().for_each(|value| value.sharding = None);
        function.results.iter_mut().for_each(|result| result.sharding = None);
        strip(&mut function.body)?;
    }
    Some(program)
}

fn strip(region: &mut Region) -> Option<()> {
    use OpKind::*;
    region.ops.retain(|op| !matches!(op.kind, ShardingGroup { .. }));
    for op in &mut region.ops {
        op.placement = None;
        op.rule = None;
        match op.kind {
            ManualComputation(_) | NamedComputation { .. } | Collective(_) => return None,
            // A reshape to the same shape hands its operand on, as they do.
            ShardingConstraint | Reshard | SdyCollective(_) | PropagationBarrier { .. } => {
                op.kind = Reshape;
            }
            _ => op.regions.iter_mut().try_for_each(strip)?,
        }
    }
    Some(())
}
