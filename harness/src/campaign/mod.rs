//! Checks many generated programs, and hands back a few small findings.
//!
//! Where the compiler's code can be watched, its coverage guides the campaign. Otherwise a program
//! depends only on the seed, its index and the known findings, and a signature is stood for by its
//! lowest index. Then neither the number of threads nor of shards changes what is found.
//!
//! ```
//! use shardcheck::campaign::{Campaign, Limit};
//! use shardcheck::target::Spec;
//!
//! let directory = tempfile::tempdir()?;
//! let record = Campaign::new(Spec::Engine, Limit::Programs(20), directory.path()).run(|_| {})?;
//! assert_eq!((record.programs, record.findings.len()), (20, 0));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod buffers;
mod causes;
mod census;
mod checker;
mod earlier;
mod footprint;
mod guide;
mod job;
mod known;
mod ledger;
mod lock;
mod programs;
mod recognise;
mod resume;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::thread;
use std::time::{Duration, Instant};

use shardcheck_reports::{Record, Runs};

use crate::drivers::{Settings, Spec, Target};
use crate::files::RunDirectory;
use crate::{Error, Result};
use buffers::BufferJob;
use guide::Guide;
use job::Job;
pub use known::Known;
use known::Steering;
use ledger::Ledger;
use lock::lock;
pub use programs::{Programs, Shard};

/// Calls and regions both nest to their limits, and each level takes a few frames.
const STACK_BYTES: usize = 256 << 20;
const PROGRESS_EVERY: Duration = Duration::from_millis(200);
const SAVE_EVERY: Duration = Duration::from_secs(5);
/// How long reductions may go on once the time is up.
const GRACE: Duration = Duration::from_secs(20);

/// Starts a target.
type Open<'a> = &'a (dyn Fn(&Settings) -> Result<Box<dyn Target + Send>> + Sync);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    Time(Duration),
    /// Of the whole campaign, which its shards share.
    Programs(u64),
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Campaign {
    pub target: Spec,
    pub settings: Settings,
    pub limit: Limit,
    /// Gets the record and the findings. If it holds this campaign unfinished, that goes on.
    pub directory: PathBuf,
    pub programs: Programs,
    pub shard: Shard,
    pub jobs: NonZeroUsize,
    pub reduce: bool,
    /// In how many orders of its dependency graph each partition is also run.
    pub schedules: usize,
    /// On how many spoiled copies of each partition the two judges are also compared.
    pub spoils: u64,
    /// Whether real Shardy's decisions on each program are compared with the engine's.
    pub compare_propagation: bool,
    pub known: Vec<Known>,
    /// If given, the programs are buffer programs and the target is a dependency pass. These are
    /// the ones on which it is known to go wrong.
    pub buffers: Option<Vec<shardcheck_ir::buffer::Program>>,
    /// Earlier runs, beside those in `directory`, whose findings on this compiler are run again.
    pub baseline: Vec<Record>,
    /// Whether the compiler's coverage guides it, and tells causes apart, where that can be.
    pub guided: bool,
    /// The directories of earlier runs, whose `reach/` it takes over.
    pub reach_from: Vec<PathBuf>,
}

impl Campaign {
    pub fn new(target: Spec, limit: Limit, directory: &Path) -> Self {
        Self {
            programs: Programs::for_target(&target),
            target,
            settings: Settings::default(),
            limit,
            directory: directory.into(),
            shard: Shard::default(),
            jobs: thread::available_parallelism().unwrap_or(NonZeroUsize::MIN),
            reduce: true,
            schedules: 0,
            spoils: 0,
            compare_propagation: false,
            known: Vec::new(),
            buffers: None,
            baseline: Vec::new(),
            guided: true,
            reach_from: Vec::new(),
        }
    }

    /// Whether a check is so quick that every finding can be reduced in full before it is named.
    fn is_cheap(&self) -> bool {
        self.target == Spec::Engine
    }

    /// The same for every campaign on its target, whatever ops that has chosen.
    fn ordinary_programs(&self) -> Programs {
        Programs::for_target(&self.target)
    }

    /// `progress` is called a few times a second.
    pub fn run(&self, progress: impl FnMut(&Record)) -> Result<Record> {
        self.conduct(&|settings| self.target.open(settings), progress)
    }

    /// The same on a target of your own, which `open` makes once for each thread.
    pub fn run_on(
        &self,
        open: &(dyn Fn() -> Result<Box<dyn Target + Send>> + Sync),
        progress: impl FnMut(&Record),
    ) -> Result<Record> {
        self.conduct(&|_| open(), progress)
    }

    /// Takes the directory, and does all that comes before the first program.
    fn start(&self, open: Open) -> Result<(Job<'_>, Steering, Mutex<Ledger>)> {
        let (directory, latest) = RunDirectory::take(&self.directory)?;
        let target = open(&self.settings)?;
        let mut record = self.new_record(&*target);
        let mut job = Job::new(self, target)?;
        let mut history = Runs::of_directory(&self.directory).records;
        match latest.filter(|latest| resume::resumes(&record, latest)) {
            Some(interrupted) => {
                let directory = self.directory.display();
                anstream::eprintln!(
                    "resuming the campaign in {directory} after {} programs",
                    interrupted.programs
                );
                history.pop();
                record = interrupted;
            }
            None => directory.keep_latest()?,
        }
        let history = history.iter().map(|(_, old)| old).filter(|old| old.target == record.target);
        let earlier = [record.counterparts(&self.baseline), record.counterparts(history)].concat();
        let mut ledger = Ledger::new(record, directory);
        ledger.save()?;
        let start = Instant::now();
        let mut steering = job.steering()?;
        ledger.campaign().owned.clone_from(&steering.signatures);
        if !self.known.is_empty() {
            ledger.campaign().milliseconds_on_known += start.elapsed().as_millis() as u64;
        }
        match job.checker.target.probes().filter(|_| self.guided).map(|probes| probes.set()) {
            Some(Ok(blocks)) => {
                steering.guide =
                    Some(Guide::new(blocks, &self.directory, &self.reach_from)?.into());
            }
            Some(Err(why)) => {
                anstream::eprintln!("this campaign runs unguided: {why}");
                ledger.campaign().unguided = Some(why);
            }
            None => {}
        }
        job.checker.watch(&steering)?;
        let ledger = Mutex::new(ledger);
        match &self.buffers {
            Some(known) => BufferJob::new(self, &ledger, None)?.start(known, &earlier)?,
            None => earlier::recheck(&mut job.checker, &earlier, open, &steering, &ledger)?,
        }
        Ok((job, steering, ledger))
    }

    fn conduct(&self, open: Open, mut progress: impl FnMut(&Record)) -> Result<Record> {
        let (first, steering, ledger) = self.start(open)?;
        let resumed = lock(&ledger).campaign().clone();
        let spent = lock(&ledger).spent_before;
        let (end, programs) = match self.limit {
            // However little is left, a program that was cut short gets another turn.
            Limit::Time(time) => (
                Instant::now().checked_add(time.saturating_sub(spent).max(time.min(GRACE))),
                u64::MAX,
            ),
            Limit::Programs(programs) => (None, programs),
        };
        let turns = AtomicU64::new(0);
        let failed = AtomicBool::new(false);
        let work = |job: Option<Job>| {
            let mut job = job.map_or_else(|| Job::new(self, open(&self.settings)?), Ok)?;
            job.checker.deadline = end.and_then(|end| end.checked_add(GRACE));
            job.checker.watch(&steering)?;
            let of_buffers = |_| BufferJob::new(self, &ledger, job.checker.deadline);
            let of_buffers = self.buffers.as_ref().map(of_buffers).transpose()?;
            let goes_on =
                || !failed.load(Ordering::Relaxed) && end.is_none_or(|end| Instant::now() < end);
            job.checker.set_finishing(false);
            while let Some(guide) = steering.guide.as_ref().filter(|_| goes_on())
                && guide.carry_one(&mut *job.checker.target)?
            {}
            while goes_on() {
                let index = self.shard.index(turns.fetch_add(1, Ordering::Relaxed));
                let Some(index) = index.filter(|&index| index < programs) else { break };
                match &of_buffers {
                    _ if resumed.has_checked(index) => {}
                    Some(job) => job.run(index)?,
                    None => job.run(index, &steering, &ledger)?,
                }
            }
            Ok(())
        };
        let save = || {
            let reach = steering.guide.as_deref().map(Guide::reach);
            let mut ledger = lock(&ledger);
            ledger.campaign().reach = reach;
            ledger.save()
        };
        let ended = thread::scope(|scope| {
            let (sender, endings) = channel::<Result<()>>();
            let mut first = Some(first);
            let mut ended = Ok(());
            let mut saved = Instant::now();
            for _ in 0..self.shard.share(programs).min(self.jobs.get() as u64) {
                let job = first.take();
                let sender = sender.clone();
                let work = &work;
                let builder = thread::Builder::new().stack_size(STACK_BYTES);
                let spawned = builder.spawn_scoped(scope, move || sender.send(work(job)));
                let unstarted = |cause| Error::Process { what: "--jobs".into(), cause };
                ended = ended.and(spawned.map(drop).map_err(unstarted));
            }
            drop(sender);
            loop {
                failed.store(ended.is_err(), Ordering::Relaxed);
                match endings.recv_timeout(PROGRESS_EVERY) {
                    Ok(ending) => ended = ended.and(ending),
                    Err(RecvTimeoutError::Timeout) => progress(&lock(&ledger).record),
                    Err(RecvTimeoutError::Disconnected) => return ended,
                }
                if saved.elapsed() > SAVE_EVERY {
                    ended = ended.and(save());
                    saved = Instant::now();
                }
            }
        });
        lock(&ledger).record.finished = ended.is_ok();
        ended.and(save()).map(|()| lock(&ledger).record.clone())
    }
}
