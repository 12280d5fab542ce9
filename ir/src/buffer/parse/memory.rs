//! Reads the memref dialect, and affine's loads and stores.

use super::{Draft, Parser};
use crate::buffer::{Index, Kind, Type, Value, View, Window};
use crate::error::Result;
use crate::text::lists::Lists;

impl<'a> Parser<'a> {
    pub(super) fn memory(&mut self, name: &'a str, draft: &mut Draft) -> Result<Option<Kind>> {
        let start = self.cursor.offset();
        let kind = match name {
            "memref.alloc" | "memref.alloca" => {
                let dynamic_sizes = self.list("(", ")", Self::integer)?;
                self.colon(draft)?;
                draft.types = vec![self.memref_type()?];
                Kind::Alloc { dynamic_sizes, stack: name == "memref.alloca" }
            }
            "memref.get_global" => {
                let symbol = self.cursor.symbol()?.into_owned();
                self.cursor.expect(":")?;
                draft.types = vec![self.memref_type()?];
                draft.op.attributes = self.attributes()?;
                Kind::Global(symbol)
            }
            "memref.dealloc" => {
                let buffer = self.buffer()?;
                self.colon(draft)?;
                self.types_of(&[buffer])?;
                Kind::Dealloc(buffer)
            }
            "memref.dim" | "memref.copy" => {
                draft.op.attributes = self.attributes()?;
                let source = self.buffer()?;
                self.cursor.expect(",")?;
                let second = if name == "memref.dim" { self.integer()? } else { self.buffer()? };
                draft.op.attributes += &self.attributes()?;
                self.cursor.expect(":")?;
                self.types_of(&[source])?;
                if name == "memref.dim" {
                    draft.types = vec![Type::Index];
                    Kind::Dim { buffer: source, dimension: second }
                } else {
                    self.cursor.expect_keyword("to")?;
                    self.types_of(&[second])?;
                    Kind::Copy { source, target: second }
                }
            }
            "memref.load" | "memref.store" | "affine.load" | "affine.store" => {
                self.element(name, draft)?
            }
            _ => match self.view(name, draft)? {
                Some(view) => Kind::View(view),
                None => return Ok(None),
            },
        };
        match self.misfit(&kind, draft.types.first()) {
            Some(complaint) => Err(self.cursor.error_at(start, format!("`{name}` {complaint}"))),
            None => Ok(Some(kind)),
        }
    }

    fn memref_type(&mut self) -> Result<Type> {
        let start = self.cursor.offset();
        let ty = self.ty()?;
        match ty {
            Type::MemRef(_) => Ok(ty),
            _ => Err(self.cursor.error_at(start, "expected a memref type")),
        }
    }

    fn element(&mut self, name: &str, draft: &mut Draft) -> Result<Kind> {
        let mut stored = None;
        if name.ends_with("store") {
            stored = Some(self.value()?);
            self.cursor.expect(",")?;
        }
        let buffer = self.buffer()?;
        let (indices, map) = match name.starts_with("affine") {
            true => (Vec::new(), Some(self.subscripts()?)),
            false => (self.list("[", "]", Self::integer)?, None),
        };
        self.colon(draft)?;
        self.types_of(&[buffer])?;
        if stored.is_none() {
            let memref = self.program.type_of(buffer).as_memref();
            draft.types = vec![memref.map_or(Type::Unknown, |memref| memref.element.clone())];
        }
        Ok(Kind::Element { buffer, indices, map, stored })
    }

    pub(super) fn index(&mut self) -> Result<Index> {
        match self.cursor.at("%") {
            true => self.integer().map(Index::Dynamic),
            false => self.cursor.integer().map(Index::Static),
        }
    }

    fn indices(&mut self) -> Result<Vec<Index>> {
        self.list("[", "]", Self::index)
    }

    pub(super) fn window(&mut self) -> Result<Window> {
        let buffer = self.buffer()?;
        let offsets = self.indices()?;
        let sizes = self.indices()?;
        let strides = self.indices()?;
        Ok(Window { buffer, offsets, sizes, strides })
    }

    fn view(&mut self, name: &str, draft: &mut Draft) -> Result<Option<View>> {
        let (view, separator) = match name {
            "memref.subview" => (View::Subview(self.window()?), "to"),
            "memref.cast" => (View::Cast(self.buffer()?), "to"),
            "memref.extract_strided_metadata" => (View::Metadata(self.buffer()?), "->"),
            "memref.reinterpret_cast" => (View::Reinterpret(self.reinterpretation()?), "to"),
            "memref.reshape" => {
                let source = self.buffer()?;
                self.cursor.expect("(")?;
                let shape = self.buffer()?;
                self.cursor.expect(")")?;
                (View::Reshape { source, shape }, "->")
            }
            "memref.collapse_shape" => {
                (View::Collapse { source: self.buffer()?, groups: self.groups()? }, "into")
            }
            "memref.expand_shape" => {
                let source = self.buffer()?;
                let groups = self.groups()?;
                let sized = self.cursor.eat_keyword("output_shape");
                let sizes = if sized { self.indices()? } else { Vec::new() };
                (View::Expand { source, groups, sizes }, "into")
            }
            _ => return Ok(None),
        };
        self.colon(draft)?;
        match view {
            View::Reshape { source, shape } => self.parenthesised_types_of(&[source, shape])?,
            _ => self.types_of(&[view.source()])?,
        }
        self.cursor.expect(separator)?;
        draft.types = vec![self.memref_type()?];
        if let View::Metadata(_) = view {
            self.cursor.expect(",")?;
            draft.types.extend(self.types()?);
            draft.op.attributes = self.attributes()?;
        }
        Ok(Some(view))
    }

    fn groups(&mut self) -> Result<Vec<Vec<usize>>> {
        self.cursor.list("[", "]", |cursor| cursor.list("[", "]", |cursor| cursor.integer()))
    }

    fn reinterpretation(&mut self) -> Result<Window> {
        let buffer = self.buffer()?;
        let [offsets, sizes, strides] =
            [["to", "offset"], [",", "sizes"], [",", "strides"]].map(|[before, keyword]| {
                [before, keyword, ":"].into_iter().try_for_each(|word| self.cursor.expect(word))?;
                self.indices()
            });
        Ok(Window { buffer, offsets: offsets?, sizes: sizes?, strides: strides? })
    }

    /// How the op's lists fail to fit the ranks of its types, if they do.
    fn misfit(&self, kind: &Kind, result: Option<&Type>) -> Option<&'static str> {
        let shape = |ty: &Type| ty.as_memref()?.shape.clone();
        let rank = |value: &Value| shape(self.program.type_of(*value)).map(|shape| shape.len());
        let result_rank = result.and_then(shape).map(|shape| shape.len());
        let count = |ty: &Type| shape(ty)?.into_iter().product::<Option<i64>>();
        let regroups = |groups: &[Vec<usize>], few: Option<usize>, many: Option<usize>| {
            let covered = groups.concat().into_iter().eq(0..many.unwrap_or(0)) || few == Some(0);
            few == Some(groups.len()) && many.is_some() && covered
        };
        let (fits, complaint) = match kind {
            Kind::Alloc { dynamic_sizes, .. } => {
                let wanted = shape(result?).map(|s| s.iter().filter(|size| size.is_none()).count());
                (wanted == Some(dynamic_sizes.len()), "needs one operand for each `?` in its shape")
            }
            Kind::Element { buffer, indices, map, .. } => {
                let given = map.as_ref().map_or(indices.len(), |map| map.results.len());
                (rank(buffer) == Some(given), "needs one index for each dimension")
            }
            Kind::View(View::Subview(Window { buffer, offsets, sizes, strides })) => {
                let fits = [offsets, sizes, strides].iter().all(|l| Some(l.len()) == rank(buffer));
                let fits = fits && result_rank.is_some() && result_rank <= rank(buffer);
                (fits, "needs an offset, a size and a stride for each dimension of its source")
            }
            Kind::View(View::Reinterpret(Window { offsets, sizes, strides, .. })) => {
                let fits = [sizes, strides].iter().all(|list| Some(list.len()) == result_rank);
                (fits && offsets.len() == 1, "needs one offset, and a size and a stride each")
            }
            Kind::View(
                view @ (View::Reshape { .. } | View::Expand { .. } | View::Collapse { .. }),
            ) if count(self.program.type_of(view.source()))
                .zip(count(result?))
                .is_some_and(|(before, after)| before != after) =>
            {
                (false, "cannot change the number of elements")
            }
            Kind::View(View::Collapse { source, groups }) => {
                (regroups(groups, result_rank, rank(source)), "must group each dimension in order")
            }
            Kind::View(View::Expand { source, groups, sizes }) => {
                let sized = sizes.is_empty() || Some(sizes.len()) == result_rank;
                let fits = sized && regroups(groups, rank(source), result_rank);
                (fits, "must group and size each dimension of its result in order")
            }
            _ => return None,
        };
        (!fits).then_some(complaint)
    }
}
