//! Replaces ops, wherever they stand.

use std::collections::HashMap;
use std::mem::take;

use shardcheck_ir::{Function, Mesh, Module, Op, OpKind, Region, Value};

/// What an edit of one op may know and change.
pub(super) struct Rewriter<'a> {
    pub meshes: &'a [Mesh],
    /// The function's place in the module.
    pub index: usize,
    /// Without its body.
    pub function: &'a mut Function,
    /// Whether a new argument of the entry function could be used here.
    pub sees_entry: bool,
    /// Those of the function.
    pub arguments: Vec<Value>,
    in_loop: bool,
    substitutes: HashMap<Value, Value>,
}

impl Rewriter<'_> {
    /// Every use of one of `old` becomes a use of its counterpart.
    pub(super) fn substitute(&mut self, old: &[Value], new: &[Value]) {
        self.substitutes.extend(old.iter().copied().zip(new.iter().copied()));
    }

    /// Whether the op may be what makes a loop end.
    pub(super) fn may_count(&self, op: &Op) -> bool {
        let is_counter = |&value: &Value| {
            self.function
                .ty(value)
                .as_tensor()
                .is_some_and(|ty| ty.rank() == 0 && ty.element.integer_range().is_some())
        };
        self.in_loop && op.results.first().is_some_and(is_counter)
    }

    fn region(&mut self, region: &mut Region, edit: &mut Editor) {
        for mut op in take(&mut region.ops) {
            if let Some(replacement) = edit(self, &mut op) {
                region.ops.extend(replacement);
                continue;
            }
            let outer = (self.sees_entry, self.in_loop);
            self.sees_entry &= matches!(op.kind, OpKind::While | OpKind::If | OpKind::Case);
            self.in_loop |= op.kind == OpKind::While;
            // A reducer or a comparator means nothing once a part of it is gone.
            if op.kind.has_tensor_regions() || op.kind == OpKind::Map {
                op.regions.iter_mut().for_each(|inner| self.region(inner, edit));
            }
            (self.sees_entry, self.in_loop) = outer;
            region.ops.push(op);
        }
    }
}

/// Gives the ops that take this one's place, or `None` to keep it.
type Editor<'a> = dyn FnMut(&mut Rewriter, &mut Op) -> Option<Vec<Op>> + 'a;

pub(super) fn rewrite(module: &mut Module, edit: &mut Editor) -> Option<()> {
    let entry = module.entry()?.0 as usize;
    for (index, function) in module.functions.iter_mut().enumerate() {
        let mut body = take(&mut function.body);
        let mut rewriter = Rewriter {
            meshes: &module.meshes,
            index,
            function,
            sees_entry: index == entry,
            arguments: take(&mut body.arguments),
            in_loop: false,
            substitutes: HashMap::new(),
        };
        rewriter.region(&mut body, edit);
        body.arguments = rewriter.arguments;
        body.walk_uses_mut(&mut |value| {
            while let Some(&substitute) = rewriter.substitutes.get(value) {
                *value = substitute;
            }
        });
        function.body = body;
    }
    Some(())
}

pub(super) fn entry(module: &mut Module) -> Option<&mut Function> {
    let entry = module.entry()?;
    module.functions.get_mut(entry.0 as usize)
}

pub(super) fn remove_argument(function: &mut Function, index: usize) {
    function.body.arguments.remove(index);
    if index < function.argument_attributes.len() {
        function.argument_attributes.remove(index);
    }
}

pub(super) fn remove_result(function: &mut Function, index: usize) {
    function.body.returns.remove(index);
    function.results.remove(index);
}
