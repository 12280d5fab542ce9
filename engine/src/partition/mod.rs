//! The whole compiler: from an annotated program to the one that each device runs.

mod local;
mod report;
mod support;

pub use report::{CollectiveCost, Costs};
use rustc_hash::FxHashMap;
use shardcheck_ir::{Layouts, Module, Op, PerDevice, Position};

pub use crate::reshard::Fallback;
use crate::{PropagationOptions, Unsupported, collectives, propagate, reshard, rewrite};
use local::Record;

/// All but the last give a program on whole tensors.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Stage {
    /// Every sharding is decided.
    Propagate,
    /// Every op can run on its operands' pieces, and `sdy.reshard` stands wherever data must move.
    Reshard,
    /// Each reshard has become Shardy's collectives.
    Collectives,
    /// The per-device program.
    PerDevice,
}

/// A program on its way through the stages.
struct Compilation {
    module: Module,
    layouts: Layouts,
    /// For each op of the source that runs as often as it did there, its results in all its copies.
    copies: FxHashMap<Position, usize>,
    fallbacks: Vec<Fallback>,
    conflicts: collectives::Conflicts,
}

impl Compilation {
    fn through(
        module: Module,
        options: &PropagationOptions,
        last: Stage,
        observe: &mut dyn FnMut(&Module),
    ) -> Result<Self, Unsupported> {
        let closing =
            options.keep_open.then(|| PropagationOptions { keep_open: false, ..options.clone() });
        let device_count = module.device_count();
        let (mut module, recounted) =
            propagate::decide(module, closing.as_ref().unwrap_or(options), false)?;
        observe(&module);
        let mut layouts = Layouts::of(&module).unwrap_or_default();
        layouts.device_count = device_count;
        support::check(&module, device_count)?;
        let mut copies = FxHashMap::default();
        if last >= Stage::Reshard {
            if let Some(entry) = module.entry() {
                shardcheck_passes::inline_calls(&mut module, entry, |_| true)
                    .map_err(|_| rewrite::too_many_values(module.function(entry)))?;
                shardcheck_passes::remove_unreachable_functions(&mut module);
            }
            let mut count =
                |op: &Op| *copies.entry(op.origin.position).or_default() += op.results.len();
            module.functions.iter().for_each(|function| function.body.walk(&mut count));
            copies.retain(|position, _| !recounted.contains(position));
        }
        let planner = collectives::Planner::new(&module.meshes);
        let fallbacks = if last >= Stage::Reshard {
            reshard::insert(&mut module, &planner)
        } else {
            Vec::new()
        };
        let conflicts = if last >= Stage::Collectives {
            collectives::lower(&mut module, &planner)
        } else {
            Default::default()
        };
        Ok(Self { module, layouts, copies, fallbacks, conflicts })
    }
}

/// The per-device program. Its entry function takes and gives pieces, laid out as
/// [`propagate`](crate::propagate()) decides.
pub fn partition(module: Module, options: &PropagationOptions) -> Result<PerDevice, Unsupported> {
    partition_observed(module, options, &mut |_| {})
}

/// The same, and on the way `observe` sees the program with every sharding decided.
pub fn partition_observed(
    module: Module,
    options: &PropagationOptions,
    observe: &mut dyn FnMut(&Module),
) -> Result<PerDevice, Unsupported> {
    let Compilation { mut module, layouts, copies, .. } =
        Compilation::through(module, options, Stage::Collectives, observe)?;
    let mut record = Record { pieces: Some(Vec::new()), ..Record::default() };
    local::lower(&mut module, layouts.device_count, &mut record);
    let mut per_device = PerDevice::new(module, layouts);
    // Executions are matched by counting, so an op is tied only if none of its copies has gone.
    let mut missing = copies;
    let mut pieces = record.pieces.unwrap_or_default();
    for piece in &pieces {
        missing.entry(piece.source).and_modify(|missing| *missing = missing.wrapping_sub(1));
    }
    pieces.retain(|piece| missing.get(&piece.source) == Some(&0));
    per_device.pieces = pieces;
    Ok(per_device)
}

/// The program as it is after `stage`.
pub fn partition_until(
    module: Module,
    options: &PropagationOptions,
    stage: Stage,
) -> Result<Module, Unsupported> {
    let Compilation { mut module, layouts, .. } =
        Compilation::through(module, options, stage, &mut |_| {})?;
    if stage == Stage::PerDevice {
        local::lower(&mut module, layouts.device_count, &mut Record::default());
    }
    Ok(module)
}

/// Each collective of the partition with its cause, and the memory that a device needs.
pub fn costs(module: Module, options: &PropagationOptions) -> Result<Costs, Unsupported> {
    let Compilation { mut module, layouts, fallbacks, conflicts, .. } =
        Compilation::through(module, options, Stage::Collectives, &mut |_| {})?;
    let mut meshes = Module::default();
    meshes.meshes = layouts.meshes;
    let mut record = Record { collectives: Some(Vec::new()), ..Record::default() };
    local::lower(&mut module, layouts.device_count, &mut record);
    Ok(report::costs(&meshes, &module, record, &conflicts, fallbacks, layouts.device_count))
}
