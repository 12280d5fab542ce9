//! Many run records as one picture.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::{Case, Finding, Record, Standing};

/// Runs, each under the name of its directory, and the earlier runs to compare them with.
pub struct Report {
    pub(crate) runs: Vec<(String, Record)>,
    pub(crate) baseline: Vec<Record>,
    /// What could not be read, and why.
    pub(crate) damaged: Vec<(String, String)>,
}

/// A campaign's finding or a case that fails, in the form that they share.
pub(crate) struct Exhibit<'a> {
    pub subject: &'a str,
    pub title: &'a str,
    pub target: String,
    pub verdict: &'a str,
    /// How many generated programs showed it; `None` for a case.
    pub count: Option<u64>,
    pub program: &'a str,
    pub outcome: &'a Value,
    pub graph: &'a Value,
    pub command: &'a str,
    /// Where that command is run.
    pub directory: Option<&'a str>,
}

/// The run and the finding that stand for a signature, and how many programs showed it.
type Merged<'a> = (&'a (String, Record), &'a Finding, u64);

/// The totals of one day's runs.
#[derive(Default)]
pub(crate) struct Night {
    pub programs: u64,
    pub findings: usize,
    pub failing_cases: usize,
}

/// A verdict's place in a list. Nothing else would show a wrong result, while a crash shows itself.
pub(crate) fn rank(verdict: &str) -> usize {
    let order = ["wrong-result", "race", "deadlock", "crash", "timeout"];
    order.iter().position(|&known| known == verdict).unwrap_or(order.len())
}

impl Record {
    /// The target without its release.
    pub(crate) fn compiler(&self) -> &str {
        self.target
            .split_once('@')
            .filter(|_| self.target_version.is_some())
            .map_or(&self.target, |(compiler, _)| compiler)
    }

    /// The target with its release, however it was named.
    pub(crate) fn label(&self) -> String {
        self.target_version
            .as_ref()
            .map_or(self.target.clone(), |release| format!("{}@{release}", self.compiler()))
    }

    /// The day on which it started, in UTC.
    pub(crate) fn day(&self) -> String {
        let started = jiff::Timestamp::from_second(self.started as i64).unwrap_or_default();
        started.strftime("%Y-%m-%d").to_string()
    }
}

impl Case {
    pub(crate) fn fails(&self) -> bool {
        self.verdict.as_deref().is_some_and(|verdict| !matches!(verdict, "agree" | "inconclusive"))
    }
}

impl Report {
    pub fn new(mut runs: Vec<(String, Record)>, mut baseline: Vec<Record>) -> Self {
        runs.sort_by_key(|(_, record)| record.started);
        baseline.sort_by_key(|record| record.started);
        Self { runs, baseline, damaged: Vec::new() }
    }

    /// Names a record that could not be read, so that its absence is not taken for good news.
    pub fn add_damaged(&mut self, name: String, cause: String) {
        self.damaged.push((name, cause));
    }

    /// Each target and signature once, with all counts added up. The earliest program of a
    /// campaign stands for it, so that shards give what the whole campaign would.
    pub fn findings(&self) -> Vec<(String, Finding)> {
        let merged = self.merged().into_iter();
        merged
            .map(|((target, _), (_, finding, count))| {
                (target, Finding { count, ..finding.clone() })
            })
            .collect()
    }

    pub(crate) fn merged(&self) -> BTreeMap<(String, &str), Merged<'_>> {
        let mut merged = BTreeMap::new();
        for (run, finding) in self
            .runs
            .iter()
            .flat_map(|run| run.1.findings.iter().map(move |finding| (run, finding)))
        {
            let (first_run, first, count) =
                merged.entry((run.1.label(), &*finding.signature)).or_insert((run, finding, 0u64));
            *count = count.saturating_add(finding.count);
            if (!finding.reduced, finding.index) < (!first.reduced, first.index) {
                (*first_run, *first) = (run, finding);
            }
        }
        merged
    }

    pub(crate) fn has_baseline(&self) -> bool {
        !self.baseline.is_empty()
    }

    pub(crate) fn records(&self) -> impl Iterator<Item = &Record> {
        self.runs.iter().map(|(_, record)| record)
    }

    /// The latest outcome of each case on each target.
    pub(crate) fn cases(&self) -> BTreeMap<(&str, String), (&Record, &Case)> {
        latest_cases(self.records())
    }

    /// The baseline's too, under a target that the runs do not have.
    pub(crate) fn cases_with_baseline(&self) -> BTreeMap<(&str, String), (&Record, &Case)> {
        latest_cases(self.baseline.iter().chain(self.records()))
    }

    /// The gravest first.
    pub(crate) fn exhibits(&self) -> Vec<Exhibit<'_>> {
        let findings =
            self.merged().into_iter().map(|((target, subject), (run, finding, count))| Exhibit {
                subject,
                title: "",
                target,
                verdict: &finding.verdict,
                count: Some(count),
                program: &finding.program,
                outcome: &finding.outcome,
                graph: &Value::Null,
                command: &finding.command,
                directory: Some(&run.0),
            });
        let failing = self
            .cases()
            .into_iter()
            .filter(|(_, (_, case))| case.fails() || case.standing == Standing::Regressed);
        let cases = failing.map(|((subject, target), (_, case))| Exhibit {
            subject,
            title: &case.title,
            target,
            verdict: case.verdict.as_deref().unwrap_or_default(),
            count: None,
            program: &case.program,
            outcome: &case.outcome,
            graph: &case.graph,
            command: &case.command,
            directory: None,
        });
        let mut exhibits: Vec<_> = findings.chain(cases).collect();
        exhibits.sort_by_key(|exhibit| rank(exhibit.verdict));
        exhibits
    }

    /// By day, the baseline's included.
    pub(crate) fn nights(&self) -> BTreeMap<String, Night> {
        let mut days = BTreeMap::<_, Vec<_>>::new();
        self.baseline
            .iter()
            .chain(self.records())
            .for_each(|record| days.entry(record.day()).or_default().push(record));
        let night = |records: Vec<&Record>| Night {
            programs: records.iter().fold(0, |sum, record| sum.saturating_add(record.programs)),
            findings: records
                .iter()
                .flat_map(|record| {
                    record.findings.iter().map(|finding| (record.label(), &finding.signature))
                })
                .collect::<BTreeSet<_>>()
                .len(),
            failing_cases: latest_cases(records.into_iter())
                .values()
                .filter(|(_, case)| case.fails())
                .count(),
        };
        days.into_iter().map(|(day, records)| (day, night(records))).collect()
    }

    /// One sentence of totals.
    pub(crate) fn totals(&self) -> String {
        let campaigns = self.records().filter(|record| record.campaign.is_some());
        let (programs, inconclusive) = campaigns.fold((0u64, 0u64), |sums, record| {
            (sums.0.saturating_add(record.programs), sums.1.saturating_add(record.inconclusive))
        });
        let cases = self.cases();
        let count = |standing| cases.values().filter(|(_, case)| case.standing == standing).count();
        format!(
            "Runs: {}. Generated programs: {programs}, of them inconclusive: {inconclusive}. Distinct findings: {}. \
             Cases as expected: {}, regressed: {}, mended: {}, skipped: {}.",
            self.runs.len(),
            self.merged().len(),
            count(Standing::AsExpected),
            count(Standing::Regressed),
            count(Standing::Mended),
            count(Standing::Skipped),
        )
    }
}

fn latest_cases<'a>(
    records: impl Iterator<Item = &'a Record>,
) -> BTreeMap<(&'a str, String), (&'a Record, &'a Case)> {
    records
        .flat_map(|record| {
            record.cases.iter().map(move |case| ((&*case.name, record.label()), (record, case)))
        })
        .collect()
}
