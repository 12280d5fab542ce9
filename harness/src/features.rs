//! What kind of program this is, without its sizes: its ops, their features, and how they are sharded.

use std::collections::BTreeSet;

use shardcheck_ir::ops::WindowDim;
use shardcheck_ir::{ElementType, Function, Module, Op, OpKind, Region, Sharding, Value};
use shardcheck_reports::{Outcome, Signature};

use crate::drivers::{switches, xla_options};

const DEVICE_ORDER: &str = "a device order";
const UNREDUCED: &str = "unreduced axes";

/// Visits the ops that do a program's work: not constants, constraints, or the ops of a reducer.
fn each_op<'a>(region: &'a Region, visit: &mut impl FnMut(&'a Op)) {
    use OpKind::*;
    for op in &region.ops {
        if !matches!(op.kind, Constant(_) | ShardingConstraint | Reshard) {
            visit(op);
        }
        let holds_steps =
            matches!(op.kind, While | If | Case | ManualComputation(_) | NamedComputation { .. });
        if holds_steps && !op.is_scan() {
            op.regions.iter().for_each(|inner| each_op(inner, visit));
        }
    }
}

/// How many ops do a program's work. Constants, constraints and the ops of a reducer or a
/// comparator do not count.
pub fn op_count(program: &Module) -> usize {
    let mut count = 0;
    program.functions.iter().for_each(|function| each_op(&function.body, &mut |_| count += 1));
    count
}

fn name(op: &Op) -> &str {
    match &op.kind {
        OpKind::Unary(_) | OpKind::Binary(_) | OpKind::Fma => "elementwise",
        OpKind::Dot(_) => "dot_general",
        OpKind::While if op.is_scan() => "scan",
        OpKind::CustomCall(_) if op.rule.is_some() => "custom_call",
        OpKind::CustomCall(call) => &call.call_target_name,
        kind => kind.name().split_once('.').map_or(kind.name(), |(_, name)| name),
    }
}

/// The names whose conditions hold.
fn holding<const N: usize>(all: [(&'static str, bool); N]) -> Vec<&'static str> {
    all.into_iter().filter(|(_, holds)| *holds).map(|(name, _)| name).collect()
}

fn window_features(window: &[WindowDim]) -> Vec<&'static str> {
    let any = |holds: fn(&WindowDim) -> bool| window.iter().any(holds);
    holding([
        ("strided", any(|dim| dim.stride > 1)),
        ("negative", any(|dim| dim.padding_low.min(dim.padding_high) < 0)),
        ("base-dilated", any(|dim| dim.base_dilation > 1)),
        ("window-dilated", any(|dim| dim.window_dilation > 1)),
        ("reversed", any(|dim| dim.reversed)),
    ])
}

/// The attributes that send a partitioner down another path.
fn features(op: &Op) -> Vec<&'static str> {
    match &op.kind {
        OpKind::Pad(pad) => holding([
            (
                "negative",
                pad.edge_padding_low.iter().chain(&pad.edge_padding_high).any(|&edge| edge < 0),
            ),
            ("interior", pad.interior_padding.iter().any(|&count| count > 0)),
        ]),
        OpKind::Slice(slice) => {
            holding([("strided", slice.strides.iter().any(|&stride| stride > 1))])
        }
        OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => {
            window_features(window)
        }
        OpKind::Convolution(conv) => {
            let groups = [
                ("feature groups", conv.feature_group_count > 1),
                ("batch groups", conv.batch_group_count > 1),
            ];
            [window_features(&conv.window), holding(groups)].concat()
        }
        OpKind::Gather(gather) => holding([("batching", !gather.operand_batching_dims.is_empty())]),
        OpKind::Scatter(scatter) => holding([
            ("batching", !scatter.input_batching_dims.is_empty()),
            ("variadic", op.results.len() > 1),
        ]),
        OpKind::Reduce { .. } | OpKind::Sort { .. } => {
            holding([("variadic", op.results.len() > 1)])
        }
        _ => Vec::new(),
    }
}

fn has_sub_axis(module: &Module, sharding: &Sharding) -> bool {
    let mut parts = sharding.dims.iter().flat_map(|dim| &dim.axes);
    parts.any(|part| *part != module.mesh(sharding.mesh).axis(part.axis as usize))
}

/// What a whole program has that few do.
pub(crate) fn rarities(program: &Module) -> Vec<&'static str> {
    let values = || program.functions.iter().flat_map(|function| &function.values);
    let results = || program.functions.iter().flat_map(|function| &function.results);
    let sharded = |holds: &dyn Fn(&Sharding) -> bool| {
        values()
            .flat_map(|value| &value.sharding)
            .chain(results().flat_map(|result| &result.sharding))
            .any(holds)
    };
    let typed = |holds: fn(ElementType) -> bool| {
        values().filter_map(|value| value.ty.as_tensor()).any(|ty| holds(ty.element))
    };
    let options = xla_options::of_program(program).into_keys();
    let options = options.filter_map(|name| switches::named(&name));
    let mut all = holding([
        (DEVICE_ORDER, program.meshes.iter().any(|mesh| mesh.device_ids.len() > 1)),
        ("sub-axes", sharded(&|sharding| has_sub_axis(program, sharding))),
        (UNREDUCED, sharded(&|sharding| !sharding.unreduced.is_empty())),
        ("complex numbers", typed(ElementType::is_complex)),
        ("other floats", typed(|element| element.is_float() && element != ElementType::F32)),
        ("other integers", typed(|element| element.is_integer() && element != ElementType::I32)),
    ]);
    all.extend(options);
    all
}

/// Those of its rarities that send a partitioner down another path, whatever the op.
pub(crate) fn oddities(program: &Module) -> Vec<&'static str> {
    let mut all = rarities(program);
    all.retain(|it| [DEVICE_ORDER, UNREDUCED].contains(it));
    all
}

/// Whether each op of `small` has one in `program` with its name and its features, and each oddity too.
pub(crate) fn has_features_of(program: &Module, small: &Module) -> bool {
    let [ops, wanted] = [program, small].map(sharded_ops);
    let is_like = |op: &Sharded, want: &Sharded| {
        op.name == want.name && want.features.iter().all(|it| op.features.contains(it))
    };
    let own = oddities(program);
    wanted.iter().all(|want| ops.iter().any(|op| is_like(op, want)))
        && oddities(small).iter().all(|it| own.contains(it))
}

/// Whether the program's part of a signature says more than the name of one op.
pub(crate) fn is_compound(program: &Module) -> bool {
    let mut count = rarities(program).len();
    for function in &program.functions {
        each_op(&function.body, &mut |op| count += 1 + features(op).len());
    }
    count > 1
}

/// Without their features.
pub(crate) fn kinds_of_op(program: &Module) -> BTreeSet<String> {
    let mut kinds = BTreeSet::new();
    for function in &program.functions {
        each_op(&function.body, &mut |op| {
            // A compiler reads the groups of all collectives alike.
            let is_collective = matches!(op.kind, OpKind::Collective(_));
            kinds.insert(if is_collective { "collective" } else { name(op) }.into());
        });
    }
    kinds
}

/// Each kind of op once, with its features: `pad(negative)`.
pub(crate) fn op_names(program: &Module) -> Vec<String> {
    let mut ops = BTreeSet::new();
    for function in &program.functions {
        each_op(&function.body, &mut |op| {
            ops.insert(match &features(op)[..] {
                [] => name(op).to_owned(),
                features => format!("{}({})", name(op), features.join(", ")),
            });
        });
    }
    Vec::from_iter(ops)
}

/// The name under which a campaign groups a finding. A compiler's message is name enough. A wrong
/// result, a hang or a signal is named after the program, which should be a reduced one:
/// `wrong-result: concatenate + pad(negative), with a device order`.
pub fn signature(program: &Module, outcome: &Outcome) -> Signature {
    let own =
        outcome.signature.clone().unwrap_or(Signature::Message(outcome.verdict, String::new()));
    if !own.is_bare() {
        return own;
    }
    Signature::Program { symptom: own.into(), ops: op_names(program), rarities: rarities(program) }
}

/// The program with the engine's decisions written on it. An op can then be cut from those that
/// gave it its shardings.
pub(crate) fn decided(program: &Module) -> Option<Module> {
    let propagate = || shardcheck_engine::propagate(program.clone(), &Default::default()).ok();
    std::panic::catch_unwind(propagate).ok()?
}

/// One op of a program whose shardings are decided.
pub(crate) struct Sharded {
    pub name: String,
    pub features: Vec<&'static str>,
    /// The kinds of sharding among its operands and results.
    pub kinds: Vec<&'static str>,
}

fn kinds(module: &Module, function: &Function, op: &Op) -> Vec<&'static str> {
    let values = || op.operands.iter().chain(&op.results).copied();
    let shardings = || values().filter_map(|value| function.sharding(value));
    let splits = |value: Value| {
        let dims = function.sharding(value).into_iter().flat_map(|sharding| &sharding.dims);
        dims.map(|dim| dim.axes.iter().map(|part| part.size as usize).product::<usize>())
    };
    let any_split = |holds: fn(usize, usize) -> bool| {
        let mut dims =
            values().flat_map(|value| function.ty(value).shape().iter().zip(splits(value)));
        dims.any(|(&length, shards)| shards > 1 && holds(length, shards))
    };
    let is_partly_replicated = |value: Value| {
        let devices = function.sharding(value).map_or(0, |it| module.mesh(it.mesh).size());
        (2..devices).contains(&splits(value).product())
    };
    let rank = |value: Value| function.ty(value).shape().len();
    let axes = |value: Value| {
        let dims = function
            .sharding(value)
            .into_iter()
            .flat_map(|sharding| sharding.dims.iter().enumerate());
        dims.flat_map(|(at, dim)| dim.axes.iter().map(move |part| (at, part)))
    };
    let differ = |a: Value, b: Value| rank(a) == rank(b) && !axes(a).eq(axes(b));
    holding([
        ("replicated", !any_split(|_, _| true)),
        ("even", any_split(usize::is_multiple_of)),
        ("uneven", any_split(|length, shards| !length.is_multiple_of(shards))),
        ("one per shard", any_split(|length, shards| length <= shards)),
        ("several axes", shardings().flat_map(|it| &it.dims).any(|dim| dim.axes.len() > 1)),
        ("sub-axis", shardings().any(|sharding| has_sub_axis(module, sharding))),
        ("partly replicated", values().any(is_partly_replicated)),
        (
            "mismatched",
            values().next().is_some_and(|first| values().any(|other| differ(first, other))),
        ),
        ("unreduced", shardings().any(|sharding| !sharding.unreduced.is_empty())),
    ])
}

pub(crate) fn sharded_ops(decided: &Module) -> Vec<Sharded> {
    let mut all = Vec::new();
    for function in &decided.functions {
        each_op(&function.body, &mut |op| {
            all.push(Sharded {
                name: name(op).into(),
                features: features(op),
                kinds: kinds(decided, function, op),
            });
        });
    }
    all
}

/// The kinds of collective in a per-device program.
pub(crate) fn collectives(per_device: &Module) -> BTreeSet<&'static str> {
    let mut names = BTreeSet::new();
    for function in &per_device.functions {
        function.body.walk(&mut |op| {
            if let OpKind::Collective(collective) = &op.kind {
                names.insert(collective.name().trim_start_matches("stablehlo."));
            }
        });
    }
    names
}
