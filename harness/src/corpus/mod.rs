//! Regression cases: each a short YAML file beside a plain `.mlir` of the same name.

mod add;
mod buffers;
mod replay;
mod run;
mod tensors;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub use add::Addition;
pub use replay::Replayer;
use serde::{Deserialize, Serialize};

use crate::campaign::Known;
use crate::check::Verdict;
use crate::drivers::{Compiler, Release, Spec};
use crate::files::yaml;
use crate::{Error, Result, Source};

/// The tag of a case that a campaign need not reduce.
const REDUCED: &str = "reduced";

/// What a case's YAML file says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Description {
    version: Version,
    pub title: String,
    /// A public URL, or the campaign's seed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// An `.npz` beside the case, in place of drawn inputs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub inputs: Option<PathBuf>,
    pub expect: Vec<Expectation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(number: u32) -> Result<Self, String> {
        (number == 1)
            .then_some(Self)
            .ok_or(format!("this release reads cases of version 1, not {number}"))
    }
}

impl From<Version> for u32 {
    fn from(Version: Version) -> u32 {
        1
    }
}

/// Whose verdict is expected.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Subject {
    /// Also what any `cmd:` target is held to, as far as the verdict goes.
    Engine,
    Xla,
    Gspmd,
    Shardy,
    /// No compiler: a buffer program as it is written, or the given `per_device` program.
    Oracle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    pub target: Subject,
    /// The first release of jaxlib for which this holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Release>,
    /// The last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Release>,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub per_device: Option<PathBuf>,
    /// For `arg0`, ..., `out0`, ...: the dimensions as Shardy writes them, or `replicated`.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub shardings: BTreeMap<String, String>,
    /// The most that the per-device program may have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub collectives: Option<usize>,
    /// Pairs of lines of a buffer program, of which the graph must put the first before the second.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub edges: Vec<[u32; 2]>,
    /// Pairs that it must leave unordered.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub no_edges: Vec<[u32; 2]>,
}

impl Subject {
    pub fn of(target: &Spec) -> Self {
        match target {
            Spec::Jaxlib(Compiler::Xla, _) => Self::Xla,
            Spec::Jaxlib(Compiler::Gspmd, _) => Self::Gspmd,
            Spec::Jaxlib(Compiler::Shardy, _) => Self::Shardy,
            Spec::Engine | Spec::Command(_) => Self::Engine,
        }
    }
}

impl Expectation {
    pub fn new(target: Subject, verdict: Verdict) -> Self {
        let (shardings, edges, no_edges) = Default::default();
        Self {
            target,
            from: None,
            to: None,
            verdict,
            per_device: None,
            shardings,
            collectives: None,
            edges,
            no_edges,
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Case {
    /// Its path in the corpus, without an extension.
    pub name: String,
    /// Of the YAML file.
    pub path: PathBuf,
    description: Description,
}

impl Case {
    pub fn program_path(&self) -> PathBuf {
        self.path.with_extension("mlir")
    }

    /// Its program, if some release of this compiler is expected to go wrong on it.
    pub fn known_on(&self, target: &Spec) -> Result<Option<Known>> {
        let mut own = self.description.expect.iter().filter(|it| it.target == Subject::of(target));
        let Some(expected) = own.find(|it| it.verdict.is_finding()) else { return Ok(None) };
        let program = Source::read(&self.program_path())?.program()?;
        let is_reduced = self.description.tags.iter().any(|tag| tag == REDUCED);
        Ok(Some(Known { program, verdict: expected.verdict, is_reduced }))
    }
}

/// Every case in a directory and below it, by name; or the one case that `root` is.
pub fn load(root: &Path) -> Result<Vec<Case>> {
    let mut cases = Vec::new();
    // Such as `.github/`, or the `._case.yaml` that macOS puts in an archive.
    let is_hidden = |entry: &walkdir::DirEntry| {
        entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = walkdir::WalkDir::new(root).sort_by_file_name().into_iter();
    for entry in entries.filter_entry(|entry| !is_hidden(entry)) {
        let path = entry.map_err(|error| Error::content(root.display(), error))?.into_path();
        if path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml") {
            let within = path
                .strip_prefix(if root == path { root.parent().unwrap_or(root) } else { root })
                .unwrap_or(&path);
            let name = within.with_extension("").to_string_lossy().replace('\\', "/");
            cases.push(Case { name, description: yaml::parse(&Source::read(&path)?)?, path });
        }
    }
    if cases.is_empty() {
        Err(Error::content(root.display(), "there is no case (NAME.yaml beside NAME.mlir) here"))
    } else {
        Ok(cases)
    }
}
