//! The second pass: runs a trace's events in a legal order, and checks each access.

use std::collections::{BTreeSet, BinaryHeap};

use super::channels::Fifo;
use super::order::{Moment, Order};
use super::shadow::{AccessId, Runs, Shadow};
use super::trace::{Budget, EventId, Mode, Trace, site};
use super::{Cause, Fault, Finding, Party};

/// Which of the events that are ready goes first.
#[derive(Clone, Copy)]
pub(super) enum Preference {
    Earliest,
    Latest,
}

#[derive(Default)]
pub(super) struct Run {
    pub finding: Option<Finding>,
    pub cause: Option<Cause>,
    /// Channels on which two puts, or two gets, could start in either order.
    pub unordered: BTreeSet<String>,
    /// Channels that still held a transfer at the end.
    unread: BTreeSet<String>,
}

impl Run {
    pub fn notes(&self) -> Vec<String> {
        let unordered = self.unordered.iter().map(|name| {
            format!(
                "nothing fixes the order of transfers on @{name}; at most two orders were tried"
            )
        });
        let unread = self.unread.iter().map(|name| format!("a put on @{name} is never received"));
        unordered.chain(unread).collect()
    }
}

enum Halt {
    Found(Box<Finding>),
    Open(Cause),
}

impl From<Cause> for Halt {
    fn from(cause: Cause) -> Self {
        Self::Open(cause)
    }
}

/// The events that wait for each event, and for how many each still waits.
pub(super) struct Waiters {
    starts: Vec<u32>,
    waiters: Vec<EventId>,
    pending: Vec<u32>,
}

impl Waiters {
    pub fn new(trace: &Trace) -> Self {
        let events = 0..trace.events.len() as EventId;
        let mut starts = vec![0; trace.events.len() + 1];
        trace.waits.iter().for_each(|&awaited| starts[awaited as usize] += 1);
        (1..starts.len()).for_each(|event| starts[event] += starts[event - 1]);
        let mut waiters = vec![0; trace.waits.len()];
        for event in events.clone() {
            for &awaited in trace.waits_of(event) {
                starts[awaited as usize] -= 1;
                waiters[starts[awaited as usize] as usize] = event;
            }
        }
        Self {
            starts,
            waiters,
            pending: events.map(|event| trace.waits_of(event).len() as u32).collect(),
        }
    }

    /// The events that wait for nothing.
    pub fn roots(&self) -> impl Iterator<Item = EventId> {
        (0..).zip(&self.pending).filter(|entry| *entry.1 == 0).map(|entry| entry.0)
    }

    /// Tells `ready` the events that were waiting only for `event`.
    pub fn release(&mut self, event: EventId, mut ready: impl FnMut(EventId)) {
        let [start, end] = [0, 1].map(|next| self.starts[event as usize + next] as usize);
        for &waiter in &self.waiters[start..end] {
            self.pending[waiter as usize] -= 1;
            if self.pending[waiter as usize] == 0 {
                ready(waiter);
            }
        }
    }
}

struct Machine<'a> {
    trace: &'a Trace<'a>,
    budget: &'a mut Budget,
    waiters: Waiters,
    /// Each event's number is held XORed with `flip`, which sets the order.
    ready: BinaryHeap<EventId>,
    flip: EventId,
    order: Order,
    /// When each event ended.
    ended: Vec<Option<Moment>>,
    /// The event of each access that has happened.
    owners: Vec<EventId>,
    shadow: Shadow,
    /// For each buffer, the shadow's number for its first copy; then the count of all.
    first_copies: Vec<usize>,
    fifos: Vec<Fifo>,
    run: Run,
}

pub(super) fn run(trace: &Trace, preference: Preference, budget: &mut Budget) -> Run {
    let flip = if let Preference::Earliest = preference { EventId::MAX } else { 0 };
    let waiters = Waiters::new(trace);
    let mut first_copies = vec![0];
    for (number, buffer) in trace.buffers.iter().enumerate() {
        first_copies.push(first_copies[number] + buffer.copies.len().max(1));
    }
    let mut machine = Machine {
        trace,
        budget,
        ready: waiters.roots().map(|event| event ^ flip).collect(),
        waiters,
        flip,
        order: Order::default(),
        ended: vec![None; trace.events.len()],
        owners: vec![0; trace.accesses.len()],
        shadow: Shadow::new(first_copies[trace.buffers.len()]),
        first_copies,
        fifos: Fifo::all(trace),
        run: Run::default(),
    };
    match machine.run() {
        Err(Halt::Found(finding)) => machine.run.finding = Some(*finding),
        Err(Halt::Open(cause)) => machine.run.cause = Some(cause),
        Ok(()) if trace.complete => machine.conclude(),
        Ok(()) => {}
    }
    machine.run
}

fn finding(fault: Fault, first: Party, second: Party) -> Finding {
    Finding {
        fault,
        function: String::new(),
        first,
        second,
        buffer: None,
        buffer_line: None,
        element: None,
        unknowns: None,
    }
}

impl Machine<'_> {
    fn run(&mut self) -> Result<(), Halt> {
        let trace = self.trace;
        while let Some(event) = self.ready.pop().map(|key| key ^ self.flip) {
            let start = self
                .order
                .push(trace.waits_of(event).iter().filter_map(|&e| self.ended[e as usize]));
            self.check_needs(event, start)?;
            let Some(transfer) = trace.transfer(event) else {
                self.end(event, start)?;
                continue;
            };
            for &queue in &transfer.queues {
                let fifo = &mut self.fifos[queue];
                let side = usize::from(transfer.puts);
                fifo.waiting[side].push_back((event, start));
                let previous = fifo.latest[side].replace(event);
                let name = &trace.queues[queue].channel.name;
                if !self.run.unordered.contains(name)
                    && previous.is_some_and(|p| !self.precedes(p, start))
                {
                    self.run.unordered.insert(name.clone());
                }
            }
            let mut stirred = transfer.queues.to_vec();
            while let Some(queue) = stirred.pop() {
                self.advance(queue, &mut stirred)?;
            }
        }
        Ok(())
    }

    fn precedes(&mut self, event: EventId, moment: Moment) -> bool {
        self.ended[event as usize].is_some_and(|end| self.order.is_before(end, moment))
    }

    /// Lets through the queue's first get and first put, if they can go; notes what that may free.
    fn advance(&mut self, queue: usize, stirred: &mut Vec<usize>) -> Result<(), Halt> {
        let trace = self.trace;
        let first = |fifo: &Fifo, side: usize| {
            fifo.waiting[side]
                .front()
                .and_then(|&(event, start)| Some((event, start, trace.transfer(event)?)))
        };
        if let Some((get, start, transfer)) = first(&self.fifos[queue], 0) {
            let mut moment = |after: &[Moment]| self.order.push(after.iter().copied());
            if let Some(end) = self.fifos[queue].feed(start, transfer, &mut moment) {
                self.fifos[queue].waiting[0].pop_front();
                self.end(get, end)?;
                stirred.push(queue);
            }
        }
        let Some((put, start, transfer)) = first(&self.fifos[queue], 1) else { return Ok(()) };
        let depth = trace.queues[queue].channel.depth as usize;
        let has_room =
            |fifo: &Fifo| fifo.unread() < depth && fifo.waiting[1].front() == Some(&(put, start));
        self.budget.spend(transfer.queues.len() as u64, trace.op(put).line)?;
        if transfer.queues.iter().all(|&queue| has_room(&self.fifos[queue])) {
            let vacated =
                transfer.queues.iter().filter_map(|&queue| self.fifos[queue].take_slot(depth));
            let end = self.order.push(vacated.chain([start]));
            for &queue in &transfer.queues {
                self.fifos[queue].waiting[1].pop_front();
                self.fifos[queue].hold(end, transfer);
            }
            stirred.extend(&transfer.queues);
            self.end(put, end)?;
        }
        Ok(())
    }

    fn check_needs(&mut self, event: EventId, start: Moment) -> Result<(), Halt> {
        let trace = self.trace;
        let Some(&maker) =
            trace.needs_of(event).iter().find(|&&maker| !self.precedes(maker, start))
        else {
            return Ok(());
        };
        for access in trace.accesses_of(event) {
            let memref = &trace.accesses[access].1;
            if let Some(allocation) =
                trace.buffers[memref.buffer].allocation.filter(|&a| !self.precedes(a, start))
            {
                let sites = (site(trace.op(allocation), "allocates"), trace.site(event, access));
                return Err(self.on_buffer(
                    finding(Fault::UseBeforeAllocation, sites.0, sites.1),
                    memref.buffer,
                    memref.offset,
                ));
            }
        }
        let sites = (site(trace.op(maker), "gives the value"), site(trace.op(event), "uses it"));
        Err(Halt::Found(Box::new(finding(Fault::UseBeforeValue, sites.0, sites.1))))
    }

    /// Makes the event's accesses at `moment`, and releases those that wait for it.
    fn end(&mut self, event: EventId, moment: Moment) -> Result<(), Halt> {
        let trace = self.trace;
        let line = self.trace.op(event).line;
        self.ended[event as usize] = Some(moment);
        let mut conflicts = Vec::new();
        for access in trace.accesses_of(event) {
            let (mode, memref) = &trace.accesses[access];
            self.owners[access] = event;
            if !trace.buffers[memref.buffer].written {
                continue;
            }
            let first = self.first_copies[memref.buffer];
            let copies = match memref.copy as usize {
                0 => first..self.first_copies[memref.buffer + 1],
                copy => first + copy - 1..first + copy,
            };
            let runs = Runs::of(memref);
            self.budget.spend(runs.total().saturating_mul(copies.len() as u64), line)?;
            let length = runs.length;
            for (start, copy) in
                runs.flat_map(|start| copies.clone().map(move |copy| (start, copy)))
            {
                self.shadow.record(
                    copy,
                    (start, start + length),
                    (access as AccessId, *mode != Mode::Read),
                    &mut conflicts,
                );
                self.budget.spend(std::mem::take(&mut self.shadow.work), line)?;
            }
            conflicts.sort_unstable();
            conflicts.dedup_by_key(|conflict| conflict.0);
            for (earlier, address) in conflicts.drain(..) {
                self.check_pair([earlier as usize, access], address, moment)?;
                self.budget.spend(std::mem::take(&mut self.order.work) / 2, line)?;
            }
        }
        self.budget.spend(std::mem::take(&mut self.order.work) / 2, line)?;
        self.waiters.release(event, |waiter| self.ready.push(waiter ^ self.flip));
        Ok(())
    }

    fn check_pair(
        &mut self,
        accesses: [usize; 2],
        address: i64,
        moment: Moment,
    ) -> Result<(), Halt> {
        let trace = self.trace;
        let [earlier, later] = accesses.map(|access| self.owners[access]);
        let modes = accesses.map(|a| trace.accesses[a].0);
        let buffer = trace.accesses[accesses[1]].1.buffer;
        if modes[0] == Mode::Free || !self.precedes(earlier, moment) {
            let fault = if modes.contains(&Mode::Free) { Fault::UseAfterFree } else { Fault::Race };
            let [first, second] = accesses.map(|access| trace.site(self.owners[access], access));
            return Err(self.on_buffer(finding(fault, first, second), buffer, address));
        }
        // The first pass took stored integers in program order, which a channel has overturned.
        if earlier > later && trace.buffers[buffer].recalled {
            let message = "integers pass through this buffer against program order".into();
            self.run.cause.get_or_insert(Cause { line: trace.op(later).line, message });
        }
        Ok(())
    }

    fn on_buffer(&self, finding: Finding, buffer: usize, address: i64) -> Halt {
        let buffer = &self.trace.buffers[buffer];
        let mut by_stride: Vec<_> =
            (0..buffer.axes.len()).filter(|&axis| buffer.axes[axis].0 > 1).collect();
        by_stride.sort_by_key(|&axis| std::cmp::Reverse(buffer.axes[axis].1));
        let mut index = vec![0; buffer.axes.len()];
        let mut rest = address - buffer.offset;
        for axis in by_stride {
            let stride = buffer.axes[axis].1.max(1);
            (index[axis], rest) = (rest / stride, rest % stride);
        }
        let name = self.trace.program.name_of(buffer.value);
        let buffer_line = Some(buffer.line);
        Halt::Found(Box::new(Finding {
            buffer: Some(name),
            buffer_line,
            element: Some(index),
            ..finding
        }))
    }

    /// With no event ready, a transfer that still waits will do so for ever.
    fn conclude(&mut self) {
        let trace = self.trace;
        let stuck = self.fifos.iter().enumerate().flat_map(|(queue, fifo)| {
            // A broadcast also waits at the queues that have room for it.
            let full = fifo.unread() >= trace.queues[queue].channel.depth as usize;
            let sides = (0..2).filter(move |&side| side == 0 || full);
            sides.filter_map(move |side| Some((fifo.waiting[side].front()?.0, queue, side)))
        });
        let Some((event, queue, side)) = stuck.min() else {
            let unread = self.fifos.iter().zip(&trace.queues).filter(|(fifo, _)| fifo.unread() > 0);
            return self.run.unread.extend(unread.map(|(_, queue)| queue.channel.name.clone()));
        };
        let faces = |&other: &EventId| {
            let opposite = trace
                .transfer(other)
                .is_some_and(|t| usize::from(t.puts) != side && t.queues.contains(&queue));
            opposite && self.ended[other as usize].is_none()
        };
        let (queue, name) = (&trace.queues[queue], trace.queues[queue].channel.name.as_str());
        let second = match (0..trace.events.len() as EventId).find(faces) {
            Some(partner) => site(trace.op(partner), "would release it, but is itself held up"),
            None => site(
                trace.ends[name][1 - side].unwrap_or(trace.op(event)),
                "runs too few times on this queue",
            ),
        };
        let first = site(trace.op(event), ["waits for data", "waits for room"][side]);
        let buffer = Some(format!("@{name}"));
        let element = Some(queue.index.clone());
        self.run.finding =
            Some(Finding { buffer, element, ..finding(Fault::Deadlock, first, second) });
    }
}
