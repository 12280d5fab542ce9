//! Functions of whole slices, such as a sort of each row, of which nothing is known but that equal
//! slices give equal results. And the comparison of two tensors.

use shardcheck_ir::ElementType;

use super::{Algebra, FLAT, Function};
use crate::affine::{Affine, Cut, Int, Ints};
use crate::claim::{Claim, Kind, Monoid, Symbol};
use crate::precision::Precision;
use crate::stop::Stop;
use crate::table::Window;
use crate::tensor::Tensor;

/// How a tensor is cut into slices.
pub struct Sliced {
    /// With the devices first.
    pub shape: Ints,
    pub element: ElementType,
    /// Its dimension along each batch dimension. Without one, the slices share it.
    pub batch_dims: Vec<Option<usize>>,
}

impl Sliced {
    fn own_dims(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.shape.len()).filter(|&dim| !self.batch_dims.contains(&Some(dim)))
    }

    pub fn slice_shape(&self) -> Ints {
        self.own_dims().map(|dim| self.shape[dim]).collect()
    }
}

impl Algebra {
    /// One element for each point of `batch`, which stands for all that `claim_of` gives over
    /// `slice`, each in its place. A place may stay empty.
    pub fn pack(
        &mut self,
        batch: &[Int],
        slice: &[Int],
        mut claim_of: impl FnMut(&[Affine], &[Int]) -> Result<Option<Claim>, Cut>,
    ) -> Result<Tensor, Stop> {
        let shape = [batch, slice].concat();
        let kind = Kind::Fold(Monoid::Collection);
        let packed = self.fold(
            &shape,
            batch.len(),
            Monoid::Collection,
            Precision::EXACT,
            |algebra, window| {
                let at = window.coordinates(&shape)?;
                let Some(claim) = claim_of(&at, window.counts)? else {
                    return Ok(Claim::new(kind, []));
                };
                let mut term = algebra.seal(claim, window)?.into_term();
                term.forms.push(Affine::from_digits(&at[batch.len()..], slice));
                Ok(Claim::new(kind, [term]))
            },
        )?;
        self.sealed(&packed)
    }

    /// The function that `text` describes, of one element of each of `operands`.
    pub fn call_on(
        &mut self,
        text: &str,
        batch: &[Int],
        operands: &[Tensor],
        element: ElementType,
    ) -> Result<Tensor, Stop> {
        let operator = self.operator(Function::Opaque(text.into()), element, &[element]);
        self.tabulate(batch, |algebra, window| {
            let claims =
                operands.iter().map(|it| it.under(window)).collect::<Result<Vec<_>, _>>()?;
            let call = algebra.apply(operator, claims, window)?;
            Ok(algebra.name(call, window)?.rounded(Precision::of(element)))
        })
    }

    /// A value that has a slice for each element of `from`, and that depends on nothing else.
    fn derived(&mut self, from: u32, which: usize, slice: &[Int], element: ElementType) -> u32 {
        if let Some(&known) = self.projections.get(&(from, which)) {
            return known;
        }
        let shape = [&self.values[from as usize].shape[..], slice].concat();
        let value = self.new_value(&shape, element);
        self.values[value as usize].skeleton = self.values[from as usize].skeleton;
        self.projections.insert((from, which), value);
        value
    }

    /// Zero, or NaN if the factor is not finite. Every zero of a convolution's padding gives the
    /// same one, so it is no element of the op's own products.
    pub fn times_zero(&mut self, factor: Claim, window: &Window) -> Result<Option<Claim>, Cut> {
        let mut factor = self.seal(factor, window)?;
        match &mut factor.terms[0].symbol {
            Symbol::Value(value) => {
                *value = self.derived(*value, usize::MAX, &[], ElementType::F64);
                self.values[*value as usize].skeleton = FLAT;
                self.values[*value as usize].is_times_zero = true;
            }
            Symbol::Lost { skeleton, .. } => *skeleton = skeleton.and(Some(FLAT)),
            _ => return Ok(None),
        }
        Ok(Some(factor))
    }

    /// Result `which` of the `calls` of a function of slices.
    pub fn project(
        &mut self,
        calls: &Tensor,
        which: usize,
        result: &Sliced,
    ) -> Result<Tensor, Stop> {
        let slice = result.slice_shape();
        let size = slice.iter().product();
        self.tabulate(&result.shape, |algebra, window| {
            let at = window.coordinates(&result.shape)?;
            let batch: Vec<_> = result
                .batch_dims
                .iter()
                .map(|dim| dim.map(|dim| at[dim].clone()).unwrap_or_default())
                .collect();
            let call = calls.read(&batch, window.counts)?;
            let Some(Symbol::Value(called)) = call.symbol() else {
                return Ok(Claim::of(match call.symbol() {
                    Some(lost @ Symbol::Lost { .. }) => lost,
                    _ => Symbol::UNKNOWN,
                }));
            };
            let value = algebra.derived(called, which, &slice, result.element);
            let within: Vec<_> = result.own_dims().map(|dim| at[dim].clone()).collect();
            let index =
                call.terms[0].index().times(size).plus(&Affine::from_digits(&within, &slice));
            Ok(Claim::element(Symbol::Value(value), index).rounded(Precision::of(result.element)))
        })
    }

    /// One element for each call of the function that `text` describes, which is once for each
    /// point of `batch`.
    pub fn call_on_slices(
        &mut self,
        text: &str,
        batch: &[Int],
        operands: &[(Tensor, Sliced)],
        results: &[Sliced],
    ) -> Result<Tensor, Stop> {
        let mut packs = Vec::new();
        for (tensor, sliced) in operands {
            packs.push(self.pack(batch, &sliced.slice_shape(), |at, counts| {
                let mut coordinates = vec![Affine::default(); sliced.shape.len()];
                let dims = sliced.batch_dims.iter().copied().chain(sliced.own_dims().map(Some));
                for (dim, coordinate) in dims.zip(at) {
                    dim.into_iter().for_each(|dim| coordinates[dim] = coordinate.clone());
                }
                tensor.read(&coordinates, counts).map(Some)
            })?);
        }
        let all = operands.iter().map(|(_, sliced)| sliced).chain(results);
        let types: Vec<_> = all.map(|sliced| (sliced.slice_shape(), sliced.element)).collect();
        self.call_on(&format!("{text} {types:?}"), batch, &packs, ElementType::Bool)
    }

    /// Zero where `actual` is proved to be `expected`, and else what it is instead: padding, or lost.
    pub fn difference(
        &mut self,
        actual: Claim,
        expected: Claim,
        window: &Window,
    ) -> Result<Claim, Cut> {
        if actual == expected && actual.is_definite() {
            return Ok(Claim::integer(0));
        }
        let actual = self.seal(actual, window)?;
        let expected = self.seal(expected, window)?;
        let [held, wanted] = [&actual, &expected].map(|claim| &claim.terms[0]);
        let symbol = match (held.symbol, wanted.symbol) {
            (_, Symbol::Padding | Symbol::Lost { .. }) => Symbol::UNKNOWN,
            (Symbol::Padding, _) => Symbol::Padding,
            (Symbol::Lost { skeleton, .. }, _) if skeleton == self.skeleton_of(wanted.symbol) => {
                held.symbol
            }
            (Symbol::Lost { .. }, _) => held.symbol.without_skeleton(),
            _ if held.number() == Some(0.0) && wanted.number() == Some(0.0) => {
                return Ok(Claim::integer(0));
            }
            _ if held == wanted && actual.precision.covers(expected.precision) => {
                return Ok(Claim::integer(0));
            }
            _ => {
                // A miss speaks of its first corner, so that must be one that differs.
                let apart = held.index().minus(wanted.index());
                if held.symbol == wanted.symbol
                    && apart.base == 0
                    && let Some(variable) = apart.widest(window.counts)
                {
                    return Err(Cut::at(variable, 1));
                }
                self.miss(actual, Some(expected), window)
            }
        };
        Ok(Claim::of(symbol))
    }

    pub fn are_equal(&mut self, a: &Tensor, b: &Tensor) -> Result<bool, Stop> {
        let differences = self.tabulate_like(a, |algebra, window| {
            algebra.difference(a.under(window)?, b.under(window)?, window)
        })?;
        Ok(differences.all(Claim::is_definite))
    }

    /// Whether all devices are proved to hold the same.
    pub fn is_uniform(&mut self, tensor: &Tensor) -> Result<bool, Stop> {
        let flat = tensor.reshaped(&[tensor.shape[0], tensor.shape[1..].iter().product()]);
        let first =
            self.rearrange(&flat, &flat.shape, |at| vec![Affine::default(), at[1].clone()])?;
        self.are_equal(&flat, &first)
    }
}
