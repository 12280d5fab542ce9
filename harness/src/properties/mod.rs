//! What must hold for every input. Each property is a cargo-fuzz target, and `cargo test` runs it briefly.

mod hlo;
mod propagation;

use std::fmt;
use std::str::FromStr;

use shardcheck_engine::PropagationOptions;
use shardcheck_ir::{Module, buffer};
use shardcheck_smith::{Config, Unstructured, buffer_program, tensor_program};

use crate::check::{Options, Verdict, audit, check};
use crate::drivers::{Settings, Spec};
use crate::files::yaml;
use crate::{Error, buffers};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Property {
    /// No text makes a reader panic, and what it accepts prints as text that it accepts.
    Parser,
    /// The same for HLO with a few faults in it, and the oracle survives whatever is accepted.
    Hlo,
    /// A generated program is valid, and printing it a second time changes nothing.
    PrintParse,
    /// Under any schedule propagation keeps its invariants, and the partition is right.
    Propagation,
    /// The engine gets from any layout to any other.
    Reshard,
    GatherScatter,
    /// The engine's partition of any program computes what the program does.
    Equivalence,
    /// A program made asynchronous by its dependency graph has no race.
    Dependencies,
    /// The prover and the oracle never contradict each other, on right and on spoiled partitions.
    Judges,
}

const NAMES: [(&str, Property); 9] = [
    ("parser", Property::Parser),
    ("hlo", Property::Hlo),
    ("print_parse", Property::PrintParse),
    ("propagation", Property::Propagation),
    ("reshard", Property::Reshard),
    ("gather_scatter", Property::GatherScatter),
    ("equivalence", Property::Equivalence),
    ("dependencies", Property::Dependencies),
    ("judges", Property::Judges),
];

/// A property that does not hold. It prints as a corpus case.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Violation {
    pub property: Property,
    pub cause: String,
    pub program: String,
}

impl Property {
    fn all() -> impl Iterator<Item = Self> {
        NAMES.into_iter().map(|(_, property)| property)
    }

    fn tensor_case(self, bytes: &[u8]) -> (Module, PropagationOptions) {
        let mut bytes = Unstructured::new(bytes);
        let mut config = Config::default();
        let families: &[&str] = match self {
            Self::Reshard => &["reshard", "unreduced"],
            Self::GatherScatter => &["gather", "scatter"],
            _ => &[],
        };
        config.families = families.iter().filter_map(|name| name.parse().ok()).collect();
        config.max_ops = if families.is_empty() { 8 } else { 2 };
        let options = if self == Self::Propagation {
            propagation::options(&mut bytes)
        } else {
            PropagationOptions::default()
        };
        (tensor_program(&mut bytes, &config), options)
    }

    /// The program that a fuzzer's input stands for.
    pub fn program(self, bytes: &[u8]) -> String {
        match self {
            Self::Hlo => hlo::program(bytes),
            Self::Parser => String::from_utf8_lossy(bytes).into(),
            Self::Dependencies => buffer_program(&mut Unstructured::new(bytes)).to_string(),
            _ => {
                let (program, options) = self.tensor_case(bytes);
                propagation::as_comment(&options) + &program.to_string()
            }
        }
    }

    /// `Agree`, or `Inconclusive` where the input could not be judged.
    pub fn check(self, bytes: &[u8]) -> Result<Verdict, Violation> {
        let agree = |()| Verdict::Agree;
        let outcome = match self {
            Self::Parser => reads_back(&String::from_utf8_lossy(bytes)).map(agree),
            Self::Hlo => {
                let text = hlo::program(bytes);
                hlo::run(&text);
                reads_back(&text).map(agree)
            }
            Self::Judges => judges_agree(&self.tensor_case(bytes).0).map(agree),
            Self::PrintParse => prints_alike(&self.tensor_case(bytes).0).map(agree),
            Self::Dependencies => {
                has_no_race(&buffer_program(&mut Unstructured::new(bytes))).map(agree)
            }
            _ => {
                let (program, options) = self.tensor_case(bytes);
                let invariants = if self == Self::Propagation {
                    propagation::invariants(&program, &options)
                } else {
                    Ok(())
                };
                invariants.and_then(|()| partitions_rightly(&program, options))
            }
        };
        outcome.map_err(|cause| Violation { property: self, cause, program: self.program(bytes) })
    }

    /// For a fuzz target, which reports by panicking.
    pub fn assert(self, bytes: &[u8]) {
        self.check(bytes).unwrap_or_else(|violation| panic!("\n{violation}"));
    }
}

fn reads_back(text: &str) -> Result<(), String> {
    let unreadable = |error| format!("what was printed cannot be read: {error}");
    if let Ok(program) = buffer::parse(text) {
        buffer::parse(&program.to_string()).map_err(unreadable)?;
    }
    for program in shardcheck_ir::parse_all(text).unwrap_or_default() {
        shardcheck_ir::parse(&program.to_string()).map_err(unreadable)?;
    }
    Ok(())
}

fn prints_alike(program: &Module) -> Result<(), String> {
    let text = program.to_string();
    let again = shardcheck_ir::parse(&text).map_err(|error| error.to_string())?.to_string();
    let changed = text.lines().zip(again.lines()).find(|(before, after)| before != after);
    changed.map_or(Ok(()), |(before, after)| Err(format!("{before}\nis read back as\n{after}")))
}

fn partitions_rightly(
    program: &Module,
    propagation: PropagationOptions,
) -> Result<Verdict, String> {
    let settings = Settings { propagation, ..Settings::default() };
    match Spec::Engine
        .open(&settings)
        .and_then(|mut engine| check(program, &mut *engine, &Options::default()))
    {
        Ok(outcome) if outcome.verdict.is_finding() => Err(outcome.to_string()),
        other => other.map(|outcome| outcome.verdict).map_err(|error| error.to_string()),
    }
}

fn judges_agree(program: &Module) -> Result<(), String> {
    let mut engine = Spec::Engine.open(&Settings::default()).map_err(|error| error.to_string())?;
    let partition = engine.compile(program).map_err(|failure| format!("{failure:?}"))?;
    let own = audit::Opinions::of(program, &partition).conflict();
    let conflict = own.or_else(|| audit::conflict(program, &partition, 4));
    conflict.map_or(Ok(()), |outcome| Err(outcome.to_string()))
}

fn has_no_race(program: &buffer::Program) -> Result<(), String> {
    let deps = buffers::pass(&Spec::Engine, &Settings::default());
    let checked = deps.and_then(|deps| buffers::check(program, &deps));
    let outcome = checked.map_err(|error| error.to_string())?.outcome;
    if outcome.verdict == Verdict::Agree { Ok(()) } else { Err(outcome.to_string()) }
}

impl fmt::Display for Property {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].0)
    }
}

impl FromStr for Property {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let unknown = || {
            Error::word(
                name,
                format!("a fuzz target; they are {}", NAMES.map(|(name, _)| name).join(", ")),
            )
        };
        Self::all().find(|property| property.to_string() == name).ok_or_else(unknown)
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let case = serde_json::json!({
            "version": 1,
            "title": self.cause.lines().next(),
            "source": format!("cargo fuzz run {}", self.property),
            "expect": [{ "target": "engine", "verdict": "agree" }],
        });
        writeln!(f, "{}\n", self.cause.trim_end())?;
        write!(
            f,
            "--- case.yaml\n{}--- case.mlir\n{}",
            yaml::to_string(&case).map_err(|_| fmt::Error)?,
            self.program
        )
    }
}
