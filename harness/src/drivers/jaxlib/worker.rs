//! The Python process that holds jaxlib. `python/worker.py` describes its side.

use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::drivers::guard::Guard;
use crate::drivers::messages::{self, Ending};
use crate::drivers::{Failure, Settings};
use crate::{Error, Result};

const FILES: [(&str, &str); 2] = [
    ("worker.py", include_str!("../../../python/worker.py")),
    ("compilers.py", include_str!("../../../python/compilers.py")),
];

pub(super) struct Worker {
    guard: Guard,
    process: Child,
    replies: BufReader<ChildStdout>,
    settings: Settings,
    pub versions: Versions,
}

#[derive(Default, Deserialize)]
pub(super) struct Versions {
    pub jaxlib: String,
    /// Of jax, jaxlib and what they run on.
    pub all: String,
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
}

impl Worker {
    pub fn start(python: &Path, settings: &Settings) -> Result<Self> {
        let guard = Guard::new(&env::temp_dir())?;
        let log = guard.scratch().join("startup");
        let spawn = || {
            FILES
                .iter()
                .try_for_each(|(name, text)| fs::write(guard.scratch().join(name), text))?;
            let mut command = Command::new(python);
            command.arg(guard.scratch().join(FILES[0].0)).arg(guard.scratch());
            command.args([
                settings.timeout.as_secs_f64().to_string(),
                settings.memory_bytes.to_string(),
            ]);
            // A process that is going to fork must not start threads.
            command
                .envs([("JAX_PLATFORMS", "cpu"), ("OPENBLAS_NUM_THREADS", "1")])
                .env_remove("PYTHONSAFEPATH")
                .env_remove("XLA_FLAGS");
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
            versions: Versions::default(),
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

    fn reply(&mut self) -> io::Result<Value> {
        let mut line = String::new();
        self.replies.read_line(&mut line)?;
        Ok(serde_json::from_str(&line)?)
    }

    pub fn ask<T: DeserializeOwned>(&mut self, request: &Value) -> Result<T, Failure> {
        let lost = |cause| Error::Process { what: "the Python worker is gone".into(), cause };
        let requests = self.process.stdin.as_mut().expect("it was asked for");
        requests.write_all(format!("{request}\n").as_bytes()).map_err(lost)?;
        let reply = self.reply().map_err(lost)?;
        if reply.get("failure").is_none() {
            return Ok(T::deserialize(reply).map_err(|error| lost(error.into()))?);
        }
        Err(match Trouble::deserialize(reply).map_err(|error| lost(error.into()))? {
            Trouble::Timeout => Failure::Timeout { seconds: self.settings.timeout.as_secs() },
            Trouble::Memory => Failure::Crash {
                signature: "runaway memory".into(),
                message: format!(
                    "the compiler took more than {} MiB",
                    self.settings.memory_bytes >> 20
                ),
            },
            Trouble::Died { cause, message } => messages::death(cause, &message),
            Trouble::Error { message } => messages::refusal(&message),
            Trouble::Flags { message } => {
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
