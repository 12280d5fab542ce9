//! Rewrites Shardy's annotations as GSPMD's: `mhlo.sharding`, and calls to `@Sharding` and into and
//! out of a manual region.

use std::mem::take;

use shardcheck_ir::ops::CustomCall;
use shardcheck_ir::{
    Attributes, AxisRef, DimSharding, Mesh, MeshId, Module, Op, OpKind, Region, Sharding, Value,
    ValueInfo,
};

use crate::drivers::Failure;
use crate::forms::grid;

const SHARDING: &str = "mhlo.sharding";

fn joined(numbers: impl IntoIterator<Item = usize>) -> String {
    Vec::from_iter(numbers.into_iter().map(|number| number.to_string())).join(",")
}

/// `manual` are the axes along which the tensor is each device's own.
fn hlo_sharding(dims: &[DimSharding], mesh: &Mesh, manual: &[AxisRef]) -> String {
    let mut sizes = Vec::from_iter(dims.iter().map(|dim| grid::size_of(&dim.axes)));
    let tiles: usize = sizes.iter().product();
    let own = grid::size_of(manual);
    match mesh.size() {
        _ if mesh.is_maximal() => return format!("{{maximal device={}}}", mesh.device_ids[0]),
        all if own == all && !manual.is_empty() => return "{manual}".into(),
        _ if tiles * own == 1 => return "{replicated}".into(),
        _ => {}
    }
    let replicas = mesh.size() / tiles / own;
    sizes.extend([own, replicas].into_iter().filter(|&size| size > 1));
    let last = match (own > 1, replicas > 1) {
        (true, true) => " last_tile_dims={manual, replicated}",
        (true, false) => " last_tile_dims={manual}",
        (false, true) => " last_tile_dim_replicate",
        (false, false) => "",
    };
    let axes = Vec::from_iter(dims.iter().flat_map(|dim| &dim.axes).chain(manual).copied());
    let places = grid::indices(mesh, &axes);
    let mut devices = Vec::from_iter(0..mesh.size());
    devices.sort_by_key(|&device| places[device]);
    format!("{{devices=[{}]{}{last}}}", joined(sizes), joined(devices))
}

/// Whether it says anything, once its open dimensions are closed.
pub(super) fn asks(sharding: &Sharding) -> bool {
    sharding.dims.is_empty() || sharding.dims.iter().any(|dim| !dim.open || !dim.axes.is_empty())
}

/// The dimensions that are left to propagation.
fn unspecified(sharding: &Sharding) -> Vec<usize> {
    let is_open = |&dim: &usize| sharding.dims[dim].open && sharding.dims[dim].axes.is_empty();
    (0..sharding.dims.len()).filter(is_open).collect()
}

struct Rewriter<'a> {
    meshes: &'a [Mesh],
    /// The axes that are manual round the op at hand, with their mesh.
    manual: Option<(MeshId, Vec<AxisRef>)>,
    values: Vec<ValueInfo>,
    lacking: Vec<(Option<u32>, String)>,
}

impl Rewriter<'_> {
    fn lacks(&mut self, line: u32, what: &str) {
        self.lacking.push((Some(line).filter(|&line| line > 0), format!("GSPMD has no {what}")));
    }

    fn text(&mut self, sharding: Option<&Sharding>, line: u32) -> String {
        if sharding.is_some_and(|sharding| !sharding.unreduced.is_empty()) {
            self.lacks(line, "unreduced axes");
        }
        let dims = sharding.map_or(&[][..], |sharding| &sharding.dims);
        let (mesh, manual) = match (&self.manual, sharding) {
            (Some((mesh, manual)), _) => (*mesh, &manual[..]),
            (None, Some(sharding)) => (sharding.mesh, &[][..]),
            (None, None) => return "{replicated}".into(),
        };
        hlo_sharding(dims, &self.meshes[mesh.0 as usize], manual)
    }

    /// Open dimensions are closed, and a sharding that asks for nothing is left out.
    fn annotate(&mut self, attributes: &mut Attributes, shardings: &[Option<Sharding>], line: u32) {
        let parts = Vec::from_iter(shardings.iter().map(|one| self.text(one.as_ref(), line)));
        if shardings.iter().flatten().any(asks) {
            let text = match &parts[..] {
                [only] => only.clone(),
                _ => format!("{{{}}}", parts.join(", ")),
            };
            attributes.push((SHARDING.into(), format!("\"{text}\"")));
        }
    }

    /// A call in the place of `op`, whose result has `sharding` but for the `open` dimensions.
    fn call(
        &mut self,
        op: &Op,
        target: &str,
        [from, to]: [Value; 2],
        sharding: &Sharding,
        open: &[usize],
    ) -> Op {
        let mut call = CustomCall::new(target);
        if !open.is_empty() {
            call.backend_config =
                format!("unspecified_dims=[{}]", joined(open.iter().copied())).into();
        }
        let mut new = Op::new(OpKind::CustomCall(call.into()), &[from], &[to]);
        let text = self.text(Some(sharding), op.origin.position.line);
        new.attributes.push((SHARDING.into(), format!("\"{text}\"")));
        new.origin = op.origin;
        new
    }

    fn like(&mut self, value: Value) -> Value {
        self.values.push(ValueInfo::new(self.values[value.index()].ty.clone(), None));
        Value(self.values.len() as u32 - 1)
    }

    /// Writes the body between calls that change its values' shapes, as JAX does without Shardy.
    fn manual_computation(
        &mut self,
        mut op: Op,
        inputs: &[Sharding],
        axes: &[AxisRef],
        ops: &mut Vec<Op>,
    ) {
        let mut body = op.regions.remove(0);
        let outputs = op.results.iter().filter_map(|it| self.values[it.index()].sharding.take());
        let outputs = Vec::from_iter(outputs);
        let are_tensors = op
            .operands
            .iter()
            .chain(&op.results)
            .all(|it| self.values[it.index()].ty.as_tensor().is_some());
        let Some(mesh) =
            inputs.iter().chain(&outputs).next().map(|it| it.mesh).filter(|_| are_tensors)
        else {
            return self
                .lacks(op.origin.position.line, "manual region without tensors, or with tokens");
        };
        let outer = self.manual.clone();
        let mut all = [outer.as_ref().map_or(&[][..], |(_, axes)| axes), axes].concat();
        all.sort_unstable();
        let has_free_axes = grid::size_of(&all) < self.meshes[mesh.0 as usize].size();
        // Without a manual axis to speak of, no shape changes and GSPMD knows no region.
        let is_region = grid::size_of(axes) > 1;
        let [enter, leave] = if is_region {
            ["SPMDFullToShardShape", "SPMDShardToFullShape"]
        } else {
            ["Sharding"; 2]
        };
        let inner = if is_region { Some((mesh, all)) } else { outer.clone() };
        // Both calls of a pair must see the same split along the free axes.
        let sides = |sharding: &Sharding| {
            let mut inside = sharding.clone();
            inside
                .dims
                .iter_mut()
                .for_each(|dim| dim.axes.retain(|part| axes.iter().all(|it| it.axis != part.axis)));
            let open = (0..inside.dims.len()).filter(|&dim| has_free_axes && inside.dims[dim].open);
            (Vec::from_iter(open), inside)
        };
        for ((&operand, &argument), sharding) in op.operands.iter().zip(&body.arguments).zip(inputs)
        {
            let (open, inside) = sides(sharding);
            let placed = self.like(operand);
            ops.push(self.call(&op, "Sharding", [operand, placed], sharding, &open));
            self.manual.clone_from(&inner);
            ops.push(self.call(&op, enter, [placed, argument], &inside, &open));
            self.manual.clone_from(&outer);
        }
        self.manual.clone_from(&inner);
        self.region(&mut body);
        ops.append(&mut body.ops);
        for ((&returned, &result), sharding) in body.returns.iter().zip(&op.results).zip(&outputs) {
            let (open, inside) = sides(sharding);
            let placed = self.like(returned);
            self.manual.clone_from(&inner);
            ops.push(self.call(&op, "Sharding", [returned, placed], &inside, &open));
            self.manual.clone_from(&outer);
            ops.push(self.call(&op, leave, [placed, result], sharding, &open));
        }
        self.manual = outer;
    }

    /// `to` is `from`, under the sharding of `to` if that asks for anything.
    fn constraint(&mut self, op: &Op, from: Value, to: Value) -> Op {
        match self.values[to.index()].sharding.take() {
            Some(sharding) if asks(&sharding) || !sharding.unreduced.is_empty() => {
                self.call(op, "Sharding", [from, to], &sharding, &unspecified(&sharding))
            }
            _ => Op::new(OpKind::Reshape, &[from], &[to]),
        }
    }

    fn region(&mut self, region: &mut Region) {
        let ops = &mut region.ops;
        for mut op in take(ops) {
            let line = op.origin.position.line;
            match op.kind.clone() {
                // A group is only advice to propagation.
                OpKind::ShardingGroup { .. } => {}
                OpKind::ShardingConstraint
                | OpKind::Reshard
                | OpKind::PropagationBarrier { .. } => {
                    ops.push(self.constraint(&op, op.operands[0], op.results[0]));
                }
                OpKind::ManualComputation(manual) => {
                    self.manual_computation(op, &manual.in_shardings, &manual.manual_axes, ops);
                }
                OpKind::NamedComputation { .. } => {
                    let mut body = op.regions.remove(0);
                    for (&from, &to) in op.operands.iter().zip(&body.arguments) {
                        ops.push(self.constraint(&op, from, to));
                    }
                    self.region(&mut body);
                    ops.append(&mut body.ops);
                    for (&from, &to) in body.returns.iter().zip(&op.results) {
                        ops.push(self.constraint(&op, from, to));
                    }
                }
                OpKind::SdyCollective(_) => self.lacks(line, op.kind.name()),
                _ => {
                    let shardings =
                        op.results.iter().map(|it| self.values[it.index()].sharding.take());
                    let shardings =
                        Vec::from_iter(shardings.chain(op.placement.take().map(|it| Some(*it))));
                    self.annotate(&mut op.attributes, &shardings, line);
                    op.rule = None;
                    op.regions.iter_mut().for_each(|inner| self.region(inner));
                    ops.push(op);
                }
            }
        }
    }
}

pub(super) fn annotated(program: &Module) -> Result<Module, Failure> {
    let mut rewritten = program.clone();
    let mut has_regions = false;
    program.walk(&mut |op| has_regions |= matches!(op.kind, OpKind::ManualComputation(_)));
    // A callee's shardings depend on the axes that are manual where it is called.
    if let Some(entry) = program.entry().filter(|_| has_regions) {
        shardcheck_passes::inline_calls(&mut rewritten, entry, |_| true)
            .map_err(|error| Failure::unsupported(error.to_string()))?;
        shardcheck_passes::remove_unreachable_functions(&mut rewritten);
    }
    let mut rewriter =
        Rewriter { meshes: &program.meshes, manual: None, values: Vec::new(), lacking: Vec::new() };
    rewritten.meshes.clear();
    for function in &mut rewritten.functions {
        let line = function.origin.position.line;
        rewriter.values = take(&mut function.values);
        function.argument_attributes.resize(function.body.arguments.len(), Vec::new());
        for (argument, attributes) in
            function.body.arguments.iter().zip(&mut function.argument_attributes)
        {
            let sharding = rewriter.values[argument.index()].sharding.take();
            rewriter.annotate(attributes, &[sharding], line);
        }
        for result in &mut function.results {
            rewriter.annotate(&mut result.attributes, &[result.sharding.take()], line);
        }
        rewriter.region(&mut function.body);
        function.values = take(&mut rewriter.values);
    }
    rewriter.lacking.dedup();
    if rewriter.lacking.is_empty() {
        Ok(rewritten)
    } else {
        Err(Failure::Unsupported(rewriter.lacking))
    }
}
