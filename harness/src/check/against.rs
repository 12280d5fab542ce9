//! Finds where a program leaves the plain version that it should equal.
//!
//! Both run on the inputs of a wrong result, and give every value that they compute. A value is
//! known by the means of its elements and of their squares, which no cutting, replicating or
//! transposing changes. The op named is the first on the way to the wrong result after which no
//! value is one of the plain version's. That is a hint, and never decides a verdict.

use std::collections::{HashMap, HashSet};
use std::mem::take;

use shardcheck_ir::{
    Axes, Builder, DimSharding, FunctionResult, Literal, Module, Op, OpKind, Sharding, Value,
};
use shardcheck_oracle::{Divergence, Limits, Witness};

use crate::forms::{Writer, grid};

/// Partial sums are looked for along each set of this many manual axes.
const MAX_SUMMED_AXES: usize = 4;

#[derive(Clone, Copy)]
struct Moments {
    mean: f64,
    root_mean_square: f64,
    tolerance: f64,
}

impl Moments {
    /// `None` where the elements say nothing.
    fn of(elements: &[f64], tolerance: f64) -> Option<Self> {
        let finite = || elements.iter().filter(|element| element.is_finite());
        let count = finite().count() as f64;
        let root_mean_square = (finite().map(|x| x * x).sum::<f64>() / count).sqrt();
        let mean = finite().sum::<f64>() / count;
        root_mean_square.is_normal().then_some(Self { mean, root_mean_square, tolerance })
    }

    fn matches(&self, other: &Self) -> bool {
        let margin = self.tolerance.max(other.tolerance) * self.root_mean_square;
        (self.mean - other.mean).abs() <= margin
            && (self.root_mean_square - other.root_mean_square).abs() <= margin
    }
}

/// Those of a value, and of its sums along manual axes. The value's first dimensions have `sizes`.
fn moments(value: &Literal, sizes: &[usize]) -> Vec<Moments> {
    let number = |at| value.float(at).or(value.integer(at).map(|integer| integer as f64));
    let elements = Vec::from_iter((0..value.ty().elements()).map_while(number));
    let format = value.ty().element.float_format();
    let tolerance = format.map_or(0.0, |it| 0.5f64.powi(it.mantissa_bits() as i32)).max(2e-5);
    let mut stride = elements.len();
    let mut variants = vec![elements];
    for &size in sizes.iter().take(if stride > 0 { MAX_SUMMED_AXES } else { 0 }) {
        stride /= size;
        let first = |at: usize| at - at / stride % size * stride;
        // A sum of replicas is a multiple, which is the very mistake that is looked for.
        let varies = |all: &&Vec<f64>| (0..all.len()).any(|at| all[at] != all[first(at)]);
        let summed = |all: &Vec<f64>| {
            let sum = |at| (0..size).map(|step| all[first(at) + step * stride]).sum();
            (0..all.len()).map(sum).collect()
        };
        variants.extend(Vec::from_iter(variants.iter().filter(varies).map(summed)));
    }
    variants.iter().filter_map(|elements| Moments::of(elements, tolerance)).collect()
}

/// The moments of the values of the entry function and of its manual computations' bodies.
fn trace(
    program: &Module,
    inputs: &[Literal],
    limits: Limits,
) -> Option<HashMap<Value, Vec<Moments>>> {
    let mut program = program.clone();
    let entry = program.entry()?.0 as usize;
    let mut body = take(&mut program.functions[entry].body);
    let mut out = Writer::new(program.functions[entry].clone());
    let mut shown = Vec::from_iter(body.arguments.iter().map(|&value| (value, value, Vec::new())));
    for op in &mut body.ops {
        shown.extend(op.results.iter().map(|&value| (value, value, Vec::new())));
        let OpKind::ManualComputation(manual) = &op.kind else { continue };
        let Some(mesh) = out.function.sharding(*op.results.first()?).map(|it| it.mesh) else {
            continue;
        };
        let axes: &Axes = &manual.manual_axes;
        let sizes = Vec::from_iter(axes.iter().map(|axis| grid::size_of(&[*axis])));
        let inner = &mut op.regions[0];
        for value in Vec::from_iter(inner.ops.iter().flat_map(|op| op.results.clone())) {
            let Some(mut ty) = out.function.ty(value).as_tensor().cloned() else { continue };
            inner
                .returns
                .push(out.reshape(value, &[&vec![1; sizes.len()], &ty.shape[..]].concat()));
            let mut dims = Vec::from_iter(axes.iter().map(|&axis| DimSharding::closed([axis])));
            dims.resize(sizes.len() + ty.rank(), DimSharding::default());
            ty.shape.insert_from_slice(0, &sizes);
            let stacked = out.function.new_value(ty.into(), Some(Sharding::new(mesh, dims)));
            op.results.push(stacked);
            shown.push((value, stacked, sizes.clone()));
        }
        inner.ops.append(&mut out.ops);
    }
    let mut function = out.function;
    shown.retain(|(_, value, _)| function.ty(*value).as_tensor().is_some());
    body.returns = shown.iter().map(|(_, value, _)| *value).collect();
    let result = |&value: &Value| FunctionResult::new(function.ty(value).clone(), None);
    function.results = body.returns.iter().map(result).collect();
    function.body = body;
    program.functions[entry] = function;
    let values = shardcheck_oracle::run(&program, inputs, limits).ok()?;
    let known =
        |((value, _, sizes), literal): (&(Value, _, Vec<_>), _)| (*value, moments(literal, sizes));
    Some(shown.iter().zip(&values).map(known).collect())
}

fn inlined(program: &Module) -> Option<Module> {
    let mut program = program.clone();
    let entry = program.entry()?;
    shardcheck_passes::inline_calls(&mut program, entry, |_| true).ok()?;
    Some(program)
}

/// A value, the op that computes it unless it is only handed on, and what it is computed from.
type Step<'a> = (Value, Option<&'a Op>, Vec<Value>);

fn steps<'a>(ops: &'a [Op], enter: bool, all: &mut Vec<Step<'a>>) {
    for op in ops {
        if enter && matches!(op.kind, OpKind::ManualComputation(_)) {
            let body = &op.regions[0];
            let handed = |(&to, &from): (&Value, &Value)| (to, None, vec![from]);
            all.extend(body.arguments.iter().zip(&op.operands).map(handed));
            steps(&body.ops, false, all);
            all.extend(op.results.iter().zip(&body.returns).map(handed));
        } else {
            let sources = [op.operands.to_vec(), op.captures()].concat();
            all.extend(op.results.iter().map(|&result| (result, Some(op), sources.clone())));
        }
    }
}

/// The op of `program`, and so perhaps of a manual computation's body.
pub(super) fn departure(
    program: &Module,
    plain: &Module,
    witness: &Witness,
    limits: Limits,
) -> Option<Divergence> {
    let program = inlined(program)?;
    let right = trace(&inlined(plain)?, &witness.inputs, limits)?;
    let right = Vec::from_iter(right.into_values().flatten());
    let found = trace(&program, &witness.inputs, limits)?;
    let is_right = |value: &Value| {
        found.get(value).into_iter().flatten().any(|own| right.iter().any(|it| it.matches(own)))
    };
    let entry = program.function(program.entry()?);
    let body = &entry.body;
    let mut all = Vec::new();
    steps(&body.ops, true, &mut all);
    let mut from_inputs = HashSet::<Value>::from_iter(body.arguments.iter().copied());
    all.retain(|(value, _, sources)| {
        sources.iter().any(|source| from_inputs.contains(source)) && from_inputs.insert(*value)
    });
    // Whatever leads to a right value is right, though the plain version may never compute it.
    let mut cleared = HashSet::new();
    let mut suspected = HashSet::from([*body.returns.get(witness.result)?]);
    let mut first = None;
    for (value, op, sources) in all.iter().rev() {
        if cleared.contains(value) || is_right(value) {
            cleared.extend(sources.iter().copied());
        } else if suspected.contains(value) {
            suspected.extend(sources.iter().copied());
            first = op.map(|op| (op, value)).or(first);
        }
    }
    let (op, value) = first?;
    Some(Divergence::at(&program, entry, op, op.results.iter().position(|result| result == value)?))
}
