//! What a comparison of two programs can find.

use std::fmt;

use serde::{Deserialize, Serialize};
use shardcheck_ir::{Layouts, Literal, Module, Position};

use crate::layout::{device_at, spans};
use crate::number::Arithmetic;
use crate::stop::{Cause, Stop, trace};

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Judgement {
    Agree(Agreement),
    Wrong(Box<Witness>),
    Deadlock(Cause),
    /// The per-device program does not fit its layouts or its devices.
    Invalid(Cause),
    Inconclusive(Vec<Cause>),
}

const PER_DEVICE: &str = "in the per-device program, ";

/// The per-device program's lines are not the source's, so each cause there says so.
pub(super) fn per_device(cause: Cause) -> Cause {
    Cause { message: format!("{PER_DEVICE}{}", cause.message), ..cause }
}

impl Judgement {
    /// Adds the Python line to each cause.
    pub(super) fn traced(mut self, source: &Module, per_device: &Module) -> Self {
        let causes = match &mut self {
            Self::Deadlock(cause) | Self::Invalid(cause) => std::slice::from_mut(cause),
            Self::Inconclusive(causes) => causes,
            Self::Wrong(witness) => witness.cause.as_mut_slice(),
            Self::Agree(_) => return self,
        };
        let (theirs, own): (Vec<_>, Vec<_>) =
            causes.iter_mut().partition(|it| it.message.starts_with(PER_DEVICE));
        trace(source, own);
        trace(per_device, theirs);
        self
    }

    /// For a stop of the per-device program.
    pub(super) fn of_per_device(stop: Stop) -> Self {
        match stop {
            Stop::Deadlock(cause) => Self::Deadlock(per_device(cause)),
            Stop::Invalid(cause) | Stop::Inputs(cause) => Self::Invalid(per_device(cause)),
            stop => Self::Inconclusive(stop.causes().into_iter().map(per_device).collect()),
        }
    }
}

/// For a stop of the unsharded program, which is no fault of a compiler.
impl From<Stop> for Judgement {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Deadlock(cause) => Self::Deadlock(Cause {
                message: format!("in the program itself, {}", cause.message),
                ..cause
            }),
            stop => Self::Inconclusive(stop.causes()),
        }
    }
}

/// The strongest thing that an agreement rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// The programs are equal over the reals. Unequal ones would have passed with a
    /// probability below `2^-bits`.
    Proof { bits: u32 },
    /// They agree bit for bit in the exact arithmetic, which for these programs is a test.
    Exact,
    /// They agree within what rounding explains, and not in the exact arithmetic.
    Numeric,
}

impl Evidence {
    /// A proof without inputs, which leaves nothing to chance.
    pub const DEDUCED: Self = Self::Proof { bits: u32::MAX };
}

impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            &Self::DEDUCED => f.write_str("proved equal over the reals, for all inputs"),
            Self::Proof { bits } => {
                write!(f, "proved equal over the reals (chance of error below 2^-{bits})")
            }
            Self::Exact => f.write_str("tested: identical in exact arithmetic"),
            Self::Numeric => {
                f.write_str("tested on numeric evidence only: equal within what rounding explains")
            }
        }
    }
}

/// What was checked.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Agreement {
    pub evidence: Evidence,
    pub devices: usize,
    /// In the unsharded program.
    pub ops: usize,
    pub per_device_ops: usize,
    pub collectives: usize,
    /// Sets of inputs.
    pub rounds: usize,
    pub arithmetics: Vec<Arithmetic>,
    /// What the verdict leaves out or assumes.
    pub notes: Vec<Cause>,
}

impl Agreement {
    /// For programs that were proved equal, and never run.
    pub fn deduced(devices: usize) -> Self {
        Self {
            evidence: Evidence::DEDUCED,
            devices,
            ops: 0,
            per_device_ops: 0,
            collectives: 0,
            rounds: 0,
            arithmetics: Vec::new(),
            notes: Vec::new(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Fault {
    /// A device computes another value.
    Value,
    /// A device's value is computed from the padding of an uneven shard.
    Padding,
    /// A value passes through a type with fewer digits or less range than the source gives it.
    Precision,
    /// The per-device program promises sorted or unique indices, or that no order of ties matters,
    /// and its own operands break that.
    Promise,
    /// The program's own fault: a manual computation's replicas differ.
    Replicas,
    /// A call with side effects is missing, repeated or given other operands.
    Effect,
}

impl Fault {
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Padding => "padding",
            Self::Precision => "precision",
            Self::Promise => "promise",
            Self::Replicas => "replicas",
            Self::Effect => "effect",
        }
    }
}

/// The devices as a grid.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct MeshMap {
    /// Names and sizes, from major to minor.
    pub axes: Vec<(String, usize)>,
    /// The device at each position, in row-major order.
    pub devices: Vec<usize>,
}

/// An op of the unsharded program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Divergence {
    pub op: String,
    pub line: u32,
    pub column: u32,
    pub result: usize,
    /// The file and line that it was traced from.
    pub source: Option<String>,
    /// The iteration, from 0, of each loop around it, outermost first.
    pub iterations: Vec<u64>,
}

impl Divergence {
    /// The first result of the op that stands at `position`.
    pub fn new(op: String, position: Position, source: Option<String>) -> Self {
        let Position { line, column } = position;
        Self { op, line, column, result: 0, source, iterations: Vec::new() }
    }
}

/// Inputs on which a program is wrong, and one wrong element.
///
/// For [`Fault::Replicas`], the element is in a result of the manual computation that
/// `first_divergence` names, and `expected` is another replica's value. For [`Fault::Effect`]
/// it names the call, there is no element, and `expected` and `actual` say what happens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Witness {
    pub fault: Fault,
    pub result: usize,
    /// What `jax.result_info` calls the result.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
    pub device: usize,
    /// In the whole tensor.
    pub index: Vec<usize>,
    pub expected: String,
    pub actual: String,
    /// How many of the result's `elements` are wrong on some device.
    pub differing: usize,
    pub elements: usize,
    /// Those that hold a wrong element of this result.
    pub wrong_devices: Vec<usize>,
    pub mesh: MeshMap,
    pub arithmetic: Arithmetic,
    /// What kind of inputs these are.
    pub round: String,
    pub first_divergence: Option<Divergence>,
    /// The op of the per-device program that loses precision or breaks its promise.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// What the devices hold against what they should, at the step where the prover saw them part.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub step: Option<String>,
    /// The programs were not run. The element and its values are those of `step` alone, `round` says
    /// what its operands were, and there are no inputs.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub step_alone: bool,
    /// The prover proved these programs equal, which is a fault of shardcheck's own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub contradicts_proof: bool,
    /// In results that a compiler computed, only this float of many differs, by less than bf16
    /// resolves. Among a model's thousands, rounding now and then takes one further than any noisy run does.
    #[serde(skip)]
    pub is_outlier: bool,
    /// Not serialised: an `.npz` holds them better.
    #[serde(skip)]
    pub inputs: Vec<Literal>,
}

impl Witness {
    /// What is said of a finding in programs that were proved equal.
    pub const CONTRADICTION: &str =
        "a fault of shardcheck's own: its prover found these programs equal; please report them";

    /// For a step that is wrong in programs too large to run, as yet without an element.
    pub fn of_step(fault: Fault, step: String, layouts: &Layouts, result: usize) -> Self {
        Self {
            fault,
            result,
            device: 0,
            index: Vec::new(),
            expected: String::new(),
            actual: String::new(),
            differing: 0,
            elements: 0,
            wrong_devices: Vec::new(),
            mesh: mesh_map(layouts, result),
            arithmetic: Arithmetic::Wide,
            round: String::new(),
            first_divergence: None,
            name: None,
            cause: None,
            step: Some(step),
            step_alone: true,
            contradicts_proof: false,
            is_outlier: false,
            inputs: Vec::new(),
        }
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
