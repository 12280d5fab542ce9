//! Outputs that replace neither an input nor a file that shardcheck did not write.

use std::collections::HashSet;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// In a folder of outputs: a line for each file that was written there, with its checksum.
const MANIFEST: &str = ".shardcheck";

/// Atomically, and through any link.
pub(crate) fn write(path: &Path, bytes: impl AsRef<[u8]>) -> Result<()> {
    let written = if is_stream(path) {
        fs::write(path, bytes)
    } else {
        shardcheck_reports::write_atomically(
            &path.canonicalize().unwrap_or(path.into()),
            bytes.as_ref(),
        )
    };
    written.map_err(Error::io(path))
}

/// Such as a pipe or `/dev/null`, which hold nothing to lose.
fn is_stream(path: &Path) -> bool {
    path.metadata().is_ok_and(|it| !it.is_file() && !it.is_dir())
}

/// Refuses to replace one of `inputs`, or anything but an empty file or one that `is_ours`.
pub(super) fn admit(path: &Path, inputs: &[PathBuf], is_ours: impl FnOnce() -> bool) -> Result<()> {
    if path.symlink_metadata().is_err() || is_stream(path) {
        return Ok(());
    }
    let real = path.canonicalize().ok();
    if real.is_some() && inputs.iter().any(|input| input.canonicalize().ok() == real) {
        return Err(Error::Occupied { path: path.into(), by: "an input of this command" });
    }
    if path.metadata().is_ok_and(|it| it.is_file() && it.len() == 0) || is_ours() {
        return Ok(());
    }
    Err(Error::Occupied { path: path.into(), by: "something that shardcheck did not write" })
}

/// A folder of outputs, which may hold other files too.
pub struct Folder {
    directory: PathBuf,
    inputs: Vec<PathBuf>,
    manifest: HashSet<String>,
}

fn entry(name: &str, bytes: &[u8]) -> String {
    format!("{:08x} {name}", crc32fast::hash(bytes))
}

impl Folder {
    /// `inputs` are the files that the command reads.
    pub fn open(directory: &Path, inputs: &[PathBuf]) -> Result<Self> {
        fs::create_dir_all(directory).map_err(Error::io(directory))?;
        let manifest = fs::read_to_string(directory.join(MANIFEST)).unwrap_or_default();
        let manifest = manifest.lines().map(Into::into).collect();
        Ok(Self { directory: directory.into(), inputs: inputs.into(), manifest })
    }

    /// A file that was edited is no longer ours. One that holds `new` already loses nothing.
    fn admit(&self, name: &str, new: &[u8]) -> Result<()> {
        let path = self.directory.join(name);
        let is_ours = |old: Vec<u8>| old == new || self.manifest.contains(&entry(name, &old));
        admit(&path, &self.inputs, || fs::read(&path).is_ok_and(is_ours))
    }

    /// Writes nothing unless it may write all of them.
    pub fn write(&mut self, files: &[(&str, impl AsRef<[u8]>)]) -> Result<()> {
        files.iter().try_for_each(|(name, bytes)| self.admit(name, bytes.as_ref()))?;
        for (name, bytes) in files {
            // The entry comes first, so that no kill leaves a file of ours without one.
            let line = entry(name, bytes.as_ref());
            if !self.manifest.contains(&line) {
                let path = self.directory.join(MANIFEST);
                let manifest = fs::File::options().create(true).append(true).open(&path);
                manifest
                    .and_then(|mut it| it.write_all(format!("{line}\n").as_bytes()))
                    .map_err(Error::io(&path))?;
                self.manifest.insert(line);
            }
            write(&self.directory.join(name), bytes)?;
        }
        Ok(())
    }

    /// Removes an earlier output, and leaves any other file of that name.
    pub(crate) fn discard(&self, name: &str) {
        if self.admit(name, &[]).is_ok() {
            _ = fs::remove_file(self.directory.join(name));
        }
    }
}
