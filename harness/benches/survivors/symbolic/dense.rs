//! The ops of which it is only said which elements of their operands each result depends on.

use shardcheck_ir::ops::{BatchNorm, BinaryOp, FftType, Transposition, UnaryOp};
use shardcheck_ir::{Dims, Op, OpKind};

use super::Reading;
use super::device::{Device, Tensor, others, rows};
use super::floats::Float;
use super::scalars::{Scalars, all};
use super::terms::Term;

impl Device<'_> {
    /// Each slice of the results, as an unknown function of the same slice of the operands. `dims`
    /// gives the dimensions that a slice of a tensor of some rank spans.
    fn by_slices(
        &mut self,
        op: &Op,
        operands: &[Tensor],
        dims: impl Fn(usize) -> Vec<usize>,
    ) -> Option<Vec<Tensor>> {
        let slices = |values: &[_]| {
            let shapes = values.iter().map(|&it| self.function.ty(it).shape());
            Vec::from_iter(shapes.map(|shape| rows(shape, &dims(shape.len()))))
        };
        let (from, to) = (slices(&op.operands), slices(&op.results));
        let mut results = Vec::from_iter(to.iter().map(|it| vec![Term(0); it.concat().len()]));
        for slice in 0..to[0].len() {
            let read = operands
                .iter()
                .zip(&from)
                .flat_map(|(it, from)| from[slice].iter().map(|&at| it[at]));
            let digest = self.digest(read);
            let outcome = self.outcome(op, digest);
            for (which, result) in results.iter_mut().enumerate() {
                let element = self.ty(op.results[which])?.element;
                for (place, &at) in to[which][slice].iter().enumerate() {
                    result[at] = self.element(outcome, [which, place], element);
                }
            }
        }
        Some(results.into_iter().map(Into::into).collect())
    }

    /// A transform that follows its inverse gives what that was given, as it does over the reals.
    fn transform(
        &mut self,
        op: &Op,
        operands: &[Tensor],
        kind: FftType,
        length: &Dims,
    ) -> Option<Vec<Tensor>> {
        let dims = |rank: usize| Vec::from_iter(rank - length.len()..rank);
        let mut result = self.by_slices(op, operands, dims)?[0].to_vec();
        let [from, to] = [op.operands[0], op.results[0]].map(|it| self.function.ty(it).shape());
        for (from, to) in rows(from, &dims(from.len())).iter().zip(rows(to, &dims(to.len()))) {
            let given = Vec::from_iter(from.iter().map(|&at| operands[0][at]));
            let transforms = &mut self.scalars.transforms;
            if let Some((_, first)) = transforms.get(&given).filter(|it| it.0 == op.kind) {
                to.iter().zip(first).for_each(|(&at, &element)| result[at] = element);
                continue;
            }
            let fft_type = match kind {
                FftType::Fft => FftType::Ifft,
                FftType::Ifft => FftType::Fft,
                FftType::Rfft => FftType::Irfft,
                FftType::Irfft => continue,
            };
            let inverse = OpKind::Fft { fft_type, fft_length: length.clone() };
            transforms.insert(to.iter().map(|&at| result[at]).collect(), (inverse, given));
        }
        Some(vec![result.into()])
    }

    /// Element `at` along a substitution is an unknown function of the triangle up to there, and of
    /// one line of the right-hand side.
    fn substitution(&mut self, op: &Op, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        let OpKind::TriangularSolve(solve) = op.kind else { return None };
        let (a, b) = (self.ty(op.operands[0])?, self.ty(op.results[0])?);
        let (rank, order) = (a.rank(), *a.shape.last()?);
        let lines = rows(&b.shape, &[rank - 1 - usize::from(solve.left_side)]);
        let is_transposed = (solve.transpose_a != Transposition::None) == solve.left_side;
        let is_forward = solve.lower != is_transposed;
        let steps =
            Vec::from_iter((0..order).map(|it| if is_forward { it } else { order - 1 - it }));
        let conjugates = solve.transpose_a == Transposition::Adjoint && a.element.is_complex();
        let name = format!("substitute {} {conjugates}", solve.unit_diagonal);
        let mut result = operands[1].to_vec();
        for (number, line) in lines.iter().enumerate() {
            let first = number * (a.elements() / order) / lines.len() / order * order * order;
            let mut known = Vec::new();
            for (step, &i) in steps.iter().enumerate() {
                let at =
                    |j: usize| first + if is_transposed { j * order + i } else { i * order + j };
                let row = steps[..step + usize::from(!solve.unit_diagonal)]
                    .iter()
                    .map(|&j| operands[0][at(j)]);
                known.extend(row.chain([operands[1][line[i]]]));
                let digest = self.digest(known.iter().copied());
                // With nothing to subtract and nothing to divide by, the element stays.
                if known.len() > 1 {
                    result[line[i]] = self.scalars.unknown(&name, &[digest], b.element);
                }
            }
        }
        Some(vec![result.into()])
    }

    /// The factor up to a row is an unknown function of the triangle up to that row.
    fn cholesky(&mut self, op: &Op, operand: &Tensor, lower: bool) -> Option<Vec<Tensor>> {
        let ty = self.ty(op.results[0])?;
        let order = *ty.shape.last()?;
        let mut result = self.opaque(op, std::slice::from_ref(operand))?[0].to_vec();
        if let Some(float) = Float::of(ty.element).filter(|_| self.scalars.reading == Reading::Real)
        {
            result
                .iter_mut()
                .for_each(|it| *it = self.scalars.terms.clamp(*it, (1 - float.top, float.top - 1)));
        }
        for first in (0..ty.elements()).step_by((order * order).max(1)) {
            let mut known = Vec::new();
            for (i, j) in (0..order).flat_map(|i| (0..=i).map(move |j| (i, j))) {
                let at = first + if lower { i * order + j } else { j * order + i };
                known.push(operand[at]);
                let digest = self.digest(known.iter().copied());
                // The factor of a matrix that is not positive definite is open.
                let finite = Float::of(ty.element)
                    .map(|it| (if i == j { 1 } else { 1 - it.top }, it.top - 1));
                let all = all(ty.element);
                result[at] =
                    self.scalars.terms.call("factor", &[digest], all, finite.unwrap_or(all));
            }
        }
        Some(vec![result.into()])
    }

    /// A batch norm for inference or for training, by the specification's formulas.
    fn normalise(
        &mut self,
        op: &Op,
        operands: &[Tensor],
        epsilon: f32,
        feature: usize,
    ) -> Option<Vec<Tensor>> {
        use BinaryOp::{Add, Divide, Multiply, Subtract};
        let ty = self.ty(op.results[0])?;
        let (float, scalars) = (Float::of(ty.element)?, &mut *self.scalars);
        let binary = |scalars: &mut Scalars, op, a, b| scalars.binary(op, a, b, ty.element);
        let average = |scalars: &mut Scalars, all: Vec<Term>| {
            let [zero, count] =
                [0, all.len()].map(|it| scalars.terms.constant(float.key(it as f64)));
            let sum = all.into_iter().fold(zero, |sum, next| binary(scalars, Add, sum, next));
            binary(scalars, Divide, sum, count)
        };
        let mut results = vec![operands[0].to_vec(), Vec::new(), Vec::new()];
        for (number, row) in rows(&ty.shape, &others(ty.rank(), &[&[feature]])).iter().enumerate() {
            let own = Vec::from_iter(row.iter().map(|&at| operands[0][at]));
            let mean =
                operands.get(3).map_or_else(|| average(scalars, own.clone()), |it| it[number]);
            let centred = Vec::from_iter(own.iter().map(|&it| binary(scalars, Subtract, it, mean)));
            let squares = centred.iter().map(|&it| binary(scalars, Multiply, it, it)).collect();
            let variance =
                operands.get(4).map_or_else(|| average(scalars, squares), |it| it[number]);
            let epsilon = scalars.terms.constant(float.key(epsilon.into()));
            let raised = binary(scalars, Add, variance, epsilon);
            let deviation =
                scalars.apply(&OpKind::Unary(UnaryOp::Sqrt), &[raised], [ty.element; 2]);
            for (&at, centred) in row.iter().zip(centred) {
                let steps = [
                    (Divide, deviation),
                    (Multiply, operands[1][number]),
                    (Add, operands[2][number]),
                ];
                results[0][at] =
                    steps.into_iter().fold(centred, |it, (op, by)| binary(scalars, op, it, by));
            }
            results[1].push(mean);
            results[2].push(variance);
        }
        Some(results.into_iter().take(op.results.len()).map(Into::into).collect())
    }

    /// `None` for an op that may do more than give its results.
    pub fn dense(&mut self, op: &Op, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        let is_small = operands.first().is_some_and(|it| (1..=2000).contains(&it.len()));
        match &op.kind {
            &OpKind::Cholesky { lower } if is_small => self.cholesky(op, &operands[0], lower),
            OpKind::TriangularSolve(_) if is_small => self.substitution(op, operands),
            OpKind::Fft { fft_type, fft_length } => {
                self.transform(op, operands, *fft_type, fft_length)
            }
            &OpKind::Sort { dimension, .. } => self.by_slices(op, operands, |_| vec![dimension]),
            OpKind::TopK { .. } => self.by_slices(op, operands, |rank| vec![rank - 1]),
            &OpKind::BatchNorm {
                op: BatchNorm::Inference | BatchNorm::Training,
                epsilon,
                feature_index,
            } => self.normalise(op, operands, epsilon, feature_index),
            &OpKind::BatchNorm { feature_index, .. } => {
                self.by_slices(op, operands, |rank| others(rank, &[&[feature_index.min(rank - 1)]]))
            }
            kind if kind.is_pure() => self.opaque(op, operands),
            _ => None,
        }
    }
}
