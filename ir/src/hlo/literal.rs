//! The elements of a `constant`.

use super::shape::Shape;
use crate::error::Result;
use crate::text::budget::Budget;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::{ElementType, Literal, Type};

/// Adds a literal for each leaf. Gives `false` where XLA has left the elements out.
pub(super) fn read(
    cursor: &mut Cursor,
    shape: &Shape,
    budget: &mut Budget,
    out: &mut Vec<Literal>,
) -> Result<bool> {
    if cursor.at("{...}") {
        return Ok(false);
    }
    match shape {
        Shape::Tuple(parts) => {
            cursor.expect("(")?;
            for part in parts {
                // Some releases print each part's shape again.
                _ = Shape::read(&mut cursor.clone()).and_then(|_| Shape::read(cursor));
                if !read(cursor, part, budget, out)? {
                    return Ok(false);
                }
                cursor.eat(",");
            }
            cursor.expect(")")?;
        }
        Shape::Leaf(leaf) => {
            let Type::Tensor(ty) = &leaf.ty else {
                return Err(cursor.error("a constant needs a static shape"));
            };
            budget.constant(2 * ty.elements() * size_of::<u64>(), cursor)?;
            let mut patterns = Vec::new();
            rows(cursor, &ty.shape, ty.element, &mut patterns)?;
            out.push(Literal::from_patterns(ty.clone(), patterns));
        }
    }
    Ok(true)
}

fn rows(
    cursor: &mut Cursor,
    shape: &[usize],
    element: ElementType,
    out: &mut Vec<u64>,
) -> Result<()> {
    let start = cursor.offset();
    let (found, length) = match shape.split_first() {
        Some((&length, inner)) => {
            (cursor.list("{", "}", |it| rows(it, inner, element, out))?.len(), length)
        }
        None if element.is_complex() => {
            (cursor.list("(", ")", |it| rows(it, &[], element.part(), out))?.len(), 2)
        }
        None => {
            let text = cursor.skip_value()?;
            let refused =
                || cursor.error_at(start, format!("{text:.40} is not a value of {element}"));
            out.push(pattern(text, element).ok_or_else(refused)?);
            return Ok(());
        }
    };
    if found != length {
        let message = format!("this list has {found} elements, and its shape says {length}");
        return Err(cursor.error_at(start, message));
    }
    Ok(())
}

fn pattern(text: &str, element: ElementType) -> Option<u64> {
    let Some(format) = element.float_format() else {
        let (least, greatest) = element.integer_range()?;
        let value = text.parse::<bool>().map(i128::from).or_else(|_| text.parse()).ok()?;
        return (least..=greatest).contains(&value).then_some(value as u64);
    };
    let Some((nan, payload)) = text.strip_suffix(')').and_then(|it| it.split_once("(0x")) else {
        // Rounding twice could miss the nearest f32.
        let single = text.parse::<f32>().ok().filter(|_| element == ElementType::F32);
        return single.map(f64::from).or_else(|| text.parse().ok()).map(|it| format.encode(it));
    };
    let mantissa = (1 << format.mantissa_bits()) - 1;
    let nan = nan.parse::<f64>().ok().filter(|nan| nan.is_nan())?;
    Some(format.encode(nan) & !mantissa | u64::from_str_radix(payload, 16).ok()? & mantissa)
}
