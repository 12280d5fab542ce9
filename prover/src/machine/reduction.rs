//! Reductions over dimensions and over windows.

use shardcheck_ir::ElementType;

use super::regions::{combiners, extremum};
use super::{Frame, Machine, Step};
use crate::affine::{Affine, Cut, Int, Ints};
use crate::algebra::{Function, Side};
use crate::claim::{Claim, Kind, Monoid, Symbol};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// So few conditions on an index are joined one by one, and so stay conditions.
const MAX_TESTS: Int = 8;

/// The claim of an operand at a point of a reduction's loops; `None` for padding.
pub type Reader<'a> = &'a dyn Fn(&Tensor, &[Affine], &[Int]) -> Result<Option<Claim>, Cut>;

impl<'m> Machine<'m> {
    /// Reduces `inputs` over all but the first `rank` of the loops `shape`, by the op's region.
    /// `inits` is empty for a collective.
    pub(super) fn reduce_by_region(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        [inputs, inits]: [&[Tensor]; 2],
        (shape, rank): (&[Int], usize),
        read: Reader,
    ) -> Result<Vec<Tensor>, Stop> {
        let region = &step.op.regions[0];
        let elements: Vec<_> = region.returns.iter().map(|&value| step.element(value)).collect();
        let Some(ops) = combiners(step, region) else {
            return self.reduce_in_order(step, frame, [inputs, inits], (shape, rank), read);
        };
        let mut results = Vec::new();
        for (which, (op, element)) in ops.into_iter().zip(elements).enumerate() {
            let input = &inputs[which];
            let init = inits.get(which);
            let monoid = Monoid::of(op, element).ok_or(Stop::Unsupported("has no monoid"))?;
            let claim_at = |at: &[Affine], counts: &[Int]| match (read(input, at, counts)?, init) {
                (Some(claim), _) => Ok(claim),
                (None, Some(init)) => init.read(&at[..1], counts),
                (None, None) => Ok(Claim::of(Symbol::UNKNOWN)),
            };
            let length = shape[rank..].iter().product::<Int>();
            let has_tests = element == ElementType::Bool
                && !input.all(|claim| !matches!(claim.kind, Kind::Test { .. }));
            let folded = if has_tests && (1..=MAX_TESTS).contains(&length) {
                self.algebra.tabulate(&shape[..rank], |algebra, window| {
                    let kept = window.coordinates(&shape[..rank])?;
                    let claim_of = |turn: Int| {
                        let within = Affine::constant(turn).digits(&shape[rank..], &[])?;
                        claim_at(&[&kept[..], &within].concat(), window.counts)
                    };
                    (1..length).try_fold(claim_of(0)?, |all, turn| {
                        algebra.binary(op, [all, claim_of(turn)?], element, window)
                    })
                })?
            } else {
                self.algebra.fold(shape, rank, monoid, Precision::of(element), |_, window| {
                    claim_at(&window.coordinates(shape)?, window.counts)
                })?
            };
            results.push(match init {
                Some(init) => self.combine_with(&folded, init, monoid, element)?,
                None => folded,
            });
        }
        Ok(results)
    }

    /// Takes `start`, or a scalar repeated, into a fold.
    pub(super) fn combine_with(
        &mut self,
        folded: &Tensor,
        start: &Tensor,
        monoid: Monoid,
        element: ElementType,
    ) -> Result<Tensor, Stop> {
        if start.as_constant().is_some() && start.as_constant() == monoid.identity().as_ref() {
            return Ok(folded.clone());
        }
        let start = self.splat(start, &folded.shape)?;
        self.zip([folded, &start], |algebra, claims, window| {
            algebra.join(monoid, claims, Precision::of(element), window)
        })
    }

    /// The specification lets a reduction group its elements in any way, and take in its initial
    /// values any number of times. It must keep their order.
    fn reduce_in_order(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        [inputs, inits]: [&[Tensor]; 2],
        (shape, rank): (&[Int], usize),
        read: Reader,
    ) -> Result<Vec<Tensor>, Stop> {
        let elements: Vec<_> =
            step.op.regions[0].returns.iter().map(|&value| step.element(value)).collect();
        let constants =
            inits.iter().map(|init| init.as_constant().cloned()).collect::<Option<Vec<_>>>();
        let constants = constants.ok_or(Stop::Unsupported(
            "has a reducer of its own, and initial values that are data",
        ))?;
        let text = format!("reducer {} {constants:?}", self.fingerprints_of(step, frame)?);
        let operator = self.algebra.operator(Function::Opaque(text.into()), elements[0], &elements);
        let monoid = |result: usize| Monoid::Reducer { operator, result: result as u32 };
        let precision =
            elements.iter().fold(Precision::EXACT, |least, &it| least.meet(Precision::of(it)));
        let folded = self.algebra.fold(shape, rank, monoid(0), precision, |algebra, window| {
            let at = window.coordinates(shape)?;
            let claims = inputs
                .iter()
                .map(|input| read(input, &at, window.counts))
                .collect::<Result<Option<Vec<_>>, _>>()?;
            let Some(mut claims) = claims.filter(|claims| *claims != constants) else {
                return Ok(Claim::new(Kind::Fold(monoid(0)), []));
            };
            let is_part = |(which, claim): (usize, &Claim)| {
                claim.kind == Kind::Fold(monoid(which)) && claim.terms == claims[0].terms
            };
            if claims.iter().enumerate().all(is_part) {
                let least =
                    claims.iter().fold(precision, |least, claim| least.meet(claim.precision));
                return Ok(claims.swap_remove(0).rounded(least));
            }
            // An arg-max carries its own positions.
            let key = claims[1..].last().and_then(Claim::as_affine).cloned();
            algebra.in_sequence(operator, claims, key, window)
        })?;
        let result = |which: usize| {
            self.zip([&folded], |_, [claim], _| {
                Ok(match (claim.kind, constants.get(which)) {
                    (Kind::Fold(_), Some(init)) if claim.terms.is_empty() => init.clone(),
                    (Kind::Fold(_), _) => Claim {
                        kind: Kind::Fold(monoid(which)),
                        terms: claim.terms,
                        precision: Precision::of(elements[which]),
                    },
                    _ => claim,
                })
            })
        };
        let results = (0..inputs.len()).map(result).collect::<Result<Vec<_>, _>>()?;
        // A compiler may take a maximum from the arg-max of the same values.
        let plain = extremum(step, &step.op.regions[0]).and_then(|op| Monoid::of(op, elements[0]));
        if let Some(plain) = plain
            .filter(|it| step.side == Side::Source && it.identity().as_ref() == constants.first())
        {
            let extrema = self.algebra.fold(
                shape,
                rank,
                plain,
                Precision::of(elements[0]),
                |_, window| {
                    Ok(read(&inputs[0], &window.coordinates(shape)?, window.counts)?
                        .unwrap_or_else(|| constants[0].clone()))
                },
            )?;
            let extrema = self.algebra.sealed(&extrema)?;
            self.zip([&results[0], &extrema], |algebra, [own, plain], window| {
                algebra.equate(own, &plain, window);
                Ok(plain)
            })?;
        }
        Ok(results)
    }

    /// The inputs and the initial values, in the types of the op's results.
    pub(super) fn promoted(
        &mut self,
        step: Step,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let count = step.op.results.len();
        let convert = |(at, operand)| {
            self.convert(operand, [step.operand_element(at), step.result_element(at % count)])
        };
        operands.iter().enumerate().map(convert).collect()
    }

    pub(super) fn reduce(
        &mut self,
        step: Step<'m>,
        dimensions: &[usize],
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let operands = self.promoted(step, operands)?;
        let (inputs, inits) = operands.split_at(operands.len() / 2);
        let mut order: Vec<_> = (0..inputs[0].shape.len()).collect();
        order.sort_by_key(|&dim| dim > 0 && dimensions.contains(&(dim - 1)));
        let shape: Ints = order.iter().map(|&dim| inputs[0].shape[dim]).collect();
        let read = |input: &Tensor, at: &[Affine], counts: &[Int]| {
            let mut origin = at.to_vec();
            order.iter().zip(at).for_each(|(&dim, coordinate)| origin[dim] = coordinate.clone());
            input.read(&origin, counts).map(Some)
        };
        self.reduce_by_region(
            step,
            frame,
            [inputs, inits],
            (&shape, shape.len() - dimensions.len()),
            &read,
        )
    }
}
