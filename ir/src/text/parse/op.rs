//! One op: its results' names, its generic form, and what both forms share.

use smallvec::SmallVec;

use super::Parser;
use super::attribute::Unread;
use super::syntax::Syntax;
use crate::error::{Error, Result};
use crate::text::lists::Lists;
use crate::{Op, OpKind, Origin, Sharding, Type, Value, Values};

impl<'a> Parser<'a, '_> {
    /// Adds an op to `ops`, or gives the operands of the terminator.
    pub(super) fn statement(
        &mut self,
        terminated: bool,
        ops: &mut Vec<Op>,
    ) -> Result<Option<Vec<Value>>> {
        let position = self.cursor.position();
        self.budget.op(self.cursor)?;
        let mut names = SmallVec::<[(&str, usize, u32); 1]>::new();
        while self.cursor.at("%") {
            let offset = self.cursor.offset();
            let name = self.cursor.sigil_name(b'%', "a result's name")?;
            names.push((
                name,
                offset,
                if self.cursor.eat(":") { self.cursor.integer()? } else { 1 },
            ));
            if !self.cursor.eat(",") {
                self.cursor.expect("=")?;
                break;
            }
        }
        let generic = self.cursor.at("\"");
        let mut syntax = Syntax {
            name: if generic { self.cursor.string()? } else { self.cursor.word("an op")?.into() },
            operands: Values::new(),
            attributes: Unread::of(position),
            regions: Vec::new(),
            result_types: SmallVec::new(),
            kind: None,
        };
        if generic { self.generic_form(&mut syntax) } else { self.pretty_form(&mut syntax) }?;
        self.budget.values(syntax.result_types.len(), self.cursor)?;
        let origin = Origin { position, location: self.trailing_location()? };
        let named: u64 = names.iter().map(|name| u64::from(name.2)).sum();
        if !names.is_empty() && named != syntax.result_types.len() as u64 {
            let count = syntax.result_types.len();
            return Err(Error::new(
                position,
                format!("{named} results are named, and the op has {count}"),
            ));
        }
        if terminated && is_terminator(&syntax.name) {
            return Ok(Some(syntax.operands.into_vec()));
        }
        let first = if syntax.name == "chlo.scan" {
            self.scan(syntax, origin, ops)?.first().copied()
        } else {
            ops.extend(self.broadcasts(&mut syntax, origin)?);
            ops.push(self.finish(syntax, origin)?);
            ops.last().and_then(|op| op.results.first().copied())
        };
        let mut first = first.map_or(0, |first| first.0);
        for (name, offset, count) in names {
            self.define(name, offset, Value(first), count)?;
            first += count;
        }
        Ok(None)
    }

    /// `<{...}>`, if that comes next.
    pub(super) fn properties(&mut self, attributes: &mut Unread<'a>) -> Result<()> {
        if self.cursor.eat("<") {
            self.dictionary(attributes)?;
            self.cursor.expect(">")?;
        }
        Ok(())
    }

    fn generic_form(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        syntax.operands = self.list("(", ")", Self::operand)?.into();
        self.properties(&mut syntax.attributes)?;
        if self.cursor.at("(") {
            let name = &*syntax.name;
            syntax.regions = self.list("(", ")", |parser| match name {
                "sdy.manual_computation" | "sdy.named_computation" | "chlo.scan" => {
                    parser.isolated_region(Vec::new())
                }
                _ => parser.region(Vec::new(), has_known_regions(name)),
            })?;
        }
        self.dictionary(&mut syntax.attributes)?;
        self.functional_type(syntax)
    }

    /// `: (operand types) -> result types`
    pub(super) fn functional_type(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        self.cursor.expect(":")?;
        let start = self.cursor.offset();
        let (inputs, outputs) = self.function_type()?;
        syntax.result_types = outputs.into();
        self.check_operand_types(start, &syntax.operands, inputs.iter())
    }

    pub(super) fn check_operand_types<'t>(
        &self,
        offset: usize,
        operands: &[Value],
        written: impl ExactSizeIterator<Item = &'t Type>,
    ) -> Result<()> {
        if written.len() != operands.len() {
            let message =
                format!("{} types are given for {} operands", written.len(), operands.len());
            return Err(self.cursor.error_at(offset, message));
        }
        for (operand, written) in operands.iter().zip(written) {
            let info = &self.function.values[operand.index()];
            if info.ty != *written {
                let name = info.name.as_deref().unwrap_or_default();
                let message =
                    format!("%{name} is a {}, but it is used here as a {written}", info.ty);
                return Err(self.cursor.error_at(offset, message));
            }
        }
        Ok(())
    }

    fn finish(&mut self, mut syntax: Syntax<'a>, origin: Origin) -> Result<Op> {
        let shardings = self.result_shardings(&mut syntax)?;
        let mut kind = match syntax.kind.take() {
            Some(kind) => kind,
            None => self.kind(&mut syntax, &shardings)?,
        };
        let rule =
            self.optional(&mut syntax.attributes, "sdy.sharding_rule", Self::sharding_rule)?;
        let mut attributes = syntax.attributes;
        let count = syntax.result_types.len();
        let mut placement = None;
        let mut shardings = match shardings.len() {
            1 if count == 0 => {
                placement = shardings.into_iter().next().map(Box::new);
                Vec::new()
            }
            given if given == 0 || given == count => shardings,
            given => {
                return Err(
                    attributes.error(format!("{given} shardings are given for {count} results"))
                );
            }
        }
        .into_iter();
        if let OpKind::Dot(dot) = &mut kind {
            self.dot_precision(dot, &mut attributes)?;
        }
        let types = syntax.result_types.into_iter();
        Ok(Op {
            kind,
            operands: syntax.operands,
            results: types.map(|ty| self.function.new_value(ty, shardings.next())).collect(),
            regions: syntax.regions,
            rule: rule.map(Box::new),
            placement,
            attributes: attributes.into_attributes(),
            origin,
        })
    }

    /// Empty if the op has none.
    fn result_shardings(&mut self, syntax: &mut Syntax<'a>) -> Result<Vec<Sharding>> {
        let attributes = &mut syntax.attributes;
        match &*syntax.name {
            "sdy.sharding_constraint" | "sdy.reshard" => {
                Ok(vec![self.required(attributes, "sharding", Self::sharding)?])
            }
            "sdy.manual_computation" | "sdy.named_computation" => {
                self.or_default(attributes, "out_shardings", Self::shardings)
            }
            name if sdy_collective_axes(name).is_some() => {
                Ok(vec![self.required(attributes, "out_sharding", Self::sharding)?])
            }
            _ => self.or_default(attributes, "sdy.sharding", Self::shardings),
        }
    }
}

pub(super) fn is_terminator(name: &str) -> bool {
    matches!(name, "return" | "func.return" | "stablehlo.return" | "mhlo.return" | "sdy.return")
}

/// For one of Shardy's collectives, the attribute that lists its axes; a permute has none.
pub(super) fn sdy_collective_axes(name: &str) -> Option<&'static str> {
    Some(match name.strip_prefix("sdy.")? {
        "all_gather" => "gathering_axes",
        "all_slice" => "slicing_axes",
        "all_to_all" => "params",
        "all_reduce" => "reduction_axes",
        "reduce_scatter" => "reduce_scatter_axes",
        "sharded_to_unreduced" | "replicated_to_unreduced" => "axes",
        "collective_permute" => "",
        _ => return None,
    })
}

pub(super) fn has_known_regions(name: &str) -> bool {
    matches!(
        name.strip_prefix("stablehlo."),
        Some(
            "reduce"
                | "reduce_window"
                | "select_and_scatter"
                | "scatter"
                | "sort"
                | "map"
                | "while"
                | "if"
                | "case"
                | "all_reduce"
                | "reduce_scatter"
                | "collective_reduce"
                | "async_start"
        )
    )
}
