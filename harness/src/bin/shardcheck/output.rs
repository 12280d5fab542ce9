//! Exit codes, and the two output streams.

use std::fmt::Display;
use std::io::{self, ErrorKind, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
use shardcheck::check::Verdict;
use shardcheck::{Error, Result, Source};
use shardcheck_engine::Unsupported;
use shardcheck_ir::Module;

/// Stands between two programs in one text.
pub const SEPARATOR: &str = "// -----\n";

static CLOSED: AtomicBool = AtomicBool::new(false);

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

    fn style(self) -> Style {
        let colour = match self {
            Self::Agree => AnsiColor::Green,
            Self::Inconclusive => AnsiColor::Yellow,
            Self::Finding | Self::BadInput => AnsiColor::Red,
        };
        colour.on_default().bold()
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
        Err(error) if error.kind() == ErrorKind::BrokenPipe => {
            CLOSED.store(true, Ordering::Relaxed)
        }
        written => written.map_err(Error::io("standard output".as_ref()))?,
    }
    Ok(())
}

/// Whether the reader of standard output has left.
pub fn is_closed() -> bool {
    CLOSED.load(Ordering::Relaxed)
}

/// `file: text`, where the first word of `text` is a verdict, and in colour on a terminal.
pub fn print_verdict(file: &str, status: Status, text: &str) -> Result<()> {
    let (verdict, rest) = text.split_at(text.find([':', ';', ' ', '\n']).unwrap_or(text.len()));
    let plain = AutoStream::choice(&io::stdout()) == ColorChoice::Never;
    let style = if plain { Style::new() } else { status.style() };
    print(format_args!("{file}: {style}{verdict}{style:#}{rest}"))
}

pub fn bad_input(error: &Error) -> Status {
    let style = Status::BadInput.style();
    eprintln!("{style}error{style:#}: {error}");
    Status::BadInput
}

/// Prints what `compile` makes of each of the file's programs, or all that it does not support.
pub fn print_each<T: Display>(
    source: &Source,
    mut compile: impl FnMut(Module) -> Result<T, Unsupported>,
) -> Result<Status> {
    let mut status = Status::Agree;
    let mut separator = "";
    for program in source.programs()? {
        match compile(program) {
            Ok(text) => print(std::mem::replace(&mut separator, SEPARATOR)).and(print(text))?,
            Err(unsupported) => {
                unsupported.causes.iter().for_each(|(at, cause)| {
                    eprintln!("{}:{at}: unsupported: {cause}", source.name)
                });
                status = Status::Inconclusive;
            }
        }
    }
    Ok(status)
}
