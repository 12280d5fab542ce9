//! The directory of a campaign or a replay. One run has it at a time, and none erases another.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};
use shardcheck_reports::Record;

use crate::{Error, Result};

pub(crate) struct RunDirectory {
    pub path: PathBuf,
    /// The system lets go of it when the process ends, however it does.
    _lock: File,
}

impl RunDirectory {
    /// Also gives the record of the latest run there.
    pub fn take(path: &Path) -> Result<(Self, Option<Record>)> {
        fs::create_dir_all(path).map_err(Error::io(path))?;
        let lock = File::options().create(true).append(true).open(path.join(Record::LOCK));
        let lock = lock.map_err(Error::io(path))?;
        match flock(&lock, FlockOperation::NonBlockingLockExclusive) {
            Err(rustix::io::Errno::WOULDBLOCK) => {
                return Err(Error::Occupied {
                    path: path.into(),
                    by: "another run, which is under way",
                });
            }
            locked => locked.map_err(|errno| Error::io(path)(errno.into()))?,
        }
        let file = path.join(Record::FILE);
        let unreadable =
            |_| Error::Occupied { path: file.clone(), by: "something that is no readable record" };
        let latest = file.exists().then(|| Record::read(&file)).transpose().map_err(unreadable)?;
        Ok((Self { path: path.into(), _lock: lock }, latest))
    }

    /// Keeps the latest record as `run-N.json`. Its findings stay where they are.
    pub fn keep_latest(&self) -> Result<()> {
        let latest = self.path.join(Record::FILE);
        let number =
            |name: String| name.strip_prefix("run-")?.strip_suffix(".json")?.parse::<u32>().ok();
        let entries = self.path.read_dir().map_err(Error::io(&self.path))?.flatten();
        let last = entries.filter_map(|entry| number(entry.file_name().into_string().ok()?)).max();
        let kept = self.path.join(format!("run-{}.json", u64::from(last.unwrap_or(0)) + 1));
        if latest.exists() { fs::rename(&latest, kept).map_err(Error::io(&latest)) } else { Ok(()) }
    }

    pub fn save(&self, record: &Record) -> Result<()> {
        record.write(&self.path).map_err(Error::io(&self.path))
    }

    /// Writes a program as `STEM.mlir`, or as `STEM.N.mlir` if that is taken, and gives the name.
    /// With `reuse`, a file that holds the same text serves.
    pub fn add_program(&self, stem: &str, text: &str, reuse: bool) -> Result<String> {
        let mut name = format!("{stem}.mlir");
        for number in 2.. {
            let path = self.path.join(&name);
            if path.symlink_metadata().is_err() {
                super::write(&path, text)?;
                break;
            }
            if reuse && fs::read(&path).is_ok_and(|held| held == text.as_bytes()) {
                break;
            }
            name = format!("{stem}.{number}.mlir");
        }
        Ok(name)
    }
}
