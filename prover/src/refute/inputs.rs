//! The numbers that claims stand for on one choice of inputs, element by element and on demand.

use rustc_hash::FxHashMap;
use shardcheck_ir::ElementType;
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::sample;
use crate::affine::{Int, Ints};
use crate::algebra::{Algebra, Function, Operator};
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::number;

/// How many terms are evaluated on all choices of inputs together, and how many ops deep.
const MAX_WORK: usize = 400_000;
const MAX_DEPTH: usize = 300;
/// The same where values may be free, and the longest fold that is then computed.
const FREE_DEPTH: usize = 40;
const LONGEST: Int = 16;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    Whole(Int),
    Real(f64),
}

impl Number {
    fn real(self) -> f64 {
        match self {
            Self::Whole(value) => value as f64,
            Self::Real(value) => value,
        }
    }

    fn whole(self) -> Option<Int> {
        if let Self::Whole(value) = self { Some(value) } else { None }
    }

    /// By more than rounding.
    pub fn differs_from(self, other: Self) -> bool {
        match (self, other, self.real(), other.real()) {
            (Self::Whole(a), Self::Whole(b), ..) => a != b,
            (.., a, b) if a.is_finite() && b.is_finite() => {
                (a - b).abs() > a.abs().max(b.abs()) / 1024.0 + 1e-9
            }
            (.., a, b) => a != b && !(a.is_nan() && b.is_nan()),
        }
    }
}

/// Functions that the proof itself leaves as symbols, since back ends round them differently.
fn real_unary(op: UnaryOp, a: f64) -> Option<f64> {
    use UnaryOp::*;
    Some(match op {
        Cbrt => a.cbrt(),
        Cosine => a.cos(),
        Exp2 => a.exp2(),
        ExponentialMinusOne => a.exp_m1(),
        Log2 => a.log2(),
        LogPlusOne => a.ln_1p(),
        RoundNearestAfz => a.round(),
        RoundNearestEven => a.round_ties_even(),
        Sign if a == 0.0 => a,
        Sign => a.signum(),
        Sine => a.sin(),
        Tan => a.tan(),
        Tanh => a.tanh(),
        _ => return number::float_unary(op, a),
    })
}

fn binary(op: BinaryOp, a: Number, b: Number, element: ElementType) -> Option<Number> {
    match element {
        _ if element.is_complex() => None,
        _ if element.is_float() => number::float_binary(op, a.real(), b.real()).map(Number::Real),
        _ => number::integer_binary(op, a.whole()?, b.whole()?, element).map(Number::Whole),
    }
}

fn apply(operator: &Operator, operands: &[Number]) -> Option<Number> {
    let (from, to) = (operator.operand, operator.results[0]);
    (!from.is_complex() && !to.is_complex()).then_some(())?;
    match (&operator.function, operands) {
        (&Function::Unary(op), [a]) if from.is_float() => {
            let value = real_unary(op, a.real())?;
            Some(if to.is_float() { Number::Real(value) } else { Number::Whole(value as Int) })
        }
        (&Function::Unary(op), [a]) => {
            number::integer_unary(op, a.whole()?, from).map(Number::Whole)
        }
        (&Function::Binary(op), &[a, b]) => binary(op, a, b, from),
        (&Function::Compare { comparison, total_order }, [a, b]) => {
            let order = match (from.is_float(), a.real(), b.real()) {
                (false, ..) => Some(a.whole()?.cmp(&b.whole()?)),
                // The sign of a zero or of a NaN is not followed.
                (_, a, b) if total_order && (a == 0.0 && b == 0.0 || (a + b).is_nan()) => {
                    return None;
                }
                (_, a, b) => a.partial_cmp(&b),
            };
            Some(Number::Whole(number::holds(comparison, order).into()))
        }
        (Function::Convert, [a]) if to.is_float() => Some(Number::Real(a.real())),
        (Function::Convert, [a]) if from.is_float() => {
            let (least, greatest) = number::exact_range(to);
            let whole = Some(a.real().trunc()).filter(|it| it.is_finite())? as Int;
            (least..=greatest).contains(&whole).then_some(Number::Whole(whole))
        }
        (Function::Convert, [a]) => Some(Number::Whole(number::wrap(a.whole()?, to))),
        _ => None,
    }
}

/// Each method gives `None` for a number that cannot be computed, or not soon.
pub struct Inputs<'a> {
    algebra: &'a Algebra,
    seed: u64,
    frees: bool,
    known: FxHashMap<(u32, Int), Option<Number>>,
    work: usize,
    depth: usize,
}

impl<'a> Inputs<'a> {
    /// With `frees`, long folds and unknown functions count as further inputs. One result of a
    /// real model depends on billions of elements.
    pub fn new(algebra: &'a Algebra, frees: bool) -> Self {
        Self { algebra, seed: 0, frees, known: FxHashMap::default(), work: 0, depth: 0 }
    }

    /// Goes on with other inputs.
    pub fn draw(&mut self, seed: u64) -> &mut Self {
        self.seed = seed;
        self.known.clear();
        self
    }

    fn is_spent(&self) -> bool {
        self.work > MAX_WORK
    }

    /// Small multiples of a quarter add up exactly in any order. The seed says how far integers reach.
    fn drawn(&self, value: u32, key: u64) -> Number {
        let hash = (sample::hash((self.seed, key)) >> 16) as Int;
        let (least, greatest) = self.algebra.values[value as usize].range;
        if least == greatest {
            // A small update shows only on a weight of zero.
            if self.seed % 3 == 2 && (sample::hash((self.seed, value)) >> 16).is_multiple_of(3) {
                return Number::Real(0.0);
            }
            let lowest = if self.seed.is_multiple_of(2) { -8 } else { 1 };
            return Number::Real((lowest + hash % 17) as f64 / 4.0);
        }
        let reach: Int = [8, 3, 20, 64, 1 << 20][self.seed as usize % 5];
        let low = least.max(-(reach / 8));
        Number::Whole(low + hash % (greatest.min(reach) - low + 1))
    }

    fn element(&mut self, symbol: Symbol, index: Int) -> Option<Number> {
        let value = match symbol {
            Symbol::Integer => return Some(Number::Whole(index)),
            Symbol::Float(bits) => return Some(Number::Real(f64::from_bits(bits))),
            Symbol::Padding => return Some(Number::Real(f64::NAN)),
            Symbol::Lost { .. } => return None,
            Symbol::Value(value) => value,
        };
        if self.algebra.is_argument(symbol) {
            return Some(self.drawn(value, sample::hash((value, index))));
        }
        if self.algebra.values[value as usize].is_times_zero {
            return Some(Number::Real(0.0));
        }
        if let Some(&known) = self.known.get(&(value, index)) {
            return known;
        }
        let is_near = self.depth < if self.frees { FREE_DEPTH } else { MAX_DEPTH };
        let claim = is_near.then(|| sample::definition(self.algebra, symbol, index)).flatten();
        self.depth += 1;
        let computed = claim.and_then(|claim| self.claim(&claim));
        self.depth -= 1;
        let free = || self.drawn(value, sample::fingerprint(self.algebra, symbol, index));
        let number = computed.or_else(|| (self.frees && !self.is_spent()).then(free));
        self.known.insert((value, index), number);
        number
    }

    fn passes(&mut self, term: &Term, form: impl Fn(usize) -> Int) -> Option<bool> {
        for (slot, &symbol) in term.guards.iter().enumerate() {
            let [index, low, high] = [1, 2, 3].map(|which| form(which + 3 * slot));
            if !(low..=high).contains(&self.element(symbol, index)?.whole()?) {
                return Some(false);
            }
        }
        Some(true)
    }

    fn fold(&mut self, monoid: Monoid, terms: &[Term]) -> Option<Number> {
        let Monoid::Arithmetic(op, element) = monoid else { return None };
        let length = terms.iter().fold(0, |all: Int, term| all.saturating_add(term.count()));
        let has_runs = length > terms.len() as Int;
        if has_runs && length > if self.frees { LONGEST } else { MAX_WORK as Int } {
            return None;
        }
        self.work += length as usize;
        let mut total = self.claim(&monoid.identity()?)?;
        for term in terms {
            let counts: Ints = term.runs.iter().map(|run| run.count).collect();
            for turn in 0..term.count() {
                let point = sample::digits(turn, &counts);
                let form = |which: usize| {
                    let moved = term.runs.iter().zip(&point).map(|(run, at)| run.steps[which] * at);
                    term.forms[which].base + moved.sum::<Int>()
                };
                if self.passes(term, form)? {
                    let op = if term.negated { BinaryOp::Subtract } else { op };
                    total = binary(op, total, self.element(term.symbol, form(0))?, element)?;
                }
            }
        }
        Some(total)
    }

    /// Of a claim without variables.
    pub fn claim(&mut self, claim: &Claim) -> Option<Number> {
        self.work += 1;
        (!self.is_spent()).then_some(())?;
        let mut operand = |which: usize| {
            let term = &claim.terms[which];
            self.element(term.symbol, term.index().base)
        };
        let form = |which: usize| claim.terms[0].forms[which].base;
        match claim.kind {
            Kind::Element => operand(0),
            Kind::Fold(monoid) => self.fold(monoid, &claim.terms),
            Kind::Shifted(element) => {
                let clamped = operand(0)?.whole()?.max(form(1)).min(form(2));
                Some(Number::Whole(number::wrap(clamped + form(3), element)))
            }
            Kind::PartlyShifted(element) => {
                let index = operand(0)?.whole()?;
                let is_inside = (form(1)..=form(2)).contains(&index);
                let shifted = number::wrap(index + form(3), element);
                Some(Number::Whole(if is_inside { shifted } else { form(4) }))
            }
            Kind::Test { negated } => {
                Some(Number::Whole((self.passes(&claim.terms[0], form)? != negated).into()))
            }
            Kind::Apply(operator) => {
                let operator = &self.algebra.operators[operator as usize];
                let mut operand = |which: usize| {
                    let term = &claim.terms[which];
                    self.element(term.symbol, term.index().base)
                };
                match operator.function {
                    Function::Opaque(_) => None,
                    Function::Select => {
                        let taken = if operand(0)?.whole()? == 0 { 2 } else { 1 };
                        operand(taken)
                    }
                    _ => {
                        let operands = (0..claim.terms.len()).map(operand);
                        apply(operator, &operands.collect::<Option<Vec<_>>>()?)
                    }
                }
            }
        }
    }
}
