//! Loops that are too long to unroll, or whose length is data.
//!
//! The source's body is followed once, from a state of fresh symbols. A per-device loop is that loop
//! if each value that it carries starts as some placement of one of the source's, the conditions
//! are equal, and a turn keeps every placement. The placements are guessed, and then checked.

use shardcheck_ir::{ElementType, Sharding, TensorType};

use super::{Context, Frame, Held, Machine, Step, leaf_types, leaves};
use crate::affine::Int;
use crate::algebra::Side;
use crate::claim::{Claim, Symbol, domain};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// One tensor that a loop of the source carries and changes.
#[derive(Clone)]
struct Carried {
    ty: TensorType,
    initial: Tensor,
    current: Tensor,
    next: Tensor,
    last: Tensor,
    /// Whether no two elements of `initial` are the same, so that a piece of it shows its place.
    is_distinct: bool,
    /// Whether that holds after a turn in which it starts from `initial`, and the distinct ones from `current`.
    turns_distinct: bool,
    /// The placements that its shardings suggest.
    hints: Vec<Tensor>,
}

#[derive(Clone)]
pub struct Loop {
    number: u32,
    carried: Vec<Carried>,
    condition: Tensor,
    is_matched: bool,
}

/// A loop, one of the tensors that it carries, and how many turns that has been through.
type Tag = (u32, usize, usize);

/// That a per-device value holds these elements of one that the source carries.
struct Tie {
    carried: usize,
    indices: Tensor,
    /// Whether the initial values left no other choice.
    is_sure: bool,
}

/// For each tensor of a loop's state, whether the body returns it as it came.
fn unchanged(step: Step) -> Vec<bool> {
    let body = &step.op.regions[1];
    let of = |(&argument, &returned)| {
        leaf_types([step.function.ty(argument)]).into_iter().map(move |_| argument == returned)
    };
    body.arguments.iter().zip(&body.returns).flat_map(of).collect()
}

impl<'m> Machine<'m> {
    /// A tensor of a new symbol. Unless it is `uniform`, each device has its own elements.
    pub(super) fn fresh(
        &mut self,
        shape: &[Int],
        element: ElementType,
        uniform: bool,
    ) -> Result<Tensor, Stop> {
        let symbol = Symbol::Value(self.algebra.new_value(shape, element));
        let size = shape[1..].iter().product();
        self.algebra.tabulate(shape, |_, window| {
            let index = if uniform {
                window.position.divide(size, window.counts)?.1
            } else {
                window.position.clone()
            };
            Ok(Claim::element(symbol, index).rounded(Precision::of(element)))
        })
    }

    /// The condition and the next state, from one state.
    fn turn(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        state: &[Tensor],
    ) -> Result<(Tensor, Vec<Tensor>), Stop> {
        let state = step.assemble(state.into())?;
        let condition = self.condition(step, frame, &state)?;
        let next = self.region(
            frame,
            &step.op.regions[1],
            state,
            Context { is_conditional: true, ..self.context },
        )?;
        Ok((condition, leaves(&next)))
    }

    pub(super) fn by_induction(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        initial: Vec<Held>,
    ) -> Result<Vec<Held>, Stop> {
        let initial = leaves(&initial);
        let results = match step.side {
            Side::Source => self.summarise(step, frame, initial)?,
            Side::Devices => self.follow(step, frame, &initial)?,
        };
        step.assemble(results)
    }

    /// Puts each element under a function that only one tensor of one loop has, and gives the index
    /// that it has there. That is padding where it has none, and `None` if no element has one.
    fn tag(&mut self, tensor: &Tensor, tag: Tag) -> Result<Option<Tensor>, Stop> {
        let tagged = self.algebra.call_on(
            &format!("carried {tag:?}"),
            &tensor.shape,
            std::slice::from_ref(tensor),
            ElementType::Bool,
        )?;
        let size = tagged.table.claims().find_map(|claim| match claim.symbol() {
            Some(Symbol::Value(value)) => {
                Some(self.algebra.values[value as usize].shape[1..].iter().product())
            }
            _ => None,
        });
        let indices = |size: Int| {
            self.zip([&tagged], |_, [claim], window| match claim.is_definite() {
                true => Ok(Claim::affine(claim.terms[0].index().divide(size, window.counts)?.1)),
                false => Ok(Claim::of(Symbol::Padding)),
            })
        };
        size.map(indices).transpose()
    }

    /// Tags a tensor of the source, and says whether all its elements differ.
    fn tag_whole(&mut self, tensor: &Tensor, whole: &Tensor, tag: Tag) -> Result<bool, Stop> {
        self.tag(tensor, tag)?.map_or(Ok(false), |indices| self.algebra.are_equal(&indices, whole))
    }

    fn summarise(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        initial: Vec<Tensor>,
    ) -> Result<Vec<Tensor>, Stop> {
        let number = self.algebra.step;
        let types = leaf_types(step.result_types());
        let changing: Vec<_> = unchanged(step)
            .into_iter()
            .enumerate()
            .filter_map(|(at, same)| (!same).then_some(at))
            .collect();
        let mut uniform = Vec::new();
        for tensor in &initial {
            uniform.push(!self.context.is_manual || self.algebra.is_uniform(tensor)?);
        }
        let mut state = initial.clone();
        let (condition, next) = loop {
            for &at in &changing {
                state[at] = self.fresh(&initial[at].shape, types[at].element, uniform[at])?;
            }
            let (condition, next) = self.turn(step, frame, &state)?;
            let before = uniform.clone();
            for &at in changing.iter().filter(|_| self.context.is_manual).collect::<Vec<_>>() {
                uniform[at] = uniform[at] && self.algebra.is_uniform(&next[at])?;
            }
            if uniform == before {
                break (condition, next);
            }
        };
        if !self.algebra.is_uniform(&condition)? {
            return Err(Stop::Unsupported("may run longer on some devices than on others"));
        }
        let mut results = initial.clone();
        let mut carried = Vec::new();
        for &at in &changing {
            results[at] = self.fresh(&initial[at].shape, types[at].element, uniform[at])?;
            let whole = self.placement(&types[at].shape, None, &[])?.indices.clone();
            let is_distinct = self.tag_whole(&initial[at], &whole, (number, carried.len(), 0))?;
            let mut hints = vec![whole];
            let annotated =
                step.op.results.get(at).filter(|_| types.len() == step.op.results.len());
            let own = annotated.and_then(|&value| step.function.sharding(value));
            let same_shape = step
                .function
                .values
                .iter()
                .filter(|value| value.ty.shape() == &types[at].shape[..]);
            let mut shardings: Vec<&Sharding> = Vec::new();
            for sharding in
                own.into_iter().chain(same_shape.filter_map(|value| value.sharding.as_ref()))
            {
                if shardings.len() < 8 && !shardings.iter().any(|it| it.dims == sharding.dims) {
                    shardings.push(sharding);
                    hints.extend(
                        self.placement(&types[at].shape, Some(sharding), &step.module.meshes)
                            .map(|it| it.indices.clone()),
                    );
                }
            }
            let [initial, current, next, last] =
                [&initial, &state, &next, &results].map(|all| all[at].clone());
            carried.push(Carried {
                ty: types[at].clone(),
                initial,
                current,
                next,
                last,
                is_distinct,
                turns_distinct: false,
                hints,
            });
        }
        // An accumulator starts as a constant, which shows nothing of its placement.
        if carried.iter().any(|it| !it.is_distinct) {
            for (&at, carried) in changing.iter().zip(&carried).filter(|(_, it)| !it.is_distinct) {
                state[at] = carried.initial.clone();
            }
            let (_, probed) = self.turn(step, frame, &state)?;
            for (which, (&at, carried)) in changing.iter().zip(&mut carried).enumerate() {
                carried.turns_distinct = !carried.is_distinct
                    && self.tag_whole(&probed[at], &carried.hints[0], (number, which, 1))?;
            }
        }
        self.loops.push(Loop { number, carried, condition, is_matched: false });
        Ok(results)
    }

    /// Where `actual` is not proved to be the elements `indices` of `whole`.
    pub(super) fn differences(
        &mut self,
        actual: &Tensor,
        whole: &Tensor,
        indices: &Tensor,
    ) -> Result<Vec<Symbol>, Stop> {
        let expected = self.cut(whole, indices)?;
        let differences = self.algebra.tabulate_like(actual, |algebra, window| {
            match indices.under(window)?.symbol() {
                Some(Symbol::Padding) => Ok(Claim::integer(0)),
                _ => algebra.difference(actual.under(window)?, expected.under(window)?, window),
            }
        })?;
        Ok(differences
            .table
            .claims()
            .filter_map(Claim::symbol)
            .filter(|symbol| !symbol.is_definite())
            .collect())
    }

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

    fn follow(
        &mut self,
        step: Step<'m>,
        frame: &mut Frame<'m>,
        initial: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        let unchanged = unchanged(step);
        let mut order: Vec<_> = (0..self.loops.len()).collect();
        order.sort_by_key(|&which| self.loops[which].is_matched);
        let mut nearest = None;
        for which in order {
            let source = self.loops[which].clone();
            let ties = self.ties(step, frame, &source, initial, &unchanged)?;
            if ties.iter().all(Option::is_none) {
                continue;
            }
            let state = self.state(&source, &ties, [initial, initial], &unchanged, |carried| {
                &carried.current
            })?;
            let (condition, next) = self.turn(step, frame, &state)?;
            if !self.algebra.are_equal(&condition, &source.condition)? {
                continue;
            }
            let mut faults = Vec::new();
            for (tie, next) in ties.iter().zip(&next) {
                let found = tie.as_ref().map(|tie| {
                    self.differences(next, &source.carried[tie.carried].next, &tie.indices)
                });
                faults.push(found.transpose()?.unwrap_or_default());
            }
            if faults.iter().all(Vec::is_empty) {
                self.loops[which].is_matched = true;
                return self
                    .state(&source, &ties, [initial, &next], &unchanged, |carried| &carried.last);
            }
            if nearest.is_none() {
                nearest = Some(self.lost_results(&source, &ties, &faults, initial)?);
            }
        }
        nearest.ok_or(Stop::Unsupported("is none of the source's loops"))
    }

    /// The results of a loop whose turn breaks the invariant.
    fn lost_results(
        &mut self,
        source: &Loop,
        ties: &[Option<Tie>],
        faults: &[Vec<Symbol>],
        initial: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        self.has_unproved_loop = true;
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
