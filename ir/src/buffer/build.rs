//! Builds a buffer program in code.

use std::mem;

use super::{Block, Bounds, Channel, Function, Kind, Op, Program, Type, Value, View};

/// Builds a program of one public function, op by op.
///
/// The common ops have a method each. Any other is made with [`Builder::op`], or with
/// [`Builder::block`] and [`Builder::push`] if it has regions or tokens. Types are the caller's to
/// get right. Each op's `line` is 0 unless [`Builder::set_line`] says otherwise; printing the
/// program and parsing it gives real ones.
#[derive(Default)]
pub struct Builder {
    program: Program,
    arguments: Vec<Value>,
    ops: Vec<Op>,
    line: u32,
}

impl Builder {
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the source line of the ops that follow.
    pub fn set_line(&mut self, line: u32) {
        self.line = line;
    }

    pub fn type_of(&self, value: Value) -> &Type {
        self.program.type_of(value)
    }

    /// Makes a value for a result or a token of an op that will be pushed.
    pub fn value(&mut self, ty: Type) -> Value {
        self.program.new_value(ty)
    }

    /// Adds an argument to the function.
    pub fn argument(&mut self, ty: Type) -> Value {
        let value = self.value(ty);
        self.arguments.push(value);
        value
    }

    pub fn channel(&mut self, channel: Channel) {
        self.program.channels.push(channel);
    }

    pub fn push(&mut self, op: Op) {
        self.ops.push(Op { line: self.line, ..op });
    }

    /// Appends an op with one result.
    pub fn op(&mut self, kind: Kind, ty: Type) -> Value {
        let result = self.value(ty);
        self.push(Op { results: vec![result], ..Op::new(kind) });
        result
    }

    /// Builds a region. `body` is given its arguments, and returns what it yields.
    pub fn block(
        &mut self,
        argument_types: &[Type],
        body: impl FnOnce(&mut Self, &[Value]) -> Vec<Value>,
    ) -> Block {
        let arguments: Vec<_> = argument_types.iter().map(|ty| self.value(ty.clone())).collect();
        let outer = mem::take(&mut self.ops);
        let line = self.line;
        let yields = body(self, &arguments);
        self.line = line;
        Block { arguments, ops: mem::replace(&mut self.ops, outer), yields }
    }

    /// A constant of type `index`.
    pub fn index(&mut self, value: i64) -> Value {
        self.op(Kind::Constant { literal: value.to_string(), integer: Some(value) }, Type::Index)
    }

    pub fn alloc(&mut self, ty: Type) -> Value {
        self.op(Kind::Alloc { dynamic_sizes: Vec::new(), stack: false }, ty)
    }

    pub fn dealloc(&mut self, buffer: Value) {
        self.push(Op::new(Kind::Dealloc(buffer)));
    }

    pub fn view(&mut self, view: View, ty: Type) -> Value {
        self.op(Kind::View(view), ty)
    }

    pub fn collapse(&mut self, source: Value, groups: Vec<Vec<usize>>, ty: Type) -> Value {
        self.view(View::Collapse { source, groups }, ty)
    }

    pub fn copy(&mut self, source: Value, target: Value) {
        self.push(Op::new(Kind::Copy { source, target }));
    }

    /// An op that reads all of `ins` and writes all of `outs`, such as `linalg.matmul`.
    pub fn compute(&mut self, name: &str, ins: &[Value], outs: &[Value]) {
        let name = name.to_owned();
        let ins = ins.to_vec();
        let outs = outs.to_vec();
        let body = String::new();
        let captures = Vec::new();
        self.push(Op::new(Kind::Compute { name, ins, outs, body, captures }));
    }

    /// An `scf.for` from 0 to `count`. `body` is given the induction variable.
    pub fn repeat(&mut self, count: i64, body: impl FnOnce(&mut Self, Value)) {
        let [lower, upper, step] = [0, count, 1].map(|bound| self.index(bound));
        let block = self.block(&[Type::Index], |builder, arguments| {
            body(builder, arguments[0]);
            Vec::new()
        });
        let kind = Kind::For { bounds: Bounds::Scf { lower, upper, step }, inits: Vec::new() };
        self.push(Op { regions: vec![block], ..Op::new(kind) });
    }

    /// Ends the function, which returns nothing, and gives it a name.
    pub fn finish(self, name: &str) -> Program {
        self.finish_returning(name, Vec::new())
    }

    /// Ends the function with a return of `results`.
    pub fn finish_returning(mut self, name: &str, results: Vec<Value>) -> Program {
        let result_types = results.iter().map(|&result| self.type_of(result).clone()).collect();
        self.program.functions.push(Function {
            name: name.to_owned(),
            public: true,
            body: Block { arguments: self.arguments, ops: self.ops, yields: results },
            defined: true,
            result_types,
            line: 0,
            attributes: String::new(),
            argument_attributes: Vec::new(),
        });
        self.program
    }
}
