//! `shardcheck explain`

use std::fmt::Write;
use std::path::PathBuf;

use clap::Args;
use serde_json::json;
use shardcheck::{Error, Result};
use shardcheck_engine::partition::{CollectiveCost, Costs, Fallback, costs};
use shardcheck_engine::propagate::{Conflict, Link, Subject, ValueExplanation, explain};

use crate::flags::PropagationFlags;
use crate::flags::read_program;
use crate::output::{Status, print_each};

/// Without `--full`, a longer chain shows only this many links at each end.
const LINKS_SHOWN: usize = 4;

/// Says why each value has its sharding, and what each collective costs
///
/// Without a value or a line, it explains the arguments and results, then lists the collectives
/// and the memory that a device needs.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  shardcheck explain program.mlir\n  shardcheck explain program.mlir --value %12\n  shardcheck explain program.mlir --line model.py:57"
)]
pub struct Arguments {
    /// The program, or - for standard input
    file: PathBuf,
    /// One value, by its name in the text
    #[arg(long, value_name = "%NAME", group = "subject")]
    value: Option<String>,
    /// The values of one line: N in the text, or FILE:N in the Python that its locations name
    #[arg(long, value_parser = line, group = "subject")]
    line: Option<Subject>,
    /// Every value
    #[arg(long, group = "subject")]
    all: bool,
    /// Show every link of a long chain
    #[arg(long)]
    full: bool,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    propagation: PropagationFlags,
}

fn line(text: &str) -> Result<Subject, std::num::ParseIntError> {
    Ok(match text.rsplit_once(':') {
        Some((file, line)) => Subject::SourceLine(file.into(), line.parse()?),
        None => Subject::Line(text.parse()?),
    })
}

pub fn run(arguments: Arguments) -> Result<Status> {
    let options = arguments.propagation.options()?;
    let named = arguments
        .value
        .map(|name| Subject::Value(name.trim_start_matches('%').into()))
        .or(arguments.line);
    let subject =
        named.clone().unwrap_or(if arguments.all { Subject::All } else { Subject::Signature });
    let source = read_program(&arguments.file)?;
    let mut found = false;
    let status = print_each(&source, |program| {
        let values = explain(program.clone(), &options, &subject)?;
        let costs = named.is_none().then(|| costs(program, &options)).transpose()?;
        found |= !values.is_empty() || costs.is_some();
        if arguments.json {
            return Ok(format!(
                "{}\n",
                json!({ "file": source.name, "values": values, "partition": costs })
            ));
        }
        let mut text = String::new();
        let written =
            values.iter().try_for_each(|value| write_value(&mut text, value, arguments.full));
        written
            .and(costs.map_or(Ok(()), |costs| write_costs(&mut text, &costs)))
            .expect("a string takes any text");
        Ok(text)
    })?;
    if status == Status::Agree && !found {
        let cause = "no value has that name or line; for Python lines, save the text with `as_text(debug_info=True)`";
        return Err(Error::content(source.name, cause));
    }
    Ok(status)
}

fn write_value(out: &mut String, value: &ValueExplanation, full: bool) -> std::fmt::Result {
    let sharding =
        value.sharding.as_deref().unwrap_or("no sharding reached it, so it is replicated");
    writeln!(out, "{} in @{}, {}: {sharding}", value.value, value.function, value.place)?;
    for reason in &value.axes {
        writeln!(
            out,
            "  {} on dimension {}: annotated on {}, {}",
            reason.axis, reason.dimension, reason.annotated, reason.annotated_at
        )?;
        let hidden =
            LINKS_SHOWN..if full { 0 } else { reason.chain.len().saturating_sub(LINKS_SHOWN) };
        for (index, link) in reason.chain.iter().enumerate() {
            if !hidden.contains(&index) {
                let priority = (link.priority > 0).then(|| format!(", priority {}", link.priority));
                let priority = priority.unwrap_or_default();
                let Link { direction, value, op, place, factor, stage, .. } = link;
                writeln!(
                    out,
                    "    {direction} to {value} through {op}, {place}, factor {factor}, stage \"{stage}\"{priority}"
                )?;
            } else if index == hidden.start {
                writeln!(out, "    ... {} more; --full shows them", hidden.len())?;
            }
        }
    }
    for Conflict { axis, dimension, from, op, place, cause, .. } in &value.conflicts {
        writeln!(
            out,
            "  not {axis} on dimension {dimension}, which {from} has at {op}, {place}: {cause}"
        )?;
    }
    Ok(())
}

fn write_costs(out: &mut String, costs: &Costs) -> std::fmt::Result {
    let size = |bytes: usize| indicatif::BinaryBytes(bytes as u64);
    let count = costs.collectives.len();
    let bytes = costs.collectives.iter().fold(0usize, |sum, each| sum.saturating_add(each.bytes));
    writeln!(
        out,
        "\n{count} collectives on {} devices; each device receives {}, counting a loop's body once",
        costs.devices,
        size(bytes)
    )?;
    for CollectiveCost { kind, axes, bytes, in_loop, place, conflict, op, .. } in &costs.collectives
    {
        let axes = axes.as_ref().map(|axes| format!(" over {axes}")).unwrap_or_default();
        write!(
            out,
            "  {kind}{axes}, {}{}, {place}: ",
            size(*bytes),
            if *in_loop { ", in a loop" } else { "" }
        )?;
        match conflict {
            Some((from, to)) => writeln!(out, "has {from}, needs {to}")?,
            None => writeln!(out, "part of {}", op.as_deref().unwrap_or_default())?,
        }
    }
    for Fallback { op, place, dimension, operand, cause, .. } in &costs.fallbacks {
        writeln!(
            out,
            "  {op}, {place}, takes dimension {dimension} of operand {operand} whole: {cause}"
        )?;
    }
    writeln!(out, "peak memory per device: {}", size(costs.peak_bytes))
}
