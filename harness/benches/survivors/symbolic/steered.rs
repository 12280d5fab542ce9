//! The ops in which data decides where elements go. Where a promise is broken, or an order is left
//! open, an element is an unknown function of the operands.

use std::collections::{BTreeSet, HashMap};

use shardcheck_ir::ops::{Gather, Scatter};
use shardcheck_ir::{ElementType, Op, OpKind};

use super::Reading;
use super::device::{Device, MOST_TERMS, Tensor, indices, offset, others, picked, rows, window_at};
use super::floats::Float;
use super::terms::{Term, Terms};

/// The element at an index that is within bounds.
fn pick(terms: &mut Terms, tensor: &[Term], shape: &[usize], index: &[Term]) -> Term {
    let Some((&at, rest)) = index.split_first() else { return tensor[0] };
    let (least, greatest) = terms.range(at);
    let stride = tensor.len() / shape[0];
    let part = |terms: &mut Terms, at: i128| {
        pick(terms, &tensor[at as usize * stride..][..stride], &shape[1..], rest)
    };
    let last = part(terms, greatest);
    (least..greatest).fold(last, |otherwise, value| {
        let (is_it, element) = (terms.is(at, value), part(terms, value));
        terms.choice(is_it, element, otherwise)
    })
}

fn shifted(terms: &mut Terms, starts: &[Term], by: &[usize]) -> Vec<Term> {
    let add = |(&start, &by): (&Term, &usize)| {
        let by = terms.constant(by as i128);
        terms.add(start, by)
    };
    starts.iter().zip(by).map(add).collect()
}

fn clamped(terms: &mut Terms, starts: &[Term], shape: &[usize], sizes: &[usize]) -> Vec<Term> {
    (0..shape.len())
        .map(|dim| terms.clamp(starts[dim], (0, shape[dim].saturating_sub(sizes[dim]) as i128)))
        .collect()
}

fn all_equal(terms: &mut Terms, these: &[Term], those: &[Term]) -> Term {
    these.iter().zip(those).fold(terms.constant(1), |all, (&a, &b)| {
        let equal = terms.equal(a, b);
        terms.and(all, equal)
    })
}

/// From a comparator's two answers about a pair: whether the first strictly goes first, and whether
/// their order is open. Stability settles a tie only under a strict comparator.
fn order(terms: &mut Terms, [this, that]: [Term; 2], is_stable: bool) -> (Term, Term) {
    let mirrored = |terms: &Terms, a: Term, b: Term| {
        terms.compared(a).filter(|&[x, y]| terms.compared(b) == Some([y, x]))
    };
    if let Some([x, y]) = mirrored(terms, this, that) {
        return (this, if is_stable { terms.constant(0) } else { terms.equal(x, y) });
    }
    if let Some((after, before)) = terms.negated(this).zip(terms.negated(that))
        && let Some([x, y]) = mirrored(terms, after, before)
    {
        return (before, terms.equal(x, y));
    }
    (this, if is_stable { terms.and(this, that) } else { terms.equal(this, that) })
}

/// A gather's dimension numbers, or a scatter's under a gather's names.
struct Windows<'a> {
    numbers: Gather,
    operand: &'a [usize],
    indices: (&'a [usize], &'a [Term]),
}

impl Windows<'_> {
    /// The index vector at an index into the dimensions that do not hold it, and its batch.
    fn vector(&self, at: &[usize]) -> (Vec<Term>, Vec<usize>) {
        let ((shape, terms), dim) = (self.indices, self.numbers.index_vector_dim);
        let index = |component: usize| {
            let mut index = at.to_vec();
            index.splice(dim..dim, (dim < shape.len()).then_some(component));
            index
        };
        let components = 0..self.numbers.start_index_map.len();
        let vector = components.map(|it| terms[offset(shape, &index(it))]).collect();
        (vector, picked(&index(0), &self.numbers.start_indices_batching_dims))
    }

    /// For an element of the gathered tensor: its window's start, and its place from there.
    fn locate(&self, terms: &mut Terms, index: &[usize]) -> (Vec<Term>, Vec<usize>) {
        let numbers = &self.numbers;
        let (vector, batch) =
            self.vector(&picked(index, &others(index.len(), &[&numbers.offset_dims])));
        let mut starts = vec![terms.constant(0); self.operand.len()];
        numbers.start_index_map.iter().zip(vector).for_each(|(&dim, start)| starts[dim] = start);
        let spanned =
            others(starts.len(), &[&numbers.collapsed_slice_dims, &numbers.operand_batching_dims]);
        let within = picked(index, &numbers.offset_dims);
        let parts = [(&spanned[..], &within[..]), (&numbers.operand_batching_dims, &batch)];
        let place = super::device::placed(starts.len(), &parts);
        (starts, place)
    }

    /// Whether they are promised to be sorted and, within some batch, are not.
    fn are_unsorted(&self, terms: &mut Terms) -> Term {
        let shape = self.indices.0;
        let shape = picked(shape, &others(shape.len(), &[&[self.numbers.index_vector_dim]]));
        let (mut last, mut descents) = (HashMap::new(), Vec::new());
        for (vector, batch) in
            indices(&shape).filter(|_| self.numbers.indices_are_sorted).map(|it| self.vector(&it))
        {
            let mut by_dimension = Vec::from_iter(self.numbers.start_index_map.iter().zip(vector));
            by_dimension.sort_unstable();
            let vector = Vec::from_iter(by_dimension.into_iter().map(|it| it.1));
            let Some(previous) = last.insert(batch, vector.clone()) else { continue };
            descents.push(vector.iter().zip(previous).rev().fold(
                terms.constant(0),
                |later, (&a, b)| {
                    let (equal, less) = (terms.equal(a, b), terms.less(a, b));
                    terms.choice(equal, later, less)
                },
            ));
        }
        terms.any(&descents)
    }
}

impl Device<'_> {
    /// `results`, unless a promise `is_broken`.
    fn promised(
        &mut self,
        op: &Op,
        operands: &[Tensor],
        is_broken: Term,
        results: Vec<Tensor>,
    ) -> Option<Vec<Tensor>> {
        if self.scalars.terms.value(is_broken) == Some(0) {
            return Some(results);
        }
        let any = self.opaque(op, operands)?;
        let terms = &mut self.scalars.terms;
        let either = |(any, kept): (&Tensor, &Tensor)| {
            any.iter()
                .zip(kept.iter())
                .map(|(&any, &kept)| terms.choice(is_broken, any, kept))
                .collect()
        };
        Some(any.iter().zip(&results).map(either).collect())
    }

    fn scatter(&mut self, op: &Op, it: &Scatter, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        let count = op.results.len();
        let shape = |which: usize| self.function.ty(op.operands[which]).shape();
        let (whole, updates) = (shape(0), shape(count + 1));
        let numbers = Gather {
            offset_dims: it.update_window_dims.clone(),
            collapsed_slice_dims: it.inserted_window_dims.clone(),
            operand_batching_dims: it.input_batching_dims.clone(),
            start_indices_batching_dims: it.scatter_indices_batching_dims.clone(),
            start_index_map: it.scatter_dims_to_operand_dims.clone(),
            index_vector_dim: it.index_vector_dim,
            indices_are_sorted: it.indices_are_sorted,
            ..Gather::default()
        };
        let reach: usize = picked(whole, &numbers.start_index_map).iter().product();
        (reach * operands[count + 1].len() <= MOST_TERMS).then_some(())?;
        let windows =
            Windows { numbers, operand: whole, indices: (shape(count), &operands[count]) };
        let spanned = others(whole.len(), &[&it.inserted_window_dims, &it.input_batching_dims]);
        let mut window = vec![1; whole.len()];
        spanned
            .iter()
            .zip(&it.update_window_dims)
            .for_each(|(&dim, &own)| window[dim] = updates[own]);
        let mut results = Vec::from_iter(operands[..count].iter().map(|it| it.to_vec()));
        let mut broken = vec![windows.are_unsorted(&mut self.scalars.terms)];
        let mut is_taken = vec![self.scalars.terms.constant(0); operands[0].len()];
        for (number, index) in indices(updates).enumerate() {
            let terms = &mut self.scalars.terms;
            let (starts, place) = windows.locate(terms, &index);
            let target = shifted(terms, &starts, &place);
            let mut counts = terms.constant(1);
            if self.scalars.reading == Reading::WholeWindows {
                let inside = clamped(terms, &starts, whole, &window);
                counts = all_equal(terms, &starts, &inside);
            }
            let first = Vec::from_iter(target.iter().map(|&it| terms.range(it).0.max(0)));
            let span =
                |dim: usize| (terms.range(target[dim]).1 + 1).min(whole[dim] as i128) - first[dim];
            for step in
                indices(&Vec::from_iter((0..whole.len()).map(|dim| span(dim).max(0) as usize)))
            {
                let terms = &mut self.scalars.terms;
                let at = Vec::from_iter(
                    first.iter().zip(step).map(|(&first, step)| first as usize + step),
                );
                let there = Vec::from_iter(at.iter().map(|&it| terms.constant(it as i128)));
                let (hits, at) = (all_equal(terms, &target, &there), offset(whole, &at));
                let hits = terms.and(counts, hits);
                if it.unique_indices {
                    broken.push(terms.and(hits, is_taken[at]));
                    is_taken[at] = terms.or(hits, is_taken[at]);
                }
                let current = results.iter().map(|it| it[at]);
                let arguments = Vec::from_iter(
                    current.chain(operands[count + 1..].iter().map(|it| it[number])),
                );
                for (result, new) in
                    results.iter_mut().zip(self.region(&op.regions[0], &arguments)?)
                {
                    result[at] = self.scalars.terms.choice(hits, new, result[at]);
                }
            }
        }
        let is_broken = self.scalars.terms.any(&broken);
        self.promised(op, operands, is_broken, results.into_iter().map(Into::into).collect())
    }

    /// Sorts the rows of `columns` by counting what goes before each. `less` compares two places.
    fn sort_row(
        &mut self,
        op: &Op,
        columns: &[(Vec<Term>, ElementType)],
        less: &[Vec<Term>],
        is_stable: bool,
    ) -> Vec<Vec<Term>> {
        let digest = self.digest(columns.iter().flat_map(|it| it.0.iter().copied()));
        let outcome = self.outcome(op, digest);
        let length = less.len();
        let terms = &mut self.scalars.terms;
        let pairs = (0..length).map(|i| {
            (0..length).map(|j| order(terms, [less[i][j], less[j][i]], is_stable)).collect()
        });
        let pairs: Vec<Vec<_>> = pairs.collect();
        let rank = |i: usize| {
            (0..length).filter(|&j| j != i).fold(terms.constant(0), |rank, j| {
                let is_before = if j < i { terms.not(pairs[i][j].0) } else { pairs[j][i].0 };
                terms.add(rank, is_before)
            })
        };
        let ranks = Vec::from_iter((0..length).map(rank));
        let mut sorted = Vec::new();
        for (which, (column, element)) in columns.iter().enumerate() {
            let terms = &mut self.scalars.terms;
            let is_open = |i: usize| {
                let rival = |j: usize| {
                    let differs = terms.differ(column[i], column[j]);
                    terms.and(pairs[i][j].1, differs)
                };
                let rivals = Vec::from_iter((0..length).map(rival));
                terms.any(&rivals)
            };
            let is_open = Vec::from_iter((0..length).map(is_open));
            let at = |position: usize| {
                let any = self.element(outcome, [which, position], *element);
                let terms = &mut self.scalars.terms;
                let [doubt, kept] = [&is_open, column].map(|values| {
                    (1..length).fold(values[0], |otherwise, i| {
                        let is_it = terms.is(ranks[i], position as i128);
                        terms.choice(is_it, values[i], otherwise)
                    })
                });
                terms.choice(doubt, any, kept)
            };
            sorted.push((0..length).map(at).collect());
        }
        sorted
    }

    fn sort(
        &mut self,
        op: &Op,
        operands: &[Tensor],
        dimension: usize,
        is_stable: bool,
    ) -> Option<Vec<Tensor>> {
        let (from, to) = (self.ty(op.operands[0])?, self.ty(op.results[0])?);
        (from.elements() * from.shape[dimension] <= MOST_TERMS).then_some(())?;
        let mut results = vec![vec![Term(0); to.elements()]; op.results.len()];
        for (row, targets) in
            rows(&from.shape, &[dimension]).iter().zip(rows(&to.shape, &[dimension]))
        {
            let column = |(which, &result): (usize, _)| {
                let element = |(place, &at): (usize, &usize)| match operands.get(which) {
                    Some(operand) => operand[at],
                    None => self.scalars.terms.constant(place as i128),
                };
                Some((row.iter().enumerate().map(element).collect(), self.ty(result)?.element))
            };
            let columns = op.results.iter().enumerate().map(column).collect::<Option<Vec<_>>>()?;
            let mut less = |i: usize, j: usize| match op.kind {
                OpKind::TopK { largest: true, .. } => {
                    Some(self.scalars.terms.less(operands[0][j], operands[0][i]))
                }
                OpKind::TopK { .. } => {
                    Some(self.scalars.terms.less(operands[0][i], operands[0][j]))
                }
                _ => {
                    let pairs = Vec::from_iter(operands.iter().flat_map(|it| [it[i], it[j]]));
                    Some(self.region(&op.regions[0], &pairs)?[0])
                }
            };
            let less = row.iter().map(|&i| row.iter().map(|&j| less(i, j)).collect());
            let less = less.collect::<Option<Vec<_>>>()?;
            for (result, sorted) in
                results.iter_mut().zip(self.sort_row(op, &columns, &less, is_stable))
            {
                targets.iter().zip(sorted).for_each(|(&at, element)| result[at] = element);
            }
            // The greatest is the same whatever the order of the row.
            if let OpKind::TopK { k: 1, largest: true, .. } = op.kind {
                let all = BTreeSet::from_iter(columns[0].0.iter().copied());
                results[0][targets[0]] =
                    all.into_iter().reduce(|a, b| self.scalars.terms.max(a, b))?;
            }
        }
        Some(results.into_iter().map(Into::into).collect())
    }

    /// `None` for another op, or one with too many terms.
    pub fn steered(&mut self, op: &Op, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        let shape = |which: usize| self.function.ty(op.operands[which]).shape();
        let result = self.ty(op.results[0])?;
        let scalars = |first: usize| Vec::from_iter(operands[first..].iter().map(|it| it[0]));
        let terms = &mut self.scalars.terms;
        let tensor: Tensor = match &op.kind {
            OpKind::DynamicSlice => {
                let starts = clamped(terms, &scalars(1), shape(0), &result.shape);
                let element = |at: Vec<usize>| {
                    let index = shifted(terms, &starts, &at);
                    pick(terms, &operands[0], shape(0), &index)
                };
                indices(&result.shape).map(element).collect()
            }
            OpKind::DynamicUpdateSlice => {
                let starts = clamped(terms, &scalars(2), shape(0), shape(1));
                let element = |(at, &old): (Vec<usize>, &Term)| {
                    let back = |(&at, &start): (&usize, &Term)| {
                        let at = terms.constant(at as i128);
                        terms.subtract(at, start)
                    };
                    let place = Vec::from_iter(at.iter().zip(&starts).map(back));
                    let inside = clamped(terms, &place, shape(1), &vec![1; at.len()]);
                    let is_new = all_equal(terms, &place, &inside);
                    let new = pick(terms, &operands[1], shape(1), &inside);
                    terms.choice(is_new, new, old)
                };
                (!operands[1].is_empty()).then_some(())?;
                indices(&result.shape).zip(operands[0].iter()).map(element).collect()
            }
            OpKind::Gather(it) => {
                let reach: usize = picked(shape(0), &it.start_index_map).iter().product();
                (reach * result.elements() <= 8 * MOST_TERMS && !operands[0].is_empty())
                    .then_some(())?;
                let windows = Windows {
                    numbers: Gather::clone(it),
                    operand: shape(0),
                    indices: (shape(1), &operands[1]),
                };
                let element = |at: Vec<usize>| {
                    let (starts, place) = windows.locate(terms, &at);
                    let starts = clamped(terms, &starts, shape(0), &it.slice_sizes);
                    let index = shifted(terms, &starts, &place);
                    pick(terms, &operands[0], shape(0), &index)
                };
                let gathered = indices(&result.shape).map(element).collect();
                let is_broken = windows.are_unsorted(terms);
                return self.promised(op, operands, is_broken, vec![gathered]);
            }
            OpKind::SelectAndScatter { window } => {
                let mut sums = vec![operands[2][0]; result.elements()];
                let mut is_open = vec![terms.constant(0); sums.len()];
                for (position, &source) in indices(shape(1)).zip(operands[1].iter()) {
                    let inside = Vec::from_iter(
                        window_at(window, shape(0), &position).into_iter().flatten(),
                    );
                    let Some(&first) = inside.first() else { continue };
                    let mut best = [operands[0][first], self.scalars.terms.constant(first as i128)];
                    for &at in &inside[1..] {
                        let next = [operands[0][at], self.scalars.terms.constant(at as i128)];
                        let keeps = self.region(&op.regions[0], &[best[0], next[0]])?[0];
                        best = [0, 1]
                            .map(|part| self.scalars.terms.choice(keeps, best[part], next[part]));
                    }
                    let terms = &mut self.scalars.terms;
                    // A NaN is not ordered, and an infinity ties with what implementations pad with.
                    let doubts = Float::of(result.element).map_or(Vec::new(), |float| {
                        let is_finite = float.is_finite(terms, best[0]);
                        let infinite = terms.not(is_finite);
                        inside
                            .iter()
                            .map(|&at| terms.is(operands[0][at], float.nan()))
                            .chain([infinite])
                            .collect()
                    });
                    let doubt = terms.any(&doubts);
                    for at in inside {
                        let sum = self.region(&op.regions[1], &[source, sums[at]])?[0];
                        if sum != sums[at] {
                            is_open[at] = self.scalars.terms.or(is_open[at], doubt);
                        }
                        let is_it = self.scalars.terms.is(best[1], at as i128);
                        sums[at] = self.scalars.terms.choice(is_it, sum, sums[at]);
                    }
                }
                let choice = self.choice(op);
                let element = |at: usize| {
                    let any = self.element(choice, [0, at], result.element);
                    self.scalars.terms.choice(is_open[at], any, sums[at])
                };
                (0..sums.len()).map(element).collect()
            }
            OpKind::Scatter(it) => return self.scatter(op, it, operands),
            &OpKind::Sort { dimension, is_stable } => {
                return self.sort(op, operands, dimension, is_stable);
            }
            &OpKind::TopK { is_stable, .. } => {
                return self.sort(op, operands, result.rank() - 1, is_stable);
            }
            _ => return None,
        };
        Some(vec![tensor])
    }
}
