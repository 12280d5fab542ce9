//! A record of one run: each op that ran, its values, and which op made each of them.

use std::rc::Rc;

use super::Results;
use super::frame::{Cohort, Frame};
use super::plan::{Action, Step};
use crate::ops::Site;

/// A trace keeps every value alive, so it ends at this many words.
const MAX_WORDS: usize = 1 << 26;
const WORDS_OF_AN_EVENT: usize = size_of::<Event>() / 8;

/// Where a value comes from, through calls, loops and tuples.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Maker {
    /// The run is not traced, or no longer.
    Unknown,
    Argument(u32),
    /// Results are numbered through the whole trace.
    Result(u32),
}

/// One execution of one op.
pub(crate) struct Event<'m> {
    pub(crate) site: Site<'m>,
    pub(crate) operands: Results,
    pub(crate) results: Results,
    /// Whether it makes its results. Control flow, for one, only hands values on.
    pub(crate) makes: bool,
    /// The iteration of each loop around it, from the outermost.
    pub(crate) iterations: Vec<u64>,
    pub(crate) devices: Rc<[u32]>,
}

#[derive(Default)]
pub(crate) struct Trace<'m> {
    pub(crate) events: Vec<Event<'m>>,
    /// How many results have a [`Maker::Result`].
    pub(crate) made: usize,
    words: usize,
}

impl<'m> Trace<'m> {
    pub(crate) fn is_whole(&self) -> bool {
        self.words < MAX_WORDS
    }

    /// The events that make values, in order.
    pub(crate) fn makers(&self) -> impl DoubleEndedIterator<Item = &Event<'m>> {
        self.events.iter().filter(|event| event.makes)
    }

    pub(super) fn record(
        &mut self,
        step: &Step<'m>,
        frame: &Frame,
        results: &mut Results,
        cohort: &Cohort,
    ) {
        if !self.is_whole() {
            return;
        }
        let makes = matches!(step.action, Action::Compute { .. } | Action::Communicate(_));
        for result in results.iter_mut().filter(|_| makes) {
            result.maker = Maker::Result(self.made as u32);
            self.made += 1;
            self.words += result.tensors().iter().map(|it| it.words().len()).sum::<usize>();
        }
        self.words += WORDS_OF_AN_EVENT;
        self.events.push(Event {
            site: step.site,
            operands: if makes { frame.all(&step.site.op.operands) } else { Results::new() },
            results: results.clone(),
            makes,
            iterations: cohort.iterations.to_vec(),
            devices: cohort.devices.clone(),
        });
    }
}
