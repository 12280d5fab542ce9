//! Changes the length of a dimension, and of all that depend on it.
//!
//! Dimensions that must have one length form a *class*. Once a class or an attribute has changed,
//! each op fits its other lengths and attributes to it, until nothing moves.

use std::collections::HashMap;

use shardcheck_ir::ops::{Collective, FftType, Gather, WindowDim};
use shardcheck_ir::{
    Dims, Function, Literal, Module, Op, OpKind, Sharding, TensorType, Type, Value,
};

use super::Choice;
use super::ties::{Dimension, Ties, as_gather, others, reshape_groups};
use crate::legality::shards;

/// A change that has not settled after this many walks is given up.
const MAX_WALKS: usize = 6;

pub(super) struct Lengths {
    /// By function and value, the class of each dimension.
    pub classes: Vec<Vec<Dims>>,
    /// By class.
    pub now: Vec<usize>,
    before: Vec<usize>,
    frozen: Vec<bool>,
}

fn root(parents: &mut [usize], mut node: usize) -> usize {
    while parents[node] != node {
        (parents[node], node) = (parents[parents[node]], parents[node]);
    }
    node
}

impl Lengths {
    pub(super) fn of(module: &Module) -> Self {
        let mut before = Vec::new();
        let mut number = |ty: &Type| {
            before.extend(ty.shape());
            (before.len() - ty.shape().len()..before.len()).collect::<Dims>()
        };
        let mut classes: Vec<Vec<_>> = (module.functions.iter())
            .map(|function| function.values.iter().map(|value| number(&value.ty)).collect())
            .collect();
        let mut parents = Vec::from_iter(0..before.len());
        let mut fixed = Vec::new();
        let mut groups = HashMap::new();
        for (function, nodes) in module.functions.iter().zip(&classes) {
            let mut join = |these: &[usize], those: &[usize]| {
                for (&a, &b) in these.iter().zip(those) {
                    let a = root(&mut parents, a);
                    parents[a] = root(&mut parents, b);
                }
            };
            function.body.walk(&mut |op| {
                let values = op.operands.iter().chain(&op.results);
                let Some(ties) = Ties::of(function, op) else {
                    return fixed.extend(values.flat_map(|value| nodes[value.index()].clone()));
                };
                for [(a, i), (b, j)] in ties.pairs {
                    join(&[nodes[a.index()][i]], &[nodes[b.index()][j]]);
                }
                if let OpKind::Call { callee } = op.kind {
                    let body = &module.function(callee).body;
                    for (outer, inner) in values.zip(body.arguments.iter().chain(&body.returns)) {
                        join(&nodes[outer.index()], &classes[callee.0 as usize][inner.index()]);
                    }
                } else if let OpKind::ShardingGroup { group_id } = op.kind {
                    let member = &nodes[op.operands[0].index()];
                    join(member, groups.entry(group_id).or_insert_with(|| member.clone()));
                }
            });
        }
        let mut frozen = vec![false; before.len()];
        fixed.into_iter().for_each(|node| frozen[root(&mut parents, node)] = true);
        classes.iter_mut().flatten().flatten().for_each(|node| *node = root(&mut parents, *node));
        Self { classes, now: before.clone(), before, frozen }
    }

    /// Those that may change, the longest first.
    pub(super) fn free_classes(&self) -> Vec<usize> {
        let mut all: Vec<_> = self.classes.iter().flatten().flatten().copied().collect();
        all.retain(|&class| !self.frozen[class]);
        all.sort_unstable_by_key(|&class| (std::cmp::Reverse(self.now[class]), class));
        all.dedup();
        all
    }

    /// Makes the program fit the lengths as they are now, and its own attributes.
    pub(super) fn apply(mut self, module: &mut Module) -> Option<()> {
        for _ in 0..MAX_WALKS {
            let start = self.now.clone();
            let mut fits = true;
            for (index, function) in module.functions.iter_mut().enumerate() {
                let mut body = std::mem::take(&mut function.body);
                let mut fitter = Fitter { lengths: &mut self, index, function };
                body.walk_mut(&mut |op| fits &= fitter.fit(op).is_some());
                function.body = body;
            }
            if !fits || start == self.now {
                return fits.then(|| self.write(module));
            }
        }
        None
    }

    fn write(&self, module: &mut Module) {
        for (function, classes) in module.functions.iter_mut().zip(&self.classes) {
            for (value, classes) in function.values.iter_mut().zip(classes) {
                if let Type::Tensor(ty) = &mut value.ty {
                    ty.shape = classes.iter().map(|&class| self.now[class]).collect();
                }
            }
            retype(function, cropped);
        }
    }
}

/// Gives a function's results and constants the types that its values now have.
pub(super) fn retype(function: &mut Function, convert: impl Fn(&Literal, &TensorType) -> Literal) {
    for (result, value) in function.results.iter_mut().zip(&function.body.returns) {
        result.ty = function.values[value.index()].ty.clone();
    }
    function.body.walk_mut(&mut |op| {
        if let OpKind::Constant(literal) = &mut op.kind
            && let Type::Tensor(ty) = &function.values[op.results[0].index()].ty
            && ty != literal.ty()
        {
            *literal = convert(literal, ty);
        }
    });
}

/// The leading corner of a constant; where it must grow, it repeats.
fn cropped(literal: &Literal, ty: &TensorType) -> Literal {
    if literal.is_splat() {
        return Literal::from_patterns(ty.clone(), literal.patterns().to_vec());
    }
    let mut offsets = vec![0];
    for (&old, &new) in literal.ty().shape.iter().zip(&ty.shape) {
        offsets =
            offsets.iter().flat_map(|row| (0..new).map(move |at| row * old + at % old)).collect();
    }
    let parts = 1 + usize::from(ty.element.is_complex());
    let patterns = offsets.iter().flat_map(|at| &literal.patterns()[at * parts..][..parts]);
    Literal::from_patterns(ty.clone(), patterns.copied().collect())
}

struct Fitter<'a> {
    lengths: &'a mut Lengths,
    index: usize,
    /// Its types are still the old ones.
    function: &'a Function,
}

fn padded(length: usize, interior: usize, edges: i64) -> Option<usize> {
    (length + length.saturating_sub(1) * interior).checked_add_signed(edges as isize)
}

impl Fitter<'_> {
    fn class(&self, (value, dim): Dimension) -> usize {
        self.lengths.classes[self.index][value.index()][dim]
    }

    fn rank(&self, value: Value) -> usize {
        self.function.ty(value).shape().len()
    }

    fn get(&self, dimension: Dimension) -> usize {
        self.lengths.now[self.class(dimension)]
    }

    fn set(&mut self, dimension: Dimension, length: usize) -> Option<()> {
        let class = self.class(dimension);
        let may = length == self.lengths.now[class] || length > 0 && !self.lengths.frozen[class];
        may.then(|| self.lengths.now[class] = length)
    }

    fn within(&mut self, part: Dimension, whole: Dimension) -> Option<()> {
        self.set(part, self.get(part).min(self.get(whole)))
    }

    /// `whole` is `count` times `part`.
    fn times(&mut self, whole: Dimension, part: Dimension, count: usize) -> Option<()> {
        let part_changed = self.get(part) != self.lengths.before[self.class(part)];
        match part_changed || !self.get(whole).is_multiple_of(count) {
            true => self.set(whole, self.get(part) * count),
            false => self.set(part, self.get(whole) / count.max(1)),
        }
    }

    fn windows(&mut self, input: Dimension, window: &WindowDim, output: Dimension) -> Option<()> {
        let edges = window.padding_low + window.padding_high;
        let base = padded(self.get(input), window.base_dilation - 1, edges).unwrap_or(0);
        let room = base.checked_sub(padded(window.size, window.window_dilation - 1, 0)?);
        self.set(output, room.map_or(0, |room| room / window.stride + 1))
    }

    /// An index vector that has grown shorter loses its last components.
    fn components(&self, map: &mut Dims, vector: Dimension) {
        if vector.1 < self.rank(vector.0) {
            map.truncate(self.get(vector));
        }
    }

    fn slices(&mut self, gather: &mut Gather, operand: Value, slices: Value) -> Option<()> {
        let dropped = [&gather.collapsed_slice_dims[..], &gather.operand_batching_dims];
        for (dim, &offset) in
            others(self.rank(operand), &dropped).into_iter().zip(&gather.offset_dims)
        {
            self.within((slices, offset), (operand, dim))?;
            if let Some(size) = gather.slice_sizes.get_mut(dim) {
                *size = self.get((slices, offset));
            }
        }
        Some(())
    }

    fn reshape(&mut self, sides: [Value; 2]) -> Option<()> {
        for group in reshape_groups(sides.map(|value| self.function.ty(value).shape())) {
            let dims = |side: usize| group[side].iter().map(move |&dim| (sides[side], dim));
            let products =
                [0, 1].map(|side| dims(side).map(|dim| self.get(dim)).product::<usize>());
            let side = usize::from(products[1] > products[0]);
            let more = products[side];
            let fewer = products[1 - side];
            let dim = dims(side).find(|&dim| (self.get(dim) * fewer).is_multiple_of(more))?;
            self.set(dim, self.get(dim) * fewer / more)?;
        }
        Some(())
    }

    fn fit(&mut self, op: &mut Op) -> Option<()> {
        let Some(&y) = op.results.first() else { return Some(()) };
        let x = op.operands.first().copied().unwrap_or(y);
        if op.operands.iter().chain(&op.results).any(|&value| self.function.ty(value).is_opaque()) {
            return Some(());
        }
        let mut dims = 0..self.rank(x);
        match &mut op.kind {
            OpKind::Reshape => self.reshape([x, y]),
            OpKind::Slice(slice) => dims.try_for_each(|dim| {
                let length = self.get((x, dim));
                let stride = slice.strides[dim];
                self.set((y, dim), self.get((y, dim)).min(length.div_ceil(stride)))?;
                let start = &mut slice.start_indices[dim];
                let limit = &mut slice.limit_indices[dim];
                if *limit > length || (*limit - *start).div_ceil(stride) != self.get((y, dim)) {
                    let reach = padded(self.get((y, dim)), stride - 1, 0)?;
                    *start = (*start).min(length - reach);
                    *limit = *start + reach;
                }
                Some(())
            }),
            OpKind::Pad(pad) => dims.try_for_each(|dim| {
                let edges = pad.edge_padding_low[dim] + pad.edge_padding_high[dim];
                self.set((y, dim), padded(self.get((x, dim)), pad.interior_padding[dim], edges)?)
            }),
            &mut OpKind::Concatenate { dimension } => {
                let sum = op.operands.iter().map(|&part| self.get((part, dimension))).sum();
                self.set((y, dimension), sum)
            }
            OpKind::DynamicSlice => dims.try_for_each(|dim| self.within((y, dim), (x, dim))),
            OpKind::DynamicUpdateSlice => {
                dims.try_for_each(|dim| self.within((op.operands[1], dim), (x, dim)))
            }
            OpKind::Gather(gather) => {
                self.components(
                    &mut gather.start_index_map,
                    (op.operands[1], gather.index_vector_dim),
                );
                self.slices(gather, x, y)
            }
            OpKind::Scatter(scatter) => {
                let vector = (op.operands[op.results.len()], scatter.index_vector_dim);
                self.components(&mut scatter.scatter_dims_to_operand_dims, vector);
                self.slices(&mut as_gather(scatter), x, *op.operands.last()?)
            }
            OpKind::ReduceWindow { window } => {
                dims.try_for_each(|dim| self.windows((x, dim), &window[dim], (y, dim)))
            }
            OpKind::SelectAndScatter { window } => {
                dims.try_for_each(|dim| self.windows((x, dim), &window[dim], (op.operands[1], dim)))
            }
            OpKind::Convolution(conv) => {
                let kernel = op.operands[1];
                let features = (kernel, conv.kernel_input_feature_dimension);
                self.times((x, conv.input_feature_dimension), features, conv.feature_group_count)?;
                let batch = (y, conv.output_batch_dimension);
                self.times((x, conv.input_batch_dimension), batch, conv.batch_group_count)?;
                conv.window.iter_mut().enumerate().try_for_each(|(at, window)| {
                    window.size = self.get((kernel, conv.kernel_spatial_dimensions[at]));
                    let output = (y, conv.output_spatial_dimensions[at]);
                    self.windows((x, conv.input_spatial_dimensions[at]), window, output)
                })
            }
            OpKind::TopK { k, .. } => {
                let last = dims.last()?;
                self.within((y, last), (x, last)).map(|()| *k = self.get((y, last)))
            }
            OpKind::Fft { fft_type, fft_length } => {
                let (signal, spectrum) = if *fft_type == FftType::Irfft { (y, x) } else { (x, y) };
                *fft_length = dims
                    .skip(self.rank(x) - fft_length.len())
                    .map(|dim| self.get((signal, dim)))
                    .collect();
                match fft_type {
                    FftType::Fft | FftType::Ifft => Some(()),
                    _ => self.set((spectrum, self.rank(x) - 1), fft_length.last()? / 2 + 1),
                }
            }
            OpKind::Collective(Collective::AllReduce { .. }) => Some(()),
            OpKind::Collective(_) => dims.try_for_each(|dim| {
                let [from, to] = [x, y].map(|value| self.function.ty(value).shape()[dim].max(1));
                let (whole, part) = if from > to { (x, y) } else { (y, x) };
                self.times((whole, dim), (part, dim), from.max(to) / from.min(to))
            }),
            OpKind::ManualComputation(manual) => {
                let body = &op.regions[0];
                let function = self.function;
                let outputs = op.results.iter().filter_map(|&value| function.sharding(value));
                let shardings = manual.in_shardings.iter().chain(outputs);
                let outer = op.operands.iter().chain(&op.results);
                let sides = outer.zip(body.arguments.iter().chain(&body.returns));
                sides.zip(shardings).try_for_each(|((&outer, &inner), sharding): (_, &Sharding)| {
                    sharding.dims.iter().enumerate().try_for_each(|(dim, split)| {
                        let mut axes = split.axes.clone();
                        axes.retain(|part| {
                            manual.manual_axes.iter().any(|it| it.axis == part.axis)
                        });
                        self.times((outer, dim), (inner, dim), shards(&axes))
                    })
                })
            }
            _ => Some(()),
        }
    }
}

const CREEPING: usize = 512;
const LONG: usize = 4096;

/// Shortens all long dimensions at one stroke. Each check of a vast program is slow, and so is
/// each on the way down.
pub(super) fn scale_down(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let mut lengths = Lengths::of(module);
    let mut long = lengths.free_classes();
    long.retain(|&class| lengths.now[class] > LONG);
    // Most meshes divide these.
    let short = choice.among([24, 48, 240].into_iter().filter(|_| !long.is_empty()))?;
    long.into_iter().for_each(|class| lengths.now[class] = short - lengths.now[class] % 2);
    lengths.apply(module)
}

pub(super) fn shorten(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let mut lengths = Lengths::of(module);
    let shorter = lengths.free_classes().into_iter().flat_map(|class| {
        let length = lengths.now[class];
        let mut tries = vec![1, 2, 3, 4, 6, 8, length / 2];
        // A fault that needs a threshold of size would be crept up on one element at a time.
        let strides = if length <= CREEPING { [1, 2] } else { [length / 4, length / 8] };
        tries.extend(strides.map(|stride| length.saturating_sub(stride)));
        tries.retain(|&shorter| (1..length).contains(&shorter));
        tries.sort_unstable();
        tries.dedup();
        tries.into_iter().map(move |shorter| (class, shorter))
    });
    let (class, length) = choice.among(shorter)?;
    lengths.now[class] = length;
    lengths.apply(module)
}
