//! Sends each instruction to its lowering, and holds those that call, branch, loop or only pass
//! values on.

use super::reading::{Reading, Tree};
use super::{Lowered, Lowering, unmodelled};
use crate::error::Result;
use crate::hlo::shape::Shape;
use crate::hlo::syntax::Computation;
use crate::scan::Scan;
use crate::{Builder, ElementType, OpKind};

impl<'t, 'a> Lowering<'t, 'a> {
    pub(super) fn any(
        &mut self,
        computation: &'t Computation<'a>,
        reading: &mut Reading<'t, 'a>,
    ) -> Lowered {
        let element = |reading: &Reading, index: usize| {
            let missing = || reading.error(format_args!("its operand has no element {index}"));
            Ok(reading.operand(0)?.part(index).ok_or_else(missing)?.leaves())
        };
        match reading.opcode {
            "tuple" => return Ok(reading.values()),
            "get-tuple-element" => return element(reading, reading.size("index")?),
            "copy" | "add-dependency" | "all-reduce-done" => {
                return Ok(reading.operand(0)?.leaves());
            }
            "domain" => {
                return Ok(reading.text("domain").map(|_| reading.values()).unwrap_or_default());
            }
            "copy-done" => return element(reading, 0),
            "send-done" | "recv-done" => return self.transfer_done(computation, reading),
            _ => {}
        }
        let shapes = reading.operand_shapes.iter().chain([&reading.shape]);
        let opaque = shapes.flat_map(|it| it.leaves()).find(|leaf| leaf.ty.is_opaque());
        if let Some(leaf) = opaque {
            return unmodelled(format_args!("the shape {}", leaf.ty));
        }
        match reading.opcode.rsplit_once('-') {
            Some((_, "update" | "done")) if reading.operands.len() != 1 => {
                unmodelled("late operands")
            }
            Some((_, stage @ ("update" | "done"))) => {
                // These repeat what the start has said.
                _ = ["calls", "channel_id"].map(|name| reading.text(name));
                if stage == "done" { element(reading, 1) } else { Ok(reading.values()) }
            }
            Some((started, "start")) => self.start(started, reading),
            _ => self.synchronous(reading),
        }
    }

    /// Does the whole work at once. What passes to the end is the operands, the result, and scratch.
    fn start(&mut self, opcode: &'a str, reading: &mut Reading<'t, 'a>) -> Lowered {
        reading.opcode = opcode;
        match (opcode, reading.shape) {
            ("all-reduce", _) => self.synchronous(reading),
            (_, Shape::Tuple(parts)) if parts.len() >= 2 => {
                reading.shape = &parts[1];
                let result =
                    if opcode == "copy" { reading.values() } else { self.synchronous(reading)? };
                Ok([reading.values(), result, self.unspecified(&parts[2..])]
                    .into_iter()
                    .flatten()
                    .collect())
            }
            _ => Err(reading.error("its shape needs its operands and its result").into()),
        }
    }

    fn synchronous(&mut self, reading: &Reading<'t, 'a>) -> Lowered {
        match reading.opcode {
            "constant" => self.constants(reading),
            "bitcast" => self.bitcast(reading),
            "fusion" | "async" => {
                Ok(self.inline(reading.computation("calls")?, &reading.operands)?)
            }
            "call" => {
                let callee = self.callee(reading.computation("to_apply")?)?;
                self.direct(reading, OpKind::Call { callee }, Vec::new())
            }
            "while" => {
                let condition = self.region_of(reading.computation("condition")?)?;
                let body = self.region_of(reading.computation("body")?)?;
                self.direct(reading, OpKind::While, vec![condition, body])
            }
            "conditional" => self.conditional(reading),
            "scan" => self.scan(reading),
            "custom-call" => self.custom_call(reading),
            "send" | "recv" | "infeed" | "outfeed" => self.transfer(reading),
            "all-gather"
            | "all-reduce"
            | "all-to-all"
            | "reduce-scatter"
            | "ragged-all-to-all"
            | "collective-broadcast"
            | "collective-permute"
            | "collective-reduce" => self.collective(reading),
            _ => self.compute(reading),
        }
    }

    fn conditional(&mut self, reading: &Reading) -> Lowered {
        let (selector, ty) = reading.array(0)?;
        let mut branches = reading.computations("branch_computations")?;
        if branches.is_empty() {
            branches = vec![
                reading.computation("true_computation")?,
                reading.computation("false_computation")?,
            ];
        }
        if branches.len() + 1 != reading.operands.len() {
            return Err(reading.error("it needs an operand for each branch").into());
        }
        let branch = |(&index, operand)| self.branch(index, std::slice::from_ref(operand));
        let regions =
            branches.iter().zip(&reading.operands[1..]).map(branch).collect::<Result<_>>()?;
        let kind = if ty.element == ElementType::Bool { OpKind::If } else { OpKind::Case };
        Ok(self.op_with(kind, &[selector], regions, reading.shape.types()))
    }

    fn scan(&mut self, reading: &Reading) -> Lowered {
        let scan = Scan {
            dimension: reading.dimension()?,
            carries: reading.size("num_carries")?,
            is_reverse: reading.flag("is_reverse", false)?,
            is_associative: reading.text("is_associative") == Some("true"),
        };
        let body = reading.computation("to_apply")?;
        let mut failure = None;
        let results =
            scan.write(self, &reading.values(), &reading.shape.types(), |this, arguments| {
                let arguments: Vec<_> = arguments.into_iter().map(Tree::Leaf).collect();
                this.inline(body, &arguments)
                    .map_err(|error| failure = Some(error))
                    .unwrap_or_default()
            });
        failure.map_or(Ok(()), Err)?;
        results.map_or_else(|| unmodelled("no one length to scan along"), Ok)
    }
}
