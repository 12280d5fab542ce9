//! Picks up the thread after a step that was lost, where a test says that the programs meet again.
//!
//! The search only guesses. A guess is used once its [`Cutout`] has passed the caller's test.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use shardcheck_ir::ops::BinaryOp;
use shardcheck_ir::{
    Definitions, Function, Layouts, Literal, Mesh, MeshId, Module, Op, OpKind, Region, Sharding,
    Value,
};

use super::layout::Placement;
use super::{Frame, Held, Machine, Step};
use crate::affine::{Affine, Int};
use crate::algebra::Side;
use crate::claim::{Claim, Kind, Monoid, Symbol, Term};
use crate::cutout::{Cutout, Leaf, Slice, Split, Tiling};
use crate::devices::{self, Grid};
use crate::stop::Stop;
use crate::table::Table;
use crate::tensor::Tensor;

/// For one lost value: the runs of the source's regions, the source's values and the tilings tried.
const MAX_RUNS: usize = 4;
const MAX_VALUES: usize = 12;
const MAX_TILINGS: usize = 4;
/// How many of the source's ops past the step's operands its end is looked for.
const REACH: usize = 300;

/// One run of a region of the source.
struct Run<'m> {
    function: &'m Function,
    region: &'m Region,
    depth: usize,
    tensors: FxHashMap<Value, Tensor>,
}

/// A per-device value that is proved to be a piece of the source's.
struct Anchor {
    /// The values of one run that it is a piece of, which are all equal.
    values: Vec<Value>,
    tiling: Tiling,
}

type Anchored = (Rc<Table>, Option<Rc<Anchor>>);

/// How steps that the prover cannot follow are dealt with.
#[derive(Clone, Copy)]
pub struct Test<'a> {
    /// Whether a step is taken to be right.
    pub passes: &'a dyn Fn(&Cutout) -> bool,
    /// The walk ends after so many lost values in a row at which no step passes.
    pub patience: usize,
}

pub struct Search<'m> {
    test: Test<'m>,
    source: &'m Module,
    layouts: &'m Layouts,
    /// Each after those inside it.
    runs: Vec<Run<'m>>,
    holders: FxHashMap<Symbol, Vec<(usize, Value)>>,
    definitions: FxHashMap<*const Function, Rc<Definitions<'m>>>,
    /// By run and value. Each keeps its table, so that no other gets that address.
    anchors: FxHashMap<(usize, Value, *const Table), Anchored>,
    /// The least of the source's values in each table, which is kept likewise.
    symbols: FxHashMap<*const Table, (Rc<Table>, Option<Symbol>)>,
    failures: usize,
}

impl<'m> Search<'m> {
    pub fn new(source: &'m Module, layouts: &'m Layouts, test: Test<'m>) -> Self {
        Self {
            test,
            source,
            layouts,
            runs: Vec::new(),
            holders: Default::default(),
            definitions: Default::default(),
            anchors: Default::default(),
            symbols: Default::default(),
            failures: 0,
        }
    }

    fn definitions(&mut self, function: &'m Function) -> Rc<Definitions<'m>> {
        self.definitions.entry(function).or_insert_with(|| Definitions::of(function).into()).clone()
    }
}

fn tensor<'f>(frame: &'f Frame, value: Value) -> Option<&'f Tensor> {
    if let Some(Held::Tensor(tensor)) = &frame.values[value.index()] { Some(tensor) } else { None }
}

fn symbols(tensor: &Tensor) -> FxHashSet<Symbol> {
    tensor
        .table
        .claims()
        .filter_map(Claim::symbol)
        .filter(|it| matches!(it, Symbol::Value(_)))
        .collect()
}

fn is_lost(tensor: &Tensor) -> bool {
    !tensor.all(|claim| claim.terms.iter().all(|term| !matches!(term.symbol, Symbol::Lost { .. })))
}

/// A loop's counter, in one turn.
fn counter(function: &Function, value: Value, tensor: Option<&Tensor>) -> Option<Leaf> {
    let number = tensor?.as_constant()?.whole_number()?;
    Some(Leaf::Constant(Literal::from_integers(function.ty(value).as_tensor()?.clone(), [number])))
}

fn splits(sharding: &Sharding, meshes: &[Mesh], count: usize) -> Vec<Split> {
    let Ok(grid) = Grid::new(&meshes[sharding.mesh.0 as usize], count) else { return Vec::new() };
    let of = |dim: &shardcheck_ir::DimSharding| Split {
        count: devices::size(&dim.axes),
        shards: (0..count).map(|device| grid.rank(device, &dim.axes)).collect(),
    };
    sharding.dims.iter().map(of).collect()
}

/// Tells each device's tile by its first element.
fn guess_tiling(whole: &Tensor, pieces: &Tensor) -> Option<Tiling> {
    let lengths = whole.shape[1..].iter().zip(&pieces.shape[1..]);
    let counts = lengths.map(|(&all, &own)| (0 < own && own <= all).then(|| (all + own - 1) / own));
    let counts: Vec<Int> = counts.collect::<Option<_>>()?;
    let tiles = counts
        .iter()
        .try_fold(1, |all: Int, &it| Some(all * it).filter(|&it| it <= whole.shape[0]))?;
    let first = |tensor: &Tensor, at: Vec<Int>| {
        let term = tensor
            .read(&Vec::from_iter(at.into_iter().map(Affine::constant)), &[])
            .ok()?
            .terms
            .pop()?;
        Some((term.symbol, term.index().base))
    };
    let mut corners = FxHashMap::default();
    for tile in 0..tiles {
        let place = Vec::from_iter(
            Affine::constant(tile).digits(&counts, &[]).ok()?.iter().map(|it| it.base),
        );
        let corner = place.iter().zip(&pieces.shape[1..]).map(|(shard, length)| shard * length);
        corners.insert(first(whole, [0].into_iter().chain(corner).collect())?, place);
    }
    let mut tiling =
        Tiling(counts.iter().map(|&it| Split { count: it as usize, shards: Vec::new() }).collect());
    for device in 0..pieces.shape[0] {
        let place = corners.get(&first(pieces, [vec![device], vec![0; counts.len()]].concat())?)?;
        tiling
            .0
            .iter_mut()
            .zip(place)
            .for_each(|(split, &shard)| split.shards.push(shard as usize));
    }
    Some(tiling)
}

impl<'m> Machine<'m> {
    /// Keeps what a region of the source has computed.
    pub(super) fn remember(&mut self, frame: &Frame<'m>, region: &'m Region) -> Result<(), Stop> {
        let Some(mut search) = self.search.take() else { return Ok(()) };
        let used = region.ops.iter().flat_map(|op| op.operands.iter().chain(&op.results));
        let mut tensors = FxHashMap::default();
        for &value in region.arguments.iter().chain(used) {
            if let Some(tensor) = tensor(frame, value).filter(|_| !tensors.contains_key(&value)) {
                for symbol in symbols(&self.algebra.sealed(tensor)?) {
                    search.holders.entry(symbol).or_default().push((search.runs.len(), value));
                }
                tensors.insert(value, tensor.clone());
            }
        }
        search.runs.push(Run {
            function: frame.function,
            region,
            depth: self.context.depth,
            tensors,
        });
        self.search = Some(search);
        Ok(())
    }

    fn tiled(&mut self, whole: &Tensor, tiling: &Tiling) -> Option<Rc<Placement>> {
        let (mesh, sharding) = tiling.sharding(self.processes.count(), MeshId(0))?;
        let shape = Vec::from_iter(whole.shape[1..].iter().map(|&length| length as usize));
        self.placement(&shape, Some(&sharding), &[mesh]).ok()
    }

    /// The values of the source that have some of its elements, by run.
    fn relatives(&mut self, search: &mut Search, tensor: &Tensor) -> Vec<(usize, Value)> {
        let (_, symbol) = search.symbols.entry(Rc::as_ptr(&tensor.table)).or_insert_with(|| {
            let sealed = (!is_lost(tensor)).then(|| self.algebra.sealed(tensor).ok()).flatten();
            (tensor.table.clone(), sealed.and_then(|sealed| symbols(&sealed).into_iter().min()))
        });
        symbol.and_then(|symbol| search.holders.get(&symbol)).cloned().unwrap_or_default()
    }

    fn anchor(
        &mut self,
        search: &mut Search,
        run: usize,
        frame: &Frame,
        value: Value,
    ) -> Option<Rc<Anchor>> {
        let pieces = tensor(frame, value)?;
        let key = (run, value, Rc::as_ptr(&pieces.table));
        if let Some((_, known)) = search.anchors.get(&key) {
            return known.clone();
        }
        let element =
            |function: &Function, value| function.ty(value).as_tensor().map(|ty| ty.element);
        let mut found: Option<Anchor> = None;
        for (_, own) in self.relatives(search, pieces).into_iter().filter(|it| it.0 == run) {
            let Run { function, tensors, .. } = &search.runs[run];
            let whole = &tensors[&own];
            let is_like = element(function, own) == element(frame.function, value)
                && whole.shape.len() == pieces.shape.len()
                && found.as_ref().is_none_or(|it| tensors[&it.values[0]].shape == whole.shape);
            let mut proved = || {
                let [whole, pieces] =
                    [self.algebra.sealed(whole).ok()?, self.algebra.sealed(pieces).ok()?];
                let tiling = match &found {
                    Some(anchor) => anchor.tiling.clone(),
                    None => guess_tiling(&whole, &pieces)?,
                };
                let indices = &self.tiled(&whole, &tiling)?.indices;
                (indices.shape == pieces.shape).then_some(())?;
                self.differences(&pieces, &whole, indices).ok()?.is_empty().then_some(tiling)
            };
            if let Some(tiling) = is_like.then(&mut proved).flatten() {
                found.get_or_insert(Anchor { values: Vec::new(), tiling }).values.push(own);
            }
        }
        let found = found.map(Rc::new);
        search.anchors.insert(key, (pieces.table.clone(), found.clone()));
        found
    }

    /// The runs in which the step that leads to `root` may lie, innermost first.
    fn runs_for(&mut self, search: &mut Search<'m>, frame: &Frame<'m>, root: Value) -> Vec<usize> {
        let mut runs = Vec::new();
        Slice::of(&search.definitions(frame.function), root, |value, _| {
            let own = tensor(frame, value).map(|it| self.relatives(search, it)).unwrap_or_default();
            // The latest are the ones that a layer's own values are in.
            runs.extend(own.iter().map(|it| it.0).rev().take(MAX_RUNS));
            (!own.is_empty()).then_some(Leaf::Argument(0))
        });
        let around = |&run: &usize| {
            (run..search.runs.len()).find(|&it| search.runs[it].depth < search.runs[run].depth)
        };
        runs.extend(Vec::from_iter(runs.iter().filter_map(around)));
        let mut seen = FxHashSet::default();
        runs.retain(|&run| seen.insert(run));
        runs.truncate(MAX_RUNS);
        runs
    }

    /// Whether each element is an argument, or a sum that takes in one or a contraction.
    fn is_free(&self, tensor: &Tensor) -> bool {
        let is_open = |term: &Term| {
            let Symbol::Value(value) = term.symbol else { return false };
            let step = self.steps.get(self.algebra.values[value as usize].step as usize);
            let contracts =
                |step: &Step| matches!(step.op.kind, OpKind::Dot(_) | OpKind::Convolution(_));
            term.guards.is_empty()
                && (self.algebra.is_argument(term.symbol) || step.is_some_and(contracts))
        };
        tensor.all(|claim| {
            matches!(claim.kind, Kind::Element | Kind::Fold(Monoid::Arithmetic(BinaryOp::Add, _)))
                && claim.terms.iter().any(is_open)
        })
    }

    /// The likeliest ways in which a value of this shape is a piece of `end`.
    fn tilings(
        &self,
        search: &Search,
        run: &Run,
        end: Value,
        shape: &[usize],
        anchors: &[Rc<Anchor>],
    ) -> Vec<Tiling> {
        let count = self.processes.count();
        let Layouts { meshes, arguments, results, .. } = search.layouts;
        let own = run.function.sharding(end).map(|it| splits(it, &search.source.meshes, count));
        let mut known = vec![Split::whole(count)];
        known.extend(own.into_iter().flatten());
        known.extend(anchors.iter().flat_map(|anchor| anchor.tiling.0.clone()));
        let mut shardings = Vec::from_iter(results.iter().chain(arguments).flatten());
        shardings.dedup();
        known.extend(shardings.into_iter().take(8).flat_map(|it| splits(it, meshes, count)));
        let mut tilings = vec![Tiling::default()];
        for (&whole, &local) in run.function.ty(end).shape().iter().zip(shape) {
            let mut longer = Vec::new();
            for tiling in &tilings {
                for split in known.iter().filter(|split| whole.div_ceil(split.count) == local) {
                    let tiling = Tiling([&tiling.0[..], std::slice::from_ref(split)].concat());
                    if !longer.contains(&tiling) && tiling.sharding(count, MeshId(0)).is_some() {
                        longer.push(tiling);
                    }
                }
            }
            longer.truncate(MAX_TILINGS);
            tilings = longer;
        }
        tilings
    }

    /// What `root` is, if a step from values of `run` to it passes the test.
    fn meet(
        &mut self,
        search: &mut Search<'m>,
        run: usize,
        frame: &Frame<'m>,
        step: Step<'m>,
        root: Value,
    ) -> Option<Tensor> {
        let mut anchors: Vec<Rc<Anchor>> = Vec::new();
        let theirs = Slice::of(&search.definitions(frame.function), root, |value, op| {
            // A compiler may use that a broadcast's elements repeat, and an argument's do not.
            let kind = op.map(|op| &op.kind);
            if matches!(kind, Some(OpKind::BroadcastInDim { .. } | OpKind::Constant(_))) {
                return None;
            }
            let Some(anchor) = self.anchor(search, run, frame, value) else {
                return counter(frame.function, value, tensor(frame, value))
                    .filter(|_| op.is_none());
            };
            let is_same =
                |it: &Rc<Anchor>| it.values == anchor.values && it.tiling == anchor.tiling;
            let number = anchors.iter().position(is_same).unwrap_or(anchors.len());
            anchors.extend((number == anchors.len()).then_some(anchor));
            Some(Leaf::Argument(number))
        })?;
        let definitions = search.definitions(search.runs[run].function);
        let run = &search.runs[run];
        let number =
            |value: Value| anchors.iter().position(|anchor| anchor.values.contains(&value));
        let local = frame.function.ty(root).as_tensor()?;
        let mut reached = FxHashSet::from_iter(anchors.iter().flat_map(|it| it.values.clone()));
        let follows = |op: &&Op| {
            let mut reads = false;
            op.walk_uses(&mut |value| reads |= reached.contains(&value));
            reached.extend(op.results.iter().filter(|_| reads));
            reads
        };
        let fits = |(_, end): &(&Op, Value)| {
            let ty = run.function.ty(*end).as_tensor();
            ty.is_some_and(|ty| ty.element == local.element && ty.rank() == local.rank())
                && number(*end).is_none()
        };
        let ops = run.region.ops.iter().filter(follows).take(REACH);
        let ends = ops.flat_map(|op| op.results.iter().map(move |&end| (op, end))).filter(fits);
        let ends = ends.filter_map(|(op, end)| {
            let own = Slice::of(&definitions, end, |value, op| {
                let constant = || {
                    counter(run.function, value, run.tensors.get(&value)).filter(|_| op.is_none())
                };
                number(value).map(Leaf::Argument).or_else(constant)
            })?;
            Some((op, end, own.module(search.source, anchors.len())?))
        });
        let operands = Vec::from_iter(anchors.iter().map(|anchor| &run.tensors[&anchor.values[0]]));
        let mut names = FxHashSet::default();
        let mut is_free = true;
        for operand in &operands {
            is_free &= self.is_free(operand)
                && symbols(&self.algebra.sealed(operand).ok()?)
                    .into_iter()
                    .all(|it| names.insert(it));
        }
        for (op, end, source) in ends.take(MAX_VALUES) {
            for tiling in self.tilings(search, run, end, &local.shape, &anchors) {
                let modules = [source.clone(), theirs.module(step.module, anchors.len())?];
                let tilings = Vec::from_iter(anchors.iter().map(|it| &it.tiling).chain([&tiling]));
                let own =
                    Step { module: search.source, function: run.function, op, side: Side::Source };
                let ends = [own.mention(), step.mention()];
                if (search.test.passes)(&Cutout::new(
                    modules,
                    &tilings,
                    self.processes.count(),
                    ends,
                    theirs.span(),
                    is_free,
                )?) {
                    let placement = self.tiled(&run.tensors[&end], &tiling)?;
                    return self.cut(&run.tensors[&end], &placement.indices).ok();
                }
            }
        }
        None
    }

    /// Replaces the lost results of a per-device op by what a test says that they are.
    pub(super) fn assume(&mut self, step: Step<'m>, frame: &mut Frame<'m>) -> Result<(), Stop> {
        let Some(mut search) = self.search.take() else { return Ok(()) };
        for &result in &step.op.results {
            if tensor(frame, result).is_some_and(is_lost) {
                let runs = self.runs_for(&mut search, frame, result);
                match runs
                    .into_iter()
                    .find_map(|run| self.meet(&mut search, run, frame, step, result))
                {
                    Some(met) => {
                        frame.values[result.index()] = Some(Held::Tensor(met));
                        search.failures = 0;
                    }
                    None if search.failures == search.test.patience => {
                        return Err(Stop::Unsupported("lies in no step that passes the test"));
                    }
                    None => search.failures += 1,
                }
            }
        }
        self.search = Some(search);
        Ok(())
    }
}
