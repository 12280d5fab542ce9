//! Functions, regions, and the names of values.

use rustc_hash::FxHashMap;

use super::Parser;
use super::attribute::Unread;

use crate::error::{Error, Result};
use crate::text::lists::Lists;
use crate::{Attributes, Function, FunctionId, FunctionResult, Region, Sharding, Type, Value};

/// The values in sight. A name stands for a run of values, which `%name#i` picks from.
#[derive(Default)]
pub(super) struct Scope<'a> {
    runs: FxHashMap<&'a str, (Value, u32)>,
    in_order: Vec<&'a str>,
}

/// A region's argument, read but not yet in sight.
pub(super) struct Argument<'a> {
    pub name: &'a str,
    pub offset: usize,
    pub value: Value,
}

impl<'a> Parser<'a, '_> {
    pub(super) fn define(
        &mut self,
        name: &'a str,
        offset: usize,
        first: Value,
        count: u32,
    ) -> Result<()> {
        if self.scope.runs.insert(name, (first, count)).is_some() {
            return Err(self.cursor.error_at(offset, format!("%{name} is already defined")));
        }
        self.scope.in_order.push(name);
        for (index, info) in
            self.function.values[first.index()..][..count as usize].iter_mut().enumerate()
        {
            info.name =
                Some(if count == 1 { name.into() } else { format!("{name}#{index}").into() });
        }
        Ok(())
    }

    pub(super) fn operand(&mut self) -> Result<Value> {
        let start = self.cursor.offset();
        let name = self.cursor.sigil_name(b'%', "a value such as `%0`")?;
        let index = if self.cursor.eat("#") { self.cursor.integer()? } else { 0 };
        match self.scope.runs.get(name) {
            Some(&(first, count)) if index < count => Ok(Value(first.0 + index)),
            Some((_, count)) => {
                Err(self.cursor.error_at(start, format!("%{name} has only {count} values")))
            }
            None => Err(self.cursor.error_at(start, format!("%{name} is not defined here"))),
        }
    }

    /// `%name: type {attributes} loc(...)`
    fn argument_with_attributes(&mut self) -> Result<(Argument<'a>, Attributes)> {
        let offset = self.cursor.offset();
        let name = self.cursor.sigil_name(b'%', "an argument such as `%arg0`")?;
        self.cursor.expect(":")?;
        self.budget.values(1, self.cursor)?;
        let ty = self.ty()?;
        let (sharding, attributes) = self.signature_attributes()?;
        let value = self.function.new_value(ty, sharding);
        self.function.values[value.index()].location = self.trailing_location()?;
        Ok((Argument { name, offset, value }, attributes))
    }

    pub(super) fn arguments(&mut self) -> Result<Vec<Argument<'a>>> {
        self.list("(", ")", |parser| Ok(parser.argument_with_attributes()?.0))
    }

    fn signature_attributes(&mut self) -> Result<(Option<Sharding>, Attributes)> {
        let mut attributes = Unread::of(self.cursor.position());
        self.dictionary(&mut attributes)?;
        let sharding = self.optional(&mut attributes, "sdy.sharding", Self::sharding)?;
        Ok((sharding, attributes.into_attributes()))
    }

    /// A region that cannot see the values around it.
    pub(super) fn isolated_region(&mut self, arguments: Vec<Argument<'a>>) -> Result<Region> {
        let outer = std::mem::take(&mut self.scope);
        let region = self.region(arguments, true)?;
        self.scope = outer;
        Ok(region)
    }

    /// `{ ^label(arguments): ops }`. Without `terminated`, a terminator is an op like any other.
    pub(super) fn region(
        &mut self,
        mut arguments: Vec<Argument<'a>>,
        terminated: bool,
    ) -> Result<Region> {
        self.cursor.descend()?;
        self.cursor.expect("{")?;
        if self.cursor.at("^") {
            self.cursor.sigil_name(b'^', "a block's label")?;
            if self.cursor.at("(") {
                arguments.extend(self.arguments()?);
            }
            self.cursor.expect(":")?;
        }
        let outer = self.scope.in_order.len();
        let mut region = Region::default();
        for argument in arguments {
            self.define(argument.name, argument.offset, argument.value, 1)?;
            region.arguments.push(argument.value);
        }
        while !self.cursor.at("}") {
            if let Some(values) = self.statement(terminated, &mut region.ops)? {
                region.returns = values;
                break;
            }
        }
        self.cursor.expect("}")?;
        for name in self.scope.in_order.drain(outer..) {
            self.scope.runs.remove(name);
        }
        self.cursor.ascend();
        Ok(region)
    }

    pub(super) fn function_definition(&mut self) -> Result<()> {
        let position = self.cursor.position();
        self.budget.op(self.cursor)?;
        let mut attributes = Unread::of(position);
        if self.cursor.eat_keyword("func.func") {
            self.pretty_function(&mut attributes)?;
        } else if self.cursor.eat("\"func.func\"") {
            self.generic_function(&mut attributes)?;
        } else {
            return Err(self.cursor.expected("`func.func` or `sdy.mesh`"));
        }
        let mut function = std::mem::replace(&mut self.function, Function::new("", false));
        function.attributes = attributes.into_attributes();
        function.origin = crate::Origin { position, location: self.trailing_location()? };
        let id = FunctionId(self.module.functions.len() as u32);
        if self.function_ids.insert(function.name.clone(), id).is_some() {
            return Err(Error::new(position, format!("@{} is defined twice", function.name)));
        }
        self.public_functions += usize::from(function.public);
        self.module.functions.push(function);
        Ok(())
    }

    fn pretty_function(&mut self, attributes: &mut Unread<'a>) -> Result<()> {
        self.function.public =
            !self.cursor.eat_keyword("private") && !self.cursor.eat_keyword("nested");
        self.cursor.eat_keyword("public");
        self.function.name = self.cursor.symbol()?.into();
        let arguments;
        (arguments, self.function.argument_attributes) =
            self.list("(", ")", Self::argument_with_attributes)?.into_iter().unzip();
        if self.cursor.eat("->") {
            self.function.results = match self.cursor.at("(") {
                true => self.list("(", ")", |parser| {
                    let ty = parser.ty()?;
                    parser.signature_attributes().map(|attributes| result(ty, attributes))
                })?,
                false => vec![FunctionResult::new(self.ty()?, None)],
            };
        }
        if self.cursor.eat_keyword("attributes") {
            self.dictionary(attributes)?;
        }
        self.function.body = self.isolated_region(arguments)?;
        Ok(())
    }

    fn generic_function(&mut self, attributes: &mut Unread<'a>) -> Result<()> {
        self.generic_symbol_head(attributes)?;
        self.cursor.expect("(")?;
        self.function.body = self.isolated_region(Vec::new())?;
        self.cursor.expect(")")?;
        self.generic_symbol_tail(attributes)?;
        self.function.name = self.required(attributes, "sym_name", Self::string)?;
        let visibility = self.optional(attributes, "sym_visibility", Self::string)?;
        self.function.public = visibility.is_none_or(|visibility| visibility == "public");
        let (inputs, outputs) = self.required(attributes, "function_type", Self::function_type)?;
        if !self.function.body.arguments.iter().map(|&value| self.function.ty(value)).eq(&inputs) {
            return Err(
                attributes.error("the function's arguments differ from its `function_type`")
            );
        }
        let mut each = |parser: &mut Self, name, count| {
            let read = |parser: &mut Self| parser.list("[", "]", Self::signature_attributes);
            let found =
                parser.optional(attributes, name, read)?.unwrap_or(vec![(None, vec![]); count]);
            match found.len() == count {
                true => Ok(found),
                false => Err(attributes.error(format!("`{name}` needs {count} entries"))),
            }
        };
        for (index, (sharding, rest)) in
            each(self, "arg_attrs", inputs.len())?.into_iter().enumerate()
        {
            self.function.values[self.function.body.arguments[index].index()].sharding = sharding;
            self.function.argument_attributes.push(rest);
        }
        let results = each(self, "res_attrs", outputs.len())?;
        self.function.results =
            outputs.into_iter().zip(results).map(|(ty, rest)| result(ty, rest)).collect();
        Ok(())
    }
}

fn result(ty: Type, (sharding, attributes): (Option<Sharding>, Attributes)) -> FunctionResult {
    FunctionResult { ty, sharding, attributes }
}
