//! Integers of any width up to 64 bits, which wrap. A boolean has one bit.

use shardcheck_ir::ops::BinaryOp;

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
}
