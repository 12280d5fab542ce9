//! Each corpus case on the engine, as a test of its own.

use std::path::Path;

use libtest_mimic::{Arguments, Trial};
use shardcheck::corpus::{self, Replayer};
use shardcheck::target::{Settings, Spec};
use shardcheck_reports::Standing;

fn main() -> shardcheck::Result<()> {
    let trial = |case: corpus::Case| {
        Trial::test(case.name.clone(), move || {
            match Replayer::new(Spec::Engine, &Settings::default())?.replay(&case)? {
                Some(replayed) if replayed.standing == Standing::AsExpected => Ok(()),
                Some(replayed) => Err(format!(
                    "{:?}: {}\n{}",
                    replayed.standing, replayed.detail, replayed.command
                )
                .into()),
                None => Err("it expects nothing of the engine or the oracle".into()),
            }
        })
    };
    let cases = corpus::load(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../corpus"))?;
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit()
}
