//! The compile options that campaigns draw. Each turns on a pass that is off by default, or lowers
//! a threshold that small programs would never reach.

use shardcheck_ir::{Module, OpKind};
use shardcheck_reports::XlaOptions;

use super::Compiler;

struct Switch {
    name: &'static str,
    values: &'static [&'static str],
    /// Its chance in a hundred, among the programs that get any option.
    percent: u8,
    /// A program with such an op has that chance even if it gets no other option.
    lure: fn(&OpKind) -> bool,
}

const fn switch(name: &'static str, values: &'static [&'static str], percent: u8) -> Switch {
    Switch { name, values, percent, lure: |_| false }
}

const ON: &[&str] = &["true"];
const EITHER: &[&str] = &["true", "false"];
const PIPELINED: &[&str] = &["on"];
const BYTES: &[&str] = &["0", "64", "512"];
const UNROLLING: &[&str] = &[
    "WHILE_LOOP_UNROLLING_DOUBLE_BUFFER",
    "WHILE_LOOP_UNROLLING_FULL_UNROLL",
    "WHILE_LOOP_UNROLLING_AUTO_UNROLL",
];
const STAGES: &[&str] = &["PIPELINE_PARALLELISM_OPT_LEVEL_ENABLE"];

const CPU: &[Switch] = &[
    Switch {
        lure: |kind| *kind == OpKind::DynamicUpdateSlice,
        ..switch("xla_enable_enzyme_comms_opt", ON, 50)
    },
    switch("xla_enable_hlo_sharding_v3", EITHER, 70),
    switch("xla_spmd_enable_dynamic_slice_collective_broadcast", ON, 10),
];

const GPU: &[Switch] = &[
    switch("xla_gpu_threshold_for_windowed_einsum_mib", &["0"], 55),
    switch("xla_gpu_operand_bytes_threshold_for_windowed_einsum", &["0"], 10),
    switch("xla_gpu_multi_streamed_windowed_einsum", EITHER, 40),
    switch("xla_gpu_experimental_enable_alltoall_windowed_einsum", ON, 30),
    switch("xla_gpu_pipeline_all_gather", PIPELINED, 50),
    switch("xla_gpu_pipeline_all_reduce", PIPELINED, 50),
    switch("xla_gpu_pipeline_reduce_scatter", &["off"], 20),
    switch("xla_gpu_enable_pipelined_p2p", ON, 20),
    switch("xla_gpu_enable_while_loop_double_buffering", ON, 30),
    switch("xla_gpu_enable_while_loop_unrolling", UNROLLING, 15),
    switch("xla_gpu_enable_while_loop_reduce_scatter_code_motion", ON, 45),
    switch("xla_gpu_collective_permute_decomposer_threshold", &["0"], 30),
    switch("xla_gpu_experimental_pipeline_parallelism_opt_level", STAGES, 10),
    switch("xla_gpu_all_gather_combine_threshold_bytes", BYTES, 15),
    switch("xla_gpu_all_reduce_combine_threshold_bytes", BYTES, 15),
    switch("xla_gpu_reduce_scatter_combine_threshold_bytes", BYTES, 15),
    switch("xla_gpu_collective_permute_combine_threshold_bytes", BYTES, 15),
    switch("xla_gpu_enable_all_gather_combine_by_dim", EITHER, 20),
    switch("xla_gpu_enable_reduce_scatter_combine_by_dim", EITHER, 20),
    switch("xla_gpu_enable_latency_hiding_scheduler", EITHER, 40),
];

/// What older releases have in place of a switch, each with its value.
const FORMERLY: [(&str, (&str, &str)); 3] = [
    ("xla_gpu_pipeline_all_gather", ("xla_gpu_enable_pipelined_all_gather", "true")),
    ("xla_gpu_pipeline_all_reduce", ("xla_gpu_enable_pipelined_all_reduce", "true")),
    ("xla_gpu_pipeline_reduce_scatter", ("xla_gpu_enable_pipelined_reduce_scatter", "false")),
];

/// The same name, if campaigns draw it.
pub(crate) fn named(name: &str) -> Option<&'static str> {
    let former = FORMERLY.iter().map(|(_, (former, _))| *former);
    CPU.iter().chain(GPU).map(|switch| switch.name).chain(former).find(|&known| known == name)
}

pub(crate) fn is_for_gpus(name: &str) -> bool {
    named(name).is_some() && CPU.iter().all(|switch| switch.name != name)
}

/// Every option that a campaign on this compiler may use, with each of its values.
pub(crate) fn all(compiler: Compiler) -> Vec<(&'static str, &'static str)> {
    let switches = of(compiler).0;
    let own = switches.iter().flat_map(|it| it.values.iter().map(|&value| (it.name, value)));
    let former = FORMERLY.iter().filter(|(name, _)| switches.iter().any(|it| it.name == *name));
    own.chain(former.map(|(_, option)| *option)).collect()
}

/// `options` for a release that knows none of the `refused`.
pub(crate) fn avoiding(options: XlaOptions, refused: &[(&str, &str)]) -> XlaOptions {
    let known = |(name, value): (String, String)| {
        if !refused.contains(&(&name, &value)) {
            return Some((name, value));
        }
        let (_, former) =
            FORMERLY.iter().find(|(now, former)| *now == name && !refused.contains(former))?;
        Some((former.0.into(), former.1.into()))
    };
    options.into_iter().filter_map(known).collect()
}

/// Its switches, and how many programs in a hundred get any.
fn of(compiler: Compiler) -> (&'static [Switch], u8) {
    match compiler {
        Compiler::Xla | Compiler::Gspmd => (CPU, 20),
        Compiler::XlaGpu => (GPU, 80),
        Compiler::Shardy => (&[], 0),
    }
}

/// `bytes` are random, and at least two for each switch and one more.
pub(crate) fn draw(compiler: Compiler, program: &Module, bytes: &[u8]) -> XlaOptions {
    let (switches, share) = of(compiler);
    let happens = |byte: u8, percent: u8| u32::from(byte) * 100 < u32::from(percent) * 256;
    let drawn = switches.iter().zip(bytes[1..].chunks(2));
    let is_lured = |switch: &Switch| {
        let mut found = false;
        program.walk(&mut |op| found |= (switch.lure)(&op.kind));
        found
    };
    let drawn = drawn.filter(|(switch, dice)| {
        happens(dice[0], switch.percent) && (happens(bytes[0], share) || is_lured(switch))
    });
    let option = |(switch, dice): (&Switch, &[u8])| {
        (switch.name.into(), switch.values[usize::from(dice[1]) % switch.values.len()].into())
    };
    drawn.map(option).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_switch_is_drawn_and_some_programs_get_none() {
        let draws = (0..300).map(|index| {
            draw(Compiler::XlaGpu, &Module::default(), &shardcheck_smith::bytes(1, index))
        });
        let draws = Vec::from_iter(draws);
        assert!(GPU.iter().all(|switch| draws.iter().any(|it| it.contains_key(switch.name))));
        assert!((30..100).contains(&draws.iter().filter(|it| it.is_empty()).count()));
    }

    #[test]
    fn an_older_release_gets_the_former_name_or_nothing() {
        let refused = [("xla_gpu_pipeline_all_gather", PIPELINED[0]), ("xla_new", "0")];
        let options = refused.into_iter().chain([("xla_old", "1")]);
        let left =
            avoiding(options.map(|(name, value)| (name.into(), value.into())).collect(), &refused);
        assert_eq!(Vec::from_iter(left.keys()), ["xla_gpu_enable_pipelined_all_gather", "xla_old"]);
    }
}
