//! Hands shardings on, as the attributes that XLA gives them in MLIR.

use super::Lowering;
use super::reading::{Reading, frontend_attributes, word};
use crate::error::Result;
use crate::hlo::syntax::{Attribute, Instruction};
use crate::text::cursor::Cursor;
use crate::text::escape::Quoted;
use crate::text::lists::Lists;
use crate::text::print::dictionary;
use crate::{Attributes, FunctionId, Value};

fn sharding(text: &str) -> (String, String) {
    ("mhlo.sharding".into(), Quoted(text).to_string())
}

impl<'a> Lowering<'_, 'a> {
    fn read<T>(
        &self,
        attributes: &[Attribute],
        name: &str,
        read: impl FnOnce(&mut Cursor<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let attribute = attributes.iter().find(|attribute| attribute.name == name);
        attribute.map(|it| read(&mut self.syntax.cursor_at(it.offset))).transpose()
    }

    fn frontend(&self, attributes: &[Attribute]) -> Result<Option<(String, String)>> {
        let all = self.read(attributes, "frontend_attributes", frontend_attributes)?;
        let entry = |(name, value): (&str, String)| (name.into(), Quoted(value).to_string());
        let text = all.map(|all| dictionary(&Vec::from_iter(all.into_iter().map(entry))));
        Ok(text.map(|text| ("mhlo.frontend_attributes".into(), text)))
    }

    /// Marks the last op, if `values` are its results.
    pub(super) fn annotate(&mut self, reading: &Reading, values: &[Value]) -> Result<()> {
        let frontend = self.frontend(&reading.instruction.attributes)?;
        let own = reading.instruction.position;
        let last =
            self.ops.last_mut().filter(|op| op.results[..] == *values && op.origin.position == own);
        if let Some(op) = last {
            op.attributes
                .extend(reading.text("sharding").map(sharding).into_iter().chain(frontend));
        }
        Ok(())
    }

    /// The attributes of each leaf of a parameter or a root.
    fn leaf_attributes(&self, instruction: &Instruction<'a>) -> Result<Vec<Attributes>> {
        let count = instruction.shape.leaves().len();
        let each = self.read(&instruction.attributes, "sharding", |cursor| {
            let start = cursor.offset();
            let mut inside = cursor.clone();
            if !(inside.eat("{") && (inside.at("{") || inside.at("}"))) {
                return Ok(vec![cursor.skip_value()?; count]);
            }
            let each = cursor.list("{", "}", Cursor::skip_value)?;
            match each.len() == count || count == 0 {
                true => Ok(each),
                false => Err(cursor.error_at(start, format!("this needs {count} shardings"))),
            }
        })?;
        let of = |at: usize| Vec::from_iter(each.as_ref().map(|each| sharding(each[at])));
        Ok((0..count).map(of).collect())
    }

    /// Gives which arguments and which results the compiler is free to lay out.
    pub(super) fn annotate_signature(&mut self, id: FunctionId) -> Result<[Vec<bool>; 2]> {
        let entry = &self.syntax.computations[self.syntax.entry];
        let mut arguments = Vec::new();
        for parameter in entry.parameters.iter().map(|&at| &entry.instructions[at]) {
            let mut leaves = self.leaf_attributes(parameter)?;
            if let [only] = &mut leaves[..] {
                only.extend(self.frontend(&parameter.attributes)?);
            }
            arguments.extend(leaves);
        }
        let mut sides = [arguments, self.leaf_attributes(&entry.instructions[entry.root])?];
        let mut free = [Vec::new(), Vec::new()];
        for ((name, side), free) in ["parameters", "output"].iter().zip(&mut sides).zip(&mut free) {
            let flags = |cursor: &mut Cursor| {
                cursor.list("{", "}", |it| word(it, |word| word.parse().ok()))
            };
            let name = format!("allow_spmd_sharding_propagation_to_{name}");
            let flags: Vec<bool> =
                self.read(&self.syntax.attributes, &name, flags)?.unwrap_or_default();
            let flag = |at: usize| flags.get(if flags.len() == 1 { 0 } else { at }) == Some(&true);
            free.extend((0..side.len()).map(flag));
            // In a source program, a free value's "replicated" only fills its place in a tuple.
            for (attributes, _) in side.iter_mut().zip(free).filter(|(_, free)| **free) {
                let is_source = self.annotated == super::Annotated::All;
                attributes.retain(|(_, text)| !(is_source && text.ends_with("replicated}\"")));
            }
        }
        let frontend = self.frontend(&self.syntax.attributes)?;
        self.module.attributes.extend(frontend);
        let function = &mut self.module.functions[id.0 as usize];
        let [arguments, results] = sides;
        function.argument_attributes = arguments;
        function.results.iter_mut().zip(results).for_each(|(result, it)| result.attributes = it);
        Ok(free)
    }
}
