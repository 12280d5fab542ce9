//! Reads a buffer program: its blocks, ops and values.

mod affine;
mod air;
mod control;
mod leaves;
mod memory;
mod module;
mod other;
mod types;

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Block, Kind, Op, Program, Type, Value};
use crate::error::Result;
use crate::text::budget::Budget;
use crate::text::cursor::Cursor;
use crate::text::lists::Lists;
use module::{Reference, Symbol};

/// Reads a buffer program, and checks the rules that its readers rely on: values are defined
/// before use and have the types written, lists have their op's rank, and callees exist.
pub fn parse(text: &str) -> Result<Program> {
    Parser::new(Cursor::new(text), Budget::default()).program(|_| false)
}

/// Reads a text that may have `// -----` lines. Its parts are one program unless two of them
/// define the same name; each is then a program of its own.
pub fn parse_all(text: &str) -> Result<Vec<Program>> {
    let mut parser = Parser::new(Cursor::new(text), Budget::default());
    let whole = parser.program(|_| false);
    if !parser.redefines {
        return Ok(vec![whole?]);
    }
    let mut cursor = Cursor::new(text);
    let mut budget = Budget::default();
    let mut programs = Vec::new();
    while !cursor.at_end() {
        parser = Parser::new(cursor, budget);
        programs.push(parser.program(Cursor::after_separator)?);
        (cursor, budget) = (parser.cursor, parser.budget);
    }
    Ok(programs)
}

const TERMINATORS: [&str; 10] = [
    "return",
    "func.return",
    "scf.yield",
    "affine.yield",
    "scf.reduce",
    "scf.reduce.return",
    "air.execute_terminator",
    "air.herd_terminator",
    "air.segment_terminator",
    "air.launch_terminator",
];

/// A name with the offset at which it stands.
type Name<'a> = (&'a str, usize);

struct Parser<'a> {
    cursor: Cursor<'a>,
    budget: Budget,
    program: Program,
    /// Each visible name's first value, and how many values share the name.
    scope: FxHashMap<&'a str, (Value, u32)>,
    /// The names in `scope`, in order of definition.
    defined: Vec<&'a str>,
    formulas: FxHashMap<&'a str, affine::Formula>,
    /// Types by their text or their alias, so that equal ones share memory.
    types: FxHashMap<&'a str, Type>,
    symbols: FxHashMap<String, Symbol>,
    references: Vec<Reference>,
    aliases: FxHashSet<&'a str>,
    /// Whether a symbol or an alias has been defined for a second time.
    redefines: bool,
}

/// An op as far as it has been read.
struct Draft {
    op: Op,
    /// The types of its results, apart from the token.
    types: Vec<Type>,
    token: bool,
    /// How many results stand before the `=`.
    named: usize,
}

impl<'a> Lists<'a> for Parser<'a> {
    fn cursor(&mut self) -> &mut Cursor<'a> {
        &mut self.cursor
    }
}

impl<'a> Parser<'a> {
    fn new(cursor: Cursor<'a>, budget: Budget) -> Self {
        Self {
            cursor,
            budget,
            program: Program::default(),
            scope: FxHashMap::default(),
            defined: Vec::new(),
            formulas: FxHashMap::default(),
            types: FxHashMap::default(),
            symbols: FxHashMap::default(),
            references: Vec::new(),
            aliases: FxHashSet::default(),
            redefines: false,
        }
    }

    /// Reads up to the end or, once there is a function, to where `ends` holds.
    fn program(&mut self, ends: fn(&Cursor<'a>) -> bool) -> Result<Program> {
        while !self.cursor.at_end() && (self.program.functions.is_empty() || !ends(&self.cursor)) {
            self.item()?;
        }
        if self.program.functions.is_empty() {
            return Err(self.cursor.error("there is no function in this file"));
        }
        self.check_references()?;
        Ok(std::mem::take(&mut self.program))
    }

    /// `{ ops terminator }`, where the terminator must give values of the types `yielded`.
    fn region(&mut self, arguments: Vec<Value>, yielded: &[Type]) -> Result<Block> {
        self.region_and_reductions(arguments, yielded).map(|(block, _)| block)
    }

    fn region_and_reductions(
        &mut self,
        arguments: Vec<Value>,
        yielded: &[Type],
    ) -> Result<(Block, Vec<Block>)> {
        self.cursor.descend()?;
        self.cursor.expect("{")?;
        let mark = self.defined.len();
        let mut reductions = Vec::new();
        let mut block = Block { arguments, ..Block::default() };
        if self.cursor.at("^") {
            self.cursor.sigil_name(b'^', "a block's label")?;
            if self.cursor.at("(") {
                block.arguments.extend(self.list("(", ")", |parser| {
                    let argument = parser.block_argument()?;
                    parser.location().map(|()| argument)
                })?);
            }
            self.cursor.expect(":")?;
        }
        let ends = |cursor: &Cursor| cursor.peek_word().is_some_and(|w| TERMINATORS.contains(&w));
        while !self.cursor.at("}") && !ends(&self.cursor) {
            block.ops.push(self.op()?);
        }
        let end = self.cursor.offset();
        if !self.cursor.at("}") {
            let reduces = self.cursor.word("a terminator")? == "scf.reduce";
            self.attributes()?;
            if reduces && self.cursor.eat("(") {
                block.yields = self.typed_values()?;
                self.cursor.expect(")")?;
                reductions = self.reductions(&block.yields)?;
            } else if self.cursor.at("%") {
                block.yields = self.typed_values()?;
            }
            self.attributes()?;
            self.location()?;
        }
        if !block.yields.iter().map(|&value| self.program.type_of(value)).eq(yielded) {
            let message = format!("this region must yield ({})", super::Commas(yielded.iter()));
            return Err(self.cursor.error_at(end, message));
        }
        self.cursor.expect("}")?;
        self.cursor.ascend();
        self.leave(mark);
        Ok((block, reductions))
    }

    fn op(&mut self) -> Result<Op> {
        let start = self.cursor.offset();
        let line = self.cursor.position().line;
        self.budget.op(&self.cursor)?;
        let mut names = Vec::new();
        while self.cursor.at("%") {
            let name = self.name()?;
            let count: u8 = if self.cursor.eat(":") { self.cursor.integer()? } else { 1 };
            names.push((name, u32::from(count)));
            if !self.cursor.eat(",") {
                self.cursor.expect("=")?;
                break;
            }
        }
        let named = names.iter().map(|&(_, count)| count as usize).sum();
        self.budget.values(named, &self.cursor)?;
        let mut draft =
            Draft { op: Op::new(Kind::WaitAll), types: Vec::new(), token: false, named };
        draft.op.line = line;
        let mark = self.defined.len();
        draft.op.kind = match self.cursor.peek_word() {
            Some(name) if name.contains('.') || name == "call" => {
                self.cursor.advance(name.len());
                self.kind(name, &mut draft)?
            }
            None if self.cursor.at("\"") => {
                let name = self.cursor.string()?;
                self.other(&name, true, &mut draft)?
            }
            _ => return Err(self.cursor.expected("an op or `}`")),
        };
        self.leave(mark);
        self.location()?;
        let Draft { mut op, types, token, .. } = draft;
        let count = usize::from(token) + types.len();
        if named != count && named != 0 {
            let message = format!("`{}` has {count} result(s) here, not {named}", op.name());
            return Err(self.cursor.error_at(start, message));
        }
        let types = token.then_some(Type::Token).into_iter().chain(types);
        op.results = types.map(|ty| self.program.new_value(ty)).collect();
        let mut next = 0;
        for (name, count) in names.into_iter().filter(|&(_, count)| count > 0) {
            self.define(name, op.results[next], count)?;
            next += count as usize;
        }
        op.token = token.then(|| op.results.remove(0));
        Ok(op)
    }

    fn kind(&mut self, name: &'a str, draft: &mut Draft) -> Result<Kind> {
        for family in [Self::memory, Self::leaf, Self::air, Self::control] {
            if let Some(kind) = family(self, name, draft)? {
                return Ok(kind);
            }
        }
        self.other(name, false, draft)
    }

    fn name(&mut self) -> Result<Name<'a>> {
        let offset = self.cursor.offset();
        Ok((self.cursor.sigil_name(b'%', "a value such as `%0`")?, offset))
    }

    /// Gives a name to `count` values from `first` on.
    fn define(&mut self, (name, offset): Name<'a>, first: Value, count: u32) -> Result<()> {
        if self.scope.insert(name, (first, count)).is_some() {
            return Err(self.cursor.error_at(offset, format!("%{name} is already defined")));
        }
        self.defined.push(name);
        for number in 0..count {
            let name = if count == 1 { name.into() } else { format!("{name}#{number}").into() };
            self.program.values[(first.0 + number) as usize].1 = Some(name);
        }
        Ok(())
    }

    fn argument(&mut self, name: Name<'a>, ty: Type) -> Result<Value> {
        self.budget.values(1, &self.cursor)?;
        let value = self.program.new_value(ty);
        self.define(name, value, 1).map(|()| value)
    }

    /// `%name: type`
    fn block_argument(&mut self) -> Result<Value> {
        let name = self.name()?;
        self.cursor.expect(":")?;
        let ty = self.ty()?;
        self.argument(name, ty)
    }

    /// Forgets the names defined since there were `mark` of them.
    fn leave(&mut self, mark: usize) {
        for name in self.defined.drain(mark..) {
            self.scope.remove(name);
        }
    }

    /// Reads a value's name; gives `None` if nothing visible has it.
    fn lookup(&mut self) -> Result<Option<Value>> {
        let (name, _) = self.name()?;
        let numbered = self.cursor.gap().is_empty() && self.cursor.eat("#");
        let number: u32 = if numbered { self.cursor.integer()? } else { 0 };
        let found = self.scope.get(name).filter(|&&(_, count)| number < count);
        Ok(found.map(|&(first, _)| Value(first.0 + number)))
    }

    fn value(&mut self) -> Result<Value> {
        let start = self.cursor.offset();
        self.lookup()?.ok_or_else(|| {
            self.cursor.error_at(start, format!("{} is not defined here", self.cursor.since(start)))
        })
    }

    /// A value whose type `accepts` allows; `what` describes those types.
    fn value_that(&mut self, what: &str, accepts: fn(&Type) -> bool) -> Result<Value> {
        let start = self.cursor.offset();
        let value = self.value()?;
        match self.program.type_of(value) {
            ty if accepts(ty) || *ty == Type::Unknown => Ok(value),
            ty => Err(self.cursor.error_at(start, format!("expected {what}, but this is {ty}"))),
        }
    }

    fn buffer(&mut self) -> Result<Value> {
        self.value_that("a memref", |ty| ty.as_memref().is_some())
    }

    fn integer(&mut self) -> Result<Value> {
        self.value_that("an index or an integer", types::is_integer)
    }

    /// `%a, %b : f32, i1`
    fn typed_values(&mut self) -> Result<Vec<Value>> {
        let values = self.bare_list(Self::value)?;
        self.cursor.expect(":")?;
        self.types_of(&values)?;
        Ok(values)
    }

    fn attributes(&mut self) -> Result<String> {
        Ok(if self.cursor.at("{") { self.cursor.skip_group()?.to_owned() } else { String::new() })
    }

    fn keyword_attributes(&mut self) -> Result<String> {
        if self.cursor.eat_keyword("attributes") { self.attributes() } else { Ok(String::new()) }
    }

    fn location(&mut self) -> Result<()> {
        if self.cursor.eat_keyword("loc") {
            self.cursor.skip_group()?;
        }
        Ok(())
    }
}
