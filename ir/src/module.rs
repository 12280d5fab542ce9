//! A tensor program: functions of ops over values.

use smallvec::SmallVec;

use crate::error::Position;
use crate::location::{LocationId, Locations};
use crate::ops::OpKind;
use crate::rule::ShardingRule;
use crate::sharding::{Mesh, MeshId, Sharding};
use crate::types::Type;

/// Attributes that mean nothing to shardcheck: each name with its value as written
/// (empty for a unit attribute). They are printed back unchanged.
pub type Attributes = Vec<(String, String)>;

/// An index into [`Function::values`]. One function's regions all share that table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

pub type Values = SmallVec<[Value; 4]>;

/// An index into [`Module::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FunctionId(pub u32);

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

impl Region {
    /// Visits every op, each before those in its regions.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        for op in &self.ops {
            visit(op);
            op.regions.iter().for_each(|region| region.walk(visit));
        }
    }

    pub fn walk_mut(&mut self, visit: &mut impl FnMut(&mut Op)) {
        for op in &mut self.ops {
            visit(op);
            op.regions.iter_mut().for_each(|region| region.walk_mut(visit));
        }
    }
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

    pub fn sharding(&self, value: Value) -> Option<&Sharding> {
        self.values[value.index()].sharding.as_ref()
    }
}

/// A program. `Display` prints it as MLIR.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Module {
    pub name: Option<String>,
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

    /// `@main`, else the only public function.
    pub fn entry(&self) -> Option<FunctionId> {
        let ids = || (0..self.functions.len() as u32).map(FunctionId);
        ids().find(|&id| self.function(id).name == "main").or_else(|| {
            let mut public = ids().filter(|&id| self.function(id).public);
            public.next().filter(|_| public.next().is_none())
        })
    }

    /// The number of devices that the meshes speak of; at least 1.
    pub fn device_count(&self) -> usize {
        let count = |mesh: &Mesh| mesh.device_ids.iter().max().map_or(mesh.size(), |last| last + 1);
        self.meshes.iter().map(count).max().unwrap_or(1)
    }
}
