//! Says where an op runs on a whole dimension that propagation had split, and why it must.

use serde::Serialize;
use shardcheck_ir::{Definitions, FactorKind, Module, Op, OpKind};

use crate::layout::Layout;
use crate::propagate::SourcePosition;
use crate::rules::{self, Purpose};

/// An op that cannot be split along a dimension of an operand, and so takes that dimension whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fallback {
    pub op: String,
    pub place: SourcePosition,
    pub operand: usize,
    pub dimension: usize,
    pub cause: &'static str,
}

/// `layouts` are those chosen for the op's operands and results.
pub(super) fn find(
    module: &Module,
    op: &Op,
    values: &Definitions,
    layouts: &[Layout],
) -> Option<Fallback> {
    let propagated = op
        .operands
        .iter()
        .enumerate()
        .filter_map(|(index, &operand)| Some((index, values.function.sharding(operand)?)));
    let split = propagated.flat_map(|(index, sharding)| {
        sharding
            .dims
            .iter()
            .enumerate()
            .filter(|(_, dim)| !dim.axes.is_empty())
            .map(move |(dim, _)| (index, dim))
    });
    let mut gathered = split
        .filter(|&(index, dim)| layouts[index].dims.get(dim).is_some_and(|axes| axes.is_empty()))
        .peekable();
    gathered.peek()?;
    let rule = rules::rule(op, values, Purpose::Partition);
    let must = |&(index, dim): &(usize, usize)| {
        rule.as_ref().is_none_or(|rule| {
            rule.factors[usize::from(rule.operands[index][dim][0])].kind
                == FactorKind::NeedReplication
        })
    };
    let (operand, dimension) = gathered.find(must)?;
    let cause = match &op.kind {
        _ if rule.is_none() => "nothing is known about how it splits",
        OpKind::Sort { .. } | OpKind::TopK { .. } => "it orders the elements along that dimension",
        OpKind::Cholesky { .. } | OpKind::TriangularSolve(_) => "it works on whole matrices",
        OpKind::Fft { .. } => "it transforms that dimension",
        OpKind::BitcastConvert => "that dimension is packed into one element",
        OpKind::Reshape => "the shards would not be contiguous in the result",
        OpKind::Reduce { .. } => {
            "its reducer is not known to commute, so only the major dimension can be split"
        }
        OpKind::Scatter(_) if operand >= op.results.len() => {
            "the order of its updates may matter, or a window or an index would be cut"
        }
        OpKind::Gather(_) | OpKind::Scatter(_) => {
            "a window or an index would be cut between shards"
        }
        OpKind::SelectAndScatter { .. } => {
            "padding must never be selected, and its updates need a known identity"
        }
        OpKind::Convolution(conv)
            if (operand, dimension) == (1, conv.kernel_input_feature_dimension)
                && values.shape(op.operands[1])[dimension] == 1 =>
        {
            "each group has only one input feature"
        }
        OpKind::Convolution(_) => {
            "only the longer of kernel and output is split, and never a reversed kernel"
        }
        OpKind::DynamicUpdateSlice => "the update may land on any shard",
        _ => "its rule does not let that dimension be split",
    };
    Some(Fallback {
        op: op.kind.name().into(),
        place: SourcePosition::of(module, op.origin),
        operand,
        dimension,
        cause,
    })
}
