//! A function whose body is being written anew.

use shardcheck_ir::{Builder, Function, Op, Origin};

pub(crate) struct Writer {
    pub function: Function,
    pub ops: Vec<Op>,
    pub origin: Origin,
}

impl Writer {
    pub fn new(function: Function) -> Self {
        Self { origin: function.origin, function, ops: Vec::new() }
    }
}

impl Builder for Writer {
    fn function(&self) -> &Function {
        &self.function
    }

    fn function_mut(&mut self) -> &mut Function {
        &mut self.function
    }

    fn ops(&mut self) -> &mut Vec<Op> {
        &mut self.ops
    }

    fn origin(&self) -> Origin {
        self.origin
    }
}
