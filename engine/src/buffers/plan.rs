//! Decides which buffer holds each value, and when each buffer is freed.

use rustc_hash::FxHashMap;
use shardcheck_ir::{Function, OpKind, Value};

pub(super) struct Plan {
    /// For each op: its operands, then what its regions use from outside.
    pub uses: Vec<Vec<Value>>,
    /// For each op: the buffers that nothing uses after it.
    pub frees: Vec<Vec<usize>>,
    pub buffer_count: usize,
    buffers: FxHashMap<Value, usize>,
}

impl Plan {
    pub fn new(function: &Function) -> Self {
        let ops = &function.body.ops;
        let uses: Vec<_> =
            ops.iter().map(|op| [&op.operands[..], &op.captures()].concat()).collect();
        // A reshape's result lives in the buffer of the value that was computed, and keeps it alive.
        let mut owners = Vec::from_iter(0..function.values.len());
        let mut last_uses = vec![0; function.values.len()];
        for (position, op) in ops.iter().enumerate() {
            if let OpKind::Reshape = op.kind {
                owners[op.results[0].index()] = owners[op.operands[0].index()];
            }
            uses[position]
                .iter()
                .chain(&op.results)
                .for_each(|value| last_uses[owners[value.index()]] = position);
        }
        function.body.returns.iter().for_each(|value| last_uses[owners[value.index()]] = ops.len());

        let mut buffers = FxHashMap::default();
        let mut ends = Vec::new();
        let mut dead: FxHashMap<_, Vec<usize>> = FxHashMap::default();
        let mut dying = vec![Vec::new(); ops.len() + 1];
        for (position, op) in ops.iter().enumerate() {
            for &result in
                op.results.iter().filter(|result| owners[result.index()] == result.index())
            {
                let class = function.ty(result).as_tensor().map(|ty| (ty.element, ty.elements()));
                let buffer = dead.get_mut(&class).and_then(Vec::pop).unwrap_or(ends.len());
                ends.resize(ends.len().max(buffer + 1), 0);
                ends[buffer] = last_uses[result.index()];
                buffers.insert(result, buffer);
                dying[ends[buffer]].extend(class.map(|_| (class, buffer)));
            }
            // Only now, since no kernel is known to work in place.
            dying[position]
                .drain(..)
                .for_each(|(class, buffer)| dead.entry(class).or_default().push(buffer));
        }
        let mut frees = vec![Vec::new(); ops.len() + 1];
        ends.iter().enumerate().for_each(|(buffer, &end)| frees[end].push(buffer));
        Self { uses, frees, buffer_count: ends.len(), buffers }
    }

    /// The buffer of a value that a kernel computes.
    pub fn buffer(&self, value: Value) -> Option<usize> {
        self.buffers.get(&value).copied()
    }
}
