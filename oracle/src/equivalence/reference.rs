//! The unsharded program, whose results are the right ones.

use shardcheck_ir::ops::Peer;
use shardcheck_ir::{Layouts, Literal, Module, OpKind, TensorType};

use super::carriers::carriers;
use super::fingerprints::Traced;
use super::{Judgement, Options};
use crate::distributed::Distributed;
use crate::inputs::{Probe, Role, Round, Values, roles};
use crate::layout::Placement;
use crate::machine::{Grid, Run, Simulator, Treatment, UnknownCalls};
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
    /// In wide arithmetic. The exact one keeps the integers, and draws floats of its own.
    Made(&'a [Tensor], Probe),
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
        if !matches!(self.origin, Origin::Given(_)) || mode.arithmetic == Arithmetic::Exact {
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
        let carriers = carriers(&sites, &sites);
        simulator.treat(|site| {
            carriers.contains(&std::ptr::from_ref(site.op)).then_some(Treatment::Transparent)
        });
        let roles = roles(module, entry(module)?, &sites);
        Ok(Self { simulator, signature, sites, roles, options })
    }

    /// About how many operations on elements one run takes, if no loop repeats.
    pub fn work(&self) -> u64 {
        self.simulator.work() as u64
    }

    /// The given inputs, or else several sets of finite ones, for a compiler to run by itself.
    pub fn finite_inputs(&self) -> Vec<Vec<Literal>> {
        if let Some(given) = &self.options.inputs {
            return vec![given.clone()];
        }
        let rounds = (0..Round::STANDARD + 3).map(|number| Round::new(self.options.seed, number));
        let inputs =
            |round| self.literals(&self.inputs(Origin::Drawn(round), Arithmetic::AsWritten));
        // Sharding changes the order of a sum, and so which way a tie after it falls.
        let sums = |site: &Site| {
            let is_sum = matches!(
                site.op.kind,
                OpKind::Dot(_) | OpKind::Convolution(_) | OpKind::BatchNorm { .. }
            );
            is_sum && site.result(0).element.is_float()
        };
        let has_sums = self.sites.iter().any(sums);
        let is_fit = |values| values != Values::Special && !(has_sums && values == Values::Ties);
        rounds.filter(|round| is_fit(round.values)).map(inputs).collect()
    }

    pub(super) fn inputs<'a>(&self, origin: Origin<'a>, arithmetic: Arithmetic) -> Inputs<'a> {
        let mode = Mode::new(arithmetic, self.options.seed);
        let tensors = match origin {
            Origin::Drawn(round) => round.draw(&self.signature.arguments, &self.roles, mode),
            Origin::Made(tensors, _) if arithmetic == Arithmetic::Exact => {
                let types = &self.signature.arguments;
                let drawn = Round::new(self.options.seed, 0).draw(types, &self.roles, mode);
                let choose = |((ty, made), drawn): ((&TensorType, &Tensor), Tensor)| {
                    if ty.element.integer_range().is_some() { made.clone() } else { drawn }
                };
                types.iter().zip(tensors).zip(drawn).map(choose).collect()
            }
            Origin::Made(tensors, _) => tensors.to_vec(),
            Origin::Given(inputs) => inputs
                .iter()
                .map(|input| Tensor::from_literal(input, &mode.domain(input.ty().element)))
                .collect(),
        };
        Inputs { origin, mode, tensors }
    }

    /// In wide arithmetic, and marked so that a run shows what depends on them.
    pub(super) fn marked_inputs<'a>(&self, origin: Origin<'a>) -> Inputs<'a> {
        let inputs = self.inputs(origin, Arithmetic::Wide);
        let tensors = inputs.tensors.into_iter().map(|it| it.marked(taint::VARIES)).collect();
        Inputs { tensors, ..inputs }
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

    /// The results, marked where they depend on a product that is not finite.
    pub(super) fn unbounded(&self, inputs: &Inputs) -> Option<Vec<Distributed>> {
        // Far from ordinary sizes, wide arithmetic goes on where the real types would not.
        let is_far = matches!(
            inputs.origin,
            Origin::Made(
                _,
                Probe::Scaled(_) | Probe::Shifted | Probe::Beyond(_) | Probe::Spike { .. }
            )
        );
        let range = if is_far { taint::RANGE } else { 0 };
        let mode = Mode { watched: taint::UNBOUNDED | range, ..inputs.mode };
        self.finish(&inputs.start(&self.simulator, mode, 1), inputs).ok()
    }

    /// It has no results if the run stops.
    pub(super) fn traced(&self, inputs: &Inputs) -> Traced<'m> {
        let mut run = inputs.start(&self.simulator, inputs.mode, 1);
        run.trace = Some(Default::default());
        let results = self.finish(&run, inputs).unwrap_or_default();
        Traced { trace: run.trace.unwrap_or_default().into_inner(), results }
    }

    /// What `jax.result_info` calls a result.
    pub(super) fn result_name(&self, result: usize) -> Option<String> {
        let results = &entry(self.simulator.module).ok()?.results;
        let attributes = &results
            .get(result)
            .filter(|_| results.len() == self.signature.results.len())?
            .attributes;
        let (_, quoted) = attributes.iter().find(|(name, _)| name == "jax.result_info")?;
        Some(quoted.trim_matches('"').to_owned()).filter(|name| !name.is_empty())
    }

    pub(super) fn finish(
        &self,
        run: &Run<'_, 'm>,
        inputs: &Inputs,
    ) -> Result<Vec<Distributed>, Stop> {
        let whole =
            |(at, tensor): (usize, &Tensor)| Distributed::same(tensor.clone()).as_argument(at);
        let results = run.main(inputs.tensors.iter().enumerate().map(whole).collect(), None)?;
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
