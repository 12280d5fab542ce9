//! A value on all devices at once.

use std::rc::Rc;

use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::Claim;
use crate::table::{Table, Window};

#[derive(Clone, Debug)]
pub struct Tensor {
    /// The number of devices, and then the shape on each.
    pub shape: Ints,
    pub table: Rc<Table>,
}

impl Tensor {
    pub fn reshaped(&self, shape: &[Int]) -> Self {
        Self { shape: shape.into(), table: self.table.clone() }
    }

    /// The claim at coordinates that stay in bounds.
    pub fn read(&self, coordinates: &[Affine], counts: &[Int]) -> Result<Claim, Cut> {
        self.table.read(&Affine::from_digits(coordinates, &self.shape), counts)
    }

    /// The claim at the window's own position in a tensor of this shape.
    pub fn under(&self, window: &Window) -> Result<Claim, Cut> {
        self.table.read(&window.position, window.counts)
    }

    /// `None` out of bounds.
    pub fn try_read(&self, coordinates: &[Affine], counts: &[Int]) -> Result<Option<Claim>, Cut> {
        let mut cut = None;
        for (coordinate, &length) in coordinates.iter().zip(&self.shape) {
            match coordinate.is_index(length, counts) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(needed) => cut = cut.or(Some(needed)),
            }
        }
        cut.map_or_else(|| self.read(coordinates, counts).map(Some), Err)
    }

    pub fn all(&self, holds: impl FnMut(&Claim) -> bool) -> bool {
        self.table.claims().all(holds)
    }

    /// The constant that every element on every device is.
    pub fn as_constant(&self) -> Option<&Claim> {
        let first = self.table.claims().next()?;
        (first.number().is_some() && self.all(|claim| claim == first)).then_some(first)
    }
}
