//! Integers of any width up to 64 bits, which wrap. A boolean has one bit.

use shardcheck_ir::ops::{BinaryOp, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Width {
    pub(crate) bits: u32,
    pub(crate) signed: bool,
}

impl Width {
    /// Keeps the low bits and extends them again.
    #[inline]
    pub(crate) fn wrap(self, word: u64) -> u64 {
        let spare = 64 - self.bits;
        if self.signed { ((word << spare) as i64 >> spare) as u64 } else { self.pattern(word) }
    }

    #[inline]
    pub(crate) fn pattern(self, word: u64) -> u64 {
        word & (u64::MAX >> (64 - self.bits))
    }

    #[inline]
    pub(crate) fn value(self, word: u64) -> i128 {
        if self.signed { i128::from(word as i64) } else { i128::from(word) }
    }

    /// Whether `operand` decides the result whatever the other one is.
    pub(super) fn absorbs(self, op: BinaryOp, operand: u64) -> bool {
        match op {
            BinaryOp::And | BinaryOp::Multiply => operand == 0,
            BinaryOp::Or => operand == self.wrap(u64::MAX),
            _ => false,
        }
    }

    pub(super) fn unary(self, op: UnaryOp, a: u64) -> u64 {
        self.wrap(match op {
            UnaryOp::Abs => self.value(a).unsigned_abs() as u64,
            UnaryOp::Negate => a.wrapping_neg(),
            UnaryOp::Not => !a,
            UnaryOp::Sign => self.value(a).signum() as u64,
            UnaryOp::Popcnt => self.pattern(a).count_ones().into(),
            UnaryOp::CountLeadingZeros => (self.pattern(a).leading_zeros() + self.bits - 64).into(),
            _ => unreachable!("the verifier refuses {op} on integers"),
        })
    }

    // Inlined with a known `op`, this is a few instructions.
    #[inline(always)]
    pub(crate) fn binary(self, op: BinaryOp, a: u64, b: u64) -> u64 {
        let x = self.value(a);
        let y = self.value(b);
        let shift = self.pattern(b).min(64) as u32;
        self.wrap(match op {
            BinaryOp::Add if self.bits == 1 => a | b,
            BinaryOp::Add => a.wrapping_add(b),
            BinaryOp::Subtract => a.wrapping_sub(b),
            BinaryOp::Multiply => a.wrapping_mul(b),
            BinaryOp::Divide => x.checked_div(y).unwrap_or(-1) as u64,
            BinaryOp::Remainder => x.checked_rem(y).unwrap_or(x) as u64,
            BinaryOp::Maximum => x.max(y) as u64,
            BinaryOp::Minimum => x.min(y) as u64,
            BinaryOp::And => a & b,
            BinaryOp::Or => a | b,
            BinaryOp::Xor => a ^ b,
            BinaryOp::ShiftLeft => a.checked_shl(shift).unwrap_or(0),
            BinaryOp::ShiftRightLogical => self.pattern(a).checked_shr(shift).unwrap_or(0),
            BinaryOp::ShiftRightArithmetic => {
                (Self { signed: true, ..self }.wrap(a) as i64 >> shift.min(63)) as u64
            }
            BinaryOp::MulHi => (x.wrapping_mul(y) >> self.bits) as u64,
            BinaryOp::Power if y < 0 && x.abs() != 1 => 0,
            BinaryOp::Power => power(a, y.unsigned_abs() as u64),
            _ => unreachable!("the verifier refuses {op} on integers"),
        })
    }
}

fn power(base: u64, exponent: u64) -> u64 {
    (0..64 - exponent.leading_zeros()).rev().fold(1u64, |result, bit| {
        result.wrapping_mul(result).wrapping_mul(if exponent >> bit & 1 == 1 { base } else { 1 })
    })
}
