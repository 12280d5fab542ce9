//! Runs loops, branches, calls and air's regions.

use std::mem;

use shardcheck_ir::buffer::{AffineMap, Bounds, Condition, Kind, Level, Op, Value};

use super::integers::{self, Basis, Integer};
use super::trace::Mode;
use super::unfold::{Content, Events, Flow, Slot, Unfolder};

/// Every point of a grid, the last coordinate changing fastest.
pub(super) fn grid(sizes: &[i64]) -> impl Iterator<Item = Vec<i64>> {
    let first = sizes.iter().all(|&size| size > 0).then(|| vec![0; sizes.len()]);
    std::iter::successors(first, move |point| {
        let axis = (0..sizes.len()).rfind(|&axis| point[axis] + 1 < sizes[axis])?;
        let mut next = point.clone();
        next[axis] += 1;
        next[axis + 1..].fill(0);
        Some(next)
    })
}

fn counter<'a>(value: i64, guessed: bool) -> Slot<'a> {
    let basis = if guessed { Basis::Guessed } else { Basis::Known };
    Slot { content: Content::Integer(Integer { value, basis }), needs: Events::new() }
}

impl<'a> Unfolder<'a, '_> {
    pub fn control(&mut self, op: &'a Op) -> Flow {
        let results = match &op.kind {
            Kind::For { bounds, inits } => self.sequential(op, bounds, inits)?,
            Kind::Parallel { lower, upper, steps, inits } => {
                self.parallel(op, [lower, upper, steps], inits)?
            }
            Kind::Branch(condition) => match op.regions.get(self.choose(condition)?) {
                Some(region) => self.block(region, Vec::new())?,
                None => Vec::new(),
            },
            Kind::Execute => self.instances(op, &[], &[])?,
            Kind::Hierarchy { sizes, arguments, .. } => self.instances(op, sizes, arguments)?,
            _ => return self.stop(format!("`{}` is not known", op.name())),
        };
        self.bind(&op.results, results);
        Ok(())
    }

    pub fn evaluate(&mut self, map: &AffineMap) -> Flow<Vec<i64>> {
        let operands = self.steer_all(&map.operands)?;
        let results = map.results.iter().map(|result| integers::affine(result, &operands));
        results
            .collect::<Option<_>>()
            .map_or_else(|| self.invalid("this map is undefined here"), Ok)
    }

    /// The number of the region that runs.
    fn choose(&mut self, condition: &Condition) -> Flow<usize> {
        Ok(match condition {
            Condition::Value(value) => usize::from(self.steer(*value)? == 0),
            Condition::Set(set) => {
                let mut constraints = self.evaluate(&set.map)?.into_iter().zip(&set.equalities);
                usize::from(constraints.any(|(value, &equal)| value < 0 || (equal && value > 0)))
            }
            Condition::Switch { selector, cases } => {
                let selector = self.steer(*selector)?;
                cases.iter().position(|&case| case == selector).unwrap_or(cases.len())
            }
            _ => return self.stop("this kind of condition is not known"),
        })
    }

    fn trip_count(&mut self, [lower, upper, step]: [i64; 3]) -> Flow<i64> {
        if step <= 0 {
            return self.invalid("a loop's step must be positive");
        }
        let length = if upper > lower { upper.abs_diff(lower) } else { 0 };
        Ok(length.div_ceil(step.cast_unsigned()).try_into().unwrap_or(i64::MAX))
    }

    fn sequential(&mut self, op: &'a Op, bounds: &Bounds, inits: &[Value]) -> Flow<Vec<Slot<'a>>> {
        let range @ [lower, _, step] = match bounds {
            Bounds::Scf { lower, upper, step } => {
                [self.steer(*lower)?, self.steer(*upper)?, self.steer(*step)?]
            }
            Bounds::Affine { lower, upper, step } => {
                let lower = self.evaluate(lower)?;
                let upper = self.evaluate(upper)?;
                [lower.into_iter().max().unwrap_or(0), upper.into_iter().min().unwrap_or(0), *step]
            }
        };
        let mut carried = self.slots_of(inits);
        let guessed = self.guessed;
        for iteration in 0..self.trip_count(range)? {
            carried.insert(0, counter(lower.wrapping_add(iteration.wrapping_mul(step)), guessed));
            carried = self.block(&op.regions[0], carried)?;
        }
        Ok(carried)
    }

    /// Each instance is a thread of its own, which starts once the initial tokens are signalled.
    fn parallel(
        &mut self,
        op: &'a Op,
        bounds: [&Vec<Value>; 3],
        inits: &[Value],
    ) -> Flow<Vec<Slot<'a>>> {
        let [lower, upper, steps] = bounds.map(|values| self.steer_all(values));
        let lower = lower?;
        let upper = upper?;
        let steps = steps?;
        let guessed = self.guessed;
        let counts =
            (0..lower.len()).map(|axis| self.trip_count([lower[axis], upper[axis], steps[axis]]));
        let counts: Vec<_> = counts.collect::<Flow<_>>()?;
        let outer = self.thread.clone();
        let start = self.after(inits);
        let mut totals = self.slots_of(inits);
        let mut ends = outer.clone();
        for point in grid(&counts) {
            let value =
                |axis: usize| lower[axis].wrapping_add(point[axis].wrapping_mul(steps[axis]));
            self.thread = start.clone();
            let parts = self.block(
                &op.regions[0],
                (0..point.len()).map(|axis| counter(value(axis), guessed)).collect(),
            )?;
            for ((total, part), reduction) in totals.iter_mut().zip(parts).zip(&op.regions[1..]) {
                *total =
                    self.block(reduction, vec![mem::take(total), part])?.pop().unwrap_or_default();
            }
            if self.thread != start {
                ends.extend_from_slice(&self.thread);
            }
        }
        self.thread = if ends == outer {
            outer
        } else {
            Events::from_slice(&[self.event(op, &ends, &[])?])
        };
        Ok(totals)
    }

    /// Runs the body of an execute, a launch, a segment or a herd once for each point of its grid.
    /// The op finishes when all that they started has.
    fn instances(
        &mut self,
        op: &'a Op,
        sizes: &[Value],
        arguments: &[Value],
    ) -> Flow<Vec<Slot<'a>>> {
        let counts = self.steer_all(sizes)?;
        let guessed = self.guessed;
        let body = &op.regions[0];
        let outer = self.thread.clone();
        let mark = self.spawned.len();
        let first = self.trace.events.len();
        let start = self.after(&op.after);
        let mut results = Vec::new();
        for point in grid(&counts) {
            let mut slots: Vec<_> = point.iter().map(|&value| counter(value, guessed)).collect();
            slots.extend(self.slots_of(sizes).into_iter().chain(self.slots_of(arguments)));
            if let Kind::Hierarchy { level: Level::Herd, .. } = op.kind {
                let passed = arguments.iter().zip(&mut slots[2 * sizes.len()..]);
                passed.for_each(|(&argument, slot)| self.localise(argument, slot, &point));
            }
            self.thread = start.clone();
            self.channels.enter(op);
            results = self.block(body, slots)?;
            if self.thread != start {
                self.spawned.extend_from_slice(&self.thread);
            }
        }
        let mut ends = self.spawned.split_off(mark);
        let needs = self.needs(&body.yields);
        let end = match ends[..] {
            [only] if only as usize >= first && needs.is_empty() => only,
            _ => {
                ends.extend(start);
                self.event(op, &ends, &needs)?
            }
        };
        self.thread = outer;
        self.finish(op, end);
        for (slot, &result) in results.iter_mut().zip(&op.results) {
            slot.needs = Events::from_slice(&[end]);
            // A report names a buffer as the ops that use it do.
            if let Content::Memref(memref) = &slot.content {
                let buffer = &mut self.trace.buffers[memref.buffer];
                if body.yields.contains(&buffer.value) && buffer.allocation >= Some(first as u32) {
                    buffer.value = result;
                }
            }
        }
        Ok(results)
    }

    pub fn call(&mut self, op: &'a Op, name: &'a str, arguments: &[Value]) -> Flow {
        let results = match self.program.function(name).filter(|callee| callee.defined) {
            Some(_) if self.calls.contains(&name) => return self.stop("recursion is not followed"),
            Some(callee) => {
                self.calls.push(name);
                let results = self.block(&callee.body, self.slots_of(arguments))?;
                self.calls.pop();
                results
            }
            None => {
                self.touch_all(arguments, Mode::Write)?;
                self.perform(op)?;
                op.results.iter().map(|&result| self.input(result)).collect::<Flow<_>>()?
            }
        };
        self.bind(&op.results, results);
        Ok(())
    }
}
