//! What should have been checked and was not.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Record, Report, Standing};

/// How many missing shards are named.
const SHARDS_NAMED: usize = 16;

impl Record {
    /// Why this run is no evidence for all that it set out to check.
    pub fn shortfall(&self) -> Option<String> {
        let skipped = self.cases.iter().filter(|case| case.standing == Standing::Skipped).count();
        if !self.finished {
            Some("it did not finish".into())
        } else if skipped > 0 {
            Some(format!("{skipped} of its cases were skipped"))
        } else if self.programs == 0 {
            Some("it checked nothing".into())
        } else {
            (self.inconclusive >= self.programs).then(|| "every program was inconclusive".into())
        }
    }

    fn kind(&self) -> &'static str {
        if self.campaign.is_some() { "campaign" } else { "replay" }
    }

    fn shard(&self) -> Option<[u64; 2]> {
        self.campaign.as_ref().map(|campaign| [campaign.shard, campaign.shards])
    }
}

impl Report {
    /// Each thing that should have run and did not, and why.
    pub fn gaps(&self) -> BTreeSet<(String, String)> {
        let mut gaps = BTreeSet::from_iter(self.lost.iter().cloned());
        for (position, (name, record)) in self.runs.iter().enumerate() {
            let shortfall = record.shortfall().filter(|_| !self.is_redone(position));
            gaps.extend(shortfall.map(|why| (name.clone(), why)));
        }
        gaps.extend(self.missing_shards());
        let absent = self.baseline.iter().filter(|old| !self.is_repeated(old));
        gaps.extend(absent.map(|old| {
            (
                old.label(),
                format!("the baseline has a {} on it, and the runs have none", old.kind()),
            )
        }));
        gaps
    }

    /// Whether a later run in its directory has done its work.
    fn is_redone(&self, position: usize) -> bool {
        let shard = self.runs[position].1.shard();
        self.later_in_its_directory(position).any(|later| later.shard() == shard)
    }

    fn missing_shards(&self) -> impl Iterator<Item = (String, String)> {
        let mut campaigns = BTreeMap::<_, (BTreeSet<u64>, bool)>::new();
        for (position, record) in self.records().enumerate() {
            let Some(campaign) = &record.campaign else { continue };
            let key = (record.label(), campaign.seed, campaign.shards, &campaign.fingerprint);
            let (present, is_current) = campaigns.entry(key).or_default();
            present.insert(campaign.shard);
            *is_current |= !self.is_redone(position);
        }
        let current = campaigns.into_iter().filter(|(_, (_, is_current))| *is_current);
        current.filter_map(|((target, seed, shards, _), (present, _))| {
            let missing = (1..=shards).filter(|shard| !present.contains(shard));
            let mut named = Vec::from_iter(missing.take(SHARDS_NAMED + 1).map(|it| it.to_string()));
            named.iter_mut().skip(SHARDS_NAMED).for_each(|last| *last = "...".into());
            let why = format!("of its {shards} shards, these are missing: {}", named.join(", "));
            (!named.is_empty()).then(|| (format!("{target}, seed {seed}"), why))
        })
    }

    /// Whether the runs repeat one of the baseline's: in its release, or in one that has come since.
    fn is_repeated(&self, old: &Record) -> bool {
        let is_alike =
            |other: &&Record| other.kind() == old.kind() && other.compiler() == old.compiler();
        let ran_beside = |label: String| {
            let mut beside =
                self.baseline.iter().filter(is_alike).filter(|it| it.day() <= old.day());
            label != old.label()
                && old.target_version.is_some()
                && beside.any(|it| it.label() == label)
        };
        // A replay whose target was missing knows neither its release nor its options.
        let has_its_name = |new: &Record| old.programs == 0 && new.target == old.target;
        self.records().any(has_its_name)
            || self.records().filter(is_alike).any(|new| !ran_beside(new.label()))
    }
}
