//! Holds a partition to the devices and the layouts that the program asks for.
//!
//! A compiler that throws the shardings away gives a program that is right in its own layouts, and
//! useless to a caller who has laid the arguments out as the signature says.

use shardcheck_ir::{AxisRef, Layouts, Mesh, Module, Sharding};
use shardcheck_oracle::Cause;

use crate::forms::grid;

/// The number of shards along `dim`, and each device's shard.
fn tiles(sharding: Option<&Sharding>, meshes: &[Mesh], dim: usize) -> (usize, Vec<usize>) {
    match sharding.and_then(|it| Some((&meshes[it.mesh.0 as usize], it.dims.get(dim)?))) {
        Some((mesh, dim)) => (grid::size_of(&dim.axes), grid::indices(mesh, &dim.axes)),
        None => (1, Vec::new()),
    }
}

/// Whether each device's shard under `fine` lies in its shard under `coarse`.
fn refines(fine: &(usize, Vec<usize>), coarse: &(usize, Vec<usize>)) -> bool {
    coarse.0 == 1
        || fine.0.is_multiple_of(coarse.0)
            && fine.1.iter().map(|at| at / (fine.0 / coarse.0)).eq(coarse.1.iter().copied())
}

/// The first dimension of a tensor that `given` does not lay out as `asked` does.
pub(super) fn strays(
    shape: &[usize],
    (asked, asked_on): (Option<&Sharding>, &[Mesh]),
    (given, given_on): (Option<&Sharding>, &[Mesh]),
) -> Option<usize> {
    let dims = &asked.filter(|_| !shape.contains(&0))?.dims;
    let is_copied = asked == given && asked_on == given_on;
    (0..dims.len().min(shape.len())).filter(|_| !is_copied).find(|&dim| {
        let wanted = tiles(asked, asked_on, dim);
        let found = tiles(given, given_on, dim);
        let may_grow = dims[dim].open || wanted.0 == found.0;
        // Shardy takes axes off an argument or a result until its shards are even, and takes parts
        // of axes off an open dimension.
        let is_part = |part: &AxisRef| {
            asked.is_some_and(|it| *part != asked_on[it.mesh.0 as usize].axis(part.axis as usize))
        };
        let may_shrink = !shape[dim].is_multiple_of(wanted.0)
            || dims[dim].open && dims[dim].axes.iter().any(is_part);
        !(may_grow && refines(&found, &wanted) || may_shrink && refines(&wanted, &found))
    })
}

/// Why `layouts`, or the number of devices that `output` states, are not those of `program`.
pub(crate) fn misfit(
    program: &Module,
    layouts: &Layouts,
    output: Option<&Module>,
) -> Option<Cause> {
    let entry = program.function(program.entry()?);
    let asked = Layouts::of(program)?;
    let stated = output.and_then(|it| Some(it.partitions? * it.replicas.unwrap_or(1)));
    // A module states 1 where its compiler has not filled the number in.
    let mut counts = stated.filter(|&count| count > 1).into_iter().chain([layouts.device_count]);
    if let Some(count) = counts.find(|&count| asked.device_count > 1 && count != asked.device_count)
    {
        return Some(Cause::unplaced(format!(
            "the partition is for {count} device(s), and the program for {}",
            asked.device_count
        )));
    }
    let arguments = Vec::from_iter(entry.body.arguments.iter().map(|&value| entry.ty(value)));
    let results = Vec::from_iter(entry.results.iter().map(|result| &result.ty));
    let sides = [
        ("argument", arguments, &asked.arguments, &layouts.arguments),
        ("result", results, &asked.results, &layouts.results),
    ];
    for (side, types, wanted, given) in sides {
        for (at, ((ty, wanted), given)) in types.iter().zip(wanted).zip(given).enumerate() {
            let wanted = (wanted.as_ref(), &asked.meshes[..]);
            let given = (given.as_ref(), &layouts.meshes[..]);
            let Some(dim) = strays(ty.shape(), wanted, given) else { continue };
            let [wanted, given] = [wanted, given].map(|(it, meshes)| tiles(it, meshes, dim).0);
            let how = match wanted == given {
                true => "has its shards on other devices".into(),
                false => format!("has {given} shard(s) for {wanted}"),
            };
            return Some(Cause::unplaced(format!(
                "the partition does not keep the sharding of {side} {at}: dimension {dim} {how}"
            )));
        }
    }
    None
}
