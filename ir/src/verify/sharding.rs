//! Meshes, shardings, sharding rules and manual computations.

use smallvec::SmallVec;

use super::op::OpVerifier;
use super::{Check, require};
use crate::limits::{MAX_DEVICES, MAX_MESH_AXES};
use crate::ops::ManualComputation;
use crate::{
    AxisRef, DimFactors, FactorKind, Mesh, MeshId, Module, Sharding, ShardingRule, Type, Value,
};

pub(crate) fn mesh(mesh: &Mesh) -> Check {
    let size = mesh.axes.iter().fold(1usize, |size, axis| size.saturating_mul(axis.size));
    require!(size > 0, "a mesh axis cannot have size 0");
    require!(
        size <= MAX_DEVICES
            && mesh.axes.len() <= MAX_MESH_AXES
            && mesh.device_ids.iter().all(|&id| id < MAX_DEVICES),
        "this mesh is past the limit of {MAX_DEVICES} devices and {MAX_MESH_AXES} axes"
    );
    for (index, axis) in mesh.axes.iter().enumerate() {
        require!(
            mesh.axes[..index].iter().all(|other| other.name != axis.name),
            "the mesh has two axes named {:?}",
            axis.name
        );
    }
    let mut ids = mesh.device_ids.clone();
    ids.sort_unstable();
    let single = mesh.axes.is_empty() && ids.len() == 1;
    require!(
        ids.is_empty() || single || ids.into_iter().eq(0..size),
        "`device_ids` must be 0 to {} in some order",
        size - 1
    );
    Ok(())
}

pub(super) fn mesh_of(module: &Module, id: MeshId) -> Check<&Mesh> {
    module.meshes.get(id.0 as usize).ok_or_else(|| "its mesh does not exist".into())
}

/// The `pre_size` of the part that comes next in its axis.
pub(super) fn end(part: &AxisRef) -> u64 {
    u64::from(part.pre_size) * u64::from(part.size)
}

/// Axes of this mesh that can all split one tensor at once.
pub(super) fn disjoint_axes(mesh: &Mesh, axes: &[AxisRef]) -> Check {
    for (index, part) in axes.iter().enumerate() {
        let whole = mesh.axes.get(part.axis as usize).ok_or("an axis is not in its mesh")?;
        let fits = end(part) > 0
            && (whole.size as u64).is_multiple_of(end(part))
            && (part.size > 1 || whole.size == 1);
        require!(
            fits,
            "({}){} is no part of the axis {:?} of size {}",
            part.pre_size,
            part.size,
            whole.name,
            whole.size
        );
        let before = |major: &AxisRef, minor: &AxisRef| {
            whole.size > 1 && u64::from(minor.pre_size).is_multiple_of(end(major))
        };
        for other in axes[..index].iter().filter(|other| other.axis == part.axis) {
            require!(
                before(other, part) || before(part, other),
                "it uses the axis {:?} twice",
                whole.name
            );
        }
    }
    Ok(())
}

/// Lists of axes that split one tensor, each in its shortest spelling. Gives all of their axes.
pub(super) fn axis_list(mesh: &Mesh, lists: &[&[AxisRef]]) -> Check<SmallVec<[AxisRef; 8]>> {
    let axes: SmallVec<_> = lists.iter().copied().flatten().copied().collect();
    disjoint_axes(mesh, &axes)?;
    for pair in lists.iter().flat_map(|list| list.windows(2)) {
        require!(
            pair[0].axis != pair[1].axis || end(&pair[0]) != u64::from(pair[1].pre_size),
            "{} must be written as one",
            mesh.show(pair)
        );
    }
    Ok(axes)
}

pub(super) fn in_mesh_order(mesh: &Mesh, which: &str, axes: &[AxisRef]) -> Check {
    require!(axes.is_sorted(), "{which} axes must be in the order of @{}", mesh.name);
    Ok(())
}

pub(super) fn tensor(module: &Module, sharding: &Sharding, ty: &Type, manual: &[AxisRef]) -> Check {
    let mesh = mesh_of(module, sharding.mesh)?;
    let ty = match ty {
        Type::Tuple(parts) if !mesh.is_maximal() => {
            require!(parts.len() == 1, "a tuple with a sharding must have one element");
            &parts[0]
        }
        ty => ty,
    };
    let rank = if mesh.is_maximal() { 0 } else { ty.shape().len() };
    let found = sharding.dims.len();
    require!(
        found == rank || ty.is_opaque(),
        "it has {found} dimensions, and a {ty} on @{} needs {rank}",
        mesh.name
    );
    require!(
        *ty != Type::Token || sharding.replicated.is_empty() && sharding.unreduced.is_empty(),
        "only a tensor can be replicated or unreduced along an axis"
    );
    let mut lists = SmallVec::<[&[AxisRef]; 8]>::new();
    for (index, dim) in sharding.dims.iter().enumerate() {
        require!(
            dim.priority.is_none() || dim.open || !dim.axes.is_empty(),
            "dimension {index} is closed and has no axis, so it cannot have a priority"
        );
        lists.push(&dim.axes);
    }
    lists.extend([&sharding.replicated[..], &sharding.unreduced]);
    let axes = axis_list(mesh, &lists)?;
    in_mesh_order(mesh, "replicated", &sharding.replicated)?;
    in_mesh_order(mesh, "unreduced", &sharding.unreduced)?;
    if let Some(taken) = axes.iter().find(|part| manual.iter().any(|whole| whole.axis == part.axis))
    {
        return Err(format!("the axis {} is manual here", mesh.show(&[*taken])));
    }
    Ok(())
}

impl OpVerifier<'_> {
    pub(super) fn rule(&self, rule: &ShardingRule) -> Check {
        for (tensors, values) in
            [(&rule.operands, &self.op.operands), (&rule.results, &self.op.results)]
        {
            require!(
                tensors.len() == values.len(),
                "its sharding rule has {} tensors where it has {}",
                tensors.len(),
                values.len()
            );
            for (dims, &value) in tensors.iter().zip(values) {
                let ty = self.function.ty(value);
                require!(
                    dims.len() == ty.shape().len() || ty.is_opaque(),
                    "its sharding rule gives {} dimensions to a {ty}",
                    dims.len()
                );
                let factors: Vec<_> =
                    dims.iter().flatten().map(|&factor| usize::from(factor)).collect();
                for (index, factor) in factors.iter().enumerate() {
                    let once = *factor < rule.factors.len() && !factors[..index].contains(factor);
                    require!(
                        once,
                        "in its sharding rule, {} has no size or is in one tensor twice",
                        ShardingRule::factor_name(*factor)
                    );
                }
            }
        }
        for (index, factor) in rule.factors.iter().enumerate() {
            let has = |dim: &&DimFactors| dim.iter().any(|&own| usize::from(own) == index);
            let name = ShardingRule::factor_name(index);
            let dims = || rule.operands.iter().chain(&rule.results).flatten().filter(has);
            require!(dims().next().is_some(), "in its sharding rule, no tensor has {name}");
            require!(
                factor.size != 1 || dims().all(|dim| dim.len() == 1),
                "in its sharding rule, {name} has size 1 and shares a dimension"
            );
            require!(
                factor.kind != FactorKind::Reduction
                    || !rule.results.iter().flatten().any(|dim| has(&dim)),
                "in its sharding rule, a result has the reduction factor {name}"
            );
        }
        Ok(())
    }

    pub(super) fn manual_computation(
        &self,
        manual: &ManualComputation,
        outer: &[AxisRef],
    ) -> Check {
        let is_manual =
            |part: &AxisRef| manual.manual_axes.iter().any(|whole| whole.axis == part.axis);
        require!(!outer.iter().any(is_manual), "one of its axes is manual already");
        let inputs = manual.in_shardings.iter().zip(&self.op.operands);
        let outputs = self
            .op
            .results
            .iter()
            .filter_map(|result| Some((self.function.sharding(*result)?, result)));
        let mut common: Option<&Mesh> = None;
        let mut local = |(sharding, &value): (&Sharding, &Value)| {
            let mut ty = self.function.ty(value).clone();
            tensor(self.module, sharding, &ty, outer)?;
            let mesh = self.module.mesh(sharding.mesh);
            if !mesh.is_empty() && !manual.manual_axes.is_empty() {
                let first = common.get_or_insert(mesh);
                require!(
                    first.axes == mesh.axes && first.device_ids == mesh.device_ids,
                    "its shardings must share one mesh"
                );
                disjoint_axes(mesh, &manual.manual_axes)?;
            }
            let Type::Tensor(local) = &mut ty else { return Ok(ty) };
            for (length, dim) in local.shape.iter_mut().zip(&sharding.dims) {
                require!(
                    dim.axes.is_sorted_by_key(|part| !is_manual(part)),
                    "manual axes must come before free ones"
                );
                let count: usize = dim
                    .axes
                    .iter()
                    .filter(|part| is_manual(part))
                    .map(|part| part.size as usize)
                    .product();
                require!(
                    length.is_multiple_of(count),
                    "{count} manual shards do not divide a dimension of {length}"
                );
                *length /= count;
            }
            Ok(ty)
        };
        let arguments = inputs.map(&mut local).collect::<Check<Vec<_>>>()?;
        self.region_is(0, &arguments, &outputs.map(&mut local).collect::<Check<Vec<_>>>()?)
    }
}
