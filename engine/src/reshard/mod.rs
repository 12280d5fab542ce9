//! Makes every reshard explicit, so that each op can run on its operands' pieces as they lie.
//!
//! A value may come to exist in several layouts, and is resharded to each only once. Constants are
//! never resharded: they are computed again in the layout that is wanted.

mod choose;
mod fallback;
mod layouts;
mod regions;
#[cfg(test)]
mod tests;

pub use fallback::Fallback;
use rustc_hash::FxHashMap;
use shardcheck_ir::{
    Axes, Definitions, Function, MeshId, Module, Op, OpKind, Origin, Reduction, Region, Sharding,
    Value, ValueInfo,
};
use smallvec::SmallVec;

use crate::collectives::Planner;
use crate::layout::Layout;
use crate::rules;

/// Longer computations on constants are treated like any other.
const MAX_CONSTANT_DEPTH: usize = 32;

/// Takes a propagated module without calls. Gives the places where an op cannot be split as propagation decided.
pub(crate) fn insert(module: &mut Module, planner: &Planner) -> Vec<Fallback> {
    let mut fallbacks = Vec::new();
    for function in &mut module.functions {
        shardcheck_passes::merge_equal_ops(function, &mut |op| {
            op.is_pure() && op.kind != OpKind::OptimizationBarrier
        });
    }
    let entry = module.entry().map(|entry| entry.0 as usize);
    let rewritten: Vec<_> = (module.functions.iter().enumerate())
        .map(|(index, function)| {
            Inserter::new(module, planner, &Definitions::of(function), &mut fallbacks)
                .function(Some(index) == entry)
        })
        .collect();
    for (function, (body, values)) in module.functions.iter_mut().zip(rewritten) {
        (function.body, function.values) = (body, values);
        shardcheck_passes::remove_dead_ops(function, Op::is_pure);
    }
    fallbacks
}

struct Inserter<'a> {
    module: &'a Module,
    planner: &'a Planner,
    source: &'a Function,
    definitions: &'a Definitions<'a>,
    uses: Vec<u32>,
    /// The source's values under their own numbers, then the new ones.
    values: Vec<ValueInfo>,
    ops: Vec<Op>,
    /// For each of the source's values, the layouts in which it exists, the latest last.
    versions: Vec<SmallVec<[(u32, Value); 2]>>,
    layouts: Vec<Layout>,
    layout_numbers: FxHashMap<Layout, u32>,
    /// Whose versions grew, to forget those that a region made.
    made: Vec<Value>,
    /// The constants that wait to be asked for, each with the length of its computation.
    deferred: FxHashMap<Value, usize>,
    /// Inside a manual computation, the only mesh there is.
    manual_mesh: Option<MeshId>,
    fallbacks: &'a mut Vec<Fallback>,
}

impl<'a> Inserter<'a> {
    fn new(
        module: &'a Module,
        planner: &'a Planner,
        definitions: &'a Definitions<'a>,
        fallbacks: &'a mut Vec<Fallback>,
    ) -> Self {
        let source = definitions.function;
        Self {
            module,
            planner,
            source,
            definitions,
            uses: source.use_counts(),
            values: source
                .values
                .iter()
                .map(|value| ValueInfo::new(value.ty.clone(), None))
                .collect(),
            ops: Vec::with_capacity(source.body.ops.len() * 3 / 2),
            versions: vec![SmallVec::new(); source.values.len()],
            layouts: Vec::new(),
            layout_numbers: FxHashMap::default(),
            made: Vec::new(),
            deferred: FxHashMap::default(),
            manual_mesh: None,
            fallbacks,
        }
    }

    fn function(mut self, is_entry: bool) -> (Region, Vec<ValueInfo>) {
        let source = self.source;
        for &argument in &source.body.arguments {
            let layout = self.propagated(argument);
            let on_one_device = is_entry
                && source
                    .sharding(argument)
                    .is_some_and(|sharding| self.module.mesh(sharding.mesh).is_maximal());
            if on_one_device && source.ty(argument).as_tensor().is_some() {
                self.values[argument.index()].sharding = source.sharding(argument).cloned();
                self.reshard(argument, argument, layout, source.origin);
            } else {
                self.define(argument, argument, layout);
            }
        }
        let results: Vec<_> = source
            .results
            .iter()
            .map(|result| self.layout(result.sharding.as_ref(), result.ty.shape()))
            .collect();
        let body = self.finish_region(&source.body, &results, None);
        (body, self.values)
    }

    fn layout(&self, sharding: Option<&Sharding>, shape: &[usize]) -> Layout {
        let layout = Layout::of(sharding, shape.len(), &self.module.meshes);
        if self.manual_mesh.is_none_or(|mesh| layout.mesh == Some(mesh)) {
            layout
        } else {
            Layout::replicated(shape.len())
        }
    }

    /// The layout that propagation gave a value.
    fn propagated(&self, value: Value) -> Layout {
        let is_tensor = self.source.ty(value).as_tensor().is_some();
        self.layout(
            self.source.sharding(value).filter(|_| is_tensor),
            self.definitions.shape(value),
        )
    }

    fn all_propagated(&self, values: &[Value]) -> Vec<Layout> {
        values.iter().map(|&value| self.propagated(value)).collect()
    }

    /// Notes that `new` is the source's `value` in `layout`.
    fn define(&mut self, value: Value, new: Value, layout: Layout) {
        self.values[new.index()].sharding = layout.to_sharding();
        let number = *self.layout_numbers.entry(layout).or_insert_with_key(|layout| {
            self.layouts.push(layout.clone());
            self.layouts.len() as u32 - 1
        });
        self.versions[value.index()].push((number, new));
        self.made.push(value);
    }

    fn fresh(&mut self, like: Value) -> Value {
        self.values.push(ValueInfo::new(self.source.ty(like).clone(), None));
        Value(self.values.len() as u32 - 1)
    }

    /// Makes a version of the source's `value` from `from`.
    fn reshard(&mut self, value: Value, from: Value, layout: Layout, origin: Origin) -> Value {
        let new = self.fresh(value);
        let mesh =
            self.values[from.index()].sharding.as_ref().map_or(MeshId(0), |sharding| sharding.mesh);
        let sharding = layout.on(mesh);
        self.define(value, new, layout);
        self.values[new.index()].sharding = Some(sharding);
        if self.module.mesh(mesh).is_maximal() {
            let grid = self.module.meshes.iter().position(|mesh| !mesh.is_maximal());
            self.values[new.index()].sharding = Some(Sharding::replicated(
                grid.map_or(mesh, |index| MeshId(index as u32)),
                grid.map_or(0, |_| self.definitions.shape(value).len()),
            ));
        }
        let mut op = Op::new(OpKind::Reshard, &[from], &[new]);
        op.origin = origin;
        self.ops.push(op);
        new
    }

    fn version(&self, value: Value, layout: &Layout) -> Option<Value> {
        let mut versions = self.versions[value.index()].iter();
        versions
            .find(|(number, _)| self.layouts[*number as usize] == *layout)
            .map(|&(_, found)| found)
    }

    /// The source's `value` in `layout`, made from the nearest version if it does not exist yet.
    fn get(&mut self, value: Value, layout: &Layout, origin: Origin) -> Value {
        if let Some(op) = self
            .definitions
            .op(value)
            .filter(|_| self.deferred.contains_key(&value) && self.version(value, layout).is_none())
        {
            let wanted = Layout::new(layout.mesh, layout.dims.clone(), Axes::new(), Reduction::Sum);
            let layouts = self
                .all_like(op, &wanted)
                .unwrap_or_else(|| self.choose(op, |chooser| chooser.follow_result(&wanted)));
            let result = self.fresh(value);
            self.emit(op, &[result], layouts);
        }
        self.version(value, layout).unwrap_or_else(|| {
            let cost = |(number, _): &&(u32, Value)| {
                self.planner.cost(
                    self.definitions.shape(value),
                    &self.layouts[*number as usize],
                    layout,
                )
            };
            let nearest = self.versions[value.index()]
                .iter()
                .rev()
                .min_by_key(cost)
                .expect("a value is defined before its use");
            self.reshard(value, nearest.1, layout.clone(), origin)
        })
    }

    fn get_each<T: FromIterator<Value>>(
        &mut self,
        values: &[Value],
        layouts: &[Layout],
        origin: Origin,
    ) -> T {
        values.iter().zip(layouts).map(|(&value, layout)| self.get(value, layout, origin)).collect()
    }

    fn op(&mut self, op: &'a Op) {
        match &op.kind {
            OpKind::Reshard | OpKind::SdyCollective(_) => {
                let layout = self.propagated(op.results[0]);
                let value = self.get(op.operands[0], &layout, op.origin);
                let sharding = self.values[value.index()].sharding.take();
                self.define(op.results[0], value, layout);
                self.values[value.index()].sharding = sharding;
            }
            OpKind::While
            | OpKind::If
            | OpKind::Case
            | OpKind::OptimizationBarrier
            | OpKind::NamedComputation { .. } => self.data_flow(op),
            OpKind::ManualComputation(computation) => {
                self.manual_computation(op, &computation.in_shardings, &computation.manual_axes)
            }
            _ if self.defer(op) => {}
            _ => {
                let layouts = self
                    .as_propagated(op)
                    .unwrap_or_else(|| self.choose(op, |chooser| chooser.choose()));
                self.fallbacks.extend(fallback::find(self.module, op, self.definitions, &layouts));
                self.emit(op, &op.results, layouts);
                // A single user can ask for what it needs; several share the layout that was propagated.
                for &result in &op.results {
                    if self.uses[result.index()] > 1 {
                        self.get(result, &self.propagated(result), op.origin);
                    }
                }
            }
        }
    }

    /// Whether the op is a cheap computation on constants or scalars, which now waits for its users.
    fn defer(&mut self, op: &Op) -> bool {
        let cheap = matches!(
            op.kind,
            OpKind::Constant(_)
                | OpKind::Iota { .. }
                | OpKind::BroadcastInDim { .. }
                | OpKind::Reshape
                | OpKind::Slice(_)
                | OpKind::Transpose { .. }
                | OpKind::Concatenate { .. }
        );
        if !cheap && !rules::is_elementwise(op, self.definitions)
            || !op.regions.is_empty()
            || self.definitions.shape(op.results[0]).is_empty()
        {
            return false;
        }
        let depth = |operand: &Value| {
            self.deferred.get(operand).copied().or(self
                .definitions
                .shape(*operand)
                .is_empty()
                .then_some(0))
        };
        let depth = op
            .operands
            .iter()
            .try_fold(0, |deepest, operand| Some(depth(operand)?.max(deepest)))
            .filter(|&depth| depth < MAX_CONSTANT_DEPTH);
        // Its scalars are made ready here, where they are computed only once.
        for &operand in op
            .operands
            .iter()
            .filter(|&&operand| depth.is_some() && self.definitions.shape(operand).is_empty())
        {
            self.get(operand, &Layout::replicated(0), op.origin);
        }
        depth.map(|depth| self.deferred.insert(op.results[0], depth + 1)).is_some()
    }

    /// A copy of the op on operands in `layouts`, whose remainder are the results'.
    fn emit(&mut self, op: &Op, results: &[Value], mut layouts: Vec<Layout>) {
        let mut new = op.clone();
        new.operands = self.get_each(&op.operands, &layouts, op.origin);
        new.results = results.into();
        let captures = op.captures();
        for region in &mut new.regions {
            region.walk_uses_mut(&mut |value| {
                if captures.contains(value) {
                    *value = self.get(
                        *value,
                        &Layout::replicated(self.definitions.shape(*value).len()),
                        op.origin,
                    );
                }
            });
            region.walk_mut(&mut |op| {
                if matches!(op.kind, OpKind::Reshard | OpKind::SdyCollective(_)) {
                    op.kind = OpKind::Convert;
                }
            });
        }
        self.ops.push(new);
        for ((&value, &new), layout) in
            op.results.iter().zip(results).zip(layouts.drain(op.operands.len()..))
        {
            self.define(value, new, layout);
        }
    }
}
