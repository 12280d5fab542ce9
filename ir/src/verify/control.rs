//! Regions, calls, tuples and tokens.

use rustc_hash::FxHashSet;

use super::op::OpVerifier;
use super::{Check, require};
use crate::ops::{OpKind, Peer, Regions, Transfer};
use crate::{ElementType, FunctionId, TensorType, Type, Value};

impl OpVerifier<'_> {
    /// What must hold whatever the types are, since every pass follows values through these ops.
    pub(super) fn structure(&self) -> Check {
        use OpKind::*;
        let op = self.op;
        let regions = match op.kind.regions() {
            Regions::None => 0,
            Regions::Scalar(count) | Regions::Tensor(count) => count,
            Regions::Branches => op.regions.len().max(1),
            Regions::Unknown => op.regions.len(),
        };
        require!(op.regions.len() == regions, "it has {regions} regions, not {}", op.regions.len());
        match &op.kind {
            While => {
                let carried = self.types(&op.operands);
                self.region_is(0, &carried, &[Type::tensor(&[], ElementType::Bool)])?;
                self.region_is(1, &carried, &carried)?;
                self.results_are(carried)
            }
            If | Case => {
                let selector = if op.kind == If { ElementType::Bool } else { ElementType::I32 };
                self.values_are("the operand", &op.operands, &[Type::tensor(&[], selector)])?;
                (0..regions)
                    .try_for_each(|index| self.region_is(index, &[], &self.types(&op.results)))
            }
            NamedComputation { .. } => {
                self.region_is(0, &self.types(&op.operands), &self.types(&op.results))
            }
            Call { callee } | Composite { decomposition: callee, .. } => self.calls(&[*callee]),
            RunParallel { programs, infeed } => {
                let feeds = |id: &FunctionId| {
                    self.module
                        .functions
                        .get(id.0 as usize)
                        .is_some_and(|it| it.body.arguments.is_empty())
                };
                require!(infeed.iter().all(feeds), "a function that feeds it takes no arguments");
                let grid =
                    programs.iter().all(|row| !row.is_empty() && row.len() == programs[0].len());
                require!(grid && !programs.is_empty(), "`programs` must be a grid");
                self.calls(&programs.concat())
            }
            ManualComputation(manual) => {
                let body = &op.regions[0];
                let inputs =
                    [manual.in_shardings.len(), body.arguments.len()] == [op.operands.len(); 2];
                let outputs = body.returns.len() == op.results.len()
                    && op.results.iter().all(|&result| self.function.sharding(result).is_some());
                require!(
                    inputs && outputs,
                    "each operand and result needs a sharding and a value in the body"
                );
                Ok(())
            }
            ShardingConstraint | Reshard | SdyCollective(_) | PropagationBarrier { .. } => {
                require!(op.operands.len() == 1, "it takes one operand");
                self.results_are(self.types(&op.operands))?;
                let barrier = matches!(op.kind, PropagationBarrier { .. });
                require!(
                    barrier || self.function.sharding(op.results[0]).is_some(),
                    "it needs a sharding"
                );
                Ok(())
            }
            ShardingGroup { .. } => {
                require!(
                    op.operands.len() == 1 && op.results.is_empty(),
                    "it takes one operand and has no result"
                );
                Ok(())
            }
            CustomCall(call) => {
                let exists = |id: &FunctionId| (id.0 as usize) < self.module.functions.len();
                require!(call.called_computations.iter().all(exists), "its callee does not exist");
                Ok(())
            }
            Unknown { .. } | OptimizationBarrier | Assert(_) => Ok(()),
            _ => {
                require!(!op.results.is_empty(), "it needs a result");
                Ok(())
            }
        }
    }

    /// The operands and results are those of these functions, one after another.
    fn calls(&self, callees: &[FunctionId]) -> Check {
        let mut inputs = Vec::new();
        let mut outputs = Vec::new();
        for callee in callees {
            let callee =
                self.module.functions.get(callee.0 as usize).ok_or("its callee does not exist")?;
            let arguments =
                callee.body.arguments.iter().filter_map(|value| callee.values.get(value.index()));
            inputs.extend(arguments.map(|argument| argument.ty.clone()));
            outputs.extend(callee.results.iter().map(|result| result.ty.clone()));
        }
        self.values_are("the operands", &self.op.operands, &inputs)?;
        self.results_are(outputs)
    }

    pub(super) fn region_is(&self, index: usize, arguments: &[Type], returns: &[Type]) -> Check {
        let region = &self.op.regions[index];
        self.values_are("its region's arguments", &region.arguments, arguments)?;
        self.values_are("what its region returns", &region.returns, returns)
    }

    pub(super) fn scalar_region(
        &self,
        index: usize,
        arguments: &[ElementType],
        returns: &[ElementType],
    ) -> Check {
        let scalars = |elements: &[ElementType]| {
            elements.iter().map(|&element| Type::tensor(&[], element)).collect::<Vec<_>>()
        };
        self.region_is(index, &scalars(arguments), &scalars(returns))
    }

    /// The element types in which a region combines `inputs`; each may be wider than its input's.
    pub(super) fn reducer(&self, index: usize, inputs: &[&TensorType]) -> Check<Vec<ElementType>> {
        let returned = self.tensors(&self.op.regions[index].returns)?;
        let elements: Vec<_> = returned.iter().map(|ty| ty.element).collect();
        require!(elements.len() == inputs.len(), "its region must return {} values", inputs.len());
        let family =
            |element: ElementType| (element.is_integer(), element.is_float(), element.is_complex());
        for (input, &wide) in inputs.iter().zip(&elements) {
            let promotes =
                family(input.element) == family(wide) && input.element.bits() <= wide.bits();
            require!(promotes, "its region cannot combine {} as {wide}", input.element);
        }
        self.scalar_region(index, &elements.repeat(2), &elements)?;
        Ok(elements)
    }

    pub(super) fn get_tuple_element(&self, index: usize) -> Check {
        match &self.types(&self.op.operands)[..] {
            [Type::Tuple(parts)] if index < parts.len() => self.results_are([parts[index].clone()]),
            _ => Err(format!("it needs a tuple with an element {index}")),
        }
    }

    pub(super) fn transfer(&self, transfer: &Transfer) -> Check {
        let [operands, results] = [&self.op.operands, &self.op.results].map(|it| self.types(it));
        let (payload, token) =
            if transfer.sends { (operands, results) } else { (results, operands) };
        require!(
            token == [Type::Token] && payload.last() == Some(&Type::Token),
            "it takes a token and gives one, each after any data"
        );
        if let Peer::Devices { source_target_pairs, .. } = &transfer.peer {
            let (sources, targets): (FxHashSet<_>, FxHashSet<_>) =
                source_target_pairs.iter().copied().unzip();
            require!(
                sources.len().min(targets.len()) == source_target_pairs.len(),
                "a device is the source, or the target, of two pairs"
            );
        }
        Ok(())
    }

    fn futures(&self, values: &[Value]) -> Vec<Type> {
        self.types(values).into_iter().map(|ty| Type::Future(Box::new(ty))).collect()
    }

    pub(super) fn async_start(&self) -> Check {
        let body = &self.op.regions[0];
        if !body.arguments.is_empty() {
            self.values_are(
                "its region's arguments",
                &body.arguments,
                &self.types(&self.op.operands),
            )?;
        }
        self.results_are(self.futures(&body.returns))
    }

    pub(super) fn async_done(&self) -> Check {
        self.values_are("the operands", &self.op.operands, &self.futures(&self.op.results))
    }

    pub(super) fn after_all(&self) -> Check {
        self.values_are(
            "the operands",
            &self.op.operands,
            &vec![Type::Token; self.op.operands.len()],
        )?;
        self.results_are([Type::Token])
    }
}
