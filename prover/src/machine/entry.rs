//! Follows both programs from their arguments, and compares their results.

use std::rc::Rc;

use shardcheck_ir::{Function, Module, PerDevice, Sharding, TensorType, Type};

use super::layout::{Placement, monoid_of};
use super::{Context, Held, Machine, Plan, leaf_types, leaves};
use crate::affine::{Affine, Int};
use crate::algebra::{Algebra, Side};
use crate::claim::{Claim, Symbol};
use crate::devices::Processes;
use crate::precision::Precision;
use crate::stop::Stop;
use crate::tensor::Tensor;

const MISFIT: Stop = Stop::IllFormed("has a signature that does not fit its layouts");

/// A part of a result that is not proved.
#[derive(Clone, Copy, Debug)]
pub struct Doubt {
    pub result: usize,
    /// Padding, or lost.
    pub held: Symbol,
}

fn entry(module: &Module) -> Result<&Function, Stop> {
    Ok(module.function(module.entry().ok_or(Stop::IllFormed("has no entry function"))?))
}

fn argument_types(function: &Function) -> Vec<&Type> {
    function.body.arguments.iter().map(|&value| function.ty(value)).collect()
}

fn result_types(function: &Function) -> Vec<&Type> {
    function.results.iter().map(|result| &result.ty).collect()
}

impl<'m> Machine<'m> {
    pub fn new(algebra: Algebra, source: &'m Module, partition: &PerDevice, plan: Plan) -> Self {
        let devices = partition.layouts.device_count;
        let mesh = partition.layouts.meshes.iter().find(|mesh| mesh.size() == devices);
        let digits = mesh.map(|mesh| mesh.axes.iter().map(|axis| axis.size as Int).collect());
        Self {
            algebra,
            steps: Vec::new(),
            module: source,
            processes: Processes { replicas: 1, partitions: devices },
            device_digits: digits.unwrap_or_else(|| [devices as Int][..].into()),
            plan,
            context: Context::default(),
            literals: Default::default(),
            groups: Default::default(),
            placements: Default::default(),
            loops: Vec::new(),
            functions: Default::default(),
            promises: Default::default(),
            effects: Default::default(),
            fingerprints: Default::default(),
            has_unproved_loop: false,
            has_two_readings: false,
            taken_on_devices: super::top_k::all_taken(&partition.module),
            search: None,
        }
    }

    /// The tensors of one half of the signature, each with its placement, if the pieces have the
    /// types that those give.
    fn placed<'t>(
        &mut self,
        [whole, local]: [Vec<&'t Type>; 2],
        shardings: &[Option<Sharding>],
        partition: &PerDevice,
    ) -> Result<Vec<(&'t TensorType, Rc<Placement>)>, Stop> {
        if shardings.len() != whole.len() || whole.iter().chain(&local).any(|ty| ty.is_opaque()) {
            return Err(MISFIT);
        }
        let mut placed = Vec::new();
        for (ty, sharding) in whole.into_iter().zip(shardings) {
            for ty in leaf_types([ty]) {
                placed.push((
                    ty,
                    self.placement(&ty.shape, sharding.as_ref(), &partition.layouts.meshes)?,
                ));
            }
        }
        let local = leaf_types(local);
        let fits = |((ty, placement), piece): (&(&TensorType, Rc<Placement>), &&TensorType)| {
            ty.element == piece.element && placement.indices.shape == self.spread(&piece.shape)
        };
        (placed.len() == local.len() && placed.iter().zip(&local).all(fits))
            .then_some(placed)
            .ok_or(MISFIT)
    }

    /// An argument as the source has it, and as the devices do.
    fn argument(&mut self, ty: &TensorType, placement: &Placement) -> Result<[Tensor; 2], Stop> {
        let shape = self.spread(&ty.shape);
        let Some((groups, reduction)) = &placement.unreduced else {
            let whole = self.fresh(&shape, ty.element, true)?;
            return Ok([whole.clone(), self.cut(&whole, &placement.indices)?]);
        };
        // The partial values are the unknowns, and the whole is their combination.
        let size = ty.elements() as Int;
        let symbol = Symbol::Value(
            self.algebra.new_value(&[&[groups.size], &shape[1..]].concat(), ty.element),
        );
        let precision = Precision::of(ty.element);
        let part = |index: &Affine, rank: &Affine| {
            Claim::element(symbol, rank.times(size).plus(index)).rounded(precision)
        };
        let loops = [shape[0], size, groups.size];
        let whole = self.algebra.fold(
            &loops,
            2,
            monoid_of(*reduction, ty.element)?,
            precision,
            |_, window| {
                let at = window.coordinates(&loops)?;
                Ok(part(&at[1], &at[2]))
            },
        )?;
        self.algebra.sealed(&whole)?;
        let indices = &placement.indices;
        let pieces = self.algebra.tabulate(&indices.shape, |_, window| {
            let rank = groups.rank(&window.coordinates(&indices.shape)?[0], window.counts)?;
            let index = indices.under(window)?;
            Ok(index.as_affine().map_or_else(|| index.clone(), |index| part(index, &rank)))
        })?;
        Ok([whole.reshaped(&shape), pieces])
    }

    fn run(
        &mut self,
        module: &'m Module,
        side: Side,
        arguments: Vec<Tensor>,
    ) -> Result<Vec<Tensor>, Stop> {
        let devices = self.processes.count();
        let replicas = module.replicas.unwrap_or(1);
        let partitions = devices.checked_div(replicas).filter(|it| it * replicas == devices);
        self.algebra.side = side;
        self.algebra.step = u32::MAX;
        self.processes = Processes {
            replicas,
            partitions: partitions
                .ok_or(Stop::IllFormed("has replicas that do not divide the devices"))?,
        };
        self.module = module;
        self.groups.clear();
        let function = entry(module)?;
        let mut arguments = arguments.into_iter();
        let arguments =
            argument_types(function).into_iter().map(|ty| Held::assemble(ty, &mut arguments));
        Ok(leaves(&self.call(function, arguments.collect::<Result<_, _>>()?)?))
    }

    /// What is left unproved of the results. After a stop, the algebra's step is the op at fault.
    pub fn compare(&mut self, partition: &'m PerDevice) -> Result<Vec<Doubt>, Stop> {
        self.algebra.step = u32::MAX;
        let source = self.module;
        let layouts = &partition.layouts;
        if layouts.device_count == 0 || source.device_count() > layouts.device_count {
            return Err(Stop::IllFormed("has fewer devices than the source's meshes"));
        }
        let functions = [entry(source)?, entry(&partition.module)?];
        let arguments =
            self.placed(functions.map(argument_types), &layouts.arguments, partition)?;
        let results = self.placed(functions.map(result_types), &layouts.results, partition)?;
        let mut wholes = Vec::new();
        let mut pieces = Vec::new();
        for (ty, placement) in &arguments {
            let [whole, piece] = self.argument(ty, placement)?;
            wholes.push(whole);
            pieces.push(piece);
        }
        let expected = self.run(source, Side::Source, wholes)?;
        for whole in &expected {
            // Only a manual computation can make a result of the source depend on the device.
            if whole.all(Claim::is_definite) && !self.algebra.is_uniform(whole)? {
                return Err(Stop::Unsupported("has a result that depends on the device"));
            }
        }
        let actual = self.run(&partition.module, Side::Devices, pieces)?;
        if let Some(&missing) = self.effects[0].get(self.effects[1].len()) {
            self.algebra.step = missing;
            return Err(Stop::Unsupported(
                "has side effects, and is gone from the per-device program",
            ));
        }
        let mut doubts = Vec::new();
        for (result, (ty, placement)) in results.iter().enumerate() {
            let returned = functions[1].body.returns.get(result);
            let made = |step: &super::Step| {
                std::ptr::eq(step.function, functions[1])
                    && returned.is_some_and(|it| step.op.results.contains(it))
            };
            self.algebra.step =
                self.steps.iter().rposition(made).map_or(u32::MAX, |step| step as u32);
            let pieces = self.complete(&actual[result], placement, ty.element)?;
            let found = self.differences(&pieces, &expected[result], &placement.indices)?;
            doubts.extend(found.into_iter().map(|held| Doubt { result, held }));
        }
        if doubts.is_empty() && self.has_unproved_loop {
            self.algebra.step = u32::MAX;
            return Err(Stop::Unsupported(
                "has a loop that is not proved to end when the source's does",
            ));
        }
        Ok(doubts)
    }
}
