//! `loc(...)`, and the aliases that stand for one.

use super::Parser;
use crate::error::{Error, Result};
use crate::location::Location;
use crate::text::lists::Lists;
use crate::{LocationId, SourceLine};

/// Marks an id that numbers an alias whose definition is still to come.
const FORWARD: u32 = 1 << 31;

impl<'a> Parser<'a, '_> {
    /// The location after an op or an argument, if there is one.
    pub(super) fn trailing_location(&mut self) -> Result<Option<LocationId>> {
        if !self.cursor.eat_keyword("loc") {
            return Ok(None);
        }
        self.cursor.expect("(")?;
        let id = if self.cursor.at("#") {
            let position = self.cursor.position();
            let alias = self.cursor.sigil_name(b'#', "a location")?;
            let known = self.location_aliases.get(alias).copied();
            known.unwrap_or_else(|| {
                LocationId(FORWARD | self.forward_locations.number(alias.into(), position))
            })
        } else {
            self.location()?
        };
        self.cursor.expect(")")?;
        Ok(Some(id))
    }

    pub(super) fn location_alias(&mut self, alias: &'a str) -> Result<()> {
        self.cursor.expect_keyword("loc")?;
        self.cursor.expect("(")?;
        let id = self.location()?;
        self.location_aliases.insert(alias, id);
        self.cursor.expect(")")
    }

    fn location(&mut self) -> Result<LocationId> {
        if self.cursor.at("#") {
            let start = self.cursor.offset();
            let alias = self.cursor.sigil_name(b'#', "a location")?;
            let undefined =
                || self.cursor.error_at(start, format!("#{alias} is not defined before here"));
            return self.location_aliases.get(alias).copied().ok_or_else(undefined);
        }
        let location = self.nested(Self::spelt_location)?;
        Ok(self.module.locations.push(location))
    }

    fn spelt_location(&mut self) -> Result<Location> {
        if self.cursor.eat_keyword("unknown") {
            return Ok(Location::Unknown);
        }
        if self.cursor.eat_keyword("callsite") {
            self.cursor.expect("(")?;
            let callee = self.location()?;
            self.cursor.expect_keyword("at")?;
            let caller = self.location()?;
            self.cursor.expect(")")?;
            return Ok(Location::CallSite { callee, caller });
        }
        if self.cursor.eat_keyword("fused") {
            if self.cursor.at("<") {
                self.cursor.skip_group()?;
            }
            return self.list("[", "]", Self::location).map(Location::Fused);
        }
        let name = self.cursor.string()?.into_owned();
        if !self.cursor.eat(":") {
            let children =
                if self.cursor.at("(") { self.list("(", ")", Self::location)? } else { vec![] };
            return Ok(Location::Named { name, child: children.first().copied() });
        }
        let line = self.cursor.integer()?;
        let column = if self.cursor.eat(":") { self.cursor.integer()? } else { 0 };
        let mut end = None;
        if self.cursor.eat_keyword("to") {
            let end_line = if self.cursor.at(":") { line } else { self.cursor.integer()? };
            self.cursor.expect(":")?;
            end = Some((end_line, self.cursor.integer()?));
        }
        Ok(Location::File { place: SourceLine { file: name, line, column }, end })
    }

    /// Replaces each use of an alias that came before its definition.
    pub(super) fn resolve_locations(&mut self) -> Result<()> {
        let define = |(alias, position): &(std::borrow::Cow<str>, _)| {
            let message = || format!("#{alias} is never defined; is the file cut short?");
            self.location_aliases
                .get(&**alias)
                .copied()
                .ok_or_else(|| Error::new(*position, message()))
        };
        let defined = self.forward_locations.uses.iter().map(define).collect::<Result<Vec<_>>>()?;
        let resolve = |location: &mut Option<LocationId>| {
            if let Some(id) = location.as_mut().filter(|id| id.0 & FORWARD != 0) {
                *id = defined[(id.0 & !FORWARD) as usize];
            }
        };
        for function in &mut self.module.functions {
            resolve(&mut function.origin.location);
            function.values.iter_mut().for_each(|value| resolve(&mut value.location));
            function.body.walk_mut(&mut |op| resolve(&mut op.origin.location));
        }
        Ok(())
    }
}
