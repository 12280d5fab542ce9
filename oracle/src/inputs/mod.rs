//! The rounds of inputs on which two programs are compared.

mod aims;
mod flow;
mod indices;
mod mixtures;
mod probes;
mod roles;

use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{ElementType, FloatFormat, TensorType};

use crate::number::{Arithmetic, Domain, Element, Mode, field};
use crate::random::{Random, mix};
use crate::tensor::Tensor;
pub(crate) use aims::Aims;
use indices::Reach;
pub(crate) use probes::{Probe, Prober, simplified};
use roles::Matrix;
pub(crate) use roles::{Role, longest_index, roles};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Values {
    Distinct,
    Negative,
    Positive,
    Ties,
    Special,
}

/// A recipe for one set of inputs. Its integers are the same in every arithmetic.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Round {
    pub(crate) number: usize,
    pub(crate) values: Values,
    reach: Reach,
    seed: u64,
    /// Whether the scalars that steer loops fall from each argument to the next, or rise.
    falling: bool,
}

impl Round {
    /// The rounds that every program with a comparison or an index gets. Later ones are extra.
    pub(crate) const STANDARD: usize = 5;
    pub(crate) const SPECIAL: usize = 4;
    /// Later rounds repeat the extra recipes, but toss a coin for each boolean.
    const RECIPES: usize = 11;

    pub(crate) fn new(seed: u64, number: usize) -> Self {
        const ROUNDS: [(Values, Reach); Round::RECIPES] = [
            (Values::Distinct, Reach::Inside),
            (Values::Negative, Reach::Below),
            (Values::Positive, Reach::Beyond),
            (Values::Ties, Reach::Edges),
            (Values::Special, Reach::Anywhere),
            (Values::Distinct, Reach::Inside),
            (Values::Distinct, Reach::Anywhere),
            (Values::Positive, Reach::Inside),
            (Values::Distinct, Reach::Anywhere),
            (Values::Negative, Reach::Inside),
            (Values::Ties, Reach::Inside),
        ];
        let extra = |past: usize| Self::STANDARD + past % (ROUNDS.len() - Self::STANDARD);
        let (values, reach) = ROUNDS[number.checked_sub(Self::STANDARD).map_or(number, extra)];
        Self { number, values, reach, seed: mix(seed, number as u64), falling: false }
    }

    /// Another draw by the same recipe.
    pub(crate) fn redrawn(self, draw: u64) -> Self {
        Self { seed: mix(self.seed, draw), ..self }
    }

    pub(crate) fn falling(self) -> Self {
        Self { falling: true, ..self }
    }

    /// Some rounds draw initial values and symmetric matrices freely, since an argument may have
    /// other uses. Where that leaves a result open, it is left out.
    fn keeps_roles(self) -> bool {
        self.number != 1 && self.number != 2
    }

    pub(crate) fn describe(self, roles: &[Role]) -> String {
        let values = match self.values {
            Values::Distinct => "distinct values",
            Values::Negative => "all negative",
            Values::Positive => "all positive",
            Values::Ties => "ties",
            Values::Special => "special values",
        };
        let reach = match self.reach {
            _ if roles.iter().all(|role| role.indexings.is_empty()) => return values.into(),
            Reach::Inside => "inside",
            Reach::Edges => "on",
            Reach::Below => "below",
            Reach::Beyond => "beyond",
            Reach::Anywhere => "in and out of",
        };
        format!("{values}, indices {reach} their bounds")
    }

    pub(crate) fn draw(self, types: &[TensorType], roles: &[Role], mode: Mode) -> Vec<Tensor> {
        let counters: Vec<_> =
            (0..types.len()).filter(|&at| is_counter(&types[at], &roles[at])).collect();
        let draw = |(at, (ty, role)): (usize, (&TensorType, &Role))| {
            let domain = mode.domain(ty.element);
            let random = &mut Random::new(mix(self.seed, at as u64));
            match (
                role.identity_of.filter(|_| self.keeps_roles()),
                counters.iter().position(|&counter| counter == at),
            ) {
                (Some(op), _) => {
                    Tensor::splat(domain.is_complex(), ty.elements(), identity(&domain, op))
                }
                (_, Some(rank)) => Tensor::splat(
                    false,
                    1,
                    domain.integer(self.counter(roles, &counters, rank).into()),
                ),
                _ if domain.is_integer() => self.integers(random, ty, role, &domain),
                _ => self.floats(random, ty, role, &domain),
            }
        };
        types.iter().zip(roles).enumerate().map(draw).collect()
    }

    /// The scalars that steer loops lie a few steps apart, so that a loop from one to another
    /// is short and not empty. Where one is an index too, they start where the round reaches.
    fn counter(self, roles: &[Role], counters: &[usize], rank: usize) -> i64 {
        let random = &mut Random::new(self.seed);
        let extents: Vec<_> = counters
            .iter()
            .flat_map(|&at| &roles[at].indexings)
            .map(|used| used.extents[0])
            .collect();
        let base = match extents.iter().max() {
            Some(&extent) => indices::start(random, self.reach, extent),
            None => random.between(1, 3),
        };
        base + 2 * (if self.falling { counters.len() - 1 - rank } else { rank }) as i64
    }

    fn integers(
        self,
        random: &mut Random,
        ty: &TensorType,
        role: &Role,
        domain: &Domain,
    ) -> Tensor {
        let length = ty.elements();
        let range = ty.element.integer_range().unwrap_or_default();
        if ty.element == ElementType::Bool {
            // Nearly all the same, so that a reduction by `and` or `or` hangs on few elements.
            let odd = |random: &mut Random| length > 1 && random.below(2 * length as u64) == 0;
            return Tensor::from_fn(false, length, |_| {
                Element::new(u64::from(match self.values {
                    _ if self.number >= Self::RECIPES => random.below(2) == 0,
                    Values::Negative => odd(random),
                    Values::Positive => !odd(random),
                    _ => random.below(2) == 0,
                }))
            });
        }
        if !role.indexings.is_empty() {
            let strictest = role
                .indexings
                .iter()
                .filter(|used| used.sorted || used.unique)
                .max_by_key(|used| (used.sorted, used.unique));
            let indexing = strictest
                .unwrap_or(&role.indexings[random.below(role.indexings.len() as u64) as usize]);
            let values = indices::tensor(random, self.reach, indexing, length, range);
            return Tensor::from_fn(false, length, |at| domain.integer(values[at].into()));
        }
        let least = range.0.max(-1 << 20) as i64;
        let greatest = range.1.min(1 << 20) as i64;
        let spread = (role.compared_over.unwrap_or(length).max(4) as i64).min(greatest);
        let free = !role.steers_a_loop && role.compared_over.is_none();
        let lowest = if role.compared_over.is_some() { 0 } else { least.max(-spread) };
        Tensor::from_fn(false, length, |_| {
            domain.integer(match self.values {
                Values::Distinct if self.number == 0 && free => random.bits().into(),
                Values::Special if !role.steers_a_loop && random.below(4) == 0 => {
                    random.pick(&[range.0, range.1, 0, -1])
                }
                Values::Negative if least < 0 => random.between(-spread, -1).into(),
                Values::Positive => random.between(1, spread).into(),
                Values::Ties => random.between(0, 2.min(greatest)).into(),
                _ => random.between(lowest, spread).into(),
            })
        })
    }

    fn floats(self, random: &mut Random, ty: &TensorType, role: &Role, domain: &Domain) -> Tensor {
        let length = ty.elements();
        let complex = domain.is_complex();
        let format = ty.element.part().float_format().expect("it is no integer");
        let number = |value: f64| domain.reals.number(round(ty.element.part(), format, value));
        if let (Some(matrix), [.., rows, columns]) = (role.matrix, &ty.shape[..])
            && rows == columns
        {
            let key = random.bits();
            return Tensor::from_fn(complex, length, |at| {
                let (re, im) = dominant(
                    key,
                    matrix == Matrix::PositiveDefinite && self.keeps_roles(),
                    *rows,
                    at,
                );
                Element::pair((number(re), number(im)))
            });
        }
        // Large tensors are mostly weights, and large weights saturate what follows them.
        let scale = match self.number {
            _ if length >= 256 => 0.5,
            number if number % 3 == 2 => 16.0,
            _ => 4.0,
        };
        let scale = f64::min(scale, format.max());
        let special_odds = (length as u64 / 2).max(2);
        let surely_special = random.below(length.max(2) as u64) as usize;
        let mut part = |at: usize| match self.values {
            _ if domain.reals.is_field() => random.below(field::P),
            Values::Special if at == surely_special => {
                number(random.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN]))
            }
            Values::Special if random.below(special_odds) == 0 => {
                number(random.pick(&[f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 0.0]))
            }
            Values::Distinct | Values::Special => number(scale * (2.0 * random.fraction() - 1.0)),
            Values::Negative => number(-scale * (0.01 + 0.99 * random.fraction())),
            Values::Positive => number(scale * (0.01 + 0.99 * random.fraction())),
            Values::Ties => number(scale / 4.0 * random.pick(&[-1.0, 0.0, 1.0, 1.0, 2.0])),
        };
        Tensor::from_fn(complex, length, |at| {
            Element::pair((part(at), if complex { part(at) } else { 0 }))
        })
    }
}

fn domain(ty: &TensorType) -> Domain {
    Mode::new(Arithmetic::Wide, 0).domain(ty.element)
}

/// The nearest value of the type, and never an overflow.
fn number(ty: &TensorType, value: f64) -> u64 {
    let format = ty.element.part().float_format().expect("it is no integer");
    let value = if value.is_finite() { value.clamp(-format.max(), format.max()) } else { value };
    domain(ty).reals.number(round(ty.element.part(), format, value))
}

fn round(element: ElementType, format: FloatFormat, value: f64) -> f64 {
    match element {
        ElementType::F64 => value,
        ElementType::F32 => f64::from(value as f32),
        // This type holds only positive powers of two.
        ElementType::F8E8M0FNU => format.round(value.abs().max(0.125)),
        _ => format.round(value),
    }
}

fn is_counter(ty: &TensorType, role: &Role) -> bool {
    role.steers_a_loop && ty.element.is_integer() && ty.elements() == 1
}

/// Whether the order of the scalars that steer loops can matter.
pub(crate) fn has_several_counters(types: &[TensorType], roles: &[Role]) -> bool {
    types.iter().zip(roles).filter(|(ty, role)| is_counter(ty, role)).count() > 1
}

/// Whether one round samples some argument too thinly: it has few indices, or few values.
pub(crate) fn is_thin(types: &[TensorType], roles: &[Role]) -> bool {
    let few_indices =
        |ty: &TensorType, role: &Role| !role.indexings.is_empty() && ty.elements() < 16;
    types.iter().zip(roles).any(|(ty, role)| {
        few_indices(ty, role) || (ty.element.integer_range().is_some() && ty.element.bits() <= 8)
    })
}

/// An element of a stack of diagonally dominant matrices.
fn dominant(key: u64, symmetric: bool, order: usize, at: usize) -> (f64, f64) {
    let row = at / order % order;
    let column = at % order;
    let mirrored = symmetric && column > row;
    let source = if mirrored { at - row * order - column + column * order + row } else { at };
    let random = &mut Random::new(mix(key, source as u64));
    let re = random.fraction() - 0.5;
    let im = random.fraction() - 0.5;
    match () {
        () if row == column => (2.0 + re, 0.0),
        () => (re / order as f64, if mirrored { -im } else { im } / order as f64),
    }
}

/// The greatest value of the domain for `Minimum`, the least for `Maximum`, and so on.
pub(crate) fn identity(domain: &Domain, op: BinaryOp) -> Element {
    let extreme = |sign: f64| {
        let format = domain.element.part().float_format().filter(|format| !format.has_infinity());
        domain.real(sign * format.map_or(f64::INFINITY, FloatFormat::max))
    };
    match (op, domain.element.integer_range()) {
        (BinaryOp::Multiply, _) => domain.integer(1),
        (BinaryOp::And, _) => domain.integer(-1),
        (BinaryOp::Maximum, Some((least, _))) => domain.integer(least),
        (BinaryOp::Minimum, Some((_, greatest))) => domain.integer(greatest),
        (BinaryOp::Maximum, None) => extreme(-1.0),
        (BinaryOp::Minimum, None) => extreme(1.0),
        _ => Element::default(),
    }
}
