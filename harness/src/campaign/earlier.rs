//! Runs the findings of earlier campaigns again, so that none is forgotten before it is mended.

use std::sync::Mutex;
use std::time::Duration;

use shardcheck_reports::{Finding, Record, Setup};

use super::Open;
use super::checker::{Checker, Named};
use super::known::Steering;
use super::ledger::{Ledger, Provenance};
use super::lock::lock;
use crate::check::{Verdict, attempts};
use crate::drivers::Settings;
use crate::features::signature;
use crate::reduce::Reduced;
use crate::{Result, Source};

/// A program to run again.
struct Earlier<'a> {
    program: &'a str,
    /// `None` if its campaign ended before it had a name.
    finding: Option<&'a Finding>,
    from: Provenance,
    setup: &'a Setup,
}

fn programs_of(record: &Record) -> impl Iterator<Item = Earlier<'_>> {
    let seed = record.campaign.as_ref().map(|campaign| campaign.seed);
    let named = record.findings.iter().map(|finding| (&finding.program, Some(finding)));
    let unnamed = record.unreduced.iter().map(|unreduced| (&unreduced.program, None));
    named.chain(unnamed).map(move |(program, finding)| Earlier {
        program,
        finding,
        from: Provenance {
            seed: finding.and_then(|it| it.seed).or(seed),
            index: finding.map_or(0, |it| it.index),
        },
        setup: finding.and_then(|it| it.setup.as_ref()).unwrap_or(&record.setup),
    })
}

/// Those that still show become findings of this campaign, unless the corpus has them by now.
/// `quick` is the campaign's own checker, which runs no executable.
pub(super) fn recheck(
    quick: &mut Checker,
    records: &[&Record],
    open: Open,
    steering: &Steering,
    ledger: &Mutex<Ledger>,
) -> Result<()> {
    let all = Vec::from_iter(records.iter().copied().flat_map(programs_of));
    for alike in all.chunk_by(|one, other| one.setup == other.setup) {
        // As the finding's own command does. A weaker check would take it for mended.
        let setup = alike[0].setup;
        let mut campaign = quick.campaign.clone();
        campaign.schedules = setup.schedules.unwrap_or(0);
        campaign.settings.timeout =
            setup.timeout.map_or(Settings::default().timeout, Duration::from_secs);
        campaign.settings.execute = true;
        let mut checker = Checker::new(&campaign, open(&campaign.settings)?);
        checker.watch(steering)?;
        alike
            .iter()
            .try_for_each(|earlier| earlier.recheck(&mut checker, quick, steering, ledger))?;
    }
    Ok(())
}

impl Earlier<'_> {
    fn recheck(
        &self,
        checker: &mut Checker,
        quick: &mut Checker,
        steering: &Steering,
        ledger: &Mutex<Ledger>,
    ) -> Result<()> {
        // What cannot be run again stays open in the report.
        let program = Source::new("", self.program).program();
        let Some(program) =
            program.ok().filter(|_| !lock(ledger).record.has_rechecked(self.program))
        else {
            return Ok(());
        };
        let program = checker.own(&program);
        let mut outcome = checker.examine(&program)?.outcome;
        for _ in 1..attempts(self.finding.map_or(Verdict::Crash, |it| it.verdict)) {
            if outcome.verdict == Verdict::Agree {
                outcome = checker.examine(&program)?.outcome;
            }
        }
        let as_before = |old: &Finding, program, outcome| Named {
            signature: old.signature.clone(),
            found: Reduced { program, outcome },
            is_reduced: old.reduced,
        };
        // A wrong result or a signal has no name of its own, that could have changed.
        let is_as_before = |old: &Finding| match &outcome.signature {
            Some(own) if own.is_bare() => outcome.verdict == old.verdict && outcome.pass == old.outcome.pass,
            own => *own == old.outcome.signature,
        } || signature(&program, &outcome) == old.signature;
        let named = match (outcome.verdict, self.finding) {
            (Verdict::Agree, _) => None,
            (Verdict::Inconclusive, None) => return Ok(()),
            (Verdict::Inconclusive, Some(old)) => {
                Some(as_before(old, program, old.outcome.clone()))
            }
            (_, Some(old)) if old.reduced && is_as_before(old) => {
                let mut named = as_before(old, program, outcome);
                if let Some(guide) = &steering.guide {
                    quick.rename_by_cause(&mut named, &steering.causes, &guide.blocks)?;
                }
                Some(named)
            }
            _ => {
                let is_wanted = |name: &_| lock(ledger).is_earliest(name, self.from);
                Some(checker.name(Reduced { program, outcome }, steering, is_wanted)?)
            }
        };
        let mut ledger = lock(ledger);
        // The report then sees that the corpus has it, under whatever name.
        if named.as_ref().is_some_and(|it| steering.signatures.contains(&it.signature)) {
            ledger.campaign().owned.extend(self.finding.map(|old| old.signature.clone()));
        }
        named.map_or(Ok(()), |named| {
            ledger.add(checker.completed(named), self.from, Some(self.setup))
        })?;
        ledger.campaign().rechecked.insert(self.program.into());
        Ok(())
    }
}
