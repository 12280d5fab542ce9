//! Why a walk ends early, and the budget that bounds it.

use std::cell::Cell;
use std::rc::Rc;

/// Each message completes "the op ...".
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    #[error("breaks its values into more pieces than the prover follows")]
    Budget,
    #[error("{0}")]
    Unsupported(&'static str),
    #[error("{0}")]
    IllFormed(&'static str),
}

/// What is left to spend, counted in terms handled. It never looks at a clock.
#[derive(Clone, Debug)]
pub struct Budget(Rc<Cell<usize>>);

impl Budget {
    pub fn new(work: usize) -> Self {
        Self(Rc::new(Cell::new(work)))
    }

    pub fn spend(&self, work: usize) -> Result<(), Stop> {
        let left = self.0.get().checked_sub(work);
        self.0.set(left.unwrap_or(0));
        left.map(drop).ok_or(Stop::Budget)
    }
}
