//! Sharded tensor programs.
//!
//! A program is a few *steps*. Each applies one [`Family`] of ops to an earlier value, with whatever
//! constants, arguments and clamps that takes. Every program first draws a [`Style`] of its own, so
//! that rare features meet in some programs and leave the others alone.

mod calls;
mod contraction;
mod control;
mod elementwise;
mod generator;
mod halos;
mod idioms;
mod indexing;
mod manual;
mod movement;
mod parallelism;
mod sharding;
mod values;

use std::fmt;
use std::str::FromStr;

use arbitrary::Unstructured;
use proptest::prelude::{Strategy, any, prop};
use shardcheck_ir::{ElementType, Module, Value};

use crate::dice::{BYTES, Dice};
use generator::Generator;
pub(crate) use sharding::meshes;

/// Gives the step's result, or `None`, with nothing written, if it does not fit the value.
type Step = fn(&mut Generator, Value) -> Option<Value>;

/// Each family with its weight. Those without one are patterns of many ops, which open a program.
const FAMILIES: &[(&str, usize, Step)] = &[
    ("elementwise", 8, elementwise::arithmetic),
    ("function", 2, elementwise::function),
    ("select", 2, elementwise::select),
    ("convert", 2, elementwise::convert),
    ("bitcast_convert", 2, elementwise::bitcast_convert),
    ("iota", 2, elementwise::iota),
    ("map", 1, elementwise::map),
    ("broadcast_in_dim", 3, movement::broadcast),
    ("reshape", 7, movement::reshape),
    ("transpose", 3, movement::transpose),
    ("reverse", 3, movement::reverse),
    ("slice", 5, movement::slice),
    ("pad", 5, movement::pad),
    ("concatenate", 5, movement::concatenate),
    ("dynamic_slice", 4, movement::dynamic_slice),
    ("dynamic_update_slice", 4, movement::dynamic_update_slice),
    ("gather", 7, indexing::gather),
    ("scatter", 7, indexing::scatter),
    ("dot_general", 7, contraction::dot),
    ("convolution", 5, contraction::convolution),
    ("reduce", 5, contraction::reduce),
    ("argmax", 2, contraction::argmax),
    ("reduce_window", 4, contraction::reduce_window),
    ("select_and_scatter", 3, contraction::select_and_scatter),
    ("sort", 3, contraction::sort),
    ("top_k", 1, contraction::top_k),
    ("cholesky", 1, contraction::cholesky),
    ("triangular_solve", 1, contraction::triangular_solve),
    ("fft", 2, contraction::fft),
    ("batch_norm", 1, contraction::batch_norm),
    ("reshard", 3, sharding::reshard),
    ("unreduced", 2, sharding::unreduced),
    ("sharding_group", 1, sharding::group),
    ("barrier", 1, control::barrier),
    ("call", 2, control::call),
    ("while", 2, control::repeat),
    ("case", 2, control::branch),
    ("manual_computation", 5, manual::manual),
    ("named_computation", 1, control::named),
    ("single_device", 1, sharding::single_device),
    ("custom_call", 1, calls::ruled),
    ("top_k_call", 2, calls::top_k),
    ("rng_bit_generator", 1, calls::random_bits),
    ("ragged_dot", 2, calls::ragged_dot),
    ("tuple", 1, values::tuple),
    ("token", 1, values::token),
    ("empty", 2, values::empty),
    ("narrow", 2, values::narrow),
    ("get_dimension_size", 1, values::dimension_size),
    ("cumulative", 3, idioms::cumulative),
    ("stencil", 3, idioms::stencil),
    ("shifts", 3, halos::shifts),
    ("sorted_top_k", 1, idioms::sorted_top_k),
    ("scan", 0, parallelism::scan),
    ("accumulate", 0, parallelism::accumulate),
    ("collective_matmul", 0, parallelism::collective_matmul),
    ("windowed_product", 0, parallelism::windowed_product),
    ("pipeline", 0, parallelism::pipeline),
    ("mixed_precision", 0, parallelism::mixed_precision),
];

/// A kind of step, mostly named after its main op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Family(usize);

impl Family {
    pub fn all() -> impl Iterator<Item = Self> {
        (0..FAMILIES.len()).map(Self)
    }

    pub fn name(self) -> &'static str {
        FAMILIES[self.0].0
    }

    fn is_pattern(self) -> bool {
        FAMILIES[self.0].1 == 0
    }
}

impl fmt::Display for Family {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Family {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Self::all().map(Self::name).collect::<Vec<_>>().join(", ");
        Self::all()
            .find(|family| family.name() == name)
            .ok_or_else(|| format!("the op families are {}", names()))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Config {
    /// All, if empty.
    pub families: Vec<Family>,
    /// Those that are left out of all.
    pub except: Vec<Family>,
    /// The most steps, those inside loops, branches and calls included.
    pub max_ops: usize,
    pub max_devices: usize,
    /// Whether dimensions run to hundreds, past what the narrowest types can count.
    pub long: bool,
    /// How many programs in a hundred have a pattern of parallel models, unless `families` chooses.
    pub patterns: usize,
    /// GPUs have none.
    pub integer_convolutions: bool,
    /// How many programs in a hundred are products of hundreds of gigabytes, which only a proof can
    /// judge. XLA keeps its windowed loops for those.
    pub vast: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            families: Vec::new(),
            except: Vec::new(),
            max_ops: 6,
            max_devices: 24,
            long: false,
            patterns: 3,
            integer_convolutions: true,
            vast: 0,
        }
    }
}

/// What one program is like. The numbers are chances in a hundred.
struct Style {
    /// Each family as often as its weight.
    families: Vec<Family>,
    /// The families of the first steps, the last of them first.
    opening: Vec<Family>,
    elements: Vec<ElementType>,
    lengths: &'static [usize],
    max_elements: usize,
    /// That a step's result gets a sharding.
    annotated: usize,
    /// That an axis is used in a sharding.
    density: usize,
    uneven: usize,
    open: usize,
    prioritised: usize,
    sub_axes: usize,
    integer_convolutions: bool,
}

impl Style {
    fn draw(dice: &mut Dice, config: &Config) -> Self {
        use ElementType::*;
        let mut families = if config.families.is_empty() {
            Family::all().filter(|it| !it.is_pattern() && !config.except.contains(it)).collect()
        } else {
            config.families.clone()
        };
        if dice.chance(40) {
            families = (0..dice.range(1..=4)).map(|_| dice.pick(&families)).collect();
        }
        let all: &[_] =
            &[I32, F32, Bool, I8, I16, I64, U8, U16, U32, U64, BF16, F16, F64, ComplexF32];
        let style = Self {
            families: families
                .into_iter()
                .flat_map(|family| std::iter::repeat_n(family, FAMILIES[family.0].1.max(1)))
                .collect(),
            opening: Vec::new(),
            elements: dice
                .pick(&[&[I32][..], &[I32], &[I32], &[F32], &[F32], &[I32, F32], &[F32, BF16], all])
                .into(),
            // Real partitioners go wrong most at one element, or one for each shard.
            lengths: dice.pick(&[
                &[2, 1, 2, 3, 4, 4, 6][..],
                &[4, 2, 4, 6, 8, 12],
                &[2, 1, 3, 3, 4, 5, 6, 7, 8, 9, 12, 16],
            ]),
            max_elements: dice.pick(&[32, 64, 64, 128, 256]),
            annotated: dice.pick(&[35, 10, 60, 90]),
            density: dice.pick(&[80, 50, 100]),
            uneven: dice.pick(&[0, 50, 100, 100]),
            open: dice.pick(&[0, 0, 20, 60]),
            prioritised: dice.pick(&[0, 0, 0, 30]),
            sub_axes: dice.pick(&[0, 0, 40]),
            integer_convolutions: config.integer_convolutions,
        };
        if config.families.is_empty() && dice.chance(config.vast) {
            let families =
                |names: &[&str]| Vec::from_iter(names.iter().filter_map(|it| it.parse().ok()));
            Self {
                families: families(&[
                    "dot_general",
                    "elementwise",
                    "reduce",
                    "transpose",
                    "reshard",
                ]),
                opening: families(&[dice.pick(&[
                    "dot_general",
                    "windowed_product",
                    "windowed_product",
                ])]),
                elements: vec![F32],
                lengths: &[3 << 17, 3 << 18, 3 << 17, 3 << 18, 12, 2],
                max_elements: 1 << 43,
                density: 100,
                annotated: 90,
                ..style
            }
        } else if config.long {
            Self { lengths: &[2, 1, 4, 130, 288, 300, 520, 1032], max_elements: 2064, ..style }
        } else if dice.chance(3) {
            Self { lengths: &[8, 2, 16, 24, 32, 48, 64, 3], max_elements: 2048, ..style }
        } else {
            style
        }
    }
}

pub fn tensor_program(bytes: &mut Unstructured, config: &Config) -> Module {
    // The last byte decides, so that the share of patterns changes no other program.
    let last = bytes.peek_bytes(bytes.len()).and_then(<[u8]>::last).copied().unwrap_or(0);
    let has_pattern = usize::from(last) + config.patterns * 256 / 100 >= 256;
    let mut dice = Dice(bytes);
    let mut style = Style::draw(&mut dice, config);
    let mut steps = dice.range(1..=config.max_ops);
    if has_pattern && config.families.is_empty() && style.opening.is_empty() {
        steps = steps.min(dice.pick(&[1, 2, 3]));
        style.opening.extend(dice.any(Family::all().filter(|family| family.is_pattern())));
        if steps > 1 && dice.chance(35) {
            let before = Family::all().filter(|family| family.is_pattern());
            let before =
                if dice.chance(40) { dice.any(before) } else { dice.any(style.families.clone()) };
            style.opening.extend(before);
        }
    }
    let meshes = sharding::meshes(&mut dice, config.max_devices);
    Generator::new(dice, style, meshes, steps).program()
}

/// The same generator as a `proptest` strategy.
pub fn tensor_programs(config: Config) -> impl Strategy<Value = Module> {
    prop::collection::vec(any::<u8>(), BYTES / 4..BYTES / 2)
        .prop_map(move |bytes| tensor_program(&mut Unstructured::new(&bytes), &config))
}
