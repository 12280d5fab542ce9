//! Tight loops for the commonest ops. Each gives what the plain definition gives, which the
//! tests below check, or `None` to leave the work to it.

use std::cmp::Ordering;
use std::rc::Rc;

use ndarray::{ArrayView2, linalg::general_mat_mul};
use shardcheck_ir::ops::{BinaryOp, UnaryOp};

use super::formula::{Bound, Function};
use crate::number::reals::{float, single, wide};
use crate::number::{Domain, Element, Kind, Reals, field};
use crate::tensor::Tensor;

/// A loop that is compiled once for each operation on words.
trait Loop {
    fn run(self, operation: impl Fn(u64, u64) -> u64) -> Rc<[u64]>;
}

struct Zip<'a>(&'a [u64], &'a [u64]);

impl Loop for Zip<'_> {
    fn run(self, operation: impl Fn(u64, u64) -> u64) -> Rc<[u64]> {
        self.0.iter().zip(self.1).map(|(&a, &b)| operation(a, b)).collect()
    }
}

struct Fold<'a> {
    input: &'a [u64],
    init: u64,
    offsets: &'a [u32],
    length: usize,
}

impl Loop for Fold<'_> {
    fn run(self, operation: impl Fn(u64, u64) -> u64) -> Rc<[u64]> {
        let at = |&offset: &u32| *self.input.get(offset as usize).unwrap_or(&self.init);
        let fold = |row: &[u32]| row.iter().map(at).fold(self.init, &operation);
        self.offsets.chunks_exact(self.length).map(fold).collect()
    }
}

fn specialise(domain: &Domain, op: BinaryOp, body: impl Loop) -> Option<Tensor> {
    use BinaryOp::*;
    let reals = domain.reals;
    Some(Tensor::from_words(match (domain.kind, reals, op) {
        (Kind::Integer(_), _, Divide | Remainder) => return None,
        (Kind::Integer(_), _, And) => body.run(|a, b| a & b),
        (Kind::Integer(_), _, Or) => body.run(|a, b| a | b),
        (Kind::Integer(_), _, Xor) => body.run(|a, b| a ^ b),
        (Kind::Integer(width), _, Add) => body.run(|a, b| width.binary(Add, a, b)),
        (Kind::Integer(width), _, Multiply) => body.run(|a, b| width.binary(Multiply, a, b)),
        (Kind::Integer(width), _, ShiftLeft) => body.run(|a, b| width.binary(ShiftLeft, a, b)),
        (Kind::Integer(width), _, ShiftRightLogical) => {
            body.run(|a, b| width.binary(ShiftRightLogical, a, b))
        }
        (Kind::Integer(width), ..) => body.run(|a, b| width.binary(op, a, b)),
        (Kind::Complex, ..) => return None,
        (_, Reals::Field(_), Add) => body.run(field::add),
        (_, Reals::Field(_), Multiply) => body.run(field::multiply),
        (_, Reals::Wide, Add) => body.run(|a, b| wide(float(a) + float(b))),
        (_, Reals::Wide, Subtract) => body.run(|a, b| wide(float(a) - float(b))),
        (_, Reals::Wide, Multiply) => body.run(|a, b| wide(float(a) * float(b))),
        (_, Reals::Wide, Divide) => body.run(|a, b| wide(float(a) / float(b))),
        (_, Reals::Single, Add) => body.run(|a, b| single(float(a) + float(b))),
        (_, Reals::Single, Multiply) => body.run(|a, b| single(float(a) * float(b))),
        (_, _, Add) => body.run(|a, b| reals.add(a, b)),
        (_, _, Subtract) => body.run(|a, b| reals.subtract(a, b)),
        (_, _, Multiply) => body.run(|a, b| reals.multiply(a, b)),
        (_, _, Maximum) => body.run(|a, b| reals.extreme(Ordering::Greater, a, b)),
        (_, _, Minimum) => body.run(|a, b| reals.extreme(Ordering::Less, a, b)),
        _ => return None,
    }))
}

pub(super) fn elementwise(bound: &Bound, length: usize, operands: &[&Tensor]) -> Option<Tensor> {
    let Bound { function, from, to } = bound;
    match (function, operands) {
        (Function::Convert, [operand]) => return Some(operand.convert(from, to)),
        (Function::Select, [pred, on_true, on_false]) if pred.is_plain() => {
            for (value, chosen) in [(1, on_true), (0, on_false)] {
                if pred.words().iter().all(|&word| word == value) {
                    return Some((*chosen).clone());
                }
            }
        }
        _ => {}
    }
    if to.is_complex()
        || !operands.iter().all(|operand| operand.is_plain() && operand.len() == length)
    {
        return None;
    }
    let words = |which: usize| operands[which].words();
    match *function {
        Function::Binary(BinaryOp::Divide) if from.kind == Kind::Float && from.reals.is_field() => {
            specialise(from, BinaryOp::Multiply, Zip(words(0), &field::invert_all(words(1))))
        }
        Function::Binary(op) => specialise(from, op, Zip(words(0), words(1))),
        Function::Unary(UnaryOp::Negate) if from.kind == Kind::Float => {
            Some(Tensor::from_words(words(0).iter().map(|&a| from.reals.negate(a)).collect()))
        }
        Function::Compare { direction, total } => {
            let holds = |a, b| from.compare(direction, total, Element::new(a), Element::new(b)).re;
            Some(Tensor::from_words(Zip(words(0), words(1)).run(holds)))
        }
        Function::Select => {
            let sides = words(0).iter().zip(words(1)).zip(words(2));
            Some(Tensor::from_words(
                sides.map(|((&pred, &a), &b)| if pred != 0 { a } else { b }).collect(),
            ))
        }
        _ => None,
    }
}

/// Folds each run of `length` offsets into one element, starting from `init`.
pub(super) fn fold(
    domain: &Domain,
    op: BinaryOp,
    [input, init]: [&Tensor; 2],
    offsets: &[u32],
    length: usize,
) -> Option<Tensor> {
    if !input.is_plain() || !init.is_plain() || length == 0 {
        return None;
    }
    specialise(domain, op, Fold { input: input.words(), init: init.words()[0], offsets, length })
}

/// `[batches, rows, depth]` times `[batches, depth, columns]`.
#[derive(Clone, Copy)]
pub(super) struct Matrices {
    pub(super) batches: usize,
    pub(super) rows: usize,
    pub(super) depth: usize,
    pub(super) columns: usize,
}

impl Matrices {
    pub(super) fn results(self) -> usize {
        self.batches * self.rows * self.columns
    }

    pub(super) fn plain_product(self, domain: &Domain, lhs: &Tensor, rhs: &Tensor) -> Tensor {
        Tensor::from_fn(domain.is_complex(), self.results(), |index| {
            let row = index / self.columns;
            let column = index % self.columns;
            (0..self.depth).fold(Element::default(), |sum, term| {
                let a = lhs.get(row * self.depth + term);
                let b = rhs.get((row / self.rows * self.depth + term) * self.columns + column);
                domain.add(sum, domain.multiply(a, b))
            })
        })
    }
}

/// Below this many products, packing the operands for `ndarray` costs more than it saves.
const BLOCKED_FROM: usize = 4096;

/// Sums in the order of the definition, a row of the result at a time.
fn by_rows<T: Copy + Default>(
    shape: Matrices,
    [lhs, rhs]: [&[T]; 2],
    multiply_add: impl Fn(T, T, T) -> T,
) -> Vec<T> {
    let Matrices { rows, depth, columns, .. } = shape;
    let mut result = vec![T::default(); shape.results()];
    for (row, sums) in result.chunks_exact_mut(columns).enumerate() {
        let matrix = &rhs[row / rows * depth * columns..];
        for (&a, line) in lhs[row * depth..][..depth].iter().zip(matrix.chunks_exact(columns)) {
            sums.iter_mut().zip(line).for_each(|(sum, &b)| *sum = multiply_add(*sum, a, b));
        }
    }
    result
}

fn blocked(shape: Matrices, operands: [&[u64]; 2], value: impl Fn(u64) -> f64) -> Option<Vec<f64>> {
    let [lhs, rhs]: [Vec<f64>; 2] =
        operands.map(|words| words.iter().map(|&word| value(word)).collect());
    let Matrices { batches, rows, depth, columns } = shape;
    let mut result = ndarray::Array3::zeros((batches, rows, columns));
    for (batch, mut product) in result.outer_iter_mut().enumerate() {
        let lhs = ArrayView2::from_shape((rows, depth), &lhs[batch * rows * depth..]).ok()?;
        let rhs = ArrayView2::from_shape((depth, columns), &rhs[batch * depth * columns..]).ok()?;
        general_mat_mul(1.0, &lhs, &rhs, 0.0, &mut product);
    }
    Some(result.into_raw_vec_and_offset().0)
}

fn in_field(shape: Matrices, lhs: &[u64], rhs: &[u64]) -> Rc<[u64]> {
    /// A reduced sum and this many products fit in 128 bits.
    const TERMS: usize = 15;
    let Matrices { rows, depth, columns, .. } = shape;
    let element = |index: usize| {
        let row = index / columns;
        let column = index % columns;
        let mut at = row / rows * depth * columns + column;
        lhs[row * depth..][..depth].chunks(TERMS).fold(0, |sum, terms| {
            field::reduce(terms.iter().fold(u128::from(sum), |sum, &a| {
                at += columns;
                sum + u128::from(a) * u128::from(rhs[at - columns])
            }))
        })
    };
    (0..shape.results()).map(element).collect()
}

/// The products of unmarked matrices. Floats narrower than f32 are summed in f32, as on hardware.
pub(super) fn matmul(domain: &Domain, shape: Matrices, lhs: &[u64], rhs: &[u64]) -> Option<Tensor> {
    if shape.results() == 0 || shape.depth == 0 {
        return None;
    }
    let reals = domain.reals;
    let large = shape.rows * shape.depth * shape.columns >= BLOCKED_FROM;
    Some(Tensor::from_words(match (domain.kind, reals) {
        (Kind::Integer(width), _) if width.bits > 1 => {
            let sums = by_rows(shape, [lhs, rhs], |sum, a, b| sum.wrapping_add(a.wrapping_mul(b)));
            sums.into_iter().map(|sum| width.wrap(sum)).collect()
        }
        (Kind::Integer(_) | Kind::Complex, _) => return None,
        (_, Reals::Field(_)) if lhs.iter().chain(rhs).all(|&word| field::is_finite(word)) => {
            in_field(shape, lhs, rhs)
        }
        (_, Reals::Single | Reals::Rounded(_)) => {
            let narrow = |words: &[u64]| words.iter().map(|&word| float(word) as f32).collect();
            let [lhs, rhs]: [Vec<f32>; 2] = [lhs, rhs].map(narrow);
            let sums = by_rows(shape, [&lhs, &rhs], |sum: f32, a, b| sum + a * b);
            sums.into_iter().map(|sum| reals.number(sum.into())).collect()
        }
        (_, Reals::Wide) if large => {
            blocked(shape, [lhs, rhs], float)?.into_iter().map(wide).collect()
        }
        (_, Reals::Noisy(..) | Reals::NoisyWide(_)) if large => {
            // A sum's rounding errors add up to about the sum of its terms' sizes, or if the terms
            // have one sign, to the sum itself once for each square root of their number.
            let sums = blocked(shape, [lhs, rhs], float)?;
            let sizes = blocked(shape, [lhs, rhs], |word| float(word).abs())?;
            let walk = (shape.depth as f64).sqrt();
            let noisy =
                |(sum, size): (f64, f64)| reals.result(sum, size.max(walk * sum.abs()), || false);
            sums.into_iter().zip(sizes).map(noisy).collect()
        }
        (_, Reals::Wide | Reals::Double) => {
            let sums = by_rows(shape, [lhs, rhs], |sum, a, b| {
                (float(sum) + float(a) * float(b)).to_bits()
            });
            sums.into_iter().map(|sum| reals.number(float(sum))).collect()
        }
        _ => by_rows(shape, [lhs, rhs], |sum, a, b| reals.add(sum, reals.multiply(a, b))).into(),
    }))
}

#[cfg(test)]
mod tests {
    use shardcheck_ir::ElementType::{self, *};
    use shardcheck_ir::ops::Comparison;

    use super::*;
    use crate::number::{Arithmetic, Mode};
    use crate::random::Random;

    fn domains() -> impl Iterator<Item = Domain> {
        let elements: [ElementType; 7] = [Bool, I4, U32, I64, BF16, F32, F64];
        [Arithmetic::AsWritten, Arithmetic::Wide, Arithmetic::Exact]
            .into_iter()
            .flat_map(move |arithmetic| elements.map(|e| Mode::new(arithmetic, 7).domain(e)))
    }

    fn draw(random: &mut Random, domain: &Domain, length: usize, specials: bool) -> Tensor {
        Tensor::from_fn(false, length, |_| match random.below(5) {
            _ if domain.is_integer() => Element::new(domain.decode(random.bits())),
            0 if specials => domain.real(random.pick(&[0.0, -0.0, f64::INFINITY, f64::NAN])),
            _ => domain.real(random.fraction() - 0.5),
        })
    }

    fn assert_same(domain: &Domain, fast: &Tensor, plain: &Tensor) {
        assert_eq!(fast.len(), plain.len());
        assert!(
            fast.elements().zip(plain.elements()).all(|(a, b)| domain.same(a, b)),
            "{domain:?}"
        );
    }

    #[test]
    fn elementwise_and_fold_match_the_definition() {
        use BinaryOp::*;
        let mut random = Random::new(1);
        let mut compared = 0;
        for from in domains() {
            let boolean = Mode::new(Arithmetic::Wide, 0).domain(Bool);
            let [a, b] = [(); 2].map(|()| draw(&mut random, &from, 60, true));
            let pred = draw(&mut random, &boolean, 60, false);
            let mut check = |function, to, operands: &[&Tensor]| {
                let bound = Bound { function, from, to };
                if let Some(fast) = elementwise(&bound, 60, operands) {
                    assert_same(&to, &fast, &bound.plain(60, operands));
                    compared += 1;
                }
            };
            check(Function::Select, from, &[&pred, &a, &b]);
            check(Function::Unary(UnaryOp::Negate), from, &[&a]);
            check(
                Function::Compare { direction: Comparison::Le, total: false },
                boolean,
                &[&a, &b],
            );
            let bitwise: &[BinaryOp] =
                if from.is_integer() { &[And, Or, Xor, ShiftLeft, ShiftRightLogical] } else { &[] };
            for &op in [Add, Subtract, Multiply, Divide, Maximum, Minimum].iter().chain(bitwise) {
                check(Function::Binary(op), from, &[&a, &b]);
                let (offsets, init): (Vec<u32>, _) = ((0..60).collect(), b.take(&[0]));
                if let Some(fast) = fold(&from, op, [&a, &init], &offsets, 3) {
                    let row = |r: usize| {
                        (0..3).fold(b.get(0), |x, i| from.binary(op, x, a.get(3 * r + i)))
                    };
                    assert_same(&from, &fast, &Tensor::from_fn(false, 20, row));
                }
            }
        }
        assert!(compared > 150);
    }

    #[test]
    fn matmul_matches_the_definition() {
        let mut random = Random::new(2);
        for domain in domains().filter(|domain| domain.element != Bool) {
            for (depth, specials) in [(3, true), (40, false)] {
                let shape = Matrices { batches: 2, rows: 11, depth, columns: 13 };
                let lhs = draw(&mut random, &domain, 2 * 11 * depth, specials);
                let rhs = draw(&mut random, &domain, 2 * 13 * depth, specials);
                let fast = matmul(&domain, shape, lhs.words(), rhs.words()).unwrap();
                let plain = shape.plain_product(&domain, &lhs, &rhs);
                if matches!(domain.reals, Reals::Wide | Reals::Rounded(_)) {
                    let mut pairs = fast.elements().zip(plain.elements());
                    assert!(pairs.all(|(a, b)| domain.nearly_same(a, b, 1.0)), "{domain:?}");
                } else {
                    assert_same(&domain, &fast, &plain);
                }
            }
        }
    }
}
