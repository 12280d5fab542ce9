//! Fourier transforms, computed in f64 and rounded once.

use std::f64::consts::TAU;

use ndarray::{ArrayD, Axis, Slice};
use num_complex::Complex64;
use shardcheck_ir::ops::FftType;

use super::{Kernel, Site, simple};
use crate::number::Element;
use crate::number::reals::float;
use crate::tensor::Tensor;

/// The name of the transforms for the field's hash.
const FFT: u64 = 4 << 32;

/// Splits by the smallest factor of the length; for a prime length this is the definition.
/// `roots` are the roots of unity of a multiple of that length.
fn transform(line: &[Complex64], roots: &[Complex64]) -> Vec<Complex64> {
    let n = line.len();
    let Some(radix) = (2..=n).find(|&factor| n.is_multiple_of(factor)) else {
        return line.to_vec();
    };
    let part =
        |r: usize| transform(&line[r..].iter().step_by(radix).copied().collect::<Vec<_>>(), roots);
    let parts: Vec<_> = (0..radix).map(part).collect();
    let term =
        |k: usize, r: usize| parts[r][k % (n / radix)] * roots[k * r % n * (roots.len() / n)];
    (0..n).map(|k| (0..radix).map(|r| term(k, r)).sum()).collect()
}

fn transform_axis(array: &mut ArrayD<Complex64>, axis: usize, inverse: bool) {
    let n = array.shape()[axis] as f64;
    let (sign, scale) = if inverse { (1.0, 1.0 / n) } else { (-1.0, 1.0) };
    let roots: Vec<_> =
        (0..n as usize).map(|k| Complex64::cis(sign * TAU * k as f64 / n)).collect();
    for mut lane in array.lanes_mut(Axis(axis)) {
        let transformed = transform(&lane.to_vec(), &roots);
        lane.iter_mut().zip(transformed).for_each(|(to, from)| *to = from * scale);
    }
}

/// Transforms every axis of one slice.
fn transform_slice(
    mut array: ArrayD<Complex64>,
    fft_type: FftType,
    fft_length: &[usize],
) -> ArrayD<Complex64> {
    let last = fft_length.len() - 1;
    let n = fft_length[fft_length.len() - 1];
    let inverse = matches!(fft_type, FftType::Ifft | FftType::Irfft);
    (0..last).for_each(|axis| transform_axis(&mut array, axis, inverse));
    if fft_type == FftType::Irfft {
        array = ArrayD::from_shape_fn(fft_length, |mut index| {
            let mirrored = index[last] > n / 2;
            index[last] = if mirrored { n - index[last] } else { index[last] };
            if mirrored { array[index].conj() } else { array[index] }
        });
    }
    transform_axis(&mut array, last, inverse);
    if fft_type == FftType::Rfft {
        array.slice_axis_inplace(Axis(last), Slice::from(..=n / 2));
    }
    array
}

pub(super) fn fft<'m>(site: Site<'m>, fft_type: FftType, fft_length: &'m [usize]) -> Kernel<'m> {
    let operand = site.operand(0);
    let result = site.result(0);
    let batch = operand.rank() - fft_length.len();
    let [from, to]: [usize; 2] = [operand, result].map(|ty| ty.shape[batch..].iter().product());
    simple(move |context, operands| {
        let reals = context.domain(result).reals;
        let complex = result.element.is_complex();
        if from == 0 || to == 0 {
            return Tensor::splat(complex, result.elements(), Element::default());
        }
        let mut elements = Vec::with_capacity(result.elements());
        for slice in operands[0].elements().collect::<Vec<_>>().chunks(from) {
            let taint = slice.iter().fold(0, |all, element| all | element.taint);
            if reals.is_field() {
                let words: Vec<_> =
                    slice.iter().flat_map(|element| [element.re, element.im]).collect();
                let digest = reals.hash(FFT + fft_type as u64, &words);
                // Zeros stay zeros, since a partition may mask a slice before it transforms it.
                let zero = words.iter().all(|&word| word == 0);
                let part = |at: usize| if zero { 0 } else { reals.hash(digest, &[at as u64]) };
                elements.extend(
                    (0..to).map(|at| Element::pair((part(2 * at), part(2 * at + 1))).marked(taint)),
                );
                continue;
            }
            let values: Vec<_> =
                slice.iter().map(|z| Complex64::new(float(z.re), float(z.im))).collect();
            let finite = values.iter().all(|z| z.is_finite());
            let array = ArrayD::from_shape_vec(&operand.shape[batch..], values)
                .expect("the slice has this shape");
            let transformed = transform_slice(array, fft_type, fft_length);
            let scale = transformed.fold(0.0, |largest: f64, z| largest.max(z.norm()));
            // Which elements an infinity turns into NaN depends on the algorithm.
            let part = |x: f64| reals.result(if finite { x } else { f64::NAN }, scale, || false);
            elements.extend(
                transformed.iter().map(|z| Element::pair((part(z.re), part(z.im))).marked(taint)),
            );
        }
        Tensor::from_elements(complex, &elements)
    })
}
