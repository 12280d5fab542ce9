//! What the prover can say of two programs.

use std::fmt;

use shardcheck_ir::Position;

#[derive(Clone, Debug, PartialEq)]
pub enum Conclusion {
    /// Every device holds its piece of every result, for all inputs.
    Proved,
    Refuted(Box<Refutation>),
    /// Neither: this step could not be followed.
    Open(Box<Gap>),
}

/// An op of one of the two programs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mention {
    /// As its program's text calls it.
    pub name: String,
    /// Its kind, as MLIR calls that.
    pub kind: String,
    pub position: Position,
    /// The file and line that it was traced from.
    pub traced_from: Option<String>,
    pub is_per_device: bool,
}

impl fmt::Display for Mention {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let program = if self.is_per_device { "the per-device program" } else { "the source" };
        write!(f, "{} (line {} of {program}", self.name, self.position.line)?;
        self.traced_from.iter().try_for_each(|line| write!(f, ", {line}"))?;
        f.write_str(")")
    }
}

/// A step at which devices hold something else than the source computes, and after which the
/// per-device program goes on as the source does until a result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Refutation {
    /// A result that it changes.
    pub result: usize,
    /// The per-device op that reads the wrong value, or returns it.
    pub step: Option<Mention>,
    /// The op of the source whose result that value should be.
    pub source: Option<Mention>,
    /// In increasing order.
    pub devices: Vec<usize>,
    /// What they hold against what they should, such as "the sum over 7 of 8 blocks of dimension 2".
    pub holding: String,
    /// Whether the wrong value comes from the padding of an uneven shard.
    pub reads_padding: bool,
    /// The element of the source op's result that the values below are of.
    pub index: Vec<usize>,
    /// Values of the step's operands on which it is wrong, in words, and what comes of them.
    pub operands: String,
    pub expected: f64,
    pub actual: f64,
}

/// Such as "devices 0, 8 and 504 to 511 hold".
fn write_holders(f: &mut fmt::Formatter<'_>, devices: &[usize]) -> fmt::Result {
    const MOST: usize = 8;
    if let [only] = devices {
        return write!(f, "device {only} holds");
    }
    let name = |run: &[usize]| match run {
        [first, _, .., last] => vec![(format!("{first} to {last}"), run.len())],
        _ => run.iter().map(|device| (device.to_string(), 1)).collect(),
    };
    let mut runs: Vec<_> = devices.chunk_by(|a, b| a + 1 == *b).flat_map(name).collect();
    if runs.len() > MOST {
        let more: usize = runs.drain(MOST - 1..).map(|(_, count)| count).sum();
        runs.push((format!("{more} more"), more));
    }
    f.write_str("devices")?;
    for (at, (run, _)) in runs.iter().enumerate() {
        let joint = match at {
            0 => " ",
            _ if at + 1 == runs.len() => " and ",
            _ => ", ",
        };
        write!(f, "{joint}{run}")?;
    }
    f.write_str(" hold")
}

impl fmt::Display for Refutation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.step.iter().try_for_each(|step| write!(f, "at {step}, "))?;
        write_holders(f, &self.devices)?;
        write!(f, " {}", self.holding)
    }
}

/// The step at which the prover lost the thread.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gap {
    /// `None` for the program as a whole.
    pub step: Option<Mention>,
    /// It completes "the op ...".
    pub reason: String,
    /// The first result that is in doubt. `None` if the walk ended at the step.
    pub result: Option<usize>,
    /// Whether a test may well pass although the step is wrong: an operand has passed through a
    /// narrower type, or the step tests a number that the source does not.
    pub eludes_tests: bool,
    /// A step that is wrong by itself, though no inputs were found on which a result shows it.
    pub suspect: Option<Box<Refutation>>,
}

impl Gap {
    pub(crate) fn new(step: Option<Mention>, reason: String) -> Self {
        Self { step, reason, result: None, eludes_tests: false, suspect: None }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Some(step) => write!(f, "{step} {}", self.reason),
            None => write!(f, "the program {}", self.reason),
        }
    }
}
