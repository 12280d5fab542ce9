//! A sharding reduced to what decides where the data is.

use shardcheck_ir::{Axes, AxisRef, DimSharding, Mesh, MeshId, Reduction, Sharding};
use smallvec::SmallVec;

use crate::axes;

pub(crate) type DimAxes = SmallVec<[Axes; 4]>;

/// Two layouts are equal if they are written alike on equal meshes, or are both replicated.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    /// `None` if replicated.
    pub mesh: Option<MeshId>,
    pub dims: DimAxes,
    pub unreduced: Axes,
    pub reduction: Reduction,
}

impl Layout {
    pub(crate) fn new(
        mesh: Option<MeshId>,
        dims: DimAxes,
        unreduced: Axes,
        reduction: Reduction,
    ) -> Self {
        let replicated = unreduced.is_empty() && dims.iter().all(|dim| dim.is_empty());
        let reduction = if unreduced.is_empty() { Reduction::Sum } else { reduction };
        Self { mesh: mesh.filter(|_| !replicated), dims, unreduced, reduction }
    }

    pub(crate) fn replicated(rank: usize) -> Self {
        Self::new(None, DimAxes::from_elem(Axes::new(), rank), Axes::new(), Reduction::Sum)
    }

    /// A value on a maximal mesh is computed everywhere, so it counts as replicated.
    pub(crate) fn of(sharding: Option<&Sharding>, rank: usize, meshes: &[Mesh]) -> Self {
        let Some(sharding) = sharding.filter(|sharding| sharding.dims.len() == rank) else {
            return Self::replicated(rank);
        };
        let dims = sharding.dims.iter().map(|dim| axes::joined(dim.axes.iter().copied())).collect();
        Self::new(
            Some(first_equal(meshes, sharding.mesh)),
            dims,
            axes::sorted(sharding.unreduced.iter().copied()),
            sharding.reduction,
        )
    }

    pub(crate) fn to_sharding(&self) -> Option<Sharding> {
        self.mesh.map(|mesh| self.on(mesh))
    }

    /// On its own mesh if it has one, else on `mesh`.
    pub(crate) fn on(&self, mesh: MeshId) -> Sharding {
        let dims = self.dims.iter().map(|dim| DimSharding::closed(dim.iter().copied())).collect();
        let mut sharding = Sharding::new(self.mesh.unwrap_or(mesh), dims);
        (sharding.unreduced, sharding.reduction) = (self.unreduced.clone(), self.reduction);
        sharding
    }

    /// The elements of one device's piece, padding included.
    pub(crate) fn volume(&self, shape: &[usize]) -> usize {
        volume(&self.dims, shape)
    }
}

pub(crate) fn volume(dims: &[Axes], shape: &[usize]) -> usize {
    shape.iter().zip(dims).map(|(size, dim)| size.div_ceil(axes::count(dim))).product()
}

pub(crate) fn first_equal(meshes: &[Mesh], id: MeshId) -> MeshId {
    let own = &meshes[id.0 as usize];
    let equal = meshes[..id.0 as usize]
        .iter()
        .position(|other| other.axes == own.axes && other.device_ids == own.device_ids);
    equal.map_or(id, |index| MeshId(index as u32))
}

/// Whether each shard of `coarse` is a run of shards of `fine`. Padding can spoil that: five
/// elements lie as 3 + 2 in two shards, and as 2 + 2 + 1 + 0 in four.
pub(crate) fn nests(size: usize, coarse: &[AxisRef], fine: &[AxisRef]) -> bool {
    let few = axes::count(coarse);
    let many = axes::count(fine);
    few == 1 || size.div_ceil(few) == size.div_ceil(many) * (many / few)
}
