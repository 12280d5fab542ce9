//! Where each device stands along some axes of a mesh.

use shardcheck_ir::{AxisRef, DimSharding, Mesh, MeshId, Sharding};

pub(crate) fn size_of(axes: &[AxisRef]) -> usize {
    axes.iter().map(|axis| axis.size as usize).product()
}

/// How far apart two positions of the mesh are that differ by one along `axis`.
fn stride(mesh: &Mesh, axis: &AxisRef) -> usize {
    let from_here: usize = mesh.axes[axis.axis as usize..].iter().map(|axis| axis.size).product();
    from_here / (axis.pre_size * axis.size) as usize
}

/// The mesh's positions, in the order of their devices.
fn positions(mesh: &Mesh) -> Vec<usize> {
    let mut positions = Vec::from_iter(0..mesh.size());
    positions.sort_by_key(|&position| mesh.device_ids.get(position).copied());
    positions
}

/// By device: its index along `axes` taken together, the first of them major.
pub(crate) fn indices(mesh: &Mesh, axes: &[AxisRef]) -> Vec<usize> {
    let index = |position: usize| {
        axes.iter().fold(0, |index, axis| {
            index * axis.size as usize + position / stride(mesh, axis) % axis.size as usize
        })
    };
    positions(mesh).into_iter().map(index).collect()
}

/// By device: its tile along each dimension, and then its place along the unreduced axes.
pub fn coordinates(sharding: &Sharding, mesh: &Mesh) -> Vec<Vec<usize>> {
    let axes = sharding.dims.iter().map(|dim| &dim.axes).chain([&sharding.unreduced]);
    let columns = Vec::from_iter(axes.map(|axes| indices(mesh, axes)));
    (0..mesh.size()).map(|device| columns.iter().map(|column| column[device]).collect()).collect()
}

/// The groups of devices that differ only along `axes`, each in the order of those axes.
pub(crate) fn groups(mesh: &Mesh, axes: &[AxisRef]) -> Vec<Vec<usize>> {
    let first = |position: usize| {
        let offset = |axis: &AxisRef| {
            position / stride(mesh, axis) % axis.size as usize * stride(mesh, axis)
        };
        position.saturating_sub(axes.iter().map(offset).sum())
    };
    let firsts = Vec::from_iter(positions(mesh).into_iter().map(first));
    let places = indices(mesh, axes);
    let mut devices = Vec::from_iter(0..mesh.size());
    devices.sort_by_key(|&device| (firsts[device], places[device]));
    devices.chunks(size_of(axes)).map(<[usize]>::to_vec).collect()
}

/// The shape of one device's piece, padding included.
pub(crate) fn piece_shape(shape: &[usize], sharding: Option<&Sharding>) -> Vec<usize> {
    let shards =
        |dim: usize| sharding.and_then(|it| it.dims.get(dim)).map_or(1, |it| size_of(&it.axes));
    shape.iter().enumerate().map(|(dim, size)| size.div_ceil(shards(dim))).collect()
}

/// The sharding over whole axes of `mesh` that gives each device the `wanted` tile, if there is one.
fn in_axes(id: MeshId, mesh: &Mesh, wanted: &[Vec<usize>]) -> Option<Sharding> {
    (mesh.size() == wanted.len() && !mesh.axes.is_empty()).then_some(())?;
    // One step along an axis moves the tile along the dimension that the axis splits.
    let step = |axis: usize, dim: usize| {
        let position = stride(mesh, &mesh.axis(axis));
        Some(wanted.get(*mesh.device_ids.get(position).unwrap_or(&position))?[dim])
    };
    let dims = (0..wanted[0].len() - 1).map(|dim| {
        let moves = |&axis: &usize| mesh.axes[axis].size > 1 && step(axis, dim) > Some(0);
        let mut axes = Vec::from_iter((0..mesh.axes.len()).filter(moves));
        axes.sort_by_key(|&axis| std::cmp::Reverse(step(axis, dim)));
        DimSharding::closed(axes.into_iter().map(|axis| mesh.axis(axis)))
    });
    Some(Sharding::new(id, dims.collect())).filter(|sharding| coordinates(sharding, mesh) == wanted)
}

/// A sharding on one of the meshes `from`, in the axes of one of `into`, which gets its mesh if need be.
pub(crate) fn adopted(sharding: &Sharding, from: &[Mesh], into: &mut Vec<Mesh>) -> Sharding {
    let own = &from[sharding.mesh.0 as usize];
    let mut adopted = sharding.clone();
    let is_same = |mesh: &Mesh| mesh.axes == own.axes && mesh.device_ids == own.device_ids;
    let known = into.iter().position(is_same);
    if known.is_none() && !own.axes.is_empty() {
        let wanted = coordinates(sharding, own);
        if let Some(named) = (0..).zip(&*into).find_map(|(id, it)| in_axes(MeshId(id), it, &wanted))
        {
            return named;
        }
    }
    adopted.mesh = MeshId(known.unwrap_or(into.len()) as u32);
    into.extend(known.is_none().then(|| own.clone()));
    adopted
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sharding_is_named_in_the_programs_axes_where_it_can_be() {
        let mut meshes = vec![Mesh::new("mesh", [("x", 2), ("y", 3)])];
        let mut tiles = Mesh::new("tiles", [("rows", 3), ("copies", 2)]);
        tiles.device_ids = vec![0, 3, 1, 4, 2, 5];
        let by_rows = Sharding::new(MeshId(0), vec![DimSharding::closed([tiles.axis(0)])]);
        let by_y = Sharding::new(MeshId(0), vec![DimSharding::closed([meshes[0].axis(1)])]);
        assert_eq!(adopted(&by_rows, &[tiles.clone()], &mut meshes), by_y);
        tiles.device_ids.swap(0, 2);
        assert_eq!(adopted(&by_rows, &[tiles], &mut meshes).mesh, MeshId(1));
        assert_eq!(indices(&meshes[1], &by_rows.dims[0].axes), [1, 0, 2, 0, 1, 2]);
    }

    #[test]
    fn groups_follow_the_axes_and_the_device_order() {
        let mut mesh = Mesh::new("mesh", [("x", 2), ("y", 3)]);
        assert_eq!(groups(&mesh, &[mesh.axis(0)]), [[0, 3], [1, 4], [2, 5]]);
        assert_eq!(groups(&mesh, &[mesh.axis(1), mesh.axis(0)]), [[0, 3, 1, 4, 2, 5]]);
        mesh.device_ids = vec![5, 4, 3, 0, 1, 2];
        assert_eq!(groups(&mesh, &[mesh.axis(1)]), [[5, 4, 3], [0, 1, 2]]);
        assert_eq!(indices(&mesh, &[mesh.axis(1)]), [0, 1, 2, 2, 1, 0]);
    }
}
