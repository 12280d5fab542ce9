//! Checks a partition all the way down: lowered to buffers, ordered by its dependency graph, and
//! run in several of the orders that the graph allows.

use shardcheck_engine::buffers::{self, Lowered};
use shardcheck_engine::deps;
use shardcheck_ir::PerDevice;
use shardcheck_ir::buffer::Program;
use shardcheck_oracle::races::{self, Scheduler};
use shardcheck_oracle::{Cause, Judgement, Reference};

use super::{Outcome, Signature, Verdict};
use crate::{Error, Result};

/// Gives `agreed` back with a note, unless the partition fails in one of `count` schedules.
pub(super) fn check(
    reference: &Reference,
    partition: Option<PerDevice>,
    mut agreed: Outcome,
    count: usize,
    seed: u64,
) -> Result<Outcome> {
    let Some(partition) = partition else {
        return Ok(Outcome::inconclusive("there is no per-device program to schedule"));
    };
    let lowered = buffers::lower(&partition.module).ok_or(Error::NoEntry)?;
    let graph = deps::build(&lowered.program);
    let scheduled = judge(reference, partition, &lowered, &graph.asynchronous(), count, seed);
    let Some(checked) = agreed.checked.as_mut().filter(|_| scheduled.verdict == Verdict::Agree)
    else {
        return Ok(scheduled);
    };
    let nodes = graph.nodes.len();
    let edges = graph.edges.len();
    let note = format!(
        "it also agrees in {count} schedule(s) of a graph of {nodes} nodes and {edges} edges, which has no race"
    );
    checked.notes.push(Cause::unplaced(note));
    Ok(agreed)
}

/// Judges `asynchronous`, which is `lowered` with tokens: in `count` schedules, and then for races.
fn judge(
    reference: &Reference,
    mut partition: PerDevice,
    lowered: &Lowered,
    asynchronous: &Program,
    count: usize,
    seed: u64,
) -> Outcome {
    // These pair the two programs' values by the order in which they are computed.
    partition.pieces.clear();
    let scheduler = match Scheduler::new(&partition.module, asynchronous, &lowered.kernels) {
        Ok(scheduler) => scheduler,
        Err(stop) => return Judgement::from(stop).into(),
    };
    for number in 0..count {
        let judgement = reference.judge_with(&partition, &|run, arguments| {
            scheduler.execute(number, seed, run, arguments)
        });
        let mut outcome = Outcome::from(judgement);
        if outcome.verdict != Verdict::Agree {
            let which = format!(
                "only in schedule {} of its dependency graph: {}",
                number + 1,
                Scheduler::describe(number)
            );
            outcome.causes.push(Cause::unplaced(which));
            outcome.signature =
                outcome.signature.map(|signature| Signature::Schedule(signature.into()));
            return outcome;
        }
    }
    let report = races::check(asynchronous, races::DEFAULT_BUDGET);
    let cause = Cause::unplaced(format!("its dependency graph: {report}"));
    Outcome::new(report.verdict.into(), "dependency graph", vec![cause])
}

#[cfg(test)]
mod tests {
    use shardcheck_ir::Layouts;

    use super::*;
    use crate::check::Options;

    const GLOBAL: &str = r#"sdy.mesh @mesh = <["x"=2]>
        func.func @main(%a: tensor<4x2xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}) -> tensor<8xf32> {
          %0 = stablehlo.multiply %a, %a : tensor<4x2xf32>
          %1 = stablehlo.reshape %0 : (tensor<4x2xf32>) -> tensor<8xf32>
          %2 = stablehlo.negate %1 : tensor<8xf32>
          %3 = stablehlo.add %2, %2 : tensor<8xf32>
          return %3 : tensor<8xf32>
        }"#;

    const PER_DEVICE: &str = r#"func.func @main(%a: tensor<2x2xf32>) -> tensor<8xf32> {
          %0 = stablehlo.multiply %a, %a : tensor<2x2xf32>
          %1 = stablehlo.reshape %0 : (tensor<2x2xf32>) -> tensor<4xf32>
          %2 = stablehlo.negate %1 : tensor<4xf32>
          %3 = stablehlo.add %2, %2 : tensor<4xf32>
          %4 = "stablehlo.all_gather"(%3) {all_gather_dim = 0 : i64, replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>,
            channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>, use_global_device_ids} : (tensor<4xf32>) -> tensor<8xf32>
          return %4 : tensor<8xf32>
        }"#;

    fn verdict(build: fn(&Program) -> deps::Graph, schedules: usize) -> Verdict {
        let [global, per_device] =
            [GLOBAL, PER_DEVICE].map(|text| shardcheck_ir::parse(text).unwrap());
        let lowered = buffers::lower(&per_device).unwrap();
        let options = Options::default();
        let text = lowered.program.to_string();
        assert_eq!(
            text.matches("memref.alloc").count(),
            3,
            "the sum reuses the product's buffer: {text}"
        );
        let asynchronous =
            shardcheck_ir::buffer::parse(&build(&lowered.program).asynchronous().to_string())
                .unwrap();
        let partition = PerDevice::new(per_device, Layouts::of(&global).unwrap());
        judge(
            &Reference::new(&global, &options).unwrap(),
            partition,
            &lowered,
            &asynchronous,
            schedules,
            0,
        )
        .verdict
    }

    #[test]
    fn every_schedule_of_the_right_graph_agrees() {
        assert_eq!(verdict(deps::build, 16), Verdict::Agree);
    }

    #[test]
    fn a_graph_that_takes_views_for_buffers_gives_wrong_numbers_and_races() {
        assert_eq!(verdict(deps::build_ignoring_views, 1), Verdict::WrongResult);
        assert_eq!(verdict(deps::build_ignoring_views, 0), Verdict::Race);
    }
}
