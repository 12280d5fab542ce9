//! The judges' power: what they say of partitions that were spoiled by one edit.
//!
//! `cargo bench -p shardcheck --bench spoiled -- --out DIR FILE...`. The flaws take turns, on the
//! engine's partitions of generated programs, of such with long dimensions, and of the files.
//! It fails if a spoiled partition gets `agree` and is then shown to be wrong.

mod survivors;

use std::collections::BTreeMap;
use std::error::Error;
use std::fs;
use std::num::NonZero;
use std::path::{Path, PathBuf};

use clap::Parser;
use shardcheck::Source;
use shardcheck::campaign::Programs;
use shardcheck::check::{Options, Verdict, verify};
use shardcheck::files::npz;
use shardcheck::target::{Settings, Spec, Target};
use shardcheck_ir::{Module, PerDevice};
use shardcheck_oracle::{Evidence, Judgement, Reference};
use shardcheck_smith::{Flaw, Spoiled};
use survivors::{Comparison, harmless};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// How many programs are tried for one that a flaw fits.
const ATTEMPTS: u64 = 400;

#[derive(Parser)]
struct Arguments {
    /// Sharded programs
    files: Vec<PathBuf>,
    /// One edit in so many goes to one of the files
    #[arg(long, default_value = "50")]
    files_every: NonZero<usize>,
    /// One in so many goes to a program with long dimensions
    #[arg(long, default_value = "8")]
    long_every: NonZero<usize>,
    #[arg(long, default_value_t = 10_000)]
    count: usize,
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many inputs a survivor is run on; a quarter as many if it is proved
    #[arg(long, default_value_t = 100)]
    rounds: usize,
    /// Only the flaws whose names hold this
    #[arg(long, default_value = "")]
    only: String,
    /// Where to write the survivors that are neither proved nor harmless by their kind
    #[arg(long)]
    out: Option<PathBuf>,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fate {
    Caught,
    Inconclusive,
    Proved,
    /// Equal by the kind of the edit.
    Harmless,
    /// The same bits as the right partition, on every input that was tried.
    Same,
    /// Other bits, which the oracle allows on those very inputs.
    Excused,
    Missed,
}

const FATES: [Fate; 7] = {
    use Fate::*;
    [Caught, Inconclusive, Proved, Harmless, Same, Excused, Missed]
};

struct Case {
    origin: &'static str,
    program: Module,
    right: PerDevice,
    spoiled: Spoiled,
}

struct Cases {
    seed: u64,
    engine: Box<dyn Target + Send>,
    files: Vec<(Module, PerDevice)>,
    options: Options,
}

impl Cases {
    fn agrees(&self, program: &Module, partition: &PerDevice) -> bool {
        let reference = Reference::new(program, &self.options);
        reference.is_ok_and(|it| matches!(it.judge(partition), Judgement::Agree(_)))
    }

    fn of_file(&self, flaw: Flaw, key: u64) -> Option<Case> {
        let count = self.files.len();
        (0..count).find_map(|step| {
            let (program, right) = &self.files[(key as usize + step) % count];
            let spoiled = flaw.plant(right, self.seed ^ key)?;
            Some(Case { origin: "files", program: program.clone(), right: right.clone(), spoiled })
        })
    }

    fn generated(&mut self, flaw: Flaw, key: u64, long: bool) -> Option<Case> {
        let mut programs = Programs::default();
        programs.seed = self.seed;
        programs.config.long = long;
        (key * ATTEMPTS..(key + 1) * ATTEMPTS).find_map(|index| {
            let program = programs.get(index);
            let right = self.engine.compile(&program).ok()?;
            let spoiled = flaw.plant(&right, index).filter(|_| self.agrees(&program, &right))?;
            let origin = if long { "long programs" } else { "short programs" };
            Some(Case { origin, program, right, spoiled })
        })
    }

    fn get(&mut self, flaw: Flaw, turn: usize, arguments: &Arguments) -> Option<Case> {
        let key = (turn * Flaw::all().count() + Flaw::all().position(|it| it == flaw)?) as u64;
        let of_file =
            ((turn + 1) % arguments.files_every == 0).then(|| self.of_file(flaw, key)).flatten();
        of_file.or_else(|| self.generated(flaw, key, (turn + 1) % arguments.long_every == 0))
    }
}

fn fate(
    case: &Case,
    options: &Options,
    rounds: usize,
) -> shardcheck::Result<(Fate, Option<Comparison>)> {
    let outcome = verify(&case.program, &case.spoiled.partition, options)?;
    let Some(agreement) = outcome.checked.filter(|_| outcome.verdict == Verdict::Agree) else {
        let fate = if outcome.verdict.is_finding() { Fate::Caught } else { Fate::Inconclusive };
        return Ok((fate, None));
    };
    // A proof and a kind are claims too, so every survivor is run.
    let is_proved = matches!(agreement.evidence, Evidence::Proof { .. });
    let rounds = if is_proved { rounds / 4 } else { rounds };
    let comparison = survivors::compare(&case.program, &case.right, &case.spoiled, rounds);
    let fate = match comparison {
        Comparison::Wrong(_) => Fate::Missed,
        _ if harmless(&case.right, &case.spoiled) => Fate::Harmless,
        Comparison::Excused(_) => Fate::Excused,
        _ if is_proved => Fate::Proved,
        Comparison::Same => Fate::Same,
    };
    Ok((fate, Some(comparison)))
}

fn save(folder: &Path, case: &Case, comparison: Option<Comparison>) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    fs::write(folder.join("program.mlir"), case.program.to_string())?;
    fs::write(folder.join("right.mlir"), case.right.module.to_string())?;
    fs::write(folder.join("spoiled.mlir"), case.spoiled.partition.module.to_string())?;
    if let Some(Comparison::Wrong(inputs) | Comparison::Excused(inputs)) = comparison {
        npz::write(&folder.join("inputs.npz"), "arg", &inputs)?;
    }
    Ok(())
}

fn print(fates: &[(Flaw, &str, Fate)]) {
    let mut rows = BTreeMap::<_, [usize; FATES.len()]>::new();
    for (flaw, origin, fate) in fates {
        let by_program = format!("on {origin}");
        for row in
            [(0, Some(*flaw), flaw.to_string()), (1, None, by_program), (2, None, "all".into())]
        {
            rows.entry(row).or_default()[*fate as usize] += 1;
        }
    }
    println!("{:24}{}", "", FATES.map(|fate| format!("{:>13}", format!("{fate:?}"))).concat());
    for ((.., name), counts) in rows {
        println!("{name:24}{}", counts.map(|count| format!("{count:13}")).concat());
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments = Arguments::parse();
    let mut options = Options::default();
    // A spoiled loop may never end.
    options.limits.iterations = 3_000;
    let engine = Spec::Engine.open(&Settings::default())?;
    let mut cases = Cases { seed: arguments.seed, engine, files: Vec::new(), options };
    for path in &arguments.files {
        let program = Source::read(path)?.program()?;
        match cases.engine.compile(&program).ok().filter(|it| cases.agrees(&program, it)) {
            Some(right) => cases.files.push((program, right)),
            None => eprintln!("{}: left out, since it does not agree unspoiled", path.display()),
        }
    }
    let flaws = Vec::from_iter(Flaw::all().filter(|it| it.name().contains(&arguments.only)));
    let turns = (0..arguments.count).flat_map(|turn| flaws.iter().map(move |&flaw| (flaw, turn)));
    let mut fates = Vec::new();
    for (flaw, turn) in turns {
        let Some(case) = cases.get(flaw, turn, &arguments) else { continue };
        let (fate, comparison) = fate(&case, &cases.options, arguments.rounds)?;
        let is_open = !matches!(fate, Fate::Caught | Fate::Proved | Fate::Harmless);
        if let Some(out) = arguments.out.as_ref().filter(|_| is_open) {
            let folder = format!("{fate:?}/{flaw} {turn}").to_lowercase().replace(' ', "-");
            save(&out.join(folder), &case, comparison)?;
        }
        fates.push((flaw, case.origin, fate));
        if fates.len().is_multiple_of(1000) {
            let counts = FATES.map(|fate| (fate, fates.iter().filter(|it| it.2 == fate).count()));
            eprintln!("{}: {counts:?}", fates.len());
        }
        if fates.len() == arguments.count {
            break;
        }
    }
    print(&fates);
    match fates.iter().filter(|(.., fate)| *fate == Fate::Missed).count() {
        0 => Ok(()),
        missed => Err(format!("{missed} wrong partitions got `agree`").into()),
    }
}
