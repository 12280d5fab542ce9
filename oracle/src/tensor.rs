//! One device's tensor: its elements in row-major order. The shape is in the program's types.

use std::rc::Rc;

use shardcheck_ir::{Literal, TensorType};

use crate::number::{Domain, Element};
use crate::offsets::OUTSIDE;
use crate::taint::Taint;

/// Cheap to clone, and never changed.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Tensor {
    /// A word for each element, or two for a complex one.
    words: Rc<[u64]>,
    /// `None` if no element is marked.
    taints: Option<Rc<[Taint]>>,
    complex: bool,
}

fn any_marked(taints: Rc<[Taint]>) -> Option<Rc<[Taint]>> {
    taints.iter().any(|&taint| taint != 0).then_some(taints)
}

/// Cuts each part into `runs` runs, and joins their first runs, then their second, and so on.
fn interleave<T: Copy>(parts: &[&[T]], runs: usize) -> Rc<[T]> {
    let mut joined = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
    for run in 0..runs {
        for part in parts {
            let length = part.len() / runs;
            joined.extend_from_slice(&part[run * length..][..length]);
        }
    }
    joined.into()
}

impl Tensor {
    /// Unmarked elements that are not complex.
    pub(crate) fn from_words(words: Rc<[u64]>) -> Self {
        Self { words, taints: None, complex: false }
    }

    pub(crate) fn from_fn(
        complex: bool,
        length: usize,
        mut element: impl FnMut(usize) -> Element,
    ) -> Self {
        Self::build(complex, length, &mut element)
    }

    fn build(complex: bool, length: usize, element: &mut dyn FnMut(usize) -> Element) -> Self {
        let mut taints = Vec::new();
        let mut next = |index: usize| {
            let element = element(index);
            if element.taint != 0 {
                taints.resize(length, 0);
                taints[index] = element.taint;
            }
            element
        };
        let words = if complex {
            (0..length).map(next).flat_map(|element| [element.re, element.im]).collect()
        } else {
            (0..length).map(|index| next(index).re).collect()
        };
        Self { words, taints: (!taints.is_empty()).then(|| taints.into()), complex }
    }

    pub(crate) fn from_elements(complex: bool, elements: &[Element]) -> Self {
        Self::from_fn(complex, elements.len(), |index| elements[index])
    }

    pub(crate) fn splat(complex: bool, length: usize, element: Element) -> Self {
        if complex || element.taint != 0 {
            return Self::from_fn(complex, length, |_| element);
        }
        Self::from_words(std::iter::repeat_n(element.re, length).collect())
    }

    pub(crate) fn from_literal(literal: &Literal, domain: &Domain) -> Self {
        let words = literal.patterns().iter().map(|&pattern| domain.decode(pattern)).collect();
        let stored = Self { words, taints: None, complex: domain.is_complex() };
        let length = literal.ty().elements();
        if stored.len() == length {
            stored
        } else {
            Self::splat(stored.complex, length, stored.get(0))
        }
    }

    pub(crate) fn to_literal(&self, ty: &TensorType, domain: &Domain) -> Literal {
        let patterns = self.words.iter().map(|&word| domain.encode(word).re).collect();
        Literal::from_patterns(ty.clone(), patterns)
    }

    pub(crate) fn len(&self) -> usize {
        self.words.len() >> usize::from(self.complex)
    }

    pub(crate) fn is_complex(&self) -> bool {
        self.complex
    }

    pub(crate) fn words(&self) -> &[u64] {
        &self.words
    }

    /// Whether `words` is all there is to it.
    pub(crate) fn is_plain(&self) -> bool {
        !self.complex && self.taints.is_none()
    }

    #[inline]
    pub(crate) fn get(&self, index: usize) -> Element {
        let taint = self.taints.as_ref().map_or(0, |taints| taints[index]);
        if self.complex {
            Element { re: self.words[2 * index], im: self.words[2 * index + 1], taint }
        } else {
            Element { re: self.words[index], im: 0, taint }
        }
    }

    pub(crate) fn elements(&self) -> impl Iterator<Item = Element> {
        (0..self.len()).map(|index| self.get(index))
    }

    /// The marks of all elements together.
    #[inline]
    pub(crate) fn taint(&self) -> Taint {
        self.taints.as_ref().map_or(0, |taints| taints.iter().fold(0, |all, taint| all | taint))
    }

    /// The same values, each with the marks that `taint` gives for its index as well.
    pub(crate) fn marked_by(self, taint: impl Fn(usize) -> Taint) -> Self {
        let taints = (0..self.len()).map(|index| self.get(index).taint | taint(index)).collect();
        Self { taints: any_marked(taints), ..self }
    }

    pub(crate) fn marked(self, taint: Taint) -> Self {
        if taint == 0 { self } else { self.marked_by(|_| taint) }
    }

    /// The element at `base` plus each offset, or `fill` for [`OUTSIDE`].
    pub(crate) fn take_or(&self, base: usize, offsets: &[u32], fill: Element) -> Self {
        if self.complex {
            return Self::from_fn(true, offsets.len(), |index| match offsets[index] {
                OUTSIDE => fill,
                offset => self.get(base + offset as usize),
            });
        }
        fn pick<T: Copy>(from: &[T], offsets: &[u32], fill: T) -> Rc<[T]> {
            offsets.iter().map(|&offset| *from.get(offset as usize).unwrap_or(&fill)).collect()
        }
        let base = base.min(self.len());
        let taints = match &self.taints {
            Some(taints) => any_marked(pick(&taints[base..], offsets, fill.taint)),
            None if fill.taint == 0 => None,
            None => any_marked(
                offsets.iter().map(|&at| fill.taint * Taint::from(at == OUTSIDE)).collect(),
            ),
        };
        Self { words: pick(&self.words[base..], offsets, fill.re), taints, complex: false }
    }

    pub(crate) fn take(&self, offsets: &[u32]) -> Self {
        self.take_or(0, offsets, Element::default())
    }

    /// A copy with the elements of `update` at `base` plus each offset.
    pub(crate) fn put(&self, base: usize, offsets: &[u32], update: &Self) -> Self {
        if self.is_plain() && update.is_plain() {
            let mut words: Rc<[u64]> = self.words[..].into();
            let target = Rc::make_mut(&mut words);
            offsets
                .iter()
                .zip(update.words())
                .for_each(|(&at, &word)| target[base + at as usize] = word);
            return Self::from_words(words);
        }
        let mut elements: Vec<_> = self.elements().collect();
        offsets
            .iter()
            .zip(update.elements())
            .for_each(|(&at, new)| elements[base + at as usize] = new);
        Self::from_elements(self.complex, &elements)
    }

    /// Joins along the dimension before which the shapes have `runs` positions.
    pub(crate) fn concatenate(parts: &[&Self], runs: usize) -> Self {
        let words: Vec<_> = parts.iter().map(|part| part.words()).collect();
        let taints = parts.iter().any(|part| part.taints.is_some()).then(|| {
            let of = |part: &&Self| part.elements().map(|element| element.taint).collect();
            let taints: Vec<Vec<Taint>> = parts.iter().map(of).collect();
            interleave(&taints.iter().map(Vec::as_slice).collect::<Vec<_>>(), runs)
        });
        Self { words: interleave(&words, runs), taints, complex: parts[0].complex }
    }

    pub(crate) fn convert(&self, from: &Domain, to: &Domain) -> Self {
        let same_words = from.kind == to.kind && from.reals == to.reals && !to.is_integer();
        if from.element == to.element || same_words {
            return self.clone();
        }
        Self::from_fn(to.is_complex(), self.len(), |index| from.convert(to, self.get(index)))
    }
}
