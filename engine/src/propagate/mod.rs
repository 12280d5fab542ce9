//! Decides a sharding for every value, as Shardy does.
//!
//! Four levels lie over one another. *Basic* propagation passes axes along factors, and stops at any
//! conflict. The *aggressive* strategy resolves conflicts for each tensor. *Op priorities* repeat
//! that for each stage of a [`Schedule`], and *user priorities* repeat that for each `p0`, `p1`, ...

mod explain;
mod export;
mod graph;
mod import;
pub(crate) mod manual;
mod overrides;
mod schedule;
mod solver;
mod transfer;

pub use explain::{AxisReason, Conflict, Link, SourcePosition, Subject, ValueExplanation, explain};
use rustc_hash::FxHashSet;
pub use schedule::Schedule;
use shardcheck_ir::{Definitions, Module, Position};

use crate::Unsupported;
use crate::rules::{self, Purpose};
use graph::Graph;
use import::Imported;
use solver::Solver;

/// The highest level of the hierarchy that runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Level {
    Basic,
    Aggressive,
    OpPriority,
    #[default]
    UserPriority,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PropagationOptions {
    pub level: Level,
    /// Spreads no sub-axis, and nothing along a factor whose elements change places.
    pub conservative: bool,
    /// Used from [`Level::OpPriority`] up.
    pub schedule: Schedule,
    /// Gives the shardings as propagation left them, before any is closed or made even.
    pub keep_open: bool,
}

impl PropagationOptions {
    fn purpose(&self) -> Purpose {
        Purpose::Propagate { conservative: self.conservative }
    }

    /// Runs propagation, and lets `read` see how it ended.
    fn solve<T>(&self, imported: &Imported, trace: bool, read: impl FnOnce(&Solver) -> T) -> T {
        let graph = Graph::of(imported, self.purpose());
        let flat = (self.level < Level::OpPriority).then(Schedule::flat);
        let mut solver =
            Solver::new(imported, &graph, self, flat.as_ref().unwrap_or(&self.schedule));
        solver.events = trace.then(Vec::new);
        solver.solve();
        read(&solver)
    }
}

/// The program with every sharding decided. A value that still has none is replicated.
pub fn propagate(module: Module, options: &PropagationOptions) -> Result<Module, Unsupported> {
    Ok(decide(module, options, true)?.0)
}

/// Also gives the places of the ops that no longer run as often as in the source.
/// `as_shardy` adds the last touches that only serve XLA, and change no layout of the entry function.
pub(crate) fn decide(
    module: Module,
    options: &PropagationOptions,
    as_shardy: bool,
) -> Result<(Module, FxHashSet<Position>), Unsupported> {
    let imported = import::import(module)?;
    let (decided, in_use) = options.solve(&imported, false, |solver| {
        let slots = 0..solver.graph.holder.len();
        (
            slots.map(|slot| solver.sharding(slot).cloned()).collect::<Vec<_>>(),
            solver.graph.functions.clone(),
        )
    });
    let Imported { mut module, entry, copy_of, recounted, .. } = imported;
    let mut decided = decided.into_iter();
    for value in module.functions.iter_mut().flat_map(|function| &mut function.values) {
        value.sharding = decided.next().flatten();
    }
    for result in &mut module.functions[entry.0 as usize].results {
        result.sharding = decided.next().flatten();
    }
    for (index, function) in module.functions.iter_mut().enumerate() {
        export::complete(function, index == entry.0 as usize);
    }
    export::merge_copies(&mut module, &copy_of, &in_use);
    if options.keep_open {
        return Ok((module, recounted));
    }
    let entry = module.entry().map(|entry| entry.0 as usize);
    for (index, function) in module.functions.iter_mut().enumerate() {
        export::drop_markers(function);
        export::restrict_borders(function, Some(index) == entry, &module.meshes);
    }
    export::close(&mut module);
    for function in module.functions.iter_mut().filter(|_| as_shardy) {
        overrides::apply(function, &module.meshes);
        export::merge_constants(function);
    }
    Ok((module, recounted))
}

/// Writes on each op the rule that propagation has for it.
pub fn annotate_rules(module: &mut Module, options: &PropagationOptions) {
    for function in &mut module.functions {
        let values = Definitions::of(function);
        let mut found = Vec::new();
        function.body.walk(&mut |op| found.push(rules::rule(op, &values, options.purpose())));
        let mut found = found.into_iter();
        function.body.walk_mut(&mut |op| op.rule = found.next().flatten().map(Box::new));
    }
}
