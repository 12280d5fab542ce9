//! XLA's two spellings of a sharding: a grid of devices, and axes of a mesh.

use super::tiling::Tiling;
use crate::error::Result;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::{Axes, DimSharding, Mesh, MeshId, Reduction, Sharding};

/// What a dimension of a grid stands for, past the tensor's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Subgroup {
    Replicated,
    Manual,
    Unreduced,
}

#[derive(Clone, Debug)]
pub(super) enum Written {
    /// It leaves the choice to the compiler.
    Unknown,
    /// All devices are one subgroup.
    Whole(Subgroup),
    Tiled(Tiling, Vec<Subgroup>),
    /// The sharding's own mesh id means nothing, and it has no dimensions if none is split.
    Named {
        mesh: Mesh,
        sharding: Sharding,
        manual: Axes,
    },
}

fn subgroup(cursor: &mut Cursor) -> Result<Subgroup> {
    let kinds = [
        ("replicated", Subgroup::Replicated),
        ("manual", Subgroup::Manual),
        ("unreduced", Subgroup::Unreduced),
    ];
    let found = kinds.into_iter().find(|(name, _)| cursor.eat_keyword(name));
    found.map(|(_, kind)| kind).ok_or_else(|| cursor.expected("a sharding"))
}

/// One sharding, or one for each element of a tuple.
pub(super) fn read(text: &str) -> Result<Vec<Written>> {
    let cursor = &mut Cursor::of_hlo(text);
    let mut inside = cursor.clone();
    let is_tuple = inside.eat("{") && (inside.at("{") || inside.at("}"));
    let all = if is_tuple { cursor.list("{", "}", one)? } else { vec![one(cursor)?] };
    if cursor.at_end() { Ok(all) } else { Err(cursor.expected("the end of the sharding")) }
}

fn one(cursor: &mut Cursor) -> Result<Written> {
    cursor.expect("{")?;
    let written = if cursor.at_xla_mesh() {
        named(cursor)?
    } else if cursor.eat("devices=") {
        tiled(cursor)?
    } else if cursor.eat_keyword("unknown") {
        Written::Unknown
    } else if cursor.eat_keyword("maximal") {
        cursor.expect("device=")?;
        let mesh = Mesh { device_ids: vec![cursor.size()?], ..Mesh::new::<&str>("", []) };
        crate::verify::mesh(&mesh).map_err(|message| cursor.error(message))?;
        Written::Named { mesh, sharding: Sharding::new(MeshId(0), Vec::new()), manual: Axes::new() }
    } else {
        Written::Whole(subgroup(cursor)?)
    };
    // These tie one sharding to another, or say where it came from.
    while ["shard_as", "shard_like", "metadata="].iter().any(|name| cursor.eat(name)) {
        cursor.skip_value()?;
    }
    cursor.expect("}").map(|()| written)
}

/// `[2,1,4]<=[4,2]T(1,0) last_tile_dim_replicate`, or with the devices listed.
fn tiled(cursor: &mut Cursor) -> Result<Written> {
    let grid = cursor.device_grid()?;
    let devices =
        if cursor.eat("<=") { cursor.iota_devices()? } else { cursor.bare_list(Cursor::size)? };
    let subgroups = match () {
        () if cursor.eat_keyword("last_tile_dim_replicate") => vec![Subgroup::Replicated],
        () if cursor.eat("last_tile_dims=") => cursor.list("{", "}", subgroup)?,
        () => Vec::new(),
    };
    let mut sorted = devices.clone();
    sorted.sort_unstable();
    if !sorted.into_iter().eq(0..grid.iter().product()) || subgroups.len() > grid.len() {
        return Err(cursor.error("the grid needs each of its devices once, numbered from 0"));
    }
    Ok(Written::Tiled(Tiling::new(grid, &devices), subgroups))
}

/// `mesh['x'=4,'y'=2], [{'x', ?}, {}], manual={'y'}`
fn named(cursor: &mut Cursor) -> Result<Written> {
    let mesh = cursor.xla_mesh()?;
    let mut sharding = Sharding::new(MeshId(0), Vec::new());
    let mut manual = Axes::new();
    let dim = |cursor: &mut Cursor| {
        let axes = cursor.list("{", "}", |it| {
            if it.eat("?") { Ok(None) } else { it.xla_axis(&mesh).map(Some) }
        })?;
        Ok(DimSharding {
            open: axes.contains(&None),
            ..DimSharding::closed(axes.into_iter().flatten())
        })
    };
    while cursor.eat(",") && !cursor.at("metadata=") {
        if cursor.at("[") {
            sharding.dims = cursor.list("[", "]", dim)?;
            continue;
        }
        let kind = subgroup(cursor)?;
        let axes = if cursor.eat("=") {
            let mut reductions = Reduction::ALL.iter().copied();
            sharding.reduction =
                reductions.find(|it| cursor.eat_keyword(it.name())).unwrap_or(sharding.reduction);
            if cursor.at("{") { Some(cursor.xla_axes(&mesh)?) } else { None }
        } else {
            None
        };
        let all = || mesh.all_axes();
        match kind {
            Subgroup::Replicated => sharding.replicated = axes.unwrap_or_default(),
            Subgroup::Unreduced => sharding.unreduced = axes.unwrap_or_else(all),
            Subgroup::Manual => manual = axes.unwrap_or_else(all),
        }
    }
    Ok(Written::Named { mesh, sharding, manual })
}
