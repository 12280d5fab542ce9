//! Shardy's attributes: meshes, shardings and sharding rules.

use super::Parser;
use crate::error::Result;
use crate::text::lists::Lists;

use crate::ops::AxisMove;
use crate::{
    Axes, AxisRef, DimFactors, DimSharding, Factor, FactorKind, Mesh, MeshId, Reduction, Sharding,
    ShardingRule,
};

impl Parser<'_, '_> {
    /// `<["x"=2, "y"=4], device_ids=[...]>`
    pub(super) fn mesh_body(&mut self) -> Result<Mesh> {
        let start = self.cursor.offset();
        self.skip_mnemonic()?;
        self.cursor.expect("<")?;
        let axes = self.list("[", "]", |parser| {
            let name = parser.string()?;
            parser.cursor.expect("=")?;
            Ok((name, parser.size()?))
        })?;
        let mut mesh = Mesh::new("", axes);
        if self.cursor.eat(",") {
            self.expect_key("device_ids")?;
            mesh.device_ids = self.dims()?.into_vec();
        }
        self.cursor.expect(">")?;
        self.checked_mesh(start, mesh)
    }

    /// `#stablehlo.mesh<axes=[<name = "x", size = 2>], device_ids=dense<...>>`
    fn stablehlo_mesh(&mut self) -> Result<Mesh> {
        let start = self.cursor.offset();
        let mut fields = self.fields()?;
        let axis = |parser: &mut Self| {
            let mut fields = parser.fields()?;
            let name = parser.required(&mut fields, "name", Self::string)?;
            Ok((name, parser.required(&mut fields, "size", Self::size)?))
        };
        let axes = self.required(&mut fields, "axes", |parser| parser.list("[", "]", axis))?;
        let mut mesh = Mesh::new("", axes);
        mesh.device_ids = self.or_default(&mut fields, "device_ids", Self::dims)?.into_vec();
        self.checked_mesh(start, mesh)
    }

    fn checked_mesh(&self, start: usize, mut mesh: Mesh) -> Result<Mesh> {
        crate::verify::mesh(&mesh).map_err(|message| self.cursor.error_at(start, message))?;
        if !mesh.axes.is_empty() && mesh.device_ids.is_sorted() {
            mesh.device_ids.clear();
        }
        Ok(mesh)
    }

    /// `@name`, or a mesh written in place, which becomes one of the module's.
    pub(super) fn mesh_reference(&mut self) -> Result<MeshId> {
        let start = self.cursor.offset();
        let mesh = if self.cursor.at("#stablehlo.mesh") {
            self.stablehlo_mesh()?
        } else if self.cursor.eat_keyword("mesh") || self.cursor.at("#sdy.mesh") {
            self.mesh_body()?
        } else {
            let name = self.cursor.symbol()?;
            let find =
                |parser: &Self| parser.module.meshes.iter().position(|mesh| mesh.name == name);
            if find(self).is_none() {
                self.read_meshes_ahead(&name)?;
            }
            let unknown = || self.cursor.error_at(start, format!("there is no mesh @{name}"));
            return find(self).map(|index| MeshId(index as u32)).ok_or_else(unknown);
        };
        self.module.intern_mesh(mesh).map_err(|why| self.cursor.error_at(start, why))
    }

    /// `"x"`, with `(pre_size)size` after `separator` for a part of it.
    fn axis_reference(&mut self, mesh: MeshId, separator: &str) -> Result<AxisRef> {
        let mut axis = self.whole_axis(mesh)?;
        if self.cursor.at(separator)
            && self.cursor.rest()[separator.len()..].trim_start().starts_with('(')
        {
            let start = self.cursor.offset();
            self.cursor.expect(separator)?;
            let part = self.sub_axis(axis)?;
            if part == axis {
                return Err(self.cursor.error_at(start, "this sub-axis is the whole axis"));
            }
            axis = part;
        }
        Ok(axis)
    }

    pub(super) fn whole_axis(&mut self, mesh: MeshId) -> Result<AxisRef> {
        let start = self.cursor.offset();
        let name = self.cursor.string()?;
        let mesh = self.module.mesh(mesh);
        let index = mesh.axes.iter().position(|axis| axis.name == name).ok_or_else(|| {
            let names: Vec<_> = mesh.axes.iter().map(|axis| format!("{:?}", axis.name)).collect();
            let message = format!("unknown axis {name:?}; the mesh has [{}]", names.join(", "));
            self.cursor.error_at(start, message)
        })?;
        Ok(mesh.axis(index))
    }

    /// `(pre_size)size`
    pub(super) fn sub_axis(&mut self, whole: AxisRef) -> Result<AxisRef> {
        self.cursor.expect("(")?;
        let pre_size = self.integer()?;
        self.cursor.expect(")")?;
        Ok(AxisRef { axis: whole.axis, pre_size, size: self.integer()? })
    }

    /// `{"x", "y":(1)2}`, alone or inside `#sdy<kind ...>`.
    pub(super) fn axis_set(&mut self, mesh: MeshId) -> Result<Axes> {
        self.unwrap_sdy()?;
        Ok(self.list("{", "}", |parser| parser.axis_reference(mesh, ":"))?.into())
    }

    pub(super) fn axes_by_dimension(&mut self, mesh: MeshId) -> Result<Vec<Axes>> {
        self.unwrap_sdy()?;
        self.list("[", "]", |parser| parser.axis_set(mesh))
    }

    /// `[{"x"}: 0->1]`
    pub(super) fn axis_moves(&mut self, mesh: MeshId) -> Result<Vec<AxisMove>> {
        self.unwrap_sdy()?;
        self.list("[", "]", |parser| {
            let axes = parser.axis_set(mesh)?;
            parser.cursor.expect(":")?;
            let from = parser.size()?;
            parser.cursor.expect("->")?;
            Ok(AxisMove { axes, from, to: parser.size()? })
        })
    }

    pub(super) fn unwrap_sdy(&mut self) -> Result<()> {
        if self.cursor.eat("#sdy<") {
            self.cursor.word("the attribute's kind")?;
        }
        Ok(())
    }

    pub(super) fn sharding(&mut self) -> Result<Sharding> {
        self.skip_mnemonic()?;
        self.cursor.expect("<")?;
        let mesh = self.mesh_reference()?;
        self.cursor.expect(",")?;
        let mut sharding =
            Sharding::new(mesh, self.list("[", "]", |parser| parser.dim_sharding(mesh))?);
        while self.cursor.eat(",") {
            if sharding.replicated.is_empty() && self.eat_key("replicated")? {
                sharding.replicated = self.axis_set(mesh)?;
                continue;
            }
            if !sharding.unreduced.is_empty() {
                return Err(self.cursor.error("the unreduced axes are given already"));
            }
            self.expect_key("unreduced")?;
            if !self.cursor.at("{") {
                sharding.reduction = self.keyword(Reduction::from_name)?;
            }
            sharding.unreduced = self.axis_set(mesh)?;
        }
        self.cursor.expect(">")?;
        Ok(sharding)
    }

    fn dim_sharding(&mut self, mesh: MeshId) -> Result<DimSharding> {
        let mut dim = DimSharding::default();
        self.cursor.expect("{")?;
        while self.cursor.next_item("}", dim.axes.is_empty())? {
            if self.cursor.eat("?") {
                dim.open = true;
                self.cursor.expect("}")?;
                break;
            }
            dim.axes.push(self.axis_reference(mesh, ":")?);
        }
        if self.cursor.eat("p") {
            dim.priority = Some(self.integer()?);
        }
        Ok(dim)
    }

    /// `[<...>, <...>]`, alone or inside `#sdy.sharding_per_value<...>`.
    pub(super) fn shardings(&mut self) -> Result<Vec<Sharding>> {
        if !self.cursor.at("[") {
            self.cursor.expect_keyword("#sdy.sharding_per_value")?;
            self.cursor.expect("<")?;
        }
        self.list("[", "]", Self::sharding)
    }

    /// `<([i, k], [k, j])->([i, j]) {i=8, j=8, k=4} reduction={k}, custom>`
    pub(super) fn sharding_rule(&mut self) -> Result<ShardingRule> {
        let tensors = |parser: &mut Self| {
            parser.list("(", ")", |parser| parser.list("[", "]", Self::factors))
        };
        let mut rule = ShardingRule::default();
        self.skip_mnemonic()?;
        self.cursor.expect("<")?;
        rule.operands = tensors(self)?;
        self.cursor.expect("->")?;
        rule.results = tensors(self)?;
        if self.cursor.at("{") {
            let mut next = 0;
            rule.factors = self.list("{", "}", |parser| {
                if parser.factors()?[..] != [next] {
                    return Err(parser.cursor.error("factor sizes go in the order i, j, k, ..."));
                }
                next = next.saturating_add(1);
                parser.cursor.expect("=")?;
                Ok(Factor { size: parser.size()?, kind: FactorKind::PassThrough, blocked: false })
            })?;
        }
        let mut sets =
            ["reduction", "need_replication", "permutation", "blocked_propagation"].iter();
        while let Some(set) = self.cursor.peek_word() {
            let blocked = set == "blocked_propagation";
            let kind = FactorKind::from_name(set).filter(|&kind| kind != FactorKind::PassThrough);
            if !sets.any(|&next| next == set) {
                let order =
                    "`reduction`, `need_replication`, `permutation` or `blocked_propagation`";
                return Err(self.cursor.expected(&format!("{order}, in this order")));
            }
            self.expect_key(set)?;
            let start = self.cursor.offset();
            let indices: Vec<_> =
                self.list("{", "}", Self::factors)?.into_iter().flatten().collect();
            if !indices.is_sorted_by(|a, b| a < b) {
                return Err(self
                    .cursor
                    .error_at(start, "factors go in the order i, j, k, ..., each once"));
            }
            for index in indices {
                let factor = rule.factors.get_mut(usize::from(index));
                let factor = factor
                    .ok_or_else(|| self.cursor.error_at(start, "a factor here has no size"))?;
                if kind.is_some() && factor.kind != FactorKind::PassThrough {
                    return Err(self.cursor.error_at(start, "a factor here is of two kinds"));
                }
                factor.blocked |= blocked;
                factor.kind = kind.unwrap_or(factor.kind);
            }
        }
        rule.custom = self.cursor.eat(",");
        if rule.custom {
            self.cursor.expect_keyword("custom")?;
        }
        self.cursor.expect(">")?;
        Ok(rule)
    }

    /// Factors run `i` to `z`, then `z_1`, `z_2`, ..., and a dimension's are written together.
    fn factors(&mut self) -> Result<DimFactors> {
        let start = self.cursor.offset();
        let mut rest = self.cursor.word("a factor such as `i`")?;
        let mut factors = DimFactors::new();
        while let Some(letter) = rest.bytes().next() {
            let digits = rest
                .strip_prefix("z_")
                .map(|after| &after[..after.bytes().take_while(u8::is_ascii_digit).count()]);
            let index = match digits {
                Some(digits) => digits.parse::<u16>().ok().and_then(|n| n.checked_add(17)),
                None => (b'i'..=b'z').contains(&letter).then(|| u16::from(letter - b'i')),
            };
            factors.push(index.ok_or_else(|| {
                self.cursor.error_at(start, "factors are i to z, then z_1, z_2, ...")
            })?);
            rest = &rest[digits.map_or(1, |digits| 2 + digits.len())..];
        }
        Ok(factors)
    }
}
