//! The Python process that holds jaxlib. `python/worker.py` describes its side.

use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::drivers::failure::RUNAWAY_MEMORY;
use crate::drivers::guard::Guard;
use crate::drivers::messages::{self, Ending};
use crate::drivers::{Failure, Settings, Trace};
use crate::{Error, Result};

const FILES: [(&str, &str); 4] = [
    ("worker.py", include_str!("../../../python/worker.py")),
    ("compilers.py", include_str!("../../../python/compilers.py")),
    ("gpus.py", include_str!("../../../python/gpus.py")),
    ("probes.py", include_str!("../../../python/probes.py")),
];

/// The file with a byte for each block that has a breakpoint.
pub(super) const HITS: &str = "hits";

/// Variables with these prefixes set JAX and XLA up for the user's own jobs.
const USERS_SETTINGS: [&str; 4] = ["JAX_", "XLA_", "TF_", "PJRT_"];

pub(super) struct Worker {
    guard: Guard,
    process: Child,
    replies: BufReader<ChildStdout>,
    settings: Settings,
    python: PathBuf,
    is_isolated: bool,
    pub versions: Versions,
    /// Whether the next request is traced.
    pub traces_next: bool,
    pub trace: Trace,
    /// Of the last child that died, where breakpoints are set.
    pub stack: Vec<i64>,
}

#[derive(Default, Deserialize)]
pub(super) struct Versions {
    pub jaxlib: String,
    /// Of jax, jaxlib and what they run on.
    pub all: String,
    /// Whether it reads replica groups that are axes of a mesh.
    pub mesh_axes: bool,
    /// Whether its JAX writes `chlo.scan`.
    pub scans: bool,
}

#[derive(Deserialize)]
#[serde(tag = "failure", rename_all = "kebab-case")]
enum Trouble {
    Timeout,
    Memory,
    Died { cause: Ending, message: String },
    Error { message: String },
    Unreadable { message: String },
    Flags { message: String },
    Setup { message: String },
}

fn interpreter(python: &Path, is_isolated: bool) -> Command {
    let mut command = Command::new(python);
    command.args(if is_isolated { &["-E", "-s"][..] } else { &[] });
    for (name, _) in env::vars_os() {
        if USERS_SETTINGS.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            command.env_remove(name);
        }
    }
    // A real GPU is the user's, and changes what XLA decides.
    command.env("CUDA_VISIBLE_DEVICES", "").env_remove("PYTHONSAFEPATH");
    command
}

impl Worker {
    /// `is_isolated` keeps Python from any packages but those of its own environment.
    pub fn start(python: &Path, is_isolated: bool, settings: &Settings) -> Result<Self> {
        let guard = Guard::new(&env::temp_dir())?;
        let log = guard.scratch().join("startup");
        for (name, text) in FILES {
            let path = guard.scratch().join(name);
            fs::write(&path, text).map_err(Error::io(&path))?;
        }
        let spawn = || {
            let mut command = interpreter(python, is_isolated);
            command.arg(guard.scratch().join(FILES[0].0)).arg(guard.scratch());
            command.args([
                settings.timeout.as_secs_f64().to_string(),
                settings.memory_bytes.to_string(),
            ]);
            // A process that is going to fork must not start threads.
            command.envs([("JAX_PLATFORMS", "cpu"), ("OPENBLAS_NUM_THREADS", "1")]);
            guard.spawn(
                command
                    .stdin(Stdio::piped())
                    .stdout(Stdio::piped())
                    .stderr(fs::File::create(&log)?),
            )
        };
        let unusable = |why: &str| Error::NoJax { python: python.into(), cause: why.into() };
        let mut process = spawn().map_err(|error| unusable(&error.to_string()))?;
        let replies = BufReader::new(process.stdout.take().expect("it was asked for"));
        let mut worker = Self {
            guard,
            process,
            replies,
            settings: settings.clone(),
            // It is also run from other directories.
            python: which::which(python)
                .ok()
                .and_then(|it| std::path::absolute(it).ok())
                .unwrap_or(python.into()),
            is_isolated,
            versions: Versions::default(),
            traces_next: false,
            trace: Trace::new(),
            stack: Vec::new(),
        };
        let greeting = worker.reply().unwrap_or_default();
        match (Versions::deserialize(&greeting["versions"]), greeting["message"].as_str()) {
            (Ok(versions), _) => worker.versions = versions,
            (_, Some(message)) => return Err(unusable(message)),
            _ => {
                let said = fs::read_to_string(log).unwrap_or_default();
                return Err(unusable(said.lines().last().unwrap_or("it ended without a word")));
            }
        }
        Ok(worker)
    }

    /// The directory in which files pass to and from the worker.
    pub fn scratch(&self) -> &Path {
        self.guard.scratch()
    }

    /// Starts another Python like its own.
    pub fn python(&self) -> Command {
        interpreter(&self.python, self.is_isolated)
    }

    pub fn timeout(&self) -> Duration {
        self.settings.timeout
    }

    fn reply(&mut self) -> io::Result<Value> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    pub fn hits(&self) -> Vec<u8> {
        fs::read(self.scratch().join(HITS)).unwrap_or_default()
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Failure> {
        if std::mem::take(&mut self.traces_next) {
            let mut traced = request.clone();
            traced["trace"] = true.into();
            let answer = self.ask(&traced);
            let hits = self.hits().into_iter().enumerate();
            self.trace = hits.filter_map(|(block, hit)| (hit != 0).then_some(block)).collect();
            return answer;
        }
        let lost = |cause| Error::Process { what: "the Python worker is gone".into(), cause };
        let requests = self.process.stdin.as_mut().expect("it was asked for");
        requests.write_all(format!("{request}\n").as_bytes()).map_err(lost)?;
        let reply = self.reply().map_err(lost)?;
        if reply.get("failure").is_none() {
            return Ok(T::deserialize(reply).map_err(|error| lost(error.into()))?);
        }
        self.stack = Vec::deserialize(&reply["stack"]).unwrap_or_default();
        Err(match Trouble::deserialize(reply).map_err(|error| lost(error.into()))? {
            Trouble::Timeout => Failure::Timeout { seconds: self.settings.timeout.as_secs() },
            Trouble::Memory => Failure::Crash {
                signature: RUNAWAY_MEMORY.into(),
                message: format!(
                    "the compiler took more than {} MiB",
                    self.settings.memory_bytes >> 20
                ),
            },
            // The worker itself sends it only at a limit, and then names that limit.
            Trouble::Died { cause: Ending::Signal(signal), .. } if signal == "SIGKILL" => {
                Failure::unsupported(
                    "the compiler was killed from outside, as when the machine runs out of memory",
                )
            }
            Trouble::Setup { message } => {
                messages::shortage(&message).unwrap_or(messages::setup(&message))
            }
            Trouble::Died { cause, message } => messages::death(cause, &message),
            Trouble::Error { message } => messages::refusal(&message),
            Trouble::Flags { message } => {
                messages::shortage(&message).map_or(Ok(()), Err)?;
                let lines = messages::excerpt(&message);
                let said =
                    lines.lines().map(|line| line.split_once("] ").map_or(line, |(_, said)| said));
                Failure::unsupported(format!(
                    "this jaxlib says: {}",
                    Vec::from_iter(said).join("; ")
                ))
            }
            Trouble::Unreadable { message } => {
                Failure::unsupported(format!("with this jaxlib, {}", messages::excerpt(&message)))
            }
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.guard.end();
        _ = self.process.wait();
    }
}
