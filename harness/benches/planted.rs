//! The harness's own power: how soon it finds each planted fault, and how small it makes it.
//!
//! `cargo bench -p shardcheck --bench planted`. One thread does the work, so the seconds are at
//! least its CPU time.

#[path = "../tests/campaigns/planted.rs"]
mod planted;

use std::time::Instant;

use planted::{FAULTS, Planted};
use shardcheck::reduce::{Effort, op_count, reduce};

const SEEDS: u64 = 5;

fn main() {
    println!("{:36} programs  seconds  with reducing  ops   (the worst of {SEEDS} seeds)", "fault");
    for &(name, fault) in FAULTS {
        let mut programs = 0;
        let mut found = 0f64;
        let mut reduced = 0f64;
        let mut ops = 0;
        for seed in 0..SEEDS {
            let mut target = Planted::new(fault);
            let start = Instant::now();
            let (index, program, outcome) = target.first_finding(seed, 20_000).expect(name);
            found = found.max(start.elapsed().as_secs_f64());
            let small = reduce(&program, &outcome, Effort::default(), &mut |it| target.check(it))
                .expect(name);
            reduced = reduced.max(start.elapsed().as_secs_f64());
            programs = programs.max(index + 1);
            ops = ops.max(op_count(&small.program));
        }
        println!("{name:36} {programs:8} {found:8.2} {reduced:14.2} {ops:4}");
    }
}
