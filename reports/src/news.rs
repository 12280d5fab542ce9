//! What changed between the baseline and the runs, and what is still wrong.

use std::collections::BTreeSet;

use crate::headline::State;
use crate::{Case, Finding, Record, Report, Signature, Standing, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Regressed,
    NewlyFailing,
    NewFinding,
    Unreduced,
    StillThere,
    NotRunAgain,
    Mended,
}

/// One line of "what changed".
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct News {
    pub change: Change,
    verdict: Option<Verdict>,
    pub subject: String,
    pub target: String,
    /// The target without its release.
    pub compiler: String,
    pub detail: String,
}

impl Change {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::NewlyFailing => "newly failing",
            Self::NewFinding => "new finding",
            Self::Unreduced => "unreduced finding",
            Self::StillThere => "still there",
            Self::NotRunAgain => "not run again",
            Self::Mended => "mended",
        }
    }

    /// As it reads after a number.
    pub(crate) fn label_after(self, count: &usize) -> &'static str {
        match self {
            Self::NewFinding if *count > 1 => "new findings",
            Self::Unreduced if *count > 1 => "unreduced findings",
            _ => self.label(),
        }
    }

    pub(crate) fn state(self) -> State {
        match self {
            Self::Mended => State::Good,
            Self::NotRunAgain => State::Incomplete,
            _ => State::Bad,
        }
    }

    /// Such as "2 cases regressed".
    pub(crate) fn counted(self, count: usize) -> String {
        let (s, label) = (if count == 1 { "" } else { "s" }, self.label_after(&count));
        match self {
            Self::Regressed | Self::NewlyFailing => format!("{count} case{s} {label}"),
            Self::StillThere | Self::NotRunAgain => format!("{count} finding{s} {label}"),
            Self::NewFinding | Self::Unreduced | Self::Mended => format!("{count} {label}"),
        }
    }
}

impl News {
    fn of(change: Change, record: &Record, finding: &Finding, detail: String) -> Self {
        let subject = finding.signature.to_string();
        let [target, compiler] = [record.label(), record.compiler()];
        Self { change, verdict: Some(finding.verdict), subject, target, compiler, detail }
    }
}

fn has_found(record: &Record, signature: &Signature) -> bool {
    record.findings.iter().any(|finding| finding.signature == *signature)
}

impl Report {
    /// Whether a case regressed or newly fails, or a finding is neither mended nor in the corpus.
    pub fn has_bad_news(&self) -> bool {
        self.news().iter().any(|news| news.change != Change::Mended)
    }

    /// The worst first.
    pub(crate) fn news(&self) -> BTreeSet<News> {
        let cases = self.cases().into_values();
        let mut news =
            BTreeSet::from_iter(cases.filter_map(|(record, case)| self.case_news(record, case)));
        for merged in self.merged() {
            let mut earlier = merged.record.counterparts(&self.baseline).into_iter();
            let is_old = merged.finding.seed.is_some()
                || earlier.any(|old| has_found(old, &merged.finding.signature));
            let change = if is_old { Change::StillThere } else { Change::NewFinding };
            let detail = match merged.count {
                0 => "in the program of an earlier run".into(),
                count => format!("in {count} of the programs"),
            };
            news.insert(News::of(change, merged.record, merged.finding, detail));
        }
        for (position, old) in self.baseline.iter().enumerate() {
            let between = Vec::from_iter(
                self.baseline[position + 1..].iter().filter(|it| it.label() == old.label()),
            );
            news.extend(fates(old, &between, &old.counterparts(self.campaigns()), true));
        }
        for (position, (_, old)) in self.runs.iter().enumerate() {
            news.extend(fates(
                old,
                &[],
                &Vec::from_iter(self.later_in_its_directory(position)),
                false,
            ));
        }
        news
    }

    fn case_news(&self, record: &Record, case: &Case) -> Option<News> {
        let before = record.counterparts(&self.baseline).into_iter().rev().find_map(|old| {
            let same = old.cases.iter().find(|other| other.name == case.name)?;
            Some((old, same.verdict?, same.fails()))
        });
        let verdict = case.verdict?;
        let failed = before.map(|(.., failed)| failed);
        let change = match case.standing {
            Standing::Regressed => Change::Regressed,
            Standing::Mended => Change::Mended,
            _ if case.flaky => return None,
            _ if case.fails() && failed == Some(false) => Change::NewlyFailing,
            _ if verdict == Verdict::Agree && failed == Some(true) => Change::Mended,
            _ => return None,
        };
        let detail = match before.filter(|&(_, was, _)| was != verdict) {
            _ if !case.detail.is_empty() => case.detail.clone(),
            Some((old, was, _)) => format!("{verdict}; it was {was} on {}", old.label()),
            None => {
                let expected = case.expected.map_or("nothing".into(), |it| it.to_string());
                format!("{verdict}; the corpus expects {expected}")
            }
        };
        Some(News {
            change,
            verdict: Some(verdict),
            subject: case.name.clone(),
            target: record.label(),
            compiler: record.compiler(),
            detail,
        })
    }
}

/// What became of the findings of `old` that the runs of `now` do not have. The runs `between`
/// have had their own report.
fn fates(old: &Record, between: &[&Record], now: &[&Record], is_baseline: bool) -> Vec<News> {
    let mut news = Vec::new();
    for finding in &old.findings {
        let is_told =
            |new: &&Record| has_found(new, &finding.signature) || new.owns(&finding.signature);
        let settles = |new: &&Record| new.settles(old, finding);
        if now.iter().any(is_told) || between.iter().any(settles) {
            continue;
        }
        if now.iter().any(settles) {
            news.push(News::of(
                Change::Mended,
                old,
                finding,
                "its program no longer shows it".into(),
            ));
        } else if is_baseline {
            let detail =
                "no program showed it, and its own was not run again; `fuzz --baseline` does that";
            news.push(News::of(Change::NotRunAgain, old, finding, detail.into()));
        }
    }
    for unreduced in &old.unreduced {
        if !between.iter().chain(now).any(|new| new.has_rechecked(&unreduced.program)) {
            news.push(News {
                change: Change::Unreduced,
                verdict: None,
                subject: unreduced.file.clone(),
                target: old.label(),
                compiler: old.compiler(),
                detail: "the campaign ended before it had a name".into(),
            });
        }
    }
    news
}
