//! Random schedules, and what propagation must keep under every one.

use serde_json::json;
use shardcheck_engine::propagate::Level;
use shardcheck_engine::{PropagationOptions, propagate};
use shardcheck_ir::{Module, Sharding};
use shardcheck_smith::Unstructured;

use crate::decisions::Tagged;
use crate::files::yaml;

pub(super) fn options(bytes: &mut Unstructured) -> PropagationOptions {
    let mut pick = |count: usize| bytes.choose_index(count).unwrap_or(0);
    let mut options = PropagationOptions::default();
    use Level::*;
    options.level = [UserPriority, UserPriority, OpPriority, Aggressive, Basic][pick(5)];
    options.conservative = pick(5) == 4;
    let mut stages = Vec::new();
    for stage in 0..1 + pick(4) {
        let clause = |_| {
            let ops = [
                None,
                None,
                Some(["elementwise", "data_flow"]),
                Some(["dot_general", "reduce"]),
                Some(["reshape", "broadcast_in_dim"]),
            ];
            let factors =
                [None, None, Some(["pass_through"]), Some(["reduction"]), Some(["permutation"])];
            let ops = ops[pick(5)];
            let factors = factors[pick(5)];
            let indices = [None, None, Some([0, 2])][pick(3)];
            let single_use = pick(4) == 3;
            let direction = ["both", "forward", "backward", "none"][pick(4)];
            json!({ "ops": ops, "factors": factors, "factor_indices": indices, "single_use": single_use, "direction": direction })
        };
        stages.push(json!({ "name": format!("stage {stage}"), "clauses": (0..2).map(clause).collect::<Vec<_>>() }));
    }
    options.schedule = serde_json::from_value(json!({ "version": 1, "stages": stages }))
        .expect("the schedule is valid");
    options
}

/// What it takes to propagate as these options do; nothing for the default.
pub(super) fn as_comment(options: &PropagationOptions) -> String {
    if *options == PropagationOptions::default() {
        return String::new();
    }
    let schedule = yaml::to_string(&options.schedule).unwrap_or_default();
    let text = format!(
        "level: {:?}, conservative: {}, schedule:\n{schedule}",
        options.level, options.conservative
    );
    text.lines().map(|line| format!("// {line}\n")).collect()
}

fn signature(module: &Module) -> Vec<Option<Sharding>> {
    shardcheck_ir::Layouts::of(module)
        .map(|layouts| [layouts.arguments, layouts.results].concat())
        .unwrap_or_default()
}

pub(super) fn invariants(program: &Module, options: &PropagationOptions) -> Result<(), String> {
    let mut options = options.clone();
    options.keep_open = true;
    let run =
        |program: &Module| propagate(program.clone(), &options).map_err(|error| error.to_string());
    let tagged = Tagged::new(program.clone());
    let once = run(&tagged.program)?;
    shardcheck_ir::verify(&once)
        .map_err(|error| format!("the result is invalid, as with overlapping axes: {error}"))?;

    for (written, decided) in signature(program)
        .iter()
        .zip(signature(&once))
        .filter_map(|(written, decided)| written.as_ref().zip(Some(decided)))
    {
        for (index, dim) in written.dims.iter().enumerate().filter(|(_, dim)| !dim.open) {
            let decided = decided.as_ref().map(|decided| &decided.dims[index]);
            if !decided.is_some_and(|decided| {
                !decided.open
                    && decided.axes.iter().eq(dim.axes.iter().filter(|part| part.size > 1))
            }) {
                return Err(format!(
                    "the closed dimension {index} of {} changed",
                    program.show(written)
                ));
            }
        }
    }
    // A callee's result shardings only repeat what it returns, and would be read as new annotations.
    let mut again = once.clone();
    let callees = again.functions.iter_mut().filter(|function| !function.public);
    callees.flat_map(|function| &mut function.results).for_each(|result| result.sharding = None);
    let (differences, _) = tagged.compare([&once, &run(&again)?]);
    differences
        .first()
        .map_or(Ok(()), |first| Err(format!("the result is no fixed point: {first}")))
}
