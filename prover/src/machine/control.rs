//! Branches, and loops that are unrolled.

use shardcheck_ir::OpKind;
use shardcheck_ir::ops::Comparison;

use super::{Context, Frame, Held, Machine, Step, leaf_types, leaves};
use crate::affine::Int;
use crate::claim::Claim;
use crate::stop::Stop;
use crate::tensor::Tensor;

impl<'m> Machine<'m> {
    /// Follows every branch that may be taken, and selects among their results.
    pub(super) fn branch(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        index: &Tensor,
    ) -> Result<Vec<Held>, Stop> {
        let regions = &step.op.regions;
        let is_if = step.op.kind == OpKind::If;
        let last = regions.len() - 1;
        if let Some(known) =
            index.as_constant().and_then(Claim::whole_number).or((last == 0).then_some(0))
        {
            let taken = usize::try_from(if is_if { 1 - known } else { known })
                .map_or(last, |it| it.min(last));
            return self.region(frame, &regions[taken], Vec::new(), self.context);
        }
        let is_divergent = self.context.is_divergent || !self.algebra.is_uniform(index)?;
        let context = Context { is_conditional: true, is_divergent, ..self.context };
        let types = leaf_types(step.result_types());
        let element = step.operand_element(0);
        let mut results = leaves(&self.region(frame, &regions[last], Vec::new(), context)?);
        for (which, region) in regions[..last].iter().enumerate().rev() {
            let is_taken = self.zip([index], |algebra, [index], window| match is_if {
                true => Ok(index),
                false => algebra.compare(
                    Comparison::Eq,
                    false,
                    [index, Claim::integer(which as Int)],
                    element,
                    window,
                ),
            })?;
            let own = leaves(&self.region(frame, region, Vec::new(), context)?);
            for ((result, own), ty) in results.iter_mut().zip(own).zip(&types) {
                *result = self.select([&is_taken, &own, result], ty.element)?;
                if step.side == crate::algebra::Side::Source {
                    self.algebra.sealed(result)?;
                }
            }
        }
        step.assemble(results)
    }

    /// A loop's condition, which must have no effect: it is also tried on states that never occur.
    pub(super) fn condition(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        state: &[Held],
    ) -> Result<Tensor, Stop> {
        let context = Context { is_conditional: true, ..self.context };
        let results = self.region(frame, &step.op.regions[0], state.into(), context)?;
        leaves(&results).pop().ok_or(Stop::IllFormed("has no condition"))
    }

    /// Whether the loop would go on past the limit, were its counters to keep their pace.
    fn looks_long(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        [first, second]: [&[Held]; 2],
    ) -> Result<bool, Stop> {
        let counter = |held: &Held| match held {
            Held::Tensor(tensor) if tensor.shape.len() == 1 => tensor.as_constant()?.whole_number(),
            _ => None,
        };
        let mut ahead = second.to_vec();
        for (which, held) in ahead.iter_mut().enumerate() {
            if let (Some(from), Some(to)) = (counter(&first[which]), counter(held)) {
                let (least, greatest) = crate::number::exact_range(step.operand_element(which));
                let later =
                    (from + (to - from) * self.plan.max_turns as Int).clamp(least, greatest);
                *held = Held::Tensor(self.algebra.fill(&[self.devices()], &Claim::integer(later))?);
            }
        }
        Ok(self.condition(step, frame, &ahead)?.as_constant().and_then(Claim::whole_number)
            == Some(1))
    }

    pub(super) fn repeat(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        initial: Vec<Held>,
    ) -> Result<Vec<Held>, Stop> {
        let effects = self.effects[step.side as usize].len();
        let mut state = initial.clone();
        for turn in 0..=self.plan.max_turns {
            let goes_on = self.condition(step, frame, &state)?;
            match self.algebra.sealed(&goes_on)?.as_constant().and_then(Claim::whole_number) {
                Some(0) => return Ok(state),
                None => break,
                Some(_) if turn == 1 && self.looks_long(step, frame, [&initial, &state])? => break,
                Some(_) => state = self.region(frame, &step.op.regions[1], state, self.context)?,
            }
        }
        if self.effects[step.side as usize].len() > effects {
            return Err(Stop::Unsupported("has side effects in a loop that is not unrolled"));
        }
        self.by_induction(step, frame, initial)
    }
}
