//! Why a value has each of its axes, and why it lacks those that its neighbours have.

use rustc_hash::FxHashMap;
use serde::Serialize;
use shardcheck_ir::{
    AxisRef, Direction, FunctionId, Module, Op, OpKind, Origin, Sharding, ShardingRule,
};

use super::graph::{Node, Role, Slot};
use super::solver::{Event, Solver};
use super::step::common_mesh;
use super::{PropagationOptions, import};
use crate::projection::Projection;
use crate::{Unsupported, axes};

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
pub struct Place {
    pub line: u32,
    /// `file:line`
    pub source: Option<String>,
}

impl Place {
    pub(crate) fn of(module: &Module, origin: Origin) -> Self {
        let source = origin.location.and_then(|id| module.locations.source_line(id));
        Self { line: origin.position.line, source: source.map(ToString::to_string) }
    }
}

impl std::fmt::Display for Place {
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
    pub place: Place,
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
    pub annotated_at: Place,
    /// From there to here.
    pub chain: Vec<Link>,
}

/// An axis crosses one op.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Link {
    pub op: String,
    pub place: Place,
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
    pub place: Place,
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
        solver
            .events
            .iter()
            .flatten()
            .enumerate()
            .for_each(|(time, event)| history.entry(event.slot).or_default().push((time, event)));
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

fn touches(list: &[AxisRef], part: AxisRef) -> bool {
    list.iter().any(|&own| axes::overlaps(own, part))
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

    fn origin(&self, slot: Slot) -> Origin {
        let graph = self.solver.graph;
        let function = graph.value(slot).map_or(self.entry, |(function, _)| function);
        let definer =
            graph.definer[graph.holder[slot]].and_then(|node| graph.nodes[node as usize].op);
        let is_argument = graph.value(slot).is_some_and(|(_, value)| {
            self.module.function(function).body.arguments.contains(&value)
        });
        definer
            .filter(|_| !is_argument)
            .map_or(self.module.function(function).origin, |op| op.origin)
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

    fn op_place(&self, node: &Node) -> (String, Place) {
        let origin = node.op.map_or(self.module.function(node.function).origin, |op| op.origin);
        (node.op.map_or("return", |op| op.kind.name()).into(), Place::of(self.module, origin))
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
                let annotated_at = Place::of(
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
            function: self
                .module
                .function(graph.value(slot).map_or(self.entry, |(function, _)| function))
                .name
                .clone(),
            place: Place::of(self.module, self.origin(slot)),
            sharding: sharding.map(|sharding| self.module.show(sharding).to_string()),
            axes,
            conflicts: live.flat_map(|node| self.conflicts(&graph.nodes[node], holder)).collect(),
        }
    }

    /// The constraint that import copied onto a value, if that is how it got `part`.
    fn constraint_on(&self, slot: Slot, part: AxisRef) -> Option<&'a Op> {
        let graph = self.solver.graph;
        let (function, value) = graph.value(slot)?;
        let function = self.module.function(function);
        let written = function
            .sharding(value)
            .filter(|sharding| sharding.dims.iter().any(|dim| touches(&dim.axes, part)))?;
        let mut users = graph.users[slot].iter().filter_map(|&node| graph.nodes[node as usize].op);
        users.find(|op| {
            op.kind == OpKind::ShardingConstraint
                && function.sharding(op.results[0]) == Some(written)
        })
    }

    /// Follows an axis back through ever earlier events, to the slot that had it from the start.
    fn chain(&self, mut slot: Slot, mut dim: usize, part: AxisRef) -> (Slot, Vec<Link>) {
        let (graph, mut chain, mut before) = (self.solver.graph, Vec::new(), usize::MAX);
        while let Some((time, event, factor, source)) = self.arrival(slot, dim, part, before) {
            let node = &graph.nodes[event.node];
            let (op, place) = self.op_place(node);
            let direction = match (source < node.operand_count, event.tensor < node.operand_count) {
                (true, false) => "forward",
                (false, true) => "backward",
                _ => "sideways",
            };
            let grouped = if graph.holder[node.values[event.tensor]] == slot {
                ""
            } else {
                ", in a sharding group"
            };
            let (value, stage) =
                (self.name(slot) + grouped, self.solver.schedule.stage_name(event.stage).into());
            chain.push(Link {
                op,
                place,
                factor: ShardingRule::factor_name(factor),
                direction,
                stage,
                priority: event.priority,
                value,
            });
            let rule = node.rule.map(|rule| &graph.rules[rule as usize]);
            (slot, dim, before) = (
                graph.holder[node.values[source]],
                rule.map_or(0, |rule| dim_of(rule, source, factor)),
                time,
            );
        }
        chain.reverse();
        (slot, chain)
    }

    /// The event in which a slot got `part`, with its time, the factor and the tensor that had it.
    fn arrival(
        &self,
        slot: Slot,
        dim: usize,
        part: AxisRef,
        before: usize,
    ) -> Option<(usize, &'a Event, usize, usize)> {
        let has = |id| {
            self.solver
                .by_id(id)
                .and_then(|sharding| sharding.dims.get(dim))
                .is_some_and(|dim| touches(&dim.axes, part))
        };
        let gained = |event: &Event| has(event.after) && !has(event.before[event.tensor]);
        let &(time, event) = self
            .history
            .get(&slot)?
            .iter()
            .find(|(time, event)| *time < before && gained(event))?;
        let rule = &self.solver.graph.rules[self.solver.graph.nodes[event.node].rule? as usize];
        let mut factors =
            mapping(rule, event.tensor)[dim].iter().map(|&factor| usize::from(factor));
        factors.find_map(|factor| {
            let had = |(tensor, &id): (usize, &_)| {
                project(rule, tensor, self.solver.by_id(id))
                    .get(factor)
                    .is_some_and(|own| touches(&own.axes, part))
            };
            Some((time, event, factor, event.before.iter().enumerate().position(had)?))
        })
    }

    fn conflicts(&self, node: &'a Node<'a>, slot: Slot) -> Vec<Conflict> {
        let graph = self.solver.graph;
        let own = node.values.iter().position(|&value| graph.holder[value] == slot);
        let (Some(number), Some(own)) = (node.rule, own) else { return Vec::new() };
        let rule = &graph.rules[number as usize];
        let mut shardings: Vec<_> =
            node.values.iter().map(|&value| self.solver.sharding(value).cloned()).collect();
        if let Some(Some(target)) = shardings.last_mut() {
            *target = self.solver.across(node, target, false).unwrap_or(target.clone());
        }
        let projections: Vec<_> = shardings
            .iter()
            .enumerate()
            .map(|(tensor, sharding)| project(rule, tensor, sharding.as_ref()))
            .collect();
        let view = View {
            node,
            rule,
            own,
            directions: self.solver.directions_of(node, number),
            shardings,
            projections,
        };
        let mut conflicts = Vec::<Conflict>::new();
        for (mine, other) in view.projections[own]
            .0
            .iter()
            .flat_map(|mine| (0..node.values.len()).map(move |other| (mine, other)))
        {
            let (Some(theirs), Some(sharding)) =
                (view.projections[other].get(mine.factor), &view.shardings[other])
            else {
                continue;
            };
            let Some(&part) = theirs
                .axes
                .iter()
                .find(|&&part| !mine.axes.iter().any(|&has| axes::contains(has, part)))
            else {
                continue;
            };
            let (axis, dimension) = (
                self.module.mesh(sharding.mesh).show(&[part]).to_string(),
                dim_of(rule, own, mine.factor),
            );
            if !conflicts.iter().any(|known| known.axis == axis && known.dimension == dimension) {
                let ((op, place), cause) =
                    (self.op_place(node), self.cause(&view, mine.factor, other, part));
                conflicts.push(Conflict {
                    axis,
                    dimension,
                    from: self.name(node.values[other]),
                    op,
                    place,
                    cause,
                });
            }
        }
        conflicts
    }

    fn cause(&self, view: &View, factor: usize, other: usize, part: AxisRef) -> String {
        let axes_of =
            |tensor: usize| view.projections[tensor].get(factor).map_or(&[][..], |own| &own.axes);
        let letter = ShardingRule::factor_name(factor);
        let Some(mesh) = common_mesh(&self.module.meshes, view.shardings.iter().flatten()) else {
            return "the op's tensors are on different meshes".into();
        };
        let sharding = view.shardings[view.own].as_ref();
        let clashes = |list: &[AxisRef]| list.iter().any(|&has| axes::clash(has, part));
        let disagrees = |&tensor: &usize| {
            !axes::is_prefix(axes_of(tensor), axes_of(other))
                && !axes::is_prefix(axes_of(other), axes_of(tensor))
        };
        let from_operand = other < view.node.operand_count;
        let allowed = matches!(
            (view.directions[factor], from_operand),
            (Direction::Both, _) | (Direction::Forward, true) | (Direction::Backward, false)
        );
        if view.rule.factors[factor].blocked {
            format!("the op's rule blocks factor {letter}")
        } else if !allowed {
            format!(
                "{} does not let factor {letter} pass that way",
                if matches!(view.node.role, Role::Barrier(_)) {
                    "the barrier"
                } else {
                    "the schedule"
                }
            )
        } else if let Some(tensor) =
            [view.own].into_iter().chain(0..view.projections.len()).find(disagrees)
        {
            format!(
                "{} has {} along factor {letter}",
                self.name(view.node.values[tensor]),
                self.module.mesh(mesh).show(axes_of(tensor))
            )
        } else if let Some(dim) =
            sharding.and_then(|own| own.dims.iter().position(|dim| clashes(&dim.axes)))
        {
            format!("it already splits dimension {dim}")
        } else if sharding.is_some_and(|own| clashes(&own.replicated) || clashes(&own.unreduced)) {
            "the value is marked replicated or unreduced along it".into()
        } else if view.projections[view.own].get(factor).is_some_and(|own| !own.open) {
            "the dimension is closed".into()
        } else if mapping(view.rule, view.own)[dim_of(view.rule, view.own, factor)].len() > 1 {
            format!(
                "factor {letter} is only a part of the dimension, and the shards would not be contiguous"
            )
        } else {
            "another of the op's tensors cannot take it".into()
        }
    }
}

/// One node's tensors at the end, with the one being explained.
struct View<'a> {
    node: &'a Node<'a>,
    rule: &'a ShardingRule,
    own: usize,
    directions: Vec<Direction>,
    shardings: Vec<Option<Sharding>>,
    projections: Vec<Projection>,
}
