//! Programs as data: StableHLO with Shardy's `sdy` dialect, and [`buffer`] programs.
//!
//! [`parse`] reads what JAX prints and XLA's [`hlo`], a [`Module`] prints as MLIR, and [`verify`] checks one that
//! was built in code. Nothing here knows how to shard or to run a program.
//!
//! ```
//! let module = shardcheck_ir::parse(
//!     r#"sdy.mesh @mesh = <["x"=2]>
//!     func.func @main(%a: tensor<8xf32> {sdy.sharding = #sdy.sharding<@mesh, [{"x"}]>})
//!         -> tensor<8xf32> {
//!       %0 = stablehlo.negate %a : tensor<8xf32>
//!       return %0 : tensor<8xf32>
//!     }"#,
//! )?;
//! assert_eq!(module.device_count(), 2);
//! assert!(module.to_string().contains("%0 = stablehlo.negate %arg0"));
//! # Ok::<(), shardcheck_ir::Error>(())
//! ```

mod attributes;
mod batch_slices;
pub mod buffer;
mod build;
mod error;
mod float;
mod gspmd;
pub mod hlo;
mod ids;
mod keywords;
pub mod limits;
mod literal;
mod location;
mod module;
pub mod ops;
mod per_device;
mod read;
mod rule;
mod scan;
mod sharding;
mod text;
mod types;
mod untuple;
mod verify;
mod walk;

pub use attributes::Attributes;
pub use batch_slices::BatchSlices;
pub use build::Builder;
pub use error::{Error, Position};
pub use float::FloatFormat;
pub use ids::{FunctionId, Value, Values};
pub use literal::Literal;
pub use location::{LocationId, Locations, SourceLine};
pub use module::{Function, FunctionResult, Module, Op, Origin, Region, ValueInfo};
pub use ops::OpKind;
pub use per_device::{Layouts, PerDevice, Piece};
pub use read::{parse, parse_all};
pub use rule::{DimFactors, Factor, FactorKind, ShardingRule};
pub use scan::Scan;
pub use sharding::{
    Axes, AxisRef, DimSharding, Direction, Mesh, MeshAxis, MeshId, Reduction, Sharding,
};
pub use types::{Dims, ElementType, TensorType, Type};
pub use verify::verify;
pub use walk::Definitions;
