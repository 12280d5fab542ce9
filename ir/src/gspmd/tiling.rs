//! Finds mesh axes for shardings that only list the device of each tile.

use crate::{Axes, Mesh};

/// A grid of all devices.
#[derive(Clone, Debug)]
pub(super) struct Tiling {
    pub grid: Vec<usize>,
    /// For each device, its place in the grid in row-major order.
    places: Vec<usize>,
}

impl Tiling {
    /// `devices` are a permutation, in row-major order.
    pub(super) fn new(grid: Vec<usize>, devices: &[usize]) -> Self {
        let mut places = vec![0; devices.len()];
        devices.iter().enumerate().for_each(|(place, &device)| places[device] = place);
        Self { grid, places }
    }

    pub(super) fn device_count(&self) -> usize {
        self.places.len()
    }

    fn place(&self, order: &[usize], position: usize) -> usize {
        self.places[order.get(position).copied().unwrap_or(position)]
    }

    /// How far one step along each dimension of the grid goes, and then 1.
    fn strides(&self) -> Vec<usize> {
        (0..=self.grid.len()).map(|dim| self.grid[dim..].iter().product()).collect()
    }

    /// The axes of `mesh` along each dimension of the grid, if it is made of whole ones.
    pub(super) fn axes(&self, mesh: &Mesh) -> Option<Vec<Axes>> {
        if mesh.size() != self.device_count() || mesh.axes.is_empty() {
            return None;
        }
        let stride =
            |axis: usize| mesh.axes[axis + 1..].iter().map(|it| it.size).product::<usize>();
        let long = (0..mesh.axes.len()).filter(|&axis| mesh.axes[axis].size > 1);
        let mut steps: Vec<_> = long
            .map(|axis| (self.place(&mesh.device_ids, stride(axis)), stride(axis), axis))
            .collect();
        steps.sort_unstable_by(|a, b| b.cmp(a));
        let place = |position: usize| -> usize {
            steps
                .iter()
                .map(|&(step, stride, axis)| position / stride % mesh.axes[axis].size * step)
                .sum()
        };
        let strides = self.strides();
        let along = |dim: usize| {
            let own =
                steps.iter().filter(|(step, ..)| (strides[dim + 1]..strides[dim]).contains(step));
            let axes: Axes = own.map(|&(.., axis)| mesh.axis(axis)).collect();
            (axes.iter().map(|axis| axis.size as usize).product::<usize>() == self.grid[dim])
                .then_some(axes)
        };
        (0..mesh.size())
            .all(|at| place(at) == self.place(&mesh.device_ids, at))
            .then(|| (0..self.grid.len()).map(along).collect())?
    }

    /// The strides of the fewest axes that could make it, on devices in this order.
    fn cuts(&self, order: &[usize]) -> Vec<usize> {
        let strides = self.strides();
        let mut cuts = vec![1];
        while let Some(&stride) = cuts.last().filter(|&&stride| stride < self.device_count()) {
            let step = self.place(order, stride);
            let end = strides.iter().rfind(|&&end| end > step).copied().unwrap_or(0);
            let goes_on = |&count: &usize| {
                count * stride < self.device_count()
                    && count * step < end
                    && self.place(order, count * stride) == count * step
            };
            cuts.push(stride * (2..).find(|count| !goes_on(count)).unwrap_or(2));
        }
        cuts
    }

    /// `mesh`, with its axes split as far as this needs. What was made of its axes still is.
    pub(super) fn refine(&self, mesh: &Mesh) -> Option<Mesh> {
        if mesh.size() != self.device_count() {
            return None;
        }
        let own = mesh
            .axes
            .iter()
            .rev()
            .scan(1, |stride, axis| Some(std::mem::replace(stride, *stride * axis.size)));
        let mut cuts: Vec<_> = own.chain(self.cuts(&mesh.device_ids)).collect();
        cuts.sort_unstable_by(|a, b| b.cmp(a));
        cuts.dedup();
        let sizes =
            cuts.windows(2).map(|pair| pair[0].is_multiple_of(pair[1]).then(|| pair[0] / pair[1]));
        let finer = Mesh {
            device_ids: mesh.device_ids.clone(),
            ..numbered(&sizes.collect::<Option<Vec<_>>>()?)
        };
        self.axes(&finer).map(|_| finer)
    }

    /// A mesh that it fits: of the devices in their order if it can be, and else in its own.
    pub(super) fn mesh(&self) -> Mesh {
        self.refine(&numbered(&[self.device_count()])).unwrap_or_else(|| {
            let mut device_ids = Vec::from_iter(0..self.device_count());
            device_ids.sort_unstable_by_key(|&device| self.places[device]);
            let long = self.grid.iter().copied().filter(|&size| size > 1);
            Mesh { device_ids, ..numbered(&Vec::from_iter(long)) }
        })
    }
}

pub(super) fn numbered(sizes: &[usize]) -> Mesh {
    Mesh::new("", sizes.iter().enumerate().map(|(index, &size)| (format!("axis_{index}"), size)))
}
