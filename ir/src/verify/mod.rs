//! Whether a program is well formed: the constraints of StableHLO's and Shardy's specifications
//! on shapes, types, attributes and regions.
//!
//! An op with an opaque type among its operands or results is not checked; nothing runs it either.

mod contraction;
mod control;
mod elementwise;
mod indexing;
mod movement;
mod op;
mod resharding;
mod sharding;

pub(crate) use sharding::mesh;

use crate::error::{Error, Result};
use crate::limits::{MAX_CALL_DEPTH, MAX_EXPANDED_VALUES};
use crate::{AxisRef, Function, FunctionId, Module, OpKind, Position, Region, Type, Value};

/// Why one op is ill formed.
type Check<T = ()> = std::result::Result<T, String>;

macro_rules! require {
    ($holds:expr, $($message:tt)*) => {
        let holds: bool = $holds;
        if !holds {
            return Err(format!($($message)*));
        }
    };
}
use require;

/// Checks a program. [`parse`](crate::parse) has done so already for the ones that it gives.
pub fn verify(module: &Module) -> Result<()> {
    let first =
        module.functions.first().map(|function| function.origin.position).unwrap_or_default();
    module.meshes.iter().try_for_each(mesh).map_err(|message| Error::new(first, message))?;
    for function in &module.functions {
        let at_function = |message| {
            Error::new(function.origin.position, format!("@{}: {message}", function.name))
        };
        let mut scope = Scope {
            module,
            function,
            visible: vec![false; function.values.len()],
            manual: Vec::new(),
        };
        scope.region(&function.body, function.origin.position)?;
        signature(module, function).map_err(at_function)?;
        resharding::function(module, function)?;
    }
    let mut depths = vec![None; module.functions.len()];
    (0..module.functions.len())
        .try_for_each(|index| call_depth(module, index, 0, &mut depths).map(drop))
}

/// [`verify`], and the limit on what a text may stand for.
pub(crate) fn readable(module: &Module) -> Result<()> {
    verify(module)?;
    let sizes = &mut vec![None; module.functions.len()];
    match module.entry() {
        Some(entry) if expanded_size(module, entry, sizes) > MAX_EXPANDED_VALUES => {
            let message = format!(
                "with its calls expanded, the program is past the limit of {MAX_EXPANDED_VALUES} values"
            );
            Err(Error::new(module.function(entry).origin.position, message))
        }
        _ => Ok(()),
    }
}

/// An op without results counts as a value. `verify` has bounded the depth of the calls.
fn expanded_size(module: &Module, id: FunctionId, sizes: &mut [Option<usize>]) -> usize {
    if let Some(size) = sizes[id.0 as usize] {
        return size;
    }
    let function = module.function(id);
    let mut size = function.values.len();
    let mut callees = Vec::new();
    function.body.walk(&mut |op| {
        size += usize::from(op.results.is_empty());
        callees.extend(op.kind.callees());
    });
    for callee in callees {
        size = size.saturating_add(expanded_size(module, callee, sizes));
    }
    sizes[id.0 as usize] = Some(size);
    size
}

fn signature(module: &Module, function: &Function) -> Check {
    let returns = &function.body.returns;
    let results = &function.results;
    require!(
        returns.len() == results.len(),
        "it returns {} values, and its signature has {}",
        returns.len(),
        results.len()
    );
    for (index, (&value, result)) in returns.iter().zip(results).enumerate() {
        let returned = function.ty(value);
        require!(
            *returned == result.ty,
            "result {index} is a {returned}, and its signature says {}",
            result.ty
        );
        if let Some(sharding) = &result.sharding {
            sharding::tensor(module, sharding, &result.ty, &[])
                .map_err(|why| format!("result {index}: {why}"))?;
        }
    }
    Ok(())
}

/// Recursion shows as calls that go deeper than the limit.
fn call_depth(
    module: &Module,
    index: usize,
    above: usize,
    depths: &mut [Option<usize>],
) -> Result<usize> {
    let function = &module.functions[index];
    if above + depths[index].unwrap_or(0) > MAX_CALL_DEPTH {
        let message = format!(
            "@{} is recursive, or called past the limit of {MAX_CALL_DEPTH} calls deep",
            function.name
        );
        return Err(Error::new(function.origin.position, message));
    }
    if let Some(depth) = depths[index] {
        return Ok(depth);
    }
    let mut callees = Vec::new();
    let mut depth = 0;
    function.body.walk(&mut |op| callees.extend(op.kind.callees()));
    for callee in callees {
        depth = depth.max(1 + call_depth(module, callee.0 as usize, above + 1, depths)?);
    }
    depths[index] = Some(depth);
    Ok(depth)
}

struct Scope<'a> {
    module: &'a Module,
    function: &'a Function,
    visible: Vec<bool>,
    /// The axes that the manual computations around here have taken.
    manual: Vec<AxisRef>,
}

impl Scope<'_> {
    fn region(&mut self, region: &Region, owner: Position) -> Result<()> {
        self.define(&region.arguments).map_err(|message| Error::new(owner, message))?;
        let function = self.function;
        for op in &region.ops {
            let at_op = |message| {
                Error::new(op.origin.position, format!("{}: {message}", function.op_name(op)))
            };
            self.uses(&op.operands).map_err(at_op)?;
            let outer = self.manual.len();
            if let OpKind::ManualComputation(manual) = &op.kind {
                self.manual.extend(&manual.manual_axes);
            }
            op.regions.iter().try_for_each(|region| self.region(region, op.origin.position))?;
            self.manual.truncate(outer);
            self.define(&op.results).map_err(at_op)?;
            if let Some(placement) = &op.placement {
                sharding::tensor(self.module, placement, &Type::Token, &self.manual)
                    .map_err(at_op)?;
            }
            op::OpVerifier { module: self.module, function: self.function, op }
                .check(&self.manual)
                .map_err(at_op)?;
        }
        self.uses(&region.returns).map_err(|message| Error::new(owner, message))?;
        let results = region.ops.iter().flat_map(|op| &op.results);
        region
            .arguments
            .iter()
            .chain(results)
            .for_each(|value| self.visible[value.index()] = false);
        Ok(())
    }

    fn uses(&self, values: &[Value]) -> Check {
        require!(
            values.iter().all(|value| self.visible.get(value.index()) == Some(&true)),
            "a value is used where it is not defined"
        );
        Ok(())
    }

    fn define(&mut self, values: &[Value]) -> Check {
        for value in values {
            require!(
                self.visible.get(value.index()) == Some(&false),
                "a value is defined twice, or has no type"
            );
            self.visible[value.index()] = true;
            let info = &self.function.values[value.index()];
            if let Some(sharding) = &info.sharding {
                let name =
                    || info.name.as_ref().map_or("a value".into(), |name| format!("%{name}"));
                sharding::tensor(self.module, sharding, &info.ty, &self.manual)
                    .map_err(|why| format!("the sharding of {}: {why}", name()))?;
            }
        }
        Ok(())
    }
}

/// Dimension numbers that are all below `rank` and all different.
fn distinct_dims<'a>(what: &str, dims: impl IntoIterator<Item = &'a usize>, rank: usize) -> Check {
    let mut seen = 0u64;
    for &dim in dims {
        require!(dim < rank.min(64), "{what}: a tensor of rank {rank} has no dimension {dim}");
        require!(seen & 1 << dim == 0, "{what}: dimension {dim} is named twice");
        seen |= 1 << dim;
    }
    Ok(())
}
