//! Takes all devices through a per-device program together.

use std::collections::HashMap;

use shardcheck_ir::ops::{Collective, Peer, ReplicaGroups, Transfer};
use shardcheck_ir::{Function, Module, Op, OpKind, Region, Type, Value};

use super::device::{Device, Frame, Tensor, concatenate, indices, offset};
use super::scalars::Scalars;
use super::sweep::Sweep;
use super::terms::Term;

const MOST_TURNS: usize = 64;
/// Of terms in all.
const MOST: usize = 6_000_000;

/// Each on each device.
pub type Values = Vec<Vec<Tensor>>;

pub struct Machine<'a> {
    pub scalars: &'a mut Scalars,
    pub module: &'a Module,
    pub devices: usize,
    pub is_coarse: bool,
    pub sweep: Option<&'a mut Sweep>,
    /// Truths under which devices would part at a branch that communicates.
    pub partings: Vec<Term>,
    /// What has been sent and not yet received.
    pub messages: HashMap<Peer, Values>,
}

/// A tuple holds its parts' elements one after another, and a token holds none.
fn length(ty: &Type) -> usize {
    match ty {
        Type::Tuple(parts) => parts.iter().map(length).sum(),
        _ => ty.as_tensor().map_or(0, |ty| ty.elements()),
    }
}

fn values(frame: &Frame, all: &[Value]) -> Option<Values> {
    all.iter().map(|value| frame.get(value).cloned()).collect()
}

/// One of `count` equal parts along a dimension.
fn part(tensor: &[Term], shape: &[usize], dim: usize, [place, count]: [usize; 2]) -> Tensor {
    let mut sizes = shape.to_vec();
    sizes[dim] /= count;
    let element = |mut index: Vec<usize>| {
        index[dim] += place * sizes[dim];
        tensor[offset(shape, &index)]
    };
    indices(&sizes).map(element).collect()
}

impl Machine<'_> {
    /// `None` if something is not modelled.
    pub fn call(&mut self, function: &Function, arguments: Values) -> Option<Values> {
        self.region(function, &function.body, &mut Frame::new(), arguments)
    }

    fn region(
        &mut self,
        function: &Function,
        region: &Region,
        frame: &mut Frame,
        arguments: Values,
    ) -> Option<Values> {
        frame.extend(region.arguments.iter().copied().zip(arguments));
        for op in &region.ops {
            (self.scalars.terms.nodes.len() < MOST).then_some(())?;
            let mut operands = values(frame, &op.operands)?;
            if let Some(sweep) = &mut self.sweep {
                sweep.visit(&mut self.scalars.terms, function, op, &mut operands);
                frame.extend(op.operands.iter().copied().zip(operands.clone()));
            }
            let results = match &op.kind {
                OpKind::Call { callee } => self.call(self.module.function(*callee), operands)?,
                OpKind::While => self.repeat(function, op, frame, operands)?,
                OpKind::If | OpKind::Case => self.branch(function, op, frame, &operands[0])?,
                OpKind::OptimizationBarrier => operands,
                OpKind::AfterAll | OpKind::Tuple => vec![self.joined(&operands)],
                &OpKind::GetTupleElement { index } => {
                    let Type::Tuple(parts) = function.ty(op.operands[0]) else { return None };
                    let start: usize = parts[..index].iter().map(length).sum();
                    let part = |it: &Tensor| it[start..][..length(&parts[index])].into();
                    vec![operands[0].iter().map(part).collect()]
                }
                OpKind::Transfer(transfer) => self.transfer(transfer, operands)?,
                OpKind::Collective(_) => {
                    let each = |(which, pieces): (usize, &Vec<Tensor>)| {
                        let shapes = [op.operands[which], op.results[which]]
                            .map(|value| function.ty(value).shape());
                        (0..self.devices)
                            .map(|number| {
                                self.collective(op, (function, frame, number), shapes, pieces)
                            })
                            .collect()
                    };
                    (operands.len() == op.results.len()).then_some(())?;
                    operands.iter().enumerate().map(each).collect::<Option<_>>()?
                }
                kind if kind.has_tensor_regions() || *kind == OpKind::ReplicaId => return None,
                _ => self.compute(function, op, frame, &operands)?,
            };
            frame.extend(op.results.iter().copied().zip(results));
        }
        values(frame, &region.returns)
    }

    fn joined(&self, parts: &[Vec<Tensor>]) -> Vec<Tensor> {
        let on = |number: usize| parts.iter().flat_map(|it| it[number].iter().copied()).collect();
        (0..self.devices).map(on).collect()
    }

    fn permuted(&mut self, pairs: &[(usize, usize)], pieces: &[Tensor], number: usize) -> Tensor {
        let zeros = vec![self.scalars.terms.constant(0); pieces[number].len()];
        let source = pairs.iter().find(|pair| pair.1 == number);
        source.map_or(zeros.into(), |pair| pieces[pair.0].clone())
    }

    /// Only between devices, and where all send before any receives.
    fn transfer(&mut self, transfer: &Transfer, mut operands: Values) -> Option<Values> {
        let Peer::Devices { channel_id: 1.., source_target_pairs } = &transfer.peer else {
            return None;
        };
        let token = operands.pop()?;
        if transfer.sends {
            let is_free = self.messages.insert(transfer.peer.clone(), operands).is_none();
            return is_free.then_some(vec![token]);
        }
        let sent = self.messages.remove(&transfer.peer)?;
        let received = |pieces: &Vec<Tensor>| {
            (0..self.devices).map(|it| self.permuted(source_target_pairs, pieces, it)).collect()
        };
        Some(sent.iter().map(received).chain([token]).collect())
    }

    fn compute(
        &mut self,
        function: &Function,
        op: &Op,
        frame: &Frame,
        operands: &Values,
    ) -> Option<Values> {
        let on = |number: usize| Vec::from_iter(operands.iter().map(|it| it[number].clone()));
        let is_uniform = op.kind != OpKind::PartitionId && op.captures().is_empty();
        let mut all: Vec<Vec<Tensor>> = Vec::new();
        for number in 0..self.devices {
            let own = on(number);
            all.push(match (0..number).find(|&other| is_uniform && on(other) == own) {
                Some(other) => all[other].clone(),
                None => self.device(function, frame, number).run(op, &own)?,
            });
        }
        Some(
            (0..op.results.len())
                .map(|which| all.iter().map(|it| it[which].clone()).collect())
                .collect(),
        )
    }

    fn device<'d>(
        &'d mut self,
        function: &'d Function,
        frame: &'d Frame,
        number: usize,
    ) -> Device<'d> {
        Device { scalars: self.scalars, function, frame, number, is_coarse: self.is_coarse }
    }

    /// Only a loop whose turns do not depend on the inputs.
    fn repeat(
        &mut self,
        function: &Function,
        op: &Op,
        frame: &mut Frame,
        mut carried: Values,
    ) -> Option<Values> {
        for _ in 0..=MOST_TURNS {
            let goes_on = self.region(function, &op.regions[0], frame, carried.clone())?.remove(0);
            goes_on.iter().all(|it| *it == goes_on[0]).then_some(())?;
            if self.scalars.terms.value(goes_on[0][0])? == 0 {
                return Some(carried);
            }
            carried = self.region(function, &op.regions[1], frame, carried)?;
        }
        None
    }

    fn branch(
        &mut self,
        function: &Function,
        op: &Op,
        frame: &mut Frame,
        selector: &[Tensor],
    ) -> Option<Values> {
        let mut communicates = false;
        for region in &op.regions {
            region.walk(&mut |op| {
                communicates |= op.kind.communicates() || !op.kind.callees().is_empty()
            });
        }
        let (last, earlier) = op.regions.split_last()?;
        let mut results = self.region(function, last, frame, Vec::new())?;
        for (way, region) in earlier.iter().enumerate() {
            let own = self.region(function, region, frame, Vec::new())?;
            let terms = &mut self.scalars.terms;
            let value = if op.kind == OpKind::If { 1 } else { way as i128 };
            let takes = Vec::from_iter(selector.iter().map(|it| terms.is(it[0], value)));
            self.partings.extend(
                takes.iter().filter(|_| communicates).map(|&it| terms.differ(it, takes[0])),
            );
            for (result, own) in results.iter_mut().zip(own) {
                for ((result, own), &takes) in result.iter_mut().zip(own).zip(&takes) {
                    *result = own
                        .iter()
                        .zip(result.iter())
                        .map(|(&yes, &no)| terms.choice(takes, yes, no))
                        .collect();
                }
            }
        }
        Some(results)
    }

    /// One device's result, from every device's piece of an operand.
    fn collective(
        &mut self,
        op: &Op,
        device: (&Function, &Frame, usize),
        [shape, result]: [&[usize]; 2],
        pieces: &[Tensor],
    ) -> Option<Tensor> {
        let (OpKind::Collective(collective), (function, frame, number)) = (&op.kind, device) else {
            return None;
        };
        if let Collective::Permute { source_target_pairs, channel_id: 1.. } = collective {
            return Some(self.permuted(source_target_pairs, pieces, number));
        }
        let participants = collective.participants()?;
        let ReplicaGroups::Listed(groups) = &participants.replica_groups else { return None };
        let is_exchange = matches!(collective, Collective::AllToAll { .. });
        (participants.use_global_device_ids || is_exchange && participants.channel_id > 0)
            .then_some(())?;
        let mut group = groups.iter().find(|group| group.contains(&number))?.clone();
        let own = [group.iter().position(|&it| it == number)?, group.len()];
        let share = |tensor: &Tensor| match *collective {
            Collective::AllToAll { split_dimension: dim, .. }
            | Collective::ReduceScatter { scatter_dimension: dim, .. } => {
                part(tensor, shape, dim, own)
            }
            _ => tensor.clone(),
        };
        match *collective {
            Collective::AllGather { all_gather_dim: dim, .. }
            | Collective::AllToAll { concat_dimension: dim, .. } => {
                let parts = Vec::from_iter(group.iter().map(|&it| share(&pieces[it])));
                Some(concatenate(&parts, &result[..dim]))
            }
            Collective::AllReduce { .. } | Collective::ReduceScatter { .. } => {
                // The specification leaves the order open, so any one will do.
                group.sort_unstable();
                let mut device = self.device(function, frame, number);
                group[1..].iter().try_fold(share(&pieces[group[0]]), |sums, &next| {
                    let add = |(&sum, &next): (&Term, &Term)| {
                        Some(device.region(&op.regions[0], &[sum, next])?[0])
                    };
                    sums.iter().zip(share(&pieces[next]).iter()).map(add).collect()
                })
            }
            _ => None,
        }
    }
}
