//! Makes a case of a program.

use std::path::{Path, PathBuf};

use shardcheck_reports::{Finding, Record};

use super::{Description, Expectation, REDUCED, Subject, Version};
use crate::check::{Options, Verdict, check};
use crate::drivers::{Settings, Spec};
use crate::files::{self, npz, yaml};
use crate::{Error, Result, Source};

/// A campaign's finding brings the target, title and source that are left out.
#[derive(Clone, Debug, Default)]
pub struct Addition {
    pub file: PathBuf,
    /// The new case, without an extension.
    pub to: PathBuf,
    pub target: Option<Spec>,
    pub title: Option<String>,
    pub source: Option<String>,
    pub tags: Vec<String>,
    pub inputs: Option<PathBuf>,
}

/// The run that saved `file` as a finding, if one did.
fn origin(file: &Path) -> Option<(Record, Finding)> {
    let file = file.canonicalize().ok()?;
    let directory = file.parent()?.parent()?;
    let record = Record::read(directory).ok()?;
    let finding = record.findings.iter().find(|it| directory.join(&it.file) == file)?.clone();
    Some((record, finding))
}

impl Addition {
    /// Gives the path of the case's YAML file.
    pub fn write(self, settings: &Settings) -> Result<PathBuf> {
        let paths = ["yaml", "mlir", "npz"]
            .map(|extension| PathBuf::from(format!("{}.{extension}", self.to.display())));
        if let Some(taken) = paths.iter().find(|path| path.exists()) {
            return Err(Error::content(
                taken.display(),
                "it exists already; choose another name with --to",
            ));
        }
        let [description_path, program_path, inputs_path] = paths;
        let source = Source::read(&self.file)?;
        let (record, finding) = origin(&self.file).unzip();
        let program = source.program()?;
        let mut options = Options::default();
        options.inputs =
            npz::read_inputs(self.inputs.as_deref(), &source, &program, options.limits)?;
        let spec = match self.target {
            Some(spec) => spec,
            None => record.as_ref().map_or(Ok(Spec::Engine), |record| record.target.parse())?,
        };

        // The engine is never excused, and the same holds for a partitioner under `cmd:`.
        let mut expect = vec![Expectation::new(Subject::Engine, Verdict::Agree)];
        if Subject::of(&spec) != Subject::Engine {
            let mut target = spec.open(settings)?;
            let verdict = check(&program, &mut *target, &options)?.verdict;
            let from = target
                .version()
                .filter(|_| verdict != Verdict::Agree)
                .and_then(|it| it.parse().ok());
            expect.push(Expectation { from, ..Expectation::new(Subject::of(&spec), verdict) });
        }
        let seed = record.and_then(|record| record.campaign).zip(finding.as_ref());
        let seed = seed.map(|(campaign, finding)| {
            format!("seed {}, program {}", campaign.seed, finding.index)
        });
        let mut tags = self.tags;
        tags.extend(finding.iter().filter(|finding| finding.reduced).map(|_| REDUCED.into()));
        let description = Description {
            version: Version,
            title: self.title.or(finding.map(|it| it.signature.to_string())).unwrap_or(source.name),
            source: self.source.or(seed),
            tags,
            inputs: self.inputs.as_ref().and(inputs_path.file_name()).map(Into::into),
            expect,
        };
        if let Some(inputs) = &self.inputs {
            files::write(&inputs_path, std::fs::read(inputs).map_err(Error::io(inputs))?)?;
        }
        files::write(&program_path, &source.text)?;
        files::write(&description_path, yaml::to_string(&description)?)?;
        Ok(description_path)
    }
}
