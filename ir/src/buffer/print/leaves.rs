//! Prints what follows the name of an op without regions.

use std::fmt::{self, Formatter};

use super::{Printer, Spaced, Symbol};
use crate::buffer::{AffineMap, Commas, Kind, Op, Value, View};

impl Printer<'_> {
    pub(super) fn applied(&self, attribute: String, map: &AffineMap) -> String {
        attribute + &map.operand_lists(&|position| self.name(map.operands[position]))
    }

    pub(super) fn leaf(&self, f: &mut Formatter<'_>, op: &Op) -> fmt::Result {
        let name = |value: &Value| self.name(*value);
        let ty = |value: &Value| self.program.type_of(*value);
        let attributes = Spaced(&op.attributes);
        let results = self.types(&op.results);
        match &op.kind {
            Kind::Constant { literal, .. } if literal == "true" || literal == "false" => {
                write!(f, "{attributes} {literal}")
            }
            Kind::Constant { literal, .. } => write!(f, "{attributes} {literal} : {results}"),
            Kind::Integer { .. } | Kind::Select { .. } => {
                write!(f, " {}{attributes} : {results}", self.names(&op.operands()))
            }
            Kind::Compare { predicate, lhs, rhs } => {
                let operands = self.names(&[*lhs, *rhs]);
                write!(f, " {}, {operands}{attributes} : {}", predicate, ty(lhs))
            }
            Kind::Convert { source, .. } => {
                write!(f, " {}{attributes} : {} to {results}", name(source), ty(source))
            }
            Kind::AffineMin(map) | Kind::AffineMax(map) => {
                write!(f, " {}{attributes}", self.applied(map.attribute(), map))
            }
            Kind::Delinearize { linear, basis } => {
                let basis = self.indices(basis);
                write!(f, " {} into ({basis}){attributes} : {results}", name(linear))
            }
            Kind::Alloc { dynamic_sizes, .. } => {
                write!(f, "({}){attributes} : {results}", self.names(dynamic_sizes))
            }
            Kind::Dealloc(buffer) => write!(f, " {}{attributes} : {}", name(buffer), ty(buffer)),
            Kind::Global(symbol) => write!(f, " {} : {results}{attributes}", Symbol(symbol)),
            Kind::View(view) => self.view(f, view, attributes, &results),
            Kind::Dim { buffer, dimension } => {
                write!(f, "{attributes} {}, {} : {}", name(buffer), name(dimension), ty(buffer))
            }
            Kind::Element { buffer, indices, map, stored } => {
                stored.iter().try_for_each(|stored| write!(f, " {},", name(stored)))?;
                let indices = map.as_ref().map_or(self.names(indices), |map| self.subscripts(map));
                write!(f, " {}[{indices}]{attributes} : {}", name(buffer), ty(buffer))
            }
            Kind::Copy { source, target } => {
                let operands = self.names(&[*source, *target]);
                write!(f, " {operands}{attributes} : {} to {}", ty(source), ty(target))
            }
            Kind::Compute { ins, outs, body, .. } => {
                write!(f, "{attributes}")?;
                for (keyword, values) in [("ins", ins), ("outs", outs)] {
                    if !values.is_empty() {
                        write!(f, " {keyword}({})", self.typed(values))?;
                    }
                }
                write!(f, "{}", Spaced(body))
            }
            Kind::Call { callee, arguments } => {
                write!(f, " {}({}){attributes}", Symbol(callee), self.names(arguments))?;
                write!(f, " : ({}) -> ({results})", self.types(arguments))
            }
            Kind::Dma { target, source } => {
                write!(f, "{} ({}, ", self.asynchrony(op), self.window(target))?;
                let types = self.types(&[target.buffer, source.buffer]);
                write!(f, "{}){attributes} : ({types})", self.window(source))
            }
            Kind::Put { channel, indices, source: window, .. }
            | Kind::Get { channel, indices, target: window } => {
                write!(f, "{} {}[{}]", self.asynchrony(op), Symbol(channel), self.names(indices))?;
                write!(f, " ({})", self.window(window))?;
                if let Kind::Put { destination: Some(destination), .. } = &op.kind {
                    write!(f, " dest({})", name(destination))?;
                }
                write!(f, "{attributes} : ({})", ty(&window.buffer))
            }
            Kind::Other { text, .. } => f.write_str(text),
            _ => write!(f, "{}{attributes}", self.asynchrony(op)),
        }
    }

    /// The subscripts of an `affine.load` or `affine.store`.
    fn subscripts(&self, map: &AffineMap) -> String {
        let operand = |position: usize| match self.name(map.operands[position]) {
            name if position < map.dimensions => name,
            name => format!("symbol({name})"),
        };
        Commas(map.results.iter().map(|result| result.text(&operand))).to_string()
    }

    fn view(
        &self,
        f: &mut Formatter<'_>,
        view: &View,
        attributes: Spaced,
        to: &str,
    ) -> fmt::Result {
        let source = self.name(view.source());
        let from = self.program.type_of(view.source());
        match view {
            View::Subview(window) => {
                write!(f, " {}{attributes} : {from} to {to}", self.window(window))
            }
            View::Reinterpret(window) => {
                let [offset, sizes, strides] =
                    [&window.offsets, &window.sizes, &window.strides].map(|l| self.indices(l));
                write!(f, " {source} to offset: [{offset}], sizes: [{sizes}], ")?;
                write!(f, "strides: [{strides}]{attributes} : {from} to {to}")
            }
            View::Reshape { shape, .. } => {
                let name = self.name(*shape);
                let ty = self.program.type_of(*shape);
                write!(f, " {source}({name}){attributes} : ({from}, {ty}) -> {to}")
            }
            View::Expand { groups, sizes, .. } if !sizes.is_empty() => {
                let sizes = self.indices(sizes);
                write!(
                    f,
                    " {source} {groups:?} output_shape [{sizes}]{attributes} : {from} into {to}"
                )
            }
            View::Expand { groups, .. } | View::Collapse { groups, .. } => {
                write!(f, " {source} {groups:?}{attributes} : {from} into {to}")
            }
            View::Cast(_) => write!(f, " {source}{attributes} : {from} to {to}"),
            View::Metadata(_) => write!(f, " {source} : {from} -> {to}{attributes}"),
        }
    }
}
