//! What a box of elements holds, in terms of the source program's values.

use shardcheck_ir::ElementType;
use shardcheck_ir::ops::BinaryOp;
use smallvec::{SmallVec, smallvec};

use crate::affine::{Affine, Int};
use crate::precision::Precision;

/// An array that claims can index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Symbol {
    /// Its element at an index is that index, so it stands for iotas and all whole constants.
    Integer,
    /// Any other real constant, as the bits of an `f64`.
    Float(u64),
    /// An argument, or something that the source computes.
    Value(u32),
    /// May be anything, NaN included.
    Padding,
    /// Not known to be anything that the source computes.
    Lost {
        /// The first step that matched nothing.
        miss: u32,
        /// What it would be, were it not for that step.
        skeleton: Option<u32>,
    },
}

impl Symbol {
    /// Lost at no step in particular.
    pub const UNKNOWN: Self = Self::Lost { miss: u32::MAX, skeleton: None };

    /// What is left to say of a value that this one steered.
    pub fn without_skeleton(self) -> Self {
        match self {
            Self::Lost { miss, .. } => Self::Lost { miss, skeleton: None },
            _ => Self::UNKNOWN,
        }
    }

    /// Whether two mentions of one element are sure to be the same number.
    pub fn is_definite(self) -> bool {
        !matches!(self, Self::Padding | Self::Lost { .. })
    }
}

/// A way to combine elements in which neither order nor grouping matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Monoid {
    /// All real floats are `F64` here, and all complex ones `ComplexF64`.
    Arithmetic(BinaryOp, ElementType),
    /// A region with its initial values, and which of its results is meant.
    Reducer { operator: u32, result: u32 },
    /// The elements themselves, as a multiset.
    Collection,
}

impl Monoid {
    pub fn of(op: BinaryOp, element: ElementType) -> Option<Self> {
        use BinaryOp::*;
        let op = match (op, element == ElementType::Bool) {
            (Add | Maximum, true) => Or,
            (Multiply | Minimum, true) => And,
            (Maximum | Minimum, _) if element.is_complex() => return None,
            (Add | Multiply | Maximum | Minimum | And | Or | Xor, _) => op,
            _ => return None,
        };
        Some(Self::Arithmetic(op, domain(element)))
    }

    pub fn sum(element: ElementType) -> Self {
        let op = if element == ElementType::Bool { BinaryOp::Or } else { BinaryOp::Add };
        Self::Arithmetic(op, domain(element))
    }

    pub fn is_idempotent(self) -> bool {
        use BinaryOp::*;
        matches!(self, Self::Arithmetic(Maximum | Minimum | And | Or, _))
    }

    /// The integer that decides a result whatever else is combined with it.
    pub fn absorbing(self) -> Option<Int> {
        let Self::Arithmetic(op, element) = self else { return None };
        let (least, greatest) = element.integer_range()?;
        match op {
            BinaryOp::Multiply | BinaryOp::And => Some(0),
            BinaryOp::Or => Some(if least < 0 { -1 } else { greatest }),
            BinaryOp::Maximum => Some(greatest),
            BinaryOp::Minimum => Some(least),
            _ => None,
        }
    }

    pub fn identity(self) -> Option<Claim> {
        let Self::Arithmetic(op, element) = self else { return None };
        Some(match (op, element.integer_range()) {
            (BinaryOp::Multiply, _) => Claim::integer(1),
            (BinaryOp::Maximum, Some((least, _))) => Claim::integer(least),
            (BinaryOp::Minimum, Some((_, greatest))) => Claim::integer(greatest),
            (BinaryOp::And, Some((least, ones))) => {
                Claim::integer(if least < 0 { -1 } else { ones })
            }
            (BinaryOp::Maximum, None) => Claim::float(f64::NEG_INFINITY),
            (BinaryOp::Minimum, None) => Claim::float(f64::INFINITY),
            _ => Claim::integer(0),
        })
    }
}

/// The type in which ops on `element` are followed: floats as reals, whatever their width.
pub fn domain(element: ElementType) -> ElementType {
    match element {
        _ if element.is_float() => ElementType::F64,
        _ if element.is_complex() => ElementType::ComplexF64,
        _ => element,
    }
}

/// Repeats a term. Each turn moves each of its forms by that form's step.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Run {
    pub steps: SmallVec<[Int; 1]>,
    pub count: Int,
}

/// An element of a symbol, or in a fold a lattice of them.
#[derive(Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Term {
    pub symbol: Symbol,
    /// Only in a sum of floats: it is subtracted.
    pub negated: bool,
    /// The term counts only where an element of each of these lies between two bounds.
    pub guards: SmallVec<[Symbol; 1]>,
    pub runs: Vec<Run>,
    /// The index; then the index and both bounds of each guard; then whatever the kind adds.
    pub forms: SmallVec<[Affine; 1]>,
    /// What the element passed through before it was combined with others.
    pub alone: Precision,
    /// What partial results that hold it passed through.
    pub combined: Precision,
}

/// Nearly all have one element, and `SmallVec`'s own clone is slow for that.
fn copied<T: Clone>(list: &SmallVec<[T; 1]>) -> SmallVec<[T; 1]> {
    match &list[..] {
        [only] => SmallVec::from_buf([only.clone()]),
        all => SmallVec::from_vec(all.to_vec()),
    }
}

impl Clone for Term {
    fn clone(&self) -> Self {
        let (guards, forms) = (SmallVec::from_slice(&self.guards), copied(&self.forms));
        Self { guards, runs: self.runs.clone(), forms, ..*self }
    }
}

impl Clone for Claim {
    fn clone(&self) -> Self {
        Self { terms: copied(&self.terms), ..*self }
    }
}

impl Term {
    pub fn new(symbol: Symbol, index: Affine) -> Self {
        Self {
            symbol,
            negated: false,
            guards: SmallVec::new(),
            runs: Vec::new(),
            forms: smallvec![index],
            alone: Precision::EXACT,
            combined: Precision::EXACT,
        }
    }

    pub fn index(&self) -> &Affine {
        &self.forms[0]
    }

    /// How many elements it stands for.
    pub fn count(&self) -> Int {
        self.runs.iter().fold(1, |count, run| count.saturating_mul(run.count))
    }

    /// The number that all its elements are, if they are one.
    pub fn number(&self) -> Option<f64> {
        match self.symbol {
            Symbol::Float(bits) => Some(f64::from_bits(bits)),
            _ => self.whole_number().map(|value| value as f64),
        }
    }

    pub fn whole_number(&self) -> Option<Int> {
        let is_fixed =
            self.symbol == Symbol::Integer && self.runs.iter().all(|run| run.steps[0] == 0);
        self.index().as_constant().filter(|_| is_fixed)
    }

    /// Whether the two differ at most in their forms and their precision.
    pub fn is_like(&self, other: &Self) -> bool {
        self.symbol == other.symbol
            && self.negated == other.negated
            && self.guards == other.guards
            && self.runs == other.runs
            && self.forms.len() == other.forms.len()
    }

    pub fn is_as_precise_as(&self, other: &Self) -> bool {
        self.alone.covers(other.alone) && self.combined.covers(other.combined)
    }

    /// One of its forms, over the box's `variables` and then one more for each run.
    pub fn form_with_runs(&self, which: usize, variables: usize) -> Affine {
        let mut form = self.forms[which].clone();
        for (at, run) in self.runs.iter().enumerate() {
            form.set_step(variables + at, run.steps[which]);
        }
        form
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    /// The one term.
    Element,
    /// All terms, combined. It may be a partial result.
    Fold(Monoid),
    /// The one term's element, clamped between its second and third form, plus the fourth, and
    /// wrapped into this type.
    Shifted(ElementType),
    /// The same where the element lies between those forms without a clamp, and elsewhere the fifth form.
    PartlyShifted(ElementType),
    /// Whether the one term's guards all hold, or whether they do not.
    Test { negated: bool },
    /// An operator of the terms, in order. No tensor holds this: it is named at once.
    Apply(u32),
}

#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Claim {
    pub kind: Kind,
    pub terms: SmallVec<[Term; 1]>,
    /// What the whole has passed through.
    pub precision: Precision,
}

impl Claim {
    pub fn new(kind: Kind, terms: impl IntoIterator<Item = Term>) -> Self {
        Self { kind, terms: terms.into_iter().collect(), precision: Precision::EXACT }
    }

    pub fn element(symbol: Symbol, index: Affine) -> Self {
        Self::new(Kind::Element, [Term::new(symbol, index)])
    }

    pub fn of(symbol: Symbol) -> Self {
        Self::element(symbol, Affine::default())
    }

    pub fn affine(value: Affine) -> Self {
        Self::element(Symbol::Integer, value)
    }

    pub fn integer(value: Int) -> Self {
        Self::affine(Affine::constant(value))
    }

    pub fn float(value: f64) -> Self {
        let is_whole = value.fract() == 0.0 && value.abs() <= (1u64 << 53) as f64;
        match value {
            _ if value.is_nan() => Self::of(Symbol::Float(f64::NAN.to_bits())),
            _ if is_whole && (value != 0.0 || value.is_sign_positive()) => {
                Self::integer(value as Int)
            }
            _ => Self::of(Symbol::Float(value.to_bits())),
        }
    }

    pub fn as_element(&self) -> Option<&Term> {
        self.terms.first().filter(|_| self.kind == Kind::Element)
    }

    pub fn symbol(&self) -> Option<Symbol> {
        self.as_element().map(|term| term.symbol)
    }

    pub fn as_affine(&self) -> Option<&Affine> {
        self.as_element().filter(|term| term.symbol == Symbol::Integer).map(Term::index)
    }

    pub fn whole_number(&self) -> Option<Int> {
        self.as_affine()?.as_constant()
    }

    pub fn number(&self) -> Option<f64> {
        self.as_element()?.number()
    }

    pub fn is_definite(&self) -> bool {
        self.terms.iter().all(|term| term.symbol.is_definite())
    }

    pub fn forms(&self) -> impl Iterator<Item = &Affine> {
        self.terms.iter().flat_map(|term| &term.forms)
    }

    pub fn forms_mut(&mut self) -> impl Iterator<Item = &mut Affine> {
        self.terms.iter_mut().flat_map(|term| &mut term.forms)
    }

    /// Whether the two differ at most in their forms.
    pub fn is_like(&self, other: &Self) -> bool {
        let same =
            |(a, b): (&Term, &Term)| a.is_like(b) && a.alone == b.alone && a.combined == b.combined;
        self.kind == other.kind
            && self.precision == other.precision
            && self.terms.len() == other.terms.len()
            && self.terms.iter().zip(&other.terms).all(same)
    }

    /// After passing through `precision`. Constants are exact: they are rounded when they are made.
    pub fn rounded(mut self, precision: Precision) -> Self {
        if !matches!(self.symbol(), Some(Symbol::Integer | Symbol::Float(_) | Symbol::Padding)) {
            self.precision = self.precision.meet(precision);
        }
        self
    }

    /// An element as an operand of something else.
    pub fn into_term(mut self) -> Term {
        debug_assert_eq!(self.kind, Kind::Element);
        Term { alone: self.precision, ..self.terms.swap_remove(0) }
    }
}
