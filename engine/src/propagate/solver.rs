//! Runs transfer functions over the graph until nothing changes: for each user priority, for each stage.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shardcheck_ir::{Direction, OpKind, Sharding};
use smallvec::SmallVec;

use super::graph::{Graph, Node, Role, Slot};
use super::import::Imported;
use super::schedule::{Family, OpFacts, Schedule};
use super::transfer::TransferFunction;
use super::{Level, PropagationOptions, manual};
use crate::axes;

/// A sharding's number in the solver's table; 0 is no sharding.
pub(super) type Id = u32;
type Ids = SmallVec<[Id; 6]>;

/// One change of one slot, for explanations.
pub(super) struct Event {
    pub node: usize,
    /// Which of the node's tensors changed; `slot` is another where a sharding group passed it on.
    pub tensor: usize,
    pub slot: Slot,
    pub stage: usize,
    pub priority: u32,
    /// What the node's tensors had before.
    pub before: Ids,
    pub after: Id,
}

/// A transfer's outcome depends on nothing else, and large programs repeat the same few.
#[derive(PartialEq, Eq, Hash)]
struct MemoKey {
    rule: u32,
    directions: u32,
    elementwise: bool,
    conservative: bool,
    shardings: Ids,
}

pub(super) struct Solver<'a> {
    pub graph: &'a Graph<'a>,
    pub schedule: &'a Schedule,
    options: &'a PropagationOptions,
    table: Vec<Option<Rc<Sharding>>>,
    ids: FxHashMap<Rc<Sharding>, Id>,
    slots: Vec<Id>,
    groups: FxHashMap<Slot, Rc<[Slot]>>,
    uses: Vec<u32>,
    removed: Vec<bool>,
    /// The nodes still to visit, the next one last.
    worklist: Vec<u32>,
    queued: Vec<bool>,
    stage: usize,
    priority: u32,
    /// Lists of directions by factor, and which one each kind of node has in this stage.
    directions: Vec<Vec<Direction>>,
    direction_lists: FxHashMap<(u32, OpFacts<'a>, Option<Direction>), u32>,
    outcomes: FxHashMap<MemoKey, SmallVec<[(u32, Id); 2]>>,
    pub events: Option<Vec<Event>>,
}

impl<'a> Solver<'a> {
    pub(super) fn new(
        imported: &Imported,
        graph: &'a Graph<'a>,
        options: &'a PropagationOptions,
        schedule: &'a Schedule,
    ) -> Self {
        let mut solver = Self {
            graph,
            schedule,
            options,
            table: vec![None],
            ids: FxHashMap::default(),
            slots: Vec::with_capacity(graph.holder.len()),
            groups: FxHashMap::default(),
            uses: graph.uses.clone(),
            removed: vec![false; graph.nodes.len()],
            worklist: Vec::new(),
            queued: vec![false; graph.nodes.len()],
            stage: 0,
            priority: 0,
            directions: Vec::new(),
            direction_lists: FxHashMap::default(),
            outcomes: FxHashMap::default(),
            events: None,
        };
        let values = graph
            .module
            .functions
            .iter()
            .flat_map(|function| &function.values)
            .map(|value| &value.sharding);
        let results =
            graph.module.function(imported.entry).results.iter().map(|result| &result.sharding);
        for sharding in values.chain(results) {
            let id = sharding.clone().map_or(0, |sharding| solver.intern(sharding));
            solver.slots.push(id);
        }
        for group in &imported.groups {
            let members: Rc<[Slot]> = group
                .iter()
                .map(|&(function, value)| graph.holder[graph.slot(function, value)])
                .collect();
            solver.groups.extend(members.iter().map(|&member| (member, members.clone())));
        }
        solver
    }

    fn intern(&mut self, sharding: Sharding) -> Id {
        *self.ids.entry(Rc::new(sharding)).or_insert_with_key(|sharding| {
            self.table.push(Some(sharding.clone()));
            self.table.len() as Id - 1
        })
    }

    pub(super) fn by_id(&self, id: Id) -> Option<&Sharding> {
        self.table[id as usize].as_deref()
    }

    pub(super) fn sharding(&self, slot: Slot) -> Option<&Sharding> {
        self.by_id(self.slots[self.graph.holder[slot]])
    }

    pub(super) fn is_removed(&self, node: usize) -> bool {
        self.removed[node]
    }

    /// A dimension waits, closed and with its axes reserved, until its priority's turn.
    pub(super) fn solve(&mut self) {
        let has_priority =
            |sharding: &Sharding| sharding.dims.iter().any(|dim| dim.priority.is_some());
        let annotated = |slot: Slot| {
            let written = self.table[self.slots[slot] as usize].as_ref()?;
            has_priority(written).then(|| (slot, written.clone()))
        };
        let waiting: Vec<_> = (0..self.slots.len()).filter_map(annotated).collect();
        let honoured = self.options.level == Level::UserPriority;
        let turn =
            |dim: &shardcheck_ir::DimSharding| dim.priority.filter(|_| honoured).unwrap_or(0);
        let turns: BTreeSet<_> = waiting
            .iter()
            .flat_map(|(_, written)| written.dims.iter().map(turn))
            .chain([0])
            .collect();
        for priority in turns {
            for (slot, written) in &waiting {
                let mut now = self.sharding(*slot).unwrap_or(written).clone();
                for (dim, written) in now.dims.iter_mut().zip(&written.dims) {
                    if turn(written) == priority {
                        (dim.axes, dim.open) = (written.axes.clone(), written.open);
                        now.replicated.retain(|part| !written.axes.contains(part));
                    } else if priority == 0 {
                        now.replicated.extend(std::mem::take(&mut dim.axes));
                        dim.open = false;
                    }
                    dim.priority = None;
                }
                now.replicated.sort_unstable();
                self.slots[*slot] = self.intern(now);
            }
            self.priority = priority;
            (0..self.schedule.stage_count()).for_each(|stage| self.run_stage(stage));
        }
    }

    fn run_stage(&mut self, stage: usize) {
        self.stage = stage;
        self.direction_lists.clear();
        let returns = self.graph.first_return..self.graph.nodes.len();
        self.queued.fill(true);
        returns.clone().for_each(|node| self.visit(node));
        self.worklist.extend((0..self.graph.first_return as u32).rev());
        while let Some(node) = self.worklist.pop() {
            self.queued[node as usize] = false;
            if !self.removed[node as usize] && !self.remove_if_dead(node as usize) {
                self.visit(node as usize);
            }
        }
        self.queued.fill(true);
        returns.for_each(|node| self.visit(node));
    }

    fn queue(&mut self, node: u32) {
        if !std::mem::replace(&mut self.queued[node as usize], true) {
            self.worklist.push(node);
        }
    }

    /// A dead op propagates nothing, and no longer counts as a use.
    fn remove_if_dead(&mut self, index: usize) -> bool {
        let node = &self.graph.nodes[index];
        let (operands, results) = node.values.split_at(node.operand_count);
        self.removed[index] = node.removable && results.iter().all(|&slot| self.uses[slot] == 0);
        for &slot in operands.iter().filter(|_| self.removed[index]).collect::<SmallVec<[_; 4]>>() {
            self.uses[slot] -= 1;
            if let Some(definer) = self.graph.definer[slot].filter(|_| self.uses[slot] <= 1) {
                self.queue(definer);
            }
        }
        self.removed[index]
    }

    /// What may pass along each of a node's factors in the current stage.
    pub(super) fn directions_of(&self, node: &'a Node<'a>, rule: u32) -> Vec<Direction> {
        let (facts, fixed) = self.facts(node);
        let direction = |(index, factor): (usize, &shardcheck_ir::Factor)| match fixed {
            _ if factor.blocked => Direction::None,
            Some(direction) => direction,
            None => self.schedule.direction(self.stage, facts, index, factor.kind),
        };
        self.graph.rules[rule as usize].factors.iter().enumerate().map(direction).collect()
    }

    /// Also the direction of a node that the schedule has no say in.
    fn facts(&self, node: &'a Node<'a>) -> (OpFacts<'a>, Option<Direction>) {
        let alone = |&slot: &Slot| self.uses[slot] == 1 || self.graph.is_scalar[slot];
        let single_use =
            !matches!(node.role, Role::Op) || node.values[..node.operand_count].iter().all(alone);
        let fixed = match node.role {
            Role::Barrier(direction) => Some(direction),
            Role::Return => Some(Direction::Both),
            _ => None,
        };
        (OpFacts { name: node.name(), family: node.family, single_use }, fixed)
    }

    /// Across a manual computation's border, the edge's target as the sources' side sees it; or back.
    pub(super) fn across(&self, node: &Node, target: &Sharding, back: bool) -> Option<Sharding> {
        let Some(OpKind::ManualComputation(computation)) = node.op.map(|op| &op.kind) else {
            return None;
        };
        let axes = &computation.manual_axes;
        match (&node.role, back) {
            (Role::Enter(outer), false) => Some(manual::outside(target, outer, axes)),
            (Role::Leave, true) => {
                Some(manual::outside(target, self.sharding(*node.values.last()?)?, axes))
            }
            _ => Some(manual::inside(target, axes)),
        }
    }

    fn id_across(&mut self, node: &Node, id: Id, back: bool) -> Id {
        let crosses = matches!(node.role, Role::Enter(_) | Role::Leave);
        let seen =
            self.by_id(id).filter(|_| crosses).and_then(|target| self.across(node, target, back));
        seen.map_or(id, |sharding| self.intern(sharding))
    }

    fn visit(&mut self, index: usize) {
        let node = &self.graph.nodes[index];
        let Some(rule) = node.rule else { return };
        let mut before: Ids =
            node.values.iter().map(|&slot| self.slots[self.graph.holder[slot]]).collect();
        if before.iter().all(|&id| id == 0) {
            return;
        }
        let last = before.len() - 1;
        before[last] = self.id_across(node, before[last], false);
        for (tensor, after) in self.outcome(node, rule, &before) {
            let tensor = tensor as usize;
            let slot = self.graph.holder[node.values[tensor]];
            let after = if tensor == last { self.id_across(node, after, true) } else { after };
            let group = self.groups.get(&slot).cloned();
            let others = group
                .iter()
                .flat_map(|members| members.iter().copied())
                .filter(|&member| member != slot);
            for slot in [slot].into_iter().chain(others) {
                // Where one op has a value twice, the second must not undo the first for ever.
                let grew = self.splits_further(after, self.slots[slot]);
                self.slots[slot] = after;
                if grew {
                    self.notify(slot, index as u32);
                }
                if let Self { events: Some(events), stage, priority, .. } = self {
                    let before = before.clone();
                    events.push(Event {
                        node: index,
                        tensor,
                        slot,
                        stage: *stage,
                        priority: *priority,
                        before,
                        after,
                    });
                }
            }
        }
    }

    fn splits_further(&self, new: Id, old: Id) -> bool {
        let shards = |id| {
            self.by_id(id).map_or(1, |sharding| {
                sharding.dims.iter().map(|dim| axes::count(&dim.axes)).product::<usize>()
            })
        };
        shards(new) > shards(old)
    }

    fn outcome(&mut self, node: &'a Node<'a>, rule: u32, before: &Ids) -> SmallVec<[(u32, Id); 2]> {
        let (facts, fixed) = self.facts(node);
        let directions =
            self.direction_lists.get(&(rule, facts, fixed)).copied().unwrap_or_else(|| {
                let list = self.directions_of(node, rule);
                let number =
                    self.directions.iter().position(|other| *other == list).unwrap_or_else(|| {
                        self.directions.push(list);
                        self.directions.len() - 1
                    });
                self.direction_lists.insert((rule, facts, fixed), number as u32);
                number as u32
            });
        let elementwise = node.family == Some(Family::Elementwise);
        let conservative = self.options.conservative && matches!(node.role, Role::Op);
        let key =
            MemoKey { rule, directions, elementwise, conservative, shardings: before.clone() };
        if let Some(known) = self.outcomes.get(&key) {
            return known.clone();
        }
        let transfer = TransferFunction {
            rule: &self.graph.rules[rule as usize],
            directions: &self.directions[directions as usize],
            elementwise,
            aggressive: self.options.level != Level::Basic,
            conservative,
            meshes: &self.graph.module.meshes,
        };
        let changes =
            transfer.apply(&before.iter().map(|&id| self.by_id(id)).collect::<SmallVec<[_; 6]>>());
        let outcome: SmallVec<_> = changes
            .into_iter()
            .map(|(tensor, sharding)| (tensor as u32, self.intern(sharding)))
            .collect();
        self.outcomes.insert(key, outcome.clone());
        outcome
    }

    fn notify(&mut self, slot: Slot, changer: u32) {
        let graph = self.graph;
        let shared =
            graph.sharers.get(&slot).into_iter().flatten().flat_map(|&sharer| &graph.users[sharer]);
        shared
            .chain(&graph.definer[slot])
            .chain(&graph.users[slot])
            .filter(|&&node| node != changer)
            .for_each(|&node| self.queue(node));
    }
}
