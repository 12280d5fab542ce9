//! On how many generated programs the oracle agrees with XLA on one device.
//!
//! `SHARDCHECK_PYTHON=... cargo bench -p shardcheck --bench unsharded -- [PROGRAMS] [SEED]`
//! prints each program on which it does not.

use std::collections::BTreeMap;
use std::error::Error;

use shardcheck::campaign::Programs;
use shardcheck::check::{Options, Outcome};
use shardcheck::target::{Settings, Spec, Target, unsharded};
use shardcheck_ir::Module;
use shardcheck_oracle::{Judgement, Reference};

/// What came of it, and the details unless that is agreement.
fn compare(program: &Module, xla: &mut dyn Target) -> Result<(), (&'static str, String)> {
    let options = Options::default();
    let reference = Reference::new(program, &options)
        .map_err(|stop| ("not run by the oracle", stop.to_string()))?;
    let failure = xla.compile(program).err();
    let executable = xla.executable().ok_or(("not compiled by XLA", format!("{failure:?}")))?;
    let mut compared = Err(("not comparable", "no finite inputs define its results".into()));
    for inputs in reference.finite_inputs() {
        let results =
            executable.run(&inputs).map_err(|why| ("not run by XLA", format!("{why:?}")))?;
        match reference.judge_results(&inputs, executable.layouts(), &results) {
            Judgement::Agree(_) => compared = Ok(()),
            Judgement::Inconclusive(_) => {}
            other => return Err(("differ", Outcome::from(other).to_string())),
        }
    }
    compared
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut numbers = std::env::args().skip(1).filter(|word| word != "--bench");
    let count: usize = numbers.next().map_or(Ok(1000), |word| word.parse())?;
    let mut programs = Programs::default();
    let mut settings = Settings::default();
    programs.seed = numbers.next().map_or(Ok(0), |word| word.parse())?;
    settings.execute = true;
    let mut xla = "xla".parse::<Spec>()?.open(&settings)?;
    let mut tally = BTreeMap::new();
    let all = (0..).filter_map(|index| Some((index, unsharded(&programs.get(index))?)));
    for (index, program) in all.take(count) {
        let compared = compare(&program, &mut *xla);
        if let Err((what, details)) = &compared {
            println!("// program {index}: {what}: {details}\n{program}");
        }
        *tally.entry(compared.map_or_else(|(what, _)| what, |()| "agree")).or_insert(0) += 1;
    }
    tally.iter().for_each(|(what, count)| println!("{count:6} {what}"));
    Ok(())
}
