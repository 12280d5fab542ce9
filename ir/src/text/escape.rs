//! Writes any name so that MLIR reads it back as the same name.

use std::fmt::{self, Write};

/// A string in quotes.
pub(crate) struct Quoted<S>(pub S);

impl<S: AsRef<[u8]>> fmt::Display for Quoted<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_char('"')?;
        for chunk in self.0.as_ref().utf8_chunks() {
            for character in chunk.valid().chars() {
                match character {
                    '\\' => f.write_str("\\\\")?,
                    '"' | '\0'..='\x1f' | '\x7f' => write!(f, "\\{:02X}", character as u32)?,
                    _ => f.write_char(character)?,
                }
            }
            chunk.invalid().iter().try_for_each(|byte| write!(f, "\\{byte:02X}"))?;
        }
        f.write_char('"')
    }
}

/// A symbol's or an attribute's name: bare where it can be, else in quotes.
pub(crate) struct Name<'a>(pub &'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let bare = self.0.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
            && self.0.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_$.".contains(&byte));
        if bare { f.write_str(self.0) } else { Quoted(self.0).fmt(f) }
    }
}
