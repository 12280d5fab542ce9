//! Follows a value back to the entry function's arguments, through calls, loops and branches.

use rustc_hash::FxHashSet;
use shardcheck_ir::{Function, FunctionId, Module, Op, OpKind, Value};

use crate::machine::forwards;
use crate::ops::Site;

#[derive(Clone, Copy)]
enum Definition<'m> {
    Parameter(usize),
    Result(&'m Op, usize),
    RegionArgument(&'m Op, usize),
}

/// A value of the function with this index.
type Node = (usize, Value);

pub(super) struct Flow<'m> {
    module: &'m Module,
    definitions: Vec<Vec<Option<Definition<'m>>>>,
    /// For each function, the calls of it.
    callers: Vec<Vec<(usize, &'m Op)>>,
}

impl<'m> Flow<'m> {
    pub(super) fn new(module: &'m Module) -> Self {
        let mut callers = vec![Vec::new(); module.functions.len()];
        let table = |(index, function): (usize, &'m Function)| {
            let mut table = vec![None; function.values.len()];
            let mut define = |values: &[Value], definition: &dyn Fn(usize) -> Definition<'m>| {
                values
                    .iter()
                    .enumerate()
                    .for_each(|(at, value)| table[value.index()] = Some(definition(at)));
            };
            define(&function.body.arguments, &Definition::Parameter);
            function.body.walk(&mut |op| {
                define(&op.results, &|at| Definition::Result(op, at));
                for region in &op.regions {
                    define(&region.arguments, &|at| Definition::RegionArgument(op, at));
                }
                op.kind
                    .callees()
                    .iter()
                    .for_each(|callee| callers[callee.0 as usize].push((index, op)));
            });
            table
        };
        let definitions = module.functions.iter().enumerate().map(table).collect();
        Self { module, definitions, callers }
    }

    /// The arguments that reach `value`, where `passes(op, i)` says if operand `i` of an op that
    /// computes something is worth following.
    pub(super) fn arguments(
        &self,
        function: &Function,
        value: Value,
        passes: fn(Site, usize) -> bool,
    ) -> Vec<usize> {
        let start = self.module.functions.iter().position(|other| std::ptr::eq(other, function));
        let mut pending: Vec<Node> = start.map(|start| (start, value)).into_iter().collect();
        let mut seen = FxHashSet::default();
        let mut found = Vec::new();
        while let Some((at, value)) = pending.pop() {
            let Some(definition) =
                self.definitions[at][value.index()].filter(|_| seen.insert((at, value)))
            else {
                continue;
            };
            let mut follow = |at: usize, values: &[Value], index: usize| {
                pending.extend(values.get(index).map(|&value| (at, value)))
            };
            match definition {
                Definition::Parameter(index)
                    if self.module.entry() == Some(FunctionId(at as u32)) =>
                {
                    found.push(index)
                }
                Definition::Parameter(index) => self.callers[at]
                    .iter()
                    .for_each(|(at, call)| follow(*at, &call.operands, index)),
                Definition::Result(op, index) | Definition::RegionArgument(op, index)
                    if op.kind == OpKind::While =>
                {
                    follow(at, &op.operands, index);
                    follow(at, &op.regions[1].returns, index);
                }
                Definition::RegionArgument(op, index) => follow(at, &op.operands, index),
                Definition::Result(op, index) => match &op.kind {
                    OpKind::Call { callee } | OpKind::Composite { decomposition: callee, .. } => {
                        follow(
                            callee.0 as usize,
                            &self.module.function(*callee).body.returns,
                            index,
                        );
                    }
                    OpKind::If
                    | OpKind::Case
                    | OpKind::ManualComputation(_)
                    | OpKind::NamedComputation { .. } => {
                        op.regions.iter().for_each(|region| follow(at, &region.returns, index));
                    }
                    _ if forwards(Site { function: &self.module.functions[at], op }) => {
                        follow(at, &op.operands, index)
                    }
                    _ => {
                        let site = Site { function: &self.module.functions[at], op };
                        let is_tensor = |which: usize| {
                            site.function.ty(op.operands[which]).as_tensor().is_some()
                        };
                        let followed = (0..op.operands.len())
                            .filter(|&which| is_tensor(which) && passes(site, which));
                        followed.for_each(|which| follow(at, &op.operands, which));
                    }
                },
            }
        }
        found
    }
}
