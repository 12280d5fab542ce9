//! Finds the run records under a path.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use crate::{Record, Unreduced};

/// What some paths hold. Each thing has the name of its directory, or of its file if that was given.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Runs {
    /// Those of one directory are in the order of their runs.
    pub records: Vec<(String, Record)>,
    /// What cannot be read, and why.
    pub damaged: Vec<(String, String)>,
    /// Directories that a run took, and in which it left no record.
    pub unstarted: Vec<String>,
}

/// The number in `run-N.json`. The latest run, in `run.json`, comes after all.
fn place_in_history(name: &str) -> Option<u64> {
    let number = || name.strip_prefix("run-")?.strip_suffix(".json")?.parse().ok();
    if name == Record::FILE { Some(u64::MAX) } else { number() }
}

impl Runs {
    /// A path is a record, or a directory with records at any depth.
    pub fn read(paths: &[PathBuf]) -> Self {
        let mut runs = Self::default();
        let mut visited = BTreeSet::new();
        for root in paths {
            let is_file = !root.is_dir();
            let mut holds_a_run = false;
            for entry in WalkDir::new(root).follow_links(true).sort_by_file_name() {
                match entry {
                    Ok(entry) if is_file || entry.file_type().is_dir() => {
                        let is_new = visited
                            .insert(entry.path().canonicalize().unwrap_or(entry.path().into()));
                        holds_a_run |= !is_new || runs.add(entry.path());
                    }
                    Ok(_) => {}
                    // A link to a directory above it, which is being read anyway.
                    Err(error) if error.loop_ancestor().is_some() => {}
                    Err(error) => {
                        holds_a_run = true;
                        let name = error.path().unwrap_or(root).display().to_string();
                        runs.damaged.push((
                            name,
                            error.io_error().map_or(error.to_string(), ToString::to_string),
                        ));
                    }
                }
            }
            if !holds_a_run {
                runs.damaged.push((
                    root.display().to_string(),
                    format!("there is no {} in it", Record::FILE),
                ));
            }
        }
        runs
    }

    /// Those of one directory, and not of the directories in it.
    pub fn of_directory(directory: &Path) -> Self {
        let mut runs = Self::default();
        runs.add(directory);
        runs
    }

    /// Whether there is any trace of a run.
    fn add(&mut self, path: &Path) -> bool {
        let name = path.display().to_string();
        let entries = path.read_dir().into_iter().flatten().flatten();
        let files =
            BTreeSet::from_iter(entries.filter_map(|entry| entry.file_name().into_string().ok()));
        let mut history = Vec::from_iter(
            files.iter().filter_map(|file| Some((place_in_history(file)?, path.join(file)))),
        );
        history.extend((!path.is_dir()).then(|| (0, path.into())));
        history.sort();
        let unreduced = Vec::from_iter(
            files
                .iter()
                .filter(|file| file.starts_with(Unreduced::PREFIX) && file.ends_with(".mlir")),
        );
        if history.is_empty() {
            let was_taken = files.contains(Record::LOCK) || !unreduced.is_empty();
            self.unstarted.extend(was_taken.then_some(name));
            return was_taken;
        }
        let mut records = Vec::new();
        for (_, file) in history {
            match Record::read(&file) {
                Ok(record) => records.push(record),
                Err(error) => self.damaged.push((name.clone(), error.to_string())),
            }
        }
        // The run that left them did not finish, though its record may have been replaced since.
        if let Some(record) =
            records.iter_mut().max_by_key(|it| (it.campaign.is_some(), !it.finished))
        {
            record.unreduced = Vec::from_iter(unreduced.into_iter().map(|file| Unreduced {
                file: path.join(file).display().to_string(),
                program: fs::read_to_string(path.join(file)).unwrap_or_default(),
            }));
        }
        self.records.extend(records.into_iter().map(|record| (name.clone(), record)));
        true
    }
}
