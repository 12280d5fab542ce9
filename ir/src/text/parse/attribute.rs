//! Attribute dictionaries, and the values that many ops share.

use std::borrow::Cow;
use std::str::FromStr;

use super::Parser;
use crate::error::{Error, Position, Result};
use crate::limits::{MAX_ATTRIBUTES, MAX_DEVICES, MAX_ELEMENTS};
use crate::text::lists::Lists;
use crate::{Attributes, Dims, FunctionId};

struct Entry<'a> {
    name: Cow<'a, str>,
    offset: usize,
    text: Cow<'a, str>,
}

/// The attributes of one op that have not been read yet.
pub(super) struct Unread<'a> {
    entries: Vec<Entry<'a>>,
    owner: Position,
}

impl<'a> Unread<'a> {
    pub(super) fn of(owner: Position) -> Self {
        Self { entries: Vec::new(), owner }
    }

    /// `text` is what survives if the op does not read it.
    pub(super) fn push(
        &mut self,
        name: impl Into<Cow<'a, str>>,
        offset: usize,
        text: impl Into<Cow<'a, str>>,
    ) {
        self.entries.push(Entry { name: name.into(), offset, text: text.into() });
    }

    fn remove(&mut self, name: &str) -> Option<Entry<'a>> {
        let index = self.entries.iter().position(|entry| entry.name == name)?;
        Some(self.entries.remove(index))
    }

    /// Whether a unit attribute, or any other, is there; it counts as read.
    pub(super) fn flag(&mut self, name: &str) -> bool {
        self.remove(name).is_some()
    }

    pub(super) fn first_name(&self) -> Option<String> {
        self.entries.first().map(|entry| entry.name.to_string())
    }

    pub(super) fn text(&self, name: &str) -> Option<&str> {
        self.entries.iter().find(|entry| entry.name == name).map(|entry| &*entry.text)
    }

    pub(super) fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.owner, message)
    }

    /// For the fields of an attribute, where an unknown one would change the op's meaning.
    pub(super) fn expect_all_read(&self) -> Result<()> {
        match self.entries.first() {
            Some(entry) => Err(self.error(format!("unknown or repeated field `{}`", entry.name))),
            None => Ok(()),
        }
    }

    pub(super) fn into_attributes(self) -> Attributes {
        self.entries.into_iter().map(|entry| (entry.name.into(), entry.text.into())).collect()
    }
}

impl<'a> Parser<'a, '_> {
    /// Adds the entries of `{...}`, if that comes next.
    pub(super) fn dictionary(&mut self, into: &mut Unread<'a>) -> Result<()> {
        if self.cursor.at("{") { self.entries("{", "}", into) } else { Ok(()) }
    }

    pub(super) fn whole_dictionary(&mut self) -> Result<Unread<'a>> {
        let mut entries = Unread::of(self.cursor.position());
        self.entries("{", "}", &mut entries).map(|()| entries)
    }

    fn entries(&mut self, open: &str, close: &str, into: &mut Unread<'a>) -> Result<()> {
        let entry = |parser: &mut Self| {
            let cursor = &mut *parser.cursor;
            let start = cursor.offset();
            let name = if cursor.at("\"") {
                cursor.string()?
            } else {
                cursor.word("an attribute's name")?.into()
            };
            if into.text(&name).is_some() {
                return Err(cursor.error_at(start, format!("`{name}` is given twice")));
            }
            if into.entries.len() >= MAX_ATTRIBUTES {
                let message = format!("this is past the limit of {MAX_ATTRIBUTES} attributes");
                return Err(cursor.error_at(start, message));
            }
            let has_value = cursor.eat("=");
            let offset = cursor.offset();
            into.push(name, offset, if has_value { cursor.skip_attribute()? } else { "" });
            Ok(())
        };
        self.list(open, close, entry).map(drop)
    }

    /// The fields of `#dialect.name<field = value, ...>`.
    pub(super) fn fields(&mut self) -> Result<Unread<'a>> {
        let mut fields = Unread::of(self.cursor.position());
        self.skip_mnemonic()?;
        self.entries("<", ">", &mut fields)?;
        Ok(fields)
    }

    /// Steps over the `#dialect.name` that pretty forms leave out.
    pub(super) fn skip_mnemonic(&mut self) -> Result<()> {
        if self.cursor.at("#") {
            self.cursor.sigil_name(b'#', "an attribute")?;
        }
        Ok(())
    }

    pub(super) fn optional<T>(
        &mut self,
        from: &mut Unread<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        let Some(entry) = from.remove(name) else { return Ok(None) };
        let alias = self.attribute_aliases.get(&*entry.text).copied();
        let (offset, repeated_bytes) = alias.unwrap_or((entry.offset, 0));
        self.budget.constant(repeated_bytes, self.cursor)?;
        self.at(offset, read).map(Some)
    }

    pub(super) fn or_default<T: Default>(
        &mut self,
        from: &mut Unread<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        Ok(self.optional(from, name, read)?.unwrap_or_default())
    }

    pub(super) fn required<T>(
        &mut self,
        from: &mut Unread<'a>,
        name: &str,
        read: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let found = self.optional(from, name, read)?;
        found.ok_or_else(|| from.error(format!("the attribute `{name}` is missing")))
    }

    pub(super) fn integer<T: FromStr>(&mut self) -> Result<T> {
        self.cursor.integer()
    }

    /// A dimension number, a size or a count.
    pub(super) fn size(&mut self) -> Result<usize> {
        let start = self.cursor.offset();
        let size = self.cursor.integer()?;
        self.within_limit(start, size).map(|()| size)
    }

    /// Keeps all later arithmetic on sizes from overflowing.
    fn within_limit(&self, start: usize, magnitude: usize) -> Result<()> {
        if magnitude > MAX_ELEMENTS {
            let message = format!("{magnitude} is past the limit of 2^{}", MAX_ELEMENTS.ilog2());
            return Err(self.cursor.error_at(start, message));
        }
        Ok(())
    }

    pub(super) fn float(&mut self) -> Result<f64> {
        let start = self.cursor.offset();
        self.cursor
            .number()?
            .parse()
            .map_err(|_| self.cursor.error_at(start, "expected a decimal number"))
    }

    pub(super) fn boolean(&mut self) -> Result<bool> {
        if self.cursor.at_number() {
            return Ok(self.cursor.integer::<i64>()? != 0);
        }
        let value = self.cursor.eat_keyword("true");
        if !value && !self.cursor.eat_keyword("false") {
            return Err(self.cursor.expected("`true` or `false`"));
        }
        Ok(value)
    }

    pub(super) fn string(&mut self) -> Result<String> {
        self.cursor.string().map(Cow::into_owned)
    }

    /// `WORD`, `<WORD>`, `#dialect<kind WORD>` or `#dialect.kind<WORD>`.
    pub(super) fn keyword<T>(&mut self, from_name: fn(&str) -> Option<T>) -> Result<T> {
        self.skip_mnemonic()?;
        let bracketed = self.cursor.eat("<");
        let mut start = self.cursor.offset();
        let mut word = self.cursor.word("a keyword")?;
        if bracketed && !self.cursor.at(">") {
            start = self.cursor.offset();
            word = self.cursor.word("a keyword")?;
        }
        from_name(word)
            .ok_or_else(|| self.cursor.error_at(start, format!("`{word}` has no meaning here")))
    }

    /// A function's number, which is final only once the whole module is read.
    pub(super) fn callee(&mut self) -> Result<FunctionId> {
        let position = self.cursor.position();
        let name = self.cursor.symbol()?;
        Ok(FunctionId(self.callees.number(name, position)))
    }

    /// `[1, 2]`, `array<i64: 1, 2>` or a dense tensor; booleans count as 0 and 1.
    pub(super) fn integers(&mut self) -> Result<Vec<i64>> {
        let start = self.cursor.offset();
        let item = |parser: &mut Self| match parser.cursor.at_number() {
            true => parser.integer(),
            false => {
                parser.boolean().map(i64::from).map_err(|_| parser.cursor.expected("an integer"))
            }
        };
        let integers = if self.cursor.eat_keyword("array") {
            self.cursor.expect("<")?;
            self.cursor.word("an integer type")?;
            if self.cursor.eat(">") { Vec::new() } else { self.list(":", ">", item)? }
        } else if self.cursor.at("[") {
            self.list("[", "]", item)?
        } else {
            self.dense_rows()?.concat()
        };
        integers.iter().try_for_each(|i| self.within_limit(start, i.unsigned_abs() as usize))?;
        Ok(integers)
    }

    /// `[[1, 2], [3, 4]]` or a dense matrix.
    pub(super) fn integer_rows(&mut self) -> Result<Vec<Vec<i64>>> {
        let start = self.cursor.offset();
        let rows = if self.cursor.at("[") {
            self.list("[", "]", Self::integers)?
        } else {
            self.dense_rows()?
        };
        rows.iter()
            .flatten()
            .try_for_each(|i| self.within_limit(start, i.unsigned_abs() as usize))?;
        Ok(rows)
    }

    fn dense_rows(&mut self) -> Result<Vec<Vec<i64>>> {
        let start = self.cursor.offset();
        let literal = self.literal()?;
        let count = literal.ty().elements();
        let elements: Option<Vec<_>> = (count <= 4 * MAX_DEVICES)
            .then(|| (0..count).map(|i| literal.integer(i).map(|value| value as i64)).collect())
            .flatten();
        let elements = elements
            .ok_or_else(|| self.cursor.error_at(start, "expected a short list of integers"))?;
        let width = literal.ty().shape.last().map_or(1, |&width| width.max(1));
        let bytes = count * size_of::<i64>() + count / width * size_of::<Vec<i64>>();
        self.budget.constant(bytes, self.cursor)?;
        Ok(elements.chunks(width).map(<[i64]>::to_vec).collect())
    }

    pub(super) fn dims(&mut self) -> Result<Dims> {
        let start = self.cursor.offset();
        let dims: Result<Dims, _> = self.integers()?.into_iter().map(usize::try_from).collect();
        dims.map_err(|_| self.cursor.error_at(start, "these numbers cannot be negative"))
    }
}
