//! cuBLAS's products: `epilogue(alpha * lhs rhs + beta * c + bias)`.

use serde_json::Value as Json;

use super::ops::dot_algorithm;
use super::reading::Reading;
use super::{Lowered, Lowering, Refusal, unmodelled};
use crate::ops::{BinaryOp, Dot, Precision, UnaryOp};
use crate::{Builder, Dims, ElementType, Literal, OpKind, TensorType, Value};

/// Protocol buffers write a 64-bit integer as a string.
fn dims(list: &Json) -> Option<Dims> {
    let number = |entry: &Json| entry.as_str().map_or(entry.as_u64(), |text| text.parse().ok());
    list.as_array()
        .into_iter()
        .flatten()
        .map(|entry| usize::try_from(number(entry)?).ok())
        .collect()
}

fn dot(config: &Json, operands: [ElementType; 2]) -> Option<Dot> {
    let numbers = &config["dot_dimension_numbers"];
    let precision = &config["precision_config"];
    let algorithm = precision["algorithm"]
        .as_str()
        .and_then(|name| name.strip_prefix("ALG_"))
        .filter(|&name| name != "UNSET");
    let of = |side: usize| {
        precision["operand_precision"][side]
            .as_str()
            .map_or(Some(Precision::Default), Precision::from_name)
    };
    Some(Dot {
        lhs_batching_dimensions: dims(&numbers["lhs_batch_dimensions"])?,
        rhs_batching_dimensions: dims(&numbers["rhs_batch_dimensions"])?,
        lhs_contracting_dimensions: dims(&numbers["lhs_contracting_dimensions"])?,
        rhs_contracting_dimensions: dims(&numbers["rhs_contracting_dimensions"])?,
        precision_config: [of(0)?, of(1)?],
        algorithm: algorithm
            .map_or(Some(None), |name| dot_algorithm(&name.to_lowercase(), operands).map(Some))?,
        short_form: false,
    })
}

impl Lowering<'_, '_> {
    /// `op(value, number)`
    pub(super) fn with_number(&mut self, op: BinaryOp, value: Value, number: f64) -> Value {
        if op == BinaryOp::Multiply && number == 1.0 {
            return value;
        }
        let scalar = TensorType::new(&[], self.ty(value).element);
        let number = self.constant(Literal::from_floats(scalar, [number]));
        self.binary(op, value, number)
    }

    /// `sum + scale * term`
    pub(super) fn add_scaled(&mut self, sum: Value, term: Value, scale: f64) -> Value {
        let term = self.convert(term, self.ty(sum).element);
        let term = self.with_number(BinaryOp::Multiply, term, scale);
        self.like(OpKind::Binary(BinaryOp::Add), &[term, sum])
    }

    /// The approximation by `tanh`.
    fn gelu(&mut self, x: Value) -> Value {
        let square = self.binary(BinaryOp::Multiply, x, x);
        let cube = self.binary(BinaryOp::Multiply, square, x);
        let inner = self.add_scaled(x, cube, 0.044715);
        let inner = self.with_number(BinaryOp::Multiply, inner, std::f64::consts::FRAC_2_PI.sqrt());
        let tanh = self.like(OpKind::Unary(UnaryOp::Tanh), &[inner]);
        let twice = self.with_number(BinaryOp::Add, tanh, 1.0);
        let share = self.with_number(BinaryOp::Multiply, twice, 0.5);
        self.binary(BinaryOp::Multiply, x, share)
    }

    /// `value` times an operand of one element.
    fn rescale(
        &mut self,
        value: Value,
        (scale, ty): (Value, &TensorType),
    ) -> Result<Value, Refusal> {
        if ty.elements() != 1 {
            return unmodelled("a scale for each block");
        }
        let scale = self.reshape(scale, &[]);
        let scale = self.convert(scale, self.ty(value).element);
        Ok(self.binary(BinaryOp::Multiply, value, scale))
    }

    /// The f8 product also takes a scale for each factor, and may take one for its result.
    pub(super) fn gemm(&mut self, reading: &Reading, scaled: bool) -> Lowered {
        let config = reading.config("gemm_backend_config")?;
        let result = reading.result()?;
        let [lhs, rhs] = [reading.array(0)?, reading.array(1)?];
        let Some(dot) = dot(&config, [lhs.1.element, rhs.1.element]) else {
            return unmodelled("dimension numbers or a precision of another form");
        };
        let [alpha, imaginary, beta] =
            ["alpha_real", "alpha_imag", "beta"].map(|name| config[name].as_f64().unwrap_or(0.0));
        if imaginary != 0.0 || config["damax_output"] == true {
            return unmodelled("a complex factor or a maximum as a result");
        }
        let sums = if result.element.bits() <= 8 && result.element.is_float() {
            ElementType::F32
        } else {
            result.element
        };
        let product = self.op(
            OpKind::Dot(Box::new(dot)),
            &[lhs.0, rhs.0],
            TensorType::new(&result.shape, sums),
        );
        let mut value = self.with_number(BinaryOp::Multiply, product, alpha);
        let mut next = 2..;
        let mut operand = || reading.array(next.next().unwrap_or(0));
        let addend = (beta != 0.0).then(&mut operand).transpose()?;
        if scaled {
            value = self.rescale(value, operand()?)?;
            value = self.rescale(value, operand()?)?;
        }
        if let Some((addend, _)) = addend {
            value = self.add_scaled(value, addend, beta);
        }
        let epilogue = config["epilogue"].as_str().unwrap_or("DEFAULT");
        let mut results = Vec::new();
        for step in epilogue.split('_') {
            match step {
                "DEFAULT" | "AUX" => {}
                // A bias runs along the memory of the result.
                "BIAS" => {
                    let (bias, ty) = operand()?;
                    let length = ty.elements().max(1);
                    let bias = self.reshape(bias, &[length]);
                    let rows = self.broadcast(bias, &[result.elements() / length, length], &[1]);
                    let bias = self.read_as(rows, reading.result_leaf()?);
                    value = self.add_scaled(value, bias, 1.0);
                }
                "RELU" => value = self.with_number(BinaryOp::Maximum, value, 0.0),
                "GELU" => {
                    results.extend(epilogue.ends_with("AUX").then_some(value));
                    value = self.gelu(value);
                }
                "SILU" => {
                    let share = self.like(OpKind::Unary(UnaryOp::Logistic), &[value]);
                    value = self.binary(BinaryOp::Multiply, value, share);
                }
                _ => return unmodelled(format_args!("the epilogue {epilogue:.40}")),
            }
        }
        if operand().is_ok() {
            return unmodelled("a scale for its result");
        }
        results.insert(0, self.convert(value, result.element));
        self.with_workspace(reading, &results)
    }
}
