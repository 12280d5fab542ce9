//! Rewrites that the engine and the reducer share.
//!
//! They stand apart from [`shardcheck_ir`] so that no judge can use them: a fault here would
//! otherwise change a program and the verdict on it in the same way.
//!
//! ```
//! let mut module = shardcheck_ir::parse(
//!     "func.func @main(%a: tensor<f32>) -> tensor<f32> {
//!       %unused = stablehlo.negate %a : tensor<f32>
//!       return %a : tensor<f32>
//!     }",
//! )?;
//! shardcheck_passes::remove_dead_ops(&mut module.functions[0], shardcheck_ir::Op::is_pure);
//! assert!(module.functions[0].body.ops.is_empty());
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```

mod common_subexpressions;
mod dead_code;
mod inline;

pub use common_subexpressions::merge_equal_ops;
pub use dead_code::{remove_dead_ops, remove_unreachable_functions, remove_unused_meshes};
pub use inline::{TooLarge, copy_region, inline_calls};
