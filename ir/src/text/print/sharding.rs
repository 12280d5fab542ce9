//! Shardy's attributes.

use std::fmt::{self, Display, Formatter};

use super::{Commas, text};
use crate::text::escape::{Name, Quoted};
use crate::{AxisRef, Factor, FactorKind, Mesh, Module, Reduction, Sharding, ShardingRule};

impl Display for Mesh {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let axes = self.axes.iter().map(|axis| format!("{}={}", Quoted(&axis.name), axis.size));
        write!(f, "<[{}]", Commas(axes))?;
        if !self.device_ids.is_empty() {
            write!(f, ", device_ids=[{}]", Commas(&self.device_ids))?;
        }
        f.write_str(">")
    }
}

impl Mesh {
    /// Axes as Shardy writes them, without the braces: `"x", "y":(1)2`.
    pub fn show<'a>(&'a self, axes: &'a [AxisRef]) -> impl Display + 'a {
        Commas(axes.iter().map(move |part| {
            text(move |f| {
                let whole = &self.axes[part.axis as usize];
                Quoted(&whole.name).fmt(f)?;
                if part.size as usize == whole.size {
                    Ok(())
                } else {
                    write!(f, ":({}){}", part.pre_size, part.size)
                }
            })
        }))
    }
}

impl Module {
    /// A sharding as Shardy writes it: `<@mesh, [{"x"}, {?}]>`.
    pub fn show<'a>(&'a self, sharding: &'a Sharding) -> impl Display + 'a {
        text(move |f| {
            let mesh = self.mesh(sharding.mesh);
            write!(f, "<@{}, [", Name(&mesh.name))?;
            for (index, dim) in sharding.dims.iter().enumerate() {
                f.write_str(if index == 0 { "{" } else { ", {" })?;
                mesh.show(&dim.axes).fmt(f)?;
                f.write_str(match (dim.open, dim.axes.is_empty()) {
                    (false, _) => "}",
                    (true, true) => "?}",
                    (true, false) => ", ?}",
                })?;
                dim.priority.map_or(Ok(()), |priority| write!(f, "p{priority}"))?;
            }
            f.write_str("]")?;
            if !sharding.replicated.is_empty() {
                write!(f, ", replicated={{{}}}", mesh.show(&sharding.replicated))?;
            }
            if !sharding.unreduced.is_empty() {
                let reduction = if sharding.reduction == Reduction::Sum {
                    ""
                } else {
                    sharding.reduction.name()
                };
                write!(f, ", unreduced={reduction}{{{}}}", mesh.show(&sharding.unreduced))?;
            }
            f.write_str(">")
        })
    }
}

impl ShardingRule {
    /// A factor's letter: `i` to `z`, then `z_1`, `z_2`, ...
    pub fn factor_name(index: usize) -> String {
        match index {
            ..=17 => char::from(b'i' + index as u8).into(),
            _ => format!("z_{}", index - 17),
        }
    }
}

/// As in Shardy's attribute, without the brackets: `([i, k], [k, j])->([i, j]) {i=8, ...}`.
impl Display for ShardingRule {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let dim = |factors: &crate::DimFactors| -> String {
            factors.iter().map(|&factor| Self::factor_name(factor.into())).collect()
        };
        let tensor = |dims: &Vec<_>| format!("[{}]", Commas(dims.iter().map(dim)));
        write!(
            f,
            "({})->({})",
            Commas(self.operands.iter().map(tensor)),
            Commas(self.results.iter().map(tensor))
        )?;
        let factors = self.factors.iter().enumerate();
        if !self.factors.is_empty() {
            let sizes = factors
                .clone()
                .map(|(index, factor)| format!("{}={}", Self::factor_name(index), factor.size));
            write!(f, " {{{}}}", Commas(sizes))?;
        }
        let mut set = |name: &str, holds: &dyn Fn(&Factor) -> bool| {
            let members = factors.clone().filter(|(_, factor)| holds(factor));
            let members: Vec<_> = members.map(|(index, _)| Self::factor_name(index)).collect();
            if members.is_empty() {
                Ok(())
            } else {
                write!(f, " {name}={{{}}}", members.join(", "))
            }
        };
        for kind in [FactorKind::Reduction, FactorKind::NeedReplication, FactorKind::Permutation] {
            set(kind.name(), &|factor| factor.kind == kind)?;
        }
        set("blocked_propagation", &|factor| factor.blocked)?;
        f.write_str(if self.custom { ", custom" } else { "" })
    }
}
