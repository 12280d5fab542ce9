//! The order in which ops and factors get to propagate.

use serde::{Deserialize, Serialize};
use shardcheck_ir::ops::{BinaryOp, UnaryOp};
use shardcheck_ir::{Direction, FactorKind};

/// Stages, each a function from an op and one of its factors to a direction. Propagation runs to a
/// fixed point once for each stage, with what that stage and all before it allow.
///
/// It is plain data for `serde`; the default is Shardy's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    version: Version,
    stages: Vec<Stage>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "u32", into = "u32")]
struct Version;

#[derive(Debug, thiserror::Error)]
enum ScheduleError {
    #[error("this release reads schedules of version 1, not {0}")]
    Version(u32),
    #[error(
        "no op with a sharding rule is called `{0}`; name one, such as `dot_general`, or one of {families}",
        families = FAMILIES.join(", ")
    )]
    UnknownOp(String),
}

impl TryFrom<u32> for Version {
    type Error = ScheduleError;

    fn try_from(number: u32) -> Result<Self, ScheduleError> {
        if number == 1 { Ok(Self) } else { Err(ScheduleError::Version(number)) }
    }
}

impl From<Version> for u32 {
    fn from(Version: Version) -> u32 {
        1
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stage {
    name: String,
    /// The first clause that matches decides; without one, nothing passes.
    clauses: Vec<Clause>,
}

/// A condition that is left out always holds.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Clause {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ops: Option<Vec<OpClass>>,
    /// No operand but a scalar has another use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    single_use: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    factors: Option<Vec<Kind>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    factor_indices: Option<Vec<usize>>,
    direction: ClauseDirection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    PassThrough,
    Reduction,
    NeedReplication,
    Permutation,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ClauseDirection {
    None,
    Forward,
    Backward,
    Both,
}

/// A family of ops, or an op's name without its dialect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
struct OpClass(String);

const FAMILIES: [&str; 3] = ["elementwise", "data_flow", "offload"];
const OTHER_OPS: &str = "all_gather all_reduce all_to_all batch_norm_inference bitcast_convert broadcast_in_dim call case \
    cholesky clamp collective_broadcast collective_permute compare concatenate convert convolution custom_call dot \
    dot_general dynamic_slice dynamic_update_slice fft fma gather if manual_computation map named_computation \
    optimization_barrier pad reduce reduce_precision reduce_scatter reduce_window reshape reverse rng_bit_generator \
    scatter select select_and_scatter sharding_constraint slice sort transpose triangular_solve while";

pub(super) fn without_dialect(name: &str) -> &str {
    name.split_once('.').map_or(name, |(_, short)| short)
}

impl TryFrom<String> for OpClass {
    type Error = ScheduleError;

    fn try_from(name: String) -> Result<Self, ScheduleError> {
        let elementwise =
            UnaryOp::ALL.iter().map(|op| op.name()).chain(BinaryOp::ALL.iter().map(|op| op.name()));
        let mut known = FAMILIES
            .into_iter()
            .chain(OTHER_OPS.split(' '))
            .chain(elementwise.map(without_dialect));
        match known.find(|&known| known == without_dialect(&name)) {
            Some(known) => Ok(Self(known.into())),
            None => Err(ScheduleError::UnknownOp(name)),
        }
    }
}

/// What a schedule may ask about an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct OpFacts<'a> {
    pub name: &'a str,
    pub family: Option<Family>,
    pub single_use: bool,
}

/// In the order of `FAMILIES`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Family {
    Elementwise,
    DataFlow,
    Offload,
}

impl Clause {
    fn matches(&self, op: OpFacts, index: usize, kind: FactorKind) -> bool {
        let is_op = |class: &OpClass| {
            class.0 == op.name
                || op.family.is_some_and(|family| class.0 == FAMILIES[family as usize])
        };
        self.ops.as_ref().is_none_or(|ops| ops.iter().any(is_op))
            && (op.single_use || !self.single_use)
            && self
                .factors
                .as_ref()
                .is_none_or(|kinds| kinds.iter().any(|&own| FactorKind::ALL[own as usize] == kind))
            && self.factor_indices.as_ref().is_none_or(|indices| indices.contains(&index))
    }
}

impl Schedule {
    /// One stage in which everything passes both ways.
    pub(super) fn flat() -> Self {
        Self {
            version: Version,
            stages: vec![stage("everything", vec![clause(&[], ClauseDirection::Both)])],
        }
    }

    pub(super) fn stage_count(&self) -> usize {
        self.stages.len()
    }

    pub(super) fn stage_name(&self, stage: usize) -> &str {
        &self.stages[stage].name
    }

    /// What the stages up to and including `stage` allow along one factor.
    pub(super) fn direction(
        &self,
        stage: usize,
        op: OpFacts,
        index: usize,
        kind: FactorKind,
    ) -> Direction {
        let allowed = |stage: &Stage| {
            stage
                .clauses
                .iter()
                .find(|clause| clause.matches(op, index, kind))
                .map_or(0, |clause| clause.direction as usize)
        };
        // Forward and backward are each one bit of a direction's number.
        Direction::ALL[self.stages[..=stage].iter().map(allowed).fold(0, |all, one| all | one)]
    }
}

fn stage(name: &str, clauses: Vec<Clause>) -> Stage {
    Stage { name: name.into(), clauses }
}

fn clause(ops: &[&str], direction: ClauseDirection) -> Clause {
    let ops = (!ops.is_empty()).then(|| ops.iter().map(|&name| OpClass(name.into())).collect());
    Clause { ops, single_use: false, factors: None, factor_indices: None, direction }
}

impl Default for Schedule {
    fn default() -> Self {
        let pass_through_ops = [
            clause(
                &["elementwise", "offload", "reshape", "transpose", "data_flow"],
                ClauseDirection::Both,
            ),
            clause(&["dynamic_slice", "dynamic_update_slice"], ClauseDirection::Forward),
        ];
        let broadcasts_backward = [
            clause(&["broadcast_in_dim"], ClauseDirection::Backward),
            clause(&[], ClauseDirection::Both),
        ];
        let pass_through_factors =
            |clause| Clause { factors: Some(vec![Kind::PassThrough]), ..clause };
        let stages = vec![
            stage(
                "single-use pass-through ops",
                pass_through_ops.clone().map(|clause| Clause { single_use: true, ..clause }).into(),
            ),
            stage("pass-through ops", pass_through_ops.into()),
            stage(
                "pass-through factors",
                broadcasts_backward.clone().map(pass_through_factors).into(),
            ),
            stage("all factors", broadcasts_backward.into()),
            stage("broadcasts forward", vec![clause(&[], ClauseDirection::Both)]),
        ];
        Self { version: Version, stages }
    }
}
