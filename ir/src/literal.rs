//! Constant tensors.

use std::sync::Arc;

use crate::types::TensorType;

/// A constant tensor, held as bit patterns in row-major order.
///
/// A pattern fills the low bits of a `u64`. A complex element takes two, the real part first.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Literal {
    ty: TensorType,
    patterns: Arc<[u64]>,
}

impl Literal {
    /// `patterns` holds every element, or one that stands for all. Bits above the width are cut off.
    ///
    /// # Panics
    /// If it holds neither.
    pub fn from_patterns(ty: TensorType, mut patterns: Vec<u64>) -> Self {
        let parts = 1 + usize::from(ty.element.is_complex());
        assert!(patterns.len() == parts || patterns.len() == parts * ty.elements());
        let mask = u64::MAX >> (64 - ty.element.part().bits());
        patterns.iter_mut().for_each(|pattern| *pattern &= mask);
        if ty.elements() == 0 {
            patterns = vec![0; parts];
        } else if patterns.chunks(parts).all(|element| element == &patterns[..parts]) {
            patterns.truncate(parts);
        }
        Self { ty, patterns: patterns.into() }
    }

    /// Every element, or one for all, converted to the element type.
    pub fn from_floats(ty: TensorType, values: impl IntoIterator<Item = f64>) -> Self {
        let format = ty.element.part().float_format();
        let encode =
            |value: f64| format.map_or(value as i128 as u64, |format| format.encode(value));
        Self::from_real_parts(ty, values.into_iter().map(encode))
    }

    /// Every element, or one for all, converted to the element type. Integers wrap.
    pub fn from_integers(ty: TensorType, values: impl IntoIterator<Item = i128>) -> Self {
        let format = ty.element.part().float_format();
        let encode =
            |value: i128| format.map_or(value as u64, |format| format.encode(value as f64));
        Self::from_real_parts(ty, values.into_iter().map(encode))
    }

    fn from_real_parts(ty: TensorType, reals: impl Iterator<Item = u64>) -> Self {
        let complex = ty.element.is_complex();
        let patterns =
            if complex { reals.flat_map(|real| [real, 0]).collect() } else { reals.collect() };
        Self::from_patterns(ty, patterns)
    }

    pub fn ty(&self) -> &TensorType {
        &self.ty
    }

    /// Whether all elements are the same, so that `patterns` holds only one.
    pub fn is_splat(&self) -> bool {
        self.patterns.len() == 1 + usize::from(self.ty.element.is_complex())
    }

    pub fn patterns(&self) -> &[u64] {
        &self.patterns
    }

    /// An element of an integer or boolean tensor.
    pub fn integer(&self, index: usize) -> Option<i128> {
        let (least, greatest) = self.ty.element.integer_range()?;
        let pattern = i128::from(*self.patterns.get(if self.is_splat() { 0 } else { index })?);
        Some(if pattern > greatest { pattern + 2 * least } else { pattern })
    }

    /// An element of a real float tensor.
    pub fn float(&self, index: usize) -> Option<f64> {
        let pattern = *self.patterns.get(if self.is_splat() { 0 } else { index })?;
        Some(self.ty.element.float_format()?.decode(pattern))
    }
}
