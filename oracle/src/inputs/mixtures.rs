//! Inputs in which each argument has a habit of its own.
//!
//! A fault often shows only where several things meet: large values in a rare branch, equal keys
//! beside distinct payloads, zeros round the one bit that an `or` hangs on. A probe arranges one
//! thing, and a mixture leaves their meeting to chance.

use shardcheck_ir::{ElementType, TensorType};

use super::{Role, Round, domain, number};
use crate::number::reals::float;
use crate::number::{Arithmetic, Element, Mode};
use crate::random::Random;
use crate::tensor::Tensor;

/// Past the range of f16, the usual stand-ins for infinity, and the 32-bit integers.
const POWERS: [i32; 6] = [6, 12, 18, 34, 60, -24];

pub(super) struct Mixer<'a> {
    pub random: Random,
    pub types: &'a [TensorType],
    pub roles: &'a [Role],
    /// For each argument, the words at which some decision turns.
    pub targets: &'a [Vec<u64>],
}

impl Mixer<'_> {
    /// Also gives the power of two by which some floats are scaled, if any are.
    pub(super) fn mix(&mut self) -> (Vec<Tensor>, Option<i32>) {
        let power = self.random.pick(&POWERS);
        let power = (self.random.below(3) == 0).then_some(power);
        // Where all arguments are odd at once, a NaN or a zero in one hides the others.
        let is_calm = self.random.below(3) == 0;
        let tensors = (0..self.types.len()).map(|at| {
            let (ty, role) = (&self.types[at], &self.roles[at]);
            let ordinary = self.ordinary(at);
            let is_bound = role.identity_of.is_some()
                || role.matrix.is_some() && self.random.below(2) == 0
                || role.steers_a_loop
                || role.indexings.iter().any(|it| it.sorted || it.unique);
            let stays = match is_calm {
                true => self.random.below(self.types.len() as u64) > 0,
                false => self.random.below(4) == 0,
            };
            match ty.element.integer_range() {
                _ if is_bound || ty.elements() == 0 || stays => ordinary,
                Some(range) => self.integers(at, range, &ordinary),
                None => self.floats(at, power, &ordinary),
            }
        });
        (tensors.collect(), power)
    }

    /// As one of the later rounds would draw it.
    fn ordinary(&mut self, at: usize) -> Tensor {
        let round = Round::new(self.random.bits(), Round::STANDARD + self.random.below(6) as usize);
        let mode = Mode::new(Arithmetic::Wide, 0);
        round.draw(&self.types[at..=at], &self.roles[at..=at], mode).remove(0)
    }

    fn target(&mut self, at: usize) -> Option<Element> {
        let targets = &self.targets[at];
        (!targets.is_empty()).then(|| Element::new(self.random.pick(targets)))
    }

    /// `rare` at all places, at some, or at one or two; `usual` at the others.
    fn sprinkled(
        &mut self,
        like: &Tensor,
        usual: impl Fn(usize) -> Element,
        mut rare: impl FnMut(&mut Self, usize) -> Element,
    ) -> Tensor {
        let odds = self.random.pick(&[1, 2, 8, like.len() as u64]);
        let surely = self.random.below(like.len() as u64) as usize;
        Tensor::from_fn(like.is_complex(), like.len(), |at| {
            if at == surely || self.random.below(odds) == 0 { rare(self, at) } else { usual(at) }
        })
    }

    fn integers(&mut self, at: usize, (least, greatest): (i128, i128), like: &Tensor) -> Tensor {
        let ty = &self.types[at];
        let domain = domain(ty);
        let ordinary = |at: usize| like.get(at);
        let bits = |this: &mut Self, _| domain.integer(this.random.bits().into());
        if ty.element == ElementType::Bool {
            let usual = self.random.below(2);
            return self.sprinkled(like, |_| Element::new(usual), bits);
        }
        // An index that is far out is clamped or dropped, and then shows little.
        let is_index = !self.roles[at].indexings.is_empty();
        let edge = domain.integer(self.random.pick(&[least, greatest]));
        match self.random.below(if is_index { 7 } else { 10 }) {
            0 | 1 => self.sprinkled(like, ordinary, |this, place| {
                this.target(at).unwrap_or(like.get(place))
            }),
            2 => Tensor::splat(false, like.len(), self.target(at).unwrap_or(like.get(0))),
            3 => self.sprinkled(like, ordinary, |_, _| edge),
            4 => {
                let target = self.target(at).filter(|_| self.random.below(2) == 0);
                self.sprinkled(
                    like,
                    |_| domain.integer(0),
                    |_, place| target.unwrap_or(like.get(place)),
                )
            }
            5 => Tensor::splat(false, like.len(), domain.integer(0)),
            6 => {
                // What a narrower type would take for the ordinary value.
                let sign = self.random.pick(&[1, -1]);
                let wrap = sign << self.random.pick(&[8, 16, 32]).min(ty.element.bits() - 1);
                let wrapped = |at| i128::from(domain.index(like.get(at).re)) + wrap;
                self.sprinkled(like, ordinary, |_, place| domain.integer(wrapped(place)))
            }
            // A long reduction forgets all but its identities, and a product its even factors.
            7 => {
                let usual = domain.integer(self.random.pick(&[0, 1, -1]));
                self.sprinkled(
                    like,
                    |_| usual,
                    |this, _| domain.integer((this.random.bits() | 1).into()),
                )
            }
            _ => Tensor::from_fn(false, like.len(), |place| bits(self, place)),
        }
    }

    fn floats(&mut self, at: usize, power: Option<i32>, like: &Tensor) -> Tensor {
        let ty = &self.types[at];
        let ordinary = |at: usize| like.get(at);
        let real = |value: f64| Element::new(number(ty, value));
        if let Some(power) = power {
            // Arguments that all grow alike may cancel, or leave the range of their type.
            let power = if self.random.below(3) == 0 { 0 } else { power };
            let scaled = |word| number(ty, float(word) * f64::from(power).exp2());
            return Tensor::from_fn(like.is_complex(), like.len(), |at| {
                Element::pair((scaled(like.get(at).re), scaled(like.get(at).im)))
            });
        }
        let aimed = |this: &mut Self, place| this.target(at).unwrap_or(like.get(place));
        match self.random.below(if self.targets[at].is_empty() { 6 } else { 7 }) {
            0 | 1 => self.sprinkled(like, ordinary, aimed),
            6 => {
                let infinity = self.random.pick(&[f64::INFINITY, -f64::INFINITY]);
                self.sprinkled(like, |_| real(infinity), aimed)
            }
            2 => self.sprinkled(like, ordinary, |_, place| real(float(like.get(place).re).round())),
            3 => self.sprinkled(like, |_| real(0.0), |_, place| like.get(place)),
            _ => {
                let special =
                    self.random.pick(&[f64::NAN, f64::NAN, f64::INFINITY, -f64::INFINITY]);
                self.sprinkled(like, ordinary, |_, _| real(special))
            }
        }
    }
}
