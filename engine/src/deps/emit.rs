//! Rewrites a program so that tokens carry the graph's edges and nothing else orders its ops.

use std::mem;

use rustc_hash::FxHashMap;
use shardcheck_ir::buffer::{Block, Kind, Op, Program, Type, Value};

use super::steps::{Form, Step};

pub(super) fn asynchronous(program: &Program, bodies: &[Vec<Step>]) -> Program {
    let mut program = program.clone();
    let mut functions = mem::take(&mut program.functions);
    for (function, steps) in functions.iter_mut().zip(bodies) {
        let tokens =
            Emitter(&mut program).block(&mut function.body, steps, None, &Carried::default());
        function.body.ops.extend(blocking_wait(unawaited(steps, &tokens), function.line));
    }
    program.functions = functions;
    program
}

/// By step: the loop argument that stands for that step in all earlier iterations.
type Carried = FxHashMap<usize, Value>;

struct Emitter<'a>(&'a mut Program);

/// The tokens of the steps that no other waits for.
fn unawaited(steps: &[Step], tokens: &[Option<Value>]) -> Vec<Value> {
    steps.iter().zip(tokens).filter_map(|(step, token)| token.filter(|_| step.last)).collect()
}

fn blocking_wait(after: Vec<Value>, line: u32) -> Option<Op> {
    let mut wait = Op::new(Kind::WaitAll);
    (wait.after, wait.line) = (after, line);
    Some(wait).filter(|wait| !wait.after.is_empty())
}

impl Emitter<'_> {
    fn token(&mut self) -> Value {
        self.0.new_value(Type::Token)
    }

    /// One token for all of `after`.
    fn join(&mut self, ops: &mut Vec<Op>, after: Vec<Value>, line: u32) -> Value {
        if let [only] = after[..] {
            return only;
        }
        let mut wait = Op::new(Kind::WaitAll);
        let token = self.token();
        (wait.after, wait.token, wait.line) = (after, Some(token), line);
        ops.push(wait);
        token
    }

    /// Rewrites a block whose first steps wait for `entry`, and gives each step's token.
    fn block(
        &mut self,
        block: &mut Block,
        steps: &[Step],
        entry: Option<Value>,
        carried: &Carried,
    ) -> Vec<Option<Value>> {
        let mut source = mem::take(&mut block.ops).into_iter();
        let ops = &mut block.ops;
        let mut taken = 0;
        let mut tokens: Vec<Option<Value>> = Vec::with_capacity(steps.len());
        for step in steps {
            ops.extend(source.by_ref().take(step.position - taken));
            taken = step.position;
            let mut after: Vec<_> = step.after.iter().filter_map(|&from| tokens[from]).collect();
            after.extend(step.carried.iter().filter_map(|from| carried.get(from)));
            if step.after.is_empty() && after.is_empty() {
                after.extend(entry);
            }
            if step.form == Form::Blocking {
                let next = source.as_slice().first();
                after.retain(|token| {
                    next.is_none_or(|op| op.token.is_some() || !op.after.contains(token))
                });
                ops.extend(blocking_wait(after, next.map_or(0, |op| op.line)));
                tokens.push(None);
                continue;
            }
            let mut op = source.next().expect("a step stands at an op");
            taken += 1;
            let token = match step.form {
                Form::Structured => {
                    let entry = self.join(ops, after, op.line);
                    self.structured(&mut op, step, entry)
                }
                _ => {
                    if step.form == Form::Wrapped {
                        op = self.wrap(op);
                    } else if let Some(body) = step.bodies.first() {
                        self.block(&mut op.regions[0], body, None, &Carried::default());
                    }
                    after.retain(|token| !op.after.contains(token));
                    op.after.extend(after);
                    *op.token.get_or_insert_with(|| self.token())
                }
            };
            ops.push(op);
            tokens.push(Some(token));
        }
        ops.extend(source);
        tokens
    }

    /// Puts an op inside an `air.execute`, which takes over its results.
    fn wrap(&mut self, mut op: Op) -> Op {
        let inner =
            op.results.iter().map(|&result| self.0.new_value(self.0.type_of(result).clone()));
        let yields: Vec<_> = inner.collect();
        let mut execute = Op::new(Kind::Execute);
        (execute.results, execute.line) = (mem::replace(&mut op.results, yields.clone()), op.line);
        execute.regions.push(Block { arguments: Vec::new(), ops: vec![op], yields });
        execute
    }

    /// Gives a loop or a branch a last result: a token for all of its body.
    fn structured(&mut self, op: &mut Op, step: &Step, entry: Value) -> Value {
        if let Kind::For { .. } = op.kind {
            self.sequential(op, &step.bodies[0], entry);
        } else {
            let is_branch = matches!(op.kind, Kind::Branch(_));
            if op.regions.len() == 1 && op.name().ends_with(".if") {
                op.regions.push(Block::default());
            }
            for (number, block) in
                op.regions.iter_mut().enumerate().filter(|r| is_branch || r.0 == 0)
            {
                let steps = step.bodies.get(number).map_or(&[][..], Vec::as_slice);
                let tokens = self.block(block, steps, Some(entry), &Carried::default());
                let mut last = unawaited(steps, &tokens);
                last.extend(last.is_empty().then_some(entry));
                let done = self.join(&mut block.ops, last, op.line);
                block.yields.push(done);
            }
            if let Kind::Parallel { inits, .. } = &mut op.kind {
                inits.push(entry);
                let mut reduction =
                    Block { arguments: vec![self.token(), self.token()], ..Block::default() };
                reduction.yields =
                    vec![self.join(&mut reduction.ops, reduction.arguments.clone(), op.line)];
                op.regions.push(reduction);
            }
        }
        let done = self.token();
        op.results.push(done);
        done
    }

    /// Carries a token for each step that later iterations wait for, and one for the whole body.
    fn sequential(&mut self, op: &mut Op, steps: &[Step], entry: Value) {
        let mut sources: Vec<_> =
            steps.iter().flat_map(|step| step.carried.iter().copied()).collect();
        sources.retain(|&source| steps[source].form != Form::Blocking);
        sources.sort_unstable();
        sources.dedup();
        let carried: Carried = sources.iter().map(|&source| (source, self.token())).collect();
        let body = &mut op.regions[0];
        let tokens = self.block(body, steps, Some(entry), &carried);
        let mut chains: Vec<_> =
            sources.iter().map(|&s| (carried[&s], Vec::from_iter(tokens[s]))).collect();
        chains.push((self.token(), unawaited(steps, &tokens)));
        for (argument, mut latest) in chains {
            latest.insert(0, argument);
            let next = self.join(&mut body.ops, latest, op.line);
            body.arguments.push(argument);
            body.yields.push(next);
        }
        op.results.extend(sources.iter().map(|_| self.token()));
        if let Kind::For { inits, .. } = &mut op.kind {
            inits.resize(body.yields.len(), entry);
        }
    }
}
