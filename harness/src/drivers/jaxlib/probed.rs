//! Breakpoints in jaxlib. `python/probes.py` sets them.

use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use serde::Deserialize;
use serde_json::{Value, json};

use super::Jaxlib;
use super::worker::HITS;
use crate::drivers::{Blocks, Compiler, Failure, Probes, Trace};
use crate::{Error, Result};

/// A campaign's threads all have the same library.
static READ: Mutex<Vec<(PathBuf, Compiler, Arc<Blocks>)>> = Mutex::new(Vec::new());

fn blocks(library: PathBuf, compiler: Compiler) -> Result<Arc<Blocks>, String> {
    let mut read = READ.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., blocks)) = read.iter().find(|it| (&it.0, it.1) == (&library, compiler)) {
        return Ok(blocks.clone());
    }
    let blocks = Arc::new(Blocks::read(&library, compiler)?);
    read.push((library, compiler, blocks.clone()));
    Ok(blocks)
}

fn told(failure: Failure) -> String {
    failure.outcome().map_or_else(|error| error.to_string(), |outcome| outcome.to_string())
}

#[derive(Deserialize)]
struct Library {
    library: PathBuf,
}

impl Probes for Jaxlib {
    fn set(&mut self) -> Result<Arc<Blocks>, String> {
        if let Some(blocks) = &self.blocks {
            return Ok(blocks.clone());
        }
        if !cfg!(all(target_os = "linux", target_arch = "x86_64")) {
            return Err("breakpoints need Linux on x86-64".into());
        }
        let request = json!({"verb": "library", "is_for_gpus": self.gpu.is_some()});
        let Library { library } = self.worker.ask(&request).map_err(told)?;
        let request = json!({"verb": "probe", "library": library});
        let blocks = blocks(library, self.compiler)?;
        let addresses = Vec::from_iter(blocks.addresses.iter().flat_map(|it| it.to_le_bytes()));
        for (name, bytes) in [("blocks", addresses), (HITS, vec![0; blocks.count()])] {
            fs::write(self.worker.scratch().join(name), bytes).map_err(|it| it.to_string())?;
        }
        let answer: Value = self.worker.ask(&request).map_err(told)?;
        match answer["refused"].as_str() {
            Some(why) => Err(why.into()),
            None => Ok(self.blocks.insert(blocks).clone()),
        }
    }

    fn reached(&mut self) -> Vec<u8> {
        self.worker.hits()
    }

    fn trace_next(&mut self, wanted: &dyn Fn(usize) -> bool) -> Result<()> {
        self.worker.trace.clear();
        let Some(blocks) = &self.blocks else { return Ok(()) };
        self.worker.traces_next = true;
        let path = self.worker.scratch().join("wanted");
        let bytes = Vec::from_iter((0..blocks.count()).map(|block| u8::from(wanted(block))));
        fs::write(&path, bytes).map_err(Error::io(&path))
    }

    fn take_trace(&mut self) -> Trace {
        self.worker.traces_next = false;
        std::mem::take(&mut self.worker.trace)
    }

    fn take_site(&mut self) -> Vec<String> {
        let stack = std::mem::take(&mut self.worker.stack);
        self.blocks.as_ref().map(|blocks| blocks.site(&stack)).unwrap_or_default()
    }
}
