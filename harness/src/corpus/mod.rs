//! Regression cases: each a short YAML file beside a plain `.mlir` of the same name.

mod add;
mod buffers;
mod load;
mod replay;
mod run;
mod tensors;

use std::collections::BTreeMap;
use std::path::PathBuf;

pub use add::{Added, Addition};
pub use load::load;
pub use replay::{Replayer, replay};
use serde::{Deserialize, Serialize};
use shardcheck_ir::{Module, buffer};
use shardcheck_reports::XlaOptions;

use crate::campaign::Known;
use crate::check::Verdict;
use crate::drivers::{Compiler, Release, Spec, xla_options};
use crate::{Result, Source};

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
#[serde(rename_all = "kebab-case")]
enum Subject {
    /// Also what a `cmd:` target that the case does not name is held to, as far as the verdict goes.
    Engine,
    Xla,
    XlaGpu,
    Gspmd,
    Shardy,
    /// The expectation's `command`.
    Cmd,
    /// No compiler: a buffer program as it is written, or the given `per_device` program.
    Oracle,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Expectation {
    pub target: Subject,
    /// What follows `cmd:`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The first release of jaxlib for which this holds.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<Release>,
    /// The last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub to: Option<Release>,
    pub verdict: Verdict,
    /// Whether the finding shows only in some runs, so that `agree` says nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub flaky: bool,
    /// They override the program's own.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub xla_options: XlaOptions,
    /// This and the next five are as the flags of `check`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pipeline: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub explicit: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timeout: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub schedules: Option<usize>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub gpu: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub hosts: Option<usize>,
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
            Spec::Jaxlib(Compiler::XlaGpu, _) => Self::XlaGpu,
            Spec::Jaxlib(Compiler::Gspmd, _) => Self::Gspmd,
            Spec::Jaxlib(Compiler::Shardy, _) => Self::Shardy,
            Spec::Command(_) => Self::Cmd,
            Spec::Engine => Self::Engine,
        }
    }
}

impl Expectation {
    pub fn new(target: Subject, verdict: Verdict) -> Self {
        Self {
            target,
            command: None,
            from: None,
            to: None,
            verdict,
            flaky: false,
            xla_options: XlaOptions::new(),
            pipeline: None,
            explicit: false,
            timeout: None,
            schedules: None,
            gpu: None,
            hosts: None,
            per_device: None,
            shardings: BTreeMap::new(),
            collectives: None,
            edges: Vec::new(),
            no_edges: Vec::new(),
        }
    }

    fn is_about(&self, target: &Spec) -> bool {
        let is_named =
            |words| self.command.as_deref().and_then(shlex::split).as_ref() == Some(words);
        self.target == Subject::of(target)
            && if let Spec::Command(words) = target { is_named(words) } else { true }
    }

    /// The program with this expectation's options on it.
    fn program(&self, source: &Source) -> Result<Module> {
        let program = source.program()?;
        let mut options = xla_options::of_program(&program);
        options.extend(self.xla_options.clone());
        Ok(xla_options::carrying(&program, &options))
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
    fn program_path(&self) -> PathBuf {
        // `with_extension` would take all of `.yaml` for a name.
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        self.path.with_file_name(format!("{}.mlir", name.rsplit_once('.').unwrap_or_default().0))
    }

    /// False also if its program cannot be read.
    pub fn is_of_buffers(&self) -> bool {
        Source::read(&self.program_path()).is_ok_and(|source| source.is_buffer_program())
    }

    /// Its buffer program, if this dependency pass is expected to go wrong on it.
    pub fn known_on_pass(&self, target: &Spec) -> Result<Option<buffer::Program>> {
        let is_known = self.expectations(target).iter().any(|it| it.verdict.is_finding());
        let read = || Source::read(&self.program_path())?.buffer_program();
        (is_known && self.is_of_buffers()).then(read).transpose()
    }

    /// What it expects of a compiler, in any release.
    fn expectations(&self, target: &Spec) -> Vec<Expectation> {
        let of = |target| self.description.expect.iter().filter(move |it| it.is_about(target));
        let own = Vec::from_iter(of(target).cloned());
        if !own.is_empty() || Subject::of(target) != Subject::Cmd {
            return own;
        }
        of(&Spec::Engine).map(|engines| Expectation::new(Subject::Cmd, engines.verdict)).collect()
    }

    /// Its program, for each way in which some release of this compiler is expected to go wrong on it.
    pub fn known_on(&self, target: &Spec) -> Result<Vec<Known>> {
        let mut findings = self.expectations(target);
        // The partitioner is the same.
        if findings.is_empty()
            && matches!(target.compiler(), Some(Compiler::XlaGpu | Compiler::Gspmd))
        {
            findings = self.expectations(&Spec::Jaxlib(Compiler::Xla, None));
        }
        findings.retain(|expected| expected.verdict.is_finding());
        if !findings.is_empty() && self.is_of_buffers() {
            return Ok(Vec::new());
        }
        findings.dedup_by_key(|it| (it.verdict, it.flaky, it.xla_options.clone()));
        let known = |expected: Expectation| {
            Ok(Known {
                program: expected.program(&Source::read(&self.program_path())?)?,
                verdict: expected.verdict,
                is_reduced: self.description.tags.iter().any(|tag| tag == REDUCED),
                is_flaky: expected.flaky,
            })
        };
        findings.into_iter().map(known).collect()
    }
}
