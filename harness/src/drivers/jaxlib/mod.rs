//! The targets in jaxlib: `xla`, `xla-gpu`, `gspmd` and `shardy`.

mod bytecode;
mod constraints;
mod cut;
mod dumped;
mod evidence;
mod gpu;
mod gspmd;
mod portable;
mod probed;
pub(crate) mod releases;
mod scope;
mod worker;

use std::fs;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};
use shardcheck_ir::{Layouts, Literal, Module, PerDevice, Sharding, TensorType, hlo, parse};
use shardcheck_oracle::Signature;
use shardcheck_reports::XlaOptions;

use super::{
    Blocks, Compiler, Executable, Failure, Pipeline, Probes, Release, Settings, Spec, Target,
    messages, partition_of, switches, xla_options,
};
use crate::files::trail::{CHANGES, PARTITIONER};
use crate::files::{Parse, npz};
use crate::forms::{Form, grid, unsharded};
use crate::{Error, Result, Source};
pub use bytecode::read_program;
use constraints::with_constraints;
pub(crate) use cut::{cuts, dtype};
use dumped::Dump;
pub(crate) use gpu::Gpu;
use releases::Packages;
use worker::Worker;

/// Shardy's passes from a sharded program to one with explicit collectives, and on to a per-device one.
const SHARDY_PIPELINE: [&str; 2] = [
    "sdy-propagation-pipeline, func.func(sdy-insert-explicit-reshards{enable-full-version=true}), \
     sdy-resolve-permutation-factors, func.func(sdy-reshard-to-collectives)",
    "sdy-pad-for-divisibility, sdy-convert-global-to-local, sdy-drop-sharding-and-mesh",
];

/// How often, and below what length of text, a program is partitioned again.
const REPEATS: usize = 8;
const REPEATED_BYTES: usize = 4000;

/// For a program below this length of text, the GPU's pipeline dumps each pass that changes it,
/// which then costs nearly nothing.
const TRACED_BYTES: usize = 32_000;

const PAST_PARTITIONER: &str = "the partitioner had finished: either the back end is at fault, or it was handed an invalid program";
const IDLE_PROGRAM: &str =
    "func.func @main(%a: tensor<f32>) -> tensor<f32> { return %a : tensor<f32> }";

/// One of jaxlib's partitioners, in a worker that stays warm.
pub struct Jaxlib {
    compiler: Compiler,
    release: Option<Release>,
    pub(crate) pipeline: String,
    form: Form,
    /// Those of `XLA_FLAGS`, and those of the settings.
    inherited_options: XlaOptions,
    given_options: XlaOptions,
    execute: bool,
    skip_back_end: bool,
    /// Whether the CPU's pipeline runs to its last module, even if nothing is executed.
    finish: bool,
    pub(crate) gpu: Option<Gpu>,
    worker: Worker,
    dump: Dump,
    loaded: Option<Loaded>,
    /// The numbers of devices and the flags with which XLA has been seen to work.
    working: Vec<[Value; 2]>,
    /// Those that have breakpoints.
    blocks: Option<Arc<Blocks>>,
}

/// The executable that the worker holds.
struct Loaded {
    program: Module,
    signature: Signature,
    layouts: Layouts,
    gave_partition: bool,
}

#[derive(Deserialize)]
struct Compiled {
    loaded: bool,
}

#[derive(Deserialize)]
struct Stages {
    stages: Vec<String>,
}

/// The compiler itself has written this text, so not reading it is shardcheck's lack and no finding.
fn read<T>(what: &str, text: &str, parse: Parse<T>) -> Result<T, Failure> {
    parse(text).map_err(|error| {
        let shown = Source::new(what, text).error_at(error.position, &error.message);
        Failure::unsupported(format!("shardcheck cannot read {shown}"))
    })
}

/// Whether a crash with this message came after XLA's partitioner had finished.
pub(crate) fn is_past_partitioner(message: &str) -> bool {
    message.ends_with(PAST_PARTITIONER)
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

impl Jaxlib {
    pub(crate) fn start(
        compiler: Compiler,
        release: Option<Release>,
        settings: &Settings,
    ) -> Result<Self> {
        let packages = Packages::of(Some(compiler));
        // The user's environment is left as it is, and its release is installed beside it.
        let installed = match &release {
            None if packages == Packages::WithPlugin => releases::lacking_plugin(&settings.python)?,
            release => release.clone(),
        };
        let python = match &installed {
            Some(release) => releases::python(release, packages)?,
            None => settings.python.clone(),
        };
        let pipeline = settings.pipeline.clone().unwrap_or_else(|| match settings.form {
            Form::Explicit => SHARDY_PIPELINE[0].into(),
            Form::PerDevice => SHARDY_PIPELINE.join(", "),
        });
        let is_xla = compiler != Compiler::Shardy;
        let mut worker = Worker::start(&python, installed.is_some(), settings)?;
        if let Some(release) = &installed {
            releases::confirm(release, &worker.versions.jaxlib, &python)?;
        }
        let gpu =
            (compiler == Compiler::XlaGpu).then(|| Gpu::of(settings, &mut worker)).transpose()?;
        let mut target = Self {
            compiler,
            release,
            pipeline,
            form: settings.form,
            inherited_options: if is_xla && settings.inherits_xla_flags {
                xla_options::of_environment()?
            } else {
                XlaOptions::new()
            },
            given_options: settings.xla_options.clone(),
            execute: settings.execute,
            skip_back_end: settings.skip_back_end,
            finish: false,
            gpu,
            worker,
            dump: Dump::default(),
            loaded: None,
            working: Vec::new(),
            blocks: None,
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

    /// The program after real Shardy's propagation.
    pub fn propagate(&mut self, program: &Module) -> Result<Module, Failure> {
        let pipelines = &split_pipeline(&self.pipeline)[..1];
        let given = self.portable(program)?.to_string();
        let request = json!({"verb": "passes", "program": given, "pipelines": pipelines});
        read(
            "Shardy's propagated program",
            &self.worker.ask::<Stages>(&request)?.stages.concat(),
            parse,
        )
    }

    pub(crate) fn portable(&self, program: &Module) -> Result<Module> {
        portable::portable(
            program,
            self.worker.versions.mesh_axes && self.compiler != Compiler::Gspmd,
        )
    }

    /// What the worker is asked in order to compile `program`.
    pub(crate) fn request(&self, program: &Module) -> Result<Value, Failure> {
        let mut program = self.portable(program)?;
        scope::admit(&program, self.compiler)?;
        if self.worker.versions.scans {
            program.restore_scans();
        }
        let program = &program;
        if self.compiler == Compiler::Shardy {
            let pipelines = split_pipeline(&self.pipeline);
            return Ok(
                json!({"verb": "passes", "program": program.to_string(), "pipelines": pipelines}),
            );
        }
        let layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
        let shardy = self.compiler != Compiler::Gspmd;
        let given = if shardy { with_constraints(program) } else { gspmd::annotated(program)? };
        let is_free = |sharding: &Option<Sharding>| {
            sharding.as_ref().is_none_or(|given| match shardy {
                true => given.dims.iter().any(|dim| dim.open),
                false => !gspmd::asks(given),
            })
        };
        let free = [&layouts.arguments, &layouts.results]
            .map(|side| side.iter().map(is_free).collect::<Vec<_>>());
        // Each set of flags needs a process of its own, and the GPU's switches come in too many sets.
        // Others, such as the version of shardings, work only as flags.
        let fixed = self.xla_options(&Module::default());
        let (own, flags): (XlaOptions, XlaOptions) = (self.xla_options(program).into_iter())
            .partition(|(name, _)| switches::is_for_gpus(name) && !fixed.contains_key(name));
        let on_cpus = self.gpu.is_none() && !scope::calls_out(program);
        let text = given.to_string();
        let passes =
            if self.gpu.is_some() && text.len() < TRACED_BYTES { CHANGES } else { PARTITIONER };
        Ok(json!({
            "verb": "compile", "program": text, "devices": layouts.device_count,
            "shardy": shardy, "free": free, "passes": passes,
            "gpu": self.gpu.as_ref().map(|gpu| (&gpu.name, gpu.topology(layouts.device_count))),
            "finish": self.gpu.is_some() || on_cpus && (self.execute || self.finish),
            "load": on_cpus && self.execute,
            "flags": xla_options::as_flags(&flags),
            "options": Value::from_iter(own.iter().map(|(name, value)| (name, xla_options::typed(name, value)))),
        }))
    }

    /// The layouts, and the per-device program or why there is none.
    pub(crate) fn partition(
        &mut self,
        program: &Module,
    ) -> Result<(Layouts, Result<Module, Failure>), Failure> {
        self.loaded = None;
        self.dump = Dump::default();
        let request = self.request(program)?;
        if self.compiler == Compiler::Shardy {
            let Stages { stages } = self.worker.ask(&request)?;
            let mut layouts = Layouts::of(&read("Shardy's propagated program", &stages[0], parse)?)
                .ok_or(Error::NoEntry)?;
            layouts.device_count = program.device_count();
            return Ok((layouts, read("Shardy's per-device program", &stages[1], parse)));
        }
        let compiled = self.compile_xla(&request).map_err(|failure| {
            let failure = self.placed(failure);
            self.try_setup(&request, &failure).err().unwrap_or(failure)
        })?;
        let mut layouts = Layouts::of(program).ok_or(Error::NoEntry)?;
        let mut module =
            Err(Failure::unsupported("XLA does not partition a program for one device"));
        if layouts.device_count > 1 {
            let [before, after] = self.dump.around_partitioner().ok_or_else(|| {
                Failure::unsupported("XLA did not run its partitioner; does an option disable it?")
            })?;
            let decided =
                dumped::module(Some(before), "XLA's propagated program", hlo::parse_layouts)?;
            let sides = [
                (&mut layouts.arguments, &decided.arguments),
                (&mut layouts.results, &decided.results),
            ];
            for (sharding, found) in
                sides.into_iter().flat_map(|(own, found)| own.iter_mut().zip(found))
            {
                // Unreduced axes are a contract with the caller, which older HLO cannot state.
                if sharding.as_ref().is_none_or(|given| given.unreduced.is_empty()) {
                    let adopt = |found| grid::adopted(found, &decided.meshes, &mut layouts.meshes);
                    *sharding = found.as_ref().map(adopt);
                }
            }
            if self.gpu.is_none() {
                let read =
                    dumped::module(Some(after), "XLA's per-device program", hlo::parse_per_device);
                module = read.map(|compiled| compiled.module);
            }
        }
        if self.gpu.is_some() {
            let read = dumped::module(
                self.dump.last.as_deref(),
                "XLA's last module",
                hlo::parse_per_device,
            );
            module = read.map(|compiled| compiled.module);
        }
        self.dump.layouts = Some(layouts.clone());
        if let (true, Ok(signature)) = (compiled.loaded, Signature::of(program)) {
            self.loaded = Some(Loaded {
                program: program.clone(),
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
        if self.execute && self.gpu.is_none() && is_small && request["devices"] != 1 {
            let mut trial = request.clone();
            trial["finish"] = false.into();
            (0..REPEATS).try_for_each(|_| self.ask_to_compile(&trial).map(drop))?;
        }
        if self.skip_back_end && request["finish"] == false {
            let mut shortened = request.clone();
            shortened["skip_back_end"] = true.into();
            match self.ask_to_compile(&shortened) {
                // What goes wrong after the partitioner may be due to the passes that were left out.
                Err(_) if self.has_partitioned() => {}
                answer => return answer,
            }
        }
        self.ask_to_compile(request)
    }

    fn ask_to_compile(&mut self, request: &Value) -> Result<Compiled, Failure> {
        let answer = self.worker.ask(request);
        self.dump = Dump::of(&self.worker.scratch().join("dump"), request);
        answer
    }

    /// A crash is the program's only if XLA, set up the same, takes one that does nothing.
    fn try_setup(&mut self, failed: &Value, failure: &Failure) -> Result<(), Failure> {
        // Described GPUs take no threads, so their number cannot be too much for the machine.
        let keys = [if self.gpu.is_some() { "gpu" } else { "devices" }, "flags"];
        let setup = keys.map(|key| failed[key].clone());
        if !failure.is_crash() || self.working.contains(&setup) {
            return Ok(());
        }
        let mut request = failed.clone();
        request["program"] = IDLE_PROGRAM.into();
        request["free"] = json!([[true], [true]]);
        request["options"] = json!({});
        // The dump of the failure is still wanted.
        let [dump, kept] = ["dump", "kept"].map(|name| self.worker.scratch().join(name));
        _ = fs::rename(&dump, &kept);
        let answer = self.worker.ask::<Value>(&request);
        _ = fs::remove_dir_all(&dump);
        _ = fs::rename(&kept, &dump);
        if let Err(Failure::Crash { message, .. } | Failure::Killed { message, .. }) = answer {
            return Err(messages::setup(&format!("XLA fails on any program: {message}")));
        }
        self.working.push(setup);
        Ok(())
    }

    fn has_partitioned(&self) -> bool {
        self.dump.around_partitioner().is_some()
    }

    /// Adds to a crash how far XLA had come, which its dump shows.
    fn placed(&self, mut failure: Failure) -> Failure {
        let (Failure::Crash { message, .. } | Failure::Killed { message, .. }) = &mut failure
        else {
            return failure;
        };
        let place = match self.has_partitioned() {
            true if !message.contains("Failed after spmd-") => PAST_PARTITIONER,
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
        partition_of(module?, self.form, layouts)
    }

    fn compile_only(&mut self, program: &Module) -> Result<PerDevice, Failure> {
        let usual = [&mut self.execute, &mut self.finish].map(std::mem::take);
        let partition = self.compile(program);
        [self.execute, self.finish] = usual;
        self.loaded = None;
        partition
    }

    fn executable(&mut self) -> Option<&mut dyn Executable> {
        self.loaded.is_some().then_some(self)
    }

    fn pipeline(&mut self) -> Option<&mut dyn Pipeline> {
        (self.compiler != Compiler::Shardy).then_some(self)
    }

    fn probes(&mut self) -> Option<&mut dyn Probes> {
        Some(self)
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
        let plain = unsharded(&self.loaded().program).ok_or_else(|| {
            Failure::unsupported("its manual computations cannot be written out for one device")
        })?;
        // The dump goes, and is made again if it is asked for.
        self.dump.forget_files();
        self.worker.ask::<Value>(&self.request(&plain)?)?;
        if let Some(loaded) = &mut self.loaded {
            loaded.layouts = Layouts::of(&plain).ok_or(Error::NoEntry)?;
        }
        Ok(())
    }
}
