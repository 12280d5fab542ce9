//! Which queues a put or a get uses, and how a queue lets transfers through.

use std::collections::VecDeque;

use shardcheck_ir::buffer::{Channel, Kind, Op};
use smallvec::SmallVec;

use super::control::grid;
use super::order::Moment;
use super::trace::{EventId, Mode, Queue, Trace, Transfer};
use super::unfold::{Flow, Unfolder};

impl<'a> Unfolder<'a, '_> {
    pub fn transfer(&mut self, op: &'a Op) -> Flow {
        let (name, indices, window, destination, puts) = match &op.kind {
            Kind::Put { channel, indices, source, destination } => {
                (channel, indices, source, *destination, true)
            }
            Kind::Get { channel, indices, target } => (channel, indices, target, None, false),
            _ => return Ok(()),
        };
        let memref = self.window(window)?;
        let elements = memref.elements();
        self.touch(memref, if puts { Mode::Read } else { Mode::Write })?;
        // A channel with one end faces the environment, and never blocks.
        let mut queues = SmallVec::new();
        if let Some(channel) = self
            .program
            .channel(name)
            .filter(|_| self.trace.ends[name.as_str()].iter().all(Option::is_some))
        {
            let index = self.steer_all(indices)?;
            let destination = destination.map(|d| self.steer(d)).transpose()?;
            let fan = if puts { fan_out(channel) } else { Vec::new() };
            for point in grid(&fan) {
                self.budget.spend(4, op.line)?;
                if destination.is_none_or(|chosen| point.iter().sum::<i64>() == chosen) {
                    let known = self.trace.queues.len();
                    queues.push(self.queue(channel, &index, &point));
                    // One broadcast can make any number of queues, and each takes memory.
                    if !fan.is_empty() && self.trace.queues.len() > known {
                        self.budget.spend(64, op.line)?;
                    }
                }
            }
        }
        let event = self.perform(op)?;
        if !queues.is_empty() {
            self.trace.events[event as usize].transfer = Some(self.trace.transfers.len() as u32);
            self.trace.transfers.push(Transfer { puts, queues, elements });
        }
        Ok(())
    }

    /// The queue at `index + shift`, where missing coordinates are 0.
    fn queue(&mut self, channel: &'a Channel, index: &[i64], shift: &[i64]) -> usize {
        let at = |list: &[i64], axis: usize| list.get(axis).copied().unwrap_or(0);
        let rank = channel.shape.len().max(shift.len()).max(index.len());
        // AIR indexes a broadcast's gets by tile, even along a dimension that has one queue.
        let spread = channel.broadcast_shape.as_deref().unwrap_or_default();
        let coordinate = |axis| match at(spread, axis) {
            1 => 0,
            _ => at(index, axis).saturating_add(at(shift, axis)),
        };
        let index: Vec<_> = (0..rank).map(coordinate).collect();
        let significant =
            index.iter().rposition(|&coordinate| coordinate != 0).map_or(0, |last| last + 1);
        let wiring = &mut self.channels;
        let name = channel.name.as_str();
        let instance = wiring.homes[name].map_or(0, |_| wiring.instance);
        *wiring.queues.entry((name, instance, index[..significant].to_vec())).or_insert_with(|| {
            self.trace.queues.push(Queue { channel, index });
            self.trace.queues.len() - 1
        })
    }
}

/// How many queues one put reaches along each dimension.
fn fan_out(channel: &Channel) -> Vec<i64> {
    let spread =
        |(axis, &size)| if channel.shape.get(axis).is_none_or(|&own| own == 1) { size } else { 1 };
    channel.broadcast_shape.iter().flatten().enumerate().map(spread).collect()
}

/// A queue while the events run.
#[derive(Default)]
pub(super) struct Fifo {
    /// The gets and the puts that have started and not finished, with their starts.
    pub waiting: [VecDeque<(EventId, Moment)>; 2],
    /// The last get and the last put to start.
    pub latest: [Option<EventId>; 2],
    /// Whether it carries elements rather than whole transfers.
    pub streams: bool,
    /// The puts that it holds, with how much of each is unread.
    held: VecDeque<(Moment, i64)>,
    /// When each slot that was used before became free again.
    vacated: VecDeque<Moment>,
    /// When the first waiting get last received something, and how much it has so far.
    received: (Option<Moment>, i64),
}

impl Fifo {
    /// The queues of a trace. One whose puts and gets differ in number but not in elements is
    /// used as a stream, as AIR's later passes do.
    pub fn all(trace: &Trace) -> Vec<Fifo> {
        let mut balances = vec![(0i64, 0i128); trace.queues.len()];
        for Transfer { puts, queues, elements } in &trace.transfers {
            for &queue in queues {
                let sign = if *puts { 1 } else { -1 };
                balances[queue].0 += sign;
                balances[queue].1 += i128::from(sign * elements);
            }
        }
        let fifo =
            |(count, elements)| Fifo { streams: count != 0 && elements == 0, ..Fifo::default() };
        balances.into_iter().map(fifo).collect()
    }

    pub fn unread(&self) -> usize {
        self.held.len()
    }

    fn units(&self, transfer: &Transfer) -> i64 {
        if self.streams { transfer.elements } else { 1 }
    }

    /// Takes a slot for a put, and gives the get that vacated it, if it was used before.
    pub fn take_slot(&mut self, depth: usize) -> Option<Moment> {
        (self.held.len() + self.vacated.len() >= depth).then(|| self.vacated.pop_front())?
    }

    pub fn hold(&mut self, put: Moment, transfer: &Transfer) {
        self.held.push_back((put, self.units(transfer)));
    }

    /// Feeds the get that started at `start`. `moment` makes a moment after those given. Once the
    /// get has all that it wants, this gives the moment at which it ends.
    pub fn feed(
        &mut self,
        start: Moment,
        get: &Transfer,
        moment: &mut impl FnMut(&[Moment]) -> Moment,
    ) -> Option<Moment> {
        let wanted = self.units(get);
        while self.received.1 < wanted {
            let (put, left) = self.held.front_mut()?;
            let taken = (wanted - self.received.1).min(*left);
            (*left, self.received.1) = (*left - taken, self.received.1 + taken);
            let arrived = moment(&[self.received.0.take().unwrap_or(start), *put]);
            self.received.0 = Some(arrived);
            if *left == 0 {
                self.held.pop_front();
                self.vacated.push_back(arrived);
            }
        }
        self.received.1 = 0;
        Some(self.received.0.take().unwrap_or(start))
    }
}
