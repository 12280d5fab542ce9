//! The regions of reductions, sorts and scatters, which run once for each element.

use shardcheck_ir::ops::{BinaryOp, UnaryOp};
use shardcheck_ir::{ElementType, Function, Literal, OpKind, Region, Value};
use smallvec::SmallVec;

use super::formula::{self, Bound, Formula};
use super::{Context, Site};
use crate::number::{Domain, Element};
use crate::stop::Stop;
use crate::tensor::Tensor;

pub(super) type Elements = SmallVec<[Element; 2]>;

/// The op that a region applies to its two arguments, if grouping and order cannot matter to it.
pub(crate) fn commutative_op(region: &Region) -> Option<BinaryOp> {
    use BinaryOp::*;
    let ([op], &[a, b]) = (&region.ops[..], &region.arguments[..]) else { return None };
    let OpKind::Binary(binary @ (Add | Multiply | Maximum | Minimum | And | Or | Xor)) = op.kind
    else {
        return None;
    };
    let direct = op.operands[..] == [a, b] || op.operands[..] == [b, a];
    (direct && region.returns[..] == op.results[..]).then_some(binary)
}

enum Instruction<'m> {
    Constant(&'m Literal),
    Apply(Formula, [usize; 3]),
}

/// A region of scalar ops, over registers: its arguments, the captured values, then each result.
struct Tape<'m> {
    instructions: Vec<Instruction<'m>>,
    returns: Vec<usize>,
}

impl<'m> Tape<'m> {
    fn new(function: &'m Function, region: &'m Region, captures: Vec<Value>) -> Option<Self> {
        let mut registers = [&region.arguments[..], &captures].concat();
        let mut instructions = Vec::new();
        let find =
            |registers: &[Value], value: &Value| registers.iter().position(|held| held == value);
        for op in &region.ops {
            let site = Site { function, op };
            instructions.push(if let OpKind::Constant(literal) = &op.kind {
                Instruction::Constant(literal)
            } else {
                let formula = Formula::of(site).or_else(|| {
                    let copies = matches!(op.kind, OpKind::Reshape | OpKind::BroadcastInDim { .. });
                    let element = copies.then(|| site.result(0).element)?;
                    let function = formula::Function::Unary(UnaryOp::Copy);
                    Some(Formula { function, from: element, to: element })
                })?;
                let mut operands = [0; 3];
                for (register, operand) in operands.iter_mut().zip(&op.operands) {
                    *register = find(&registers, operand)?;
                }
                Instruction::Apply(formula, operands)
            });
            registers.push(op.results[0]);
        }
        let is_scalar =
            |&value: &Value| function.ty(value).as_tensor().is_some_and(|ty| ty.elements() == 1);
        let returns =
            region.returns.iter().map(|value| find(&registers, value)).collect::<Option<_>>()?;
        registers.iter().all(is_scalar).then_some(Self { instructions, returns })
    }
}

pub(crate) struct Combiner<'m> {
    index: usize,
    arguments: SmallVec<[ElementType; 4]>,
    pub(super) commutative: Option<BinaryOp>,
    tape: Option<Tape<'m>>,
}

impl<'m> Combiner<'m> {
    pub(super) fn new(site: Site<'m>, index: usize) -> Self {
        let region = &site.op.regions[index];
        let arguments = region.arguments.iter().map(|&value| site.ty(value).element).collect();
        let commutative = commutative_op(region);
        let tape =
            commutative.is_none().then(|| Tape::new(site.function, region, site.op.captures()));
        Self { index, arguments, commutative, tape: tape.flatten() }
    }

    /// The domain in which argument `index` is combined, which may be wider than its input's.
    pub(super) fn domain(&self, context: &Context, index: usize) -> Domain {
        context.mode.domain(self.arguments[index])
    }

    pub(super) fn start<'a>(&'a self, context: &'a Context) -> Running<'a> {
        let mut registers = Vec::new();
        let mut steps = Vec::new();
        if let Some(tape) = &self.tape {
            registers.resize(self.arguments.len(), Element::default());
            registers.extend(context.captured.iter().map(|tensor| tensor.get(0)));
            for instruction in &tape.instructions {
                let initial = match instruction {
                    Instruction::Constant(literal) => {
                        Tensor::from_literal(literal, &context.domain(literal.ty())).get(0)
                    }
                    Instruction::Apply(formula, operands) => {
                        steps.push((formula.bind(context.mode), *operands, registers.len()));
                        Element::default()
                    }
                };
                registers.push(initial);
            }
        }
        Running { combiner: self, context, domain: self.domain(context, 0), registers, steps }
    }
}

/// A [`Combiner`] in one run, on one device.
pub(super) struct Running<'a> {
    combiner: &'a Combiner<'a>,
    context: &'a Context<'a>,
    domain: Domain,
    registers: Vec<Element>,
    steps: Vec<(Bound, [usize; 3], usize)>,
}

impl Running<'_> {
    /// The region's results for the arguments `first` followed by `second`.
    pub(super) fn call(&mut self, first: &[Element], second: &[Element]) -> Result<Elements, Stop> {
        if let Some(op) = self.combiner.commutative {
            let b = second.first().unwrap_or_else(|| &first[1]);
            return Ok(Elements::from_elem(self.domain.binary(op, first[0], *b), 1));
        }
        let arguments = first.iter().chain(second);
        let Some(tape) = &self.combiner.tape else {
            let scalar = |(&value, ty): (_, &ElementType)| Tensor::splat(ty.is_complex(), 1, value);
            let tensors: Vec<_> = arguments.zip(&self.combiner.arguments).map(scalar).collect();
            let results = (self.context.interpret)(self.combiner.index, &tensors)?;
            return Ok(results.iter().map(|result| result.get(0)).collect());
        };
        let registers = &mut self.registers;
        registers.iter_mut().zip(arguments).for_each(|(register, &argument)| *register = argument);
        for (bound, operands, result) in &self.steps {
            registers[*result] = bound.apply(|which| registers[operands[which]]);
        }
        Ok(tape.returns.iter().map(|&register| registers[register]).collect())
    }
}

/// The elements of several tensors at one offset.
pub(super) fn across(tensors: &[Tensor], offset: usize) -> Elements {
    tensors.iter().map(|tensor| tensor.get(offset)).collect()
}

/// The op's results, from the elements that all of them have at each offset.
pub(super) fn unzip(site: Site, rows: &[Elements]) -> super::Tensors {
    let result = |which: usize| {
        Tensor::from_fn(site.result(which).element.is_complex(), rows.len(), |at| rows[at][which])
    };
    (0..site.op.results.len()).map(result).collect()
}
