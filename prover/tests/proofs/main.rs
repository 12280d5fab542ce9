//! Hand-written partitions, most of them far too large to run.

mod cutouts;
mod indices;
mod loops;
mod refusals;
mod shifts;
mod sums;
mod top_k;
mod witnesses;

use shardcheck_ir::{Layouts, Module, PerDevice, parse};
use shardcheck_prover::{Conclusion, prove};

/// Spells out the short forms that the tests use.
fn expand(text: &str) -> String {
    let mut text = text.to_string();
    // `COLLECTIVE(%x, op, f32)` with the groups of all four devices.
    while let Some(start) = text.find("ALL_REDUCE(") {
        let end = start + text[start..].find(')').unwrap();
        let parts: Vec<_> = text[start + "ALL_REDUCE(".len()..end].split(", ").collect();
        let [operand, op, element] = parts[..] else { panic!("{parts:?}") };
        let spelt = format!(
            r#""stablehlo.all_reduce"({operand}) <{{GROUPS}}> ({{
              ^bb0(%p: tensor<{element}>, %q: tensor<{element}>):
                %pq = stablehlo.{op} %p, %q : tensor<{element}>
                stablehlo.return %pq : tensor<{element}>
            }})"#
        );
        text.replace_range(start..=end, &spelt);
    }
    text.replace(
        "GROUPS",
        "replica_groups = dense<[[0, 1, 2, 3]]> : tensor<1x4xi64>, CHANNEL, use_global_device_ids",
    )
    .replace("CHANNEL", "channel_handle = #stablehlo.channel_handle<handle = 1, type = 1>")
    .replace("ROWS", r#"{sdy.sharding = #sdy.sharding<@mesh, [{"x"}, {}]>}"#)
    .replace("SPLIT", r#"{sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}"#)
}

/// `edits` are made in the per-device program, and each must change it.
fn judge(source: &str, per_device: &str, edits: &[(&str, &str)]) -> Conclusion {
    let (source, partition) = programs(source, per_device, edits);
    prove(&source, &partition)
}

fn programs(source: &str, per_device: &str, edits: &[(&str, &str)]) -> (Module, PerDevice) {
    let mut per_device = expand(per_device);
    for (old, new) in edits {
        assert!(per_device.contains(old), "{old}");
        per_device = per_device.replace(old, new);
    }
    let source = parse(&format!("sdy.mesh @mesh = <[\"x\"=4]>\n{}", expand(source))).unwrap();
    let partition = PerDevice::new(parse(&per_device).unwrap(), Layouts::of(&source).unwrap());
    (source, partition)
}

#[track_caller]
fn assert_proved(conclusion: Conclusion) {
    assert_eq!(conclusion, Conclusion::Proved);
}

#[track_caller]
fn assert_refuted(conclusion: Conclusion, words: &str) {
    let Conclusion::Refuted(refutation) = conclusion else { panic!("{conclusion:?}") };
    assert!(refutation.to_string().contains(words), "{refutation}");
    assert_ne!(refutation.actual, refutation.expected);
}

#[track_caller]
fn assert_open(conclusion: Conclusion, words: &str) {
    let Conclusion::Open(gap) = conclusion else { panic!("{conclusion:?}") };
    assert!(gap.to_string().contains(words), "{gap}");
}
