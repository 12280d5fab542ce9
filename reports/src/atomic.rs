//! Writing a file whole or not at all.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

/// Whenever the process dies, `path` holds its old bytes or all the new ones. Makes the directory
/// if need be.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    fs::create_dir_all(directory)?;
    // A temporary file that makes itself is private; this one gets the usual permissions.
    let mut file = tempfile::Builder::new().make_in(directory, |name| File::create_new(name))?;
    file.write_all(bytes)?;
    // A loss of power must not cost what is being replaced.
    if path.exists() {
        file.as_file().sync_data()?;
    }
    file.persist(path)?;
    Ok(())
}
