//! What a whole text may hold. A few characters can stand for much memory, so the size of a file
//! alone bounds too little.

use super::cursor::Cursor;
use crate::error::{Error, Position, Result};
use crate::limits::{MAX_CONSTANT_BYTES, MAX_HLO_STEPS, MAX_ITEMS};

/// How much has been read so far.
#[derive(Default)]
pub(crate) struct Budget {
    ops: usize,
    values: usize,
    constant_bytes: usize,
    lowered: usize,
}

impl Budget {
    pub(crate) fn op(&mut self, at: &Cursor) -> Result<()> {
        count(&mut self.ops, 1, "ops", at)
    }

    pub(crate) fn values(&mut self, more: usize, at: &Cursor) -> Result<()> {
        count(&mut self.values, more, "values", at)
    }

    /// Counts the values and ops that HLO's instructions turn into, each time that they are used.
    pub(crate) fn lowered(&mut self, more: usize, at: Position) -> Result<()> {
        self.lowered += more + 1;
        if self.lowered > MAX_HLO_STEPS {
            let message = format!(
                "with its fusions and tuples written out, the module is past the limit of {MAX_HLO_STEPS} ops and values"
            );
            return Err(Error::new(at, message));
        }
        Ok(())
    }

    pub(crate) fn constant(&mut self, bytes: usize, at: &Cursor) -> Result<()> {
        self.constant_bytes = self.constant_bytes.saturating_add(bytes);
        if self.constant_bytes > MAX_CONSTANT_BYTES {
            return Err(at.error(format!(
                "written out, the constants and aliases up to here are past the limit of {} MiB",
                MAX_CONSTANT_BYTES >> 20
            )));
        }
        Ok(())
    }
}

fn count(total: &mut usize, more: usize, what: &str, at: &Cursor) -> Result<()> {
    *total += more;
    if *total > MAX_ITEMS {
        return Err(at.error(format!("the file is past the limit of {MAX_ITEMS} {what}")));
    }
    Ok(())
}
