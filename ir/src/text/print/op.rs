//! One op, in its pretty form where it has one.

use std::fmt::{self, Display, Write};

use super::generic::convolution_dimensions;
use super::{Commas, Dictionary, Printer, ValueName, text, types};
use crate::ops::{BinaryOp, Collective, Convolution, SdyCollective, UnaryOp, WindowDim};
use crate::text::escape::{Name, Quoted};
use crate::{Axes, Op, OpKind, Reduction, Sharding, Value};

impl<'a> Printer<'a> {
    pub(super) fn op(&mut self, op: &'a Op) -> fmt::Result {
        self.start_line();
        let number = self.results_named;
        self.results_named += u32::from(!op.results.is_empty());
        if let [result] = op.results[..] {
            self.names[result.index()] = ValueName::Result(number);
            write!(self.out, "%{number} = ")?;
        } else if !op.results.is_empty() {
            for (index, result) in op.results.iter().enumerate() {
                self.names[result.index()] = ValueName::OneOfResults(number, index as u32);
            }
            write!(self.out, "%{number}:{} = ", op.results.len())?;
        }
        self.form(op)?;
        self.location(op.origin.location)
    }

    fn form(&mut self, op: &'a Op) -> fmt::Result {
        let list = |dims: &'a [usize]| text(move |f| write!(f, "[{}]", Commas(dims)));
        match &op.kind {
            OpKind::Unary(UnaryOp::Copy) => self.plain(op, "", true),
            OpKind::Unary(_) | OpKind::Binary(_) if op.kind.name().starts_with("chlo") => {
                self.generic(op)
            }
            OpKind::Unary(_) | OpKind::Binary(_) | OpKind::Clamp | OpKind::Fma => {
                self.plain(op, "", true)
            }
            OpKind::PartitionId | OpKind::ReplicaId => self.plain(op, "", true),
            OpKind::Select
            | OpKind::Convert
            | OpKind::BitcastConvert
            | OpKind::Reshape
            | OpKind::DynamicUpdateSlice => self.plain(op, "", false),
            OpKind::Compare { comparison_direction, compare_type } => {
                write!(self.out, "stablehlo.compare {comparison_direction}, ")?;
                self.values(&op.operands)?;
                compare_type.map_or(Ok(()), |kind| write!(self.out, ", {kind}"))?;
                self.tail(op, false)
            }
            OpKind::Constant(literal) => {
                *self.out += "stablehlo.constant";
                self.attributes(op, " {")?;
                write!(self.out, " {literal}")
            }
            OpKind::Iota { iota_dimension } => {
                self.plain(op, format_args!(" dim = {iota_dimension}"), true)
            }
            OpKind::BroadcastInDim { broadcast_dimensions: dims }
            | OpKind::Transpose { permutation: dims } => {
                self.plain(op, format_args!(", dims = {}", list(dims)), false)
            }
            OpKind::Reverse { dimensions } => {
                self.plain(op, format_args!(", dims = {}", list(dimensions)), true)
            }
            OpKind::Slice(slice) => {
                let range = |dim: usize| match (
                    slice.start_indices[dim],
                    slice.limit_indices[dim],
                    slice.strides[dim],
                ) {
                    (start, limit, 1) => format!("{start}:{limit}"),
                    (start, limit, stride) => format!("{start}:{limit}:{stride}"),
                };
                self.plain(
                    op,
                    format_args!(" [{}]", Commas((0..slice.strides.len()).map(range))),
                    false,
                )
            }
            OpKind::Pad(pad) => {
                let low = Commas(&pad.edge_padding_low);
                let high = Commas(&pad.edge_padding_high);
                let interior = list(&pad.interior_padding);
                self.plain(
                    op,
                    format_args!(", low = [{low}], high = [{high}], interior = {interior}"),
                    false,
                )
            }
            OpKind::Concatenate { dimension } => {
                self.plain(op, format_args!(", dim = {dimension}"), false)
            }
            OpKind::DynamicSlice => {
                let sizes = list(self.function.ty(op.results[0]).shape());
                self.plain(op, format_args!(", sizes = {sizes}"), false)
            }
            OpKind::Dot(dot) if dot.short_form => self.plain(op, "", false),
            OpKind::Dot(dot) => {
                let pair = |lhs, rhs| text(move |f| write!(f, "{} x {}", list(lhs), list(rhs)));
                let contracting =
                    pair(&dot.lhs_contracting_dimensions, &dot.rhs_contracting_dimensions);
                let batching = pair(&dot.lhs_batching_dimensions, &dot.rhs_batching_dimensions);
                match dot.lhs_batching_dimensions.is_empty() {
                    true => {
                        self.plain(op, format_args!(", contracting_dims = {contracting}"), false)
                    }
                    false => self.plain(
                        op,
                        format_args!(
                            ", batching_dims = {batching}, contracting_dims = {contracting}"
                        ),
                        false,
                    ),
                }
            }
            OpKind::Convolution(conv) => self.convolution(op, conv),
            OpKind::Reduce { dimensions } => match self.lone_reducer(op) {
                Some(reducer) => {
                    let [input, init] = [0, 1].map(|index| self.names[op.operands[index].index()]);
                    let dimensions = list(dimensions);
                    write!(
                        self.out,
                        "stablehlo.reduce({input} init: {init}) applies {reducer} across dimensions = {dimensions}"
                    )?;
                    self.tail(op, false)
                }
                None => self.generic(op),
            },
            OpKind::Call { callee } => {
                self.call(op, "func.call", &self.module.function(*callee).name)
            }
            OpKind::Collective(Collective::RaggedAllToAll { .. }) => {
                self.call(op, "stablehlo.custom_call", op.kind.name())
            }
            OpKind::ShardingConstraint | OpKind::Reshard => self.plain(
                op,
                format_args!(" {}", self.module.show(self.output_sharding(op))),
                true,
            ),
            OpKind::SdyCollective(collective) => self.sdy_collective(op, collective),
            OpKind::ShardingGroup { group_id } => {
                self.plain(op, format_args!(" group_id={group_id}"), true)
            }
            OpKind::PropagationBarrier { allowed_direction } => {
                self.plain(op, format_args!(" allowed_direction={allowed_direction}"), true)
            }
            OpKind::ManualComputation(_) | OpKind::NamedComputation { .. } => self.computation(op),
            _ => self.generic(op),
        }
    }

    /// `name operands<after> {attributes} : types`
    fn plain(&mut self, op: &Op, after: impl Display, may_shorten: bool) -> fmt::Result {
        *self.out += op.kind.name();
        *self.out += if op.operands.is_empty() { "" } else { " " };
        self.values(&op.operands)?;
        write!(self.out, "{after}")?;
        self.tail(op, may_shorten)
    }

    /// ` {attributes} : types`, with one type for all if they are the same and the op allows it.
    pub(super) fn tail(&mut self, op: &Op, may_shorten: bool) -> fmt::Result {
        self.attributes(op, " {")?;
        let function = self.function;
        let mut all = op.operands.iter().chain(&op.results).map(|&value| function.ty(value));
        match all.next().filter(|first| may_shorten && all.all(|ty| ty == *first)) {
            Some(only) => write!(self.out, " : {only}"),
            None => {
                let operands = types(function, &op.operands);
                let results = types(function, &op.results);
                match op.results.len() {
                    1 => write!(self.out, " : ({operands}) -> {results}"),
                    _ => write!(self.out, " : ({operands}) -> ({results})"),
                }
            }
        }
    }

    fn attributes(&mut self, op: &Op, open: &'static str) -> fmt::Result {
        let has_own_syntax = matches!(
            op.kind,
            OpKind::ShardingConstraint
                | OpKind::Reshard
                | OpKind::SdyCollective(_)
                | OpKind::ManualComputation(_)
                | OpKind::NamedComputation { .. }
        );
        let shardings = self.shardings(&op.results).filter(|_| !has_own_syntax);
        let mut dictionary = Dictionary::new(self.out, open);
        match &op.kind {
            OpKind::Convolution(conv) => {
                dictionary.integer("batch_group_count", conv.batch_group_count)?;
                dictionary.integer("feature_group_count", conv.feature_group_count)?;
                dictionary.precision("stablehlo", conv.precision_config)?;
            }
            OpKind::Collective(ragged @ Collective::RaggedAllToAll { .. }) => {
                let mut config = String::new();
                let mut fields = Dictionary::new(&mut config, "{");
                fields.collective(self.module, ragged)?;
                fields.close(&[])?;
                dictionary.entry("api_version", "4 : i32")?;
                dictionary.entry("backend_config", config)?;
            }
            OpKind::Dot(dot) => {
                dictionary.precision("stablehlo", dot.precision_config)?;
                dot.algorithm.iter().try_for_each(|algorithm| dictionary.algorithm(algorithm))?;
            }
            OpKind::CustomCall(call) => {
                if let Some(name) = call.options_attribute {
                    dictionary.entry(name, super::dictionary(&call.options))?;
                }
            }
            _ => {}
        }
        if let Some(shardings) = shardings {
            dictionary
                .entry("sdy.sharding", format_args!("#sdy.sharding_per_value<[{shardings}]>"))?;
        } else if let Some(placement) = &op.placement {
            dictionary.entry(
                "sdy.sharding",
                format_args!("#sdy.sharding_per_value<[{}]>", self.module.show(placement)),
            )?;
        }
        if let Some(rule) = &op.rule {
            dictionary.entry("sdy.sharding_rule", format_args!("#sdy.op_sharding_rule<{rule}>"))?;
        }
        dictionary.close(&op.attributes)
    }

    /// The text has a sharding for all of an op's values or for none, so the gaps are left open.
    fn shardings<'v>(&self, values: &'v [Value]) -> Option<impl Display + use<'a, 'v>> {
        let module = self.module;
        let function = self.function;
        let mesh = values.iter().find_map(|&value| function.sharding(value))?.mesh;
        Some(Commas(values.iter().map(move |&value| {
            text(move |f| match function.sharding(value) {
                Some(sharding) => module.show(sharding).fmt(f),
                None => {
                    let rank = if module.mesh(mesh).is_maximal() {
                        0
                    } else {
                        function.ty(value).shape().len()
                    };
                    let mut open = Sharding::replicated(mesh, rank);
                    open.dims.iter_mut().for_each(|dim| dim.open = true);
                    module.show(&open).fmt(f)
                }
            })
        })))
    }

    fn output_sharding(&self, op: &Op) -> &'a Sharding {
        self.function.sharding(op.results[0]).expect("the verifier asks for one")
    }

    /// The op that a reducer consists of, where `applies` can stand for the region.
    fn lone_reducer(&self, op: &Op) -> Option<BinaryOp> {
        use BinaryOp::{Add, And, Maximum, Minimum, Multiply, Or, Xor};
        let body = op.regions.first()?;
        let [inner] = &body.ops[..] else { return None };
        let element = |value: Value| self.function.ty(value).as_tensor().map(|ty| ty.element);
        let plain = op.operands.len() == 2
            && inner.operands[..] == body.arguments
            && inner.results[..] == body.returns
            && inner.attributes.is_empty()
            && self.function.sharding(inner.results[0]).is_none()
            && op.operands.iter().all(|&operand| element(operand) == element(inner.results[0]));
        match inner.kind {
            OpKind::Binary(reducer @ (Add | And | Maximum | Minimum | Multiply | Or | Xor))
                if plain =>
            {
                Some(reducer)
            }
            _ => None,
        }
    }

    fn call(&mut self, op: &Op, name: &str, callee: &str) -> fmt::Result {
        write!(self.out, "{name} @{}(", Name(callee))?;
        self.values(&op.operands)?;
        *self.out += ")";
        self.tail(op, false)
    }

    fn convolution(&mut self, op: &Op, conv: &Convolution) -> fmt::Result {
        *self.out += "stablehlo.convolution(";
        self.values(&op.operands)?;
        write!(self.out, ") dim_numbers = {}, window = ", convolution_dimensions(conv))?;
        type Field = fn(&WindowDim) -> String;
        let fields: [(&str, Field); 5] = [
            ("stride", |dim| dim.stride.to_string()),
            ("pad", |dim| format!("[{}, {}]", dim.padding_low, dim.padding_high)),
            ("lhs_dilate", |dim| dim.base_dilation.to_string()),
            ("rhs_dilate", |dim| dim.window_dilation.to_string()),
            ("reverse", |dim| dim.reversed.to_string()),
        ];
        let unusual = fields.iter().filter(|(_, field)| {
            conv.window.iter().any(|dim| field(dim) != field(&WindowDim::of_size(1)))
        });
        let entries = unusual
            .map(|(name, field)| format!("{name} = [{}]", Commas(conv.window.iter().map(field))));
        write!(self.out, "{{{}}}", Commas(entries))?;
        self.tail(op, false)
    }

    fn sdy_collective(&mut self, op: &Op, collective: &SdyCollective) -> fmt::Result {
        let sharding = self.output_sharding(op);
        let mesh = self.module.mesh(sharding.mesh);
        let set = |axes: &Axes| format!("{{{}}}", mesh.show(axes));
        let sets = |dims: &[Axes]| format!("[{}]", Commas(dims.iter().map(set)));
        let unusual = |reduction: &Reduction| {
            if *reduction == Reduction::Sum { String::new() } else { format!("{reduction} ") }
        };
        let axes = match collective {
            SdyCollective::AllGather(dims)
            | SdyCollective::AllSlice(dims)
            | SdyCollective::ShardedToUnreduced(dims) => sets(dims),
            SdyCollective::AllToAll(moves) => {
                format!(
                    "[{}]",
                    Commas(moves.iter().map(|each| format!(
                        "{}: {}->{}",
                        set(&each.axes),
                        each.from,
                        each.to
                    )))
                )
            }
            SdyCollective::Permute => String::new(),
            SdyCollective::AllReduce(reduction, axes) => unusual(reduction) + &set(axes),
            SdyCollective::ReduceScatter(reduction, dims) => unusual(reduction) + &sets(dims),
            SdyCollective::ReplicatedToUnreduced(axes) => set(axes),
        };
        let operand = self.names[op.operands[0].index()];
        let head = format!("{} {axes}", collective.name());
        write!(
            self.out,
            "{} {operand} out_sharding={}",
            head.trim_end(),
            self.module.show(sharding)
        )?;
        self.tail(op, true)
    }

    fn computation(&mut self, op: &'a Op) -> fmt::Result {
        let module = self.module;
        let body = &op.regions[0];
        *self.out += op.kind.name();
        if let OpKind::NamedComputation { name } = &op.kind {
            write!(self.out, "<{}>", Quoted(name))?;
        }
        *self.out += "(";
        self.values(&op.operands)?;
        *self.out += ")";
        let out = self.shardings(&op.results).map(|shardings| shardings.to_string());
        if let OpKind::ManualComputation(manual) = &op.kind {
            let inputs = Commas(manual.in_shardings.iter().map(|sharding| module.show(sharding)));
            let outputs = op.results.iter().filter_map(|&result| self.function.sharding(result));
            let mut meshes = manual
                .in_shardings
                .iter()
                .chain(outputs)
                .map(|sharding| module.mesh(sharding.mesh));
            let axes = meshes
                .find(|mesh| !mesh.is_empty())
                .map(|mesh| mesh.show(&manual.manual_axes).to_string());
            let out = out.unwrap_or_default();
            let names = Commas(manual.meshless_axes.iter().map(Quoted));
            let axes = axes.unwrap_or_else(|| names.to_string());
            write!(
                self.out,
                " in_shardings=[{inputs}] out_shardings=[{out}] manual_axes={{{axes}}}"
            )?;
        } else {
            self.shardings(&body.arguments)
                .map_or(Ok(()), |inputs| write!(self.out, " in_shardings=[{inputs}]"))?;
            out.map_or(Ok(()), |out| write!(self.out, " out_shardings=[{out}]"))?;
        }
        *self.out += " ";
        self.arguments(&body.arguments)?;
        *self.out += " {\n";
        self.block(body, Some("sdy.return"))?;
        self.tail(op, false)
    }
}
