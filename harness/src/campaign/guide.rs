//! Keeps the programs that reach new code in the compiler, and makes others of them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use shardcheck_ir::Module;
use shardcheck_reports::Reach;

use super::lock::lock;
use super::programs::{Programs, Sprout};
use crate::drivers::{Blocks, Target};
use crate::{Error, Result, Source, files};

/// In a run's directory.
const FOLDER: &str = "reach";

pub(super) struct Guide {
    pub blocks: Arc<Blocks>,
    folder: PathBuf,
    /// The files of earlier runs that are still to be compiled.
    carried: Mutex<Vec<PathBuf>>,
    reached: Mutex<Vec<u8>>,
    parents: Mutex<Vec<Arc<Sprout>>>,
}

fn programs_in(folder: &Path) -> Vec<PathBuf> {
    let files = folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
    files.filter(|path| path.extension().is_some_and(|end| end == "mlir")).collect()
}

impl Guide {
    /// It takes over what the `earlier` runs' directories have kept.
    pub(super) fn new(blocks: Arc<Blocks>, directory: &Path, earlier: &[PathBuf]) -> Result<Self> {
        let reached = vec![0; blocks.count()].into();
        let (carried, parents) = Default::default();
        let guide = Self { blocks, folder: directory.join(FOLDER), carried, reached, parents };
        fs::create_dir_all(&guide.folder).map_err(Error::io(&guide.folder))?;
        for file in earlier.iter().flat_map(|it| programs_in(&it.join(FOLDER))) {
            guide.save(&fs::read_to_string(&file).map_err(Error::io(&file))?)?;
        }
        let mut carried = programs_in(&guide.folder);
        // The shortest are compiled first, so that they outlast those that reach the same.
        carried.sort_by_cached_key(|path| (path.metadata().ok().map(|it| !it.len()), path.clone()));
        *lock(&guide.carried) = carried;
        Ok(guide)
    }

    fn path_of(&self, text: &str) -> PathBuf {
        self.folder.join(format!("{:08x}-{}.mlir", crc32fast::hash(text.as_bytes()), text.len()))
    }

    fn save(&self, text: &str) -> Result<()> {
        let path = self.path_of(text);
        if path.exists() { Ok(()) } else { files::write(&path, text) }
    }

    /// Whether the target has run a block that none had.
    fn absorb(&self, target: &mut dyn Target) -> bool {
        let hits = target.probes().map(|probes| probes.reached()).unwrap_or_default();
        let mut new = 0;
        for (reached, hit) in lock(&self.reached).iter_mut().zip(hits) {
            new |= hit & !*reached;
            *reached |= hit;
        }
        new != 0
    }

    /// Compiles one program of an earlier run, and says whether any was left. One that reaches
    /// nothing new goes, unless someone else has put it there.
    pub(super) fn carry_one(&self, target: &mut dyn Target) -> Result<bool> {
        let Some(path) = lock(&self.carried).pop() else { return Ok(false) };
        let source = Source::read(&path)?;
        let program = source.program()?;
        let compiles = match target.compile_only(&program) {
            Ok(_) => true,
            Err(failure) => failure.outcome().map(|_| false)?,
        };
        let is_new = self.absorb(target);
        if !is_new && path == self.path_of(&source.text) {
            _ = fs::remove_file(path);
        } else if compiles {
            self.breed_from(Sprout { program, dice: None });
        }
        Ok(true)
    }

    /// To be called after each compile. Says whether the program has run a block that none had.
    pub(super) fn keep(&self, target: &mut dyn Target, program: &Module) -> Result<bool> {
        let is_new = self.absorb(target);
        if is_new {
            self.save(&program.to_string())?;
        }
        Ok(is_new)
    }

    pub(super) fn breed_from(&self, parent: Sprout) {
        lock(&self.parents).push(parent.into());
    }

    /// Half of a campaign's programs are offspring.
    pub(super) fn offspring(
        &self,
        programs: &Programs,
        index: u64,
        attempt: u64,
    ) -> Option<Sprout> {
        let number = programs.lot(index, attempt);
        let parents = lock(&self.parents);
        // What was found late is rare, so the later half is drawn more often.
        let first = if number & 2 == 0 { 0 } else { parents.len() / 2 };
        let place = ((number >> 2) as usize).checked_rem(parents.len() - first)?;
        let parent = (number & 1 == 0).then(|| parents[first + place].clone())?;
        drop(parents);
        Some(programs.offspring(&parent, index, attempt))
    }

    pub(super) fn reach(&self) -> Reach {
        let mut reach = Reach::default();
        reach.programs = programs_in(&self.folder).len() as u64;
        let reached = lock(&self.reached);
        for (name, blocks) in self.blocks.functions() {
            let [own, all] = reach.functions.entry(name.into()).or_default();
            *all += blocks.len() as u64;
            *own += reached[blocks].iter().filter(|&&hit| hit != 0).count() as u64;
        }
        reach
    }
}
