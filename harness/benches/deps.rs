//! How the time to build a dependency graph grows, on programs of several shapes.
//!
//! `cargo bench -p shardcheck --bench deps`

use std::hint::black_box;

use rustix::time::{ClockId, clock_gettime};
use shardcheck_engine::deps;
use shardcheck_ir::ElementType::F32;
use shardcheck_ir::buffer::{self, Builder, Index, Kind, Op, Type, Value, Window};

fn window(buffer: Value, offsets: [usize; 2], sizes: [i64; 2], row: usize) -> Window {
    let list = |numbers: [i64; 2]| numbers.map(Index::Static).to_vec();
    let offsets = list(offsets.map(|offset| offset as i64));
    let strides = list([row as i64, 1]);
    Window { buffer, offsets, sizes: list(sizes), strides }
}

/// Short-lived buffers, each used through a view, with one weight that all ops read.
fn layers(builder: &mut Builder, ops: usize) {
    let flat = Type::memref(&[64], F32);
    let square = Type::memref(&[8, 8], F32);
    let weight = builder.alloc(square.clone());
    let mut last = builder.alloc(square.clone());
    for _ in 0..ops / 3 {
        let next = builder.alloc(square.clone());
        let view = builder.collapse(next, vec![vec![0, 1]], flat.clone());
        builder.compute("linalg.matmul", &[last, weight], &[view]);
        builder.dealloc(std::mem::replace(&mut last, next));
    }
}

/// A forward pass whose results the backward pass reads in reverse: edges as long as the program.
fn training(builder: &mut Builder, ops: usize) {
    let ty = Type::memref(&[64], F32);
    let gradient = builder.argument(ty.clone());
    let mut saved = vec![builder.argument(ty.clone())];
    for layer in 0..ops / 4 {
        saved.push(builder.alloc(ty.clone()));
        builder.compute("linalg.exp", &[saved[layer]], &[saved[layer + 1]]);
    }
    for &activation in saved[1..].iter().rev() {
        builder.compute("linalg.mul", &[activation], &[gradient]);
        builder.dealloc(activation);
    }
}

/// Columns of one matrix, whose extents all overlap though they share nothing.
fn columns(builder: &mut Builder, ops: usize) {
    let matrix = builder.argument(Type::memref(&[16, ops as i64], F32));
    for column in 1..ops {
        let [source, target] = [column / 2, column].map(|at| window(matrix, [0, at], [16, 1], ops));
        builder.push(Op::new(Kind::Dma { target, source }));
    }
}

/// Copies between overlapping windows at pseudo-random places of one matrix, inside a loop.
fn scattered(builder: &mut Builder, ops: usize) {
    let matrix = builder.argument(Type::memref(&[32, 32], F32));
    let mut state = 1u64;
    let mut place = || {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1);
        window(matrix, [33, 49].map(|shift| (state >> shift) as usize % 30), [2, 2], 32)
    };
    builder.repeat(4, |builder, _| {
        (0..ops)
            .for_each(|_| builder.push(Op::new(Kind::Dma { target: place(), source: place() })));
    });
}

/// The least of several times, in seconds of CPU, which other work on the machine disturbs less.
fn seconds<T>(work: impl Fn() -> T) -> f64 {
    let now = || {
        let time = clock_gettime(ClockId::ThreadCPUTime);
        time.tv_sec as f64 + time.tv_nsec as f64 / 1e9
    };
    let once = |_| {
        let start = now();
        black_box(work());
        now() - start
    };
    (0..5).map(once).fold(f64::INFINITY, f64::min)
}

fn main() {
    type Shape = fn(&mut Builder, usize);
    let shapes: [(&str, Shape); 4] = [
        ("layers", layers),
        ("training", training),
        ("columns", columns),
        ("scattered", scattered),
    ];
    println!(
        "{:10} {:>11} {:>11} {:>6} {:>22}",
        "shape", "10,000 ops", "100,000 ops", "ratio", "with text in and out"
    );
    for (name, shape) in shapes {
        let [small, large] = [10_000, 100_000].map(|ops| {
            let mut builder = Builder::new();
            shape(&mut builder, ops);
            builder.finish("main")
        });
        let [short, long] = [&small, &large].map(|program| seconds(|| deps::build(program)));
        let text = large.to_string();
        let whole =
            seconds(|| deps::build(&buffer::parse(&text).unwrap()).asynchronous().to_string());
        println!("{name:10} {short:9.3} s {long:9.3} s {:6.1} {whole:20.3} s", long / short);
    }
}
