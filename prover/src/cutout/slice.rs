//! The ops that lead from some values to another, as a program of their own.

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ops::Collective;
use shardcheck_ir::{
    Definitions, Function, FunctionId, FunctionResult, Literal, Module, Op, OpKind, Value,
    ValueInfo,
};

/// The most ops in a slice, not counting those in regions and callees.
const MAX_OPS: usize = 300;

/// What a slice does on reaching a value.
pub enum Leaf {
    /// It becomes the argument with this number.
    Argument(usize),
    Constant(Literal),
}

pub struct Slice<'m> {
    function: &'m Function,
    pub leaves: Vec<(Value, Leaf)>,
    /// Each after those that it reads.
    ops: Vec<&'m Op>,
    root: Value,
}

/// Where a step lies in the per-device program.
#[derive(Clone, Debug)]
pub struct Span {
    function: String,
    end: Value,
    /// The values that are computed with on some way to the end, and not just moved.
    consumed: FxHashSet<Value>,
}

impl Span {
    /// Whether this step could give the right values although the `other`, within it, does not.
    pub fn can_hide(&self, other: &Self) -> bool {
        self.function == other.function && self.consumed.contains(&other.end)
    }
}

/// How many of its first operands an op only moves.
fn moved(op: &Op) -> usize {
    use OpKind::*;
    match &op.kind {
        BroadcastInDim { .. } | Reshape | Transpose { .. } | Reverse { .. } | Slice(_) => 1,
        Pad(_) | Concatenate { .. } | OptimizationBarrier => op.operands.len(),
        Collective(collective) if !collective.reduces() => 1,
        _ => 0,
    }
}

impl<'m> Slice<'m> {
    /// Goes back from `root` until `leaf` ends each path. It is told whether an op defines the value.
    pub fn of(
        definitions: &Definitions<'m>,
        root: Value,
        mut leaf: impl FnMut(Value, Option<&Op>) -> Option<Leaf>,
    ) -> Option<Self> {
        let function = definitions.function;
        let mut slice = Self { function, leaves: Vec::new(), ops: Vec::new(), root };
        let mut seen = FxHashSet::default();
        let mut entered = 0;
        let mut pending = vec![(root, false)];
        while let Some((value, is_ready)) = pending.pop() {
            let op = definitions.op(value);
            if is_ready {
                slice.ops.extend(op);
            } else if seen.contains(&value) {
            } else if let Some(leaf) = (value != root).then(|| leaf(value, op)).flatten() {
                seen.insert(value);
                slice.leaves.push((value, leaf));
            } else {
                let op = op.filter(|_| entered < MAX_OPS)?;
                entered += 1;
                // One result of an op cannot be an argument while another is computed.
                op.results.iter().all(|&result| seen.insert(result)).then_some(())?;
                pending.push((value, true));
                pending.extend(op.operands.iter().chain(&op.captures()).map(|&it| (it, false)));
            }
        }
        Some(slice)
    }

    pub fn span(&self) -> Span {
        let mut consumed = FxHashSet::default();
        for op in self.ops.iter().rev() {
            let is_consumed = op.results.iter().any(|it| consumed.contains(it));
            consumed.extend(op.operands.iter().skip(if is_consumed { 0 } else { moved(op) }));
            consumed.extend(op.captures());
        }
        Span { function: self.function.name.clone(), end: self.root, consumed }
    }

    pub fn arguments(&self) -> impl Iterator<Item = (usize, Value)> {
        self.leaves.iter().filter_map(|(value, leaf)| match leaf {
            Leaf::Argument(number) => Some((*number, *value)),
            Leaf::Constant(_) => None,
        })
    }

    /// It keeps positions, and nothing else that tells one layer's step from the next one's.
    /// `None` unless each of `count` arguments is read.
    pub fn module(&self, whole: &Module, count: usize) -> Option<Module> {
        let mut main = Function::new("main", true);
        let mut numbers = FxHashMap::default();
        let info = |value: Value| {
            ValueInfo::new(self.function.ty(value).clone(), self.function.sharding(value).cloned())
        };
        for number in 0..count {
            let mut own = self.arguments().filter(|it| it.0 == number).map(|it| it.1).peekable();
            let argument = main.new_value(self.function.ty(*own.peek()?).clone(), None);
            numbers.extend(own.map(|value| (value, argument)));
            main.body.arguments.push(argument);
        }
        for (value, leaf) in &self.leaves {
            if let Leaf::Constant(literal) = leaf {
                main.body.ops.push(Op::new(OpKind::Constant(literal.clone()), &[], &[*value]));
            }
        }
        main.body.ops.extend(self.ops.iter().copied().cloned());
        main.body.returns.push(self.root);
        main.results.push(FunctionResult::new(self.function.ty(self.root).clone(), None));
        let arguments = std::mem::take(&mut main.body.arguments);
        let values = &mut main.values;
        let mut renumber = |value: &mut Value| {
            *value = *numbers.entry(*value).or_insert_with(|| {
                values.push(info(*value));
                Value(values.len() as u32 - 1)
            });
        };
        main.body.walk_regions_mut(&mut |region| {
            let results = region.ops.iter_mut().flat_map(|op| &mut op.results);
            region.arguments.iter_mut().chain(results).for_each(&mut renumber);
        });
        main.body.walk_uses_mut(&mut renumber);
        main.body.arguments = arguments;
        Some(with_callees(main, whole))
    }
}

fn with_callees(main: Function, whole: &Module) -> Module {
    let mut module = Module::default();
    module.partitions = whole.partitions;
    module.replicas = whole.replicas;
    module.meshes.clone_from(&whole.meshes);
    module.aliases.clone_from(&whole.aliases);
    let mut callees: Vec<FunctionId> = Vec::new();
    let mut next = Some(main);
    while let Some(mut function) = next {
        for value in &mut function.values {
            (value.name, value.location) = (None, None);
        }
        function.origin.location = None;
        function.body.walk_mut(&mut |op| {
            op.origin.location = None;
            match &mut op.kind {
                OpKind::Collective(Collective::Permute { channel_id, .. }) => {
                    *channel_id = channel_id.signum();
                }
                OpKind::Collective(collective) => {
                    let all = collective.participants_mut().into_iter();
                    all.for_each(|it| it.channel_id = it.channel_id.signum());
                }
                _ => {}
            }
            for callee in op.kind.callees_mut() {
                let at = callees.iter().position(|it| it == callee).unwrap_or(callees.len());
                callees.extend((at == callees.len()).then_some(*callee));
                *callee = FunctionId(at as u32 + 1);
            }
        });
        module.functions.push(function);
        next = callees.get(module.functions.len() - 1).map(|&id| {
            let mut callee = whole.function(id).clone();
            callee.name = format!("callee_{}", module.functions.len());
            callee.public = false;
            callee
        });
    }
    module
}
