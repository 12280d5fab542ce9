//! HLO's shapes, which are types with a layout.

use crate::error::Result;
use crate::limits::{MAX_ELEMENTS, MAX_RANK};
use crate::text::cursor::Cursor;
use crate::text::escape::Quoted;
use crate::text::lists::Lists;
use crate::{Dims, ElementType, TensorType, Type};

#[derive(Clone, Debug)]
pub(super) struct Leaf<'a> {
    /// Never a tuple.
    pub ty: Type,
    pub minor_to_major: Dims,
    /// As written, such as `T(8,128)(2,1)`.
    pub tiles: &'a str,
}

#[derive(Clone, Debug)]
pub(super) enum Shape<'a> {
    Leaf(Leaf<'a>),
    Tuple(Vec<Shape<'a>>),
}

pub(super) fn element_type(name: &str) -> Option<ElementType> {
    use ElementType::*;
    Some(match name {
        "f32" => F32,
        "bf16" => BF16,
        "pred" => Bool,
        "c64" => ComplexF32,
        "c128" => ComplexF64,
        _ => *ElementType::ALL.iter().find(|element| match name.split_at_checked(1) {
            Some(("s", bits)) => element.is_signed() && element.name()[1..] == *bits,
            Some(("u", bits)) => element.is_unsigned() && element.name()[2..] == *bits,
            _ => element.is_float() && element.name().eq_ignore_ascii_case(name),
        })?,
    })
}

/// Spelt so that MLIR can read it.
fn opaque(text: &str) -> Type {
    Type::Opaque(format!("!hlo.shape<{}>", Quoted(text)))
}

impl<'a> Shape<'a> {
    pub(super) fn read(cursor: &mut Cursor<'a>) -> Result<Self> {
        if cursor.at("(") {
            cursor.descend()?;
            let parts = cursor.list("(", ")", Self::read)?;
            cursor.ascend();
            return Ok(Self::Tuple(parts));
        }
        let start = cursor.offset();
        if cursor.at("b(") {
            let ty = opaque(cursor.skip_value()?);
            return Ok(Self::Leaf(Leaf { ty, minor_to_major: Dims::new(), tiles: "" }));
        }
        let name = cursor.word("a shape such as `f32[2,3]`")?;
        let mut shape = Dims::new();
        let mut dynamic = false;
        cursor.expect("[")?;
        while cursor.next_item("]", shape.is_empty())? {
            let unbounded = cursor.eat("?");
            dynamic |= unbounded || cursor.eat("<=");
            shape.push(if unbounded { 1 } else { cursor.size()? });
        }
        let volume = shape.iter().fold(1usize, |volume, &size| volume.saturating_mul(size.max(1)));
        if shape.len() > MAX_RANK || volume > MAX_ELEMENTS {
            let limits = format!("{MAX_RANK} dimensions and 2^{} elements", MAX_ELEMENTS.ilog2());
            return Err(cursor.error_at(start, format!("this shape is past the limit of {limits}")));
        }
        let minor_to_major = (0..shape.len()).rev().collect();
        let ty = match element_type(name) {
            Some(element) if !dynamic => TensorType { shape, element }.into(),
            _ if name == "token" => Type::Token,
            _ => opaque(cursor.since(start)),
        };
        let mut leaf = Leaf { ty, minor_to_major, tiles: "" };
        // After a blank, the brace opens a computation.
        if cursor.at("{") && cursor.gap().is_empty() {
            leaf.read_layout(cursor)?;
        }
        Ok(Self::Leaf(leaf))
    }

    pub(super) fn leaves(&self) -> Vec<&Leaf<'a>> {
        match self {
            Self::Leaf(leaf) => vec![leaf],
            Self::Tuple(parts) => parts.iter().flat_map(Self::leaves).collect(),
        }
    }

    pub(super) fn types(&self) -> Vec<Type> {
        self.leaves().into_iter().map(|leaf| leaf.ty.clone()).collect()
    }

    pub(super) fn part(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Leaf(_) => None,
            Self::Tuple(parts) => parts.get(index),
        }
    }
}

impl<'a> Leaf<'a> {
    /// `{1,0:T(8,128)S(1)}`
    fn read_layout(&mut self, cursor: &mut Cursor<'a>) -> Result<()> {
        let start = cursor.offset();
        cursor.expect("{")?;
        let rank = self.minor_to_major.len();
        self.minor_to_major.clear();
        while cursor.at_number() {
            self.minor_to_major.push(cursor.size()?);
            cursor.eat(",");
        }
        if self.minor_to_major.len() != rank
            || !(0..rank).all(|dim| self.minor_to_major.contains(&dim))
        {
            return Err(cursor.error_at(start, "a layout needs each dimension once"));
        }
        if cursor.eat(":") && !cursor.at("}") {
            let rest = cursor.skip_value()?;
            let tiles = rest.find("T(").map_or("", |at| &rest[at..]);
            let end = tiles.bytes().skip(1).take_while(|byte| !byte.is_ascii_alphabetic()).count();
            self.tiles = tiles.get(..=end).unwrap_or_default();
        }
        cursor.expect("}")
    }

    /// Its dimensions in the order of memory.
    pub(super) fn major_to_minor(&self) -> Dims {
        self.minor_to_major.iter().rev().copied().collect()
    }
}
