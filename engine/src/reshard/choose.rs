//! Chooses the axes of each of an op's factors: those that cost least to reach.

use shardcheck_ir::{
    Axes, Definitions, DimFactors, FactorKind, MeshId, Op, OpKind, Reduction, ShardingRule,
};
use smallvec::SmallVec;

use crate::axes::{self, count};
use crate::collectives::Planner;
use crate::halo;
use crate::layout::Layout;
use crate::rewrite::combiner;

/// More combinations than this are not tried.
const MAX_TRIALS: usize = 4096;

type Choice = SmallVec<[Axes; 6]>;

/// What is known of one operand or result.
pub(super) struct Tensor<'a> {
    pub shape: &'a [usize],
    /// What propagation decided.
    pub propagated: Layout,
    /// The layouts in which an operand exists; none if it can be made in any for free.
    pub available: Vec<&'a Layout>,
}

pub(super) struct Chooser<'a> {
    pub op: &'a Op,
    pub values: &'a Definitions<'a>,
    pub rule: &'a ShardingRule,
    pub planner: &'a Planner,
    /// Operands, then results.
    pub tensors: &'a [Tensor<'a>],
    /// Axes along which the op is applied to partial sums, which no factor may use.
    pub carried: Axes,
}

/// Compared in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    elements: usize,
    reshards: usize,
    /// The elements of all pieces, for the work that a device does.
    work: usize,
}

impl<'a> Chooser<'a> {
    fn mappings(&self) -> impl Iterator<Item = &'a Vec<DimFactors>> + Clone + use<'a> {
        self.rule.operands.iter().chain(&self.rule.results)
    }

    /// The layouts in which the op takes its operands and gives its results.
    pub(super) fn choose(&self) -> Vec<Layout> {
        let mut meshes: SmallVec<[MeshId; 2]> =
            self.layouts_seen().filter_map(|(_, layout)| layout.mesh).collect();
        meshes.sort_unstable();
        meshes.dedup();
        if meshes.is_empty() {
            return self.tensors.iter().map(|tensor| tensor.propagated.clone()).collect();
        }
        self.shortcut().unwrap_or_else(|| self.search(&meshes))
    }

    /// Only the factors of the first result that need no communication, as `wanted` has them.
    pub(super) fn follow_result(&self, wanted: &Layout) -> Vec<Layout> {
        let mut choice = self.read(self.rule.operands.len(), wanted);
        choice
            .iter_mut()
            .zip(&self.rule.factors)
            .filter(|(_, factor)| factor.kind != FactorKind::PassThrough)
            .for_each(|(axes, _)| axes.clear());
        if !self.is_contiguous(&choice) {
            choice.iter_mut().for_each(|axes| axes.clear());
        }
        self.layouts(wanted.mesh, &choice)
    }

    fn layouts_seen(&self) -> impl Iterator<Item = (usize, &'a Layout)> + Clone + use<'a> {
        let tensors = self.tensors.iter().enumerate().rev();
        tensors.flat_map(|(index, tensor)| {
            tensor
                .available
                .iter()
                .copied()
                .chain([&tensor.propagated])
                .map(move |layout| (index, layout))
        })
    }

    /// Whether a tensor splits a factor that needs replication, and so must be resharded whatever is chosen.
    pub(super) fn is_incompatible(&self, tensor: usize) -> bool {
        let needs_replication = |dim: &DimFactors| {
            self.rule.factors[usize::from(dim[0])].kind == FactorKind::NeedReplication
        };
        let dims = self.mappings().nth(tensor).into_iter().flatten();
        dims.zip(&self.current(tensor).dims)
            .any(|(dim, axes)| !axes.is_empty() && needs_replication(dim))
    }

    fn current(&self, tensor: usize) -> &'a Layout {
        self.tensors[tensor].available.last().copied().unwrap_or(&self.tensors[tensor].propagated)
    }

    /// Where one of a unary op's two tensors must be resharded anyway, the other stays as it is.
    pub(super) fn shortcut(&self) -> Option<Vec<Layout>> {
        if (self.rule.operands.len(), self.rule.results.len()) != (1, 1)
            || self.is_incompatible(0) == self.is_incompatible(1)
        {
            return None;
        }
        let stays = usize::from(self.is_incompatible(0));
        let choice = self.read(stays, self.current(stays));
        let layouts = self.layouts(self.current(stays).mesh, &choice);
        (layouts[stays] == *self.current(stays) && self.is_contiguous(&choice)).then_some(layouts)
    }

    /// Whether the last shard of a factor may be short.
    fn may_pad(&self, factor: usize) -> bool {
        let is_kernel = |dim: &DimFactors| dim[..] == [factor as u16];
        let even_only = match &self.op.kind {
            // A zero in the kernel's padding would turn an infinity in the input into NaN.
            OpKind::Convolution(conv) => conv
                .kernel_spatial_dimensions
                .iter()
                .any(|&dim| is_kernel(&self.rule.operands[1][dim])),
            OpKind::CustomCall { .. } => true,
            _ => false,
        };
        !even_only
            && self
                .mappings()
                .flatten()
                .all(|dim| dim.len() == 1 || !dim.contains(&(factor as u16)))
    }

    /// The axes that one tensor's layout gives to each factor, as far as the factor can take them.
    fn read(&self, tensor: usize, layout: &Layout) -> Choice {
        let mut choice = Choice::from_elem(Axes::new(), self.rule.factors.len());
        for (factors, axes) in self.mappings().nth(tensor).into_iter().flatten().zip(&layout.dims) {
            let mut rest: Axes = axes
                .iter()
                .copied()
                .take_while(|&part| !self.carried.iter().any(|&own| axes::clash(own, part)))
                .collect();
            for factor in factors.iter().map(|&factor| usize::from(factor)) {
                let info = self.rule.factors[factor];
                if info.kind == FactorKind::NeedReplication || rest.is_empty() {
                    break;
                }
                (choice[factor], rest) =
                    match info.size.is_multiple_of(count(&rest)) || self.may_pad(factor) {
                        true => (rest, Axes::new()),
                        false => axes::dividing_prefix(&rest, info.size),
                    };
                if count(&choice[factor]) < info.size {
                    break;
                }
            }
        }
        choice
    }

    /// Whether every factor with axes follows only factors that are split to the full.
    fn is_contiguous(&self, choice: &[Axes]) -> bool {
        let is_full = |&factor: &u16| {
            count(&choice[usize::from(factor)]) == self.rule.factors[usize::from(factor)].size
        };
        self.mappings().flatten().all(|dim| {
            dim.windows(2).all(|pair| {
                is_full(&pair[0]) && !choice[usize::from(pair[0])].is_empty()
                    || choice[usize::from(pair[1])].is_empty()
            })
        })
    }

    /// How partial results combine, if a sharding can say it. Otherwise the op combines them itself.
    fn reduction(&self) -> Option<Reduction> {
        let Some(body) = self.op.regions.first() else { return Some(Reduction::Sum) };
        match combiner(body)?[..] {
            [only] => only.reduction(self.values.tensor(self.op.results[0])?.element),
            _ => None,
        }
    }

    fn partial_axes(&self, choice: &[Axes]) -> Axes {
        choice
            .iter()
            .zip(&self.rule.factors)
            .filter(|(_, factor)| factor.kind == FactorKind::Reduction)
            .flat_map(|(axes, _)| axes.iter().copied())
            .collect()
    }

    fn layouts(&self, mesh: Option<MeshId>, choice: &[Axes]) -> Vec<Layout> {
        let partial = self.partial_axes(choice);
        let reduction = if partial.is_empty() { None } else { self.reduction() };
        let layout = |(tensor, dims): (usize, &Vec<DimFactors>)| {
            let dim = |factors: &DimFactors| {
                axes::joined(
                    factors.iter().flat_map(|&factor| choice[usize::from(factor)].iter().copied()),
                )
            };
            let reduction = reduction.filter(|_| tensor >= self.rule.operands.len());
            let unreduced = axes::sorted(
                partial.iter().filter(|_| reduction.is_some()).chain(&self.carried).copied(),
            );
            Layout::new(
                mesh,
                dims.iter().map(dim).collect(),
                unreduced,
                reduction.unwrap_or_default(),
            )
        };
        self.mappings().enumerate().map(layout).collect()
    }

    /// For each factor: what some tensor has, its prefixes, and those with an axis that has no other place.
    fn candidates(&self, mesh: MeshId) -> Vec<Vec<Axes>> {
        let mut candidates = vec![Vec::<Axes>::new(); self.rule.factors.len()];
        let mut homeless = Axes::new();
        let add = |list: &mut Vec<Axes>, axes: &[_]| {
            list.extend((!list.iter().any(|known| known[..] == *axes)).then(|| axes.into()))
        };
        for (tensor, layout) in self.layouts_seen().filter(|(_, layout)| layout.mesh == Some(mesh))
        {
            let choice = self.read(tensor, layout);
            for (list, axes) in candidates.iter_mut().zip(&choice) {
                (1..=axes.len()).rev().for_each(|length| add(list, &axes[..length]));
            }
            let is_placed = |part| {
                choice
                    .iter()
                    .flatten()
                    .chain(&self.carried)
                    .chain(&homeless)
                    .any(|&own| axes::clash(own, part))
            };
            let unplaced: Axes =
                layout.dims.iter().flatten().copied().filter(|&part| !is_placed(part)).collect();
            homeless.extend(unplaced);
        }
        for (list, factor) in candidates.iter_mut().zip(&self.rule.factors) {
            let bases = [list.first().cloned(), Some(Axes::new())]
                .into_iter()
                .flatten()
                .filter(|_| factor.kind == FactorKind::PassThrough);
            for (base, &part) in
                bases.flat_map(|base| homeless.iter().map(move |part| (base.clone(), part)))
            {
                if factor.size.is_multiple_of(count(&base) * part.size as usize)
                    && !base.iter().any(|&own| axes::clash(own, part))
                {
                    add(list, &axes::joined(base.into_iter().chain([part])));
                }
            }
            list.push(Axes::new());
        }
        candidates
    }

    /// Bounds the cost of each combination of candidates in which no axis is used twice, and plans
    /// the reshards of those that might be the cheapest.
    pub(super) fn search(&self, meshes: &[MeshId]) -> Vec<Layout> {
        let none = Choice::from_elem(Axes::new(), self.rule.factors.len());
        let mut bounded = Vec::new();
        for &mesh in meshes {
            let mut trials = 0;
            self.combine(&self.candidates(mesh), &mut none.clone(), 0, &mut |choice| {
                trials += 1;
                let mut fits_as_is = false;
                if self.is_contiguous(choice) {
                    let layouts = self.layouts(Some(mesh), choice);
                    let bound = self.cost(choice, &layouts, |shape, from, to| {
                        self.planner.least_cost(shape, from, to)
                    });
                    fits_as_is = trials == 1 && (bound.elements, bound.reshards) == (0, 0);
                    bounded.push((bound, choice.to_vec(), layouts));
                }
                trials < MAX_TRIALS && !fits_as_is
            });
        }
        bounded.sort_by_key(|(bound, ..)| *bound);
        let mut best = None::<(Cost, Vec<Layout>)>;
        for (bound, choice, layouts) in bounded {
            if best.as_ref().is_some_and(|(least, _)| *least <= bound) {
                break;
            }
            let cost = if bound.reshards == 0 {
                bound
            } else {
                self.cost(&choice, &layouts, |shape, from, to| self.planner.cost(shape, from, to))
            };
            if best.as_ref().is_none_or(|(least, _)| cost < *least) {
                best = Some((cost, layouts));
            }
        }
        best.map_or_else(|| self.layouts(meshes.first().copied(), &none), |(_, layouts)| layouts)
    }

    /// `visit` and this function say whether to go on.
    fn combine(
        &self,
        candidates: &[Vec<Axes>],
        choice: &mut Choice,
        factor: usize,
        visit: &mut impl FnMut(&[Axes]) -> bool,
    ) -> bool {
        let Some(own) = candidates.get(factor) else { return visit(choice) };
        own.iter().all(|axes| {
            let taken = choice[..factor]
                .iter()
                .flatten()
                .any(|&used| axes.iter().any(|&part| axes::clash(used, part)));
            choice[factor].clone_from(axes);
            taken || self.combine(candidates, choice, factor + 1, visit)
        })
    }

    fn cost(
        &self,
        choice: &[Axes],
        layouts: &[Layout],
        estimate: impl Fn(&[usize], &Layout, &Layout) -> usize,
    ) -> Cost {
        let mut cost = Cost { elements: 0, reshards: 0, work: 0 };
        let operands = self.rule.operands.len();
        let partial = count(&self.partial_axes(choice));
        for (index, (tensor, layout)) in self.tensors.iter().zip(layouts).enumerate() {
            let volume = layout.volume(tensor.shape);
            cost.work += volume;
            if index >= operands {
                cost.elements += estimate(tensor.shape, layout, &tensor.propagated);
                cost.elements +=
                    if partial > 1 && layout.unreduced.is_empty() { volume * partial } else { 0 };
                cost.reshards += usize::from(*layout != tensor.propagated);
                continue;
            }
            let repeated = (0..index).any(|earlier| {
                self.op.operands[earlier] == self.op.operands[index] && layouts[earlier] == *layout
            });
            if !repeated && !tensor.available.is_empty() && !tensor.available.contains(&layout) {
                cost.elements += tensor
                    .available
                    .iter()
                    .map(|from| estimate(tensor.shape, from, layout))
                    .min()
                    .unwrap_or(0);
                cost.reshards += 1;
            }
            for (dim, axes) in layout.dims.iter().enumerate().filter(|(_, axes)| !axes.is_empty()) {
                let need =
                    halo::need(self.op, |value| self.values.shape(value), index, dim, count(axes));
                cost.elements +=
                    need.map_or(0, |need| (need.traffic() * volume as f64).ceil() as usize);
            }
        }
        cost
    }
}
