//! What the engine cannot compile.

use shardcheck_ir::Position;

/// Everything in a valid program that the engine has no way to compile, with its place.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", causes.iter().map(|(at, cause)| format!("{at}: {cause}")).collect::<Vec<_>>().join("\n"))]
#[non_exhaustive]
pub struct Unsupported {
    pub causes: Vec<(Position, String)>,
}

impl Unsupported {
    pub(crate) fn at(position: Position, cause: impl Into<String>) -> Self {
        Self { causes: vec![(position, cause.into())] }
    }
}
