//! Flaws in how devices communicate.

use shardcheck_ir::ops::{BinaryOp, Collective, Comparison, ReplicaGroups};
use shardcheck_ir::{Builder, ElementType, Op, OpKind, Values};

use super::editor::{Editor, combiner, only};

fn collective(op: &mut Op) -> Option<&mut Collective> {
    if let OpKind::Collective(collective) = &mut op.kind { Some(collective) } else { None }
}

fn groups(op: &mut Op) -> Option<&mut Vec<Vec<usize>>> {
    match &mut collective(op)?.participants_mut()?.replica_groups {
        ReplicaGroups::Listed(groups) => Some(groups).filter(|groups| !groups.is_empty()),
        ReplicaGroups::MeshAxes { .. } => None,
    }
}

fn pairs(op: &mut Op) -> Option<&mut Vec<(usize, usize)>> {
    let Collective::Permute { source_target_pairs, .. } = collective(op)? else { return None };
    Some(source_target_pairs).filter(|pairs| !pairs.is_empty())
}

/// Each device makes do with its own operand.
pub(super) fn lose(b: &mut Editor, op: &Op) -> Option<Values> {
    let OpKind::Collective(collective) = &op.kind else { return None };
    let (ty, own) = (b.result(op)?, op.operands[0]);
    only(match *collective {
        Collective::AllGather { all_gather_dim: dim, .. } => {
            b.concatenate(&vec![own; ty.shape[dim] / b.ty(own).shape[dim]], dim)
        }
        Collective::ReduceScatter { scatter_dimension: dim, .. } => {
            b.slice(own, dim, 0, ty.shape[dim])
        }
        _ => b.reshape(own, &ty.shape),
    })
}

pub(super) fn double(b: &mut Editor, op: &Op) -> Option<Values> {
    let ty = b.result(op).filter(|_| op.kind.communicates())?;
    (b.tensor(*op.operands.first()?)? == ty).then_some(())?;
    let regions = Vec::from_iter(combiner(op).map(|it| b.reducer(&[it], &[ty.element])));
    let once = b.write(op.clone());
    Some(b.op_with(op.kind.clone(), &once, regions, [ty]))
}

pub(super) fn add(b: &mut Editor, op: &Op) -> Option<Values> {
    (b.device_count() > 1).then_some(())?;
    b.after(
        op,
        |_| true,
        |b, value| {
            let ty = b.ty(value);
            let combiner = b.dice.pick(&[BinaryOp::Add, BinaryOp::Maximum]);
            let reducer = b.reducer(&[combiner], &[ty.element]);
            let kind = OpKind::Collective(Collective::AllReduce { participants: b.everyone() });
            Some(b.op_with(kind, &[value], vec![reducer], [ty])[0])
        },
    )
}

pub(super) fn reorder_group(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let groups = groups(op)?;
        let group = b.dice.range(0..=groups.len() - 1);
        let at = b.dice.any(1..groups[group].len())?;
        groups[group].swap(at - 1, at);
        Some(())
    })
}

pub(super) fn mix_groups(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let groups = groups(op)?;
        let at = b.dice.any(1..groups.len())?;
        let [first, second] = &mut groups[at - 1..=at] else { return None };
        let from = b.dice.any(0..first.len())?;
        let to = b.dice.any(0..second.len())?;
        std::mem::swap(&mut first[from], &mut second[to]);
        Some(())
    })
}

/// An all-reduce over an axis too many or too few.
pub(super) fn resize_groups(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        matches!(collective(op)?, Collective::AllReduce { .. }).then_some(())?;
        let groups = groups(op)?;
        let devices = groups.concat();
        let fits = |&size: &usize| devices.len().is_multiple_of(size) && size != groups[0].len();
        let size = b.dice.any((1..=devices.len()).filter(fits))?;
        *groups = devices.chunks(size).map(Vec::from).collect();
        Some(())
    })
}

/// It joins or cuts along another dimension, and a reshape hides that.
pub(super) fn change_dimension(b: &mut Editor, op: &Op) -> Option<Values> {
    let ty = b.result(op)?;
    let mut op = op.clone();
    let operand = b.tensor(*op.operands.first()?)?;
    let (dim, count, joins) = match collective(&mut op)? {
        Collective::AllGather { all_gather_dim: dim, .. } => {
            (dim, ty.elements() / operand.elements(), true)
        }
        Collective::AllToAll { concat_dimension: dim, split_count, .. } => {
            (dim, *split_count, true)
        }
        Collective::ReduceScatter { scatter_dimension: dim, .. } => {
            (dim, operand.elements() / ty.elements(), false)
        }
        _ => return None,
    };
    let fits = |&other: &usize| other != *dim && (joins || ty.shape[other].is_multiple_of(count));
    let other = b.dice.any((0..ty.rank()).filter(fits))?;
    let (longer, shorter) = if joins { (other, *dim) } else { (*dim, other) };
    *dim = other;
    let mut made = ty.clone();
    made.shape[longer] *= count;
    made.shape[shorter] /= count;
    let value = b.op_with(op.kind, &op.operands, op.regions, [made])[0];
    only(b.reshape(value, &ty.shape))
}

pub(super) fn change_pairs(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let pairs = pairs(op)?;
        match b.dice.any(1..pairs.len()).filter(|_| b.dice.chance(60)) {
            Some(at) => (pairs[at - 1].1, pairs[at].1) = (pairs[at].1, pairs[at - 1].1),
            None => pairs.iter_mut().for_each(|pair| *pair = (pair.1, pair.0)),
        }
        Some(())
    })
}

pub(super) fn lose_message(b: &mut Editor, op: &Op) -> Option<Values> {
    b.changed(op, |b, op| {
        let pairs = pairs(op).filter(|pairs| pairs.len() > 1)?;
        pairs.remove(b.dice.range(0..=pairs.len() - 1));
        Some(())
    })
}

/// All devices, or just one, take themselves for another.
pub(super) fn change_device(b: &mut Editor, op: &Op) -> Option<Values> {
    (op.kind == OpKind::PartitionId && b.device_count() > 1).then_some(())?;
    let devices = b.dice.shuffled(0..b.device_count() as i128);
    let mistaken = b.scalar(ElementType::U32, devices[0]);
    if b.dice.chance(40) {
        return only(mistaken);
    }
    let own = b.write(op.clone())[0];
    let victim = b.scalar(ElementType::U32, devices[1]);
    let is_victim = b.compare(Comparison::Eq, own, victim);
    only(b.select(is_victim, mistaken, own))
}
