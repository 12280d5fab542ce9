//! What changed between the baseline and the runs.

use std::collections::BTreeSet;

use crate::{Case, Record, Report, Signature, Standing, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Change {
    Regressed,
    NewlyFailing,
    NewFinding,
    Mended,
    NotSeenAgain,
}

/// One line of "what changed".
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct News {
    pub change: Change,
    verdict: Verdict,
    pub subject: String,
    pub target: String,
    pub detail: String,
}

impl Change {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::Regressed => "regressed",
            Self::NewlyFailing => "newly failing",
            Self::NewFinding => "new finding",
            Self::Mended => "mended",
            Self::NotSeenAgain => "not seen again",
        }
    }

    pub(crate) fn is_bad(self) -> bool {
        self <= Self::NewFinding
    }
}

fn has_signature(records: &[&Record], signature: &Signature) -> bool {
    records.iter().any(|record| {
        record.known.contains_key(signature)
            || record.findings.iter().any(|finding| finding.signature == *signature)
    })
}

impl Report {
    /// Whether a case regressed or newly fails, or a finding is new.
    pub fn has_bad_news(&self) -> bool {
        self.news().iter().any(|news| news.change.is_bad())
    }

    /// The worst first.
    pub(crate) fn news(&self) -> BTreeSet<News> {
        let cases =
            self.cases().into_values().filter_map(|(record, case)| self.case_news(record, case));
        let gone = self.campaigns().flat_map(|record| self.not_seen_again(record));
        cases.chain(self.new_findings()).chain(gone).collect()
    }

    /// A compiler is compared with itself in the baseline: in the same release if that is there.
    fn earlier(&self, record: &Record) -> Vec<&Record> {
        let same: Vec<_> =
            self.baseline.iter().filter(|old| old.label() == record.label()).collect();
        if same.is_empty() {
            self.baseline.iter().filter(|old| old.compiler() == record.compiler()).collect()
        } else {
            same
        }
    }

    fn case_news(&self, record: &Record, case: &Case) -> Option<News> {
        let before = self.earlier(record).into_iter().rev().find_map(|old| {
            let same = old.cases.iter().find(|other| other.name == case.name)?;
            Some((old, same.verdict?, same.fails()))
        });
        let verdict = case.verdict?;
        let failed = before.map(|(.., failed)| failed);
        let change = match case.standing {
            Standing::Regressed => Change::Regressed,
            Standing::Mended => Change::Mended,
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
        Some(News { change, verdict, subject: case.name.clone(), target: record.label(), detail })
    }

    fn new_findings(&self) -> impl Iterator<Item = News> {
        let merged = self.merged().into_iter();
        let new =
            merged.filter(|it| !has_signature(&self.earlier(it.record), &it.finding.signature));
        new.map(|it| News {
            change: Change::NewFinding,
            verdict: it.finding.verdict,
            subject: it.finding.signature.to_string(),
            target: it.record.label(),
            detail: format!("in {} of the programs", it.count),
        })
    }

    fn not_seen_again(&self, record: &Record) -> Vec<News> {
        let now: Vec<_> = self.records().filter(|other| other.label() == record.label()).collect();
        let old = self.earlier(record).into_iter().flat_map(|old| &old.findings);
        old.filter(|finding| !has_signature(&now, &finding.signature))
            .map(|finding| News {
                change: Change::NotSeenAgain,
                verdict: finding.verdict,
                subject: finding.signature.to_string(),
                target: record.label(),
                detail: "no program showed it, which does not prove it mended".into(),
            })
            .collect()
    }
}
