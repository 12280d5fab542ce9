//! Every `mhlo.sharding` of a module, on as few meshes as can hold them.

use rustc_hash::FxHashMap;

use super::syntax::{self, Subgroup, Written};
use super::tiling::numbered;
use super::{walk_attributes, within};
use crate::error::{Error, Result};
use crate::limits::{MAX_CONSTANT_BYTES, MAX_MESHES};
use crate::text::parse::embedded;
use crate::{Axes, DimSharding, Mesh, MeshId, Module, Sharding, Type};

/// One value's annotation.
#[derive(Clone, Default)]
pub(super) struct Resolved {
    /// Along the axes that are not manual. `None` if it says nothing of those.
    pub sharding: Option<Sharding>,
    pub manual: Manual,
}

#[derive(Clone, Default, PartialEq)]
pub(super) enum Manual {
    #[default]
    None,
    Axes(MeshId, Axes),
    /// Every axis of whichever mesh.
    All,
}

impl From<Sharding> for Resolved {
    fn from(sharding: Sharding) -> Self {
        Self { sharding: Some(sharding), manual: Manual::None }
    }
}

/// A sharding as written, and for a grid the mesh that it fits with the axes along each dimension.
type Placed = (Written, Option<(MeshId, Vec<Axes>)>);

pub(super) struct Shardings {
    by_text: FxHashMap<String, Vec<Placed>>,
}

/// A mesh of all devices, for the shardings that name none.
pub(super) fn any_mesh(module: &mut Module) -> Result<MeshId, String> {
    let count = module.device_count();
    match module.meshes.iter().position(|mesh| !mesh.axes.is_empty() && mesh.size() == count) {
        Some(index) => Ok(MeshId(index as u32)),
        None => module.intern_mesh(numbered(&[count])),
    }
}

impl Shardings {
    /// Adds the meshes that they need.
    pub(super) fn read(module: &mut Module) -> Result<Self> {
        let mut texts = Vec::new();
        walk_attributes(module, &mut |attributes, at| {
            texts.extend(
                attributes.iter().filter(|it| it.0 == "mhlo.sharding").map(|it| (&it.1, at)),
            );
        });
        let mut seen = rustc_hash::FxHashSet::default();
        let mut all = Vec::new();
        let mut bytes = 0;
        for (text, at) in texts.into_iter().filter(|(text, _)| seen.insert(*text)) {
            let written = syntax::read(&embedded::string(text).unwrap_or_default());
            let written = written.map_err(|error| within("mhlo.sharding", at, error))?;
            for each in &written {
                bytes += if let Written::Tiled(tiling, _) = each {
                    64 * tiling.device_count()
                } else {
                    0
                };
            }
            if bytes > MAX_CONSTANT_BYTES {
                return Err(Error::new(at, "the shardings up to here list too many devices"));
            }
            all.push((text.clone(), at, written));
        }
        let each =
            || all.iter().flat_map(|(_, at, written)| written.iter().map(move |it| (*at, it)));
        for (at, written) in each() {
            if let Written::Named { mesh, .. } = written {
                module.intern_mesh(mesh.clone()).map_err(|why| Error::new(at, why))?;
            }
        }
        let mut made = Vec::<Mesh>::new();
        for (at, written) in each() {
            let Written::Tiled(tiling, _) = written else { continue };
            if tiling.device_count() > 1
                && module.meshes.iter().all(|mesh| tiling.axes(mesh).is_none())
            {
                match made.iter_mut().find_map(|mesh| Some((tiling.refine(mesh)?, mesh))) {
                    Some((finer, mesh)) => *mesh = finer,
                    None => made.push(tiling.mesh()),
                }
            }
            if module.meshes.len() + made.len() > MAX_MESHES {
                return Err(Error::new(
                    at,
                    format!("the program is past the limit of {MAX_MESHES} meshes"),
                ));
            }
        }
        module.meshes.extend(made);
        let place = |written: Written| {
            let mut meshes = (0..).map(MeshId).zip(&module.meshes);
            let placed = match &written {
                Written::Tiled(tiling, _) => {
                    meshes.find_map(|(id, mesh)| Some((id, tiling.axes(mesh)?)))
                }
                _ => None,
            };
            (written, placed)
        };
        let by_text = all
            .into_iter()
            .map(|(text, _, written)| (text, written.into_iter().map(place).collect()));
        Ok(Self { by_text: by_text.collect() })
    }

    /// `text` is an attribute's value as written. One sharding stands for all values.
    pub(super) fn resolve(
        &self,
        module: &mut Module,
        text: &str,
        types: &[Type],
    ) -> Result<Vec<Resolved>, String> {
        let all = &self.by_text[text];
        // Only a tensor's sharding has a form in Shardy; a tuple's elements have their own.
        if all.is_empty() || types.iter().any(|ty| matches!(ty, Type::Tuple(_))) {
            return Ok(Vec::new());
        }
        if all.len() != 1 && all.len() != types.len() {
            return Err(format!("{} shardings are given for {} values", all.len(), types.len()));
        }
        all.iter().cycle().zip(types).map(|(placed, ty)| resolve(module, placed, ty)).collect()
    }
}

fn resolve(module: &mut Module, (written, placed): &Placed, ty: &Type) -> Result<Resolved, String> {
    let rank = ty.shape().len();
    let (mut sharding, mut manual) = match (written, placed) {
        (Written::Unknown, _) => return Ok(Resolved::default()),
        (Written::Whole(Subgroup::Manual), _) => {
            return Ok(Resolved { sharding: None, manual: Manual::All });
        }
        (Written::Named { mesh, sharding, manual }, _) => {
            let mut sharding =
                Sharding { mesh: module.intern_mesh(mesh.clone())?, ..sharding.clone() };
            if sharding.dims.is_empty() && !mesh.is_maximal() {
                sharding.dims.resize(rank, DimSharding::default());
            }
            (sharding, manual.clone())
        }
        (Written::Tiled(_, subgroups), Some((mesh, axes))) => {
            let (dims, rest) = axes.split_at(axes.len() - subgroups.len());
            let of = |kind: Subgroup| -> Axes {
                rest.iter()
                    .zip(subgroups)
                    .filter(|it| *it.1 == kind)
                    .flat_map(|it| it.0.iter().copied())
                    .collect()
            };
            let dims = dims.iter().map(|axes| DimSharding::closed(axes.iter().copied())).collect();
            (
                Sharding { unreduced: of(Subgroup::Unreduced), ..Sharding::new(*mesh, dims) },
                of(Subgroup::Manual),
            )
        }
        (whole, _) => {
            let mut sharding = Sharding::replicated(any_mesh(module)?, rank);
            if matches!(whole, Written::Whole(Subgroup::Unreduced)) {
                sharding.unreduced = module.mesh(sharding.mesh).all_axes();
            }
            (sharding, Axes::new())
        }
    };
    [&mut sharding.replicated, &mut sharding.unreduced, &mut manual]
        .into_iter()
        .for_each(|axes| axes.sort_unstable());
    let id = sharding.mesh;
    let is_free = manual.is_empty() || manual != module.mesh(id).all_axes();
    Ok(Resolved {
        sharding: is_free.then_some(sharding),
        manual: if manual.is_empty() { Manual::None } else { Manual::Axes(id, manual) },
    })
}
