//! Judges the results that a compiler computed by itself, in the types as written. Each element
//! may stray as far as the unsharded program's own rounding could take it.

use shardcheck_ir::{Layouts, Literal};

use super::coverage::Coverage;
use super::differences::Differences;
use super::reference::{Inputs, Origin, Placements, Reference};
use super::{Agreement, Evidence, Judgement};
use crate::distributed::{Classes, Distributed};
use crate::number::Arithmetic;
use crate::stop::Cause;
use crate::tensor::Tensor;

/// In a long chain of narrow types an error has a heavy tail, which few runs would not reach.
const RUNS: u64 = 128;
const MANY: usize = 16;

fn has_one_near_miss(Differences { unexplained, domains, .. }: &Differences) -> bool {
    unexplained.iter().all(|found| {
        let domain = &domains[found.result];
        (found.result, found.whole) == (unexplained[0].result, unexplained[0].whole)
            && domain.element.is_float()
            && found.gap < domain.size(found.expected) / 256.0
    })
}

fn explain_by_noise(reference: &Reference, inputs: &Inputs, differences: &mut Differences) {
    // Hardware may flush what is below the normal range to zero.
    differences.explain(|domain, found| {
        domain
            .element
            .part()
            .float_format()
            .is_some_and(|format| format.mantissa_bits() >= 7 && found.gap <= format.min_normal())
    });
    // A compiler may keep more precision than is written, and rounding can err all one way.
    if !differences.unexplained.is_empty() {
        let wide = reference.inputs(inputs.origin, Arithmetic::Wide);
        if let Ok(unrounded) = reference.finish(&reference.start(&wide, None), &wide) {
            differences.explain_by_expected(&unrounded);
        }
    }
    for key in 0..RUNS {
        if differences.unexplained.is_empty() {
            break;
        }
        if let Ok(noisy) = reference.finish(&reference.start(inputs, Some(key)), inputs) {
            differences.explain_by_expected(&noisy);
        }
    }
}

impl Reference<'_> {
    /// Judges results that a compiler computed by itself: `results[device][result]` is a device's
    /// piece under `layouts`. For whole results, give one device and no shardings.
    ///
    /// Elements that are open, not finite, or unstable under rounding are left out.
    pub fn judge_results(
        &self,
        inputs: &[Literal],
        layouts: &Layouts,
        results: &[Vec<Literal>],
    ) -> Judgement {
        self.compare_results(inputs, layouts, results).unwrap_or_else(|judgement| judgement)
    }

    fn compare_results(
        &self,
        inputs: &[Literal],
        layouts: &Layouts,
        results: &[Vec<Literal>],
    ) -> Result<Judgement, Judgement> {
        self.signature.accept(inputs)?;
        // The compiler ran the real functions.
        self.simulator.stand_ins().all.iter().for_each(|call| call.is_replaced.set(true));
        let types = &self.signature.results;
        let placements = Placements::new(self.simulator.module, layouts)?.results;
        let fits = |pieces: &Vec<Literal>| {
            let wanted = types
                .iter()
                .zip(&placements)
                .map(|(ty, placement)| (&placement.local_shape, ty.element));
            wanted.eq(pieces.iter().map(|piece| (&piece.ty().shape, piece.ty().element)))
        };
        if results.len() != layouts.device_count || !results.iter().all(fits) {
            return Err(Judgement::Invalid(Cause::unplaced(
                "the compiler's results do not have the types of their layouts",
            )));
        }
        let inputs = self.inputs(Origin::Given(inputs), Arithmetic::AsWritten);
        let expected = self.finish(&self.start(&inputs, None), &inputs)?;
        let each = std::rc::Rc::new(Classes::by_key(results.len(), |device| device as u64));
        let load = |result: usize| {
            let domain = inputs.mode.domain(types[result].element);
            let pieces = Distributed::from_fn(Some(each.clone()), |device| {
                Tensor::from_literal(&results[device][result], &domain)
            });
            placements[result].reduce(&pieces.merged(), domain)
        };
        let actual: Vec<_> = (0..types.len()).map(load).collect();
        let mut differences = Differences::new(&expected, &actual, &placements, types, inputs.mode);
        differences.explain(|domain, found| !domain.is_finite(found.expected));
        explain_by_noise(self, &inputs, &mut differences);
        if let Some(mut witness) = differences.witness(self, layouts, &inputs) {
            witness.is_outlier = witness.elements >= MANY && has_one_near_miss(&differences);
            return Ok(Judgement::Wrong(witness));
        }
        differences.explained.retain(|found| found.gap.is_infinite());
        if !Coverage::new(self).record(&expected, &differences) {
            return Ok(Judgement::Inconclusive(vec![Cause::unplaced(
                "on these inputs every result is open, NaN or unstable",
            )]));
        }
        Ok(Judgement::Agree(Agreement {
            evidence: Evidence::Numeric,
            devices: layouts.device_count,
            ops: self.sites.len(),
            per_device_ops: 0,
            collectives: 0,
            rounds: 1,
            arithmetics: vec![Arithmetic::AsWritten],
            notes: Vec::new(),
        }))
    }
}
