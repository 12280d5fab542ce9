//! A scan, which both readers write as the loop that it stands for.

mod restore;

use crate::ops::{BinaryOp, Comparison};
use crate::{Builder, Dims, ElementType, Literal, Op, OpKind, TensorType, Type, Value, Values};

/// The attribute of such a loop. It says whether the scan is associative.
const MARK: &str = "chlo.scan";

impl Op {
    /// Whether it is a loop that was written for a scan.
    pub fn is_scan(&self) -> bool {
        self.kind == OpKind::While && self.attribute(MARK).is_some()
    }
}

/// Its operands are the inputs and then the carries, and its results the outputs and the carries.
pub struct Scan {
    pub dimension: usize,
    pub carries: usize,
    pub is_reverse: bool,
    /// A promise to the compiler, which may then scan the pieces apart.
    pub is_associative: bool,
}

impl Scan {
    /// `body` takes a slice of each input and the carries, and gives a slice of each output and the
    /// carries. `None` if the inputs and outputs have no one length to scan along.
    pub fn write<B: Builder>(
        &self,
        builder: &mut B,
        operands: &[Value],
        results: &[Type],
        body: impl FnOnce(&mut B, Values) -> Values,
    ) -> Option<Values> {
        let dim = self.dimension;
        let (inputs, carries) = operands.split_at(operands.len().checked_sub(self.carries)?);
        let outputs = &results[..results.len().checked_sub(self.carries)?];
        let scanned = inputs.iter().map(|&it| builder.function().ty(it)).chain(outputs);
        let lengths: Vec<usize> =
            scanned.map(|ty| ty.shape().get(dim).copied()).collect::<Option<_>>()?;
        let length =
            *lengths.first().filter(|&&first| first > 0 && lengths.iter().all(|&it| it == first))?
                as i128;

        let index = if length > i32::MAX.into() { ElementType::I64 } else { ElementType::I32 };
        let mut initial = Values::from_elem(builder.scalar(index, 0), 1);
        for ty in outputs {
            initial.push(builder.constant(Literal::from_integers(ty.as_tensor()?.clone(), [0])));
        }
        initial.extend_from_slice(carries);
        let carried: Vec<_> = initial.iter().map(|&it| builder.function().ty(it).clone()).collect();
        let condition = builder.region(carried.clone(), |builder, state| {
            let end = builder.scalar(index, length);
            vec![builder.compare(Comparison::Lt, state[0], end)]
        });
        let turn = builder.region(carried.clone(), |builder, state| {
            let (wholes, carries) = state[1..].split_at(outputs.len());
            let [zero, one, last] = [0, 1, length - 1].map(|it| builder.scalar(index, it));
            let at = if self.is_reverse {
                builder.binary(BinaryOp::Subtract, last, state[0])
            } else {
                state[0]
            };
            let with_starts = |values: &[Value], ty: &TensorType| -> Values {
                values
                    .iter()
                    .copied()
                    .chain((0..ty.rank()).map(|own| if own == dim { at } else { zero }))
                    .collect()
            };
            let mut arguments = Values::new();
            for &input in inputs {
                let ty = builder.resized(input, dim, 1);
                let rest: Dims = [&ty.shape[..dim], &ty.shape[dim + 1..]].concat().into();
                let slice = builder.op(OpKind::DynamicSlice, &with_starts(&[input], &ty), ty);
                arguments.push(builder.reshape(slice, &rest));
            }
            arguments.extend_from_slice(carries);
            let results = body(builder, arguments);
            let mut next = vec![builder.binary(BinaryOp::Add, state[0], one)];
            for (&whole, &slice) in wholes.iter().zip(&results) {
                let slice = builder.op(OpKind::Reshape, &[slice], builder.resized(whole, dim, 1));
                let ty = builder.ty(whole);
                next.push(builder.op(
                    OpKind::DynamicUpdateSlice,
                    &with_starts(&[whole, slice], &ty),
                    ty,
                ));
            }
            next.into_iter().chain(results.into_iter().skip(outputs.len())).collect()
        });
        let results = builder.op_with(OpKind::While, &initial, vec![condition, turn], carried);
        builder.ops().last_mut()?.attributes.push((MARK.into(), self.is_associative.to_string()));
        Some(results[1..].into())
    }
}
