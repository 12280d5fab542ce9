//! Runs a case on a target, and compares with what the case expects.

use shardcheck_reports::{self as reports, Standing};

use super::run::Run;
use super::{Case, Expectation, Subject, buffers, tensors};
use crate::check::Verdict;
use crate::drivers::{Release, Settings, Spec, Target};
use crate::{Error, Result, Source};

pub struct Replayer {
    spec: Spec,
    /// Or why it is missing.
    target: Result<Box<dyn Target + Send>>,
}

impl Replayer {
    pub fn new(spec: Spec, settings: &Settings) -> Self {
        Self { target: spec.open(settings), spec }
    }

    /// Why every case will be skipped, if it will.
    pub fn missing(&self) -> Option<&Error> {
        self.target.as_ref().err()
    }

    /// The target's release of jaxlib.
    pub fn version(&self) -> Option<String> {
        self.target.as_ref().ok()?.version()
    }

    /// The first that fits the release. A compiler that the case names must be right in all other releases.
    fn expectations(&self, case: &Case) -> Vec<Expectation> {
        let subject = Subject::of(&self.spec);
        let release = self.version().and_then(|version| version.parse::<Release>().ok());
        let of = |subject| {
            case.description.expect.iter().filter(move |expected| expected.target == subject)
        };
        let in_range = |expected: &&Expectation| {
            release.as_ref().is_none_or(|release| {
                expected.from.iter().all(|from| from <= release)
                    && expected.to.iter().all(|to| release <= to)
            })
        };
        let own = of(subject).next().map(|_| match of(subject).find(in_range) {
            Some(expected) if matches!(self.spec, Spec::Command(_)) => {
                Expectation::new(subject, expected.verdict)
            }
            found => found.cloned().unwrap_or(Expectation::new(subject, Verdict::Agree)),
        });
        own.into_iter()
            .chain(of(Subject::Oracle).filter(|_| self.spec == Spec::Engine).cloned())
            .collect()
    }

    /// `None` if the case expects nothing of this target. Of several expectations, the worst outcome stands.
    pub fn replay(&mut self, case: &Case) -> Result<Option<reports::Case>> {
        let mut records = Vec::new();
        for expected in self.expectations(case) {
            let source = Source::read(&case.program_path())?;
            let run = match &mut self.target {
                Err(_) => None,
                Ok(target) if source.is_tensor_program() => {
                    Some(tensors::run(case, &source, &expected, &mut **target)?)
                }
                Ok(_) if self.spec == Spec::Engine => Some(buffers::run(&source, &expected)?),
                Ok(_) => continue,
            };
            let mut record =
                run.map_or_else(reports::Case::default, |run| judged(run, &expected, source.text));
            if record.standing == Standing::Skipped {
                record.detail = format!("{} is missing", self.spec);
            }
            record.name = case.name.clone();
            record.title = case.description.title.clone();
            record.expected = Some(expected.verdict);
            records.push(record);
        }
        Ok(records.into_iter().rev().max_by_key(|record| record.standing))
    }
}

fn judged(
    Run { verdict, mut unmet, mut record }: Run,
    expected: &Expectation,
    program: String,
) -> reports::Case {
    // A fault that the oracle stops seeing is no one's mending.
    let mended = verdict == Verdict::Agree
        && expected.verdict.is_finding()
        && expected.target != Subject::Oracle;
    if verdict != expected.verdict && !mended {
        unmet.insert(0, format!("{verdict}, where {} is expected", expected.verdict));
    }
    record.standing = match () {
        () if !unmet.is_empty() => Standing::Regressed,
        () if mended => Standing::Mended,
        () => Standing::AsExpected,
    };
    if verdict.is_finding() || !unmet.is_empty() {
        record.program = program;
    }
    record.verdict = Some(verdict);
    record.detail = unmet.join("; ");
    record
}
