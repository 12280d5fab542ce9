//! Between Shardy's shardings and XLA's, which list the device of each tile.

use serde::{Deserialize, Serialize};
use shardcheck_ir::{
    AxisRef, DimSharding, ElementType, Mesh, MeshId, Reduction, Sharding, TensorType,
};

/// A grid of devices: a dimension for each of the tensor's, then one for each of `subgroups`.
/// Without dimensions it is one device.
#[derive(Clone, Debug, Deserialize)]
pub(super) struct Tiling {
    pub grid: Vec<usize>,
    /// In row-major order.
    pub devices: Vec<usize>,
    /// `REPLICATED` or `UNREDUCED`.
    pub subgroups: Vec<String>,
}

fn size_of(axes: &[AxisRef]) -> usize {
    axes.iter().map(|axis| axis.size as usize).product()
}

/// The index, along `axes` taken together, of a position of the mesh.
fn index_along(mesh: &Mesh, axes: &[AxisRef], position: usize) -> usize {
    axes.iter().fold(0, |index, axis| {
        let after: usize = mesh.axes[axis.axis as usize..].iter().map(|axis| axis.size).product();
        let size = axis.size as usize;
        let stride = after / (axis.pre_size * axis.size) as usize;
        index * size + position / stride % size
    })
}

/// For each device in turn, its tile along each dimension and then its place along the unreduced axes.
fn coordinates(sharding: &Sharding, mesh: &Mesh) -> Vec<Vec<usize>> {
    let mut positions: Vec<_> = (0..mesh.size()).collect();
    positions.sort_by_key(|&position| mesh.device_ids.get(position).copied());
    let axes = || sharding.dims.iter().map(|dim| &dim.axes).chain([&sharding.unreduced]);
    positions
        .into_iter()
        .map(|at| axes().map(|axes| index_along(mesh, axes, at)).collect())
        .collect()
}

impl Tiling {
    /// Unreduced axes count as replicated.
    pub fn of(sharding: &Sharding, mesh: &Mesh) -> Self {
        let mut grid: Vec<_> = sharding.dims.iter().map(|dim| size_of(&dim.axes)).collect();
        let replicas = mesh.size() / grid.iter().product::<usize>();
        let subgroups = Vec::from_iter((replicas > 1).then(|| "REPLICATED".to_owned()));
        grid.extend((replicas > 1).then_some(replicas));
        let places = coordinates(sharding, mesh);
        let mut devices = Vec::from_iter(0..mesh.size());
        devices.sort_by_key(|&device| &places[device]);
        Self { grid, devices, subgroups }
    }

    /// The same as a sharding: in the axes of one of `meshes` if it can be, else on a new mesh.
    pub fn sharding(&self, meshes: &mut Vec<Mesh>) -> Sharding {
        let rank = self.grid.len() - self.subgroups.len();
        let names = (0..rank)
            .map(|dim| format!("dim{dim}"))
            .chain(self.subgroups.iter().map(|s| s.to_lowercase()));
        let mut own =
            Mesh::new(&format!("tiles{}", meshes.len()), names.zip(self.grid.iter().copied()));
        own.device_ids = self.devices.clone();
        let split = |dim: &usize| self.grid[*dim] > 1;
        let dims = (0..rank)
            .map(|dim| DimSharding::closed(Some(dim).filter(split).map(|dim| own.axis(dim))));
        let mut sharding = Sharding::new(MeshId(meshes.len() as u32), dims.collect());
        let unreduced =
            (rank..self.grid.len()).filter(|&dim| self.subgroups[dim - rank] == "UNREDUCED");
        sharding.unreduced = unreduced.map(|dim| own.axis(dim)).collect();
        if rank > 0 && sharding.unreduced.is_empty() {
            let wanted = coordinates(&sharding, &own);
            if let Some(named) =
                (0..).zip(&*meshes).find_map(|(id, mesh)| in_axes(MeshId(id), mesh, &wanted))
            {
                return named;
            }
        }
        meshes.push(own);
        sharding
    }
}

/// The sharding over whole axes of `mesh` that gives each device the `wanted` tile, if there is one.
fn in_axes(id: MeshId, mesh: &Mesh, wanted: &[Vec<usize>]) -> Option<Sharding> {
    if mesh.size() != wanted.len() {
        return None;
    }
    // One step along an axis moves the tile along the dimension that the axis splits.
    let step = |axis: usize, dim: usize| {
        let position: usize = mesh.axes[axis + 1..].iter().map(|axis| axis.size).product();
        Some(wanted.get(*mesh.device_ids.get(position).unwrap_or(&position))?[dim])
    };
    let dims = (0..wanted[0].len() - 1).map(|dim| {
        let moves = |&axis: &usize| mesh.axes[axis].size > 1 && step(axis, dim) > Some(0);
        let mut axes: Vec<_> = (0..mesh.axes.len()).filter(moves).collect();
        axes.sort_by_key(|&axis| std::cmp::Reverse(step(axis, dim)));
        DimSharding::closed(axes.into_iter().map(|axis| mesh.axis(axis)))
    });
    Some(Sharding::new(id, dims.collect())).filter(|sharding| coordinates(sharding, mesh) == wanted)
}

/// How a tensor is cut into pieces, for Python to do the cutting.
#[derive(Serialize)]
pub(crate) struct Cut {
    dtype: String,
    pub shape: Vec<usize>,
    /// By device: where its piece starts.
    pub starts: Vec<Vec<usize>>,
    /// By device: the devices whose partial values sum to the value, itself among them.
    pub partners: Vec<Vec<usize>>,
}

fn dtype(element: ElementType) -> String {
    match element {
        ElementType::Bool => "bool".into(),
        ElementType::BF16 => "bfloat16".into(),
        _ if element.is_complex() => format!("complex{}", element.bits()),
        _ if element.is_signed() => format!("int{}", element.bits()),
        _ if element.is_unsigned() => format!("uint{}", element.bits()),
        _ => format!("float{}", element.name()[1..].replacen('E', "_e", 1).to_lowercase()),
    }
}

impl Cut {
    pub fn new(
        ty: &TensorType,
        sharding: Option<&Sharding>,
        meshes: &[Mesh],
        devices: usize,
    ) -> Self {
        let starts = vec![vec![0; ty.rank()]; devices];
        let partners = (0..devices).map(|d| vec![d]).collect();
        let mut cut = Self { dtype: dtype(ty.element), shape: ty.shape.to_vec(), starts, partners };
        let on_mesh = sharding.map(|sharding| (sharding, &meshes[sharding.mesh.0 as usize]));
        let Some((sharding, mesh)) =
            on_mesh.filter(|(_, mesh)| mesh.size() == devices && devices > 1)
        else {
            return cut;
        };
        cut.shape
            .iter_mut()
            .zip(&sharding.dims)
            .for_each(|(size, dim)| *size = size.div_ceil(size_of(&dim.axes)));
        let places = coordinates(sharding, mesh);
        cut.starts = places
            .iter()
            .map(|place| place.iter().zip(&cut.shape).map(|(at, size)| at * size).collect())
            .collect();
        if sharding.reduction == Reduction::Sum
            && ty.element != ElementType::Bool
            && !sharding.unreduced.is_empty()
        {
            // The k-th replicas of a tile's partial values belong together.
            let replica = |device: usize| {
                places[..device].iter().filter(|&other| *other == places[device]).count()
            };
            let keys: Vec<_> = (0..devices)
                .map(|device| (&places[device][..ty.rank()], replica(device)))
                .collect();
            cut.partners = keys
                .iter()
                .map(|key| (0..devices).filter(|&other| keys[other] == *key).collect())
                .collect();
        }
        cut
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_tiling_is_named_in_the_programs_axes_where_it_can_be() {
        let mut meshes = vec![Mesh::new("mesh", [("x", 2), ("y", 3)])];
        let dims = vec![DimSharding::closed([meshes[0].axis(1)]), DimSharding::default()];
        let by_y = Sharding::new(MeshId(0), dims);
        let mut tiling = Tiling::of(&by_y, &meshes[0]);
        assert_eq!(
            (&tiling.grid[..], &tiling.devices[..]),
            (&[3, 1, 2][..], &[0, 3, 1, 4, 2, 5][..])
        );
        assert_eq!(tiling.sharding(&mut meshes), by_y);

        tiling.devices.swap(0, 2);
        let shuffled = tiling.sharding(&mut meshes);
        let cut =
            Cut::new(&TensorType::new(&[5, 2], ElementType::F32), Some(&shuffled), &meshes, 6);
        assert_eq!(cut.starts.iter().map(|start| start[0]).collect::<Vec<_>>(), [2, 0, 4, 0, 2, 4]);
    }
}
