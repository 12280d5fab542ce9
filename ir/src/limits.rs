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
/// Meshes of one program.
pub const MAX_MESHES: usize = 1 << 10;
/// Attributes of one op, argument or function.
pub const MAX_ATTRIBUTES: usize = 1 << 10;
/// Terms of one affine expression, which is evaluated by recursion.
pub const MAX_AFFINE_TERMS: usize = 256;
/// Ops in one text, values in one text, and entries of one list other than a constant's.
pub const MAX_ITEMS: usize = 1_000_000;
/// Values of a tensor program with each call replaced by its callee. Calls that share callees can
/// stand for exponentially many.
pub const MAX_EXPANDED_VALUES: usize = 2_000_000;
/// The memory that one text's constants, and what its aliases stand for, take once read.
pub const MAX_CONSTANT_BYTES: usize = 512 << 20;
/// Attributes of one HLO instruction.
pub const MAX_HLO_ATTRIBUTES: usize = 64;
/// Instructions, ops and values of an HLO module, with its fusions and tuples written out.
pub const MAX_HLO_STEPS: usize = 8_000_000;
/// XLA's manual regions in one block, times that block's ops.
pub const MAX_MANUAL_SEARCH: usize = 50_000_000;
