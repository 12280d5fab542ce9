//! A user's program file, and errors that point into it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use shardcheck_ir::{Module, Position};

use crate::{Error, Result};

/// The largest text that is read.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// How much of a long line is shown on each side of an error.
const CONTEXT_CHARACTERS: usize = 70;

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
}

impl Source {
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// `-` is standard input.
    pub fn read(path: &Path) -> Result<Self> {
        let name =
            if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() };
        let mut bytes = Vec::new();
        let mut read = |from: &mut dyn Read| from.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
        let done = if path == Path::new("-") {
            read(&mut io::stdin())
        } else {
            File::open(path).and_then(|mut file| read(&mut file))
        };
        done.map_err(|error| Error::about(&name, error))?;
        if bytes.len() as u64 > MAX_FILE_BYTES {
            return Err(Error::about(
                name,
                format!("the file is past the limit of {} MiB", MAX_FILE_BYTES >> 20),
            ));
        }
        if bytes.starts_with(b"ML\xefR") {
            return Err(Error::about(
                name,
                "this is MLIR bytecode; save the text that `jax.jit(f).lower(...).as_text()` gives, or convert it with `stablehlo-opt`",
            ));
        }
        match String::from_utf8(bytes) {
            Ok(text) => Ok(Self { name, text }),
            Err(error) => Err(Error::about(
                name,
                format!("this is not UTF-8 text ({error}); save it as UTF-8, uncompressed"),
            )),
        }
    }

    /// Whether this is XLA's HLO text, not MLIR.
    pub fn is_hlo(&self) -> bool {
        self.text.trim_start_matches('\u{feff}').trim_start().starts_with("HloModule")
    }

    /// The file's one tensor program.
    pub fn program(&self) -> Result<Module> {
        self.parsed(shardcheck_ir::parse)
    }

    /// Each of the tensor programs that `// -----` lines separate.
    pub fn programs(&self) -> Result<Vec<Module>> {
        self.parsed(shardcheck_ir::parse_all)
    }

    fn parsed<T>(&self, parse: fn(&str) -> Result<T, shardcheck_ir::Error>) -> Result<T> {
        if self.is_hlo() {
            return Err(Error::about(
                &self.name,
                "this is XLA's HLO, and MLIR belongs here; save the text that `jax.jit(f).lower(...).as_text()` gives, without `.compile()`",
            ));
        }
        parse(&self.text).map_err(|error| self.error_at(error.position, &error.message))
    }

    /// `file:line:column: cause`, then the line with a mark under that column.
    pub fn error_at(&self, position: Position, cause: &str) -> Error {
        let text = self.text.trim_start_matches('\u{feff}');
        let line = text.lines().nth((position.line as usize).saturating_sub(1)).unwrap_or_default();
        let column = (position.column as usize).saturating_sub(1);
        let skipped = column.saturating_sub(CONTEXT_CHARACTERS);
        let printable = |character: char| if character.is_control() { ' ' } else { character };
        let shown: String =
            line.chars().skip(skipped).take(2 * CONTEXT_CHARACTERS).map(printable).collect();
        let (gutter, mark) = (position.line.to_string(), " ".repeat(column - skipped));
        let blank = " ".repeat(gutter.len());
        Error::new(format!(
            "{}:{position}: {cause}\n {gutter} | {shown}\n {blank} | {mark}^",
            self.name
        ))
    }
}
