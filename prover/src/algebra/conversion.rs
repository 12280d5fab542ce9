//! Changes of type.

use shardcheck_ir::ops::Comparison;
use shardcheck_ir::{ElementType, FloatFormat};

use super::{Algebra, Function};
use crate::affine::{Cut, Int};
use crate::claim::{Claim, Kind, Symbol, domain};
use crate::number;
use crate::precision::Precision;
use crate::table::Window;

impl Algebra {
    /// Rounds a float, which over the reals changes only what is sure about its precision.
    pub fn round(&mut self, a: Claim, format: FloatFormat, window: &Window) -> Result<Claim, Cut> {
        if let Some(value) = a.number() {
            return Ok(Claim::float(format.round(value)));
        }
        let digits = (1 as Int) << (format.mantissa_bits() + 1);
        let greatest = digits.min(format.max() as Int);
        let least = if format.round(-1.0) == -1.0 { -greatest } else { 1 };
        if a.as_affine().is_some_and(|ramp| !ramp.stays_within((least, greatest), window.counts)) {
            let function = Function::Opaque(format!("round to {format:?}").into());
            return self.call(function, [a], [ElementType::F64; 2], window);
        }
        Ok(a.rounded(Precision::of_format(format)))
    }

    pub fn convert(
        &mut self,
        a: Claim,
        [from, to]: [ElementType; 2],
        window: &Window,
    ) -> Result<Claim, Cut> {
        if from == to {
            return Ok(a);
        }
        if domain(from) == domain(to)
            && let Some(format) = to.part().float_format()
        {
            return self.round(a, format, window);
        }
        if to == ElementType::Bool && matches!(a.kind, Kind::Test { .. }) {
            return Ok(a);
        }
        if to == ElementType::Bool && !from.is_complex() {
            return self.compare(Comparison::Ne, false, [a, Claim::integer(0)], from, window);
        }
        if matches!(a.kind, Kind::Test { .. }) && to.is_integer() {
            return Ok(a);
        }
        if from.integer_range().is_some()
            && to.is_integer()
            && let Some(same) = self.retype(a.clone(), to, window)?
        {
            return Ok(same);
        }
        let a = self.seal(a, window)?;
        let (least, greatest) = number::exact_range(to);
        let fits = |value: &f64| (least as f64) <= *value && *value < greatest as f64;
        match (a.as_affine(), a.number(), to.part().float_format()) {
            _ if from.is_complex() => {}
            (Some(ramp), ..)
                if to != ElementType::Bool
                    && ramp.stays_within((least, greatest), window.counts) =>
            {
                return Ok(a);
            }
            (_, Some(value), Some(format))
                if from.is_float() || value.abs() < (1u64 << 53) as f64 =>
            {
                return Ok(Claim::float(format.round(value)));
            }
            (_, Some(value), None) if from.is_float() && fits(&value.trunc()) => {
                return Ok(Claim::integer(value.trunc() as Int));
            }
            _ => {}
        }
        // An integer is the same number in every type that holds it.
        let from = if from.integer_range().is_some() { ElementType::I64 } else { from };
        // A constant or a ramp is rounded at once, so there the width matters.
        if a.symbol() == Some(Symbol::Integer) && to.is_float() {
            let function = Function::Opaque(format!("convert to {}", to.name()).into());
            return self.call(function, [a], [from, to], window);
        }
        self.call(Function::Convert, [a], [from, to], window)
    }
}
