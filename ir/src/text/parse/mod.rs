//! Reads tensor programs.
//!
//! The pretty and the generic form of an op both become an [`syntax::Syntax`], whose attributes are
//! still text. One place, [`kind`], then reads each attribute as the type that the op needs.

mod attribute;
mod chlo;
mod collective;
mod custom_call;
mod dot;
pub(crate) mod embedded;
mod function;
mod kind;
mod literal;
mod location;
mod module;
mod op;
mod pretty;
mod sharding;
mod syntax;
mod types;
mod window;

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::budget::Budget;
use super::cursor::Cursor;
use super::lists::Lists;
use crate::error::{Position, Result};
use crate::{Function, FunctionId, LocationId, Module};

/// One program, not yet verified, up to the end or to a `// -----` line that follows it.
pub(crate) fn program(cursor: &mut Cursor, budget: &mut Budget) -> Result<Module> {
    Parser::new(cursor, budget).program()
}

/// Names that may be used before they are defined, numbered by first use.
#[derive(Default)]
struct Forward<'a> {
    numbers: FxHashMap<Cow<'a, str>, u32>,
    uses: Vec<(Cow<'a, str>, Position)>,
}

impl<'a> Forward<'a> {
    fn number(&mut self, name: Cow<'a, str>, position: Position) -> u32 {
        *self.numbers.entry(name.clone()).or_insert_with(|| {
            self.uses.push((name, position));
            self.uses.len() as u32 - 1
        })
    }
}

struct Parser<'a, 'c> {
    cursor: &'c mut Cursor<'a>,
    budget: &'c mut Budget,
    module: Module,
    /// The function being read.
    function: Function,
    scope: function::Scope<'a>,
    callees: Forward<'a>,
    /// How many of the first callees are known to have their definitions.
    callees_defined: usize,
    public_functions: usize,
    function_ids: FxHashMap<String, FunctionId>,
    /// Meshes that were looked up ahead of their definitions, by where those start.
    meshes_read_ahead: Vec<usize>,
    /// Where the value of each `#name = ...` starts, and its length.
    attribute_aliases: FxHashMap<&'a str, (usize, usize)>,
    location_aliases: FxHashMap<&'a str, LocationId>,
    forward_locations: Forward<'a>,
}

impl<'a> Lists<'a> for Parser<'a, '_> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        self.cursor
    }
}

impl<'a, 'c> Parser<'a, 'c> {
    fn new(cursor: &'c mut Cursor<'a>, budget: &'c mut Budget) -> Self {
        Self {
            cursor,
            budget,
            module: Module::default(),
            function: Function::new("", false),
            scope: function::Scope::default(),
            callees: Forward::default(),
            callees_defined: 0,
            public_functions: 0,
            function_ids: FxHashMap::default(),
            meshes_read_ahead: Vec::new(),
            attribute_aliases: FxHashMap::default(),
            location_aliases: FxHashMap::default(),
            forward_locations: Forward::default(),
        }
    }

    /// Reads something elsewhere in the text, and comes back.
    fn at<T>(&mut self, offset: usize, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let here = self.cursor.clone();
        self.cursor.seek(offset);
        let found = read(self);
        *self.cursor = here;
        found
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.cursor.descend()?;
        let found = read(self)?;
        self.cursor.ascend();
        Ok(found)
    }

    /// Reads `keyword =` if that comes next.
    fn eat_key(&mut self, keyword: &str) -> Result<bool> {
        let found = self.cursor.eat_keyword(keyword);
        if found {
            self.cursor.expect("=")?;
        }
        Ok(found)
    }

    fn expect_key(&mut self, keyword: &str) -> Result<()> {
        self.cursor.expect_keyword(keyword)?;
        self.cursor.expect("=")
    }
}
