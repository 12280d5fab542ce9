//! A campaign's finding or a case that fails, in the form that they share.

use std::hash::{DefaultHasher, Hash, Hasher};

use shardcheck_oracle::races;

use super::drawing::Drawing;
use crate::{CaseOutcome, Graph, Outcome, Report, Standing, Verdict};

/// Longer programs start folded.
const OPEN_LINES: usize = 25;

pub(super) struct Card<'a> {
    pub subject: String,
    pub about: String,
    pub target: String,
    pub verdict: Verdict,
    pub program: &'a str,
    pub outcome: Option<&'a Outcome>,
    pub races: Option<&'a races::Report>,
    graph: Option<&'a Graph>,
    pub command: &'a str,
    /// Where that command is run.
    pub directory: Option<&'a str>,
}

impl<'a> Card<'a> {
    /// The gravest first.
    pub(super) fn all(report: &'a Report) -> Vec<Self> {
        let mut cards = Vec::from_iter(report.merged().into_iter().map(|merged| Self {
            subject: merged.finding.signature.to_string(),
            about: format!("Generated programs that showed it: {}", merged.count),
            target: merged.record.label(),
            verdict: merged.finding.verdict,
            program: &merged.finding.program,
            outcome: Some(&merged.finding.outcome),
            races: None,
            graph: None,
            command: &merged.finding.command,
            directory: Some(merged.run),
        }));
        for ((name, target), (_, case)) in report.cases() {
            let is_shown = case.fails() || case.standing == Standing::Regressed;
            let Some(verdict) = case.verdict.filter(|_| is_shown) else { continue };
            let (outcome, races) = match &case.outcome {
                Some(CaseOutcome::Tensors(outcome)) => (Some(outcome), None),
                Some(CaseOutcome::Buffers(races)) => (None, Some(races)),
                None => (None, None),
            };
            cards.push(Self {
                subject: name.into(),
                about: case.title.clone(),
                target,
                verdict,
                program: &case.program,
                outcome,
                races,
                graph: case.graph.as_ref(),
                command: &case.command,
                directory: None,
            });
        }
        cards.sort_by_key(|card| card.verdict);
        cards
    }

    pub(super) fn anchor(&self) -> String {
        let mut hasher = DefaultHasher::new();
        (&self.subject, &self.target).hash(&mut hasher);
        format!("f{:x}", hasher.finish())
    }

    pub(super) fn is_short(&self) -> bool {
        self.program.lines().count() <= OPEN_LINES
    }

    pub(super) fn drawing(&self, race: &races::Finding) -> Option<Drawing<'a>> {
        Some(Drawing::new(self.graph?, [race.first.line, race.second.line]))
    }
}
