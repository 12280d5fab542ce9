//! Which piece of a manual computation's operands and results each device has.

use shardcheck_ir::{Axes, Module, OpKind, Sharding, Value};

use crate::layout::{Groups, Placement, groups_along, spans};
use crate::ops::Site;

pub(super) struct Boundary {
    pub(super) inputs: Vec<Placement>,
    pub(super) outputs: Vec<Placement>,
    /// The devices that differ only along the manual axes.
    pub(super) groups: Groups,
}

impl Boundary {
    /// `None` on a mesh that does not span the devices.
    pub(super) fn new(site: Site, module: &Module, devices: usize) -> Option<Self> {
        let OpKind::ManualComputation(manual) = &site.op.kind else { return None };

        let keep_manual = |axes: &mut Axes| {
            axes.retain(|axis| manual.manual_axes.iter().any(|m| m.axis == axis.axis))
        };
        let place = |value: Value, sharding: Option<&Sharding>| {
            let mut sharding =
                sharding.filter(|sharding| !module.mesh(sharding.mesh).is_maximal()).cloned();
            if let Some(sharding) = &mut sharding {
                sharding.dims.iter_mut().for_each(|dim| keep_manual(&mut dim.axes));
                keep_manual(&mut sharding.unreduced);
            }
            Placement::new(
                site.function.ty(value).shape(),
                sharding.as_ref(),
                &module.meshes,
                devices,
            )
        };
        let out_shardings = || site.op.results.iter().map(|&value| site.function.sharding(value));
        let shardings = manual.in_shardings.iter().chain(out_shardings().flatten());
        let members = match shardings
            .map(|sharding| module.mesh(sharding.mesh))
            .find(|mesh| !mesh.axes.is_empty())
        {
            Some(mesh) => spans(mesh, devices).then(|| groups_along(mesh, &manual.manual_axes))?,
            None => (0..devices).map(|device| vec![device]).collect(),
        };
        Some(Self {
            inputs: site
                .op
                .operands
                .iter()
                .zip(&manual.in_shardings)
                .map(|(&v, s)| place(v, Some(s)))
                .collect::<Option<_>>()?,
            outputs: site
                .op
                .results
                .iter()
                .zip(out_shardings())
                .map(|(&v, s)| place(v, s))
                .collect::<Option<_>>()?,
            groups: Groups::new(members, devices),
        })
    }
}
