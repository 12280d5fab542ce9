//! Runs a program unsharded, with every type as written.

use shardcheck_ir::{Literal, Module};

use crate::distributed::Distributed;
use crate::machine::{Grid, Simulator, UnknownCalls};
use crate::number::{Arithmetic, Mode};
use crate::signature::Signature;
use crate::stop::{Limits, Stop};
use crate::tensor::Tensor;

/// The results of the entry function, after its `check.*` assertions have held.
///
/// Where the specification leaves a result open, this gives one of the allowed values.
pub fn run(module: &Module, inputs: &[Literal], limits: Limits) -> Result<Vec<Literal>, Stop> {
    let simulator = simulator(module, limits)?;
    let signature = Signature::of(module)?;
    signature.accept(inputs)?;
    let mode = Mode { assertions: true, ..Mode::new(Arithmetic::AsWritten, 0) };
    let load = |input: &Literal| {
        Distributed::same(Tensor::from_literal(input, &mode.domain(input.ty().element)))
    };
    let results = simulator.start(mode).main(inputs.iter().map(load).collect(), None)?;
    let typed = results.iter().zip(&signature.results);
    Ok(typed.map(|(result, ty)| result.on(0).to_literal(ty, &mode.domain(ty.element))).collect())
}

/// Whether [`run`] would start: all ops are supported, and the memory is within its limit.
pub fn admit(module: &Module, limits: Limits) -> Result<(), Stop> {
    simulator(module, limits).map(drop)
}

fn simulator(module: &Module, limits: Limits) -> Result<Simulator<'_>, Stop> {
    let grid = Grid { replicas: module.replicas.unwrap_or(1), partitions: module.device_count() };
    let simulator = Simulator::new(module, grid, limits, UnknownCalls::Refuse)?;
    simulator.admit(1.0).map(|()| simulator)
}
