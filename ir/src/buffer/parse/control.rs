//! Reads the loops and branches of scf and affine.

use super::{Draft, Parser};
use crate::buffer::{Block, Bounds, Condition, Kind, Type, Value};
use crate::error::Result;
use crate::text::lists::Lists;

impl<'a> Parser<'a> {
    pub(super) fn control(&mut self, name: &'a str, draft: &mut Draft) -> Result<Option<Kind>> {
        let kind = match name {
            "scf.for" | "affine.for" => self.for_loop(name == "affine.for", draft)?,
            "scf.parallel" => self.parallel(draft)?,
            "scf.index_switch" => return self.switch(draft).map(Some),
            "scf.if" | "affine.if" => {
                let condition = match name {
                    "scf.if" => Condition::Value(self.integer()?),
                    _ => Condition::Set(self.applied(true)?),
                };
                draft.types = self.arrow_types()?;
                draft.op.regions.push(self.body(Vec::new(), &draft.types)?);
                if self.cursor.eat_keyword("else") {
                    draft.op.regions.push(self.body(Vec::new(), &draft.types)?);
                } else if !draft.types.is_empty() {
                    return Err(self.cursor.expected("`else`, as the branch has results"));
                }
                Kind::Branch(condition)
            }
            _ => return Ok(None),
        };
        draft.op.attributes = self.attributes()?;
        Ok(Some(kind))
    }

    /// A region whose label, if it has one, adds no arguments.
    pub(super) fn body(&mut self, arguments: Vec<Value>, yielded: &[Type]) -> Result<Block> {
        let start = self.cursor.offset();
        let count = arguments.len();
        let block = self.region(arguments, yielded)?;
        match block.arguments.len() == count {
            true => Ok(block),
            false => Err(self.cursor.error_at(start, "this region takes no further arguments")),
        }
    }

    /// Reads the result types, which are those of the initial values.
    fn carried_types(&mut self, inits: &[Value]) -> Result<Vec<Type>> {
        let start = self.cursor.offset();
        let types = self.arrow_types()?;
        let fits = |(&init, ty): (&Value, &Type)| {
            [ty, &Type::Unknown].contains(&self.program.type_of(init))
        };
        match inits.len() == types.len() && inits.iter().zip(&types).all(fits) {
            true => Ok(types),
            false => Err(self.cursor.error_at(start, "expected the types of the initial values")),
        }
    }

    fn for_loop(&mut self, affine: bool, draft: &mut Draft) -> Result<Kind> {
        let counter = self.name()?;
        self.cursor.expect("=")?;
        let bounds = if affine {
            let lower = self.affine_bound("max")?;
            self.cursor.expect_keyword("to")?;
            let upper = self.affine_bound("min")?;
            let step = if self.cursor.eat_keyword("step") { self.cursor.integer()? } else { 1 };
            Bounds::Affine { lower, upper, step }
        } else {
            let [lower, upper, step] = ["", "to", "step"]
                .map(|keyword| self.cursor.expect(keyword).and_then(|()| self.integer()));
            Bounds::Scf { lower: lower?, upper: upper?, step: step? }
        };
        let mut names = Vec::new();
        let mut inits = Vec::new();
        if self.cursor.eat_keyword("iter_args") {
            (names, inits) = self.bindings()?;
            draft.types = self.carried_types(&inits)?;
        }
        let counter_type = if self.cursor.eat(":") { self.ty()? } else { Type::Index };
        let mut arguments = vec![self.argument(counter, counter_type)?];
        for (name, ty) in names.into_iter().zip(&draft.types) {
            arguments.push(self.argument(name, ty.clone())?);
        }
        draft.op.regions.push(self.body(arguments, &draft.types)?);
        Ok(Kind::For { bounds, inits })
    }

    fn parallel(&mut self, draft: &mut Draft) -> Result<Kind> {
        let start = self.cursor.offset();
        let counters = self.list("(", ")", Self::name)?;
        let [lower, upper, steps] = ["=", "to", "step"].map(|keyword| {
            self.cursor.expect(keyword).and_then(|()| self.list("(", ")", Self::integer))
        });
        let lower = lower?;
        let upper = upper?;
        let steps = steps?;
        let mut inits = Vec::new();
        if self.cursor.eat_keyword("init") {
            inits = self.list("(", ")", Self::value)?;
            draft.types = self.carried_types(&inits)?;
        }
        let counters = counters.into_iter().map(|name| self.argument(name, Type::Index));
        let counters: Vec<_> = counters.collect::<Result<_>>()?;
        let rank = counters.len();
        let (body, reductions) = self.region_and_reductions(counters, &draft.types)?;
        let lengths = [&lower, &upper, &steps, &body.arguments].map(Vec::len);
        if lengths != [rank; 4] || reductions.len() != inits.len() {
            let message = "each counter needs bounds and a step, and each result a reduction";
            return Err(self.cursor.error_at(start, message));
        }
        draft.op.regions = [body].into_iter().chain(reductions).collect();
        Ok(Kind::Parallel { lower, upper, steps, inits })
    }

    /// The regions of an `scf.reduce`.
    pub(super) fn reductions(&mut self, reduced: &[Value]) -> Result<Vec<Block>> {
        let mut blocks = Vec::new();
        for (position, &value) in reduced.iter().enumerate() {
            self.cursor.expect(if position == 0 { "" } else { "," })?;
            let start = self.cursor.offset();
            let ty = self.program.type_of(value).clone();
            let block = self.region(Vec::new(), &[ty])?;
            if block.arguments.len() != 2 {
                return Err(self.cursor.error_at(start, "a reduction takes two arguments"));
            }
            blocks.push(block);
        }
        Ok(blocks)
    }

    fn switch(&mut self, draft: &mut Draft) -> Result<Kind> {
        let selector = self.integer()?;
        let mut cases = Vec::new();
        draft.op.attributes = self.attributes()?;
        draft.types = self.arrow_types()?;
        while self.cursor.eat_keyword("case") {
            cases.push(self.cursor.integer()?);
            draft.op.regions.push(self.body(Vec::new(), &draft.types)?);
        }
        self.cursor.expect_keyword("default")?;
        draft.op.regions.push(self.body(Vec::new(), &draft.types)?);
        Ok(Kind::Branch(Condition::Switch { selector, cases }))
    }
}
