//! Finds the two neighbouring releases between which a verdict changes.

use crate::Result;
use crate::check::Verdict;

/// What a search over releases found. Releases are given by their place in the list.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Bisection {
    /// The verdicts of these two differ, and every release between them is inconclusive.
    Changes(usize, usize),
    /// These are the first and the last release to give a verdict, and it is the same one.
    Same(usize, usize),
    /// Every release is inconclusive.
    Unknown,
}

/// Searches `count` releases, asking `verdict` about each at most once. An inconclusive release
/// is skipped. If the verdict changes more than once, this finds one place at which the first
/// release's verdict ends.
pub fn bisect(
    count: usize,
    mut verdict: impl FnMut(usize) -> Result<Verdict>,
) -> Result<Bisection> {
    let mut left: Vec<usize> = (0..count).collect();
    // Takes releases out of `left`, from the place that `pick` chooses, until one gives a verdict.
    let mut probe = |left: &mut Vec<usize>, pick: fn(usize) -> usize| {
        while !left.is_empty() {
            let release = left.remove(pick(left.len()));
            match verdict(release)? {
                Verdict::Inconclusive => {}
                found => return Ok(Some((release, found))),
            }
        }
        Ok(None)
    };
    let Some((mut before, old)) = probe(&mut left, |_| 0)? else { return Ok(Bisection::Unknown) };
    let (mut after, new) = probe(&mut left, |count| count - 1)?.unwrap_or((before, old));
    if old == new {
        return Ok(Bisection::Same(before, after));
    }
    while let Some((middle, found)) = probe(&mut left, |count| count / 2)? {
        *(if found == old { &mut before } else { &mut after }) = middle;
        left.retain(|release| (before..after).contains(release));
    }
    Ok(Bisection::Changes(before, after))
}

#[cfg(test)]
mod tests {
    use super::{Bisection, Verdict, bisect};

    fn search(history: &str) -> Bisection {
        let verdict = |release: usize| match history.as_bytes()[release] {
            b'a' => Ok(Verdict::Agree),
            b'w' => Ok(Verdict::WrongResult),
            _ => Ok(Verdict::Inconclusive),
        };
        bisect(history.len(), verdict).unwrap()
    }

    #[test]
    fn releases_that_cannot_read_the_program_are_skipped() {
        assert_eq!(search("wwwwwaa"), Bisection::Changes(4, 5));
        assert_eq!(search("?ww???aa?"), Bisection::Changes(2, 6));
        assert_eq!(search("?aa?"), Bisection::Same(1, 2));
        assert_eq!(search("??"), Bisection::Unknown);
    }
}
