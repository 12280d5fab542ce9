//! XLA's lexical rules, and the ways in which it names devices. HLO text has them, and so do the
//! strings of `mhlo.sharding`.

use super::cursor::Cursor;
use super::lists::Lists;
use crate::error::Result;
use crate::limits::{MAX_DEVICES, MAX_ELEMENTS};
use crate::{Axes, AxisRef, Mesh};

pub(crate) fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'$')
}

/// The length of the string that `bytes` starts with, quotes included.
fn string_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += 1 + usize::from(bytes[at] == b'\\');
    }
    Some(at + 1)
}

/// One of C's escapes, after its backslash: the byte, and how long it is.
fn escape(rest: &[u8]) -> Option<(u8, usize)> {
    let digits = |from: usize, most: usize, radix: u32| {
        let digits = rest[from..].iter().take(most).map_while(|&it| char::from(it).to_digit(radix));
        let (value, count) =
            digits.fold((0, 0), |(value, count), it| (value * radix + it, count + 1));
        u8::try_from(value).ok().zip((count > 0).then_some(from + count))
    };
    match rest.first()? {
        b'n' => Some((b'\n', 1)),
        b'r' => Some((b'\r', 1)),
        b't' => Some((b'\t', 1)),
        b'x' => digits(1, 2, 16),
        b'0'..=b'7' => digits(0, 3, 8),
        &other => b"\\'\"?".contains(&other).then_some((other, 1)),
    }
}

impl<'a> Cursor<'a> {
    /// An identifier, without the `%` that it may have.
    pub(crate) fn name(&mut self, what: &str) -> Result<&'a str> {
        let sigil = usize::from(self.at("%"));
        match self.rest().bytes().skip(sigil).take_while(|&byte| continues_name(byte)).count() {
            0 => Err(self.expected(what)),
            length => Ok(&self.advance(sigil + length)[sigil..]),
        }
    }

    /// A string in either kind of quotes, with C's escapes undone.
    pub(crate) fn c_bytes(&mut self) -> Result<Vec<u8>> {
        if !matches!(self.peek(), Some(b'"' | b'\'')) {
            return Err(self.expected("a quoted string"));
        }
        let start = self.offset();
        let length = string_length(self.rest().as_bytes());
        let length = length.ok_or_else(|| self.error("this string is never closed"))?;
        let mut rest = &self.advance(length).as_bytes()[1..length - 1];
        let mut bytes = Vec::with_capacity(length);
        while let Some(plain) = rest.iter().position(|&byte| byte == b'\\') {
            let (byte, length) = escape(&rest[plain + 1..])
                .ok_or_else(|| self.error_at(start, "this string has an unknown escape"))?;
            bytes.extend(&rest[..plain]);
            bytes.push(byte);
            rest = &rest[plain + 1 + length..];
        }
        bytes.extend(rest);
        Ok(bytes)
    }

    pub(crate) fn c_string(&mut self) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.c_bytes()?).into_owned())
    }

    /// Steps up to the first blank, comma or closing bracket outside all brackets and strings.
    pub(crate) fn skip_value(&mut self) -> Result<&'a str> {
        let bytes = self.rest().as_bytes();
        let cut_short = || self.error("this is never closed; is the file cut short?");
        let mut depth = 0usize;
        let mut at = 0;
        loop {
            match bytes.get(at) {
                None | Some(b' ' | b'\t' | b'\r' | b'\n' | b',' | b')' | b']' | b'}')
                    if depth == 0 =>
                {
                    break;
                }
                None => return Err(cut_short()),
                Some(b'"' | b'\'') => at += string_length(&bytes[at..]).ok_or_else(cut_short)? - 1,
                Some(b'(' | b'[' | b'{') => depth += 1,
                Some(b')' | b']' | b'}') => depth -= 1,
                Some(_) => {}
            }
            at += 1;
        }
        if at == 0 { Err(self.expected("a value")) } else { Ok(self.advance(at)) }
    }

    /// A length, a count or a dimension number, small enough for all arithmetic on it.
    pub(crate) fn size(&mut self) -> Result<usize> {
        let start = self.offset();
        let size = Some(self.integer()?).filter(|&size| size <= MAX_ELEMENTS);
        let limit = MAX_ELEMENTS.ilog2();
        size.ok_or_else(|| self.error_at(start, format!("this is past the limit of 2^{limit}")))
    }

    pub(crate) fn sizes(&mut self, open: &str, close: &str) -> Result<Vec<usize>> {
        self.list(open, close, Self::size)
    }

    /// `{{0,1},{1,0}}`
    pub(crate) fn pairs(&mut self) -> Result<Vec<(usize, usize)>> {
        self.list("{", "}", |cursor| match cursor.sizes("{", "}")?[..] {
            [source, target] => Ok((source, target)),
            _ => Err(cursor.error("a pair has two devices")),
        })
    }

    /// `[4,2]`: the shape of a grid of devices.
    pub(crate) fn device_grid(&mut self) -> Result<Vec<usize>> {
        let start = self.offset();
        let grid = self.sizes("[", "]")?;
        let count = grid.iter().fold(1usize, |count, &size| count.saturating_mul(size));
        if !(1..=MAX_DEVICES).contains(&count) || grid.len() > 64 {
            return Err(self.error_at(start, format!("a grid holds 1 to {MAX_DEVICES} devices")));
        }
        Ok(grid)
    }

    /// `[4,2]T(1,0)`: the numbers from 0 in a grid of that shape, transposed, row by row.
    pub(crate) fn iota_devices(&mut self) -> Result<Vec<usize>> {
        let start = self.offset();
        let grid = self.device_grid()?;
        let order = if self.eat("T") { self.sizes("(", ")")? } else { (0..grid.len()).collect() };
        if order.len() != grid.len() || !(0..grid.len()).all(|dim| order.contains(&dim)) {
            return Err(self.error_at(start, "`T` needs each dimension once"));
        }
        Ok(order.iter().fold(vec![0], |firsts, &dim| {
            let stride: usize = grid[dim + 1..].iter().product();
            let along = |first| (0..grid[dim]).map(move |index| first + index * stride);
            firsts.into_iter().flat_map(along).collect()
        }))
    }

    pub(crate) fn at_xla_mesh(&self) -> bool {
        ["mesh[", "maximal_mesh[", "single_device["].iter().any(|start| self.at(start))
    }

    /// `mesh['x'=4,'y'=2], device_ids=(...)`, or `single_device[device_id=3]`.
    pub(crate) fn xla_mesh(&mut self) -> Result<Mesh> {
        let start = self.offset();
        let is_single = self.name("a mesh")? != "mesh";
        let axes = self.list("[", "]", |cursor| {
            let name = cursor.axis_name()?;
            cursor.expect("=")?;
            Ok((name, cursor.size()?))
        })?;
        let mut mesh = Mesh::new("", axes);
        let mut ahead = self.clone();
        if is_single {
            mesh.device_ids = mesh.axes.drain(..).map(|axis| axis.size).collect();
        } else if ahead.eat(",") && ahead.eat("device_ids=(") {
            *self = ahead;
            mesh.device_ids =
                if self.at("[") { self.iota_devices()? } else { self.bare_list(Self::size)? };
            self.expect(")")?;
        }
        crate::verify::mesh(&mesh).map_err(|message| self.error_at(start, message))?;
        if !is_single && mesh.device_ids.is_sorted() {
            mesh.device_ids.clear();
        }
        Ok(mesh)
    }

    fn axis_name(&mut self) -> Result<String> {
        if self.at("'") { self.c_string() } else { self.name("an axis").map(Into::into) }
    }

    /// `'x'` or `'x':(1)2`
    pub(crate) fn xla_axis(&mut self, mesh: &Mesh) -> Result<AxisRef> {
        let start = self.offset();
        let name = self.axis_name()?;
        let index = mesh.axes.iter().position(|axis| axis.name == name);
        let unknown = || self.error_at(start, format!("the mesh has no axis {name:?}"));
        let mut axis = mesh.axis(index.ok_or_else(unknown)?);
        if self.eat(":(") {
            axis.pre_size = self.integer()?;
            self.expect(")")?;
            axis.size = self.integer()?;
        }
        Ok(axis)
    }

    pub(crate) fn xla_axes(&mut self, mesh: &Mesh) -> Result<Axes> {
        Ok(self.list("{", "}", |cursor| cursor.xla_axis(mesh))?.into())
    }
}
