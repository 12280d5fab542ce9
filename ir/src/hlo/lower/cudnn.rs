//! cuDNN's convolutions. The two gradients carry the window and labels of the forward one.

use std::mem::swap;

use super::reading::Reading;
use super::{Lowered, Lowering, Refusal, unmodelled};
use crate::limits::MAX_ELEMENTS;
use crate::ops::{BinaryOp, Comparison, Convolution, UnaryOp, WindowDim};
use crate::{Builder, Dims, OpKind, TensorType, Value};

/// How far `count` elements reach, `step` apart.
fn reach(count: usize, step: usize) -> i64 {
    (count.saturating_sub(1).saturating_mul(step).min(MAX_ELEMENTS) + 1) as i64
}

impl Lowering<'_, '_> {
    pub(super) fn cudnn_convolution(&mut self, reading: &Reading, kind: &str) -> Lowered {
        let conv = reading.convolution()?;
        let config = reading.config("cudnn_conv_backend_config")?;
        let [lhs, rhs] = [reading.array(0)?, reading.array(1)?];
        let result = reading.result()?;
        if [lhs.1, rhs.1, result].iter().any(|ty| ty.rank() != conv.window.len() + 2) {
            return unmodelled("vectors of features");
        }
        let is_plain = conv.batch_group_count == 1
            && conv.feature_group_count > 0
            && conv.window.iter().all(|dim| dim.base_dilation == 1 && !dim.reversed);
        let mut value = match kind {
            "Forward" | "BiasActivationForward" => self.op(
                OpKind::Convolution(Box::new(conv.clone())),
                &[lhs.0, rhs.0],
                result.clone(),
            ),
            "BackwardInput" if is_plain => self.input_gradient(conv.clone(), lhs.0, rhs.0, result),
            "BackwardFilter" if is_plain => {
                self.filter_gradient(conv.clone(), lhs.0, rhs.0, result)
            }
            _ => return unmodelled(format_args!("this kind of conv{kind:.40}")),
        };
        let number = |name: &str| config[name].as_f64().unwrap_or(0.0);
        value = self.with_number(BinaryOp::Multiply, value, number("conv_result_scale"));
        if kind == "BiasActivationForward" {
            let bias = self.broadcast(
                reading.array(2)?.0,
                &result.shape,
                &[conv.output_feature_dimension],
            );
            value = self.add_scaled(value, bias, 1.0);
            if let Ok((side_input, _)) = reading.array(3) {
                value = self.add_scaled(value, side_input, number("side_input_scale"));
            }
        }
        let activation = config["activation_mode"].as_str().unwrap_or("kNone");
        value = self.activation(value, activation, number("leakyrelu_alpha"))?;
        self.with_workspace(reading, &[value])
    }

    fn activation(&mut self, x: Value, mode: &str, slope: f64) -> Result<Value, Refusal> {
        let below = match mode {
            "kNone" => return Ok(x),
            "kRelu" => return Ok(self.with_number(BinaryOp::Maximum, x, 0.0)),
            "kRelu6" => {
                let positive = self.with_number(BinaryOp::Maximum, x, 0.0);
                return Ok(self.with_number(BinaryOp::Minimum, positive, 6.0));
            }
            "kElu" => self.like(OpKind::Unary(UnaryOp::ExponentialMinusOne), &[x]),
            "kLeakyRelu" => self.with_number(BinaryOp::Multiply, x, slope),
            _ => return unmodelled(format_args!("the activation {mode:.40}")),
        };
        let zero = self.scalar(self.ty(x).element, 0);
        let is_positive = self.compare(Comparison::Gt, x, zero);
        Ok(self.select(is_positive, x, below))
    }

    /// The output's gradient, spread out by the stride, meets the mirrored kernel.
    fn input_gradient(
        &mut self,
        mut conv: Convolution,
        gradient: Value,
        kernel: Value,
        input: &TensorType,
    ) -> Value {
        let output = self.ty(gradient);
        for (at, dim) in conv.window.iter_mut().enumerate() {
            let spread = reach(output.shape[conv.output_spatial_dimensions[at]], dim.stride);
            *dim = WindowDim {
                padding_low: reach(dim.size, dim.window_dilation) - 1 - dim.padding_low,
                padding_high: input.shape[conv.input_spatial_dimensions[at]] as i64
                    + dim.padding_low
                    - spread,
                base_dilation: dim.stride,
                stride: 1,
                ..*dim
            };
        }
        let dimensions = conv.kernel_spatial_dimensions.clone();
        let mut kernel = self.like(OpKind::Reverse { dimensions }, &[kernel]);
        let groups = conv.feature_group_count;
        if groups > 1 {
            // The groups move from the kernel's output features to its input features.
            let [inputs, outputs] =
                [conv.kernel_input_feature_dimension, conv.kernel_output_feature_dimension];
            let mut shape = self.ty(kernel).shape;
            shape[outputs] /= groups;
            let mut split = shape.clone();
            split.insert(outputs, groups);
            let mut order: Dims = (0..split.len()).filter(|&dim| dim != outputs).collect();
            order.insert(inputs, outputs);
            shape[inputs] = shape[inputs].saturating_mul(groups);
            kernel = self.reshape(kernel, &split);
            kernel = self.transpose(kernel, &order);
            kernel = self.reshape(kernel, &shape);
        }
        swap(&mut conv.kernel_input_feature_dimension, &mut conv.kernel_output_feature_dimension);
        swap(&mut conv.input_batch_dimension, &mut conv.output_batch_dimension);
        swap(&mut conv.input_feature_dimension, &mut conv.output_feature_dimension);
        swap(&mut conv.input_spatial_dimensions, &mut conv.output_spatial_dimensions);
        self.op(OpKind::Convolution(Box::new(conv)), &[gradient, kernel], input.clone())
    }

    /// The output's gradient slides over the input, and the batch is what is summed.
    fn filter_gradient(
        &mut self,
        mut conv: Convolution,
        input: Value,
        gradient: Value,
        kernel: &TensorType,
    ) -> Value {
        let [input_shape, output_shape] = [input, gradient].map(|value| self.ty(value).shape);
        for (at, dim) in conv.window.iter_mut().enumerate() {
            let size = output_shape[conv.output_spatial_dimensions[at]];
            let covered = reach(dim.size, dim.window_dilation) + reach(size, dim.stride) - 1;
            *dim = WindowDim {
                size,
                stride: dim.window_dilation,
                window_dilation: dim.stride,
                padding_high: covered
                    - input_shape[conv.input_spatial_dimensions[at]] as i64
                    - dim.padding_low,
                ..*dim
            };
        }
        swap(&mut conv.feature_group_count, &mut conv.batch_group_count);
        swap(&mut conv.input_batch_dimension, &mut conv.input_feature_dimension);
        swap(&mut conv.kernel_input_feature_dimension, &mut conv.output_batch_dimension);
        swap(&mut conv.kernel_output_feature_dimension, &mut conv.output_feature_dimension);
        swap(&mut conv.kernel_spatial_dimensions, &mut conv.output_spatial_dimensions);
        self.op(OpKind::Convolution(Box::new(conv)), &[input, gradient], kernel.clone())
    }
}
