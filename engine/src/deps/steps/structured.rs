//! The step of an op with regions, which stands for all that its bodies do.

use rustc_hash::FxHashSet;
use shardcheck_ir::buffer::{Block, Bounds, Kind, Level, Op, Value};

use super::{Form, Step, Uses, Walker};
use crate::deps::EdgeKind;
use crate::deps::access::{Access, Mode};
use crate::deps::linear::{Linear, Symbol, UNBOUNDED};
use crate::deps::views::Root;

impl<'a> Walker<'a> {
    pub(super) fn structured(
        &mut self,
        op: &'a Op,
        position: usize,
        mut uses: Uses,
        steps: &mut Vec<Step>,
    ) -> Step {
        let is_execute = matches!(op.kind, Kind::Execute);
        let form = match op.kind {
            Kind::Execute | Kind::Hierarchy { .. } => Form::Native,
            Kind::Parallel { .. } if op.regions[1..].iter().any(|r| self.names_buffer(r)) => {
                Form::Wrapped
            }
            _ => Form::Structured,
        };
        // Bounds, conditions and yielded values are for the thread of control itself.
        if form == Form::Structured {
            uses = self.pause(steps, position, op.line, Vec::new(), uses);
        }
        let label = match &op.regions[0].ops[..] {
            [only] if is_execute && !matches!(only.kind, Kind::View(_)) => only,
            _ => op,
        };
        let mut step = self.step((label.name(), label.line), position, form, Vec::new(), uses);
        let first_symbol = self.facts.symbol_count;
        let outer = (self.parent, self.depth, self.repeats);
        let counters = self.bind(op);
        if let Kind::For { .. } = op.kind {
            step.iteration = Some((counters[0], self.depth));
            let count = Some(counters[0].count).filter(|&count| count < UNBOUNDED);
            self.repeats = self.repeats.saturating_mul(count.unwrap_or(1) as u64);
        }
        (self.parent, self.depth) = (Some(step.node), self.depth + usize::from(!is_execute));
        let divided = matches!(op.kind, Kind::Parallel { .. }) && form == Form::Structured;
        for region in &op.regions[..if divided { 1 } else { op.regions.len() }] {
            let mut body = self.block(region);
            let yielded = self.uses(&region.yields);
            self.pause(&mut body, region.ops.len(), op.line, Vec::new(), yielded);
            step.bodies.push(body);
        }
        (self.parent, self.depth, self.repeats) = outer;
        self.summarise(&mut step, if is_execute { u32::MAX } else { first_symbol });

        let concurrent =
            !matches!(op.kind, Kind::For { .. } | Kind::Hierarchy { level: Level::Launch, .. });
        if concurrent && counters.iter().any(|counter| counter.count > 1) {
            self.fence(&mut step);
        }
        for (number, &result) in op.results.iter().enumerate() {
            match is_execute {
                true => self.facts.alias(result, op.regions[0].yields[number]),
                false => self.facts.set_integer(result, None),
            }
        }
        if is_execute || form == Form::Wrapped {
            // Its body runs in order as it stands.
            step.bodies.clear();
            let inner = self.nodes.drain(step.node + 1..).map(|node| node.cost);
            self.nodes[step.node].cost = inner.fold(0, u64::saturating_add).max(1);
        } else {
            step.end = self.node(op.name(), op.line, true, 0);
        }
        step
    }

    fn names_buffer(&self, block: &Block) -> bool {
        let mut found = false;
        block.walk(&mut |op| found |= op.operands().into_iter().any(|value| self.is_buffer(value)));
        found
    }

    /// Gives the arguments of the op's body their meaning, and returns the symbols of its counters.
    fn bind(&mut self, op: &Op) -> Vec<Symbol> {
        let facts = &self.facts;
        let integers = |values: [&Value; 3]| values.map(|&value| facts.integer(value));
        let constant = |value| Some(Linear::constant(value));
        let ranges: Vec<_> = match &op.kind {
            Kind::For { bounds: Bounds::Scf { lower, upper, step }, .. } => {
                vec![integers([lower, upper, step])]
            }
            Kind::For { bounds: Bounds::Affine { lower, upper, step }, .. } => {
                vec![[facts.applied(lower), facts.applied(upper), constant(*step)]]
            }
            Kind::Parallel { lower, upper, steps, .. } => {
                (0..lower.len()).map(|d| integers([&lower[d], &upper[d], &steps[d]])).collect()
            }
            Kind::Hierarchy { sizes, .. } => {
                sizes.iter().map(|&size| [constant(0), facts.integer(size), constant(1)]).collect()
            }
            _ => Vec::new(),
        };
        let (counters, rest) = op.regions[0].arguments.split_at(ranges.len());
        let symbols =
            counters.iter().zip(ranges).map(|(&c, range)| self.facts.set_counter(c, range));
        let symbols = symbols.collect();
        match op.kind {
            Kind::Hierarchy { .. } => {
                rest.iter().zip(op.operands()).for_each(|(&a, b)| self.facts.alias(a, b))
            }
            _ => rest.iter().for_each(|&carried| self.facts.set_integer(carried, None)),
        }
        symbols
    }

    /// Gives a step all that its bodies do to the world outside, whatever their symbols' values.
    fn summarise(&self, step: &mut Step, first_symbol: u32) {
        let mut seen = FxHashSet::default();
        for inner in step.bodies.iter().flatten() {
            let outer_uses = inner
                .uses
                .iter()
                .filter(|&&(node, kind)| node < step.node && kind != EdgeKind::Token);
            step.uses.extend(outer_uses.copied());
            for access in inner.accesses.iter().filter(|a| self.facts.depth(a.root) <= self.depth) {
                let access =
                    Access { region: access.region.over_all(first_symbol).into(), ..*access };
                if seen.insert(access.clone()) {
                    step.accesses.push(access);
                }
            }
        }
        step.uses.sort_unstable();
        step.uses.dedup();
    }

    /// Concurrent instances may take turns on a shared buffer by signalling through a channel. So
    /// where both ends of a channel are inside, its transfers keep their place among such accesses.
    fn fence(&self, step: &mut Step) {
        let roots = |wanted: fn(Mode) -> bool| -> FxHashSet<Root> {
            step.accesses
                .iter()
                .filter(|access| wanted(access.mode))
                .map(|access| access.root)
                .collect()
        };
        let ends = roots(|mode| mode == Mode::Channel);
        let inside =
            self.channels.values().filter(|both| both.iter().all(|end| ends.contains(end)));
        let signals: FxHashSet<Root> = inside.flatten().copied().collect();
        let shared = roots(|mode| matches!(mode, Mode::Write | Mode::Free));
        let mut pending: Vec<&mut Step> = step.bodies.iter_mut().flatten().collect();
        while let Some(inner) = pending.pop() {
            if inner.accesses.iter().any(|access| signals.contains(&access.root)) {
                inner
                    .accesses
                    .extend(shared.iter().map(|&root| Access::whole(root, Mode::Channel)));
                pending.extend(inner.bodies.iter_mut().flatten());
            }
        }
    }
}
