//! Says what a program computes, whether a partition of it computes the same, and whether a
//! buffer program has [`races`]. It knows no sharding rule and shares no code with any compiler.
//!
//! [`run`] interprets a program as written. A [`Reference`] judges per-device programs.
//!
//! ```
//! use shardcheck_ir::{Layouts, PerDevice, parse};
//! use shardcheck_oracle::{Judgement, Options, Reference};
//!
//! let global = parse(
//!     r#"sdy.mesh @mesh = <["x"=2]>
//!     func.func @main(%a: tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
//!         -> (tensor<4xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>}) {
//!       %0 = stablehlo.tanh %a : tensor<4xf32>
//!       return %0 : tensor<4xf32>
//!     }"#,
//! )?;
//! let per_device = parse(
//!     "func.func @main(%a: tensor<2xf32>) -> tensor<2xf32> {
//!       %0 = stablehlo.tanh %a : tensor<2xf32>
//!       return %0 : tensor<2xf32>
//!     }",
//! )?;
//! let partition = PerDevice::new(per_device, Layouts::of(&global).unwrap());
//! let judgement = Reference::new(&global, &Options::default())?.judge(&partition);
//! assert!(matches!(judgement, Judgement::Agree(_)));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod distributed;
mod equivalence;
mod inputs;
mod layout;
mod machine;
mod number;
mod offsets;
mod ops;
pub mod races;
mod random;
mod run;
mod signature;
mod stop;
mod taint;
mod tensor;

pub use distributed::Distributed;
pub use equivalence::{
    Agreement, Divergence, Evidence, Fault, Judgement, MeshMap, Options, Reference, Witness,
};
pub use machine::{Executor, Run};
pub use number::Arithmetic;
pub use run::{admit, run};
pub use signature::Signature;
pub use stop::{Cause, Limits, Stop};
