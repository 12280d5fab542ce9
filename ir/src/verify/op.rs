//! Sends each op to its constraints, and holds what those share.

use super::{Check, require};
use crate::{
    AxisRef, Direction, ElementType, Function, Module, Op, OpKind, TensorType, Type, Value,
};

pub(super) struct OpVerifier<'a> {
    pub module: &'a Module,
    pub function: &'a Function,
    pub op: &'a Op,
}

impl<'a> OpVerifier<'a> {
    #[deny(clippy::wildcard_enum_match_arm)]
    pub(super) fn check(&self, manual: &[AxisRef]) -> Check {
        use OpKind::*;
        let op = self.op;
        if let Some(rule) = &op.rule {
            self.rule(rule)?;
        }

        self.structure()?;
        if op.operands.iter().chain(&op.results).any(|&value| self.function.ty(value).is_opaque()) {
            return Ok(());
        }
        match &op.kind {
            Unary(unary) => self.unary(*unary),
            Binary(binary) => self.binary(*binary),
            Fma => self.same_types::<3>(),
            Compare { compare_type, .. } => self.compare(*compare_type),
            Select => self.select(),
            Clamp => self.clamp(),
            Convert => self.gives(&self.operands::<1>()?[0].shape, self.result()?.element),
            BitcastConvert => self.bitcast_convert(),
            ReducePrecision { exponent_bits, .. } => self.reduce_precision(*exponent_bits),
            Constant(literal) => {
                self.operands::<0>().and(self.gives(&literal.ty().shape, literal.ty().element))
            }
            Iota { iota_dimension } => self.operands::<0>().and(super::distinct_dims(
                "dim",
                [iota_dimension],
                self.result()?.rank(),
            )),
            BroadcastInDim { broadcast_dimensions } => {
                self.broadcast(self.operands::<1>()?[0], broadcast_dimensions)
            }
            Reshape => self.reshape(self.operands::<1>()?[0]),
            Transpose { permutation } => self.transpose(permutation),
            Reverse { dimensions } => self.same_types::<1>().and(super::distinct_dims(
                "dims",
                dimensions,
                self.result()?.rank(),
            )),
            Slice(slice) => self.slice(slice),
            Pad(pad) => self.pad(pad),
            Concatenate { dimension } => self.concatenate(*dimension),
            DynamicSlice => self.dynamic_slice(),
            DynamicUpdateSlice => self.dynamic_update_slice(),
            Gather(gather) => self.gather(gather),
            Scatter(scatter) => self.scatter(scatter),
            GetDimensionSize { dimension } => {
                super::distinct_dims("dim", [dimension], self.operands::<1>()?[0].rank())
                    .and(self.gives(&[], ElementType::I32))
            }
            Dynamic(dynamic) => self.dynamic(dynamic),
            Dot(dot) => self.dot(dot),
            RaggedDot(ragged) => self.ragged_dot(ragged),
            Transfer(transfer) => self.transfer(transfer),
            AsyncStart => self.async_start(),
            AsyncDone => self.async_done(),
            Convolution(conv) => self.convolution(conv),
            Reduce { dimensions } => self.reduce(dimensions),
            ReduceWindow { window } => self.reduce_window(window),
            SelectAndScatter { window } => self.select_and_scatter(window),
            Map => self.map(),
            Sort { dimension, .. } => self.sort(*dimension),
            TopK { k, .. } => self.top_k(*k),
            Cholesky { .. } => self.same_types::<1>().and(self.square(self.result()?)),
            TriangularSolve(solve) => self.triangular_solve(solve.left_side),
            Fft { fft_type, fft_length } => self.fft(*fft_type, fft_length),
            BatchNorm { op, feature_index, .. } => self.batch_norm(*op, *feature_index),
            Rng { .. } => self.rng(),
            RngBitGenerator { .. } => self.rng_bit_generator(),
            Tuple => self.results_are([Type::Tuple(self.types(&op.operands))]),
            GetTupleElement { index } => self.get_tuple_element(*index),
            AfterAll => self.after_all(),
            OptimizationBarrier => self.results_are(self.types(&op.operands)),
            PartitionId | ReplicaId => self.operands::<0>().and(self.gives(&[], ElementType::U32)),
            Collective(collective) => self.collective(collective),
            SdyCollective(_) => self.result().map(drop),
            ManualComputation(computation) => self.manual_computation(computation, manual),
            Assert(assertion) => self.assertion(assertion),
            While
            | If
            | Case
            | Call { .. }
            | Composite { .. }
            | NamedComputation { .. }
            | RunParallel { .. } => Ok(()),
            PropagationBarrier { allowed_direction } => {
                require!(*allowed_direction != Direction::Both, "it must block a direction");
                Ok(())
            }
            ShardingConstraint | Reshard | ShardingGroup { .. } => Ok(()),
            CustomCall { .. } | Unknown { .. } => Ok(()),
        }
    }

    pub(super) fn types(&self, values: &[Value]) -> Vec<Type> {
        values.iter().map(|&value| self.function.ty(value).clone()).collect()
    }

    pub(super) fn tensor(&self, value: Value) -> Check<&'a TensorType> {
        let ty = self.function.ty(value);
        ty.as_tensor().ok_or_else(|| format!("a tensor is needed, not {ty}"))
    }

    pub(super) fn tensors(&self, values: &[Value]) -> Check<Vec<&'a TensorType>> {
        values.iter().map(|&value| self.tensor(value)).collect()
    }

    pub(super) fn operands<const N: usize>(&self) -> Check<[&'a TensorType; N]> {
        let found = self.op.operands.len();
        self.tensors(&self.op.operands)?
            .try_into()
            .map_err(|_| format!("it takes {N} operands, not {found}"))
    }

    pub(super) fn result(&self) -> Check<&'a TensorType> {
        require!(self.op.results.len() == 1, "it has one result, not {}", self.op.results.len());
        self.tensor(self.op.results[0])
    }

    pub(super) fn gives(&self, shape: &[usize], element: ElementType) -> Check {
        let result = self.result()?;
        require!(
            result.shape[..] == *shape && result.element == element,
            "the result must be a {}, not a {result}",
            TensorType::new(shape, element)
        );
        Ok(())
    }

    pub(super) fn results_are(&self, expected: impl IntoIterator<Item = Type>) -> Check {
        self.values_are("the results", &self.op.results, &expected.into_iter().collect::<Vec<_>>())
    }

    pub(super) fn values_are(&self, what: &str, values: &[Value], expected: &[Type]) -> Check {
        let list =
            |types: &[Type]| types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ");
        let same = values.iter().map(|&value| self.function.ty(value)).eq(expected);
        require!(same, "{what} must be ({}), not ({})", list(expected), list(&self.types(values)));
        Ok(())
    }

    /// `N` operands and a result, all of one type.
    pub(super) fn same_types<const N: usize>(&self) -> Check {
        self.operands::<N>()?
            .iter()
            .try_for_each(|operand| self.gives(&operand.shape, operand.element))
    }
}

/// The first of some tensors that all have its shape.
pub(super) fn common_shape<'a>(tensors: &[&'a TensorType]) -> Check<&'a [usize]> {
    let first = tensors.first().ok_or("it needs an operand")?;
    for other in tensors {
        require!(other.shape == first.shape, "{first} and {other} must have one shape");
    }
    Ok(&first.shape)
}
