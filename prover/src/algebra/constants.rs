//! Constant tensors as boxes, and the constants among a fold's terms as one.

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{ElementType, Literal};

use super::Algebra;
use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::{Claim, Monoid, Symbol, Term};
use crate::number;
use crate::precision::Precision;
use crate::stop::Stop;
use crate::table::Window;
use crate::tensor::Tensor;

/// Longer constants are symbols: their boxes would break up every op that reads them.
const MAX_FLOATS: usize = 64;
const MAX_INTEGERS: usize = 4096;
const MAX_CANCELLED: f64 = 16.0;

/// The affine function, or without `ramps` the constant, that `value` is on the window.
pub fn fit(window: &Window, ramps: bool, value: impl Fn(usize) -> Int) -> Result<Affine, Cut> {
    let position = &window.position;
    let mut form = Affine::constant(value(position.base as usize));
    for (variable, &step) in position.steps().iter().enumerate().filter(|_| ramps) {
        form.set_step(variable, value((position.base + step) as usize) - form.base);
    }
    let mut point = Ints::from_elem(0, window.counts.len());
    while let Some(variable) = (0..point.len()).rfind(|&it| point[it] + 1 < window.counts[it]) {
        point[variable] += 1;
        point[variable + 1..].fill(0);
        if value(position.at(&point) as usize) != form.at(&point) {
            let variable = point.iter().position(|&at| at > 0).unwrap_or(variable);
            // A table that starts over has a digit of that length.
            let is_whole = ramps && window.counts[variable] == window.radices[variable];
            return Err(Cut {
                variable,
                at: point[variable],
                period: is_whole.then_some(point[variable]),
            });
        }
    }
    Ok(form)
}

impl Algebra {
    fn element_of(&mut self, literal: &Literal, at: usize) -> Claim {
        let element = literal.ty().element;
        let (Some(format), true) = (element.part().float_format(), element.is_complex()) else {
            return literal
                .float(at)
                .map_or_else(|| Claim::integer(literal.integer(at).unwrap_or(0)), Claim::float);
        };
        let parts = [0, 1].map(|part| format.decode(literal.patterns()[2 * at + part]));
        if parts[1] == 0.0 {
            return Claim::float(parts[0]);
        }
        let key = parts.map(f64::to_bits);
        let value = self
            .complex_numbers
            .get(&key)
            .copied()
            .unwrap_or_else(|| self.new_value(&[1], element));
        self.complex_numbers.insert(key, value);
        Claim::of(Symbol::Value(value)).rounded(Precision::of(element))
    }

    /// The same constant on each of `devices`, which a table of offsets has these digits for.
    pub fn literal(&mut self, literal: &Literal, devices: &[Int]) -> Result<Tensor, Stop> {
        let ty = literal.ty();
        let count = devices.iter().product::<Int>();
        let size = ty.elements() as Int;
        let mut shape: Ints = ty.shape.iter().map(|&length| length as Int).collect();
        let patterns = literal.patterns();
        let is_short = |most: usize| literal.is_splat() || self.pointwise || ty.elements() <= most;
        let one = if literal.is_splat() {
            let claim = self.element_of(literal, 0);
            self.fill(&shape, &claim)?
        } else if literal.integer(0).is_some() && is_short(MAX_INTEGERS.max(count as usize)) {
            let radices = if shape[..] == [count] { devices } else { &shape };
            self.best_fit(&shape, radices, |at| literal.integer(at).unwrap_or(0))?
        } else if is_short(MAX_FLOATS) {
            let parts = 1 + usize::from(ty.element.is_complex());
            self.tabulate(&shape, |algebra, window| {
                for part in 0..parts {
                    fit(window, false, |at| patterns[at * parts + part].into())?;
                }
                Ok(algebra.element_of(literal, window.position.base as usize))
            })?
        } else {
            let symbol = Symbol::Value(self.new_value(&[&[1], &shape[..]].concat(), ty.element));
            self.tabulate(&shape, |_, window| {
                Ok(Claim::element(symbol, window.position.clone())
                    .rounded(Precision::of(ty.element)))
            })?
        };
        shape.insert(0, count);
        let spread = self.rearrange(&one.reshaped(&[size]), &[count, size], |at| at[1..].into())?;
        Ok(spread.reshaped(&shape))
    }

    /// A table of integers, in whichever digits give fewer boxes.
    pub fn best_fit(
        &mut self,
        shape: &[Int],
        radices: &[Int],
        value: impl Fn(usize) -> Int,
    ) -> Result<Tensor, Stop> {
        let hinted = self.integers(shape, radices, &value)?;
        if hinted.table.cells.len() == 1 || radices == shape || self.pointwise {
            return Ok(hinted);
        }
        let plain = self.integers(shape, shape, &value)?;
        Ok(if plain.table.cells.len() < hinted.table.cells.len() { plain } else { hinted })
    }
}

/// The sum of a term's elements, if they are whole numbers.
fn sum_of_ramp(term: &Term) -> Option<Affine> {
    let count = term.count();
    let is_small = |value: &Int| value.abs() < 1 << 70;
    let steps = term.runs.iter().map(|run| &run.steps[0]).chain(term.index().steps());
    let fits = count < 1 << 24 && steps.chain([&term.index().base]).all(is_small);
    (term.symbol == Symbol::Integer && fits).then(|| {
        let drift = term.runs.iter().map(|run| run.steps[0] * count * (run.count - 1) / 2);
        term.index().times(count).offset(drift.sum())
    })
}

fn total(
    op: BinaryOp,
    element: ElementType,
    terms: &[&Term],
    precision: Precision,
    counts: &[Int],
) -> Option<Claim> {
    let own_type = if element == ElementType::F64 { precision.float_type()? } else { element };
    if op == BinaryOp::Add
        && let Some(sums) = terms.iter().map(|term| sum_of_ramp(term)).collect::<Option<Vec<_>>>()
    {
        let sum = sums.iter().fold(Affine::default(), |sum, more| sum.plus(more));
        if sum.stays_within(number::exact_range(own_type), counts) {
            return Some(Claim::affine(sum));
        }
    }
    // A long sum in a narrow type stalls, so its exact value would hide what that type loses.
    let most = if own_type.bits() >= 32 || !own_type.is_float() { 1024 } else { 1 };
    if terms.iter().any(|term| term.count() > most) {
        return None;
    }
    let each = terms.iter().flat_map(|term| (0..term.count()).map(move |_| term));
    if own_type.is_float() {
        let mut values = each.map(|term| term.number()).collect::<Option<Vec<_>>>()?;
        values.sort_by(f64::total_cmp);
        let exact =
            values[1..].iter().try_fold(values[0], |a, &b| number::float_binary(op, a, b))?;
        let rounded = number::round(exact, own_type);
        let keeps_range = rounded == exact || (rounded.is_finite() && rounded != 0.0);
        return keeps_range.then(|| Claim::float(rounded));
    }
    let values = each.map(|term| term.whole_number()).collect::<Option<Vec<_>>>()?;
    let value =
        values[1..].iter().try_fold(values[0], |a, &b| number::integer_binary(op, a, b, element));
    value.map(Claim::integer)
}

/// Replaces the known terms of a finished fold by their total, as a compiler may. Says if it did.
pub fn gather_constants(monoid: Monoid, claim: &mut Claim, counts: &[Int]) -> bool {
    let Monoid::Arithmetic(op, element) = monoid else { return false };
    let is_known = |term: &Term| {
        term.guards.is_empty() && matches!(term.symbol, Symbol::Integer | Symbol::Float(_))
    };
    let known: Vec<_> = claim.terms.iter().filter(|term| is_known(term)).collect();
    if element.is_complex() || known.iter().map(|term| term.count().min(2)).sum::<Int>() < 2 {
        return false;
    }
    // A large constant that is added and taken away again has wiped out the rest.
    let has_sign = |sign: f64| {
        known.iter().any(|term| term.number().is_some_and(|it| it * sign > MAX_CANCELLED))
    };
    if op == BinaryOp::Add
        && element.is_float()
        && known.len() < claim.terms.len()
        && has_sign(1.0)
        && has_sign(-1.0)
    {
        return false;
    }
    let combined = known.iter().fold(Precision::EXACT, |least, term| least.meet(term.combined));
    let Some(total) = total(op, element, &known, combined, counts) else { return false };
    // A constant has no precision of its own, so whatever rounds it later must do so here.
    let total = match (known.len() == claim.terms.len() && element.is_float(), total.number()) {
        (false, _) => total,
        _ if claim.precision.covers(combined) => total,
        (true, Some(value)) => match claim.precision.float_type() {
            Some(narrower) => Claim::float(number::round(value, narrower)),
            None => return false,
        },
        (true, None) => return false,
    };
    claim.terms.retain(|term| !is_known(term));
    claim.terms.push(Term { combined, ..total.into_term() });
    true
}
