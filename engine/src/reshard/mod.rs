//! Makes every reshard explicit, so that each op can run on its operands' pieces as they lie.
//!
//! A value may come to exist in several layouts, and is resharded to each only once. Constants are
//! never resharded: they are computed again in the layout that is wanted.

mod choose;
mod fallback;
#[cfg(test)]
mod tests;

pub use fallback::Fallback;
use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ops::{BinaryOp, Collective, ReplicaGroups, UnaryOp};
use shardcheck_ir::{
    Axes, Function, MeshId, Module, Op, OpKind, Origin, Reduction, Region, Sharding, Value,
    ValueInfo,
};
use smallvec::SmallVec;

use crate::collectives::Planner;
use crate::grid::Grid;
use crate::layout::{Layout, first_equal};
use crate::propagate::manual;
use crate::rewrite::{self, Definitions, for_each_use, use_counts};
use crate::rules::{self, Purpose};
use choose::{Chooser, Tensor};

/// Longer computations on constants are treated like any other.
const MAX_CONSTANT_DEPTH: usize = 32;

/// Takes a propagated module without calls. Gives the places where an op cannot be split as propagation wished.
pub(crate) fn insert(module: &mut Module, planner: &Planner) -> Vec<Fallback> {
    let mut fallbacks = Vec::new();
    for function in &mut module.functions {
        rewrite::merge_equal_ops(function, &mut |op| {
            rewrite::is_pure(op) && op.kind != OpKind::OptimizationBarrier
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
        rewrite::remove_dead_ops(function);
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
            uses: use_counts(source),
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
            let layout = self.wish(argument);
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
    fn wish(&self, value: Value) -> Layout {
        let is_tensor = self.source.ty(value).as_tensor().is_some();
        self.layout(
            self.source.sharding(value).filter(|_| is_tensor),
            self.definitions.shape(value),
        )
    }

    fn wishes(&self, values: &[Value]) -> Vec<Layout> {
        values.iter().map(|&value| self.wish(value)).collect()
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

    /// Without an owner, a reshard of a returned value stands at that value's own op.
    fn finish_region(
        &mut self,
        region: &'a Region,
        returns: &[Layout],
        owner: Option<Origin>,
    ) -> Region {
        region.ops.iter().for_each(|op| self.op(op));
        let mut returned = Vec::new();
        for (&value, layout) in region.returns.iter().zip(returns) {
            let origin = owner
                .or(self.definitions.op(value).map(|op| op.origin))
                .unwrap_or(self.source.origin);
            returned.push(self.get(value, layout, origin));
        }
        Region {
            arguments: region.arguments.clone(),
            ops: std::mem::take(&mut self.ops),
            returns: returned,
        }
    }

    fn region(
        &mut self,
        region: &'a Region,
        arguments: &[Layout],
        returns: &[Layout],
        owner: Origin,
    ) -> Region {
        let (outer_ops, outer_made) = (std::mem::take(&mut self.ops), self.made.len());
        region
            .arguments
            .iter()
            .zip(arguments)
            .for_each(|(&argument, layout)| self.define(argument, argument, layout.clone()));
        let new = self.finish_region(region, returns, Some(owner));
        self.ops = outer_ops;
        for value in self.made.drain(outer_made..) {
            self.versions[value.index()].pop();
        }
        new
    }

    fn op(&mut self, op: &'a Op) {
        match &op.kind {
            OpKind::Reshard | OpKind::SdyCollective(_) => {
                let layout = self.wish(op.results[0]);
                let value = self.get(op.operands[0], &layout, op.origin);
                let sharding = self.values[value.index()].sharding.take();
                self.define(op.results[0], value, layout);
                self.values[value.index()].sharding = sharding;
            }
            OpKind::While
            | OpKind::If
            | OpKind::Case
            | OpKind::OptimizationBarrier
            | OpKind::NamedComputation { .. } => {
                let results = self.wishes(&op.results);
                let operands = match op.kind {
                    OpKind::NamedComputation { .. } => self.wishes(&op.regions[0].arguments),
                    OpKind::If | OpKind::Case => vec![Layout::replicated(0)],
                    _ => results.clone(),
                };
                self.around(op, operands.clone(), results.clone(), |this, index| {
                    let is_condition = op.kind == OpKind::While && index == 0;
                    let returns =
                        if is_condition { &[Layout::replicated(0)][..] } else { &results };
                    this.region(&op.regions[index], &operands, returns, op.origin)
                });
            }
            OpKind::ManualComputation(computation) => {
                self.manual_computation(op, &computation.in_shardings, &computation.manual_axes)
            }
            _ if self.defer(op) => {}
            _ => {
                let layouts = self
                    .as_wished(op)
                    .unwrap_or_else(|| self.choose(op, |chooser| chooser.choose()));
                self.fallbacks.extend(fallback::find(self.module, op, self.definitions, &layouts));
                self.emit(op, &op.results, layouts);
                // A single user can ask for what it needs; several share the layout that was wished.
                for &result in &op.results {
                    if self.uses[result.index()] > 1 {
                        self.get(result, &self.wish(result), op.origin);
                    }
                }
            }
        }
    }

    /// An op whose operands and results must have given layouts.
    fn around(
        &mut self,
        op: &Op,
        operands: Vec<Layout>,
        results: Vec<Layout>,
        mut region: impl FnMut(&mut Self, usize) -> Region,
    ) {
        let operands: Vec<_> = self.get_each(&op.operands, &operands, op.origin);
        let mut new = Op::new(op.kind.clone(), &operands, &op.results);
        new.regions = (0..op.regions.len()).map(|index| region(self, index)).collect();
        (new.attributes, new.origin) = (op.attributes.clone(), op.origin);
        self.ops.push(new);
        op.results
            .iter()
            .zip(results)
            .for_each(|(&result, layout)| self.define(result, result, layout));
    }

    fn manual_computation(&mut self, op: &'a Op, inputs: &'a [Sharding], axes: &Axes) {
        let outputs: Vec<_> =
            op.results.iter().filter_map(|&result| self.source.sharding(result)).collect();
        let meshes = &self.module.meshes;
        let outside = |sharding: &Sharding| Layout::of(Some(sharding), sharding.dims.len(), meshes);
        let inside = |sharding: &Sharding| outside(&manual::inside(sharding, axes));
        let arguments: Vec<_> = inputs.iter().map(inside).collect();
        let returns: Vec<_> = outputs.iter().copied().map(inside).collect();
        let mesh = inputs
            .iter()
            .chain(outputs.iter().copied())
            .next()
            .filter(|_| !axes.is_empty())
            .map(|sharding| first_equal(meshes, sharding.mesh));
        self.around(
            op,
            inputs.iter().map(outside).collect(),
            outputs.iter().copied().map(outside).collect(),
            |this, _| {
                let outer = this.manual_mesh;
                this.manual_mesh = mesh.or(outer);
                let body = this.region(&op.regions[0], &arguments, &returns, op.origin);
                this.manual_mesh = outer;
                body
            },
        );
        op.results.iter().zip(outputs).for_each(|(result, sharding)| {
            self.values[result.index()].sharding = Some(sharding.clone())
        });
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

    /// `layout` for every tensor but the scalars, where the op works on each element alone.
    fn all_like(&self, op: &Op, layout: &Layout) -> Option<Vec<Layout>> {
        let shape = |&value: &Value| self.definitions.shape(value);
        let spreads_scalar =
            matches!(op.kind, OpKind::BroadcastInDim { .. }) && shape(&op.operands[0]).is_empty();
        let like =
            |value| if shape(value).is_empty() { Layout::replicated(0) } else { layout.clone() };
        let applies = layout.unreduced.is_empty() && !shape(&op.results[0]).contains(&0);
        (applies && (spreads_scalar || rules::is_elementwise(op, self.definitions)))
            .then(|| op.operands.iter().chain(&op.results).map(like).collect())
    }

    /// Most ops need no choice: their operands already lie as their result should.
    fn as_wished(&self, op: &Op) -> Option<Vec<Layout>> {
        let layouts = self.all_like(op, &self.wish(*op.results.first()?))?;
        let is_ready = |(value, layout): (&Value, &Layout)| {
            self.version(*value, layout).is_some() || self.deferred.contains_key(value)
        };
        op.operands.iter().zip(&layouts).all(is_ready).then_some(layouts)
    }

    /// The layouts of an op's operands and results. Without a rule, or with nothing to split, all are replicated.
    fn choose(&self, op: &Op, decide: impl FnOnce(&Chooser) -> Vec<Layout>) -> Vec<Layout> {
        let all = || {
            op.operands
                .iter()
                .chain(&op.results)
                .map(|&value| (value, self.definitions.shape(value)))
        };
        let replicated = || all().map(|(_, shape)| Layout::replicated(shape.len())).collect();
        let rule = all()
            .all(|(_, shape)| !shape.contains(&0))
            .then(|| rules::rule(op, self.definitions, Purpose::Partition));
        let Some(Some(rule)) = rule else { return replicated() };
        let tensor = |(index, (value, shape)): (usize, (Value, _))| {
            let exists = index < op.operands.len() && !self.deferred.contains_key(&value);
            let versions = self.versions[value.index()].iter().filter(|_| exists);
            Tensor {
                shape,
                wish: self.wish(value),
                available: versions.map(|&(number, _)| &self.layouts[number as usize]).collect(),
            }
        };
        let tensors: Vec<_> = all().enumerate().map(tensor).collect();
        let layouts = decide(&Chooser {
            op,
            values: self.definitions,
            rule: &rule,
            planner: self.planner,
            tensors: &tensors,
            carried: carried_axes(op, &tensors),
        });
        match &op.kind {
            OpKind::Collective(collective)
                if !self.stays_within_shards(collective, &layouts[0]) =>
            {
                replicated()
            }
            _ => layouts,
        }
    }

    /// Whether a collective that the user wrote joins only devices that hold the same piece.
    fn stays_within_shards(&self, collective: &Collective, layout: &Layout) -> bool {
        let Some(mesh) = layout.mesh else { return true };
        let groups =
            match (collective, collective.participants().map(|all| (all, &all.replica_groups))) {
                (Collective::Permute { source_target_pairs, .. }, _) => {
                    source_target_pairs.iter().map(|&pair| <[_; 2]>::from(pair).into()).collect()
                }
                (
                    Collective::AllGather { .. }
                    | Collective::AllReduce { .. }
                    | Collective::ReduceScatter { .. },
                    Some((all, _)),
                ) if !all.use_global_device_ids => return false,
                (_, Some((_, ReplicaGroups::MeshAxes { mesh, axes }))) => {
                    Grid(self.module.mesh(*mesh)).groups(axes)
                }
                (_, Some((_, ReplicaGroups::Listed(groups)))) if !groups.is_empty() => {
                    groups.clone()
                }
                _ => return false,
            };
        let shards = Grid(self.module.mesh(mesh))
            .shards(&layout.dims.iter().flatten().copied().collect::<Axes>());
        groups.iter().all(|group: &Vec<_>| {
            group.iter().all(|&device| shards.get(device) == shards.get(group[0]))
        })
    }

    /// A copy of the op on operands in `layouts`, whose remainder are the results'.
    fn emit(&mut self, op: &Op, results: &[Value], mut layouts: Vec<Layout>) {
        let mut new = op.clone();
        new.operands = self.get_each(&op.operands, &layouts, op.origin);
        new.results = results.into();
        for region in &mut new.regions {
            let mut own: FxHashSet<_> = region.arguments.iter().copied().collect();
            region.walk(&mut |op| {
                own.extend(op.regions.iter().flat_map(|inner| &inner.arguments).chain(&op.results))
            });
            for_each_use(region, &mut |value| {
                if !own.contains(value) {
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

/// A linear op whose result is wished unreduced works on its operands' partial sums, if they have them.
fn carried_axes(op: &Op, tensors: &[Tensor]) -> Axes {
    let linear = matches!(
        op.kind,
        OpKind::Binary(BinaryOp::Add | BinaryOp::Subtract)
            | OpKind::Unary(UnaryOp::Negate | UnaryOp::Copy)
            | OpKind::BroadcastInDim { .. }
            | OpKind::Reshape
            | OpKind::Transpose { .. }
            | OpKind::Slice(_)
            | OpKind::Reverse { .. }
            | OpKind::Concatenate { .. }
    );
    let Some((result, operands)) = tensors.split_last().filter(|_| linear) else {
        return Axes::new();
    };
    let wish = &result.wish;
    let one_mesh = tensors
        .iter()
        .flat_map(|tensor| tensor.available.iter().copied().chain([&tensor.wish]))
        .all(|layout| layout.mesh.is_none() || layout.mesh == wish.mesh);
    let is_partial = |operand: &Tensor, part| {
        operand
            .available
            .iter()
            .any(|layout| layout.reduction == Reduction::Sum && layout.unreduced.contains(part))
    };
    let carried = wish
        .unreduced
        .iter()
        .filter(|part| operands.iter().all(|operand| is_partial(operand, part)));
    carried.filter(|_| one_mesh && wish.reduction == Reduction::Sum).copied().collect()
}
