//! Writes tensor programs as MLIR: common ops in their pretty form, the rest in generic form.

mod generic;
mod literal;
mod op;
mod sharding;

use std::fmt::{self, Display, Formatter, Write};

use super::escape::{Name, Quoted};
use crate::location::Location;
use crate::{Attributes, Function, LocationId, Module, Region, Sharding, Type, Value};

/// Items with commas between.
struct Commas<I>(I);

impl<I: IntoIterator<Item: Display> + Clone> Display for Commas<I> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (index, item) in self.0.clone().into_iter().enumerate() {
            f.write_str(if index == 0 { "" } else { ", " })?;
            item.fmt(f)?;
        }
        Ok(())
    }
}

/// Anything that a closure can write.
struct Text<F>(F);

fn text<F: Fn(&mut Formatter<'_>) -> fmt::Result>(write: F) -> Text<F> {
    Text(write)
}

impl<F: Fn(&mut Formatter<'_>) -> fmt::Result> Display for Text<F> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.0(f)
    }
}

#[derive(Clone, Copy)]
enum ValueName {
    Argument(u32),
    Result(u32),
    OneOfResults(u32, u32),
}

impl Display for ValueName {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Argument(number) => write!(f, "%arg{number}"),
            Self::Result(number) => write!(f, "%{number}"),
            Self::OneOfResults(number, index) => write!(f, "%{number}#{index}"),
        }
    }
}

/// An attribute dictionary that prints nothing while it is empty.
struct Dictionary<'o> {
    out: &'o mut String,
    open: &'static str,
    empty: bool,
}

impl<'o> Dictionary<'o> {
    fn new(out: &'o mut String, open: &'static str) -> Self {
        Self { out, open, empty: true }
    }

    fn flag(&mut self, name: &str) -> fmt::Result {
        let before = if std::mem::take(&mut self.empty) { self.open } else { ", " };
        write!(self.out, "{before}{}", Name(name))
    }

    fn entry(&mut self, name: &str, value: impl Display) -> fmt::Result {
        self.flag(name)?;
        write!(self.out, " = {value}")
    }

    /// Ends with `rest`.
    fn close(mut self, rest: &[(String, String)]) -> fmt::Result {
        for (name, value) in rest {
            if value.is_empty() { self.flag(name) } else { self.entry(name, value) }?;
        }
        match self.empty {
            true => Ok(()),
            false => self.out.write_str(if self.open.ends_with("<{") { "}>" } else { "}" }),
        }
    }
}

/// `{name = value, ...}`
pub(crate) fn dictionary(entries: &[(String, String)]) -> String {
    let entry = |(name, value): &(String, String)| match value.is_empty() {
        true => Name(name).to_string(),
        false => format!("{} = {value}", Name(name)),
    };
    format!("{{{}}}", Commas(entries.iter().map(entry)))
}

/// Prints one function.
struct Printer<'a> {
    module: &'a Module,
    function: &'a Function,
    names: Vec<ValueName>,
    arguments_named: u32,
    results_named: u32,
    indent: usize,
    out: &'a mut String,
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut out = String::new();
        for (alias, value) in &self.aliases {
            writeln!(out, "{alias} = {value}")?;
        }
        out += "module";
        if let Some(name) = &self.name {
            write!(out, " @{}", Name(name))?;
        }
        let mut attributes = Dictionary::new(&mut out, " attributes {");
        for (name, count) in
            [("mhlo.num_partitions", self.partitions), ("mhlo.num_replicas", self.replicas)]
        {
            count.map_or(Ok(()), |count| attributes.entry(name, format_args!("{count} : i32")))?;
        }
        attributes.close(&self.attributes)?;
        out += " {\n";
        for mesh in &self.meshes {
            write!(out, "  sdy.mesh @{} = {mesh}", Name(&mesh.name))?;
            Dictionary::new(&mut out, " {").close(&mesh.attributes)?;
            out += "\n";
        }
        for function in &self.functions {
            let names = vec![ValueName::Result(u32::MAX); function.values.len()];
            let out = &mut out;
            Printer {
                module: self,
                function,
                names,
                arguments_named: 0,
                results_named: 0,
                indent: 1,
                out,
            }
            .function()?;
        }
        out += "}\n";
        for (index, location) in self.locations.entries.iter().enumerate() {
            writeln!(out, "#loc{index} = loc({location})")?;
        }
        f.write_str(&out)
    }
}

impl Display for Location {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let alias = |id: &LocationId| format!("#loc{}", id.0);
        match self {
            Self::Unknown => f.write_str("unknown"),
            Self::File { place, end } => {
                write!(f, "{}:{}:{}", Quoted(&place.file), place.line, place.column)?;
                end.map_or(Ok(()), |(line, column)| write!(f, " to {line}:{column}"))
            }
            Self::Named { name, child: None } => Quoted(name).fmt(f),
            Self::Named { name, child: Some(child) } => {
                write!(f, "{}({})", Quoted(name), alias(child))
            }
            Self::CallSite { callee, caller } => {
                write!(f, "callsite({} at {})", alias(callee), alias(caller))
            }
            Self::Fused(parts) => write!(f, "fused[{}]", Commas(parts.iter().map(alias))),
        }
    }
}

impl<'a> Printer<'a> {
    fn function(&mut self) -> fmt::Result {
        let function = self.function;
        let visibility = if function.public { "public" } else { "private" };
        write!(self.out, "  func.func {visibility} @{}(", Name(&function.name))?;
        for (index, &argument) in function.body.arguments.iter().enumerate() {
            let name = self.name_argument(argument);
            write!(self.out, "{}{name}: ", if index == 0 { "" } else { ", " })?;
            let attributes = function.argument_attributes.get(index);
            self.signature_entry(function.ty(argument), function.sharding(argument), attributes)?;
            // MLIR takes no alias here that is defined later, and the name is what matters.
            let location = function.values[argument.index()].location;
            if let Some(name) = location.and_then(|id| self.module.locations.name(id)) {
                write!(self.out, " loc({})", Quoted(name))?;
            }
        }
        *self.out += ")";
        for (index, result) in function.results.iter().enumerate() {
            *self.out += if index == 0 { " -> (" } else { ", " };
            self.signature_entry(&result.ty, result.sharding.as_ref(), Some(&result.attributes))?;
        }
        *self.out += if function.results.is_empty() { "" } else { ")" };
        Dictionary::new(self.out, " attributes {").close(&function.attributes)?;
        *self.out += " {\n";
        self.block(&function.body, Some("return"))?;
        self.location(function.origin.location)
    }

    fn signature_entry(
        &mut self,
        ty: &Type,
        sharding: Option<&Sharding>,
        attributes: Option<&Attributes>,
    ) -> fmt::Result {
        write!(self.out, "{ty}")?;
        let mut dictionary = Dictionary::new(self.out, " {");
        if let Some(sharding) = sharding {
            dictionary.entry(
                "sdy.sharding",
                format_args!("#sdy.sharding{}", self.module.show(sharding)),
            )?;
        }
        dictionary.close(attributes.map_or(&[], |attributes| attributes))
    }

    fn name_argument(&mut self, argument: Value) -> ValueName {
        self.names[argument.index()] = ValueName::Argument(self.arguments_named);
        self.arguments_named += 1;
        self.names[argument.index()]
    }

    /// `(%arg0: T, %arg1: U)`
    fn arguments(&mut self, arguments: &[Value]) -> fmt::Result {
        let each: Vec<_> = arguments
            .iter()
            .map(|&value| format!("{}: {}", self.name_argument(value), self.function.ty(value)))
            .collect();
        write!(self.out, "({})", each.join(", "))
    }

    fn start_line(&mut self) {
        self.out.extend(std::iter::repeat_n("  ", self.indent));
    }

    /// Ends the line.
    fn location(&mut self, location: Option<LocationId>) -> fmt::Result {
        match location {
            Some(id) => writeln!(self.out, " loc(#loc{})", id.0),
            None => self.out.write_char('\n'),
        }
    }

    /// A region's ops, its terminator and its closing brace.
    fn block(&mut self, region: &'a Region, terminator: Option<&str>) -> fmt::Result {
        self.indent += 1;
        region.ops.iter().try_for_each(|op| self.op(op))?;
        if let Some(terminator) = terminator {
            self.start_line();
            *self.out += terminator;
            if !region.returns.is_empty() {
                *self.out += " ";
                self.values(&region.returns)?;
                write!(self.out, " : {}", types(self.function, &region.returns))?;
            }
            *self.out += "\n";
        }
        self.indent -= 1;
        self.start_line();
        self.out.write_char('}')
    }

    fn values(&mut self, values: &[Value]) -> fmt::Result {
        write!(self.out, "{}", Commas(values.iter().map(|value| self.names[value.index()])))
    }
}

fn types<'a>(function: &'a Function, values: &'a [Value]) -> impl Display + 'a {
    Commas(values.iter().map(|&value| function.ty(value)))
}
