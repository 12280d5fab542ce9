//! The attributes of convolutions, windows and pads.

use super::reading::{Reading, word};
use crate::Dims;
use crate::error::Result;
use crate::limits::{MAX_ELEMENTS, MAX_RANK};
use crate::ops::{Convolution, Pad, Precision, WindowDim};
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;

/// `1_2x3_4`: for each dimension, some numbers.
fn groups(text: &str) -> Option<Vec<Vec<i64>>> {
    let number =
        |text: &str| text.parse().ok().filter(|it: &i64| it.unsigned_abs() <= MAX_ELEMENTS as u64);
    let groups: Option<Vec<_>> =
        text.split('x').map(|group| group.split('_').map(number).collect()).collect();
    groups.filter(|groups| groups.len() <= MAX_RANK)
}

/// `{size=3x3 stride=2x2 pad=1_1x0_1}`
fn window(cursor: &mut Cursor) -> Result<Vec<WindowDim>> {
    let mut window = Vec::new();
    cursor.expect("{")?;
    while !cursor.eat("}") {
        let start = cursor.offset();
        let name = cursor.name("a window's field")?;
        cursor.expect("=")?;
        let groups = word(cursor, groups)?;
        if window.is_empty() {
            window = vec![WindowDim::of_size(1); groups.len()];
        }
        let set = |(dim, group): (&mut WindowDim, &Vec<i64>)| {
            match (name, &group[..]) {
                ("pad", &[low, high]) => (dim.padding_low, dim.padding_high) = (low, high),
                ("size", &[size]) if size >= 0 => dim.size = size as usize,
                ("stride", &[stride]) if stride >= 1 => dim.stride = stride as usize,
                ("lhs_dilate", &[step]) if step >= 1 => dim.base_dilation = step as usize,
                ("rhs_dilate", &[step]) if step >= 1 => dim.window_dilation = step as usize,
                ("rhs_reversal", &[reversed]) => dim.reversed = reversed != 0,
                _ => return false,
            }
            true
        };
        if groups.len() != window.len() || !window.iter_mut().zip(&groups).all(set) {
            return Err(cursor.error_at(start, format!("this `{name}` does not fit the window")));
        }
    }
    Ok(window)
}

/// Where two letters, and the spatial dimensions 0, 1, ..., stand in labels such as `b01f`.
fn roles(labels: &str, letters: [char; 2]) -> Option<(usize, usize, Dims)> {
    let spatial = (0..labels.len().checked_sub(2)?)
        .map(|index| labels.find(char::from_digit(index as u32, 10)?));
    Some((labels.find(letters[0])?, labels.find(letters[1])?, spatial.collect::<Option<_>>()?))
}

/// `b01f_01io->b01f`
fn dimension_labels(text: &str) -> Option<Convolution> {
    let (operands, output) = text.split_once("->")?;
    let (input, kernel) = operands.split_once('_')?;
    let mut conv = Convolution::default();
    (conv.input_batch_dimension, conv.input_feature_dimension, conv.input_spatial_dimensions) =
        roles(input, ['b', 'f'])?;
    (
        conv.kernel_input_feature_dimension,
        conv.kernel_output_feature_dimension,
        conv.kernel_spatial_dimensions,
    ) = roles(kernel, ['i', 'o'])?;
    (conv.output_batch_dimension, conv.output_feature_dimension, conv.output_spatial_dimensions) =
        roles(output, ['b', 'f'])?;
    (input.len() == kernel.len() && input.len() == output.len()).then_some(conv)
}

impl Reading<'_, '_> {
    pub(super) fn window(&self) -> Result<Vec<WindowDim>> {
        Ok(self.optional("window", window)?.unwrap_or_default())
    }

    pub(super) fn precision(&self) -> Result<[Precision; 2]> {
        let each =
            |cursor: &mut Cursor| word(cursor, |it| Precision::from_name(&it.to_uppercase()));
        match self.optional("operand_precision", |cursor| cursor.list("{", "}", each))?.as_deref() {
            None | Some([]) => Ok(Default::default()),
            Some(&[lhs, rhs, ..]) => Ok([lhs, rhs]),
            Some(&[both]) => Ok([both; 2]),
        }
    }

    pub(super) fn convolution(&self) -> Result<Convolution> {
        let count = |name| Ok(self.optional(name, Cursor::size)?.unwrap_or(1));
        let conv = Convolution {
            window: self.window()?,
            feature_group_count: count("feature_group_count")?,
            batch_group_count: count("batch_group_count")?,
            precision_config: self.precision()?,
            ..self.required_word("dim_labels", dimension_labels)?
        };
        match conv.window.len() == conv.input_spatial_dimensions.len() {
            true => Ok(conv),
            false => Err(self.error("its window needs an entry for each spatial dimension")),
        }
    }

    pub(super) fn padding(&self) -> Result<Pad> {
        let pad = |text: &str| {
            let mut pad = Pad::default();
            for group in groups(text)? {
                let (&[low, high], interior) =
                    group.split_first_chunk().filter(|it| it.1.len() < 2)?;
                pad.edge_padding_low.push(low);
                pad.edge_padding_high.push(high);
                pad.interior_padding
                    .push(interior.first().map_or(Ok(0), |&it| it.try_into()).ok()?);
            }
            Some(pad)
        };
        Ok(self.word("padding", pad)?.unwrap_or_default())
    }
}
