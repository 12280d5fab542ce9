//! The attributes of dots.

use super::Parser;
use super::attribute::Unread;
use crate::error::Result;
use crate::ops::{Dot, DotAlgorithm, Precision, PrecisionType, RaggedDot};
use crate::text::lists::Lists;

impl<'a> Parser<'a, '_> {
    pub(super) fn dot_dimensions(&mut self, fields: &mut Unread<'a>) -> Result<Dot> {
        let mut dims = |name| self.or_default(fields, name, Self::dims);
        Ok(Dot {
            lhs_batching_dimensions: dims("lhs_batching_dimensions")?,
            rhs_batching_dimensions: dims("rhs_batching_dimensions")?,
            lhs_contracting_dimensions: dims("lhs_contracting_dimensions")?,
            rhs_contracting_dimensions: dims("rhs_contracting_dimensions")?,
            ..Dot::default()
        })
    }

    pub(super) fn precision_config(&mut self, from: &mut Unread<'a>) -> Result<[Precision; 2]> {
        let each = |parser: &mut Self| {
            let precision = parser.keyword(Precision::from_name)?;
            parser.cursor.eat(">");
            Ok(precision)
        };
        match self.or_default(from, "precision_config", |it| it.list("[", "]", each))?[..] {
            [] => Ok(Default::default()),
            [both] => Ok([both; 2]),
            [lhs, rhs] => Ok([lhs, rhs]),
            _ => Err(from.error("`precision_config` needs an entry for each of two operands")),
        }
    }

    /// Reads all but the dimension numbers.
    pub(super) fn dot_precision(&mut self, dot: &mut Dot, from: &mut Unread<'a>) -> Result<()> {
        dot.precision_config = self.precision_config(from)?;
        dot.algorithm = self.optional(from, "algorithm", Self::dot_algorithm)?;
        Ok(())
    }

    fn dot_algorithm(&mut self) -> Result<DotAlgorithm> {
        let fields = &mut self.fields()?;
        let mut ty = |name| self.required(fields, name, |it| it.keyword(PrecisionType::from_name));
        let precision_types = [ty("lhs_precision_type")?, ty("rhs_precision_type")?];
        let accumulation_type = ty("accumulation_type")?;
        let mut count = |name| self.required(fields, name, Self::integer);
        let algorithm = DotAlgorithm {
            precision_types,
            accumulation_type,
            component_counts: [count("lhs_component_count")?, count("rhs_component_count")?],
            num_primitive_operations: count("num_primitive_operations")?,
            allow_imprecise_accumulation: self.required(
                fields,
                "allow_imprecise_accumulation",
                Self::boolean,
            )?,
        };
        fields.expect_all_read().map(|()| algorithm)
    }

    pub(super) fn ragged_dot(&mut self, from: &mut Unread<'a>) -> Result<Box<RaggedDot>> {
        let fields = &mut self.required(from, "ragged_dot_dimension_numbers", Self::fields)?;
        // MHLO nests what CHLO lists beside the rest.
        let mut nested = self.optional(fields, "dot_dimension_numbers", Self::fields)?;
        let mut dot = self.dot_dimensions(nested.as_mut().unwrap_or(fields))?;
        self.dot_precision(&mut dot, from)?;
        let ragged = self.required(fields, "lhs_ragged_dimensions", Self::dims)?;
        let group = self.or_default(fields, "rhs_group_dimensions", Self::dims)?;
        nested.iter().chain([&*fields]).try_for_each(Unread::expect_all_read)?;
        match (&ragged[..], &group[..]) {
            (&[lhs_ragged_dimension], [] | [_]) => {
                let rhs_group_dimension = group.first().copied();
                Ok(Box::new(RaggedDot { dot, lhs_ragged_dimension, rhs_group_dimension }))
            }
            _ => Err(from.error("it takes one ragged dimension, and at most one group dimension")),
        }
    }
}
