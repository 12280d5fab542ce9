//! Prints what follows the name of an op with regions.

use std::fmt::{self, Formatter};

use super::{Printer, Spaced, Symbol, indent};
use crate::buffer::{AffineExpr, AffineMap, Block, Bounds, Condition, Kind, Level, Op, Type};

impl Printer<'_> {
    pub(super) fn control(&self, f: &mut Formatter<'_>, op: &Op, depth: usize) -> fmt::Result {
        let body = &op.regions[0];
        let results = match op.results.as_slice() {
            [] => String::new(),
            results => format!(" -> ({})", self.types(results)),
        };
        let terminator = match op.name() {
            "air.execute" => "air.execute_terminator",
            name if name.starts_with("affine.") => "affine.yield",
            _ => "scf.yield",
        };
        match &op.kind {
            Kind::For { bounds, inits } => {
                let counter = body.arguments[0];
                write!(f, " {} = {}", self.name(counter), self.bounds(bounds))?;
                if !inits.is_empty() {
                    write!(
                        f,
                        " iter_args({}){results}",
                        self.bindings(&body.arguments[1..], inits)
                    )?;
                }
                match self.program.type_of(counter) {
                    Type::Index => {}
                    ty => write!(f, " : {ty}")?,
                }
                self.region(f, body, terminator, depth)?;
            }
            Kind::Parallel { lower, upper, steps, inits } => {
                let [counters, lower, upper, steps] =
                    [&body.arguments, lower, upper, steps].map(|list| self.names(list));
                write!(f, " ({counters}) = ({lower}) to ({upper}) step ({steps})")?;
                if !inits.is_empty() {
                    write!(f, " init ({}){results}", self.names(inits))?;
                }
                self.parallel_body(f, op, depth)?;
            }
            Kind::Branch(Condition::Switch { selector, cases }) => {
                let results = match op.results.as_slice() {
                    [] => String::new(),
                    results => format!(" -> {}", self.types(results)),
                };
                write!(f, " {}{}{results}", self.name(*selector), Spaced(&op.attributes))?;
                for (position, region) in op.regions.iter().enumerate() {
                    match cases.get(position) {
                        Some(case) => write!(f, " case {case}")?,
                        None => f.write_str(" default")?,
                    }
                    self.region(f, region, terminator, depth)?;
                }
                return Ok(());
            }
            Kind::Branch(condition) => {
                let condition = match condition {
                    Condition::Set(set) => self.applied(set.attribute(), &set.map),
                    _ => self.names(&op.operands()),
                };
                write!(f, " {condition}{results}")?;
                self.region(f, body, terminator, depth)?;
                if let Some(otherwise) = op.regions.get(1) {
                    f.write_str(" else")?;
                    self.region(f, otherwise, terminator, depth)?;
                }
            }
            Kind::Hierarchy { level, name, sizes, arguments } => {
                name.iter().try_for_each(|name| write!(f, " {}", Symbol(name)))?;
                f.write_str(&self.asynchrony(op))?;
                let (coordinates, rest) = body.arguments.split_at(sizes.len());
                let (extents, formals) = rest.split_at(sizes.len());
                let keyword = match level {
                    Level::Launch => Some(" "),
                    Level::Segment => (!sizes.is_empty()).then_some(" unroll"),
                    Level::Herd => Some(" tile "),
                };
                if let Some(keyword) = keyword {
                    let names = self.names(coordinates);
                    let sizes = self.bindings(extents, sizes);
                    write!(f, "{keyword}({names}) in ({sizes})")?;
                }
                if !arguments.is_empty() {
                    let types = self.types(arguments);
                    write!(f, " args({}) : {types}", self.bindings(formals, arguments))?;
                }
                if !op.attributes.is_empty() {
                    write!(f, " attributes {}", op.attributes)?;
                }
                return self.region(f, body, terminator, depth);
            }
            _ => {
                write!(f, "{}{results}", self.dependencies(op))?;
                self.region(f, body, terminator, depth)?;
            }
        }
        write!(f, "{}", Spaced(&op.attributes))
    }

    fn bounds(&self, bounds: &Bounds) -> String {
        let bound = |map: &AffineMap, keyword| match map.results.as_slice() {
            [AffineExpr::Constant(value)] if map.operands.is_empty() => value.to_string(),
            [_] => self.applied(map.attribute(), map),
            _ => format!("{keyword} {}", self.applied(map.attribute(), map)),
        };
        match bounds {
            Bounds::Scf { lower, upper, step } => {
                format!("{} to {} step {}", self.name(*lower), self.name(*upper), self.name(*step))
            }
            Bounds::Affine { lower, upper, step } => {
                format!("{} to {} step {step}", bound(lower, "max"), bound(upper, "min"))
            }
        }
    }

    fn region(&self, f: &mut Formatter<'_>, block: &Block, end: &str, depth: usize) -> fmt::Result {
        f.write_str(" {\n")?;
        self.ops(f, block, depth + 1)?;
        if !block.yields.is_empty() {
            indent(f, depth + 1)?;
            writeln!(f, "{end} {}", self.typed(&block.yields))?;
        }
        indent(f, depth)?;
        f.write_str("}")
    }

    fn parallel_body(&self, f: &mut Formatter<'_>, op: &Op, depth: usize) -> fmt::Result {
        let body = &op.regions[0];
        f.write_str(" {\n")?;
        self.ops(f, body, depth + 1)?;
        indent(f, depth + 1)?;
        f.write_str("scf.reduce")?;
        if !body.yields.is_empty() {
            write!(f, "({})", self.typed(&body.yields))?;
        }
        for (position, reduction) in op.regions[1..].iter().enumerate() {
            f.write_str(if position == 0 { " {\n" } else { ", {\n" })?;
            indent(f, depth + 1)?;
            let arguments = reduction.arguments.iter();
            let arguments = arguments.map(|&a| format!("{}: {}", self.name(a), self.types(&[a])));
            writeln!(f, "^bb0({}):", arguments.collect::<Vec<_>>().join(", "))?;
            self.ops(f, reduction, depth + 2)?;
            indent(f, depth + 2)?;
            writeln!(f, "scf.reduce.return {}", self.typed(&reduction.yields))?;
            indent(f, depth + 1)?;
            f.write_str("}")?;
        }
        writeln!(f)?;
        indent(f, depth)?;
        f.write_str("}")
    }
}
