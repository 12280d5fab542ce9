//! YAML files. `serde_yaml` is archived, so this module alone imports it.

use serde::Serialize;
use serde::de::DeserializeOwned;
use shardcheck_ir::Position;

use super::Source;
use crate::{Error, Result};

const MAX_BYTES: usize = 1 << 20;
/// The scanner takes time for every open bracket at every token, before any limit on depth applies.
const MAX_BRACKETS: usize = 4096;

/// An error points at its line, and a misspelt key or word gets the nearest valid one.
pub fn parse<T: DeserializeOwned>(source: &Source) -> Result<T> {
    if source.text.len() > MAX_BYTES || source.text.matches(['[', '{']).count() > MAX_BRACKETS {
        let limits = format!("{} MiB and {MAX_BRACKETS} pairs of brackets", MAX_BYTES >> 20);
        return Err(Error::content(
            &source.name,
            format!("this YAML is past the limit of {limits}"),
        ));
    }
    serde_yaml::from_str(source.text.trim_start_matches('\u{feff}')).map_err(|error| {
        let message = error.to_string();
        let Some(at) = error.location() else { return Error::content(&source.name, message) };
        let cause =
            message.replacen(&format!(" at line {} column {}", at.line(), at.column()), "", 1);
        let hint =
            nearest(&cause).map(|word| format!("; did you mean `{word}`?")).unwrap_or_default();
        source.error_at(
            Position { line: at.line() as u32, column: at.column() as u32 },
            &(cause + &hint),
        )
    })
}

pub fn to_string(value: &impl Serialize) -> Result<String> {
    serde_yaml::to_string(value).map_err(|error| Error::content("YAML", error))
}

/// `serde` says: unknown field `found`, expected one of `a`, `b`.
fn nearest(message: &str) -> Option<&str> {
    let (_, rest) =
        message.split_once("unknown field ").or(message.split_once("unknown variant "))?;
    let mut words = rest.split('`').skip(1).step_by(2);
    let found = words.next()?.to_lowercase();
    words.min_by_key(|word| strsim::damerau_levenshtein(&found, word))
}
