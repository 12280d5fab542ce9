//! A program's inputs and outputs as flat lists of tensors.

use shardcheck_ir::{ElementType, Function, Literal, Module, TensorType, Type};

use crate::distributed::Distributed;
use crate::stop::{Cause, Stop};

/// The tensors that the entry function takes and gives. A tuple counts as its elements in
/// order, and a token as a tensor without elements.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Signature {
    pub arguments: Vec<TensorType>,
    pub results: Vec<TensorType>,
}

pub(crate) fn entry(module: &Module) -> Result<&Function, Stop> {
    let missing =
        || Stop::Inputs(Cause::unplaced("there is no @main, and not exactly one public function"));
    Ok(module.function(module.entry().ok_or_else(missing)?))
}

pub(crate) fn leaves(ty: &Type) -> Vec<TensorType> {
    match ty {
        Type::Tensor(tensor) => vec![tensor.clone()],
        Type::Tuple(parts) => parts.iter().flat_map(leaves).collect(),
        _ => vec![TensorType::new(&[0], ElementType::Bool)],
    }
}

pub(crate) fn pack(ty: &Type, leaves: &mut impl Iterator<Item = Distributed>) -> Distributed {
    match ty {
        Type::Tuple(parts) => {
            Distributed::tuple(parts.iter().map(|part| pack(part, leaves)).collect())
        }
        _ => leaves.next().expect("there is a value for each leaf"),
    }
}

pub(crate) fn unpack(values: &[Distributed], leaves: &mut Vec<Distributed>) {
    for value in values {
        match value.parts() {
            Some(parts) => unpack(parts, leaves),
            None => leaves.push(value.clone()),
        }
    }
}

impl Signature {
    pub fn of(module: &Module) -> Result<Self, Stop> {
        let function = entry(module)?;
        Ok(Self {
            arguments: function
                .body
                .arguments
                .iter()
                .flat_map(|&value| leaves(function.ty(value)))
                .collect(),
            results: function.results.iter().flat_map(|result| leaves(&result.ty)).collect(),
        })
    }

    pub(crate) fn accept(&self, inputs: &[Literal]) -> Result<(), Stop> {
        let mismatch = self.arguments.iter().zip(inputs).position(|(ty, input)| ty != input.ty());
        let message = match mismatch {
            Some(at) => format!(
                "input {at} is {}, and the program takes {}",
                inputs[at].ty(),
                self.arguments[at]
            ),
            None if inputs.len() == self.arguments.len() => return Ok(()),
            None => format!(
                "there are {} inputs, and the program takes {}",
                inputs.len(),
                self.arguments.len()
            ),
        };
        Err(Stop::Inputs(Cause::unplaced(message)))
    }
}
