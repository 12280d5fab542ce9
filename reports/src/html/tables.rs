//! The page's tables of cases, coverage and trends.

use std::collections::{BTreeMap, BTreeSet};

use crate::report::{latest_cases, total};
use crate::{Case, Record, Report};

pub(super) struct Cases<'a> {
    pub targets: Vec<String>,
    /// By name: the title, and the outcome on each target.
    pub rows: BTreeMap<&'a str, (&'a str, BTreeMap<String, &'a Case>)>,
}

impl<'a> Cases<'a> {
    /// With the baseline's, under a target that the runs do not have.
    pub(super) fn new(report: &'a Report) -> Self {
        let mut table = Self { targets: Vec::new(), rows: BTreeMap::new() };
        let mut cases = latest_cases(&report.baseline);
        cases.extend(report.cases());
        for ((name, target), (_, case)) in cases {
            table.targets.push(target.clone());
            table.rows.entry(name).or_insert((&case.title, BTreeMap::new())).1.insert(target, case);
        }
        table.targets.sort_by_cached_key(|label| {
            let parts = label.split(['@', '.']);
            Vec::from_iter(parts.map(|part| (part.parse::<u32>().ok(), part.to_owned())))
        });
        table.targets.dedup();
        table
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Column<'a> {
    Sharding(&'a str),
    Collective(&'a str),
}

impl Column<'_> {
    pub(super) fn label(self) -> String {
        let (Self::Sharding(name) | Self::Collective(name)) = self;
        name.replace('_', " ")
    }
}

#[derive(Default)]
pub(super) struct Coverage<'a> {
    pub columns: BTreeSet<Column<'a>>,
    /// By op.
    pub rows: BTreeMap<&'a str, BTreeMap<Column<'a>, u64>>,
    most: u64,
}

impl<'a> Coverage<'a> {
    pub(super) fn new(report: &'a Report) -> Self {
        let mut table = Self::default();
        for covered in report.records().flat_map(|record| &record.coverage) {
            for column in
                [Column::Sharding(&covered.sharding), Column::Collective(&covered.collective)]
            {
                let count = table.rows.entry(&covered.op).or_default().entry(column).or_default();
                *count = count.saturating_add(covered.programs);
                table.most = table.most.max(*count);
                table.columns.insert(column);
            }
        }
        table
    }

    /// In percent, on a logarithmic scale.
    pub(super) fn heat(&self, count: &u64) -> u32 {
        (55.0 * (*count as f64).ln_1p() / (self.most as f64).ln_1p()).round() as u32
    }
}

pub(super) struct Trends {
    /// Programs, distinct findings and failing cases, the baseline's included.
    pub days: BTreeMap<String, [u64; 3]>,
}

impl Trends {
    pub(super) fn new(report: &Report) -> Self {
        let mut days = BTreeMap::<_, Vec<&Record>>::new();
        for record in report.baseline.iter().chain(report.records()) {
            days.entry(record.day()).or_default().push(record);
        }
        let measures = |records: Vec<&Record>| {
            let programs = total(records.iter().map(|record| record.programs));
            let findings = BTreeSet::from_iter(records.iter().flat_map(|record| {
                record.findings.iter().map(|finding| (record.label(), &finding.signature))
            }));
            let failing = latest_cases(records).into_values().filter(|(_, case)| case.fails());
            [programs, findings.len() as u64, failing.count() as u64]
        };
        Self { days: days.into_iter().map(|(day, records)| (day, measures(records))).collect() }
    }

    /// In percent of the greatest value of that measure.
    pub(super) fn share(&self, measure: &usize, value: &u64) -> u32 {
        let most = self.days.values().map(|day| day[*measure]).max().unwrap_or(0);
        (100.0 * *value as f64 / most as f64).round() as u32
    }
}
