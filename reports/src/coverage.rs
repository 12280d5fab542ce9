//! Which ops the programs of a campaign had, and what each met.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Record;

/// How many checked programs had an op with a kind of sharding, and needed a collective.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Covered {
    /// Without its dialect: `gather`.
    pub op: String,
    /// Such as `replicated`, `even` or `uneven`.
    pub sharding: String,
    /// Such as `all_reduce`, or `none`.
    pub collective: String,
    pub programs: u64,
}

/// By op, and then by kind of sharding or by collective: how many programs had both.
pub type Met = BTreeMap<String, BTreeMap<String, u64>>;

impl Covered {
    /// What the generator draws. A report lists each, so that one which never came shows.
    pub const OPS: &[&str] = &[
        "TopK",
        "_SPMDInternalOp_MultiPad",
        "_SPMDInternalOp_MultiRotate",
        "_SPMDInternalOp_MultiSlice",
        "_SPMDInternalOp_RotateRight",
        "_SPMDInternalOp_Wrap",
        "after_all",
        "all_gather",
        "all_reduce",
        "all_to_all",
        "batch_norm_grad",
        "batch_norm_inference",
        "batch_norm_training",
        "bitcast_convert",
        "broadcast_in_dim",
        "call",
        "case",
        "cholesky",
        "clamp",
        "collective_broadcast",
        "collective_permute",
        "compare",
        "composite",
        "concatenate",
        "convert",
        "convolution",
        "custom_call",
        "dot_general",
        "dynamic_slice",
        "dynamic_update_slice",
        "elementwise",
        "fft",
        "gather",
        "get_dimension_size",
        "get_tuple_element",
        "if",
        "iota",
        "manual_computation",
        "map",
        "named_computation",
        "optimization_barrier",
        "pad",
        "partition_id",
        "ragged_dot",
        "recv",
        "reduce",
        "reduce_precision",
        "reduce_scatter",
        "reduce_window",
        "reshape",
        "reverse",
        "rng_bit_generator",
        "scan",
        "scatter",
        "select",
        "select_and_scatter",
        "send",
        "slice",
        "sort",
        "top_k",
        "transpose",
        "triangular_solve",
        "tuple",
        "while",
    ];
    pub const SHARDINGS: &[&str] = &[
        "replicated",
        "even",
        "uneven",
        "one per shard",
        "several axes",
        "sub-axis",
        "partly replicated",
        "mismatched",
        "unreduced",
    ];
    pub const COLLECTIVES: &[&str] = &[
        "none",
        "all_gather",
        "all_reduce",
        "all_to_all",
        "collective_broadcast",
        "collective_permute",
        "reduce_scatter",
    ];
}

impl Record {
    /// From `coverage` alone, a program's kinds and collectives cannot be told from several
    /// programs', so a record without `met` gives the least that each count can be.
    pub(crate) fn met_at_least(&self) -> Met {
        let mut met = self.met.clone();
        for Covered { op, sharding, collective, programs } in &self.coverage {
            for column in [sharding, collective] {
                let count = met.entry(op.clone()).or_default().entry(column.clone()).or_default();
                *count = (*count).max(*programs);
            }
        }
        met
    }
}
