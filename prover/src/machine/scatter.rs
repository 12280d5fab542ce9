//! Scatters: each element combines the updates whose index, under a guard, is its own.

use shardcheck_ir::ops::Scatter;

use super::movement::component;
use super::promise::Promise;
use super::regions::{combiners, overwrites};
use super::{Frame, Machine, Step};
use crate::algebra::Function;
use crate::claim::{Claim, Kind, Monoid, domain};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

impl<'m> Machine<'m> {
    /// For each element of the operand, the fold of the updates that land on it.
    fn landing(
        &mut self,
        scatter: &Scatter,
        [operand, updates]: [&Tensor; 2],
        components: &[Tensor],
        monoid: Monoid,
        precision: Precision,
    ) -> Result<Tensor, Stop> {
        let rank = operand.shape.len();
        let is_window = |dim: &usize| {
            !scatter.inserted_window_dims.contains(dim)
                && !scatter.input_batching_dims.contains(dim)
        };
        let windows: Vec<_> = (0..rank - 1)
            .filter(is_window)
            .zip(scatter.update_window_dims.iter().copied())
            .collect();
        let positions: Vec<_> = (0..updates.shape.len() - 1)
            .filter(|dim| !scatter.update_window_dims.contains(dim))
            .collect();
        let may_overhang = |&(dim, update): &(usize, usize)| {
            scatter.scatter_dims_to_operand_dims.contains(&dim) && updates.shape[update + 1] > 1
        };
        self.has_two_readings |= windows.iter().any(may_overhang);
        // Each dimension of the updates follows one of the operand, or has a loop of its own.
        let mut follows = vec![None; updates.shape.len() - 1];
        for &(dim, update) in
            windows.iter().filter(|(dim, _)| !scatter.scatter_dims_to_operand_dims.contains(dim))
        {
            follows[update] = Some(dim + 1);
        }
        for (&dim, &along) in
            scatter.input_batching_dims.iter().zip(&scatter.scatter_indices_batching_dims)
        {
            follows[positions[along - usize::from(along > scatter.index_vector_dim)]] =
                Some(dim + 1);
        }
        let mut shape = operand.shape.clone();
        let mut loops = vec![0];
        for (dim, followed) in follows.into_iter().enumerate() {
            loops.push(followed.unwrap_or(shape.len()));
            shape.extend(followed.is_none().then_some(updates.shape[dim + 1]));
        }
        let nothing = monoid.identity().unwrap_or_else(|| Claim::new(Kind::Fold(monoid), []));
        self.algebra.fold(&shape, rank, monoid, precision, |algebra, window| {
            let at = window.coordinates(&shape)?;
            let within: Vec<_> = loops.iter().map(|&it| at[it].clone()).collect();
            for &dim in scatter
                .inserted_window_dims
                .iter()
                .filter(|dim| !scatter.scatter_dims_to_operand_dims.contains(dim))
            {
                if !at[dim + 1].is_index(1, window.counts)? {
                    return Ok(nothing.clone());
                }
            }
            let batch: Vec<_> = [0]
                .into_iter()
                .chain(positions.iter().map(|dim| dim + 1))
                .map(|dim| within[dim].clone())
                .collect();
            let mut tests = Vec::new();
            for (values, &dim) in components.iter().zip(&scatter.scatter_dims_to_operand_dims) {
                let offset = windows
                    .iter()
                    .find(|(own, _)| *own == dim)
                    .map(|(_, update)| within[update + 1].clone());
                let start = at[dim + 1].minus(&offset.unwrap_or_default());
                let test = algebra.lies_in(
                    &values.read(&batch, window.counts)?,
                    [start.clone(), start],
                    window,
                )?;
                if test.whole_number() == Some(0) {
                    return Ok(nothing.clone());
                }
                tests.push(test);
            }
            match updates.try_read(&within, window.counts)? {
                Some(update) => algebra.only_where(&tests, update, monoid, precision, window),
                None => Ok(nothing.clone()),
            }
        })
    }

    pub(super) fn scatter(
        &mut self,
        step: Step<'m>,
        scatter: &Scatter,
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let count = step.op.results.len();
        let indices = &operands[count];
        for (_, promise) in [
            (scatter.indices_are_sorted, Promise::Sorted),
            (scatter.unique_indices, Promise::Unique),
        ]
        .into_iter()
        .filter(|it| it.0)
        {
            self.promise(
                promise,
                indices,
                scatter.index_vector_dim + 1,
                [&scatter.scatter_dims_to_operand_dims, &scatter.input_batching_dims],
            )?;
        }
        let mut components = Vec::new();
        for which in 0..scatter.scatter_dims_to_operand_dims.len() {
            let values =
                component(&mut self.algebra, indices, scatter.index_vector_dim + 1, which)?;
            components.push(
                self.zip([&values], |algebra, [index], window| algebra.index(index, window))?,
            );
        }
        let mut promoted = |first: usize| {
            let convert = |at: usize| {
                self.convert(
                    &operands[first + at],
                    [step.operand_element(first + at), step.result_element(at)],
                )
            };
            (0..count).map(convert).collect::<Result<Vec<_>, _>>()
        };
        let inputs = promoted(0)?;
        let updates = promoted(count + 1)?;
        let region = &step.op.regions[0];
        let mut results = Vec::new();
        let ops = combiners(step, region);
        for which in 0..count {
            let element = step.result_element(which);
            let pair = [&inputs[which], &updates[which]];
            if let Some(monoid) = ops.as_ref().and_then(|ops| Monoid::of(ops[which], element)) {
                let landed =
                    self.landing(scatter, pair, &components, monoid, Precision::of(element))?;
                results.push(self.combine_with(&landed, pair[0], monoid, element)?);
                continue;
            }
            // The order of the updates is open, so the result is a function of their multiset.
            let is_separate = count == 1 || overwrites(region);
            let together = match is_separate {
                true => pair[1].clone(),
                false => self.algebra.call_on("updates", &updates[0].shape, &updates, element)?,
            };
            let landed = self.landing(
                scatter,
                [pair[0], &together],
                &components,
                Monoid::Collection,
                Precision::EXACT,
            )?;
            let text = if overwrites(region) {
                "overwrite".into()
            } else {
                format!("scatter {which} {}", self.fingerprints_of(step, frame)?)
            };
            let domain = domain(element);
            let operator = self.algebra.operator(Function::Opaque(text.into()), domain, &[domain]);
            let olds = if is_separate { &inputs[which..=which] } else { &inputs[..] };
            results.push(self.algebra.tabulate_like(&landed, |algebra, window| {
                let landed = landed.under(window)?;
                match &landed.terms[..] {
                    [] => return pair[0].under(window),
                    [only]
                        if overwrites(region) && only.guards.is_empty() && only.runs.is_empty() =>
                    {
                        return Ok(
                            Claim::element(only.symbol, only.index().clone()).rounded(only.alone)
                        );
                    }
                    _ => {}
                }
                let claims = olds
                    .iter()
                    .map(|old| old.under(window))
                    .chain([Ok(landed)])
                    .collect::<Result<Vec<_>, _>>()?;
                let result = algebra.apply(operator, claims, window)?;
                Ok(algebra.name(result, window)?.rounded(Precision::of(element)))
            })?);
        }
        Ok(results)
    }
}
