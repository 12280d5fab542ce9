//! A program as propagation sees it: nodes with rules, between slots that hold shardings.
//!
//! The order of the nodes and of each slot's neighbours is the order in which Shardy visits them,
//! since that settles which of two conflicting axes arrives first.

use rustc_hash::FxHashMap;
use shardcheck_ir::{
    Definitions, Direction, FunctionId, Module, Op, OpKind, Region, Sharding, ShardingRule, Value,
};
use smallvec::SmallVec;

use super::import::Imported;
use super::schedule::{Family, without_dialect};
use crate::rules::{self, Purpose};

/// A value of any function, or one of the entry function's results.
pub(super) type Slot = usize;

pub(super) enum Role<'a> {
    Op,
    Barrier(Direction),
    /// Joins the values that flow into a region's argument or an op's result with it.
    Edge,
    /// An edge into a manual computation, whose sharding there is this.
    Enter(&'a Sharding),
    Leave,
    /// Joins a value that the entry function returns with its result.
    Return,
}

pub(super) struct Node<'a> {
    pub role: Role<'a>,
    /// The op itself, or the one that the edge belongs to; `None` for a return.
    pub op: Option<&'a Op>,
    pub function: FunctionId,
    /// An index into `Graph::rules`.
    pub rule: Option<u32>,
    pub family: Option<Family>,
    /// Operands, then results, before `Graph::holder` is applied.
    pub values: SmallVec<[Slot; 4]>,
    pub operand_count: usize,
    /// Whether it goes once its results have no use.
    pub removable: bool,
}

impl Node<'_> {
    pub(super) fn name(&self) -> &str {
        self.op.map_or("return", |op| without_dialect(op.kind.name()))
    }
}

pub(super) struct Graph<'a> {
    pub module: &'a Module,
    pub nodes: Vec<Node<'a>>,
    /// The nodes from here on are the returns.
    pub first_return: usize,
    pub rules: Vec<ShardingRule>,
    /// The slot that holds each slot's sharding: a loop's arguments share its results'.
    pub holder: Vec<Slot>,
    pub uses: Vec<u32>,
    pub is_scalar: Vec<bool>,
    pub definer: Vec<Option<u32>>,
    /// The nodes that use each slot.
    pub users: Vec<SmallVec<[u32; 4]>>,
    /// For a loop's result, its arguments in the two regions.
    pub sharers: FxHashMap<Slot, SmallVec<[Slot; 2]>>,
    pub first_slot: Vec<Slot>,
    /// The entry function, and each that it reaches through calls.
    pub functions: Vec<FunctionId>,
}

struct Builder<'a> {
    graph: Graph<'a>,
    purpose: Purpose,
    rule_numbers: FxHashMap<ShardingRule, u32>,
    /// For each called function, its call and the function that holds it.
    callers: FxHashMap<FunctionId, (FunctionId, &'a Op)>,
    /// Each use, as the node that takes it, its place among the function's uses, and the slot.
    uses: Vec<(usize, u32, Slot)>,
    /// Where each op's uses, and each region's terminator's, come among its function's.
    clock: usize,
    call_times: FxHashMap<FunctionId, usize>,
    /// The slots that an edge defines, whose uses Shardy has in the opposite order.
    edge_targets: Vec<Slot>,
}

impl<'a> Graph<'a> {
    pub(super) fn of(imported: &'a Imported, purpose: Purpose) -> Self {
        let module = &imported.module;
        let entry = imported.entry;
        let mut first_slot = Vec::new();
        let mut uses = Vec::new();
        let mut is_scalar = Vec::new();
        for function in &module.functions {
            first_slot.push(uses.len());
            uses.extend(function.use_counts());
            is_scalar.extend(
                function
                    .values
                    .iter()
                    .map(|value| value.ty.as_tensor().is_some_and(|ty| ty.rank() == 0)),
            );
        }
        first_slot.push(uses.len());
        let slots = uses.len() + module.function(entry).results.len();
        let graph = Self {
            module,
            nodes: Vec::with_capacity(slots),
            first_return: 0,
            rules: Vec::new(),
            holder: (0..slots).collect(),
            uses,
            is_scalar,
            definer: vec![None; slots],
            users: vec![SmallVec::new(); slots],
            sharers: FxHashMap::default(),
            first_slot,
            functions: Vec::new(),
        };
        let mut builder = Builder {
            graph,
            purpose,
            rule_numbers: FxHashMap::default(),
            callers: FxHashMap::default(),
            uses: Vec::new(),
            clock: 0,
            call_times: FxHashMap::default(),
            edge_targets: Vec::new(),
        };
        // A function comes before those that it calls, the last of those first.
        let mut pending = vec![entry];
        while let Some(id) = pending.pop() {
            builder.function(id, &mut pending);
        }
        builder.finish(entry)
    }

    pub(super) fn slot(&self, function: FunctionId, value: Value) -> Slot {
        self.first_slot[function.0 as usize] + value.index()
    }

    pub(super) fn result_slot(&self, index: usize) -> Slot {
        self.first_slot[self.module.functions.len()] + index
    }

    /// `None` for a result of the entry function.
    pub(super) fn value(&self, slot: Slot) -> Option<(FunctionId, Value)> {
        let function = self.first_slot.partition_point(|&first| first <= slot) - 1;
        (function < self.module.functions.len()).then(|| {
            (FunctionId(function as u32), Value((slot - self.first_slot[function]) as u32))
        })
    }
}

impl<'a> Builder<'a> {
    fn function(&mut self, id: FunctionId, pending: &mut Vec<FunctionId>) {
        let function = self.graph.module.function(id);
        self.graph.functions.push(id);
        if let Some(&(caller, call)) = self.callers.get(&id) {
            for (&operand, &argument) in call.operands.iter().zip(&function.body.arguments) {
                let source = (self.graph.slot(caller, operand), self.call_times[&id]);
                self.edge(Role::Edge, call, id, &[source], argument);
            }
        }
        self.region(id, &Definitions::of(function), &function.body, pending);
    }

    fn tick(&mut self) -> usize {
        self.clock += 1;
        self.clock
    }

    /// Gives the time of the region's terminator.
    fn region(
        &mut self,
        id: FunctionId,
        values: &Definitions<'a>,
        region: &'a Region,
        pending: &mut Vec<FunctionId>,
    ) -> usize {
        for op in &region.ops {
            match &op.kind {
                OpKind::Call { callee } => {
                    let time = self.tick();
                    self.callers.insert(*callee, (id, op));
                    self.call_times.insert(*callee, time);
                    pending.push(*callee);
                    for (&returned, &result) in
                        self.graph.module.function(*callee).body.returns.iter().zip(&op.results)
                    {
                        self.edge(
                            Role::Edge,
                            op,
                            id,
                            &[(self.graph.slot(*callee, returned), usize::MAX)],
                            result,
                        );
                    }
                }
                kind if kind.has_tensor_regions() || *kind == OpKind::OptimizationBarrier => {
                    self.data_flow(id, values, op, pending)
                }
                _ => self.op(id, values, op),
            }
        }
        self.tick()
    }

    fn op(&mut self, id: FunctionId, values: &Definitions<'a>, op: &'a Op) {
        let role = match op.kind {
            OpKind::PropagationBarrier { allowed_direction } => Role::Barrier(allowed_direction),
            _ => Role::Op,
        };
        let family = match &op.kind {
            OpKind::CustomCall(call)
                if matches!(&*call.call_target_name, "MoveToDevice" | "MoveToHost") =>
            {
                Some(Family::Offload)
            }
            _ => rules::is_elementwise(op, values).then_some(Family::Elementwise),
        };
        let slots: SmallVec<_> = op
            .operands
            .iter()
            .chain(&op.results)
            .map(|&value| self.graph.slot(id, value))
            .collect();
        let has_dims =
            op.operands.iter().chain(&op.results).any(|&value| !values.shape(value).is_empty());
        let rule = has_dims
            .then(|| rules::rule(op, values, self.purpose))
            .flatten()
            .map(|rule| self.number(rule));
        let time = self.tick();
        let node = Node {
            role,
            op: Some(op),
            function: id,
            rule,
            family,
            values: slots,
            operand_count: op.operands.len(),
            removable: op.is_pure(),
        };
        self.push(node, std::iter::repeat(time));
    }

    fn data_flow(
        &mut self,
        id: FunctionId,
        values: &Definitions<'a>,
        op: &'a Op,
        pending: &mut Vec<FunctionId>,
    ) {
        let first = self.graph.first_slot[id.0 as usize];
        let slot = |value: Value| first + value.index();
        let first_use = self.uses.len();
        if op.kind == OpKind::While {
            for (argument, result) in
                op.regions.iter().flat_map(|region| region.arguments.iter().zip(&op.results))
            {
                self.graph.holder[slot(*argument)] = slot(*result);
                self.graph.sharers.entry(slot(*result)).or_default().push(slot(*argument));
            }
        } else if let [body] = &op.regions[..] {
            for (index, (&operand, &argument)) in
                op.operands.iter().zip(&body.arguments).enumerate()
            {
                let role = if let OpKind::ManualComputation(manual) = &op.kind {
                    Role::Enter(&manual.in_shardings[index])
                } else {
                    Role::Edge
                };
                self.edge(role, op, id, &[(slot(operand), 0)], argument);
            }
        }
        let entering = first_use..self.uses.len();
        let ends: Vec<_> =
            op.regions.iter().map(|region| self.region(id, values, region, pending)).collect();
        // The op's own uses are made after those in its regions.
        let time = self.tick();
        self.uses[entering].iter_mut().for_each(|entry| entry.0 = time);
        for (index, &result) in op.results.iter().enumerate() {
            let carries = matches!(op.kind, OpKind::While | OpKind::OptimizationBarrier);
            let operand =
                op.operands.get(index).filter(|_| carries).map(|&operand| (slot(operand), time));
            let returning =
                op.regions.iter().zip(&ends).skip(usize::from(op.kind == OpKind::While));
            let sources: Vec<_> = operand
                .into_iter()
                .chain(returning.map(|(region, &end)| (slot(region.returns[index]), end)))
                .collect();
            let role = if matches!(op.kind, OpKind::ManualComputation(_)) {
                Role::Leave
            } else {
                Role::Edge
            };
            self.edge(role, op, id, &sources, result);
        }
    }

    /// Each source comes with the time of its use.
    fn edge(
        &mut self,
        role: Role<'a>,
        op: &'a Op,
        id: FunctionId,
        sources: &[(Slot, usize)],
        target: Value,
    ) {
        let Some(ty) =
            self.graph.module.function(id).ty(target).as_tensor().filter(|ty| ty.rank() > 0)
        else {
            return;
        };
        let rule = Some(self.number(rules::identity(&ty.shape, sources.len())));
        let target = self.graph.slot(id, target);
        self.edge_targets.push(target);
        let values = sources.iter().map(|source| source.0).chain([target]).collect();
        let node = Node {
            role,
            op: Some(op),
            function: id,
            rule,
            family: Some(Family::DataFlow),
            values,
            operand_count: sources.len(),
            removable: false,
        };
        self.push(node, sources.iter().map(|source| source.1));
    }

    fn push(&mut self, node: Node<'a>, times: impl Iterator<Item = usize>) {
        let index = self.graph.nodes.len() as u32;
        let (operands, results) = node.values.split_at(node.operand_count);
        self.uses.extend(times.zip(operands).map(|(time, &slot)| (time, index, slot)));
        results.iter().for_each(|&slot| self.graph.definer[slot] = Some(index));
        self.graph.nodes.push(node);
    }

    fn number(&mut self, rule: ShardingRule) -> u32 {
        *self.rule_numbers.entry(rule).or_insert_with_key(|rule| {
            self.graph.rules.push(rule.clone());
            self.graph.rules.len() as u32 - 1
        })
    }

    fn finish(mut self, entry: FunctionId) -> Graph<'a> {
        // MLIR lists a value's latest use first.
        self.uses.sort_by_key(|&(time, ..)| time);
        self.uses.iter().rev().for_each(|&(_, node, slot)| self.graph.users[slot].push(node));
        self.edge_targets.iter().for_each(|&slot| self.graph.users[slot].reverse());
        self.graph.first_return = self.graph.nodes.len();
        let function = self.graph.module.function(entry);
        for (index, &returned) in function.body.returns.iter().enumerate() {
            let Some(ty) = function.ty(returned).as_tensor() else { continue };
            let rule = Some(self.number(rules::identity(&ty.shape, 1)));
            let values =
                [self.graph.slot(entry, returned), self.graph.result_slot(index)][..].into();
            self.push(
                Node {
                    role: Role::Return,
                    op: None,
                    function: entry,
                    rule,
                    family: None,
                    values,
                    operand_count: 1,
                    removable: false,
                },
                std::iter::empty(),
            );
        }
        self.graph
    }
}
