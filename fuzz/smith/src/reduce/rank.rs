//! Takes a dimension out of every tensor that has it.

use shardcheck_ir::{Dims, Literal, Module, Op, OpKind, Sharding, Type};

use super::Choice;
use super::lengths::{Lengths, retype};

/// The dimensions that go from one tensor, in order.
struct Gone(Dims);

impl Gone {
    fn renumber_one(&self, dim: &mut usize) {
        *dim -= self.0.iter().filter(|&gone| gone < dim).count();
    }

    /// For a dimension that the op cannot do without.
    fn renumber_needed(&self, dim: &mut usize) -> Option<()> {
        (!self.0.contains(dim)).then(|| self.renumber_one(dim))
    }

    /// For a list of dimension numbers.
    fn renumber(&self, dims: &mut Dims) {
        dims.retain(|dim| !self.0.contains(dim));
        dims.iter_mut().for_each(|dim| self.renumber_one(dim));
    }

    /// For a list with an entry for each dimension.
    fn remove<T, List>(&self, list: &mut List)
    where
        List: Default + IntoIterator<Item = T> + FromIterator<T>,
    {
        let entries = std::mem::take(list).into_iter().enumerate();
        *list = entries.filter(|(dim, _)| !self.0.contains(dim)).map(|(_, entry)| entry).collect();
    }

    fn unshard(&self, sharding: Option<&mut Sharding>) {
        sharding.into_iter().for_each(|sharding| self.remove(&mut sharding.dims));
    }
}

fn renumber(op: &mut Op, gone: &[Gone]) -> Option<()> {
    let Some(y) = op.results.first().map(|value| &gone[value.index()]) else { return Some(()) };
    let operands: Vec<_> = op.operands.iter().map(|value| &gone[value.index()]).collect();
    let x = operands.first().copied().unwrap_or(y);
    match &mut op.kind {
        OpKind::Iota { iota_dimension: dim }
        | OpKind::Concatenate { dimension: dim }
        | OpKind::Sort { dimension: dim, .. }
        | OpKind::GetDimensionSize { dimension: dim }
        | OpKind::BatchNorm { feature_index: dim, .. } => x.renumber_needed(dim)?,
        OpKind::BroadcastInDim { broadcast_dimensions } => {
            x.remove(broadcast_dimensions);
            broadcast_dimensions.iter_mut().try_for_each(|dim| y.renumber_needed(dim))?;
        }
        OpKind::Transpose { permutation: dims }
        | OpKind::Reverse { dimensions: dims }
        | OpKind::Reduce { dimensions: dims } => x.renumber(dims),
        OpKind::Slice(slice) => {
            let lists = [&mut slice.start_indices, &mut slice.limit_indices, &mut slice.strides];
            lists.into_iter().for_each(|list| x.remove(list));
        }
        OpKind::Pad(pad) => {
            x.remove(&mut pad.edge_padding_low);
            x.remove(&mut pad.edge_padding_high);
            x.remove(&mut pad.interior_padding);
        }
        kind @ (OpKind::DynamicSlice | OpKind::DynamicUpdateSlice) => {
            let first_start = 1 + usize::from(*kind == OpKind::DynamicUpdateSlice);
            Gone(x.0.iter().map(|dim| first_start + dim).collect()).remove(&mut op.operands);
        }
        OpKind::ReduceWindow { window } | OpKind::SelectAndScatter { window } => x.remove(window),
        OpKind::Dot(dot) => {
            x.renumber(&mut dot.lhs_batching_dimensions);
            x.renumber(&mut dot.lhs_contracting_dimensions);
            operands[1].renumber(&mut dot.rhs_batching_dimensions);
            operands[1].renumber(&mut dot.rhs_contracting_dimensions);
            dot.short_form &= x.0.is_empty() && operands[1].0.is_empty();
        }
        OpKind::Gather(gather) => {
            y.renumber(&mut gather.offset_dims);
            x.renumber(&mut gather.collapsed_slice_dims);
            x.renumber(&mut gather.operand_batching_dims);
            x.renumber(&mut gather.start_index_map);
            x.remove(&mut gather.slice_sizes);
            operands[1].renumber(&mut gather.start_indices_batching_dims);
            operands[1].renumber_needed(&mut gather.index_vector_dim)?;
        }
        OpKind::Scatter(scatter) => {
            let indices = operands[op.results.len()];
            operands.last()?.renumber(&mut scatter.update_window_dims);
            x.renumber(&mut scatter.inserted_window_dims);
            x.renumber(&mut scatter.input_batching_dims);
            x.renumber(&mut scatter.scatter_dims_to_operand_dims);
            indices.renumber(&mut scatter.scatter_indices_batching_dims);
            indices.renumber_needed(&mut scatter.index_vector_dim)?;
        }
        OpKind::Convolution(conv) => {
            let spatial = &conv.input_spatial_dimensions;
            Gone((0..spatial.len()).filter(|&at| x.0.contains(&spatial[at])).collect())
                .remove(&mut conv.window);
            for (gone, letters, spatial) in [
                (
                    x,
                    [&mut conv.input_batch_dimension, &mut conv.input_feature_dimension],
                    &mut conv.input_spatial_dimensions,
                ),
                (
                    operands[1],
                    [
                        &mut conv.kernel_input_feature_dimension,
                        &mut conv.kernel_output_feature_dimension,
                    ],
                    &mut conv.kernel_spatial_dimensions,
                ),
                (
                    y,
                    [&mut conv.output_batch_dimension, &mut conv.output_feature_dimension],
                    &mut conv.output_spatial_dimensions,
                ),
            ] {
                letters.into_iter().try_for_each(|dim| gone.renumber_needed(dim))?;
                gone.renumber(spatial);
            }
        }
        OpKind::ManualComputation(manual) => {
            let inputs = manual.in_shardings.iter_mut().zip(operands);
            inputs.for_each(|(sharding, gone)| gone.unshard(Some(sharding)));
        }
        OpKind::Collective(_) | OpKind::SdyCollective(_) if !x.0.is_empty() => return None,
        _ => {}
    }
    Some(())
}

pub(super) fn drop_dimension(module: &mut Module, choice: &mut Choice) -> Option<()> {
    let mut lengths = Lengths::of(module);
    let class = choice.among(lengths.free_classes())?;
    let classes = lengths.classes.clone();
    lengths.now[class] = 1;
    lengths.apply(module)?;
    let mut fits = true;
    for (function, classes) in module.functions.iter_mut().zip(classes) {
        let of = |dims: &Dims| Gone((0..dims.len()).filter(|&dim| dims[dim] == class).collect());
        let gone: Vec<_> = classes.iter().map(of).collect();
        for (value, gone) in function.values.iter_mut().zip(&gone) {
            gone.unshard(value.sharding.as_mut());
            if let Type::Tensor(ty) = &mut value.ty {
                fits &= gone.0.iter().all(|&dim| ty.shape[dim] == 1);
                gone.remove(&mut ty.shape);
            }
        }
        for (result, value) in function.results.iter_mut().zip(&function.body.returns) {
            gone[value.index()].unshard(result.sharding.as_mut());
        }
        function.body.walk_mut(&mut |op| fits &= renumber(op, &gone).is_some());
        fits.then_some(())?;
        retype(function, |old, ty| Literal::from_patterns(ty.clone(), old.patterns().to_vec()));
    }
    Some(())
}
