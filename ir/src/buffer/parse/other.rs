//! Reads an op whose grammar is not known, keeping its text and finding the values that it names.

use super::{Draft, Parser};
use crate::ElementType;
use crate::buffer::{Kind, Touch, Type, Value};
use crate::error::Result;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;

/// The rest of an op.
pub(super) struct Statement<'a> {
    /// As written, with the blank before it.
    pub text: String,
    pub operands: Vec<Value>,
    /// The place after its last colon outside any bracket.
    signature: Option<Cursor<'a>>,
}

impl<'a> Parser<'a> {
    /// Reads to the end of the line, and on past open brackets and lines that only continue it.
    pub(super) fn statement(&mut self) -> Result<Statement<'a>> {
        let start = self.cursor.offset();
        let spaced = !self.cursor.gap().is_empty();
        let mut operands = Vec::new();
        let mut signature = None;
        let mut depth = 0;
        let mut unfinished = false;
        loop {
            let continues = [":", "->", "{", ",", "(", "[", "to ", "into ", "attrs ", "do "];
            let ends_line = self.cursor.gap().contains(['\n', '\r'])
                && !continues.iter().any(|text| self.cursor.at(text));
            let closed = self.cursor.at("}") || self.cursor.at_keyword("loc");
            if depth == 0 && (closed || self.cursor.at_end() || (ends_line && !unfinished)) {
                break;
            }
            unfinished = [":", "->", ",", "="].iter().any(|text| self.cursor.at(text));
            match self.cursor.peek() {
                None => return Err(self.cursor.expected("a closing bracket")),
                // A name that is not visible may be one that the op itself defines.
                Some(b'%') if depth > 0 || self.at_binding() => operands.extend(self.lookup()?),
                Some(b'%') => operands.push(self.value()?),
                Some(b'"') => drop(self.cursor.string()?),
                Some(b'<') => drop(self.cursor.skip_group()?),
                Some(b')' | b']') if depth == 0 => return Err(self.cursor.expected("an op")),
                _ if self.cursor.eat("->") => {}
                _ if self.cursor.peek_word().is_some() => drop(self.cursor.word("a word")?),
                Some(byte) => {
                    depth += i32::from(b"([{".contains(&byte)) - i32::from(b")]}".contains(&byte));
                    self.cursor
                        .advance(self.cursor.rest().chars().next().map_or(0, char::len_utf8));
                    if byte == b':' && depth == 0 {
                        signature = Some(self.cursor.clone());
                    }
                }
            }
        }
        let text = self.cursor.since(start);
        let blank = if spaced && !text.is_empty() { " " } else { "" };
        Ok(Statement { text: format!("{blank}{text}"), operands, signature })
    }

    fn at_binding(&self) -> bool {
        let mut ahead = self.cursor.clone();
        ahead.sigil_name(b'%', "a value").is_ok() && ahead.at("=")
    }

    pub(super) fn other(&mut self, name: &str, quoted: bool, draft: &mut Draft) -> Result<Kind> {
        let Statement { text, operands, signature } = self.statement()?;
        let mut written = Vec::new();
        if let Some(signature) = signature {
            let end = std::mem::replace(&mut self.cursor, signature);
            written = self.written_types().unwrap_or_default();
            self.cursor = end;
        }
        draft.types = result_types(name, quoted, written, draft.named);
        let touch = if quoted { None } else { self.touch(name, &text, &operands, &draft.types) };
        Ok(Kind::Other { name: name.to_owned(), quoted, text, operands, touch })
    }

    /// The last list of types in a signature such as `(a, b) -> c`, `a to b` or `a, b`.
    fn written_types(&mut self) -> Result<Vec<Type>> {
        loop {
            let listed = self.cursor.at("(");
            let types = if listed { self.list("(", ")", Self::ty)? } else { self.types()? };
            let more = self.cursor.eat("->")
                || ["to", "into", "from"].iter().any(|word| self.cursor.eat_keyword(word));
            if !more {
                return Ok(types);
            }
        }
    }

    fn touch(&self, name: &str, text: &str, operands: &[Value], results: &[Type]) -> Option<Touch> {
        let (position, writes) = match name {
            "bufferization.to_tensor" | "vector.transfer_read" | "vector.load" => (0, false),
            "bufferization.materialize_in_destination"
            | "vector.transfer_write"
            | "vector.store" => (1, true),
            _ => return None,
        };
        let buffer = *operands.get(position)?;
        let memref = self.program.type_of(buffer).as_memref()?;
        if name.starts_with("bufferization") {
            return Some(Touch { buffer, writes, vector: None });
        }
        let rank = memref.shape.as_ref()?.len();
        let indices = operands.get(position + 1..position + 1 + rank)?.to_vec();
        let vector = if writes { self.program.type_of(operands[0]) } else { results.first()? };
        let vector = vector.to_string();
        let sizes = vector.strip_prefix("vector<")?.split('x').map_while(|size| size.parse().ok());
        let shape: Vec<i64> = sizes.collect();
        // A permutation, a mask or a scalable size changes which elements are touched.
        let unmasked = position + 1 + rank + usize::from(name == "vector.transfer_read");
        let plain = !text.contains("permutation_map") && !vector.contains('[');
        let plain = plain && operands.len() == unmasked && shape.len() <= rank;
        plain.then_some(Touch { buffer, writes, vector: Some((indices, shape)) })
    }
}

/// Ops outside arith and math whose signature ends with the type of their one result.
const RESULT_LAST: [&str; 14] = [
    "tensor.empty",
    "linalg.index",
    "memref.view",
    "memref.transpose",
    "memref.memory_space_cast",
    "vector.transfer_read",
    "vector.load",
    "vector.broadcast",
    "vector.splat",
    "vector.contract",
    "vector.fma",
    "vector.shape_cast",
    "vector.transpose",
    "vector.reduction",
];

/// The types of an op's `count` results, where its dialect's habits tell them.
fn result_types(name: &str, quoted: bool, written: Vec<Type>, count: usize) -> Vec<Type> {
    let prefixes = ["arith.", "math.", "bufferization.to_", "ub."];
    let result_last =
        prefixes.iter().any(|prefix| name.starts_with(prefix)) || RESULT_LAST.contains(&name);
    match written.last() {
        _ if quoted && written.len() == count => written,
        Some(Type::Scalar(_)) if name == "arith.cmpf" => vec![Type::Scalar(ElementType::Bool)],
        Some(ty) if count == 1 && result_last && !name.starts_with("arith.cmp") => vec![ty.clone()],
        _ => vec![Type::Unknown; count],
    }
}
