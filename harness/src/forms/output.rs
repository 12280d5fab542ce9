//! The forms that a compiler's output can have.

use std::str::FromStr;

use shardcheck_ir::{Layouts, MeshId, Module, Op, OpKind, PerDevice, Sharding};
use shardcheck_oracle::Cause;

use super::explicit;
use crate::Error;

/// What a compiler's output is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The program that each device runs, perhaps as one manual computation on global types.
    #[default]
    PerDevice,
    /// A program on global types, with every sharding decided and every collective written.
    Explicit,
}

impl FromStr for Form {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        match text {
            "per-device" => Ok(Self::PerDevice),
            "explicit" => Ok(Self::Explicit),
            _ => Err(Error::word(text, "a form of output; they are per-device and explicit")),
        }
    }
}

impl Form {
    /// Whether `output` has global types, and so says its layouts itself.
    pub(crate) fn is_global(self, output: &Module) -> bool {
        self == Self::Explicit || wrapper(output).is_some()
    }

    /// The per-device program of an `output` that [`is_global`](Self::is_global), for a program
    /// whose signature has the layouts `asked`.
    pub(crate) fn lower(self, output: &Module, asked: &Layouts) -> Result<PerDevice, Cause> {
        let mut output = output.clone();
        if self == Self::PerDevice {
            state_layouts(&mut output, asked);
        }
        explicit::lower(&output)
    }
}

/// The one manual computation of an entry function that has nothing else but constants.
fn wrapper(output: &Module) -> Option<&Op> {
    let ops = output.function(output.entry()?).body.ops.iter();
    let mut ops = ops.filter(|op| !matches!(op.kind, OpKind::Constant(_)));
    ops.next().filter(|op| matches!(op.kind, OpKind::ManualComputation(_)) && ops.next().is_none())
}

/// Writes the [`wrapper`]'s shardings on the arguments and results that have none.
fn state_layouts(output: &mut Module, asked: &Layouts) -> Option<()> {
    let op = wrapper(output)?.clone();
    let OpKind::ManualComputation(manual) = &op.kind else { return None };
    let entry = output.entry()?;
    let entry = &mut output.functions[entry.0 as usize];
    for (operand, sharding) in op.operands.iter().zip(&manual.in_shardings) {
        entry.values[operand.index()].sharding.get_or_insert_with(|| sharding.clone());
    }
    for (result, value) in entry.results.iter_mut().zip(&entry.body.returns) {
        result.sharding = result.sharding.take().or(entry.values[value.index()].sharding.clone());
    }
    // What passes it by is an unused argument or a constant, which can lie in any way.
    let uses = entry.use_counts();
    let mut adopt = |sharding: &mut Option<Sharding>, wanted: &Option<Sharding>| {
        if let (None, Some(wanted)) = (&sharding, wanted) {
            sharding.insert(wanted.clone()).mesh = MeshId(output.meshes.len() as u32);
            output.meshes.push(asked.meshes[wanted.mesh.0 as usize].clone());
        }
    };
    for (argument, wanted) in entry.body.arguments.iter().zip(&asked.arguments) {
        if uses[argument.index()] == 0 {
            adopt(&mut entry.values[argument.index()].sharding, wanted);
        }
    }
    entry
        .results
        .iter_mut()
        .zip(&asked.results)
        .for_each(|(it, wanted)| adopt(&mut it.sharding, wanted));
    Some(())
}
