//! Reads affine maps and integer sets.

use super::Parser;
use crate::buffer::{AffineExpr, AffineMap, AffineOperator, AffineSet, Value};
use crate::error::Result;
use crate::limits::MAX_AFFINE_TERMS;
use crate::text::lists::Lists;

/// A map or a set before it is applied.
#[derive(Clone)]
pub(super) struct Formula {
    dimensions: usize,
    symbols: usize,
    results: Vec<AffineExpr>,
    /// Set for an integer set.
    equalities: Option<Vec<bool>>,
    /// The most memory that a copy takes: a node for each character.
    bytes: usize,
}

/// What the identifiers of an expression stand for.
enum Operands<'a> {
    Formal(Vec<&'a str>),
    /// In subscripts they are values, which are gathered as they come.
    Values(Vec<Value>),
}

impl<'a> Parser<'a> {
    pub(super) fn at_formula_alias(&self) -> bool {
        let mut ahead = self.cursor.clone();
        let named = ahead.at("#") && ahead.sigil_name(b'#', "an alias").is_ok();
        named && self.formulas.contains_key(ahead.since(self.cursor.offset()))
    }

    pub(super) fn formula(&mut self) -> Result<Formula> {
        let start = self.cursor.offset();
        if self.cursor.at("#") {
            self.cursor.sigil_name(b'#', "an alias")?;
            let name = self.cursor.since(start);
            let missing = || self.cursor.error_at(start, format!("{name} is no affine map or set"));
            let formula = self.formulas.get(name).ok_or_else(missing)?;
            self.budget.constant(formula.bytes, &self.cursor)?;
            return Ok(formula.clone());
        }
        let is_set = self.cursor.eat_keyword("affine_set");
        if !is_set {
            self.cursor.expect_keyword("affine_map")?;
        }
        self.cursor.expect("<")?;
        let mut names = self.cursor.list("(", ")", |cursor| cursor.word("a dimension"))?;
        let dimensions = names.len();
        if self.cursor.at("[") {
            names.extend(self.cursor.list("[", "]", |cursor| cursor.word("a symbol"))?);
        }
        let symbols = names.len() - dimensions;
        self.cursor.expect(if is_set { ":" } else { "->" })?;
        let body = self.cursor.offset();
        let mut operands = Operands::Formal(names);
        let mut equalities = Vec::new();
        let results = self.list("(", ")", |parser| {
            let lhs = parser.sum(&mut operands, &mut 0)?;
            if !is_set {
                return Ok(lhs);
            }
            let relation = ["==", ">=", "<="].into_iter().find(|sign| parser.cursor.eat(sign));
            let relation = relation.ok_or_else(|| parser.cursor.expected("`==`, `>=` or `<=`"))?;
            equalities.push(relation == "==");
            Ok(match (relation, parser.sum(&mut operands, &mut 0)?) {
                ("<=", rhs) => AffineExpr::binary(AffineOperator::Subtract, rhs, lhs),
                (_, AffineExpr::Constant(0)) => lhs,
                (_, rhs) => AffineExpr::binary(AffineOperator::Subtract, lhs, rhs),
            })
        })?;
        self.cursor.expect(">")?;
        let bytes = self.cursor.since(body).len() * size_of::<AffineExpr>();
        Ok(Formula {
            dimensions,
            symbols,
            results,
            equalities: is_set.then_some(equalities),
            bytes,
        })
    }

    /// A formula and its `(dimensions)[symbols]`.
    pub(super) fn applied(&mut self, wants_set: bool) -> Result<AffineSet> {
        let start = self.cursor.offset();
        let Formula { dimensions, symbols, results, equalities, .. } = self.formula()?;
        let mut operands = self.list("(", ")", Self::integer)?;
        if self.cursor.at("[") {
            operands.extend(self.list("[", "]", Self::integer)?);
        }
        let complaint = if equalities.is_some() != wants_set {
            format!("expected an affine {}", if wants_set { "set" } else { "map" })
        } else if operands.len() != dimensions + symbols {
            format!("this takes {} operand(s), not {}", dimensions + symbols, operands.len())
        } else if results.is_empty() && !wants_set {
            "this map has no result".to_owned()
        } else {
            let map = AffineMap { results, operands, dimensions };
            return Ok(AffineSet { map, equalities: equalities.unwrap_or_default() });
        };
        Err(self.cursor.error_at(start, complaint))
    }

    pub(super) fn applied_map(&mut self) -> Result<AffineMap> {
        self.applied(false).map(|set| set.map)
    }

    /// A bound of an `affine.for`.
    pub(super) fn affine_bound(&mut self, keyword: &str) -> Result<AffineMap> {
        self.cursor.eat_keyword(keyword);
        let (result, operands) = if self.cursor.at_number() {
            (AffineExpr::Constant(self.cursor.integer()?), Vec::new())
        } else if self.cursor.at("%") {
            (AffineExpr::Operand(0), vec![self.integer()?])
        } else {
            return self.applied_map();
        };
        Ok(AffineMap { results: vec![result], operands, dimensions: 0 })
    }

    /// `[%i + 1, symbol(%n)]`
    pub(super) fn subscripts(&mut self) -> Result<AffineMap> {
        let mut operands = Operands::Values(Vec::new());
        let results = self.list("[", "]", |parser| parser.sum(&mut operands, &mut 0))?;
        let operands = if let Operands::Values(values) = operands { values } else { Vec::new() };
        Ok(AffineMap { results, dimensions: operands.len(), operands })
    }

    fn sum(&mut self, operands: &mut Operands<'a>, size: &mut usize) -> Result<AffineExpr> {
        let mut sum = self.product(operands, size)?;
        while let Some(operator) = self.operator(&[AffineOperator::Add, AffineOperator::Subtract]) {
            sum = AffineExpr::binary(operator, sum, self.product(operands, size)?);
        }
        Ok(sum)
    }

    fn product(&mut self, operands: &mut Operands<'a>, size: &mut usize) -> Result<AffineExpr> {
        use AffineOperator::{CeilDiv, FloorDiv, Mod, Multiply};
        let mut product = self.factor(operands, size)?;
        while let Some(operator) = self.operator(&[Multiply, FloorDiv, CeilDiv, Mod]) {
            product = AffineExpr::binary(operator, product, self.factor(operands, size)?);
        }
        Ok(product)
    }

    fn operator(&mut self, choices: &[AffineOperator]) -> Option<AffineOperator> {
        choices.iter().copied().find(|operator| self.cursor.eat(&operator.to_string()))
    }

    fn factor(&mut self, operands: &mut Operands<'a>, size: &mut usize) -> Result<AffineExpr> {
        *size += 1;
        if *size > MAX_AFFINE_TERMS {
            return Err(self
                .cursor
                .error(format!("this expression is past the limit of {MAX_AFFINE_TERMS} terms")));
        }
        if self.cursor.at_number() {
            return self.cursor.integer().map(AffineExpr::Constant);
        }
        if self.cursor.eat("-") {
            let negated = self.factor(operands, size)?;
            let minus_one = AffineExpr::Constant(-1);
            return Ok(AffineExpr::binary(AffineOperator::Multiply, negated, minus_one));
        }
        self.cursor.eat_keyword("symbol");
        if self.cursor.eat("(") {
            self.cursor.descend()?;
            let inner = self.sum(operands, size)?;
            self.cursor.ascend();
            return self.cursor.expect(")").map(|()| inner);
        }
        match operands {
            Operands::Values(values) => {
                values.push(self.integer()?);
                Ok(AffineExpr::Operand(values.len() - 1))
            }
            Operands::Formal(names) => {
                let position = names.iter().position(|name| self.cursor.eat_keyword(name));
                let unknown = || self.cursor.expected("a dimension, a symbol or a number");
                position.map(AffineExpr::Operand).ok_or_else(unknown)
            }
        }
    }
}
