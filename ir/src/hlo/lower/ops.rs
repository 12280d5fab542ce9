//! The instructions that compute on one device, most of which are one op each.

use super::reading::Reading;
use super::{Lowered, Lowering, Refusal, unmodelled};
use crate::error::Result;
use crate::hlo::literal;
use crate::hlo::shape::element_type;
use crate::ops::*;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::{Builder, ElementType, Literal, TensorType, Value};

/// From a name such as `dot_bf16_bf16_f32_x3`, where `any_f8` keeps the operand's own type.
pub(super) fn dot_algorithm(name: &str, operands: [ElementType; 2]) -> Option<DotAlgorithm> {
    let name = name.strip_prefix("dot_")?.replace("any_f8", "any");
    let ty = |name: &str| {
        PrecisionType::from_name(name).or(element_type(name).map(PrecisionType::Element))
    };
    let operand =
        |name: &str, own| if name == "any" { Some(PrecisionType::Element(own)) } else { ty(name) };
    let [lhs, rhs, sums, rest @ ..] = &name.split('_').collect::<Vec<_>>()[..] else { return None };
    let allow_imprecise_accumulation = rest == ["fast", "accum"];
    Some(DotAlgorithm {
        precision_types: [operand(lhs, operands[0])?, operand(rhs, operands[1])?],
        accumulation_type: ty(sums)?,
        component_counts: [1; 2],
        num_primitive_operations: match rest {
            [count] => count.strip_prefix('x')?.parse().ok()?,
            _ => (rest.is_empty() || allow_imprecise_accumulation).then_some(1)?,
        },
        allow_imprecise_accumulation,
    })
}

fn slice(cursor: &mut Cursor) -> Result<Slice> {
    let mut slice = Slice::default();
    cursor.list("{", "}", |cursor| {
        cursor.expect("[")?;
        slice.start_indices.push(cursor.size()?);
        cursor.expect(":")?;
        slice.limit_indices.push(cursor.size()?);
        slice.strides.push(if cursor.eat(":") { cursor.size()? } else { 1 });
        cursor.expect("]")
    })?;
    Ok(slice)
}

impl Reading<'_, '_> {
    fn dot(&self) -> Result<Dot, Refusal> {
        let operands = [self.array(0)?.1.element, self.array(1)?.1.element];
        let algorithm = match self.text("algorithm").filter(|&name| name != "unset") {
            Some(name) => Some(
                dot_algorithm(name, operands)
                    .map_or_else(|| unmodelled(format_args!("the algorithm {name:.40}")), Ok)?,
            ),
            None => None,
        };
        Ok(Dot {
            lhs_batching_dimensions: self.dims("lhs_batch_dims")?,
            rhs_batching_dimensions: self.dims("rhs_batch_dims")?,
            lhs_contracting_dimensions: self.dims("lhs_contracting_dims")?,
            rhs_contracting_dimensions: self.dims("rhs_contracting_dims")?,
            precision_config: self.precision()?,
            algorithm,
            short_form: false,
        })
    }

    fn compare(&self) -> Result<OpKind, Refusal> {
        let total = match (self.text("order"), self.word("type", CompareType::from_name)?) {
            (Some("TOTAL"), _) | (None, Some(CompareType::TotalOrder)) => true,
            (Some("PARTIAL") | None, _) => false,
            (Some(other), _) => return unmodelled(format_args!("the order {other:.40}")),
        };
        let floats = self.array(0)?.1.element.is_float();
        Ok(OpKind::Compare {
            comparison_direction: self.required_word("direction", Comparison::from_name)?,
            compare_type: (total && floats).then_some(CompareType::TotalOrder),
        })
    }

    fn kind(&self) -> Result<OpKind, Refusal> {
        let batch_norm = |op| {
            let epsilon = self.required_word("epsilon", |text| text.parse().ok())?;
            Ok::<_, Refusal>(OpKind::BatchNorm {
                op,
                epsilon,
                feature_index: self.size("feature_index")?,
            })
        };
        Ok(match self.opcode {
            "fma" => OpKind::Fma,
            "select" => OpKind::Select,
            "clamp" => OpKind::Clamp,
            "convert" => OpKind::Convert,
            "bitcast-convert" => OpKind::BitcastConvert,
            "reshape" => OpKind::Reshape,
            "dynamic-update-slice" => OpKind::DynamicUpdateSlice,
            "partition-id" => OpKind::PartitionId,
            "replica-id" => OpKind::ReplicaId,
            "after-all" => OpKind::AfterAll,
            "opt-barrier" => OpKind::OptimizationBarrier,
            "compare" => self.compare()?,
            "reduce-precision" => OpKind::ReducePrecision {
                exponent_bits: self.required("exponent_bits", Cursor::integer)?,
                mantissa_bits: self.required("mantissa_bits", Cursor::integer)?,
            },
            "iota" => OpKind::Iota { iota_dimension: self.size("iota_dimension")? },
            "broadcast" => {
                OpKind::BroadcastInDim { broadcast_dimensions: self.dims("dimensions")? }
            }
            "transpose" => OpKind::Transpose { permutation: self.dims("dimensions")? },
            "reverse" => OpKind::Reverse { dimensions: self.dims("dimensions")? },
            "slice" => OpKind::Slice(Box::new(self.required("slice", slice)?)),
            "pad" => OpKind::Pad(Box::new(self.padding()?)),
            "concatenate" => OpKind::Concatenate { dimension: self.dimension()? },
            "get-dimension-size" => OpKind::GetDimensionSize { dimension: self.dimension()? },
            "dynamic-slice" if self.dims("dynamic_slice_sizes")? == self.result()?.shape => {
                OpKind::DynamicSlice
            }
            "dynamic-slice" => return Err(self.error("its sizes differ from its shape").into()),
            "gather" => OpKind::Gather(Box::new(Gather {
                offset_dims: self.dims("offset_dims")?,
                collapsed_slice_dims: self.dims("collapsed_slice_dims")?,
                operand_batching_dims: self.dims("operand_batching_dims")?,
                start_indices_batching_dims: self.dims("start_indices_batching_dims")?,
                start_index_map: self.dims("start_index_map")?,
                index_vector_dim: self.size("index_vector_dim")?,
                slice_sizes: self.dims("slice_sizes")?,
                indices_are_sorted: self.flag("indices_are_sorted", false)?,
            })),
            "scatter" => OpKind::Scatter(Box::new(Scatter {
                update_window_dims: self.dims("update_window_dims")?,
                inserted_window_dims: self.dims("inserted_window_dims")?,
                input_batching_dims: self.dims("input_batching_dims")?,
                scatter_indices_batching_dims: self.dims("scatter_indices_batching_dims")?,
                scatter_dims_to_operand_dims: self.dims("scatter_dims_to_operand_dims")?,
                index_vector_dim: self.size("index_vector_dim")?,
                indices_are_sorted: self.flag("indices_are_sorted", false)?,
                unique_indices: self.flag("unique_indices", false)?,
            })),
            "dot" => OpKind::Dot(Box::new(self.dot()?)),
            "ragged-dot" => {
                match (&self.dims("lhs_ragged_dims")?[..], &self.dims("rhs_group_dims")?[..]) {
                    (&[lhs_ragged_dimension], group @ ([] | [_])) => {
                        let rhs_group_dimension = group.first().copied();
                        OpKind::RaggedDot(Box::new(RaggedDot {
                            dot: self.dot()?,
                            lhs_ragged_dimension,
                            rhs_group_dimension,
                        }))
                    }
                    _ => return unmodelled("several ragged dimensions"),
                }
            }
            "convolution" if self.operands.len() == 2 => {
                OpKind::Convolution(Box::new(self.convolution()?))
            }
            "reduce" => OpKind::Reduce { dimensions: self.dims("dimensions")? },
            "reduce-window" => OpKind::ReduceWindow { window: self.window()? },
            "select-and-scatter" => OpKind::SelectAndScatter { window: self.window()? },
            "map" => self.dims("dimensions").map(|_| OpKind::Map)?,
            "sort" => OpKind::Sort {
                dimension: self.dimension()?,
                is_stable: self.flag("is_stable", false)?,
            },
            "topk" => OpKind::TopK {
                k: self.size("k")?,
                largest: self.flag("largest", true)?,
                is_stable: self.flag("is_stable", true)?,
            },
            "cholesky" => OpKind::Cholesky { lower: self.flag("lower", false)? },
            "triangular-solve" => OpKind::TriangularSolve(TriangularSolve {
                left_side: self.flag("left_side", false)?,
                lower: self.flag("lower", false)?,
                unit_diagonal: self.flag("unit_diagonal", false)?,
                transpose_a: self
                    .word("transpose_a", |name| Transposition::from_name(&name.to_uppercase()))?
                    .unwrap_or(Transposition::None),
            }),
            "fft" => OpKind::Fft {
                fft_type: self.required_word("fft_type", FftType::from_name)?,
                fft_length: self.dims("fft_length")?,
            },
            "batch-norm-inference" => batch_norm(BatchNorm::Inference)?,
            "batch-norm-training" => batch_norm(BatchNorm::Training)?,
            "batch-norm-grad" => batch_norm(BatchNorm::Grad)?,
            "rng" => OpKind::Rng {
                rng_distribution: self.required_word("distribution", |name| {
                    RngDistribution::from_name(&name.strip_prefix("rng_")?.to_uppercase())
                })?,
            },
            "rng-bit-generator" => OpKind::RngBitGenerator {
                rng_algorithm: self.required_word("algorithm", |name| {
                    RngAlgorithm::from_name(&name.strip_prefix("rng_")?.to_uppercase())
                })?,
            },
            opcode => match UnaryOp::from_hlo(opcode)
                .map(OpKind::Unary)
                .or(BinaryOp::from_hlo(opcode).map(OpKind::Binary))
            {
                Some(kind) => kind,
                None => return unmodelled(format_args!("the opcode {opcode}")),
            },
        })
    }
}

impl Lowering<'_, '_> {
    pub(super) fn constants(&mut self, reading: &Reading) -> Lowered {
        let cursor = &mut self.syntax.cursor_at(reading.instruction.contents);
        let mut literals = Vec::new();
        if !literal::read(cursor, reading.shape, &mut self.budget, &mut literals)? {
            let advice = "is printed as {...}; dump it again with --xla_dump_large_constants";
            return Err(Refusal::Unmodelled(advice.into()));
        }
        cursor.expect(")")?;
        Ok(literals.into_iter().map(|literal| self.constant(literal)).collect())
    }

    pub(super) fn compute(&mut self, reading: &Reading) -> Lowered {
        let kind = reading.kind()?;
        let names: &[&str] = match kind.regions() {
            Regions::Scalar(2) => &["select", "scatter"],
            Regions::Scalar(_) => &["to_apply"],
            _ => &[],
        };
        let region = |name: &&str| self.region_of(reading.computation(name)?);
        let regions = names.iter().map(region).collect::<Result<_>>()?;
        let mut operands = reading.values();
        match kind {
            OpKind::Rng { .. } => {
                let shape = &reading.result()?.shape;
                let ty = TensorType::new(&[shape.len()], ElementType::I64);
                operands.push(
                    self.constant(Literal::from_integers(ty, shape.iter().map(|&it| it as i128))),
                );
            }
            // Between some passes, floats of different widths meet in one instruction.
            OpKind::Binary(_) | OpKind::Select | OpKind::Clamp | OpKind::Concatenate { .. } => {
                let element = reading.result()?.element;
                let is_other = |this: &Self, value: Value| {
                    this.function.ty(value).as_tensor().is_some_and(|ty| ty.element.is_float())
                };
                for operand in operands.iter_mut().filter(|_| element.is_float()) {
                    if is_other(self, *operand) {
                        *operand = self.convert(*operand, element);
                    }
                }
            }
            _ => {}
        }
        Ok(self.op_with(kind, &operands, regions, reading.shape.types()))
    }
}
