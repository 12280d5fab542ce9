//! Floats as integers in the same order: a float's bits, negated if its sign is set. There is one
//! zero, and one NaN, which comes after all else.

use shardcheck_ir::{ElementType, FloatFormat};

use super::terms::{Form, Range, Term, Terms, width};

#[derive(Clone, Copy)]
pub struct Float {
    pub element: ElementType,
    pub format: FloatFormat,
    /// Infinity, if the type has one.
    pub top: i128,
}

impl Float {
    pub fn of(element: ElementType) -> Option<Self> {
        let format = element.float_format()?;
        let top = if format.has_infinity() { f64::INFINITY } else { format.max() };
        Some(Self { element, format, top: format.encode(top).into() })
    }

    pub fn nan(self) -> i128 {
        self.top + 1
    }

    pub fn all(self) -> Range {
        (-self.top, self.nan())
    }

    pub fn key(self, value: f64) -> i128 {
        let size = i128::from(self.format.encode(value.abs()));
        match value {
            _ if value.is_nan() || size > self.top => self.nan(),
            ..0.0 => -size,
            _ => size,
        }
    }

    pub fn number(self, key: i128) -> f64 {
        let size = self.format.decode(key.unsigned_abs() as u64);
        if key == self.nan() { f64::NAN } else { size.copysign(key as f64) }
    }

    /// The bounds of a term's numbers, leaving NaN aside.
    pub fn bounds(self, terms: &Terms, term: Term) -> [f64; 2] {
        let node = &terms.nodes[term.0];
        if node.form == Form::Choice && terms.value(node.operands[1]) == Some(self.nan()) {
            return self.bounds(terms, node.operands[2]);
        }
        let (least, greatest) = node.range;
        [least, greatest].map(|key| self.number(key.min(self.top)))
    }

    /// Its exponent's bits and its digits, if SMT-LIB has such a type.
    pub fn sort(self) -> Option<String> {
        let (exponent, mantissa) = (self.format.exponent_bits(), self.format.mantissa_bits());
        self.format.has_infinity().then(|| format!("{exponent} {}", mantissa + 1))
    }

    /// The text of the float that an operand stands for.
    pub fn read(self, operand: usize) -> Option<String> {
        let (key, zero) = (format!("{{{operand}}}"), format!("(_ bv0 {})", self.element.bits()));
        let of = |bits: &str| Some(format!("((_ to_fp {}) {bits})", self.sort()?));
        Some(format!(
            "(ite (bvslt {key} {zero}) (fp.neg {}) {})",
            of(&format!("(bvneg {key})"))?,
            of(&key)?
        ))
    }

    /// The term for `text`, which gives a float of this type from operands of `bits` bits.
    pub fn written(
        self,
        terms: &mut Terms,
        text: &str,
        operands: &[Term],
        bits: u32,
        range: Range,
    ) -> Term {
        let own = width(self.all());
        let text = format!(
            "(let ((f {text})) (let ((size (fp.to_ieee_bv (fp.abs f)))) \
             (ite (fp.isNaN f) (_ bv{} {own}) (ite (fp.isNegative f) (bvneg size) size))))",
            self.nan()
        );
        terms.formula(&text, operands, [bits, own], range)
    }

    /// `then`, or NaN if one of `operands` is.
    pub fn unless_nan(self, terms: &mut Terms, operands: &[Term], then: Term) -> Term {
        let nan = terms.constant(self.nan());
        operands.iter().fold(then, |then, &operand| {
            let is_nan = terms.equal(operand, nan);
            terms.choice(is_nan, nan, then)
        })
    }

    pub fn negate(self, terms: &mut Terms, term: Term) -> Term {
        let zero = terms.constant(0);
        let number = terms.clamp(term, (-self.top, self.top));
        let negated = terms.subtract(zero, number);
        self.unless_nan(terms, &[term], negated)
    }

    pub fn abs(self, terms: &mut Terms, term: Term) -> Term {
        let negated = self.negate(terms, term);
        let size = terms.max(term, negated);
        terms.clamp(size, (0, self.nan()))
    }

    pub fn is_finite(self, terms: &mut Terms, term: Term) -> Term {
        let size = self.abs(terms, term);
        let beyond = terms.constant(self.key(self.format.max()) + 1);
        terms.less(size, beyond)
    }
}
