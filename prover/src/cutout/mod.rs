//! A step that the prover cannot follow, as two small programs that something else can test.

mod slice;
mod thin;
mod tiling;

use shardcheck_ir::{Layouts, MeshId, Module, PerDevice};

use crate::conclusion::Mention;
pub use slice::{Leaf, Slice, Span};
pub use tiling::{Split, Tiling};

/// Its arguments are values on which the programs are proved to agree, and its one result is where
/// they may meet again. A dimension that every op in it only batches over is cut to two elements on
/// each device.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Cutout {
    pub source: Module,
    pub partition: PerDevice,
    /// The op that gives the result, in the source and in the per-device program.
    pub ends: [Mention; 2],
    pub span: Span,
    /// Whether the whole program can give the arguments any values, so that a difference on some is a fault.
    pub is_free: bool,
}

impl Cutout {
    /// `tilings` has the arguments' and then the result's.
    pub(crate) fn new(
        [mut source, mut per_device]: [Module; 2],
        tilings: &[&Tiling],
        devices: usize,
        ends: [Mention; 2],
        span: Span,
        is_free: bool,
    ) -> Option<Self> {
        let mut layouts = Layouts::default();
        layouts.device_count = devices;
        for tiling in tilings {
            let (mesh, sharding) = tiling.sharding(devices, MeshId(layouts.meshes.len() as u32))?;
            layouts.meshes.push(mesh);
            layouts.arguments.push(Some(sharding));
        }
        layouts.results.extend(layouts.arguments.pop());
        thin::thin([&mut source, &mut per_device], tilings);
        Some(Self { source, partition: PerDevice::new(per_device, layouts), ends, span, is_free })
    }
}
