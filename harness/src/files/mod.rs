//! The files that users bring and take away.

pub mod npz;
mod source;
pub mod yaml;

use std::path::Path;

pub(crate) use source::MAX_FILE_BYTES;
pub use source::{Source, read_bytes};

use crate::{Error, Result};

/// Atomically.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    shardcheck_reports::write_atomically(path, bytes.as_ref()).map_err(Error::io(path))
}
