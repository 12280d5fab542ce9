//! Decides whether two per-device programs give the same results for all inputs, by writing out each
//! element of each device and asking an SMT solver. It shares no code with either judge.
//!
//! Integers, comparisons, conversions and all that moves data are exact. The arithmetic of floats
//! is some function with the usual identities, so that "equal" holds however it rounds.

mod dense;
mod device;
mod floats;
mod machine;
mod scalars;
mod solver;
mod steered;
mod sweep;
mod terms;

use std::collections::HashMap;
use std::io;

use shardcheck_ir::ops::UnaryOp;
use shardcheck_ir::{Literal, OpKind, PerDevice};
use shardcheck_smith::Spoiled;

use super::devices::Devices;
use floats::Float;
use machine::{Machine, Values};
use scalars::{Scalars, all};
use solver::{Answer, Script};
use sweep::Sweep;
use terms::Term;

/// In the solver's steps. A million take about a second.
const EFFORT: u64 = 20_000_000;

const MOST_QUESTIONS: usize = 200;
const LONGEST_QUESTION: usize = 4 << 20;

pub enum Decision {
    /// Each element is the same expression in both.
    Identical,
    Equal,
    /// They may differ on inputs that have these elements.
    Doubtful(Suspects),
    Undecided(&'static str),
}

/// For each argument, values for some of its elements.
pub struct Suspects(Vec<Vec<(usize, i128)>>);

impl Suspects {
    pub fn put_into(&self, inputs: &mut [Literal]) {
        for (input, values) in inputs.iter_mut().zip(&self.0) {
            let ty = input.ty().clone();
            if ty.element.is_complex() || values.is_empty() {
                continue;
            }
            let mut patterns =
                Vec::from_iter(input.patterns().iter().copied().cycle().take(ty.elements()));
            for &(at, value) in values {
                patterns[at] = Float::of(ty.element)
                    .map_or(value as u64, |it| it.format.encode(it.number(value)));
            }
            *input = Literal::from_patterns(ty, patterns);
        }
    }
}

/// What is taken for granted.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Reading {
    #[default]
    Specified,
    /// A scatter drops all of a window that is partly out of bounds, as XLA's does.
    WholeWindows,
    /// The inputs are finite, and no sum or product of finite numbers overflows. Only identical
    /// expressions count, and no solver is asked.
    Real,
}

pub fn decide(
    right: &PerDevice,
    spoiled: &Spoiled,
    devices: &Devices,
    reading: Reading,
) -> io::Result<Decision> {
    let is_real = reading == Reading::Real;
    let mut tracks_signs = false;
    right.module.walk(&mut |op| tracks_signs |= op.kind == OpKind::Unary(UnaryOp::Sign));
    let mut scalars = Scalars { reading, tracks_signs, ..Scalars::default() };
    let count = right.layouts.device_count;
    let mut wholes = Vec::new();
    let mut arguments = Values::new();
    for stack in &devices.arguments {
        let mut whole = HashMap::new();
        let finite = Float::of(stack.ty.element).filter(|_| is_real);
        let range = finite.map_or(all(stack.ty.element), |it| (1 - it.top, it.top - 1));
        let mut element = |place: &Option<usize>| match place.filter(|_| stack.is_plain) {
            Some(place) => *whole.entry(place).or_insert_with(|| scalars.terms.free(range)),
            None => scalars.terms.free(range),
        };
        let length = stack.places.len() / count;
        arguments.push(
            (0..count)
                .map(|it| stack.places[it * length..][..length].iter().map(&mut element).collect())
                .collect(),
        );
        wholes.push(whole);
    }
    let loses_precision =
        |op: &shardcheck_ir::Op| !matches!(&op.kind, OpKind::Dot(dot) if dot.algorithm.is_some());
    let is_coarse =
        spoiled.flaw.name() == "dot less precise" && spoiled.added.iter().all(loses_precision);
    let run = |scalars: &mut Scalars, partition: &PerDevice, sweep: Option<&mut Sweep>| {
        let module = &partition.module;
        (module.replicas.unwrap_or(1) == 1).then_some(())?;
        scalars.turns.clear();
        let (partings, messages) = Default::default();
        let mut machine =
            Machine { scalars, module, devices: count, is_coarse, sweep, partings, messages };
        let results = machine.call(module.function(module.entry()?), arguments.clone())?;
        Some((results, machine.partings))
    };
    let unmodelled = Ok(Decision::Undecided("it is too large, or has an op that is not modelled"));
    let mut sweep = Sweep::default();
    let Some((expected, _)) = run(&mut scalars, right, Some(&mut sweep)) else { return unmodelled };
    let differing = |scalars: &mut Scalars, sweep: Option<&mut Sweep>| {
        let (actual, partings) = run(scalars, &spoiled.partition, sweep)?;
        let never = scalars.terms.constant(0);
        let mut pairs = Vec::from_iter(partings.into_iter().map(|it| [never, it]));
        for ((stack, expected), actual) in devices.results.iter().zip(&expected).zip(actual) {
            let elements = expected.concat().into_iter().zip(actual.concat()).zip(&stack.places);
            pairs.extend(elements.filter(|(_, place)| place.is_some()).map(|((a, b), _)| [a, b]));
        }
        pairs.retain(|[a, b]| a != b);
        pairs.sort_unstable();
        pairs.dedup();
        Some(pairs)
    };
    let Some(pairs) = differing(&mut scalars, None) else { return unmodelled };
    if pairs.is_empty() {
        return Ok(Decision::Identical);
    }
    if is_real {
        return Ok(Decision::Undecided("they differ over the reals"));
    }
    sweep.start(&scalars.terms, pairs.iter().map(|pair| pair[0]));
    let Some(mut pairs) = differing(&mut scalars, Some(&mut sweep)) else { return unmodelled };
    let terms = &mut scalars.terms;
    pairs.retain(|&pair| !sweep.are_equal(terms, pair));
    sweep.error.map_or(Ok(()), Err)?;
    // Most elements are like many others, and one question settles them all.
    let (mut asked, mut answer) = (std::collections::HashSet::new(), Answer::Never);
    for [a, b] in pairs {
        let goal = terms.differ(a, b);
        let script = Script::new(terms, goal, |_| true);
        if asked.len() == MOST_QUESTIONS || script.text.len() > LONGEST_QUESTION {
            answer = Answer::Unknown;
        } else if !asked.contains(&script.text) {
            answer = script.ask(EFFORT)?;
            asked.insert(script.text);
        }
        if !matches!(answer, Answer::Never) {
            break;
        }
    }
    if let Answer::Never = answer {
        return Ok(Decision::Equal);
    }
    let Answer::When(values) = answer else { return Ok(Decision::Undecided("the solver gave up")) };
    let suspects = |whole: &HashMap<usize, Term>| {
        whole.iter().filter_map(|(&place, term)| Some((place, *values.get(term)?))).collect()
    };
    Ok(Decision::Doubtful(Suspects(wholes.iter().map(suspects).collect())))
}
