//! Lists with commas, for a cursor and for the parsers that hold one.

use super::cursor::Cursor;
use crate::error::Result;
use crate::limits::MAX_ITEMS;

pub(crate) trait Lists<'a>: Sized {
    fn cursor(&mut self) -> &mut Cursor<'a>;

    /// Items between two brackets; there may be none.
    fn list<T>(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.cursor().expect(open)?;
        while self.cursor().next_item(close, items.is_empty())? {
            room_after(&items, self.cursor())?;
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// One item or more, without brackets.
    fn bare_list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.cursor().eat(",") {
            room_after(&items, self.cursor())?;
            items.push(item(self)?);
        }
        Ok(items)
    }
}

impl<'a> Lists<'a> for Cursor<'a> {
    fn cursor(&mut self) -> &mut Self {
        self
    }
}

/// A list of `()` takes no memory: its reader keeps the items elsewhere, and bounds them itself.
fn room_after<T>(items: &[T], at: &Cursor) -> Result<()> {
    if size_of::<T>() > 0 && items.len() >= MAX_ITEMS {
        return Err(at.error(format!("this list is past the limit of {MAX_ITEMS} entries")));
    }
    Ok(())
}
