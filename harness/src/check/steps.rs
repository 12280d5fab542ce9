//! Judges programs that are not proved: the oracle tests each step that the prover cannot follow,
//! and the prover does the rest.
//!
//! That stands in for a run of a large program. In any program it shows a difference before a
//! later arg-max, comparison or clamp can hide it.

use std::cell::RefCell;
use std::collections::HashMap;

use shardcheck_ir::{Module, PerDevice};
use shardcheck_oracle::{
    Agreement, Cause, Divergence, Evidence, Fault, Judgement, Reference, Witness,
};
use shardcheck_prover::{Conclusion, Cutout, Gap, Mention, Span, Test, prove_around};

use super::Options;
use super::proved::{TESTED_WORK, within};

/// How many different steps are tested, and the most work in one run of one.
const MAX_TESTS: usize = 96;
const MAX_WORK: u64 = 2_000_000_000;
/// The most in one run of all steps together, where no verdict rests on them.
const SHORT_WORK: u64 = 1_000_000;
/// How many steps that differ are tried as the only fault.
const MAX_SUSPECTS: usize = 4;
/// How many ops past a lost value a step may end, where the verdict rests on steps and elsewhere.
const PATIENCE: usize = 600;
const SHORT_PATIENCE: usize = 24;

struct Tested {
    judgement: Judgement,
    ends: [Mention; 2],
    span: Span,
    is_free: bool,
}

impl Tested {
    fn agrees(&self) -> bool {
        matches!(self.judgement, Judgement::Agree(_))
    }
}

struct Tester {
    options: Options,
    /// Whether a verdict of `agree` may rest on the tests. If not, a long step gets a spot check.
    is_thorough: bool,
    work: u64,
    /// Every layer of a model has the same step, which is tested once.
    numbers: HashMap<String, usize>,
    tested: Vec<Tested>,
}

fn key(step: &Cutout) -> String {
    let Cutout { source, partition, is_free, .. } = step;
    format!("{source}{}{:?}{is_free}", partition.module, partition.layouts)
}

impl Tester {
    fn number(&mut self, step: &Cutout) -> Option<usize> {
        let key = key(step);
        let has_room =
            self.tested.len() < MAX_TESTS && (self.is_thorough || self.work < SHORT_WORK);
        if !self.numbers.contains_key(&key) && has_room {
            let judge = |reference: Reference| {
                self.work += reference.work();
                if self.is_thorough || reference.work() <= TESTED_WORK {
                    return reference.judge(&step.partition);
                }
                let agreement = Agreement::deduced(step.partition.layouts.device_count);
                reference.spot_check(&step.partition).err().unwrap_or(Judgement::Agree(agreement))
            };
            let judgement =
                Reference::new(&step.source, &self.options).map_or_else(Judgement::from, judge);
            self.numbers.insert(key.clone(), self.tested.len());
            let (ends, span) = (step.ends.clone(), step.span.clone());
            self.tested.push(Tested { judgement, ends, span, is_free: step.is_free });
        }
        self.numbers.get(&key).copied()
    }
}

/// `agreement` has the counts of the whole programs.
fn agreed(tested: &[Tested], mut agreement: Agreement) -> Agreement {
    agreement.evidence = Evidence::Exact;
    for Tested { judgement, ends: [source, per_device], .. } in tested {
        let Judgement::Agree(own) = judgement else { continue };
        if own.evidence == Evidence::Numeric {
            agreement.evidence = Evidence::Numeric;
        }
        agreement.rounds += own.rounds;
        let new = Vec::from_iter(
            own.arithmetics.iter().filter(|it| !agreement.arithmetics.contains(it)).copied(),
        );
        agreement.arithmetics.extend(new);
        let note = format!(
            "the step up to {per_device} was tested alone against {source}, as were its copies; the rest is proved"
        );
        agreement.notes.push(Cause::unplaced(note));
        agreement.notes.extend(own.notes.iter().cloned());
    }
    agreement
}

fn witness(
    own: &Witness,
    [source, per_device]: &[Mention; 2],
    partition: &PerDevice,
    gap: &Gap,
) -> Witness {
    let how = own.cause.as_ref().map(|cause| format!(": {cause}")).unwrap_or_default();
    let step = format!("at {per_device}, devices hold something else than {source}{how}");
    let mut witness =
        Witness::of_step(own.fault, step, &partition.layouts, gap.result.unwrap_or(0));
    witness.device = own.device;
    witness.index.clone_from(&own.index);
    witness.expected.clone_from(&own.expected);
    witness.actual.clone_from(&own.actual);
    witness.wrong_devices.clone_from(&own.wrong_devices);
    witness.round =
        format!("its batch dimensions are cut short, and its operands are: {}", own.round);
    witness.first_divergence =
        Some(Divergence::new(source.name.clone(), source.position, source.traced_from.clone()));
    witness
}

/// The steps of two programs, each tested alone.
pub(super) struct Steps<'a> {
    program: &'a Module,
    partition: &'a PerDevice,
    gap: &'a Gap,
    tester: RefCell<Tester>,
    /// Whether the steps that agree close the gap.
    all_agree: bool,
}

impl<'a> Steps<'a> {
    pub(super) fn test(
        program: &'a Module,
        partition: &'a PerDevice,
        options: &Options,
        gap: &'a Gap,
        is_thorough: bool,
    ) -> Self {
        let options = within(options, MAX_WORK);
        let (numbers, tested) = Default::default();
        let tester = RefCell::new(Tester { options, is_thorough, work: 0, numbers, tested });
        let mut steps = Self { program, partition, gap, tester, all_agree: false };
        steps.all_agree = gap.result.is_some() && steps.is_proved_but_for(None);
        steps
    }

    fn is_proved_around(&self, patience: usize, passes: &dyn Fn(&Cutout) -> bool) -> bool {
        prove_around(self.program, self.partition, Test { passes, patience }) == Conclusion::Proved
    }

    fn is_proved_but_for(&self, suspect: Option<usize>) -> bool {
        let patience = if self.tester.borrow().is_thorough { PATIENCE } else { SHORT_PATIENCE };
        self.is_proved_around(patience, &|step| {
            let mut tester = self.tester.borrow_mut();
            tester
                .number(step)
                .is_some_and(|number| Some(number) == suspect || tester.tested[number].agrees())
        })
    }

    /// The likeliest of the steps that differ and that `count`, by number.
    fn suspects(&self, count: impl Fn(usize, &Witness) -> bool) -> Vec<(usize, Witness)> {
        let tested = &self.tester.borrow().tested;
        let differs = |(number, it): (usize, &Tested)| match &it.judgement {
            Judgement::Wrong(own) if count(number, own) => {
                Some((number, witness(own, &it.ends, self.partition, self.gap)))
            }
            _ => None,
        };
        let mut suspects = Vec::from_iter(tested.iter().enumerate().filter_map(differs));
        suspects.sort_by_key(|it| tested[it.0].ends[0].kind != tested[it.0].ends[1].kind);
        suspects.truncate(MAX_SUSPECTS);
        suspects
    }

    /// `None` if no step accounts for the gap. `counts` is the agreement that a proof would give.
    pub(super) fn judgement(&self, counts: Agreement) -> Option<Judgement> {
        if self.all_agree {
            return Some(Judgement::Agree(agreed(&self.tester.borrow().tested, counts)));
        }
        // A step that differs is a fault if the programs would be equal without that difference.
        let mut suspects =
            self.suspects(|it, _| self.tester.borrow().tested[it].is_free).into_iter();
        suspects
            .find(|it| self.is_proved_but_for(Some(it.0)))
            .map(|it| Judgement::Wrong(it.1.into()))
    }

    /// Names a step that differs, and without which the programs would be equal. The compiler may
    /// know that its operands never show that, or that the rest hides it; a test cannot tell.
    pub(super) fn doubt(&self) -> Option<Cause> {
        let Tester { numbers, tested, .. } = &*self.tester.borrow();
        // A gap that stayed open lies after the last step that agrees.
        let closed = tested.iter().rposition(Tested::agrees).filter(|_| !self.all_agree);
        // A step alone does not know what the ops before it have put in the padding.
        let suspects = self.suspects(|it, own| Some(it) > closed && own.fault != Fault::Padding);
        let is_needed = |&(suspect, _): &(usize, Witness)| {
            let stands =
                |step: &Tested| step.agrees() && !step.span.can_hide(&tested[suspect].span);
            let is_proved = |assumed: Option<usize>| {
                let passes = |it| Some(it) == assumed || stands(&tested[it]);
                self.is_proved_around(SHORT_PATIENCE, &|step| {
                    numbers.get(&key(step)).is_some_and(|&it| passes(it))
                })
            };
            is_proved(Some(suspect)) && !is_proved(None)
        };
        let step = suspects.into_iter().find(is_needed)?.1.step?;
        Some(Cause::unplaced(format!(
            "no input showed it in a result, but for some operands, {step}"
        )))
    }
}
