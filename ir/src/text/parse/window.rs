//! Windows, and a convolution's dimension numbers.

use super::Parser;
use super::attribute::Unread;
use crate::Dims;
use crate::error::Result;
use crate::ops::{Convolution, WindowDim};
use crate::text::lists::Lists;

impl<'a> Parser<'a, '_> {
    /// `dilations` names the attributes for the base's and the window's dilation.
    pub(super) fn window(
        &mut self,
        attributes: &mut Unread<'a>,
        sizes: &[usize],
        dilations: [&str; 2],
    ) -> Result<Vec<WindowDim>> {
        let mut window: Vec<_> = sizes.iter().map(|&size| WindowDim::of_size(size)).collect();
        type Set = fn(&mut WindowDim, usize);
        let fields: [(&str, Set); 4] = [
            ("window_strides", |dim, value| dim.stride = value),
            (dilations[0], |dim, value| dim.base_dilation = value),
            (dilations[1], |dim, value| dim.window_dilation = value),
            ("window_reversal", |dim, value| dim.reversed = value != 0),
        ];
        for (name, set) in fields {
            let values = self.or_default(attributes, name, Self::dims)?;
            if !values.is_empty() && values.len() != window.len() {
                return Err(attributes.error(format!("`{name}` needs {} entries", window.len())));
            }
            window.iter_mut().zip(values).for_each(|(dim, value)| set(dim, value));
        }
        let padding = self.or_default(attributes, "padding", Self::integer_rows)?;
        if !padding.is_empty()
            && (padding.len() != window.len() || padding.iter().any(|row| row.len() != 2))
        {
            return Err(attributes.error(format!("`padding` needs {} pairs", window.len())));
        }
        for (dim, pair) in window.iter_mut().zip(padding) {
            (dim.padding_low, dim.padding_high) = (pair[0], pair[1]);
        }
        Ok(window)
    }

    pub(super) fn convolution(
        &mut self,
        attributes: &mut Unread<'a>,
        kernel: &[usize],
    ) -> Result<Box<Convolution>> {
        let mut conv =
            self.required(attributes, "dimension_numbers", Self::convolution_dimensions)?;
        let length = |&dim: &usize| kernel.get(dim).copied().unwrap_or(0);
        let sizes: Dims = conv.kernel_spatial_dimensions.iter().map(length).collect();
        conv.window = self.window(attributes, &sizes, ["lhs_dilation", "rhs_dilation"])?;
        conv.feature_group_count = self.required(attributes, "feature_group_count", Self::size)?;
        conv.batch_group_count = self.required(attributes, "batch_group_count", Self::size)?;
        conv.precision_config = self.precision_config(attributes)?;
        Ok(Box::new(conv))
    }

    /// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`, alone or inside `#stablehlo.conv<...>`.
    pub(super) fn convolution_dimensions(&mut self) -> Result<Convolution> {
        self.skip_mnemonic()?;
        self.cursor.eat("<");
        let mut conv = Convolution::default();
        (conv.input_batch_dimension, conv.input_feature_dimension, conv.input_spatial_dimensions) =
            self.dimension_roles("b", "f")?;
        self.cursor.expect("x")?;
        (
            conv.kernel_input_feature_dimension,
            conv.kernel_output_feature_dimension,
            conv.kernel_spatial_dimensions,
        ) = self.dimension_roles("i", "o")?;
        self.cursor.expect("->")?;
        (
            conv.output_batch_dimension,
            conv.output_feature_dimension,
            conv.output_spatial_dimensions,
        ) = self.dimension_roles("b", "f")?;
        Ok(conv)
    }

    /// Where two letters, and the spatial dimensions 0, 1, ..., stand in one list.
    fn dimension_roles(&mut self, first: &str, second: &str) -> Result<(usize, usize, Dims)> {
        let start = self.cursor.offset();
        let roles = self.cursor.list("[", "]", |cursor| {
            if cursor.at_number() { cursor.number() } else { cursor.word("a dimension's letter") }
        })?;
        let find = |role: &str| {
            let missing = || self.cursor.error_at(start, format!("this list has no `{role}`"));
            roles.iter().position(|&other| other == role).ok_or_else(missing)
        };
        let spatial = (0..roles.len().saturating_sub(2)).map(|index| find(&index.to_string()));
        Ok((find(first)?, find(second)?, spatial.collect::<Result<_>>()?))
    }
}
