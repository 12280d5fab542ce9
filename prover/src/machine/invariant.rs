//! Guesses where the values of a per-device loop lie in those of the source's, and checks that a turn keeps them there.

use shardcheck_ir::ElementType;

use super::induction::{Carried, Loop, unchanged};
use super::{Frame, Machine, Step, leaf_types};
use crate::affine::Int;
use crate::claim::{Claim, Symbol, domain};
use crate::stop::Stop;
use crate::tensor::Tensor;

/// That a per-device value holds these elements of one that the source carries.
struct Tie {
    carried: usize,
    indices: Tensor,
    /// Whether the initial values left no other choice.
    is_sure: bool,
}

impl<'m> Machine<'m> {
    /// How many elements are the same.
    fn agreeing(&mut self, a: &Tensor, b: &Tensor) -> Result<Int, Stop> {
        let same = self.zip([a, b], |_, [a, b], _| Ok(Claim::integer((a == b).into())))?;
        let agreeing = same.table.cells.iter().filter(|cell| cell.claim.whole_number() == Some(1));
        Ok(agreeing.map(|cell| cell.counts.iter().product::<Int>()).sum())
    }

    /// `probed` is the value after a turn, for those that its start does not place.
    fn tie(
        &mut self,
        source: &Loop,
        value: &Tensor,
        probed: Option<&Tensor>,
        element: ElementType,
        ties: &[Option<Tie>],
    ) -> Result<Option<Tie>, Stop> {
        let mut order: Vec<_> = (0..source.carried.len())
            .filter(|&it| domain(source.carried[it].ty.element) == domain(element))
            .collect();
        order.sort_by_key(|&which| ties.iter().flatten().any(|tie| tie.carried == which));
        let mut guesses = Vec::new();
        for &which in &order {
            let carried = &source.carried[which];
            let found = match probed {
                None if carried.is_distinct => self.tag(value, (source.number, which, 0))?,
                Some(probed) if carried.turns_distinct => {
                    self.tag(probed, (source.number, which, 1))?
                }
                _ => None,
            };
            let Some(indices) = found else { continue };
            // Elements that happen to be equal can be taken for each other.
            let mut nearest = (0, None);
            for hint in &carried.hints {
                let is_plainer =
                    hint.shape == value.shape && hint.table.cells.len() < indices.table.cells.len();
                let agreeing = if is_plainer { self.agreeing(hint, &indices)? } else { 0 };
                if agreeing > nearest.0 {
                    nearest = (agreeing, Some(hint.clone()));
                }
            }
            guesses.extend(nearest.1.map(|indices| Tie {
                carried: which,
                indices,
                is_sure: carried.is_distinct,
            }));
            guesses.push(Tie { carried: which, indices, is_sure: true });
        }
        for &which in
            order.iter().filter(|&&it| probed.is_some() && !source.carried[it].is_distinct)
        {
            let fitting =
                source.carried[which].hints.iter().filter(|hint| hint.shape == value.shape);
            guesses.extend(fitting.map(|hint| Tie {
                carried: which,
                indices: hint.clone(),
                is_sure: false,
            }));
        }
        // A scalar that a tensor is filled with is found in both.
        guesses
            .sort_by_key(|guess| source.carried[guess.carried].ty.rank() + 1 != value.shape.len());
        for guess in guesses {
            let is_scalar = source.carried[guess.carried].ty.elements() == 1;
            if (!is_scalar || value.shape[1..].iter().all(|&length| length == 1))
                && self
                    .differences(value, &source.carried[guess.carried].initial, &guess.indices)?
                    .is_empty()
            {
                return Ok(Some(guess));
            }
        }
        Ok(None)
    }

    fn ties(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        source: &Loop,
        initial: &[Tensor],
        unchanged: &[bool],
    ) -> Result<Vec<Option<Tie>>, Stop> {
        let types = leaf_types(step.result_types());
        let mut ties = Vec::from_iter(initial.iter().map(|_| None));
        let mut open = Vec::from_iter((0..initial.len()).filter(|&at| !unchanged[at]));
        for &at in &open {
            ties[at] = self.tie(source, &initial[at], None, types[at].element, &ties)?;
        }
        open.retain(|&at| ties[at].is_none());
        if !open.is_empty() {
            let state =
                self.state(source, &ties, [initial; 2], &vec![true; ties.len()], |carried| {
                    &carried.current
                })?;
            let (_, probed) = self.turn(step, frame, &state)?;
            for at in open {
                ties[at] =
                    self.tie(source, &initial[at], Some(&probed[at]), types[at].element, &ties)?;
            }
        }
        Ok(ties)
    }

    /// The per-device state that the invariant gives. Outside its placement a value is unknown, or
    /// padding if it is free in both of `seen`: at the start, and after a turn.
    fn state(
        &mut self,
        source: &Loop,
        ties: &[Option<Tie>],
        seen: [&[Tensor]; 2],
        unchanged: &[bool],
        pick: fn(&Carried) -> &Tensor,
    ) -> Result<Vec<Tensor>, Stop> {
        let value = |(at, tie): (usize, &Option<Tie>)| {
            let Some(tie) = tie else {
                let initial = &seen[0][at];
                return if unchanged[at] {
                    Ok(initial.clone())
                } else {
                    self.algebra.fill(&initial.shape, &Claim::of(Symbol::UNKNOWN))
                };
            };
            let piece = self.cut(pick(&source.carried[tie.carried]), &tie.indices)?;
            self.zip(
                [&piece, &seen[0][at], &seen[1][at]],
                |algebra, [claim, first, second], window| {
                    if claim.is_definite() {
                        return Ok(claim);
                    }
                    let seen = [algebra.seal(first, window)?, algebra.seal(second, window)?];
                    let is_free = |symbol| symbol == Symbol::Padding || algebra.is_argument(symbol);
                    let are_free = seen.iter().all(|claim| claim.symbol().is_some_and(is_free));
                    Ok(Claim::of(if are_free { Symbol::Padding } else { Symbol::UNKNOWN }))
                },
            )
        };
        ties.iter().enumerate().map(value).collect()
    }

    /// The results of a per-device loop that runs as `source` does, and whether they are proved.
    fn follow_as(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        source: &Loop,
        initial: &[Tensor],
    ) -> Result<Option<(Vec<Tensor>, bool)>, Stop> {
        let unchanged = unchanged(step);
        let ties = self.ties(step, frame, source, initial, &unchanged)?;
        if ties.iter().all(Option::is_none) {
            return Ok(None);
        }
        let state =
            self.state(source, &ties, [initial; 2], &unchanged, |carried| &carried.current)?;
        let (condition, next) = self.turn(step, frame, &state)?;
        if !self.algebra.are_equal(&condition, &source.condition)? {
            return Ok(None);
        }
        let mut faults = Vec::new();
        for (tie, next) in ties.iter().zip(&next) {
            let found = tie
                .as_ref()
                .map(|tie| self.differences(next, &source.carried[tie.carried].next, &tie.indices));
            faults.push(found.transpose()?.unwrap_or_default());
        }
        Ok(Some(match faults.iter().all(Vec::is_empty) {
            true => (
                self.state(source, &ties, [initial, &next], &unchanged, |carried| &carried.last)?,
                true,
            ),
            false => (self.lost_results(source, &ties, &faults, initial)?, false),
        }))
    }

    pub(super) fn follow(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        initial: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let mut order: Vec<_> =
            (0..self.loops.len()).filter(|&it| !self.loops[it].is_open).collect();
        order.sort_by_key(|&which| self.loops[which].is_matched);
        let mut nearest = None;
        for which in order {
            self.loops[which].is_open = true;
            let followed = self.follow_as(step, frame, &self.loops[which].clone(), initial)?;
            self.loops[which].is_open = false;
            match followed {
                Some((results, true)) => {
                    self.loops[which].is_matched = true;
                    return Ok(results);
                }
                other => nearest = nearest.or(other),
            }
        }
        self.has_unproved_loop = true;
        nearest
            .map(|(results, _)| results)
            .ok_or(Stop::Unsupported("is not proved to be one of the source's loops"))
    }

    /// The results of a loop whose turn breaks the invariant.
    fn lost_results(
        &mut self,
        source: &Loop,
        ties: &[Option<Tie>],
        faults: &[Vec<Symbol>],
        initial: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let is_sure = ties.iter().flatten().all(|tie| tie.is_sure);
        let any = faults
            .iter()
            .flatten()
            .next()
            .map_or(Symbol::UNKNOWN, |symbol| symbol.without_skeleton());
        let result = |((tie, faults), initial): ((&Option<Tie>, &Vec<Symbol>), &Tensor)| {
            let explained = faults.iter().find_map(|symbol| match *symbol {
                Symbol::Lost { miss, skeleton: Some(_) } if is_sure => Some(miss),
                _ => None,
            });
            let last = tie
                .as_ref()
                .and_then(|tie| source.carried[tie.carried].last.table.claims().next()?.symbol());
            let lost = |miss| Symbol::Lost {
                miss,
                skeleton: last.and_then(|it| self.algebra.skeleton_of(it)),
            };
            let symbol = explained.map_or(any, lost);
            self.algebra.fill(&initial.shape, &Claim::of(symbol))
        };
        ties.iter().zip(faults).zip(initial).map(result).collect()
    }
}
