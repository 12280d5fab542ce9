//! Cholesky factors and triangular solves, as StableHLO ops and as the LAPACK calls of JAX on CPU.

use ndarray::{Array3, ArrayView2, ArrayViewMut2};
use shardcheck_ir::TensorType;
use shardcheck_ir::ops::{Transposition, TriangularSolve, UnaryOp};
use smallvec::smallvec;

use super::{Context, Kernel, Site, kernel, simple};
use crate::number::{Arithmetic, Domain, Element};
use crate::taint;
use crate::tensor::Tensor;

fn matrices(tensor: &Tensor, ty: &TensorType) -> Array3<Element> {
    let (batch, matrix) = ty.shape.split_at(ty.rank() - 2);
    let shape = (batch.iter().product(), matrix[0], matrix[1]);
    Array3::from_shape_fn(shape, |(b, i, j)| tensor.get((b * matrix[0] + i) * matrix[1] + j))
}

fn tensor(domain: &Domain, matrices: &Array3<Element>) -> Tensor {
    Tensor::from_elements(domain.is_complex(), &matrices.iter().copied().collect::<Vec<_>>())
}

/// Overwrites the lower triangle with its factor. Gives the order of the first leading minor
/// that is not positive, or 0.
fn factor(domain: &Domain, a: &mut ArrayViewMut2<Element>) -> usize {
    let mut failed = 0;
    for j in 0..a.nrows() {
        for i in j..a.nrows() {
            let rest = (0..j).fold(a[[i, j]], |rest, k| {
                domain.subtract(
                    rest,
                    domain.multiply(a[[i, k]], domain.unary(UnaryOp::Conj, a[[j, k]])),
                )
            });
            if i > j {
                a[[i, j]] = domain.divide(rest, a[[j, j]]);
                continue;
            }
            let positive = domain.reals.is_field() || domain.reals.class(rest.re) > 0.0;
            failed = if positive || failed > 0 { failed } else { j + 1 };
            a[[j, j]] = domain.unary(UnaryOp::Sqrt, Element { im: 0, ..rest });
        }
    }
    failed
}

/// The factors and LAPACK's `info`. `other` gives the other triangle from the input's.
fn factor_all(
    context: &Context,
    site: Site,
    a: &Tensor,
    lower: bool,
    other: impl Fn(Element) -> Element,
) -> [Tensor; 2] {
    let domain = context.domain(site.operand(0));
    let mut all = matrices(a, site.operand(0));
    let mut info = Vec::new();
    for matrix in all.outer_iter_mut() {
        let mut matrix = if lower { matrix } else { matrix.reversed_axes() };
        let failed = factor(&domain, &mut matrix);
        let open = context.mode.open(taint::INDEFINITE);
        for ((i, j), element) in matrix.indexed_iter_mut() {
            *element = match failed {
                _ if i < j => other(*element),
                0 => *element,
                _ => domain.real(f64::NAN).marked(element.taint | open),
            };
        }
        info.push(
            Element::new(failed as u64).marked(matrix.diag().fold(0, |all, x| all | x.taint)),
        );
    }
    [tensor(&domain, &all), Tensor::from_elements(false, &info)]
}

pub(super) fn cholesky(site: Site, lower: bool) -> Kernel {
    simple(move |context, operands| {
        // Zeros there would pass a per-device program that has lost the mask.
        let is_judged = context.mode.arithmetic != Arithmetic::AsWritten;
        let junk = context.domain(site.operand(0)).integer(if is_judged { 7 } else { 0 });
        let open = junk.marked(context.mode.open(taint::TRIANGLE));
        let [result, _] = factor_all(context, site, operands[0], lower, |_| open);
        result
    })
}

/// Overwrites `b` with the `x` of `op(a) * x = b` or `x * op(a) = b`.
fn solve(domain: &Domain, how: TriangularSolve, a: ArrayView2<Element>, b: ArrayViewMut2<Element>) {
    // Transposing both sides turns a solve on the right into one on the left.
    let transposed = (how.transpose_a != Transposition::None) == how.left_side;
    let a = if transposed { a.reversed_axes() } else { a };
    let mut b = if how.left_side { b } else { b.reversed_axes() };
    let coefficient = |i: usize, j: usize| match how.transpose_a {
        Transposition::Adjoint => domain.unary(UnaryOp::Conj, a[[i, j]]),
        _ => a[[i, j]],
    };
    let mut order: Vec<usize> = (0..a.nrows()).collect();
    if how.lower == transposed {
        order.reverse();
    }
    for (solved, &i) in order.iter().enumerate() {
        // An inversion in the field is dear, so there it is done once for the row.
        let inverse =
            domain.reals.is_field().then(|| domain.divide(domain.real(1.0), coefficient(i, i)));
        for mut x in b.columns_mut() {
            let rest = order[..solved].iter().fold(x[i], |rest, &j| {
                domain.subtract(rest, domain.multiply(coefficient(i, j), x[j]))
            });
            x[i] = match inverse {
                _ if how.unit_diagonal => rest,
                Some(inverse) => domain.multiply(rest, inverse),
                None => domain.divide(rest, coefficient(i, i)),
            };
        }
    }
}

pub(super) fn triangular_solve(site: Site, how: TriangularSolve) -> Kernel {
    simple(move |context, operands| {
        let domain = context.domain(site.result(0));
        let [a, mut b] = [0, 1].map(|which| matrices(operands[which], site.operand(which)));
        for (a, mut b) in a.outer_iter().zip(b.outer_iter_mut()) {
            let is_infinite = |it: &Element| !domain.is_finite(*it) && !domain.is_nan(*it);
            let watches = context.mode.watches(taint::UNBOUNDED);
            let had_infinity = watches && a.iter().chain(&b).any(is_infinite);
            solve(&domain, how, a, b.view_mut());
            // A compiler may multiply by the inverse, whose zeros carry an infinity or a NaN further.
            if watches && !a.iter().chain(&b).all(|&it| domain.is_finite(it)) {
                let keeps_nans = !had_infinity && !b.iter().any(is_infinite);
                let open = b.iter_mut().filter(|it| !(keeps_nans && domain.is_nan(**it)));
                open.for_each(|it| *it = it.marked(taint::UNBOUNDED));
            }
        }
        tensor(&domain, &b)
    })
}

pub(super) fn potrf(site: Site, lower: bool) -> Kernel {
    kernel(move |context, operands| {
        let [factor, info] = factor_all(context, site, operands[0], lower, |input| input);
        Ok(smallvec![factor, info])
    })
}
