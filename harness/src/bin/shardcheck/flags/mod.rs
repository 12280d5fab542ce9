//! The groups of flags that several commands take.

mod judging;
mod programs;
mod propagation;
mod simulation;
mod targets;

pub use judging::JudgingFlags;
pub use programs::ProgramFlags;
pub use propagation::PropagationFlags;
pub use simulation::LimitFlags;
pub use targets::{PythonFlag, TargetFlags, read_program};
