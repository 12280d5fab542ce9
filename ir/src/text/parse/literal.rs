//! `dense<...>` constants.

use super::Parser;
use crate::error::Result;
use crate::text::lists::Lists;
use crate::{ElementType, Literal, TensorType, Type};

impl Parser<'_, '_> {
    /// `dense<...> : tensor<...>`. The type comes last, so the elements are read second.
    pub(super) fn literal(&mut self) -> Result<Literal> {
        if self.cursor.at_keyword("dense_resource") {
            return Err(self.cursor.error(
                "this constant's elements are not in the text; print the module again without eliding large constants",
            ));
        }
        self.cursor.expect_keyword("dense")?;
        let start = self.cursor.offset();
        self.cursor.skip_group()?;
        self.cursor.expect(":")?;
        let Type::Tensor(ty) = self.ty()? else {
            return Err(self.cursor.error_at(start, "a constant needs a static, unquantised type"));
        };
        let mut patterns = Vec::new();
        self.at(start, |parser| {
            parser.cursor.expect("<")?;
            match parser.cursor.peek() {
                Some(b'"') => patterns = parser.blob(&ty)?,
                Some(b'[') => {
                    parser.make_room_for(&ty)?;
                    parser.rows(&ty.shape, ty.element, &mut patterns)?;
                }
                Some(b'>') if ty.elements() == 0 => {}
                _ => parser.element(ty.element, &mut patterns)?,
            }
            parser.cursor.expect(">")
        })?;
        Ok(Literal::from_patterns(ty, patterns))
    }

    /// A constant that is no splat takes a word for each part of each element.
    fn make_room_for(&mut self, ty: &TensorType) -> Result<()> {
        let parts = ty.elements() * (1 + usize::from(ty.element.is_complex()));
        self.budget.constant(parts * size_of::<u64>(), self.cursor)
    }

    fn rows(&mut self, shape: &[usize], element: ElementType, out: &mut Vec<u64>) -> Result<()> {
        let Some((&length, inner)) = shape.split_first() else {
            return self.element(element, out);
        };
        let start = self.cursor.offset();
        let found = self.list("[", "]", |parser| parser.rows(inner, element, out))?.len();
        if found != length {
            let message = format!("this list has {found} elements, and its type says {length}");
            return Err(self.cursor.error_at(start, message));
        }
        Ok(())
    }

    fn element(&mut self, element: ElementType, out: &mut Vec<u64>) -> Result<()> {
        if !element.is_complex() {
            out.push(self.pattern(element)?);
            return Ok(());
        }
        for (before, part) in [("(", element.part()), (",", element.part())] {
            self.cursor.expect(before)?;
            out.push(self.pattern(part)?);
        }
        self.cursor.expect(")")
    }

    pub(super) fn pattern(&mut self, element: ElementType) -> Result<u64> {
        if element == ElementType::Bool && !self.cursor.at_number() {
            return self.boolean().map(u64::from);
        }
        let start = self.cursor.offset();
        let text = self.cursor.number()?;
        let (negative, digits) = text.strip_prefix('-').map_or((false, text), |rest| (true, rest));
        let hex = digits.strip_prefix("0x");
        let pattern = match (element.float_format(), hex) {
            (Some(format), None) => text.parse().ok().map(|value| format.encode(value)),
            (Some(_), Some(_)) if negative => None,
            _ => {
                let magnitude = hex.map_or(digits.parse(), |hex| u64::from_str_radix(hex, 16)).ok();
                let largest = match negative {
                    true if element.is_unsigned() => 0,
                    true => 1 << (element.bits() - 1),
                    false => u64::MAX >> (64 - element.bits()),
                };
                let magnitude = magnitude.filter(|&magnitude| magnitude <= largest);
                magnitude
                    .map(|magnitude| if negative { magnitude.wrapping_neg() } else { magnitude })
            }
        };
        pattern.ok_or_else(|| {
            self.cursor.error_at(start, format!("{text} is not a value of {element}"))
        })
    }

    /// The elements' little-endian bytes in hexadecimal.
    fn blob(&mut self, ty: &TensorType) -> Result<Vec<u64>> {
        let start = self.cursor.offset();
        let text = self.cursor.string()?;
        let digit = |byte: &u8| char::from(*byte).to_digit(16);
        let byte = |pair: &[u8]| Some((digit(&pair[0])? * 16 + digit(pair.get(1)?)?) as u8);
        let bytes: Option<Vec<u8>> =
            text.strip_prefix("0x").and_then(|hex| hex.as_bytes().chunks(2).map(byte).collect());
        let bytes =
            bytes.ok_or_else(|| self.cursor.error_at(start, "expected hexadecimal bytes"))?;
        let one = ty.element.bits().div_ceil(8) as usize;
        // Older releases of MLIR pack eight booleans into a byte.
        let packed = ty.elements().div_ceil(8) == bytes.len() && ty.elements() > bytes.len();
        if ty.element == ElementType::Bool && packed {
            self.at(start, |parser| parser.make_room_for(ty))?;
            return Ok((0..ty.elements()).map(|i| u64::from(bytes[i / 8] >> (i % 8))).collect());
        }
        if bytes.len() != one && bytes.len() != ty.bytes() {
            let message =
                format!("this constant has {} bytes, and {ty} needs {}", bytes.len(), ty.bytes());
            return Err(self.cursor.error_at(start, message));
        }
        if bytes.len() != one {
            self.at(start, |parser| parser.make_room_for(ty))?;
        }
        let parts = bytes.chunks(ty.element.part().bits().div_ceil(8) as usize);
        Ok(parts
            .map(|part| part.iter().rfold(0, |high, &low| high << 8 | u64::from(low)))
            .collect())
    }
}
