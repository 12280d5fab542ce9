//! Which programs a campaign checks, and which of them fall to one shard.

use std::str::FromStr;

use shardcheck_ir::Module;
use shardcheck_smith::{Config, Family, Unstructured, bytes, mutate, tensor_program};

use crate::Error;
use crate::drivers::{Compiler, Spec, switches, xla_options};

/// How many of the GPU's programs in a hundred have a pattern that its passes look for.
const GPU_PATTERNS: usize = 50;
/// The CPU's partitioner has no option that brings its windowed loops down to small programs.
const VAST: usize = 6;
/// Sets the lots apart from the choices that make a program.
const LOTS: u64 = 1 << 63;

/// An endless list of programs. Each depends only on these fields and on its index.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Programs {
    pub seed: u64,
    pub config: Config,
    /// If there are any, they take turns at being mutated, and nothing is generated.
    pub from: Vec<Module>,
    /// The compiler whose options are drawn.
    pub options_of: Option<Compiler>,
}

impl Programs {
    /// Those that reach the most of this target.
    pub fn for_target(target: &Spec) -> Self {
        let mut programs = Self { options_of: target.compiler(), ..Self::default() };
        let Some(compiler) = target.compiler() else { return programs };
        let refused: &[&str] = match compiler {
            Compiler::Xla => &["named_computation"],
            // Its last module writes out a stream of its own, which nothing can be compared with.
            Compiler::XlaGpu => &["named_computation", "rng_bit_generator"],
            Compiler::Gspmd => &["named_computation", "ragged_dot", "unreduced"],
            // Only XLA knows what Enzyme's calls compute.
            Compiler::Shardy => &["tuple", "shifts"],
        };
        programs.config.except.extend(refused.iter().flat_map(|it| it.parse::<Family>()));
        match compiler {
            Compiler::XlaGpu => {
                programs.config.patterns = GPU_PATTERNS;
                programs.config.integer_convolutions = false;
            }
            Compiler::Xla | Compiler::Gspmd => programs.config.vast = VAST,
            Compiler::Shardy => {}
        }
        programs
    }

    pub fn get(&self, index: u64) -> Module {
        self.draw(index, 0).program
    }

    /// Later attempts stand in for a program that is steered around.
    fn dice(&self, seed: u64, index: u64, attempt: u64) -> Vec<u8> {
        bytes(seed, index ^ attempt.reverse_bits())
    }

    /// A number that nothing else about the program depends on.
    pub(super) fn lot(&self, index: u64, attempt: u64) -> u64 {
        let dice = self.dice(self.seed ^ LOTS, index, attempt);
        dice.first_chunk().copied().map_or(0, u64::from_le_bytes)
    }

    pub(super) fn draw(&self, index: u64, attempt: u64) -> Sprout {
        let dice = self.dice(self.seed, index, attempt);
        let sprout = match index.checked_rem(self.from.len() as u64) {
            Some(turn) => self.resharded(&self.from[turn as usize], &dice),
            None => self.generated(dice),
        };
        self.with_options(sprout, index, attempt)
    }

    /// The parent under other shardings, or generated again with a few choices changed.
    pub(super) fn offspring(&self, parent: &Sprout, index: u64, attempt: u64) -> Sprout {
        let dice = self.dice(self.seed, index, attempt);
        let sprout = match parent.dice.clone().filter(|_| !dice[0].is_multiple_of(3)) {
            Some((mut own, used)) => {
                for change in dice[2..].chunks(3).take(1 + usize::from(dice[1] % 4)) {
                    own[usize::from(u16::from_le_bytes([change[0], change[1]])) % used] = change[2];
                }
                self.generated(own)
            }
            None => self.resharded(&parent.program, &dice[1..]),
        };
        self.with_options(sprout, index, attempt)
    }

    fn generated(&self, dice: Vec<u8>) -> Sprout {
        let mut rest = Unstructured::new(&dice);
        let program = tensor_program(&mut rest, &self.config);
        let used = (dice.len() - rest.len()).max(1);
        Sprout { program, dice: Some((dice, used)) }
    }

    fn resharded(&self, program: &Module, dice: &[u8]) -> Sprout {
        Sprout { program: mutate(program, &mut Unstructured::new(dice), &self.config), dice: None }
    }

    fn with_options(&self, mut sprout: Sprout, index: u64, attempt: u64) -> Sprout {
        if let Some(compiler) = self.options_of {
            let mut options =
                switches::draw(compiler, &sprout.program, &self.dice(!self.seed, index, attempt));
            options.extend(xla_options::of_program(&sprout.program));
            sprout.program = xla_options::carrying(&sprout.program, &options);
        }
        sprout
    }
}

/// A program, and what others can be made from.
#[derive(Clone)]
pub(super) struct Sprout {
    pub program: Module,
    /// If it was generated: from what, and how much of that was used.
    pub dice: Option<(Vec<u8>, usize)>,
}

/// `I/N`: every N-th program. I counts from 1, and 0 is another name for N.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub(super) number: u64,
    pub(super) count: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, count: 1 }
    }
}

impl Shard {
    /// The index of its `turn`-th program.
    pub(super) fn index(self, turn: u64) -> Option<u64> {
        turn.checked_mul(self.count)?.checked_add(self.number - 1)
    }

    /// How many of a campaign's first `programs` it checks.
    pub(super) fn share(self, programs: u64) -> u64 {
        programs.saturating_sub(self.number - 1).div_ceil(self.count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let numbers = text.split_once('/').and_then(|(i, n)| i.parse().ok().zip(n.parse().ok()));
        match numbers {
            Some((0, count @ 1..)) => Ok(Self { number: count, count }),
            Some((number @ 1.., count)) if number <= count => Ok(Self { number, count }),
            _ => Err(Error::word(text, "a shard, which is I/N with I from 1 to N, such as 2/8")),
        }
    }
}
