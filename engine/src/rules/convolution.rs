//! The factors of a convolution.

use shardcheck_ir::FactorKind::{NeedReplication, PassThrough, Permutation, Reduction};
use shardcheck_ir::ops::{Convolution, WindowDim};

use super::{RuleBuilder, is_pointwise};

const INPUT: usize = 0;
const KERNEL: usize = 1;
const OUTPUT: usize = 2;

/// Whether a partition splits the kernel along a spatial dimension, as a weight gradient wants,
/// and not the output.
pub(crate) fn splits_kernel(window: &WindowDim, outputs: usize) -> bool {
    window.size > outputs
}

impl RuleBuilder<'_> {
    pub(super) fn convolution(&mut self, conv: &Convolution) {
        let output_feature = [
            (KERNEL, conv.kernel_output_feature_dimension),
            (OUTPUT, conv.output_feature_dimension),
        ];
        let grouping = |input_dim| [(INPUT, input_dim), output_feature[0], output_feature[1]];
        if conv.batch_group_count > 1 {
            self.factors.add(
                conv.batch_group_count,
                PassThrough,
                grouping(conv.input_batch_dimension),
            );
        }
        let batch = [(INPUT, conv.input_batch_dimension), (OUTPUT, conv.output_batch_dimension)];
        self.factors.add(self.result()[conv.output_batch_dimension], PassThrough, batch);
        if !self.conservative() {
            (0..conv.window.len()).for_each(|index| self.spatial_factors(conv, index));
        }
        if conv.feature_group_count > 1 {
            self.factors.add(
                conv.feature_group_count,
                PassThrough,
                grouping(conv.input_feature_dimension),
            );
        }
        let input_feature =
            [(INPUT, conv.input_feature_dimension), (KERNEL, conv.kernel_input_feature_dimension)];
        let features = self.operand(KERNEL)[conv.kernel_input_feature_dimension];
        // A group's only feature is no part of the input's dimension, so a split could not zero the
        // input where the kernel is padding.
        let stays_whole = self.partitioning() && features == 1 && conv.feature_group_count > 1;
        let kind = if stays_whole { NeedReplication } else { self.summed() };
        self.factors.add(features, kind, input_feature);
        let per_group = self.result()[conv.output_feature_dimension]
            / (conv.batch_group_count * conv.feature_group_count);
        if per_group > 1 {
            self.factors.add(per_group, PassThrough, output_feature);
        }
    }

    fn spatial_factors(&mut self, conv: &Convolution, index: usize) {
        let input = (INPUT, conv.input_spatial_dimensions[index]);
        let window = &conv.window[index];
        let output = conv.output_spatial_dimensions[index];
        let outputs = self.result()[output];
        let mut factors = [
            (
                outputs,
                if is_pointwise(window) { PassThrough } else { Permutation },
                [input, (OUTPUT, output)],
            ),
            (window.size, Reduction, [input, (KERNEL, conv.kernel_spatial_dimensions[index])]),
        ];
        factors.rotate_left(usize::from(splits_kernel(window, outputs)));
        if self.partitioning() {
            let (size, kind, places) = factors[0];
            let splits = self.summed() == Reduction && !(kind == Reduction && window.reversed);
            self.factors.add(size, if splits { kind } else { NeedReplication }, places);
            return;
        }
        // Shardy sees the input's dimension as the product of the two, as far as it goes.
        let mut left = self.operand(INPUT)[input.1];
        for (size, kind, places) in factors {
            if size.min(left) > 1 {
                self.factors.add(size.min(left), kind, places);
                left /= size.min(left);
            } else if size > 1 {
                self.factors.add(size, Permutation, [places[1]]);
            }
        }
    }
}
