//! Point-to-point and streaming communication: `send`, `recv`, `infeed` and `outfeed`.
//!
//! A message waits in its channel until it is received. There is a host only inside
//! `interpreter.run_parallel`, where any process can receive what another sent to it.

use shardcheck_ir::{OpKind, Type};

use super::flow::{Cohort, Frame};
use super::{Results, Run, join};
use crate::distributed::Distributed;
use crate::ops::Site;
use crate::stop::Stop;
use crate::tensor::Tensor;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Channel {
    Infeed,
    Outfeed,
    Host(usize),
    Device { handle: usize, target: usize },
}

pub(super) struct Message {
    pub(super) channel: Channel,
    pub(super) types: Vec<Type>,
    pub(super) values: Results,
}

pub(crate) struct Transfer {
    sends: bool,
    /// With no target yet, for a transfer between devices.
    channel: Channel,
    /// Sources and targets in turn.
    pairs: Vec<usize>,
}

/// The numbers before the first `>` of an attribute.
fn numbers(site: Site, attribute: &str) -> Vec<usize> {
    let text =
        site.op.attribute(attribute).and_then(|text| text.split('>').next()).unwrap_or_default();
    text.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok()).collect()
}

impl Transfer {
    /// `None` for any other op, and for one that lacks its tokens or its peers.
    pub(crate) fn of(site: Site) -> Option<Self> {
        let OpKind::Unknown { name } = &site.op.kind else { return None };
        let handle = numbers(site, "channel_handle").first().copied();
        let with_host = site.op.attribute("is_host_transfer") == Some("true");
        let pairs = numbers(site, "source_target_pairs");
        let (sends, channel) = match name.strip_prefix("stablehlo.")? {
            "infeed" => (false, Channel::Infeed),
            "outfeed" => (true, Channel::Outfeed),
            name @ ("send" | "recv") if with_host => (name == "send", Channel::Host(handle?)),
            name @ ("send" | "recv") if !pairs.is_empty() && pairs.len().is_multiple_of(2) => {
                (name == "send", Channel::Device { handle: handle?, target: 0 })
            }
            _ => return None,
        };
        let operands = &site.op.operands;
        let results = &site.op.results;
        let tokens = [operands.last()?, results.last()?]
            .iter()
            .all(|&&value| *site.function.ty(value) == Type::Token);
        let lone = if sends { results.len() } else { operands.len() } == 1;
        (tokens && lone).then_some(Self { sends, channel, pairs })
    }

    pub(crate) fn needs_host(&self) -> bool {
        !matches!(self.channel, Channel::Device { .. })
    }
}

/// What a device receives if nobody is to send to it.
fn zeros(ty: &Type) -> Distributed {
    let zeros = |ty: &shardcheck_ir::TensorType| {
        Distributed::same(Tensor::splat(ty.element.is_complex(), ty.elements(), Default::default()))
    };
    crate::signature::pack(ty, &mut crate::signature::leaves(ty).iter().map(zeros))
}

impl<'m> Run<'_, 'm> {
    /// The channel that `device` uses, or `None` if no pair names it.
    fn channel(&self, transfer: &Transfer, device: usize) -> Option<Channel> {
        let Channel::Device { handle, .. } = transfer.channel else {
            return Some(transfer.channel);
        };
        let partitions = self.simulator.grid.partitions;
        let replica = device / partitions;
        let partition = device % partitions;
        let own = if handle > 0 { partition } else { replica };
        let pair =
            transfer.pairs.chunks(2).find(|pair| pair[usize::from(!transfer.sends)] == own)?;
        let target = if handle > 0 {
            replica * partitions + pair[1]
        } else {
            pair[1] * partitions + partition
        };
        Some(Channel::Device { handle, target })
    }

    pub(super) async fn transfer(
        &self,
        site: Site<'m>,
        transfer: &Transfer,
        frame: &Frame,
        cohort: &Cohort,
    ) -> Result<Results, Stop> {
        if transfer.needs_host() && !self.has_host {
            return Err(Stop::Unsupported(vec![site.cause("needs a host, and none is simulated")]));
        }
        let payload = if transfer.sends { &site.op.operands } else { &site.op.results };
        let payload = &payload[..payload.len() - 1];
        let types: Vec<Type> =
            payload.iter().map(|&value| site.function.ty(value).clone()).collect();
        let mut parts = Vec::new();
        for device in cohort.devices.iter().map(|&device| device as usize) {
            let mut received = match self.channel(transfer, device) {
                Some(channel) if transfer.sends => {
                    let values =
                        payload.iter().map(|&value| frame.get(value).only_on(device)).collect();
                    self.messages.borrow_mut().push(Message {
                        channel,
                        types: types.clone(),
                        values,
                    });
                    Results::new()
                }
                Some(channel) => self.receive(site, channel, &types, device).await?,
                None if transfer.sends => Results::new(),
                None => types.iter().map(zeros).collect(),
            };
            self.progress.set(self.progress.get() + 1);
            received.push(zeros(&Type::Token));
            parts.push((Cohort::only(device), received));
        }
        Ok(self.reunite(parts))
    }

    async fn receive(
        &self,
        site: Site<'m>,
        channel: Channel,
        types: &[Type],
        device: usize,
    ) -> Result<Results, Stop> {
        let message = join::until(|| {
            let mut messages = self.messages.borrow_mut();
            let next = messages.iter().position(|message| message.channel == channel);
            self.receiver.set(next.is_none().then_some((site, device)).or(self.receiver.get()));
            next.map(|next| messages.remove(next))
        });
        let message = message.await;
        if message.types != types {
            return Err(Stop::Invalid(site.cause("is sent other types than it receives")));
        }
        Ok(message.values)
    }
}
