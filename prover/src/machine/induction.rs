//! Loops that are too long to unroll, or whose length is data.
//!
//! The source's body is followed once, from a state of fresh symbols. A per-device loop is that loop
//! if each value that it carries starts as some placement of one of the source's, the conditions
//! are equal, and a turn keeps every placement. The placements are guessed, and then checked.

use shardcheck_ir::{ElementType, Sharding, TensorType};

use super::{Context, Frame, Held, Machine, Step, leaf_types, leaves};
use crate::affine::Int;
use crate::algebra::Side;
use crate::claim::{Claim, Symbol};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

/// One tensor that a loop of the source carries and changes.
#[derive(Clone)]
pub struct Carried {
    pub ty: TensorType,
    pub initial: Tensor,
    pub current: Tensor,
    pub next: Tensor,
    pub last: Tensor,
    /// Whether no two elements of `initial` are the same, so that a piece of it shows its place.
    pub is_distinct: bool,
    /// Whether that holds after a turn in which it starts from `initial`, and the distinct ones from `current`.
    pub turns_distinct: bool,
    /// The placements that its shardings suggest.
    pub hints: Vec<Tensor>,
}

#[derive(Clone)]
pub struct Loop {
    pub number: u32,
    pub carried: Vec<Carried>,
    pub condition: Tensor,
    pub is_matched: bool,
    /// A per-device loop is being tied to it. One inside that would confuse the two states.
    pub is_open: bool,
}

/// A loop, one of the tensors that it carries, and how many turns that has been through.
type Tag = (u32, usize, usize);

/// For each tensor of a loop's state, whether the body returns it as it came.
pub fn unchanged(step: Step) -> Vec<bool> {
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
    pub(super) fn turn(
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
    pub(super) fn tag(&mut self, tensor: &Tensor, tag: Tag) -> Result<Option<Tensor>, Stop> {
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
        self.loops.push(Loop { number, carried, condition, is_matched: false, is_open: false });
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
}
