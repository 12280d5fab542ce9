//! Finds the first of a compiler's passes whose output has a finding, by bisecting its trail.

use shardcheck_ir::{Layouts, Module, PerDevice};
use shardcheck_oracle::{Cause, Fault};

use super::{Options, Outcome, Signature, Stage, Verdict, proved, reference};
use crate::files::Trail;
use crate::files::trail::PARTITIONER;
use crate::{Result, Source};

/// Judges a per-device module.
pub(super) type Judge<'a> = &'a dyn Fn(&Source, &Options) -> Result<Outcome>;

/// Whether a compiler can be to blame for it.
pub(super) fn is_the_compilers(outcome: &Outcome) -> bool {
    outcome.verdict.is_finding()
        && outcome.witness.as_ref().is_none_or(|witness| witness.fault != Fault::Replicas)
        && !outcome.causes.iter().any(|cause| cause.message.starts_with("in the program itself"))
}

/// Looks for one finding in other modules of its program.
pub(super) struct Inquiry<'a> {
    program: &'a Module,
    verdict: Verdict,
    /// With the inputs that show it, where those are enough.
    pub options: Options,
    judge: Judge<'a>,
}

/// Where a trail goes wrong.
pub(super) struct Turn {
    /// The last station seen to be right, and the first seen to be wrong. Past the trail's end is the last module.
    right: Option<usize>,
    wrong: usize,
}

impl<'a> Inquiry<'a> {
    /// `wrong` is the module that has the finding.
    pub(super) fn new(
        program: &'a Module,
        outcome: &Outcome,
        wrong: &Source,
        options: &Options,
        judge: Judge<'a>,
    ) -> Self {
        let mut aimed = options.clone();
        aimed.inputs =
            outcome.witness.as_ref().filter(|it| !it.step_alone).map(|it| it.inputs.clone());
        let shows = aimed.inputs.is_some()
            && judge(wrong, &aimed).is_ok_and(|it| it.verdict == outcome.verdict);
        Self {
            program,
            verdict: outcome.verdict,
            options: if shows { aimed } else { options.clone() },
            judge,
        }
    }

    /// A module from before the partitioner is a sharded program itself.
    fn judge_whole(&self, source: &Source) -> Result<Outcome> {
        let module = source.program()?;
        let mut whole = Layouts::of(self.program).unwrap_or_default();
        whole.arguments.iter_mut().chain(&mut whole.results).for_each(|sharding| *sharding = None);
        let reference = reference(self.program, &self.options)?;
        Ok(proved::judge(
            reference.as_ref(),
            self.program,
            &PerDevice::new(module, whole),
            &self.options,
            proved::Long::Simulated,
        )
        .into())
    }

    /// `None` if the module cannot be judged, or has another finding.
    fn shows(&self, trail: &Trail, at: usize) -> Option<bool> {
        let source = Source::read(&trail.stations[at].path).ok()?;
        let is_partitioned = match trail.partitioned() {
            Some(first) => at >= first,
            None => {
                source.text.lines().any(|line| line.starts_with("ENTRY") && line.contains("_spmd"))
            }
        };
        let outcome = if is_partitioned {
            (self.judge)(&source, &self.options)
        } else {
            self.judge_whole(&source)
        };
        let verdict = outcome.ok()?.verdict;
        (verdict == self.verdict || verdict == Verdict::Agree).then_some(verdict == self.verdict)
    }

    /// `wrong` is known to have the finding.
    pub(super) fn bisect(&self, trail: &Trail, wrong: usize) -> Turn {
        let mut turn = Turn { right: None, wrong };
        let mut left = Vec::from_iter(0..wrong);
        // Most faults are the partitioner's.
        let mut likeliest =
            trail.partitioned().into_iter().flat_map(|after| [after, after.saturating_sub(1)]);
        while !left.is_empty() {
            let chosen =
                likeliest.find_map(|at| left.binary_search(&at).ok()).unwrap_or(left.len() / 2);
            let at = left[chosen];
            match self.shows(trail, at) {
                Some(true) => {
                    turn.wrong = at;
                    left.truncate(chosen);
                }
                Some(false) => {
                    turn.right = Some(at);
                    left.drain(..=chosen);
                }
                None => _ = left.remove(chosen),
            }
        }
        turn
    }
}

/// Names `pass` in the outcome. It ran between the stations `around`.
pub(super) fn name(outcome: &mut Outcome, pass: &str, trail: &Trail, around: [Option<usize>; 2]) {
    let text = |at: usize| Source::read(&trail.stations[at].path).ok().map(|it| it.text.into());
    outcome.around_pass = around.map(|at| at.and_then(text));
    outcome.pass = Some(pass.into());
    if pass != PARTITIONER {
        let with_pass =
            |it: Signature| if it.is_bare() { Signature::Pass(it.into(), pass.into()) } else { it };
        outcome.signature = outcome.signature.take().map(with_pass);
    }
}

impl Turn {
    /// Whether a fuller trail could say no more.
    pub(super) fn is_settled(&self, trail: &Trail) -> bool {
        trail.is_seamless_at(self.wrong)
    }

    /// The files of the stations on both sides, where there are such.
    pub(super) fn files<'t>(&self, trail: &'t Trail) -> Option<[std::path::Display<'t>; 2]> {
        let file = |at: usize| Some(trail.stations.get(at)?.path.display());
        Some([file(self.right?)?, file(self.wrong)?])
    }

    pub(super) fn explain(&self, trail: &Trail, outcome: &mut Outcome) {
        let Self { right, wrong } = *self;
        let place = |at: usize| match trail.stations.get(at) {
            Some(station) => match station.pass() {
                Some(pass) => format!("the output of {pass}"),
                None => format!("the input of the pipeline {}", station.pipeline),
            },
            None => "the last module".into(),
        };
        if let Some(first) = trail.partitioned().filter(|_| outcome.verdict == Verdict::WrongResult)
        {
            outcome.stage = Some(if wrong <= first { Stage::Partitioner } else { Stage::BackEnd });
        }
        let since = right.map_or("the program".into(), place);
        let unjudged = wrong - right.map_or(0, |right| right + 1);
        let mut notes = Vec::new();
        match trail.stations.get(wrong).and_then(|station| station.pass()) {
            _ if !self.is_settled(trail) => notes.push(format!(
                "it goes wrong between {since} and {}; a dump with --xla_dump_hlo_pass_re=.* has every pass",
                place(wrong)
            )),
            Some(pass) => name(outcome, pass, trail, [wrong.checked_sub(1), Some(wrong)]),
            None => notes.push(format!("it goes wrong outside any pass, between {since} and {}", place(wrong))),
        }
        if unjudged > 0 {
            notes.push(format!("{unjudged} module(s) after {since} could not be judged, so the fault may be earlier"));
        }
        outcome.causes.extend(notes.into_iter().map(Cause::unplaced));
    }
}
