//! Rewrites Shardy's annotations as GSPMD's: `mhlo.sharding` and calls to `@Sharding`.

use shardcheck_ir::{Attributes, Mesh, Module, Op, OpKind, Sharding, ValueInfo};

use super::tiling::Tiling;
use crate::drivers::Failure;

fn hlo_sharding(sharding: Option<&Sharding>, meshes: &[Mesh]) -> String {
    let joined =
        |numbers: &[usize]| numbers.iter().map(usize::to_string).collect::<Vec<_>>().join(",");
    match sharding.map(|sharding| (sharding, &meshes[sharding.mesh.0 as usize])) {
        Some((_, mesh)) if mesh.is_maximal() => {
            format!("{{maximal device={}}}", mesh.device_ids[0])
        }
        Some((sharding, mesh))
            if sharding.dims.iter().any(|dim| dim.axes.iter().any(|axis| axis.size > 1)) =>
        {
            let Tiling { grid, devices, subgroups } = Tiling::of(sharding, mesh);
            let replicas = if subgroups.is_empty() { "" } else { " last_tile_dim_replicate" };
            format!("{{devices=[{}]{}{replicas}}}", joined(&grid), joined(&devices))
        }
        _ => "{replicated}".into(),
    }
}

struct Rewriter<'a> {
    meshes: &'a [Mesh],
    lacking: Vec<(Option<u32>, String)>,
}

impl Rewriter<'_> {
    fn lacks(&mut self, line: u32, what: &str) {
        self.lacking.push((Some(line).filter(|&line| line > 0), format!("GSPMD has no {what}")));
    }

    /// Open dimensions are closed, and a sharding that asks for nothing is left out.
    fn annotate(&mut self, attributes: &mut Attributes, shardings: &[Option<Sharding>], line: u32) {
        if shardings.iter().flatten().any(|sharding| !sharding.unreduced.is_empty()) {
            self.lacks(line, "unreduced axes");
        }
        let asks = |sharding: &Sharding| {
            sharding.dims.is_empty()
                || sharding.dims.iter().any(|dim| !dim.open || !dim.axes.is_empty())
        };
        if shardings.iter().flatten().any(asks) {
            let parts: Vec<_> =
                shardings.iter().map(|one| hlo_sharding(one.as_ref(), self.meshes)).collect();
            let text = if let [only] = &parts[..] {
                only.clone()
            } else {
                format!("{{{}}}", parts.join(", "))
            };
            attributes.push(("mhlo.sharding".into(), format!("\"{text}\"")));
        }
    }

    fn op(&mut self, op: &mut Op, values: &mut [ValueInfo]) {
        let line = op.origin.position.line;
        let mut shardings = Vec::new();
        shardings.extend(op.results.iter().map(|result| values[result.index()].sharding.take()));
        self.annotate(&mut op.attributes, &shardings, line);
        op.rule = None;
        match &op.kind {
            OpKind::ShardingConstraint | OpKind::Reshard
                if op.attribute("mhlo.sharding").is_some() =>
            {
                op.kind =
                    OpKind::CustomCall(Box::new(shardcheck_ir::ops::CustomCall::new("Sharding")));
                let dims = shardings
                    .iter()
                    .flatten()
                    .flat_map(|sharding| sharding.dims.iter().enumerate());
                let open: Vec<_> = dims
                    .filter(|(_, dim)| dim.open && dim.axes.is_empty())
                    .map(|(at, _)| at.to_string())
                    .collect();
                if !open.is_empty() {
                    op.attributes.push((
                        "backend_config".into(),
                        format!("\"unspecified_dims=[{}]\"", open.join(",")),
                    ));
                }
            }
            OpKind::ShardingConstraint | OpKind::Reshard | OpKind::PropagationBarrier { .. } => {
                op.kind = OpKind::Reshape
            }
            OpKind::SdyCollective(_)
            | OpKind::ManualComputation(_)
            | OpKind::NamedComputation { .. } => {
                self.lacks(line, op.kind.name());
            }
            _ => {}
        }
        for region in &mut op.regions {
            region.ops.retain(|op| !matches!(op.kind, OpKind::ShardingGroup { .. }));
        }
    }
}

pub(super) fn annotated(program: &Module) -> Result<Module, Failure> {
    let mut rewritten = program.clone();
    let mut rewriter = Rewriter { meshes: &program.meshes, lacking: Vec::new() };
    rewritten.meshes.clear();
    for function in &mut rewritten.functions {
        let line = function.origin.position.line;
        function.argument_attributes.resize(function.body.arguments.len(), Vec::new());
        for (argument, attributes) in
            function.body.arguments.iter().zip(&mut function.argument_attributes)
        {
            rewriter.annotate(
                attributes,
                &[function.values[argument.index()].sharding.take()],
                line,
            );
        }
        for result in &mut function.results {
            rewriter.annotate(&mut result.attributes, &[result.sharding.take()], line);
        }
        // A group is only advice to propagation.
        function.body.ops.retain(|op| !matches!(op.kind, OpKind::ShardingGroup { .. }));
        function.body.walk_mut(&mut |op| rewriter.op(op, &mut function.values));
    }
    rewriter.lacking.dedup();
    if rewriter.lacking.is_empty() {
        Ok(rewritten)
    } else {
        Err(Failure::Unsupported(rewriter.lacking))
    }
}
