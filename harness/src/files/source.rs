//! A user's program file, and errors that point into it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use shardcheck_ir::{Module, Position, buffer};

use crate::{Error, Result};

/// The largest text that is read.
pub const MAX_FILE_BYTES: u64 = 128 << 20;
/// How much of a long line is shown on each side of an error.
const CONTEXT_CHARACTERS: usize = 70;

const BYTECODE_ADVICE: &str = "this is MLIR bytecode, and its text belongs here; save what \
    `jax.jit(f).lower(...).as_text()` gives, or convert the file in Python:
    from jax.extend.mlir import deserialize_portable_artifact
    from jax.interpreters.mlir import make_ir_context
    print(deserialize_portable_artifact(open(FILE, 'rb').read(), make_ir_context()))";
const HLO_ADVICE: &str = "this is XLA's HLO, and MLIR belongs here; save the text that \
    `jax.jit(f).lower(...).as_text()` gives, without `.compile()` or `dialect=`. \
    `shardcheck verify` takes HLO as its per-device program";

type Parse<T> = fn(&str) -> Result<T, shardcheck_ir::Error>;

fn name_of(path: &Path) -> String {
    if path == Path::new("-") { "<stdin>".into() } else { path.display().to_string() }
}

/// A file of at most [`MAX_FILE_BYTES`]. `-` is standard input.
pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut read = |from: &mut dyn Read| from.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    let done = if path == Path::new("-") {
        read(&mut io::stdin())
    } else {
        File::open(path).and_then(|mut file| read(&mut file))
    };
    if done.map_err(Error::io(path))? as u64 > MAX_FILE_BYTES {
        let cause = format!("the file is past the limit of {} MiB", MAX_FILE_BYTES >> 20);
        return Err(Error::content(name_of(path), cause));
    }
    Ok(bytes)
}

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

    /// `-` is standard input. The text has no byte-order mark, and its lines end in `\n`.
    pub fn read(path: &Path) -> Result<Self> {
        let name = name_of(path);
        let bytes = read_bytes(path)?;
        if bytes.starts_with(b"ML\xefR") {
            return Err(Error::content(name, BYTECODE_ADVICE));
        }
        let mut text = String::from_utf8(bytes).map_err(|error| {
            let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
            let line = 1 + valid.iter().filter(|&&byte| byte == b'\n').count();
            let cause = "this is not UTF-8 text; save it as UTF-8, uncompressed";
            Error::content(format_args!("{name}:{line}"), cause)
        })?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Ok(Self { name, text })
    }

    /// Each line up to its comment.
    fn code(&self) -> impl Iterator<Item = &str> {
        let lines = self.text.trim_start_matches('\u{feff}').lines();
        lines.map(|line| line.split_once("//").map_or(line, |(code, _)| code))
    }

    fn mentions(&self, word: &str) -> bool {
        self.text.contains(word) && self.code().any(|line| line.contains(word))
    }

    /// Whether this is XLA's HLO text, not MLIR.
    pub(crate) fn is_hlo(&self) -> bool {
        let first = self.code().find_map(|line| line.split_whitespace().next());
        matches!(first, Some("HloModule" | "ENTRY"))
    }

    /// Whether this is StableHLO, and so not a buffer program.
    pub fn is_tensor_program(&self) -> bool {
        self.is_hlo()
            || ((self.mentions("stablehlo.") || self.mentions("sdy.")) && !self.mentions("memref<"))
    }

    /// The file's one tensor program.
    pub fn program(&self) -> Result<Module> {
        self.tensors(shardcheck_ir::parse)
    }

    /// Each of the tensor programs that `// -----` lines separate.
    pub fn programs(&self) -> Result<Vec<Module>> {
        self.tensors(shardcheck_ir::parse_all)
    }

    /// The file's one buffer program.
    pub(crate) fn buffer_program(&self) -> Result<buffer::Program> {
        self.buffers(buffer::parse)
    }

    /// Each of the buffer programs that `// -----` lines separate.
    pub fn buffer_programs(&self) -> Result<Vec<buffer::Program>> {
        self.buffers(buffer::parse_all)
    }

    fn tensors<T>(&self, parse: Parse<T>) -> Result<T> {
        if self.is_hlo() {
            return Err(Error::content(&self.name, HLO_ADVICE));
        }
        parse(&self.text).map_err(|mut error| {
            if self.mentions("memref<") {
                error.message +=
                    "; a buffer program is for `shardcheck deps` and `shardcheck races`";
            }
            self.error_at(error.position, &error.message)
        })
    }

    fn buffers<T>(&self, parse: Parse<T>) -> Result<T> {
        if self.is_tensor_program() {
            let advice = "this is a tensor program, which has no buffers; `shardcheck deps` lowers it to some";
            return Err(Error::content(
                &self.name,
                if self.is_hlo() { HLO_ADVICE } else { advice },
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
        let gutter = position.line.to_string();
        let mark = " ".repeat(column - skipped);
        let blank = " ".repeat(gutter.len());
        let excerpt = format!(" {gutter} | {shown}\n {blank} | {mark}^");
        Error::Syntax { file: self.name.clone(), position, cause: cause.into(), excerpt }
    }
}
