//! The unsharded program, whose results are the right ones.

use shardcheck_ir::ops::Peer;
use shardcheck_ir::{Layouts, Literal, Module, OpKind};

use super::{Judgement, MeshMap, Options};
use crate::distributed::Distributed;
use crate::inputs::{Role, Round, Values, roles};
use crate::layout::{Placement, device_at, spans};
use crate::machine::{Degree, Grid, Run, Simulator, UnknownCalls};
use crate::number::{Arithmetic, Mode};
use crate::ops::Site;
use crate::signature::{Signature, entry, leaves};
use crate::stop::{Cause, Stop};
use crate::taint;
use crate::tensor::Tensor;

/// Drawn inputs that keep a loop going longer than this are taken never to end it.
const STEERED_ITERATIONS: u64 = 2000;

/// An unsharded program, ready to judge partitions of it.
pub struct Reference<'m> {
    pub(super) simulator: Simulator<'m>,
    pub(super) signature: Signature,
    pub(super) sites: Vec<Site<'m>>,
    pub(super) roles: Vec<Role>,
    pub(super) options: &'m Options,
}

/// Where one set of inputs comes from.
#[derive(Clone, Copy)]
pub(super) enum Origin<'a> {
    Drawn(Round),
    Given(&'a [Literal]),
}

/// One set of inputs in one arithmetic.
pub(super) struct Inputs<'a> {
    pub(super) origin: Origin<'a>,
    pub(super) mode: Mode,
    pub(super) tensors: Vec<Tensor>,
}

impl Inputs<'_> {
    pub(super) fn start<'s, 'm>(
        &self,
        simulator: &'s Simulator<'m>,
        mode: Mode,
        slack: u64,
    ) -> Run<'s, 'm> {
        let run = simulator.start(mode);
        if matches!(self.origin, Origin::Drawn(_)) || mode.arithmetic == Arithmetic::Exact {
            run.steered_iterations.set(slack * STEERED_ITERATIONS);
        }
        run
    }
}

impl<'m> Reference<'m> {
    /// Fails at once for a program that is too large or has unsupported ops, so call it before
    /// any compiler. [`Stop::Inputs`] means that the options' inputs do not fit.
    pub fn new(module: &'m Module, options: &'m Options) -> Result<Self, Stop> {
        let grid = Grid { replicas: 1, partitions: module.device_count() };
        let simulator = Simulator::new(module, grid, options.limits, UnknownCalls::StandIn)?;
        // The inputs, this program's values, and the same again in pieces.
        simulator.admit(3.0)?;
        let signature = Signature::of(module)?;
        let sites = simulator.sites();
        options.inputs.as_ref().map_or(Ok(()), |inputs| signature.accept(inputs))?;
        let refused = sites
            .iter()
            .filter(|&&site| matches!(&site.op.kind, OpKind::Transfer(it) if !matches!(it.peer, Peer::Devices { .. })));
        let mut refused: Vec<_> =
            refused.map(|site| site.cause("talks to the host, which is not compared")).collect();
        if let Some(replicas @ 2..) = module.replicas {
            let spans_replicas =
                |site: &&Site| site.op.kind.communicates() || site.op.kind == OpKind::ReplicaId;
            let cause = |site: &Site| {
                site.cause(format_args!(
                    "runs on {replicas} replicas, which have no one unsharded meaning"
                ))
            };
            refused.extend(sites.iter().filter(spans_replicas).map(cause));
        }
        if !refused.is_empty() {
            return Err(Stop::Unsupported(refused));
        }
        let roles = roles(module, entry(module)?, &sites);
        Ok(Self { simulator, signature, sites, roles, options })
    }

    /// The given inputs, or else several sets of finite ones, for a compiler to run by itself.
    pub fn finite_inputs(&self) -> Vec<Vec<Literal>> {
        if let Some(given) = &self.options.inputs {
            return vec![given.clone()];
        }
        let rounds = (0..Round::STANDARD + 3).map(|number| Round::new(self.options.seed, number));
        let inputs =
            |round| self.literals(&self.inputs(Origin::Drawn(round), Arithmetic::AsWritten));
        rounds.filter(|round| round.values != Values::Special).map(inputs).collect()
    }

    pub(super) fn inputs<'a>(&self, origin: Origin<'a>, arithmetic: Arithmetic) -> Inputs<'a> {
        let mode = Mode::new(arithmetic, self.options.seed);
        let tensors = match origin {
            Origin::Drawn(round) => round.draw(&self.signature.arguments, &self.roles, mode),
            Origin::Given(inputs) => inputs
                .iter()
                .map(|input| Tensor::from_literal(input, &mode.domain(input.ty().element)))
                .collect(),
        };
        Inputs { origin, mode, tensors }
    }

    pub(super) fn literals(&self, inputs: &Inputs) -> Vec<Literal> {
        if let Origin::Given(given) = inputs.origin {
            return given.to_vec();
        }
        let typed = inputs.tensors.iter().zip(&self.signature.arguments);
        typed.map(|(tensor, ty)| tensor.to_literal(ty, &inputs.mode.domain(ty.element))).collect()
    }

    /// A run that marks open results, or with a key a noisy one.
    pub(super) fn start(&self, inputs: &Inputs, noise: Option<u64>) -> Run<'_, 'm> {
        let mode = noise
            .map_or(Mode { watched: taint::OPEN | taint::REPLICAS, ..inputs.mode }, |key| {
                inputs.mode.with_noise(key)
            });
        inputs.start(&self.simulator, mode, 1)
    }

    /// Whether these inputs give a product that is not finite. If so, the factoring decides what is
    /// NaN: `(a + b) * inf` need not be where `a * inf + b * inf` is.
    pub(super) fn has_unbounded_product(&self, inputs: &Inputs) -> bool {
        let mut run = self.start(inputs, None);
        run.unbounded_product = Some(false.into());
        _ = self.finish(&run, inputs);
        run.unbounded_product.is_some_and(|found| found.get())
    }

    pub(super) fn finish(
        &self,
        run: &Run<'_, 'm>,
        inputs: &Inputs,
    ) -> Result<Vec<Distributed>, Stop> {
        let whole = |tensor: &Tensor| Distributed::same(tensor.clone()).of_degree(Degree::INPUT);
        let results = run.main(inputs.tensors.iter().map(whole).collect(), None)?;
        let results: Vec<_> = results.into_iter().map(Distributed::merged).collect();
        let cause = |result| {
            Cause::unplaced(format!(
                "result {result} depends on the device, outside any manual computation"
            ))
        };
        let varies = |result: &Distributed| result.classes().is_some() && result.taint() == 0;
        match results.iter().position(varies) {
            Some(result) => Err(Stop::Invalid(cause(result))),
            None => Ok(results),
        }
    }
}

/// The layouts of a program's arguments and results, for each tensor in them.
pub(super) struct Placements {
    pub(super) arguments: Vec<Placement>,
    pub(super) results: Vec<Placement>,
}

impl Placements {
    pub(super) fn new(module: &Module, layouts: &Layouts) -> Result<Self, Judgement> {
        let function = entry(module)?;
        let side = |name: &str,
                    types: Vec<&shardcheck_ir::Type>,
                    shardings: &[Option<shardcheck_ir::Sharding>]| {
            if types.len() != shardings.len() {
                let message = format!(
                    "there are layouts for {} {name}s, and the program has {}",
                    shardings.len(),
                    types.len()
                );
                return Err(Judgement::Invalid(Cause::unplaced(message)));
            }
            let mut placements = Vec::with_capacity(types.len());
            for (at, (ty, sharding)) in types.into_iter().zip(shardings).enumerate() {
                for leaf in leaves(ty) {
                    let sharding = sharding.as_ref().filter(|_| ty.as_tensor().is_some());
                    let placement = Placement::new(
                        &leaf.shape,
                        sharding,
                        &layouts.meshes,
                        layouts.device_count,
                    );
                    placements.push(placement.ok_or_else(|| {
                        let message = format!(
                            "{name} {at} is on a mesh that does not span all {} devices",
                            layouts.device_count
                        );
                        Judgement::Inconclusive(vec![Cause::new(function.origin.position, message)])
                    })?);
                }
            }
            Ok(placements)
        };
        let arguments = function.body.arguments.iter().map(|&value| function.ty(value)).collect();
        let results = function.results.iter().map(|result| &result.ty).collect();
        Ok(Self {
            arguments: side("argument", arguments, &layouts.arguments)?,
            results: side("result", results, &layouts.results)?,
        })
    }
}

/// The mesh that a result lies on, else any that spans the devices, else a row of them.
pub(super) fn mesh_map(layouts: &Layouts, result: usize) -> MeshMap {
    let own = layouts
        .results
        .get(result)
        .and_then(|sharding| layouts.meshes.get(sharding.as_ref()?.mesh.0 as usize));
    let count = layouts.device_count;
    match own
        .into_iter()
        .chain(&layouts.meshes)
        .find(|mesh| !mesh.axes.is_empty() && spans(mesh, count))
    {
        Some(mesh) => MeshMap {
            axes: mesh.axes.iter().map(|axis| (axis.name.clone(), axis.size)).collect(),
            devices: (0..count).map(|position| device_at(mesh, position)).collect(),
        },
        None => MeshMap { axes: vec![("device".into(), count)], devices: (0..count).collect() },
    }
}
