//! Reads the air dialect.

use std::mem;

use super::{Draft, Name, Parser, Reference};
use crate::buffer::{Block, Kind, Level, Type, Value};
use crate::error::Result;
use crate::text::lists::Lists;

impl<'a> Parser<'a> {
    pub(super) fn air(&mut self, name: &'a str, draft: &mut Draft) -> Result<Option<Kind>> {
        Ok(Some(match name {
            "air.execute" => {
                self.asynchrony(draft)?;
                (draft.token, draft.types) = (true, self.arrow_types()?);
                draft.op.regions.push(self.body(Vec::new(), &draft.types)?);
                draft.op.attributes = self.attributes()?;
                Kind::Execute
            }
            "air.wait_all" => {
                self.asynchrony(draft)?;
                draft.op.attributes = self.attributes()?;
                Kind::WaitAll
            }
            "air.dma_memcpy_nd" => {
                self.asynchrony(draft)?;
                self.cursor.expect("(")?;
                let target = self.window()?;
                self.cursor.expect(",")?;
                let source = self.window()?;
                self.cursor.expect(")")?;
                self.colon(draft)?;
                self.parenthesised_types_of(&[target.buffer, source.buffer])?;
                Kind::Dma { target, source }
            }
            "air.channel.put" | "air.channel.get" => self.transfer(name.ends_with("put"), draft)?,
            _ => match Level::from_name(name) {
                Some(level) => self.hierarchy(level, draft)?,
                None => return Ok(None),
            },
        }))
    }

    /// `async [%a, %b]`, either part of which may be missing.
    fn asynchrony(&mut self, draft: &mut Draft) -> Result<()> {
        draft.token = self.cursor.eat_keyword("async");
        if self.cursor.at("[") {
            let token = |parser: &mut Self| parser.value_that("a token", |ty| *ty == Type::Token);
            draft.op.after = self.list("[", "]", token)?;
        }
        Ok(())
    }

    fn transfer(&mut self, puts: bool, draft: &mut Draft) -> Result<Kind> {
        self.asynchrony(draft)?;
        let offset = self.cursor.offset();
        let channel = self.cursor.symbol()?.into_owned();
        self.references.push(Reference { name: channel.clone(), offset, signature: None });
        let indices = self.list("[", "]", Self::integer)?;
        self.cursor.expect("(")?;
        let window = self.window()?;
        self.cursor.expect(")")?;
        let mut destination = None;
        if puts && self.cursor.eat_keyword("dest") {
            destination = self.list("(", ")", Self::integer)?.pop();
        }
        self.colon(draft)?;
        self.parenthesised_types_of(&[window.buffer])?;
        Ok(match puts {
            true => Kind::Put { channel, indices, source: window, destination },
            false => Kind::Get { channel, indices, target: window },
        })
    }

    /// `(%a = %x, %b = %y)`
    pub(super) fn bindings(&mut self) -> Result<(Vec<Name<'a>>, Vec<Value>)> {
        let pairs = self.list("(", ")", |parser| {
            let name = parser.name()?;
            parser.cursor.expect("=")?;
            Ok((name, parser.value()?))
        })?;
        Ok(pairs.into_iter().unzip())
    }

    fn hierarchy(&mut self, level: Level, draft: &mut Draft) -> Result<Kind> {
        let name = self.cursor.at("@").then(|| self.cursor.symbol()).transpose()?.map(Into::into);
        self.cursor.eat_keyword("sync");
        self.asynchrony(draft)?;
        let mut names = Vec::new();
        let mut sizes = Vec::new();
        let mut arguments = Vec::new();
        if self.cursor.eat_keyword("tile")
            || self.cursor.eat_keyword("unroll")
            || self.cursor.at("(")
        {
            names = self.list("(", ")", Self::name)?;
            self.cursor.expect_keyword("in")?;
            let start = self.cursor.offset();
            let (extents, values) = self.bindings()?;
            if extents.len() != names.len() {
                return Err(self.cursor.error_at(start, "each coordinate needs one size"));
            }
            names.extend(extents);
            sizes = values;
        }
        if self.cursor.eat_keyword("args") {
            let (formals, actuals) = self.bindings()?;
            if !actuals.is_empty() {
                self.cursor.expect(":")?;
                self.types_of(&actuals)?;
            }
            names.extend(formals);
            arguments = actuals;
        }
        draft.op.attributes = self.keyword_attributes()?;

        // The body, which may be left out, sees nothing from outside.
        let outside = (mem::take(&mut self.scope), mem::take(&mut self.defined));
        let mut types = vec![Type::Index; 2 * sizes.len()];
        types.extend(arguments.iter().map(|&value| self.program.type_of(value).clone()));
        let formals = names.into_iter().zip(types).map(|(name, ty)| self.argument(name, ty));
        let formals = formals.collect::<Result<_>>()?;
        draft.op.regions.push(match self.cursor.at("{") {
            true => self.body(formals, &[])?,
            false => Block { arguments: formals, ..Block::default() },
        });
        (self.scope, self.defined) = outside;
        Ok(Kind::Hierarchy { level, name, sizes, arguments })
    }
}
