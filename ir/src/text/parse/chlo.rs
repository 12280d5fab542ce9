//! CHLO's ops that are read as several: `broadcast_*` and `scan`.

use super::Parser;
use super::syntax::Syntax;
use crate::error::Result;
use crate::scan::Scan;
use crate::text::lists::Lists;
use crate::{Builder, Dims, Error, Function, Op, OpKind, Origin, Type, Values};

struct Block<'b> {
    function: &'b mut Function,
    ops: &'b mut Vec<Op>,
    origin: Origin,
}

impl Builder for Block<'_> {
    fn function(&self) -> &Function {
        self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        self.function
    }

    fn ops(&mut self) -> &mut Vec<Op> {
        self.ops
    }

    fn origin(&self) -> Origin {
        self.origin
    }
}

impl<'a> Parser<'a, '_> {
    /// `(%input) inits (%carry) dimension=1 attributes {...} {...} : ...`
    pub(super) fn pretty_scan(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        syntax.operands = self.list("(", ")", Self::operand)?.into();
        self.cursor.expect_keyword("inits")?;
        syntax.operands.extend(self.list("(", ")", Self::operand)?);
        self.expect_key("dimension")?;
        syntax.attributes.push("dimension", self.cursor.offset(), self.cursor.number()?);
        if self.cursor.eat_keyword("attributes") {
            self.dictionary(&mut syntax.attributes)?;
        }
        syntax.regions.push(self.isolated_region(Vec::new())?);
        self.functional_type(syntax)
    }

    /// Writes the loop, and gives the scan's results.
    pub(super) fn scan(
        &mut self,
        mut syntax: Syntax<'a>,
        origin: Origin,
        ops: &mut Vec<Op>,
    ) -> Result<Values> {
        let refusal = Error::new(
            origin.position,
            "chlo.scan: its types do not fit its body and its dimension",
        );
        let from = &mut syntax.attributes;
        let dimension = self.required(from, "dimension", Self::size)?;
        let shardings = self.or_default(from, "sdy.sharding", Self::shardings)?;
        let is_associative = self.or_default(from, "is_associative", Self::boolean)?;
        let is_reverse = self.or_default(from, "is_reverse", Self::boolean)?;
        let Some(mut body) =
            syntax.regions.pop().filter(|it| it.arguments.len() == syntax.operands.len())
        else {
            return Err(refusal);
        };
        // The body sees a carry whole, and an input only in slices.
        let pairs = syntax.operands.iter().zip(&body.arguments);
        let carries = pairs.filter(|(a, b)| self.function.ty(**a) == self.function.ty(**b)).count();
        let block = &mut Block { function: &mut self.function, ops, origin };
        let mut fits = true;
        let results = Scan { dimension, carries, is_reverse, is_associative }.write(
            block,
            &syntax.operands,
            &syntax.result_types,
            |block, values| {
                let formal = std::mem::take(&mut body.arguments);
                fits = formal
                    .iter()
                    .zip(&values)
                    .all(|(a, b)| block.function.ty(*a) == block.function.ty(*b));
                body.walk_uses_mut(&mut |it| {
                    *it = formal.iter().position(|own| own == it).map_or(*it, |at| values[at])
                });
                block.ops.extend(body.ops);
                body.returns.into()
            },
        );
        let typed = |results: &Values| {
            results.iter().map(|&it| self.function.ty(it)).eq(&syntax.result_types)
        };
        let results = results.filter(|results| fits && typed(results)).ok_or(refusal)?;
        for (result, sharding) in results.iter().zip(shardings) {
            self.function.values[result.index()].sharding = Some(sharding);
        }
        Ok(results)
    }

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
