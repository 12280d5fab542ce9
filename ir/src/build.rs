//! Writes ops, and works out their types.

use std::mem::{replace, take};

use crate::ops::{BinaryOp, Comparison, Slice};
use crate::{
    Dims, ElementType, Function, Literal, Op, OpKind, Origin, Region, TensorType, Type, Value,
    Values,
};

/// Whatever holds a function and the region of it that is being written.
///
/// The methods that take a value's type need a tensor. Those that would change nothing give their
/// operand back.
pub trait Builder: Sized {
    fn function(&self) -> &Function;
    fn function_mut(&mut self) -> &mut Function;
    /// The region's ops so far.
    fn ops(&mut self) -> &mut Vec<Op>;

    /// What new ops are said to come from.
    fn origin(&self) -> Origin {
        Origin::default()
    }

    fn ty(&self, value: Value) -> TensorType {
        self.function().ty(value).as_tensor().expect("the value is a tensor").clone()
    }

    /// The type of `value` with another length along `dim`.
    fn resized(&self, value: Value, dim: usize, length: usize) -> TensorType {
        let mut ty = self.ty(value);
        ty.shape[dim] = length;
        ty
    }

    fn values(&mut self, types: impl IntoIterator<Item: Into<Type>>) -> Values {
        types.into_iter().map(|ty| self.function_mut().new_value(ty.into(), None)).collect()
    }

    fn op_with(
        &mut self,
        kind: OpKind,
        operands: &[Value],
        regions: Vec<Region>,
        types: impl IntoIterator<Item: Into<Type>>,
    ) -> Values {
        let results = self.values(types);
        let op = Op { regions, origin: self.origin(), ..Op::new(kind, operands, &results) };
        self.ops().push(op);
        results
    }

    fn op(&mut self, kind: OpKind, operands: &[Value], ty: TensorType) -> Value {
        self.op_with(kind, operands, Vec::new(), [ty])[0]
    }

    /// An op whose result has the last operand's type.
    fn like(&mut self, kind: OpKind, operands: &[Value]) -> Value {
        self.op(kind, operands, self.ty(operands[operands.len() - 1]))
    }

    /// A region with these arguments, whose ops and returned values `body` writes.
    fn region(
        &mut self,
        types: impl IntoIterator<Item: Into<Type>>,
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        let arguments = self.values(types).into_vec();
        let outer = take(self.ops());
        let returns = body(self, &arguments);
        Region { arguments, ops: replace(self.ops(), outer), returns }
    }

    fn scalar_region(
        &mut self,
        elements: &[ElementType],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Region {
        self.region(elements.iter().map(|&element| TensorType::new(&[], element)), body)
    }

    /// A reducer that combines each of several values with its counterpart.
    fn reducer(&mut self, ops: &[BinaryOp], elements: &[ElementType]) -> Region {
        self.scalar_region(&elements.repeat(2), |this, scalars| {
            let pairs = ops.iter().zip(scalars).zip(&scalars[ops.len()..]);
            pairs.map(|((&op, &lhs), &rhs)| this.binary(op, lhs, rhs)).collect()
        })
    }

    fn constant(&mut self, literal: Literal) -> Value {
        let ty = literal.ty().clone();
        self.op(OpKind::Constant(literal), &[], ty)
    }

    fn scalar(&mut self, element: ElementType, value: i128) -> Value {
        self.constant(Literal::from_integers(TensorType::new(&[], element), [value]))
    }

    fn broadcast(&mut self, value: Value, shape: &[usize], dims: &[usize]) -> Value {
        let ty = self.ty(value);
        if ty.shape[..] == *shape && dims.is_sorted() {
            return value;
        }
        let kind = OpKind::BroadcastInDim { broadcast_dimensions: dims.into() };
        self.op(kind, &[value], TensorType::new(shape, ty.element))
    }

    fn reshape(&mut self, value: Value, shape: &[usize]) -> Value {
        let ty = self.ty(value);
        if ty.shape[..] == *shape {
            return value;
        }
        self.op(OpKind::Reshape, &[value], TensorType::new(shape, ty.element))
    }

    fn transpose(&mut self, value: Value, permutation: &[usize]) -> Value {
        if permutation.is_sorted() {
            return value;
        }
        let ty = self.ty(value);
        let shape = permutation.iter().map(|&dim| ty.shape[dim]).collect();
        let kind = OpKind::Transpose { permutation: permutation.into() };
        self.op(kind, &[value], TensorType { shape, ..ty })
    }

    fn convert(&mut self, value: Value, element: ElementType) -> Value {
        let ty = self.ty(value);
        if ty.element == element {
            return value;
        }
        self.op(OpKind::Convert, &[value], TensorType { element, ..ty })
    }

    /// `rhs` may be a scalar, here and in the next two.
    fn binary(&mut self, op: BinaryOp, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.broadcast(rhs, &ty.shape, &[]);
        self.op(OpKind::Binary(op), &[lhs, rhs], ty)
    }

    fn compare(&mut self, comparison_direction: Comparison, lhs: Value, rhs: Value) -> Value {
        let shape = self.ty(lhs).shape;
        let rhs = self.broadcast(rhs, &shape, &[]);
        let kind = OpKind::Compare { comparison_direction, compare_type: None };
        self.op(kind, &[lhs, rhs], TensorType { shape, element: ElementType::Bool })
    }

    fn select(&mut self, predicate: Value, lhs: Value, rhs: Value) -> Value {
        let ty = self.ty(lhs);
        let rhs = self.broadcast(rhs, &ty.shape, &[]);
        self.op(OpKind::Select, &[predicate, lhs, rhs], ty)
    }

    fn concatenate(&mut self, parts: &[Value], dimension: usize) -> Value {
        if let [only] = parts {
            return *only;
        }
        let length = parts.iter().map(|&part| self.ty(part).shape[dimension]).sum();
        self.op(OpKind::Concatenate { dimension }, parts, self.resized(parts[0], dimension, length))
    }

    fn slice(&mut self, value: Value, dim: usize, start: usize, length: usize) -> Value {
        let whole = self.ty(value).shape;
        if whole[dim] == length {
            return value;
        }
        let mut slice = Slice {
            start_indices: Dims::from_elem(0, whole.len()),
            strides: Dims::from_elem(1, whole.len()),
            limit_indices: whole,
        };
        slice.start_indices[dim] = start;
        slice.limit_indices[dim] = start + length;
        self.op(OpKind::Slice(Box::new(slice)), &[value], self.resized(value, dim, length))
    }
}
