//! `dense<...>` constants.

use std::fmt::{self, Display, Formatter};

use crate::{ElementType, Literal};

/// Longer constants are printed as hexadecimal bytes, as MLIR does.
const MAX_SPELT_ELEMENTS: usize = 100;

impl Display for Literal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let ty = self.ty();
        f.write_str("dense<")?;
        if ty.elements() == 0 {
        } else if self.is_splat() {
            self.write_rows(f, &[], 0)?;
        } else if ty.elements() > MAX_SPELT_ELEMENTS && ty.element.bits() >= 8 {
            f.write_str("\"0x")?;
            for pattern in self.patterns() {
                let bytes = &pattern.to_le_bytes()[..ty.element.part().bits() as usize / 8];
                bytes.iter().try_for_each(|byte| write!(f, "{byte:02X}"))?;
            }
            f.write_str("\"")?;
        } else {
            self.write_rows(f, &ty.shape, 0)?;
        }
        write!(f, "> : {ty}")
    }
}

impl Literal {
    /// The `row`th block of this shape.
    fn write_rows(&self, f: &mut Formatter<'_>, shape: &[usize], row: usize) -> fmt::Result {
        let element = self.ty().element;
        let float = |index: usize| float_text(element.part(), self.patterns()[index]);
        match (shape.split_first(), self.integer(row)) {
            (Some((&length, inner)), _) => {
                for index in 0..length {
                    f.write_str(if index == 0 { "[" } else { ", " })?;
                    self.write_rows(f, inner, row * length + index)?;
                }
                f.write_str("]")
            }
            (None, Some(value)) if element == ElementType::Bool => (value != 0).fmt(f),
            (None, Some(value)) => value.fmt(f),
            (None, None) if element.is_complex() => {
                write!(f, "({}, {})", float(2 * row), float(2 * row + 1))
            }
            (None, None) => f.write_str(&float(row)),
        }
    }
}

/// A short decimal that reads back as the same bits, else those bits.
fn float_text(element: ElementType, pattern: u64) -> String {
    let format = element.float_format().expect("only floats are not integers");
    let value = format.decode(pattern);
    if !value.is_finite() {
        return format!("0x{pattern:X}");
    }
    let short = format!("{:?}", value as f32);
    let exact = element != ElementType::F64
        && short.parse().is_ok_and(|read| format.encode(read) == pattern);
    with_point(if exact { short } else { format!("{value:?}") })
}

/// MLIR takes `1.0e-7` but not `1e-7`.
pub(super) fn with_point(decimal: String) -> String {
    if decimal.contains('.') { decimal } else { decimal.replacen('e', ".0e", 1) }
}
