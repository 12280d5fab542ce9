//! The pretty forms of ops.

use super::Parser;
use super::function::Argument;
use super::op::is_terminator;
use super::op::sdy_collective_axes;
use super::syntax::Syntax;
use crate::error::Result;
use crate::ops::{BinaryOp, Dot, Slice};
use crate::text::lists::Lists;
use crate::{Op, OpKind, Region, Type};

/// The attribute that a pretty form's `keyword = value` sets.
fn attribute_name<'a>(op: &str, keyword: &'a str) -> &'a str {
    match (op.trim_start_matches("stablehlo."), keyword) {
        ("broadcast_in_dim" | "dynamic_broadcast_in_dim", "dims") => "broadcast_dimensions",
        ("transpose", "dims") => "permutation",
        ("iota" | "dynamic_iota", "dim") => "iota_dimension",
        ("broadcast", "sizes") => "broadcast_sizes",
        ("rng_bit_generator", "algorithm") => "rng_algorithm",
        (_, "precision") => "precision_config",
        (_, "dims") => "dimensions",
        (_, "dim") => "dimension",
        (_, "sizes") => "slice_sizes",
        (_, "low") => "edge_padding_low",
        (_, "high") => "edge_padding_high",
        (_, "interior") => "interior_padding",
        (_, "type") => "fft_type",
        (_, "length") => "fft_length",
        (_, "distribution") => "rng_distribution",
        (_, "config") => "einsum_config",
        _ => keyword,
    }
}

impl<'a> Parser<'a, '_> {
    pub(super) fn pretty_form(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        let mut dot = None;
        match &*syntax.name {
            "stablehlo.constant" | "sdy.constant" | "chlo.constant" | "mhlo.constant"
            | "arith.constant" => {
                self.dictionary(&mut syntax.attributes)?;
                let literal = self.literal()?;
                syntax.result_types.push(literal.ty().clone().into());
                syntax.kind = Some(OpKind::Constant(literal));
                return Ok(());
            }
            "stablehlo.reduce" => return self.pretty_reduce(syntax),
            "chlo.scan" => return self.pretty_scan(syntax),
            "stablehlo.while" => return self.pretty_while(syntax),
            "stablehlo.convolution" => return self.pretty_convolution(syntax),
            "sdy.manual_computation" | "sdy.named_computation" => {
                return self.pretty_computation(syntax);
            }
            "call" | "func.call" => self.positional("callee", syntax)?,
            "stablehlo.custom_call" => self.positional("call_target_name", syntax)?,
            "stablehlo.composite" => self.positional("name", syntax)?,
            "stablehlo.compare" => {
                self.positional("comparison_direction", syntax)?;
                self.cursor.expect(",")?;
            }
            "stablehlo.dot_general" => dot = Some(Box::<Dot>::default()),
            name => match sdy_collective_axes(name) {
                Some("") => {}
                Some(axes) => {
                    if self.cursor.peek_word().is_some() {
                        self.positional("reduction_op", syntax)?;
                    }
                    self.positional(axes, syntax)?;
                }
                None => self.dictionary(&mut syntax.attributes)?,
            },
        }
        if self.cursor.eat("(") {
            self.items(syntax, &mut dot)?;
            self.cursor.expect(")")?;
        } else {
            self.items(syntax, &mut dot)?;
        }
        if let Some(dot) = dot {
            syntax.kind = Some(OpKind::Dot(dot));
        }
        self.after_operands(syntax)?;
        self.dictionary(&mut syntax.attributes)?;
        self.pretty_types(syntax)
    }

    /// An attribute that is written without its name, and without a type.
    fn positional(&mut self, name: &'a str, syntax: &mut Syntax<'a>) -> Result<()> {
        let start = self.cursor.offset();
        match self.cursor.peek() {
            Some(b'[' | b'{' | b'<') => drop(self.cursor.skip_group()?),
            Some(b'"') => drop(self.cursor.string()?),
            Some(b'@') => drop(self.cursor.symbol()?),
            _ if self.cursor.at_number() => drop(self.cursor.number()?),
            _ if self.cursor.at_keyword("dense") => drop(self.cursor.skip_attribute()?),
            _ => drop(self.cursor.word("a value")?),
        }
        syntax.attributes.push(name, start, self.cursor.since(start));
        Ok(())
    }

    /// Operands and `keyword = value` pairs, with commas between.
    fn items(&mut self, syntax: &mut Syntax<'a>, dot: &mut Option<Box<Dot>>) -> Result<()> {
        let mut first = true;
        loop {
            if self.cursor.at("%") {
                syntax.operands.push(self.operand()?);
            } else if self.cursor.at_keyword("dense") {
                self.positional("value", syntax)?;
            } else if let Some(keyword) = self.cursor.peek_word().filter(|&word| word != "loc") {
                if syntax.name == "stablehlo.compare" {
                    self.positional("compare_type", syntax)?;
                } else {
                    self.expect_key(keyword)?;
                    self.keyword_value(keyword, syntax, dot)?;
                }
            } else {
                return if first { Ok(()) } else { Err(self.cursor.expected("an operand")) };
            }
            if !self.cursor.eat(",") {
                return Ok(());
            }
            first = false;
        }
    }

    fn keyword_value(
        &mut self,
        keyword: &'a str,
        syntax: &mut Syntax<'a>,
        dot: &mut Option<Box<Dot>>,
    ) -> Result<()> {
        let start = self.cursor.offset();
        match (keyword, dot) {
            ("batching_dims" | "contracting_dims", Some(dot)) => {
                let lhs = self.dims()?;
                self.cursor.expect("x")?;
                let both = (lhs, self.dims()?);
                match keyword {
                    "batching_dims" => {
                        (dot.lhs_batching_dimensions, dot.rhs_batching_dimensions) = both
                    }
                    _ => (dot.lhs_contracting_dimensions, dot.rhs_contracting_dimensions) = both,
                }
            }
            ("format", _) => {
                let format = self.cursor.word("a format such as `e5m10`")?;
                let widths = format.strip_prefix('e').and_then(|rest| rest.split_once('m'));
                let widths = widths.and_then(|(exponent, mantissa)| {
                    exponent.parse().ok().zip(mantissa.parse().ok())
                });
                let (exponent_bits, mantissa_bits) = widths.ok_or_else(|| {
                    self.cursor.error_at(start, "expected a format such as `e5m10`")
                })?;
                syntax.kind = Some(OpKind::ReducePrecision { exponent_bits, mantissa_bits });
            }
            _ => self.positional(attribute_name(&syntax.name, keyword), syntax)?,
        }
        Ok(())
    }

    /// What some ops write right after their operands, without a comma.
    fn after_operands(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        match &*syntax.name {
            "stablehlo.slice" => {
                let mut slice = Box::<Slice>::default();
                self.list("[", "]", |parser| {
                    slice.start_indices.push(parser.size()?);
                    parser.cursor.expect(":")?;
                    slice.limit_indices.push(parser.size()?);
                    slice.strides.push(if parser.cursor.eat(":") { parser.size()? } else { 1 });
                    Ok(())
                })?;
                syntax.kind = Some(OpKind::Slice(slice));
            }
            "stablehlo.get_tuple_element" => {
                self.cursor.expect("[")?;
                self.positional("index", syntax)?;
                self.cursor.expect("]")?;
            }
            "sdy.sharding_constraint" | "sdy.reshard" => self.positional("sharding", syntax)?,
            name if name.starts_with("sdy.") => self.spaced_keywords(syntax)?,
            _ => {}
        }
        Ok(())
    }

    fn spaced_keywords(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        while let Some(keyword) = self.cursor.peek_word().filter(|&word| word != "loc") {
            self.expect_key(keyword)?;
            self.positional(keyword, syntax)?;
        }
        Ok(())
    }

    /// Most ops shorten `(T, T) -> T` to `T`; some have a short form of their own.
    fn pretty_types(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        let name = &*syntax.name;
        let no_results =
            is_terminator(name) || name.starts_with("check.") || name == "sdy.sharding_group";
        if (no_results || name == "stablehlo.optimization_barrier") && !self.cursor.at(":") {
            return Ok(());
        }
        self.cursor.expect(":")?;
        let start = self.cursor.offset();
        let mut types = if self.cursor.at("(") { self.type_group()? } else { self.types()? };
        if self.cursor.eat("->") {
            syntax.result_types = self.type_group()?.into();
            return self.check_operand_types(start, &syntax.operands, types.iter());
        }
        let count = syntax.operands.len();
        let result = match (name, &types[..]) {
            ("stablehlo.optimization_barrier", _) => {
                syntax.result_types = types.iter().cloned().collect();
                None
            }
            ("stablehlo.select", [_, value]) => {
                types.push(value.clone());
                types.last().cloned()
            }
            ("stablehlo.tuple", [Type::Tuple(parts)]) => {
                types = parts.clone();
                Some(Type::Tuple(types.clone()))
            }
            ("stablehlo.complex", [Type::Tensor(complex)]) => {
                let result = complex.clone();
                types = vec![Type::tensor(&result.shape, result.element.part()); count];
                Some(result.into())
            }
            (_, [only]) => {
                self.check_operand_types(
                    start,
                    &syntax.operands,
                    std::iter::repeat_n(only, count),
                )?;
                syntax.result_types.extend(types.pop().filter(|_| !no_results));
                return Ok(());
            }
            _ if no_results => None,
            _ => return Err(self.cursor.expected("`->`")),
        };
        syntax.result_types.extend(result);
        self.check_operand_types(start, &syntax.operands, types.iter())
    }

    /// `(%a init: %x), (%b init: %y) across dimensions = [0] : ... reducer(%a0, %a1) (%b0, %b1) {...}`
    fn pretty_reduce(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        let mut inits = Vec::new();
        while inits.is_empty() || self.cursor.eat(",") {
            self.cursor.expect("(")?;
            syntax.operands.push(self.operand()?);
            self.cursor.expect_keyword("init")?;
            self.cursor.expect(":")?;
            inits.push(self.operand()?);
            self.cursor.expect(")")?;
        }
        syntax.operands.extend_from_slice(&inits);
        let position = self.cursor.position();
        let applies = self
            .cursor
            .eat_keyword("applies")
            .then(|| self.keyword(BinaryOp::from_name))
            .transpose()?;
        self.cursor.expect_keyword("across")?;
        self.expect_key("dimensions")?;
        self.positional("dimensions", syntax)?;
        self.dictionary(&mut syntax.attributes)?;
        self.functional_type(syntax)?;
        if let Some(reducer) = applies {
            let scalar = self.function.ty(inits[0]).clone();
            let [lhs, rhs, result] =
                [(); 3].map(|()| self.function.new_value(scalar.clone(), None));
            let mut op = Op::new(OpKind::Binary(reducer), &[lhs, rhs], &[result]);
            op.origin.position = position;
            syntax.regions.push(Region {
                arguments: vec![lhs, rhs],
                ops: vec![op],
                returns: vec![result],
            });
            return Ok(());
        }
        self.cursor.expect_keyword("reducer")?;
        let mut accumulators = Vec::new();
        let mut elements = Vec::new();
        while self.cursor.at("(") {
            let mut pair = self.arguments()?.into_iter();
            accumulators.extend(pair.next());
            elements.extend(pair);
        }
        accumulators.extend(elements);
        syntax.regions.push(self.region(accumulators, true)?);
        Ok(())
    }

    /// `(%i = %start) : T attributes {...} cond {...} do {...}`
    fn pretty_while(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        let names = self.list("(", ")", |parser| {
            let offset = parser.cursor.offset();
            let name = parser.cursor.sigil_name(b'%', "a loop variable")?;
            parser.cursor.expect("=")?;
            syntax.operands.push(parser.operand()?);
            Ok((name, offset))
        })?;
        let start = self.cursor.offset();
        let types = if self.cursor.eat(":") { self.types()? } else { Vec::new() };
        self.check_operand_types(start, &syntax.operands, types.iter())?;
        if self.cursor.eat_keyword("attributes") {
            self.dictionary(&mut syntax.attributes)?;
        }
        for keyword in ["cond", "do"] {
            self.cursor.expect_keyword(keyword)?;
            let argument = |(&(name, offset), ty): (_, &Type)| Argument {
                name,
                offset,
                value: self.function.new_value(ty.clone(), None),
            };
            let arguments = names.iter().zip(&types).map(argument).collect();
            syntax.regions.push(self.region(arguments, true)?);
        }
        syntax.result_types = types.into();
        Ok(())
    }

    /// `<"name">(%a) in_shardings=[...] out_shardings=[...] manual_axes={...} (%b: T) {...} : ...`
    fn pretty_computation(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        if self.cursor.eat("<") {
            self.positional("name", syntax)?;
            self.cursor.expect(">")?;
        }
        syntax.operands = self.list("(", ")", Self::operand)?.into();
        self.spaced_keywords(syntax)?;
        let arguments = self.arguments()?;
        syntax.regions.push(self.isolated_region(arguments)?);
        self.dictionary(&mut syntax.attributes)?;
        self.functional_type(syntax)
    }

    /// `(%a, %b) dim_numbers = [...]x[...]->[...], window = {stride = [...], ...} {...} : ...`
    fn pretty_convolution(&mut self, syntax: &mut Syntax<'a>) -> Result<()> {
        syntax.operands = self.list("(", ")", Self::operand)?.into();
        self.expect_key("dim_numbers")?;
        syntax.attributes.push("dimension_numbers", self.cursor.offset(), "");
        self.convolution_dimensions()?;
        self.cursor.expect(",")?;
        self.expect_key("window")?;
        self.list("{", "}", |parser| {
            let name = parser.keyword(|keyword| match keyword {
                "stride" => Some("window_strides"),
                "pad" => Some("padding"),
                "lhs_dilate" => Some("lhs_dilation"),
                "rhs_dilate" => Some("rhs_dilation"),
                "reverse" => Some("window_reversal"),
                _ => None,
            })?;
            parser.cursor.expect("=")?;
            parser.positional(name, syntax)
        })?;
        self.dictionary(&mut syntax.attributes)?;
        self.functional_type(syntax)
    }
}
