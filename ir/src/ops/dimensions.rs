//! The attributes of the ops that have many. Fields carry the specification's names, and
//! whatever the text leaves out is filled in with its default.

use super::dot::Precision;
use crate::keywords::keywords;
use crate::types::Dims;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Slice {
    pub start_indices: Dims,
    pub limit_indices: Dims,
    pub strides: Dims,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Pad {
    pub edge_padding_low: Vec<i64>,
    pub edge_padding_high: Vec<i64>,
    pub interior_padding: Dims,
}

/// How a window moves along one dimension.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct WindowDim {
    /// Before dilation. In a convolution it equals the kernel's length.
    pub size: usize,
    pub stride: usize,
    pub padding_low: i64,
    pub padding_high: i64,
    /// A convolution's `lhs_dilation`.
    pub base_dilation: usize,
    /// A convolution's `rhs_dilation`.
    pub window_dilation: usize,
    /// Only in a convolution.
    pub reversed: bool,
}

impl WindowDim {
    /// A window with unit steps and no padding.
    pub fn of_size(size: usize) -> Self {
        Self {
            size,
            stride: 1,
            padding_low: 0,
            padding_high: 0,
            base_dilation: 1,
            window_dilation: 1,
            reversed: false,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Convolution {
    /// One for each spatial dimension.
    pub window: Vec<WindowDim>,
    pub input_batch_dimension: usize,
    pub input_feature_dimension: usize,
    pub input_spatial_dimensions: Dims,
    pub kernel_input_feature_dimension: usize,
    pub kernel_output_feature_dimension: usize,
    pub kernel_spatial_dimensions: Dims,
    pub output_batch_dimension: usize,
    pub output_feature_dimension: usize,
    pub output_spatial_dimensions: Dims,
    pub feature_group_count: usize,
    pub batch_group_count: usize,
    pub precision_config: [Precision; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Gather {
    pub offset_dims: Dims,
    pub collapsed_slice_dims: Dims,
    pub operand_batching_dims: Dims,
    pub start_indices_batching_dims: Dims,
    pub start_index_map: Dims,
    pub index_vector_dim: usize,
    pub slice_sizes: Dims,
    pub indices_are_sorted: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Scatter {
    pub update_window_dims: Dims,
    pub inserted_window_dims: Dims,
    pub input_batching_dims: Dims,
    pub scatter_indices_batching_dims: Dims,
    pub scatter_dims_to_operand_dims: Dims,
    pub index_vector_dim: usize,
    pub indices_are_sorted: bool,
    pub unique_indices: bool,
}

keywords! {
    Transposition { None = "NO_TRANSPOSE", Transpose = "TRANSPOSE", Adjoint = "ADJOINT", }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TriangularSolve {
    pub left_side: bool,
    pub lower: bool,
    pub unit_diagonal: bool,
    pub transpose_a: Transposition,
}

keywords! {
    FftType { Fft = "FFT", Ifft = "IFFT", Rfft = "RFFT", Irfft = "IRFFT", }
}

keywords! {
    RngDistribution { Uniform = "UNIFORM", Normal = "NORMAL", }
}

keywords! {
    RngAlgorithm { Default = "DEFAULT", ThreeFry = "THREE_FRY", Philox = "PHILOX", }
}

keywords! {
    BatchNorm {
        Inference = "stablehlo.batch_norm_inference",
        Training = "stablehlo.batch_norm_training",
        Grad = "stablehlo.batch_norm_grad",
    }
}

/// The ops that take as operands what their static twins take as attributes.
/// With static types they can still be run.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum DynamicOp {
    BroadcastInDim {
        broadcast_dimensions: Dims,
    },
    /// The window's padding is an operand.
    Conv(Box<Convolution>),
    /// `slice_sizes` is an operand.
    Gather(Box<Gather>),
    Iota {
        iota_dimension: usize,
    },
    Pad,
    Reshape,
    /// `real_dynamic_slice`.
    Slice,
}
