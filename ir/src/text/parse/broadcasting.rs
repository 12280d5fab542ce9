//! `chlo.broadcast_*`, which are read as broadcasts and an element-wise op.

use super::Parser;
use super::syntax::Syntax;
use crate::error::Result;
use crate::{Dims, Op, OpKind, Origin, Type};

impl<'a> Parser<'a, '_> {
    /// Gives the broadcasts, and leaves `syntax` as the op that takes their results.
    pub(super) fn broadcasts(
        &mut self,
        syntax: &mut Syntax<'a>,
        origin: Origin,
    ) -> Result<Vec<Op>> {
        let is_static =
            || syntax.operands.iter().all(|&it| self.function.ty(it).as_tensor().is_some());
        let (Some(name), [Type::Tensor(result)]) =
            (syntax.name.strip_prefix("chlo.broadcast_"), &syntax.result_types[..])
        else {
            return Ok(Vec::new());
        };
        if !is_static() {
            return Ok(Vec::new());
        }
        let dialect = if matches!(name, "compare" | "select") { "stablehlo" } else { "chlo" };
        syntax.name = format!("{dialect}.{name}").into();
        let stated = self.optional(&mut syntax.attributes, "broadcast_dimensions", Self::dims)?;
        let mut ops = Vec::new();
        for operand in &mut syntax.operands {
            let Type::Tensor(mut ty) = self.function.ty(*operand).clone() else { continue };
            if ty.shape == result.shape {
                continue;
            }
            // As in NumPy, the last dimensions meet unless the op says otherwise.
            let last: Dims = (result.rank().saturating_sub(ty.rank())..result.rank()).collect();
            let broadcast_dimensions = stated
                .clone()
                .filter(|it| it.len() == ty.rank() && it.len() < result.rank())
                .unwrap_or(last);
            ty.shape.clone_from(&result.shape);
            let from = std::mem::replace(operand, self.function.new_value(ty.into(), None));
            ops.push(Op {
                origin,
                ..Op::new(OpKind::BroadcastInDim { broadcast_dimensions }, &[from], &[*operand])
            });
        }
        Ok(ops)
    }
}
