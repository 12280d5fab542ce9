//! Types and function types.

use super::Parser;
use crate::error::Result;
use crate::limits::{MAX_ELEMENTS, MAX_RANK};
use crate::text::lists::Lists;
use crate::{Dims, ElementType, TensorType, Type};

impl Parser<'_, '_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        if self.cursor.eat_keyword("tensor") {
            if let Some(tensor) = self.static_tensor()? {
                return Ok(tensor.into());
            }
            self.cursor.seek(start);
        } else if self.cursor.eat_keyword("tuple") {
            return self.nested(|parser| parser.list("<", ">", Self::ty)).map(Type::Tuple);
        } else if self.cursor.eat_keyword("!stablehlo.token") || self.cursor.eat("!mhlo.token") {
            return Ok(Type::Token);
        } else if self.cursor.eat("!stablehlo.future<") {
            let value = self.nested(Self::ty)?;
            return self.cursor.expect(">").map(|()| Type::Future(Box::new(value)));
        }
        self.cursor.eat("!");
        self.cursor.word("a type")?;
        if self.cursor.at("<") {
            self.cursor.skip_group()?;
        }
        Ok(Type::Opaque(self.cursor.since(start).into()))
    }

    /// What follows `tensor`; `None` if it is a valid type, but dynamic, quantised or encoded.
    fn static_tensor(&mut self) -> Result<Option<TensorType>> {
        let start = self.cursor.offset();
        self.cursor.expect("<")?;
        let mut shape = Dims::new();
        while self.cursor.at_number() {
            shape.push(self.cursor.integer()?);
            self.cursor.expect("x")?;
        }
        if matches!(self.cursor.peek(), Some(b'?' | b'*' | b'!')) {
            return Ok(None);
        }
        let at = self.cursor.offset();
        let element = match self.cursor.word("an element type")? {
            "index" => return Ok(None),
            "complex" => {
                match self.cursor.list("<", ">", |cursor| cursor.word("a float type"))?[..] {
                    ["f32"] => Some(ElementType::ComplexF32),
                    ["f64"] => Some(ElementType::ComplexF64),
                    _ => None,
                }
            }
            name => ElementType::from_name(name),
        };
        let Some(element) = element else {
            let message =
                format!("`{}` is not an element type of StableHLO", self.cursor.since(at));
            return Err(self.cursor.error_at(at, message));
        };
        if self.cursor.at(",") {
            return Ok(None);
        }
        self.cursor.expect(">")?;
        let volume = shape.iter().fold(1usize, |volume, &size| volume.saturating_mul(size.max(1)));
        if shape.len() > MAX_RANK || volume > MAX_ELEMENTS {
            let limits = format!("{MAX_RANK} dimensions and 2^{} elements", MAX_ELEMENTS.ilog2());
            return Err(self
                .cursor
                .error_at(start, format!("this tensor is past the limit of {limits}")));
        }
        Ok(Some(TensorType { shape, element }))
    }

    /// One or more types, with commas between.
    pub(super) fn types(&mut self) -> Result<Vec<Type>> {
        self.bare_list(Self::ty)
    }

    /// One type, or any number in parentheses.
    pub(super) fn type_group(&mut self) -> Result<Vec<Type>> {
        if self.cursor.at("(") { self.list("(", ")", Self::ty) } else { Ok(vec![self.ty()?]) }
    }

    pub(super) fn function_type(&mut self) -> Result<(Vec<Type>, Vec<Type>)> {
        let inputs = self.list("(", ")", Self::ty)?;
        self.cursor.expect("->")?;
        Ok((inputs, self.type_group()?))
    }
}
