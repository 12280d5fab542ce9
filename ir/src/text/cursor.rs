//! MLIR's lexical rules, read on demand.
//!
//! There is no token stream: `4x8xf32` and `b, 0, 1, f]x[` split differently from all other
//! text, so the parser asks for what it expects next. Every method first skips blanks and comments.

use std::borrow::Cow;
use std::cell::Cell;

use crate::error::{Error, Position, Result};
use crate::limits::MAX_NESTING;

#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    text: &'a str,
    /// Always at a token or at the end.
    offset: usize,
    /// Where the last token ended.
    token_end: usize,
    depth: usize,
    /// Whether `/* ... */` is a comment, as in HLO.
    block_comments: bool,
    /// The last position asked for, so that positions cost linear time in all.
    counted: Cell<(usize, Position)>,
}

const START: Position = Position { line: 1, column: 1 };

fn continues_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.')
}

impl<'a> Cursor<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self::start(text, false)
    }

    pub(crate) fn of_hlo(text: &'a str) -> Self {
        Self::start(text, true)
    }

    fn start(text: &'a str, block_comments: bool) -> Self {
        let text = text.strip_prefix('\u{feff}').unwrap_or(text);
        let mut cursor = Self {
            text,
            offset: 0,
            token_end: 0,
            depth: 0,
            block_comments,
            counted: Cell::new((0, START)),
        };
        cursor.advance(0);
        cursor
    }

    /// Steps over a token of `length` bytes and the blanks after it.
    pub(crate) fn advance(&mut self, length: usize) -> &'a str {
        let bytes = self.text.as_bytes();
        self.token_end = self.offset + length;
        let token = &self.text[self.offset..self.token_end];
        let mut at = self.token_end;
        loop {
            match bytes.get(at) {
                Some(b' ' | b'\t' | b'\r' | b'\n') => at += 1,
                Some(b'/') if bytes.get(at + 1) == Some(&b'/') => {
                    at += self.text[at..].find(['\n', '\r']).unwrap_or(bytes.len() - at);
                }
                Some(b'/') if self.block_comments && bytes.get(at + 1) == Some(&b'*') => {
                    at = self.text[at + 2..].find("*/").map_or(bytes.len(), |end| at + end + 4);
                }
                _ => break,
            }
        }
        self.offset = at;
        token
    }

    pub(crate) fn offset(&self) -> usize {
        self.offset
    }

    /// Goes back, or forward, to an offset at which a token starts.
    pub(crate) fn seek(&mut self, offset: usize) {
        self.offset = offset;
        self.token_end = offset;
    }

    /// The text from `offset` to the end of the last token read.
    pub(crate) fn since(&self, offset: usize) -> &'a str {
        &self.text[offset..self.token_end.max(offset)]
    }

    /// The blanks and comments between the last token and the next.
    pub(crate) fn gap(&self) -> &'a str {
        &self.text[self.token_end..self.offset]
    }

    /// Whether a `// -----` line comes before the next token.
    pub(crate) fn after_separator(&self) -> bool {
        self.gap().contains("// -----")
    }

    pub(crate) fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    pub(crate) fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    pub(crate) fn at_end(&self) -> bool {
        self.offset == self.text.len()
    }

    pub(crate) fn position(&self) -> Position {
        self.position_of(self.offset)
    }

    pub(crate) fn position_of(&self, offset: usize) -> Position {
        let (mut from, mut position) = self.counted.get();
        if offset < from {
            let line_start = self.text[..offset].rfind('\n').map_or(0, |newline| newline + 1);
            position.line -= self.text[line_start..from].matches('\n').count() as u32;
            (from, position.column) = (line_start, 1);
        }
        let mut passed = &self.text[from..offset];
        if let Some(last) = passed.rfind('\n') {
            position.line += passed.bytes().filter(|&byte| byte == b'\n').count() as u32;
            position.column = 1;
            passed = &passed[last + 1..];
        }
        position.column += passed.chars().count() as u32;
        self.counted.set((offset, position));
        position
    }

    pub(crate) fn error(&self, message: impl Into<String>) -> Error {
        self.error_at(self.offset, message)
    }

    pub(crate) fn error_at(&self, offset: usize, message: impl Into<String>) -> Error {
        Error::new(self.position_of(offset), message)
    }

    /// "expected `what`, found ...".
    pub(crate) fn expected(&self, what: &str) -> Error {
        let Some(first) = self.rest().chars().next() else {
            let message =
                format!("expected {what}, but the text ends here; is the file cut short?");
            return self.error_at(self.token_end, message);
        };
        let word = self.rest().bytes().take(40).take_while(|&byte| continues_word(byte)).count();
        match first {
            _ if word > 0 => {
                self.error(format!("expected {what}, found `{}`", &self.rest()[..word]))
            }
            '!'..='~' => self.error(format!("expected {what}, found `{first}`")),
            _ => self.error(format!("expected {what}, found the character U+{:04X}", first as u32)),
        }
    }

    pub(crate) fn at(&self, punctuation: &str) -> bool {
        self.text.as_bytes()[self.offset..].starts_with(punctuation.as_bytes())
    }

    pub(crate) fn eat(&mut self, punctuation: &str) -> bool {
        let found = self.at(punctuation);
        if found {
            self.advance(punctuation.len());
        }
        found
    }

    pub(crate) fn expect(&mut self, punctuation: &str) -> Result<()> {
        if self.eat(punctuation) { Ok(()) } else { Err(self.expected(&format!("`{punctuation}`"))) }
    }

    /// The next bare identifier, dots included, without reading it.
    pub(crate) fn peek_word(&self) -> Option<&'a str> {
        self.peek().filter(|&byte| byte.is_ascii_alphabetic() || byte == b'_')?;
        let rest = self.rest();
        Some(&rest[..rest.bytes().take_while(|&byte| continues_word(byte)).count()])
    }

    pub(crate) fn word(&mut self, what: &str) -> Result<&'a str> {
        let word = self.peek_word().ok_or_else(|| self.expected(what))?;
        Ok(self.advance(word.len()))
    }

    pub(crate) fn at_keyword(&self, keyword: &str) -> bool {
        let after = self.text.as_bytes().get(self.offset + keyword.len());
        self.at(keyword) && !after.is_some_and(|&byte| continues_word(byte))
    }

    pub(crate) fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.at_keyword(keyword) && self.eat(keyword)
    }

    pub(crate) fn expect_keyword(&mut self, keyword: &str) -> Result<()> {
        if self.eat_keyword(keyword) { Ok(()) } else { Err(self.expected(&format!("`{keyword}`"))) }
    }

    /// The name after a `%`, `#`, `!` or `^`, without that sigil.
    pub(crate) fn sigil_name(&mut self, sigil: u8, what: &str) -> Result<&'a str> {
        let after = self.rest().bytes().skip(1);
        let length = after
            .take_while(|&byte| continues_word(byte) || (byte == b'-' && sigil == b'%'))
            .count();
        if self.peek() != Some(sigil) || length == 0 {
            return Err(self.expected(what));
        }
        Ok(&self.advance(1 + length)[1..])
    }

    /// `@name` or `@"any name"`, without the `@`.
    pub(crate) fn symbol(&mut self) -> Result<Cow<'a, str>> {
        if self.at("@\"") {
            self.advance(1);
            return self.string();
        }
        self.sigil_name(b'@', "a symbol such as `@name`").map(Cow::Borrowed)
    }

    /// A quoted string as written, quotes included.
    fn raw_string(&mut self) -> Result<&'a str> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a quoted string"));
        }
        let bytes = self.rest().as_bytes();
        let mut at = 1;
        loop {
            match bytes.get(at) {
                Some(b'"') => return Ok(self.advance(at + 1)),
                Some(b'\\') => at += 2,
                None | Some(b'\n') => return Err(self.error("this string is never closed")),
                Some(_) => at += 1,
            }
        }
    }

    /// A quoted string with its escapes undone.
    pub(crate) fn string(&mut self) -> Result<Cow<'a, str>> {
        let start = self.offset;
        let raw = self.raw_string()?;
        if !raw.contains('\\') {
            return Ok(Cow::Borrowed(&raw[1..raw.len() - 1]));
        }
        self.seek(start);
        Ok(Cow::Owned(String::from_utf8_lossy(&self.bytes()?).into_owned()))
    }

    /// The same, where it need not be text.
    pub(crate) fn bytes(&mut self) -> Result<Vec<u8>> {
        let start = self.offset;
        let raw = self.raw_string()?;
        let mut rest = &raw[1..raw.len() - 1];
        let mut bytes = Vec::with_capacity(rest.len());
        while let Some((plain, escape)) = rest.split_once('\\') {
            bytes.extend_from_slice(plain.as_bytes());
            let (byte, length) = match escape.bytes().next() {
                Some(b'n') => (b'\n', 1),
                Some(b't') => (b'\t', 1),
                Some(byte @ (b'"' | b'\\')) => (byte, 1),
                _ => match escape.get(..2).map(|hex| u8::from_str_radix(hex, 16)) {
                    Some(Ok(byte)) => (byte, 2),
                    _ => return Err(self.error_at(start, "this string has an unknown escape")),
                },
            };
            bytes.push(byte);
            rest = &escape[length..];
        }
        bytes.extend_from_slice(rest.as_bytes());
        Ok(bytes)
    }

    pub(crate) fn at_number(&self) -> bool {
        let rest = self.rest().as_bytes();
        rest.get(usize::from(self.at("-"))).is_some_and(u8::is_ascii_digit)
    }

    /// An integer, hexadecimal or float literal as written, sign included.
    pub(crate) fn number(&mut self) -> Result<&'a str> {
        if !self.at_number() {
            return Err(self.expected("a number"));
        }
        let bytes = self.rest().as_bytes();
        let run = |from: usize, class: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|&byte| class(byte)).count()
        };
        let mut end = usize::from(bytes[0] == b'-');
        if bytes[end..].starts_with(b"0x") {
            return Ok(self.advance(run(end + 2, u8::is_ascii_hexdigit)));
        }
        end = run(end, u8::is_ascii_digit);
        if bytes.get(end) == Some(&b'.') {
            end = run(end + 1, u8::is_ascii_digit);
        }
        if matches!(bytes.get(end), Some(b'e' | b'E')) {
            let digits = end + 1 + usize::from(matches!(bytes.get(end + 1), Some(b'+' | b'-')));
            if bytes.get(digits).is_some_and(u8::is_ascii_digit) {
                end = run(digits, u8::is_ascii_digit);
            }
        }
        Ok(self.advance(end))
    }

    /// A decimal integer that fits `T`. It stops before the `x` of `0x4xf32`.
    pub(crate) fn integer<T: std::str::FromStr>(&mut self) -> Result<T> {
        if !self.at_number() {
            return Err(self.expected("an integer"));
        }
        let start = self.offset;
        let length = 1 + self.rest().bytes().skip(1).take_while(u8::is_ascii_digit).count();
        let digits = self.advance(length);
        digits.parse().map_err(|_| self.error_at(start, format!("{digits} is out of range here")))
    }

    /// Reads the comma before an item, or the closing bracket; says whether an item follows.
    pub(crate) fn next_item(&mut self, close: &str, first: bool) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if first || self.eat(",") {
            Ok(true)
        } else {
            Err(self.expected(&format!("`,` or `{close}`")))
        }
    }

    /// Steps over one bracketed group of any kind, and gives it as written.
    pub(crate) fn skip_group(&mut self) -> Result<&'a str> {
        let start = self.offset;
        let mut closers = Vec::new();
        loop {
            match self.peek() {
                Some(b'"') => {
                    self.raw_string()?;
                    continue;
                }
                Some(b'(') => closers.push(b')'),
                Some(open @ (b'[' | b'{' | b'<')) => closers.push(open + 2),
                _ if closers.is_empty() => return Err(self.expected("an opening bracket")),
                // Neither an arrow nor an affine set's comparison closes anything.
                Some(b'-') if self.eat("->") => continue,
                Some(b'>') if closers.last() != Some(&b'>') => {}
                close if close == closers.last().copied() => drop(closers.pop()),
                None | Some(b')' | b']' | b'}') => {
                    let close = char::from(closers[closers.len() - 1]);
                    return Err(self.expected(&format!("`{close}`")));
                }
                Some(_) => {}
            }
            self.advance(self.rest().chars().next().map_or(0, char::len_utf8));
            if closers.is_empty() {
                return Ok(self.since(start));
            }
        }
    }

    /// Steps over one attribute value or type of any dialect, and gives it as written.
    pub(crate) fn skip_attribute(&mut self) -> Result<&'a str> {
        let start = self.offset;
        loop {
            match self.peek() {
                Some(b'"') => drop(self.raw_string()?),
                Some(b'@') => drop(self.symbol()?),
                Some(b'(' | b'[' | b'{' | b'<') => drop(self.skip_group()?),
                _ if self.at_number() => drop(self.number()?),
                first => {
                    match first {
                        Some(sigil @ (b'#' | b'!')) => self.sigil_name(sigil, "a name")?,
                        _ => self.word("an attribute or a type")?,
                    };
                    while self.gap().is_empty() && matches!(self.peek(), Some(b'<' | b'(' | b'[')) {
                        self.skip_group()?;
                    }
                }
            }
            if !(self.eat("::") || self.eat(":") || self.eat("->")) {
                return Ok(self.since(start));
            }
        }
    }

    /// Call on entering anything recursive, so that no input can overflow the stack.
    pub(crate) fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_NESTING {
            return Err(self.error(format!("nesting is deeper than the limit of {MAX_NESTING}")));
        }
        Ok(())
    }

    pub(crate) fn ascend(&mut self) {
        self.depth -= 1;
    }
}
