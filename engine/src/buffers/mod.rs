//! Lowers a per-device tensor program to buffers, for [`deps`](crate::deps) to order.
//!
//! Each op of the entry function becomes a kernel, `name ins(..) outs(..)`; a loop or a call is
//! one kernel, and so is a collective, which then overlaps with whatever does not need it. A
//! reshape becomes a view. A buffer whose values are all dead is used again for a later result of
//! the same size and element type, and is freed after its last use.
//!
//! ```
//! let module = shardcheck_ir::parse(
//!     "func.func @main(%a: tensor<2x3xf32>) -> tensor<6xf32> {
//!        %0 = stablehlo.reshape %a : (tensor<2x3xf32>) -> tensor<6xf32>
//!        %1 = stablehlo.negate %0 : tensor<6xf32>
//!        return %1 : tensor<6xf32>
//!      }",
//! )?;
//! let lowered = shardcheck_engine::buffers::lower(&module).unwrap();
//! assert!(lowered.program.to_string().contains("memref.collapse_shape"));
//! assert_eq!(lowered.kernels.len(), 1);
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```

mod plan;

use shardcheck_ir::buffer::{self, Builder, Index, Program, View};
use shardcheck_ir::{Module, OpKind, Type, Value};

use plan::Plan;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Lowered {
    /// Synchronous, with one function whose arguments and results are the entry function's.
    pub program: Program,
    /// For each kernel in order: its op's place in the entry function, and the values in its `ins`.
    pub kernels: Vec<(usize, Vec<Value>)>,
}

fn shape(ty: &Type) -> Vec<i64> {
    ty.shape().iter().map(|&size| size as i64).collect()
}

/// A tuple or a token is held as a handle.
fn memref(ty: &Type) -> buffer::Type {
    match ty.as_tensor() {
        Some(tensor) => buffer::Type::memref(&shape(ty), tensor.element),
        None => buffer::Type::memref_of(&[], buffer::Type::Index, None),
    }
}

/// Views `source` as `ty`, by way of one dimension.
fn reshape(builder: &mut Builder, mut source: buffer::Value, ty: &Type) -> buffer::Value {
    let (target, Some(tensor)) = (memref(ty), ty.as_tensor()) else { return source };
    let flat = buffer::Type::memref(&[tensor.elements() as i64], tensor.element);
    for to in [flat, target.clone()] {
        let shape =
            |ty: &buffer::Type| ty.as_memref().and_then(|m| m.shape.clone()).unwrap_or_default();
        let from = shape(builder.type_of(source));
        let sizes = shape(&to);
        if from == sizes || *builder.type_of(source) == target {
            continue;
        }
        let groups =
            vec![Vec::from_iter(0..from.len().max(sizes.len())); from.len().min(sizes.len())];
        let view = match from.len() > sizes.len() {
            true => View::Collapse { source, groups },
            false => View::Expand {
                source,
                groups,
                sizes: sizes.into_iter().flatten().map(Index::Static).collect(),
            },
        };
        source = builder.view(view, to);
    }
    source
}

/// Lowers the entry function; `None` if there is none.
pub fn lower(module: &Module) -> Option<Lowered> {
    let function = module.function(module.entry()?);
    let plan = Plan::new(function);
    let mut builder = Builder::new();
    let mut kernels = Vec::new();
    let mut roots = vec![None; plan.buffer_count];
    let mut memrefs = vec![None; function.values.len()];
    for &argument in &function.body.arguments {
        memrefs[argument.index()] = Some(builder.argument(memref(function.ty(argument))));
    }
    for (position, op) in function.body.ops.iter().enumerate() {
        builder.set_line(op.origin.position.line);
        let used = &plan.uses[position];
        let ins: Vec<_> = used.iter().map(|value| memrefs[value.index()]).collect::<Option<_>>()?;
        if let OpKind::Reshape = op.kind {
            memrefs[op.results[0].index()] =
                Some(reshape(&mut builder, ins[0], function.ty(op.results[0])));
        } else if !(ins.is_empty() && op.results.is_empty()) {
            let mut outs = Vec::new();
            for &result in &op.results {
                let ty = function.ty(result);
                let root =
                    *roots[plan.buffer(result)?].get_or_insert_with(|| builder.alloc(memref(ty)));
                outs.push(reshape(&mut builder, root, ty));
                memrefs[result.index()] = outs.last().copied();
            }
            let name = match &op.kind {
                OpKind::Call { .. } => "kernel.call",
                OpKind::Unknown { .. } => "kernel.unknown",
                kind => kind.name(),
            };
            builder.compute(name, &ins, &outs);
            kernels.push((position, used.clone()));
        }
        plan.frees[position]
            .iter()
            .filter_map(|&buffer| roots[buffer])
            .for_each(|root| builder.dealloc(root));
    }
    let results =
        function.body.returns.iter().map(|value| memrefs[value.index()]).collect::<Option<_>>()?;
    Some(Lowered { program: builder.finish_returning("main", results), kernels })
}
