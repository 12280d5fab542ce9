//! Watches the compiler on failing programs, and on the ordinary ones of the census.

use std::time::{Duration, Instant};

use shardcheck_ir::Module;

use super::causes::{Cause, Causes, is_signal};
use super::checker::Checker;
use super::lock::lock;
use crate::Result;
use crate::drivers::{Failure, Trace};
use crate::reduce::Reduced;

/// How long one finding may spend on the census.
const CENSUS_TIME: Duration = Duration::from_secs(10);
/// A crash that comes of stray memory shows only in some compiles.
const COMPILES: usize = 8;

/// What the compiler does with a failing program.
#[derive(Default)]
pub(super) struct Footprint {
    pub trace: Trace,
    /// The functions in which a signal ends it, if one does.
    pub site: Vec<String>,
}

impl Checker<'_> {
    /// The blocks that a compile runs, at least the `wanted` ones, and why it failed if it did.
    fn compile(
        &mut self,
        program: &Module,
        wanted: &dyn Fn(usize) -> bool,
    ) -> Result<(Trace, Option<Failure>)> {
        self.target.probes().map(|probes| probes.trace_next(wanted)).transpose()?;
        let failure = match self.target.compile_only(program) {
            Err(Failure::Unavailable(error)) => return Err(error),
            compiled => compiled.err(),
        };
        self.guide.iter().try_for_each(|guide| guide.keep(&mut *self.target, program).map(drop))?;
        Ok((self.target.probes().map(|probes| probes.take_trace()).unwrap_or_default(), failure))
    }

    pub(super) fn footprint(&mut self, found: &Reduced) -> Result<Footprint> {
        let mut footprint = Footprint::default();
        for _ in 0..if is_signal(found) { COMPILES } else { 1 } {
            let failure;
            (footprint.trace, failure) = self.compile(&found.program, &|_| true)?;
            if let (Some(Failure::Killed { .. }), Some(probes)) = (failure, self.target.probes()) {
                footprint.site = probes.take_site();
                break;
            }
        }
        Ok(footprint)
    }

    pub(super) fn footprint_of<'c>(&mut self, cause: &'c Cause) -> Result<&'c Footprint> {
        if let Some(footprint) = cause.footprint.get() {
            return Ok(footprint);
        }
        let footprint = self.footprint(&cause.found)?;
        Ok(cause.footprint.get_or_init(|| footprint))
    }

    pub(super) fn take_census(&mut self, causes: &Causes) -> Result<()> {
        let start = Instant::now();
        while self.has_time() && start.elapsed() < CENSUS_TIME {
            let Some(index) = lock(&causes.census).ask() else { break };
            let program = self.own(&self.campaign.ordinary_programs().get(index));
            let open = lock(&causes.census).clone();
            if let (trace, None) = self.compile(&program, &|block| open.is_open(block))? {
                lock(&causes.census).count(&trace);
            }
        }
        Ok(())
    }
}
