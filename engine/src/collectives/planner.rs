//! Plans reshards between any two layouts, and remembers the plans.

use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::SdyCollective;
use shardcheck_ir::{Axes, Dims, Mesh};

use super::search::{Plan, search};
use crate::axes;
use crate::grid::Grid;
use crate::layout::{Layout, nests};

pub(crate) struct Planner {
    meshes: Vec<Mesh>,
    plans: RefCell<FxHashMap<(Dims, Layout, Layout), Rc<Plan>>>,
}

impl Planner {
    pub(crate) fn new(meshes: &[Mesh]) -> Self {
        Self { meshes: meshes.to_vec(), plans: RefCell::default() }
    }

    pub(super) fn plan(&self, shape: &[usize], from: &Layout, to: &Layout) -> Rc<Plan> {
        let mut plans = self.plans.borrow_mut();
        plans
            .entry((shape.into(), from.clone(), to.clone()))
            .or_insert_with(|| Rc::new(plan(shape, from, to, &self.meshes)))
            .clone()
    }

    /// The elements that a device receives.
    pub(crate) fn cost(&self, shape: &[usize], from: &Layout, to: &Layout) -> usize {
        if is_slice(shape, from, to) { 0 } else { self.plan(shape, from, to).cost }
    }

    /// No more than `cost`, and far quicker: a last collective gives at least a whole piece.
    pub(crate) fn least_cost(&self, shape: &[usize], from: &Layout, to: &Layout) -> usize {
        let may_be_free = !to.unreduced.is_empty() || to.mesh.is_some() && to.mesh != from.mesh;
        if may_be_free || is_slice(shape, from, to) { 0 } else { to.volume(shape) }
    }
}

/// Whether every device holds its new piece already.
fn is_slice(shape: &[usize], from: &Layout, to: &Layout) -> bool {
    let mut dims = from.dims.iter().zip(&to.dims).zip(shape);
    let same_sums = from.unreduced == to.unreduced && from.reduction == to.reduction;
    from.mesh.is_none()
        || from.mesh == to.mesh
            && same_sums
            && dims.all(|((own, goal), &size)| axes::is_prefix(own, goal) && nests(size, own, goal))
}

fn plan(shape: &[usize], from: &Layout, to: &Layout, meshes: &[Mesh]) -> Plan {
    if shape.contains(&0) || from == to {
        return Plan { steps: vec![(None, to.clone())], cost: 0 };
    }
    // Only a slice takes a whole tensor from another mesh, or from none.
    let whole = Layout::replicated(shape.len());
    let onto_target = (None, Layout { mesh: to.mesh, ..whole.clone() });
    let (Some(source), Some(target)) = (from.mesh, to.mesh.filter(|_| from.mesh != to.mesh)) else {
        let mut plan = search(shape, from, to);
        if from.mesh.is_none()
            && !matches!(plan.steps[..], [(Some(SdyCollective::AllSlice(_)), _), ..])
        {
            plan.steps.insert(0, onto_target);
        }
        return plan;
    };
    let mut through_whole = search(shape, from, &whole);
    through_whole.steps.push(onto_target);
    through_whole.steps.extend(search(shape, &whole, to).steps);

    // Or reach the same split on the source's mesh, and then change the order of the devices.
    let source = Grid(&meshes[source.0 as usize]);
    let target = Grid(&meshes[target.0 as usize]);
    let translate = |parts: &Axes| source.translate(parts, target);
    let Some((dims, unreduced)) =
        to.dims.iter().map(translate).collect::<Option<_>>().zip(translate(&to.unreduced))
    else {
        return through_whole;
    };
    let mut direct =
        search(shape, from, &Layout::new(from.mesh, dims, axes::sorted(unreduced), to.reduction));
    if source.0.device_ids == target.0.device_ids {
        direct.steps.push((None, to.clone()));
    } else {
        if direct.steps.pop_if(|(last, _)| *last == Some(SdyCollective::Permute)).is_none() {
            direct.cost += to.volume(shape);
        }
        direct.steps.push((Some(SdyCollective::Permute), to.clone()));
    }
    if direct.cost <= through_whole.cost { direct } else { through_whole }
}
