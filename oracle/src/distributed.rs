//! A value on every device. Devices that are known to hold the same tensor share it,
//! and whatever is computed from it is computed once.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::machine::{Degree, Maker};
use crate::taint::Taint;
use crate::tensor::Tensor;

/// Devices sorted into classes, which are numbered in order of their first device.
#[derive(Debug)]
pub(crate) struct Classes {
    pub(crate) class_of: SmallVec<[u32; 16]>,
    pub(crate) firsts: SmallVec<[u32; 16]>,
}

impl Classes {
    pub(crate) fn by_key(devices: usize, key: impl Fn(usize) -> u64) -> Self {
        /// Up to this many devices a search is quicker than a hash table.
        const FEW: usize = 32;
        let mut keys = SmallVec::<[u64; 16]>::new();
        let mut table = FxHashMap::default();
        let mut classes =
            Self { class_of: SmallVec::with_capacity(devices), firsts: SmallVec::new() };
        for device in 0..devices {
            let key = key(device);
            let next = keys.len();
            let class = match devices {
                ..=FEW => keys.iter().position(|&seen| seen == key).unwrap_or(next),
                _ => *table.entry(key).or_insert(next),
            };
            if class == next {
                keys.push(key);
                classes.firsts.push(device as u32);
            }
            classes.class_of.push(class as u32);
        }
        classes
    }

    pub(crate) fn firsts(&self) -> impl ExactSizeIterator<Item = usize> {
        self.firsts.iter().map(|&device| device as usize)
    }

    fn refines(&self, other: &Self) -> bool {
        let of_first = |&class: &u32| other.class_of[self.firsts[class as usize] as usize];
        self.firsts.len() == self.class_of.len()
            || self.class_of.iter().map(of_first).eq(other.class_of.iter().copied())
    }

    /// The classes of devices that are alike in each of `all`. `None` is one class.
    pub(crate) fn common<'a>(
        all: impl IntoIterator<Item = Option<&'a Rc<Self>>>,
    ) -> Option<Rc<Self>> {
        all.into_iter().flatten().fold(None, |common: Option<Rc<Self>>, next| match common {
            Some(common) if Rc::ptr_eq(&common, next) || common.refines(next) => Some(common),
            Some(common) if !next.refines(&common) => {
                let pair =
                    |at: usize| u64::from(common.class_of[at]) << 32 | u64::from(next.class_of[at]);
                Some(Rc::new(Self::by_key(next.class_of.len(), pair)))
            }
            _ => Some(next.clone()),
        })
    }
}

#[derive(Clone, Debug)]
enum Held {
    Same(Tensor),
    Split(Rc<Classes>, Rc<[Tensor]>),
    Tuple(Rc<[Distributed]>),
}

/// One value of a running program, on all devices. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Distributed {
    held: Held,
    pub(crate) degree: Degree,
    pub(crate) maker: Maker,
}

impl Distributed {
    fn of(held: Held) -> Self {
        Self { held, degree: Degree::CONSTANT, maker: Maker::Unknown }
    }

    pub(crate) fn same(tensor: Tensor) -> Self {
        Self::of(Held::Same(tensor))
    }

    pub(crate) fn tuple(parts: Vec<Self>) -> Self {
        Self::of(Held::Tuple(parts.into()))
    }

    /// From a tensor for each class.
    pub(crate) fn split(classes: Rc<Classes>, tensors: Rc<[Tensor]>) -> Self {
        match &tensors[..] {
            [only] => Self::same(only.clone()),
            _ => Self::of(Held::Split(classes, tensors)),
        }
    }

    /// Asks `piece` for the tensor of the first device of each class.
    pub(crate) fn from_fn(
        classes: Option<Rc<Classes>>,
        mut piece: impl FnMut(usize) -> Tensor,
    ) -> Self {
        match classes {
            None => Self::same(piece(0)),
            Some(classes) => {
                let tensors = classes.firsts().map(piece).collect();
                Self::split(classes, tensors)
            }
        }
    }

    pub(crate) fn of_degree(self, degree: Degree) -> Self {
        Self { degree, ..self }
    }

    /// As the entry function's argument number `at`.
    pub(crate) fn as_argument(&self, at: usize) -> Self {
        Self { degree: Degree::INPUT, maker: Maker::Argument(at as u32), ..self.clone() }
    }

    /// For the elements of `other`, rearranged.
    pub(crate) fn like(self, other: &Self) -> Self {
        Self { degree: other.degree, maker: other.maker, ..self }
    }

    pub(crate) fn parts(&self) -> Option<&[Self]> {
        if let Held::Tuple(parts) = &self.held { Some(parts) } else { None }
    }

    #[inline]
    pub(crate) fn classes(&self) -> Option<&Rc<Classes>> {
        if let Held::Split(classes, _) = &self.held { Some(classes) } else { None }
    }

    #[inline]
    pub(crate) fn class(&self, device: usize) -> u32 {
        self.classes().map_or(0, |classes| classes.class_of[device])
    }

    /// The tensor of each class; none for a tuple.
    #[inline]
    pub(crate) fn tensors(&self) -> &[Tensor] {
        match &self.held {
            Held::Same(tensor) => std::slice::from_ref(tensor),
            Held::Split(_, tensors) => tensors,
            Held::Tuple(_) => &[],
        }
    }

    #[inline]
    pub(crate) fn on(&self, device: usize) -> &Tensor {
        &self.tensors()[self.class(device) as usize]
    }

    /// A value of the same type that holds only zeros, as an unwritten buffer might.
    pub fn zeroed(&self) -> Self {
        if let Some(parts) = self.parts() {
            return Self::tuple(parts.iter().map(Self::zeroed).collect());
        }
        let tensor = self.on(0);
        Self::same(Tensor::splat(tensor.is_complex(), tensor.len(), Default::default()))
    }

    /// One device's value, given to all.
    pub(crate) fn only_on(&self, device: usize) -> Self {
        match self.parts() {
            Some(parts) => Self::tuple(parts.iter().map(|part| part.only_on(device)).collect()),
            None => Self::same(self.on(device).clone()).like(self),
        }
    }

    pub(crate) fn taint(&self) -> Taint {
        self.tensors().iter().fold(0, |all, tensor| all | tensor.taint())
    }

    pub(crate) fn marked(self, taint: Taint) -> Self {
        if taint == 0 {
            return self;
        }
        let piece = |device| self.on(device).clone().marked(taint);
        Self::from_fn(self.classes().cloned(), piece).like(&self)
    }

    /// Joins the classes whose tensors turn out to be equal.
    pub(crate) fn merged(self) -> Self {
        let Held::Split(classes, tensors) = &self.held else { return self };
        let mut distinct: SmallVec<[&Tensor; 16]> = SmallVec::new();
        let number = |tensor| {
            distinct.iter().position(|&seen| seen == tensor).unwrap_or_else(|| {
                distinct.push(tensor);
                distinct.len() - 1
            })
        };
        let numbers: SmallVec<[usize; 16]> = tensors.iter().map(number).collect();
        if distinct.len() == tensors.len() {
            return self.clone();
        }
        let key = |device: usize| numbers[classes.class_of[device] as usize] as u64;
        let merged = Rc::new(Classes::by_key(classes.class_of.len(), key));
        Self::split(merged, distinct.into_iter().cloned().collect()).like(&self)
    }

    /// Each device takes its value from `choices[choice_of[device]]`.
    pub(crate) fn choose(choices: &[&Self], choice_of: &[u32]) -> Self {
        if let Some(parts) = choices[0].parts() {
            let part = |index: usize| {
                let choices: Vec<_> =
                    choices.iter().filter_map(|c| c.parts()?.get(index)).collect();
                Self::choose(&choices, choice_of)
            };
            return Self::tuple((0..parts.len()).map(part).collect());
        }
        let chosen = |device: usize| choices[choice_of[device] as usize];
        let key = |device: usize| {
            u64::from(choice_of[device]) << 32 | u64::from(chosen(device).class(device))
        };
        let classes = Rc::new(Classes::by_key(choice_of.len(), key));
        let degree = Degree::of_any(choices.iter().map(|choice| choice.degree));
        let joined = Self::from_fn(Some(classes), |device| chosen(device).on(device).clone());
        joined.like(choices[0]).of_degree(degree)
    }
}
