//! Why a value has each of its axes, and why it lacks those that its neighbours have.

mod chain;
mod conflicts;

use rustc_hash::FxHashMap;
use serde::Serialize;
use shardcheck_ir::{Function, FunctionId, Module, Origin, Sharding, ShardingRule};

use super::graph::{Node, Slot};
use super::solver::{Event, Solver};
use super::{PropagationOptions, import};
use crate::Unsupported;
use crate::projection::Projection;

/// Which values to explain.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Subject {
    /// Every value with a dimension.
    All,
    /// The arguments and results of the entry function.
    Signature,
    /// By its name in the text, without the `%`.
    Value(String),
    /// Those defined on a line of the text.
    Line(u32),
    /// Those made by a line of the traced file, whose path ends like this.
    SourceLine(String, u32),
}

/// Where something stands, in the text and in the file that it was traced from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SourcePosition {
    pub line: u32,
    /// `file:line`
    pub source: Option<String>,
}

impl SourcePosition {
    pub(crate) fn of(module: &Module, origin: Origin) -> Self {
        let source = origin.location.and_then(|id| module.locations.source_line(id));
        Self { line: origin.position.line, source: source.map(ToString::to_string) }
    }
}

impl std::fmt::Display for SourcePosition {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "line {}", self.line)?;
        self.source.iter().try_for_each(|source| write!(f, " ({source})"))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ValueExplanation {
    pub value: String,
    pub function: String,
    pub place: SourcePosition,
    /// As propagation left it, before it is closed; `None` if nothing reached it.
    pub sharding: Option<String>,
    pub axes: Vec<AxisReason>,
    pub conflicts: Vec<Conflict>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct AxisReason {
    pub axis: String,
    pub dimension: usize,
    /// The value on which the user asked for the axis, and where.
    pub annotated: String,
    pub annotated_at: SourcePosition,
    /// From there to here.
    pub chain: Vec<Link>,
}

/// An axis crosses one op.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Link {
    pub op: String,
    pub place: SourcePosition,
    pub factor: String,
    /// `forward`, `backward`, or `sideways` between two operands or two results.
    pub direction: &'static str,
    pub stage: String,
    pub priority: u32,
    /// The value that it reached.
    pub value: String,
}

/// An axis that a neighbour has along a shared factor, and that did not arrive.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    pub axis: String,
    pub dimension: usize,
    pub from: String,
    pub op: String,
    pub place: SourcePosition,
    pub cause: String,
}

/// A value in a function with several calls is explained once for each way in which they differ.
pub fn explain(
    module: Module,
    options: &PropagationOptions,
    subject: &Subject,
) -> Result<Vec<ValueExplanation>, Unsupported> {
    let imported = import::import(module)?;
    Ok(options.solve(&imported, true, |solver| {
        let mut history = FxHashMap::<Slot, Vec<(usize, &Event)>>::default();
        for (time, event) in solver.events.iter().flatten().enumerate() {
            history.entry(event.slot).or_default().push((time, event));
        }
        let explainer =
            Explainer { solver, module: &imported.module, entry: imported.entry, history };
        let mut slots = explainer.slots(subject);
        slots.sort_by_key(|&slot| explainer.origin(slot).position);
        let mut explained: Vec<_> = slots.into_iter().map(|slot| explainer.value(slot)).collect();
        explained.dedup_by(|a, b| {
            (&a.value, &a.place, &a.sharding) == (&b.value, &b.place, &b.sharding)
        });
        explained
    }))
}

struct Explainer<'a> {
    solver: &'a Solver<'a>,
    module: &'a Module,
    entry: FunctionId,
    history: FxHashMap<Slot, Vec<(usize, &'a Event)>>,
}

fn mapping(rule: &ShardingRule, tensor: usize) -> &[shardcheck_ir::DimFactors] {
    rule.operands.get(tensor).unwrap_or_else(|| &rule.results[tensor - rule.operands.len()])
}

fn project(rule: &ShardingRule, tensor: usize, sharding: Option<&Sharding>) -> Projection {
    Projection::of(sharding, mapping(rule, tensor), &rule.factors)
}

fn dim_of(rule: &ShardingRule, tensor: usize, factor: usize) -> usize {
    mapping(rule, tensor).iter().position(|dim| dim.contains(&(factor as u16))).unwrap_or(0)
}

impl<'a> Explainer<'a> {
    fn slots(&self, subject: &Subject) -> Vec<Slot> {
        let graph = self.solver.graph;
        let entry = self.module.function(self.entry);
        let results = (0..entry.results.len()).map(|index| graph.result_slot(index));
        let mut slots = Vec::new();
        for &id in
            graph.functions.iter().filter(|&&id| id == self.entry || *subject != Subject::Signature)
        {
            let function = self.module.function(id);
            let mut values = function.body.arguments.clone();
            if *subject != Subject::Signature {
                function.body.walk(&mut |op| {
                    values.extend(
                        op.regions.iter().flat_map(|region| &region.arguments).chain(&op.results),
                    )
                });
            }
            let named = |value: &_| match subject {
                Subject::Value(name) => function.values[shardcheck_ir::Value::index(*value)]
                    .name
                    .as_deref()
                    .is_some_and(|own| own == name || own.split('#').next() == Some(name)),
                Subject::All | Subject::Signature => !function.ty(*value).shape().is_empty(),
                _ => true,
            };
            slots.extend(values.into_iter().filter(named).map(|value| graph.slot(id, value)));
        }
        match subject {
            Subject::All | Subject::Signature => slots.extend(results),
            Subject::Line(line) => slots.retain(|&slot| self.origin(slot).position.line == *line),
            Subject::SourceLine(file, line) => slots.retain(|&slot| {
                let source =
                    self.origin(slot).location.and_then(|id| self.module.locations.source_line(id));
                source.is_some_and(|source| source.line == *line && source.file.ends_with(file))
            }),
            Subject::Value(_) => {}
        }
        slots
    }

    fn function(&self, slot: Slot) -> &'a Function {
        self.module.function(self.solver.graph.value(slot).map_or(self.entry, |(id, _)| id))
    }

    fn origin(&self, slot: Slot) -> Origin {
        let graph = self.solver.graph;
        let function = self.function(slot);
        let definer =
            graph.definer[graph.holder[slot]].and_then(|node| graph.nodes[node as usize].op);
        let is_argument =
            graph.value(slot).is_some_and(|(_, value)| function.body.arguments.contains(&value));
        definer.filter(|_| !is_argument).map_or(function.origin, |op| op.origin)
    }

    fn name(&self, slot: Slot) -> String {
        let Some((function, value)) = self.solver.graph.value(slot) else {
            return format!("result {}", slot - self.solver.graph.result_slot(0));
        };
        let info = &self.module.function(function).values[value.index()];
        let name =
            info.name.as_ref().map_or_else(|| format!("%{}", value.0), |name| format!("%{name}"));
        info.location
            .and_then(|id| self.module.locations.name(id))
            .map_or(name.clone(), |python| format!("{name} ({python})"))
    }

    fn op_place(&self, node: &Node) -> (String, SourcePosition) {
        let origin = node.op.map_or(self.module.function(node.function).origin, |op| op.origin);
        (
            node.op.map_or("return", |op| op.kind.name()).into(),
            SourcePosition::of(self.module, origin),
        )
    }

    fn value(&self, slot: Slot) -> ValueExplanation {
        let graph = self.solver.graph;
        let sharding = self.solver.sharding(slot);
        let mut axes = Vec::new();
        for (sharding, (dimension, dim)) in
            sharding.iter().flat_map(|&own| own.dims.iter().enumerate().map(move |dim| (own, dim)))
        {
            for &part in &dim.axes {
                let (start, chain) = self.chain(graph.holder[slot], dimension, part);
                let axis = self.module.mesh(sharding.mesh).show(&[part]).to_string();
                let annotated_at = SourcePosition::of(
                    self.module,
                    self.constraint_on(start, part).map_or(self.origin(start), |op| op.origin),
                );
                axes.push(AxisReason {
                    axis,
                    dimension,
                    annotated: self.name(start),
                    annotated_at,
                    chain,
                });
            }
        }
        let holder = graph.holder[slot];
        let sharers = graph.sharers.get(&holder).into_iter().flatten();
        let mut neighbours: Vec<_> = sharers
            .chain([&holder])
            .flat_map(|&own| &graph.users[own])
            .chain(&graph.definer[holder])
            .map(|&node| node as usize)
            .collect();
        neighbours.extend(
            (graph.first_return..graph.nodes.len())
                .filter(|&node| graph.nodes[node].values[0] == slot),
        );
        neighbours.sort_unstable();
        neighbours.dedup();
        let live = neighbours.into_iter().filter(|&node| !self.solver.is_removed(node));
        ValueExplanation {
            value: self.name(slot),
            function: self.function(slot).name.clone(),
            place: SourcePosition::of(self.module, self.origin(slot)),
            sharding: sharding.map(|sharding| self.module.show(sharding).to_string()),
            axes,
            conflicts: live.flat_map(|node| self.conflicts(&graph.nodes[node], holder)).collect(),
        }
    }
}
