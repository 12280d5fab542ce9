//! The targets in jaxlib: `xla`, `gspmd` and `shardy`.

mod constraints;
mod gspmd;
pub(crate) mod releases;
mod tiling;
mod unsharded;
mod worker;

use serde::Deserialize;
use serde_json::{Value, json};
use shardcheck_ir::{Layouts, Literal, Module, PerDevice, Sharding, TensorType};
use shardcheck_oracle::Signature;
use shardcheck_reports::XlaOptions;

use super::{
    Compiler, Executable, Failure, Release, Settings, Spec, Target, messages, xla_options,
};
use crate::files::npz;
use crate::{Error, Result, Source};
use constraints::with_constraints;
use tiling::{Cut, Tiling};
pub use unsharded::unsharded;
use worker::Worker;

/// Shardy's passes from a sharded program to a per-device one.
pub(crate) const SHARDY_PIPELINE: &str = "sdy-propagation-pipeline, \
    func.func(sdy-insert-explicit-reshards{enable-full-version=true}), \
    sdy-resolve-permutation-factors, func.func(sdy-reshard-to-collectives), \
    sdy-pad-for-divisibility, sdy-convert-global-to-local, sdy-drop-sharding-and-mesh";

/// Each CPU device takes threads of its own.
const MAX_DEVICES: usize = 1024;
/// How often, and below what length of text, a program is partitioned again.
const REPEATS: usize = 8;
const REPEATED_BYTES: usize = 4000;

/// One of jaxlib's partitioners, in a worker that stays warm.
pub struct Jaxlib {
    compiler: Compiler,
    release: Option<Release>,
    pipeline: String,
    /// Those of `XLA_FLAGS`, and those of the settings.
    inherited_options: XlaOptions,
    given_options: XlaOptions,
    execute: bool,
    skip_back_end: bool,
    worker: Worker,
    loaded: Option<Loaded>,
}

/// The executable that the worker holds.
struct Loaded {
    request: Value,
    signature: Signature,
    layouts: Layouts,
    gave_partition: bool,
}

#[derive(Deserialize)]
struct Compiled {
    arguments: Vec<Option<Tiling>>,
    results: Vec<Option<Tiling>>,
    program: Option<String>,
    /// Why there is no program.
    message: Option<String>,
    loaded: bool,
}

#[derive(Deserialize)]
struct Stages {
    stages: Vec<String>,
}

/// Real MLIR has accepted this text, so not reading it is shardcheck's lack and no finding.
fn read(what: &str, text: &str) -> Result<Module, Failure> {
    shardcheck_ir::parse(text).map_err(|error| {
        let shown = Source::new(what, text).error_at(error.position, &error.message);
        Failure::unsupported(format!("shardcheck cannot read {shown}"))
    })
}

/// The first pass of a pipeline, and the rest.
fn split_pipeline(pipeline: &str) -> [&str; 2] {
    let pipeline = pipeline.trim();
    let bare = pipeline.strip_prefix("builtin.module(").and_then(|rest| rest.strip_suffix(')'));
    let pipeline = bare.unwrap_or(pipeline);
    let mut depth = 0;
    let at_top_level = |character| {
        depth += i32::from("({".contains(character)) - i32::from(")}".contains(character));
        character == ',' && depth == 0
    };
    pipeline.split_once(at_top_level).unwrap_or((pipeline, "")).into()
}

/// The cut of each of `types`.
pub(crate) fn cuts(
    types: &[TensorType],
    shardings: &[Option<Sharding>],
    layouts: &Layouts,
) -> Vec<Cut> {
    let cut = |(ty, sharding): (_, &Option<_>)| {
        Cut::new(ty, sharding.as_ref(), &layouts.meshes, layouts.device_count)
    };
    types.iter().zip(shardings).map(cut).collect()
}

impl Jaxlib {
    pub(crate) fn start(
        compiler: Compiler,
        release: Option<Release>,
        settings: &Settings,
    ) -> Result<Self> {
        let python = match &release {
            Some(release) => releases::python(release)?,
            None => settings.python.clone(),
        };
        let pipeline = settings.pipeline.as_deref().unwrap_or(SHARDY_PIPELINE).to_owned();
        let is_xla = compiler != Compiler::Shardy;
        let worker = Worker::start(&python, settings)?;
        let mut target = Self {
            compiler,
            release,
            pipeline,
            inherited_options: if is_xla {
                xla_options::of_environment()?
            } else {
                XlaOptions::new()
            },
            given_options: settings.xla_options.clone(),
            execute: settings.execute,
            skip_back_end: settings.skip_back_end,
            worker,
            loaded: None,
        };
        if settings.pipeline.is_some() {
            let request = json!({"verb": "passes", "program": "", "pipelines": split_pipeline(&target.pipeline)});
            if let Err(Failure::Unsupported(causes)) = target.worker.ask::<Stages>(&request) {
                return Err(Error::Flag {
                    flag: "--pipeline",
                    cause: format!("is refused: {}", causes[0].1),
                });
            }
        }
        let flags = xla_options::as_flags(&target.xla_options(&Module::default()));
        if !flags.is_empty()
            && let Err(Failure::Unsupported(mut causes)) =
                target.worker.ask::<Value>(&json!({"verb": "start", "flags": flags}))
        {
            return Err(Error::XlaOption { cause: causes.remove(0).1 });
        }
        Ok(target)
    }

    /// Shardy, from the interpreter that the settings name.
    pub fn shardy(settings: &Settings) -> Result<Self> {
        Self::start(Compiler::Shardy, None, settings)
    }

    /// Of jax, jaxlib and what they run on.
    pub(crate) fn versions(&self) -> &str {
        &self.worker.versions.all
    }

    /// A file of XLA's HLO text, as StableHLO.
    pub(crate) fn convert_hlo(&mut self, source: &Source) -> Result<Source> {
        let request = json!({"verb": "convert", "hlo": source.text.trim_start_matches('\u{feff}')});
        let why = match self.worker.ask::<Value>(&request) {
            Ok(reply) => {
                let text = reply["program"].as_str().unwrap_or_default();
                return Ok(Source::new(format!("{} (as StableHLO)", source.name), text));
            }
            Err(failure) => failure.outcome()?.causes,
        };
        let why = why.first().map_or("", |cause| &cause.message);
        Err(Error::content(&source.name, format_args!("XLA cannot read this HLO: {why}")))
    }

    /// The program after real Shardy's propagation.
    pub fn propagate(&mut self, program: &Module) -> Result<Module, Failure> {
        let pipelines = &split_pipeline(&self.pipeline)[..1];
        let request =
            json!({"verb": "passes", "program": program.to_string(), "pipelines": pipelines});
        read("Shardy's propagated program", &self.worker.ask::<Stages>(&request)?.stages.concat())
    }

    /// What the worker is asked in order to compile `program`.
    pub(crate) fn request(&self, program: &Module) -> Result<Value, Failure> {
        if self.compiler == Compiler::Shardy {
            let pipelines = split_pipeline(&self.pipeline);
            return Ok(
                json!({"verb": "passes", "program": program.to_string(), "pipelines": pipelines}),
            );
        }
        let layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
        let shardy = self.compiler == Compiler::Xla;
        if layouts.device_count > MAX_DEVICES {
            return Err(Failure::unsupported(format!(
                "XLA is given at most {MAX_DEVICES} CPU devices"
            )));
        }
        let mut given = if shardy { with_constraints(program) } else { gspmd::annotated(program)? };
        let entry = &mut given.functions[program.entry().ok_or(Error::NoEntry)?.0 as usize];
        let arguments = entry.body.arguments.iter().map(|&value| entry.ty(value));
        let mut types = arguments.chain(entry.results.iter().map(|result| &result.ty));
        if types.any(|ty| ty.as_tensor().is_none()) {
            return Err(Failure::unsupported(
                "XLA is given only functions from tensors to tensors",
            ));
        }
        entry.name = "main".into();
        let is_free = |sharding: &Option<Sharding>| {
            sharding.as_ref().is_none_or(|given| given.dims.iter().any(|dim| dim.open))
        };
        let free = [&layouts.arguments, &layouts.results]
            .map(|side| side.iter().map(is_free).collect::<Vec<_>>());
        Ok(json!({
            "verb": "compile", "program": given.to_string(), "devices": layouts.device_count,
            "shardy": shardy, "free": free, "load": self.execute,
            "flags": xla_options::as_flags(&self.xla_options(program)),
        }))
    }

    /// The layouts, and the per-device program or why there is none.
    pub(crate) fn partition(
        &mut self,
        program: &Module,
    ) -> Result<(Layouts, Result<Module, Failure>), Failure> {
        let request = self.request(program)?;
        self.loaded = None;
        if self.compiler == Compiler::Shardy {
            let Stages { stages } = self.worker.ask(&request)?;
            let mut layouts = Layouts::of(&read("Shardy's propagated program", &stages[0])?)
                .ok_or(Error::NoEntry)?;
            layouts.device_count = program.device_count();
            return Ok((layouts, read("Shardy's per-device program", &stages[1])));
        }
        let compiled = self.compile_xla(&request).map_err(|failure| self.placed(failure))?;
        let mut layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
        for (shardings, tilings) in
            [(&mut layouts.arguments, compiled.arguments), (&mut layouts.results, compiled.results)]
        {
            // A tuple's sharding is printed once if all its parts have it.
            for (sharding, tiling) in shardings.iter_mut().zip(tilings.iter().cycle()) {
                // Unreduced axes are a contract with the caller, which older HLO cannot state.
                if sharding.as_ref().is_none_or(|given| given.unreduced.is_empty()) {
                    *sharding = tiling.as_ref().map(|tiling| tiling.sharding(&mut layouts.meshes));
                }
            }
        }
        let module = match compiled.program {
            Some(text) => read("XLA's per-device program", &text),
            None => {
                Err(Failure::unsupported(messages::excerpt(&compiled.message.unwrap_or_default())))
            }
        };
        if let (true, Ok(signature)) = (compiled.loaded, Signature::of(program)) {
            self.loaded = Some(Loaded {
                request,
                signature,
                layouts: layouts.clone(),
                gave_partition: module.is_ok(),
            });
        }
        Ok((layouts, module))
    }

    /// A partitioner that reads stray memory crashes only sometimes. Where code will be generated,
    /// partitioning a small program a few more times costs little beside that.
    fn compile_xla(&mut self, request: &Value) -> Result<Compiled, Failure> {
        let is_small = request["program"].as_str().is_some_and(|text| text.len() < REPEATED_BYTES);
        if self.execute && is_small && request["devices"] != 1 {
            let mut trial = request.clone();
            trial["load"] = false.into();
            (0..REPEATS).try_for_each(|_| self.worker.ask::<Value>(&trial).map(drop))?;
        }
        if self.skip_back_end {
            let mut shortened = request.clone();
            shortened["skip_back_end"] = true.into();
            match self.worker.ask::<Compiled>(&shortened) {
                // What goes wrong after the partitioner may be due to the passes that were left out.
                Ok(Compiled { program: None, .. }) | Err(_) if self.has_partitioned() => {}
                answer => return answer,
            }
        }
        self.worker.ask(request)
    }

    fn has_partitioned(&self) -> bool {
        let mut dumped =
            self.worker.scratch().join("dump").read_dir().into_iter().flatten().flatten();
        dumped.any(|file| file.file_name().to_string_lossy().contains("after_spmd-partitioning"))
    }

    /// Adds to a crash how far XLA had come, which its dump shows.
    fn placed(&self, mut failure: Failure) -> Failure {
        let (Failure::Crash { message, .. } | Failure::Killed { message, .. }) = &mut failure
        else {
            return failure;
        };
        let place = match self.has_partitioned() {
            true if !message.contains("Failed after spmd-") => {
                "the partitioner had finished: either the back end is at fault, or it was handed an invalid program"
            }
            _ => "the fault is in the partitioner or before it",
        };
        *message = format!("{}\n{place}", message.trim_end());
        failure
    }

    fn loaded(&self) -> &Loaded {
        self.loaded.as_ref().expect("an executable is handed out only once loaded")
    }
}

impl Target for Jaxlib {
    fn name(&self) -> String {
        Spec::Jaxlib(self.compiler, self.release.clone()).to_string()
    }

    fn version(&self) -> Option<String> {
        Some(self.worker.versions.jaxlib.clone())
    }

    fn xla_options(&self, program: &Module) -> XlaOptions {
        if self.compiler == Compiler::Shardy {
            return XlaOptions::new();
        }
        let mut options = self.inherited_options.clone();
        options.extend(xla_options::of_program(program));
        options.extend(self.given_options.clone());
        options
    }

    fn compile(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        self.loaded = None;
        let (layouts, module) = self.partition(program)?;
        Ok(PerDevice::new(module?, layouts))
    }

    fn executable(&mut self) -> Option<&mut dyn Executable> {
        self.loaded.is_some().then_some(self)
    }
}

impl Executable for Jaxlib {
    fn layouts(&self) -> &Layouts {
        &self.loaded().layouts
    }

    fn gave_partition(&self) -> bool {
        self.loaded().gave_partition
    }

    fn run(&mut self, inputs: &[Literal]) -> Result<Vec<Vec<Literal>>, Failure> {
        let Loaded { signature, layouts, .. } = self.loaded();
        let request = json!({"verb": "execute", "arguments": cuts(&signature.arguments, &layouts.arguments, layouts)});
        let pieces =
            cuts(&signature.results, &layouts.results, layouts).into_iter().zip(&signature.results);
        let types: Vec<_> =
            pieces.map(|(cut, whole)| TensorType::new(&cut.shape, whole.element)).collect();
        let devices = layouts.device_count;
        let all = vec![types.clone(); layouts.device_count].concat();
        npz::write(&self.worker.scratch().join("inputs.npz"), "arg", inputs)?;
        self.worker.ask::<Value>(&request)?;
        let flat = npz::read(&self.worker.scratch().join("outputs.npz"), "out", &all);
        let mut flat = flat.map_err(|error| Failure::unsupported(error.to_string()))?.into_iter();
        Ok((0..devices).map(|_| flat.by_ref().take(types.len()).collect()).collect())
    }

    fn unshard(&mut self) -> Result<(), Failure> {
        let Some(Loaded { request, layouts, .. }) = &mut self.loaded else { return Ok(()) };
        request["devices"] = 1.into();
        layouts.device_count = 1;
        layouts.arguments.fill(None);
        layouts.results.fill(None);
        self.worker.ask::<Value>(request).map(drop)
    }
}
