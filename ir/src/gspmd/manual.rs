//! Makes manual computations of the ops between XLA's border calls.
//!
//! XLA has no region for them: one call cuts a value into each device's piece, ordinary ops follow,
//! and another call joins the pieces. The ops that hang together through pieces are one computation.

use std::mem::take;

use rustc_hash::{FxHashMap, FxHashSet};

use super::shardings::{Manual, Resolved, any_mesh};
use super::{target, within};
use crate::error::{Error, Result};
use crate::limits::MAX_MANUAL_SEARCH;
use crate::ops::ManualComputation;
use crate::text::parse::embedded;
use crate::{Axes, Function, MeshId, Module, Op, OpKind, Region, Sharding, Value};

fn cuts(op: &Op) -> bool {
    matches!(target(op), Some("SPMDFullToShardShape" | "xla.sdy.GlobalToLocalShape"))
}

fn joins(op: &Op) -> bool {
    matches!(target(op), Some("SPMDShardToFullShape" | "xla.sdy.LocalToGlobalShape"))
}

pub(super) fn is_border(op: &Op) -> bool {
    cuts(op) || joins(op)
}

fn uses(op: &Op) -> Vec<Value> {
    [&op.operands[..], &op.captures()].concat()
}

/// What one function's annotations say about its manual computations, by value.
#[derive(Default)]
pub(super) struct Borders {
    any: bool,
    annotations: FxHashMap<Value, Resolved>,
    /// What `xla.sdy.*` strings say, by the piece that an operand becomes or a result is made of.
    in_shardings: FxHashMap<Value, Sharding>,
    out_shardings: FxHashMap<Value, Sharding>,
    manual_axes: FxHashMap<Value, String>,
}

impl Borders {
    pub(super) fn note(
        &mut self,
        op: &Op,
        found: &[Resolved],
        [inputs, outputs]: [Option<Vec<Sharding>>; 2],
        axes: Option<&str>,
    ) {
        self.any |= is_border(op);
        self.annotations.extend(op.results.iter().copied().zip(found.iter().cloned()));
        // The strings are on the borders, or in older releases on the call between them.
        let first = if cuts(op) { &op.results } else { &op.operands };
        let last = if joins(op) { &op.operands } else { &op.results };
        self.in_shardings.extend(first.iter().copied().zip(inputs.into_iter().flatten()));
        self.out_shardings.extend(last.iter().copied().zip(outputs.into_iter().flatten()));
        self.manual_axes
            .extend(first.iter().chain(last).filter_map(|&value| Some((value, axes?.into()))));
    }

    pub(super) fn enclose(&self, module: &mut Module, function: &mut Function) -> Result<()> {
        if !self.any {
            return Ok(());
        }
        let mut body = take(&mut function.body);
        let mut outcome = Ok(());
        body.walk_regions_mut(&mut |region| {
            // The last border to open is one that holds no other.
            let mut searched = 0;
            while outcome.is_ok()
                && let Some(first) =
                    region.ops.iter().rposition(cuts).or(region.ops.iter().position(joins))
            {
                searched += region.ops.len();
                outcome = match searched > MAX_MANUAL_SEARCH {
                    true => Err(Error::new(
                        region.ops[first].origin.position,
                        "this block has too many manual regions for its length",
                    )),
                    false => self.computation(module, function, region, first),
                };
            }
        });
        function.body = body;
        outcome
    }

    fn computation(
        &self,
        module: &mut Module,
        function: &mut Function,
        region: &mut Region,
        seed: usize,
    ) -> Result<()> {
        let origin = region.ops[seed].origin;
        let refuse = |why: &str| {
            Error::new(origin.position, format!("the manual region that has this border {why}"))
        };
        let inside = members(region, seed);
        let mut body = Region::default();
        let mut op = Op { origin, ..Op::new(OpKind::While, &[], &[]) };
        let mut outer = Vec::new();
        let mut copied = Vec::new();
        for (each, member) in take(&mut region.ops).into_iter().zip(inside) {
            match member {
                Member::Outside => outer.push(each),
                Member::Shared => {
                    copied.extend(each.results.iter().copied());
                    body.ops.push(each.clone());
                    outer.push(each);
                }
                Member::Inside if cuts(&each) || joins(&each) => {
                    if each.operands.len() != each.results.len() {
                        return Err(refuse("needs a result for each operand"));
                    }
                    let (before, after) = if cuts(&each) {
                        (&mut op.operands, &mut body.arguments)
                    } else {
                        (&mut op.results, &mut body.returns)
                    };
                    let (whole, pieces) = if cuts(&each) {
                        (each.operands, each.results)
                    } else {
                        (each.results, each.operands)
                    };
                    before.extend(whole);
                    after.extend(pieces);
                }
                Member::Inside => body.ops.push(each),
            }
        }
        op.kind = self.shardings(module, function, &op, &body)?;
        // What is copied, and what is used whole, gets values of its own.
        let mut renamed = FxHashMap::default();
        op.regions.push(body);
        let wholes = op.captures();
        let OpKind::ManualComputation(manual) = &mut op.kind else {
            unreachable!("it was just made")
        };
        let mesh = manual
            .in_shardings
            .iter()
            .chain(op.results.iter().filter_map(|&it| function.sharding(it)))
            .next()
            .map_or(MeshId(0), |it| it.mesh);
        for whole in wholes {
            manual.in_shardings.push(Sharding::replicated(mesh, function.ty(whole).shape().len()));
            op.operands.push(whole);
            op.regions[0].arguments.push(
                *renamed
                    .entry(whole)
                    .or_insert(function.new_value(function.ty(whole).clone(), None)),
            );
        }
        for each in op.regions[0]
            .ops
            .iter_mut()
            .filter(|each| each.results.iter().any(|it| copied.contains(it)))
        {
            let mut fresh = |value: &mut Value| {
                *value = *renamed
                    .entry(*value)
                    .or_insert(function.new_value(function.ty(*value).clone(), None))
            };
            each.results.iter_mut().for_each(&mut fresh);
            for inner in &mut each.regions {
                inner.walk_regions_mut(&mut |it| {
                    it.arguments
                        .iter_mut()
                        .chain(it.ops.iter_mut().flat_map(|op| &mut op.results))
                        .for_each(&mut fresh)
                });
            }
        }
        op.regions[0].walk_uses_mut(&mut |value| *value = *renamed.get(value).unwrap_or(value));
        region.ops = insert(outer, op, &region.returns, &copied)
            .ok_or_else(|| refuse("uses its own results"))?;
        Ok(())
    }

    /// Sets the results' shardings, and gives the rest.
    fn shardings(
        &self,
        module: &mut Module,
        function: &mut Function,
        op: &Op,
        body: &Region,
    ) -> Result<OpKind> {
        let at = op.origin.position;
        let annotated = |whole: &Value| {
            self.annotations
                .get(whole)
                .and_then(|it| it.sharding.as_ref())
                .or(function.sharding(*whole))
        };
        let inputs = op
            .operands
            .iter()
            .zip(&body.arguments)
            .map(|(whole, piece)| (*whole, self.in_shardings.get(piece).or(annotated(whole))));
        let outputs = op
            .results
            .iter()
            .zip(&body.returns)
            .map(|(whole, piece)| (*whole, self.out_shardings.get(piece).or(annotated(whole))));
        let given: Vec<_> =
            inputs.chain(outputs).map(|(whole, sharding)| (whole, sharding.cloned())).collect();
        let pieces = || body.arguments.iter().chain(&body.returns);
        let manual = |value: &Value| {
            self.annotations.get(value).map(|it| &it.manual).filter(|it| **it != Manual::None)
        };
        let splits = |sharding: &&Sharding| sharding.dims.iter().any(|dim| !dim.axes.is_empty());
        let named = || {
            given
                .iter()
                .flat_map(|(_, sharding)| sharding)
                .filter(|it| !module.mesh(it.mesh).axes.is_empty())
        };
        let mesh = match pieces().find_map(manual) {
            Some(Manual::Axes(mesh, _)) => Some(*mesh),
            _ => named().find(splits).or(named().next()).map(|sharding| sharding.mesh),
        };
        let mesh = mesh.map_or_else(|| any_mesh(module), Ok).map_err(|why| Error::new(at, why))?;
        let mut manual_axes: Axes =
            match (pieces().find_map(|it| self.manual_axes.get(it)), pieces().find_map(manual)) {
                (Some(text), _) => embedded::axes(module, text, mesh)
                    .map_err(|it| within("xla.sdy.manual_axes", at, it))?,
                (None, Some(Manual::Axes(_, axes))) => axes.clone(),
                (None, _) => module.mesh(mesh).all_axes(),
            };
        // A nested region's annotations also list the axes of the one around it.
        if let Some(Manual::Axes(_, outer)) = given.iter().find_map(|(whole, _)| manual(whole)) {
            manual_axes.retain(|axis| !outer.contains(axis));
        }
        let mut all = given
            .into_iter()
            .map(|(whole, sharding)| {
                let rank = function.ty(whole).shape().len();
                match sharding {
                    Some(own) if own.mesh == mesh || splits(&&own) => own,
                    _ => Sharding::replicated(mesh, rank),
                }
            })
            .collect::<Vec<_>>();
        for (result, sharding) in op.results.iter().zip(all.split_off(op.operands.len())) {
            function.values[result.index()].sharding = Some(sharding);
        }
        Ok(OpKind::ManualComputation(Box::new(ManualComputation {
            in_shardings: all,
            manual_axes,
            meshless_axes: Vec::new(),
        })))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Member {
    Outside,
    Inside,
    /// It is made from nothing, as a constant is, and may be needed on both sides.
    Shared,
}

/// Which ops belong with the border at `seed`.
fn members(region: &Region, seed: usize) -> Vec<Member> {
    let ops = &region.ops;
    let uses: Vec<_> = ops.iter().map(uses).collect();
    let mut makers = FxHashMap::default();
    let mut from_nothing = vec![false; ops.len()];
    let mut gives_pieces = vec![false; ops.len()];
    let mut users = vec![Vec::new(); ops.len()];
    let mut sources = Vec::new();
    for (at, op) in ops.iter().enumerate() {
        let made_by: Vec<usize> =
            uses[at].iter().filter_map(|value| makers.get(value).copied()).collect();
        from_nothing[at] = !is_border(op)
            && made_by.len() == uses[at].len()
            && made_by.iter().all(|&it| from_nothing[it]);
        gives_pieces[at] = cuts(op) || !joins(op) && made_by.iter().any(|&it| gives_pieces[it]);
        made_by.iter().for_each(|&it| users[it].push(at));
        makers.extend(op.results.iter().map(|&value| (value, at)));
        sources.push(made_by);
    }
    let mut members = vec![Member::Outside; ops.len()];
    let mut pending = vec![seed];
    while let Some(at) = pending.pop() {
        if members[at] != Member::Outside {
            continue;
        }
        members[at] = if from_nothing[at] { Member::Shared } else { Member::Inside };
        if !cuts(&ops[at]) {
            pending.extend(sources[at].iter().filter(|&&it| gives_pieces[it] || from_nothing[it]));
        }
        if gives_pieces[at] {
            pending.extend(&users[at]);
        }
    }
    members
}

/// `ops` with `new` after all that it needs and before all that needs it, and without the `copied`
/// values' ops that nothing uses now. `None` if there is no such place.
fn insert(ops: Vec<Op>, new: Op, returns: &[Value], copied: &[Value]) -> Option<Vec<Op>> {
    let mut needed: FxHashSet<_> = new.operands.iter().copied().collect();
    let mut live: FxHashSet<_> = returns.iter().chain(&new.operands).copied().collect();
    let mut marked = Vec::new();
    for op in ops.into_iter().rev() {
        if !op.results.is_empty()
            && op.results.iter().all(|it| copied.contains(it) && !live.contains(it))
        {
            continue;
        }
        let uses = uses(&op);
        let is_needed = op.results.iter().any(|it| needed.contains(it));
        needed.extend(uses.iter().filter(|_| is_needed));
        live.extend(uses);
        marked.push((is_needed, op));
    }
    if new.results.iter().any(|it| needed.contains(it)) {
        return None;
    }
    // All else keeps its place up to the first op that waits for the new one.
    let waits = |op: &Op| uses(op).iter().any(|it| new.results.contains(it));
    marked.reverse();
    let first = marked.iter().position(|(_, op)| waits(op)).unwrap_or(marked.len());
    let (before, after): (Vec<_>, Vec<_>) =
        marked.into_iter().enumerate().partition(|(at, (needed, _))| *at < first || *needed);
    let plain = |(_, (_, op))| op;
    Some(before.into_iter().map(plain).chain([new]).chain(after.into_iter().map(plain)).collect())
}
