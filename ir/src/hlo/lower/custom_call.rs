//! Custom calls: those of XLA's own back ends become ops, and the others stay calls.

use serde_json::Value as Json;

use super::reading::Reading;
use super::{Lowered, Lowering, Refusal, unmodelled};
use crate::error::Result;
use crate::hlo::shape::Shape;
use crate::ops::{CompareType, Comparison, CustomCall, Transposition, TriangularSolve};
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use crate::text::parse::embedded;
use crate::{Builder, Dims, ElementType, OpKind, TensorType, Value, Values};

impl Reading<'_, '_> {
    fn config_bytes(&self) -> Result<Vec<u8>> {
        let bytes = |cursor: &mut Cursor| {
            if cursor.at("\"") { cursor.c_bytes() } else { cursor.skip_value().map(Into::into) }
        };
        Ok(self.optional("backend_config", bytes)?.unwrap_or_default())
    }

    /// The part of a `backend_config` in JSON that is under `key`, or in older releases all of it.
    pub(super) fn config(&self, key: &str) -> Result<Json, Refusal> {
        match serde_json::from_slice::<Json>(&self.config_bytes()?) {
            Ok(Json::Object(mut all)) => Ok(all.remove(key).unwrap_or(Json::Object(all))),
            _ => unmodelled("a `backend_config` that is not JSON"),
        }
    }

    fn call(&self, target: &str) -> Result<CustomCall> {
        let mut call = CustomCall::new(target);
        call.has_side_effect = self.flag("custom_call_has_side_effect", false)?;
        call.backend_config = self.config_bytes()?;
        // The typed interface takes a dictionary in MLIR's syntax.
        let options = std::str::from_utf8(&call.backend_config).ok().and_then(embedded::dictionary);
        if let Some(mut options) = options {
            options.sort();
            call.options = options;
            call.options_attribute = Some("mhlo.backend_config");
            call.backend_config.clear();
        }
        Ok(call)
    }
}

impl Lowering<'_, '_> {
    /// `values`, and then the results that only serve the library.
    pub(super) fn with_workspace(&mut self, reading: &Reading, values: &[Value]) -> Lowered {
        let rest = match reading.shape {
            Shape::Tuple(parts) => parts.get(values.len()..).unwrap_or_default(),
            Shape::Leaf(_) => &[],
        };
        Ok(values.iter().copied().chain(self.unspecified(rest)).collect())
    }

    pub(super) fn custom_call(&mut self, reading: &Reading) -> Lowered {
        let target = reading.required("custom_call_target", Cursor::c_string)?;
        let mut call = reading.call(&target)?;
        let constraints =
            reading.optional("operand_layout_constraints", |it| it.list("{", "}", Shape::read))?;
        let one = |this: &mut Self, kind: OpKind| {
            let result = this.op(kind, &reading.values(), reading.result()?.clone());
            this.with_workspace(reading, &[result])
        };
        match &*target {
            "__cublas$gemm" | "__cublas$lt$matmul" | "__cublas$lt$matmul$f8" => {
                self.gemm(reading, target.ends_with("f8"))
            }
            name if name.starts_with("__cudnn$conv") => {
                self.cudnn_convolution(reading, &name[12..])
            }
            "__cublas$triangularSolve" => {
                let config = reading.config("")?;
                let [left_side, lower, unit_diagonal] =
                    ["left_side", "lower", "unit_diagonal"].map(|name| config[name] == true);
                let Some(transpose_a) =
                    config["transpose_a"].as_str().and_then(Transposition::from_name)
                else {
                    return unmodelled("no known `transpose_a`");
                };
                one(
                    self,
                    OpKind::TriangularSolve(TriangularSolve {
                        left_side,
                        lower,
                        unit_diagonal,
                        transpose_a,
                    }),
                )
            }
            "__cusolver$cholesky" => {
                one(self, OpKind::Cholesky { lower: reading.config("")?["lower"] == true })
            }
            "TopK" | "__gpu$TopK" | "__gpu$TopK_raft" if reading.operands.len() == 1 => {
                // The comparator only repeats that the largest come first.
                reading.text("called_computations");
                let k = reading.result()?.shape.last().copied().unwrap_or(0);
                let kind = OpKind::TopK {
                    k,
                    largest: true,
                    is_stable: call.option("is_stable") != Some(false),
                };
                let results = self.op_with(
                    kind,
                    &reading.values(),
                    Vec::new(),
                    reading.shape.types().into_iter().take(2),
                );
                self.with_workspace(reading, &results)
            }
            "__cub$DeviceRadixSort"
            | "__cub$DeviceRadixSortUnassignedScratchSize"
            | "xla.gpu.ext.cub_sort_keys"
            | "xla.gpu.ext.cub_sort_pairs" => {
                let descending = match call.option("descending") {
                    Some(descending) => descending,
                    None => reading.config("")?["descending"] == true,
                };
                self.radix_sort(reading, descending)
            }
            name if name.starts_with("__") => unmodelled(format_args!("the target {name:.60}")),
            _ => {
                for index in reading.computations("called_computations")? {
                    call.called_computations.push(self.callee(index)?);
                }
                if let Some(constraints) = &constraints {
                    let layouts = |shapes: Vec<&Shape>| -> Vec<Dims> {
                        shapes
                            .into_iter()
                            .flat_map(Shape::leaves)
                            .map(|leaf| leaf.minor_to_major.clone())
                            .collect()
                    };
                    call.operand_layouts = layouts(if self.scheduled {
                        reading.operand_shapes.clone()
                    } else {
                        constraints.iter().collect()
                    });
                    call.result_layouts = layouts(vec![reading.shape]);
                }
                self.direct(reading, OpKind::CustomCall(Box::new(call)), Vec::new())
            }
        }
    }

    /// A stable sort of the last dimension by the first operand.
    fn radix_sort(&mut self, reading: &Reading, descending: bool) -> Lowered {
        let types = (0..reading.operands.len())
            .map(|index| Ok(reading.array(index)?.1.clone()))
            .collect::<Result<Vec<_>>>()?;
        let keys = reading.array(0)?.1;
        let scalars: Vec<_> = types.iter().flat_map(|ty| [ty.element; 2]).collect();
        let comparator = self.scalar_region(&scalars, |this, scalars| {
            let comparison_direction = if descending { Comparison::Gt } else { Comparison::Lt };
            let compare_type = keys.element.is_float().then_some(CompareType::TotalOrder);
            let kind = OpKind::Compare { comparison_direction, compare_type };
            vec![this.op(kind, &scalars[..2], TensorType::new(&[], ElementType::Bool))]
        });
        let kind = OpKind::Sort { dimension: keys.rank().saturating_sub(1), is_stable: true };
        let sorted: Values = self.op_with(kind, &reading.values(), vec![comparator], types);
        self.with_workspace(reading, &sorted)
    }
}
