//! Programs as data.

pub mod buffer;
mod error;
mod float;
mod keywords;
pub mod limits;
mod literal;
#[allow(dead_code)]
mod location;
mod module;
pub mod ops;
mod rule;
mod sharding;
mod text;
mod types;

pub use error::{Error, Position};
pub use float::FloatFormat;
pub use literal::Literal;
pub use location::{LocationId, Locations, SourceLine};
pub use module::{
    Attributes, Function, FunctionId, FunctionResult, Module, Op, Origin, Region, Value, ValueInfo,
    Values,
};
pub use ops::OpKind;
pub use rule::{DimFactors, Factor, FactorKind, ShardingRule};
pub use sharding::{
    Axes, AxisRef, DimSharding, Direction, Mesh, MeshAxis, MeshId, Reduction, Sharding,
};
pub use types::{Dims, ElementType, TensorType, Type};
