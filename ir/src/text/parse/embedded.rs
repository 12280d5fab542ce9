//! MLIR's attributes where they stand inside a string.

use super::Parser;
use super::attribute::Unread;
use crate::error::{Position, Result};
use crate::text::budget::Budget;
use crate::text::cursor::Cursor;
use crate::{Attributes, Axes, MeshId, Module, Sharding, ShardingRule};

/// `module` has the meshes that the text may name, and gets those that it spells out.
fn read<'a, T>(
    module: &mut Module,
    text: &'a str,
    read: impl FnOnce(&mut Parser<'a, '_>) -> Result<T>,
) -> Result<T> {
    let cursor = &mut Cursor::new(text);
    let budget = &mut Budget::default();
    let mut parser = Parser::new(cursor, budget);
    std::mem::swap(&mut parser.module, module);
    let found = read(&mut parser);
    *module = parser.module;
    found
}

pub(crate) fn string(text: &str) -> Option<String> {
    Cursor::new(text).string().ok().map(Into::into)
}

pub(crate) fn dictionary(text: &str) -> Option<Attributes> {
    let whole = |parser: &mut Parser| {
        Ok(Some(parser.whole_dictionary()?.into_attributes()).filter(|_| parser.cursor.at_end()))
    };
    read(&mut Module::default(), text, whole).ok()?
}

/// `{name = #sdy.mesh<...>, ...}`
pub(crate) fn meshes(module: &mut Module, text: &str) -> Result<()> {
    read(module, text, |parser| {
        let mut entries = Unread::of(Position::default());
        parser.dictionary(&mut entries)?;
        while let Some(name) = entries.first_name() {
            let mesh = parser.required(&mut entries, &name, Parser::mesh_body)?;
            if parser.module.meshes.iter().any(|other| other.name == name) {
                continue;
            }
            // Replica groups may have spelt it out already.
            match parser.module.meshes.iter_mut().find(|other| **other == mesh) {
                Some(unnamed) => unnamed.name = name,
                None => drop(parser.add_mesh(0, crate::Mesh { name, ..mesh })?),
            }
        }
        Ok(())
    })
}

/// One sharding, or one for each value.
pub(crate) fn shardings(module: &mut Module, text: &str) -> Result<Vec<Sharding>> {
    read(module, text, |parser| match parser.cursor.at_keyword("#sdy.sharding") {
        true => Ok(vec![parser.sharding()?]),
        false => parser.shardings(),
    })
}

pub(crate) fn axes(module: &mut Module, text: &str, mesh: MeshId) -> Result<Axes> {
    read(module, text, |parser| parser.axis_set(mesh))
}

pub(crate) fn rule(module: &mut Module, text: &str) -> Result<ShardingRule> {
    read(module, text, |parser| parser.sharding_rule())
}
