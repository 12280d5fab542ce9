//! Which elements of a tensor each device holds, straight from Shardy's definition of a sharding.

use std::rc::Rc;

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{AxisRef, Dims, Mesh, Reduction, Sharding};

use crate::distributed::{Classes, Distributed};
use crate::number::Domain;
use crate::offsets::{OUTSIDE, separable, strides};
use crate::ops::elementwise::combine;
use crate::random::mix;

/// How far apart two positions of the mesh are that differ by one along `axis`.
fn stride(mesh: &Mesh, axis: &AxisRef) -> usize {
    let from_here: usize = mesh.axes[axis.axis as usize..].iter().map(|axis| axis.size).product();
    from_here / (axis.pre_size * axis.size) as usize
}

/// A position's index along `axes`, the first of them major.
fn index_along(mesh: &Mesh, axes: &[AxisRef], position: usize) -> usize {
    let step = |index, axis: &AxisRef| {
        index * axis.size as usize + position / stride(mesh, axis) % axis.size as usize
    };
    axes.iter().fold(0, step)
}

pub(crate) fn size_of(axes: &[AxisRef]) -> usize {
    axes.iter().map(|axis| axis.size as usize).product()
}

pub(crate) fn device_at(mesh: &Mesh, position: usize) -> usize {
    mesh.device_ids.get(position).copied().unwrap_or(position)
}

/// Whether the mesh has one position for each of this many devices.
pub(crate) fn spans(mesh: &Mesh, devices: usize) -> bool {
    mesh.size() == devices && mesh.device_ids.iter().all(|&device| device < devices)
}

/// The groups of devices that differ only along `axes`, each in the order of those axes.
pub(crate) fn groups_along(mesh: &Mesh, axes: &[AxisRef]) -> Vec<Vec<usize>> {
    let steps = axes.iter().fold(vec![0], |steps: Vec<usize>, axis| {
        let along =
            |step| (0..axis.size as usize).map(move |index| step + index * stride(mesh, axis));
        steps.into_iter().flat_map(along).collect()
    });
    let group = |first: usize| steps.iter().map(|step| device_at(mesh, first + step)).collect();
    (0..mesh.size()).filter(|&position| index_along(mesh, axes, position) == 0).map(group).collect()
}

pub(crate) fn reduction_op(reduction: Reduction) -> BinaryOp {
    match reduction {
        Reduction::Max => BinaryOp::Maximum,
        Reduction::Min => BinaryOp::Minimum,
        _ => BinaryOp::Add,
    }
}

/// Devices in groups that do not overlap.
pub(crate) struct Groups {
    pub(crate) members: Vec<Vec<usize>>,
    /// For each device, its group and its place in it.
    pub(crate) seats: Vec<Option<(usize, usize)>>,
}

impl Groups {
    pub(crate) fn new(members: Vec<Vec<usize>>, devices: usize) -> Self {
        let mut seats = vec![None; devices];
        for (group, members) in members.iter().enumerate() {
            members
                .iter()
                .enumerate()
                .for_each(|(place, &device)| seats[device] = Some((group, place)));
        }
        Self { members, seats }
    }

    /// The classes of groups whose members hold the same tensors of `value`.
    pub(crate) fn alike(&self, value: &Distributed) -> Classes {
        Classes::by_key(self.members.len(), |group| {
            self.members[group].iter().fold(1, |key, &device| mix(key, value.class(device).into()))
        })
    }

    /// Gives every member of a group what `compute` makes of that group. All devices have a seat.
    pub(crate) fn share(
        &self,
        value: &Distributed,
        mut compute: impl FnMut(&[usize]) -> crate::tensor::Tensor,
    ) -> Distributed {
        let alike = self.alike(value);
        let group = |device: usize| self.seats[device].map_or(0, |(group, _)| group);
        let classes =
            Classes::by_key(self.seats.len(), |device| alike.class_of[group(device)].into());
        Distributed::from_fn(Some(Rc::new(classes)), |device| compute(&self.members[group(device)]))
    }
}

/// A sharding of one shape on these devices.
pub(crate) struct Placement {
    pub(crate) local_shape: Dims,
    /// Devices with the same piece; `None` if all hold the whole tensor.
    pub(crate) classes: Option<Rc<Classes>>,
    /// For each class, the offset in the whole tensor of each element of its piece.
    offsets: Vec<Vec<u32>>,
    /// The devices whose partial values make up one piece, and how.
    pub(crate) unreduced: Option<(Groups, Reduction)>,
}

impl Placement {
    /// `None` if the sharding splits the tensor over a mesh that does not span the devices.
    pub(crate) fn new(
        shape: &[usize],
        sharding: Option<&Sharding>,
        meshes: &[Mesh],
        devices: usize,
    ) -> Option<Self> {
        let whole_strides = strides(shape);
        let whole = || (0..shape.iter().product::<usize>() as u32).collect::<Vec<_>>();
        let mut placement =
            Self { local_shape: shape.into(), classes: None, offsets: Vec::new(), unreduced: None };
        let Some(sharding) = sharding else {
            return Some(Self { offsets: vec![whole()], ..placement });
        };
        let mesh = meshes.get(sharding.mesh.0 as usize)?;
        if mesh.is_maximal() {
            let holds = |device: usize| device == mesh.device_ids[0];
            let classes = Classes::by_key(devices, |device| holds(device).into());
            let piece = |device| if holds(device) { whole() } else { vec![OUTSIDE; whole().len()] };
            placement.offsets = classes.firsts().map(piece).collect();
            return (mesh.device_ids[0] < devices)
                .then(|| Self { classes: Some(Rc::new(classes)), ..placement });
        }
        let mut axes: Vec<AxisRef> =
            sharding.dims.iter().flat_map(|dim| dim.axes.clone()).collect();
        axes.extend(&sharding.unreduced);
        if size_of(&axes) == 1 {
            return Self::new(shape, None, meshes, devices);
        }
        if !spans(mesh, devices) || sharding.dims.len() != shape.len() {
            return None;
        }
        let mut position_of = vec![0; devices];
        (0..devices).for_each(|position| position_of[device_at(mesh, position)] = position);
        let classes =
            Classes::by_key(devices, |device| index_along(mesh, &axes, position_of[device]) as u64);
        let local: Dims = shape
            .iter()
            .zip(&sharding.dims)
            .map(|(size, dim)| size.div_ceil(size_of(&dim.axes)))
            .collect();
        for device in classes.firsts() {
            let shards =
                sharding.dims.iter().map(|dim| index_along(mesh, &dim.axes, position_of[device]));
            let starts: Dims = shards.zip(&local).map(|(shard, length)| shard * length).collect();
            placement.offsets.push(separable(&local, |dim, within| {
                (starts[dim] + within < shape[dim])
                    .then(|| (starts[dim] + within) * whole_strides[dim])
            }));
        }
        let unreduced = (size_of(&sharding.unreduced) > 1).then(|| {
            (Groups::new(groups_along(mesh, &sharding.unreduced), devices), sharding.reduction)
        });
        Some(Self { local_shape: local, classes: Some(Rc::new(classes)), unreduced, ..placement })
    }

    /// [`OUTSIDE`] stands for padding.
    pub(crate) fn offsets(&self, device: usize) -> &[u32] {
        &self.offsets[self.classes.as_ref().map_or(0, |classes| classes.class_of[device] as usize)]
    }

    pub(crate) fn is_padded(&self) -> bool {
        self.offsets.iter().any(|offsets| offsets.last() == Some(&OUTSIDE))
    }

    /// Which partial value a device holds, of how many, and how they combine.
    pub(crate) fn partial(&self, device: usize) -> Option<(usize, usize, Reduction)> {
        let (groups, reduction) = self.unreduced.as_ref()?;
        Some((groups.seats[device]?.1, groups.members[0].len(), *reduction))
    }

    /// Gives each device the combination of the partial values of its piece.
    pub(crate) fn reduce(&self, value: &Distributed, domain: Domain) -> Distributed {
        let Some((groups, reduction)) = &self.unreduced else { return value.clone() };
        let op = reduction_op(*reduction);
        let reduced = groups.share(value, |members| {
            let first = value.on(members[0]).clone();
            members[1..]
                .iter()
                .fold(first, |sum, &device| combine(domain, op, &sum, value.on(device)))
        });
        reduced.like(value).of_degree(value.degree.of_sum(groups.members[0].len() as f32))
    }
}
