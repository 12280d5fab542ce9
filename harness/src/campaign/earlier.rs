//! Runs the findings of earlier campaigns again, so that none is forgotten before it is mended.

use std::sync::Mutex;

use shardcheck_reports::{Finding, Record};

use super::checker::{Checker, Named};
use super::known::Steering;
use super::ledger::{Ledger, Provenance, lock};
use crate::check::{Outcome, Verdict, attempts};
use crate::features::signature;
use crate::reduce::Reduced;
use crate::{Result, Source};

/// Those that still show become findings of this campaign, unless the corpus has them by now.
pub(super) fn recheck(
    earlier: &Record,
    checker: &mut Checker,
    steering: &Steering,
    ledger: &Mutex<Ledger>,
) -> Result<()> {
    let seed = earlier.campaign.as_ref().map_or(0, |campaign| campaign.seed);
    let named = earlier.findings.iter().map(|it| (&it.file, &it.program, Some(it)));
    for (file, text, finding) in
        named.chain(earlier.unreduced.iter().map(|it| (&it.file, &it.program, None)))
    {
        if lock(ledger).record.has_rechecked(text) {
            continue;
        }
        // What cannot be run again stays open in the report.
        let Ok(program) = Source::new(file, text).program() else { continue };
        let seed = Some(finding.and_then(|it| it.seed).unwrap_or(seed));
        let from = Provenance { seed, index: finding.map_or(0, |it| it.index) };
        let mut outcome = Outcome::inconclusive("");
        for _ in 0..attempts(finding.map_or(Verdict::Crash, |it| it.verdict)) {
            outcome = checker.examine(&program, None)?.outcome;
            if outcome.verdict != Verdict::Agree {
                break;
            }
        }
        let as_before = |old: &Finding, program, outcome| Named {
            signature: old.signature.clone(),
            found: Reduced { program, outcome },
            is_reduced: old.reduced,
        };
        let named = match (outcome.verdict, finding) {
            (Verdict::Agree, _) => None,
            (Verdict::Inconclusive, None) => continue,
            (Verdict::Inconclusive, Some(old)) => {
                Some(as_before(old, program, old.outcome.clone()))
            }
            (_, Some(old)) if old.reduced && signature(&program, &outcome) == old.signature => {
                Some(as_before(old, program, outcome))
            }
            _ => {
                let is_wanted = |name: &_| lock(ledger).is_earliest(name, from);
                Some(checker.name(Reduced { program, outcome }, &steering.signatures, is_wanted)?)
            }
        };
        let mut ledger = lock(ledger);
        named.map_or(Ok(()), |named| ledger.add(named, from))?;
        ledger.campaign().rechecked.insert(text.clone());
    }
    Ok(())
}
