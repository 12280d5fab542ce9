//! Why a run gave no results, and the limits that keep it finite.

use std::fmt;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use shardcheck_ir::{Module, Position};

/// A statement about one place in a program's text. Line 0 is the program as a whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cause {
    pub line: u32,
    pub column: u32,
    pub message: String,
    /// The file and line that the op was traced from.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
}

impl Cause {
    pub fn new(at: Position, message: impl Into<String>) -> Self {
        Self { line: at.line, column: at.column, message: message.into(), source: None }
    }

    pub fn unplaced(message: impl Into<String>) -> Self {
        Self::new(Position::default(), message)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line {
            0 => f.write_str(&self.message),
            line => write!(f, "line {line}: {}", self.message),
        }?;
        self.source.as_ref().map_or(Ok(()), |source| write!(f, " ({source})"))
    }
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Stop {
    /// Every op or type that the oracle does not know.
    #[error("{}", .0.iter().map(Cause::to_string).collect::<Vec<_>>().join("\n"))]
    Unsupported(Vec<Cause>),
    /// One of the [`Limits`] was reached.
    #[error("{0}")]
    Limit(Cause),
    #[error("{0}")]
    Deadlock(Cause),
    /// The program breaks a rule that shows only when it runs on these devices.
    #[error("{0}")]
    Invalid(Cause),
    /// A `check.*` op failed.
    #[error("{0}")]
    Assertion(Cause),
    /// The inputs do not fit the program's signature.
    #[error("{0}")]
    Inputs(Cause),
}

impl Stop {
    pub fn causes(self) -> Vec<Cause> {
        match self {
            Self::Unsupported(causes) => causes,
            Self::Limit(cause)
            | Self::Deadlock(cause)
            | Self::Invalid(cause)
            | Self::Assertion(cause)
            | Self::Inputs(cause) => vec![cause],
        }
    }
}

/// What one run may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// In bytes, as estimated before the run.
    pub memory: u64,
    /// Iterations of all loops together.
    pub iterations: u64,
    /// Operations on elements.
    pub work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { memory: 4 << 30, iterations: 1_000_000, work: 50_000_000_000 }
    }
}

impl Limits {
    pub(crate) fn admit(&self, bytes: f64, at: Position) -> Result<(), Stop> {
        if bytes <= self.memory as f64 {
            return Ok(());
        }
        let [needed, limit] = [bytes, self.memory as f64].map(|b| b / f64::from(1 << 30));
        let message = format!(
            "simulating this needs about {needed:.2} GiB of memory and the limit is \
             {limit:.2} GiB; --max-memory raises it"
        );
        Err(Stop::Limit(Cause::new(at, message)))
    }
}

/// Gives each cause the Python line of its op in `module`, where that is known.
pub(crate) fn trace<'a>(module: &Module, causes: impl IntoIterator<Item = &'a mut Cause>) {
    let mut lines = FxHashMap::default();
    module.walk(&mut |op| {
        let source = op.origin.location.and_then(|id| module.locations.source_line(id));
        lines.extend(source.map(|source| (op.origin.position, source)));
    });
    for cause in causes.into_iter().filter(|cause| cause.line > 0) {
        let at = Position { line: cause.line, column: cause.column };
        cause.source = lines.get(&at).map(ToString::to_string);
    }
}
