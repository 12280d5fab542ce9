//! The generic form of an op, with its attributes under their own names.

use std::fmt::{self, Display, Write};

use super::literal::with_point;
use super::{Commas, Dictionary, Printer};
use crate::ops::*;
use crate::text::escape::{Name, Quoted};
use crate::{Dims, FunctionId, Module, Op};

/// `[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]`
pub(super) fn convolution_dimensions(conv: &Convolution) -> String {
    let side = |letters: [(usize, &str); 2], spatial: &[usize]| {
        let numbered = spatial.iter().enumerate().map(|(number, &dim)| (dim, number.to_string()));
        let mut roles: Vec<_> =
            letters.iter().map(|&(dim, letter)| (dim, letter.into())).chain(numbered).collect();
        roles.sort();
        format!("[{}]", Commas(roles.iter().map(|(_, role)| role)))
    };
    format!(
        "{}x{}->{}",
        side(
            [(conv.input_batch_dimension, "b"), (conv.input_feature_dimension, "f")],
            &conv.input_spatial_dimensions
        ),
        side(
            [
                (conv.kernel_input_feature_dimension, "i"),
                (conv.kernel_output_feature_dimension, "o")
            ],
            &conv.kernel_spatial_dimensions
        ),
        side(
            [(conv.output_batch_dimension, "b"), (conv.output_feature_dimension, "f")],
            &conv.output_spatial_dimensions
        ),
    )
}

/// Short rows are filled with -1.
fn matrix(rows: &[Vec<i64>], least_width: usize) -> String {
    let width = rows.iter().map(Vec::len).max().unwrap_or(least_width);
    let row = |row: &Vec<i64>| {
        format!("[{}]", Commas((0..width).map(|index| row.get(index).unwrap_or(&-1))))
    };
    let elements =
        if rows.is_empty() { String::new() } else { format!("[{}]", Commas(rows.iter().map(row))) };
    format!("dense<{elements}> : tensor<{}x{width}xi64>", rows.len())
}

/// `name = [1, 2]` for each list that is not empty.
fn fields(lists: &[(&str, &[usize])]) -> impl Iterator<Item = String> + Clone {
    let given = lists.iter().filter(|(_, dims)| !dims.is_empty());
    given.map(|(field, dims)| format!("{field} = [{}]", Commas(*dims)))
}

fn symbols(module: &Module, ids: &[FunctionId]) -> String {
    let symbol = |id: &FunctionId| format!("@{}", Name(&module.function(*id).name));
    format!("[{}]", Commas(ids.iter().map(symbol)))
}

impl Dictionary<'_> {
    pub(super) fn integer(&mut self, name: &str, value: impl Display) -> fmt::Result {
        self.entry(name, format_args!("{value} : i64"))
    }

    fn array(
        &mut self,
        name: &str,
        values: impl IntoIterator<Item = usize> + Clone,
    ) -> fmt::Result {
        let colon = if values.clone().into_iter().next().is_some() { ": " } else { "" };
        self.entry(name, format_args!("array<i64{colon}{}>", Commas(values)))
    }

    fn keyword(&mut self, name: &str, kind: &str, value: impl Display) -> fmt::Result {
        self.entry(name, format_args!("#stablehlo<{kind} {value}>"))
    }

    fn if_true(&mut self, name: &str, value: bool) -> fmt::Result {
        if value { self.entry(name, true) } else { Ok(()) }
    }

    fn dimension_numbers(
        &mut self,
        name: &str,
        kind: &str,
        lists: [(&str, &[usize]); 5],
        index_vector_dim: usize,
    ) -> fmt::Result {
        let fields =
            Commas(fields(&lists).chain([format!("index_vector_dim = {index_vector_dim}")]));
        self.entry(name, format_args!("#stablehlo.{kind}<{fields}>"))
    }

    fn gather(&mut self, gather: &Gather) -> fmt::Result {
        let lists = [
            ("offset_dims", &gather.offset_dims[..]),
            ("collapsed_slice_dims", &gather.collapsed_slice_dims),
            ("operand_batching_dims", &gather.operand_batching_dims),
            ("start_indices_batching_dims", &gather.start_indices_batching_dims),
            ("start_index_map", &gather.start_index_map),
        ];
        self.dimension_numbers("dimension_numbers", "gather", lists, gather.index_vector_dim)?;
        self.if_true("indices_are_sorted", gather.indices_are_sorted)
    }

    fn scatter(&mut self, scatter: &Scatter) -> fmt::Result {
        let lists = [
            ("update_window_dims", &scatter.update_window_dims[..]),
            ("inserted_window_dims", &scatter.inserted_window_dims),
            ("input_batching_dims", &scatter.input_batching_dims),
            ("scatter_indices_batching_dims", &scatter.scatter_indices_batching_dims),
            ("scatter_dims_to_operand_dims", &scatter.scatter_dims_to_operand_dims),
        ];
        self.dimension_numbers(
            "scatter_dimension_numbers",
            "scatter",
            lists,
            scatter.index_vector_dim,
        )?;
        self.if_true("indices_are_sorted", scatter.indices_are_sorted)?;
        self.if_true("unique_indices", scatter.unique_indices)
    }

    /// Whatever differs from its default. `dilations` names the base's and the window's.
    fn window(&mut self, window: &[WindowDim], dilations: [&str; 2]) -> fmt::Result {
        type Field = fn(&WindowDim) -> usize;
        let fields: [(&str, Field); 3] = [
            ("window_strides", |dim| dim.stride),
            (dilations[0], |dim| dim.base_dilation),
            (dilations[1], |dim| dim.window_dilation),
        ];
        for (name, field) in fields {
            if name == "window_strides" || window.iter().any(|dim| field(dim) != 1) {
                self.array(name, window.iter().map(field))?;
            }
        }
        let padding: Vec<_> =
            window.iter().map(|dim| vec![dim.padding_low, dim.padding_high]).collect();
        if padding.iter().any(|pair| pair != &[0, 0]) {
            self.entry("padding", matrix(&padding, 2))?;
        }
        if window.iter().any(|dim| dim.reversed) {
            let reversed = Commas(window.iter().map(|dim| dim.reversed));
            self.entry("window_reversal", format_args!("array<i1: {reversed}>"))?;
        }
        Ok(())
    }

    /// `kind` is 1 between devices, 2 to the host and 3 from it.
    fn channel(&mut self, id: i64, kind: u8) -> fmt::Result {
        self.entry(
            "channel_handle",
            format_args!("#stablehlo.channel_handle<handle = {id}, type = {kind}>"),
        )
    }

    fn pairs(&mut self, pairs: &[(usize, usize)]) -> fmt::Result {
        let rows: Vec<_> = pairs.iter().map(|&(from, to)| vec![from as i64, to as i64]).collect();
        self.entry("source_target_pairs", matrix(&rows, 2))
    }

    fn transfer(&mut self, transfer: &Transfer) -> fmt::Result {
        match &transfer.peer {
            Peer::Feed => Ok(()),
            Peer::Host { channel_id } => {
                self.channel(*channel_id, if transfer.sends { 2 } else { 3 })?;
                self.entry("is_host_transfer", true)
            }
            Peer::Devices { channel_id, source_target_pairs } => {
                self.channel(*channel_id, 1)?;
                self.pairs(source_target_pairs)
            }
        }
    }

    /// `dialect` is the op's own.
    pub(super) fn precision(&mut self, dialect: &str, config: [Precision; 2]) -> fmt::Result {
        if config == [Precision::Default; 2] {
            return Ok(());
        }
        let each = config.map(|precision| format!("#{dialect}<precision {precision}>"));
        self.entry("precision_config", format_args!("[{}]", Commas(&each)))
    }

    pub(super) fn algorithm(&mut self, algorithm: &DotAlgorithm) -> fmt::Result {
        let DotAlgorithm { num_primitive_operations, allow_imprecise_accumulation, .. } = algorithm;
        let [lhs, rhs] = algorithm.precision_types.map(PrecisionType::name);
        let sums = algorithm.accumulation_type.name();
        let [lhs_count, rhs_count] = algorithm.component_counts;
        self.entry(
            "algorithm",
            format_args!(
                "#stablehlo.dot_algorithm<lhs_precision_type = {lhs}, rhs_precision_type = {rhs}, \
             accumulation_type = {sums}, lhs_component_count = {lhs_count}, \
             rhs_component_count = {rhs_count}, \
             num_primitive_operations = {num_primitive_operations}, \
             allow_imprecise_accumulation = {allow_imprecise_accumulation}>"
            ),
        )
    }

    fn ragged_dot(&mut self, ragged: &RaggedDot) -> fmt::Result {
        let lists = [
            ("lhs_batching_dimensions", &ragged.dot.lhs_batching_dimensions[..]),
            ("rhs_batching_dimensions", &ragged.dot.rhs_batching_dimensions),
            ("lhs_contracting_dimensions", &ragged.dot.lhs_contracting_dimensions),
            ("rhs_contracting_dimensions", &ragged.dot.rhs_contracting_dimensions),
            ("lhs_ragged_dimensions", &[ragged.lhs_ragged_dimension]),
            ("rhs_group_dimensions", ragged.rhs_group_dimension.as_slice()),
        ];
        let fields = Commas(fields(&lists));
        self.entry("ragged_dot_dimension_numbers", format_args!("#chlo.ragged_dot<{fields}>"))?;
        self.precision("chlo", ragged.dot.precision_config)
    }

    fn custom_call(&mut self, module: &Module, call: &CustomCall) -> fmt::Result {
        self.entry("call_target_name", Quoted(&call.call_target_name))?;
        self.if_true("has_side_effect", call.has_side_effect)?;
        if !call.backend_config.is_empty() {
            self.entry("backend_config", Quoted(&call.backend_config))?;
        }
        if !call.called_computations.is_empty() {
            self.entry("called_computations", symbols(module, &call.called_computations))?;
        }
        if call.operand_layouts.is_empty() && call.result_layouts.is_empty() {
            return Ok(());
        }
        let layout = |dims: &Dims| match dims.len() {
            0 => "dense<> : tensor<0xindex>".into(),
            rank => format!("dense<[{}]> : tensor<{rank}xindex>", Commas(dims)),
        };
        let layouts = |all: &[Dims]| format!("[{}]", Commas(all.iter().map(layout)));
        self.entry("operand_layouts", layouts(&call.operand_layouts))?;
        self.entry("result_layouts", layouts(&call.result_layouts))
    }

    pub(super) fn collective(&mut self, module: &Module, collective: &Collective) -> fmt::Result {
        match collective {
            Collective::AllGather { all_gather_dim, .. } => {
                self.integer("all_gather_dim", all_gather_dim)?
            }
            Collective::AllToAll { split_dimension, concat_dimension, split_count, .. } => {
                self.integer("split_dimension", split_dimension)?;
                self.integer("concat_dimension", concat_dimension)?;
                self.integer("split_count", split_count)?;
            }
            Collective::Permute { source_target_pairs, channel_id } => {
                self.pairs(source_target_pairs)?;
                if *channel_id != 0 {
                    self.channel(*channel_id, 1)?;
                }
            }
            Collective::ReduceScatter { scatter_dimension, .. } => {
                self.integer("scatter_dimension", scatter_dimension)?
            }
            Collective::RaggedAllToAll { .. }
            | Collective::AllReduce { .. }
            | Collective::Broadcast { .. }
            | Collective::Reduce { .. } => {}
        }
        let Some(participants) = collective.participants() else { return Ok(()) };
        match &participants.replica_groups {
            ReplicaGroups::Listed(groups) => {
                let rows: Vec<_> = groups
                    .iter()
                    .map(|group| group.iter().map(|&id| id as i64).collect())
                    .collect();
                self.entry("replica_groups", matrix(&rows, 0))?;
            }
            ReplicaGroups::MeshAxes { mesh, axes } => {
                let mesh = module.mesh(*mesh);
                let axis = |part: &crate::AxisRef| {
                    let whole = &mesh.axes[part.axis as usize];
                    let sub = format!(", sub_axis_info = ({}){}", part.pre_size, part.size);
                    let sub = if part.size as usize == whole.size { "" } else { &sub };
                    format!("#stablehlo.axis_ref<name = {}{sub}>", Quoted(&whole.name))
                };
                let name = Name(&mesh.name);
                let axes = Commas(axes.iter().map(axis));
                self.entry(
                    "replica_groups",
                    format_args!(
                        "#stablehlo.replica_group_mesh_axes<mesh = @{name}, axes = [{axes}]>"
                    ),
                )?;
            }
        }
        if let Collective::RaggedAllToAll { .. } = collective {
            return if participants.channel_id == 0 {
                Ok(())
            } else {
                self.integer("channel_id", participants.channel_id)
            };
        }
        if participants.channel_id != 0 {
            self.channel(participants.channel_id, 1)?;
        }
        if participants.use_global_device_ids { self.flag("use_global_device_ids") } else { Ok(()) }
    }

    fn dynamic(&mut self, op: &DynamicOp) -> fmt::Result {
        match op {
            DynamicOp::BroadcastInDim { broadcast_dimensions } => {
                self.array("broadcast_dimensions", broadcast_dimensions.clone())
            }
            DynamicOp::Conv(conv) => {
                self.entry(
                    "dimension_numbers",
                    format_args!("#stablehlo.conv<{}>", convolution_dimensions(conv)),
                )?;
                self.integer("batch_group_count", conv.batch_group_count)?;
                self.integer("feature_group_count", conv.feature_group_count)?;
                self.precision("stablehlo", conv.precision_config)?;
                self.window(&conv.window, ["lhs_dilation", "rhs_dilation"])
            }
            DynamicOp::Gather(gather) => self.gather(gather),
            DynamicOp::Iota { iota_dimension } => self.integer("iota_dimension", iota_dimension),
            DynamicOp::Pad | DynamicOp::Reshape | DynamicOp::Slice => Ok(()),
        }
    }

    fn assertion(&mut self, assertion: &Assertion) -> fmt::Result {
        match assertion {
            Assertion::Equal { expected } => {
                expected.iter().try_for_each(|value| self.entry("value", value))
            }
            Assertion::AlmostEqual { expected, tolerance } => {
                expected.iter().try_for_each(|value| self.entry("value", value))?;
                self.entry(
                    "tolerance",
                    format_args!("{} : f64", with_point(format!("{tolerance:?}"))),
                )
            }
            Assertion::Close { min_ulp_difference, max_ulp_difference } => {
                self.entry("min_ulp_difference", format_args!("{min_ulp_difference} : ui64"))?;
                self.entry("max_ulp_difference", format_args!("{max_ulp_difference} : ui64"))
            }
        }
    }

    /// `rank` is the first operand's.
    fn properties(&mut self, module: &Module, kind: &OpKind, rank: usize) -> fmt::Result {
        match kind {
            OpKind::ReducePrecision { exponent_bits, mantissa_bits } => {
                self.entry("exponent_bits", format_args!("{exponent_bits} : i32"))?;
                self.entry("mantissa_bits", format_args!("{mantissa_bits} : i32"))
            }
            OpKind::Gather(gather) => {
                self.gather(gather)?;
                self.array("slice_sizes", gather.slice_sizes.clone())
            }
            OpKind::Scatter(scatter) => self.scatter(scatter),
            OpKind::GetDimensionSize { dimension } => self.integer("dimension", dimension),
            OpKind::Dynamic(op) => self.dynamic(op),
            OpKind::Reduce { dimensions } => self.array("dimensions", dimensions.clone()),
            OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => {
                self.array("window_dimensions", window.iter().map(|dim| dim.size))?;
                self.window(window, ["base_dilations", "window_dilations"])
            }
            OpKind::Map => self.array("dimensions", 0..rank),
            OpKind::Sort { dimension, is_stable } => {
                self.integer("dimension", dimension)?;
                self.entry("is_stable", is_stable)
            }
            OpKind::TopK { k, largest, is_stable } => {
                self.integer("k", k)?;
                let unusual = [("largest", largest), ("is_stable", is_stable)]
                    .into_iter()
                    .filter(|(_, value)| !**value);
                unusual.into_iter().try_for_each(|(name, value)| self.entry(name, value))
            }
            OpKind::Cholesky { lower } => self.entry("lower", lower),
            OpKind::TriangularSolve(solve) => {
                self.entry("left_side", solve.left_side)?;
                self.entry("lower", solve.lower)?;
                self.entry("unit_diagonal", solve.unit_diagonal)?;
                self.keyword("transpose_a", "transpose", solve.transpose_a)
            }
            OpKind::Fft { fft_type, fft_length } => {
                self.keyword("fft_type", "fft_type", fft_type)?;
                self.array("fft_length", fft_length.clone())
            }
            OpKind::BatchNorm { epsilon, feature_index, .. } => {
                self.entry(
                    "epsilon",
                    format_args!("{} : f32", with_point(format!("{epsilon:?}"))),
                )?;
                self.integer("feature_index", feature_index)
            }
            OpKind::Rng { rng_distribution } => {
                self.keyword("rng_distribution", "rng_distribution", rng_distribution)
            }
            OpKind::RngBitGenerator { rng_algorithm } => {
                self.keyword("rng_algorithm", "rng_algorithm", rng_algorithm)
            }
            OpKind::GetTupleElement { index } => self.entry("index", format_args!("{index} : i32")),
            OpKind::Composite { name, decomposition } => {
                self.entry("name", Quoted(name))?;
                self.entry(
                    "decomposition",
                    format_args!("@{}", Name(&module.function(*decomposition).name)),
                )
            }
            OpKind::CustomCall(call) => self.custom_call(module, call),
            OpKind::RaggedDot(ragged) => self.ragged_dot(ragged),
            OpKind::Transfer(transfer) => self.transfer(transfer),
            OpKind::Collective(collective) => self.collective(module, collective),
            OpKind::Assert(assertion) => self.assertion(assertion),
            OpKind::RunParallel { programs, infeed } => {
                let rows = Commas(programs.iter().map(|row| symbols(module, row)));
                self.entry("programs", format_args!("[{rows}]"))?;
                if infeed.is_empty() {
                    Ok(())
                } else {
                    self.entry("infeed", symbols(module, infeed))
                }
            }
            _ => Ok(()),
        }
    }
}

impl<'a> Printer<'a> {
    pub(super) fn generic(&mut self, op: &'a Op) -> fmt::Result {
        write!(self.out, "{}(", Quoted(op.kind.name()))?;
        self.values(&op.operands)?;
        *self.out += ")";
        let rank = op.operands.first().map_or(0, |&first| self.function.ty(first).shape().len());
        let mut properties = Dictionary::new(self.out, " <{");
        properties.properties(self.module, &op.kind, rank)?;
        properties.close(&[])?;
        // An unknown op's terminators are among its regions' ops.
        let terminator = (!matches!(op.kind, OpKind::Unknown { .. })).then_some("stablehlo.return");
        for (index, region) in op.regions.iter().enumerate() {
            *self.out += if index == 0 { " ({\n" } else { ", {\n" };
            if !region.arguments.is_empty() {
                self.start_line();
                *self.out += "^bb0";
                self.arguments(&region.arguments)?;
                *self.out += ":\n";
            }
            self.block(region, terminator)?;
        }
        *self.out += if op.regions.is_empty() { "" } else { ")" };
        self.tail(op, false)
    }
}
