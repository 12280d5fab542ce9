//! Reads what stands outside functions' bodies: aliases, modules, channels and signatures.

use super::Parser;
use crate::buffer::{Block, Channel, Function, Type};
use crate::error::Result;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;

#[derive(Clone, Copy)]
pub(super) enum Symbol {
    Channel,
    Function(usize),
}

/// The use of a symbol, which may come before its definition.
pub(super) struct Reference {
    pub name: String,
    pub offset: usize,
    /// A call's argument and result types; `None` for a channel.
    pub signature: Option<[Vec<Type>; 2]>,
}

impl Parser<'_> {
    pub(super) fn item(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        self.budget.op(&self.cursor)?;
        match self.cursor.peek_word() {
            None if matches!(self.cursor.peek(), Some(b'#' | b'!')) => return self.alias(),
            Some("module" | "builtin.module") => self.module()?,
            Some("func.func") => self.function()?,
            Some("air.channel") => self.channel()?,
            Some("memref.global" | "ml_program.global") => {
                self.cursor.word("a global")?;
                self.statement()?;
                self.program.declarations.push(self.cursor.since(start).to_owned());
            }
            _ => return Err(self.cursor.expected("`func.func`, `air.channel` or `module`")),
        }
        self.location()
    }

    fn alias(&mut self) -> Result<()> {
        let start = self.cursor.offset();
        let is_type = self.cursor.at("!");
        self.cursor.sigil_name(if is_type { b'!' } else { b'#' }, "an alias")?;
        let name = self.cursor.since(start);
        self.redefines |= !self.aliases.insert(name);
        self.cursor.expect("=")?;
        if is_type {
            let ty = self.ty()?;
            self.types.insert(name, ty);
        } else if self.cursor.at("affine_map") || self.cursor.at("affine_set") {
            let formula = self.formula()?;
            self.formulas.insert(name, formula);
        } else {
            self.cursor.skip_attribute()?;
        }
        self.program.aliases.push(self.cursor.since(start).to_owned());
        Ok(())
    }

    fn module(&mut self) -> Result<()> {
        self.cursor.word("`module`")?;
        let start = self.cursor.offset();
        if self.cursor.at("@") {
            self.cursor.symbol()?;
        }
        self.keyword_attributes()?;
        self.program.header = self.cursor.since(start).to_owned();
        self.cursor.expect("{")?;
        self.cursor.descend()?;
        while !self.cursor.eat("}") {
            self.item()?;
        }
        self.cursor.ascend();
        Ok(())
    }

    fn declare(&mut self, symbol: Symbol) -> Result<String> {
        let start = self.cursor.offset();
        let name = self.cursor.symbol()?.into_owned();
        if self.symbols.insert(name.clone(), symbol).is_some() {
            self.redefines = true;
            return Err(self.cursor.error_at(start, format!("@{name} is defined twice")));
        }
        Ok(name)
    }

    fn channel(&mut self) -> Result<()> {
        self.cursor.word("`air.channel`")?;
        let name = self.declare(Symbol::Channel)?;
        let integers = |cursor: &mut Cursor| {
            cursor.list("[", "]", |cursor| typed_integer(cursor).map(i64::from))
        };
        let mut channel = Channel::new(&name, &integers(&mut self.cursor)?, 1);
        if self.cursor.at("{") {
            self.cursor.list("{", "}", |cursor| {
                let start = cursor.offset();
                match (cursor.skip_attribute()?, cursor.eat("=")) {
                    ("depth", true) => channel.depth = typed_integer(cursor)?,
                    ("broadcast_shape", true) => channel.broadcast_shape = Some(integers(cursor)?),
                    (_, has_value) => {
                        has_value.then(|| cursor.skip_attribute()).transpose()?;
                        channel.attributes.push(cursor.since(start).to_owned());
                    }
                }
                match channel.depth {
                    0 => Err(cursor.error_at(start, "a channel's depth is at least 1")),
                    _ => Ok(()),
                }
            })?;
        }
        self.program.channels.push(channel);
        Ok(())
    }

    fn function(&mut self) -> Result<()> {
        let line = self.cursor.position().line;
        self.cursor.word("`func.func`")?;
        let public = !(self.cursor.eat_keyword("private") || self.cursor.eat_keyword("nested"));
        self.cursor.eat_keyword("public");
        let name = self.declare(Symbol::Function(self.program.functions.len()))?;
        let mut argument_attributes = Vec::new();
        let arguments = self.list("(", ")", |parser| {
            let argument = if parser.cursor.at("%") {
                parser.block_argument()?
            } else {
                let ty = parser.ty()?;
                parser.program.new_value(ty)
            };
            argument_attributes.push(parser.attributes()?);
            parser.location()?;
            Ok(argument)
        })?;
        let result_types = self.arrow_types()?;
        let attributes = self.keyword_attributes()?;
        let defined = self.cursor.at("{");
        let body = match defined {
            true => self.region(arguments, &result_types)?,
            false => Block { arguments, ..Block::default() },
        };
        self.leave(0);
        self.program.functions.push(Function {
            name,
            public,
            body,
            defined,
            result_types,
            line,
            attributes,
            argument_attributes,
        });
        Ok(())
    }

    pub(super) fn check_references(&mut self) -> Result<()> {
        for Reference { name, offset, signature } in &self.references {
            let complaint = match (self.symbols.get(name), signature) {
                (Some(Symbol::Channel), None) => continue,
                // AIR's own verifier lets a fragment use a channel that it does not declare.
                (None, None) => {
                    self.symbols.insert(name.clone(), Symbol::Channel);
                    self.program
                        .channels
                        .push(Channel { declared: false, ..Channel::new(name, &[], 1) });
                    continue;
                }
                (_, None) => format!("@{name} is not a channel"),
                (Some(&Symbol::Function(index)), Some([arguments, results])) => {
                    let callee = &self.program.functions[index];
                    let formals = callee.body.arguments.iter().map(|&a| self.program.type_of(a));
                    if formals.eq(arguments) && callee.result_types == *results {
                        continue;
                    }
                    format!("this call's types are not those of @{name}")
                }
                _ => format!("no function @{name} is declared"),
            };
            return Err(self.cursor.error_at(*offset, complaint));
        }
        Ok(())
    }
}

/// `4` or `4 : i32`
fn typed_integer(cursor: &mut Cursor) -> Result<u32> {
    let value = cursor.integer()?;
    if cursor.eat(":") {
        cursor.word("a type")?;
    }
    Ok(value)
}
