//! Says what a program computes.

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
