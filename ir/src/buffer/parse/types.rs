//! Reads types.

use std::sync::Arc;

use super::Parser;
use crate::ElementType;
use crate::buffer::{MemRef, Strided, Type, Value};
use crate::error::Result;
use crate::limits::{MAX_ELEMENTS, MAX_NESTING, MAX_RANK};
use crate::text::lists::Lists;

pub(super) fn is_integer(ty: &Type) -> bool {
    match ty {
        Type::Scalar(element) => element.integer_range().is_some(),
        ty => *ty == Type::Index,
    }
}

impl Parser<'_> {
    pub(super) fn ty(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let head = match self.cursor.at("!") {
            true => self.cursor.sigil_name(b'!', "a type")?,
            false => self.cursor.word("a type")?,
        };
        if self.cursor.at("<") {
            self.cursor.skip_group()?;
        }
        let text = self.cursor.since(start);
        if let Some(known) = self.types.get(text) {
            return Ok(known.clone());
        }
        let ty = match head {
            "index" => Type::Index,
            "air.async.token" | "air.token" => Type::Token,
            "memref" => {
                self.cursor.seek(start);
                Type::MemRef(Arc::new(self.memref()?))
            }
            _ => ElementType::from_name(text).map_or_else(
                || Type::Other(text.split_whitespace().collect::<Vec<_>>().join(" ").into()),
                Type::Scalar,
            ),
        };
        self.types.insert(text, ty.clone());
        Ok(ty)
    }

    fn memref(&mut self) -> Result<MemRef> {
        let start = self.cursor.offset();
        self.cursor.descend()?;
        self.cursor.expect_keyword("memref")?;
        self.cursor.expect("<")?;
        let shape = if self.cursor.eat("*x") { None } else { Some(self.shape()?) };
        let mut memref = MemRef { shape, element: self.ty()?, layout: None, space: None };
        while self.cursor.eat(",") {
            if self.cursor.eat_keyword("strided") {
                memref.layout = Some(self.strided()?);
            } else if self.cursor.at("affine_map") || self.at_formula_alias() {
                return Err(self.cursor.error("only `strided<..>` layouts are supported"));
            } else {
                // `2` and `2 : i64` are one attribute.
                let space = self.cursor.skip_attribute()?.replace(' ', "");
                memref.space = Some(space.trim_end_matches(":i64").replace(":i", " : i"));
            }
        }
        self.cursor.expect(">")?;
        self.cursor.ascend();
        // Through aliases, types nest where the text does not.
        let inner = memref.element.as_memref();
        if std::iter::successors(inner, |outer| outer.element.as_memref()).count() >= MAX_NESTING {
            let message = format!("this type nests deeper than the limit of {MAX_NESTING}");
            return Err(self.cursor.error_at(start, message));
        }
        let rank = memref.shape.as_ref().map(Vec::len);
        if memref.layout.as_ref().is_some_and(|layout| Some(layout.strides.len()) != rank) {
            return Err(self.cursor.error_at(start, "a layout needs one stride per dimension"));
        }
        memref.space.take_if(|space| space == "0" || space.starts_with("0 :"));
        Ok(memref)
    }

    /// `4x?x`
    fn shape(&mut self) -> Result<Vec<Option<i64>>> {
        let mut shape = Vec::new();
        let mut elements = 1i64;
        while self.cursor.at_number() || self.cursor.at("?") {
            let start = self.cursor.offset();
            let size = self.extent()?;
            elements = elements.saturating_mul(size.unwrap_or(1).max(1));
            shape.push(size);
            if size.is_some_and(i64::is_negative) {
                return Err(self.cursor.error_at(start, "a size cannot be negative"));
            } else if shape.len() > MAX_RANK || elements > MAX_ELEMENTS as i64 {
                let message = format!("the limits are {MAX_RANK} dimensions and 2^48 elements");
                return Err(self.cursor.error_at(start, message));
            }
            self.cursor.expect("x")?;
        }
        Ok(shape)
    }

    fn extent(&mut self) -> Result<Option<i64>> {
        if self.cursor.eat("?") { Ok(None) } else { self.cursor.integer().map(Some) }
    }

    fn strided(&mut self) -> Result<Strided> {
        self.cursor.expect("<")?;
        let mut layout = Strided { strides: self.list("[", "]", Self::extent)?, offset: Some(0) };
        if self.cursor.eat(",") {
            self.cursor.expect_keyword("offset")?;
            self.cursor.expect(":")?;
            layout.offset = self.extent()?;
        }
        self.cursor.expect(">")?;
        Ok(layout)
    }

    /// One type or more, with commas between them.
    pub(super) fn types(&mut self) -> Result<Vec<Type>> {
        self.bare_list(Self::ty)
    }

    /// `-> type`, `-> (types)` or nothing.
    pub(super) fn arrow_types(&mut self) -> Result<Vec<Type>> {
        if !self.cursor.eat("->") {
            Ok(Vec::new())
        } else if self.cursor.at("(") {
            self.list("(", ")", |parser| parser.ty().and_then(|ty| parser.attributes().map(|_| ty)))
        } else {
            self.types()
        }
    }

    /// Reads the types of `values`, which must be theirs. A value whose type was unknown gets it.
    pub(super) fn types_of(&mut self, values: &[Value]) -> Result<()> {
        for (position, &value) in values.iter().enumerate() {
            if position > 0 {
                self.cursor.expect(",")?;
            }
            let start = self.cursor.offset();
            let written = self.ty()?;
            match &mut self.program.values[value.index()].0 {
                actual @ Type::Unknown => *actual = written,
                actual if *actual == written => {}
                actual => {
                    let message = format!("is {actual}, not {written}");
                    let name = self.program.name_of(value);
                    return Err(self.cursor.error_at(start, format!("{name} {message}")));
                }
            }
        }
        Ok(())
    }

    pub(super) fn parenthesised_types_of(&mut self, values: &[Value]) -> Result<()> {
        self.cursor.expect("(")?;
        self.types_of(values)?;
        self.cursor.expect(")")
    }
}
