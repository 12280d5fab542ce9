//! Passes that shorten the chains of small ops that make an op's operands, above all its indices.

use std::collections::HashMap;

use shardcheck_ir::{Dims, Literal, Module, Op, OpKind, TensorType, Value};

use super::Choice;
use super::rewrite::{Rewriter, rewrite};

/// How many ops deep a chain is followed.
const MAX_DEPTH: usize = 4;

/// The ops without regions of one function, by their result.
type Definitions = HashMap<Value, Op>;

fn definitions(module: &Module) -> Vec<Definitions> {
    let mut all = vec![Definitions::new(); module.functions.len()];
    for (function, definitions) in module.functions.iter().zip(&mut all) {
        function.body.walk(&mut |op| {
            if let ([result], []) = (&op.results[..], &op.regions[..]) {
                definitions.insert(*result, op.clone());
            }
        });
    }
    all
}

/// Makes an element-wise chain again, in another shape.
struct Remaker<'a, 'b> {
    rewriter: &'a mut Rewriter<'b>,
    definitions: &'a Definitions,
    shape: Dims,
    /// Where each dimension of the old shape goes.
    moved: Dims,
    ops: Vec<Op>,
}

impl Remaker<'_, '_> {
    fn remake(&mut self, old: Value, depth: usize) -> Option<Value> {
        let element = self.rewriter.function.ty(old).as_tensor()?.element;
        let ty = TensorType::new(&self.shape, element);
        let (kind, operands) = match self.definitions.get(&old).filter(|_| depth < MAX_DEPTH) {
            Some(op) => (Some(op.kind.clone()), &op.operands[..]),
            None => (None, &[][..]),
        };
        let kind = match kind {
            Some(OpKind::ShardingConstraint | OpKind::Reshard) => {
                return self.remake(operands[0], depth);
            }
            Some(OpKind::Iota { iota_dimension }) => {
                OpKind::Iota { iota_dimension: *self.moved.get(iota_dimension)? }
            }
            Some(OpKind::Constant(literal)) if literal.is_splat() => {
                OpKind::Constant(Literal::from_patterns(ty.clone(), literal.patterns().to_vec()))
            }
            Some(
                kind @ (OpKind::Unary(_) | OpKind::Binary(_) | OpKind::Convert | OpKind::Clamp),
            ) => kind,
            _ => {
                let argument = self
                    .rewriter
                    .sees_entry
                    .then(|| self.rewriter.function.new_value(ty.into(), None))?;
                self.rewriter.arguments.push(argument);
                return Some(argument);
            }
        };
        let operands: Option<Vec<_>> =
            operands.iter().map(|&it| self.remake(it, depth + 1)).collect();
        let result = self.rewriter.function.new_value(ty.into(), None);
        self.ops.push(Op::new(kind, &operands?, &[result]));
        Some(result)
    }
}

/// Does without a broadcast or a reshape, by making its operand in the final shape at once.
pub(super) fn absorb_shapes(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let definitions = definitions(module);
    rewrite(module, &mut |rewriter, op| {
        let (&operand, &result) = op.operands.first().zip(op.results.first())?;
        let (from, shape) = (
            rewriter.function.ty(operand).shape(),
            Dims::from(rewriter.function.ty(result).shape()),
        );
        let moved = match &op.kind {
            OpKind::BroadcastInDim { broadcast_dimensions } => broadcast_dimensions.clone(),
            OpKind::Reshape => {
                let mut free = 0..shape.len();
                from.iter().map_while(|&length| free.find(|&dim| shape[dim] == length)).collect()
            }
            _ => return None,
        };
        let definitions = &definitions[rewriter.index];
        (definitions.contains_key(&operand) && choice.take()).then_some(())?;
        let mut remaker = Remaker { rewriter, definitions, shape, moved, ops: Vec::new() };
        let made = remaker.remake(operand, 0)?;
        let ops = remaker.ops;
        rewriter.substitute(&[result], &[made]);
        Some(ops)
    })
}

/// Indexes by only one of the parts from which an index vector is joined.
pub(super) fn drop_components(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let definitions = definitions(module);
    rewrite(module, &mut |rewriter, op| {
        let (map, dimension) = match &mut op.kind {
            OpKind::Gather(gather) => (&mut gather.start_index_map, gather.index_vector_dim),
            OpKind::Scatter(scatter) => {
                (&mut scatter.scatter_dims_to_operand_dims, scatter.index_vector_dim)
            }
            _ => return None,
        };
        let indices = &mut op.operands[op.results.len()];
        let mut join = definitions[rewriter.index].get(indices)?;
        while matches!(join.kind, OpKind::ShardingConstraint | OpKind::Reshard) {
            join = definitions[rewriter.index].get(&join.operands[0])?;
        }
        let parts = (join.kind == OpKind::Concatenate { dimension }).then_some(&join.operands)?;
        let width = |part: &Value| rewriter.function.ty(*part).shape()[dimension];
        let kept = choice.among(0..parts.len())?;
        *map = map[parts[..kept].iter().map(width).sum()..][..width(&parts[kept])].into();
        *indices = parts[kept];
        None
    })
}
