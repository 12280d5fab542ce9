//! What element-wise ops make of terms. What is not spelt out is an unknown function, so that what
//! holds here holds for the real one.

use std::collections::HashMap;

use shardcheck_ir::ops::{BinaryOp, CompareType, Comparison, UnaryOp};
use shardcheck_ir::{ElementType, FloatFormat, Literal, OpKind};

use super::Reading;
use super::floats::Float;
use super::terms::{Range, TRUTH, Term, Terms, width};

/// A complex number is only a name, but for zero.
pub fn all(element: ElementType) -> Range {
    let of_floats = || Float::of(element).map_or((0, u64::MAX.into()), Float::all);
    element.integer_range().unwrap_or_else(of_floats)
}

#[derive(Default)]
pub struct Scalars {
    pub terms: Terms,
    pub reading: Reading,
    /// Whether `a + a` has the sign of `a`. It is then unlike a sum of two terms that only equal `a`.
    pub tracks_signs: bool,
    /// How often the program that runs has left something open at each place.
    pub turns: HashMap<String, usize>,
    /// For the outcome of each Fourier transform so far: what undoes it, and gives what.
    pub transforms: HashMap<Vec<Term>, (OpKind, Vec<Term>)>,
}

impl Scalars {
    pub fn literal(&mut self, literal: &Literal, at: usize) -> Term {
        let element = literal.ty().element;
        let key = || Some(Float::of(element)?.key(literal.float(at)?));
        if let Some(value) = literal.integer(at).or_else(key) {
            return self.terms.constant(value);
        }
        match literal.patterns()[if literal.is_splat() { 0 } else { 2 * at }..][..2] {
            [0, 0] => self.terms.constant(0),
            ref parts => {
                let parts = [0, 1].map(|part| self.terms.constant(parts[part].into()));
                self.unknown("complex constant", &parts, element)
            }
        }
    }

    pub fn unknown(&mut self, name: &str, operands: &[Term], element: ElementType) -> Term {
        self.terms.call(&format!("{name} {element}"), operands, all(element), all(element))
    }

    /// `from` is the type of the last operand, and `to` the result's.
    pub fn apply(
        &mut self,
        kind: &OpKind,
        operands: &[Term],
        [from, to]: [ElementType; 2],
    ) -> Term {
        let known = match (kind, operands) {
            (OpKind::Select, &[truth, yes, no]) => Some(self.terms.choice(truth, yes, no)),
            (OpKind::Clamp, &[least, a, greatest]) => {
                let raised = self.binary(BinaryOp::Maximum, a, least, to);
                Some(self.binary(BinaryOp::Minimum, raised, greatest, to))
            }
            (&OpKind::Binary(op), &[a, b]) if from == to => Some(self.binary(op, a, b, to)),
            (OpKind::Convert, &[a]) => Some(self.convert(a, from, to)),
            _ if from.is_complex() => None,
            (&OpKind::Compare { comparison_direction, compare_type }, &[a, b]) => {
                let is_total = compare_type == Some(CompareType::TotalOrder);
                let float = Float::of(from).filter(|_| !is_total);
                Some(self.compare(comparison_direction, a, b, float))
            }
            (OpKind::BitcastConvert, &[a]) if from.is_integer() && to.is_integer() => {
                Some(self.terms.wrap(a, all(to)))
            }
            (&OpKind::ReducePrecision { exponent_bits, mantissa_bits }, &[a]) => {
                self.reduce_precision(a, Float::of(to), [exponent_bits, mantissa_bits])
            }
            (&OpKind::Unary(op), &[a]) => match Float::of(from) {
                Some(float) => self.of_float(op, a, float),
                None => self.of_integer(op, a, from),
            },
            _ => None,
        };
        known.unwrap_or_else(|| self.unknown(&format!("{kind:?} {from}"), operands, to))
    }

    /// NaN is unordered if `float` is given.
    pub fn compare(
        &mut self,
        direction: Comparison,
        a: Term,
        b: Term,
        float: Option<Float>,
    ) -> Term {
        let terms = &mut self.terms;
        let (fails, is_negated) = match direction {
            Comparison::Eq => (terms.differ(a, b), true),
            Comparison::Ne => (terms.differ(a, b), false),
            Comparison::Ge => (terms.less(a, b), true),
            Comparison::Le => (terms.less(b, a), true),
            Comparison::Gt => return self.compare(Comparison::Lt, b, a, float),
            Comparison::Lt => {
                let less = terms.less(a, b);
                (terms.not(less), true)
            }
        };
        let nans =
            Vec::from_iter(float.iter().flat_map(|it| [a, b].map(|x| terms.is(x, it.nan()))));
        let fails = terms.any(&[&[fails], &nans[..]].concat());
        if is_negated { terms.not(fails) } else { fails }
    }

    pub fn convert(&mut self, a: Term, from: ElementType, to: ElementType) -> Term {
        let terms = &mut self.terms;
        let (least, greatest) = terms.range(a);
        let known = match (Float::of(from), Float::of(to)) {
            _ if from == to || terms.value(a) == Some(0) => Some(a),
            _ if from.is_complex() || to.is_complex() => None,
            _ if to == ElementType::Bool => {
                let is_zero = terms.is(a, 0);
                Some(terms.not(is_zero))
            }
            (None, None) => Some(terms.wrap(a, all(to))),
            (None, Some(float)) => float.sort().map(|sort| {
                // An f64 holds these exactly, so that they are rounded once.
                let is_short = width((least, greatest)) < 53;
                let [low, high] = [least, greatest].map(|it| float.key(it as f64));
                let slack = i128::from(!is_short);
                let range = ((low - slack).max(-float.top), (high + slack).min(float.top));
                let text = format!("((_ to_fp {sort}) RNE {{0}})");
                float.written(terms, &text, &[a], width((least, greatest)) + 1, range)
            }),
            (Some(old), Some(new)) if least == greatest => {
                Some(terms.constant(new.key(old.number(least))))
            }
            (Some(old), Some(new)) => old.read(0).zip(new.sort()).map(|(read, sort)| {
                let range = (new.key(old.number(least)), new.key(old.number(greatest)));
                new.written(
                    terms,
                    &format!("((_ to_fp {sort}) RNE {read})"),
                    &[a],
                    from.bits(),
                    range,
                )
            }),
            // Out of range it saturates, and NaN gives 0.
            (Some(old), None) => old.read(0).map(|read| {
                let (bottom, top) = all(to);
                let [low, high] = old.bounds(terms, a).map(|it| (it as i128).clamp(bottom, top));
                let text = format!("((_ fp.to_sbv {}) RTZ {read})", to.bits() + 2);
                let size = old.key(f64::from(to.bits()).exp2()).min(old.key(old.format.max()));
                let near = terms.clamp(a, (-size, size));
                let [least, greatest] = old.bounds(terms, near).map(|it| it as i128);
                let whole =
                    terms.formula(&text, &[near], [from.bits(), to.bits() + 2], (least, greatest));
                let whole = terms.clamp(whole, (low, high));
                [(old.top, high), (-old.top, low), (old.nan(), 0)].into_iter().fold(
                    whole,
                    |rest, (key, value)| {
                        let (is_it, value) = (terms.is(a, key), terms.constant(value));
                        terms.choice(is_it, value, rest)
                    },
                )
            }),
        };
        known.unwrap_or_else(|| self.unknown(&format!("convert {from}"), &[a], to))
    }

    fn reduce_precision(&mut self, a: Term, float: Option<Float>, bits: [u32; 2]) -> Option<Term> {
        let (float, terms) = (float?, &mut self.terms);
        let own = float.format;
        let mut rounded = a;
        if bits[1] < own.mantissa_bits() {
            let narrow = format!(
                "((_ to_fp {} {}) RNE {})",
                own.exponent_bits(),
                bits[1] + 1,
                float.read(0)?
            );
            let text = format!("((_ to_fp {}) RNE {narrow})", float.sort()?);
            rounded = float.written(terms, &text, &[a], float.element.bits(), float.all());
        }
        if bits[0] >= own.exponent_bits() {
            return Some(rounded);
        }
        let reach = FloatFormat::ieee(bits[0], 52);
        let size = float.abs(terms, rounded);
        let [least, beyond] = [reach.min_normal(), reach.max().log2().round().exp2()]
            .map(|bound| terms.constant(float.key(bound)));
        let [zero, plus, minus] = [0, float.top, -float.top].map(|key| terms.constant(key));
        let (is_tiny, fits, is_negative) =
            (terms.less(size, least), terms.less(size, beyond), terms.less(a, zero));
        let infinity = terms.choice(is_negative, minus, plus);
        let kept = terms.choice(fits, rounded, infinity);
        let reduced = terms.choice(is_tiny, zero, kept);
        Some(float.unless_nan(terms, &[a], reduced))
    }

    fn of_integer(&mut self, op: UnaryOp, a: Term, element: ElementType) -> Option<Term> {
        let terms = &mut self.terms;
        let zero = terms.constant(0);
        let negated = terms.subtract(zero, a);
        let exact = match op {
            UnaryOp::Negate => negated,
            UnaryOp::Abs => terms.max(a, negated),
            UnaryOp::Sign => terms.clamp(a, (-1, 1)),
            UnaryOp::Not if element == ElementType::Bool => terms.not(a),
            UnaryOp::Not => {
                let one = terms.constant(1);
                terms.subtract(negated, one)
            }
            UnaryOp::Popcnt | UnaryOp::CountLeadingZeros => {
                let range = (0, element.bits().into());
                terms.call(&format!("{op:?} {element}"), &[a], range, range)
            }
            _ => return None,
        };
        Some(terms.wrap(exact, all(element)))
    }

    fn of_float(&mut self, op: UnaryOp, a: Term, float: Float) -> Option<Term> {
        use UnaryOp::*;
        let terms = &mut self.terms;
        let name = format!("{op:?} {}", float.element);
        let within = |terms: &mut Terms, low: f64, high: f64| {
            terms.call(&name, &[a], float.all(), (float.key(low), float.key(high)))
        };
        let [low, high] = float.bounds(terms, a);
        let number = match op {
            Negate => return Some(float.negate(terms, a)),
            Abs => return Some(float.abs(terms, a)),
            IsFinite => return Some(float.is_finite(terms, a)),
            Floor | Ceil | RoundNearestAfz | RoundNearestEven => {
                let mode = [(Floor, "RTN"), (Ceil, "RTP"), (RoundNearestAfz, "RNA")];
                let mode = mode.iter().find(|it| it.0 == op).map_or("RNE", |it| it.1);
                let text = format!("(fp.roundToIntegral {mode} {})", float.read(0)?);
                let range = (float.key(low.floor()), float.key(high.ceil()).max(terms.range(a).1));
                return Some(float.written(terms, &text, &[a], float.element.bits(), range));
            }
            Sign => {
                let (sign, one) = (terms.clamp(a, (-1, 1)), terms.constant(float.key(1.0)));
                terms.multiply(sign, one, float.all())
            }
            Tanh | Erf => within(terms, -1.0, 1.0),
            Tan if -1.5 <= low && high <= 1.5 => within(terms, -15.0, 15.0),
            Logistic => within(terms, 0.0, 1.0),
            Exponential => within(terms, 0.0, (high + 1.0).exp()),
            Sqrt if low >= 0.0 => within(terms, low.sqrt(), high.sqrt()),
            Sine | Cosine => {
                let (is_finite, nan) = (float.is_finite(terms, a), terms.constant(float.nan()));
                let value = within(terms, -1.0, 1.0);
                terms.choice(is_finite, value, nan)
            }
            _ => terms.call(&name, &[a], float.all(), float.all()),
        };
        Some(float.unless_nan(terms, &[a], number))
    }

    pub fn binary(&mut self, op: BinaryOp, a: Term, b: Term, element: ElementType) -> Term {
        use BinaryOp::*;
        let terms = &mut self.terms;
        let known = match (op, Float::of(element)) {
            (Add, _) if element.is_complex() => {
                let sum = self.unknown("add", &[a, b], element);
                Some(self.beside_identity(0, [a, b], sum))
            }
            (Subtract, _) if terms.value(b) == Some(0) => Some(a),
            _ if element.is_complex() => None,
            (Maximum, _) => Some(terms.max(a, b)),
            (Minimum, None) => Some(terms.min(a, b)),
            (Minimum, Some(float)) => {
                let least = terms.min(a, b);
                Some(float.unless_nan(terms, &[a, b], least))
            }
            (Subtract, Some(float)) if a == b => {
                let (is_finite, [zero, nan]) =
                    (float.is_finite(terms, a), [0, float.nan()].map(|it| terms.constant(it)));
                Some(terms.choice(is_finite, zero, nan))
            }
            (Divide, Some(float)) if terms.value(b) == Some(float.key(1.0)) => Some(a),
            (Subtract, Some(float)) => {
                let negated = float.negate(terms, b);
                Some(self.binary(Add, a, negated, element))
            }
            (Add | Multiply | Divide, Some(float)) => Some(self.arithmetic(op, a, b, float)),
            (_, Some(_)) => None,
            (Add | Or, _) if all(element) == TRUTH => Some(terms.or(a, b)),
            (Multiply | And, _) if all(element) == TRUTH => Some(terms.and(a, b)),
            (Xor, _) if all(element) == TRUTH => Some(terms.differ(a, b)),
            _ => self.of_integers(op, a, b, element),
        };
        known.unwrap_or_else(|| self.unknown(&format!("{op:?}"), &[a, b], element))
    }

    /// `otherwise`, unless one operand is the identity.
    fn beside_identity(&mut self, identity: i128, [a, b]: [Term; 2], otherwise: Term) -> Term {
        [(a, b), (b, a)].into_iter().fold(otherwise, |otherwise, (this, other)| {
            let is_identity = self.terms.is(this, identity);
            self.terms.choice(is_identity, other, otherwise)
        })
    }

    fn arithmetic(&mut self, op: BinaryOp, a: Term, b: Term, float: Float) -> Term {
        let (name, f): (_, fn(f64, f64) -> f64) = match op {
            BinaryOp::Add => ("add", |a, b| a + b),
            BinaryOp::Multiply => ("mul", |a, b| a * b),
            _ => ("div", |a, b| a / b),
        };
        let terms = &mut self.terms;
        if let Some((a, b)) = terms.value(a).zip(terms.value(b)).filter(|it| it.1 != 0) {
            return terms.constant(float.key(f(float.number(a), float.number(b))));
        }
        let (x, y) = (float.bounds(terms, a), float.bounds(terms, b));
        let has_pole = op == BinaryOp::Divide && y[0] <= 0.0 && y[1] >= 0.0;
        let ends = x.map(|x| y.map(|y| float.key(f(x, y)))).into_iter().flatten();
        let mut range = (ends.clone().min().unwrap_or(0), ends.max().unwrap_or(0));
        if self.reading == Reading::Real {
            range = (range.0.max(1 - float.top), range.1.min(float.top - 1));
        }
        if has_pole || x.iter().chain(&y).any(|end| end.is_infinite()) {
            range = float.all();
        }
        if [a, b].iter().any(|&it| terms.range(it).1 == float.nan()) {
            range.1 = float.nan();
        }
        let mut any = terms.call(&format!("{name} {}", float.element), &[a, b], float.all(), range);
        if op == BinaryOp::Add && a == b && self.tracks_signs {
            // Twice a number lies beyond it.
            let (zero, number) = (terms.constant(0), terms.clamp(any, (-float.top, float.top)));
            let [is_negative, below, above] =
                [terms.less(a, zero), terms.min(number, a), terms.max(number, a)];
            any = terms.choice(is_negative, below, above);
        }
        let any = float.unless_nan(terms, &[a, b], any);
        match op {
            BinaryOp::Add => self.beside_identity(0, [a, b], any),
            BinaryOp::Multiply => {
                let product = [(a, b), (b, a)].into_iter().fold(any, |any, (this, other)| {
                    let (is_zero, is_finite) = (terms.is(this, 0), float.is_finite(terms, other));
                    let [zero, nan] = [0, float.nan()].map(|key| terms.constant(key));
                    let by_zero = terms.choice(is_finite, zero, nan);
                    terms.choice(is_zero, by_zero, any)
                });
                self.beside_identity(float.key(1.0), [a, b], product)
            }
            _ => {
                let (is_zero, by_zero) = (terms.is(a, 0), terms.is(b, 0));
                let [zero, nan] = [0, float.nan()].map(|key| terms.constant(key));
                let of_zero = terms.choice(by_zero, nan, zero);
                let of_zero = float.unless_nan(terms, &[b], of_zero);
                terms.choice(is_zero, of_zero, any)
            }
        }
    }

    fn of_integers(
        &mut self,
        op: BinaryOp,
        a: Term,
        b: Term,
        element: ElementType,
    ) -> Option<Term> {
        use BinaryOp::*;
        let (terms, all) = (&mut self.terms, all(element));
        let (x, y) = (terms.range(a), terms.range(b));
        let is_natural = x.0 >= 0 && y.0 >= 0;
        let ones = (1 << width((0, x.1.max(y.1)))) - 1;
        let sign = if element.is_signed() { 's' } else { 'u' };
        let fixed = terms.value(a).zip(terms.value(b));
        let folded = |f: fn(i128, i128) -> i128| fixed.map(|(a, b)| (f(a, b), f(a, b)));
        let (name, range) = match op {
            Add | Subtract => {
                let exact = if op == Add { terms.add(a, b) } else { terms.subtract(a, b) };
                return Some(terms.wrap(exact, all));
            }
            Multiply => return Some(terms.multiply(a, b, all)),
            Or | Xor if x == (0, 0) => return Some(b),
            Or | Xor if y == (0, 0) => return Some(a),
            And => {
                let mask = [x, y].into_iter().filter(|it| it.0 >= 0).map(|it| (0, it.1)).min();
                ("bvand".into(), folded(|a, b| a & b).or(mask))
            }
            Or => ("bvor".into(), folded(|a, b| a | b).or(is_natural.then_some((0, ones)))),
            Xor => ("bvxor".into(), folded(|a, b| a ^ b).or(is_natural.then_some((0, ones)))),
            // By zero the quotient is open, and the remainder is the dividend.
            Divide if y.0 <= 0 && y.1 >= 0 => return None,
            Divide => {
                let range =
                    (y.0 > 0).then(|| ((x.0 / y.0).min(x.0 / y.1), (x.1 / y.0).max(x.1 / y.1)));
                (format!("bv{sign}div"), range)
            }
            Remainder => {
                let range = (y.0 > 0).then(|| (x.0.clamp(1 - y.1, 0), x.1.clamp(0, y.1 - 1)));
                (format!("bv{sign}rem"), folded(|a, b| a.checked_rem(b).unwrap_or(a)).or(range))
            }
            ShiftLeft => ("bvshl".into(), None),
            ShiftRightLogical => ("bvlshr".into(), (x.0 >= 0).then_some((0, x.1))),
            ShiftRightArithmetic => ("bvashr".into(), None),
            _ => return None,
        };
        let text = format!("({name} {{0}} {{1}})");
        let range = range.unwrap_or(all);
        let value = terms.formula(&text, &[a, b], [element.bits(); 2], range);
        if op != Remainder {
            return Some(value);
        }
        // The solver is slow to see this for itself.
        let (equal, by_one, zero) = (terms.equal(a, b), terms.is(b, 1), terms.constant(0));
        let is_zero = terms.or(equal, by_one);
        Some(terms.choice(is_zero, zero, value))
    }
}
