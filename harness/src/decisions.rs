//! Compares what two propagations decided for each value of one program.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use shardcheck_ir::{Function, Module, OpKind, Sharding, Value};

/// The attribute by which an op is known again, however a propagation has copied or moved it.
const TAG: &str = "shardcheck.op";

/// A program whose ops can be followed through propagation.
pub struct Tagged {
    /// What to propagate.
    pub program: Module,
    /// By tag: the line and a name for each result.
    ops: Vec<(u32, Vec<String>)>,
}

/// A value with two different shardings. An op in a function with several callers may have several.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Difference {
    pub line: u32,
    pub value: String,
    pub shardings: [String; 2],
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ValueKey {
    Argument(usize),
    Op { tag: usize, result: usize },
    Result(usize),
}

fn name(function: &Function, value: Value) -> String {
    let given = function.values[value.index()].name.as_ref();
    given.map_or("a value".into(), |name| format!("%{name}"))
}

/// Where the axes went, without what only steers propagation.
fn show(module: &Module, sharding: Option<&Sharding>) -> String {
    let splits = |one: &&Sharding| {
        one.dims.iter().any(|dim| !dim.axes.is_empty()) || !one.unreduced.is_empty()
    };
    let Some(mut sharding) = sharding.filter(splits).cloned() else { return "replicated".into() };
    for dim in &mut sharding.dims {
        dim.open = false;
        dim.priority = None;
    }
    sharding.replicated.clear();
    module.show(&sharding).to_string()
}

fn decisions(module: &Module) -> BTreeMap<ValueKey, BTreeSet<String>> {
    let mut all = BTreeMap::<_, BTreeSet<_>>::new();
    let mut add = |key, sharding| _ = all.entry(key).or_default().insert(show(module, sharding));
    if let Some(entry) = module.entry().map(|entry| module.function(entry)) {
        let arguments = entry.body.arguments.iter().enumerate();
        let results = entry.results.iter().enumerate();
        arguments.for_each(|(at, &value)| add(ValueKey::Argument(at), entry.sharding(value)));
        results.for_each(|(at, result)| add(ValueKey::Result(at), result.sharding.as_ref()));
    }
    for function in &module.functions {
        function.body.walk(&mut |op| {
            let Some(tag) = op.attribute(TAG).and_then(|tag| tag.trim_matches('"').parse().ok())
            else {
                return;
            };
            let results = op.results.iter().enumerate();
            results.for_each(|(result, &value)| {
                add(ValueKey::Op { tag, result }, function.sharding(value))
            });
        });
    }
    all
}

impl Tagged {
    /// Tags the ops that compute. Shardy's own ops, and values made only of constants and scalars,
    /// are left out, since a propagation may split, merge or rewrite them freely.
    pub fn new(mut program: Module) -> Self {
        let mut ops = Vec::new();
        for function in &mut program.functions {
            let mut body = std::mem::take(&mut function.body);
            let mut constant = vec![false; function.values.len()];
            body.walk_mut(&mut |op| {
                let is_scalar =
                    |value: Value| function.ty(value).as_tensor().is_some_and(|ty| ty.rank() == 0);
                let from_constants =
                    op.operands.iter().all(|&value| constant[value.index()] || is_scalar(value));
                if from_constants && op.regions.is_empty() {
                    op.results.iter().for_each(|result| constant[result.index()] = true);
                } else if !op.kind.name().starts_with("sdy.")
                    && !matches!(op.kind, OpKind::Call { .. })
                {
                    op.attributes.push((TAG.into(), format!("\"{}\"", ops.len())));
                    let label = |&value| format!("{} ({})", name(function, value), op.kind.name());
                    ops.push((op.origin.position.line, op.results.iter().map(label).collect()));
                }
            });
            function.body = body;
        }
        Self { program, ops }
    }

    /// The values that both propagated programs still have, and on which they differ; and how many
    /// values were compared.
    pub fn compare(&self, propagated: [&Module; 2]) -> (Vec<Difference>, usize) {
        let [ours, theirs] = propagated.map(decisions);
        let entry = self.program.entry().map(|entry| self.program.function(entry));
        let pairs: Vec<_> =
            ours.iter().filter_map(|(key, one)| Some((*key, [one, theirs.get(key)?]))).collect();
        let describe = |&(key, both): &(ValueKey, [&BTreeSet<String>; 2])| {
            let (line, value) = match key {
                ValueKey::Op { tag, result } => {
                    (self.ops.get(tag)?.0, self.ops[tag].1.get(result)?.clone())
                }
                ValueKey::Argument(at) => {
                    (entry?.origin.position.line, name(entry?, *entry?.body.arguments.get(at)?))
                }
                ValueKey::Result(at) => (entry?.origin.position.line, format!("result {at}")),
            };
            let shardings = both.map(|all| Vec::from_iter(all.iter().cloned()).join(" and "));
            Some(Difference { line, value, shardings })
        };
        (
            pairs.iter().filter(|(_, both)| both[0] != both[1]).filter_map(describe).collect(),
            pairs.len(),
        )
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { line, value, shardings: [ours, theirs] } = self;
        writeln!(f, "line {line}: {value}\n  - {theirs}\n  + {ours}")
    }
}
