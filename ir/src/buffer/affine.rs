//! Affine maps and integer sets, each together with the values that it is applied to.

use std::fmt;

use super::{Commas, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AffineExpr {
    Constant(i64),
    /// An operand by position: the dimensions come first, then the symbols.
    Operand(usize),
    Binary(AffineOperator, Box<(AffineExpr, AffineExpr)>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AffineOperator {
    Add,
    Subtract,
    Multiply,
    FloorDiv,
    CeilDiv,
    Mod,
}

/// An affine map applied to operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineMap {
    pub results: Vec<AffineExpr>,
    pub operands: Vec<Value>,
    /// How many of the operands are dimensions.
    pub dimensions: usize,
}

/// An integer set applied to operands. It holds where every result of `map` is at least zero,
/// and those marked in `equalities` are zero.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AffineSet {
    pub map: AffineMap,
    pub equalities: Vec<bool>,
}

impl AffineExpr {
    pub fn binary(operator: AffineOperator, lhs: Self, rhs: Self) -> Self {
        Self::Binary(operator, Box::new((lhs, rhs)))
    }

    /// The expression's text, with `operand` naming each operand.
    pub(super) fn text(&self, operand: &dyn Fn(usize) -> String) -> String {
        match self {
            Self::Constant(value) => value.to_string(),
            Self::Operand(position) => operand(*position),
            Self::Binary(operator, sides) => {
                let side = |side: &Self, least: u8| match side {
                    Self::Binary(inner, _) if inner.precedence() < least => {
                        format!("({})", side.text(operand))
                    }
                    _ => side.text(operand),
                };
                let own = operator.precedence();
                format!("{} {operator} {}", side(&sides.0, own), side(&sides.1, own + 1))
            }
        }
    }
}

impl AffineOperator {
    fn precedence(self) -> u8 {
        u8::from(!matches!(self, Self::Add | Self::Subtract))
    }
}

impl fmt::Display for AffineOperator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::FloorDiv => "floordiv",
            Self::CeilDiv => "ceildiv",
            Self::Mod => "mod",
        })
    }
}

impl AffineMap {
    fn formal(&self, position: usize) -> String {
        match position.checked_sub(self.dimensions) {
            Some(symbol) => format!("s{symbol}"),
            None => format!("d{position}"),
        }
    }

    /// `(d0)[s0]`, with `name` naming each operand.
    pub(super) fn operand_lists(&self, name: &dyn Fn(usize) -> String) -> String {
        let dimensions = Commas((0..self.dimensions).map(name));
        match self.dimensions..self.operands.len() {
            symbols if symbols.is_empty() => format!("({dimensions})"),
            symbols => format!("({dimensions})[{}]", Commas(symbols.map(name))),
        }
    }

    pub(super) fn attribute(&self) -> String {
        let formal = |position| self.formal(position);
        let results = Commas(self.results.iter().map(|result| result.text(&formal)));
        format!("affine_map<{} -> ({results})>", self.operand_lists(&formal))
    }
}

impl AffineSet {
    pub(super) fn attribute(&self) -> String {
        let formal = |position| self.map.formal(position);
        let constraints = self.map.results.iter().zip(&self.equalities).map(|(result, &equal)| {
            format!("{} {} 0", result.text(&formal), if equal { "==" } else { ">=" })
        });
        format!("affine_set<{} : ({})>", self.map.operand_lists(&formal), Commas(constraints))
    }
}
