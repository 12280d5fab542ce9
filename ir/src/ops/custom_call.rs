//! Custom calls, and the one table of those whose meaning is known.

use super::dimensions::{Transposition, TriangularSolve};
use super::elementwise::UnaryOp;
use super::shifts::Shifts;
use crate::attributes::Attributes;
use crate::ids::FunctionId;
use crate::types::{Dims, ElementType, TensorType, Type};

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CustomCall {
    pub call_target_name: String,
    pub has_side_effect: bool,
    /// A `backend_config` that is a string.
    pub backend_config: Vec<u8>,
    /// One that is a dictionary, sorted by name.
    pub options: Attributes,
    /// The attribute that holds `options`, if the call has any.
    pub options_attribute: Option<&'static str>,
    pub called_computations: Vec<FunctionId>,
    /// Each operand's dimensions from minor to major. Empty where the call leaves them row-major.
    pub operand_layouts: Vec<Dims>,
    pub result_layouts: Vec<Dims>,
}

/// What a custom call computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Routine {
    /// Its result is its operand, of which it asks a layout or a kind of memory.
    Marker,
    /// Its result holds anything at all.
    Uninitialised,
    Unary(UnaryOp),
    /// `ApproxTopK` where it is exact: the first two operands, sorted along a dimension by the called
    /// comparator and cut short.
    SortedPrefix {
        dimension: usize,
    },
    TopK {
        k: usize,
        largest: bool,
        is_stable: bool,
    },
    /// LAPACK's Cholesky factor, which leaves the other triangle alone, and its `info`.
    Potrf {
        lower: bool,
    },
    Trsm(TriangularSolve),
    Shifts(Shifts),
    /// Some factorisation or solver, of each matrix along the first `rank` dimensions.
    Batched {
        rank: usize,
    },
    Unknown,
}

impl CustomCall {
    pub fn new(call_target_name: &str) -> Self {
        Self { call_target_name: call_target_name.into(), ..Self::default() }
    }

    pub(crate) fn option<T: std::str::FromStr>(&self, name: &str) -> Option<T> {
        let (_, typed) = self.options.iter().find(|(key, _)| key == name)?;
        typed.split(':').next()?.trim().parse().ok()
    }

    /// A call whose types or layouts its routine does not take is [`Routine::Unknown`].
    pub fn routine(&self, operands: &[&Type], results: &[&Type]) -> Routine {
        fn tensors<'a>(types: &[&'a Type]) -> Option<Vec<&'a TensorType>> {
            types.iter().map(|ty| ty.as_tensor()).collect()
        }
        let known =
            || match (&*self.call_target_name, &tensors(operands)?[..], &tensors(results)?[..]) {
                (
                    "annotate_device_placement"
                    | "InspectSharding"
                    | "LayoutConstraint"
                    | "MoveToDevice"
                    | "MoveToHost"
                    | "Pin"
                    | "Unpin"
                    | "Sharding"
                    | "xla.megascale.provide_metadata",
                    [operand],
                    [result],
                ) => (operand == result).then_some(Routine::Marker),
                ("mhlo.topk" | "TopK", [operand], [values, indices]) => {
                    self.top_k(operand, values, indices)
                }
                ("AllocateBuffer" | "CreateBuffer", [], [_]) => Some(Routine::Uninitialised),
                ("ApproxTopK", [keys, indices, _, _], [top, top_indices]) => {
                    self.sorted_prefix([keys, indices], [top, top_indices])
                }
                (name, [operand], [result]) if name.starts_with("mhlo.") && operand == result => {
                    let op = UnaryOp::from_hlo(&name["mhlo.".len()..])?;
                    (op.result_type(operand.element) == Some(result.element))
                        .then_some(Routine::Unary(op))
                }
                (name, operands, results) if name.starts_with(Shifts::PREFIX) => {
                    let config = std::str::from_utf8(&self.backend_config).ok()?;
                    Shifts::of(&name[Shifts::PREFIX.len()..], config, operands, results)
                        .map(Routine::Shifts)
                }
                (name, operands, results) => {
                    let lapack = name
                        .strip_prefix("lapack_")
                        .and_then(|it| it.strip_suffix("_ffi")?.get(1..));
                    lapack
                        .and_then(|routine| self.lapack(routine, operands, results))
                        .or_else(|| self.batched(operands))
                }
            };
        known().unwrap_or(Routine::Unknown)
    }

    fn top_k(
        &self,
        operand: &TensorType,
        values: &TensorType,
        indices: &TensorType,
    ) -> Option<Routine> {
        let (length, rows) = operand.shape.split_last()?;
        let (&k, kept_rows) = values.shape.split_last()?;
        let fits = k <= *length
            && rows == kept_rows
            && values.element == operand.element
            && *indices == TensorType::new(&values.shape, ElementType::I32);
        let [largest, is_stable] =
            ["largest", "is_stable"].map(|it| self.option(it) != Some(false));
        fits.then_some(Routine::TopK { k, largest, is_stable })
    }

    fn sorted_prefix(
        &self,
        operands: [&TensorType; 2],
        results: [&TensorType; 2],
    ) -> Option<Routine> {
        let dimension = self.option("reduction_dim")?;
        let mut shape = operands[0].shape.clone();
        let length = shape.get_mut(dimension)?;
        *length = *results[0].shape.get(dimension).filter(|&kept| *kept <= *length)?;
        let fits = operands[0].shape == operands[1].shape
            && operands
                .iter()
                .zip(results)
                .all(|(from, to)| *to == TensorType::new(&shape, from.element));
        let is_exact =
            self.option("is_fallback") == Some(true) && self.called_computations.len() == 1;
        (fits && is_exact).then_some(Routine::SortedPrefix { dimension })
    }

    /// The linear algebra of JAX on CPU, CUDA, ROCm and TPU.
    fn batched(&self, operands: &[&TensorType]) -> Option<Routine> {
        let name = &*self.call_target_name;
        let libraries = ["lapack_", "cusolver_", "hipsolver_", "cusparse_gtsv", "hipsparse_gtsv"];
        let own_rank = match name {
            "Cholesky"
            | "Eigh"
            | "LuDecomposition"
            | "Qr"
            | "ProductOfElementaryHouseholderReflectors" => 2,
            "cu_lu_pivots_to_permutation" | "hip_lu_pivots_to_permutation" => 1,
            // Calls from before the typed interface have their sizes among the operands.
            _ if !name.ends_with("_ffi") || !libraries.iter().any(|it| name.starts_with(it)) => {
                return None;
            }
            _ if name.contains("gtsv") => 1,
            _ => 2,
        };
        let rank = operands.first()?.rank().checked_sub(own_rank)?;
        let mut layouts = self.operand_layouts.iter().chain(&self.result_layouts);
        let batch_is_major = layouts
            .all(|layout| layout.iter().rev().copied().take(rank).eq(0..rank.min(layout.len())));
        batch_is_major.then_some(Routine::Batched { rank })
    }

    fn lapack(
        &self,
        routine: &str,
        operands: &[&TensorType],
        results: &[&TensorType],
    ) -> Option<Routine> {
        let a = *operands.first()?;
        let (batch, &[rows, columns]) = a.shape.split_last_chunk()?;
        // The routine reads memory by columns, so any other layout gives it another matrix.
        let by_columns: Dims =
            [batch.len(), batch.len() + 1].into_iter().chain((0..batch.len()).rev()).collect();
        let layouts = self.operand_layouts.iter().chain(self.result_layouts.first());
        let matrices = layouts.filter(|&layout| *layout == by_columns).count();
        if rows != columns || !a.element.part().is_float() || matrices != operands.len() + 1 {
            return None;
        }
        // Each option is the code of LAPACK's letter for it.
        let flag = |name: &str, yes: u8, no: u8| {
            self.option(name).filter(|letter| [yes, no].contains(letter)).map(|it: u8| it == yes)
        };
        let lower = flag("uplo", b'L', b'U')?;
        match (routine, &operands[1..], results) {
            ("potrf", [], [factor, info]) => {
                let fits = *factor == a && **info == TensorType::new(batch, ElementType::I32);
                fits.then_some(Routine::Potrf { lower })
            }
            ("trsm", [b], [x]) => {
                let left_side = flag("side", b'L', b'R')?;
                let unit_diagonal = flag("diag", b'U', b'N')?;
                let transpose_a = match self.option("trans_x")? {
                    b'N' => Transposition::None,
                    b'T' => Transposition::Transpose,
                    b'C' => Transposition::Adjoint,
                    _ => return None,
                };
                let fits = b == x
                    && b.element == a.element
                    && b.rank() == a.rank()
                    && b.shape.starts_with(batch)
                    && b.shape[batch.len() + usize::from(!left_side)] == rows;
                let solve = TriangularSolve { left_side, lower, unit_diagonal, transpose_a };
                fits.then_some(Routine::Trsm(solve))
            }
            _ => None,
        }
    }
}
