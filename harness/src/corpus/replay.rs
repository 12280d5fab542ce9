//! Runs a case on a target, and compares with what the case expects.

use std::collections::HashMap;

use serde_json::json;
use shardcheck_engine::deps::{self, Graph};
use shardcheck_ir::{Layouts, Module, OpKind, PerDevice, buffer};
use shardcheck_oracle::races;
use shardcheck_reports::{self as reports, Standing};

use super::{Case, Expectation, Subject};
use crate::check::{Options, Verdict, check, verify};
use crate::target::{Recorder, Release, Settings, Spec, Target};
use crate::{Error, Result, Source, npz};

pub struct Replayer {
    spec: Spec,
    /// Or why it is missing.
    target: Result<Box<dyn Target + Send>>,
}

/// What one expectation's run gave.
struct Run {
    verdict: Verdict,
    /// Each expectation beside the verdict that does not hold.
    unmet: Vec<String>,
    record: reports::Case,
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
        let (subject, release) = (
            Subject::of(&self.spec),
            self.version().and_then(|version| version.parse::<Release>().ok()),
        );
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
                    Some(tensors(case, &source, &expected, &mut **target)?)
                }
                Ok(_) if self.spec == Spec::Engine => Some(buffers(&source, &expected)?),
                Ok(_) => continue,
            };
            let mut record =
                run.map_or_else(reports::Case::default, |run| run.judged(&expected, source.text));
            if record.standing == Standing::Skipped {
                record.detail = format!("{} is missing", self.spec);
            }
            (record.name, record.title) = (case.name.clone(), case.description.title.clone());
            record.expected = Some(expected.verdict.to_string());
            records.push(record);
        }
        Ok(records.into_iter().rev().max_by_key(|record| record.standing))
    }
}

impl Run {
    fn judged(self, expected: &Expectation, program: String) -> reports::Case {
        let Self { verdict, mut unmet, mut record } = self;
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
        (record.verdict, record.detail) = (Some(verdict.to_string()), unmet.join("; "));
        record
    }
}

fn command(words: &[&str]) -> String {
    shlex::try_join(["shardcheck"].iter().chain(words).copied()).unwrap_or_default()
}

fn tensors(
    case: &Case,
    source: &Source,
    expected: &Expectation,
    target: &mut dyn Target,
) -> Result<Run> {
    let (program, mut options) = (source.program()?, Options::default());
    let no_entry = || Error::about(&source.name, "there is no @main");
    let inputs = case.description.inputs.as_ref().map(|inputs| case.path.with_file_name(inputs));
    if let Some(path) = &inputs {
        let entry = program.function(program.entry().ok_or_else(no_entry)?);
        let types: Vec<_> = entry
            .body
            .arguments
            .iter()
            .filter_map(|&argument| entry.ty(argument).as_tensor().cloned())
            .collect();
        options.inputs = Some(npz::read(path, "arg", &types)?);
    }
    let (outcome, partition, mut words) = if expected.target == Subject::Oracle {
        let given = expected.per_device.as_ref().ok_or_else(|| {
            Error::about(case.path.display(), "for a tensor program, `oracle` needs `per_device`")
        })?;
        let given = Source::read(&case.path.with_file_name(given))?;
        let partition =
            PerDevice::new(given.program()?, Layouts::of(&program).ok_or_else(no_entry)?);
        (
            verify(&program, &partition, &options)?,
            Some(partition),
            vec!["verify".into(), source.name.clone(), given.name],
        )
    } else {
        let mut recorder = Recorder::new(target);
        let outcome = check(&program, &mut recorder, &options)?;
        let name = recorder
            .version()
            .filter(|_| !recorder.name().contains('@'))
            .map_or(recorder.name(), |release| format!("{}@{release}", recorder.name()));
        (
            outcome,
            recorder.partition,
            vec!["check".into(), source.name.clone(), "--target".into(), name],
        )
    };
    words.extend(
        inputs.into_iter().flat_map(|path| ["--inputs".into(), path.display().to_string()]),
    );
    let mut record = reports::Case::default();
    (record.outcome, record.command) =
        (json!(outcome), command(&words.iter().map(String::as_str).collect::<Vec<_>>()));
    let mut unmet = match partition {
        Some(partition) => unmet_by(&partition, expected),
        None if expected.collectives.is_some() || !expected.shardings.is_empty() => {
            vec!["there is no per-device program to look at".into()]
        }
        None => Vec::new(),
    };
    unmet.extend(
        expected
            .edges
            .iter()
            .chain(&expected.no_edges)
            .next()
            .map(|_| "only a buffer program has edges".into()),
    );
    Ok(Run { verdict: outcome.verdict, unmet, record })
}

fn unmet_by(partition: &PerDevice, expected: &Expectation) -> Vec<String> {
    let (layouts, mut unmet) = (&partition.layouts, Vec::new());
    let count = partition.module.entry().map_or(0, |entry| collectives(&partition.module, entry));
    unmet.extend(
        expected
            .collectives
            .filter(|&most| count > most)
            .map(|most| format!("{count} collectives, where at most {most} are expected")),
    );
    for (key, wanted) in &expected.shardings {
        let mut sides = [("arg", &layouts.arguments), ("out", &layouts.results)].into_iter();
        let found = match sides
            .find_map(|(prefix, side)| side.get(key.strip_prefix(prefix)?.parse::<usize>().ok()?))
        {
            None => "not in the signature".into(),
            Some(Some(sharding)) if sharding.dims.iter().any(|dim| !dim.axes.is_empty()) => {
                let dims = sharding.dims.iter().map(|dim| {
                    format!("{{{}}}", layouts.meshes[sharding.mesh.0 as usize].show(&dim.axes))
                });
                format!("[{}]", dims.collect::<Vec<_>>().join(", "))
            }
            Some(_) => "replicated".into(),
        };
        unmet.extend(
            (found.replace(' ', "") != wanted.replace(' ', ""))
                .then(|| format!("{key} is {found}, where {wanted} is expected")),
        );
    }
    unmet
}

/// With calls expanded, and a loop's body once.
fn collectives(module: &Module, function: shardcheck_ir::FunctionId) -> usize {
    let mut count = 0;
    module.function(function).body.walk(&mut |op| {
        count += usize::from(matches!(op.kind, OpKind::Collective(_)))
            + op.kind
                .callees()
                .into_iter()
                .map(|callee| collectives(module, callee))
                .sum::<usize>();
    });
    count
}

fn buffers(source: &Source, expected: &Expectation) -> Result<Run> {
    let program = source.buffer_program()?;
    let (graph, mut record) = (deps::build(&program), reports::Case::default());
    let report = if expected.target == Subject::Oracle {
        (record.graph, record.command) = (token_graph(&program), command(&["races", &source.name]));
        races::check(&program, races::DEFAULT_BUDGET)
    } else {
        (record.graph, record.command) =
            (json!(graph), command(&["deps", &source.name]) + " | shardcheck races -");
        races::check(&graph.asynchronous(), races::DEFAULT_BUDGET)
    };
    record.outcome = json!(report);
    let verdict = serde_json::from_value(json!(report.verdict)).unwrap_or(Verdict::Inconclusive);
    let pairs = expected
        .edges
        .iter()
        .map(|pair| (pair, true))
        .chain(expected.no_edges.iter().map(|pair| (pair, false)));
    let unmet =
        pairs.filter_map(|(&[first, second], wanted)| match is_ordered(&graph, first, second) {
            None => Some(format!("line {first} or {second} has no node")),
            Some(found) => (found != wanted).then(|| {
                format!(
                    "line {second} {} for line {first}",
                    if found { "waits" } else { "does not wait" }
                )
            }),
        });
    let mut unmet: Vec<_> = unmet.collect();
    unmet.extend(
        (expected.collectives.is_some() || !expected.shardings.is_empty())
            .then(|| "a buffer program has no shardings or collectives".into()),
    );
    Ok(Run { verdict, unmet, record })
}

/// The order that a program's own tokens give, in the form of `deps --emit json`.
fn token_graph(program: &buffer::Program) -> serde_json::Value {
    let (mut nodes, mut edges, mut makers) = (Vec::new(), Vec::new(), HashMap::new());
    for function in &program.functions {
        function.body.walk(&mut |op| {
            if op.token.is_none() && op.regions.is_empty() && op.after.is_empty() {
                return;
            }
            let (id, inner) = (nodes.len(), op.regions.first().and_then(|body| body.ops.first()));
            let name = inner.filter(|_| op.name() == "air.execute").unwrap_or(op).name();
            nodes.push(json!({ "id": id, "op": name, "line": op.line }));
            edges.extend(
                op.after
                    .iter()
                    .filter_map(|token| makers.get(token))
                    .map(|from| json!({ "from": from, "to": id })),
            );
            let arguments = op.regions.iter().flat_map(|body| &body.arguments);
            makers.extend(
                op.token.iter().chain(&op.results).chain(arguments).map(|&value| (value, id)),
            );
        });
    }
    json!({ "nodes": nodes, "edges": edges })
}

fn is_ordered(graph: &Graph, first: u32, second: u32) -> Option<bool> {
    let on = |line| {
        Some(graph.nodes.iter().map(|node| node.line == line).collect::<Vec<_>>())
            .filter(|nodes| nodes.contains(&true))
    };
    let (mut reached, wanted) = (on(first)?, on(second)?);
    let mut forward: Vec<_> = graph.edges.iter().filter(|edge| !edge.carried).collect();
    forward.sort_by_key(|edge| edge.to);
    forward.iter().for_each(|edge| reached[edge.to] |= reached[edge.from]);
    Some(reached.iter().zip(wanted).any(|(&reached, wanted)| reached && wanted))
}
