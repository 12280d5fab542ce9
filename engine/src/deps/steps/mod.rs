//! Turns each block into steps: the ops that take time, with what each touches and uses.

mod effects;
mod structured;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::buffer::{Block, Function, Kind, Op, Program, Type, Value, View};
use smallvec::{SmallVec, smallvec};

use super::access::{Access, Mode};
use super::linear::Symbol;
use super::region::Region;
use super::views::{Facts, Root};
use super::{EdgeKind, Node};
use effects::is_contained;

/// How a step is made to wait, and to be waited for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Form {
    /// An air op, which takes and gives tokens itself.
    Native,
    /// It goes inside an `air.execute`.
    Wrapped,
    /// A loop or a branch, whose body's steps wait and which yields a token.
    Structured,
    /// The thread of control waits before the op, which stays as it is. It has no token.
    Blocking,
}

/// The steps, by first node, whose results something uses.
type Uses = SmallVec<[(usize, EdgeKind); 2]>;

pub(super) struct Step {
    /// The op's place in its block. A blocking step may stand before another of the same place,
    /// or before the terminator.
    pub position: usize,
    pub form: Form,
    pub node: usize,
    /// The node at which it has finished.
    pub end: usize,
    pub accesses: Vec<Access>,
    pub uses: Uses,
    /// The steps of its regions.
    pub bodies: Vec<Vec<Step>>,
    /// Set for a sequential loop: its iteration, and how many regions enclose it.
    pub iteration: Option<(Symbol, usize)>,
    /// The steps of the same block that it waits for, in this iteration and in the earlier ones.
    pub after: Vec<usize>,
    pub carried: Vec<usize>,
    /// Whether no step of the same iteration waits for it.
    pub last: bool,
}

impl Step {
    pub fn is_barrier(&self) -> bool {
        self.accesses.iter().any(|access| access.root == Root::ANY)
    }
}

pub(super) struct Walker<'a> {
    pub program: &'a Program,
    pub facts: Facts<'a>,
    pub nodes: Vec<Node<'a>>,
    /// The roots that stand for each channel's gets and puts.
    pub channels: FxHashMap<&'a str, [Root; 2]>,
    /// Functions that may touch more than their arguments.
    pub uncontained: FxHashSet<&'a str>,
    pub regions: FxHashSet<Arc<Region>>,
    called: FxHashSet<&'a str>,
    globals: FxHashMap<&'a str, Root>,
    /// For each value, the steps that must finish before it can be used.
    producers: Vec<Uses>,
    see_through_views: bool,
    function: &'a str,
    parent: Option<usize>,
    depth: usize,
    /// How often the current block runs, as far as that is known.
    repeats: u64,
}

impl<'a> Walker<'a> {
    pub fn new(program: &'a Program, see_through_views: bool) -> Self {
        let mut called = FxHashSet::default();
        let mut uncontained = FxHashSet::default();
        for function in &program.functions {
            function.body.walk(&mut |op| {
                let reaches_out = match &op.kind {
                    Kind::Call { callee, .. } => {
                        called.insert(callee.as_str());
                        program.function(callee).is_none_or(|callee| callee.defined)
                    }
                    Kind::Other { name, .. } => !is_contained(name),
                    Kind::View(view) => matches!(view, View::Reinterpret(_) | View::Metadata(_)),
                    kind => matches!(
                        kind,
                        Kind::Put { .. }
                            | Kind::Get { .. }
                            | Kind::Global(_)
                            | Kind::Dma { .. }
                            | Kind::Dealloc(_)
                    ),
                };
                uncontained.extend(reaches_out.then_some(function.name.as_str()));
            });
        }
        Self {
            program,
            facts: Facts::new(program),
            nodes: Vec::new(),
            channels: FxHashMap::default(),
            uncontained,
            regions: FxHashSet::default(),
            called,
            globals: FxHashMap::default(),
            producers: vec![Uses::new(); program.value_count()],
            see_through_views,
            function: "",
            parent: None,
            depth: 0,
            repeats: 1,
        }
    }

    pub fn function(&mut self, function: &'a Function) -> Vec<Step> {
        self.function = &function.name;
        for &argument in &function.body.arguments {
            self.facts.set_integer(argument, None);
            // A caller may pass one buffer twice, so a callee's arguments stay unknown.
            if self.is_buffer(argument) && !self.called.contains(self.function) {
                let root = self.facts.new_root(0);
                self.facts.set_root(argument, root);
            }
        }
        self.block(&function.body)
    }

    fn is_buffer(&self, value: Value) -> bool {
        self.program.type_of(value).as_memref().is_some()
    }

    /// The producers of `values`. Tokens that are only passed on are not waited for.
    fn uses(&self, values: &[Value]) -> Uses {
        let data = values.iter().filter(|&&value| *self.program.type_of(value) != Type::Token);
        let mut uses: Uses =
            data.flat_map(|value| &self.producers[value.index()]).copied().collect();
        uses.sort_unstable();
        uses.dedup();
        uses
    }

    fn node(&mut self, op: &'a str, line: u32, end: bool, cost: u64) -> usize {
        let id = self.nodes.len();
        let cost = cost.saturating_mul(self.repeats);
        self.nodes.push(Node {
            id,
            op,
            line,
            function: self.function,
            parent: self.parent,
            end,
            cost,
        });
        id
    }

    fn step(
        &mut self,
        (op, line): (&'a str, u32),
        position: usize,
        form: Form,
        accesses: Vec<Access>,
        uses: Uses,
    ) -> Step {
        let sizes = accesses.iter().filter_map(|access| access.region.size());
        let node = self.node(op, line, false, sizes.fold(1, u64::saturating_add));
        let bodies = Vec::new();
        let after = Vec::new();
        let carried = Vec::new();
        Step {
            position,
            form,
            node,
            end: node,
            accesses,
            uses,
            bodies,
            iteration: None,
            after,
            carried,
            last: false,
        }
    }

    /// Makes the thread of control wait, if there is anything to wait for.
    fn pause(
        &mut self,
        steps: &mut Vec<Step>,
        position: usize,
        line: u32,
        accesses: Vec<Access>,
        uses: Uses,
    ) -> Uses {
        if accesses.is_empty() && uses.is_empty() {
            return uses;
        }
        steps.push(self.step(("air.wait_all", line), position, Form::Blocking, accesses, uses));
        smallvec![(self.nodes.len() - 1, EdgeKind::Value)]
    }

    fn block(&mut self, block: &'a Block) -> Vec<Step> {
        let mut steps = Vec::new();
        for (position, op) in block.ops.iter().enumerate() {
            let uses = self.uses(&op.operands());
            let mut step = match &op.kind {
                Kind::View(view) => {
                    self.view(op, view, position, uses, &mut steps);
                    continue;
                }
                _ if !op.regions.is_empty() => self.structured(op, position, uses, &mut steps),
                _ => match self.leaf(op, position, uses) {
                    Some(step) => step,
                    None => continue,
                },
            };
            step.uses
                .extend(op.after.iter().flat_map(|token| &self.producers[token.index()]).copied());
            if let Some(token) = op.token {
                self.producers[token.index()] = smallvec![(step.node, EdgeKind::Token)];
            }
            let allocates = self.nodes[step.node].op == "memref.alloc";
            let kind = if allocates { EdgeKind::Allocation } else { EdgeKind::Value };
            for &result in &op.results {
                // A loop's own token may be signalled before the loop has finished.
                if *self.program.type_of(result) != Type::Token {
                    self.producers[result.index()] = smallvec![(step.node, kind)];
                }
            }
            steps.push(step);
        }
        steps
    }

    fn view(
        &mut self,
        op: &'a Op,
        view: &View,
        position: usize,
        mut uses: Uses,
        steps: &mut Vec<Step>,
    ) {
        let result = op.results[0];
        op.results[1..].iter().for_each(|&number| self.facts.set_integer(number, None));
        if !self.see_through_views {
            let root = self.facts.new_root(self.depth);
            return self.facts.set_root(result, root);
        }
        if let View::Reshape { source, shape } = *view {
            // Only a dynamic size is read from the shape operand.
            let sizes = self.program.type_of(result).as_memref().and_then(|m| m.shape.as_ref());
            if sizes.is_some_and(|sizes| !sizes.contains(&None)) {
                uses = self.uses(&[source]);
            } else {
                let root = self.facts.view_of(shape).root;
                let read =
                    Access::whole(root, if root == Root::ANY { Mode::Write } else { Mode::Read });
                uses = self.pause(steps, position, op.line, vec![read], uses);
            }
        }
        self.facts.set_view(result, self.facts.view(view, result));
        op.results.iter().for_each(|result| self.producers[result.index()] = uses.clone());
    }

    fn leaf(&mut self, op: &'a Op, position: usize, uses: Uses) -> Option<Step> {
        let accesses = self.accesses(op);
        match (&op.kind, &op.results[..]) {
            (Kind::Alloc { .. }, &[result]) => {
                let root = self.facts.new_root(self.depth);
                self.facts.set_root(result, root);
            }
            (Kind::Global(name), &[result]) => {
                let root = *self.globals.entry(name).or_insert_with(|| self.facts.new_root(0));
                self.facts.set_root(result, root);
            }
            (_, results) => {
                results.iter().for_each(|&r| self.facts.set_integer(r, self.facts.evaluate(op)))
            }
        }
        if accesses.is_none() && uses.is_empty() {
            return None;
        }
        let untyped =
            op.results.iter().any(|&result| *self.program.type_of(result) == Type::Unknown);
        let form = match &op.kind {
            Kind::WaitAll if op.token.is_none() => Form::Blocking,
            Kind::WaitAll | Kind::Dma { .. } | Kind::Put { .. } | Kind::Get { .. } => Form::Native,
            Kind::Alloc { stack: true, .. } => Form::Blocking,
            Kind::Other { name, .. } if untyped || !is_contained(name) => Form::Blocking,
            _ => Form::Wrapped,
        };
        Some(self.step((op.name(), op.line), position, form, accesses.unwrap_or_default(), uses))
    }
}
