//! `shardcheck add`

use std::path::{Path, PathBuf};

use shardcheck::check::{Options, Verdict, check};
use shardcheck::corpus::{Description, Expectation, Subject};
use shardcheck::target::Spec;
use shardcheck::{Error, Result, Source, npz, yaml};
use shardcheck_reports::{Finding, Record, write_atomically};

use crate::flags::TargetFlags;
use crate::output::{Status, print};

/// The tag of a case that a campaign need not reduce.
pub const REDUCED: &str = "reduced";

/// Adds a campaign's finding or your own program to the corpus, expecting what it shows now
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck add run/findings/0.mlir --to corpus/xla-bugs/strided_slice"
)]
pub struct Arguments {
    /// A finding brings its target, title and source from its run's record
    file: PathBuf,
    /// The new case, without an extension
    #[arg(long, value_name = "CASE")]
    to: PathBuf,
    /// The compiler that it is about [default: the finding's, else engine]
    #[arg(long, value_name = "T")]
    target: Option<Spec>,
    #[arg(long)]
    title: Option<String>,
    /// Where it comes from, such as an issue's URL
    #[arg(long)]
    source: Option<String>,
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// Inputs to keep with the case, in place of drawn ones
    #[arg(long, value_name = "X.npz")]
    inputs: Option<PathBuf>,
    #[command(flatten)]
    targets: TargetFlags,
}

/// The run that saved `file` as a finding, if one did.
fn origin(file: &Path) -> Option<(Record, Finding)> {
    file.canonicalize().ok()?.ancestors().skip(1).take(3).find_map(|directory| {
        let record = Record::read(&directory.join(Record::FILE)).ok()?;
        let finding = record
            .findings
            .iter()
            .find(|finding| {
                directory.join(&finding.file).canonicalize().ok() == file.canonicalize().ok()
            })?
            .clone();
        Some((record, finding))
    })
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let [description_path, program_path, inputs_path] = ["yaml", "mlir", "npz"]
        .map(|extension| PathBuf::from(format!("{}.{extension}", arguments.to.display())));
    if let Some(taken) =
        [&description_path, &program_path, &inputs_path].into_iter().find(|path| path.exists())
    {
        return Err(Error::about(
            taken.display(),
            "it exists already; choose another name with --to",
        ));
    }
    let source = Source::read(&arguments.file)?;
    let origin = origin(&arguments.file);
    let program = source.program()?;
    let mut options = Options::default();
    options.inputs =
        npz::read_inputs(arguments.inputs.as_deref(), &source, &program, options.limits)?;
    let spec = arguments.target.map_or_else(
        || origin.as_ref().map_or(Ok(Spec::Engine), |(record, _)| record.target.parse()),
        Ok,
    )?;

    // The engine is never excused, and the same holds for a partitioner under `cmd:`.
    let mut expect = vec![Expectation::new(Subject::Engine, Verdict::Agree)];
    if Subject::of(&spec) != Subject::Engine {
        let mut target = spec.open(&arguments.targets.settings())?;
        let mut expected =
            Expectation::new(Subject::of(&spec), check(&program, &mut *target, &options)?.verdict);
        expected.from = target
            .version()
            .filter(|_| expected.verdict != Verdict::Agree)
            .and_then(|version| version.parse().ok());
        expect.push(expected);
    }
    let title = arguments.title.or(origin.as_ref().map(|(_, finding)| finding.signature.clone()));
    let mut description = Description::new(&title.unwrap_or(source.name), expect);
    let is_reduced = origin.as_ref().is_some_and(|(_, finding)| finding.reduced);
    let seed = origin.and_then(|(record, finding)| {
        Some(format!("seed {}, program {}", record.campaign?.seed, finding.index))
    });
    (description.source, description.tags) = (arguments.source.or(seed), arguments.tags);
    description.tags.extend(is_reduced.then(|| REDUCED.into()));
    description.inputs = arguments.inputs.as_ref().and(inputs_path.file_name()).map(Into::into);

    let write = |path: &Path, bytes: &[u8]| {
        write_atomically(path, bytes).map_err(|error| Error::about(path.display(), error))
    };
    if let Some(inputs) = &arguments.inputs {
        write(
            &inputs_path,
            &std::fs::read(inputs).map_err(|error| Error::about(inputs.display(), error))?,
        )?;
    }
    write(&program_path, source.text.as_bytes())?;
    write(&description_path, yaml::to_string(&description)?.as_bytes())?;
    print(format_args!("{}\n", description_path.display())).map(|()| Status::Agree)
}
