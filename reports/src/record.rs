//! What one run found, as versioned JSON.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};

const MAX_RECORD_BYTES: u64 = 128 << 20;

/// One run of `fuzz` or `replay`, on one target. Fields may be added without a new `format`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record {
    pub format: u32,
    /// The version that made the run.
    pub shardcheck: String,
    /// As `--target` takes it.
    pub target: String,
    /// The release of jaxlib, for a target that is in it.
    pub target_version: Option<String>,
    /// In seconds since 1970.
    pub started: u64,
    /// How long it has run.
    #[serde(default)]
    pub seconds: f64,
    /// False while it runs, and for ever if it was killed.
    #[serde(default)]
    pub finished: bool,
    /// `None` for a replay.
    pub campaign: Option<Campaign>,
    /// Those checked to a verdict, `inconclusive` included.
    pub programs: u64,
    #[serde(default)]
    pub inconclusive: u64,
    /// How many programs each cause left inconclusive.
    #[serde(default)]
    pub causes: BTreeMap<String, u64>,
    #[serde(default)]
    pub coverage: Vec<Covered>,
    /// By signature, how many programs showed a finding that the corpus has already.
    #[serde(default)]
    pub known: BTreeMap<String, u64>,
    /// One for each signature that is not known.
    #[serde(default)]
    pub findings: Vec<Finding>,
    /// What a replay made of each corpus case.
    #[serde(default)]
    pub cases: Vec<Case>,
}

/// How a case's outcome compares with what the corpus expects.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Standing {
    /// The target is missing.
    #[default]
    Skipped,
    AsExpected,
    /// A known bug no longer shows.
    Mended,
    Regressed,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Case {
    /// Its path in the corpus, without an extension.
    pub name: String,
    pub title: String,
    pub standing: Standing,
    pub expected: Option<String>,
    /// `None` if it was skipped.
    pub verdict: Option<String>,
    /// Why it regressed or was skipped.
    pub detail: String,
    /// As MLIR; kept only where the case shows a finding or regressed.
    pub program: String,
    /// What `check --json` or `races --json` gives for it.
    pub outcome: serde_json::Value,
    /// For a race, what `deps --emit json` gives.
    pub graph: serde_json::Value,
    /// Shows it again.
    pub command: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Campaign {
    pub seed: u64,
    /// From 1 to `shards`.
    pub shard: u64,
    pub shards: u64,
    /// Programs left out unchecked, because they hold the trigger of a known finding.
    pub steered: u64,
    /// Programs on which the target's propagation was compared with the engine's.
    pub decisions_compared: u64,
    /// Those of them on which the two differ.
    pub decisions_differing: u64,
}

/// How many checked programs had an op with a kind of sharding, and needed a collective.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Covered {
    /// Without its dialect: `gather`.
    pub op: String,
    /// Such as `replicated`, `even` or `uneven`.
    pub sharding: String,
    /// Such as `all_reduce`, or `none`.
    pub collective: String,
    pub programs: u64,
}

/// The programs that went wrong in one way. The one with the lowest index stands for them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub verdict: String,
    pub signature: String,
    pub count: u64,
    /// The program's place in its campaign.
    pub index: u64,
    pub reduced: bool,
    /// As MLIR.
    pub program: String,
    /// Where that text is saved, from the record's directory.
    pub file: String,
    /// What `check --json` gives for that file, with its `witness` and `causes`.
    pub outcome: serde_json::Value,
    /// Shows it again, when run in the record's directory.
    pub command: String,
}

impl Covered {
    pub fn new(op: &str, sharding: &str, collective: &str, programs: u64) -> Self {
        Self { op: op.into(), sharding: sharding.into(), collective: collective.into(), programs }
    }
}

impl Record {
    pub const FORMAT: u32 = 1;
    /// Its name in a run's directory.
    pub const FILE: &str = "run.json";

    /// Of a run that starts now.
    pub fn new(shardcheck: &str, target: &str) -> Self {
        Self {
            format: Self::FORMAT,
            shardcheck: shardcheck.into(),
            target: target.into(),
            target_version: None,
            started: SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_secs()),
            seconds: 0.0,
            finished: false,
            campaign: None,
            programs: 0,
            inconclusive: 0,
            causes: BTreeMap::new(),
            coverage: Vec::new(),
            known: BTreeMap::new(),
            findings: Vec::new(),
            cases: Vec::new(),
        }
    }

    /// From a run's directory, or from the file itself.
    pub fn read(path: &Path) -> io::Result<Self> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        let path = if path.is_dir() { path.join(Self::FILE) } else { path.into() };
        let text = io::read_to_string(std::fs::File::open(path)?.take(MAX_RECORD_BYTES + 1))?;
        if text.len() as u64 > MAX_RECORD_BYTES {
            let limit = MAX_RECORD_BYTES >> 20;
            return Err(io::Error::other(format!("it is past the limit of {limit} MiB")));
        }
        let text = text.trim_start_matches('\u{feff}');
        match serde_json::from_str::<Header>(text)?.format {
            Self::FORMAT => Ok(serde_json::from_str(text)?),
            other => Err(io::Error::other(format!(
                "its format is {other}, and this shardcheck reads format {}",
                Self::FORMAT
            ))),
        }
    }

    /// Makes the directory if need be.
    pub fn write(&self, directory: &Path) -> io::Result<()> {
        write_atomically(&directory.join(Self::FILE), &serde_json::to_vec_pretty(self)?)
    }
}

/// Whenever the process dies, `path` holds its old bytes or all the new ones.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let directory = path.parent().unwrap_or(Path::new(""));
    std::fs::create_dir_all(directory)?;
    // A temporary file that makes itself is private; this one gets the usual permissions.
    let mut file =
        tempfile::Builder::new().make_in(directory, |name| std::fs::File::create_new(name))?;
    file.write_all(bytes)?;
    file.as_file().sync_data()?;
    file.persist(path)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::Record;

    #[test]
    fn a_later_format_is_refused_by_name() {
        let directory = tempfile::tempdir().unwrap();
        std::fs::write(directory.path().join(Record::FILE), r#"{"format": 2}"#).unwrap();
        let error = Record::read(directory.path()).unwrap_err();
        assert!(error.to_string().contains("its format is 2"), "{error}");
    }
}
