//! The largest inputs that the readers accept. Each is far above what real programs need.

/// Regions, types, attributes or locations inside one another.
pub const MAX_NESTING: usize = 64;
/// Calls inside calls.
pub const MAX_CALL_DEPTH: usize = 64;
/// Dimensions of one tensor.
pub const MAX_RANK: usize = 32;
/// Elements of one tensor, and the length of any one dimension.
pub const MAX_ELEMENTS: usize = 1 << 48;
/// Devices of one mesh.
pub const MAX_DEVICES: usize = 1 << 16;
/// Axes of one mesh.
pub const MAX_MESH_AXES: usize = 32;
