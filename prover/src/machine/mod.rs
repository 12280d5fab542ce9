//! Walks a program once, for all devices together, and gives each value its claims.

mod assume;
mod collective;
mod contraction;
mod control;
mod elementwise;
mod entry;
mod indexing;
mod induction;
mod invariant;
mod layout;
mod movement;
mod opaque;
mod promise;
mod reduction;
mod regions;
mod scatter;
mod top_k;
mod windows;

use std::rc::Rc;

use rustc_hash::FxHashMap;
use shardcheck_ir::ops::Collective;
use shardcheck_ir::{
    BatchSlices, ElementType, Function, Literal, Module, Op, OpKind, Region, Type, Value,
};

use crate::affine::{Int, Ints};
use crate::algebra::{Algebra, Side};
use crate::conclusion::Mention;
use crate::devices::Processes;
use crate::stop::Stop;
use crate::tensor::Tensor;
pub use assume::{Search, Test};
pub use entry::Doubt;

/// How deep calls and regions may nest, which bounds the stack.
const MAX_DEPTH: usize = 64;

/// What a value is on all devices. A future is the value that it will give.
#[derive(Clone, Debug)]
enum Held {
    Tensor(Tensor),
    Tuple(Rc<[Held]>),
    Token,
}

impl Held {
    fn leaves(&self, into: &mut Vec<Tensor>) {
        match self {
            Self::Tensor(tensor) => into.push(tensor.clone()),
            Self::Tuple(parts) => parts.iter().for_each(|part| part.leaves(into)),
            Self::Token => {}
        }
    }

    /// A value of this type, made of the next of `leaves`.
    fn assemble(ty: &Type, leaves: &mut impl Iterator<Item = Tensor>) -> Result<Self, Stop> {
        match ty {
            Type::Tensor(_) => {
                leaves.next().map(Self::Tensor).ok_or(Stop::IllFormed("has too few results"))
            }
            Type::Tuple(parts) => parts
                .iter()
                .map(|part| Self::assemble(part, leaves))
                .collect::<Result<_, _>>()
                .map(Self::Tuple),
            Type::Future(value) => Self::assemble(value, leaves),
            Type::Token => Ok(Self::Token),
            Type::Opaque(_) => Err(Stop::Unsupported("has a dynamic or foreign type")),
        }
    }
}

fn leaves(values: &[Held]) -> Vec<Tensor> {
    let mut tensors = Vec::new();
    values.iter().for_each(|value| value.leaves(&mut tensors));
    tensors
}

fn leaf_types<'t>(types: impl IntoIterator<Item = &'t Type>) -> Vec<&'t shardcheck_ir::TensorType> {
    let of = |ty: &'t Type| match ty {
        Type::Tensor(tensor) => vec![tensor],
        Type::Tuple(parts) => leaf_types(parts),
        Type::Future(value) => leaf_types([&**value]),
        _ => Vec::new(),
    };
    types.into_iter().flat_map(of).collect()
}

/// An op where it stands.
#[derive(Clone, Copy)]
pub struct Step<'m> {
    pub module: &'m Module,
    pub function: &'m Function,
    pub op: &'m Op,
    pub side: Side,
}

impl<'m> Step<'m> {
    pub fn mention(&self) -> Mention {
        let line = self.op.origin.location.and_then(|it| self.module.locations.source_line(it));
        Mention {
            name: self.function.op_name(self.op),
            kind: self.op.kind.name().into(),
            position: self.op.origin.position,
            traced_from: line.map(|line| format!("{}:{}", line.file, line.line)),
            is_per_device: self.side == Side::Devices,
        }
    }

    /// Whether it compares numbers, or tests them for zero.
    pub fn is_test(&self) -> bool {
        matches!(self.op.kind, OpKind::Compare { .. } | OpKind::Convert)
            && self.result_element(0) == ElementType::Bool
    }

    fn element(&self, value: Value) -> ElementType {
        self.function.ty(value).as_tensor().map_or(ElementType::Bool, |ty| ty.element)
    }

    fn operand_element(&self, which: usize) -> ElementType {
        self.element(self.op.operands[which])
    }

    fn result_element(&self, which: usize) -> ElementType {
        self.element(self.op.results[which])
    }

    fn result_types(&self) -> impl Iterator<Item = &'m Type> + use<'m> {
        let function = self.function;
        self.op.results.iter().map(move |&value| function.ty(value))
    }

    fn assemble(&self, tensors: Vec<Tensor>) -> Result<Vec<Held>, Stop> {
        let mut tensors = tensors.into_iter();
        self.result_types().map(|ty| Held::assemble(ty, &mut tensors)).collect()
    }
}

struct Frame<'m> {
    function: &'m Function,
    values: Vec<Option<Held>>,
}

impl<'m> Frame<'m> {
    fn new(function: &'m Function) -> Self {
        Self { function, values: vec![None; function.values.len()] }
    }

    fn get(&self, values: &[Value]) -> Result<Vec<Held>, Stop> {
        let get = |value: &Value| {
            self.values[value.index()]
                .clone()
                .ok_or(Stop::IllFormed("uses a value before it exists"))
        };
        values.iter().map(get).collect()
    }

    fn set(&mut self, values: &[Value], held: Vec<Held>) {
        values.iter().zip(held).for_each(|(value, held)| self.values[value.index()] = Some(held));
    }
}

/// What holds of the region being walked.
#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    /// It is in a manual computation of the source.
    is_manual: bool,
    /// Whether it runs, or how often, depends on data or on the device.
    is_conditional: bool,
    /// Some devices may run it while others do not.
    is_divergent: bool,
}

/// How closely a walk follows the programs.
#[derive(Clone, Copy)]
pub struct Plan {
    /// The longest loop that is unrolled.
    pub max_turns: usize,
    /// Only then do a convolution's zeros keep their products, which an infinite weight makes NaN.
    /// That is more than the reals ask for, and at size it takes too many boxes.
    pub is_small: bool,
}

pub struct Machine<'m> {
    pub algebra: Algebra,
    /// Every op followed so far. The algebra knows them by their place here.
    pub steps: Vec<Step<'m>>,
    module: &'m Module,
    processes: Processes,
    /// The sizes of the mesh's axes, which tables by device tend to have as digits.
    device_digits: Ints,
    pub plan: Plan,
    context: Context,
    literals: FxHashMap<&'m Literal, Tensor>,
    groups: FxHashMap<Collective, Rc<collective::Groups>>,
    placements: layout::Placements,
    loops: Vec<induction::Loop>,
    /// The source's functions of slices, by their text. A compiler drops what says how they batch.
    functions: FxHashMap<String, Vec<(BatchSlices, bool)>>,
    /// What the source promises of indices.
    promises: Vec<(promise::Promise, u32)>,
    /// The steps with side effects, in each program.
    effects: [Vec<u32>; 2],
    fingerprints: FxHashMap<String, usize>,
    /// Such a loop may never end, even if nothing reads its results.
    pub has_unproved_loop: bool,
    /// Whether XLA reads an op otherwise than the specification: it drops all of a scatter's window
    /// that is partly out of bounds, and skips the padding of a reduction's.
    pub has_two_readings: bool,
    /// The k and the row's length of each top-k of the per-device program.
    taken_on_devices: Vec<(usize, usize)>,
    /// With it, a step that is lost may be tested instead.
    pub search: Option<Search<'m>>,
}

impl<'m> Machine<'m> {
    fn devices(&self) -> Int {
        self.processes.count() as Int
    }

    /// A shape on each device, with the devices before it.
    fn spread(&self, shape: &[usize]) -> Ints {
        [self.devices()].into_iter().chain(shape.iter().map(|&length| length as Int)).collect()
    }

    fn result_shape(&self, step: Step, which: usize) -> Ints {
        self.spread(step.function.ty(step.op.results[which]).shape())
    }

    fn region(
        &mut self,
        frame: &mut Frame<'m>,
        region: &'m Region,
        arguments: Vec<Held>,
        context: Context,
    ) -> Result<Vec<Held>, Stop> {
        if self.context.depth >= MAX_DEPTH {
            return Err(Stop::Unsupported("lies too deep in calls and regions"));
        }
        let outer = self.context;
        self.context = Context { depth: outer.depth + 1, ..context };
        let around = self.algebra.step;
        frame.set(&region.arguments, arguments);
        for op in &region.ops {
            let step =
                Step { module: self.module, function: frame.function, op, side: self.algebra.side };
            self.algebra.step = self.steps.len() as u32;
            self.steps.push(step);
            self.algebra.budget.spend(1)?;
            let results = self.op(step, frame)?;
            frame.set(&op.results, results);
            if step.side == Side::Devices {
                self.assume(step, frame)?;
            }
        }
        if self.algebra.side == Side::Source && !self.context.is_manual {
            self.remember(frame, region)?;
        }
        self.context = outer;
        self.algebra.step = around;
        frame.get(&region.returns)
    }

    fn call(&mut self, function: &'m Function, arguments: Vec<Held>) -> Result<Vec<Held>, Stop> {
        self.region(&mut Frame::new(function), &function.body, arguments, self.context)
    }

    fn op(&mut self, step: Step<'m>, frame: &mut Frame<'m>) -> Result<Vec<Held>, Stop> {
        let op = step.op;
        let operands = frame.get(&op.operands)?;
        if step.result_types().any(Type::is_opaque) {
            return Err(Stop::Unsupported("has a dynamic or foreign type"));
        }
        let is_symbol = matches!(op.kind, OpKind::CustomCall(_) | OpKind::Unknown { .. });
        if !is_symbol && op.unmodelled_attribute().is_some() && !op.kind.is_elementwise() {
            return Err(Stop::Unsupported("has an attribute that is not understood"));
        }
        let in_source = step.side == Side::Source;
        match &op.kind {
            OpKind::Tuple => Ok(vec![Held::Tuple(operands.into())]),
            OpKind::GetTupleElement { index } => match &operands[..] {
                [Held::Tuple(parts)] if *index < parts.len() => Ok(vec![parts[*index].clone()]),
                _ => Err(Stop::IllFormed("takes no tuple")),
            },
            OpKind::AfterAll => Ok(vec![Held::Token]),
            OpKind::ShardingGroup { .. } => Ok(Vec::new()),
            OpKind::OptimizationBarrier | OpKind::PropagationBarrier { .. } => Ok(operands),
            OpKind::AsyncDone => step.assemble(leaves(&operands)),
            OpKind::ShardingConstraint | OpKind::Reshard | OpKind::SdyCollective(_)
                if in_source =>
            {
                Ok(operands)
            }
            OpKind::Call { callee } | OpKind::Composite { decomposition: callee, .. } => {
                self.call(self.module.function(*callee), operands)
            }
            OpKind::NamedComputation { .. } | OpKind::AsyncStart => {
                let results = self.region(frame, &op.regions[0], operands, self.context)?;
                step.assemble(leaves(&results))
            }
            OpKind::While => self.repeat(step, frame, operands),
            OpKind::If | OpKind::Case => self.branch(step, frame, &leaves(&operands)[0]),
            OpKind::ManualComputation(manual) if in_source => {
                self.manual_computation(step, manual, frame, operands)
            }
            _ => {
                let results = self.compute(step, frame, &leaves(&operands))?;
                let moves = matches!(
                    op.kind,
                    OpKind::Reshape
                        | OpKind::Transpose { .. }
                        | OpKind::BroadcastInDim { .. }
                        | OpKind::Slice(_)
                );
                // A value gets its name where it is whole, before any op reads a part of it.
                for result in results.iter().filter(|_| in_source && !moves) {
                    self.algebra.sealed(result)?;
                }
                step.assemble(results)
            }
        }
    }

    fn compute(
        &mut self,
        step: Step<'m>,
        frame: &Frame<'m>,
        operands: &[Tensor],
    ) -> Result<Vec<Tensor>, Stop> {
        use OpKind::*;
        let one = |result: Result<Tensor, Stop>| Ok(vec![result?]);
        match &step.op.kind {
            Unary(_)
            | Binary(_)
            | Fma
            | Compare { .. }
            | Select
            | Clamp
            | Convert
            | ReducePrecision { .. }
            | Map => one(self.elementwise(step, frame, operands)),
            Constant(literal) => one(self.literal(literal)),
            Iota { .. } | GetDimensionSize { .. } | PartitionId | ReplicaId => {
                one(self.count(step, operands))
            }
            BroadcastInDim { .. }
            | Reshape
            | Transpose { .. }
            | Reverse { .. }
            | Slice(_)
            | Pad(_)
            | Concatenate { .. } => one(self.movement(step, operands)),
            DynamicSlice => one(self.dynamic_slice(step, operands)),
            DynamicUpdateSlice => one(self.dynamic_update_slice(step, operands)),
            Gather(gather) => one(self.gather(step, gather, operands)),
            Scatter(scatter) => self.scatter(step, scatter, frame, operands),
            Dot(dot) => one(self.dot(step, dot, operands)),
            RaggedDot(ragged) if contraction::is_plain(ragged, operands) => {
                one(self.ragged_dot(step, ragged, operands))
            }
            Convolution(convolution) => one(self.convolution(step, convolution, operands)),
            Reduce { dimensions } => self.reduce(step, dimensions, frame, operands),
            ReduceWindow { window } => self.reduce_window(step, window, frame, operands),
            SelectAndScatter { window } => {
                one(self.select_and_scatter(step, window, frame, operands))
            }
            Collective(collective) => self.collective(step, collective, frame, operands),
            BitcastConvert
            | Sort { .. }
            | TopK { .. }
            | Cholesky { .. }
            | TriangularSolve(_)
            | Fft { .. }
            | BatchNorm { .. }
            | RngBitGenerator { .. }
            | RaggedDot(_)
            | Dynamic(_)
            | CustomCall(_)
            | Unknown { .. } => self.opaque(step, frame, operands),
            _ => Err(Stop::Unsupported("is not followed by the prover")),
        }
    }
}
