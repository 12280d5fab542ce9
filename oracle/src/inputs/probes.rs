//! Inputs that are made for a purpose, each by one change to ordinary ones.

use std::fmt;

use shardcheck_ir::{ElementType, TensorType};

use super::mixtures::Mixer;
use super::{Aims, Role, Round, domain, number};
use crate::number::reals::float;
use crate::number::{Arithmetic, Element, Mode};
use crate::offsets::unravel;
use crate::random::{Random, mix};
use crate::tensor::Tensor;

/// Where one argument is changed at a time, those that are this far apart are changed together.
const GROUPS: usize = 8;
/// The most probes of one kind.
const MOST: usize = 64;
/// A scalar that steers a loop is aimed no further than this.
const LONGEST_LOOP: f64 = 1100.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Probe {
    /// Every float times two to this power.
    Scaled(i32),
    /// Every float plus a thousand.
    Shifted,
    /// Every float lies beyond this, so that a maximum or a minimum keeps its initial value.
    Beyond(f64),
    /// Floats that differ only after their tenth bit.
    Close,
    /// Each argument holds one value throughout; for an integer, this one of its aims.
    Equal(usize),
    /// In this group of arguments.
    ZeroRows(usize),
    /// One element in this group of arguments.
    Lone(usize, f64),
    /// The elements at one index of one dimension stand out, upwards or downwards.
    Spike { argument: usize, dimension: usize, index: usize, sign: f64 },
    /// Each argument takes its next few aims.
    Aimed(usize),
    /// The scalars that steer loops lie this far apart.
    LongLoop(usize),
    /// Integers are this identity, but for about so many odd ones.
    Sparse(i128, u64),
    /// Each argument has a habit of its own.
    Mixed,
}

impl fmt::Display for Probe {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match *self {
            Self::Scaled(..0) => f.write_str("tiny values"),
            Self::Scaled(_) | Self::Shifted => f.write_str("large values"),
            Self::Beyond(bound) => write!(f, "values of {bound:e} or beyond"),
            Self::Close => f.write_str("near ties"),
            Self::Equal(_) => f.write_str("equal values"),
            Self::ZeroRows(_) => f.write_str("rows of zeros"),
            Self::Lone(_, value) => write!(f, "a single {value}"),
            Self::Spike { argument, dimension, index, .. } => {
                write!(f, "a peak at index {index} of dimension {dimension} of argument {argument}")
            }
            Self::Aimed(_) => {
                f.write_str("values at the programs' constants and the shards' edges")
            }
            Self::LongLoop(_) => f.write_str("a long loop"),
            Self::Sparse(usual, _) => write!(f, "integers that are nearly all {usual}"),
            Self::Mixed => f.write_str("a mixture of sparse, equal and extreme values"),
        }
    }
}

/// Makes the probes for one pair of programs, in wide arithmetic.
pub(crate) struct Prober<'a> {
    types: &'a [TensorType],
    roles: &'a [Role],
    seed: u64,
    /// For each argument: its aims and their neighbours, as words.
    targets: Vec<Vec<u64>>,
    centres: Vec<Vec<f64>>,
}

/// How many of an argument's elements one probe aims. The others stay ordinary.
fn slots(ty: &TensorType) -> usize {
    (ty.elements() - ty.elements() / 4).max(1)
}

impl<'a> Prober<'a> {
    pub(crate) fn new(types: &'a [TensorType], roles: &'a [Role], seed: u64) -> Self {
        Self {
            types,
            roles,
            seed,
            targets: vec![Vec::new(); types.len()],
            centres: vec![Vec::new(); types.len()],
        }
    }

    /// The ordinary inputs that a probe changes.
    pub(crate) fn ordinary(&self, draw: u64) -> Round {
        Round::new(self.seed, Round::STANDARD).redrawn(draw)
    }

    /// The groups that have a float argument.
    pub(crate) fn groups(&self) -> impl Iterator<Item = usize> + use<> {
        0..self.floats().count().min(GROUPS)
    }

    fn floats(&self) -> impl Iterator<Item = usize> {
        let is_free = |&at: &usize| {
            let ty = &self.types[at];
            ty.element.integer_range().is_none() && ty.elements() > 0
        };
        (0..self.types.len()).filter(is_free)
    }

    /// Takes these aims in place of the earlier ones, and gives the probes that reach them all.
    pub(crate) fn aim(&mut self, aims: &Aims) -> impl Iterator<Item = Probe> + use<> {
        let mut count = 0;
        let in_reach = |role: &Role, aim: f64| !role.steers_a_loop || aim.abs() <= LONGEST_LOOP;
        let reached = |(role, aims): (&Role, &Vec<f64>)| {
            aims.iter().copied().filter(|&it| in_reach(role, it)).collect()
        };
        self.centres = self.roles.iter().zip(&aims.0).map(reached).collect();
        for (at, (ty, aims)) in self.types.iter().zip(&self.centres).enumerate() {
            let mut words: Vec<u64> = match ty.element.integer_range() {
                Some((least, greatest)) => {
                    let around = aims.iter().flat_map(|&aim| {
                        (-1..=1).map(move |step| (aim as i128).saturating_add(step))
                    });
                    // Below zero, an unsigned number wraps round.
                    let least = if least == 0 { -greatest / 2 } else { least };
                    let fitting = around.filter(|value| (least..=greatest).contains(value));
                    fitting.map(|value| domain(ty).integer(value).re).collect()
                }
                None => {
                    let around =
                        aims.iter().flat_map(|aim| [1.0, 0.98, 1.02, 3.0].map(|it| it * aim));
                    around.map(|value| number(ty, value)).collect()
                }
            };
            words.sort_unstable();
            words.dedup();
            Random::new(mix(self.seed, at as u64)).shuffle(&mut words);
            if ty.element == ElementType::Bool || ty.elements() == 0 {
                words.clear();
            }
            // Indices are tried twice, since a second component or argument may spoil the first try.
            let tries = if self.roles[at].indexings.is_empty() { 1 } else { 2 };
            count = count.max(tries * words.len().div_ceil(slots(ty)));
            self.targets[at] = words;
        }
        (0..count.min(MOST)).map(Probe::Aimed)
    }

    /// Loops that are longer than any dimension that is indexed, and than a usual unrolling.
    pub(crate) fn long_loops(&self, longest_index: usize) -> impl Iterator<Item = Probe> + use<> {
        let steers = self.roles.iter().any(|role| role.steers_a_loop);
        let length = (longest_index + 1).clamp(19, LONGEST_LOOP as usize);
        steers.then_some(Probe::LongLoop(length)).into_iter()
    }

    /// A peak on either side of each edge of the pieces of the shape `local(argument)`.
    pub(crate) fn spikes<'s>(
        &self,
        signs: &[f64],
        local: impl Fn(usize) -> &'s [usize],
    ) -> Vec<Probe> {
        let mut spikes = Vec::new();
        for argument in self.floats() {
            let sizes = self.types[argument].shape.iter().zip(local(argument)).enumerate();
            for (dimension, (&size, &piece)) in sizes.filter(|(_, (size, piece))| piece < size) {
                let edges = (0..size)
                    .filter(|at| at % piece == 0 || (at + 1) % piece == 0 || at + 1 == size);
                for (index, &sign) in edges.flat_map(|at| signs.iter().map(move |sign| (at, sign)))
                {
                    spikes.push(Probe::Spike { argument, dimension, index, sign });
                }
            }
        }
        // The ends of a dimension first, since padding is masked there.
        spikes.sort_by_key(|spike| match *spike {
            Probe::Spike { argument, dimension, index, .. } => {
                index.min(self.types[argument].shape[dimension] - 1 - index)
            }
            _ => 0,
        });
        spikes.truncate(MOST);
        spikes
    }

    /// `draw` tells apart the ordinary values of one probe and the next.
    pub(crate) fn make(&self, probe: Probe, draw: u64) -> Vec<Tensor> {
        let mut tensors =
            self.ordinary(draw).draw(self.types, self.roles, Mode::new(Arithmetic::Wide, 0));
        let floats: Vec<usize> = self.floats().collect();
        let mut counters = 0;
        for (at, tensor) in tensors.iter_mut().enumerate() {
            let (ty, role) = (&self.types[at], &self.roles[at]);
            let random = &mut Random::new(mix(mix(self.seed, draw), at as u64));
            let group = floats.binary_search(&at).ok().map(|rank| rank % GROUPS);
            let change = |f: &dyn Fn(usize, f64) -> f64| {
                Tensor::from_fn(tensor.is_complex(), tensor.len(), |at| {
                    let element = tensor.get(at);
                    let im =
                        if tensor.is_complex() { number(ty, f(at, float(element.im))) } else { 0 };
                    Element::pair((number(ty, f(at, float(element.re))), im))
                })
            };
            *tensor = match (probe, group) {
                _ if role.identity_of.is_some() || tensor.len() == 0 => continue,
                (Probe::Scaled(power), Some(_)) => change(&|_, it| it * f64::from(power).exp2()),
                _ if role.matrix.is_some() => continue,
                (Probe::Shifted, Some(_)) => change(&|_, it| it + 1000.0),
                (Probe::Beyond(bound), Some(_)) => change(&|_, it| bound * (1.0 + it.abs())),
                (Probe::Close, Some(_)) => change(&|_, it| 1.0 + it / 4096.0),
                (Probe::Equal(_), Some(_)) => change(&|_, _| 1.0),
                (Probe::Equal(turn), None) if !role.indexings.iter().any(|it| it.unique) => {
                    let value = match &self.centres[at][..] {
                        _ if ty.element == ElementType::Bool => Element::new(1),
                        [] => tensor.get(0),
                        centres => domain(ty)
                            .integer(centres[(centres.len() / 2 + turn) % centres.len()] as i128),
                    };
                    Tensor::splat(false, tensor.len(), value)
                }
                (Probe::ZeroRows(chosen), Some(group)) if chosen == group => {
                    let length = ty.shape.last().copied().unwrap_or(1);
                    change(&|at, it| if at / length % 2 == 0 { 0.0 } else { it })
                }
                (Probe::Lone(chosen, value), Some(group)) if chosen == group => {
                    let lone = random.below(tensor.len() as u64) as usize;
                    change(&|at, it| if at == lone { value } else { it })
                }
                (Probe::Spike { argument, dimension, index, sign }, _) if argument == at => {
                    let on_it = |at: usize| unravel(at, &ty.shape)[dimension] == index;
                    change(&|at, it| if on_it(at) { sign * (24.0 + it) } else { it })
                }
                (Probe::Sparse(usual, few), None)
                    if role.indexings.is_empty() && tensor.len() > 1 =>
                {
                    let mut elements = vec![domain(ty).integer(usual); tensor.len()];
                    for _ in 0..few {
                        let odd = if ty.element == ElementType::Bool {
                            usual + 1
                        } else {
                            (random.bits() | 1).into()
                        };
                        elements[random.below(tensor.len() as u64) as usize] =
                            domain(ty).integer(odd);
                    }
                    Tensor::from_elements(false, &elements)
                }
                (Probe::Aimed(turn), _) if !self.targets[at].is_empty() => {
                    self.aimed(at, tensor, turn, random)
                }
                (Probe::LongLoop(length), None) if super::is_counter(ty, role) => {
                    counters += 1;
                    let several = super::has_several_counters(self.types, self.roles);
                    // Which of two is the bound is not known, so each draw tries another.
                    let is_bound = !several || (counters + draw).is_multiple_of(2);
                    let greatest = ty.element.integer_range().map_or(0, |range| range.1);
                    let value = if is_bound { greatest.min(length as i128) } else { 1 };
                    Tensor::splat(false, 1, domain(ty).integer(value))
                }
                _ => continue,
            };
        }
        tensors
    }

    /// Aimed inputs that keep most scalars of `parent`, and so mostly take its branches.
    pub(crate) fn crossed(&self, parent: &[Tensor], draw: u64) -> Vec<Tensor> {
        let random = &mut Random::new(mix(!self.seed, draw));
        let mut tensors = self.make(Probe::Aimed(random.below(1 << 16) as usize), draw);
        for (tensor, kept) in tensors.iter_mut().zip(parent) {
            if random.below(3) < if kept.len() == 1 { 2 } else { 1 } {
                *tensor = kept.clone();
            }
        }
        tensors
    }

    /// `probe` with the scalars of `parent`, which choose its branches.
    pub(crate) fn behind(&self, parent: &[Tensor], probe: Probe, draw: u64) -> Vec<Tensor> {
        let mut tensors = self.make(probe, draw);
        for (tensor, kept) in tensors.iter_mut().zip(parent).filter(|(_, kept)| kept.len() == 1) {
            *tensor = kept.clone();
        }
        tensors
    }

    /// A mixture that mostly takes the branches of one of `entrants`, and the probe that it is most
    /// like.
    pub(crate) fn mixed(&self, entrants: &[Vec<Tensor>], draw: u64) -> (Vec<Tensor>, Probe) {
        let random = Random::new(mix(mix(self.seed, !0), draw));
        let mut mixer =
            Mixer { random, types: self.types, roles: self.roles, targets: &self.targets };
        let (mut tensors, power) = mixer.mix();
        // Indices that carry a promise can be aimed, but not mixed.
        for (at, tensor) in tensors.iter_mut().enumerate() {
            let is_promised = self.roles[at].indexings.iter().any(|it| it.sorted || it.unique);
            if is_promised && !self.targets[at].is_empty() && mixer.random.below(2) == 0 {
                *tensor =
                    self.aimed(at, tensor, mixer.random.below(1 << 16) as usize, &mut mixer.random);
            }
        }
        let parent = entrants.get(draw as usize % (entrants.len() + 1));
        for ((tensor, kept), role) in
            tensors.iter_mut().zip(parent.into_iter().flatten()).zip(self.roles)
        {
            if role.steers_a_loop || kept.len() == 1 && mixer.random.below(4) > 0 {
                *tensor = kept.clone();
            }
        }
        (tensors, power.map_or(Probe::Mixed, Probe::Scaled))
    }

    fn aimed(
        &self,
        argument: usize,
        ordinary: &Tensor,
        turn: usize,
        random: &mut Random,
    ) -> Tensor {
        let (ty, targets) = (&self.types[argument], &self.targets[argument]);
        let uses = &self.roles[argument].indexings;
        let mut elements: Vec<Element> = ordinary.elements().collect();
        let mut places: Vec<usize> = (0..elements.len()).collect();
        random.shuffle(&mut places);
        let is_unique = uses.iter().any(|it| it.unique);
        // Each aim a few times over is enough, and leaves a long sum its ordinary size.
        let count = slots(ty).min(if is_unique { 1 } else { 16 } * targets.len());
        for (slot, &place) in places[..count].iter().enumerate() {
            let target = Element::new(targets[(turn * slots(ty) + slot) % targets.len()]);
            if !is_unique || !elements.contains(&target) {
                elements[place] = target;
            }
        }
        if uses.iter().any(|it| it.sorted) {
            elements.sort_by_key(|element| domain(ty).index(element.re));
        }
        Tensor::from_elements(ordinary.is_complex(), &elements)
    }
}

/// Small whole numbers that keep the signs and the order of these, as far as they can.
pub(crate) fn simplified(ty: &TensorType, tensor: &Tensor) -> Tensor {
    let domain = domain(ty);
    if domain.is_integer() {
        let small = |value: i64| if value.abs() > 1 << 16 { value % 10 } else { value };
        let element = |at: usize| domain.integer(small(domain.index(tensor.get(at).re)).into());
        return Tensor::from_fn(false, tensor.len(), element);
    }
    let sizes = tensor.words().iter().map(|&word| float(word).abs());
    let largest = sizes.filter(|size| size.is_finite()).fold(0.0, f64::max);
    let scale = if (0.0..3.0).contains(&largest) && largest > 0.0 { 4.0 / largest } else { 1.0 };
    let whole = |word: u64| number(ty, (float(word) * scale).abs().ceil().copysign(float(word)));
    Tensor::from_fn(tensor.is_complex(), tensor.len(), |at| {
        let element = tensor.get(at);
        Element::pair((whole(element.re), if tensor.is_complex() { whole(element.im) } else { 0 }))
    })
}
