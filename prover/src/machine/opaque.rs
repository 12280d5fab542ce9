//! Ops that are only function symbols: of each element, of each row, or of their whole operands.

use std::fmt::Write;

use shardcheck_ir::ops::{BatchNorm, CustomCall, Routine, WindowDim};
use shardcheck_ir::{BatchSlices, OpKind, TensorType};

use super::{Frame, Machine, Step, leaf_types, top_k};
use crate::affine::Ints;
use crate::algebra::{Side, Sliced};
use crate::claim::{Claim, Symbol};
use crate::stop::Stop;
use crate::tensor::Tensor;

/// For each operand and then each result, its dimension along each batch dimension.
type BatchDims = Vec<Vec<Option<usize>>>;

/// The same dimensions of every tensor that is not a scalar.
fn shared(types: &[&TensorType], dims: impl Iterator<Item = usize> + Clone) -> BatchDims {
    types
        .iter()
        .map(|ty| dims.clone().map(|dim| (ty.rank() > 0).then_some(dim)).collect())
        .collect()
}

fn solve_batches(types: &[&TensorType], left_side: bool) -> BatchDims {
    let rank = types[0].rank();
    let mut dims = shared(types, 0..rank - 2);
    // Each right-hand side is solved by itself.
    let side = if left_side { rank - 1 } else { rank - 2 };
    dims.iter_mut().enumerate().for_each(|(which, dims)| dims.push((which > 0).then_some(side)));
    dims
}

impl<'m> Machine<'m> {
    /// What a built-in op computes of each slice, and what it is a batch of.
    fn signature(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        types: &[&TensorType],
    ) -> Result<(String, BatchDims), Stop> {
        let rank = types.first().map_or(0, |ty| ty.rank());
        let regions = self.fingerprints_of(step, frame)?;
        let routine = step.function.routine(step.op);
        let (text, dims) = match (&step.op.kind, routine) {
            (OpKind::BitcastConvert, _) => {
                ("bitcast".into(), shared(types, 0..rank.min(types[1].rank())))
            }
            (&OpKind::Sort { dimension, is_stable }, _) => {
                let rows = shared(types, (0..rank).filter(move |&dim| dim != dimension));
                if top_k::is_merge(step) {
                    return Ok((top_k::MERGE.into(), rows));
                }
                (format!("sort stable={is_stable}"), rows)
            }
            (&OpKind::TopK { k, largest, is_stable }, _)
            | (_, Some(Routine::TopK { k, largest, is_stable })) => {
                (format!("top {k} {largest} stable={is_stable}"), shared(types, 0..rank - 1))
            }
            (OpKind::Cholesky { lower }, _) => {
                (format!("cholesky {lower}"), shared(types, 0..rank - 2))
            }
            (&OpKind::TriangularSolve(solve), _) | (_, Some(Routine::Trsm(solve))) => {
                (format!("{solve:?}"), solve_batches(types, solve.left_side))
            }
            (_, Some(Routine::Potrf { lower })) => {
                (format!("potrf {lower}"), shared(types, 0..rank - 2))
            }
            (kind @ OpKind::Fft { fft_length, .. }, _) => {
                (format!("{kind:?}"), shared(types, 0..rank - fft_length.len()))
            }
            (OpKind::ReduceWindow { window }, _) => {
                let is_batch = |dim: &usize| window[*dim] == WindowDim::of_size(1);
                let own =
                    Vec::from_iter((0..rank).filter(|dim| !is_batch(dim)).map(|dim| window[dim]));
                (format!("windows {own:?}"), shared(types, (0..rank).filter(is_batch)))
            }
            (&OpKind::BatchNorm { op, epsilon, feature_index }, _) => {
                let dims: Vec<_> = (0..rank)
                    .filter(|&dim| op == BatchNorm::Inference || dim == feature_index)
                    .collect();
                let along = |ty: &TensorType, dim: usize| {
                    if ty.rank() == rank { Some(dim) } else { (dim == feature_index).then_some(0) }
                };
                (
                    format!("{op:?} {epsilon:?}"),
                    types
                        .iter()
                        .map(|ty| dims.iter().map(|&dim| along(ty, dim)).collect())
                        .collect(),
                )
            }
            (kind, _) => (format!("{kind:?}"), shared(types, 0..0)),
        };
        Ok((format!("{text} {regions}"), dims))
    }

    fn call_text(
        &mut self,
        step: Step<'m>,
        call: &CustomCall,
        frame: &Frame<'m>,
    ) -> Result<String, Stop> {
        let CustomCall { call_target_name: name, backend_config, options, .. } = call;
        let mut text = format!(
            "{name:?} {backend_config:?} {options:?} {}",
            self.fingerprints_of(step, frame)?
        );
        // A layout says how the routine reads memory, so only the default may go unsaid.
        for (which, layout) in
            call.operand_layouts.iter().enumerate().chain((1000..).zip(&call.result_layouts))
        {
            if !layout.iter().rev().copied().eq(0..layout.len()) {
                _ = write!(text, " {which}{layout:?}");
            }
        }
        for &callee in &call.called_computations {
            let callee = self.module.function(callee);
            text += &self.fingerprint(callee, &callee.body, None)?;
        }
        Ok(text)
    }

    /// The batches of a call, and whether it may depend on the device or on other devices.
    fn call_batches(&mut self, step: Step<'m>, text: &str, count: usize) -> (BatchDims, bool) {
        let own = BatchSlices::of(step.function, step.op);
        let known = self.functions.entry(text.into()).or_default();
        let (slices, is_collective) = if step.side == Side::Source {
            let is_local = matches!(
                step.function.routine(step.op),
                Some(Routine::Batched { .. } | Routine::SortedPrefix { .. })
            );
            let entry = (own, self.context.is_manual && !is_local);
            if !known.contains(&entry) {
                known.push(entry.clone());
            }
            entry
        } else {
            known
                .iter()
                .find(|(slices, _)| slices.fit(step.function, step.op))
                .cloned()
                .unwrap_or((own, false))
        };
        let has_tuples = slices.dims.len() != count;
        (
            if has_tuples || is_collective { vec![Vec::new(); count] } else { slices.dims },
            is_collective,
        )
    }

    pub(super) fn opaque(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let op = step.op;
        let types =
            leaf_types(op.operands.iter().chain(&op.results).map(|&value| step.function.ty(value)));
        let routine = step.function.routine(op).filter(|_| op.unmodelled_attribute().is_none());
        let (mut text, dims, is_collective) = match (&op.kind, routine) {
            (_, Some(Routine::Marker)) => return Ok(operands.into()),
            (_, Some(Routine::Shifts(shifts))) => return self.shifts(step, shifts, operands),
            (_, Some(Routine::Unary(unary))) => {
                let element = step.operand_element(0);
                return Ok(vec![self.zip([&operands[0]], |algebra, [a], window| {
                    algebra.unary(unary, a, element, window)
                })?]);
            }
            (_, Some(Routine::Uninitialised)) => {
                return Ok(vec![
                    self.algebra.fill(&self.result_shape(step, 0), &Claim::of(Symbol::UNKNOWN))?,
                ]);
            }
            (OpKind::BitcastConvert, _) if types[0] == types[1] => return Ok(operands.into()),
            (
                OpKind::CustomCall(call),
                None
                | Some(Routine::Unknown | Routine::Batched { .. } | Routine::SortedPrefix { .. }),
            ) => {
                let text = self.call_text(step, call, frame)?;
                let (dims, is_collective) = self.call_batches(step, &text, types.len());
                (format!("{text} {dims:?}"), dims, is_collective)
            }
            (OpKind::Unknown { reason: Some(_), .. }, _) => {
                return Err(Stop::Unsupported("could not be read for what it is"));
            }
            (OpKind::Unknown { name, .. }, _) => {
                let attributes = Vec::from_iter(
                    op.attributes.iter().filter(|(name, _)| !name.starts_with("sdy.")),
                );
                let text =
                    format!("{name:?} {attributes:?} {}", self.fingerprints_of(step, frame)?);
                let is_collective = self.call_batches(step, &text, types.len()).1;
                (text, vec![Vec::new(); types.len()], is_collective)
            }
            _ => {
                let (text, dims) = self.signature(step, frame, &types)?;
                let text = self.as_the_source_has_it(text, step.side);
                if step.side == Side::Source
                    && let Some(operand) = operands.first()
                    && let Some(results) = self.top_k_by_blocks(step, &text, operand)?
                {
                    return Ok(results);
                }
                (text, dims, false)
            }
        };
        let has_effect = !op.kind.is_pure();
        if (has_effect && self.context.is_conditional)
            || (is_collective && self.context.is_divergent)
        {
            return Err(Stop::Unsupported(
                "has side effects, and whether it runs depends on data or on the device",
            ));
        }
        if has_effect {
            let effects = &mut self.effects[step.side as usize];
            _ = write!(text, " effect {}", effects.len());
            effects.push(self.algebra.step);
        }
        let device = (!is_collective).then_some(0);
        let sliced = |(ty, dims): (&&TensorType, Vec<Option<usize>>)| Sliced {
            shape: self.spread(&ty.shape),
            element: ty.element,
            batch_dims: [device]
                .into_iter()
                .chain(dims.into_iter().map(|dim| Some(dim? + 1)))
                .collect(),
        };
        let mut inputs: Vec<_> = types.iter().zip(dims).map(sliced).collect();
        let length =
            |batch: usize| inputs.iter().find_map(|it| Some(it.shape[it.batch_dims[batch]?]));
        let devices = if is_collective { 1 } else { self.devices() };
        let count = inputs.first().map_or(1, |it| it.batch_dims.len());
        let batch: Ints =
            [devices].into_iter().chain((1..count).map(|it| length(it).unwrap_or(1))).collect();
        let results = inputs.split_off(operands.len());
        let inputs: Vec<_> = operands.iter().cloned().zip(inputs).collect();
        let calls = self.algebra.call_on_slices(&text, &batch, &inputs, &results)?;
        // A result that nothing reads may be lost, but an effect happens all the same.
        if has_effect
            && !(calls.all(Claim::is_definite)
                && (is_collective || (batch.len() == 1 && self.algebra.is_uniform(&calls)?)))
        {
            return Err(Stop::Unsupported(
                "has side effects, and is not proved to get the source's operands",
            ));
        }
        results
            .iter()
            .enumerate()
            .map(|(which, result)| self.algebra.project(&calls, which, result))
            .collect()
    }

    /// A stable sort is one of the orders that an unstable one may give.
    fn as_the_source_has_it(&mut self, text: String, side: Side) -> String {
        if side == Side::Source {
            self.functions.entry(text.clone()).or_default();
        }
        if self.functions.contains_key(&text) {
            text
        } else {
            text.replacen(" stable=true", " stable=false", 1)
        }
    }
}
