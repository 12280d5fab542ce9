//! A target that spoils the engine's output in one way, to measure what the harness can find.

use std::collections::{HashMap, HashSet};

use shardcheck::campaign::Programs;
use shardcheck::check::{Options, Outcome, Verdict, check};
use shardcheck::target::{Failure, Settings, Spec, Target};
use shardcheck_engine::{buffers, deps};
use shardcheck_ir::ops::{BinaryOp, Collective, ReplicaGroups};
use shardcheck_ir::{ElementType, Function, Literal, Module, Op, OpKind, PerDevice, Value};
use shardcheck_oracle::races;

/// What is known of a function's values before any is touched.
pub struct Facts {
    function: Function,
    definitions: HashMap<Value, Op>,
    /// Those computed from the device's number and constants alone.
    by_device: HashSet<Value>,
}

impl Facts {
    fn of(function: &Function) -> Self {
        let mut definitions = HashMap::new();
        let mut by_device = HashSet::new();
        let mut fixed = HashSet::new();
        function.body.walk(&mut |op| {
            definitions.extend(op.results.iter().map(|&value| (value, op.clone())));
            if op.regions.is_empty() && op.operands.iter().all(|value| fixed.contains(value)) {
                fixed.extend(op.results.iter().copied());
                if op.kind == OpKind::PartitionId
                    || op.operands.iter().any(|it| by_device.contains(it))
                {
                    by_device.extend(op.results.iter().copied());
                }
            }
        });
        Self { function: function.clone(), definitions, by_device }
    }

    fn is_made_by(&self, value: Value, holds: fn(&OpKind) -> bool) -> bool {
        self.definitions.get(&value).is_some_and(|op| holds(&op.kind))
    }

    /// Whether `value` is computed from an op for which `holds`.
    fn comes_from(&self, value: Value, holds: &dyn Fn(&Op) -> bool) -> bool {
        let mut pending = vec![value];
        let mut met = HashSet::new();
        while let Some(value) = pending.pop() {
            match self.definitions.get(&value).filter(|_| met.insert(value)) {
                Some(op) if holds(op) => return true,
                Some(op) => pending.extend(&op.operands),
                None => {}
            }
        }
        false
    }

    /// Whether an op for which `holds` uses a result of `op`.
    fn feeds(&self, op: &Op, holds: impl Fn(&Op) -> bool) -> bool {
        self.definitions.values().any(|user| user.operands.contains(&op.results[0]) && holds(user))
    }

    /// For a `select` by device: whether it also goes by place, as a mask does.
    fn selects_by_place(&self, op: &Op) -> Option<bool> {
        (op.kind == OpKind::Select && self.by_device.contains(&op.operands[0]))
            .then(|| self.comes_from(op.operands[0], &|op| is_iota(&op.kind)))
    }
}

fn is_iota(kind: &OpKind) -> bool {
    matches!(kind, OpKind::Iota { .. })
}

/// Makes an op hand on one of its operands.
fn skip(op: &mut Op, operand: usize) {
    *op = Op::new(OpKind::Convert, &[op.operands[operand]], &op.results);
}

fn groups<'a>(op: &'a mut Op, name: &str) -> Option<&'a mut Vec<Vec<usize>>> {
    match &mut op.kind {
        OpKind::Collective(collective) if collective.name().ends_with(name) => {
            match &mut collective.participants_mut()?.replica_groups {
                ReplicaGroups::Listed(groups) => Some(groups),
                _ => None,
            }
        }
        _ => None,
    }
}

fn reverse_groups(op: &mut Op, name: &str) -> Option<()> {
    groups(op, name).map(|groups| groups.iter_mut().for_each(|group| group.reverse()))
}

fn pairs(op: &mut Op) -> Option<&mut Vec<(usize, usize)>> {
    match &mut op.kind {
        OpKind::Collective(Collective::Permute { source_target_pairs, .. }) => {
            Some(source_target_pairs)
        }
        _ => None,
    }
}

/// `None` where the op is not one that this fault touches.
type Spoil = fn(&mut Op, &Facts) -> Option<()>;

#[derive(Clone, Copy)]
pub enum Fault {
    /// In the first op of the per-device program that it fits.
    Output(Spoil),
    /// The engine is made to see another program, and so gives the output of a wrong analysis.
    Analysis(Spoil),
    DeviceOrder,
    DependencyEdge,
}

pub const FAULTS: &[(&str, Fault)] = &[
    (
        "lost all-reduce",
        Fault::Output(|op, _| groups(op, "all_reduce").map(drop).map(|()| skip(op, 0))),
    ),
    ("wrong reducer", Fault::Output(wrong_reducer)),
    ("wrong groups", Fault::Output(mix_groups)),
    ("gathered backwards", Fault::Output(|op, _| reverse_groups(op, "all_gather"))),
    ("scattered backwards", Fault::Output(|op, _| reverse_groups(op, "reduce_scatter"))),
    ("all-to-all backwards", Fault::Output(|op, _| reverse_groups(op, "all_to_all"))),
    (
        "permute backwards",
        Fault::Output(|op, _| {
            pairs(op).map(|all| all.iter_mut().for_each(|pair| *pair = (pair.1, pair.0)))
        }),
    ),
    ("lost message", Fault::Output(|op, _| pairs(op).filter(|all| all.len() > 1)?.pop().map(drop))),
    ("offset off by one", Fault::Output(shift_offset)),
    ("halo off by one", Fault::Output(shift_halo)),
    ("lost mask", Fault::Output(|op, facts| facts.selects_by_place(op)?.then(|| skip(op, 1)))),
    (
        "first shard's term on all",
        Fault::Output(|op, facts| (!facts.selects_by_place(op)?).then(|| skip(op, 1))),
    ),
    ("lost clamp", Fault::Output(lose_clamp)),
    ("iota without its offset", Fault::Output(lose_iota_offset)),
    ("f32 sent as bf16", Fault::Output(round_sum)),
    ("shifted iota as a batch dimension", Fault::Analysis(overlook_shift)),
    ("device order ignored", Fault::DeviceOrder),
    ("lost dependency edge", Fault::DependencyEdge),
];

fn wrong_reducer(op: &mut Op, _: &Facts) -> Option<()> {
    groups(op, "all_reduce")?;
    let combiner = &mut op.regions[0].ops.first_mut()?.kind;
    (*combiner == OpKind::Binary(BinaryOp::Maximum))
        .then(|| *combiner = OpKind::Binary(BinaryOp::Minimum))
}

fn mix_groups(op: &mut Op, _: &Facts) -> Option<()> {
    let [first, second, ..] = &mut groups(op, "all_reduce")?[..] else { return None };
    std::mem::swap(first.first_mut()?, second.last_mut()?);
    Some(())
}

/// The last device's entry in a table of offsets.
fn shift_offset(op: &mut Op, facts: &Facts) -> Option<()> {
    let is_table = !op.results.is_empty()
        && facts.feeds(op, |user| {
            user.kind == OpKind::DynamicSlice && facts.by_device.contains(&user.results[0])
        });
    let OpKind::Constant(table) = &mut op.kind else { return None };
    let count = Some(table.ty().elements()).filter(|&count| is_table && count > 1)?;
    let entries = (0..count).map(|at| Some(table.integer(at)? - i128::from(at == count - 1)));
    *table = Literal::from_integers(table.ty().clone(), entries.collect::<Option<Vec<_>>>()?);
    Some(())
}

fn shift_halo(op: &mut Op, facts: &Facts) -> Option<()> {
    let is_sent = !op.results.is_empty()
        && facts
            .feeds(op, |user| matches!(user.kind, OpKind::Collective(Collective::Permute { .. })));
    let OpKind::Slice(slice) = &mut op.kind else { return None };
    let dim = slice.start_indices.iter().position(|&start| start > 0).filter(|_| is_sent)?;
    slice.start_indices[dim] -= 1;
    slice.limit_indices[dim] -= 1;
    Some(())
}

/// The clamp of an index that is then counted from a shard's first element.
fn lose_clamp(op: &mut Op, facts: &Facts) -> Option<()> {
    let rebases = |user: &Op| {
        user.kind == OpKind::Binary(BinaryOp::Subtract)
            && facts.by_device.contains(&user.operands[1])
    };
    (op.kind == OpKind::Clamp && facts.feeds(op, rebases)).then(|| skip(op, 1))
}

fn lose_iota_offset(op: &mut Op, facts: &Facts) -> Option<()> {
    let adds_offset =
        op.kind == OpKind::Binary(BinaryOp::Add) && facts.by_device.contains(&op.operands[1]);
    (adds_offset && facts.is_made_by(op.operands[0], is_iota)).then(|| skip(op, 0))
}

fn round_sum(op: &mut Op, facts: &Facts) -> Option<()> {
    groups(op, "all_reduce")?;
    let region = &mut op.regions[0];
    let sum = region.ops.first().filter(|op| op.kind == OpKind::Binary(BinaryOp::Add))?.results[0];
    facts.function.ty(sum).as_tensor().filter(|ty| ty.element == ElementType::F32)?;
    // `plant` has added a scalar f32 at the end of the function's values.
    let rounded = Value(facts.function.values.len() as u32 - 1);
    region.ops.push(Op::new(
        OpKind::ReducePrecision { exponent_bits: 8, mantissa_bits: 7 },
        &[sum],
        &[rounded],
    ));
    region.returns = vec![rounded];
    Some(())
}

fn overlook_shift(op: &mut Op, facts: &Facts) -> Option<()> {
    let shifts = matches!(op.kind, OpKind::Binary(BinaryOp::Add | BinaryOp::Subtract))
        && facts.is_made_by(op.operands[0], is_iota);
    let indexes = |user: &Op| {
        let split = |value| facts.function.sharding(value).into_iter().flat_map(|it| &it.dims);
        matches!(user.kind, OpKind::Gather(_) | OpKind::Scatter(_))
            && split(user.operands[0]).any(|dim| !dim.axes.is_empty())
            && facts.comes_from(user.operands[user.results.len()], &|it| it.results == op.results)
    };
    (shifts && facts.definitions.values().any(indexes)).then(|| skip(op, 0))
}

fn plant(module: &mut Module, spoil: Spoil) {
    let mut planted = false;
    for function in &mut module.functions {
        function.new_value(shardcheck_ir::Type::tensor(&[], ElementType::F32), None);
        let facts = Facts::of(function);
        function.body.walk_mut(&mut |op| planted = planted || spoil(op, &facts).is_some());
    }
}

pub struct Planted {
    engine: Box<dyn Target + Send>,
    fault: Fault,
}

impl Target for Planted {
    fn name(&self) -> String {
        "planted".into()
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        let mut seen = program.clone();
        if let Fault::Analysis(spoil) = self.fault {
            seen =
                shardcheck_engine::propagate(seen, &Default::default()).unwrap_or(program.clone());
            plant(&mut seen, spoil);
        }
        let mut partition = self.engine.compile(&seen)?;
        match self.fault {
            Fault::Output(spoil) => plant(&mut partition.module, spoil),
            Fault::DeviceOrder => {
                partition.layouts.meshes.iter_mut().for_each(|mesh| mesh.device_ids.clear())
            }
            Fault::Analysis(_) | Fault::DependencyEdge => {}
        }
        shardcheck_ir::verify(&partition.module).expect("a planted fault leaves the program valid");
        Ok(partition)
    }
}

impl Planted {
    pub fn new(fault: Fault) -> Self {
        Self { engine: Spec::Engine.open(&Settings::default()).unwrap(), fault }
    }

    pub fn check(&mut self, program: &Module) -> shardcheck::Result<Outcome> {
        let outcome = check(program, self, &Options::default())?;
        if !matches!(self.fault, Fault::DependencyEdge) || outcome.verdict != Verdict::Agree {
            return Ok(outcome);
        }
        let lowered = buffers::lower(&self.compile(program).unwrap().module).unwrap();
        let mut asynchronous = deps::build(&lowered.program).asynchronous();
        let ops = asynchronous.functions.iter_mut().flat_map(|function| &mut function.body.ops);
        if let Some(op) = ops.into_iter().find(|op| op.token.is_some() && op.after.len() > 1) {
            op.after.remove(0);
        }
        Ok(match races::check(&asynchronous, races::DEFAULT_BUDGET).verdict {
            races::Outcome::Race => Outcome::new(Verdict::Race, "dependency graph", Vec::new()),
            _ => outcome,
        })
    }

    /// The first program of a campaign that shows the fault, and on which the engine itself is right.
    pub fn first_finding(&mut self, seed: u64, most: u64) -> Option<(u64, Module, Outcome)> {
        let mut programs = Programs::default();
        programs.seed = seed;
        (0..most).find_map(|index| {
            let program = programs.get(index);
            let outcome =
                Some(self.check(&program).unwrap()).filter(|it| it.verdict.is_finding())?;
            let unspoilt = check(&program, &mut *self.engine, &Options::default()).unwrap();
            (unspoilt.verdict == Verdict::Agree).then_some((index, program, outcome))
        })
    }
}
