//! Shrinks a program while a predicate goes on holding.
//!
//! A *pass* walks the program and offers its possible edits to a [`Choice`], which takes one, or a
//! run of them while the program is large. An edit need not be right: the candidate is verified,
//! printed and read back, and only then put to the predicate.

mod attributes;
mod feeds;
mod lengths;
mod ops;
mod rank;
mod regions;
mod rewrite;
mod shardings;
mod sweep;
mod ties;

use std::collections::HashSet;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::ops::Range;

use shardcheck_ir::{Function, Module, parse, verify};

use crate::legality::{flaws, normalise, odd_dimensions};

/// How far [`reduce`] goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Effort {
    /// The most candidates that are put to the predicate.
    pub tries: usize,
    /// Whether shapes, meshes and single shardings shrink too, which takes most of the tries. Lengths
    /// of thousands are cut either way.
    pub sizes: bool,
}

impl Default for Effort {
    fn default() -> Self {
        Self { tries: 20_000, sizes: true }
    }
}

/// Why [`reduce`] gave no program.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ReduceError<E> {
    /// The predicate does not hold for the program that was given.
    NotInteresting,
    /// It holds for a program that does nothing, so it says nothing about this one.
    AlwaysInteresting,
    /// It held for the reduced program once, and not a second time.
    Flaky,
    Predicate(E),
}

impl<E: fmt::Display> fmt::Display for ReduceError<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::NotInteresting => "the finding does not show a second time",
            Self::AlwaysInteresting => "a program that does nothing has the same finding",
            Self::Flaky => "the finding comes and goes on one and the same program",
            Self::Predicate(error) => return error.fmt(f),
        })
    }
}

impl<E: fmt::Debug + fmt::Display> std::error::Error for ReduceError<E> {}

/// Numbers the edits that a pass offers, and takes some.
struct Choice {
    offered: usize,
    taken: Range<usize>,
}

impl Choice {
    fn take(&mut self) -> bool {
        self.offered += 1;
        self.taken.contains(&(self.offered - 1))
    }

    /// The first of `edits` that is taken.
    fn among<T>(&mut self, edits: impl IntoIterator<Item = T>) -> Option<T> {
        edits.into_iter().find(|_| self.take())
    }

    /// Offers to make `place` the simpler value.
    fn set<T: PartialEq>(&mut self, place: &mut T, simpler: T) {
        if *place != simpler && self.take() {
            *place = simpler;
        }
    }
}

/// `None` where the edit cannot be carried out.
type Edit = fn(&mut Module, &mut Choice) -> Option<()>;

#[derive(Clone, Copy)]
enum Pass {
    /// Many of its edits can be made at once.
    Bulk(Edit),
    Single(Edit),
}

const STRUCTURE: &[Pass] = &[
    Pass::Single(attributes::strip),
    Pass::Bulk(ops::drop_results),
    Pass::Bulk(ops::cut_tail),
    Pass::Bulk(ops::make_arguments),
    Pass::Bulk(regions::inline),
    Pass::Bulk(ops::drop_unused),
    Pass::Bulk(ops::bypass),
    Pass::Single(ops::pass_on_sharding),
    Pass::Single(feeds::drop_components),
    Pass::Single(feeds::absorb_shapes),
    Pass::Single(regions::unwrap_manual),
    Pass::Single(regions::drop_carried),
    Pass::Single(regions::narrow_functions),
];

const FEATURES: &[Pass] = &[
    Pass::Single(shardings::drop_features),
    Pass::Single(attributes::plain_elements),
    Pass::Single(attributes::reset),
];

const SIZES: &[Pass] = &[
    Pass::Single(shardings::shrink_meshes),
    Pass::Single(rank::drop_dimension),
    Pass::Single(lengths::shorten),
    Pass::Bulk(shardings::drop_shardings),
    Pass::Bulk(shardings::drop_axes),
    Pass::Single(attributes::lessen),
    Pass::Bulk(attributes::plain_ops),
];

struct Reducer<'a, E> {
    best: Module,
    is_interesting: &'a mut dyn FnMut(&Module) -> Result<bool, E>,
    /// Hashes of the texts tried, so that none is tried twice and no cycle of edits goes on.
    seen: HashSet<u64>,
    hasher: RandomState,
    tries_left: usize,
    /// False while the finding needs something unused, which must then go piece by piece.
    sweeping: bool,
    /// Whether sizes are being shrunk. Compilers have faults of their own on a dimension that is
    /// uneven or shorter than its shards are many, and every finding would otherwise end as one of those.
    resizing: bool,
}

fn grows<const N: usize>(new: [usize; N], old: [usize; N]) -> bool {
    new.into_iter().zip(old).any(|(new, old)| new > old)
}

impl<E> Reducer<'_, E> {
    fn attempt(&mut self, mut candidate: Module) -> Result<bool, E> {
        if self.sweeping {
            sweep::all(&mut candidate);
        }
        normalise(&mut candidate);
        if self.tries_left == 0
            || verify(&candidate).is_err()
            || self.resizing && grows(odd_dimensions(&candidate), odd_dimensions(&self.best))
            || grows(flaws(&candidate), flaws(&self.best))
        {
            return Ok(false);
        }
        let text = candidate.to_string();
        if !self.seen.insert(self.hasher.hash_one(&text)) {
            return Ok(false);
        }
        let Ok(candidate) = parse(&text) else { return Ok(false) };
        self.tries_left -= 1;
        let is_better = (self.is_interesting)(&candidate)?;
        if is_better {
            self.best = candidate;
        }
        Ok(is_better)
    }

    /// Whether the program shrank.
    fn run(&mut self, pass: Pass) -> Result<bool, E> {
        let (Pass::Bulk(edit) | Pass::Single(edit)) = pass;
        let edited = |best: &Module, taken| {
            let mut candidate = best.clone();
            let mut choice = Choice { offered: 0, taken };
            (edit(&mut candidate, &mut choice).map(|()| candidate), choice.offered)
        };
        let mut offered = edited(&self.best, 0..0).1;
        let mut shrank = false;
        let mut run = if matches!(pass, Pass::Bulk(_)) { offered / 4 } else { 1 }.max(1);
        while run > 0 {
            let mut start = 0;
            while start < offered && self.tries_left > 0 {
                let candidate = edited(&self.best, start..start + run).0;
                if candidate.map_or(Ok(false), |candidate| self.attempt(candidate))? {
                    (offered, shrank) = (edited(&self.best, 0..0).1, true);
                } else {
                    start += run;
                }
            }
            run /= 2;
        }
        Ok(shrank)
    }

    fn run_all(&mut self, passes: &[Pass]) -> Result<bool, E> {
        if !self.sweeping {
            let mut swept = self.best.clone();
            sweep::all(&mut swept);
            self.sweeping = swept == self.best || self.attempt(swept)?;
        }
        passes.iter().try_fold(false, |shrank, &pass| Ok(self.run(pass)? || shrank))
    }

    fn shrink(&mut self, sizes: bool) -> Result<(), E> {
        self.resizing = true;
        self.run_all(&[Pass::Single(lengths::scale_down)])?;
        self.resizing = false;
        loop {
            while self.run_all(STRUCTURE)? {}
            let plainer = self.run_all(FEATURES)?;
            self.resizing = true;
            let smaller = sizes && self.run_all(SIZES)?;
            self.resizing = false;
            if !plainer && !smaller {
                return Ok(());
            }
        }
    }
}

/// The smallest program found for which `is_interesting` holds. Each one that it is asked about is
/// valid, and was read from text, so that its ops have positions.
///
/// ```
/// use shardcheck_smith::{Config, Effort, Unstructured, bytes, reduce, tensor_program};
///
/// let mut config = Config::default();
/// config.families = vec!["reverse".parse()?];
/// let program = tensor_program(&mut Unstructured::new(&bytes(1, 0)), &config);
/// let reversals = |program: &shardcheck_ir::Module| program.to_string().matches("reverse").count();
/// let small = reduce(&program, Effort::default(), |it| Ok::<_, String>(reversals(it) > 0))?;
/// assert_eq!(reversals(&small), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn reduce<E>(
    program: &Module,
    effort: Effort,
    mut is_interesting: impl FnMut(&Module) -> Result<bool, E>,
) -> Result<Module, ReduceError<E>> {
    let text = program.to_string();
    let best = parse(&text).ok().filter(|program| program.entry().is_some());
    let best = best.ok_or(ReduceError::NotInteresting)?;
    if !is_interesting(&best).map_err(ReduceError::Predicate)? {
        return Err(ReduceError::NotInteresting);
    }
    let mut empty = Module::default();
    empty.functions.push(Function::new("main", true));
    if is_interesting(&empty).map_err(ReduceError::Predicate)? {
        return Err(ReduceError::AlwaysInteresting);
    }
    let hasher = RandomState::new();
    let mut reducer = Reducer {
        best,
        is_interesting: &mut is_interesting,
        seen: HashSet::from([hasher.hash_one(&text)]),
        hasher,
        tries_left: effort.tries,
        sweeping: false,
        resizing: false,
    };
    reducer.shrink(effort.sizes).map_err(ReduceError::Predicate)?;
    let best = reducer.best;
    match is_interesting(&best).map_err(ReduceError::Predicate)? {
        true => Ok(best),
        false => Err(ReduceError::Flaky),
    }
}
