//! What a partitioner hands over.

use crate::{FunctionId, Mesh, Module, Position, Sharding, Value};

/// How the entry function's arguments and results lie on the devices. `None` is replicated.
///
/// A dimension of n elements in k shards gives each device ceil(n / k), with padding at the end.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Layouts {
    pub device_count: usize,
    /// What the shardings' [`MeshId`](crate::MeshId)s refer to, here and in each [`Piece`].
    pub meshes: Vec<Mesh>,
    pub arguments: Vec<Option<Sharding>>,
    pub results: Vec<Option<Sharding>>,
}

impl Layouts {
    /// As the signature of an unpartitioned program's entry function has them.
    pub fn of(module: &Module) -> Option<Self> {
        let entry = module.function(module.entry()?);
        Some(Self {
            device_count: module.device_count(),
            meshes: module.meshes.clone(),
            arguments: entry
                .body
                .arguments
                .iter()
                .map(|&value| entry.sharding(value).cloned())
                .collect(),
            results: entry.results.iter().map(|result| result.sharding.clone()).collect(),
        })
    }
}

/// A claim that a per-device value is each device's piece of a result of the source program:
/// the k-th time that the one is computed, it belongs to the k-th time that the other is.
#[derive(Clone, Debug, PartialEq)]
pub struct Piece {
    pub function: FunctionId,
    pub value: Value,
    /// Where the source op stands.
    pub source: Position,
    /// Which of that op's results.
    pub result: usize,
    pub sharding: Option<Sharding>,
}

/// A program that every device runs on its own pieces.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PerDevice {
    pub module: Module,
    pub layouts: Layouts,
    /// Empty unless the partitioner says how its values follow the source's.
    pub pieces: Vec<Piece>,
}

impl PerDevice {
    pub fn new(module: Module, layouts: Layouts) -> Self {
        Self { module, layouts, pieces: Vec::new() }
    }
}
