//! Bad input or usage: what keeps a command from reaching any verdict.

use std::fmt::Display;

/// A message for the user, complete with the place where there is one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Error(String);

impl Error {
    pub fn new(message: impl Into<String>) -> Self {
        Self(message.into())
    }

    /// `cause`, about a file or another named thing.
    pub fn about(subject: impl Display, cause: impl Display) -> Self {
        Self(format!("{subject}: {cause}"))
    }
}

pub type Result<T, E = Error> = std::result::Result<T, E>;
