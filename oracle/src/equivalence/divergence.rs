//! Finds the first op of the unsharded program whose result the devices get wrong. Both programs
//! run again, unchanged, while every op's results are recorded.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use shardcheck_ir::{Dims, Function, Module, Op, Piece, Position, SourceLine, TensorType};

use super::Divergence;
use super::partition::{Choices, Partition};
use super::reference::{Inputs, Reference};
use crate::layout::Placement;
use crate::machine::Event;
use crate::number::{Domain, Element};
use crate::offsets::{OUTSIDE, separable, strides, unravel};
use crate::ops::Site;
use crate::tensor::Tensor;

pub(super) fn describe(
    module: &Module,
    site: Site,
    result: usize,
    iterations: &[u64],
) -> Divergence {
    Divergence {
        iterations: iterations.into(),
        ..Divergence::at(module, site.function, site.op, result)
    }
}

impl Divergence {
    /// One result of an op of `module`, outside any loop.
    pub fn at(module: &Module, function: &Function, op: &Op, result: usize) -> Self {
        let source = op.origin.location.and_then(|id| module.locations.source_line(id));
        Self {
            op: function.op_name(op),
            line: op.origin.position.line,
            column: op.origin.position.column,
            result,
            source: source.map(SourceLine::to_string),
            iterations: Vec::new(),
        }
    }
}

/// One result of one execution of a source op.
struct Expected<'a, 'm> {
    event: &'a Event<'m>,
    result: usize,
    ty: &'a TensorType,
    domain: Domain,
    /// The same execution in a noisy run.
    noisy: Option<&'a Event<'m>>,
}

impl Expected<'_, '_> {
    fn matches(&self, device: usize, piece: &Tensor, offsets: &[u32]) -> bool {
        let domain = &self.domain;
        let whole = self.event.results[self.result].on(device);
        let noisy = self.noisy.map(|noisy| noisy.results[self.result].on(device));
        let moved = |at: usize| noisy.map_or(0.0, |noisy| domain.gap(whole.get(at), noisy.get(at)));
        let tolerance = std::cell::LazyCell::new(|| {
            let bounds =
                (0..whole.len()).map(|at| 16.0 * moved(at) + 1e-12 * domain.size(whole.get(at)));
            bounds.filter(|bound| bound.is_finite()).fold(0.0, f64::max)
        });
        let close = |at: usize, actual: Element| {
            let gap = domain.gap(whole.get(at), actual);
            gap == 0.0 || whole.get(at).taint != 0 || gap <= *tolerance || moved(at).is_infinite()
        };
        piece.len() == offsets.len()
            && piece
                .elements()
                .zip(offsets)
                .all(|(actual, &at)| at == OUTSIDE || close(at as usize, actual))
    }

    fn matches_claim(
        &self,
        partition: &Partition,
        piece: &Piece,
        event: &Event,
        which: usize,
    ) -> bool {
        let layouts = &partition.program.layouts;
        let placement = Placement::new(
            &self.ty.shape,
            piece.sharding.as_ref(),
            &layouts.meshes,
            layouts.device_count,
        );
        let Some(placement) = placement.filter(|_| event.results[which].parts().is_none()) else {
            return true;
        };
        let actual = placement.reduce(&event.results[which], self.domain);
        let mut devices = event.devices.iter().filter(|device| self.event.devices.contains(device));
        devices.all(|&device| {
            self.matches(
                device as usize,
                actual.on(device as usize),
                placement.offsets(device as usize),
            )
        })
    }

    /// Whether each device holds some block of the result, where the layout is not known.
    fn matches_blocks(&self, event: &Event, which: usize, local: &[usize]) -> bool {
        let shape = &self.ty.shape;
        let strides = strides(&self.ty.shape);
        let counts: Dims =
            shape.iter().zip(local).map(|(size, length)| size.div_ceil(*length)).collect();
        let block = |number: usize| {
            let corner = unravel(number, &counts);
            separable(local, |dim, within| {
                Some(corner[dim] * local[dim] + within)
                    .filter(|&index| index < shape[dim])
                    .map(|index| index * strides[dim])
            })
        };
        let blocks: Vec<_> = (0..counts.iter().product()).map(block).collect();
        let holds_a_block = |device: usize| {
            blocks.iter().any(|block| self.matches(device, event.results[which].on(device), block))
        };
        event.devices.iter().all(|&device| holds_a_block(device as usize))
    }
}

type Traced<'m> = (&'m SourceLine, Option<&'m str>);

fn place<'m>(module: &'m Module, event: &Event) -> Option<Traced<'m>> {
    let id = event.site.op.origin.location?;
    Some((module.locations.source_line(id)?, module.locations.name(id)))
}

/// With only locations to go by: some op of the same kind came from the same place, and
/// no value from that place holds the result.
fn diverges_by_location(expected: &Expected, candidates: &[&Event]) -> bool {
    let mut tied = false;
    let whole = expected.ty;
    for event in candidates.iter().filter(|event| event.iterations == expected.event.iterations) {
        for (which, &value) in event.site.op.results.iter().enumerate() {
            let Some(local) = event.site.function.ty(value).as_tensor() else { continue };
            let could_be_a_piece = local.element == whole.element
                && local.rank() == whole.rank()
                && local
                    .shape
                    .iter()
                    .zip(&whole.shape)
                    .all(|(length, size)| (1..=*size).contains(length));
            if could_be_a_piece && expected.matches_blocks(event, which, &local.shape) {
                return false;
            }
            tied |=
                could_be_a_piece && event.site.op.kind.name() == expected.event.site.op.kind.name();
        }
    }
    tied
}

/// The executions of the values that are claimed to be pieces of one source result.
#[derive(Default)]
struct Claims<'a, 'm> {
    executions: std::collections::VecDeque<(&'a Piece, &'a Event<'m>, usize)>,
}

impl<'a, 'm> Claims<'a, 'm> {
    /// Those of the source op's next execution: up to where a claim repeats or another copy of
    /// its function begins.
    fn next(&mut self) -> Vec<(&'a Piece, &'a Event<'m>, usize)> {
        let mut taken: Vec<(&Piece, &Event, usize)> = Vec::new();
        while let Some(&(piece, ..)) = self.executions.front()
            && taken.iter().all(|(earlier, ..)| {
                earlier.function == piece.function && earlier.value != piece.value
            })
        {
            taken.extend(self.executions.pop_front());
        }
        taken
    }
}

pub(super) fn first(
    reference: &Reference,
    partition: &Partition,
    inputs: &Inputs,
    choices: Choices,
) -> Option<Divergence> {
    let source = reference.simulator.module;
    let program = partition.program;
    if program.pieces.is_empty()
        && partition.sites.iter().all(|site| site.op.origin.location.is_none())
    {
        return None;
    }
    let [expected, noisy] = [None, Some(0)].map(|noise| {
        let mut run = reference.start(inputs, noise);
        run.trace = Some(RefCell::default());
        _ = reference.finish(&run, inputs);
        run.trace.unwrap_or_default().into_inner().events
    });
    let mut run = partition.start(inputs, choices, None);
    run.trace = Some(RefCell::default());
    partition.finish(&run, inputs, choices).ok()?;
    let actual = run.trace?.into_inner().events;

    let mut pieces: FxHashMap<_, Vec<&Piece>> = FxHashMap::default();
    for piece in &program.pieces {
        let function = program.module.functions.get(piece.function.0 as usize)?;
        pieces.entry((std::ptr::from_ref(function), piece.value)).or_default().push(piece);
    }
    let mut claims: FxHashMap<(Position, usize), Claims> = FxHashMap::default();
    let mut located: FxHashMap<Traced, Vec<&Event>> = FxHashMap::default();
    for event in &actual {
        for (which, &value) in event.site.op.results.iter().enumerate() {
            for piece in
                pieces.get(&(std::ptr::from_ref(event.site.function), value)).into_iter().flatten()
            {
                claims
                    .entry((piece.source, piece.result))
                    .or_default()
                    .executions
                    .push_back((piece, event, which));
            }
        }
        if let Some(place) = place(&program.module, event).filter(|_| pieces.is_empty()) {
            located.entry(place).or_default().push(event);
        }
    }
    // A program built in code has no positions to tell its ops apart by.
    claims.retain(|(position, _), _| *position != Position::default());

    for (at, event) in expected.iter().enumerate() {
        let Site { function, op } = event.site;
        for (result, &value) in op.results.iter().enumerate() {
            let Some(ty) = function.ty(value).as_tensor() else { continue };
            let noisy = noisy.get(at).filter(|noisy| std::ptr::eq(noisy.site.op, op));
            let expected =
                Expected { event, result, ty, domain: inputs.mode.domain(ty.element), noisy };
            let claimed =
                claims.get_mut(&(op.origin.position, result)).map(Claims::next).unwrap_or_default();
            let candidates = place(source, event).and_then(|place| located.get(&place));
            if claimed.iter().any(|&(piece, event, which)| {
                !expected.matches_claim(partition, piece, event, which)
            }) || candidates
                .is_some_and(|candidates| diverges_by_location(&expected, candidates))
            {
                return Some(describe(source, event.site, result, &event.iterations));
            }
        }
    }
    None
}
