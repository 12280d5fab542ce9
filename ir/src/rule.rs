//! Shardy's `sdy.sharding_rule` attribute, as data.

use smallvec::SmallVec;

use crate::keywords::keywords;

keywords! {
    /// What splitting a factor across devices takes.
    FactorKind {
        /// Nothing: each device works on its own part.
        PassThrough = "pass_through",
        /// The results are partial and must be combined.
        Reduction = "reduction",
        /// It cannot be split.
        NeedReplication = "need_replication",
        /// Elements move between neighbouring devices.
        Permutation = "permutation",
    }
}

/// One loop of an op's iteration space, like a letter of an einsum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Factor {
    pub size: usize,
    pub kind: FactorKind,
    /// Whether propagation must not pass along it.
    pub blocked: bool,
}

/// The factors of one dimension, from major to minor, as indices into [`ShardingRule::factors`].
pub type DimFactors = SmallVec<[u16; 4]>;

/// The factors of each dimension of each operand and result. A product of matrices is
/// `([i, k], [k, j])->([i, j])`, and flattening one is `([i, j])->([ij])`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ShardingRule {
    pub factors: Vec<Factor>,
    pub operands: Vec<Vec<DimFactors>>,
    pub results: Vec<Vec<DimFactors>>,
    /// Whether a user wrote it, so that it outlives propagation.
    pub custom: bool,
}
