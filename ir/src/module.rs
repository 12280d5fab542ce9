//! A tensor program: functions of ops over values.

use crate::attributes::{Attributes, may_change_meaning};
use crate::error::Position;
use crate::ids::{FunctionId, Value, Values};
use crate::limits::MAX_MESHES;
use crate::location::{LocationId, Locations};
use crate::ops::{OpKind, Routine};
use crate::rule::ShardingRule;
use crate::sharding::{Mesh, MeshId, Sharding};
use crate::types::Type;

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ValueInfo {
    pub ty: Type,
    /// On an op's result, that op's `sdy.sharding` or the output sharding of one of sdy's own
    /// ops. On the argument of a function or a named computation, its input sharding.
    pub sharding: Option<Sharding>,
    /// Its name in the text that was read, without the `%`.
    pub name: Option<Box<str>>,
    /// An argument's own location, which holds its name in Python.
    pub location: Option<LocationId>,
}

impl ValueInfo {
    pub fn new(ty: Type, sharding: Option<Sharding>) -> Self {
        Self { ty, sharding, name: None, location: None }
    }
}

/// Where an op came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Origin {
    pub position: Position,
    pub location: Option<LocationId>,
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Op {
    pub kind: OpKind,
    /// In the specification's order.
    pub operands: Values,
    pub results: Values,
    pub regions: Vec<Region>,
    pub rule: Option<Box<ShardingRule>>,
    /// The `sdy.sharding` of an op without results, which says where it runs.
    pub placement: Option<Box<Sharding>>,
    pub attributes: Attributes,
    pub origin: Origin,
}

impl Op {
    pub fn new(kind: OpKind, operands: &[Value], results: &[Value]) -> Self {
        Self {
            kind,
            operands: operands.into(),
            results: results.into(),
            regions: Vec::new(),
            rule: None,
            placement: None,
            attributes: Vec::new(),
            origin: Origin::default(),
        }
    }

    /// Whether it does nothing but give its results.
    pub fn is_pure(&self) -> bool {
        self.kind.is_pure() && self.regions.iter().flat_map(|region| &region.ops).all(Self::is_pure)
    }

    /// An attribute that may change what the op gives, and that nothing here understands.
    pub fn unmodelled_attribute(&self) -> Option<&str> {
        let mut all = self.attributes.iter();
        all.find(|(name, value)| may_change_meaning(name, value)).map(|(name, _)| name.as_str())
    }

    /// An attribute that has no field of its own, as written.
    pub fn attribute(&self, name: &str) -> Option<&str> {
        self.attributes.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }
}

/// One block. Its ops may use the values of the regions around it; its terminator is `returns`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Region {
    pub arguments: Vec<Value>,
    pub ops: Vec<Op>,
    pub returns: Vec<Value>,
}

/// One result in a function's signature. Its sharding may differ from the returned value's.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct FunctionResult {
    pub ty: Type,
    pub sharding: Option<Sharding>,
    pub attributes: Attributes,
}

impl FunctionResult {
    pub fn new(ty: Type, sharding: Option<Sharding>) -> Self {
        Self { ty, sharding, attributes: Vec::new() }
    }
}

#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Function {
    pub name: String,
    pub public: bool,
    pub values: Vec<ValueInfo>,
    pub body: Region,
    pub results: Vec<FunctionResult>,
    /// By argument; it may stop before the last one.
    pub argument_attributes: Vec<Attributes>,
    /// Whether it was read from HLO, whose users know an op by its own name.
    pub from_hlo: bool,
    pub attributes: Attributes,
    pub origin: Origin,
}

impl Function {
    pub fn new(name: &str, public: bool) -> Self {
        Self {
            name: name.into(),
            public,
            values: Vec::new(),
            body: Region::default(),
            results: Vec::new(),
            argument_attributes: Vec::new(),
            from_hlo: false,
            attributes: Vec::new(),
            origin: Origin::default(),
        }
    }

    pub fn new_value(&mut self, ty: Type, sharding: Option<Sharding>) -> Value {
        self.values.push(ValueInfo::new(ty, sharding));
        Value(self.values.len() as u32 - 1)
    }

    pub fn ty(&self, value: Value) -> &Type {
        &self.values[value.index()].ty
    }

    /// What the text that was read calls `op`: `stablehlo.add`, or in HLO `%add.12`.
    pub fn op_name(&self, op: &Op) -> String {
        let own =
            op.results.first().and_then(|result| self.values.get(result.index())?.name.as_ref());
        own.filter(|_| self.from_hlo)
            .map_or_else(|| op.kind.name().into(), |name| format!("%{name}"))
    }

    /// What `op` computes, if it is a custom call.
    pub fn routine(&self, op: &Op) -> Option<Routine> {
        let OpKind::CustomCall(call) = &op.kind else { return None };
        let types = |values: &[Value]| Vec::from_iter(values.iter().map(|&value| self.ty(value)));
        Some(call.routine(&types(&op.operands), &types(&op.results)))
    }

    pub fn sharding(&self, value: Value) -> Option<&Sharding> {
        self.values[value.index()].sharding.as_ref()
    }
}

/// A program. `Display` prints it as MLIR.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Module {
    pub name: Option<String>,
    /// `mhlo.num_partitions`
    pub partitions: Option<usize>,
    /// `mhlo.num_replicas`
    pub replicas: Option<usize>,
    pub attributes: Attributes,
    pub meshes: Vec<Mesh>,
    pub functions: Vec<Function>,
    pub locations: Locations,
    /// Definitions such as `#name = ...`, with the sigil, to which `Attributes` may refer.
    pub aliases: Attributes,
}

impl Module {
    pub fn mesh(&self, id: MeshId) -> &Mesh {
        &self.meshes[id.0 as usize]
    }

    pub fn function(&self, id: FunctionId) -> &Function {
        &self.functions[id.0 as usize]
    }

    /// The mesh with these axes and devices, which is added without a name if it is new.
    pub(crate) fn intern_mesh(&mut self, mesh: Mesh) -> Result<MeshId, String> {
        let same = |other: &Mesh| other.axes == mesh.axes && other.device_ids == mesh.device_ids;
        let index = self.meshes.iter().position(same).unwrap_or(self.meshes.len());
        if index >= MAX_MESHES {
            return Err(format!("the program is past the limit of {MAX_MESHES} meshes"));
        }
        self.meshes.extend((index == self.meshes.len()).then_some(mesh));
        Ok(MeshId(index as u32))
    }

    /// Names the meshes that were written in place, once every other name is known.
    pub(crate) fn name_meshes(&mut self) {
        let taken =
            self.meshes.iter().map(|it| &it.name).chain(self.functions.iter().map(|it| &it.name));
        let taken: Vec<_> = taken.filter(|name| name.starts_with("mesh")).cloned().collect();
        let names = ["mesh".into()].into_iter().chain((0..).map(|number| format!("mesh_{number}")));
        let unnamed = self.meshes.iter_mut().filter(|mesh| mesh.name.is_empty());
        unnamed
            .zip(names.filter(|name| !taken.contains(name)))
            .for_each(|(mesh, name)| mesh.name = name);
    }

    /// `@main`, else the only public function.
    pub fn entry(&self) -> Option<FunctionId> {
        let ids = || (0..self.functions.len() as u32).map(FunctionId);
        ids().find(|&id| self.function(id).name == "main").or_else(|| {
            let mut public = ids().filter(|&id| self.function(id).public);
            public.next().filter(|_| public.next().is_none())
        })
    }

    /// The number of devices that the meshes, or `mhlo.num_partitions`, speak of; at least 1.
    pub fn device_count(&self) -> usize {
        let count = |mesh: &Mesh| mesh.device_ids.iter().max().map_or(mesh.size(), |last| last + 1);
        self.meshes.iter().map(count).chain(self.partitions).max().unwrap_or(1)
    }
}
