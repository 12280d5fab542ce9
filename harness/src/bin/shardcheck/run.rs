//! `shardcheck run`

use std::fmt::Write;
use std::path::PathBuf;

use serde_json::json;
use shardcheck::check::Verdict;
use shardcheck::files::npz;
use shardcheck::{Error, Result, Source};
use shardcheck_ir::{Literal, Module, OpKind};
use shardcheck_oracle::Stop;

use crate::flags::LimitFlags;
use crate::flags::read_program;
use crate::output::{Status, print, print_verdict};

/// How many elements of each result are printed.
const SHOWN: usize = 8;

/// Runs a program unsharded, with its `check.*` assertions
#[derive(clap::Args)]
#[command(
    after_help = "Example:\n  shardcheck run program.mlir --inputs inputs.npz --output results.npz"
)]
pub struct Arguments {
    /// StableHLO text; `-` is standard input
    file: PathBuf,
    /// The arguments, as arg0, arg1, ... or by position
    #[arg(long, value_name = "X.npz")]
    inputs: Option<PathBuf>,
    /// Save the results, as out0, out1, ...
    #[arg(long, value_name = "Y.npz")]
    output: Option<PathBuf>,
    /// Print one JSON object on a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    limits: LimitFlags,
}

fn preview(result: &Literal) -> String {
    let ty = result.ty();
    let patterns = result.patterns();
    let element = |index: usize| match ty.element.part().float_format() {
        None => result.integer(index).unwrap_or_default().to_string(),
        Some(format) => {
            let part = |at: usize| match format.decode(patterns[at % patterns.len()]) {
                value if format.mantissa_bits() < 52 => format!("{:?}", value as f32),
                value => format!("{value:?}"),
            };
            if ty.element.is_complex() {
                format!("({}, {})", part(2 * index), part(2 * index + 1))
            } else {
                part(index)
            }
        }
    };
    let shown: Vec<_> = (0..ty.elements().min(SHOWN)).map(element).collect();
    format!("{ty} = [{}{}]", shown.join(", "), if ty.elements() > SHOWN { ", ..." } else { "" })
}

fn assertions(program: &Module) -> usize {
    let mut count = 0;
    for function in &program.functions {
        function.body.walk(&mut |op| count += usize::from(matches!(op.kind, OpKind::Assert(_))));
    }
    count
}

fn run_one(arguments: &Arguments, source: &Source, program: &Module) -> Result<Status> {
    let limits = arguments.limits.limits();
    let inputs = npz::read_inputs(arguments.inputs.as_deref(), source, program, limits)?;
    let (verdict, results, causes) =
        match shardcheck_oracle::run(program, &inputs.unwrap_or_default(), limits) {
            Ok(results) => (Verdict::Agree, results, Vec::new()),
            Err(Stop::Inputs(cause)) => {
                return Err(Error::content(
                    &source.name,
                    format!("{cause}; give them with --inputs X.npz"),
                ));
            }
            Err(Stop::Invalid(cause)) => {
                let position = shardcheck_ir::Position { line: cause.line, column: cause.column };
                return Err(source.error_at(position, &cause.message));
            }
            Err(Stop::Assertion(cause)) => (Verdict::WrongResult, Vec::new(), vec![cause]),
            Err(Stop::Deadlock(cause)) => (Verdict::Deadlock, Vec::new(), vec![cause]),
            Err(stop) => (Verdict::Inconclusive, Vec::new(), stop.causes()),
        };
    let status = Status::of(verdict);
    if let Some(path) = arguments.output.as_ref().filter(|_| status == Status::Agree) {
        npz::write(path, "out", &results)?;
    }
    if arguments.json {
        let types: Vec<_> = results.iter().map(|result| result.ty().to_string()).collect();
        let object = json!({
            "file": source.name, "verdict": verdict, "assertions": assertions(program), "results": types, "causes": causes,
        });
        return print(format_args!("{object}\n")).map(|()| status);
    }
    let mut text = match (status, assertions(program)) {
        (Status::Agree, 0) => "ran; it has no assertions\n".to_owned(),
        (Status::Agree, _) => "agree: no assertion failed\n".to_owned(),
        _ => format!("{verdict}\n"),
    };
    causes.iter().for_each(|cause| _ = writeln!(text, "  {cause}"));
    results
        .iter()
        .enumerate()
        .for_each(|(index, result)| _ = writeln!(text, "  out{index}: {}", preview(result)));
    print_verdict(&source.name, status, &text).map(|()| status)
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let inputs = Vec::from_iter(arguments.inputs.iter().chain([&arguments.file]).cloned());
    arguments.output.iter().try_for_each(|path| npz::admit(path, &inputs))?;
    let source = read_program(&arguments.file)?;
    let programs = source.programs()?;
    if programs.len() > 1 && arguments.output.is_some() {
        return Err(Error::content(
            &source.name,
            "--output takes the results of one program, and this file has several",
        ));
    }
    programs.iter().try_fold(Status::Agree, |worst, program| {
        Ok(worst.max(run_one(&arguments, &source, program)?))
    })
}
