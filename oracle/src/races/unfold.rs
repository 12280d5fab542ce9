//! The first pass: runs a function's control flow in program order, and records its events.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shardcheck_ir::buffer::{Block, Function, Index, Kind, Op, Program, Value};
use smallvec::SmallVec;

use super::Cause;
use super::integers::{self, Basis, Integer};
use super::trace::{Budget, Event, EventId, Memref, Trace};

/// Regions and calls inside one another.
const MAX_DEPTH: usize = 128;

pub(super) type Events = SmallVec<[EventId; 2]>;
pub(super) type Flow<T = ()> = Result<T, Cause>;

#[derive(Clone, Default)]
pub(super) enum Content<'a> {
    /// A float, a vector or a tensor: nothing that control or addresses depend on.
    #[default]
    Data,
    Integer(Integer),
    Memref(Rc<Memref<'a>>),
    Token(Events),
}

#[derive(Clone, Default)]
pub(super) struct Slot<'a> {
    pub content: Content<'a>,
    /// The asynchronous ops that must finish before it exists.
    pub needs: Events,
}

pub(super) struct Unfolder<'a, 'b> {
    pub program: &'a Program,
    pub trace: Trace<'a>,
    pub budget: &'b mut Budget,
    pub slots: Vec<Slot<'a>>,
    /// What the current thread of control has waited for.
    pub thread: Events,
    /// The asynchronous ops that the enclosing air ops must outlast.
    pub spawned: Vec<EventId>,
    /// The functions that are running.
    pub calls: Vec<&'a str>,
    pub globals: FxHashMap<&'a str, Slot<'a>>,
    pub channels: super::wiring::Wiring<'a>,
    /// The line of the op that is running, and whether an unknown integer has steered it.
    pub line: u32,
    pub guessed: bool,
    guess: [i64; 3],
    depth: usize,
}

pub(super) fn unfold<'a>(
    program: &'a Program,
    function: &'a Function,
    guess: [i64; 3],
    budget: &mut Budget,
) -> Trace<'a> {
    let mut trace = Trace::new(program);
    let mut unfolder = Unfolder {
        channels: super::wiring::Wiring::new(program, function, &mut trace),
        program,
        trace,
        budget,
        slots: vec![Slot::default(); program.value_count()],
        thread: Events::new(),
        spawned: Vec::new(),
        calls: vec![&function.name],
        globals: FxHashMap::default(),
        line: function.line,
        guessed: false,
        guess,
        depth: 0,
    };
    let arguments = function.body.arguments.iter().map(|&argument| unfolder.input(argument));
    let outcome =
        arguments.collect::<Flow<_>>().and_then(|all| unfolder.block(&function.body, all));
    let mut trace = unfolder.trace;
    trace.complete = outcome.is_ok();
    for slot in outcome.iter().flatten() {
        if let Content::Memref(memref) = &slot.content {
            trace.results.push(memref.buffer);
        }
    }
    trace.causes.extend(outcome.err());
    trace
}

impl<'a> Unfolder<'a, '_> {
    pub fn stop<T>(&self, message: impl Into<String>) -> Flow<T> {
        Err(Cause { line: self.line, message: message.into() })
    }

    /// Stops at something that no valid run does. If a guess led here, the guess is to blame.
    pub fn invalid<T>(&mut self, message: &str) -> Flow<T> {
        if self.guessed {
            self.trace.unfit = self.stop::<()>(message).err();
        }
        self.stop(message)
    }

    /// A value from outside the program.
    pub fn input(&mut self, value: Value) -> Flow<Slot<'a>> {
        let ty = self.program.type_of(value);
        let content = if ty.as_memref().is_some() {
            self.new_buffer(value, None)?
        } else if let Some(bits) = integers::width(ty) {
            let value = integers::wrap(self.guess[self.trace.unknowns % 3], bits);
            self.trace.unknowns += 1;
            Content::Integer(Integer { value, basis: Basis::Guessed })
        } else {
            Content::Data
        };
        Ok(Slot { content, needs: Events::new() })
    }

    pub fn slots_of(&self, values: &[Value]) -> Vec<Slot<'a>> {
        values.iter().map(|value| self.slots[value.index()].clone()).collect()
    }

    pub fn bind(&mut self, values: &[Value], slots: Vec<Slot<'a>>) {
        values.iter().zip(slots).for_each(|(value, slot)| self.slots[value.index()] = slot);
    }

    pub fn needs(&self, values: &[Value]) -> Events {
        let mut all = Events::new();
        values.iter().for_each(|value| all.extend_from_slice(&self.slots[value.index()].needs));
        all.sort_unstable();
        all.dedup();
        all
    }

    pub fn integer(&self, value: Value) -> Integer {
        match self.slots[value.index()].content {
            Content::Integer(integer) => integer,
            _ => Integer { value: 0, basis: Basis::Undefined(self.line) },
        }
    }

    /// Takes an integer's value as that of a bound, a condition or an address.
    pub fn trust(&mut self, integer: Integer) -> Flow<i64> {
        match integer.basis {
            Basis::Known => {}
            Basis::Guessed => (self.guessed, self.trace.steered) = (true, true),
            Basis::Undefined(line) => {
                return self.stop(format!(
                    "this depends on an integer from line {line} that has no known value"
                ));
            }
        }
        Ok(integer.value)
    }

    pub fn steer(&mut self, value: Value) -> Flow<i64> {
        self.trust(self.integer(value))
    }

    pub fn steer_all(&mut self, values: &[Value]) -> Flow<Vec<i64>> {
        values.iter().map(|&value| self.steer(value)).collect()
    }

    pub fn indices(&mut self, list: &[Index]) -> Flow<Vec<i64>> {
        let one = |index: &Index| match *index {
            Index::Static(value) => Ok(value),
            Index::Dynamic(value) => self.steer(value),
        };
        list.iter().map(one).collect()
    }

    /// The thread's past together with the events that `tokens` stand for.
    pub fn after(&self, tokens: &[Value]) -> Events {
        let mut all = self.thread.clone();
        for token in tokens {
            if let Content::Token(events) = &self.slots[token.index()].content {
                all.extend_from_slice(events);
            }
        }
        all
    }

    /// Records an event, which takes the accesses recorded since the last.
    pub fn event(&mut self, op: &'a Op, waits: &[EventId], needs: &[EventId]) -> Flow<EventId> {
        self.budget.spend(16 + (waits.len() + needs.len()) as u64 / 4, op.line)?;
        let trace = &mut self.trace;
        trace.waits.extend_from_slice(waits);
        trace.needs.extend_from_slice(needs);
        let ends =
            [trace.waits.len(), trace.needs.len(), trace.accesses.len()].map(|end| end as u32);
        trace.events.push(Event { op, ends, transfer: None });
        Ok(trace.events.len() as EventId - 1)
    }

    /// An asynchronous op signals its token at `event`; for any other the thread waits.
    pub fn finish(&mut self, op: &Op, event: EventId) {
        let events = Events::from_slice(&[event]);
        match op.token {
            Some(token) => {
                self.spawned.push(event);
                self.slots[token.index()].content = Content::Token(events);
            }
            None => self.thread = events,
        }
    }

    /// Records the event of an op without regions.
    pub fn perform(&mut self, op: &'a Op) -> Flow<EventId> {
        let event = self.event(op, &self.after(&op.after), &self.needs(&op.operands()))?;
        self.finish(op, event);
        Ok(event)
    }

    /// Runs a block, and gives what it yields.
    pub fn block(&mut self, block: &'a Block, arguments: Vec<Slot<'a>>) -> Flow<Vec<Slot<'a>>> {
        self.budget.spend(1 + arguments.len() as u64 / 4, self.line)?;
        if self.depth == MAX_DEPTH {
            return self.stop(format!("regions and calls nest deeper than {MAX_DEPTH}"));
        }
        self.depth += 1;
        self.bind(&block.arguments, arguments);
        for op in &block.ops {
            (self.line, self.guessed) = (op.line, false);
            match &op.kind {
                Kind::Call { callee, arguments } => self.call(op, callee, arguments)?,
                _ if !op.regions.is_empty() => self.control(op)?,
                _ if self.arithmetic(op)? => {}
                _ => self.memory(op)?,
            }
        }
        self.depth -= 1;
        Ok(self.slots_of(&block.yields))
    }

    /// Runs the op if it computes integers from integers, and says whether it did.
    fn arithmetic(&mut self, op: &Op) -> Flow<bool> {
        let bits = |value: Value| integers::width(self.program.type_of(value)).unwrap_or(64);
        let value = |value: &Value| self.integer(*value).value;
        let result = match &op.kind {
            Kind::Constant { integer: None, .. } => return Ok(true),
            Kind::Constant { integer, .. } => *integer,
            Kind::Integer { op, lhs, rhs } => {
                integers::binary(*op, value(lhs), value(rhs), bits(*lhs))
            }
            Kind::Compare { predicate, lhs, rhs } => {
                Some(integers::compare(*predicate, value(lhs), value(rhs)).into())
            }
            Kind::Convert { signed: true, source, .. } => Some(value(source)),
            Kind::Convert { source, .. } => {
                Some(integers::unsigned(value(source), bits(*source)).cast_signed())
            }
            Kind::AffineMin(map) | Kind::AffineMax(map) => {
                let operands: SmallVec<[i64; 4]> = map.operands.iter().map(value).collect();
                let all = map.results.iter().map(|result| integers::affine(result, &operands));
                let pick = if matches!(op.kind, Kind::AffineMin(_)) { i64::min } else { i64::max };
                all.reduce(|a, b| Some(pick(a?, b?))).flatten()
            }
            Kind::Delinearize { linear, basis } => {
                let linear = self.steer(*linear)?;
                let basis = self.indices(basis)?;
                let digits = integers::delinearize(linear, &basis, op.results.len());
                return (0..op.results.len())
                    .try_for_each(|n| self.set_integer(op, n, digits.as_ref().map(|all| all[n])))
                    .map(|()| true);
            }
            Kind::Select { condition, on_true, on_false } => {
                let Integer { value, basis } = self.integer(*condition);
                let mut slot =
                    self.slots[if value != 0 { on_true } else { on_false }.index()].clone();
                match &mut slot.content {
                    Content::Integer(chosen) => chosen.basis = chosen.basis.max(basis),
                    Content::Data => {}
                    _ => drop(self.steer(*condition)?),
                }
                slot.needs = self.needs(&op.operands());
                self.bind(&op.results, vec![slot]);
                return self.budget.spend(1, op.line).map(|()| true);
            }
            _ => return Ok(false),
        };
        self.set_integer(op, 0, result).map(|()| true)
    }

    /// Sets a result that rests on the op's operands; `None` if it is undefined.
    pub fn set_integer(&mut self, op: &Op, result: usize, value: Option<i64>) -> Flow {
        let operands = op.operands();
        let result = op.results[result];
        let bases = operands.iter().map(|&operand| match &self.slots[operand.index()].content {
            Content::Memref(memref) if memref.guessed => Basis::Guessed,
            Content::Memref(_) => Basis::Known,
            _ => self.integer(operand).basis,
        });
        let basis = bases.max().unwrap_or(Basis::Known);
        if value.is_none() && basis == Basis::Guessed {
            (self.guessed, self.trace.steered) = (true, true);
            return self.invalid("the result is undefined");
        }
        let bits = integers::width(self.program.type_of(result)).unwrap_or(64);
        let integer = match value {
            Some(value) => Integer { value: integers::wrap(value, bits), basis },
            None => Integer { value: 0, basis: Basis::Undefined(op.line) },
        };
        let needs = self.needs(&operands);
        self.budget.spend(1 + needs.len() as u64, op.line)?;
        self.slots[result.index()] = Slot { content: Content::Integer(integer), needs };
        Ok(())
    }
}
