//! The per-device program, fed with each device's piece of the inputs.

use std::cell::OnceCell;

use rustc_hash::FxHashSet;
use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{Op, OpKind, PerDevice, Reduction, TensorType};

use super::Judgement;
use super::carriers::carriers;
use super::constants::{Rounded, computed};
use super::fingerprints::Traced;
use super::reference::{Inputs, Origin, Placements, Reference};
use crate::distributed::Distributed;
use crate::inputs::{Round, identity};
use crate::layout::Placement;
use crate::machine::{Executor, Grid, Run, Simulator, Treatment, UnknownCalls};
use crate::number::reals::float;
use crate::number::{Arithmetic, Domain, Element, Mode, PartialWindows, field};
use crate::offsets::OUTSIDE;
use crate::ops::{Site, StandIn, StandIns};
use crate::random::mix;
use crate::signature::{Signature, entry};
use crate::stop::{Cause, Stop};
use crate::taint::{self, Taint};
use crate::tensor::Tensor;

/// How many different values poison takes.
pub(super) const POISONS: usize = 4;
/// Marks of results that the simulator gives one value, and another implementation may not.
pub(super) const UNSETTLED: Taint = taint::INITIAL_VALUE | taint::GROUP_SIZES;
/// Replicated values are held once, so memory seldom grows with more devices than this.
const COPIES: usize = 16;

/// What a run of the per-device program is free to choose.
#[derive(Clone, Copy, Default)]
pub(super) struct Choices {
    pub(super) poison: usize,
    pub(super) partial_windows: PartialWindows,
}

pub(super) struct Partition<'m> {
    pub(super) program: &'m PerDevice,
    pub(super) simulator: Simulator<'m>,
    pub(super) sites: Vec<Site<'m>>,
    pub(super) placements: Placements,
    /// The marks that its own promises could earn.
    pub(super) promises: Taint,
    /// If only this program reads the bits of floats, as XLA does to sort them, their shortest
    /// mantissa. That rounds them, where wide arithmetic does not round the source's.
    read_mantissa: Option<u8>,
    carriers: FxHashSet<*const Op>,
    rounded: OnceCell<Rounded>,
    signature: &'m Signature,
    executor: Option<&'m Executor<'m>>,
}

fn reads_bits(site: &Site) -> bool {
    site.op.kind == OpKind::BitcastConvert && site.operand(0).element.is_float()
}

/// Of the floats that these ops take.
fn least_mantissa<'a>(sites: impl Iterator<Item = &'a Site<'a>>) -> Option<u8> {
    let formats = sites.flat_map(|site| site.elements().filter_map(|it| it.float_format()));
    formats.map(|format| format.mantissa_bits() as u8).min()
}

/// The mark for an op whose attributes tell a back end more than its inputs may bear out.
fn promise(kind: &OpKind) -> Taint {
    match kind {
        OpKind::Gather(gather) if gather.indices_are_sorted => taint::PROMISE,
        OpKind::Scatter(op) if op.indices_are_sorted || op.unique_indices => taint::PROMISE,
        OpKind::Sort { is_stable: false, .. } | OpKind::TopK { is_stable: false, .. } => {
            taint::TIES
        }
        _ => 0,
    }
}

fn fits(
    side: &str,
    whole: &[TensorType],
    placements: &[Placement],
    local: &[TensorType],
) -> Result<(), String> {
    if whole.len() != local.len() {
        return Err(format!(
            "@main has {} {side}s, and the unsharded program has {}",
            local.len(),
            whole.len()
        ));
    }
    for (at, ((whole, placement), local)) in whole.iter().zip(placements).zip(local).enumerate() {
        let piece = TensorType::new(&placement.local_shape, whole.element);
        if piece != *local {
            return Err(format!(
                "{side} {at} is {local}, and a device's piece of {whole} is {piece}"
            ));
        }
    }
    Ok(())
}

impl<'m> Partition<'m> {
    pub(super) fn new(
        reference: &'m Reference,
        program: &'m PerDevice,
        executor: Option<&'m Executor<'m>>,
    ) -> Result<Self, Judgement> {
        let module = &program.module;
        let devices = program.layouts.device_count;
        let placements = Placements::new(reference.simulator.module, &program.layouts)?;
        let replicas = module.replicas.unwrap_or(1);
        let prepare = || {
            if !devices.is_multiple_of(replicas) {
                return Err(Stop::Invalid(Cause::unplaced(format!(
                    "{devices} devices do not make {replicas} replicas"
                ))));
            }
            let grid = Grid { replicas, partitions: devices / replicas };
            let simulator =
                Simulator::new(module, grid, reference.options.limits, UnknownCalls::StandIn)?;
            let whole = &reference.signature;
            let local = Signature::of(module)?;
            let at = entry(module)?.origin.position;
            fits("argument", &whole.arguments, &placements.arguments, &local.arguments)
                .and_then(|()| fits("result", &whole.results, &placements.results, &local.results))
                .map_err(|message| Stop::Invalid(Cause::new(at, message)))?;
            simulator.admit(devices.min(COPIES) as f64).map(|()| simulator)
        };
        let mut simulator = prepare().map_err(Judgement::of_per_device)?;
        let own = reference.simulator.stand_ins();
        simulator.stand_ins_mut().learn_batches(&own.batches());
        let has =
            |calls: &StandIns, call: &StandIn| calls.all.iter().any(|other| other.key == call.key);
        own.all.iter().for_each(|call| call.is_replaced.set(!has(simulator.stand_ins(), call)));
        let foreign = simulator.stand_ins().all.iter().filter(|call| !has(own, call));
        let foreign: Vec<_> = foreign
            .map(|it| {
                it.site.cause(format_args!(
                    "calls @{} as the source does not, and what that does is not known",
                    it.call.call_target_name
                ))
            })
            .collect();
        if !foreign.is_empty() {
            return Err(Judgement::of_per_device(Stop::Unsupported(foreign)));
        }
        let sites = simulator.sites();
        // A float that is wider than the source's has room for other bits.
        let readers = || sites.iter().filter(|it| reads_bits(it));
        let alone_reads_bits =
            readers().next().is_some() && !reference.sites.iter().any(reads_bits);
        let read_mantissa =
            alone_reads_bits.then(|| least_mantissa(readers().chain(&reference.sites))).flatten();
        let partition = Self {
            carriers: carriers(&reference.sites, &sites),
            rounded: OnceCell::new(),
            read_mantissa,
            program,
            simulator,
            promises: sites.iter().fold(0, |all, site| all | promise(&site.op.kind)),
            sites,
            placements,
            signature: &reference.signature,
            executor,
        };
        partition.simulator.treat(|site| Some(partition.treatment(site)));
        Ok(partition)
    }

    pub(super) fn treatment(&self, site: Site) -> Treatment {
        let carries = self.carriers.contains(&std::ptr::from_ref(site.op));
        if carries { Treatment::Transparent } else { Treatment::Usual }
    }

    /// The constants that the compiler rounded.
    pub(super) fn rounded(&self, reference: &Reference) -> &Rounded {
        self.rounded.get_or_init(|| {
            let ordinary = Origin::Drawn(Round::new(reference.options.seed, Round::STANDARD));
            let [wide, as_written] = [Arithmetic::Wide, Arithmetic::AsWritten].map(|arithmetic| {
                computed(&reference.traced(&reference.inputs(ordinary, arithmetic)).trace)
                    .collect::<Vec<_>>()
            });
            Rounded::new(&reference.sites, &self.sites, [&wide, &as_written])
        })
    }

    /// It has no results if the run stops.
    pub(super) fn traced(&self, inputs: &Inputs, choices: Choices) -> Traced<'m> {
        let mut run = self.start(inputs, choices, None);
        run.trace = Some(Default::default());
        let results = self.finish_by(&run, inputs, choices, None).unwrap_or_default();
        Traced { trace: run.trace.unwrap_or_default().into_inner(), results }
    }

    pub(super) fn start(
        &self,
        inputs: &Inputs,
        choices: Choices,
        noise: Option<u64>,
    ) -> Run<'_, 'm> {
        let watched = self.promises | UNSETTLED;
        let mode = noise.map_or(Mode { watched, ..inputs.mode }, |key| Mode {
            blurs_bits: self.read_mantissa,
            ..inputs.mode.with_noise(key)
        });
        // A partition may add loops of its own.
        inputs.start(&self.simulator, Mode { partial_windows: choices.partial_windows, ..mode }, 16)
    }

    /// The results, with partial values combined.
    pub(super) fn finish(
        &self,
        run: &Run<'_, 'm>,
        inputs: &Inputs,
        choices: Choices,
    ) -> Result<Vec<Distributed>, Stop> {
        self.finish_by(run, inputs, choices, self.executor)
    }

    fn finish_by(
        &self,
        run: &Run<'_, 'm>,
        inputs: &Inputs,
        choices: Choices,
        executor: Option<&Executor>,
    ) -> Result<Vec<Distributed>, Stop> {
        let arguments =
            inputs.tensors.iter().zip(&self.signature.arguments).zip(&self.placements.arguments);
        let pieces = arguments.enumerate().map(|(at, ((whole, ty), placement))| {
            let key = mix(inputs.mode.key, at as u64);
            distribute(whole, placement, &inputs.mode.domain(ty.element), choices.poison, key)
                .as_argument(at)
        });
        let results = run.main(pieces.collect(), executor)?;
        let typed = results.iter().zip(&self.signature.results).zip(&self.placements.results);
        Ok(typed
            .map(|((result, ty), placement)| placement.reduce(result, run.mode.domain(ty.element)))
            .collect())
    }
}

fn poison(domain: &Domain, choice: usize, key: u64) -> Element {
    let value = match choice % POISONS {
        0 if domain.is_integer() => domain.integer((mix(key, 0) | 1).into()),
        0 => domain.real(f64::NAN),
        1 => identity(domain, BinaryOp::Minimum),
        2 => identity(domain, BinaryOp::Maximum),
        _ => domain.integer(1),
    };
    value.marked(taint::POISON)
}

fn distribute(
    whole: &Tensor,
    placement: &Placement,
    domain: &Domain,
    choice: usize,
    key: u64,
) -> Distributed {
    let fill = if placement.is_padded() { poison(domain, choice, key) } else { Element::default() };
    let piece = |device: usize| {
        let offsets = placement.offsets(device);
        match placement.partial(device) {
            None if placement.classes.is_none() => whole.clone(),
            None => whole.take_or(0, offsets, fill),
            Some(partial) => {
                Tensor::from_fn(domain.is_complex(), offsets.len(), |at| match offsets[at] {
                    OUTSIDE => fill,
                    offset => partial_value(
                        domain,
                        whole.get(offset as usize),
                        partial,
                        mix(key, offset.into()),
                    )
                    .marked(whole.get(offset as usize).taint),
                })
            }
        }
    };
    Distributed::from_fn(placement.classes.clone(), piece)
}

/// One of `count` random values that combine to exactly `whole`.
fn partial_value(
    domain: &Domain,
    whole: Element,
    (place, count, reduction): (usize, usize, Reduction),
    key: u64,
) -> Element {
    let bits = |place: usize| mix(key, place as u64);
    let holder = (bits(count) % count as u64) as usize;
    let is_bool = domain.element.bits() == 1;
    if reduction != Reduction::Sum || is_bool {
        let other = domain.integer(if is_bool {
            i128::from(bits(place) & 1)
        } else {
            i128::from(bits(place) % 9) - 4
        });
        let towards =
            if reduction == Reduction::Min { BinaryOp::Maximum } else { BinaryOp::Minimum };
        return if place == holder { whole } else { domain.binary(towards, whole, other) };
    }
    let summand = |place: usize| {
        // Short numbers that add up to less than the whole leave an exact remainder.
        let part = |word: u64, bits: u64| {
            let binade = float(word & 0xFFF << 52);
            let unit = if binade.is_normal() { binade } else { 1.0 }
                / (8 * count.next_power_of_two()) as f64;
            domain.reals.number(unit * (1 + bits % 8) as f64)
        };
        match bits(place) {
            bits if domain.is_integer() => domain.integer((bits | 1).into()),
            bits if domain.reals.is_field() => Element::pair((
                bits % field::P,
                u64::from(domain.is_complex()) * (mix(bits, 0) % field::P),
            )),
            bits => Element::pair((
                part(whole.re, bits),
                if domain.is_complex() { part(whole.im, bits >> 8) } else { 0 },
            )),
        }
    };
    if place != holder {
        return summand(place);
    }
    (0..count)
        .filter(|&other| other != holder)
        .fold(whole, |rest, other| domain.subtract(rest, summand(other)))
}
