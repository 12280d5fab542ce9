//! Exit codes, and the two output streams.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};

use shardcheck::check::Verdict;
use shardcheck::{Error, Result};

/// Ordered so that the greatest of several inputs' is the command's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Agree,
    Inconclusive,
    Finding,
    BadInput,
}

impl Status {
    pub fn of(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Agree => Self::Agree,
            verdict if verdict.is_finding() => Self::Finding,
            _ => Self::Inconclusive,
        }
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Agree => 0,
            Self::Finding => 1,
            Self::BadInput => 2,
            Self::Inconclusive => 3,
        }
    }
}

/// Writes to standard output. A reader that has left, as `head` does, is no error.
pub fn print(text: impl Display) -> Result<()> {
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write!(out, "{text}").and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::about("standard output", error))
        }
        _ => Ok(()),
    }
}

pub fn bad_input(error: &Error) -> Status {
    eprintln!("error: {error}");
    Status::BadInput
}
