//! Reads integer arithmetic, calls and linalg's ops.

use super::types::is_integer;
use super::{Draft, Parser, Reference};
use crate::ElementType;
use crate::buffer::{IntegerOp, Kind, Predicate, Type};
use crate::error::Result;
use crate::text::lists::Lists;

/// Each with whether it extends the sign.
const CONVERSIONS: [(&str, bool); 5] = [
    ("arith.index_cast", true),
    ("arith.index_castui", false),
    ("arith.extsi", true),
    ("arith.extui", false),
    ("arith.trunci", true),
];

impl<'a> Parser<'a> {
    pub(super) fn leaf(&mut self, name: &'a str, draft: &mut Draft) -> Result<Option<Kind>> {
        Ok(Some(match name {
            "arith.constant" => self.constant(draft)?,
            "affine.apply" | "affine.min" | "affine.max" => {
                let map = self.applied_map()?;
                (draft.op.attributes, draft.types) = (self.attributes()?, vec![Type::Index]);
                if name == "affine.max" { Kind::AffineMax(map) } else { Kind::AffineMin(map) }
            }
            "affine.delinearize_index" => {
                let linear = self.integer()?;
                self.cursor.expect_keyword("into")?;
                let start = self.cursor.offset();
                let basis = self.list("(", ")", Self::index)?;
                self.colon(draft)?;
                draft.types = self.types()?;
                if !(basis.len()..=basis.len() + 1).contains(&draft.types.len()) {
                    return Err(self.cursor.error_at(start, "this basis does not fit the results"));
                }
                Kind::Delinearize { linear, basis }
            }
            "call" | "func.call" => self.call(draft)?,
            _ if name.starts_with("arith.") => return self.integer_op(name, draft),
            _ => return self.compute(name, draft),
        }))
    }

    /// The attributes and the colon before an op's types.
    pub(super) fn colon(&mut self, draft: &mut Draft) -> Result<()> {
        draft.op.attributes = self.attributes()?;
        self.cursor.expect(":")
    }

    fn constant(&mut self, draft: &mut Draft) -> Result<Kind> {
        draft.op.attributes = self.attributes()?;
        let start = self.cursor.offset();
        let head = if self.cursor.at_number() {
            self.cursor.number()?
        } else {
            self.cursor.word("a constant")?
        };
        if self.cursor.at("<") {
            self.cursor.skip_group()?;
        }
        let literal = self.cursor.since(start).to_owned();
        let ty = match head {
            "true" | "false" if !self.cursor.at(":") => Type::Scalar(ElementType::Bool),
            _ => self.cursor.expect(":").and_then(|()| self.ty())?,
        };
        let integer = is_integer(&ty).then(|| {
            let value = match (head, head.strip_prefix("0x")) {
                ("true" | "false", _) => Some(i64::from(head == "true")),
                (_, Some(digits)) => u64::from_str_radix(digits, 16).ok().map(u64::cast_signed),
                _ => head.parse().ok().or(head.parse().ok().map(u64::cast_signed)),
            };
            value.ok_or_else(|| self.cursor.error_at(start, format!("{head} is not of type {ty}")))
        });
        let integer = integer.transpose()?;
        draft.types = vec![ty];
        Ok(Kind::Constant { literal, integer })
    }

    /// The same ops on vectors and tensors are left as text.
    fn integer_op(&mut self, name: &str, draft: &mut Draft) -> Result<Option<Kind>> {
        let conversion = CONVERSIONS.iter().find(|(known, _)| *known == name);
        let binary = IntegerOp::from_name(name);
        let count = match name {
            "arith.select" => 3,
            "arith.cmpi" => 2,
            _ if binary.is_some() => 2,
            _ if conversion.is_some() => 1,
            _ => return Ok(None),
        };
        let start = self.cursor.clone();
        let predicate = (name == "arith.cmpi").then(|| self.predicate()).transpose()?;
        let mut operands = vec![self.value()?];
        while operands.len() < count {
            self.cursor.expect(",")?;
            operands.push(self.value()?);
        }
        if matches!(self.program.type_of(operands[0]), Type::Other(_) | Type::Unknown) {
            self.cursor = start;
            return Ok(None);
        }
        // Dropping a promise of no overflow leaves the program right.
        if self.cursor.eat_keyword("overflow") {
            self.cursor.skip_group()?;
        }
        self.colon(draft)?;
        let last = operands[count - 1];
        self.types_of(&[last])?;
        let lhs = operands[0];
        let mut result = self.program.type_of(last).clone();
        let kind = if let Some(op) = binary {
            Kind::Integer { op, lhs, rhs: last }
        } else if let Some(predicate) = predicate {
            result = Type::Scalar(ElementType::Bool);
            Kind::Compare { predicate, lhs, rhs: last }
        } else if let Some(&(name, signed)) = conversion {
            self.cursor.expect_keyword("to")?;
            result = self.ty()?;
            Kind::Convert { name, signed, source: last }
        } else {
            Kind::Select { condition: lhs, on_true: operands[1], on_false: last }
        };
        draft.types = vec![result];
        Ok(Some(kind))
    }

    fn predicate(&mut self) -> Result<Predicate> {
        let predicate = self.cursor.peek_word().and_then(Predicate::from_name);
        let predicate = predicate.ok_or_else(|| self.cursor.expected("a predicate"))?;
        self.cursor.word("a predicate")?;
        self.cursor.expect(",").map(|()| predicate)
    }

    fn call(&mut self, draft: &mut Draft) -> Result<Kind> {
        let offset = self.cursor.offset();
        let callee = self.cursor.symbol()?.into_owned();
        let arguments = self.list("(", ")", Self::value)?;
        self.colon(draft)?;
        self.parenthesised_types_of(&arguments)?;
        draft.types = self.arrow_types()?;
        let given = arguments.iter().map(|&value| self.program.type_of(value).clone()).collect();
        let signature = Some([given, draft.types.clone()]);
        self.references.push(Reference { name: callee.clone(), offset, signature });
        Ok(Kind::Call { callee, arguments })
    }

    /// `name {attributes} ins(..) outs(..) body`, in any dialect.
    fn compute(&mut self, name: &str, draft: &mut Draft) -> Result<Option<Kind>> {
        let mut ahead = self.cursor.clone();
        let attributes = ahead.offset();
        // What stands before linalg's operands: `{cast = ..}`, `indexing_maps = [..]`, `kind=#..`.
        while !(ahead.at_keyword("ins") || ahead.at_keyword("outs")) {
            let prefixed = name.starts_with("linalg.") && name != "linalg.index";
            if !(prefixed && (ahead.eat("=") || ahead.skip_attribute().is_ok())) {
                return Ok(None);
            }
        }
        if ahead.offset() > attributes {
            draft.op.attributes = ahead.since(attributes).to_owned();
        }
        self.cursor = ahead;
        let [ins, outs] = ["ins", "outs"].map(|keyword| {
            if !self.cursor.eat_keyword(keyword) {
                return Ok(Vec::new());
            }
            self.cursor.expect("(")?;
            let values = if self.cursor.at(")") { Vec::new() } else { self.typed_values()? };
            self.cursor.expect(")").map(|()| values)
        });
        let ins = ins?;
        let outs = outs?;
        let rest = self.statement()?;
        let types = outs.iter().map(|&value| self.program.type_of(value));
        draft.types = types.filter(|ty| ty.as_memref().is_none()).cloned().collect();
        let body = rest.text.trim_start().to_owned();
        let captures = rest.operands;
        Ok(Some(Kind::Compute { name: name.to_owned(), ins, outs, body, captures }))
    }
}
