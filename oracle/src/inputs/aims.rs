//! Values of the arguments at which some decision of a program turns.
//!
//! Each comparison, bound and index of a traced run names values for its operand. They are
//! followed back through the ops that made it, with the constants that each device used, so that
//! a shard's edge comes out as an index into the whole.

use shardcheck_ir::OpKind;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::roles::indexings;
use crate::distributed::Distributed;
use crate::machine::{Event, Maker, Trace, terms};
use crate::number::reals::float;
use crate::number::{Arithmetic, Kind, Mode};

/// The most values that are kept for one tensor.
const MOST: usize = 96;
/// How many elements of a constant are looked at.
const SAMPLES: usize = 24;

/// For each argument, sorted.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Aims(pub(super) Vec<Vec<f64>>);

fn add(to: &mut Vec<f64>, values: impl IntoIterator<Item = f64>) {
    let before = to.len();
    to.extend(values.into_iter().filter(|value| value.is_finite()).map(|value| value + 0.0));
    if to.len() > before {
        to.sort_unstable_by(f64::total_cmp);
        to.dedup();
    }
    if to.len() > MOST {
        *to = (0..MOST).map(|at| to[at * (to.len() - 1) / (MOST - 1)]).collect();
    }
}

/// The ends of what each device holds of an operand that depends on no input, and some between.
fn constants(event: &Event, which: usize) -> Vec<f64> {
    let operand = &event.operands[which];
    let domain = Mode::new(Arithmetic::Wide, 0).domain(event.site.operand(which).element);
    let mut found = Vec::new();
    for tensor in operand.tensors().iter().filter(|_| !operand.degree.varies()) {
        let words = tensor.words();
        let value = |&word: &u64| match domain.kind {
            Kind::Integer(width) => width.value(word) as f64,
            _ => float(word),
        };
        let spread = words.iter().step_by(words.len() / SAMPLES + 1);
        add(&mut found, spread.chain(words.last()).map(value));
    }
    found
}

/// The values of operand `which` at which the op itself decides otherwise.
fn turning_points(event: &Event, which: usize) -> Vec<f64> {
    use BinaryOp::{Maximum, Minimum};
    let site = event.site;
    match site.op.kind {
        OpKind::Compare { .. } | OpKind::Binary(Maximum | Minimum) => constants(event, 1 - which),
        // A maximum or an arg-max gives its initial value for all that lies beyond it.
        OpKind::Reduce { .. } | OpKind::ReduceWindow { .. }
            if which == 0 && site.operand(0).element.is_float() =>
        {
            let mut initial = constants(event, site.op.results.len());
            initial.retain(|it| it.abs() > 1.0);
            initial
        }
        OpKind::Clamp if which == 1 => [constants(event, 0), constants(event, 2)].concat(),
        _ => {
            let uses = indexings(site).into_iter().filter(|(operand, _)| *operand == which);
            let ends = |(size, window): (usize, usize)| [0, size.saturating_sub(window)];
            uses.flat_map(|(_, it)| it.extents).flat_map(ends).map(|end| end as f64).collect()
        }
    }
}

/// Values of operand `which` that are likely to make the result one of `wanted`.
fn inverse(event: &Event, which: usize, wanted: &[f64]) -> Vec<f64> {
    use {BinaryOp as B, UnaryOp as U};
    let site = event.site;
    let each = |f: &dyn Fn(f64) -> f64| wanted.iter().map(|&it| f(it)).collect::<Vec<_>>();
    let either_sign = |values: Vec<f64>| values.iter().flat_map(|&it| [it, -it]).collect();
    let with_other = |f: &dyn Fn(f64, f64) -> f64| {
        let others = constants(event, 1 - which);
        match others.is_empty() {
            true => wanted.to_vec(),
            false => others.iter().flat_map(|&other| each(&|it| f(it, other))).collect(),
        }
    };
    match &site.op.kind {
        _ if site.operand(which).element.bits() == 1 => Vec::new(),
        OpKind::Compare { .. } => Vec::new(),
        OpKind::Binary(op) => match (op, which) {
            (B::Add, _) => with_other(&|it, other| it - other),
            (B::Subtract, 0) => with_other(&|it, other| it + other),
            (B::Subtract, _) => with_other(&|it, other| other - it),
            (B::Multiply, _) => with_other(&|it, other| it / other),
            (B::Divide, 0) => with_other(&|it, other| it * other),
            (B::Divide, _) => with_other(&|it, other| other / it),
            (B::Remainder, 0) => [wanted.to_vec(), with_other(&|it, other| it + other)].concat(),
            (B::ShiftLeft, 0) => with_other(&|it, other| it / other.exp2()),
            (B::ShiftRightArithmetic | B::ShiftRightLogical, 0) => {
                with_other(&|it, other| it * other.exp2())
            }
            (B::Xor, _) => with_other(&|it, other| (it as i64 ^ other as i64) as f64),
            _ => wanted.to_vec(),
        },
        OpKind::Unary(op) => match op {
            U::Not => each(&|it| -1.0 - it),
            U::Negate => each(&|it| -it),
            U::Abs => either_sign(wanted.to_vec()),
            U::Square => either_sign(each(&f64::sqrt)),
            U::Sqrt => each(&|it| it * it),
            U::Rsqrt => each(&|it| (it * it).recip()),
            U::Exponential => each(&f64::ln),
            U::Log => each(&f64::exp),
            U::Tanh => each(&f64::atanh),
            _ => wanted.to_vec(),
        },
        OpKind::Reduce { .. } => [wanted.to_vec(), each(&|it| it / terms(site))].concat(),
        OpKind::Dot(_) | OpKind::Convolution(_) => Vec::new(),
        _ if indexings(site).iter().any(|(operand, _)| *operand == which) => Vec::new(),
        _ => wanted.to_vec(),
    }
}

impl Aims {
    pub(crate) fn new(arguments: usize) -> Self {
        Self(vec![Vec::new(); arguments])
    }

    /// Adds those of a run in wide arithmetic.
    pub(crate) fn learn(&mut self, trace: &Trace) {
        let mut wanted = vec![Vec::new(); trace.made];
        for event in trace.makers().rev() {
            let mut of_results = Vec::new();
            for result in &event.results {
                if let Maker::Result(at) = result.maker {
                    add(&mut of_results, std::mem::take(&mut wanted[at as usize]));
                }
            }
            let varies = |(_, operand): &(usize, &Distributed)| operand.degree.varies();
            for (which, operand) in event.operands.iter().enumerate().filter(varies) {
                let of_operand = match operand.maker {
                    Maker::Argument(at) => &mut self.0[at as usize],
                    Maker::Result(at) => &mut wanted[at as usize],
                    Maker::Unknown => continue,
                };
                add(of_operand, turning_points(event, which));
                if !of_results.is_empty() {
                    add(of_operand, inverse(event, which, &of_results));
                }
            }
        }
    }
}
