//! Finds the layouts that a compiler chose for the arguments and results that a program left free.
//!
//! Where no text states one, the shape of a device's piece says how many shards each dimension has,
//! and not which device holds which. The candidates are the shardings over the program's own mesh
//! axes that give that shape. A witness rules out one candidate for one result, so a partition is
//! wrong once a result has none left. Devices in any other order are not accepted, but for the
//! mirror image that GSPMD gives a reversed tensor.

use shardcheck_ir::{
    Axes, AxisRef, DimSharding, Layouts, Mesh, MeshId, Module, PerDevice, Sharding, Type,
};
use shardcheck_oracle::{Cause, Fault, Judgement, Witness};

use super::asked::strays;
use crate::features::decided;
use crate::forms::grid;

/// The most candidates for one value, and the most steps to list them.
const MAX_CANDIDATES: usize = 128;
const MAX_STEPS: usize = 100_000;
const MAX_TRIALS: usize = 256;

/// What is known of the layouts beside the program's own signature.
pub(super) struct Hints {
    /// What a text says, with the name of that text. `None` is a value of which it says nothing.
    pub stated: Vec<(String, Layouts)>,
    /// For each argument and then each result, whether the compiler was free to choose.
    pub free: Option<Vec<bool>>,
    /// Shardy makes a part of an axis only at a reshape.
    pub whole_axes: bool,
    /// GSPMD lays a reversed tensor out on the devices in reverse.
    pub mirrored: bool,
}

/// One argument or result.
struct Slot {
    name: String,
    /// The likeliest first.
    candidates: Vec<Option<Sharding>>,
    is_complete: bool,
    /// How it was found, unless the program says it.
    origin: Option<String>,
}

/// Lists the shardings of one mesh that cut `whole` into pieces of the shape `piece`.
struct Lister<'a> {
    parts: Vec<AxisRef>,
    whole: &'a [usize],
    piece: &'a [usize],
    steps: usize,
    found: Vec<Vec<Axes>>,
}

impl Lister<'_> {
    /// Goes on from the axes of the first dimensions, of which the last may get more.
    fn extend(&mut self, dims: &mut Vec<Axes>) {
        let Some(dim) = dims.len().checked_sub(1).filter(|&dim| dim < self.whole.len()) else {
            return self.found.push(dims[..self.whole.len()].to_vec());
        };
        self.steps += 1;
        let length = self.whole[dim].div_ceil(grid::size_of(&dims[dim]));
        if length == self.piece[dim] {
            dims.push(Axes::new());
            self.extend(dims);
            dims.pop();
        }
        let end = |part: &AxisRef| part.pre_size * part.size;
        for part in self.parts.clone() {
            let is_apart = |used: &AxisRef| {
                used.axis != part.axis
                    || part.pre_size.is_multiple_of(end(used))
                    || used.pre_size.is_multiple_of(end(&part))
            };
            // Two parts that meet are listed as one.
            let meets =
                dims[dim].last().is_some_and(|it| it.axis == part.axis && end(it) == part.pre_size);
            if length > self.piece[dim]
                && self.steps < MAX_STEPS
                && !meets
                && dims.iter().flatten().all(is_apart)
            {
                dims[dim].push(part);
                self.extend(dims);
                dims[dim].pop();
            }
        }
    }
}

fn parts_of(mesh: &Mesh, whole_axes: bool) -> Vec<AxisRef> {
    let divisors = |size: u32| (1..=size).filter(move |part| size.is_multiple_of(*part));
    let wholes = (0..mesh.axes.len()).map(|axis| mesh.axis(axis));
    let parts = wholes.flat_map(|whole| {
        let from = move |pre_size| {
            divisors(whole.size / pre_size).map(move |size| AxisRef { pre_size, size, ..whole })
        };
        divisors(whole.size).flat_map(from).filter(move |part| !whole_axes || *part == whole)
    });
    let mut parts = Vec::from_iter(parts.filter(|part| part.size > 1));
    parts.sort_by_key(|part| *part != mesh.axis(part.axis as usize));
    parts
}

/// The shardings that give `piece`, and whether they are all.
fn shardings(
    layouts: &Layouts,
    whole: &[usize],
    piece: &[usize],
    whole_axes: bool,
) -> (Vec<Sharding>, bool) {
    let mut all = Vec::new();
    let mut is_complete = true;
    for (id, mesh) in (0..).zip(&layouts.meshes).filter(|(_, it)| it.size() == layouts.device_count)
    {
        let mut lister =
            Lister { parts: parts_of(mesh, whole_axes), whole, piece, steps: 0, found: Vec::new() };
        lister.extend(&mut vec![Axes::new()]);
        is_complete &= lister.steps < MAX_STEPS;
        let closed = |dims: Vec<Axes>| {
            Sharding::new(MeshId(id), dims.into_iter().map(DimSharding::closed).collect())
        };
        all.extend(lister.found.into_iter().map(closed));
    }
    (all, is_complete)
}

/// `sharding` with its shards along `dim` in reverse, on a mesh that `meshes` gains.
fn mirrored(sharding: &Sharding, dim: usize, meshes: &mut Vec<Mesh>) -> Sharding {
    let mut mesh = meshes[sharding.mesh.0 as usize].clone();
    let mut opposite = vec![0; mesh.size()];
    for group in grid::groups(&mesh, &sharding.dims[dim].axes) {
        group.iter().zip(group.iter().rev()).for_each(|(&one, &other)| opposite[one] = other);
    }
    let device = |position| opposite[*mesh.device_ids.get(position).unwrap_or(&position)];
    mesh.device_ids = (0..mesh.size()).map(device).collect();
    let mut mirrored = sharding.clone();
    mirrored.mesh = MeshId(meshes.len() as u32);
    meshes.push(mesh);
    mirrored
}

fn sides(layouts: &Layouts) -> impl Iterator<Item = &Option<Sharding>> {
    layouts.arguments.iter().chain(&layouts.results)
}

fn types(module: &Module) -> Option<Vec<&Type>> {
    let entry = module.function(module.entry()?);
    let arguments = entry.body.arguments.iter().map(|&value| entry.ty(value));
    Some(arguments.chain(entry.results.iter().map(|result| &result.ty)).collect())
}

/// `None` if the two signatures cannot be matched value by value.
fn slots(program: &Module, partition: &mut PerDevice, hints: &Hints) -> Option<Vec<Slot>> {
    let asked = Layouts::of(program)?;
    let wholes = types(program)?;
    let pieces = types(&partition.module).filter(|pieces| pieces.len() == wholes.len())?;
    wholes.iter().all(|ty| !matches!(ty, Type::Tuple(_))).then_some(())?;
    let layouts = &mut partition.layouts;
    let predicted = std::cell::LazyCell::new(|| Layouts::of(&decided(program)?));
    let mut slots = Vec::new();
    for (at, given) in sides(&asked).enumerate() {
        let name = match at.checked_sub(asked.arguments.len()) {
            Some(result) => format!("result {result}"),
            None => format!("argument {at}"),
        };
        let whole = wholes[at].shape();
        let piece = pieces[at].shape();
        let only = |sharding, origin| Slot {
            name: name.clone(),
            candidates: vec![sharding],
            is_complete: true,
            origin,
        };
        let fits = |sharding: &Option<Sharding>, meshes: &[Mesh]| {
            grid::piece_shape(whole, sharding.as_ref()) == piece
                && strays(whole, (given.as_ref(), &asked.meshes), (sharding.as_ref(), meshes))
                    .is_none()
        };
        let stated = hints.stated.iter().find_map(|(file, from)| {
            let sharding = sides(from).nth(at)?.as_ref()?;
            (grid::piece_shape(whole, Some(sharding)) == piece).then_some((file, sharding, from))
        });
        let is_bound =
            given.is_none() && hints.free.as_ref().is_some_and(|free| free.get(at) == Some(&false));
        let is_settled = is_bound || fits(given, &asked.meshes) || whole.len() != piece.len();
        // A stated layout stands even against the program's own, and is then refused.
        if let Some((file, sharding, from)) = stated
            && !(is_settled && fits(&Some(sharding.clone()), &from.meshes))
        {
            let sharding = grid::adopted(sharding, &from.meshes, &mut layouts.meshes);
            slots.push(only(Some(sharding), Some(format!("taken from {file}"))));
            continue;
        }
        if is_settled {
            slots.push(only(given.clone(), None));
            continue;
        }
        let likeliest = predicted.as_ref().and_then(|from| {
            let sharding = sides(from).nth(at)?.as_ref()?;
            Some(grid::adopted(sharding, &from.meshes, &mut layouts.meshes))
        });
        let (mut others, is_listed) = shardings(&asked, whole, piece, hints.whole_axes);
        for dim in (0..whole.len()).filter(|&dim| hints.mirrored && whole[dim] != piece[dim]) {
            let mirror = |sharding| mirrored(sharding, dim, &mut layouts.meshes);
            others.extend(Vec::from_iter(others.iter().take(MAX_CANDIDATES).map(mirror)));
        }
        let mut seen = Vec::new();
        let mut candidates = Vec::from_iter(likeliest.into_iter().chain(others).map(Some));
        candidates.retain(|candidate| {
            let Some(sharding) = candidate.as_ref().filter(|_| seen.len() <= MAX_CANDIDATES) else {
                return false;
            };
            let places = grid::coordinates(sharding, &layouts.meshes[sharding.mesh.0 as usize]);
            let is_new = fits(candidate, &layouts.meshes) && !seen.contains(&places);
            seen.extend(is_new.then_some(places));
            is_new
        });
        if candidates.is_empty() {
            slots.push(only(given.clone(), None));
            continue;
        }
        // Partial values are a contract with the caller.
        for (candidate, given) in candidates.iter_mut().flatten().zip(given.iter().cycle()) {
            candidate.unreduced.clone_from(&given.unreduced);
        }
        let is_complete = is_listed && candidates.len() <= MAX_CANDIDATES;
        slots.push(Slot { name, candidates, is_complete, origin: Some("inferred".into()) });
    }
    Some(slots)
}

/// `[{"x"}, {}]`
fn shown(sharding: &Sharding, meshes: &[Mesh]) -> String {
    let mesh = &meshes[sharding.mesh.0 as usize];
    let part = |part: &AxisRef| match &mesh.axes[part.axis as usize] {
        axis if axis.size == part.size as usize => format!("{:?}", axis.name),
        axis => format!("{:?}:({}){}", axis.name, part.pre_size, part.size),
    };
    let dim =
        |dim: &DimSharding| format!("{{{}}}", Vec::from_iter(dim.axes.iter().map(part)).join(", "));
    let dims = Vec::from_iter(sharding.dims.iter().map(dim)).join(", ");
    match &mesh.device_ids[..] {
        [] => format!("[{dims}]"),
        ids => format!("[{dims}] on the devices {ids:?}"),
    }
}

/// A note for each way in which layouts were found.
fn notes(slots: &[Slot], chosen: &[usize], meshes: &[Mesh]) -> Vec<Cause> {
    let mut by_origin = std::collections::BTreeMap::<_, Vec<_>>::new();
    for (slot, &choice) in slots.iter().zip(chosen) {
        if let (Some(origin), Some(sharding)) = (&slot.origin, &slot.candidates[choice]) {
            by_origin.entry(origin).or_default().push(format!(
                "{} is {}",
                slot.name,
                shown(sharding, meshes)
            ));
        }
    }
    let note = |(origin, all): (_, Vec<_>)| {
        Cause::unplaced(format!("layouts that the compiler chose, {origin}: {}", all.join("; ")))
    };
    by_origin.into_iter().map(note).collect()
}

/// What `judge` says of the partition in the layouts that suit it best, and notes on those.
pub(super) fn search(
    program: &Module,
    mut partition: PerDevice,
    hints: &Hints,
    judge: impl Fn(&PerDevice) -> Judgement,
) -> (Judgement, Vec<Cause>) {
    let Some(slots) = slots(program, &mut partition, hints) else {
        return (judge(&partition), Vec::new());
    };
    let arguments = partition.layouts.arguments.len();
    let mut chosen = vec![0; slots.len()];
    // By result, the witness against its likeliest layout.
    let mut refuted: Vec<Option<(Box<Witness>, Vec<Cause>)>> = vec![None; slots.len()];
    let mut exhausted = None;
    let mut is_complete = slots[..arguments].iter().all(|slot| slot.is_complete);
    for _ in 0..MAX_TRIALS {
        let layouts = &mut partition.layouts;
        let places = layouts.arguments.iter_mut().chain(&mut layouts.results);
        for (place, (slot, &choice)) in places.zip(slots.iter().zip(&chosen)) {
            place.clone_from(&slot.candidates[choice]);
        }
        let notes = notes(&slots, &chosen, &layouts.meshes);
        let witness = match judge(&partition) {
            Judgement::Wrong(it) if matches!(it.fault, Fault::Value | Fault::Padding) => it,
            other => return (other, notes),
        };
        let wrong = arguments + witness.result;
        let first = refuted[wrong].get_or_insert((witness, notes));
        chosen[wrong] += 1;
        if chosen[wrong] < slots[wrong].candidates.len() {
            continue;
        }
        is_complete &= slots[wrong].is_complete;
        let (witness, notes) = exhausted.get_or_insert_with(|| first.clone());
        match (0..arguments).find(|&at| chosen[at] + 1 < slots[at].candidates.len()) {
            Some(next) => {
                chosen[next] += 1;
                chosen[..next].fill(0);
                chosen[arguments..].fill(0);
            }
            None if is_complete => {
                if slots[..arguments]
                    .iter()
                    .chain([&slots[wrong]])
                    .any(|it| it.candidates.len() > 1)
                {
                    notes.push(Cause::unplaced(
                        "it is wrong too in every other layout that the mesh allows",
                    ));
                }
                return (Judgement::Wrong(witness.clone()), notes.clone());
            }
            None => break,
        }
    }
    let why = "it is wrong in the layouts that were tried, and the compiler may have chosen another; \
        dump with --xla_dump_hlo_pass_re=spmd, or write the shardings in the signature";
    (Judgement::Inconclusive(vec![Cause::unplaced(why)]), Vec::new())
}
