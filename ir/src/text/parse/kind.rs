//! From an op's name and attributes to its [`OpKind`].

use super::Parser;
use super::attribute::Unread;
use super::syntax::Syntax;
use crate::error::Result;
use crate::ops::*;
use crate::text::lists::Lists;
use crate::{Dims, Literal, Sharding, Type};

/// XLA spells some of CHLO's and StableHLO's element-wise ops in its own dialect.
fn elementwise(name: &str) -> Option<OpKind> {
    let known = |name: &str| {
        UnaryOp::from_name(name)
            .map(OpKind::Unary)
            .or_else(|| BinaryOp::from_name(name).map(OpKind::Binary))
    };
    known(name).or_else(|| {
        let short = name.strip_prefix("mhlo.").or(name.strip_prefix("chlo."))?;
        known(&format!("chlo.{short}")).or_else(|| known(&format!("stablehlo.{short}")))
    })
}

impl<'a> Parser<'a, '_> {
    pub(super) fn kind(
        &mut self,
        syntax: &mut Syntax<'a>,
        shardings: &[Sharding],
    ) -> Result<OpKind> {
        if let Some(kind) = elementwise(&syntax.name) {
            return Ok(kind);
        }
        let name = syntax.name.clone();
        let kind = match name.split_once('.').unwrap_or(("func", &name)) {
            (_, "constant")
                if syntax
                    .attributes
                    .text("value")
                    .is_some_and(|text| text.starts_with("dense")) =>
            {
                Some(OpKind::Constant(self.required(
                    &mut syntax.attributes,
                    "value",
                    Self::literal,
                )?))
            }
            ("stablehlo", short) => self.stablehlo_kind(short, syntax)?,
            ("sdy", short) => self.sdy_kind(short, syntax, shardings)?,
            ("check", short) => self.assertion(short, &mut syntax.attributes)?,
            _ => self.other_kind(syntax)?,
        };
        Ok(kind.unwrap_or_else(|| OpKind::Unknown { name: name.into(), reason: None }))
    }

    fn other_kind(&mut self, syntax: &mut Syntax<'a>) -> Result<Option<OpKind>> {
        let from = &mut syntax.attributes;
        Ok(Some(match &*syntax.name {
            "call" | "func.call" => {
                OpKind::Call { callee: self.required(from, "callee", Self::callee)? }
            }
            "chlo.top_k" | "mhlo.topk" => OpKind::TopK {
                k: self.required(from, "k", Self::size)?,
                largest: self.optional(from, "largest", Self::boolean)?.unwrap_or(true),
                is_stable: self.optional(from, "is_stable", Self::boolean)?.unwrap_or(true),
            },
            "chlo.ragged_dot" | "mhlo.ragged_dot" => OpKind::RaggedDot(self.ragged_dot(from)?),
            "chlo.constant_like" => {
                let Some(Type::Tensor(ty)) = syntax
                    .result_types
                    .first()
                    .filter(|ty| ty.as_tensor().is_some_and(|ty| !ty.element.is_complex()))
                else {
                    return Ok(None);
                };
                let pattern = self.required(from, "value", |parser| parser.pattern(ty.element))?;
                syntax.operands.clear();
                OpKind::Constant(Literal::from_patterns(ty.clone(), vec![pattern]))
            }
            "interpreter.run_parallel" => {
                let callees = |parser: &mut Self| parser.list("[", "]", Self::callee);
                OpKind::RunParallel {
                    programs: self.required(from, "programs", |it| it.list("[", "]", callees))?,
                    infeed: self.or_default(from, "infeed", callees)?,
                }
            }
            _ => return Ok(None),
        }))
    }

    fn assertion(&mut self, name: &str, from: &mut Unread<'a>) -> Result<Option<OpKind>> {
        let (name, constant) =
            name.strip_suffix("_const").map_or((name, false), |name| (name, true));
        let expected = constant.then(|| self.required(from, "value", Self::literal)).transpose()?;
        Ok(Some(OpKind::Assert(match name {
            "expect_eq" => Assertion::Equal { expected },
            "expect_almost_eq" => Assertion::AlmostEqual {
                expected,
                tolerance: self.optional(from, "tolerance", Self::float)?.unwrap_or(1e-4),
            },
            "expect_close" => Assertion::Close {
                min_ulp_difference: self.or_default(from, "min_ulp_difference", Self::integer)?,
                max_ulp_difference: self
                    .optional(from, "max_ulp_difference", Self::integer)?
                    .unwrap_or(1),
            },
            _ => return Ok(None),
        })))
    }

    fn stablehlo_kind(&mut self, name: &str, syntax: &mut Syntax<'a>) -> Result<Option<OpKind>> {
        let shape = |parser: &Self, index: usize| -> Dims {
            syntax
                .operands
                .get(index)
                .map(|&value| parser.function.ty(value).shape().into())
                .unwrap_or_default()
        };
        let from = &mut syntax.attributes;
        Ok(Some(match name {
            "fma" => OpKind::Fma,
            "select" => OpKind::Select,
            "clamp" => OpKind::Clamp,
            "convert" => OpKind::Convert,
            "bitcast_convert" => OpKind::BitcastConvert,
            "reshape" => OpKind::Reshape,
            "dynamic_update_slice" => OpKind::DynamicUpdateSlice,
            "tuple" => OpKind::Tuple,
            "after_all" | "create_token" => OpKind::AfterAll,
            "optimization_barrier" => OpKind::OptimizationBarrier,
            "while" => OpKind::While,
            "if" => OpKind::If,
            "case" => OpKind::Case,
            "partition_id" => OpKind::PartitionId,
            "replica_id" => OpKind::ReplicaId,
            "dynamic_pad" => OpKind::Dynamic(DynamicOp::Pad),
            "dynamic_reshape" => OpKind::Dynamic(DynamicOp::Reshape),
            "real_dynamic_slice" => OpKind::Dynamic(DynamicOp::Slice),
            "compare" => {
                let compare_type = |parser: &mut Self| {
                    parser.keyword(|word| {
                        if word == "NOTYPE" {
                            Some(None)
                        } else {
                            CompareType::from_name(word).map(Some)
                        }
                    })
                };
                OpKind::Compare {
                    comparison_direction: self.required(
                        from,
                        "comparison_direction",
                        |parser| parser.keyword(Comparison::from_name),
                    )?,
                    compare_type: self.or_default(from, "compare_type", compare_type)?,
                }
            }
            "reduce_precision" => OpKind::ReducePrecision {
                exponent_bits: self.required(from, "exponent_bits", Self::integer)?,
                mantissa_bits: self.required(from, "mantissa_bits", Self::integer)?,
            },
            "iota" => {
                OpKind::Iota { iota_dimension: self.required(from, "iota_dimension", Self::size)? }
            }
            "dynamic_iota" => OpKind::Dynamic(DynamicOp::Iota {
                iota_dimension: self.required(from, "iota_dimension", Self::size)?,
            }),
            "broadcast_in_dim" => OpKind::BroadcastInDim {
                broadcast_dimensions: self.required(from, "broadcast_dimensions", Self::dims)?,
            },
            "dynamic_broadcast_in_dim" => OpKind::Dynamic(DynamicOp::BroadcastInDim {
                broadcast_dimensions: self.required(from, "broadcast_dimensions", Self::dims)?,
            }),
            "broadcast" => {
                let added = self.required(from, "broadcast_sizes", Self::dims)?.len();
                OpKind::BroadcastInDim {
                    broadcast_dimensions: (added..added + shape(self, 0).len()).collect(),
                }
            }
            "transpose" => {
                OpKind::Transpose { permutation: self.required(from, "permutation", Self::dims)? }
            }
            "reverse" => {
                OpKind::Reverse { dimensions: self.required(from, "dimensions", Self::dims)? }
            }
            "slice" => OpKind::Slice(Box::new(Slice {
                start_indices: self.required(from, "start_indices", Self::dims)?,
                limit_indices: self.required(from, "limit_indices", Self::dims)?,
                strides: self.required(from, "strides", Self::dims)?,
            })),
            "pad" => OpKind::Pad(Box::new(Pad {
                edge_padding_low: self.required(from, "edge_padding_low", Self::integers)?,
                edge_padding_high: self.required(from, "edge_padding_high", Self::integers)?,
                interior_padding: self.required(from, "interior_padding", Self::dims)?,
            })),
            "concatenate" => {
                OpKind::Concatenate { dimension: self.required(from, "dimension", Self::size)? }
            }
            "dynamic_slice" => {
                let sizes = self.required(from, "slice_sizes", Self::dims)?;
                if syntax.result_types.iter().any(|ty| !ty.is_opaque() && ty.shape() != &sizes[..])
                {
                    return Err(from.error("the slice's sizes differ from the result's shape"));
                }
                OpKind::DynamicSlice
            }
            "gather" => {
                let mut gather = self.gather(from)?;
                gather.slice_sizes = self.required(from, "slice_sizes", Self::dims)?;
                OpKind::Gather(gather)
            }
            "dynamic_gather" => OpKind::Dynamic(DynamicOp::Gather(self.gather(from)?)),
            "scatter" => OpKind::Scatter(self.scatter(from)?),
            "get_dimension_size" => OpKind::GetDimensionSize {
                dimension: self.required(from, "dimension", Self::size)?,
            },
            "dot" => OpKind::Dot(Box::new(Dot {
                lhs_contracting_dimensions: [shape(self, 0).len().saturating_sub(1)][..].into(),
                rhs_contracting_dimensions: [0][..].into(),
                short_form: true,
                ..Dot::default()
            })),
            "dot_general" => {
                let fields = &mut self.required(from, "dot_dimension_numbers", Self::fields)?;
                let dot = self.dot_dimensions(fields)?;
                fields.expect_all_read().map(|()| OpKind::Dot(Box::new(dot)))?
            }
            "convolution" => OpKind::Convolution(self.convolution(from, &shape(self, 1))?),
            "dynamic_conv" => {
                OpKind::Dynamic(DynamicOp::Conv(self.convolution(from, &shape(self, 1))?))
            }
            "reduce" => {
                OpKind::Reduce { dimensions: self.required(from, "dimensions", Self::dims)? }
            }
            "reduce_window" => {
                let sizes = self.required(from, "window_dimensions", Self::dims)?;
                OpKind::ReduceWindow {
                    window: self.window(from, &sizes, ["base_dilations", "window_dilations"])?,
                }
            }
            "select_and_scatter" => {
                let sizes = self.optional(from, "window_dimensions", Self::dims)?;
                let sizes = sizes.unwrap_or_else(|| Dims::from_elem(1, shape(self, 0).len()));
                OpKind::SelectAndScatter { window: self.window(from, &sizes, ["", ""])? }
            }
            "map" => {
                from.flag("dimensions");
                OpKind::Map
            }
            "sort" => {
                let rank = shape(self, 0).len() as i64;
                let dimension: i64 = self.optional(from, "dimension", Self::integer)?.unwrap_or(-1);
                OpKind::Sort {
                    dimension: if dimension < 0 { dimension + rank } else { dimension } as usize,
                    is_stable: self.or_default(from, "is_stable", Self::boolean)?,
                }
            }
            "cholesky" => {
                OpKind::Cholesky { lower: self.or_default(from, "lower", Self::boolean)? }
            }
            "triangular_solve" => OpKind::TriangularSolve(TriangularSolve {
                left_side: self.required(from, "left_side", Self::boolean)?,
                lower: self.required(from, "lower", Self::boolean)?,
                unit_diagonal: self.required(from, "unit_diagonal", Self::boolean)?,
                transpose_a: self.required(from, "transpose_a", |parser| {
                    parser.keyword(Transposition::from_name)
                })?,
            }),
            "fft" => OpKind::Fft {
                fft_type: self
                    .required(from, "fft_type", |parser| parser.keyword(FftType::from_name))?,
                fft_length: self.required(from, "fft_length", Self::dims)?,
            },
            "rng" => OpKind::Rng {
                rng_distribution: self.required(from, "rng_distribution", |parser| {
                    parser.keyword(RngDistribution::from_name)
                })?,
            },
            "rng_bit_generator" => OpKind::RngBitGenerator {
                rng_algorithm: self.required(from, "rng_algorithm", |parser| {
                    parser.keyword(RngAlgorithm::from_name)
                })?,
            },
            "get_tuple_element" => {
                OpKind::GetTupleElement { index: self.required(from, "index", Self::size)? }
            }
            "composite" if syntax.regions.is_empty() => OpKind::Composite {
                name: self.required(from, "name", Self::string)?,
                decomposition: self.required(from, "decomposition", Self::callee)?,
            },
            "custom_call" => self.custom_call(from)?,
            "async_start" => OpKind::AsyncStart,
            "async_done" => OpKind::AsyncDone,
            "send" | "recv" | "infeed" | "outfeed" => OpKind::Transfer(self.transfer(name, from)?),
            _ => match BatchNorm::from_name(&syntax.name) {
                Some(op) => OpKind::BatchNorm {
                    op,
                    epsilon: self.required(from, "epsilon", Self::float)? as f32,
                    feature_index: self.required(from, "feature_index", Self::size)?,
                },
                None => return Ok(self.collective(name, from)?.map(OpKind::Collective)),
            },
        }))
    }

    fn gather(&mut self, from: &mut Unread<'a>) -> Result<Box<Gather>> {
        let fields = &mut self.required(from, "dimension_numbers", Self::fields)?;
        let mut dims = |name| self.or_default(fields, name, Self::dims);
        let gather = Gather {
            offset_dims: dims("offset_dims")?,
            collapsed_slice_dims: dims("collapsed_slice_dims")?,
            operand_batching_dims: dims("operand_batching_dims")?,
            start_indices_batching_dims: dims("start_indices_batching_dims")?,
            start_index_map: dims("start_index_map")?,
            index_vector_dim: self.or_default(fields, "index_vector_dim", Self::size)?,
            slice_sizes: Dims::new(),
            indices_are_sorted: self.or_default(from, "indices_are_sorted", Self::boolean)?,
        };
        fields.expect_all_read().map(|()| Box::new(gather))
    }

    fn scatter(&mut self, from: &mut Unread<'a>) -> Result<Box<Scatter>> {
        let fields = &mut self.required(from, "scatter_dimension_numbers", Self::fields)?;
        let mut dims = |name| self.or_default(fields, name, Self::dims);
        let scatter = Scatter {
            update_window_dims: dims("update_window_dims")?,
            inserted_window_dims: dims("inserted_window_dims")?,
            input_batching_dims: dims("input_batching_dims")?,
            scatter_indices_batching_dims: dims("scatter_indices_batching_dims")?,
            scatter_dims_to_operand_dims: dims("scatter_dims_to_operand_dims")?,
            index_vector_dim: self.or_default(fields, "index_vector_dim", Self::size)?,
            indices_are_sorted: self.or_default(from, "indices_are_sorted", Self::boolean)?,
            unique_indices: self.or_default(from, "unique_indices", Self::boolean)?,
        };
        fields.expect_all_read().map(|()| Box::new(scatter))
    }
}
