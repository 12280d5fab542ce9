//! A sharding compiler, as pure functions over [`shardcheck_ir`]'s programs.
//!
//! [`propagate()`] decides each value's sharding as Shardy does. [`partition()`] goes on to make
//! reshards explicit, turn them into collectives, and write the program that each device runs.
//! [`buffers`] and [`deps`] take that program on to a graph of what may overlap.
//!
//! ```
//! let program = shardcheck_ir::parse(
//!     r#"sdy.mesh @mesh = <["x"=4]>
//!     func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
//!         -> tensor<f32> {
//!       %0 = stablehlo.dot %a, %a : (tensor<8xf32>, tensor<8xf32>) -> tensor<f32>
//!       return %0 : tensor<f32>
//!     }"#,
//! )?;
//! let per_device = shardcheck_engine::partition(program, &Default::default())?.module.to_string();
//! assert!(per_device.contains("@main(%arg0: tensor<2xf32>)"));
//! assert!(per_device.contains("stablehlo.all_reduce"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod axes;
mod batch_dims;
pub mod buffers;
mod collectives;
pub mod deps;
mod error;
mod grid;
mod halo;
mod layout;
pub mod partition;
mod projection;
pub mod propagate;
mod reshard;
mod rewrite;
mod rules;

pub use batch_dims::{BatchDim, BatchDims, batch_dims};
pub use error::Unsupported;
pub use partition::partition;
pub use propagate::{PropagationOptions, propagate};

#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}
