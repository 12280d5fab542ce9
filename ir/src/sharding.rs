//! Shardy's meshes and shardings, as data.

use smallvec::SmallVec;

use crate::keywords::keywords;

/// An index into [`Module::meshes`](crate::Module::meshes).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct MeshId(pub u32);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct MeshAxis {
    pub name: String,
    pub size: usize,
}

/// Devices in a grid. Without axes it is one device (a maximal mesh) or, without ids too,
/// a placeholder for any mesh (an empty mesh).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Mesh {
    pub name: String,
    pub axes: Vec<MeshAxis>,
    /// The device at each position, in row-major order; empty for 0, 1, 2, ...
    pub device_ids: Vec<usize>,
    pub attributes: crate::Attributes,
}

impl Mesh {
    pub fn new<S: Into<String>>(name: &str, axes: impl IntoIterator<Item = (S, usize)>) -> Self {
        let axes =
            axes.into_iter().map(|(name, size)| MeshAxis { name: name.into(), size }).collect();
        Self { name: name.into(), axes, device_ids: Vec::new(), attributes: Vec::new() }
    }

    /// The number of positions.
    pub fn size(&self) -> usize {
        self.axes.iter().map(|axis| axis.size).product()
    }

    pub fn is_maximal(&self) -> bool {
        self.axes.is_empty() && !self.device_ids.is_empty()
    }

    pub fn is_empty(&self) -> bool {
        self.axes.is_empty() && self.device_ids.is_empty()
    }

    pub fn all_axes(&self) -> Axes {
        (0..self.axes.len()).map(|index| self.axis(index)).collect()
    }

    /// The whole of one axis.
    pub fn axis(&self, index: usize) -> AxisRef {
        AxisRef { axis: index as u32, pre_size: 1, size: self.axes[index].size as u32 }
    }
}

/// A mesh axis, or a part of one. An axis of size n, seen as a grid
/// `[pre_size, size, n / (pre_size * size)]`, has this part in the middle.
/// The whole axis has `pre_size` 1 and `size` n.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AxisRef {
    /// An index into [`Mesh::axes`].
    pub axis: u32,
    pub pre_size: u32,
    pub size: u32,
}

/// Axes from major to minor.
pub type Axes = SmallVec<[AxisRef; 2]>;

/// How one dimension is split.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DimSharding {
    pub axes: Axes,
    /// Whether propagation may add axes.
    pub open: bool,
    pub priority: Option<u32>,
}

impl DimSharding {
    pub fn closed(axes: impl IntoIterator<Item = AxisRef>) -> Self {
        Self { axes: axes.into_iter().collect(), open: false, priority: None }
    }
}

keywords! {
    /// How the partial values along unreduced axes combine.
    #[derive(Default)]
    Reduction { #[default] Sum = "sum", Max = "max", Min = "min", }
}

/// How a tensor lies on a mesh.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Sharding {
    pub mesh: MeshId,
    /// One for each dimension; none on a maximal mesh, whatever the rank.
    pub dims: Vec<DimSharding>,
    /// Axes that propagation may not add to any dimension.
    pub replicated: Axes,
    /// Axes along which the devices hold partial values.
    pub unreduced: Axes,
    pub reduction: Reduction,
}

impl Sharding {
    pub fn new(mesh: MeshId, dims: Vec<DimSharding>) -> Self {
        Self {
            mesh,
            dims,
            replicated: Axes::new(),
            unreduced: Axes::new(),
            reduction: Reduction::Sum,
        }
    }

    /// Every dimension closed and whole.
    pub fn replicated(mesh: MeshId, rank: usize) -> Self {
        Self::new(mesh, vec![DimSharding::default(); rank])
    }
}

keywords! {
    /// The ways in which a sharding may cross an op.
    Direction { None = "NONE", Forward = "FORWARD", Backward = "BACKWARD", Both = "BOTH", }
}
