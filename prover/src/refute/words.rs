//! A confirmed difference in a compiler engineer's words.

use shardcheck_ir::OpKind;
use shardcheck_ir::ops::BinaryOp;

use super::confirm::{Confirmed, Difference};
use crate::affine::{Int, gcd};
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::machine::Machine;

/// Without the device.
pub fn coordinates(machine: &Machine, value: u32, mut index: Int) -> Vec<usize> {
    let shape = &machine.algebra.values[value as usize].shape;
    let mut coordinates = vec![0; shape.len() - 1];
    for (coordinate, &length) in coordinates.iter_mut().zip(&shape[1..]).rev() {
        *coordinate = index.rem_euclid(length.max(1)) as usize;
        index = index.div_euclid(length.max(1));
    }
    coordinates
}

/// The op whose products a value holds, with the rank of its result.
fn contraction<'m>(machine: &Machine<'m>, value: u32) -> Option<(&'m OpKind, usize)> {
    let value = &machine.algebra.values[value as usize];
    let step = machine.steps.get(value.step as usize)?;
    let rank = step.function.ty(*step.op.results.first()?).shape().len();
    let multiplies = matches!(step.op.kind, OpKind::Dot(_) | OpKind::Convolution(_));
    (multiplies && value.shape.len() > rank + 1).then_some((&step.op.kind, rank))
}

fn value_name(machine: &Machine, value: u32) -> String {
    let step = machine.algebra.values[value as usize].step;
    match super::mention(machine, step) {
        Some(op) if contraction(machine, value).is_some() => format!("the products of {op}"),
        Some(op) => op.to_string(),
        // The arguments are the first values. An unreduced one is its summands, and then their sum.
        None => {
            let values = machine.algebra.values[..=value as usize].iter();
            format!("argument {}", values.filter(|it| it.rules.is_empty()).count().max(1) - 1)
        }
    }
}

fn element(machine: &Machine, symbol: Symbol, index: Int) -> String {
    match symbol {
        Symbol::Value(value) => format!(
            "element {:?} of {}",
            coordinates(machine, value, index),
            value_name(machine, value)
        ),
        Symbol::Integer => index.to_string(),
        Symbol::Float(bits) => f64::from_bits(bits).to_string(),
        Symbol::Padding | Symbol::Lost { .. } => "padding".into(),
    }
}

fn monoid_of(claim: &Claim) -> BinaryOp {
    match claim.kind {
        Kind::Fold(Monoid::Arithmetic(op, _)) => op,
        _ => BinaryOp::Add,
    }
}

fn noun(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "sum",
        BinaryOp::Multiply => "product",
        BinaryOp::Maximum => "maximum",
        BinaryOp::Minimum => "minimum",
        _ => "reduction",
    }
}

/// The dimension along which `index` lies apart from all that `fold` starts with.
fn dimension(machine: &Machine, fold: &Claim, symbol: Symbol, index: Int) -> Option<String> {
    let Symbol::Value(value) = symbol else { return None };
    let first = fold.terms.iter().find(|term| term.symbol == symbol)?;
    let [held, missing] =
        [first.index().base, index].map(|index| coordinates(machine, value, index));
    let dim = held.iter().zip(&missing).position(|(a, b)| a != b)?;
    Some(match contraction(machine, value) {
        Some((OpKind::Dot(dot), rank)) => format!(
            "dimension {} of the left operand",
            dot.lhs_contracting_dimensions.get(dim.checked_sub(rank)?)?
        ),
        Some((OpKind::Convolution(conv), rank)) if dim.checked_sub(rank)? == conv.window.len() => {
            "the input features".into()
        }
        Some((_, rank)) => format!("dimension {} of the window", dim.checked_sub(rank)?),
        None => format!("dimension {dim}"),
    })
}

fn size(fold: &Claim, symbol: Symbol) -> Int {
    fold.terms
        .iter()
        .filter(|term| term.symbol == symbol)
        .map(Term::count)
        .fold(0, Int::saturating_add)
}

pub fn holding(machine: &Machine, confirmed: &Confirmed) -> String {
    let source = value_name(machine, confirmed.value);
    match &confirmed.difference {
        Difference::Padding => format!("a reduction that takes in padding, in place of {source}"),
        Difference::Operand { held, wanted }
            if held.index() == wanted.index() && held.symbol == wanted.symbol =>
        {
            format!("another offset than {source} adds")
        }
        Difference::Operand { held, wanted } => {
            let [held, wanted] =
                [held, wanted].map(|term| element(machine, term.symbol, term.index().base));
            format!("{held} in place of {wanted}")
        }
        Difference::Count { probe, counts, folds } => {
            let noun = noun(monoid_of(&folds[0]));
            let [held, wanted] = [0, 1].map(|which| size(&folds[which], probe.symbol));
            let block = gcd(held, wanted).max(1);
            let element = element(machine, probe.symbol, probe.index);
            match dimension(machine, &folds[0], probe.symbol, probe.index) {
                Some(dim) if held < wanted && wanted / block <= 4096 => {
                    format!(
                        "the {noun} over {} of {} blocks of {dim}, in place of {source}",
                        held / block,
                        wanted / block
                    )
                }
                _ if counts[0] == 0 => {
                    format!("a {noun} that leaves out {element}, in place of {source}")
                }
                _ if counts[1] == 0 => {
                    format!("a {noun} that wrongly takes in {element}, in place of {source}")
                }
                _ => format!(
                    "a {noun} that takes in {element} {} times and not {}, in place of {source}",
                    counts[0], counts[1]
                ),
            }
        }
    }
}

/// Whether the words for one also hold for the other, but for their indices.
pub fn is_alike(machine: &Machine, a: &Confirmed, b: &Confirmed) -> bool {
    let outside_brackets = |text: String| String::from_iter(text.split(['[', ']']).step_by(2));
    outside_brackets(holding(machine, a)) == outside_brackets(holding(machine, b))
}

pub fn operands(machine: &Machine, confirmed: &Confirmed) -> String {
    match &confirmed.difference {
        Difference::Padding => "the padding is NaN, and every real element 0".into(),
        Difference::Operand { .. } => {
            "each element of the step's operands is a hash of its index".into()
        }
        Difference::Count { probe, folds, .. } => {
            let [one, rest] = match monoid_of(&folds[0]) {
                BinaryOp::Multiply => [2, 1],
                BinaryOp::Minimum | BinaryOp::And => [0, 1],
                _ => [1, 0],
            };
            let index = |&(symbol, index, value): &(Symbol, Int, Int)| {
                format!(", {} is {value}", element(machine, symbol, index))
            };
            let indices = String::from_iter(probe.indices.iter().map(index));
            format!(
                "{} is {one}{indices}, and every other term is {rest}",
                element(machine, probe.symbol, probe.index)
            )
        }
    }
}
