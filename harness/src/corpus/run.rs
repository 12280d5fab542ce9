//! What the run of one expectation gave.

use crate::check::Verdict;

pub(super) struct Run {
    pub verdict: Verdict,
    /// Each expectation beside the verdict that does not hold.
    pub unmet: Vec<String>,
    pub record: shardcheck_reports::Case,
}

pub(super) fn command(words: &[impl AsRef<str>]) -> String {
    let words = ["shardcheck"].into_iter().chain(words.iter().map(AsRef::as_ref));
    shlex::try_join(words).unwrap_or_default()
}
