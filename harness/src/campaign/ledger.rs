//! Adds up what a campaign's threads find, and keeps it on disk.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use shardcheck_reports::{Covered, Finding, Record, Signature};

use crate::features::Sharded;
use crate::reduce::Reduced;
use crate::{Error, Result, files};

/// How many programs on which the propagations differ are saved.
const SAVED_DIFFERENCES: u64 = 100;

pub(super) struct Ledger<'a> {
    pub record: Record,
    directory: &'a Path,
    started: Instant,
    /// By op, then by kind of sharding and collective.
    coverage: BTreeMap<String, BTreeMap<[&'static str; 2], u64>>,
}

pub(super) fn lock<'m, 'a>(ledger: &'m Mutex<Ledger<'a>>) -> MutexGuard<'m, Ledger<'a>> {
    ledger.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<'a> Ledger<'a> {
    pub(super) fn new(record: Record, directory: &'a Path) -> Self {
        Self { record, directory, started: Instant::now(), coverage: BTreeMap::new() }
    }

    pub(super) fn campaign(&mut self) -> &mut shardcheck_reports::Campaign {
        self.record.campaign.get_or_insert_default()
    }

    /// Counts what one program covered.
    pub(super) fn cover(&mut self, ops: &[Sharded], mut collectives: BTreeSet<&'static str>) {
        if collectives.is_empty() {
            collectives.insert("none");
        }
        let cells = ops.iter().flat_map(|op| op.kinds.iter().map(|&kind| (op.name.as_str(), kind)));
        for (op, kind) in BTreeSet::from_iter(cells) {
            let row = self.coverage.entry(op.into()).or_default();
            for &collective in &collectives {
                *row.entry([kind, collective]).or_default() += 1;
            }
        }
    }

    /// Whether the program at `index` is the earliest so far with this signature.
    pub(super) fn is_earliest(&self, signature: &Signature, index: u64) -> bool {
        !self.record.findings.iter().any(|it| it.signature == *signature && it.index < index)
    }

    /// Counts a finding, and saves its program unless an earlier one stands for it.
    pub(super) fn add(
        &mut self,
        signature: Signature,
        index: u64,
        found: Reduced,
        reduced: bool,
    ) -> Result<()> {
        let file =
            format!("findings/{}-{}-{index}.mlir", found.outcome.verdict, self.campaign().seed);
        let check =
            ["shardcheck", "check", &file, "--target", &self.record.target].map(String::from);
        let words = [&check[..], &self.record.setup.flags()].concat();
        let findings = &mut self.record.findings;
        let same = findings.iter().position(|it| it.signature == signature);
        if let Some(earlier) = same.filter(|&at| findings[at].index < index) {
            findings[earlier].count += 1;
            return Ok(());
        }
        let program = found.program.to_string();
        files::write(&self.directory.join(&file), &program)?;
        let replaced = same.map(|at| findings.remove(at));
        findings.push(Finding {
            verdict: found.outcome.verdict,
            signature,
            count: 1 + replaced.as_ref().map_or(0, |replaced| replaced.count),
            index,
            reduced,
            program,
            outcome: found.outcome,
            command: shlex::try_join(words.iter().map(String::as_str)).unwrap_or_default(),
            file,
        });
        self.save()?;
        replaced.inspect(|replaced| _ = fs::remove_file(self.directory.join(&replaced.file)));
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
        files::write(&self.directory.join(file), text)
    }

    pub(super) fn save(&mut self) -> Result<()> {
        let rows = self.coverage.iter().flat_map(|(op, row)| {
            row.iter().map(move |(&[kind, collective], &programs)| Covered {
                op: op.clone(),
                sharding: kind.into(),
                collective: collective.into(),
                programs,
            })
        });
        self.record.coverage = rows.collect();
        self.record.seconds = self.started.elapsed().as_secs_f64();
        self.record.findings.sort_by_key(|finding| finding.index);
        self.record.write(self.directory).map_err(Error::io(self.directory))
    }
}
