//! What an op makes of one device's tensors, element by element.

use std::collections::HashMap;
use std::rc::Rc;

use shardcheck_ir::ops::{BinaryOp, Dot, Precision, Routine, WindowDim};
use shardcheck_ir::{ElementType, Function, Op, OpKind, Region, TensorType, Value};

use super::scalars::Scalars;
use super::terms::Term;

pub type Tensor = Rc<[Term]>;
/// Each value on each device.
pub type Frame = HashMap<Value, Vec<Tensor>>;

/// An op with more terms than this is taken as an unknown function of its operands.
pub const MOST_TERMS: usize = 60_000;

/// In row-major order.
pub fn indices(shape: &[usize]) -> impl Iterator<Item = Vec<usize>> + '_ {
    (0..shape.iter().product()).map(move |mut offset: usize| {
        let mut index = vec![0; shape.len()];
        for (at, &size) in index.iter_mut().zip(shape).rev() {
            (*at, offset) = (offset % size, offset / size);
        }
        index
    })
}

pub fn offset(shape: &[usize], index: &[usize]) -> usize {
    shape.iter().zip(index).fold(0, |offset, (size, at)| offset * size + at)
}

pub fn others(rank: usize, taken: &[&[usize]]) -> Vec<usize> {
    (0..rank).filter(|dim| taken.iter().all(|dims| !dims.contains(dim))).collect()
}

pub fn picked(all: &[usize], dims: &[usize]) -> Vec<usize> {
    dims.iter().map(|&dim| all[dim]).collect()
}

/// The index that has each list's coordinates along that list's dimensions.
pub fn placed(rank: usize, parts: &[(&[usize], &[usize])]) -> Vec<usize> {
    let mut index = vec![0; rank];
    parts
        .iter()
        .flat_map(|(dims, at)| dims.iter().zip(*at))
        .for_each(|(&dim, &at)| index[dim] = at);
    index
}

/// For each index along the other dimensions, the offsets along `dims`.
pub fn rows(shape: &[usize], dims: &[usize]) -> Vec<Vec<usize>> {
    let rest = others(shape.len(), &[dims]);
    let (outer, inner) = (picked(shape, &rest), picked(shape, dims));
    let row = |at: Vec<usize>| {
        indices(&inner)
            .map(|it| offset(shape, &placed(shape.len(), &[(&rest, &at), (dims, &it)])))
            .collect()
    };
    indices(&outer).map(row).collect()
}

/// Where one place of a window lies in an operand of this size; `None` in its padding.
fn windowed(window: &WindowDim, size: usize, position: usize, place: usize) -> Option<usize> {
    let dilated = (position * window.stride + place * window.window_dilation) as i64;
    let at = usize::try_from(dilated - window.padding_low).ok()?;
    Some(at / window.base_dilation).filter(|&it| at % window.base_dilation == 0 && it < size)
}

/// The offsets under the window at `position`.
pub fn window_at(window: &[WindowDim], shape: &[usize], position: &[usize]) -> Vec<Option<usize>> {
    let offset = |place: Vec<usize>| {
        let dims = 0..shape.len();
        let index = dims.map(|dim| windowed(&window[dim], shape[dim], position[dim], place[dim]));
        Some(offset(shape, &index.collect::<Option<Vec<_>>>()?))
    };
    indices(&Vec::from_iter(window.iter().map(|dim| dim.size))).map(offset).collect()
}

/// Those of the elements at one place in each result.
pub fn unzip(count: usize, rows: Vec<Vec<Term>>) -> Vec<Tensor> {
    (0..count).map(|which| rows.iter().map(|row| row[which]).collect()).collect()
}

pub struct Device<'a> {
    pub scalars: &'a mut Scalars,
    pub function: &'a Function,
    pub frame: &'a Frame,
    pub number: usize,
    /// Whether a dot of the default precision rounds its operands to bf16, as it may.
    pub is_coarse: bool,
}

impl<'a> Device<'a> {
    pub fn ty(&self, value: Value) -> Option<&'a TensorType> {
        self.function.ty(value).as_tensor()
    }

    /// Runs a reducer or a comparator.
    pub fn region(&mut self, region: &Region, arguments: &[Term]) -> Option<Vec<Term>> {
        let mut own = Vec::from_iter(
            region.arguments.iter().zip(arguments).map(|it| (*it.0, Tensor::from([*it.1]))),
        );
        let (frame, number) = (self.frame, self.number);
        let get = |own: &[(Value, Tensor)], value: &Value| {
            let found = own.iter().find(|it| it.0 == *value).map(|it| &it.1);
            found.or_else(|| Some(&frame.get(value)?[number])).cloned()
        };
        for op in &region.ops {
            let operands =
                op.operands.iter().map(|it| get(&own, it)).collect::<Option<Vec<_>>>()?;
            own.extend(op.results.iter().copied().zip(self.run(op, &operands)?));
        }
        region.returns.iter().map(|it| Some(get(&own, it)?[0])).collect()
    }

    /// A name for all of these, from which an unknown function of them can be made.
    pub fn digest(&mut self, all: impl IntoIterator<Item = Term>) -> Term {
        let start = self.scalars.terms.constant(0);
        all.into_iter()
            .fold(start, |it, next| self.scalars.unknown("digest", &[it, next], ElementType::U64))
    }

    /// A name for what `op` makes of the elements that `digest` stands for.
    pub fn outcome(&mut self, op: &Op, digest: Term) -> Term {
        let types = Vec::from_iter(op.operands.iter().map(|&it| self.function.ty(it)));
        let name = format!("{:?} {:?} {types:?}", op.kind, op.regions);
        self.scalars.unknown(&name, &[digest], ElementType::U64)
    }

    /// A name for what this run of `op` gives where the specification leaves that open. The right
    /// program is right whatever comes there, so also with the other's choice.
    pub fn choice(&mut self, op: &Op) -> Term {
        let place = format!("{} {:?} {}", self.function.name, op.results, self.number);
        let turn = self.scalars.turns.entry(place.clone()).or_default();
        *turn += 1;
        let turn = self.scalars.terms.constant(*turn as i128);
        self.scalars.unknown(&place, &[turn], ElementType::U64)
    }

    /// Element `at` of result `which` of an outcome.
    pub fn element(
        &mut self,
        outcome: Term,
        [which, at]: [usize; 2],
        element: ElementType,
    ) -> Term {
        let place = self.scalars.terms.constant((at << 8 | which) as i128);
        self.scalars.unknown("element", &[outcome, place], element)
    }

    /// The results, as an unknown function of all that the op takes.
    pub fn opaque(&mut self, op: &Op, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        let captured =
            op.captures().into_iter().map(|it| Some(self.frame.get(&it)?[self.number].clone()));
        let all = operands.iter().cloned().map(Some).chain(captured).collect::<Option<Vec<_>>>()?;
        let digest = self.digest(all.iter().flat_map(|it| it.iter().copied()));
        let outcome = self.outcome(op, digest);
        let result = |which: usize| {
            let ty = self.ty(op.results[which])?;
            Some(
                (0..ty.elements())
                    .map(|at| self.element(outcome, [which, at], ty.element))
                    .collect(),
            )
        };
        (0..op.results.len()).map(result).collect()
    }

    fn fold(&mut self, op: &Op, operands: &[Tensor], row: &[Option<usize>]) -> Option<Vec<Term>> {
        let (inputs, inits) = operands.split_at(op.results.len());
        let start = Vec::from_iter(inits.iter().map(|it| it[0]));
        row.iter().try_fold(start.clone(), |sums, at| {
            let next = at.map_or(start.clone(), |at| inputs.iter().map(|it| it[at]).collect());
            self.region(&op.regions[0], &[sums, next].concat())
        })
    }

    /// The sum of products of a dot or a convolution.
    fn products(&mut self, op: &Op, pairs: impl Iterator<Item = [Term; 2]>) -> Option<Term> {
        let to = self.ty(op.results[0])?.element;
        let from = [self.ty(op.operands[0])?.element, self.ty(op.operands[1])?.element];
        let (precision, algorithm) = match &op.kind {
            OpKind::Dot(dot) => (dot.precision_config, dot.algorithm),
            OpKind::Convolution(it) => (it.precision_config, None),
            _ => return None,
        };
        let named = |ty: shardcheck_ir::ops::PrecisionType| ElementType::from_name(ty.name());
        let (coarse, summed) = match algorithm {
            Some(it) if it.num_primitive_operations == 1 => (
                [named(it.precision_types[0])?, named(it.precision_types[1])?],
                named(it.accumulation_type)?,
            ),
            Some(_) => return None,
            None if self.is_coarse && precision == [Precision::Default; 2] && to.is_float() => {
                ([ElementType::BF16; 2], to)
            }
            None => (from, to),
        };
        let scalars = &mut *self.scalars;
        let mut sum = scalars.terms.constant(0);
        for pair in pairs {
            let [a, b] = [0, 1].map(|side| {
                let rounded = scalars.convert(pair[side], from[side], coarse[side]);
                scalars.convert(rounded, coarse[side], summed)
            });
            let product = scalars.binary(BinaryOp::Multiply, a, b, summed);
            sum = scalars.binary(BinaryOp::Add, sum, product, summed);
        }
        Some(scalars.convert(sum, summed, to))
    }

    fn dot(&mut self, op: &Op, dot: &Dot, operands: &[Tensor]) -> Option<Tensor> {
        let sides = [
            (&dot.lhs_batching_dimensions, &dot.lhs_contracting_dimensions),
            (&dot.rhs_batching_dimensions, &dot.rhs_contracting_dimensions),
        ];
        let shapes = [&self.ty(op.operands[0])?.shape, &self.ty(op.operands[1])?.shape];
        let free = [0, 1].map(|side| others(shapes[side].len(), &[sides[side].0, sides[side].1]));
        let (result, inner) = (self.ty(op.results[0])?, picked(shapes[0], sides[0].1));
        let is_long = result.elements() * inner.iter().product::<usize>() > MOST_TERMS;
        let mut digests = HashMap::new();
        let element = |index: Vec<usize>| {
            let (batch, rest) = index.split_at(sides[0].0.len());
            let own = [&rest[..free[0].len()], &rest[free[0].len()..]];
            let row = |side: usize| {
                let index = |at: Vec<usize>| {
                    let parts = [
                        (&sides[side].0[..], batch),
                        (&free[side], own[side]),
                        (sides[side].1, &at),
                    ];
                    operands[side][offset(shapes[side], &placed(shapes[side].len(), &parts))]
                };
                Vec::from_iter(indices(&inner).map(index))
            };
            if !is_long {
                return self.products(op, row(0).into_iter().zip(row(1)).map(Into::into));
            }
            let both = [0, 1].map(|side| {
                *digests
                    .entry((side, [batch, own[side]].concat()))
                    .or_insert_with(|| self.digest(row(side)))
            });
            Some(self.scalars.unknown(
                &format!("{dot:?} {}", self.is_coarse),
                &both,
                result.element,
            ))
        };
        indices(&result.shape).map(element).collect()
    }

    fn convolution(&mut self, op: &Op, operands: &[Tensor]) -> Option<Tensor> {
        let OpKind::Convolution(it) = &op.kind else { return None };
        let [lhs, rhs, result] =
            [op.operands[0], op.operands[1], op.results[0]].map(|it| self.function.ty(it).shape());
        let (inputs, outputs) =
            (rhs[it.kernel_input_feature_dimension], result[it.output_feature_dimension]);
        let sizes = [&picked(rhs, &it.kernel_spatial_dimensions)[..], &[inputs]].concat();
        let zero = self.scalars.terms.constant(0);
        let element = |index: Vec<usize>| {
            let output = index[it.output_feature_dimension];
            let [feature_group, batch_group] = [it.feature_group_count, it.batch_group_count]
                .map(|groups| output / (outputs / groups));
            let batch =
                batch_group * result[it.output_batch_dimension] + index[it.output_batch_dimension];
            let pair = |place: Vec<usize>| {
                let (place, input) = (&place[..it.window.len()], place[it.window.len()]);
                let along = |(dim, window): (usize, &WindowDim)| {
                    let place =
                        if window.reversed { window.size - 1 - place[dim] } else { place[dim] };
                    let position = index[it.output_spatial_dimensions[dim]];
                    windowed(window, lhs[it.input_spatial_dimensions[dim]], position, place)
                };
                let dims = [it.input_batch_dimension, it.input_feature_dimension];
                let left =
                    it.window.iter().enumerate().map(along).collect::<Option<Vec<_>>>().map(|at| {
                        let parts = [
                            (&it.input_spatial_dimensions[..], &at[..]),
                            (&dims, &[batch, feature_group * inputs + input]),
                        ];
                        operands[0][offset(lhs, &placed(lhs.len(), &parts))]
                    });
                let dims = [it.kernel_input_feature_dimension, it.kernel_output_feature_dimension];
                let parts = [(&it.kernel_spatial_dimensions[..], place), (&dims, &[input, output])];
                [left.unwrap_or(zero), operands[1][offset(rhs, &placed(rhs.len(), &parts))]]
            };
            self.products(op, indices(&sizes).map(pair))
        };
        indices(result).map(element).collect()
    }

    /// `None` if the op is not modelled.
    pub fn run(&mut self, op: &Op, operands: &[Tensor]) -> Option<Vec<Tensor>> {
        if let Some(Routine::TopK { k, largest, is_stable }) = self.function.routine(op) {
            let kind = OpKind::TopK { k, largest, is_stable };
            return self.run(&Op::new(kind, &op.operands, &op.results), operands);
        }
        let result = self.ty(*op.results.first()?)?;
        let count = op.results.len();
        let shapes = Vec::from_iter(op.operands.iter().map(|&it| self.function.ty(it).shape()));
        let moved = |from: &dyn Fn(Vec<usize>) -> Vec<usize>| {
            indices(&result.shape)
                .map(|index| operands[0][offset(shapes[0], &from(index))])
                .collect()
        };
        let dims = || 0..result.rank();
        let folds = !op.regions.is_empty() && op.kind != OpKind::Map;
        let tensor: Tensor = match &op.kind {
            OpKind::SelectAndScatter { .. }
                if self.ty(op.operands[0])?.element != result.element =>
            {
                return None;
            }
            OpKind::SelectAndScatter { .. } => return self.steered(op, operands),
            _ if folds && self.ty(op.operands[0])?.element != result.element => {
                return self.opaque(op, operands);
            }
            OpKind::Reshape => return Some(operands.to_vec()),
            OpKind::Constant(it) => {
                (0..result.elements()).map(|at| self.scalars.literal(it, at)).collect()
            }
            OpKind::PartitionId => [self.scalars.terms.constant(self.number as i128)].into(),
            &OpKind::Iota { iota_dimension } => indices(&result.shape)
                .map(|index| {
                    let at = self.scalars.terms.constant(index[iota_dimension] as i128);
                    self.scalars.convert(at, ElementType::I64, result.element)
                })
                .collect(),
            OpKind::BroadcastInDim { broadcast_dimensions } => moved(&|index| {
                picked(&index, broadcast_dimensions)
                    .iter()
                    .zip(shapes[0])
                    .map(|(at, size)| at % size)
                    .collect()
            }),
            OpKind::Transpose { permutation } => {
                moved(&|index| placed(index.len(), &[(permutation, &index)]))
            }
            OpKind::Reverse { dimensions } => moved(&|mut index| {
                dimensions.iter().for_each(|&dim| index[dim] = shapes[0][dim] - 1 - index[dim]);
                index
            }),
            OpKind::Slice(it) => moved(&|at| {
                dims().map(|dim| it.start_indices[dim] + at[dim] * it.strides[dim]).collect()
            }),
            OpKind::Pad(pad) => {
                let window = Vec::from_iter(dims().map(|dim| WindowDim {
                    padding_low: pad.edge_padding_low[dim],
                    base_dilation: pad.interior_padding[dim] + 1,
                    ..WindowDim::of_size(1)
                }));
                let element = |at: Vec<usize>| {
                    window_at(&window, shapes[0], &at)[0]
                        .map_or(operands[1][0], |it| operands[0][it])
                };
                indices(&result.shape).map(element).collect()
            }
            &OpKind::Concatenate { dimension } => concatenate(operands, &result.shape[..dimension]),
            OpKind::Dot(dot) => self.dot(op, dot, operands)?,
            OpKind::Convolution(_) if result.elements() * operands[1].len() < 8 * MOST_TERMS => {
                self.convolution(op, operands)?
            }
            OpKind::Reduce { dimensions } => {
                let fold = |row: Vec<usize>| {
                    self.fold(op, operands, &Vec::from_iter(row.into_iter().map(Some)))
                };
                return Some(unzip(
                    count,
                    rows(shapes[0], dimensions).into_iter().map(fold).collect::<Option<_>>()?,
                ));
            }
            OpKind::ReduceWindow { window } => {
                let fold =
                    |at: Vec<usize>| self.fold(op, operands, &window_at(window, shapes[0], &at));
                return Some(unzip(
                    count,
                    indices(&result.shape).map(fold).collect::<Option<_>>()?,
                ));
            }
            OpKind::Map => {
                let apply = |at| {
                    self.region(
                        &op.regions[0],
                        &Vec::from_iter(operands.iter().map(|it: &Tensor| it[at])),
                    )
                };
                return Some(unzip(
                    count,
                    (0..result.elements()).map(apply).collect::<Option<_>>()?,
                ));
            }
            kind if kind.is_elementwise()
                || *kind == OpKind::BitcastConvert && shapes[0] == &result.shape[..] =>
            {
                let types = [self.ty(*op.operands.last()?)?.element, result.element];
                let apply = |at: usize| {
                    self.scalars.apply(
                        kind,
                        &Vec::from_iter(operands.iter().map(|it| it[at % it.len()])),
                        types,
                    )
                };
                (0..result.elements()).map(apply).collect()
            }
            _ => return self.steered(op, operands).or_else(|| self.dense(op, operands)),
        };
        Some(vec![tensor])
    }
}

/// Along the dimension that follows those of `outer`.
pub fn concatenate(parts: &[Tensor], outer: &[usize]) -> Tensor {
    let runs: usize = outer.iter().product();
    let run =
        |at: usize| parts.iter().flat_map(move |it| &it[at * it.len() / runs..][..it.len() / runs]);
    (0..runs).flat_map(run).copied().collect()
}
