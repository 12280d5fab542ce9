//! The flags that the commands which run a program share.

use shardcheck_oracle::Limits;

use crate::memory;

#[derive(clap::Args)]
#[command(next_help_heading = "Limits")]
pub struct LimitFlags {
    /// Refuse a program that needs more memory to simulate, in GiB [default: 4, or half of what
    /// the process may take if that is less]
    #[arg(long, value_name = "GIB", value_parser = positive)]
    max_memory: Option<f64>,
    /// Give up after this many loop iterations in one run
    #[arg(long, value_name = "N", default_value_t = Limits::default().iterations)]
    max_iterations: u64,
    /// Give up after this many operations on elements in one run
    #[arg(long, value_name = "N", default_value_t = Limits::default().work)]
    max_work: u64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|&value: &f64| value > 0.0).ok_or("a positive number belongs here")
}

impl LimitFlags {
    pub fn limits(&self) -> Limits {
        let mut limits = Limits::default();
        limits.memory = match self.max_memory {
            Some(gibibytes) => (gibibytes * f64::from(1 << 30)) as u64,
            None => memory::cap().map_or(limits.memory, |cap| limits.memory.min(cap / 2)),
        };
        limits.iterations = self.max_iterations;
        limits.work = self.max_work;
        limits
    }
}
