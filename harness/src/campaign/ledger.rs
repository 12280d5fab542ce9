//! Adds up what a campaign's threads find, and keeps it on disk.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::time::Instant;

use shardcheck_reports::{Covered, Finding, Record, write_atomically};

use super::trigger::Sharded;
use crate::check::{Outcome, Verdict, without_numbers};
use crate::reduce::Reduced;
use crate::{Error, Result};

/// How many programs on which the propagations differ are saved.
const SAVED_DIFFERENCES: u64 = 100;

pub(super) struct Ledger<'a> {
    pub record: Record,
    directory: &'a Path,
    /// What follows a file's name in the command that checks it.
    flags: String,
    started: Instant,
    /// By op, then by kind of sharding and collective.
    coverage: BTreeMap<String, BTreeMap<[&'static str; 2], u64>>,
}

impl<'a> Ledger<'a> {
    pub(super) fn new(record: Record, directory: &'a Path, flags: String) -> Self {
        Self { record, directory, flags, started: Instant::now(), coverage: BTreeMap::new() }
    }

    pub(super) fn campaign(&mut self) -> &mut shardcheck_reports::Campaign {
        self.record.campaign.get_or_insert_default()
    }

    pub(super) fn count(
        &mut self,
        outcome: &Outcome,
        ops: &[Sharded],
        collectives: &[&'static str],
    ) {
        self.record.programs += 1;
        if outcome.verdict == Verdict::Inconclusive {
            self.record.inconclusive += 1;
            let first_lines =
                outcome.causes.iter().filter_map(|cause| cause.message.lines().next());
            let causes: std::collections::BTreeSet<_> = first_lines.map(without_numbers).collect();
            causes.into_iter().for_each(|cause| *self.record.causes.entry(cause).or_default() += 1);
            return;
        }
        let mut cells: Vec<_> = ops
            .iter()
            .flat_map(|op| op.kinds.iter().map(|&kind| (op.name.as_str(), kind)))
            .collect();
        cells.sort_unstable();
        cells.dedup();
        for (op, kind) in cells {
            let row = self.coverage.entry(op.into()).or_default();
            for &collective in if collectives.is_empty() { &["none"] } else { collectives } {
                *row.entry([kind, collective]).or_default() += 1;
            }
        }
    }

    /// Counts a finding, and says whether it now stands for its signature.
    pub(super) fn claim(&mut self, signature: &str, index: u64) -> bool {
        let Some(finding) = self.record.findings.iter_mut().find(|it| it.signature == signature)
        else {
            let mut finding = Finding::default();
            (finding.signature, finding.count, finding.index) = (signature.into(), 1, index);
            self.record.findings.push(finding);
            return true;
        };
        finding.count += 1;
        finding.index = finding.index.min(index);
        finding.index == index
    }

    /// Saves the program of a finding, unless an earlier one has taken its place.
    pub(super) fn keep(
        &mut self,
        signature: &str,
        index: u64,
        found: &Reduced,
        reduced: bool,
    ) -> Result<()> {
        let file =
            format!("findings/{}-{}-{index}.mlir", found.outcome.verdict, self.campaign().seed);
        let mut findings = self.record.findings.iter_mut();
        let Some(finding) = findings.find(|it| it.signature == signature && it.index == index)
        else {
            return Ok(());
        };
        finding.verdict = found.outcome.verdict.to_string();
        finding.reduced = reduced;
        finding.program = found.program.to_string();
        finding.outcome =
            serde_json::to_value(&found.outcome).map_err(|error| Error::about(&file, error))?;
        finding.command = format!("shardcheck check {file} {}", self.flags);
        let path = self.directory.join(&file);
        let replaced = std::mem::replace(&mut finding.file, file.clone());
        write_atomically(&path, finding.program.as_bytes())
            .map_err(|error| Error::about(path.display(), error))?;
        self.save()?;
        if !replaced.is_empty() && replaced != file {
            _ = fs::remove_file(self.directory.join(replaced));
        }
        Ok(())
    }

    /// `differing` is the program, if the two propagations differ on it.
    pub(super) fn compared(&mut self, index: u64, differing: Option<String>) -> Result<()> {
        let campaign = self.campaign();
        campaign.decisions_compared += 1;
        campaign.decisions_differing += u64::from(differing.is_some());
        let Some(text) = differing.filter(|_| campaign.decisions_differing <= SAVED_DIFFERENCES)
        else {
            return Ok(());
        };
        let file = format!("decisions/{}-{index}.mlir", campaign.seed);
        let path = self.directory.join(file);
        write_atomically(&path, text.as_bytes())
            .map_err(|error| Error::about(path.display(), error))
    }

    pub(super) fn save(&mut self) -> Result<()> {
        let rows = self.coverage.iter().flat_map(|(op, row)| {
            row.iter()
                .map(move |([kind, collective], &count)| Covered::new(op, kind, collective, count))
        });
        self.record.coverage = rows.collect();
        self.record.seconds = self.started.elapsed().as_secs_f64();
        self.record.findings.sort_by_key(|finding| finding.index);
        self.record
            .write(self.directory)
            .map_err(|error| Error::about(self.directory.display(), error))
    }
}
