//! Prints a buffer program in each dialect's usual syntax.

mod control;
mod leaves;

use std::fmt::{self, Formatter};

use super::{Block, Channel, Commas, Function, Index, Kind, Op, Program, Value, Window};
use crate::text::escape::{Name, Quoted};

impl fmt::Display for Program {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let printer = Printer::new(self);
        self.aliases.iter().try_for_each(|alias| writeln!(f, "{alias}"))?;
        writeln!(f, "module{} {{", Spaced(&self.header))?;
        self.declarations.iter().try_for_each(|declaration| writeln!(f, "  {declaration}"))?;
        let mut channels = self.channels.iter().filter(|channel| channel.declared);
        channels.try_for_each(|channel| writeln!(f, "  {channel}"))?;
        self.functions.iter().try_for_each(|function| printer.function(f, function))?;
        writeln!(f, "}}")
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "air.channel {} [{}]", Symbol(&self.name), Commas(self.shape.iter()))?;
        let mut attributes = self.attributes.clone();
        if let Some(shape) = &self.broadcast_shape {
            attributes.push(format!("broadcast_shape = [{}]", Commas(shape.iter())));
        }
        if self.depth != 1 {
            attributes.push(format!("depth = {}", self.depth));
        }
        if attributes.is_empty() { Ok(()) } else { write!(f, " {{{}}}", attributes.join(", ")) }
    }
}

/// Text with a space before it, unless it is empty.
struct Spaced<'a>(&'a str);

impl fmt::Display for Spaced<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if self.0.is_empty() { Ok(()) } else { write!(f, " {}", self.0) }
    }
}

struct Symbol<'a>(&'a str);

impl fmt::Display for Symbol<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "@{}", Name(self.0))
    }
}

struct Printer<'a> {
    program: &'a Program,
    /// Begins the names of values that have none, and no other name.
    prefix: String,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program) -> Self {
        let names = program.values.iter().filter_map(|(_, name)| name.as_deref());
        let taken = names.map(|name| name.bytes().take_while(|&letter| letter == b'v').count());
        Self { program, prefix: "v".repeat(taken.max().unwrap_or(0) + 1) }
    }

    fn name(&self, value: Value) -> String {
        match &self.program.values[value.index()].1 {
            Some(name) => format!("%{name}"),
            None => format!("%{}{}", self.prefix, value.index()),
        }
    }

    fn names(&self, values: &[Value]) -> String {
        Commas(values.iter().map(|&value| self.name(value))).to_string()
    }

    fn types(&self, values: &[Value]) -> String {
        Commas(values.iter().map(|&value| self.program.type_of(value))).to_string()
    }

    /// `%a, %b : f32, i1`
    fn typed(&self, values: &[Value]) -> String {
        format!("{} : {}", self.names(values), self.types(values))
    }

    /// `%a = %x, %b = %y`
    fn bindings(&self, formals: &[Value], actuals: &[Value]) -> String {
        let pairs = formals.iter().zip(actuals);
        Commas(pairs.map(|(&a, &b)| format!("{} = {}", self.name(a), self.name(b)))).to_string()
    }

    fn indices(&self, list: &[Index]) -> String {
        let text = list.iter().map(|index| match *index {
            Index::Static(value) => value.to_string(),
            Index::Dynamic(value) => self.name(value),
        });
        Commas(text).to_string()
    }

    fn window(&self, Window { buffer, offsets, sizes, strides }: &Window) -> String {
        let [offsets, sizes, strides] = [offsets, sizes, strides].map(|list| self.indices(list));
        format!("{}[{offsets}] [{sizes}] [{strides}]", self.name(*buffer))
    }

    /// ` async [%a, %b]`
    fn asynchrony(&self, op: &Op) -> String {
        let keyword = if op.token.is_some() { " async" } else { "" };
        format!("{keyword}{}", self.dependencies(op))
    }

    fn dependencies(&self, op: &Op) -> String {
        if op.after.is_empty() { String::new() } else { format!(" [{}]", self.names(&op.after)) }
    }

    fn function(&self, f: &mut Formatter<'_>, function: &Function) -> fmt::Result {
        let visibility = if function.public { "" } else { " private" };
        let arguments = function.body.arguments.iter().enumerate().map(|(position, &argument)| {
            let attributes = function.argument_attributes.get(position).map_or("", String::as_str);
            let ty = self.program.type_of(argument);
            let name = if function.defined { self.name(argument) + ": " } else { String::new() };
            format!("{name}{ty}{}", Spaced(attributes))
        });
        write!(f, "  func.func{visibility} {}({})", Symbol(&function.name), Commas(arguments))?;
        if !function.result_types.is_empty() {
            write!(f, " -> ({})", Commas(function.result_types.iter()))?;
        }
        if !function.attributes.is_empty() {
            write!(f, " attributes {}", function.attributes)?;
        }
        if function.defined {
            f.write_str(" {\n")?;
            self.ops(f, &function.body, 2)?;
            match function.body.yields.as_slice() {
                [] => f.write_str("    return\n  }")?,
                yields => write!(f, "    return {}\n  }}", self.typed(yields))?,
            }
        }
        writeln!(f)
    }

    fn ops(&self, f: &mut Formatter<'_>, block: &Block, depth: usize) -> fmt::Result {
        for op in &block.ops {
            indent(f, depth)?;
            self.results(f, op)?;
            match &op.kind {
                Kind::Other { name, quoted: true, .. } => write!(f, "{}", Quoted(name))?,
                _ => f.write_str(op.name())?,
            }
            if op.regions.is_empty() { self.leaf(f, op) } else { self.control(f, op, depth) }?;
            writeln!(f)?;
        }
        Ok(())
    }

    /// The results before the `=`. Values named `x#0`, `x#1` are defined together as `%x:2`.
    fn results(&self, f: &mut Formatter<'_>, op: &Op) -> fmt::Result {
        let names: Vec<_> = op.token.iter().chain(&op.results).map(|&v| self.name(v)).collect();
        let stem = |name: &str| name.split_once('#').map(|(stem, _)| stem.to_owned());
        let groups = names.chunk_by(|a, b| stem(a).is_some() && stem(a) == stem(b));
        let groups: Vec<_> = groups
            .map(|group| match stem(&group[0]) {
                Some(stem) => format!("{stem}:{}", group.len()),
                None => group[0].clone(),
            })
            .collect();
        if groups.is_empty() { Ok(()) } else { write!(f, "{} = ", groups.join(", ")) }
    }
}

fn indent(f: &mut Formatter<'_>, depth: usize) -> fmt::Result {
    write!(f, "{:1$}", "", 2 * depth)
}
