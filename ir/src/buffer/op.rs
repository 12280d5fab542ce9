//! The ops of buffer programs.

use super::{AffineMap, AffineSet, Value};
use crate::keywords::keywords;

/// A region's single block. Its terminator is implied by the op that holds it.
#[derive(Clone, Debug, Default)]
pub struct Block {
    pub arguments: Vec<Value>,
    pub ops: Vec<Op>,
    /// The terminator's operands.
    pub yields: Vec<Value>,
}

impl Block {
    /// Visits every op, each before those nested in it.
    pub fn walk<'a>(&'a self, visit: &mut impl FnMut(&'a Op)) {
        for op in &self.ops {
            visit(op);
            op.regions.iter().for_each(|region| region.walk(visit));
        }
    }
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Op {
    pub kind: Kind,
    /// The results, without `token`.
    pub results: Vec<Value>,
    /// Set if this is an asynchronous air op: signalled when it has finished.
    pub token: Option<Value>,
    /// The tokens that an air op waits for.
    pub after: Vec<Value>,
    pub regions: Vec<Block>,
    /// The source line, or 0.
    pub line: u32,
    /// The attribute dictionary as written, or nothing.
    pub(super) attributes: String,
}

/// An offset, a size or a stride.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Index {
    Static(i64),
    Dynamic(Value),
}

/// `%buffer[offsets] [sizes] [strides]`
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Window {
    pub buffer: Value,
    pub offsets: Vec<Index>,
    pub sizes: Vec<Index>,
    pub strides: Vec<Index>,
}

impl Window {
    /// The window with empty lists, which to a transfer means all of the buffer.
    pub fn whole(buffer: Value) -> Self {
        Self { buffer, offsets: Vec::new(), sizes: Vec::new(), strides: Vec::new() }
    }

    fn operands(&self, into: &mut Vec<Value>) {
        into.push(self.buffer);
        [&self.offsets, &self.sizes, &self.strides].iter().for_each(|list| dynamic(list, into));
    }
}

fn dynamic(list: &[Index], into: &mut Vec<Value>) {
    into.extend(list.iter().filter_map(|index| match index {
        Index::Dynamic(value) => Some(*value),
        Index::Static(_) => None,
    }));
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Kind {
    /// `arith.constant`. `integer` is set for an integer or a boolean.
    Constant {
        literal: String,
        integer: Option<i64>,
    },
    Integer {
        op: IntegerOp,
        lhs: Value,
        rhs: Value,
    },
    Compare {
        predicate: Predicate,
        lhs: Value,
        rhs: Value,
    },
    Select {
        condition: Value,
        on_true: Value,
        on_false: Value,
    },
    /// A conversion between integer types.
    Convert {
        name: &'static str,
        signed: bool,
        source: Value,
    },
    /// `affine.apply`, `affine.min`
    AffineMin(AffineMap),
    AffineMax(AffineMap),
    /// `affine.delinearize_index`
    Delinearize {
        linear: Value,
        basis: Vec<Index>,
    },

    /// `memref.alloc`, or `memref.alloca` if on the stack.
    Alloc {
        dynamic_sizes: Vec<Value>,
        stack: bool,
    },
    Dealloc(Value),
    /// `memref.get_global`
    Global(String),
    View(View),
    Dim {
        buffer: Value,
        dimension: Value,
    },
    /// `memref.load` and `memref.store`, and their affine forms if `map` is set, in which case
    /// `indices` is empty. A store has a `stored` value.
    Element {
        buffer: Value,
        indices: Vec<Value>,
        map: Option<AffineMap>,
        stored: Option<Value>,
    },
    Copy {
        source: Value,
        target: Value,
    },
    /// An op of the form `name ins(..) outs(..)`, as linalg's are. `body` is the text that
    /// follows, and `captures` are the values from outside that it names.
    Compute {
        name: String,
        ins: Vec<Value>,
        outs: Vec<Value>,
        body: String,
        captures: Vec<Value>,
    },
    Call {
        callee: String,
        arguments: Vec<Value>,
    },

    /// The region's arguments are the induction variable, then one for each of `inits`.
    For {
        bounds: Bounds,
        inits: Vec<Value>,
    },
    /// The first region is the body; then comes a reduction for each of `inits`.
    Parallel {
        lower: Vec<Value>,
        upper: Vec<Value>,
        steps: Vec<Value>,
        inits: Vec<Value>,
    },
    /// `scf.if` and `affine.if`, with one region or two; or `scf.index_switch`, with a region for
    /// each case and then the default.
    Branch(Condition),

    /// `air.execute`
    Execute,
    /// `air.wait_all`
    WaitAll,
    /// `air.dma_memcpy_nd`
    Dma {
        target: Window,
        source: Window,
    },
    Put {
        channel: String,
        indices: Vec<Value>,
        source: Window,
        destination: Option<Value>,
    },
    Get {
        channel: String,
        indices: Vec<Value>,
        target: Window,
    },
    /// The region's arguments are the coordinates, the sizes, then one for each of `arguments`.
    Hierarchy {
        level: Level,
        name: Option<String>,
        sizes: Vec<Value>,
        arguments: Vec<Value>,
    },

    /// Any other op. `text` is all that follows its name, which is `quoted` in the generic form.
    /// `touch` is set for the vector and bufferization ops that access one buffer.
    Other {
        name: String,
        quoted: bool,
        text: String,
        operands: Vec<Value>,
        touch: Option<Touch>,
    },
}

/// An op that gives a buffer a second name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum View {
    Subview(Window),
    /// `memref.reinterpret_cast`, whose window has one offset.
    Reinterpret(Window),
    Reshape {
        source: Value,
        shape: Value,
    },
    /// `sizes` is empty in the older syntax without `output_shape`.
    Expand {
        source: Value,
        groups: Vec<Vec<usize>>,
        sizes: Vec<Index>,
    },
    Collapse {
        source: Value,
        groups: Vec<Vec<usize>>,
    },
    Cast(Value),
    /// `memref.extract_strided_metadata`: the base buffer, the offset, the sizes and the strides.
    Metadata(Value),
}

impl View {
    pub fn source(&self) -> Value {
        match self {
            View::Subview(window) | View::Reinterpret(window) => window.buffer,
            View::Reshape { source, .. }
            | View::Expand { source, .. }
            | View::Collapse { source, .. }
            | View::Cast(source)
            | View::Metadata(source) => *source,
        }
    }
}

/// The memory operand of a vector or bufferization op.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Touch {
    pub buffer: Value,
    pub writes: bool,
    /// The start indices and the vector's shape, or `None` for all of the buffer.
    pub vector: Option<(Vec<Value>, Vec<i64>)>,
}

#[derive(Clone, Debug)]
pub enum Bounds {
    Scf {
        lower: Value,
        upper: Value,
        step: Value,
    },
    /// From the greatest result of `lower` to the least of `upper`.
    Affine {
        lower: AffineMap,
        upper: AffineMap,
        step: i64,
    },
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Condition {
    Value(Value),
    Set(AffineSet),
    Switch { selector: Value, cases: Vec<i64> },
}

keywords! {
    #[non_exhaustive]
    Level { Launch = "air.launch", Segment = "air.segment", Herd = "air.herd", }
}

keywords! {
    Predicate {
        Eq = "eq", Ne = "ne", Slt = "slt", Sle = "sle", Sgt = "sgt", Sge = "sge",
        Ult = "ult", Ule = "ule", Ugt = "ugt", Uge = "uge",
    }
}

keywords! {
    IntegerOp {
        Add = "arith.addi", Sub = "arith.subi", Mul = "arith.muli",
        DivS = "arith.divsi", DivU = "arith.divui", RemS = "arith.remsi", RemU = "arith.remui",
        CeilDivS = "arith.ceildivsi", CeilDivU = "arith.ceildivui", FloorDivS = "arith.floordivsi",
        MinS = "arith.minsi", MinU = "arith.minui", MaxS = "arith.maxsi", MaxU = "arith.maxui",
        And = "arith.andi", Or = "arith.ori", Xor = "arith.xori",
        Shl = "arith.shli", ShrS = "arith.shrsi", ShrU = "arith.shrui",
    }
}

impl Op {
    /// A synchronous op without results or regions.
    pub fn new(kind: Kind) -> Self {
        let results = Vec::new();
        let after = Vec::new();
        let regions = Vec::new();
        Self { kind, results, token: None, after, regions, line: 0, attributes: String::new() }
    }

    /// The name with its dialect.
    pub fn name(&self) -> &str {
        match &self.kind {
            Kind::Constant { .. } => "arith.constant",
            Kind::Integer { op, .. } => op.name(),
            Kind::Compare { .. } => "arith.cmpi",
            Kind::Select { .. } => "arith.select",
            Kind::Convert { name, .. } => name,
            Kind::AffineMin(map) if map.results.len() == 1 => "affine.apply",
            Kind::AffineMin(_) => "affine.min",
            Kind::AffineMax(_) => "affine.max",
            Kind::Delinearize { .. } => "affine.delinearize_index",
            Kind::Alloc { stack: false, .. } => "memref.alloc",
            Kind::Alloc { stack: true, .. } => "memref.alloca",
            Kind::Dealloc(_) => "memref.dealloc",
            Kind::Global(_) => "memref.get_global",
            Kind::View(View::Subview(_)) => "memref.subview",
            Kind::View(View::Reinterpret(_)) => "memref.reinterpret_cast",
            Kind::View(View::Reshape { .. }) => "memref.reshape",
            Kind::View(View::Expand { .. }) => "memref.expand_shape",
            Kind::View(View::Collapse { .. }) => "memref.collapse_shape",
            Kind::View(View::Cast(_)) => "memref.cast",
            Kind::View(View::Metadata(_)) => "memref.extract_strided_metadata",
            Kind::Dim { .. } => "memref.dim",
            Kind::Element { map: None, stored: None, .. } => "memref.load",
            Kind::Element { map: None, .. } => "memref.store",
            Kind::Element { stored: None, .. } => "affine.load",
            Kind::Element { .. } => "affine.store",
            Kind::Copy { .. } => "memref.copy",
            Kind::Compute { name, .. } | Kind::Other { name, .. } => name,
            Kind::Call { .. } => "func.call",
            Kind::For { bounds: Bounds::Scf { .. }, .. } => "scf.for",
            Kind::For { .. } => "affine.for",
            Kind::Parallel { .. } => "scf.parallel",
            Kind::Branch(Condition::Value(_)) => "scf.if",
            Kind::Branch(Condition::Set(_)) => "affine.if",
            Kind::Branch(Condition::Switch { .. }) => "scf.index_switch",
            Kind::Execute => "air.execute",
            Kind::WaitAll => "air.wait_all",
            Kind::Dma { .. } => "air.dma_memcpy_nd",
            Kind::Put { .. } => "air.channel.put",
            Kind::Get { .. } => "air.channel.get",
            Kind::Hierarchy { level, .. } => level.name(),
        }
    }

    /// The values that the op names, other than in `after` and in its regions.
    pub fn operands(&self) -> Vec<Value> {
        let mut all = Vec::new();
        match &self.kind {
            Kind::Constant { .. } | Kind::Global(_) | Kind::Execute | Kind::WaitAll => {}
            Kind::Integer { lhs, rhs, .. } | Kind::Compare { lhs, rhs, .. } => {
                all.extend([lhs, rhs]);
            }
            Kind::Select { condition, on_true, on_false } => {
                all.extend([condition, on_true, on_false]);
            }
            Kind::Convert { source: value, .. }
            | Kind::Dealloc(value)
            | Kind::Branch(Condition::Value(value) | Condition::Switch { selector: value, .. }) => {
                all.push(*value);
            }
            Kind::AffineMin(map)
            | Kind::AffineMax(map)
            | Kind::Branch(Condition::Set(AffineSet { map, .. })) => all.extend(&map.operands),
            Kind::Delinearize { linear, basis } => {
                all.push(*linear);
                dynamic(basis, &mut all);
            }
            Kind::Alloc { dynamic_sizes: values, .. }
            | Kind::Call { arguments: values, .. }
            | Kind::Other { operands: values, .. } => all.extend(values),
            Kind::View(View::Subview(window) | View::Reinterpret(window)) => {
                window.operands(&mut all);
            }
            Kind::View(View::Reshape { source, shape }) => all.extend([source, shape]),
            Kind::View(View::Expand { source, sizes, .. }) => {
                all.push(*source);
                dynamic(sizes, &mut all);
            }
            Kind::View(view) => all.push(view.source()),
            Kind::Dim { buffer, dimension } => all.extend([buffer, dimension]),
            Kind::Element { buffer, indices, map, stored } => {
                all.push(*buffer);
                all.extend(
                    indices.iter().chain(stored).chain(map.iter().flat_map(|m| &m.operands)),
                );
            }
            Kind::Copy { source, target } => all.extend([source, target]),
            Kind::Compute { ins, outs, captures, .. } => {
                all.extend(ins.iter().chain(outs).chain(captures));
            }
            Kind::For { bounds, inits } => {
                match bounds {
                    Bounds::Scf { lower, upper, step } => all.extend([lower, upper, step]),
                    Bounds::Affine { lower, upper, .. } => {
                        all.extend(lower.operands.iter().chain(&upper.operands));
                    }
                }
                all.extend(inits);
            }
            Kind::Parallel { lower, upper, steps, inits } => {
                all.extend([lower, upper, steps, inits].into_iter().flatten());
            }
            Kind::Dma { target, source } => {
                target.operands(&mut all);
                source.operands(&mut all);
            }
            Kind::Put { indices, source, destination, .. } => {
                all.extend(indices.iter().chain(destination));
                source.operands(&mut all);
            }
            Kind::Get { indices, target, .. } => {
                all.extend(indices);
                target.operands(&mut all);
            }
            Kind::Hierarchy { sizes, arguments, .. } => all.extend(sizes.iter().chain(arguments)),
        }
        all
    }
}
